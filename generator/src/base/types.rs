//! The vocabulary that every phase shares: types, address spaces, tiers and languages.

use std::fmt;
use strum::{Display, EnumString, VariantArray};

/// The type of one lane. Parses from its Rust name or its OpenCL name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantArray,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    #[strum(to_string = "bool")]
    Bool,
    #[strum(to_string = "i8", serialize = "char")]
    I8,
    #[strum(to_string = "u8", serialize = "uchar")]
    U8,
    #[strum(to_string = "i16", serialize = "short")]
    I16,
    #[strum(to_string = "u16", serialize = "ushort")]
    U16,
    #[strum(to_string = "i32", serialize = "int")]
    I32,
    #[strum(to_string = "u32", serialize = "uint")]
    U32,
    #[strum(to_string = "i64", serialize = "long")]
    I64,
    #[strum(to_string = "u64", serialize = "ulong", serialize = "size_t")]
    U64,
    #[strum(to_string = "f16", serialize = "half")]
    F16,
    #[strum(to_string = "f32", serialize = "float")]
    F32,
    #[strum(to_string = "f64", serialize = "double")]
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

impl Scalar {
    pub fn class(self) -> Class {
        use Scalar::*;
        match self {
            Bool => Class::Bool,
            I8 | I16 | I32 | I64 => Class::Signed,
            U8 | U16 | U32 | U64 => Class::Unsigned,
            F16 | F32 | F64 => Class::Float,
        }
    }

    pub fn bits(self) -> u32 {
        use Scalar::*;
        match self {
            Bool => 1,
            I8 | U8 => 8,
            I16 | U16 | F16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | F64 => 64,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn of(class: Class, bits: u32) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|it| it.class() == class && it.bits() == bits)
    }

    pub fn is_float(self) -> bool {
        self.class() == Class::Float
    }

    pub fn is_signed(self) -> bool {
        self.class() == Class::Signed
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }

    /// The signed integer of the same size; `i32` for `bool`, as in OpenCL.
    pub fn signed(self) -> Self {
        Self::of(Class::Signed, self.bits()).unwrap_or(Self::I32)
    }

    /// All bits of the type set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let mask = i128::from(self.mask());
        if self.is_signed() { (!(mask >> 1), mask >> 1) } else { (0, mask) }
    }

    /// The integer that `bits` stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { (((bits << unused) as i64) >> unused).into() } else { bits.into() }
    }

    /// The bits of an integer, modulo the size of the type.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    pub fn opencl(self) -> &'static str {
        use Scalar::*;
        match self {
            Bool => "bool",
            I8 => "char",
            U8 => "uchar",
            I16 => "short",
            U16 => "ushort",
            I32 => "int",
            U32 => "uint",
            I64 => "long",
            U64 => "ulong",
            F16 => "half",
            F32 => "float",
            F64 => "double",
        }
    }

    pub fn llvm(self) -> String {
        if self.is_float() { self.opencl().into() } else { format!("i{}", self.bits()) }
    }

    /// A value as people read it, without loss.
    pub fn show(self, bits: u64) -> String {
        match self.class() {
            Class::Float => crate::base::float::hex(self.decode(bits)),
            Class::Bool => (bits != 0).to_string(),
            _ => self.integer(bits).to_string(),
        }
    }

    /// The inverse of [`Scalar::show`].
    pub fn read(self, text: &str) -> Option<u64> {
        match self.class() {
            Class::Float => crate::base::float::parse_hex(text).map(|value| self.encode(value)),
            Class::Bool => text.parse::<bool>().ok().map(u64::from),
            _ => {
                let (min, max) = self.range();
                text.parse().ok().filter(|value| (min..=max).contains(value)).map(|value| self.wrap(value))
            }
        }
    }
}

/// The vector widths of OpenCL.
pub const WIDTHS: [u32; 6] = [1, 2, 3, 4, 8, 16];

/// The type of a value. In a lane-wise function every value has one lane, and the emitters widen it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u32,
    /// Set for a pointer to such a value.
    pub pointer: Option<Pointer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: Space,
    pub mutable: bool,
}

impl Type {
    pub fn vector(scalar: Scalar, lanes: u32) -> Self {
        Self { scalar, lanes, pointer: None }
    }

    pub fn is_scalar(self) -> bool {
        self == self.scalar.into()
    }

    /// Whether a value of this type will do for that one, as a `Ptr` does for a `ConstPtr`.
    pub(crate) fn passes_as(self, other: Self) -> bool {
        let constant = self.pointer.map(|pointer| Pointer { mutable: false, ..pointer });
        self == other || Self { pointer: constant, ..self } == other
    }

    /// The type that this one has in a function emitted for `width` lanes.
    pub fn widen(self, width: u32) -> Self {
        Self { lanes: self.lanes * width, ..self }
    }

    /// The size in memory, where three lanes take the room of four.
    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.lanes.next_power_of_two() as usize
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let value = Self { pointer: None, ..*self };
        match self.pointer {
            Some(Pointer { space, mutable: true }) => write!(f, "Ptr<{space}, {value}>"),
            Some(Pointer { space, mutable: false }) => write!(f, "ConstPtr<{space}, {value}>"),
            None if self.lanes == 1 => write!(f, "{}", self.scalar),
            None => write!(f, "[{}; {}]", self.scalar, self.lanes),
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, VariantArray, serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, serde::Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Rounding {
    /// No suffix: toward zero for an integer result, to nearest even for a float.
    Default,
    Rte,
    Rtz,
    Rtp,
    Rtn,
}

impl Rounding {
    /// In words, unless it depends on the type.
    pub fn direction(self) -> Option<&'static str> {
        match self {
            Self::Default => None,
            Self::Rte => Some("to nearest even"),
            Self::Rtz => Some("toward zero"),
            Self::Rtp => Some("up"),
            Self::Rtn => Some("down"),
        }
    }
}

/// How accuracy is traded for speed in `tiered` entries.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantArray,
    serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Precise,
    Fast,
    /// Correctly rounded for the types that an entry lists in `rounded`, and `Precise` for its others.
    Rounded,
}

impl Tier {
    /// The error that the tier allows, in ULP.
    pub fn ulp(self) -> f64 {
        match self {
            Self::Precise => 1.0,
            Self::Fast => 4.0,
            Self::Rounded => 0.5,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    Clc,
    Llvm,
    Rust,
}
