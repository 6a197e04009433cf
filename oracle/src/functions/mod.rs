//! The real functions that a formula can call. A row has all that is known of one: its correctly rounded value by MPFR,
//! and the prefilter's approximation in doubles, on this processor and in CUDA C.

mod bessel;
pub(crate) mod columns;
pub(crate) mod doubles;
mod enclosure;
mod error_function;
mod lgamma;
mod lgamma_zero;

pub(crate) use bessel::scaled_modified;
use bessel::{Cylinder, modified, modified_in_doubles, of_order};
use columns::{analytic, each, each_pair, monotone, periodic};
use doubles::{acosh, atanh, gamma, gamma_sign, hypot, is_integer, lgamma, remainder, sinpi};
use error_function::{erfcinv, erfcinv_in_doubles, erfcx, erfcx_in_doubles, erfinv, erfinv_in_doubles};
use error_function::{normcdf, normcdf_in_doubles, normcdfinv, normcdfinv_in_doubles};
use lanesmith::constant::{Bindings, NamedNumber};
use lanesmith::syntax::{Call, Expr};
use lanesmith::types::Rounding;
use rug::Float;
use rug::float::{Constant, Round::Nearest};
use rug::ops::{AssignRound, PowAssignRound};
use std::cmp::Ordering;
use std::f64::consts::PI;

/// Replaces the first argument by the result, and says which way that was rounded.
#[derive(Clone, Copy)]
pub enum Mpfr {
    Unary(fn(&mut Float) -> Ordering),
    Binary(fn(&mut Float, &Float) -> Ordering),
    Test(fn(&Float) -> bool),
}

/// Replaces the column of first arguments by the results. The other column has the second arguments, if there are any.
type Doubles = fn(&mut [f64], &[f64]);

/// Where a function has its least and its greatest value on an interval.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extrema {
    AtEndsOrZero,
    /// Its ends tell only of an interval in which no turn shows at the working precision.
    Anywhere,
}

