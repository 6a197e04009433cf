//! Chooses the back ends of a run, and says why the others cannot be used.

use super::{Backend, Engine, Kind};
use crate::Options;
use crate::inputs::Effort;
use crate::judge::FloatMode;
use anyhow::{Context, Result, bail, ensure};
use lanesmith::Project;
use lanesmith::target::{Device, Driver, Target, Variant};
use lanesmith::types::{Language, Tier};
use lanesmith_runner::opencl::{self, Replacement};
use lanesmith_runner::{Cc, Llvm, Rustc, Store, cuda::Gpu, host, remote};

/// The back ends to use, and those that cannot run here, each with the reason.
pub struct Choice<'a> {
    pub usable: Vec<Backend<'a>>,
    pub skipped: Vec<(String, String)>,
}

/// Without variants: all that this kind of processor has, and the default of each other target that is not `on_demand`.
/// Without kinds: all that can run but `opencl`. A kind asked for by name must be able to.
/// Unless asked for, an exhaustive sweep leaves out the interpreter, scalar code and runners, which would take hours.
pub fn choose<'a>(project: &'a Project, options: &Options<'a>) -> Result<Choice<'a>> {
    let Options { variants, kinds, .. } = options;
    if let Some(library) = options.library {
        return Ok(Choice { usable: vec![library.backend], skipped: Vec::new() });
    }
    ensure!(
        is_plain(options) || !kinds.iter().any(|kind| matches!(kind, Kind::Interp | Kind::Rust | Kind::Vector)),
        "only clc, llvm, c, cuda and opencl can flush subnormals or take a caller's flags"
    );
    let is_usual = |it: &Variant| match it.target.file.runs_on {
        _ if it.is_of_header() && kinds.contains(&Kind::C) => !is_excepted(*it, options),
        _ if it.target.file.on_demand || is_excepted(*it, options) => false,
        _ if options.effort == Effort::Exhaustive => it.register_bits().is_some() && remote::runner(*it).is_none(),
        Some(Device::Host) if remote::runner(*it).is_none() => true,
        _ => it.name == it.target.default_variant().name,
    };
    options.except.iter().try_for_each(|name| project.variant(name).map(drop))?;
    let has_symbols = |engine: &Engine| {
        project.catalog.abi().is_none()
            || engine.kind() != Kind::Vector && engine.language().is_none_or(|it| it == Language::Llvm)
    };
    let mut choice = Choice { usable: Vec::new(), skipped: Vec::new() };
    for variant in if variants.is_empty() { project.variants().filter(is_usual).collect() } else { variants.to_vec() } {
        if variant.target.file.runs_on.is_none() && kinds.is_empty() {
            let reason = match variant.target.file.opencl {
                Some(_) => "`--backend opencl` runs it where there is a driver",
                None => "nothing here can launch code of this target",
            };
            choice.skipped.push((format!("{variant} hardware"), reason.into()));
        }
        for engine in engines(variant, options).into_iter().filter(has_symbols) {
            choice.add(Backend::new(variant, engine, Tier::default()), can_stand_in(project, engine), options)?;
        }
    }
    if kinds.contains(&Kind::Opencl) {
        for target in project.targets.iter().filter(|it| it.file.opencl.is_some()) {
            choice.add_opencl(target, options)?;
        }
    }
    if variants.is_empty() && options.covers_all {
        choice.add_supplements(project, options)?;
    }
    for kind in kinds {
        let reasons = choice.skipped.iter().filter(|(name, _)| name.contains(&format!(" {kind}")));
        let mut reasons = Vec::from_iter(reasons.map(|(_, reason)| reason.as_str()));
        reasons.dedup();
        ensure!(
            choice.usable.iter().any(|backend| backend.engine.kind() == *kind),
            "the back end `{kind}` cannot run here: {}",
            if reasons.is_empty() { "no chosen target has it".into() } else { reasons.join("; ") }
        );
    }
    Ok(choice)
}

fn is_excepted(variant: Variant, options: &Options) -> bool {
    options.except.iter().any(|name| *name == variant.target.name || *name == variant.to_string())
}

