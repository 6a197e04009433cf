//! The numbers at which a function is looked at.

use anyhow::Result;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use lanesmith_verify::inputs::ordinal;

/// The binades that have eight numbers each, and those that have one. Of the others, every sixteenth has one.
const DENSE: std::ops::Range<i32> = -6..10;
const MODERATE: std::ops::Range<i32> = -70..70;

pub fn rank(format: Scalar, x: f64) -> i128 {
    ordinal::rank(format, format.encode(x))
}

pub fn at_rank(format: Scalar, rank: i128) -> f64 {
    format.decode(ordinal::at(format, rank))
}

pub fn step(format: Scalar, x: f64, distance: i128) -> f64 {
    at_rank(format, rank(format, x) + distance)
}

/// Short numbers of both signs, from zero to infinity.
pub fn base(format: Scalar) -> Vec<f64> {
    let least = format.min_exponent() - format.mantissa_bits() as i32;
    let mut sizes = vec![0.0, format.decode(format.max_bits()), f64::INFINITY];
    for exponent in least..=format.max_exponent() {
        let is_at_an_end =
            [least, format.min_exponent(), format.max_exponent()].iter().any(|it| it.abs_diff(exponent) < 3);
        let count = if DENSE.contains(&exponent) {
            8
        } else {
            i32::from(MODERATE.contains(&exponent) || exponent % 16 == 0 || is_at_an_end)
        };
        sizes.extend((0..count).map(|eighths| pow2(exponent) * (1.0 + f64::from(eighths) / 8.0)));
    }
    sorted(sizes.iter().flat_map(|&size| [size, -size]).collect())
}

/// A number, its neighbours, and short numbers at ever greater distances from it.
pub fn around(format: Scalar, x: f64) -> Vec<f64> {
    let mut all = Vec::from_iter((-2..=2).map(|distance| step(format, x, distance)));
    let depths = (3..12).chain((12..format.mantissa_bits() as i32).step_by(3)).filter(|_| x.is_normal());
    for unit in depths.map(|depth| pow2(x.abs().log2().floor() as i32 - depth)) {
        all.extend([-1.0, 1.0].map(|side| format.decode(format.encode(((x / unit).round() + side) * unit))));
    }
    all
}

pub fn sorted(mut all: Vec<f64>) -> Vec<f64> {
    all.sort_by(f64::total_cmp);
    all.dedup_by(|a, b| a.total_cmp(b).is_eq());
    all
}

/// A number between two, with all its bits, since the short ones may be special. That of their negatives is its negative.
pub fn probe(format: Scalar, low: f64, high: f64) -> Option<f64> {
    let [near, far] = if high <= 0.0 { [high, low] } else { [low, high] }.map(|it| rank(format, it));
    let part = 0.3 + 0.4 * fastrand::Rng::with_seed(low.abs().min(high.abs()).to_bits()).f64();
    let distance = ((far - near).abs() as f64 * part) as i128 | 1;
    (distance < (far - near).abs()).then(|| at_rank(format, near + distance * (far - near).signum()))
}

/// The last number from `inside` toward `outside` that passes a test, and the next.
pub fn boundary(
    format: Scalar,
    inside: f64,
    outside: f64,
    mut test: impl FnMut(f64) -> Result<bool>,
) -> Result<[f64; 2]> {
    let mut ends = [inside, outside].map(|it| rank(format, it));
    while ends[0].abs_diff(ends[1]) > 1 {
        let middle = ends[0].midpoint(ends[1]);
        ends[usize::from(!test(at_rank(format, middle))?)] = middle;
    }
    Ok(ends.map(|it| at_rank(format, it)))
}

/// How often arguments are taken to lie near x, up to a factor: mostly within ±16, and a tenth of them small.
pub fn density(x: f64) -> f64 {
    let small = if (pow2(-10)..1.0).contains(&x.abs()) { 0.1 / x.abs() } else { 0.0 };
    small + (1.0 + (x / 8.0).powi(2)).powi(-2)
}
