/// `core` has no square root. Where `std` is linked, its inherent method is chosen over this one.
pub trait Root {
    fn sqrt(self) -> Self;
}

impl Root for f64 {
    fn sqrt(self) -> Self {
        const FRACTION_BITS: i32 = f64::MANTISSA_DIGITS as i32 - 1;
        const BIAS: i32 = f64::MAX_EXP - 1;
        if !(self > 0.0 && self < f64::INFINITY) {
            return if self < 0.0 { f64::NAN } else { self + self };
        }
        // self = m · 2^(e - FRACTION_BITS), with the leading bit of m at FRACTION_BITS.
        let (field, fraction) = ((self.to_bits() >> FRACTION_BITS) as i32, self.to_bits() % (1 << FRACTION_BITS));
        let m = fraction | u64::from(field != 0) << FRACTION_BITS;
        let shift = FRACTION_BITS - m.ilog2() as i32;
        let e = field.max(1) - BIAS - shift;
        // The root gets one bit more than the result has. It is never half way, so that bit decides the rounding.
        let root = (u128::from(m) << (shift + (e & 1) + FRACTION_BITS + 2)).isqrt() as u64;
        // Its leading bit adds one to the exponent.
        f64::from_bits(((((e >> 1) + BIAS - 1) as u64) << FRACTION_BITS) + ((root + 1) >> 1))
    }
}

/// A double has over twice the bits, so rounding twice does no harm.
impl Root for f32 {
    fn sqrt(self) -> Self {
        Root::sqrt(f64::from(self)) as f32
    }
}
