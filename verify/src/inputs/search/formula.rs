//! Observes the decisions of a subject's domain or reference.

use super::{Case, Decisions, Instrumented, Observations};
use crate::subject::Subject;
use crate::sweep::progress;
use anyhow::Result;
use lanesmith::syntax::Expr;

/// In steps of the evaluator, with some more for each case.
const BUDGET: usize = 400_000;
const STEPS_PER_CASE: usize = 8;
/// In a loop, a place is observed so many times.
const TURNS: u64 = 2;

pub struct Formula<'s> {
    subject: &'s Subject<'s>,
    formula: &'s Expr,
    /// Only cases in the domain count, and the sign of a float result is read too.
    is_reference: bool,
    steps: usize,
}

impl<'s> Formula<'s> {
    pub fn domain(subject: &'s Subject) -> Option<Self> {
        Some(Self { subject, formula: subject.entry.contract.domain.as_ref()?, is_reference: false, steps: 0 })
    }

    pub fn reference(subject: &'s Subject) -> Option<Self> {
        Some(Self { subject, formula: subject.entry.contract.reference.as_ref()?, is_reference: true, steps: 0 })
    }
}

impl Instrumented for Formula<'_> {
    fn read(&mut self, cases: &[Case]) -> Result<Decisions> {
        let (subject, mut all) = (self.subject, Decisions::default());
        let gives_floats = subject.instance.results.first().is_some_and(|ty| ty.scalar.is_float());
        for (at, case) in cases.iter().enumerate() {
            let counts = !self.is_reference || subject.is_in_domain(case)?;
            let mut evaluator = subject.evaluator_of(case);
            evaluator.trace = Some(Vec::new());
            // A mistake shows where a case is judged. Here the case may be outside the domain.
            if let Ok(value) = evaluator.expr(self.formula)
                && self.is_reference
                && gives_floats
            {
                evaluator.trace_sign(self.formula, &value);
            }
            self.steps += evaluator.steps + STEPS_PER_CASE;
            for (place, decision, observation) in evaluator.trace.into_iter().flatten() {
                for id in (0..TURNS).map(|turn| place as u64 * TURNS + turn) {
                    let known = all.entry(id).or_insert_with(|| Observations::none(id, decision, cases.len()));
                    if known.by_case[at].is_none() {
                        known.by_case[at] = Some(super::Observation { counts, ..observation });
                        break;
                    }
                }
            }
            progress::advance(1);
        }
        Ok(all)
    }

    fn is_spent(&self) -> bool {
        self.steps > BUDGET
    }
}
