//! The calling conventions of a target, as its `target.toml` has them.

use super::{Masks, RegisterBits};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

/// Where clang departs from passing an OpenCL vector as an LLVM vector.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Abi {
    /// The vectors that travel as another type.
    #[serde(default)]
    pub coerce: Vec<Coercion>,
    /// Results keep their own types, whatever `coerce` says.
    #[serde(default)]
    pub plain_results: bool,
    /// The upper bits of the register that holds a `char` or a `short` are unspecified.
    #[serde(default)]
    pub plain_integers: bool,
    /// A vector of more bytes is passed as a pointer to a copy, and returned through one.
    pub indirect_above: Option<usize>,
    /// No vector is aligned to more bytes.
    pub greatest_alignment: Option<usize>,
    /// LLVM's name for the calling convention, if it is not C's.
    pub convention: Option<String>,
    /// LLVM's name for that of a kernel, on a target that launches them.
    pub kernel_convention: Option<String>,
    /// The function attributes of a kernel in LLVM IR.
    pub kernel_attributes: Option<String>,
    /// LLVM's type for `event_t`, if that is opaque. A body then sees 0, and the caller gets its own event back.
    pub event: Option<String>,
    /// The classes of the vector function ABI, by their letters.
    #[serde(default)]
    pub vector: BTreeMap<char, VectorClass>,
    /// How a library of the vector function ABI chooses its code.
    pub dispatch: Option<Dispatch>,
}

/// How a library of the vector function ABI chooses its code.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The target or variant whose code runs where no variant's `runs_if` holds.
    pub fallback: String,
    /// C that defines what those conditions call.
    #[serde(default)]
    pub preamble: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VectorClass {
    /// The size of the registers that hold floats, and of those that hold pointers.
    pub bits: RegisterBits,
    /// The size of those that hold pointers.
    pub pointer_bits: RegisterBits,
    /// The size of a shorter register, which has functions of floats too.
    pub short_bits: Option<RegisterBits>,
    /// The name that LLVM and C compilers have for the calling convention, if it is not C's.
    pub convention: Option<String>,
    /// The macro that a C compiler defines when it has those registers.
    pub defined: String,
    /// LLVM's name for the least that a processor with those registers has. With it, narrower code can serve the class.
    pub feature: Option<String>,
    /// Without this, the class has no masked forms.
    pub masks: Option<Masks>,
}

/// Vectors of this size travel as another LLVM type.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Coercion {
    /// Their size.
    pub bytes: usize,
    /// Only those of so many lanes.
    pub lanes: Option<u32>,
    /// The other type has twice the bytes, and the vector is its low half.
    #[serde(default)]
    pub widened: bool,
    /// The LLVM type.
    #[serde(rename = "as")]
    pub llvm: String,
}
