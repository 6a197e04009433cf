//! Tells which degree a function needs on an interval, from its Chebyshev series. That takes far fewer of its values than a fit.

use rayon::prelude::*;
use rug::Float;
use rug::float::Constant;

pub const BITS: u32 = 128;
/// The series has so many terms beyond the greatest degree, which show that it has converged.
const SPARE_TERMS: usize = 6;

pub struct Series {
    pub interval: [f64; 2],
    terms: Vec<Float>,
    /// The least size of the function at the nodes.
    pub least: f64,
}

impl Series {
    /// Of `function(centre + t)`, for t in the interval. `None` if that has a zero or no value there.
    pub fn new(
        function: &(impl Fn(&Float) -> Float + Sync),
        centre: f64,
        interval: [f64; 2],
        greatest_degree: usize,
    ) -> Option<Self> {
        let count = (greatest_degree + SPARE_TERMS).next_multiple_of(2);
        let cosines = Vec::from_iter(
            (0..4 * count).map(|at| (Float::with_val(BITS, Constant::Pi) * at as u32 / (2 * count) as u32).cos()),
        );
        let [start, end] = interval.map(|it| Float::with_val(2 * BITS, it));
        let node = |at: usize| ((end.clone() - &start) * &cosines[2 * at + 1] + &start + &end) / 2u8 + centre;
        let values = Vec::from_par_iter((0..count).into_par_iter().map(|at| function(&node(at))));
        if !values.iter().all(|it| it.is_normal() && it.cmp0() == values[0].cmp0()) {
            return None;
        }
        let term = |degree: usize| {
            let products =
                values.iter().enumerate().map(|(at, value)| value * &cosines[degree * (2 * at + 1) % (4 * count)]);
            products.fold(Float::new(BITS), |sum, it| sum + it) * if degree == 0 { 1 } else { 2 } / count as u32
        };
        let least = values.iter().map(|it| it.to_f64().abs()).fold(f64::INFINITY, f64::min);
        Some(Self { interval, terms: (0..count).map(term).collect(), least }).filter(|_| least.is_normal())
    }

    /// The least degree that has about this relative error.
    pub fn degree_for(&self, error: f64) -> Option<usize> {
        let tail = |degree: &usize| self.terms[degree + 1..].iter().map(|it| it.to_f64().abs()).sum::<f64>();
        (1..=self.terms.len() - SPARE_TERMS).find(|degree| tail(degree) <= error * self.least)
    }

    /// The coefficients of the powers of t up to a degree, lowest first.
    pub fn coefficients(&self, degree: usize) -> Vec<f64> {
        let [start, end] = self.interval.map(|it| Float::with_val(BITS, it));
        let (slope, offset) = (2u8 / (end.clone() - &start), -(end.clone() + &start) / (end - start));
        // Clenshaw's recurrence on polynomials, in which the variable of the series is slope·t + offset.
        let (mut next, mut after) = (vec![Float::new(BITS); degree + 1], vec![Float::new(BITS); degree + 1]);
        for (order, term) in self.terms[..=degree].iter().enumerate().rev() {
            let own = |power: usize| {
                let product = next[power].clone() * &offset
                    + power.checked_sub(1).map_or(Float::new(2), |lower| next[lower].clone() * &slope);
                product * if order == 0 { 1 } else { 2 } - &after[power]
                    + if power == 0 { term.clone() } else { Float::new(2) }
            };
            let new = (0..=degree).map(own).collect();
            after = std::mem::replace(&mut next, new);
        }
        next.iter().map(Float::to_f64).collect()
    }
}
