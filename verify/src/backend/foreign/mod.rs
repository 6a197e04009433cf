//! Somebody else's library of builtins: which overloads it has, and which of them can run here.

mod module;

use crate::backend::{Backend, Engine, Kind};
use anyhow::{Context, Result, ensure};
use lanesmith::overload::overloads;
use lanesmith::spec::InstanceId;
use lanesmith::target::{Device, Driver, Variant};
use lanesmith::types::{Language, Tier};
use lanesmith::{Project, provides};
use lanesmith_runner::cuda::Gpu;
use lanesmith_runner::{Format, Recipe, Store, foreign, host};
pub(crate) use module::Module;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// LLVM's functions whose results it leaves to the target.
const INEXACT: &str = "acos asin atan atan2 cos cosh exp exp10 exp2 log log10 log2 pow powi sin sincos sinh tan tanh";
/// The intrinsics and the state of a GPU.
const OF_A_GPU: [&str; 3] = ["llvm.nvvm.", "llvm.amdgcn.", "llvm.readcyclecounter"];
/// What NVIDIA's compilers replace by a fact about the program.
const REFLECT: &str = "__nvvm_reflect";

pub struct Foreign<'a> {
    module: Module,
    pub backend: Backend<'a>,
    /// What the code is compiled for, unless it runs on a GPU.
    host: Variant<'a>,
}

/// The overloads that were not judged, counted by name.
#[derive(Default)]
pub struct Gaps {
    pub declared: usize,
    pub missing: BTreeMap<String, usize>,
    /// With the first thing in the way.
    pub stuck: BTreeMap<String, (usize, String)>,
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

/// The chosen variant, or else each target's default.
fn candidates<'a>(project: &'a Project, chosen: Option<Variant<'a>>) -> impl Iterator<Item = Variant<'a>> {
    let defaults = || project.targets.iter().map(|it| it.default_variant()).filter(|it| !it.is_of_header()).collect();
    chosen.map_or_else(defaults, |it| vec![it]).into_iter()
}

/// The variant as which Mesa runs a file of SPIR-V: the chosen one, or else the default of Mesa's target.
pub fn spirv_variant<'a>(path: &Path, project: &'a Project, chosen: Option<Variant<'a>>) -> Result<Variant<'a>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.starts_with(&lanesmith_runner::SPIRV_MAGIC.to_le_bytes()), "{} is not SPIR-V", path.display());
    let is_for_mesa = |it: &Variant| it.target.file.opencl.as_ref().is_some_and(|it| it.driver == Driver::Mesa);
    let variant = candidates(project, chosen).find(is_for_mesa);
    variant.context("only Mesa runs a library in SPIR-V, and no chosen target is for it")
}

impl<'a> Foreign<'a> {
    /// Without a variant, it is the default one of the first target that has the library's architecture.
    pub fn open(
        path: &Path,
        project: &'a Project,
        variant: Option<Variant<'a>>,
        kinds: &[Kind],
        (tier, store): (Tier, &Store),
    ) -> Result<Self> {
        let module = Module::parse(&store.text_of(path, || foreign::disassemble(path))?);
        let fits = |it: &Variant| architecture(it.triple()) == architecture(&module.triple);
        let variant = candidates(project, variant)
            .find(fits)
            .with_context(|| format!("{} is for `{}`, and no chosen target is", path.display(), module.triple))?;
        let engine = match (variant.target.file.runs_on, kinds) {
            (Some(Device::Cuda), [Kind::Cuda]) if matches!(store, Store::Save(_)) => Engine::Cuda(Language::Llvm),
            (Some(Device::Cuda), [Kind::Cuda]) => Gpu::find().map(|_| Engine::Cuda(Language::Llvm))?,
            (Some(Device::Cuda), []) if Gpu::find().is_ok() => Engine::Cuda(Language::Llvm),
            (Some(Device::Host), _) => Engine::Host(Language::Llvm),
            _ => Engine::Retargeted,
        };
        ensure!(
            kinds.iter().all(|&kind| kind == engine.kind()),
            "a library runs on one back end: `llvm`, or `cuda` if it is for NVIDIA"
        );
        let host = match engine {
            Engine::Retargeted => crate::backend::rows::host(project)?,
            Engine::Host(_) => host::check(variant).map(|()| variant)?,
            _ => variant,
        };
        Ok(Self { module, backend: Backend::new(variant, engine, tier), host })
    }

    fn defines(&self, symbol: &str) -> bool {
        self.module.get(symbol).is_some_and(|item| item.is_public())
    }

    /// What keeps a function that it defines from running here.
    fn obstacle(&self, symbol: &str) -> Option<String> {
        let is_retargeted = self.backend.engine == Engine::Retargeted;
        self.module.closure([symbol]).find_map(|(name, item)| match name.strip_prefix("llvm.") {
            None if name == REFLECT && !is_retargeted => None,
            None if !item.is_defined => Some(format!("`{name}`, which it does not define")),
            None => (is_retargeted && item.text.contains(" asm ")).then(|| "inline assembly".into()),
            Some(rest) => {
                let is_inexact = INEXACT.split(' ').any(|it| rest.split('.').next() == Some(it));
                let is_special = OF_A_GPU.iter().any(|it| name.starts_with(it))
                    && foreign::rounded_arithmetic().all(|(plain, _)| plain != name);
                (is_retargeted && (is_inexact || is_special)).then(|| format!("`{name}`"))
            }
        })
    }

    pub fn can_run(&self, symbol: &str) -> bool {
        self.defines(symbol) && self.obstacle(symbol).is_none()
    }

    pub fn gaps(&self, project: &Project, chosen: &[InstanceId]) -> Gaps {
        let (variant, mut gaps) = (self.backend.variant, Gaps::default());
        for (entry, instance) in chosen.iter().map(|&id| project.catalog.get(id)).filter(|&it| provides(variant, it)) {
            for symbol in overloads(entry, instance, variant).iter().map(|overload| overload.symbol(variant)) {
                gaps.declared += 1;
                if !self.defines(&symbol) {
                    *gaps.missing.entry(instance.name.at(1)).or_default() += 1;
                } else if let Some(obstacle) = self.obstacle(&symbol) {
                    gaps.stuck.entry(instance.name.at(1)).or_insert((0, obstacle)).0 += 1;
                }
            }
        }
        gaps
    }

    /// A program of `caller`, which is OpenCL C, and the functions that it calls.
    pub(crate) fn program(&self, called: &BTreeSet<String>, caller: String, store: &Store) -> Result<Recipe> {
        let (Backend { variant, engine, .. }, ir) =
            (self.backend, self.module.extract(called.iter().map(String::as_str)));
        if let Engine::Cuda(_) = engine {
            return Ok(Recipe::of_ir(ir).compiled_into(variant, caller, &[], Format::Assembly));
        }
        let caller = std::fs::read_to_string(store.get(&Recipe::caller_ir(variant, caller))?)?;
        Ok(Recipe::foreign_on_host(&ir, &caller, self.host, engine == Engine::Retargeted))
    }
}
