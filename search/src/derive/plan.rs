//! Covers the cells with designs at the least expected cost.
//!
//! The lanes of a vector go one way together. So the main design always runs, and each other one runs whenever any
//! lane needs it.

use super::design::Design;
use super::study::Study;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Between those of AVX2 and of a warp.
pub const LANES: f64 = 16.0;
/// What a region costs apart from its design: the tests that find it, and the reader's time.
const OF_REGION: f64 = 2.0;
const OF_TRIVIAL_REGION: f64 = 0.5;
const OF_FREQUENT_REGION: f64 = 3.0;
/// A region that more vectors than this need is computed for all, and blended in.
const BLENDED: f64 = 0.6;
/// What a cell costs that no design serves.
const OF_GAP: f64 = 1e9;
/// So many designs are tried as the main one.
const MAINS: usize = 12;

#[derive(Clone, PartialEq)]
pub struct Region {
    /// `None` if none meets the bound.
    pub design: Option<usize>,
    pub cells: Range<usize>,
    pub weight: f64,
}

#[derive(Clone, PartialEq)]
pub struct Plan {
    pub regions: Vec<Region>,
    pub main: Option<usize>,
    pub cost: f64,
}

/// The chance that a vector has a lane where so many of the arguments lie.
pub fn chance(weight: f64) -> f64 {
    1.0 - (1.0 - weight.min(1.0)).powi(LANES as i32)
}

/// The longest stretches that a design serves.
fn runs(design: &Design, study: &Study, bound: f64) -> Vec<Range<usize>> {
    let mut all = Vec::<Range<usize>>::new();
    for (at, _) in study.cells.iter().enumerate().filter(|it| design.worst(it.1) <= bound) {
        match all.last_mut() {
            Some(last) if last.end == at => last.end += 1,
            _ => all.push(at..at + 1),
        }
    }
    all
}

impl Plan {
    pub fn cheapest(designs: &[Design], study: &Study, bound: f64) -> Self {
        let all = Vec::from_iter(
            designs
                .iter()
                .enumerate()
                .flat_map(|(at, it)| runs(it, study, bound).into_iter().map(move |run| (at, run))),
        );
        let mut before = vec![0.0];
        study.cells.iter().for_each(|it| before.push(before[before.len() - 1] + it.weight));
        let weight = |cells: &Range<usize>| before[cells.end] - before[cells.start];

        let mut sorted = all.clone();
        sorted.sort_by(|a, b| designs[a.0].cost.total_cmp(&designs[b.0].cost).then(b.1.len().cmp(&a.1.len())));
        let mut useful = Vec::<(usize, Range<usize>)>::new();
        for (design, run) in sorted {
            if !useful.iter().any(|it| it.1.start <= run.start && run.end <= it.1.end) {
                useful.push((design, run));
            }
        }
        let mut shares = BTreeMap::<usize, f64>::new();
        all.iter().for_each(|(design, run)| *shares.entry(*design).or_default() += weight(run));
        let greatest = shares.values().copied().fold(0.0, f64::max);
        let mut mains = Vec::from_iter(shares.into_iter().filter(|it| it.1 >= greatest / 4.0));
        mains.sort_by(|a, b| designs[a.0].cost.total_cmp(&designs[b.0].cost));
        // One is worth trying if it serves more than each cheaper one, or has a stretch that none of those has.
        let mut most = 0.0;
        mains.retain(|&(design, share)| {
            let serves_more = share > most + 1e-5;
            most = share.max(most);
            serves_more || useful.iter().any(|it| it.0 == design && weight(&it.1) > greatest / 8.0)
        });
        let broadest = mains.iter().copied().find(|it| it.1 >= greatest - 1e-3);
        mains.sort_by(|a, b| (designs[a.0].cost / a.1).total_cmp(&(designs[b.0].cost / b.1)));
        mains.splice(mains.len().min(MAINS).., broadest);

        let with_main = |main: Option<usize>| {
            let runs = Vec::from_iter(useful.iter().chain(all.iter().filter(|it| Some(it.0) == main)));
            let price = |design: usize, cells: &Range<usize>| match chance(weight(cells)) {
                _ if Some(design) == main => OF_REGION,
                chance if chance > BLENDED => designs[design].cost + OF_FREQUENT_REGION,
                chance => {
                    let own = if designs[design].is_trivial() { OF_TRIVIAL_REGION } else { OF_REGION };
                    own + (designs[design].cost + OF_FREQUENT_REGION) * chance
                }
            };
            let (cost, mut regions) = cover(&runs, study.cells.len(), price);
            regions.iter_mut().for_each(|it| it.weight = weight(&it.cells));
            let is_used = main.is_none() || regions.iter().any(|it| it.design == main);
            is_used.then(|| Self { regions, main, cost: cost + main.map_or(0.0, |it| designs[it].cost) })
        };
        let plans = mains.iter().filter_map(|it| with_main(Some(it.0)));
        plans
            .min_by(|a, b| a.cost.total_cmp(&b.cost))
            .or_else(|| with_main(None))
            .expect("there is one without a main design")
    }

    /// Whether a region is computed for each vector.
    pub fn is_usual(&self, region: &Region) -> bool {
        region.design == self.main || chance(region.weight) > BLENDED
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(|it| it.design.is_none())
    }
}

/// The cheapest regions that cover so many cells, by dynamic programming over the ends of the runs.
fn cover(
    runs: &[&(usize, Range<usize>)],
    cells: usize,
    price: impl Fn(usize, &Range<usize>) -> f64,
) -> (f64, Vec<Region>) {
    let cuts = Vec::from_iter(BTreeSet::from_iter(runs.iter().flat_map(|it| [it.1.start, it.1.end]).chain([0, cells])));
    // For each cut, the least cost up to it, and the cut and the design of the last region.
    let mut best = vec![(0.0, 0, None)];
    for (at, &end) in cuts.iter().enumerate().skip(1) {
        let mut own = (best[at - 1].0 + OF_GAP * (end - cuts[at - 1]) as f64, at - 1, None);
        for (design, run) in runs.iter().filter(|it| it.1.start < end && end <= it.1.end) {
            for from in cuts.partition_point(|&it| it < run.start)..at {
                let cost = best[from].0 + price(*design, &(cuts[from]..end));
                own = if cost < own.0 { (cost, from, Some(*design)) } else { own };
            }
        }
        best.push(own);
    }
    let (mut regions, mut at) = (Vec::<Region>::new(), cuts.len() - 1);
    while at > 0 {
        let (_, from, design) = best[at];
        match regions.last_mut() {
            Some(next) if next.design == design => next.cells.start = cuts[from],
            _ => regions.push(Region { design, cells: cuts[from]..cuts[at], weight: 0.0 }),
        }
        at = from;
    }
    regions.reverse();
    (best[cuts.len() - 1].0, regions)
}
