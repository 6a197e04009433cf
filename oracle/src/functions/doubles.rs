//! The functions in doubles that no library has, or has too slowly or without the right special values.

use lanesmith::types::Scalar;
use rug::Float;
use std::cmp::Ordering;
use std::f64::consts::PI;

/// The squares of floats neither overflow nor underflow, and other values take the library's function.
#[inline(always)]
pub fn hypot(x: f64, y: f64) -> f64 {
    let sum = x * x + y * y;
    if (1e-100..1e100).contains(&sum) { sum.sqrt() } else { libm::hypot(x, y) }
}

/// Whether `quotient` times y is exact: y is a power of two, or has a half's 11 bits and leaves the others to it.
#[inline(always)]
fn multiplies_exactly(quotient: f64, y: f64) -> bool {
    let is_short = |bits: u32| y.is_normal() && y.to_bits() << (11 + bits) == 0;
    is_short(1) && y.abs() >= 1.0 || is_short(11) && quotient.abs() < (1u64 << 41) as f64 && y.abs() < 1e200
}

/// The library's takes a step for each bit of the quotient.
#[inline(always)]
pub fn fmod(x: f64, y: f64) -> f64 {
    let quotient = (x / y).trunc();
    let rest = x.abs() - (quotient * y).abs();
    if multiplies_exactly(quotient, y) && (rest >= 0.0 || rest.is_nan()) { rest.copysign(x) } else { x % y }
}

/// The library's settles the ties, and any quotient that the division rounded across one.
#[inline(always)]
pub fn remainder(x: f64, y: f64) -> f64 {
    let quotient = (x / y).round_ties_even();
    match x - quotient * y {
        rest if !(multiplies_exactly(quotient, y) && 2.0 * rest.abs() < y.abs()) => libm::remainder(x, y),
        0.0 => 0f64.copysign(x),
        rest => rest,
    }
}

/// The least float of a format that is not below x.
#[inline(always)]
pub fn above(ty: Scalar, x: f64) -> f64 {
    let nearest = ty.encode(x);
    match ty.decode(nearest) {
        value if value < x => ty.decode(if x < 0.0 { nearest - 1 } else { nearest + 1 }),
        value => value,
    }
}

pub fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

pub fn atanh(x: f64) -> f64 {
    if x.abs() > 1.0 { f64::NAN } else { libm::atanh(x) }
}

pub fn atan2pi(y: f64, x: f64) -> f64 {
    libm::atan2(y, x) / PI
}

pub fn tanpi(x: f64) -> f64 {
    sinpi(x, 0) / sinpi(x, 1)
}

/// x as k/2 + r with |r| ≤ 1/4, and from that sin(π·(x + quarter/2)). The reduction is exact.
#[inline(always)]
pub fn sinpi(x: f64, quarter: i64) -> f64 {
    let even = x - 2.0 * (x / 2.0).trunc();
    let k = (2.0 * even).round_ties_even();
    let angle = PI * (even - k / 2.0);
    let turn = k as i64 + quarter;
    let size = match turn & 1 {
        odd if angle == 0.0 => odd as f64,
        0 => angle.sin(),
        _ => angle.cos(),
    };
    match size {
        0.0 if quarter == 0 => 0f64.copysign(x),
        0.0 => 0.0,
        _ if turn & 2 == 0 => size,
        _ => -size,
    }
}

#[inline(always)]
pub fn is_integer(x: f64) -> bool {
    x.is_finite() & (x == x.trunc())
}

#[inline(always)]
fn is_pole(x: f64) -> bool {
    x < 0.0 && x == x.trunc()
}

pub fn lgamma(x: f64) -> f64 {
    if is_pole(x) { f64::INFINITY } else { libm::lgamma(x) }
}

#[inline(always)]
pub fn gamma(x: f64) -> f64 {
    match x {
        172.0.. => f64::INFINITY,
        _ if is_pole(x) => f64::NAN,
        _ => libm::tgamma(x),
    }
}

