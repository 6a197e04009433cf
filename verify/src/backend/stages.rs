//! Interprets the stages of a correctly rounded builtin, each on its own.

use super::interpret::PIECE;
use super::simulator::{self, Simulator};
use super::{Program, function_of};
use crate::subject::{Column, Subject};
use anyhow::{Result, anyhow};
use lanesmith::Library;
use lanesmith::ir::{Body, Function, FunctionId, Interpreter, Machine, Opaque, Stage};
use std::rc::Rc;

/// One stage of a subject, as a back end has it.
#[derive(Clone, Copy)]
pub(crate) struct StageCode<'p> {
    library: &'p Library<'p>,
    subject: &'p Subject<'p>,
    export: FunctionId,
    function: FunctionId,
    /// Two that have the same of this give the same results.
    pub identity: (u64, bool),
}

impl Program<'_> {
    pub(crate) fn stage<'p>(&'p self, subject: &'p Subject, stage: Stage) -> Option<StageCode<'p>> {
        let (library, name) = (&self.library, format!("{}_{stage}", subject.entry.key.text));
        let has_stages = subject.is_rounded(self.backend.tier) && self.is_explored(subject.id);
        let export = function_of(library, subject.id).filter(|_| has_stages)?;
        let reachable = library.program.reachable([export]);
        let is_own = |it: &Function| it.stage == Some(stage) && it.name.starts_with(&name);
        let function = reachable.into_iter().find(|&id| is_own(&library.program[id]))?;
        let identity = (self.function_hashes[function.0], simulator::perturbs(library.variant));
        Some(StageCode { library, subject, export, function, identity })
    }
}

/// Stands in for a stage, and counts the cases that call it.
struct Counter(usize);

impl Machine for Counter {
    fn perform(&mut self, function: &Function, _: &[Rc<[u64]>], active: &[bool]) -> Option<Vec<Rc<[u64]>>> {
        self.0 += active.iter().filter(|&&it| it).count();
        function.stage.map(|_| vec![vec![0; active.len()].into(); function.results.len()])
    }
}

impl StageCode<'_> {
    fn run_pieces(&self, mut interpreter: Interpreter, function: FunctionId, inputs: &[Column]) -> Result<Vec<Column>> {
        let (cases, mut outputs) = (inputs[0].len(), vec![Column::new(); self.library.program[function].results.len()]);
        for first in (0..cases).step_by(PIECE) {
            let arguments = Vec::from_iter(inputs.iter().map(|column| &column[first..cases.min(first + PIECE)]));
            let results = interpreter.run(function, &arguments, arguments[0].len()).map_err(|Opaque(name)| {
                anyhow!("a stage of {} uses `{name}`, which the interpreter lacks", self.subject.instance.label())
            })?;
            outputs.iter_mut().zip(results).for_each(|(column, piece)| column.extend(piece));
        }
        Ok(outputs)
    }

    /// The stage's own columns at the subject's inputs, which it takes as doubles.
    pub fn run(&self, inputs: &[Column]) -> Result<Vec<Column>> {
        let widened = inputs.iter().zip(self.subject.inputs()).map(|(column, ty)| match ty.scalar.is_float() {
            true => column.iter().map(|&bits| ty.scalar.decode(bits).to_bits()).collect(),
            false => column.clone(),
        });
        let (mut simulator, mut interpreter) =
            (Simulator::new(self.library, None), Interpreter::new(&self.library.program));
        interpreter.machine = Some(&mut simulator);
        self.run_pieces(interpreter, self.function, &Vec::from_iter(widened))
    }

    /// At how many of these inputs the builtin calls the stage.
    pub fn calls_at(&self, inputs: &[Column]) -> Result<usize> {
        let (mut program, mut counter) = (self.library.program.clone(), Counter(0));
        program.functions[self.function.0].body = Body::Opaque;
        let mut interpreter = Interpreter::new(&program);
        interpreter.machine = Some(&mut counter);
        self.run_pieces(interpreter, self.export, inputs)?;
        Ok(counter.0)
    }
}