fn can_stand_in(project: &Project, engine: Engine) -> Result<()> {
    if let Engine::Rows(_) = engine { super::rows::host(project).map(drop) } else { Ok(()) }
}

fn is_plain(options: &Options) -> bool {
    !options.flush && options.cflags.is_empty()
}

/// Those that a GPU's code is compiled from.
fn sources(options: &Options) -> Vec<Language> {
    let one = options.from.or(options.spirv_library.as_ref().map(|_| Language::Llvm));
    one.map_or(vec![Language::Clc, Language::Llvm], |from| vec![from])
}

/// Those of a variant that are wanted, but for OpenCL's.
fn engines(variant: Variant, options: &Options) -> Vec<Engine> {
    let from = if variant.is_of_header() { Language::C } else { options.from.unwrap_or(Language::Llvm) };
    let mut engines = vec![Engine::Interpreter(Some(from))];
    engines.extend(options.kinds.contains(&Kind::Interp).then_some(Engine::Interpreter(None)));
    match variant.target.file.runs_on {
        Some(Device::Host) => {
            engines.extend(variant.languages().map(Engine::Host));
            let has_library = !variant.target.file.abi.vector.is_empty();
            engines.extend(has_library.then_some(Engine::Vector(from)));
        }
        Some(Device::Cuda) if variant.is_of_header() => engines.push(Engine::Cuda(from)),
        Some(Device::Cuda) => engines.extend(sources(options).into_iter().map(Engine::Cuda)),
        None => {}
    }
    let is_remote = variant.target.file.runs_on.is_none_or(|it| it == Device::Cuda) && !variant.is_of_header();
    if is_remote
        && options.covers_all
        && options.arbiter.is_some()
        && is_plain(options)
        && options.effort != Effort::Exhaustive
    {
        engines.extend(sources(options).into_iter().flat_map(|from| [Engine::Rows(from), Engine::Folded(from)]));
    }
    engines.retain(|engine| match engine.kind() {
        Kind::Interp | Kind::Rust | Kind::Vector if !is_plain(options) => false,
        Kind::Vector if options.kinds.is_empty() => options.covers_all && options.effort != Effort::Exhaustive,
        kind if options.kinds.is_empty() => kind != Kind::Interp || options.effort != Effort::Exhaustive,
        kind => options.kinds.contains(&kind),
    });
    engines
}

impl<'a> Choice<'a> {
    /// In each tier. Where the flags must change no bit, the back end without them comes just before the one with them.
    fn add(&mut self, backend: Backend<'a>, found: Result<()>, options: &Options) -> Result<()> {
        match found.and_then(|()| check(&backend, options)) {
            Ok(()) => {}
            Err(reason) if !options.variants.is_empty() && !options.kinds.is_empty() => {
                bail!("{backend} cannot run here: {reason:#}")
            }
            Err(reason) => {
                self.skipped.push((backend.to_string(), format!("{reason:#}")));
                return Ok(());
            }
        }
        let float_mode = options.float_mode().max(backend.float_mode);
        for &tier in &options.tiers {
            let flagged = Backend { tier, float_mode, is_flagged: !options.cflags.is_empty(), ..backend };
            self.usable.extend(options.compares_flags().then_some(Backend { is_flagged: false, ..flagged }));
            self.usable.push(flagged);
        }
        Ok(())
    }

    /// Drops a kind that has nothing to run.
    pub fn forget(&mut self, kind: Kind) {
        self.usable.retain(|it| it.engine.kind() != kind);
        self.skipped.retain(|(name, _)| !name.ends_with(&format!(" {kind}")));
    }

