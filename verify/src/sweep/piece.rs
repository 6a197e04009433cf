//! One of a subject's pieces of work, on all back ends.

use super::{exhaustive, sampled, team, unjudged};
use crate::Options;
use crate::backend::{Backend, Program};
use crate::inputs::coverage::Choice;
use crate::inputs::search::code::Code;
use crate::inputs::{is_exhaustive, sweeps_32_bits};
use crate::judge::FloatMode;
use crate::report::{Failure, Outcome};
use crate::subject::Subject;
use anyhow::Result;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

pub(crate) struct Piece<'s, 'a> {
    pub subject: &'s Subject<'a>,
    pub number: usize,
    pub options: &'s Options<'a>,
    pub programs: &'s [Program<'a>],
    pub arbiter: Option<&'s Program<'a>>,
}

impl Piece<'_, '_> {
    /// The cases that the options give in place of chosen ones.
    pub fn given(&self) -> Option<&Vec<Vec<u64>>> {
        self.options.cases.get(&self.subject.id)
    }

    /// Whether its one batch is all inputs, in the order of their bits.
    pub fn meets_each_input_once(&self) -> bool {
        is_exhaustive(self.subject) && self.given().is_none()
    }

    /// One for each back end.
    pub fn empty_outcomes(&self) -> Vec<Outcome> {
        vec![Outcome::default(); self.programs.len()]
    }

    /// Lets `explore` run each different code that the back ends have. Gives what that reached, for the first back end
    /// of each tier that has the code.
    pub fn for_each_code(
        &self,
        mut explore: impl FnMut(&Backend, &mut Code) -> Result<()>,
    ) -> Result<Vec<Vec<Choice>>> {
        let Self { subject, options, .. } = *self;
        let (mut explored, mut given) = (HashMap::new(), HashSet::new());
        let of_program = |program @ Program { backend, .. }: &Program| {
            let runs = program.is_explored(subject.id);
            // The launches of a team differ between chips that share its code.
            let launches = subject.entry.contract.team.map(|_| team::Launcher::of(backend, options));
            // A reproducible body is the same on all of them, whatever their primitives are.
            let is_fixed = subject.is_reproducible(backend.tier) && !subject.is_rounded(backend.tier);
            let key = program.semantic_hashes.get(&subject.id).map(|&hash| ((!is_fixed).then_some(hash), launches));
            let Some(key) = key.filter(|&key| runs && given.insert((key, backend.tier))) else { return Ok(Vec::new()) };
            if let Entry::Vacant(new) = explored.entry(key)
                && let Some(mut code) = Code::new(program, subject, options.ownership())
            {
                explore(backend, &mut code)?;
                new.insert(code.reached.choices());
            }
            Ok(explored.get(&key).filter(|_| !options.is_foreign()).cloned().unwrap_or_default())
        };
        self.programs.iter().map(of_program).collect()
    }

    fn judge(&self) -> Result<Vec<Outcome>> {
        match self.subject.entry.contract.team {
            _ if self.subject.is_only_probed() => Ok(self.empty_outcomes()),
            _ if self.options.only_digests => unjudged::run(self),
            Some(kind) => team::run(self, kind),
            None if self.given().is_none() && sweeps_32_bits(self.subject, self.options.effort) => {
                exhaustive::run(self)
            }
            None => sampled::run(self),
        }
    }

    /// An outcome for each back end.
    pub fn run(&self) -> Result<Vec<Outcome>> {
        // A sweep of all inputs does not go on after a crash.
        let mut crashed = Outcome::default();
        let mut outcomes = crashed.unless_crashed(self.judge())?.unwrap_or_else(|| vec![crashed; self.programs.len()]);
        for (program, outcome) in self.programs.iter().zip(&mut outcomes).filter(|_| self.number == 0) {
            for (cases, wrong) in outcome.unless_crashed(program.probe(self.subject.id))?.unwrap_or_default() {
                let text = format!("{wrong} of {cases} work-items of its probe saw something wrong");
                let failure = (wrong > 0).then_some(Failure::of(text));
                outcome.merge(Outcome { calls: 1, cases, wrong, failure, ..Default::default() });
            }
        }
        for flagged in (0..outcomes.len()).filter(|&at| self.programs[at].backend.is_flagged) {
            if self.options.compares_flags() && outcomes[flagged].bits != outcomes[flagged - 1].bits {
                let text = format!("the flags change the digest of the results in piece {}", self.number + 1);
                outcomes[flagged].wrong += 1;
                outcomes[flagged].fail(Failure { error: 0.0, ..Failure::of(text) });
            }
        }
        self.hold_to_one_digest(&mut outcomes);
        Ok(outcomes)
    }

    /// A sweep of all inputs keeps no results, so only their digests show that two back ends differ within their bound.
    fn hold_to_one_digest(&self, outcomes: &mut [Outcome]) {
        let mut first = None;
        for (Program { backend, .. }, outcome) in self.programs.iter().zip(outcomes) {
            let is_held = self.subject.is_reproducible(backend.tier) && backend.float_mode == FloatMode::Strict;
            let Some(digest) = outcome.results.filter(|_| is_held && outcome.failure.is_none()) else { continue };
            let (other, theirs) = *first.get_or_insert((backend, digest));
            if digest != theirs {
                outcome.wrong += 1;
                outcome.fail(Failure::of(format!("its results in piece {} are not those of {other}", self.number + 1)));
            }
        }
    }
}
