//! The float types of bodies that are wider than a double. A value of one is several words of the IR.

use super::Scalar;
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
pub enum Wide {
    /// The unevaluated sum of two doubles.
    DoubleDouble,
    /// (high + low)·2ᵏ, with |high| in [1, 2). k is -∞ for a zero, and ∞ for an infinity or a NaN.
    ScaledDoubleDouble,
    /// ±m·2ᵉ, with m in [1/2, 1) or 0. The first word is 2e, plus 1 if it is negative. The others are m·2²⁵⁶, highest first.
    BigFloat,
}

impl Wide {
    /// The exponent of an infinite `BigFloat`. That of a zero is its negative.
    pub const EXPONENT_LIMIT: i64 = 1 << 40;

    /// The type of its words.
    pub fn word(self) -> Scalar {
        match self {
            Self::DoubleDouble | Self::ScaledDoubleDouble => Scalar::F64,
            Self::BigFloat => Scalar::U64,
        }
    }

    pub fn words(self) -> usize {
        match self {
            Self::DoubleDouble => 2,
            Self::ScaledDoubleDouble => 3,
            Self::BigFloat => 5,
        }
    }

    /// The file or folder of the standard helpers that define its operations.
    pub(crate) fn module(self) -> &'static str {
        match self {
            Self::DoubleDouble => "double_double",
            Self::ScaledDoubleDouble => "scaled_double_double",
            Self::BigFloat => "big_float",
        }
    }

    /// The first word of a `BigFloat`.
    pub fn head(is_negative: bool, exponent: i64) -> u64 {
        (2 * exponent + i64::from(is_negative)) as u64
    }

    /// The words of a double. A `BigFloat` has no NaN, and takes one as infinite.
    pub fn encode(self, value: f64) -> Vec<u64> {
        let (exponent, top) = match self {
            Self::DoubleDouble => return vec![value.to_bits(), 0],
            Self::ScaledDoubleDouble => {
                let (high, k) = match value {
                    0.0 => (value, f64::NEG_INFINITY),
                    _ if !value.is_finite() => (value, f64::INFINITY),
                    _ => {
                        let (exponent, top) = fraction(value);
                        (((top >> 11) as f64 * f64::EPSILON).copysign(value), (exponent - 1) as f64)
                    }
                };
                return vec![high.to_bits(), 0, k.to_bits()];
            }
            Self::BigFloat if value == 0.0 => (-Self::EXPONENT_LIMIT, 0),
            Self::BigFloat if !value.is_finite() => (Self::EXPONENT_LIMIT, 1 << 63),
            Self::BigFloat => fraction(value),
        };
        vec![Self::head(value.is_sign_negative(), exponent), top, 0, 0, 0]
    }
}

/// The e and the m·2⁶⁴ for which a finite number that is not zero is ±m·2ᵉ, with m in [1/2, 1).
fn fraction(value: f64) -> (i64, u64) {
    let (field, mantissa) = (value.abs().to_bits() >> 52, value.to_bits() & Scalar::F64.mantissa_mask());
    let whole = mantissa | u64::from(field > 0) << 52;
    (field.max(1) as i64 - 1011 - i64::from(whole.leading_zeros()), whole << whole.leading_zeros())
}
