//! Searches for the inputs at which code or a formula branches: the two sides of each comparison, each entry of a table,
//! and the roots and poles.
//!
//! An [`Instrumented`] program runs cases and observes each such decision. Where two cases decide differently, bisection
//! between them finds the edge. Where an outcome has not been seen, a descent from the nearest case looks for it.

mod bisection;
pub mod code;
mod descent;
pub mod formula;
mod tape;

use super::ordinal;
use anyhow::Result;
use bisection::Bisection;
pub use bisection::between;
use descent::Descent;
use fastrand::Rng;
use indexmap::IndexMap;
use lanesmith::types::Scalar;
use lanesmith_oracle::formula::trace::{Decision, Observation};
use rustc_hash::FxBuildHasher;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Each reaches the decisions behind the edges that the one before has crossed.
const GENERATIONS: usize = 8;
const MOST_DECISIONS: usize = 256;

/// The bits of all elements of all arguments.
pub type Case = Vec<u64>;

/// One decision on some cases. `id` tells it from the program's others.
pub struct Observations {
    pub id: u64,
    pub decision: Decision,
    pub by_case: Vec<Option<Observation>>,
}

/// By their ids, in the order in which they were met.
pub type Decisions<T = Observations> = IndexMap<u64, T, FxBuildHasher>;

impl Observations {
    fn none(id: u64, decision: Decision, cases: usize) -> Self {
        Self { id, decision, by_case: vec![None; cases] }
    }
}

pub trait Instrumented {
    /// The decisions that any of the cases reaches, in the order of the code.
    fn read(&mut self, cases: &[Case]) -> Result<Decisions>;
    /// Whether the search has had its share of work. That is counted, not timed, so that the inputs can be repeated.
    fn is_spent(&self) -> bool;
    /// The cases of the last `read` that reached a part of the code for the first time.
    fn first_hits(&mut self) -> Vec<usize> {
        Vec::new()
    }
}

/// What is known of one decision.
struct DecisionState {
    id: u64,
    decision: Decision,
    /// Cases that count, by their place in the pool.
    samples: Vec<(usize, Observation)>,
    /// A sample of each level.
    levels: BTreeMap<i64, usize>,
    /// How many levels were known when it was last bisected.
    bisected_at: usize,
    is_descended: bool,
}

/// One way forward, which proposes cases round by round. `None` stands for a case that does not reach its decision.
trait Job {
    fn decision(&self) -> u64;
    /// Nothing, once it has ended.
    fn propose(&mut self, types: &[Scalar], rng: &mut Rng) -> Vec<Case>;
    fn learn(&mut self, cases: &[Case], observations: &[Option<Observation>]);
    fn finds(&self, types: &[Scalar], rng: &mut Rng) -> Vec<Case>;
}

/// The searches for one subject.
pub struct Search<'s> {
    types: &'s [Scalar],
    rng: Rng,
    pub found: Vec<Case>,
    /// Digests of what was observed of each decision on the first seeds. One that goes as another does has the same edges.
    searched: HashSet<u64>,
    pool: Vec<Case>,
    decisions: Decisions<DecisionState>,
}

impl<'s> Search<'s> {
    pub fn new(types: &'s [Scalar], rng: Rng) -> Self {
        let (found, searched, pool, decisions) = Default::default();
        Self { types, rng, found, searched, pool, decisions }
    }

    /// Starts on a program, with these seeds and what the searches so far have found.
    pub fn start(&mut self, program: &mut dyn Instrumented, seeds: &[Case]) -> Result<()> {
        (self.pool, self.decisions) = Default::default();
        self.take(program, seeds, true)?;
        for known in self.decisions.values_mut() {
            let mut hasher = DefaultHasher::new();
            known.samples.iter().for_each(|(at, it)| (at, it.level, it.distance.to_bits()).hash(&mut hasher));
            known.decision.hash(&mut hasher);
            if known.samples.len() > seeds.len() / 16 && !self.searched.insert(hasher.finish()) {
                (known.bisected_at, known.is_descended) = (usize::MAX, true);
            }
        }
        self.take(program, &self.found.clone(), true).map(drop)
    }

    /// Shows the program more cases that will be judged anyway.
    pub fn show(&mut self, program: &mut dyn Instrumented, cases: &[Case]) -> Result<()> {
        self.take(program, cases, false).map(drop)
    }

