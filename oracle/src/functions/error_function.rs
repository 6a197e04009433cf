//! The relatives of the error function: its inverses, its scaled complement and the normal distribution.

use super::enclosure::{LOST_BITS, by_approximation, by_sides, compare, exactly, negated_if};
use rug::Float;
use rug::float::{Constant, Round::Nearest};
use std::cmp::Ordering;
use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

fn root_of_pi(precision: u32) -> Float {
    Float::with_val(precision, Constant::Pi).sqrt()
}

/// From here on, the continued fraction of erfc is faster than MPFR, which subtracts a series from 1.
fn is_in_tail(x: &Float) -> bool {
    x.to_f64() * x.to_f64().abs() * 16.0 >= f64::from(x.prec())
}

/// Laplace's continued fraction, √π·e^(x²)·erfc x = 1/(x + (1/2)/(x + (2/2)/(x + …))). All its terms are positive, so
/// the value lies between two successive convergents A/B. Those differ by the product of the numerators, over B·B′.
fn by_continued_fraction(x: &Float) -> Float {
    let number = |it: u8| Float::with_val(x.prec(), it);
    // Each holds the one before the last, and the last.
    let (mut a, mut b, mut product) = ([number(0), number(1)], [number(1), x.clone()], Float::with_val(53, 1));
    for k in 1u32.. {
        for pair in [&mut a, &mut b] {
            pair[0] *= k;
            pair[0] >>= 1;
            let addend = pair[1].clone() * x;
            pair[0] += addend;
            pair.swap(0, 1);
        }
        product = (product * k) >> 1;
        let binades = |it: &Float| it.get_exp().map_or(0, i64::from);
        if binades(&a[1]) + binades(&b[0]) - binades(&product) > i64::from(x.prec()) {
            break;
        }
    }
    a[1].clone() / &b[1] / root_of_pi(x.prec())
}

/// e^(x²)·erfc x. Where x² exceeds the precision, the asymptotic series reaches it, and errs by less than a term.
fn scaled_complement(x: &Float) -> Float {
    let square = Float::with_val(2 * x.prec(), x.square_ref());
    if is_in_tail(x) && square < x.prec() {
        return by_continued_fraction(x);
    } else if *x < 0 || square < x.prec() {
        return x.clone().erfc() * Float::with_val(x.prec(), square.exp_ref());
    }
    let (mut sum, mut term, mut odd) = (Float::new(x.prec()), Float::with_val(x.prec(), 1), 1);
    while term.get_exp().is_some_and(|it| it > -(x.prec() as i32)) {
        sum += &term;
        term = term * -odd / &square / 2;
        odd += 2;
    }
    sum / x / root_of_pi(x.prec())
}

pub fn erfcx(x: &mut Float) -> Ordering {
    match x.to_f64() {
        _ if x.is_nan() => Ordering::Equal,
        _ if x.is_zero() => exactly(x, 1.0),
        end if x.is_infinite() => exactly(x, if end > 0.0 { 0.0 } else { f64::INFINITY }),
        _ => by_approximation(x, scaled_complement),
    }
}

pub fn normcdf(x: &mut Float) -> Ordering {
    match x.to_f64() {
        _ if x.is_nan() => Ordering::Equal,
        _ if x.is_zero() => exactly(x, 0.5),
        end if x.is_infinite() => exactly(x, if end > 0.0 { 1.0 } else { 0.0 }),
        // The tail is below the last bit, and may be too far below it to be seen.
        far if far > 0.0 && far * far > f64::from(2 * x.prec()) => exactly(x, 1.0).then(Ordering::Greater),
        _ => by_approximation(x, |x| {
            // The argument's error is magnified by x², which has at most 32 bits before the result underflows.
            let root = Float::with_val(x.prec() + LOST_BITS, 2).sqrt();
            let z = -Float::with_val(root.prec(), x) / root;
            let size = Float::with_val(x.prec(), z.abs_ref());
            if !is_in_tail(&size) {
                return Float::with_val(x.prec(), z.erfc_ref()) / 2;
            }
            let tail = scaled_complement(&size) * (-z.square()).exp() / 2;
            if *x < 0 { tail } else { 1 - tail }
        }),
    }
}

/// The y for which erf y = x, or with `is_tail` erfc y = x, where x is in (0, 1/2]. It has the precision of x.
fn inverse(x: &Float, is_tail: bool) -> (Float, Ordering) {
    let (fraction, exponent) = x.to_f64_exp();
    let start = match is_tail {
        true => Float::with_val(53, inverse_of_tail(fraction.ln() + f64::from(exponent) * std::f64::consts::LN_2)),
        false if exponent < -40 => Float::with_val(53, x / FRAC_2_SQRT_PI),
        false => Float::with_val(53, inverse_of_centre(x.to_f64())),
    };
    // Each step of Newton's method doubles the bits that are right, less those by which the slope varies.
    let (mut y, mut right) = (start, 44);
    while right < x.prec() + 8 {
        right = 2 * right - 2 * y.get_exp().unwrap_or(0).clamp(1, 16).unsigned_abs();
        y.set_prec(right.min(x.prec()) + LOST_BITS);
        let excess = if is_tail { -(y.clone().erfc() - x) } else { y.clone().erf() - x };
        y -= excess * y.clone().square().exp() * root_of_pi(y.prec()) / 2;
    }
    by_sides(Float::with_val(x.prec(), y), |y| match is_tail {
        true => compare(|y| y.erfc_round(Nearest), y, x).reverse(),
        false => compare(|y| y.erf_round(Nearest), y, x),
    })
}

