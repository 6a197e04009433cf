//! Studies a function of one argument, and cuts its line into cells on which designs are compared.

mod anchor;
pub mod facts;
pub mod grid;
mod marks;
mod symmetry;

pub use anchor::{Anchor, Approach};
pub use marks::{Mark, is_oscillating};
pub use symmetry::Symmetry;

use super::arithmetic::Known;
use super::term::Point;
use super::workbench::Workbench;
use anyhow::{Result, ensure};
use lanesmith_verify::judge::Expected;
use rayon::prelude::*;
use std::ops::Range;

/// This part of all arguments is taken to be spread evenly over the cells, however remote they are.
const STRAYS: f64 = 0.002;

pub struct Sample {
    pub x: f64,
    pub expected: Expected,
    pub known: Known,
}

/// One number, both zeros, or all the numbers between two.
pub struct Cell {
    /// They belong to it only if they are equal.
    pub ends: [f64; 2],
    /// A design serves it if it serves all these.
    pub samples: Range<usize>,
    /// The part of all arguments that is taken to lie in it.
    pub weight: f64,
}

pub struct Study {
    /// In order. Of a symmetric function, those of one side.
    pub samples: Vec<Sample>,
    pub cells: Vec<Cell>,
    /// Both sides of each mark, and each infinity, where the function has values. In order.
    pub anchors: Vec<Anchor>,
    pub symmetry: Option<Symmetry>,
    /// Outside these, the function has marks without end.
    pub resolved: [f64; 2],
    pub at_nan: Expected,
    pub facts: Vec<String>,
}

impl Study {
    pub fn new(bench: &mut Workbench) -> Result<Self> {
        let (format, base) = (bench.format, grid::base(bench.format));
        let of_base = bench.all_expected(&base)?;
        let found = marks::Found::search(bench, &base, &of_base)?;
        let plateaus = facts::plateau_edges(bench, &base, &of_base)?;
        let near_marks = found.marks.iter().flat_map(|it| grid::around(format, it.x));
        let ends = grid::sorted(base.iter().copied().chain(near_marks).chain(found.edges).chain(plateaus).collect());
        let probes = ends.windows(2).filter_map(|pair| grid::probe(format, pair[0], pair[1]));
        let all = grid::sorted(ends.iter().copied().chain(probes).collect());

        let sample = |&x: &f64| {
            let known = base.binary_search_by(|it| it.total_cmp(&x)).map(|at| of_base[at]);
            Ok(Sample { x, expected: known.or_else(|_| bench.expected(&[x]))?, known: Point::at(bench.x(), x).into() })
        };
        let mut samples = all.par_iter().map(sample).collect::<Result<Vec<_>>>()?;
        ensure!(
            samples.iter().any(|it| !bench.rounded(&it.expected).is_nan()),
            "the reference has no value at any {format} that was tried in the domain"
        );
        close_domain(bench, &mut samples, &found.marks);

        let (symmetry, at_nan) = (Symmetry::find(bench, &samples)?, bench.expected(&[f64::NAN])?);
        let special_values = facts::special_values(bench, &samples, &at_nan);
        samples.retain(|it| symmetry.is_none_or(|symmetry| symmetry.keeps(it.x)));
        let (cells, anchors) = (cells(bench, &samples, &ends), anchors(bench, &samples, &found.marks));
        let mut study = Self { samples, cells, anchors, symmetry, resolved: found.resolved, at_nan, facts: Vec::new() };
        study.facts = [facts::of(bench, &mut study), vec![special_values]].concat();
        Ok(study)
    }

    /// At 0 and at the infinities, as far as the domain leaves those out. The function's behaviour there may reach into it.
    pub fn outer_anchors(&self, bench: &Workbench) -> Vec<Anchor> {
        let sides = [(0.0, 1.0), (0.0, -1.0), (f64::INFINITY, -1.0), (f64::NEG_INFINITY, 1.0)].into_iter();
        let is_new = |&(x, side): &(f64, f64)| {
            let faces = |it: &Sample| (it.x - x) * side > 0.0 && it.expected.bits.is_some();
            !self.anchors.iter().any(|it| it.mark.x == x) && self.samples.iter().any(faces)
        };
        sides.filter(is_new).map(|(x, side)| Anchor::new(bench, Mark::at(x), side, Approach::USUAL)).collect()
    }

