//! Between MPFR's numbers and the bits of a type.

use lanesmith::types::{Rounding, Scalar, Wide};
use rug::{Float, Integer};
use std::cmp::Ordering;

/// No integer of a reference needs more bits, and making one of them could take all memory.
const INTEGER_BITS: i32 = 1 << 14;

/// Exact.
pub fn from_bits(ty: Scalar, bits: u64) -> Float {
    if ty.is_float() { Float::with_val(53, ty.decode(bits)) } else { Float::with_val(64, ty.integer(bits)) }
}

/// Exact.
pub fn from_integer(value: Integer) -> Float {
    Float::with_val(value.significant_bits().max(2), value)
}

pub fn to_integer(value: &Float) -> Option<Integer> {
    (value.is_integer() && value.get_exp() < Some(INTEGER_BITS)).then(|| value.to_integer())?
}

/// The exponent of a unit in the last place of `ty`, at `value`.
pub fn ulp_exponent(ty: Scalar, value: &Float) -> i32 {
    let exponent = value.get_exp().map_or(i32::MIN, |exponent| exponent - 1);
    exponent.clamp(ty.min_exponent(), ty.max_exponent()) - ty.mantissa_bits() as i32
}

/// The bits of `value` in a float format, rounded once.
pub fn round(ty: Scalar, value: &Float, mode: Rounding) -> u64 {
    let negative = value.is_sign_negative();
    if !value.is_normal() {
        return ty.encode(value.to_f64());
    } else if ty.lacks(negative, false) {
        return ty.encode(f64::NAN);
    }
    let away = match mode {
        Rounding::Default | Rounding::Rte => None,
        Rounding::Rtz => Some(false),
        Rounding::Rtp => Some(!negative),
        Rounding::Rtn => Some(negative),
    };
    let unit = ulp_exponent(ty, value);
    let steps = if value.get_exp() > Some(ty.max_exponent() + 1) {
        ty.max_bits() + 1
    } else {
        let mut units = value.clone().abs() >> unit;
        match away {
            None => units.round_even_mut(),
            Some(true) => units.ceil_mut(),
            Some(false) => units.floor_mut(),
        }
        // The leading bit of `units` carries into the exponent field. A format without a zero has no binade below.
        let binades = i64::from(unit + ty.mantissa_bits() as i32 + ty.bias() - 1);
        ((binades << ty.mantissa_bits()) + units.to_f64() as i64).max(0) as u64
    };
    ty.with_sign(if away == Some(false) { steps.min(ty.max_bits()) } else { steps }, negative)
}

/// The words of the nearest number of a wide type, and that number.
pub fn round_wide(wide: Wide, value: &Float) -> (Vec<u64>, Float) {
    match wide {
        _ if !value.is_normal() => (wide.encode(value.to_f64()), value.clone()),
        Wide::DoubleDouble => {
            let (high, precision) = (value.to_f64(), value.prec().max(128));
            let low = Float::with_val(precision, value - high).to_f64();
            (vec![high.to_bits(), low.to_bits()], Float::with_val(precision, high) + low)
        }
        Wide::ScaledDoubleDouble => {
            // The high word may round up to the next power of two.
            let k = Float::with_val(f64::MANTISSA_DIGITS, value).get_exp().expect("it is normal") - 1;
            let (words, nearest) = round_wide(Wide::DoubleDouble, &(value.clone() >> k));
            ([words, vec![f64::from(k).to_bits()]].concat(), nearest << k)
        }
        Wide::BigFloat => {
            let bits = 64 * (wide.words() as u32 - 1);
            let nearest = Float::with_val(bits, value);
            let exponent = nearest.get_exp().expect("it is normal");
            let significand = (nearest.clone().abs() >> exponent << bits).to_integer().expect("it is finite");
            let head = Wide::head(nearest.is_sign_negative(), exponent.into());
            ([vec![head], significand.to_digits(rug::integer::Order::Msf)].concat(), nearest)
        }
    }
}

/// The nearest of the finite numbers from the least to the greatest of a float format. A NaN stays.
pub fn saturated(ty: Scalar, value: Float) -> Float {
    let greatest = ty.decode(ty.max_bits());
    let least = if ty.format().signed { -greatest } else { ty.decode(0) };
    Float::with_val(value.prec().max(53), value).clamp(&least, &greatest)
}

/// The bits of an integer that is in the range of `ty`.
pub fn exactly(ty: Scalar, value: &Float) -> Option<u64> {
    let (min, max) = ty.range();
    Some(ty.wrap(to_integer(value)?.to_i128().filter(|it| (min..=max).contains(it))?))
}

/// Moves an inexact result half a unit toward the true value. It then lies strictly between the same two
/// floats of its old precision as that value, so rounding it to fewer bits is the same as rounding the value.
pub fn mark_inexact(value: &mut Float, rounded: Ordering) {
    value.set_prec(value.prec() + 1);
    if rounded == Ordering::Less { value.next_up() } else { value.next_down() }
}

/// Whether it is 0, or so near the end of MPFR's range that it may be what an underflow has left.
pub(crate) fn is_vanishing(number: &Float) -> bool {
    number.is_zero() || number.get_exp().is_some_and(|it| it < -(1 << 29))
}

/// The same for an overflow.
pub(crate) fn is_unbounded(number: &Float) -> bool {
    number.is_infinite() || number.get_exp().is_some_and(|it| it > 1 << 29)
}