/// No inverse is computed in fewer, unless its argument has fewer.
const FEW_BITS: i32 = 160;

/// Replaces x by the inverse of erf at a number whose size, and 1 less that, are given. The lesser of them is exact.
fn assign_inverse(x: &mut Float, is_negative: bool, size: &Float, tail: &Float) -> Ordering {
    let (y, side) = if size.is_nan() || *tail < 0 {
        return exactly(x, f64::NAN);
    } else if size.is_zero() || tail.is_zero() {
        (size.clone() / tail.clone().abs(), Ordering::Equal)
    } else {
        inverse(if size < tail { size } else { tail }, size >= tail)
    };
    *x = y;
    negated_if(is_negative, x, side)
}

pub fn erfinv(x: &mut Float) -> Ordering {
    let size = x.clone().abs();
    let mut tail = 1u8 - size.clone();
    // The bits that only held a tiny tail beside 1 would cost the result much time, and add nothing to it.
    if let Some(lost) = tail.get_exp().filter(|&it| it < -FEW_BITS).map(i32::unsigned_abs) {
        let needed = (FEW_BITS as u32..tail.prec()).step_by(64).find(|&bits| Float::with_val(bits, &tail) == tail);
        tail.set_prec(needed.map_or(tail.prec(), |it| it.max(tail.prec().saturating_sub(2 * lost))));
    }
    assign_inverse(x, x.is_sign_negative(), &size, &tail)
}

pub fn erfcinv(x: &mut Float) -> Ordering {
    let (size, tail) = ((x.clone() - 1u8).abs(), if *x > 1 { 2 - x.clone() } else { x.clone() });
    assign_inverse(x, *x > 1, &size, &tail)
}

pub fn normcdfinv(x: &mut Float) -> Ordering {
    let of_twice = |x: &Float| {
        let mut y = x.clone() << 1;
        erfcinv(&mut y);
        0 - y * Float::with_val(x.prec(), 2).sqrt()
    };
    if *x == 0.5 {
        exactly(x, 0.0)
    } else if *x > 0 && *x < 1 {
        by_approximation(x, of_twice)
    } else {
        exactly(x, of_twice(x).to_f64())
    }
}

// The same in doubles.

pub fn erfcx_in_doubles(x: f64) -> f64 {
    if x < 20.0 {
        let square = x * x;
        let low = if square < 1000.0 { x.mul_add(x, -square) } else { 0.0 };
        return square.exp() * (1.0 + low) * libm::erfc(x);
    }
    let step = |sum: f64, odd: u8| 1.0 - sum * f64::from(odd) / (2.0 * x * x);
    (1..20).step_by(2).rev().fold(1.0, step) * (FRAC_2_SQRT_PI / 2.0) / x
}

pub fn normcdf_in_doubles(x: f64) -> f64 {
    libm::erfc(-x / SQRT_2) / 2.0
}

/// For an x from 0 to 1/2.
fn inverse_of_centre(x: f64) -> f64 {
    (0..5).fold(x / FRAC_2_SQRT_PI, |y, _| y - (libm::erf(y) - x) * (y * y).exp() / FRAC_2_SQRT_PI)
}

/// The y for which ln erfc y is this, up to ln 1/2. That is concave, so Newton's method closes in from above.
fn inverse_of_tail(logarithm: f64) -> f64 {
    (0..6).fold((-logarithm).sqrt(), |y, _| {
        let scaled = erfcx_in_doubles(y);
        y + (scaled.ln() - y * y - logarithm) * scaled / FRAC_2_SQRT_PI
    })
}

fn inverse_in_doubles(size: f64, tail: f64) -> f64 {
    match tail {
        0.0 => f64::INFINITY,
        _ if size < tail => inverse_of_centre(size),
        _ => inverse_of_tail(tail.ln()),
    }
}

pub fn erfinv_in_doubles(x: f64) -> f64 {
    inverse_in_doubles(x.abs(), 1.0 - x.abs()).copysign(x)
}

pub fn erfcinv_in_doubles(x: f64) -> f64 {
    inverse_in_doubles((1.0 - x).abs(), x.min(2.0 - x)).copysign(1.0 - x)
}

pub fn normcdfinv_in_doubles(x: f64) -> f64 {
    0.0 - SQRT_2 * erfcinv_in_doubles(2.0 * x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tails_round_as_those_of_mpfr_do() {
        for (precision, step) in [24, 63, 127, 400].into_iter().flat_map(|it| (-60..60).map(move |step| (it, step))) {
            let x = Float::with_val(precision, f64::from(step) * 0.43 + 0.1);
            let wide = Float::with_val(1200, &x);
            let normal = (-wide.clone() / Float::with_val(1200, 2).sqrt()).erfc() / 2;
            let scaled = wide.clone().erfc() * wide.square().exp();
            for (function, exact) in [(normcdf as fn(&mut Float) -> Ordering, normal), (erfcx, scaled)] {
                let mut own = x.clone();
                let side = function(&mut own);
                assert_eq!((own, side), Float::with_val_round(precision, exact, Nearest), "at {x}");
            }
        }
    }
}