#[inline(always)]
pub fn gamma_sign(x: f64) -> f64 {
    match x {
        0.0 => x.signum(),
        _ if x > 0.0 || fmod(x.floor(), 2.0) == 0.0 => 1.0,
        _ => -1.0,
    }
}

/// MPFR's value, for an x at which a function's terms cancel in doubles.
pub fn near_a_zero(x: f64, function: impl Fn(&mut Float) -> Ordering) -> f64 {
    let mut value = Float::with_val(f64::MANTISSA_DIGITS, x);
    function(&mut value);
    value.to_f64()
}

pub fn digamma(x: f64) -> f64 {
    /// The Bernoulli numbers, each over its index.
    const SERIES: [f64; 6] = [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0, -691.0 / 32760.0];
    if is_pole(x) || x == 0.0 || !x.is_finite() {
        return if x == 0.0 { -1.0 / x } else { x.sqrt() };
    }
    let (mut y, mut sum) = if x < 0.0 { (1.0 - x, PI / tanpi(x)) } else { (x, 0.0) };
    while y < 16.0 {
        (y, sum) = (y + 1.0, sum + 1.0 / y);
    }
    let value = y.ln() - 0.5 / y - SERIES.iter().rfold(0.0, |rest, it| (rest + it) / (y * y)) - sum;
    if value.abs() * 2048.0 < y.ln() { near_a_zero(x, |x| x.digamma_round(rug::float::Round::Nearest)) } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::functions::{FUNCTIONS, Mpfr};

    fn half(bits: u64) -> f64 {
        Scalar::F16.decode(bits)
    }

    #[test]
    fn the_short_ways_to_a_rest_agree_with_the_library() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1_000_000 {
            let x = [half(rng.u64(..1 << 16)), f32::from_bits(rng.u32(..)).into(), f64::from_bits(rng.u64(..))];
            let (x, y) = (x[rng.usize(..3)], half(rng.u64(..1 << 16) & [0xffff, 0xfc00][rng.usize(..2)]));
            for (got, expected) in [(fmod(x, y), x % y), (remainder(x, y), libm::remainder(x, y))] {
                assert!(got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan(), "{x:e} {y:e}");
            }
        }
    }

    #[test]
    fn the_half_above_is_the_next_one() {
        for bits in 0..0x7c00 {
            let (low, high) = (half(bits), half(bits + 1));
            for between in [low.next_up(), high.next_down()] {
                assert_eq!(
                    [between, -between].map(|x| above(Scalar::F16, x).to_bits()),
                    [high, -low].map(f64::to_bits)
                );
            }
            assert_eq!(above(Scalar::F16, low), low);
        }
    }

    /// One element alone is never interpolated or turned.
    #[test]
    fn a_run_of_floats_has_the_values_of_its_elements() {
        let mut rng = fastrand::Rng::with_seed(1);
        let ordinary = (0..120).map(|_| rng.u32(0x3a00_0000..0x4500_0000) | rng.u32(..2) << 31);
        let starts = Vec::from_iter(
            ordinary
                .chain([128.495f32, 12.5668].map(f32::to_bits))
                .chain((0..512).step_by(5).map(|binade| binade << 23)),
        );
        let unary = FUNCTIONS.iter().filter(|it| matches!(it.mpfr, Mpfr::Unary(_)));
        for (name, function) in unary.filter_map(|it| Some((it.name, it.prefilter?.0))) {
            for start in &starts {
                let inputs = Vec::from_iter((0..2048).map(|at| f64::from(f32::from_bits(start & !2047 | at))));
                let mut column = inputs.clone();
                function(&mut column, &[]);
                for (&x, got) in inputs.iter().zip(column) {
                    let mut alone = [x];
                    function(&mut alone, &[]);
                    let is_same = got.to_bits() == alone[0].to_bits() || got.is_nan() && alone[0].is_nan();
                    let is_near = (got - alone[0]).abs() < alone[0].abs() * 2f64.powi(-42);
                    assert!(is_same || is_near, "{name}({x}) is {got} in a run, and {} alone", alone[0]);
                }
            }
        }
    }
}
