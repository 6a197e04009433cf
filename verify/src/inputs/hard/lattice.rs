//! Finds the integer at which a polynomial is nearest to an integer, without trying each: Lefèvre's method.
//!
//! The range is cut into stretches on which the polynomial is nearly a line. The continued fraction of a line's slope
//! leads to its best point in a few steps. Only fractional parts matter, and they are held in units of 2⁻¹²⁸.

use lanesmith::types::Scalar;
use rug::Float;

/// The most stretches of one polynomial.
pub const LINES: i128 = 256;
const NODES: usize = 7;

/// How many floats to either side one polynomial serves. Beyond 2²⁴, its coefficients would need more bits.
pub fn longest_reach(ty: Scalar) -> i128 {
    1 << ty.mantissa_bits().saturating_sub(8).clamp(6, 24)
}

/// Where to interpolate, the middle first.
pub fn nodes(reach: i128) -> [i128; NODES] {
    [0, -3, 3, -2, 2, -1, 1].map(|node| node * (reach / 3))
}

fn fraction(number: &Float) -> u128 {
    (number.clone().fract() << 128u32).to_integer().unwrap_or_default().to_u128_wrapping()
}

/// The k below `length` for which (`start` + k · `slope`) mod `modulus` is least.
fn lowest(mut start: u128, slope: u128, modulus: u128, length: u128) -> u128 {
    // `up` steps raise the value by `rise`, and `down` steps lower it by `fall`. Euclid's algorithm shrinks both.
    let (mut k, (mut up, mut rise), (mut down, mut fall)) = (0, (1u128, slope), (0u128, modulus));
    loop {
        while fall > start {
            if rise == 0 || up >= length || down >= length {
                return k;
            } else if fall > rise {
                let times = ((fall - 1) / rise).min((fall - start).div_ceil(rise));
                (down, fall) = (down.saturating_add(times.saturating_mul(up)), fall - times * rise);
            } else {
                let times = rise / fall;
                (up, rise) = (up.saturating_add(times.saturating_mul(down)), rise - times * fall);
            }
        }
        let times = (start / fall).min((length - 1 - k) / down);
        if times == 0 {
            return k;
        }
        (k, start) = (k + times * down, start - times * fall);
    }
}

/// The best of `length` points from 0 on. The line is raised a little, so that a point just below an integer counts.
fn best_point(start: u128, slope: u128, length: i128) -> i128 {
    // Words of 64 bits divide faster, and do for a short line.
    let (shift, length) = (if length < 1 << 20 { 65 } else { 1 }, length as u128);
    lowest(start.wrapping_add((1 << 126) / length) >> shift, slope >> shift, 1 << (128 - shift), length) as i128
}

pub fn on_line(start: &Float, slope: &Float, length: i128) -> i128 {
    best_point(fraction(start), fraction(slope), length)
}

/// The coefficients of the polynomial through these points, highest first, by Newton's divided differences.
fn interpolated(nodes: [i128; NODES], mut values: [Float; NODES]) -> [u128; NODES] {
    for order in 1..NODES {
        for at in (order..NODES).rev() {
            values[at] = (values[at].clone() - &values[at - 1]) / (nodes[at] - nodes[at - order]) as i64;
        }
    }
    for order in (0..NODES - 1).rev() {
        for at in order..NODES - 1 {
            let product = values[at + 1].clone() * nodes[order] as i64;
            values[at] -= product;
        }
    }
    values.reverse();
    values.each_ref().map(fraction)
}

/// The best point within `reach` of 0, of the polynomial through these points. It is a line for `length` points.
pub fn on_polynomial(nodes: [i128; NODES], values: [Float; NODES], reach: i128, length: i128) -> i128 {
    let coefficients = interpolated(nodes, values);
    let value_and_slope = |k: i128| {
        let step = |sum: u128, term| sum.wrapping_mul(k as u128).wrapping_add(term);
        coefficients.iter().fold((0, 0), |(value, slope), &it| (step(value, it), step(slope, value)))
    };
    let of_stretch = |first: i128| {
        let (middle, slope) = value_and_slope(first + length / 2);
        first + best_point(middle.wrapping_sub(slope.wrapping_mul(length as u128 / 2)), slope, length)
    };
    let points = (-reach..reach).step_by(length as usize).map(of_stretch);
    points.min_by_key(|&k| (value_and_slope(k).0 as i128).unsigned_abs()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_point_is_that_of_trying_all() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let modulus = 2 << rng.u32(..24);
            let (start, slope, length) = (rng.u128(..modulus), rng.u128(..modulus), rng.u128(1..300));
            let value = |k| (start + k * slope) % modulus;
            assert_eq!(Some(lowest(start, slope, modulus, length)), (0..length).min_by_key(|&k| value(k)));
        }
    }
}