pub struct Function {
    pub name: &'static str,
    pub mpfr: Mpfr,
    /// In doubles, and as CUDA C in which `$1` and `$2` are the arguments. Without them MPFR judges each input.
    pub prefilter: Option<(Doubles, &'static str)>,
    pub extrema: Extrema,
    /// Its results in doubles are not rounded.
    pub is_exact: bool,
    /// It jumps from one integer to the next.
    pub is_step: bool,
    /// It takes MPFR ten to a hundred times as long as the others.
    is_slow: bool,
}

const fn row(name: &'static str, mpfr: Mpfr, doubles: Doubles, cuda: &'static str) -> Function {
    Function { prefilter: Some((doubles, cuda)), ..mpfr_only(name, mpfr) }
}

const fn mpfr_only(name: &'static str, mpfr: Mpfr) -> Function {
    let (extrema, is_exact) = (Extrema::AtEndsOrZero, matches!(mpfr, Mpfr::Test(_)));
    Function { name, mpfr, prefilter: None, extrema, is_exact, is_step: false, is_slow: false }
}

macro_rules! rounded {
    ($method:ident) => {
        Mpfr::Unary(|x| x.$method(Nearest))
    };
}

macro_rules! rounded2 {
    ($method:ident) => {
        Mpfr::Binary(|x, y| x.$method(y, Nearest))
    };
}

macro_rules! exact {
    ($method:ident) => {
        Mpfr::Unary(|x| exactly(x, Float::$method))
    };
}

macro_rules! cylinder {
    ($name:literal, $order:literal, $is_second_kind:literal) => {{
        const IT: Cylinder = Cylinder { order: $order, is_second_kind: $is_second_kind };
        let cuda = concat!("cylinder(", $order, ", ", $is_second_kind, ", $1)");
        row($name, Mpfr::Unary(|x| IT.exactly(x)), |x, _| IT.in_doubles(x), cuda).oscillating().slow()
    }};
}

static FUNCTIONS: &[Function] = &[
    row("abs", exact!(abs_mut), |x, _| each(x, f64::abs), "fabs($1)").exact(),
    row("floor", exact!(floor_mut), |x, _| each(x, f64::floor), "floor($1)").step(),
    row("ceil", exact!(ceil_mut), |x, _| each(x, f64::ceil), "ceil($1)").step(),
    row("trunc", exact!(trunc_mut), |x, _| each(x, f64::trunc), "trunc($1)").step(),
    row("round", exact!(round_mut), |x, _| each(x, f64::round), "round($1)").step(),
    row("rint", exact!(round_even_mut), |x, _| each(x, f64::round_ties_even), "rint($1)").step(),
    row("sqrt", rounded!(sqrt_round), |x, _| each(x, f64::sqrt), "sqrt($1)"),
    row("rsqrt", Mpfr::Unary(rsqrt), |x, _| monotone(x, |x| 1.0 / x.sqrt()), "1 / sqrt($1)"),
    row("cbrt", rounded!(cbrt_round), |x, _| monotone(x, f64::cbrt), "cbrt($1)"),
    row("rcbrt", Mpfr::Unary(|x| x.root_i_round(-3, Nearest)), |x, _| monotone(x, |x| 1.0 / x.cbrt()), "1 / cbrt($1)"),
    row("exp", rounded!(exp_round), |x, _| monotone(x, f64::exp), "exp($1)"),
    row("exp2", rounded!(exp2_round), |x, _| monotone(x, f64::exp2), "exp2($1)"),
    row("exp10", rounded!(exp10_round), |x, _| monotone(x, |x| 10f64.powf(x)), "exp10($1)"),
    row("expm1", rounded!(exp_m1_round), |x, _| monotone(x, f64::exp_m1), "expm1($1)"),
    row("ln", rounded!(ln_round), |x, _| monotone(x, f64::ln), "log($1)"),
    row("log", rounded!(ln_round), |x, _| monotone(x, f64::ln), "log($1)"),
    row("log2", rounded!(log2_round), |x, _| monotone(x, f64::log2), "log2($1)"),
    row("log10", rounded!(log10_round), |x, _| monotone(x, f64::log10), "log10($1)"),
    row("ln1p", rounded!(ln_1p_round), |x, _| monotone(x, f64::ln_1p), "log1p($1)"),
    row("sin", rounded!(sin_round), |x, _| periodic(x, f64::sin, |sin, _| sin), "sin($1)").oscillating(),
    row("cos", rounded!(cos_round), |x, _| periodic(x, f64::cos, |_, cos| cos), "cos($1)").oscillating(),
    row("tan", rounded!(tan_round), |x, _| periodic(x, f64::tan, |sin, cos| sin / cos), "tan($1)").oscillating(),
    row("asin", rounded!(asin_round), |x, _| monotone(x, libm::asin), "asin($1)"),
    row("acos", rounded!(acos_round), |x, _| monotone(x, libm::acos), "acos($1)"),
    row("atan", rounded!(atan_round), |x, _| monotone(x, libm::atan), "atan($1)"),
    row("sinpi", rounded!(sin_pi_round), |x, _| analytic(x, |x| sinpi(x, 0)), "shifted_sinpi($1, 0)").oscillating(),
    row("cospi", rounded!(cos_pi_round), |x, _| analytic(x, |x| sinpi(x, 1)), "shifted_sinpi($1, 1)").oscillating(),
    row("tanpi", rounded!(tan_pi_round), |x, _| analytic(x, doubles::tanpi), CUDA_TANPI).oscillating(),
    row("asinpi", rounded!(asin_pi_round), |x, _| monotone(x, |x| libm::asin(x) / PI), "asin($1) / PI"),
    row("acospi", rounded!(acos_pi_round), |x, _| monotone(x, |x| libm::acos(x) / PI), "acos($1) / PI"),
    row("atanpi", rounded!(atan_pi_round), |x, _| monotone(x, |x| libm::atan(x) / PI), "atan($1) / PI"),
    row("sinh", rounded!(sinh_round), |x, _| monotone(x, libm::sinh), "sinh($1)"),
    row("cosh", rounded!(cosh_round), |x, _| monotone(x, libm::cosh), "cosh($1)"),
    row("tanh", rounded!(tanh_round), |x, _| monotone(x, libm::tanh), "tanh($1)"),
    row("asinh", rounded!(asinh_round), |x, _| monotone(x, libm::asinh), "asinh($1)"),
    row("acosh", rounded!(acosh_round), |x, _| monotone(x, acosh), "acosh($1)"),
    row("atanh", rounded!(atanh_round), |x, _| monotone(x, atanh), "atanh($1)"),
    row("erf", rounded!(erf_round), |x, _| monotone(x, libm::erf), "erf($1)").slow(),
    row("erfc", rounded!(erfc_round), |x, _| monotone(x, libm::erfc), "erfc($1)").slow(),
    row("erfcx", Mpfr::Unary(erfcx), |x, _| monotone(x, erfcx_in_doubles), "erfcx($1)").slow(),
    row("erfinv", Mpfr::Unary(erfinv), |x, _| monotone(x, erfinv_in_doubles), "erfinv($1)").slow(),
    row("erfcinv", Mpfr::Unary(erfcinv), |x, _| monotone(x, erfcinv_in_doubles), "erfcinv($1) + 0").slow(),
    row("normcdf", Mpfr::Unary(normcdf), |x, _| monotone(x, normcdf_in_doubles), "normcdf($1)").slow(),
    row("normcdfinv", Mpfr::Unary(normcdfinv), |x, _| monotone(x, normcdfinv_in_doubles), "normcdfinv($1) + 0").slow(),
    cylinder!("j0", 0, false),
    cylinder!("j1", 1, false),
    cylinder!("y0", 0, true),
    cylinder!("y1", 1, true),
    mpfr_only("jn", Mpfr::Binary(|n, x| of_order(n, x, false))).oscillating().slow(),
    mpfr_only("yn", Mpfr::Binary(|n, x| of_order(n, x, true))).oscillating().slow(),
    row("i0", Mpfr::Unary(|x| modified(0, x)), |x, _| monotone(x, |x| modified_in_doubles(0, x)), CUDA_I0).slow(),
    row("i1", Mpfr::Unary(|x| modified(1, x)), |x, _| monotone(x, |x| modified_in_doubles(1, x)), CUDA_I1).slow(),
    row("gamma", rounded!(gamma_round), |x, _| analytic(x, gamma), CUDA_GAMMA).oscillating().slow(),
    row("lgamma", Mpfr::Unary(lgamma::ln_abs_gamma), |x, _| analytic(x, lgamma), "lgamma($1)").oscillating().slow(),
    row("gamma_sign", Mpfr::Unary(sign_of_gamma), |x, _| each(x, gamma_sign), "gamma_sign($1)").oscillating().exact(),
    mpfr_only("lgamma_zero", Mpfr::Unary(|j| j.assign_round(lgamma_zero::nth(j), Nearest))).oscillating(),
    row("digamma", rounded!(digamma_round), |x, _| analytic(x, doubles::digamma), "digamma($1)").oscillating().slow(),
    mpfr_only("zeta", rounded!(zeta_round)).oscillating(),
    mpfr_only("root", Mpfr::Binary(|x, n| x.root_i_round(n.to_i32_saturating().unwrap_or(0), Nearest))),
    row("pow", rounded2!(pow_assign_round), columns::power, "pow($1, $2)"),
    row("atan2", rounded2!(atan2_round), |y, x| each_pair(y, x, libm::atan2), "atan2($1, $2)"),
    row("atan2pi", rounded2!(atan2_pi_round), |y, x| each_pair(y, x, doubles::atan2pi), "atan2($1, $2) / PI"),
    row("hypot", rounded2!(hypot_round), |x, y| each_pair(x, y, hypot), "hypot($1, $2)"),
    row("remainder", rounded2!(remainder_round), |x, y| each_pair(x, y, remainder), "remainder($1, $2)")
        .oscillating()
        .exact(),
    row("min", rounded2!(min_round), |x, y| each_pair(x, y, f64::min), "fmin($1, $2)").exact(),
    row("max", rounded2!(max_round), |x, y| each_pair(x, y, f64::max), "fmax($1, $2)").exact(),
    row("copysign", Mpfr::Binary(copysign), |x, y| each_pair(x, y, f64::copysign), "copysign($1, $2)").exact(),
    row("is_nan", Mpfr::Test(Float::is_nan), |x, _| test(x, f64::is_nan), "$1 != $1"),
    row("is_infinite", Mpfr::Test(Float::is_infinite), |x, _| test(x, f64::is_infinite), "fabs($1) == INFINITE"),
    row("is_finite", Mpfr::Test(Float::is_finite), |x, _| test(x, f64::is_finite), "fabs($1) < INFINITE"),
    row("is_integer", Mpfr::Test(Float::is_integer), |x, _| test(x, is_integer), CUDA_IS_INTEGER),
    row("is_negative", Mpfr::Test(Float::is_sign_negative), |x, _| test(x, f64::is_sign_negative), "BITS($1) < 0"),
];

const CUDA_TANPI: &str = "shifted_sinpi($1, 0) / shifted_sinpi($1, 1)";
/// A result that underflows still has a sign.
const CUDA_GAMMA: &str = "copysign(tgamma($1), gamma_sign($1))";
const CUDA_I0: &str = "isinf($1) ? INFINITE : cyl_bessel_i0($1)";
const CUDA_I1: &str = "isinf($1) ? $1 : cyl_bessel_i1($1)";
const CUDA_IS_INTEGER: &str = "fabs($1) < INFINITE && $1 == trunc($1)";

impl Function {
    const fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    const fn step(self) -> Self {
        Self { is_step: true, ..self.exact() }
    }

