//! Proposes rational functions, which reach much farther than polynomials if the function has no singularity but poles.

use super::{Approximation, Target, are_in_range, bound_for, budget};
use crate::derive::arithmetic::Arithmetic;
use crate::derive::workbench::Workbench;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use lanesmith_oracle::fit::{Point, rational};
use rayon::prelude::*;
use rug::Float;
use std::f64::consts::PI;

const NODES: u32 = 48;
/// The parts of an interval on which the rounding errors are first estimated.
const PARTS: u32 = 64;
/// The sum of both degrees is at least this. Below it, a polynomial is cheaper than a division.
pub const LEAST_TOTAL: usize = 4;

fn greatest_total(format: Scalar) -> usize {
    if format == Scalar::F64 { 18 } else { 14 }
}

/// At Chebyshev's nodes, for a relative error. `None` if the function has a zero or no value there.
pub fn points(function: &(impl Fn(&Float) -> Float + Sync), [start, end]: [f64; 2]) -> Option<Vec<Point>> {
    let point = |at: u32| {
        let unit = (PI * f64::from(2 * at + 1) / f64::from(4 * NODES)).sin().powi(2);
        let x = Float::with_val(53, start + (end - start) * unit);
        let y = function(&x);
        Point { weight: y.clone().recip().abs(), x, y }
    };
    let points = Vec::from_par_iter((0..NODES).into_par_iter().map(point));
    points.iter().all(|it| it.y.to_f64().is_normal() && it.y.cmp0() == points[0].y.cmp0()).then_some(points)
}

impl Target {
    /// A design in each arithmetic that can meet a bound, with the least sum of degrees from `total` on, which becomes that
    /// sum. `None` if no degrees will do.
    pub(super) fn rationals(
        &self,
        bench: &Workbench,
        (points, interval): (&[Point], [f64; 2]),
        total: &mut usize,
        ulps: f64,
    ) -> Option<Vec<Approximation>> {
        let (format, wanted) = (bench.format, pow2(bound_for(bench.format, ulps)));
        let fitted = |total: usize| {
            let best = rational::least_squares(points, [total.div_ceil(2), total / 2])?;
            (best.worst(points) <= wanted).then_some((total, best))
        };
        let (least, best) = (*total..=greatest_total(format)).find_map(fitted)?;
        *total = least;
        let coefficients = [best.numerator, best.denominator].map(|all| Vec::from_iter(all.iter().map(Float::to_f64)));
        let [degree, below] = coefficients.each_ref().map(|it| it.len() - 1);

        let wider = if format == Scalar::F64 { Arithmetic::DoubleDouble } else { Arithmetic::Doubles };
        let design = |arithmetic: Arithmetic| {
            let mut design = Approximation { degree, denominator: Some(below), ..self.blank(bench, arithmetic, ulps)? };
            let in_range = coefficients.iter().all(|it| are_in_range(it, design.scheme.word));
            let wide_steps = if arithmetic.is_of_pairs() { 1..=below } else { 0..=0 };
            wide_steps.filter(|_| in_range).find(|&wide| {
                design.scheme.wide = wide;
                design.estimate = design.bounds(format, &coefficients, interval, PARTS);
                design.estimate.rounding + wanted <= budget(format, ulps)
            })?;
            Some(design)
        };
        Some([Arithmetic::Native, wider].into_iter().filter_map(design).collect())
    }
}
