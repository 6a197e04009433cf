//! Writes the callers of some subjects, and builds them with the library for one back end.

use super::caller::{self, Platform};
use super::program::{Code, Kernels, Program};
use super::{Backend, Call, Engine, Kind, header, probe, rows, rust, semantics, simulator, stages, vector_abi};
use crate::Options;
use crate::judge::FloatMode;
use crate::subject::Subject;
use crate::sweep::team::Launcher;
use anyhow::Result;
use lanesmith::emit::c;
use lanesmith::emit::vector_abi::{c_header, scalars, symbols};
use lanesmith::overload::{Overload, overloads};
use lanesmith::spec::InstanceId;
use lanesmith::target::Driver;
use lanesmith::types::{Language, Scalar, Type};
use lanesmith::{Export, Library, Project, provides};
use lanesmith_runner::opencl::{self, Queue, Replacement};
use lanesmith_runner::{Compiled, Exactness, Format, Recipe, Store, cache};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

/// clang's driver does not pass `-cl-denorms-are-zero` on for NVIDIA's GPUs.
const FLUSH_ON_A_GPU: [&str; 2] = ["-Xclang", "-fdenormal-fp-math-f32=preserve-sign,preserve-sign"];

/// The form of a call that is a probe.
const PROBE: &str = "probe";

/// Which widths of each builtin are compiled and called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Widths {
    /// Two for each set of types, and other ones for the next set. In Rust, each register that `generate` writes for.
    Sample,
    All,
    /// The one that fills a register.
    Native,
}

impl Widths {
    fn includes(self, subject: &Subject, width: u32, native: u32) -> bool {
        let widths = &subject.entry.interface.widths;
        let turn = subject.id.instance + subject.entry.key.text.bytes().map(usize::from).sum::<usize>();
        match self {
            Self::All => true,
            Self::Sample => [turn, turn + widths.len() / 2].iter().any(|turn| widths[turn % widths.len()] == width),
            Self::Native => widths.iter().rfind(|&&it| it <= native).unwrap_or(&widths[0]) == &width,
        }
    }
}

struct Builder<'o, 'a> {
    project: &'a Project,
    backend: Backend<'a>,
    options: &'o Options<'o>,
    calls: Vec<Call<'a>>,
    digest: String,
    left_out: usize,
}

/// The code that the back ends of each target have so far, for each subject.
pub(crate) type Seen = Mutex<HashSet<(InstanceId, u64)>>;

impl<'a> Program<'a> {
    pub fn new(project: &'a Project, backend: Backend<'a>, subjects: &[Subject], options: &Options) -> Result<Self> {
        let mut program = Self::plan(&Seen::default(), project, backend, subjects, options)?;
        program.load_if(true, options).map(|()| program)
    }

    /// Writes the code, and leaves compiling it to `load_if`. A supplement leaves out the subjects whose code was seen.
    pub(crate) fn plan(
        seen: &Seen,
        project: &'a Project,
        backend: Backend<'a>,
        subjects: &[Subject],
        options: &Options,
    ) -> Result<Self> {
        let Backend { variant, engine, tier, .. } = backend;
        let mut builder = Builder { project, backend, options, calls: Vec::new(), digest: String::new(), left_out: 0 };
        let mut subjects = Vec::from_iter(subjects.iter().filter(|it| builder.takes(it)));
        let ids = Vec::from_iter(subjects.iter().map(|subject| subject.id));
        let mut library = match engine {
            Engine::Rows(_) => rows::library(project, &ids, &backend)?,
            _ => project.library(&ids, variant, engine.language(), &[tier])?,
        };
        builder.backend.variant = library.variant;
        let hashes = semantics::hashes(&library.program, engine.checks_rows());
        let semantic_hashes = HashMap::from_iter(library.exports.iter().map(|it| (it.id, hashes[it.function.0])));
        subjects.retain(|subject| {
            let Some(hash) = semantic_hashes.get(&subject.id) else { return false };
            let code = (subject.id, setting(&backend, subject, options) ^ hash);
            let is_new = seen.lock().expect("inserting does not panic").insert(code);
            let is_named =
                || !variant.target.file.on_demand || crate::report::not_run::has_own_override(&library, subject.id);
            (!backend.is_supplement || is_new && is_named())
                && (!engine.checks_rows() || rows::has_any(engine, &library, subject))
        });
        library.exports.retain(|export| subjects.iter().any(|it| it.id == export.id));
        let code = builder.code(&library, &subjects)?;
        let Builder { calls, digest, left_out, .. } = builder;
        let (hot_library, function_hashes) = (stages::without_accurate(&library), hashes);
        Ok(Self { backend, calls, code, library, hot_library, semantic_hashes, function_hashes, digest, left_out })
    }
}

