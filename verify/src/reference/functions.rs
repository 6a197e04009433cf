//! The real functions that a formula can call, each correctly rounded by MPFR.

use super::enclose::Course;
use lanesmith::constant::NamedNumber;
use rug::Float;
use rug::float::{Constant, Round::Nearest};
use rug::ops::{AssignRound, PowAssignRound};
use std::cmp::Ordering;

/// Replaces the first argument by the result, and says which way that was rounded.
pub type Unary = fn(&mut Float) -> Ordering;
pub type Binary = fn(&mut Float, &Float) -> Ordering;

macro_rules! rounded {
    ($method:ident) => {
        |x| x.$method(Nearest)
    };
}

macro_rules! exact {
    ($method:ident) => {
        |x| {
            x.$method();
            Ordering::Equal
        }
    };
}

pub const UNARY: &[(&str, Unary)] = &[
    ("abs", exact!(abs_mut)),
    ("floor", exact!(floor_mut)),
    ("ceil", exact!(ceil_mut)),
    ("trunc", exact!(trunc_mut)),
    ("round", exact!(round_mut)),
    ("rint", exact!(round_even_mut)),
    ("sqrt", rounded!(sqrt_round)),
    ("cbrt", rounded!(cbrt_round)),
    ("exp", rounded!(exp_round)),
    ("exp2", rounded!(exp2_round)),
    ("exp10", rounded!(exp10_round)),
    ("expm1", rounded!(exp_m1_round)),
    ("ln", rounded!(ln_round)),
    ("log", rounded!(ln_round)),
    ("log2", rounded!(log2_round)),
    ("log10", rounded!(log10_round)),
    ("ln1p", rounded!(ln_1p_round)),
    ("sin", rounded!(sin_round)),
    ("cos", rounded!(cos_round)),
    ("tan", rounded!(tan_round)),
    ("asin", rounded!(asin_round)),
    ("acos", rounded!(acos_round)),
    ("atan", rounded!(atan_round)),
    ("sinpi", rounded!(sin_pi_round)),
    ("cospi", rounded!(cos_pi_round)),
    ("tanpi", rounded!(tan_pi_round)),
    ("asinpi", rounded!(asin_pi_round)),
    ("acospi", rounded!(acos_pi_round)),
    ("atanpi", rounded!(atan_pi_round)),
    ("sinh", rounded!(sinh_round)),
    ("cosh", rounded!(cosh_round)),
    ("tanh", rounded!(tanh_round)),
    ("asinh", rounded!(asinh_round)),
    ("acosh", rounded!(acosh_round)),
    ("atanh", rounded!(atanh_round)),
    ("erf", rounded!(erf_round)),
    ("erfc", rounded!(erfc_round)),
    ("gamma", rounded!(gamma_round)),
    ("lgamma", |x| x.ln_abs_gamma_round(Nearest).1),
    ("lgamma_zero", |j| j.assign_round(super::lgamma_zero::nth(j), Nearest)),
    ("digamma", rounded!(digamma_round)),
    ("gamma_sign", |x| {
        let sign = x.clone().ln_abs_gamma().1;
        x.assign_round(sign as i32, Nearest)
    }),
    // MPFR gives +∞ for -0.
    ("rsqrt", |x| if x.is_zero() { x.recip_round(Nearest) } else { x.recip_sqrt_round(Nearest) }),
];

pub const BINARY: &[(&str, Binary)] = &[
    ("pow", |x, y| x.pow_assign_round(y, Nearest)),
    ("root", |x, n| x.root_i_round(n.to_i32_saturating().unwrap_or(0), Nearest)),
    ("atan2", |y, x| y.atan2_round(x, Nearest)),
    ("atan2pi", |y, x| y.atan2_pi_round(x, Nearest)),
    ("hypot", |x, y| x.hypot_round(y, Nearest)),
    ("remainder", |x, y| x.remainder_round(y, Nearest)),
    ("min", |x, y| x.min_round(y, Nearest)),
    ("max", |x, y| x.max_round(y, Nearest)),
    ("copysign", |x, y| {
        x.copysign_mut(y);
        Ordering::Equal
    }),
];

pub const TESTS: &[(&str, Test)] = &[
    ("is_nan", Float::is_nan),
    ("is_infinite", Float::is_infinite),
    ("is_finite", Float::is_finite),
    ("is_integer", Float::is_integer),
    ("is_negative", Float::is_sign_negative),
];

/// The function that gives a named number, for the argument 1.
pub fn named_number(number: NamedNumber) -> Unary {
    match number {
        NamedNumber::Pi => |x| x.assign_round(Constant::Pi, Nearest),
        NamedNumber::Tau => |x| {
            let rounding = x.assign_round(Constant::Pi, Nearest);
            *x <<= 1;
            rounding
        },
        NamedNumber::E => rounded!(exp_round),
        NamedNumber::Inf => |x| x.assign_round(f64::INFINITY, Nearest),
        NamedNumber::Nan => |x| x.assign_round(f64::NAN, Nearest),
    }
}

pub fn course(name: &str) -> Course {
    const WAVY: [&str; 12] = [
        "sin",
        "cos",
        "tan",
        "sinpi",
        "cospi",
        "tanpi",
        "gamma",
        "lgamma",
        "lgamma_zero",
        "digamma",
        "gamma_sign",
        "remainder",
    ];
    if WAVY.contains(&name) { Course::Wavy } else { Course::Steady }
}

pub type Test = fn(&Float) -> bool;

pub fn find<F: Copy>(table: &[(&str, F)], name: &str) -> Option<F> {
    table.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
}
