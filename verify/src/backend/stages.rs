//! Interprets the stages of a correctly rounded builtin, each on its own.

use super::interpret::{PIECE, interpret};
use super::simulator::{self, Simulator};
use super::{Program, function_of};
use crate::subject::{Column, Subject};
use anyhow::{Result, anyhow};
use lanesmith::Library;
use lanesmith::ir::{Body, Function, FunctionId, Interpreter, Opaque, Stage};

/// One stage of a subject, as a back end has it.
#[derive(Clone, Copy)]
pub(crate) struct StageCode<'p> {
    library: &'p Library<'p>,
    subject: &'p Subject<'p>,
    function: FunctionId,
    /// Two that have the same of this give the same results.
    pub identity: (u64, bool),
}

fn is_accurate(function: &Function) -> bool {
    function.stage == Some(Stage::Accurate)
}

/// In this library a simulator only notes who calls an accurate stage. `None` if there is no such stage.
pub(super) fn without_accurate<'a>(library: &Library<'a>) -> Option<Library<'a>> {
    let mut library = library.program.functions.iter().any(is_accurate).then(|| library.clone())?;
    library.program.functions.iter_mut().filter(|it| is_accurate(it)).for_each(|it| it.body = Body::Opaque);
    Some(library)
}

impl<'a> Program<'a> {
    /// A function that a subject's code reaches.
    fn reached(&self, subject: &Subject, is_wanted: impl Fn(&Function) -> bool) -> Option<FunctionId> {
        let program = &self.library.program;
        program.reachable(function_of(&self.library, subject.id)).into_iter().find(|&id| is_wanted(&program[id]))
    }

    /// Its own, and not that of a builtin which it calls.
    pub(crate) fn stage<'p>(&'p self, subject: &'p Subject, stage: Stage) -> Option<StageCode<'p>> {
        if !subject.is_rounded(self.backend.tier) || !self.is_explored(subject.id) {
            return None;
        }
        let name = format!("{}_{stage}", subject.entry.key.text);
        let function = self.reached(subject, |it| it.stage == Some(stage) && it.name.starts_with(&name))?;
        let identity = (self.function_hashes[function.0], simulator::perturbs(self.library.variant));
        Some(StageCode { library: &self.library, subject, function, identity })
    }

    /// `None` unless the subject calls one.
    pub(crate) fn without_accurate_stages(&self, subject: &Subject) -> Option<&Library<'a>> {
        self.hot_library
            .as_ref()
            .filter(|_| subject.instance.is_lanewise() && self.reached(subject, is_accurate).is_some())
    }

    /// Those of the first so many cases that need an accurate stage.
    pub(crate) fn cold_cases(&self, subject: &Subject, inputs: &[Column], cases: usize) -> Result<Vec<usize>> {
        let Some(library) = self.without_accurate_stages(subject) else { return Ok(Vec::new()) };
        Ok(interpret(library, subject, inputs, cases)?.1)
    }
}

impl StageCode<'_> {
    /// The stage's own columns at the subject's inputs, which it takes as doubles.
    pub fn run(&self, inputs: &[Column]) -> Result<Vec<Column>> {
        let (program, cases) = (&self.library.program, self.subject.cases(inputs));
        let widened = inputs.iter().zip(self.subject.inputs()).map(|(column, ty)| match ty.scalar.is_float() {
            true => column.iter().map(|&bits| ty.scalar.decode(bits).to_bits()).collect(),
            false => column.clone(),
        });
        let (inputs, mut outputs) =
            (Vec::<Column>::from_iter(widened), vec![Column::new(); program[self.function].results.len()]);
        let (mut simulator, mut interpreter) = (Simulator::new(self.library, None), Interpreter::new(program));
        interpreter.machine = Some(&mut simulator);
        for first in (0..cases).step_by(PIECE) {
            let arguments = Vec::from_iter(inputs.iter().map(|column| &column[first..cases.min(first + PIECE)]));
            let results = interpreter.run(self.function, &arguments, arguments[0].len()).map_err(|Opaque(name)| {
                anyhow!("a stage of {} uses `{name}`, which the interpreter lacks", self.subject.instance.label())
            })?;
            outputs.iter_mut().zip(results).for_each(|(column, piece)| column.extend(piece));
        }
        Ok(outputs)
    }
}
