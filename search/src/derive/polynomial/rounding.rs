//! Bounds the rounding errors of `poly!` on a whole interval, by interval arithmetic.
//!
//! The bounds hold with and without a fused multiply-add, and if subnormals are flushed. Each rounding errs by u of its
//! result. A wide step takes the errors of its product and its sum exactly, so only its low words are rounded.

use crate::derive::arithmetic::precision;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;

/// Covers the roundings of the bounds themselves, the low parts of the coefficients, and the terms in u².
const SLACK: f64 = 1.0 + 1.0 / 4096.0;

/// How a polynomial is evaluated.
#[derive(Clone, Copy)]
pub struct Scheme {
    pub word: Scalar,
    /// So many of the last steps are taken in double words.
    pub wide: usize,
    /// The variable has a low word, which only those steps take.
    pub has_low_word: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    /// The relative error of the value.
    pub rounding: f64,
    /// What a relative error of centre + t is multiplied by.
    pub condition: f64,
    /// The relative size of the value's low word.
    low: f64,
}

#[derive(Clone, Copy)]
struct Interval(f64, f64);

impl Interval {
    fn size(self) -> f64 {
        self.0.abs().max(self.1.abs())
    }

    /// self·t + c, rounded outward.
    fn step(self, t: Self, c: Self) -> Self {
        let products = [self.0 * t.0, self.0 * t.1, self.1 * t.0, self.1 * t.1];
        let (least, greatest) = products.iter().fold((products[0], products[0]), |it, &p| (it.0.min(p), it.1.max(p)));
        Self((least.next_down() + c.0).next_down(), (greatest.next_up() + c.1).next_up())
    }
}

impl Scheme {
    /// For coefficients from the lowest, on so many parts of the interval.
    pub fn bounds(self, coefficients: &[f64], centre: f64, [start, end]: [f64; 2], parts: u32) -> Bounds {
        let edge = |at: u32| if at == parts { end } else { start + (end - start) * f64::from(at) / f64::from(parts) };
        (0..parts)
            .map(|at| self.on(coefficients, centre, Interval(edge(at), edge(at + 1))))
            .fold(Bounds::default(), Bounds::max)
    }

    fn on(self, coefficients: &[f64], centre: f64, t: Interval) -> Bounds {
        let (u, underflow, reach) = ((-precision(self.word)).exp2(), pow2(self.word.min_exponent() + 3), t.size());
        let low_word = if self.has_low_word { u * reach } else { 0.0 };
        let (highest, others) = coefficients.split_last().expect("a polynomial has a term");
        // The exact value and its derivative, the error of the computed one, and the size of its low word.
        let (mut value, mut slope, mut error, mut low) =
            (Interval(*highest, *highest), Interval(0.0, 0.0), 0.0, u * highest.abs());
        for (power, &c) in others.iter().enumerate().rev() {
            let (before, next) = (value.size() + error, value.step(t, Interval(c, c)));
            let (product, sum) = (reach * before, next.size() + reach * error);
            if power < self.wide {
                let new_low = u * (product + sum + c.abs()) + low_word * before + reach * low;
                (error, low) = (reach * error + 6.0 * u * new_low + low_word * low + underflow, new_low);
            } else {
                (error, low) = (reach * error + low_word * before + u * (product + sum) + underflow, 0.0);
            }
            (slope, value) = (slope.step(t, value), next);
        }
        let least = if value.0 > 0.0 || value.1 < 0.0 { value.0.abs().min(value.1.abs()) / SLACK } else { 0.0 };
        Bounds { rounding: error / least, condition: (centre.abs() + reach) * slope.size() / least, low: low / least }
    }
}

impl Bounds {
    pub fn max(self, other: Self) -> Self {
        let (rounding, condition) = (self.rounding.max(other.rounding), self.condition.max(other.condition));
        Self { rounding, condition, low: self.low.max(other.low) }
    }

    /// Of a quotient. `unit` is the error of a division whose operands are normalised, which these need not be.
    pub fn over(self, other: Self, unit: f64) -> Self {
        let (rounding, low) = (self.rounding + other.rounding, self.low + other.low);
        Self { rounding: (rounding + unit + 4.0 * low * low) * SLACK, condition: self.condition + other.condition, low }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bound is above each error of Horner's rule in floats, fused or not, and not far above the worst.
    #[test]
    fn the_bound_holds_for_each_float_and_is_sharp() {
        let coefficients = [1.0f32, -0.9, 0.45, -0.17, 0.04];
        let exact = coefficients.map(f64::from);
        let bound =
            Scheme { word: Scalar::F32, wide: 0, has_low_word: false }.bounds(&exact, 0.0, [0.5, 1.0], 64).rounding;
        let mut worst = 0f64;
        for t in (0.5f32.to_bits()..1f32.to_bits()).step_by(7).map(f32::from_bits) {
            let truth = exact.iter().rev().fold(0.0, |sum, c| sum * f64::from(t) + c);
            let unfused = coefficients.iter().rev().fold(0.0, |sum, c| sum * t + c);
            let fused = coefficients.iter().rev().fold(0f32, |sum, &c| sum.mul_add(t, c));
            worst = [unfused, fused].iter().map(|&it| (f64::from(it) / truth - 1.0).abs()).fold(worst, f64::max);
        }
        assert!(worst <= bound && bound < 3.0 * worst, "{worst:e} and {bound:e}");
    }

    #[test]
    fn a_polynomial_with_a_root_has_no_relative_bound() {
        let scheme = Scheme { word: Scalar::F64, wide: 1, has_low_word: false };
        assert_eq!(scheme.bounds(&[-0.7, 1.0], 0.0, [0.5, 1.0], 16).rounding, f64::INFINITY);
    }
}
