//! The float formats, which are data: those of specs/formats.toml, and any that a spec adds.

use super::types::Scalar;
use indexmap::IndexMap;
use internment::Intern;
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::{LazyLock, PoisonError, RwLock};

/// A binary float with a sign bit, and with the bias, subnormals, infinities and NaNs of IEEE 754.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Format {
    #[serde(skip)]
    pub name: String,
    /// The size of the exponent field.
    pub exponent_bits: u32,
    /// The stored bits of the significand, one less than the precision.
    pub mantissa_bits: u32,
    /// The capability of a target that computes in the format. Any other target computes in `f32`.
    pub capability: Option<String>,
    /// Its names, if OpenCL has the format.
    pub spelling: Option<FormatSpelling>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FormatSpelling {
    pub clc: String,
    pub llvm: String,
    /// In the Itanium ABI.
    pub mangled: String,
}

/// The formats that have a variant of [`Scalar`], from the narrowest.
pub(super) static STANDARD: LazyLock<Vec<Format>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        format: IndexMap<String, Format>,
    }
    let file: File = toml::from_str(include_str!("../../../specs/formats.toml")).expect("the embedded formats parse");
    file.format.into_iter().map(|(name, format)| Format { name, ..format }).collect()
});

/// A type is named in places that have no project at hand, such as a report. So a name has one meaning in a process.
static ADDED: RwLock<Vec<&'static Format>> = RwLock::new(Vec::new());

impl Format {
    pub fn bits(&self) -> u32 {
        1 + self.exponent_bits + self.mantissa_bits
    }

    pub(super) fn all_added() -> Vec<&'static Self> {
        ADDED.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Makes it a type, or says why it cannot be one.
    pub(crate) fn define(self) -> Result<Scalar, String> {
        if let Ok(known) = self.name.parse::<Scalar>() {
            let is_same = known.is_float() && *known.format() == self;
            return if is_same { Ok(known) } else { Err(format!("`{}` is another type already", self.name)) };
        }
        // A float then has over twice the precision, so that computing in it and rounding again does no harm.
        if !(2..=8).contains(&self.exponent_bits) || !(1..=10).contains(&self.mantissa_bits) {
            return Err("a format has 2 to 8 `exponent_bits` and 1 to 10 `mantissa_bits`".into());
        } else if ![8, 16].contains(&self.bits()) {
            return Err(format!("with its sign, a format has 8 or 16 bits, and this one has {}", self.bits()));
        } else if self.spelling.is_some() || self.capability.is_some() {
            return Err("only the formats that OpenCL has can have a `spelling` or a `capability`".into());
        }
        let format = Intern::new(self).as_ref();
        ADDED.write().unwrap_or_else(PoisonError::into_inner).push(format);
        Ok(Scalar::Custom(format))
    }
}
