//! Some subjects, made ready to run on one back end.

use super::interpret::{interpret, interpret_teams};
use super::packing::{pack, unpack};
use super::{Backend, Call, Engine, caller, probe, rust};
use crate::Options;
use crate::subject::{Column, Subject, elements, is_written};
use crate::team::Geometry;
use anyhow::{Result, anyhow};

use lanesmith::overload::{Overload, overloads};
use lanesmith::spec::InstanceId;
use lanesmith::target::Device;
use lanesmith::types::{Language, Scalar, Type};
use lanesmith::{Library, Project, provides};
use lanesmith_runner::cuda::{self, Buffer, Gpu, Launch};
use lanesmith_runner::{Crash, Store, compile::Recipe, host, served};
use std::collections::BTreeSet;

/// Where a host tells nvptx code the global offsets and the number of dimensions.
const LAUNCH_VARIABLE: &str = "__clc_launch";

/// Which widths of each builtin are compiled and called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Widths {
    /// Two for each set of types, and other ones for the next set.
    Sample,
    All,
    /// The one that fills a register.
    Native,
}

enum Code<'a> {
    Interpreted(Box<Library<'a>>),
    Host(host::Program),
    /// Each call is made in a process of its own.
    Untrusted(host::Program),
    Served(served::Program),
    Cuda(cuda::Program),
    /// Saved for another machine, or there is nothing to call.
    Absent,
}

pub struct Program<'a> {
    calls: Vec<Call>,
    code: Code<'a>,
}

impl Widths {
    fn includes(self, subject: &Subject, width: u32, native: u32) -> bool {
        let widths = &subject.entry.widths;
        let turn = subject.id.instance + subject.entry.key.text.bytes().map(usize::from).sum::<usize>();
        match self {
            Self::All => true,
            Self::Sample => [turn, turn + widths.len() / 2].iter().any(|turn| widths[turn % widths.len()] == width),
            Self::Native => widths.iter().rfind(|&&it| it <= native).unwrap_or(&widths[0]) == &width,
        }
    }
}

impl<'a> Program<'a> {
    pub fn new(project: &'a Project, backend: Backend<'a>, subjects: &[Subject], options: &Options) -> Result<Self> {
        let (Backend { variant, engine, tier }, Options { widths, store, flush, .. }) = (backend, options);
        let subjects: Vec<_> =
            subjects.iter().filter(|it| tier == options.tiers[0] || it.runs_in(tier, &options.tiers)).collect();
        let is_checked = |subject: &Subject| !subject.is_only_probed() || matches!(engine, Engine::Cuda(_));
        let subjects: Vec<_> =
            subjects.into_iter().filter(|it| provides(variant, (it.entry, it.instance)) && is_checked(it)).collect();
        let ids: Vec<_> = subjects.iter().map(|subject| subject.id).collect();
        let library = project.library(&ids, variant, engine.language(), &[tier])?;
        let mut calls: Vec<Call> = Vec::new();
        let mut add = |subject: &Subject, overload: Option<Overload>, is_probe| {
            let returns_double3 = overload.as_ref().is_some_and(|it| it.result == Some(Type::vector(Scalar::F64, 3)));
            let quiets_nans = returns_double3 && variant.table.returns_on_x87;
            calls.push(Call {
                subject: subject.id,
                overload,
                symbol: format!("call_{}", calls.len()),
                is_probe,
                quiets_nans,
            });
            format!("call_{}", calls.len() - 1)
        };

        let symbols = |calls: &[Call]| Vec::from_iter(calls.iter().map(|call| call.symbol.clone()));
        let recipe = match engine {
            Engine::Interpreter(_) => {
                subjects.iter().for_each(|subject| drop(add(subject, None, false)));
                return Ok(Self { calls, code: Code::Interpreted(library.into()) });
            }
            Engine::Host(Language::Rust) => {
                rust::program(&library, &subjects, tier, *widths, |it| add(it, None, false))?
            }
            _ => {
                let device = if matches!(engine, Engine::Cuda(_)) { Device::Cuda } else { Device::Host };
                let can_run =
                    |overload: &Overload| options.library.is_none_or(|it| it.can_run(&overload.symbol(variant)));
                let mut text = caller::prelude() + probe::COMMON;
                for (subject, export) in subjects.iter().zip(&library.exports) {
                    for overload in overloads(subject.entry, subject.instance, variant).into_iter().filter(can_run) {
                        if let Some(template) = probe::template(subject)?.filter(|_| device == Device::Cuda) {
                            text += &probe::source(
                                &add(subject, Some(overload.clone()), true),
                                template,
                                subject,
                                &overload,
                            );
                        }
                        // What OpenCL allows when subnormals are flushed is judged for one work-item's arguments only.
                        let is_left_out = subject.is_only_probed() || *flush && subject.entry.team.is_some();
                        if !is_left_out
                            && widths.includes(subject, overload.width, library.native_width(export))
                            && caller::is_callable(subject, &overload, device)
                        {
                            text += &caller::opencl(
                                &add(subject, Some(overload.clone()), false),
                                subject,
                                &overload,
                                device,
                                *flush,
                            );
                        }
                    }
                }
                let called: BTreeSet<_> =
                    calls.iter().filter_map(|call| Some(call.overload.as_ref()?.symbol(variant))).collect();
                let from = engine.language().unwrap_or(Language::Llvm);
                let bitcode =
                    || Recipe::bitcode(&library, from, &|_, overload| called.contains(&overload.symbol(variant)));
                match (options.library, device) {
                    _ if calls.is_empty() => None,
                    (Some(foreign), _) => Some(foreign.program(&called, text, store)?),
                    (None, _) if let Some(runner) = backend.runner() => {
                        Some(bitcode()?.served_program(variant, runner, text, &symbols(&calls)))
                    }
                    (None, Device::Host) => Some(bitcode()?.host_program(variant, text)),
                    (None, Device::Cuda) => Some(bitcode()?.device_program(variant, text, *flush)),
                }
            }
        };
        let code = match (recipe.map(|recipe| store.get(&recipe)).transpose()?, store, engine) {
            (None, ..) | (_, Store::Save(_), _) => Code::Absent,
            (Some(path), _, Engine::Cuda(_)) => Code::Cuda(Gpu::find()?.load(&path)?),
            (Some(path), ..) if let Some(runner) = backend.runner().filter(|_| options.library.is_none()) => {
                Code::Served(served::Program::new(runner, path, symbols(&calls))?)
            }
            // SAFETY: the file was compiled from the text above.
            (Some(path), ..) if options.library.is_none() => Code::Host(unsafe { host::Program::load(&path) }?),
            // SAFETY: it has only the functions that the caller needs, and so no initialisers.
            (Some(path), ..) => Code::Untrusted(unsafe { host::Program::load(&path) }?),
        };
        Ok(Self { calls, code })
    }

