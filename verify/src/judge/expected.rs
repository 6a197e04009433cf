//! How far a result is from the exact value.

use lanesmith::float::pow2;
use lanesmith::types::{Rounding, Scalar};
use lanesmith_oracle::limit::Limit;
use lanesmith_oracle::number;
use rug::Float;

/// What one element of a result should be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expected {
    /// The correctly rounded result. `None` if anything is right.
    pub bits: Option<u64>,
    /// Another result that is right too.
    pub other: Option<u64>,
    /// The unit in which errors count: the ULP at the exact value, unless an absolute bound is wider.
    pub unit: f64,
    /// The exact value less the rounded one, in that unit.
    pub offset: f64,
    /// The unit comes from an absolute bound, within which a zero is a number like any other.
    pub absolute: bool,
    /// Only these very bits will do, whatever the bound, and even if they are a NaN's.
    pub strict: bool,
    /// The reference is NaN here and `bits` are its limit, so these pass too.
    pub beside_limit: Option<BesideLimit>,
}

/// What passes beside a limit and the canonical NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BesideLimit {
    pub any_nan: bool,
    pub either_zero: bool,
}

impl Expected {
    pub const ANY: Self =
        Self { bits: None, other: None, unit: 1.0, offset: 0.0, absolute: false, strict: false, beside_limit: None };

    pub fn bits(ty: Scalar, bits: u64) -> Self {
        let unit = if ty.is_float() { pow2(number::ulp_exponent(ty, &number::from_bits(ty, bits))) } else { 1.0 };
        Self { bits: Some(bits), unit, ..Self::ANY }
    }

    pub fn real(ty: Scalar, exact: &Float, rounding: Rounding) -> Self {
        let (bits, exponent) = (number::round(ty, exact, rounding), number::ulp_exponent(ty, exact));
        let offset = if ty.decode(bits).is_finite() && exact.is_finite() {
            // A format without infinities may be further from it than a double can say.
            ((exact.clone() - ty.decode(bits)) >> exponent).to_f64().clamp(f64::MIN, f64::MAX)
        } else {
            0.0
        };
        // A value too small for a double is still not zero.
        let offset =
            if offset == 0.0 && exact.is_normal() && ty.decode(bits) == 0.0 { f64::MIN_POSITIVE } else { offset };
        Self { bits: Some(bits), unit: pow2(exponent), offset, ..Self::ANY }
    }

    pub(crate) fn limit(ty: Scalar, limit: &Limit, rounding: Rounding) -> Self {
        let value = if let Limit::Number(value) = limit { value } else { &Float::new(2) };
        let beside_limit = Some(BesideLimit { any_nan: true, either_zero: *limit == Limit::EitherZero });
        Self { other: Some(ty.encode(f64::NAN)), beside_limit, ..Self::real(ty, value, rounding) }
    }

    pub(crate) fn with_unit(self, unit: f64) -> Self {
        Self { unit, offset: self.offset * (self.unit / unit), absolute: true, ..self }
    }

    /// For the `rounded` tier, which has no absolute bound, no choice of two results, and only one NaN.
    pub fn exactly(self, ty: Scalar) -> Self {
        Self { absolute: false, other: None, ..self.with_canonical_nan(ty) }
    }

    /// For what that tier does not round correctly, but gives the same bits on every machine.
    pub(crate) fn with_canonical_nan(self, ty: Scalar) -> Self {
        let is_nan = ty.is_float() && self.bits.is_some_and(|bits| ty.decode(bits).is_nan());
        let beside_limit = self.beside_limit.map(|it| BesideLimit { any_nan: false, ..it });
        if is_nan {
            Self { bits: Some(ty.encode(f64::NAN)), strict: true, ..self }
        } else {
            Self { beside_limit, ..self }
        }
    }

    /// A NaN that must keep its bits may have the quiet one set.
    pub(crate) fn or_quieted(self, ty: Scalar) -> Self {
        let nan = self.bits.filter(|&bits| ty.decode(bits).is_nan());
        Self { other: nan.map(|bits| bits | 1 << (ty.mantissa_bits() - 1)).or(self.other), ..self }
    }

    /// Whether a result that `bound` allows could be subnormal before rounding, so that flushing gives a zero.
    pub(crate) fn may_flush(&self, ty: Scalar, bound: f64) -> bool {
        let least = |bits| (ty.decode(bits) / self.unit + self.offset).abs() - bound;
        self.bits.into_iter().chain(self.other).any(|bits| {
            least(bits) < pow2(ty.min_exponent()) / self.unit && (self.offset != 0.0 || ty.decode(bits) != 0.0)
        })
    }