/// A hash of all besides the code on which the results of a subject's interpreted or retargeted code depend.
fn setting(backend: &Backend, subject: &Subject, options: &Options) -> u64 {
    let (variant, mut hasher) = (backend.variant, DefaultHasher::new());
    let launches = subject
        .entry
        .contract
        .team
        .map(|_| (Launcher::of(backend, options), simulator::CAPABILITIES.map(|it| variant.has(it))));
    (&variant.target.name, backend.way(), subject.tier(backend.tier), launches).hash(&mut hasher);
    hasher.finish()
}

impl Builder<'_, '_> {
    fn code(&mut self, library: &Library, subjects: &[&Subject]) -> Result<Code> {
        let recipe = match self.backend.engine {
            Engine::Interpreter(_) => {
                subjects.iter().for_each(|subject| drop(self.add(subject, None, String::new(), |_| String::new())));
                return Ok(Code::Interpreted);
            }
            Engine::Host(Language::Rust) => {
                let (tier, widths) = (self.backend.tier, self.options.widths);
                let add = |subject: &Subject, form| self.add(subject, None, form, |_| String::new());
                let text = rust::program(library, subjects, tier, widths, add)?;
                self.left_out = rust::left_out(library, widths);
                match text {
                    Some(text) if self.backend.runner().is_some() => {
                        Some(Recipe::remote_rust_program(&text, library.variant, &Call::symbols(&self.calls))?)
                    }
                    text => text.map(Recipe::rust_program),
                }
            }
            Engine::Host(Language::C) => {
                let text = self.with_header(library, subjects, false)?;
                text.map(|text| Recipe::c_program(text, library.variant, self.backend.flags(self.options)))
            }
            Engine::Cuda(Language::C) => {
                let Some(text) = self.with_header(library, subjects, true)? else { return Ok(Code::Absent) };
                self.digest = cache::digest([&text].into_iter().chain(self.backend.flags(self.options)));
                return Ok(Code::ForNvrtc(text));
            }
            Engine::Folded(from) => self.for_folding(library, subjects, from)?,
            Engine::Vector(from) => self.vector_library(library, subjects, from)?,
            _ => {
                self.write_callers(library, subjects)?;
                if self.backend.platform() == Platform::Gpu(Driver::Mesa) && !subjects.is_empty() {
                    return self.under_mesa(library, subjects);
                }
                (!self.calls.is_empty()).then(|| self.recipe(library)).transpose()?
            }
        };
        self.digest = recipe.as_ref().map(Recipe::digest).unwrap_or_default();
        Ok(recipe.map_or(Code::Absent, Code::Planned))
    }

    /// The header, and after it a caller of each of its functions.
    fn with_header(&mut self, library: &Library, subjects: &[&Subject], is_cuda: bool) -> Result<Option<String>> {
        for prototype in c::defined(library)? {
            let Some(subject) = subjects.iter().find(|own| own.id == prototype.export.id) else { continue };
            let callee = c::defined_name(library, &prototype);
            self.add(subject, None, String::new(), |name| header::caller(name, &prototype, &callee, is_cuda));
        }
        let header = (!self.calls.is_empty()).then(|| c::header(std::slice::from_ref(library))).transpose()?;
        Ok(header.map(|header| self.calls.iter().fold(header + "\n", |text, call| text + &call.text)))
    }

    fn for_folding(&mut self, library: &Library, subjects: &[&Subject], from: Language) -> Result<Option<Recipe>> {
        for subject in subjects {
            let scalar =
                overloads(subject.entry, subject.instance, library.variant).into_iter().find(|it| it.width == 1);
            scalar.iter().for_each(|it| drop(self.add(subject, Some(it), String::new(), |_| String::new())));
        }
        // The inputs are compiled too, so nothing can be saved ahead of them.
        if self.calls.is_empty() || !matches!(self.options.store, Store::Cache) {
            self.calls.clear();
            return Ok(None);
        }
        Ok(Some(Recipe::optimised(library, from, &|_, it| it.width == 1)?.disassembled()))
    }

