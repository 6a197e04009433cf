//! Finds two neighbouring cases between which a decision changes.

use super::{Case, Decision, DecisionState, Job, Observation, ordinal};
use fastrand::Rng;
use lanesmith::types::Scalar;

pub struct Bisection {
    decision: u64,
    /// The level of the first is less than `cut`, and that of the second is not.
    ends: [Case; 2],
    /// The same at the start.
    origins: [Case; 2],
    cut: i64,
    /// The element that was halved last.
    element: usize,
}

/// How many edges of a decision are sought at a time.
fn tries(decision: Decision, elements: usize) -> usize {
    match decision {
        Decision::Sign => 24,
        Decision::Comparison if elements > 1 => 10,
        _ => 6,
    }
}

/// Halves the elements in which two cases differ, and then the distance in the last of those. `None` for neighbours.
pub fn between(types: &[Scalar], [low, high]: &[Case; 2]) -> Option<(Case, usize)> {
    let (mut middle, differing) = (low.clone(), Vec::from_iter((0..types.len()).filter(|&at| low[at] != high[at])));
    if let [at] = differing[..] {
        let [low, high] = [low, high].map(|case| ordinal::rank(types[at], case[at]));
        let bits = ordinal::at(types[at], low.midpoint(high));
        let rank = ordinal::rank(types[at], bits);
        middle[at] = bits;
        return (low.min(high) < rank && rank < low.max(high)).then_some((middle, at));
    }
    differing[..differing.len() / 2].iter().for_each(|&at| middle[at] = high[at]);
    Some((middle, *differing.first()?))
}

impl Bisection {
    pub(super) fn all(known: &mut DecisionState, pool: &[Case], types: &[Scalar], rng: &mut Rng) -> Vec<Self> {
        let (levels, before) = (known.levels.len(), known.bisected_at);
        if levels < 2 || levels <= before {
            return Vec::new();
        }
        known.bisected_at = if known.decision == Decision::Steps { usize::MAX } else { levels };
        let job = |ends: [usize; 2], cut| {
            let ends = ends.map(|at| pool[at].clone());
            Self { decision: known.id, origins: ends.clone(), ends, cut, element: 0 }
        };
        let mut jobs = Vec::new();
        if let Decision::Table(_) = known.decision {
            for ((&below, &low), (&above, &high)) in known.levels.iter().zip(known.levels.iter().skip(1)) {
                jobs.extend((below + 1..above).map(|missing| job([low, high], missing)));
            }
        }
        let count = tries(known.decision, types.len()) / if before == 0 { 1 } else { 2 };
        for [mut low, mut high] in pairs(known, pool, types, count, rng) {
            if low.1 > high.1 {
                (low, high) = (high, low);
            }
            jobs.push(job([low.0, high.0], rng.i64(low.1 + 1..=high.1)));
        }
        jobs
    }
}

/// Two samples, each with its level.
type Pair = [(usize, i64); 2];

/// Those that decide differently: neighbours in the order of the cases, and in several dimensions
/// any two as well. Half are of everyday sizes.
fn pairs(known: &DecisionState, pool: &[Case], types: &[Scalar], count: usize, rng: &mut Rng) -> Vec<Pair> {
    let mut samples = Vec::from_iter(known.samples.iter().map(|(at, observation)| (*at, observation.level)));
    let ranks = |at: usize| types.iter().zip(&pool[at]).map(|(&ty, &bits)| ordinal::rank(ty, bits));
    let changes = |samples: &[(usize, i64)]| {
        Vec::from_iter(samples.windows(2).filter(|it| it[0].1 != it[1].1).map(|it| [it[0], it[1]]))
    };
    samples.sort_by(|a, b| ranks(a.0).cmp(ranks(b.0)));
    let mut pairs = changes(&samples);
    if types.len() > 1 {
        rng.shuffle(&mut samples);
        pairs.extend(changes(&samples));
    }
    rng.shuffle(&mut pairs);
    let rest = pairs.len().min(count / 2);
    pairs[rest..]
        .sort_by_cached_key(|pair| pair.iter().map(|it| ordinal::remoteness(types, &pool[it.0]) / 4).sum::<u32>());
    pairs.truncate(count);
    pairs
}

impl Job for Bisection {
    fn decision(&self) -> u64 {
        self.decision
    }

    fn propose(&mut self, types: &[Scalar], _: &mut Rng) -> Vec<Case> {
        let Some((middle, element)) = between(types, &self.ends) else { return Vec::new() };
        self.element = element;
        vec![middle]
    }

    fn learn(&mut self, cases: &[Case], observations: &[Option<Observation>]) {
        self.ends[usize::from(observations[0].is_some_and(|it| it.level >= self.cut))] = cases[0].clone();
    }

    /// Both ends, and beside each a case at some distance: code that is right at an edge may be wrong near it.
    fn finds(&self, types: &[Scalar], rng: &mut Rng) -> Vec<Case> {
        let (at, ty) = (self.element, types[self.element]);
        let beside = |(end, reach): (&Case, u32)| {
            let mut case = end.clone();
            case[at] = ordinal::nudge(ty, case[at], reach, rng);
            case
        };
        // What else the result hangs on may hold in only one of the origins.
        let moved =
            self.origins.iter().filter(|origin| (0..types.len()).any(|it| it != at && origin[it] != self.ends[0][it]));
        let moved = moved.flat_map(|origin| {
            self.ends.iter().map(move |end| [&origin[..at], &end[at..=at], &origin[at + 1..]].concat())
        });
        self.ends.iter().zip([2, ty.bits() * 5 / 8]).map(beside).chain(self.ends.clone()).chain(moved).collect()
    }
}
