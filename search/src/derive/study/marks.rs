//! Finds the points at which something happens: where the function or a part of its formula changes its sign, where
//! the domain ends, and where the result overflows or underflows.

use super::grid::{at_rank, boundary, rank};
use crate::derive::rewrite::identities::oscillates;
use crate::derive::term::algebra::Sum;
use crate::derive::term::{Binding, Node, Point, Term, interned};
use crate::derive::workbench::Workbench;
use anyhow::Result;
use lanesmith::float::pow2;
use lanesmith::syntax::BinaryOp;
use lanesmith_verify::judge::Expected;
use rayon::prelude::*;
use std::cmp::Ordering;

/// On each side of 0, the search ends after so many marks, or after fewer if the formula oscillates.
const MOST: usize = 48;
const MOST_IF_OSCILLATING: usize = 10;
/// Beyond 2 to ± this power, the sign of a part of the formula may be lost in its roundings.
const TRUSTED: f64 = 40.0;

#[derive(Clone, Copy)]
pub struct Mark {
    /// The nearest number of the format.
    pub x: f64,
    /// The point itself, as a constant.
    pub place: Term,
    /// The function nearly vanishes there, and the place is only as good as `x`.
    pub is_dip: bool,
}

impl Mark {
    pub fn at(x: f64) -> Self {
        Self { x, place: x.into(), is_dip: false }
    }
}

#[derive(Default)]
pub struct Found {
    pub marks: Vec<Mark>,
    /// Neighbours whose results are of different kinds.
    pub edges: Vec<f64>,
    /// Beyond these, on each side, there are marks without end.
    pub resolved: [f64; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Unspecified,
    Nan,
    Zero,
    Finite { is_negative: bool },
    Infinite { is_negative: bool },
}

fn class(bench: &Workbench, expected: &Expected) -> Class {
    match bench.rounded(expected) {
        _ if expected.bits.is_none() => Class::Unspecified,
        y if y.is_nan() => Class::Nan,
        0.0 => Class::Zero,
        y if y.is_finite() => Class::Finite { is_negative: y < 0.0 },
        y => Class::Infinite { is_negative: y < 0.0 },
    }
}

/// Whether a part of a term has zeros, poles or jumps without end around a point.
pub fn is_oscillating(term: Term, point: &mut Point) -> bool {
    term.parts().into_iter().filter(|it| !it.is_constant()).any(|part| match *part.node() {
        Node::Call(name, ref args) => oscillates(name, point.double(args[args.len() - 1])),
        Node::Binary(BinaryOp::Rem, ..) => true,
        _ => false,
    })
}

/// The terms whose roots matter, and whether each decides a comparison.
fn watched(bench: &Workbench) -> Vec<(Term, bool)> {
    let parts = bench.domain.into_iter().chain([bench.reference]).flat_map(Term::parts);
    let of_part = |part: Term| match *part.node() {
        Node::Binary(op, a, b) if Binding::of(op) == Binding::Comparison => vec![(a - b, true)],
        Node::Call("min" | "max", ref args) => vec![(args[0] - args[1], true)],
        Node::Call("asin" | "acos" | "acosh" | "atanh" | "erfinv" | "ln1p", ref args) => {
            vec![(args[0] - 1.into(), false), (args[0] + 1.into(), false), (part, false)]
        }
        Node::Macro("solve", equation, unknown, ends) if let Node::Binary(_, left, right) = *equation.node() => {
            ends.map(|end| ((left - right).substitute(Term::variable(unknown), end), false)).into()
        }
        Node::Call(..) | Node::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => vec![(part, false)],
        _ => Vec::new(),
    };
    parts.filter(|it| !it.is_constant()).flat_map(of_part).filter(|it| !it.0.is_constant()).collect()
}

impl Found {
    pub fn search(bench: &Workbench, grid: &[f64], expected: &[Expected]) -> Result<Self> {
        let (watched, x) = (watched(bench), bench.x());
        let signs = Vec::from_par_iter(grid.par_iter().map(|&at| {
            let (mut point, is_trusted) = (Point::at(x, at), at.abs().log2().abs() < TRUSTED);
            Vec::from_iter(
                watched
                    .iter()
                    .map(|&(term, decides)| (decides || is_trusted).then(|| point.value(term).cmp0()).flatten()),
            )
        }));
        let zero = grid.iter().position(|&it| it == 0.0).expect("the grid has 0");
        let sides = [Vec::from_iter((0..=zero).rev()), Vec::from_iter(zero + 1..grid.len())];
        // A narrow domain may lie between two numbers of the grid.
        let has_comparison = |near: usize, far: usize| {
            watched.iter().enumerate().any(|(at, it)| it.1 && signs[near][at] != signs[far][at])
        };
        let search = |order: Vec<usize>| {
            let mut side = Side { bench, found: Self::default(), end: f64::INFINITY };
            for (&near, &far) in order.iter().zip(&order[1..]) {
                let cell = [grid[near], grid[far]];
                if [near, far].iter().all(|&at| expected[at].bits.is_none()) && !has_comparison(near, far) {
                    continue;
                }
                let is_open = side.is_open(cell[0]) && cell[1].is_finite();
                for (at, &(term, _)) in watched.iter().enumerate().filter(|_| is_open) {
                    let beyond = signs.get((2 * far).wrapping_sub(near)).and_then(|it| it[at]);
                    side.root_of_part(term, cell, [signs[near][at], signs[far][at], beyond])?;
                }
                side.changes(cell, [expected[near], expected[far]], is_open)?;
            }
            // The roots of parts come first, since their places are exact.
            for three in order.windows(3).filter(|it| grid[it[1]].abs() < side.end).collect::<Vec<_>>() {
                side.dip([0, 1, 2].map(|at| (grid[three[at]], expected[three[at]])))?;
            }
            Ok((side.found, side.end))
        };
        let [below, above] = sides;
        let (below, above): (Result<_>, Result<_>) = rayon::join(|| search(below), || search(above));
        let ((below, start), (above, end)) = (below?, above?);
        let mut marks = [below.marks, vec![Mark::at(0.0)], above.marks].concat();
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        Ok(Self { marks, edges: [below.edges, above.edges].concat(), resolved: [-start, end] })
    }
}

/// The search from 0 outward.
struct Side<'a> {
    bench: &'a Workbench,
    found: Found,
    /// The size at which it gave up.
    end: f64,
}

