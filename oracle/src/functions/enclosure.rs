//! Rounds the functions that MPFR lacks, from an approximation whose error is known or from the function's inverse.

use rug::Float;
use rug::float::Round::Nearest;
use rug::ops::{AssignRound, NegAssign};
use std::cmp::Ordering;

/// An approximation may lose so many of its working bits.
pub const LOST_BITS: u32 = 32;

/// Replaces x by a value that is no float, by Ziv's method: `approximate` works in more and more bits, until its error
/// cannot change the side on which the rounded value lies.
pub fn by_approximation(x: &mut Float, approximate: impl Fn(&Float) -> Float) -> Ordering {
    let mut precision = x.prec() + 2 * LOST_BITS;
    loop {
        let value = approximate(&Float::with_val(precision, &*x));
        let (rounded, side) = Float::with_val_round(x.prec(), &value, Nearest);
        if !value.is_normal() {
            // It has left MPFR's range.
            *x = rounded;
            return if value.is_zero() { Ordering::Less } else { Ordering::Greater };
        } else if (value.clone() - &rounded).abs() > value.abs() >> (precision - LOST_BITS) {
            *x = rounded;
            return side;
        }
        precision *= 2;
    }
}

/// Replaces x by a number of as many bits that is exact.
pub fn exactly(x: &mut Float, value: f64) -> Ordering {
    x.assign_round(value, Nearest)
}

/// Changes the sign of a rounded number, and so the side on which it lies.
pub fn negated_if(is_negative: bool, x: &mut Float, side: Ordering) -> Ordering {
    if is_negative {
        x.neg_assign();
    }
    if is_negative { side.reverse() } else { side }
}

/// How a function's value at y compares with `value`, exactly.
pub fn compare(function: impl Fn(&mut Float) -> Ordering, y: &Float, value: &Float) -> Ordering {
    let mut image = Float::with_val(y.prec().max(value.prec()), y);
    let rounding = function(&mut image);
    image.partial_cmp(value).unwrap_or(Ordering::Equal).then(rounding.reverse())
}

/// Gives the root of `side`, which says exactly whether a number is below it or above it, or else the number before it.
/// The estimate must be right but for its last few bits. Both neighbours of the root are checked.
pub fn by_sides(mut estimate: Float, side: impl Fn(&Float) -> Ordering) -> (Float, Ordering) {
    let first = side(&estimate);
    loop {
        let mut next = estimate.clone();
        match first {
            Ordering::Equal => return (estimate, first),
            Ordering::Less => next.next_up(),
            Ordering::Greater => next.next_down(),
        }
        if side(&next) != first {
            return (estimate, first);
        }
        estimate = next;
    }
}
