//! The vocabulary that every phase shares: types, address spaces, tiers and languages.

pub use super::format::{Format, FormatSpelling, Nans};
pub use super::scalar::{Class, Scalar};
pub use super::wide::Wide;

use schemars::JsonSchema;
use serde::Deserialize;
use std::fmt;
use strum::{Display, EnumString, VariantArray};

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

    /// See [`Scalar::stored`].
    pub fn stored(self) -> Self {
        Self { scalar: self.scalar.stored(), ..self }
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
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, VariantArray, Deserialize, JsonSchema,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, Deserialize, JsonSchema)]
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
    Deserialize,
    JsonSchema,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Precise,
    Fast,
    /// Correctly rounded for the types that an entry lists in `rounded`, and the same bits everywhere for all others.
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
    /// The header for C, C++, CUDA and HIP.
    C,
}

impl Language {
    /// The one whose spelling of a row it takes.
    pub fn of_rows(self) -> Self {
        if self == Self::C { Self::Clc } else { self }
    }

    /// Whether it is compiled together with kernels: it then has work-items, OpenCL's types and no others, vectors of
    /// any width, and a compiler whose flags may let it fuse a product into a sum.
    pub fn is_for_kernels(self) -> bool {
        self != Self::Rust
    }

    /// Whether code that is the same for several targets stands once in its output.
    pub fn is_shared(self) -> bool {
        self != Self::Llvm
    }
}
