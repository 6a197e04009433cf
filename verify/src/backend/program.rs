//! Some subjects, made ready to run on one back end.

use super::interpret::{interpret, interpret_teams};
use super::packing::{pack, unpack};
use super::{Backend, Engine, caller, probe, rust};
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
use lanesmith_runner::{Store, compile::Recipe, host};
use std::collections::HashSet;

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

/// One way to call one subject.
pub struct Call {
    pub subject: InstanceId,
    /// `None` in Rust and in the interpreter.
    pub overload: Option<Overload>,
    symbol: String,
    is_probe: bool,
}

enum Code<'a> {
    Interpreted(Box<Library<'a>>),
    Host(host::Program),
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
        // What is not tiered is the same in each tier, so it runs in one.
        let subjects: Vec<_> = subjects.iter().filter(|it| it.entry.bound.tiered || tier == options.tiers[0]).collect();
        let has_calls = |subject: &Subject| subject.entry.reference.is_some() || subject.entry.probe.is_none();
        let is_checked = |subject: &Subject| has_calls(subject) || matches!(engine, Engine::Cuda(_));
        let subjects: Vec<_> =
            subjects.into_iter().filter(|it| provides(variant, (it.entry, it.instance)) && is_checked(it)).collect();
        let ids: Vec<_> = subjects.iter().map(|subject| subject.id).collect();
        let library = project.library(&ids, variant, engine.language(), &[tier])?;
        let mut calls: Vec<Call> = Vec::new();
        let mut add = |subject: &Subject, overload, is_probe| {
            calls.push(Call { subject: subject.id, overload, symbol: format!("call_{}", calls.len()), is_probe });
            format!("call_{}", calls.len() - 1)
        };

        let recipe = match engine {
            Engine::Interpreter(_) => {
                subjects.iter().for_each(|subject| drop(add(subject, None, false)));
                return Ok(Self { calls, code: Code::Interpreted(library.into()) });
            }
            Engine::Host(Language::Rust) => rust::program(&library, &subjects, tier, |it| add(it, None, false))?,
            Engine::Host(from) | Engine::Cuda(from) => {
                let device = variant.target.file.runs_on.unwrap_or(Device::Host);
                let mut text = caller::prelude() + probe::COMMON;
                for (subject, export) in subjects.iter().zip(&library.exports) {
                    for overload in overloads(subject.entry, subject.instance, variant) {
                        if let Some(template) = probe::template(subject)?.filter(|_| device == Device::Cuda) {
                            text += &probe::source(
                                &add(subject, Some(overload.clone()), true),
                                template,
                                subject,
                                &overload,
                            );
                        }
                        // What OpenCL allows when subnormals are flushed is judged for one work-item's arguments only.
                        if has_calls(subject)
                            && !(*flush && subject.entry.team.is_some())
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
                let called: HashSet<_> =
                    calls.iter().filter_map(|call| Some(call.overload.as_ref()?.symbol(variant))).collect();
                let bitcode = (!calls.is_empty())
                    .then(|| Recipe::bitcode(&library, from, &|_, overload| called.contains(&overload.symbol(variant))))
                    .transpose()?;
                bitcode.map(|it| {
                    if device == Device::Host {
                        it.host_program(variant, text)
                    } else {
                        it.device_program(variant, text, *flush)
                    }
                })
            }
        };
        let code = match (recipe.map(|recipe| store.get(&recipe)).transpose()?, store, engine) {
            (None, ..) | (_, Store::Save(_), _) => Code::Absent,
            (Some(path), _, Engine::Cuda(_)) => Code::Cuda(Gpu::find()?.load(&path)?),
            // SAFETY: the file was compiled from the text above.
            (Some(path), ..) => Code::Host(unsafe { host::Program::load(&path) }?),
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
    pub fn run_teams(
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
    pub fn start_on_gpu(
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

    /// `buffers` starts with the packed inputs, and ends up with the packed results after them.
    pub fn run_packed(&self, call: &Call, subject: &Subject, buffers: &mut Vec<Vec<u64>>, cases: usize) -> Result<()> {
        let (inputs, results) = (subject.inputs().len(), caller::result_types(subject, call.overload.as_ref()));
        call.add_results(subject, buffers, cases);
        buffers.push(vec![0; if matches!(self.code, Code::Cuda(_)) { call.scratch_words(subject, cases) } else { 1 }]);

        let first_output = subject.inputs().iter().position(is_written).unwrap_or(inputs);

        match &self.code {
            // SAFETY: the caller was written for these buffers, and the back end was checked against this machine.
            Code::Host(program) => unsafe { program.call(&call.symbol, buffers, cases) },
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

impl Call {
    fn result_words(&self, subject: &Subject, cases: usize) -> Vec<usize> {
        let types = caller::result_types(subject, self.overload.as_ref());
        types.into_iter().map(|ty| (cases * elements(ty) * ty.scalar.bytes()).div_ceil(8)).collect()
    }

    fn threads(&self, cases: usize) -> usize {
        cases / self.overload.as_ref().map_or(1, caller::cases_per_call)
    }

    fn scratch_words(&self, subject: &Subject, cases: usize) -> usize {
        1 + self.threads(cases) * self.overload.as_ref().map_or(0, |it| caller::scratch_bytes(subject, it)) / 8
    }

    fn launch(&self, subject: &Subject, cases: usize) -> Launch {
        let group = caller::group_size(subject);
        Launch { groups: ((self.threads(cases) as u32).div_ceil(group), 1, 1), group: (group, 1, 1) }
    }

    /// Leaves the inputs, and after them a buffer for each result.
    fn add_results(&self, subject: &Subject, buffers: &mut Vec<Vec<u64>>, cases: usize) {
        let (inputs, sizes) = (subject.inputs().len(), self.result_words(subject, cases));
        buffers.resize(inputs + sizes.len(), Vec::new());
        for (buffer, words) in buffers[inputs..].iter_mut().zip(sizes) {
            // A result that is never written must not look like a zero, or like an earlier one.
            buffer.clear();
            buffer.resize(words, 0xa5a5_a5a5_a5a5_a5a5);
        }
    }

    /// The output columns in the buffers of a call that has run.
    pub fn outputs(&self, subject: &Subject, buffers: &[Vec<u64>], cases: usize) -> Vec<Column> {
        let results = caller::result_types(subject, self.overload.as_ref()).into_iter().enumerate();
        let written = subject.inputs().iter().copied().enumerate().filter(|(_, ty)| is_written(ty));
        let outputs = results.map(|(at, ty)| (subject.inputs().len() + at, ty)).chain(written);
        let mut columns: Vec<_> =
            outputs.map(|(at, ty)| unpack(&buffers[at], ty.scalar, cases * elements(ty))).collect();
        if let Some(Type { scalar, lanes, .. }) = self
            .overload
            .as_ref()
            .and_then(|it| it.result)
            .filter(|_| subject.instance.results[0].scalar == Scalar::Bool)
        {
            let truth = if lanes == 1 { 1 } else { scalar.mask() };
            columns[0]
                .iter_mut()
                .filter(|bits| **bits != 0)
                .for_each(|bits| *bits = if *bits == truth { 1 } else { 2 });
        }
        columns
    }
}