    pub fn weight(&self, cells: Range<usize>) -> f64 {
        self.cells[cells].iter().map(|it| it.weight).sum()
    }

    pub fn samples_of(&self, cells: &Range<usize>) -> Range<usize> {
        self.cells[cells.start].samples.start..self.cells[cells.end - 1].samples.end
    }
}

/// Where the domain just leaves out a mark, such as 0 for `x > 0`, the reference still says what is best there.
fn close_domain(bench: &mut Workbench, samples: &mut [Sample], marks: &[Mark]) {
    let is_edge = |at: usize| {
        let near = &samples[at.saturating_sub(2)..samples.len().min(at + 3)];
        marks.iter().any(|it| it.place == samples[at].x.into()) && near.iter().any(|it| it.expected.bits.is_some())
    };
    for at in Vec::from_iter((0..samples.len()).filter(|&at| samples[at].expected.bits.is_none() && is_edge(at))) {
        samples[at].expected =
            bench.expected_anywhere(samples[at].x).filter(|it| !bench.rounded(it).is_nan()).unwrap_or(Expected::ANY);
    }
    // One design serves both zeros.
    let zeros = Vec::from_iter(samples.iter_mut().filter(|it| it.x == 0.0));
    if let Some(known) = zeros.iter().map(|it| it.expected).find(|it| it.bits.is_some()) {
        zeros.into_iter().filter(|it| it.expected.bits.is_none()).for_each(|it| it.expected = known);
    }
}

fn cells(bench: &Workbench, samples: &[Sample], ends: &[f64]) -> Vec<Cell> {
    let mut cells = Vec::<Cell>::new();
    for (at, Sample { x, expected, .. }) in samples.iter().enumerate() {
        match cells.last_mut() {
            Some(zero) if zero.ends == [*x; 2] => zero.samples.end += 1,
            _ if ends.binary_search_by(|it| it.total_cmp(x)).is_ok() => {
                cells.push(Cell { ends: [*x; 2], samples: at..at + 1, weight: 0.0 })
            }
            _ => {
                let ends = [samples[at - 1].x, samples[at + 1].x];
                let weight =
                    if bench.rounded(expected).is_finite() { grid::density(*x) * (ends[1] - ends[0]) } else { 0.0 };
                cells.push(Cell { ends, samples: at - 1..at + 2, weight });
            }
        }
    }
    let (total, count) = (cells.iter().map(|it| it.weight).sum::<f64>().max(f64::MIN_POSITIVE), cells.len() as f64);
    cells.iter_mut().for_each(|it| it.weight = it.weight / total * (1.0 - STRAYS) + STRAYS / count);
    cells
}

fn anchors(bench: &Workbench, samples: &[Sample], marks: &[Mark]) -> Vec<Anchor> {
    let marks = [&[Mark::at(f64::NEG_INFINITY)], marks, &[Mark::at(f64::INFINITY)]].concat();
    let has_values = |&(mark, side): &(Mark, f64)| {
        let beyond = grid::step(bench.format, mark.x, 2 * side as i128);
        let at = samples.partition_point(|it| it.x.total_cmp(&beyond).is_lt());
        (samples[0].x..=samples[samples.len() - 1].x).contains(&beyond)
            && !bench.rounded(&samples[at].expected).is_nan()
    };
    let sides =
        marks.into_iter().flat_map(|mark| [(mark, -1.0), (mark, 1.0)]).filter(|it| it.0.x * it.1 != f64::INFINITY);
    Vec::from_iter(sides.filter(has_values))
        .into_par_iter()
        .map(|(mark, side)| Anchor::new(bench, mark, side, Approach::USUAL))
        .collect()
}