    /// The error in units, and whether `bound` allows it. A bound of 0 allows the correctly rounded result only.
    ///
    /// A NaN, an infinity and an exact zero must match, as must the sign of a zero; otherwise the error is ∞.
    #[inline]
    pub fn judge(&self, ty: Scalar, got: u64, bound: f64) -> (f64, bool) {
        let Some(bits) = self.bits else { return (0.0, true) };
        if got == bits || Some(got) == self.other {
            return (if bound == 0.0 { 0.0 } else { self.offset.abs() }, true);
        } else if let Some(BesideLimit { any_nan, either_zero }) = self.beside_limit
            && got <= ty.mask()
            && (ty.decode(got).is_nan() || either_zero && ty.decode(got) == 0.0)
        {
            return if any_nan || ty.decode(got) == 0.0 { (0.0, true) } else { (f64::INFINITY, false) };
        } else if !ty.is_float() || self.strict || got > ty.mask() {
            return (f64::INFINITY, false);
        }
        let (got, rounded) = (ty.decode(got), ty.decode(bits));
        if got.is_nan() && (rounded.is_nan() || self.other.is_some_and(|other| ty.decode(other).is_nan())) {
            return (0.0, true);
        }
        let wrong_zero = rounded == 0.0 && self.offset == 0.0
            || (got == 0.0 || rounded == 0.0) && got.is_sign_negative() != rounded.is_sign_negative();
        if !got.is_finite() || !rounded.is_finite() || wrong_zero && !self.absolute {
            return (f64::INFINITY, false);
        }
        let error = ((got - rounded) / self.unit - self.offset).abs();
        (error, error <= bound && bound > 0.0 || self.absolute && error <= 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Rounding::{Rte, Rtn, Rtp, Rtz};

    fn real(exact: f64) -> Expected {
        Expected::real(Scalar::F32, &Float::with_val(53, exact), Rte)
    }

    fn judge(exact: f64, got: f32, bound: f64) -> (f64, bool) {
        real(exact).judge(Scalar::F32, got.to_bits().into(), bound)
    }

    #[test]
    fn errors_count_from_the_unrounded_value() {
        let exact = 1.0 + pow2(-25);
        assert_eq!(judge(exact, 1.0, 1.0), (0.25, true));
        assert_eq!(judge(exact, 1.0 + f32::EPSILON, 1.0), (0.75, true));
        assert_eq!(judge(exact, 1.0 - f32::EPSILON, 1.0), (1.25, false));
        assert_eq!(judge(exact, 1.0 + f32::EPSILON, 0.0), (0.75, false));
    }

    #[test]
    fn below_a_power_of_two_the_unit_is_the_smaller_one() {
        assert_eq!(judge(1.0 - pow2(-26), 1.0 + f32::EPSILON, 1.0), (2.25, false));
    }

    #[test]
    fn special_values_must_match_whatever_the_bound() {
        let tiny = f32::from_bits(1);
        for (exact, got) in [
            (-0.0, 0.0),
            (0.0, tiny),
            (-1e-60, 0.0),
            (1e-60, -tiny),
            (f32::MAX.into(), f32::INFINITY),
            (1e39, f32::MAX),
            (1.0, f32::NAN),
            (f64::NAN, 1.0),
        ] {
            assert_eq!(judge(exact, got, 8192.0), (f64::INFINITY, false), "{got} for {exact}");
        }
        assert!(judge(1e-60, tiny, 1.0).1 && judge(f64::NAN, -f32::NAN, 0.0).1);
    }

    #[test]
    fn the_rounded_tier_has_no_absolute_bound_and_one_nan() {
        let ty = Scalar::F32;
        let passes = |expected: Expected, got: f32| {
            [expected, expected.exactly(ty)].map(|it| it.judge(ty, got.to_bits().into(), 0.0).1)
        };
        assert_eq!(passes(real(0.25).with_unit(pow2(-23)), 0.25f32.next_up()), [true, false]);
        assert_eq!(passes(real(0.25).with_unit(pow2(-23)), 0.25), [true, true]);
        assert_eq!(passes(real(f64::NAN), -f32::NAN), [true, false]);
        assert_eq!(passes(real(-f64::NAN), f32::NAN), [true, true]);
    }

    #[test]
    fn directed_rounding_stops_at_the_greatest_number() {
        let half = |value: f64, mode| number::round(Scalar::F16, &Float::with_val(53, value), mode);
        assert_eq!([half(1e9, Rtz), half(1e9, Rtp), half(-65505.0, Rtn)], [0x7bff, 0x7c00, 0xfc00]);
        assert_eq!([half(-1e-30, Rtp), half(-1e-30, Rtn), half(65520.0, Rte)], [0x8000, 0x8001, 0x7c00]);
    }
}
