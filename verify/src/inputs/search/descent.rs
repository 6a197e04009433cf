//! Moves a case towards an observation that no case has had, by steps of all sizes in one element at a time.
//!
//! This is Korel's alternating variable method, with a ladder of steps in each round.

use super::{Case, Decision, DecisionState, Job, Observation, ordinal};
use crate::subject::value;
use fastrand::Rng;
use lanesmith::types::Scalar;

const MOST_ROUNDS: usize = 64;
/// It ends after so many rounds in a row that gain less than `GAIN`.
const PATIENCE: usize = 3;
const GAIN: f64 = 0.97;
const ELEMENTS_PER_ROUND: usize = 3;
/// After a step that gained, the next are of so many sizes below it.
const NEAR_SIZES: u32 = 10;
/// Cases in each round that move two elements, since one alone cannot solve 3a + 7b = c.
const JOINT_MOVES: usize = 16;
/// A step that came nearer, or crossed, may have lost an earlier condition. So many of each kind are tried again with
/// another element moved too.
const BLOCKED_STEPS: usize = 6;

/// So many descents in each generation seek a tie from near the nearest case. Each may end in another residue.
const RESTARTS: usize = 8;

pub struct Descent {
    decision: u64,
    /// The entry of a table. Otherwise the goal is that a comparison ties or turns.
    entry: Option<i64>,
    best: (Case, Observation),
    /// The element and the number of bits of the last step that gained.
    stride: Option<(usize, u32)>,
    /// The same for each case that was proposed.
    proposed: Vec<Option<(usize, u32)>>,
    /// Those steps: an element, and its new value.
    blocked: Vec<(usize, u64)>,
    rounds: usize,
    patience: usize,
    /// Both sides of the comparison are known, and only a tie is not.
    seeks_tie: bool,
}

fn distance(entry: Option<i64>, observation: Observation) -> f64 {
    entry.map_or(observation.distance, |entry| entry.abs_diff(observation.level) as f64)
}

/// Changes one element, and a second so that their difference, sum, quotient or product stays.
fn compensated(types: &[Scalar], base: &Case, (moved, bits): (usize, u64), other: usize) -> [Case; 4] {
    let ([old, new], ty) = ([base[moved], bits].map(|it| value(types[moved], it)), types[other]);
    let own = value(ty, base[other]);
    [own - old + new, own + old - new, own * new / old, own * old / new].map(|wanted| {
        let mut case = base.clone();
        (case[moved], case[other]) = (bits, ordinal::nearest(ty, wanted));
        case
    })
}

impl Descent {
    fn new(decision: u64, entry: Option<i64>, best: (Case, Observation), patience: usize) -> Self {
        let (stride, proposed, blocked, rounds, seeks_tie) = Default::default();
        Self { decision, entry, best, stride, proposed, blocked, rounds, patience, seeks_tie }
    }

    pub(super) fn all(known: &mut DecisionState, pool: &[Case], types: &[Scalar], rng: &mut Rng) -> Vec<Self> {
        if known.decision == Decision::Comparison
            && known.levels.keys().eq(&[-1, 1])
            && types.len() > 1
            && known.bisected_at == 2
        {
            return Self::restarts(known, pool, types, rng);
        }
        let Some(&(_, first)) = known.samples.first().filter(|_| !known.is_descended) else { return Vec::new() };
        known.is_descended = true;
        let is_lacking = |level: &i64| !known.levels.contains_key(level);
        // As in `x == x`.
        let is_constant = known.samples.len() > 256 && known.levels.len() == 1 && first.level == 0;
        let goals = match known.decision {
            Decision::Table(entries) => [0, entries as i64 - 1].into_iter().filter(is_lacking).map(Some).collect(),
            Decision::Comparison | Decision::Sign if [-1, 0, 1].iter().any(is_lacking) && !is_constant => vec![None],
            _ => Vec::new(),
        };
        let job = |entry| {
            let (at, observation) =
                *known.samples.iter().min_by(|a, b| distance(entry, a.1).total_cmp(&distance(entry, b.1)))?;
            let patience = if distance(entry, observation) == 0.0 { 1 } else { PATIENCE };
            Some(Self::new(known.id, entry, (pool[at].clone(), observation), patience))
        };
        goals.into_iter().filter_map(job).collect()
    }