    /// Keeps those of some new cases that show something new.
    pub fn try_out(&mut self, program: &mut dyn Instrumented, cases: &[Case]) -> Result<Decisions> {
        let (observations, new) = self.take(program, cases, false)?;
        self.found.extend(new.into_iter().map(|at| cases[at].clone()));
        Ok(observations)
    }

    /// Reads cases into the pool: all, or only those that show something new. Gives the observations, and those new cases.
    fn take(
        &mut self,
        program: &mut dyn Instrumented,
        cases: &[Case],
        all: bool,
    ) -> Result<(Decisions, BTreeSet<usize>)> {
        if cases.is_empty() {
            return Ok(Default::default());
        }
        let observations = program.read(cases)?;
        let mut new = BTreeSet::from_iter(program.first_hits());
        let counted = |it: &Observations| {
            Vec::from_iter(it.by_case.iter().enumerate().filter_map(|(at, it)| Some((at, it.filter(|it| it.counts)?))))
        };
        let mut by_decision = Vec::new();
        for it in observations.values() {
            if self.decisions.len() < MOST_DECISIONS {
                let (id, decision, (samples, levels, bisected_at, is_descended)) =
                    (it.id, it.decision, Default::default());
                let new = DecisionState { id, decision, samples, levels, bisected_at, is_descended };
                self.decisions.entry(id).or_insert(new);
            }
            let Some(place) = self.decisions.get_index_of(&it.id) else { continue };
            let (known, counted) = (&self.decisions[place], counted(it));
            let is_new = |it: &&(usize, Observation)| !known.levels.contains_key(&it.1.level);
            if known.decision != Decision::Steps {
                new.extend(
                    BTreeMap::from_iter(counted.iter().filter(is_new).map(|(at, it)| (it.level, *at))).into_values(),
                );
            }
            by_decision.push((place, counted));
        }
        let mut places = vec![None; cases.len()];
        for at in (0..cases.len()).filter(|at| all || new.contains(at)) {
            places[at] = Some(self.pool.len());
            self.pool.push(cases[at].clone());
        }
        for (decision, counted) in by_decision {
            let known = &mut self.decisions[decision];
            for (place, observation) in
                counted.into_iter().filter_map(|(at, observation)| Some((places[at]?, observation)))
            {
                known.levels.entry(observation.level).or_insert(place);
                known.samples.push((place, observation));
            }
        }
        Ok((observations, new))
    }

    pub fn run(&mut self, program: &mut dyn Instrumented) -> Result<()> {
        for _ in 0..GENERATIONS {
            let (pool, types, rng) = (&self.pool, self.types, &mut self.rng);
            let bisections =
                self.decisions.values_mut().flat_map(|known| Bisection::all(known, pool, types, rng)).collect();
            let has_bisected = self.work::<Bisection>(program, bisections)?;
            let (pool, types, rng) = (&self.pool, self.types, &mut self.rng);
            let descents =
                self.decisions.values_mut().flat_map(|known| Descent::all(known, pool, types, rng)).collect();
            if !self.work::<Descent>(program, descents)? && !has_bisected {
                break;
            }
        }
        Ok(())
    }

    /// Runs jobs in step, since an interpreter is fast only on many cases at once. Says whether there were any.
    fn work<J: Job>(&mut self, program: &mut dyn Instrumented, mut jobs: Vec<J>) -> Result<bool> {
        while !program.is_spent() {
            let proposed = Vec::from_iter(jobs.iter_mut().map(|job| job.propose(self.types, &mut self.rng)));
            let cases = proposed.concat();
            if cases.is_empty() {
                break;
            }
            let observations = self.try_out(program, &cases)?;
            let nothing = Observations::none(0, Decision::Sign, cases.len());
            let mut first = 0;
            for (job, own) in jobs.iter_mut().zip(&proposed).filter(|(_, own)| !own.is_empty()) {
                job.learn(own, &observations.get(&job.decision()).unwrap_or(&nothing).by_case[first..][..own.len()]);
                first += own.len();
            }
        }
        let finds = BTreeSet::from_iter(jobs.iter().flat_map(|job| job.finds(self.types, &mut self.rng)));
        let finds = Vec::from_iter(finds);
        self.take(program, &finds, true)?;
        self.found.extend(finds);
        Ok(!jobs.is_empty() && !program.is_spent())
    }
}
