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
    /// The one whose library that is, unless it lacks the accurate stages.
    program: Option<&'s Program<'s>>,
    subject: &'s Subject<'s>,
    root: FunctionId,
    ownership: Ownership,
    pub reached: Reached,
    first_hits: Vec<usize>,
    work: usize,
}

impl<'s> Code<'s> {
    pub fn new(program: &'s Program, subject: &'s Subject, ownership: Ownership) -> Option<Self> {
        Some(Self { program: Some(program), ..Self::of(&program.library, subject, ownership)? })
    }

    /// The same code but for its accurate stages, if it has any. What it reaches after them means nothing.
    pub fn without_accurate_stages(&self) -> Option<Self> {
        Self::of(self.program?.without_accurate_stages(self.subject)?, self.subject, self.ownership)
    }

    fn of(library: &'s Library, subject: &'s Subject, ownership: Ownership) -> Option<Self> {
        let root = function_of(library, subject.id)?;
        let reached = Reached::new(&library.program, root, ownership);
        Some(Self { library, program: None, subject, root, ownership, reached, first_hits: Vec::new(), work: 0 })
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
        // All cases on a tape compute whatever one of them needs, so those that need an accurate stage have their own.
        let cold = match self.program {
            Some(program) => program.cold_cases(self.subject, &inputs::columns(self.subject, cases), cases.len())?,
            None => Vec::new(),
        };
        let hot = Vec::from_iter((0..cases.len()).filter(|case| cold.binary_search(case).is_err()));
        let (mut all, mut first_hits) = (Decisions::default(), Vec::new());
        self.first_hits.clear();
        for places in hot.chunks(PIECE).chain(cold.chunks(PIECE)) {
            let piece = Vec::from_iter(places.iter().map(|&case| cases[case].clone()));
            let judged = piece.iter().map(|case| self.subject.is_judged(case)).collect::<Result<Vec<_>, _>>()?;
            let (inputs, homes) = (&inputs::columns(self.subject, &piece), &Vec::from_iter((0..piece.len()).map(Some)));
            for Observations { id, decision, by_case } in
                self.trace(None, Cases { inputs, first: 0, homes }, &judged)?
            {
                let known = all.entry(id).or_insert_with(|| Observations::none(id, decision, cases.len()));
                places.iter().zip(by_case).for_each(|(&case, it)| known.by_case[case] = it);
            }
            first_hits.extend(self.first_hits.drain(..).map(|at| places[at]));
            progress::advance(piece.len());
        }
        self.first_hits = first_hits;
        Ok(all)
    }

    fn is_spent(&self) -> bool {
        self.work > BUDGET
    }

    fn first_hits(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.first_hits)
    }
}
