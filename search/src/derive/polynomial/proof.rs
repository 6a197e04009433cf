//! Bounds the whole error of a design that is one polynomial or one rational function, for each argument of a region.
//!
//! The fitter has proved the error of the polynomial over the real numbers. To that come the roundings of evaluating
//! it, those of its variable and of its factor, and the last one.

use super::{Approximation, Layout};
use crate::derive::arithmetic::{Arithmetic, exact_bits, precision};
use crate::derive::study::Sample;
use crate::derive::term::{Node, Term};
use crate::derive::workbench::Workbench;
use lanesmith::float::pow2;
use lanesmith::syntax::BinaryOp;
use lanesmith::types::Scalar;

const PARTS: u32 = 1024;

impl Approximation {
    /// In ULP, between the first and the last of these samples.
    pub fn proved_error(&self, bench: &Workbench, samples: &mut [Sample]) -> Option<f64> {
        let Layout::Single { interval, distance } = self.target.layout else { return None };
        let (format, [variable, factor]) = (bench.format, self.lowered);
        let errors =
            Roundings { format, arithmetic: self.arithmetic, distance, reach: Self::greatest(distance, samples) };
        let (of_variable, of_factor) = (errors.of(variable)?, errors.of(factor).filter(|_| self.has_proof)?);
        // The rounded variable may lie outside the interval of the proof, by less than the variable's own error.
        let bounds = self.bounds(format, &self.coefficients, interval.map(|it| it * (1.0 + 2.0 * of_variable)), PARTS);

        let (of_product, underflow) = match self.arithmetic {
            _ if !self.may_underflow() => (0.0, 0.0),
            arithmetic => {
                // The factor is monotone on each side of the mark, and both neighbours of the mark are samples.
                let sizes = samples
                    .iter_mut()
                    .map(|it| it.known.point.log2(factor).min(bench.rounded(&it.expected).abs().log2()));
                let least = sizes.filter(|it| it.is_finite()).fold(f64::INFINITY, f64::min);
                let product = if arithmetic == Arithmetic::Native {
                    -precision(format) - 8.0
                } else {
                    arithmetic.rounding(format)
                };
                (product.exp2(), (arithmetic.range(format).0 + 3.0 - least).exp2())
            }
        };
        let relative =
            pow2(self.bound) + bounds.rounding + bounds.condition * of_variable + of_factor + of_product + underflow;
        Some(0.5 + 1.001 * relative * precision(format).exp2())
    }

    /// The distance is monotone on each side too.
    fn greatest(distance: Term, samples: &mut [Sample]) -> f64 {
        samples.iter_mut().map(|it| it.known.point.double(distance).abs()).fold(0.0, f64::max)
    }
}

/// The relative errors of products of a distance, which are the same for all arguments.
struct Roundings {
    format: Scalar,
    arithmetic: Arithmetic,
    distance: Term,
    /// Its greatest size.
    reach: f64,
}

impl Roundings {
    fn of(&self, term: Term) -> Option<f64> {
        let unit = self.arithmetic.rounding(self.format).exp2();
        let is_exact = |it| {
            exact_bits(it, self.format)
                .is_some_and(|bits| f64::from(bits) <= precision(self.arithmetic.word(self.format)))
        };
        Some(match *term.node() {
            _ if is_exact(term) => 0.0,
            _ if term.is_constant() => unit,
            Node::Neg(size) => self.of(size)?,
            Node::Binary(BinaryOp::Mul | BinaryOp::Div, a, b) => self.of(a)? + self.of(b)? + unit,
            Node::Call("sqrt", ref args) => {
                self.of(args[0])? / 2.0 + self.arithmetic.rounding_of_roots(self.format).exp2()
            }
            // x less the number nearest to the mark is exact within half of that number (Sterbenz).
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) if is_exact(a) && is_exact(b) => {
                let mark = a.number().or(b.number())?.to_f64().abs();
                if (term == self.distance || self.distance.is_sum()) && self.reach < 0.499 * mark
                    || self.arithmetic.is_of_pairs()
                {
                    0.0
                } else {
                    unit
                }
            }
            // The rest of the mark is at most the distance, and that difference is at most twice the distance.
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, near, _) if term == self.distance => {
                2.0 * self.of(near)? + 4.0 * unit
            }
            _ => return None,
        })
    }
}
