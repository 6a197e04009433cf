//! The binary floating-point formats: their parameters, their bits, and hexadecimal notation.

use crate::base::Scalar;

impl Scalar {
    /// The stored bits of the significand, one less than the precision.
    #[inline]
    pub fn mantissa_bits(self) -> u32 {
        match self {
            Self::F32 => f32::MANTISSA_DIGITS - 1,
            Self::F64 => f64::MANTISSA_DIGITS - 1,
            _ => self.format().mantissa_bits,
        }
    }

    /// The exponent bias, which is also the greatest exponent.
    pub fn bias(self) -> i32 {
        (1 << (self.bits() - self.mantissa_bits() - 2)) - 1
    }

    pub fn sign_mask(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn mantissa_mask(self) -> u64 {
        (1 << self.mantissa_bits()) - 1
    }

    /// Also the bits of +∞.
    pub fn exponent_mask(self) -> u64 {
        self.sign_mask() - 1 - self.mantissa_mask()
    }

    /// The value of a float's bits. Exact.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ if self.is_narrow() => self.decode_narrow(bits),
            _ => f64::from_bits(bits),
        }
    }

    fn decode_narrow(self, bits: u64) -> f64 {
        let (mantissa, bias) = (self.mantissa_bits() as i32, self.bias());
        let (size, fraction) = (bits & (self.sign_mask() - 1), bits & ((1 << mantissa) - 1));
        let size = match (size >> mantissa) as i32 {
            0 => fraction as f64 * pow2(1 - bias - mantissa),
            field if field <= 2 * bias => (fraction | 1 << mantissa) as f64 * pow2(field - bias - mantissa),
            _ if fraction == 0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign_mask() == 0 { size } else { -size }
    }

    /// The shortest decimal that tells a number from its neighbours. A narrow float is shown as the float that it is.
    pub fn decimal(self, bits: u64) -> String {
        match self {
            Self::F64 => format!("{:?}", self.decode(bits)),
            _ if self.is_float() => format!("{:?}", self.decode(bits) as f32),
            _ => self.show(bits),
        }
    }

    /// The bits of the float nearest to `value`, ties to even. One rounding.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            _ if self.is_narrow() => self.encode_narrow(value),
            _ => value.to_bits(),
        }
    }

    fn encode_narrow(self, value: f64) -> u64 {
        let (mantissa, bias) = (self.mantissa_bits() as i32, self.bias());
        if value.is_nan() {
            return self.exponent_mask() | 1 << (mantissa - 1);
        }
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(1 - bias, bias + 1);
        let ulps = (value.abs().min(pow2(bias + 1)) * pow2(mantissa - exponent)).round_ties_even();
        // The leading bit of `ulps` carries into the exponent field.
        let size = (((exponent + bias - 1) as u64) << mantissa) + ulps as u64;
        if value.is_sign_negative() { size | self.sign_mask() } else { size }
    }
}

/// 2ⁿ, which is 0 or ∞ beyond the range of a double.
pub fn pow2(n: i32) -> f64 {
    match n {
        1024.. => f64::INFINITY,
        -1022.. => f64::from_bits(((n + 1023) as u64) << 52),
        -1074.. => f64::from_bits(1 << (n + 1074)),
        _ => 0.0,
    }
}

/// C's hexadecimal notation with a leading 1, or `inf`, `-inf`, `nan`.
pub fn hex(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value.is_nan() {
        return "nan".into();
    } else if value.is_infinite() {
        return format!("{sign}inf");
    } else if value == 0.0 {
        return format!("{sign}0x0p+0");
    }
    let shift = if value.is_normal() { 0 } else { 64 };
    let bits = (value.abs() * pow2(shift)).to_bits();
    let digits = format!(".{:013x}", bits & Scalar::F64.mantissa_mask());
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}0x1{digits}p{:+}", (bits >> 52) as i32 - 1023 - shift)
}

/// The inverse of [`hex`]. A number that a double cannot hold exactly is refused.
pub fn parse_hex(text: &str) -> Option<f64> {
    match text {
        "inf" | "-inf" | "nan" => text.parse().ok(),
        _ => hexf_parse::parse_hexf64(text, true).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_decoding_and_printing() {
        for bits in (0..=0xffff).filter(|bits| bits & 0x7fff <= 0x7c00) {
            assert_eq!(Scalar::F16.read(&Scalar::F16.show(bits)), Some(bits));
        }
    }

    #[test]
    fn a_double_rounds_to_half_once() {
        let half = |value| Scalar::F16.encode(value);
        assert_eq!(half(1.0 + pow2(-11) + pow2(-40)), 0x3c01);
        assert_eq!(half(1.0 + pow2(-11)), 0x3c00);
        assert_eq!([half(65519.9), half(65520.0), half(-1e300)], [0x7bff, 0x7c00, 0xfc00]);
        assert_eq!([half(pow2(-25)), half(pow2(-25) + pow2(-70)), half(-1e-300)], [0, 1, 0x8000]);
    }

    #[test]
    fn subnormal_doubles_print_with_a_leading_one() {
        assert_eq!(hex(-3.0 * pow2(-1074)), "-0x1.8p-1073");
        assert_eq!(parse_hex("-0x1.8p-1073"), Some(-3.0 * pow2(-1074)));
    }
}
