//! The type of one lane.

use super::format::{Format, STANDARD};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use strum::VariantArray;

/// The type of one lane. Parses from its Rust name or its OpenCL name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    /// A float format that OpenCL lacks.
    Custom(&'static Format),
}

/// The types of OpenCL.
impl VariantArray for Scalar {
    const VARIANTS: &[Self] = {
        use Scalar::*;
        &[Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };
}

/// Those of `bool` and the integers, in Rust, in OpenCL and in a mangled name.
const NAMES: [[&str; 3]; 9] = [
    ["bool", "bool", "b"],
    ["i8", "char", "c"],
    ["u8", "uchar", "h"],
    ["i16", "short", "s"],
    ["u16", "ushort", "t"],
    ["i32", "int", "i"],
    ["u32", "uint", "j"],
    ["i64", "long", "l"],
    ["u64", "ulong", "m"],
];

impl FromStr for Scalar {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let standard = Self::VARIANTS.iter().copied().find(|ty| ty.names()[..2].contains(&name));
        let size = (name == "size_t").then_some(Self::U64);
        standard
            .or(size)
            .or_else(|| Format::all_stored().find(|it| it.name == name).map(Self::Custom))
            .ok_or(strum::ParseError::VariantNotFound)
    }
}

impl TryFrom<&str> for Scalar {
    type Error = strum::ParseError;

    fn try_from(name: &str) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl TryFrom<String> for Scalar {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map_err(|_| format!("unknown type `{name}`"))
    }
}

/// Where a list of types is written, it may have groups of them too.
impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Type".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let standard = Self::VARIANTS.iter().flat_map(|ty| [ty.names()[0], ty.opencl()]);
        let others = ["size_t", "signed", "unsigned", "integers", "floats", "formats"];
        let added = Format::all_stored().map(|it| it.name.as_str());
        json_schema!({ "enum": BTreeSet::from_iter(standard.chain(others).chain(added)) })
    }
}

impl From<Scalar> for String {
    fn from(ty: Scalar) -> Self {
        ty.to_string()
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.names()[0])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

impl Scalar {
    #[inline]
    pub fn class(self) -> Class {
        use Scalar::*;
        match self {
            Bool => Class::Bool,
            I8 | I16 | I32 | I64 => Class::Signed,
            U8 | U16 | U32 | U64 => Class::Unsigned,
            F16 | F32 | F64 | Custom(_) => Class::Float,
        }
    }

    /// The size of its storage.
    #[inline]
    pub fn bits(self) -> u32 {
        use Scalar::*;
        match self {
            Bool => 1,
            I8 | U8 => 8,
            I16 | U16 | F16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | F64 => 64,
            Custom(format) => format.bits().next_multiple_of(8),
        }
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn of(class: Class, bits: u32) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|it| it.class() == class && it.bits() == bits)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.class() == Class::Float
    }

    #[inline]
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

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        Self::of(Class::Unsigned, self.bits()).unwrap_or(Self::U32)
    }

    /// The bits that encode a value, which are the lowest of its storage.
    #[inline]
    pub fn format_bits(self) -> u32 {
        if let Self::Custom(format) = self { format.bits() } else { self.bits() }
    }

    /// All of those set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.format_bits())
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let mask = i128::from(self.mask());
        if self.is_signed() { (!(mask >> 1), mask >> 1) } else { (0, mask) }
    }

    /// The integer that `bits` stand for.
    #[inline]
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { (((bits << unused) as i64) >> unused).into() } else { bits.into() }
    }

    /// The bits of an integer, modulo the size of the type.
    #[inline]
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    /// The format of a float.
    pub fn format(self) -> &'static Format {
        match self {
            Self::Custom(format) => format,
            Self::F16 => &STANDARD[0],
            Self::F32 => &STANDARD[1],
            _ => &STANDARD[2],
        }
    }

    /// Whether it is a float that a target may have no arithmetic for.
    #[inline]
    pub fn is_narrow(self) -> bool {
        self.is_float() && self.bits() < 32
    }

    /// The type that a narrow float is computed in on such a target. Any other type is itself.
    pub fn promoted(self) -> Self {
        if self.is_narrow() { Self::F32 } else { self }
    }

    /// Whether it is a float format that OpenCL C and LLVM IR lack.
    #[inline]
    pub fn is_stored(self) -> bool {
        matches!(self, Self::Custom(_))
    }

    /// All those formats that this process knows.
    pub fn stored_formats() -> impl Iterator<Item = Self> {
        Format::all_stored().map(Self::Custom)
    }

    /// The type that holds it in OpenCL C and LLVM IR. That is an unsigned integer for a format which they lack.
    pub fn stored(self) -> Self {
        if self.is_stored() { self.unsigned() } else { self }
    }

    /// In Rust, in OpenCL and in a mangled name.
    fn names(self) -> [&'static str; 3] {
        let place = |ty: Self| Self::VARIANTS.iter().position(|&it| it == ty).unwrap_or_default();
        match self.is_float().then(|| self.format()) {
            None => NAMES[place(self)],
            Some(Format { name, spelling: Some(spelling), .. }) => [name, &spelling.clc, &spelling.mangled],
            Some(Format { name, .. }) => [name, self.stored().opencl(), self.stored().mangled()],
        }
    }

    pub fn opencl(self) -> &'static str {
        self.names()[1]
    }

    /// Its type in C, without any header. A `bool` is an `int`, and a narrow float is its bits.
    pub fn c(self) -> &'static str {
        match if self.is_narrow() { self.unsigned() } else { self } {
            Self::Bool => "int",
            Self::I8 => "signed char",
            Self::U8 => "unsigned char",
            Self::U16 => "unsigned short",
            Self::U32 => "unsigned",
            Self::I64 => "long long",
            Self::U64 => "unsigned long long",
            other => other.opencl(),
        }
    }

    pub(crate) fn mangled(self) -> &'static str {
        self.names()[2]
    }

    pub fn llvm(self) -> String {
        let spelling = self.format().spelling.as_ref().filter(|_| self.is_float());
        spelling.map_or_else(|| format!("i{}", self.bits()), |it| it.llvm.clone())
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
