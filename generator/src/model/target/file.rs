//! A target's `target.toml` as TOML has it.

use super::Abi;
use crate::base::{FORMAT_VERSION, Scalar, Space, Spanned};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

const REGISTER_BITS: [u32; 5] = [32, 64, 128, 256, 512];

type Text = Spanned<String>;

/// `target.toml`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetFile {
    /// The version of the format.
    #[serde(rename = "version")]
    #[schemars(range(max = FORMAT_VERSION))]
    _version: Option<u32>,
    /// What it is.
    pub doc: String,
    /// The variant that the bare name means, and that is checked in.
    pub default: Text,
    /// LLVM's target triple.
    pub triple: String,
    /// Each lane is a thread that branches on its own.
    #[serde(default)]
    pub simt: bool,
    /// What `scheme = native` means.
    #[serde(default)]
    pub scheme: Scheme,
    /// What can execute its code.
    pub runs_on: Option<Device>,
    pub runner: Option<Runner>,
    pub opencl: Option<OpenCl>,
    pub fence: Option<Fence>,
    /// What libclc calls its library for this target.
    pub libclc_file: Option<Text>,
    /// The files for many chips that `lanesmith libclc` writes besides the chips' folders.
    #[serde(default)]
    pub install: Vec<Installed>,
    pub link_time: Option<LinkTimeTest>,
    /// Left out of the checked-in set.
    #[serde(default)]
    pub on_demand: bool,
    /// A bare `generate` writes neither OpenCL C nor LLVM IR for it.
    #[serde(default)]
    pub only_rust_in_overview: bool,
    /// What has(…) and needs test.
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// More options for clang.
    #[serde(default)]
    pub clang_flags: Vec<String>,
    /// For the bitcode's optimiser.
    #[serde(default)]
    pub opt_flags: Vec<String>,
    /// What a program that links the library gives clang, with `{variant}`, `{cpu}` and `{feature}` filled in.
    #[serde(default)]
    pub kernel_flags: Vec<String>,
    /// What each file of the library has, with `{variant}` and `{fits}` filled in.
    pub(super) llvm_preamble: Option<String>,
    /// What each OpenCL C file of the library has. {variant} and {fits} are filled in.
    pub(super) clc_preamble: Option<String>,
    /// Files of rows in other targets' folders that hold for this one too.
    #[serde(default)]
    pub rows_from: Vec<Text>,
    #[serde(default)]
    pub(super) never_flushed: NeverFlushedTable,
    #[serde(default)]
    pub abi: Abi,
    /// The address spaces. A target of the C header has none.
    #[serde(default)]
    pub spaces: BTreeMap<Space, AddressSpace>,
    /// Its variants, by name.
    pub variant: IndexMap<Text, VariantTable>,
}

/// A `target.toml` without a `triple`. It adds to the standard target of its folder's name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AdditionFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// More variants, by name. They may extend the standard ones, and replace those of their names.
    #[serde(default)]
    pub variant: IndexMap<Text, VariantTable>,
}

/// A file of an installed libclc.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Installed {
    /// Its path in the folder that is written.
    pub path: Text,
    /// The variant whose library it is.
    pub variant: Text,
    /// The triple that it names, if that is not the variant's.
    pub triple: Option<String>,
    /// The name of a symbolic link to it for each chip, with `{variant}` filled in.
    pub links: Option<Text>,
}

/// How a program's compiler tells whether its chip is of `{version}` or later.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkTimeTest {
    /// An instruction that gives an `i1`.
    pub llvm: String,
    /// An expression.
    pub clc: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct NeverFlushedTable {
    /// Those that take or give a value of one of these types.
    pub types: Vec<Scalar>,
    /// Those of these entries.
    pub builtins: Vec<Text>,
}

/// The order in which a polynomial is evaluated.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scheme {
    Horner,
    /// Horner's rule in x², over pairs of coefficients.
    #[default]
    Pairs,
    Estrin,
}

/// What can execute a target's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    Host,
    Cuda,
}

/// How to run the code of a `host` target where this processor cannot.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    /// A program and its arguments, to which the path of a static executable is added.
    pub command: Vec<String>,
    /// C that stands in for the platform's library: `_start`, which calls `serve`, and `read` and `write`.
    pub system: String,
}

/// Empty assembly that stands for `llvm.arithmetic.fence`, where that does not serve.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fence {
    /// The letter of the registers that hold floats, and their size.
    pub constraint: char,
    /// Their size.
    pub bits: RegisterBits,
}

