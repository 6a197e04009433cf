//! Observes the decisions of a subject's code, by running it in the interpreter, and notes which parts of it are reached.

use super::tape::Tape;
use super::{Case, Decisions, Instrumented, Observations};
use crate::backend::interpret::Cases;
use crate::backend::simulator::{Place, Simulator};
use crate::backend::{Program, function_of};
use crate::inputs;
use crate::inputs::coverage::{Ownership, Reached};
use crate::subject::Subject;
use crate::sweep::progress;
use anyhow::Result;
use lanesmith::Library;
use lanesmith::ir::{Body, FunctionId};
use lanesmith::types::Scalar;
use std::collections::BTreeSet;

/// In operations of the interpreter on one case. An operation on few cases costs as much as one on `OVERHEAD` more.
const BUDGET: usize = 40_000_000;
const OVERHEAD: usize = 32;
/// So many cases are on one tape.
const PIECE: usize = 256;

pub struct Code<'s> {
    library: &'s Library<'s>,
    subject: &'s Subject<'s>,
    root: FunctionId,
    ownership: Ownership,
    pub reached: Reached,
    first_hits: Vec<usize>,
    work: usize,
}

impl<'s> Code<'s> {
    pub fn new(program: &'s Program, subject: &'s Subject, ownership: Ownership) -> Option<Self> {
        let library = &program.library;
        let root = function_of(library, subject.id)?;
        let reached = Reached::new(&library.program, root, ownership);
        Some(Self { library, subject, root, ownership, reached, first_hits: Vec::new(), work: 0 })
    }

    /// The constants and table entries of this type in its own code: likely inputs of a function of one argument.
    pub fn constants(&self, ty: Scalar) -> BTreeSet<u64> {
        let (program, mut constants) = (&self.library.program, BTreeSet::new());
        for id in self.reached.functions() {
            let values = program[id].code().into_iter().flat_map(|code| code.values.iter());
            constants.extend(values.filter(|it| it.ty.scalar.bits() == ty.bits()).filter_map(|it| it.constant));
            for table in program.calls(id).into_iter().map(|(callee, _)| &program[callee]) {
                if let (Body::Table(entries), true) = (&table.body, table.results == [ty.into()]) {
                    constants.extend(entries);
                }
            }
        }
        constants
    }

    /// With a place, the cases are that group of a launch.
    pub fn trace(&mut self, place: Option<Place>, cases: Cases, judged: &[bool]) -> Result<Vec<Observations>> {
        let Cases { first, homes, .. } = cases;
        let mut tape = Tape::new(&self.library.program, self.root, self.ownership, homes.len());
        let operations = Simulator::new(self.library, place).run(self.subject, cases, Some(&mut tape), &mut [])?;
        self.work += operations * (homes.len() + OVERHEAD);
        let observations = tape.finish(judged, &mut self.reached);
        self.first_hits.extend(self.reached.first_hits.drain(..).map(|case| first + case));
        Ok(observations)
    }
}

impl Instrumented for Code<'_> {
    fn read(&mut self, cases: &[Case]) -> Result<Decisions> {
        let cases = &Vec::from_iter(cases.iter().map(|case| inputs::limited(self.subject, case.clone())));
        let (inputs, mut all) = (inputs::columns(self.subject, cases), Decisions::default());
        self.first_hits.clear();
        for (first, piece) in (0..).step_by(PIECE).zip(cases.chunks(PIECE)) {
            let judged = piece.iter().map(|case| self.subject.is_judged(case)).collect::<Result<Vec<_>, _>>()?;
            let homes = &Vec::from_iter((first..first + piece.len()).map(Some));
            for Observations { id, decision, by_case } in
                self.trace(None, Cases { inputs: &inputs, first, homes }, &judged)?
            {
                let known = all.entry(id).or_insert_with(|| Observations::none(id, decision, cases.len()));
                known.by_case[first..][..piece.len()].copy_from_slice(&by_case);
            }
            progress::advance(piece.len());
        }
        Ok(all)
    }

    fn is_spent(&self) -> bool {
        self.work > BUDGET
    }

    fn first_hits(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.first_hits)
    }
}
