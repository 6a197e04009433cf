//! Some subjects, made ready to run on one back end.

use super::{Backend, Engine, caller, probe, rust};
use crate::Options;
use crate::subject::{Column, MEMORY_ELEMENTS, Subject, elements, is_written};
use anyhow::{Result, anyhow};
use lanesmith::ir::{Interpreter, Opaque};
use lanesmith::overload::{Overload, overloads};
use lanesmith::spec::InstanceId;
use lanesmith::target::Device;
use lanesmith::types::{Language, Scalar, Type};
use lanesmith::{Library, Project, provides};
use lanesmith_runner::cuda::{self, Gpu, Launch};
use lanesmith_runner::{Store, compile::Recipe, host};
use std::collections::HashSet;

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
}

enum Code<'a> {
    Interpreted(Box<Library<'a>>),
    Host(host::Program),
    Cuda(cuda::Program),
    /// Saved for another machine, or there is nothing to call.
    Absent,
}

pub struct Program<'a> {
    pub calls: Vec<Call>,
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
        let is_probed = |subject: &Subject| subject.entry.needs.is_some();
        let subjects: Vec<_> = subjects
            .into_iter()
            .filter(|it| provides(variant, it.entry) && (!is_probed(it) || matches!(engine, Engine::Cuda(_))))
            .collect();
        let ids: Vec<_> = subjects.iter().map(|subject| subject.id).collect();
        let library = project.library(&ids, variant, engine.language(), &[tier])?;
        let mut calls: Vec<Call> = Vec::new();
        let mut add = |subject: &Subject, overload| {
            calls.push(Call { subject: subject.id, overload, symbol: format!("call_{}", calls.len()) });
            format!("call_{}", calls.len() - 1)
        };

        let recipe = match engine {
            Engine::Interpreter(_) => {
                subjects.iter().for_each(|subject| drop(add(subject, None)));
                return Ok(Self { calls, code: Code::Interpreted(library.into()) });
            }
            Engine::Host(Language::Rust) => rust::program(&library, &subjects, tier, |it| add(it, None))?,
            Engine::Host(from) | Engine::Cuda(from) => {
                let device = variant.target.file.runs_on.unwrap_or(Device::Host);
                let mut text = caller::prelude() + probe::COMMON;
                for (subject, export) in subjects.iter().zip(&library.exports) {
                    for overload in overloads(subject.entry, subject.instance, variant) {
                        if is_probed(subject) {
                            text += &probe::source(subject, variant)?;
                            add(subject, Some(overload));
                        } else if widths.includes(subject, overload.width, library.native_width(export))
                            && caller::is_callable(subject, &overload, device)
                        {
                            text += &caller::opencl(
                                &add(subject, Some(overload.clone())),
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
        self.calls.iter().filter(move |call| call.subject == subject)
    }

    /// Runs a subject's probe: how many work-items ran it, and how many of them saw something wrong.
    pub fn probe(&self, subject: &Subject) -> Result<(usize, usize)> {
        let Code::Cuda(program) = &self.code else { return Err(anyhow!("only a GPU runs probes")) };
        Ok((probe::WORK_ITEMS, probe::run(subject, program)?))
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
        let scratch = if matches!(self.code, Code::Cuda(_)) && results.len() > 1 { cases * caller::SCRATCH } else { 1 };
        let sizes = results.iter().map(|&ty| cases * elements(ty) * ty.scalar.bytes()).chain([scratch]);
        buffers.resize(inputs + results.len() + 1, Vec::new());
        for (buffer, bytes) in buffers[inputs..].iter_mut().zip(sizes) {
            // A result that is never written must not look like a zero, or like an earlier one.
            buffer.clear();
            buffer.resize(bytes.div_ceil(8), 0xa5a5_a5a5_a5a5_a5a5);
        }

        let first_output = subject.inputs().iter().position(is_written).unwrap_or(inputs);
        let threads = cases / call.overload.as_ref().map_or(1, caller::cases_per_call);
        let launch = Launch { groups: ((threads as u32).div_ceil(caller::GROUP), 1, 1), group: (caller::GROUP, 1, 1) };
        match &self.code {
            // SAFETY: the caller was written for these buffers, and the back end was checked against this machine.
            Code::Host(program) => unsafe { program.call(&call.symbol, buffers, cases) },
            // SAFETY: the kernel was written for these buffers.
            Code::Cuda(program) => unsafe { program.launch(&call.symbol, launch, buffers, first_output, cases) },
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

fn interpret(library: &Library, subject: &Subject, inputs: &[Column], cases: usize) -> Result<Vec<Column>> {
    /// Few enough cases that their columns stay in the cache.
    const PIECE: usize = 480;
    let export = library
        .exports
        .iter()
        .find(|export| export.id == subject.id)
        .ok_or_else(|| anyhow!("the subject is not in the library"))?;
    let mut outputs = vec![Column::new(); subject.outputs().len()];
    for first in (0..cases).step_by(PIECE) {
        let (count, mut interpreter) = (PIECE.min(cases - first), Interpreter::new(&library.program));
        let argument = |(column, &ty): (&Column, &Type)| {
            let piece = &column[first * elements(ty)..][..count * elements(ty)];
            if ty.pointer.is_none() {
                return piece.to_vec();
            }
            let start = interpreter.memory.len();
            interpreter.memory.extend(piece);
            (0..count).map(|case| (start + case * MEMORY_ELEMENTS) as u64).collect()
        };
        let arguments: Vec<Column> = inputs.iter().zip(subject.inputs()).map(argument).collect();
        let results = interpreter.run(export.function, &Vec::from_iter(arguments.iter().map(Vec::as_slice)), count);
        let results = results
            .map_err(|Opaque(name)| anyhow!("{} uses `{name}`, which only hardware has", subject.instance.label()))?;
        let written = arguments.iter().zip(subject.inputs()).filter(|(_, ty)| is_written(ty));
        let memory =
            written.map(|(pointers, _)| interpreter.memory[pointers[0] as usize..][..count * MEMORY_ELEMENTS].to_vec());
        outputs.iter_mut().zip(results.into_iter().chain(memory)).for_each(|(column, piece)| column.extend(piece));
    }
    Ok(outputs)
}

/// Elements side by side, as a little-endian machine has them.
pub fn pack(column: &[u64], ty: Scalar) -> Vec<u64> {
    let bits = 8 * ty.bytes();
    column
        .chunks(64 / bits)
        .map(|elements| elements.iter().enumerate().fold(0, |word, (at, element)| word | element << (at * bits)))
        .collect()
}

fn unpack(words: &[u64], ty: Scalar, count: usize) -> Column {
    match ty.bytes() {
        1 => words.iter().flat_map(|word| word.to_le_bytes().map(u64::from)).take(count).collect(),
        2 => words.iter().flat_map(|word| [0, 16, 32, 48].map(|at| word >> at & 0xffff)).take(count).collect(),
        4 => {
            let mut column = vec![0; 2 * words.len()];
            column
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(words)
                .for_each(|(pair, word)| *pair = [word & 0xffff_ffff, word >> 32]);
            column.truncate(count);
            column
        }
        _ => words[..count].to_vec(),
    }
}