    const fn oscillating(self) -> Self {
        Self { extrema: Extrema::Anywhere, ..self }
    }

    const fn slow(self) -> Self {
        Self { is_slow: true, ..self }
    }

    /// The one that a call means, if it has as many arguments. `round_integer` is that of the entry's rounding mode.
    pub fn of(call: &Call, bindings: &Bindings) -> Option<&'static Self> {
        let name = match call.name.as_str() {
            "round_integer" => match bindings.rounding() {
                Some(Rounding::Rte) => "rint",
                Some(Rounding::Rtp) => "ceil",
                Some(Rounding::Rtn) => "floor",
                _ => "trunc",
            },
            name => name,
        };
        Self::named(name, call.args.len())
    }

    pub fn named(name: &str, arguments: usize) -> Option<&'static Self> {
        let arity = |function: &Self| if let Mpfr::Binary(_) = function.mpfr { 2 } else { 1 };
        FUNCTIONS.iter().find(|it| it.name == name && arity(it) == arguments)
    }

    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        FUNCTIONS.iter().map(|it| it.name).chain(["round_integer"])
    }
}

/// Whether formulas have such a function of real numbers.
pub fn has_function(name: &str, arity: usize) -> bool {
    Function::named(name, arity).is_some()
}

/// One such function of exact arguments, rounded to nearest. A test gives 1 or 0.
pub fn apply(name: &str, args: &[&Float], precision: u32) -> Option<Float> {
    let function = Function::named(name, args.len())?;
    let mut x = Float::with_val(precision.max(args[0].prec()), args[0]);
    let rounding = match function.mpfr {
        Mpfr::Unary(unary) => unary(&mut x),
        Mpfr::Binary(binary) => binary(&mut x, args[1]),
        Mpfr::Test(test) => x.assign_round(u8::from(test(args[0])), Nearest),
    };
    if rounding != Ordering::Equal && x.prec() > precision && x.is_normal() {
        crate::number::mark_inexact(&mut x, rounding);
    }
    x.set_prec(precision);
    Some(x)
}