    pub fn calls_of(&self, subject: InstanceId) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |call| call.subject == subject && !call.is_probe)
    }

    /// Runs a subject's probes: for each, how many work-items ran it, and how many of them saw something wrong.
    pub fn probe(&self, subject: InstanceId) -> Result<Vec<(usize, usize)>> {
        let Code::Cuda(program) = &self.code else { return Ok(Vec::new()) };
        let probes = self.calls.iter().filter(|call| call.subject == subject && call.is_probe);
        probes.map(|call| Ok((probe::WORK_ITEMS, probe::run(&call.symbol, program)?))).collect()
    }

    /// The output columns of teams that call in one launch, or the rule that the interpreter saw them break.
    /// `homes` has, for each case that makes the call, the case whose memory it uses.
    pub(crate) fn run_teams(
        &self,
        call: &Call,
        subject: &Subject,
        geometry: &Geometry,
        inputs: &[Column],
        homes: &[Option<usize>],
    ) -> Result<Result<Vec<Column>, String>> {
        let program = match &self.code {
            Code::Interpreted(library) => return interpret_teams(library, subject, geometry, inputs, homes),
            Code::Cuda(program) => program,
            _ => return Err(anyhow!("only a GPU and the interpreter run teams")),
        };
        let mut buffers = inputs.iter().zip(subject.inputs()).map(|(column, ty)| pack(column, ty.scalar)).collect();
        call.add_results(subject, &mut buffers, homes.len());
        buffers.push(homes.iter().map(|home| home.map_or(u64::MAX, |case| case as u64)).collect());
        let launch = Launch { groups: geometry.full_groups().into(), group: geometry.enqueued.into() };
        let [x, y, z] = geometry.offset;
        // SAFETY: the kernel was written for these buffers.
        let run = || unsafe { program.launch(&call.symbol, launch, &mut buffers, 0, geometry.items()) };
        program.with_global(LAUNCH_VARIABLE, &[x, y, z, geometry.stated_dimensions().into()], run)?;
        Ok(Ok(call.outputs(subject, &buffers, homes.len())))
    }

    /// Starts a call on inputs that are on the GPU, and gives the buffers of its results.
    pub(crate) fn start_on_gpu(
        &self,
        call: &Call,
        subject: &Subject,
        inputs: &[&Buffer],
        cases: usize,
    ) -> Result<Vec<Buffer>> {
        let Code::Cuda(program) = &self.code else { return Err(anyhow!("this back end is not a GPU")) };
        let sizes = call.result_words(subject, cases).into_iter().chain([call.scratch_words(subject, cases)]);
        let mut results = sizes.map(|words| Gpu::find()?.zeros(words)).collect::<Result<Vec<_>>>()?;
        let buffers: Vec<_> = inputs.iter().copied().chain(&results).collect();
        // SAFETY: the kernel was written for these buffers.
        unsafe { program.start(&call.symbol, call.launch(subject, cases), &buffers, cases as u64) }?;
        results.pop();
        Ok(results)
    }

    /// The output columns. A `bool` is 0 or 1 if it came as OpenCL has it, and 2 otherwise.
    pub fn run(&self, call: &Call, subject: &Subject, inputs: &[Column]) -> Result<Vec<Column>> {
        let cases = subject.cases(inputs);
        if let Code::Interpreted(library) = &self.code {
            return interpret(library, subject, inputs, cases);
        }
        let mut buffers = inputs.iter().zip(subject.inputs()).map(|(column, ty)| pack(column, ty.scalar)).collect();
        self.run_packed(call, subject, &mut buffers, cases)?;
        Ok(call.outputs(subject, &buffers, cases))
    }

    /// Makes one call on this processor, with the inputs and then the results at these addresses.
    ///
    /// # Safety
    /// Each address must be valid as far as the call goes.
    pub unsafe fn call_at(&self, call: &Call, addresses: &[*mut u64]) -> Result<()> {
        let Code::Host(program) = &self.code else { return Err(anyhow!("this back end is not this processor")) };
        // SAFETY: passed on to the caller. The last buffer is scratch memory, which only a GPU uses.
        unsafe { program.call_at(&call.symbol, &[addresses, &[std::ptr::null_mut()]].concat(), 1) }
    }

    /// `buffers` starts with the packed inputs, and ends up with the packed results after them.
    pub(crate) fn run_packed(
        &self,
        call: &Call,
        subject: &Subject,
        buffers: &mut Vec<Vec<u64>>,
        cases: usize,
    ) -> Result<()> {
        let (inputs, results) = (subject.inputs().len(), caller::result_types(subject, call.overload.as_ref()));
        call.add_results(subject, buffers, cases);
        buffers.push(vec![0; if matches!(self.code, Code::Cuda(_)) { call.scratch_words(subject, cases) } else { 1 }]);

        let first_output = subject.inputs().iter().position(is_written).unwrap_or(inputs);

        match &self.code {
            // SAFETY: the caller was written for these buffers, and the back end was checked against this machine.
            Code::Host(program) => unsafe { program.call(&call.symbol, buffers, cases) },
            Code::Served(program) => program.call(&call.symbol, buffers, cases),
            // SAFETY: the code calls nothing outside itself but exact functions of libm.
            Code::Untrusted(program) => unsafe { program.call_apart(&call.symbol, buffers, cases) }.map_err(|error| {
                if !error.is::<Crash>() {
                    return error;
                }
                let inputs = buffers
                    .iter()
                    .zip(subject.inputs())
                    .map(|(buffer, &ty)| unpack(buffer, ty.scalar, cases * elements(ty)));
                let arguments = call
                    .unfinished_case(subject, buffers, cases)
                    .map(|case| subject.show(&Vec::from_iter(inputs), case));
                let width = call.overload.as_ref().map_or(1, |it| it.width);
                error.context(format!(
                    "the call at width {width} that starts with ({})",
                    arguments.as_deref().unwrap_or("…")
                ))
            }),
            // SAFETY: the kernel was written for these buffers.
            Code::Cuda(program) => unsafe {
                program.launch(&call.symbol, call.launch(subject, cases), buffers, first_output, cases)
            },
            Code::Interpreted(library) => {
                let column = |(buffer, &ty): (&Vec<u64>, &Type)| unpack(buffer, ty.scalar, cases * elements(ty));
                let outputs = interpret(
                    library,
                    subject,
                    &Vec::from_iter(buffers.iter().zip(subject.inputs()).map(column)),
                    cases,
                )?;
                buffers[inputs..]
                    .iter_mut()
                    .zip(outputs)
                    .zip(results)
                    .for_each(|((buffer, column), ty)| *buffer = pack(&column, ty.scalar));
                Ok(())
            }
            Code::Absent => Err(anyhow!("the code was not loaded")),
        }
    }
}