    /// The other chips of each target, and those that an override names, as far as this processor can stand in for them.
    fn add_supplements(&mut self, project: &'a Project, options: &Options) -> Result<()> {
        let is_overridden = |it: &Variant| project.catalog.overrides.iter().any(|own| own.names(*it));
        let is_wanted = |it: &Variant| match it.target.file.on_demand {
            true => is_overridden(it),
            false if it.name == it.target.default_variant().name => false,
            false => it.target.file.runs_on != Some(Device::Host) || remote::runner(*it).is_some() && is_overridden(it),
        };
        // Of the standard chips that have the same code, one stands for all.
        let defaults = project.targets.iter().map(Target::default_variant);
        let distinct = project.distinct(defaults.chain(project.variants().filter(|&it| !is_excepted(it, options))));
        let is_distinct =
            |own: &Variant| own.table.is_users || distinct.iter().any(|it| it.to_string() == own.to_string());
        for variant in project.variants().filter(is_wanted).filter(is_distinct).filter(|&it| !is_excepted(it, options))
        {
            for engine in engines(variant, options) {
                if !engine.is_native() {
                    let backend = Backend { is_supplement: true, ..Backend::new(variant, engine, Tier::default()) };
                    self.add(backend, can_stand_in(project, engine), options)?;
                }
            }
        }
        Ok(())
    }

    /// For the chosen variants of a target, or without any, for the one that suits the driver's device.
    fn add_opencl(&mut self, target: &'a Target, options: &Options<'a>) -> Result<()> {
        let mut variants = Vec::from_iter(options.variants.iter().copied().filter(|it| it.target.name == target.name));
        if variants.is_empty() && !options.variants.is_empty() {
            return Ok(());
        }
        let found = device_of(target, &options.store);
        let device = found.as_ref().ok().copied().flatten();
        let suited = device.and_then(|it| target.suited_to(it.chip.as_deref()?)).unwrap_or(target.default_variant());
        variants.extend(variants.is_empty().then_some(suited));
        let float_mode =
            if device.is_some_and(|it| !it.keeps_subnormals) { FloatMode::Flushing } else { FloatMode::Strict };
        for (variant, from) in
            variants.into_iter().flat_map(|it| sources(options).into_iter().map(move |from| (it, from)))
        {
            let backend =
                Backend { float_mode, ..Backend::new(variant, Engine::OpenCl(from, device), Tier::default()) };
            self.add(backend, found.as_ref().map(drop).map_err(|error| anyhow::anyhow!("{error:#}")), options)?;
        }
        Ok(())
    }
}

fn device_of(target: &Target, store: &Store) -> Result<Option<&'static opencl::Device>> {
    let driver = target.file.opencl.as_ref().context("the target names no OpenCL driver")?.driver;
    let replacement = (driver == Driver::Mesa).then(|| Replacement::empty(target, store)).transpose()?;
    if matches!(store, Store::Save(_)) {
        return Ok(None);
    }
    Ok(Some(Box::leak(opencl::Device::find(driver, replacement)?.into())))
}

/// Says why a back end cannot be used here, if it cannot.
fn check(backend: &Backend, Options { store, flush, .. }: &Options) -> Result<()> {
    let (compiles, runs) = (!matches!(store, Store::Load(_)), !matches!(store, Store::Save(_)));
    match backend.engine {
        Engine::Interpreter(_) => return Ok(()),
        Engine::Host(Language::C) | Engine::Cuda(Language::C) if *flush => bail!("the header keeps subnormals"),
        Engine::Host(_) if *flush && !backend.variant.triple().starts_with("x86_64") => {
            bail!("only code for x86 and for GPUs can be run with subnormals flushed")
        }
        Engine::Host(_) | Engine::Vector(_) if runs && let Some(runner) = backend.runner() => remote::check(runner)?,
        Engine::Host(_) | Engine::Vector(_) if runs => host::check(backend.variant)?,
        Engine::OpenCl(..) if backend.variant.table.triple.is_some() => {
            bail!("the driver takes code for {} only", backend.variant.target.file.triple)
        }
        Engine::Cuda(_) if runs => drop(Gpu::find()?),
        _ => {}
    }
    match backend.engine.kind() {
        Kind::Rust if compiles && backend.runner().is_some() => {
            Rustc::find()?.check_target(remote::rust_triple(backend.variant)?)
        }
        Kind::Rust if compiles => Rustc::find().map(drop),
        Kind::C if compiles => Cc::find().map(drop),
        _ if compiles && !backend.variant.is_of_header() => Llvm::find().map(drop),
        _ => Ok(()),
    }
}
