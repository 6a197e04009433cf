//! The ways to run a builtin: interpreted, compiled for this processor, or compiled for a GPU.

mod build;
mod call;
pub mod caller;
mod choice;
mod folding;
pub mod foreign;
mod header;
mod hsa;
pub mod interpret;
pub(crate) mod machine_code;
mod packing;
pub(crate) mod probe;
mod program;
pub(crate) mod rows;
mod rust;
mod semantics;
pub(crate) mod simulator;
pub(crate) mod stages;
mod vector_abi;

pub(crate) use build::Seen;
pub use build::Widths;
pub use call::Call;
pub use choice::{Choice, choose};
pub use packing::{pack, unpack};
pub use program::Program;

use crate::Options;
use crate::judge::FloatMode;
use caller::Platform;
use lanesmith::Library;
use lanesmith::ir::FunctionId;
use lanesmith::spec::InstanceId;
use lanesmith::target::{Driver, Runner, Variant};
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{cuda::Gpu, opencl, remote};
use std::fmt;
use strum::{Display, EnumString, VariantArray};

/// A back end as the command line names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Interp,
    Clc,
    Llvm,
    Rust,
    C,
    Vector,
    Cuda,
    Opencl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The IR as lowered for a language, or not lowered.
    Interpreter(Option<Language>),
    Host(Language),
    Cuda(Language),
    /// Through the target's OpenCL driver. There is no device while the code is only saved.
    OpenCl(Language, Option<&'static opencl::Device>),
    /// Somebody else's IR for a GPU, compiled for this processor.
    Retargeted,
    /// Those of a GPU's rows that LLVM has for any processor, compiled for this one.
    Rows(Language),
    /// A GPU's other rows, as far as LLVM computes them on constants.
    Folded(Language),
    /// The library of the vector function ABI, called from C.
    Vector(Language),
}

#[derive(Clone, Copy)]
pub struct Backend<'a> {
    pub variant: Variant<'a>,
    pub engine: Engine,
    pub tier: Tier,
    /// It is built with the caller's flags.
    pub is_flagged: bool,
    pub float_mode: FloatMode,
    /// It runs only the builtins whose code no back end of its target before it has had.
    pub is_supplement: bool,
}

pub(crate) fn function_of(library: &Library, id: InstanceId) -> Option<FunctionId> {
    library.exports.iter().find(|export| export.id == id).map(|export| export.function)
}

impl Engine {
    pub fn kind(self) -> Kind {
        match self {
            Self::Interpreter(_) => Kind::Interp,
            Self::Host(language) | Self::Rows(language) | Self::Folded(language) => match language {
                Language::Clc => Kind::Clc,
                Language::Llvm => Kind::Llvm,
                Language::Rust => Kind::Rust,
                Language::C => Kind::C,
            },
            Self::Retargeted => Kind::Llvm,
            Self::Vector(_) => Kind::Vector,
            Self::Cuda(_) => Kind::Cuda,
            Self::OpenCl(..) => Kind::Opencl,
        }
    }

    /// Whether it is there only to check the rows of a target whose own code cannot run.
    pub fn checks_rows(self) -> bool {
        matches!(self, Self::Rows(_) | Self::Folded(_))
    }

    /// Whether it executes the variant's own code, and does not stand in for its chip.
    pub fn is_native(self) -> bool {
        self.kind() != Kind::Interp && !self.checks_rows()
    }

    pub fn language(self) -> Option<Language> {
        match self {
            Self::Interpreter(language) => language,
            Self::Host(language) | Self::Cuda(language) | Self::OpenCl(language, _) => Some(language),
            Self::Rows(language) | Self::Folded(language) | Self::Vector(language) => Some(language),
            Self::Retargeted => Some(Language::Llvm),
        }
    }
}

impl fmt::Display for Backend<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}{}", self.variant, self.way(), Self::tier_suffix(&self.tier.to_string()))
    }
}

impl<'a> Backend<'a> {
    pub fn new(variant: Variant<'a>, engine: Engine, tier: Tier) -> Self {
        Self { variant, engine, tier, is_flagged: false, float_mode: FloatMode::Strict, is_supplement: false }
    }

    /// What ends the name of one in this tier.
    pub(crate) fn tier_suffix(tier: &str) -> String {
        if tier.parse() == Ok(Tier::default()) { String::new() } else { format!(" ({tier})") }
    }

    /// Its name without the variant and the tier.
    pub fn way(&self) -> String {
        let detail = match self.engine {
            Engine::Interpreter(None) => " before lowering".into(),
            Engine::Folded(_) => " on constants".into(),
            Engine::Cuda(from) | Engine::OpenCl(from, _) => format!(" from {from}"),
            _ => String::new(),
        };
        format!("{}{detail}{}", self.engine.kind(), if self.is_flagged { " with the flags" } else { "" })
    }

    pub(crate) fn flags<'o>(&self, options: &'o Options) -> &'o [String] {
        if self.is_flagged { &options.cflags } else { &[] }
    }

    fn platform(&self) -> Platform {
        match (self.engine, &self.variant.target.file.opencl) {
            (Engine::Cuda(_), _) => Platform::Gpu(Driver::Nvidia),
            (Engine::OpenCl(..), Some(opencl)) => Platform::Gpu(opencl.driver),
            _ => Platform::Host,
        }
    }

    /// What running it amounts to.
    pub fn how(&self) -> String {
        match self.engine {
            Engine::Interpreter(_) => "interpreted".into(),
            Engine::Host(_) | Engine::Vector(_) => match self.runner() {
                Some(runner) => format!("executed through {}", runner.command.join(" ")),
                None => "executed".into(),
            },
            Engine::Rows(_) => "its portable rows executed on this processor".into(),
            Engine::Folded(_) => "constant-folded by LLVM".into(),
            Engine::Retargeted => "retargeted, and executed on this processor".into(),
            Engine::Cuda(_) => Gpu::find().map_or(String::new(), |gpu| format!("executed on {}", gpu.name)),
            Engine::OpenCl(_, None) => String::new(),
            Engine::OpenCl(_, Some(device)) => {
                let flushing = if device.keeps_subnormals { "" } else { ", which flushes subnormals" };
                format!("executed by driver {} on {}{flushing}", device.driver_version, device.name)
            }
        }
    }

    /// What runs its code, if that is for another processor.
    pub(crate) fn runner(&self) -> Option<&Runner> {
        remote::runner(self.variant).filter(|_| matches!(self.engine, Engine::Host(_) | Engine::Vector(_)))
    }
}
