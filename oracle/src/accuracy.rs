//! Evaluates a formula in intervals of more and more bits, until they are narrow enough.

use crate::number::{is_unbounded, is_vanishing};
use crate::{Evaluator, Value};
use lanesmith::constant::Bindings;
use lanesmith::syntax::Expr;
use lanesmith::types::Scalar;
use lanesmith::{Error, Result};
use rug::Float;

pub const GREATEST_PRECISION: u32 = (1 << 14) - 1;
/// An evaluation has so many more bits than it is thought to need.
const SPARE_BITS: u32 = 24;

/// The precision to try after one that lacked so many bits. If that is unknown, it is doubled at least, and enough
/// for a cancellation of the second order at arguments whose exponents are up to `reach` in size.
pub fn next_precision(precision: u32, lacking: Option<u32>, reach: u32) -> u32 {
    let more =
        lacking.map_or((precision + 1).max(reach.saturating_mul(2)), |bits| (bits + SPARE_BITS).max(precision / 4));
    (precision.saturating_add(more) | 63).min(GREATEST_PRECISION)
}

/// For `next_precision`.
pub fn reach<'x>(arguments: impl IntoIterator<Item = &'x Float>) -> u32 {
    arguments.into_iter().filter_map(Float::get_exp).map(i32::unsigned_abs).max().unwrap_or(0)
}

/// The error of a formula that the greatest precision does not decide.
pub fn undecidable(formula: &Expr) -> Error {
    let error = formula.span.error(format!("{GREATEST_PRECISION} bits do not decide the value of this formula"));
    error.help("a part of it overflows even MPFR, cancels, or jumps here: rewrite it, or restrict the `domain`")
}

/// How many bits an interval lacks for a relative width of 2^-`bits`. `None` if not even its size is known.
fn lacking_bits([low, high]: &[Float; 2], bits: u32) -> Option<u32> {
    if low.is_nan() || low == high {
        return Some(0);
    } else if low.is_sign_negative() != high.is_sign_negative() {
        return None;
    } else if !(low.is_normal() && high.is_normal()) {
        return (is_vanishing(low) && is_vanishing(high) || is_unbounded(low) && is_unbounded(high)).then_some(0);
    }
    let size = low.get_exp()?.min(high.get_exp()?);
    let width = i64::from(Float::with_val(32, high - low).get_exp()?) - i64::from(size) + 1;
    (width <= 0).then(|| (width + i64::from(bits)).max(0) as u32)
}

/// Two numbers that enclose a formula, within 2^-`bits` of each other or else with a zero that hides its value between
/// them. `enclose` evaluates it in intervals, and the first precision that it is given is `precision` or more.
pub(crate) fn narrowed(
    formula: &Expr,
    bits: u32,
    (precision, reach): (&mut u32, u32),
    mut enclose: impl FnMut(u32) -> Result<Value>,
) -> Result<[Float; 2]> {
    *precision = (*precision).max((bits + SPARE_BITS) | 63);
    loop {
        let ends = enclose(*precision).and_then(|value| value.first_choice().ends(&formula.span));
        let lacking = ends.as_ref().ok().and_then(|ends| lacking_bits(ends, bits));
        let is_tiny = |end: &Float| end.is_zero() || end.get_exp().is_some_and(|it| it < -(*precision as i32) / 8);
        match ends {
            Ok(ends) if lacking == Some(0) => return Ok(ends),
            Err(error) if !crate::formula::is_undecided(&error) => return Err(error),
            _ if *precision < GREATEST_PRECISION => *precision = next_precision(*precision, lacking, reach),
            Ok(ends) if ends[0] <= 0 && ends[1] >= 0 && ends.iter().all(is_tiny) => return Ok(ends),
            _ => return Err(undecidable(formula)),
        }
    }
}

/// The number that such an enclosure stands for.
pub(crate) fn value_between([low, high]: [Float; 2]) -> Float {
    if low.is_sign_negative() != high.is_sign_negative() && !low.is_nan() {
        Float::new(2)
    } else if low.is_normal() && high.is_normal() {
        crate::formula::middle(&[low, high])
    } else if low.is_normal() {
        high
    } else {
        low
    }
}

pub(crate) fn enclosure(
    formula: &Expr,
    bindings: &Bindings,
    result: Scalar,
    variables: &[(&str, Float)],
    bits: u32,
) -> Result<[Float; 2]> {
    narrowed(formula, bits, (&mut 0, reach(variables.iter().map(|it| &it.1))), |precision| {
        let variables = variables.iter().map(|(name, value)| (*name, Value::Number(value.clone())));
        Evaluator::new(bindings, result, precision, variables.collect()).enclosing().expr(formula)
    })
}

/// The value of a formula at exact arguments of any precision, with a relative error below 2^-`bits`.
///
/// It is NaN if the formula has no value, an infinity or a zero of the right sign beyond MPFR's range, and +0 if it
/// cannot be told from 0. It takes no limits.
pub fn accurate_value(
    formula: &Expr,
    bindings: &Bindings,
    result: Scalar,
    variables: &[(&str, Float)],
    bits: u32,
) -> Result<Float> {
    enclosure(formula, bindings, result, variables, bits).map(value_between)
}
