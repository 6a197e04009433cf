//! The ways to run a builtin: interpreted, compiled for this processor, or compiled for a GPU.

mod call;
pub mod caller;
mod interpret;
mod packing;
pub(crate) mod probe;
mod program;
mod rust;
mod simulator;

pub use call::Call;
pub use packing::pack;
pub use program::{Program, Widths};

use crate::Options;
use crate::inputs::Effort;
use anyhow::{Result, bail, ensure};
use lanesmith::Project;
use lanesmith::target::{Device, Runner, Variant};
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Llvm, Rustc, Store, cuda::Gpu, host, served};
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
    Cuda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The IR as lowered for a language, or not lowered.
    Interpreter(Option<Language>),
    Host(Language),
    Cuda(Language),
    /// Somebody else's IR for a GPU, compiled for this processor.
    Retargeted,
}

#[derive(Clone, Copy)]
pub struct Backend<'a> {
    pub variant: Variant<'a>,
    pub engine: Engine,
    pub tier: Tier,
}

impl Engine {
    pub fn kind(self) -> Kind {
        match self {
            Self::Interpreter(_) => Kind::Interp,
            Self::Host(Language::Clc) => Kind::Clc,
            Self::Host(Language::Llvm) | Self::Retargeted => Kind::Llvm,
            Self::Host(Language::Rust) => Kind::Rust,
            Self::Cuda(_) => Kind::Cuda,
        }
    }

    pub fn language(self) -> Option<Language> {
        match self {
            Self::Interpreter(language) => language,
            Self::Host(language) | Self::Cuda(language) => Some(language),
            Self::Retargeted => Some(Language::Llvm),
        }
    }
}

impl fmt::Display for Backend<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.variant, self.engine.kind())?;
        match self.engine {
            Engine::Interpreter(None) => f.write_str(" before lowering")?,
            Engine::Cuda(from) => write!(f, " from {from}")?,
            _ => {}
        }
        if self.tier == Tier::default() { Ok(()) } else { write!(f, " ({})", self.tier) }
    }
}

impl Backend<'_> {
    /// What running it amounts to.
    pub fn how(&self) -> String {
        match self.engine {
            Engine::Interpreter(_) => "interpreted".into(),
            Engine::Host(_) => match self.runner() {
                Some(runner) => format!("executed through {}", runner.command.join(" ")),
                None => "executed".into(),
            },
            Engine::Retargeted => "retargeted, and executed on this processor".into(),
            Engine::Cuda(_) => Gpu::find().map_or(String::new(), |gpu| format!("executed on {}", gpu.name)),
        }
    }

    /// What runs its code, if that is for another processor.
    fn runner(&self) -> Option<&Runner> {
        served::runner(self.variant).filter(|_| matches!(self.engine, Engine::Host(Language::Clc | Language::Llvm)))
    }

    /// Says why it cannot be used here, if it cannot.
    fn check(&self, Options { store, flush, .. }: &Options) -> Result<()> {
        let (compiles, runs) = (!matches!(store, Store::Load(_)), !matches!(store, Store::Save(_)));
        match self.engine {
            Engine::Interpreter(_) => return Ok(()),
            Engine::Host(_) if *flush && !self.variant.target.file.triple.starts_with("x86_64") => {
                bail!("only x86 and NVIDIA code can be run with subnormals flushed")
            }
            Engine::Host(_) if runs && let Some(runner) = self.runner() => served::check(runner)?,
            Engine::Host(_) if runs => host::check(self.variant)?,
            Engine::Cuda(_) if runs => drop(Gpu::find()?),
            _ => {}
        }
        match self.engine {
            Engine::Host(Language::Rust) if compiles => Rustc::find().map(drop),
            _ if compiles => Llvm::find().map(drop),
            _ => Ok(()),
        }
    }
}

/// The back ends to use, and those that cannot run here, each with the reason.
pub struct Choice<'a> {
    pub usable: Vec<Backend<'a>>,
    pub skipped: Vec<(String, String)>,
}

/// Without variants: all that this kind of processor has, and the default of each other target that is not `on_demand`.
/// Without kinds: all that can run. A kind asked for by name must be able to.
/// Unless asked for, an exhaustive sweep leaves out the interpreter and scalar code, which would take hours.
pub fn choose<'a>(project: &'a Project, options: &Options<'a>) -> Result<Choice<'a>> {
    let Options { variants, kinds, from, .. } = options;
    if let Some(library) = options.library {
        return Ok(Choice { usable: vec![library.backend], skipped: Vec::new() });
    }
    let is_exhaustive = options.effort == Effort::Exhaustive;
    let is_usual = |it: &Variant| match it.target.file.runs_on {
        _ if it.target.file.on_demand => false,
        _ if is_exhaustive => it.register_bits().is_some(),
        Some(Device::Host) => true,
        _ => it.name == it.target.default_variant().name,
    };
    let is_wanted = |engine: &Engine| match engine.kind() {
        Kind::Interp | Kind::Rust if options.flush => false,
        kind if kinds.is_empty() => kind != Kind::Interp || !is_exhaustive,
        kind => kinds.contains(&kind),
    };
    ensure!(
        !options.flush || !kinds.iter().any(|kind| matches!(kind, Kind::Interp | Kind::Rust)),
        "only clc, llvm and cuda can flush subnormals"
    );
    let candidates =
        if variants.is_empty() { project.variants().filter(is_usual).collect() } else { variants.to_vec() };
    let mut choice = Choice { usable: Vec::new(), skipped: Vec::new() };
    for variant in candidates {
        let mut engines = vec![Engine::Interpreter(Some(from.unwrap_or(Language::Llvm)))];
        engines.extend(kinds.contains(&Kind::Interp).then_some(Engine::Interpreter(None)));
        match variant.target.file.runs_on {
            Some(Device::Host) => engines.extend(
                Language::VARIANTS
                    .iter()
                    .filter(|&&it| it != Language::Rust || variant.table.rust.is_some())
                    .map(|&it| Engine::Host(it)),
            ),
            Some(Device::Cuda) => engines.extend(
                [Language::Clc, Language::Llvm]
                    .into_iter()
                    .filter(|&it| from.is_none_or(|from| from == it))
                    .map(Engine::Cuda),
            ),
            None if kinds.is_empty() => choice
                .skipped
                .push((format!("{variant} hardware"), "nothing here can launch code of this target".into())),
            None => {}
        }
        for engine in engines.into_iter().filter(is_wanted) {
            let backend = Backend { variant, engine, tier: Tier::default() };
            match backend.check(options) {
                Ok(()) => choice.usable.extend(options.tiers.iter().map(|&tier| Backend { tier, ..backend })),
                Err(reason) if !variants.is_empty() && !kinds.is_empty() => {
                    bail!("{backend} cannot run here: {reason:#}")
                }
                Err(reason) => choice.skipped.push((backend.to_string(), format!("{reason:#}"))),
            }
        }
    }
    for kind in kinds {
        let reason = choice
            .skipped
            .iter()
            .find(|(name, _)| name.contains(&format!(" {kind}")))
            .map_or("no chosen target has it", |(_, reason)| reason);
        ensure!(
            choice.usable.iter().any(|backend| backend.engine.kind() == *kind),
            "the back end `{kind}` cannot run here: {reason}"
        );
    }
    Ok(choice)
}
