//! Draws inputs from a domain that few of the usual ones are in.
//!
//! A search on the domain's comparisons finds the first inputs, and a random walk spreads out from those.

use super::ordinal;
use super::{edges, random};
use crate::inputs::search::formula::Formula;
use crate::inputs::search::{Case, Search, between};
use crate::subject::{Subject, value};
use crate::sweep::progress;
use anyhow::Result;
use fastrand::Rng;
use lanesmith::types::Scalar;
use std::collections::HashSet;

/// The walk gives up after so many steps, and so many more for each case that it has.
const FIRST_STEPS: usize = 8192;
const STEPS_PER_CASE: usize = 8;
const SEEDS: usize = 512;
/// The border is sought from so many cases, each in one direction of one element.
const RAYS: usize = 48;

struct Walk<'s> {
    subject: &'s Subject<'s>,
    types: &'s [Scalar],
    inside: Vec<Case>,
    tried: HashSet<Case>,
    /// For each element, the least and the greatest rank that it has had inside.
    hull: Vec<(i128, i128)>,
}

/// Adds cases until `wanted` different ones are judged, or no more can be found. Gives how many are.
pub fn fill(subject: &Subject, types: &[Scalar], wanted: usize, rng: &mut Rng, cases: &mut Vec<Case>) -> Result<usize> {
    let hull = vec![(i128::MAX, i128::MIN); types.len()];
    let mut walk = Walk { subject, types, inside: Vec::new(), tried: HashSet::new(), hull };
    progress::stage("the search for its domain", 0);
    cases.iter().try_for_each(|case| walk.test(case).map(drop))?;
    let known = walk.inside.len();

    let mut search = Search::new(types, rng.fork());
    let mut seeds = rng.choose_multiple(cases.iter().cloned(), SEEDS);
    seeds.extend(rng.choose_multiple(walk.inside.iter().cloned(), SEEDS / 8));
    let reference = Formula::reference(subject).filter(|_| subject.may_be_unspecified());
    for mut formula in Formula::domain(subject).into_iter().chain(reference) {
        search.start(&mut formula, &seeds)?;
        search.run(&mut formula)?;
    }
    search.found.iter().try_for_each(|case| walk.test(case).map(drop))?;

    if !walk.inside.is_empty() {
        walk.find_borders(rng)?;
        for step in 0.. {
            if walk.inside.len() >= wanted || step > FIRST_STEPS + walk.inside.len() * STEPS_PER_CASE {
                break;
            }
            walk.test(&walk.propose(rng))?;
        }
        walk.find_borders(rng)?;
    }
    let count = walk.inside.len();
    cases.extend(walk.inside.drain(known..));
    Ok(count)
}

impl Walk<'_> {
    fn test(&mut self, case: &Case) -> Result<bool> {
        progress::advance(1);
        let is_inside = self.subject.is_judged(case)?;
        if is_inside && self.tried.insert(case.clone()) {
            for ((hull, &ty), &bits) in self.hull.iter_mut().zip(self.types).zip(case) {
                let rank = ordinal::rank(ty, bits);
                if !value(ty, bits).is_nan() {
                    *hull = (hull.0.min(rank), hull.1.max(rank));
                }
            }
            self.inside.push(case.clone());
        }
        Ok(is_inside)
    }

    fn find_borders(&mut self, rng: &mut Rng) -> Result<()> {
        for ray in 0..RAYS.min(8 * self.types.len()) {
            let (at, near) = (ray / 2 % self.types.len(), self.inside[rng.usize(..self.inside.len())].clone());
            let mut ends = [near.clone(), near];
            ends[1][at] = ordinal::at(self.types[at], if ray % 2 == 0 { i128::MIN } else { i128::MAX });
            if !self.subject.is_judged(&ends[1])? {
                while let Some((middle, _)) = between(self.types, &ends) {
                    let side = usize::from(!self.subject.is_judged(&middle)?);
                    ends[side] = middle;
                }
            }
            ends.iter().try_for_each(|end| self.test(end).map(drop))?;
        }
        Ok(())
    }

    fn propose(&self, rng: &mut Rng) -> Case {
        let [base, other] = [(); 2].map(|()| &self.inside[rng.usize(..self.inside.len())]);
        let (mut case, only, moves_all, share) = (base.clone(), rng.usize(..base.len()), rng.bool(), rng.f64());
        let common = Some(rng.u8(..10)).filter(|_| rng.bool());
        for (at, &ty) in self.types.iter().enumerate().filter(|&(at, _)| moves_all || at == only) {
            let (least, greatest) = Some(self.hull[at]).filter(|it| it.0 <= it.1).unwrap_or(ordinal::ends(ty));
            let mixed = |a, b, share: f64| ordinal::nearest(ty, value(ty, a) * (1.0 - share) + value(ty, b) * share);
            case[at] = match common.unwrap_or_else(|| rng.u8(..10)) {
                0 | 1 => mixed(ordinal::at(ty, least), ordinal::at(ty, greatest), rng.f64()),
                2 | 3 => ordinal::at(ty, rng.i128(least..=greatest)),
                4 => mixed(base[at], other[at], share),
                5 => ordinal::nudge(ty, base[at], ty.bits(), rng),
                6 => ordinal::shortened(ty, base[at], rng),
                7 => ordinal::at(ty, if rng.bool() { least } else { greatest }),
                8 => random::value(ty, rng.usize(..random::DISTRIBUTIONS), None, rng),
                _ => rng.choice(edges::few(ty)).unwrap_or(base[at]),
            };
        }
        super::valid(self.subject, case)
    }
}
