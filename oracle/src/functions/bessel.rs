//! The modified Bessel functions, which MPFR lacks, and all those of order 0 and 1 in doubles.

use super::columns::{analytic, turning};
use super::doubles::near_a_zero;
use super::enclosure::{by_approximation, exactly, negated_if};
use rug::Float;
use rug::float::{Constant, Round::Nearest};
use std::cmp::Ordering;
use std::f64::consts::PI;

/// Adds terms, each of which is the last times `ratio` of its index, until they are negligible.
fn series(first: Float, ratio: impl Fn(Float, u32) -> Float) -> Float {
    let (mut sum, mut term) = (first.clone(), first);
    for k in 1.. {
        term = ratio(term, k);
        sum += &term;
        if term.as_abs().le(&(sum.clone().abs() >> sum.prec())) {
            break;
        }
    }
    sum
}

/// For a positive x. Where x exceeds the precision, the asymptotic series reaches that while its terms fall by halves.
fn modified_of_size(order: u32, x: &Float) -> Float {
    if *x < x.prec() {
        let (half, one) = (x.clone() / 2u8, Float::with_val(x.prec(), 1));
        let square = half.clone().square();
        return series(if order == 0 { one } else { half }, |term, k| term * &square / k / (k + order));
    }
    scaled_by_hankel(order, x) * x.clone().exp()
}

fn scaled_by_hankel(order: u32, x: &Float) -> Float {
    let numerator = |k: u32| i64::from(2 * k - 1).pow(2) - i64::from(4 * order);
    let sum = series(Float::with_val(x.prec(), 1), |term, k| term * numerator(k) / (8 * k) / x);
    sum / (Float::with_val(x.prec(), Constant::Pi) * 2u8 * x).sqrt()
}

/// Iₙ(x)·e⁻ˣ, for the order 0 or 1 and an x that far exceeds the precision.
pub fn scaled_modified(order: u32, x: &mut Float) -> Ordering {
    if x.is_infinite() { exactly(x, 0.0) } else { by_approximation(x, |x| scaled_by_hankel(order, x)) }
}

/// Iₙ(x), for the order 0 or 1.
pub fn modified(order: u32, x: &mut Float) -> Ordering {
    let is_negative = order == 1 && x.is_sign_negative();
    x.abs_mut();
    let side = match x.is_normal() {
        true => by_approximation(x, |x| modified_of_size(order, x)),
        false if x.is_zero() => exactly(x, (1 - order).into()),
        false => Ordering::Equal,
    };
    negated_if(is_negative, x, side)
}

/// MPFR takes seconds for some arguments of a greater order.
const GREATEST_ORDER: u32 = 1024;

/// Replaces the order by Jₙ(x) or Yₙ(x), or by NaN if it is no such integer.
pub fn of_order(n: &mut Float, x: &Float, is_second_kind: bool) -> Ordering {
    let order = n.to_i32_saturating().filter(|&order| *n == order && order.unsigned_abs() <= GREATEST_ORDER);
    *n = Float::with_val(n.prec().max(x.prec()), x);
    let Some(order) = order else { return exactly(n, f64::NAN) };
    // Between the order and its square, MPFR sums a series in as many bits as x is large.
    let gap = f64::from(order.abs()).max(128.0)..f64::from(order).powi(2);
    let side = if gap.contains(&if is_second_kind { x.to_f64() } else { x.to_f64().abs() }) {
        by_approximation(n, |x| by_recurrence(order.abs(), x, is_second_kind))
    } else if is_second_kind {
        n.yn_round(order.abs(), Nearest)
    } else {
        n.jn_round(order.abs(), Nearest)
    };
    // It does the same for a negative order, however large x is.
    negated_if(order < 0 && order % 2 != 0, n, side)
}

/// From the orders 0 and 1, which is stable below x. Twice the bits leave enough next to a zero.
fn by_recurrence(order: i32, x: &Float, is_second_kind: bool) -> Float {
    let x = Float::with_val(2 * x.prec(), x);
    let [mut last, mut this] = [0, 1].map(|n| if is_second_kind { x.clone().yn(n) } else { x.clone().jn(n) });
    for k in 1..order {
        (last, this) = (this.clone(), this * (2 * k) / &x - last);
    }
    this
}

// The same in doubles.

pub fn modified_in_doubles(order: u8, x: f64) -> f64 {
    let (size, order) = (x.abs().min(720.0), f64::from(order));
    let horner =
        |terms: u8, ratio: &dyn Fn(f64) -> f64| (1..=terms).rev().fold(1.0, |sum, k| 1.0 + sum * ratio(k.into()));
    let value = if size < 24.0 {
        horner(48, &|k| size * size / (4.0 * k * (k + order))) * (size / 2.0).powf(order)
    } else {
        let (sum, half) =
            (horner(24, &|k| ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k * size)), (size / 2.0).exp());
        sum * half / (2.0 * PI * size).sqrt() * half
    };
    if x.is_nan() { x } else { value * x.signum().powf(order) }
}

/// One of J₀, J₁, Y₀ and Y₁.
#[derive(Clone, Copy)]
pub struct Cylinder {
    pub order: u8,
    pub is_second_kind: bool,
}

impl Cylinder {
    /// From here on, four terms of each of Hankel's series are enough.
    const LARGE: f64 = 512.0;

    pub fn exactly(self, x: &mut Float) -> Ordering {
        if self.is_second_kind {
            x.yn_round(self.order.into(), Nearest)
        } else {
            x.jn_round(self.order.into(), Nearest)
        }
    }

    /// The library's error is a few last bits of the function's envelope, except that it takes care of large arguments.
    fn at(self, x: f64) -> f64 {
        let value =
            [[libm::j0, libm::j1], [libm::y0, libm::y1]][usize::from(self.is_second_kind)][usize::from(self.order)](x);
        let is_doubtful = x.abs() > 0.5 && value.abs() * x.abs().sqrt() * x.abs().max(16.0) < 1.0 / 16.0;
        if is_doubtful || !x.is_normal() { near_a_zero(x, |x| self.exactly(x)) } else { value }
    }

    /// NaN where that would cancel.
    fn by_hankel(self, x: f64, sine: f64, cosine: f64) -> f64 {
        let (mut term, mut sums) = (1.0, [1.0, 0.0]);
        for k in 1..8 {
            term *= (f64::from(4 * self.order) - f64::from(2 * k - 1u8).powi(2)) / f64::from(8 * k) * x.abs().recip();
            sums[usize::from(k % 2)] += if k & 2 == 0 { term } else { -term };
        }
        let sine = sine * x.signum();
        // These are the cosine and the sine of the phase, times √2.
        let (a, b) = if self.order == 0 { (cosine + sine, sine - cosine) } else { (sine - cosine, -sine - cosine) };
        let wave = if self.is_second_kind { sums[0] * b + sums[1] * a } else { sums[0] * a - sums[1] * b };
        let sign = if self.order == 1 { x.signum() } else { 1.0 };
        if wave.abs() < 1.0 / 128.0 { f64::NAN } else { sign * wave / (PI * x.abs()).sqrt() }
    }

    pub fn in_doubles(self, column: &mut [f64]) {
        let is_large = |x: &f64| (Self::LARGE..f64::INFINITY).contains(&if self.is_second_kind { *x } else { x.abs() });
        if self.is_second_kind && column.iter().all(|&x| x < 0.0) {
            column.fill(f64::NAN);
        } else if column.iter().all(is_large) {
            turning(column, move |x| self.at(x), move |x, sine, cosine| self.by_hankel(x, sine, cosine));
        } else {
            analytic(column, move |x| self.at(x));
        }
    }
}