    fn restarts(known: &DecisionState, pool: &[Case], types: &[Scalar], rng: &mut Rng) -> Vec<Self> {
        let mut nearest = known.samples.clone();
        nearest.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
        let job = |&(at, observation): &(usize, Observation)| {
            let (mut case, moved) = (pool[at].clone(), rng.usize(..types.len()));
            case[moved] = ordinal::nudge(types[moved], case[moved], 4, rng);
            Self {
                seeks_tie: true,
                ..Self::new(known.id, None, (case, Observation { distance: f64::INFINITY, ..observation }), 1)
            }
        };
        nearest.iter().take(RESTARTS).map(job).collect()
    }
}

impl Job for Descent {
    fn decision(&self) -> u64 {
        self.decision
    }

    fn propose(&mut self, types: &[Scalar], rng: &mut Rng) -> Vec<Case> {
        if self.patience == 0 || self.rounds == MOST_ROUNDS {
            return Vec::new();
        }
        let (base, mut moves) = (&self.best.0, Vec::new());
        let ladders = match self.stride {
            Some((at, size)) => vec![(at, size.saturating_sub(NEAR_SIZES)..types[at].bits().min(size + 2))],
            None => rng
                .choose_multiple(0..types.len(), ELEMENTS_PER_ROUND)
                .into_iter()
                .map(|at| (at, 0..types[at].bits()))
                .collect(),
        };
        for (at, sizes) in ladders {
            for (size, side) in sizes.flat_map(|size| [(size, 1), (size, -1)]) {
                let mut case = base.clone();
                case[at] = ordinal::step(types[at], case[at], side << size);
                moves.push((case, Some((at, size))));
            }
        }
        for _ in 0..if types.len() > 1 && self.stride.is_none() { JOINT_MOVES } else { 0 } {
            let (mut case, [first, second]) = (base.clone(), [(); 2].map(|()| rng.usize(..types.len())));
            case[first] = match rng.u8(..3) {
                0 if types[first] == types[second] => case[second],
                1 => ordinal::shortened(types[first], case[first], rng),
                _ => ordinal::nudge(types[first], case[first], 4, rng),
            };
            case[second] = ordinal::nudge(types[second], case[second], 4, rng);
            moves.push((case, None));
        }
        for (at, bits) in self.blocked.drain(..) {
            let bits = if rng.bool() { ordinal::shortened(types[at], bits, rng) } else { bits };
            let other = (at + rng.usize(1..types.len())) % types.len();
            moves.extend(compensated(types, base, (at, bits), other).map(|case| (case, None)));
        }
        let (cases, strides) = moves.into_iter().unzip();
        (self.proposed, self.rounds) = (strides, self.rounds + 1);
        cases
    }

    fn learn(&mut self, cases: &[Case], observations: &[Option<Observation>]) {
        let (before, side, was_full) = (distance(self.entry, self.best.1), self.best.1.level, self.stride.is_none());
        let counted = || observations.iter().enumerate().filter_map(|(at, it)| Some((at, it.filter(|it| it.counts)?)));
        let nearest = counted().min_by(|a, b| distance(self.entry, a.1).total_cmp(&distance(self.entry, b.1)));
        let blocked = observations.iter().zip(cases).zip(&self.proposed).filter_map(|((observation, case), step)| {
            let ((at, _), observation) = ((*step)?, observation.filter(|it| !it.counts && case.len() > 1)?);
            let (has_turned, distance) =
                (self.entry.is_none() && observation.level != side, distance(self.entry, observation));
            (has_turned || distance < before * GAIN).then_some((has_turned, distance, at, case[at]))
        });
        let mut blocked = Vec::from_iter(blocked);
        blocked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let of_side = |turned| blocked.iter().filter(move |it| it.0 == turned).take(BLOCKED_STEPS);
        self.blocked = of_side(true).chain(of_side(false)).map(|&(.., at, bits)| (at, bits)).collect();
        self.stride = None;
        if let Some((at, observation)) = nearest.filter(|it| distance(self.entry, it.1) < before) {
            self.best = (cases[at].clone(), observation);
            self.stride = self.proposed[at].filter(|_| distance(self.entry, observation) < before * GAIN);
        }
        // Once it has crossed, bisection is faster.
        let has_crossed =
            self.entry.is_none() && self.rounds > 1 && counted().any(|it| it.1.level == -side) && side != 0;
        self.patience = match distance(self.entry, self.best.1) {
            now if now == 0.0 && before > 0.0 || has_crossed && !was_full && !self.seeks_tie => 0,
            now if now < before * GAIN && self.seeks_tie => 1,
            now if now < before * GAIN => PATIENCE,
            _ => self.patience - usize::from(was_full),
        };
    }

    fn finds(&self, _: &[Scalar], _: &mut Rng) -> Vec<Case> {
        vec![self.best.0.clone()]
    }
}
