//! The real functions of a formula, in doubles.

use super::columns::{analytic, each, monotone, periodic};
use lanesmith::types::Scalar;
use std::f64::consts::PI;
use std::sync::LazyLock;

/// Each half, in the order of its bits.
pub static HALVES: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1 << 16).map(|bits| Scalar::F16.decode(bits)).collect());

/// Replaces each element by the function of it.
pub fn unary(name: &str) -> Option<fn(&mut [f64])> {
    Some(match name {
        "abs" => |it| each(it, f64::abs),
        "floor" => |it| each(it, f64::floor),
        "ceil" => |it| each(it, f64::ceil),
        "trunc" => |it| each(it, f64::trunc),
        "round" => |it| each(it, f64::round),
        "rint" => |it| each(it, f64::round_ties_even),
        "sqrt" => |it| each(it, f64::sqrt),
        "rsqrt" => |it| monotone(it, |x| 1.0 / x.sqrt()),
        "cbrt" => |it| monotone(it, f64::cbrt),
        "exp" => |it| monotone(it, f64::exp),
        "exp2" => |it| monotone(it, f64::exp2),
        "exp10" => |it| monotone(it, |x| 10f64.powf(x)),
        "expm1" => |it| monotone(it, f64::exp_m1),
        "ln" | "log" => |it| monotone(it, f64::ln),
        "log2" => |it| monotone(it, f64::log2),
        "log10" => |it| monotone(it, f64::log10),
        "ln1p" => |it| monotone(it, f64::ln_1p),
        "sin" => |it| periodic(it, f64::sin, |sine, _| sine),
        "cos" => |it| periodic(it, f64::cos, |_, cosine| cosine),
        "tan" => |it| periodic(it, f64::tan, |sine, cosine| sine / cosine),
        "asin" => |it| monotone(it, libm::asin),
        "acos" => |it| monotone(it, libm::acos),
        "atan" => |it| monotone(it, libm::atan),
        "sinpi" => |it| analytic(it, |x| sinpi(x, 0)),
        "cospi" => |it| analytic(it, |x| sinpi(x, 1)),
        "tanpi" => |it| analytic(it, |x| sinpi(x, 0) / sinpi(x, 1)),
        "asinpi" => |it| monotone(it, |x| libm::asin(x) / PI),
        "acospi" => |it| monotone(it, |x| libm::acos(x) / PI),
        "atanpi" => |it| monotone(it, |x| libm::atan(x) / PI),
        "sinh" => |it| monotone(it, libm::sinh),
        "cosh" => |it| monotone(it, libm::cosh),
        "tanh" => |it| monotone(it, libm::tanh),
        "asinh" => |it| monotone(it, libm::asinh),
        "acosh" => |it| monotone(it, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        "atanh" => |it| monotone(it, |x| if x.abs() > 1.0 { f64::NAN } else { libm::atanh(x) }),
        "erf" => |it| monotone(it, libm::erf),
        "erfc" => |it| monotone(it, libm::erfc),
        "gamma" => |it| analytic(it, gamma),
        "lgamma" => |it| analytic(it, |x| if is_pole(x) { f64::INFINITY } else { libm::lgamma(x) }),
        "gamma_sign" => |it| each(it, gamma_sign),
        "is_nan" => |it| each(it, |x| x.is_nan().into()),
        "is_infinite" => |it| each(it, |x| x.is_infinite().into()),
        "is_finite" => |it| each(it, |x| x.is_finite().into()),
        "is_integer" => |it| each(it, |x| (x.is_finite() & (x == x.trunc())).into()),
        "is_negative" => |it| each(it, |x| x.is_sign_negative().into()),
        _ => return None,
    })
}

/// Whether a function's results are rounded.
pub fn rounds(name: &str) -> bool {
    let is_exact =
        name.starts_with("is_") || ["abs", "floor", "ceil", "trunc", "round", "rint", "gamma_sign"].contains(&name);
    ["pow", "atan2", "atan2pi", "hypot"].contains(&name) || unary(name).is_some() && !is_exact
}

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

/// The least half that is not below x.
#[inline(always)]
pub fn half_above(x: f64) -> f64 {
    let nearest = Scalar::F16.encode(x) as usize;
    match HALVES[nearest] {
        half if half < x => HALVES[if x < 0.0 { nearest - 1 } else { nearest + 1 }],
        half => half,
    }
}

/// x as k/2 + r with |r| ≤ 1/4, and from that sin(π·(x + quarter/2)). The reduction is exact.
#[inline(always)]
fn sinpi(x: f64, quarter: i64) -> f64 {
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
fn is_pole(x: f64) -> bool {
    x < 0.0 && x == x.trunc()
}

#[inline(always)]
fn gamma(x: f64) -> f64 {
    match x {
        172.0.. => f64::INFINITY,
        _ if is_pole(x) => f64::NAN,
        _ => libm::tgamma(x),
    }
}

#[inline(always)]
fn gamma_sign(x: f64) -> f64 {
    match x {
        0.0 => x.signum(),
        _ if x > 0.0 || fmod(x.floor(), 2.0) == 0.0 => 1.0,
        _ => -1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::functions::UNARY;

    #[test]
    fn the_short_ways_to_a_rest_agree_with_the_library() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1_000_000 {
            let x = [HALVES[rng.usize(..1 << 16)], f32::from_bits(rng.u32(..)).into(), f64::from_bits(rng.u64(..))];
            let (x, y) = (x[rng.usize(..3)], HALVES[rng.usize(..1 << 16) & [0xffff, 0xfc00][rng.usize(..2)]]);
            for (got, expected) in [(fmod(x, y), x % y), (remainder(x, y), libm::remainder(x, y))] {
                assert!(got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan(), "{x:e} {y:e}");
            }
        }
    }

    #[test]
    fn the_half_above_is_the_next_one() {
        for bits in 0..0x7c00 {
            let (low, high) = (HALVES[bits], HALVES[bits + 1]);
            for between in [low.next_up(), high.next_down()] {
                assert_eq!(
                    [half_above(between), half_above(-between)].map(f64::to_bits),
                    [high, -low].map(f64::to_bits)
                );
            }
            assert_eq!(half_above(low), low);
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
        for (name, function) in UNARY.iter().filter_map(|(name, _)| Some((name, unary(name)?))) {
            for start in &starts {
                let inputs = Vec::from_iter((0..2048).map(|at| f64::from(f32::from_bits(start & !2047 | at))));
                let mut column = inputs.clone();
                function(&mut column);
                for (&x, got) in inputs.iter().zip(column) {
                    let mut alone = [x];
                    function(&mut alone);
                    let is_same = got.to_bits() == alone[0].to_bits() || got.is_nan() && alone[0].is_nan();
                    let is_near = (got - alone[0]).abs() < alone[0].abs() * 2f64.powi(-42);
                    assert!(is_same || is_near, "{name}({x}) is {got} in a run, and {} alone", alone[0]);
                }
            }
        }
    }
}