    fn vector_library(&mut self, library: &Library, subjects: &[&Subject], from: Language) -> Result<Option<Recipe>> {
        // Its only error is that there is no symbol, as for halves.
        let Ok(vectors) = symbols(library) else { return Ok(None) };
        for symbol in vectors.iter().chain(&scalars(library)).filter(|it| vector_abi::can_run(it)) {
            let Some(subject) = subjects.iter().find(|own| own.id == symbol.export.id) else { continue };
            self.add(subject, None, symbol.name.clone(), |name| vector_abi::caller(name, symbol));
        }
        let callers = String::from_iter(self.calls.iter().map(|call| call.text.as_str()));
        let archive = Recipe::c_library(&[library], from, Some(&|_| true), &[], None)?;
        let (variant, header) = (library.variant, c_header(library, &vectors)?);
        let object = archive.called_from_c(variant, header, &callers, vector_abi::flags(variant));
        Ok(Some(match self.backend.runner() {
            Some(runner) => object.remote_program(variant, runner, &Call::symbols(&self.calls)),
            None => object.shared_object(false),
        }))
    }

    fn takes(&self, subject: &Subject) -> bool {
        let (Backend { variant, tier, .. }, tiers) = (self.backend, &self.options.tiers);
        let listed = variant.target.file.opencl.as_ref().and_then(|it| it.builtins.as_ref());
        let is_linked = match listed.filter(|_| matches!(self.backend.engine, Engine::OpenCl(..))) {
            Some(names) => names.contains(&subject.entry.key.text),
            None => true,
        };
        (tier == tiers[0] || subject.runs_in(tier, tiers))
            && provides(variant, (subject.entry, subject.instance))
            && (self.has_probes() || !subject.is_only_probed())
            && is_linked
            && (subject.entry.interface.libm || self.backend.engine.kind() != Kind::Vector)
    }

    fn has_probes(&self) -> bool {
        matches!(self.backend.platform(), Platform::Gpu(Driver::Nvidia | Driver::Amd))
            && !self.backend.variant.is_of_header()
    }

    /// Gives the name of the call's function, whose text `write` makes from that name.
    fn add(
        &mut self,
        subject: &Subject,
        overload: Option<&Overload>,
        form: String,
        write: impl FnOnce(&str) -> String,
    ) -> String {
        let symbol = format!("call_{}", self.calls.len());
        let returns_double3 = overload.is_some_and(|it| it.result == Some(Type::vector(Scalar::F64, 3)));
        self.calls.push(Call {
            subject: Subject::new(self.project, subject.id),
            overload: overload.cloned(),
            symbol: symbol.clone(),
            is_probe: form == PROBE,
            has_neighbours: overload.map_or(!form.is_empty(), |it| it.width > 1),
            form,
            text: write(&symbol),
            quiets_nans: returns_double3 && self.backend.variant.table.returns_on_x87,
        });
        symbol
    }

    fn write_callers(&mut self, library: &Library, subjects: &[&Subject]) -> Result<()> {
        let (Options { widths, flush, .. }, variant, platform) =
            (self.options, self.backend.variant, self.backend.platform());
        let is_x86 = variant.triple().starts_with("x86_64");
        let flush = *flush || is_x86 && self.backend.float_mode >= FloatMode::Flushing;
        for (subject, export) in subjects.iter().zip(&library.exports) {
            for overload in overloads(subject.entry, subject.instance, variant) {
                if !self.can_run(&overload) {
                    continue;
                }
                if let Some(template) = probe::template(subject)?.filter(|_| self.has_probes()) {
                    self.add(subject, Some(&overload), PROBE.into(), |name| {
                        probe::source(name, template, subject, &overload)
                    });
                }
                if subject.is_only_probed() || !caller::is_callable(subject, &overload, platform) {
                    continue;
                } else if !widths.includes(subject, overload.width, library.native_width(export)) {
                    self.left_out += 1;
                    continue;
                }
                let is_of_abi = !subject.instance.symbols.is_empty();
                let form = if is_of_abi { overload.name.clone() } else { format!("width {}", overload.width) };
                self.add(subject, Some(&overload), form, |name| {
                    caller::opencl(name, subject, &overload, platform, flush)
                });
            }
        }
        Ok(())
    }

    fn can_run(&self, overload: &Overload) -> bool {
        let uses = |scalar| overload.params.iter().chain(&overload.result).any(|ty| ty.scalar == scalar);
        match (self.backend.engine, self.backend.platform()) {
            (Engine::OpenCl(_, Some(device)), Platform::Gpu(Driver::Mesa)) => {
                (device.has_half || !uses(Scalar::F16)) && (device.has_double || !uses(Scalar::F64))
            }
            _ => self.options.library.is_none_or(|it| it.can_run(&overload.symbol(self.backend.variant))),
        }
    }