impl Side<'_> {
    fn is_open(&mut self, x: f64) -> bool {
        let (count, point) = (self.found.marks.len(), &mut Point::at(self.bench.x(), x));
        if self.end.is_infinite()
            && (count >= MOST || count >= MOST_IF_OSCILLATING && is_oscillating(self.bench.reference, point))
        {
            self.end = x.abs();
        }
        self.end.is_infinite()
    }

    fn mark(&mut self, x: f64, place: impl FnOnce() -> Term) {
        let is_near = |other: f64| rank(self.bench.format, other).abs_diff(rank(self.bench.format, x)) <= 2;
        if x.is_finite() && !is_near(0.0) && !self.found.marks.iter().any(|it| is_near(it.x)) {
            self.found.marks.push(Mark { place: place(), ..Mark::at(x) });
        }
    }

    /// Marks the root or the pole of a term between two neighbours.
    fn mark_root(&mut self, term: Term, neighbours: [f64; 2], cell: [f64; 2]) {
        let (x, unknown) = (self.bench.x(), interned(&format!("{}0", self.bench.x())));
        let [first, second] = neighbours.map(|it| Point::at(x, it).log2(term));
        let is_pole = first.min(second) > Point::at(x, cell[0]).log2(term).min(Point::at(x, cell[1]).log2(term));
        let nearest = neighbours[usize::from((second < first) != is_pole)];
        self.mark(nearest, || {
            let term = Point::at(x, neighbours[0]).branch(term);
            let mut rest = Sum::of(term);
            let slope = rest.0.shift_remove(&x).filter(|_| rest.term().is_constant());
            let vanishing = if is_pole { Term::from(1) / term } else { term };
            let equation = Term::binary(BinaryOp::Eq, vanishing.substitute(x, Term::variable(unknown)), 0.into());
            let ends = [cell[0].min(cell[1]), cell[0].max(cell[1])].map(Term::from);
            let place =
                slope.map_or(Node::Macro("solve", equation, unknown, ends).into(), |slope| -rest.term() / slope.into());
            let is_near = (Point::default().double(place) / nearest - 1.0).abs() < 1e-6;
            if is_near && first.is_finite() && second.is_finite() || is_near && place.number().is_some() {
                place
            } else {
                nearest.into()
            }
        });
    }

    /// With the term's signs at both ends of the cell, and one number further.
    fn root_of_part(&mut self, term: Term, cell: [f64; 2], signs: [Option<Ordering>; 3]) -> Result<()> {
        let x = self.bench.x();
        match signs {
            [Some(near), Some(far), _] if near.is_ne() && far == near.reverse() => {
                let neighbours = boundary(self.bench.format, cell[0], cell[1], |at| {
                    Ok(Point::at(x, at).value(term).cmp0() == Some(near))
                })?;
                self.mark_root(term, neighbours, cell);
            }
            [near, Some(Ordering::Equal), beyond]
                if ![near, beyond].contains(&Some(Ordering::Equal)) && near.or(beyond).is_some() =>
            {
                self.mark(cell[1], || cell[1].into())
            }
            _ => {}
        }
        Ok(())
    }

    /// Finds where the kind of the result changes. In an oscillating tail, only the domain is followed.
    fn changes(&mut self, cell: [f64; 2], expected: [Expected; 2], is_open: bool) -> Result<()> {
        let (bench, format) = (self.bench, self.bench.format);
        let kind = |it: &Expected| Some(class(bench, it)).filter(|&it| is_open || it == Class::Unspecified);
        let (mut from, mut own) = (cell[0], kind(&expected[0]));
        for _ in 0..4 {
            if own == kind(&expected[1]) {
                break;
            }
            let neighbours = boundary(format, from, cell[1], |at| Ok(kind(&bench.expected(&[at])?) == own))?;
            let both = [bench.expected(&neighbours[..1])?, bench.expected(&neighbours[1..])?];
            let sizes = both.map(|it| bench.rounded(&it).abs());
            let usual = pow2(format.min_exponent())..pow2(format.max_exponent() - 20);
            let is_of_range = sizes.iter().all(|it| !it.is_nan() && !usual.contains(it));
            match sizes.iter().position(|&it| it == 0.0 || it == f64::INFINITY) {
                _ if is_of_range => {}
                Some(at) => self.mark(neighbours[at], || neighbours[at].into()),
                None if sizes.iter().any(|it| it.is_nan()) => {
                    let shorter = neighbours[usize::from(
                        neighbours[0].to_bits().trailing_zeros() < neighbours[1].to_bits().trailing_zeros(),
                    )];
                    self.mark(shorter, || shorter.into())
                }
                None => self.mark_root(bench.reference, neighbours, cell),
            }
            self.found.edges.extend(neighbours);
            (from, own) = (neighbours[1], kind(&both[1]));
        }
        Ok(())
    }

    /// Marks a minimum of the function's size at which it nearly vanishes, as at a double root.
    fn dip(&mut self, three: [(f64, Expected); 3]) -> Result<()> {
        let (bench, format) = (self.bench, self.bench.format);
        let [before, middle, after] = three.map(|it| bench.rounded(&it.1));
        let is_dip = before / middle > 1.0 && after / middle > 1.0 && (before / middle).max(after / middle) > 1.5;
        let is_known = self.found.marks.iter().any(|it| (it.x - three[0].0) * (it.x - three[2].0) < 0.0);
        if !is_dip || is_known || !three.iter().all(|it| it.0.is_normal()) {
            return Ok(());
        }
        let size = |rank| Ok::<_, anyhow::Error>(bench.rounded(&bench.expected(&[at_rank(format, rank)])?).abs());
        let [mut low, mut high] = [three[0].0.min(three[2].0), three[0].0.max(three[2].0)].map(|it| rank(format, it));
        while high - low > 2 {
            let (first, second) = (low + (high - low) * 4 / 9, high - (high - low) * 4 / 9);
            (low, high) =
                if size(first)? < size(second)? { (low, second.min(high - 1)) } else { (first.max(low + 1), high) };
        }
        if size(low + 1)? < before.abs().min(after.abs()) / 16.0 {
            let x = at_rank(format, low + 1);
            self.found.marks.push(Mark { is_dip: true, ..Mark::at(x) });
        }
        Ok(())
    }
}