/// How an installed OpenCL driver runs the target's code.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenCl {
    /// Whose driver it is.
    pub driver: Driver,
    /// The builtins that the driver takes from the library, if it has the others itself.
    pub builtins: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Driver {
    /// It takes PTX.
    Nvidia,
    /// It takes code objects.
    Amd,
    /// It compiles the kernels itself, and links a library in SPIR-V.
    Mesa,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddressSpace {
    /// LLVM's number for it.
    pub number: u32,
    /// Its qualifier in a mangled name.
    pub mangled: String,
}

impl AddressSpace {
    /// The one space of C.
    pub(super) const FLAT: &Self = &Self { number: 0, mangled: String::new() };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariantTable {
    /// A variant above it in the file, whose keys it takes unless it has its own. Their capabilities add up.
    pub extends: Option<String>,
    /// LLVM's name for it.
    pub cpu: Option<String>,
    /// LLVM's names for the x86-64 processors in whose models `tune` checks each choice.
    #[serde(default)]
    pub models: Vec<String>,
    /// It serves many chips, of which `cpu` is the oldest.
    #[serde(default)]
    pub portable: bool,
    /// Capabilities that a chip has from a version on. The program's compiler chooses among the rows that need them.
    #[serde(default)]
    pub link_time: BTreeMap<String, u32>,
    /// LLVM's target triple, if it is not the target's.
    pub triple: Option<String>,
    /// What libclc calls its library, if that is not the target's name for it.
    pub libclc_file: Option<Text>,
    /// A `size_t` has 32 bits, and not 64.
    #[serde(default)]
    pub narrow_size_t: bool,
    /// It is from a folder of the user's.
    #[serde(skip)]
    pub is_users: bool,
    /// The library's functions do not name the processor, so that the program's own decides what depends on it.
    #[serde(default)]
    pub late_cpu: bool,
    /// For the target's preambles: the condition under which a processor can run this code.
    pub fits: Option<String>,
    /// Such as +ptx78.
    #[serde(default)]
    pub llvm_features: Vec<String>,
    /// More capabilities than the target's.
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// The sizes of the vector registers, in bits.
    #[serde(default)]
    pub registers: Vec<RegisterBits>,
    /// A vector argument of more bytes is passed in memory.
    pub by_value_above: Option<usize>,
    /// The last lane of a `double3` is returned on the x87 stack, which quiets a signalling NaN.
    #[serde(default)]
    pub returns_on_x87: bool,
    /// No instruction takes a broadcast for its operand, so a library of the vector ABI stores its constants as whole vectors.
    #[serde(default)]
    pub whole_constants: bool,
    /// For that library: the condition, in C, under which this processor can run the variant's code.
    pub runs_if: Option<String>,
    /// It is a part of the C header, which a compiler takes under this condition of the preprocessor.
    pub header_if: Option<String>,
    pub rust: Option<RustIsa>,
}

impl VariantTable {
    /// The processor that the library's functions are compiled for.
    pub fn library_cpu(&self) -> Option<&String> {
        self.cpu.as_ref().filter(|_| !self.late_cpu)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
#[schemars(extend("enum" = REGISTER_BITS))]
pub struct RegisterBits(pub u32);

impl TryFrom<u32> for RegisterBits {
    type Error = &'static str;

    fn try_from(bits: u32) -> Result<Self, Self::Error> {
        REGISTER_BITS.contains(&bits).then_some(Self(bits)).ok_or("a register has 32, 64, 128, 256 or 512 bits")
    }
}

/// How a variant appears in Rust. One without this table has no Rust output.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RustIsa {
    /// The name of its module.
    pub module: Text,
    /// The value of `target_arch`, and the module of `core::arch`. Portable code has none.
    pub arch: Option<Text>,
    /// A feature without which a platform of that architecture cannot have the registers at all.
    pub baseline: Option<String>,
    /// The macro of `std::arch` that tests for a feature.
    pub detect: Option<Text>,
    /// Its target features.
    #[serde(default)]
    pub features: Vec<String>,
    /// The method of `fearless_simd::Level` that proves those features.
    pub fearless_simd: Option<Text>,
    /// It takes the place of another module where a condition holds.
    pub replaces: Option<Replacement>,
    /// Few processors get this code, so only a crate that calls a loop of it compiles that.
    #[serde(default)]
    pub rare: bool,
    /// The target of rustc for the programs that the runner gets. It must need no C toolchain.
    pub triple: Option<String>,
    /// How a vector of bool is held.
    #[serde(default)]
    pub masks: Masks,
    /// The type of a register of `{bits}` or `{lanes}`, by the type of its lanes or `default`.
    #[serde(default)]
    pub register_types: BTreeMap<String, String>,
    /// The class of the widest register in `asm!`. With it, the registers of a block are kept in step.
    pub register_class: Option<Text>,
    /// The registers besides the widest that have functions unasked.
    #[serde(default)]
    pub narrow_registers: Vec<RegisterBits>,
    /// The types whose slices go through a `tiered` builtin two registers at a time, unless it is tuned otherwise.
    #[serde(default)]
    pub(crate) paired: Vec<Scalar>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// The name of the other module.
    pub module: String,
    /// A predicate of `cfg`, in which `{std}` holds where the code may use `std`.
    pub when: String,
}

impl RustIsa {
    /// The predicate of `cfg` that keeps its code from other platforms.
    pub(crate) fn platform(&self) -> Option<String> {
        let arch = format!("target_arch = {:?}", self.arch.as_ref()?.get_ref());
        Some(self.baseline.as_ref().map_or(arch.clone(), |it| format!("all({arch}, target_feature = {it:?})")))
    }

    /// The same as an attribute.
    pub(crate) fn condition(&self) -> Option<String> {
        Some(format!("#[cfg({})]", self.platform()?))
    }
}

/// How the processor holds a vector of `bool`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Masks {
    /// An integer lane of all ones or all zeros.
    #[default]
    Lanes,
    /// A bit for each lane.
    Bits,
}