/// Whether a formula has one of the functions that take MPFR long.
pub fn is_slow(formula: &Expr) -> bool {
    let mut words = formula.span.text().split(|c: char| !c.is_ascii_alphanumeric());
    words.any(is_slow_function)
}

pub(crate) fn is_slow_function(name: &str) -> bool {
    FUNCTIONS.iter().any(|it| it.is_slow && it.name == name)
}

/// Replaces the argument 1 by a named number.
pub fn named_number(number: NamedNumber, x: &mut Float) -> Ordering {
    match number {
        NamedNumber::Pi => x.assign_round(Constant::Pi, Nearest),
        NamedNumber::Tau => {
            let rounding = x.assign_round(Constant::Pi, Nearest);
            *x <<= 1;
            rounding
        }
        NamedNumber::E => x.exp_round(Nearest),
        NamedNumber::Inf => x.assign_round(f64::INFINITY, Nearest),
        NamedNumber::Nan => x.assign_round(f64::NAN, Nearest),
    }
}

fn test(column: &mut [f64], holds: impl Fn(f64) -> bool) {
    each(column, move |x| holds(x).into());
}

fn exactly(x: &mut Float, change: impl FnOnce(&mut Float)) -> Ordering {
    change(x);
    Ordering::Equal
}

fn copysign(x: &mut Float, y: &Float) -> Ordering {
    exactly(x, |x| x.copysign_mut(y))
}

/// MPFR gives +∞ for -0.
fn rsqrt(x: &mut Float) -> Ordering {
    if x.is_zero() { x.recip_round(Nearest) } else { x.recip_sqrt_round(Nearest) }
}

fn sign_of_gamma(x: &mut Float) -> Ordering {
    // Γ is negative between an odd negative integer and the next.
    let is_negative =
        x.is_sign_negative() && (x.is_zero() || x.is_finite() && !(x.clone().floor() >> 1u32).is_integer());
    x.assign_round(if is_negative && (x.is_zero() || !x.is_integer()) { -1 } else { 1 }, Nearest)
}