    /// A caller with flags of its own compiles the library into its code, as every caller on a GPU does.
    fn recipe(&self, library: &Library) -> Result<Recipe> {
        let (Backend { variant, engine, is_flagged, .. }, platform) = (self.backend, self.backend.platform());
        let from = engine.language().unwrap_or(Language::Llvm);
        let mut flags = self.backend.flags(self.options).to_vec();
        if platform != Platform::Host && self.options.float_mode() >= FloatMode::Flushing {
            flags.extend(FLUSH_ON_A_GPU.map(String::from));
        }
        let is_included = from == Language::Clc && !flags.is_empty();
        let prelude = platform.prelude(is_included) + if let Engine::Rows(_) = engine { rows::NOT_IN_LIBM } else { "" };
        let text = self.calls.iter().fold(prelude, |text, call| text + &call.text);
        let called =
            BTreeSet::from_iter(self.calls.iter().filter_map(|it| Some(it.overload.as_ref()?.symbol(variant))));
        let is_called = |_: &Export, overload: &Overload| called.contains(&overload.symbol(variant));
        let is_beside = platform == Platform::Host && !is_flagged;
        let code = match self.options.library {
            Some(foreign) => return foreign.program(&called, text, &self.options.store),
            None if is_included => Recipe::opencl(library)?,
            None if is_beside => Recipe::optimised(library, from, &is_called)?,
            None => Recipe::bitcode(library, from, &is_called)?,
        };
        Ok(match platform {
            Platform::Gpu(Driver::Amd) => {
                // clang 22 keeps a copy of each kernel that is no kernel, and warns of its local memory. This drops it.
                flags.extend(["-mllvm", "-amdgpu-internalize-symbols"].map(String::from));
                // A code object is for one chip, which may be a relative of the variant's.
                if let Engine::OpenCl(_, Some(opencl::Device { chip: Some(chip), .. })) = engine
                    && variant.table.cpu.as_ref() != Some(chip)
                {
                    flags.extend(["-Xclang", "-target-cpu", "-Xclang", chip].map(String::from));
                }
                code.compiled_into(variant, text, &flags, Format::Object).code_object()
            }
            Platform::Gpu(_) => code.compiled_into(variant, text, &flags, Format::Assembly),
            Platform::Host => {
                let object = if is_beside {
                    code.object_beside(variant, text)
                } else {
                    code.compiled_into(variant, text, &flags, Format::Object)
                };
                match self.backend.runner() {
                    Some(runner) => object.remote_program(variant, runner, &Call::symbols(&self.calls)),
                    // Under relaxed flags, LLVM makes `fminf` of a selection between halves.
                    None if self.backend.float_mode == FloatMode::Relaxed => object.shared_object(true),
                    // What is an instruction on a GPU may be a call of libm here.
                    None => object.shared_object(matches!(engine, Engine::Rows(_))),
                }
            }
        })
    }

    /// Mesa compiles each caller itself, and links what that needs from the library.
    fn under_mesa(&mut self, library: &Library, subjects: &[&Subject]) -> Result<Code> {
        let (Backend { variant, engine, tier, .. }, store) = (self.backend, &self.options.store);
        let spirv = |library: &Library| {
            store.get(&Recipe::spirv(library, engine.language().unwrap_or(Language::Llvm), Exactness::ForMesa)?)
        };
        let path = match &self.options.spirv_library {
            Some(path) => Compiled::at(std::path::absolute(path)?),
            // It turns one copy into another, and one element type into another.
            None if subjects[0].entry.contract.team.is_some() => {
                let family = library.project.catalog.select(&[subjects[0].entry.family.to_string()])?;
                spirv(&library.project.library(&family, variant, engine.language(), &[tier])?)?
            }
            None => spirv(library)?,
        };
        self.digest = path.file_name().unwrap_or_default().display().to_string();
        let replacement = Replacement::new(variant.target, path, store)?;
        let Engine::OpenCl(_, Some(device)) = engine else { return Ok(Code::Absent) };
        let flush = self.options.flush.then_some("-cl-denorms-are-zero");
        let options =
            Vec::from_iter(self.backend.flags(self.options).iter().map(String::as_str).chain(flush)).join(" ");
        let prelude = self.backend.platform().prelude(false);
        Ok(Code::OpenCl(Queue::new(device, Some(replacement)), Kernels::Source { prelude, options }))
    }
}
