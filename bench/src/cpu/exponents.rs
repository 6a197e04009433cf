//! Draws inputs over all the exponents for which a function's result is not trivial.
//!
//! A result is trivial if it rounds to the argument or to a constant, or is a NaN. Each range goes a little past those
//! limits, so that the inputs cross them.

use fastrand::Rng;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use std::ops::Range;

pub struct Draw {
    pub rng: Rng,
    ty: Scalar,
    precision: i32,
    /// From that of the least subnormal number.
    exponents: Range<i32>,
}

/// The arguments of one call, which are yet to be rounded to their type.
pub type Arguments = fn(&mut Draw) -> [f64; 2];

/// The functions of one argument have the ranges of doubles.
pub fn arguments(name: &str) -> Option<Arguments> {
    macro_rules! unary {
        ($it:ident => $($choice:expr),*) => {
            |$it| {
                let choices: &[fn(&mut Draw) -> f64] = &[$(|$it| $choice),*];
                [choices[$it.rng.usize(..choices.len())]($it), 0.0]
            }
        };
    }
    Some(match name {
        // The last choice spans the arguments whose results are subnormal.
        "exp" => unary!(it => it.signed(-56..10), it.signed(-56..10), it.even(-746.0, 710.0), it.even(-746.0, -708.0)),
        "exp2" => {
            unary!(it => it.signed(-56..11), it.signed(-56..11), it.even(-1076.0, 1025.0), it.even(-1076.0, -1021.0))
        }
        "exp10" => unary!(it => it.signed(-58..9), it.signed(-58..9), it.even(-324.0, 309.0), it.even(-324.0, -307.0)),
        "expm1" => unary!(it => it.signed(-56..10)),
        "sinh" | "cosh" => unary!(it => it.signed(-29..10)),
        "tanh" => unary!(it => it.signed(-29..5)),
        "log" | "log2" | "log10" => unary!(it => it.any().abs(), 1.0 + it.signed(-53..0)),
        "log1p" => unary!(it => it.size(0..1024), it.signed(-56..0), it.size(-53..0) - 1.0),
        "asinh" => unary!(it => it.signed(-29..30), it.signed(30..1024)),
        "acosh" => unary!(it => 1.0 + it.size(-52..30), it.size(30..1024)),
        "sin" | "cos" | "tan" | "sincos" => unary!(it => it.signed(-29..40), it.signed(40..1024)),
        "sinpi" | "tanpi" => unary!(it => it.signed(-1074..-30), it.signed(-30..54)),
        "cospi" => unary!(it => it.signed(-31..54)),
        "asin" | "atanh" => unary!(it => it.signed(-29..0), it.just_inside_one()),
        "acos" | "acospi" => unary!(it => it.signed(-58..0), it.just_inside_one()),
        "asinpi" => unary!(it => it.signed(-1074..-30), it.signed(-30..0), it.just_inside_one()),
        "atan" => unary!(it => it.signed(-29..56)),
        "atanpi" => unary!(it => it.signed(-1074..-30), it.signed(-30..56)),
        "erf" => unary!(it => it.signed(-1074..-30), it.signed(-30..3), it.even(-6.0, 6.0)),
        "erfc" => unary!(it => it.signed(-56..5), it.even(-6.0, 28.0)),
        "tgamma" => unary!(it => it.signed(-1025..-30), it.signed(-60..8), it.even(-185.0, 172.0)),
        "lgamma" => unary!(it => it.any().abs(), it.signed(-60..53), it.even(-20.0, 20.0), 1.0 + it.signed(-53..0)),
        "cbrt" => unary!(it => it.any()),
        "rsqrt" => unary!(it => it.any().abs()),
        "pow" => Draw::power,
        "hypot" => |it| it.pair(it.precision / 2 + 2),
        "atan2" | "atan2pi" => |it| if it.rng.bool() { it.pair(it.precision + 2) } else { [it.any(), it.any()] },
        _ => return None,
    })
}

impl Draw {
    pub fn new(ty: Scalar, seed: u64) -> Self {
        let mantissa = ty.mantissa_bits() as i32;
        let exponents = ty.min_exponent() - mantissa..ty.max_exponent() + 1;
        Self { rng: Rng::with_seed(seed), ty, precision: mantissa + 1, exponents }
    }

    /// Any bits at all.
    pub fn bits(&mut self) -> f64 {
        self.ty.decode(self.rng.u64(..) >> (64 - self.ty.bits()))
    }

    /// A value that was drawn from an interval lies on a grid, which is coarse near zero. This fills in its last bits.
    pub fn jitter(&mut self, value: f64) -> f64 {
        f64::from_bits(value.to_bits() ^ u64::from(self.rng.u16(..)))
    }

    fn even(&mut self, least: f64, most: f64) -> f64 {
        let value = least + (most - least) * self.rng.f64();
        self.jitter(value)
    }

    /// A positive number whose exponent is one of these, each as likely as the others.
    fn size(&mut self, exponents: Range<i32>) -> f64 {
        f64::from_bits(1f64.to_bits() | self.rng.u64(..) >> 12) * pow2(self.rng.i32(exponents))
    }

    fn with_any_sign(&mut self, value: f64) -> f64 {
        f64::from_bits(value.to_bits() ^ self.rng.u64(..) << 63)
    }

    fn signed(&mut self, exponents: Range<i32>) -> f64 {
        let size = self.size(exponents);
        self.with_any_sign(size)
    }

    fn any(&mut self) -> f64 {
        self.signed(self.exponents.clone())
    }

    fn just_inside_one(&mut self) -> f64 {
        let size = 1.0 - self.size(-53..-1);
        self.with_any_sign(size)
    }

    /// Keeps a random number of the leading bits. Exact results and ties come from such numbers.
    fn shortened(&mut self, value: f64) -> f64 {
        f64::from_bits(value.to_bits() & u64::MAX << (52 - self.rng.i32(0..self.precision)))
    }

    /// Two numbers of any size whose exponents are at most so far apart.
    fn pair(&mut self, gap: i32) -> [f64; 2] {
        let x = self.any();
        let pair = [x, x * self.signed(-gap..gap)];
        if self.rng.u8(..8) == 0 { pair.map(|it| self.shortened(it)) } else { pair }
    }

    /// The exponent is chosen for the binary logarithm of the result, which spans the type's range or is small.
    fn power(&mut self) -> [f64; 2] {
        let Range { start, end } = self.exponents;
        let x = if self.rng.bool() { self.any().abs() } else { 1.0 + self.signed(1 - self.precision..0) };
        let x = self.ty.decode(self.ty.encode(x));
        let logarithm = match self.rng.bool() {
            true => self.even(f64::from(start - 2), f64::from(end + 1)),
            false => self.signed(-self.precision - 2..7),
        };
        match self.rng.u8(..16) {
            0 => [-x, (self.even(f64::from(start - 2), f64::from(end + 1)) / x.log2()).round()],
            1 => {
                let short = self.size(start / 8..end / 8);
                [self.shortened(short), f64::from(self.rng.i32(-8..32)) / f64::from(1 << self.rng.u8(..3))]
            }
            _ => [x, logarithm / x.log2()],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;
    use std::f64::consts::PI;

    #[test]
    fn results_have_every_exponent_and_few_are_trivial() {
        type Reference = fn([f64; 2]) -> f64;
        let cases: [(&str, Scalar, Reference, Range<i32>); 9] = [
            ("exp", Scalar::F64, |[x, _]| x.exp(), -1074..1024),
            ("exp2", Scalar::F64, |[x, _]| x.exp2(), -1074..1024),
            ("exp10", Scalar::F64, |[x, _]| 10f64.powf(x), -1074..1024),
            ("log", Scalar::F64, |[x, _]| x.ln(), -52..10),
            ("atanpi", Scalar::F64, |[x, _]| x.atan() / PI, -1074..-1),
            ("pow", Scalar::F64, |[x, y]| x.powf(y), -1074..1024),
            ("pow", Scalar::F32, |[x, y]| x.powf(y), -149..128),
            ("hypot", Scalar::F32, |[x, y]| x.hypot(y), -149..128),
            ("atan2", Scalar::F64, |[y, x]| y.atan2(x), -1074..2),
        ];
        for (name, ty, reference, mut exponents) in cases {
            let (mut draw, arguments, count) = (Draw::new(ty, 1), arguments(name).unwrap(), 1 << 20);
            let round = |value| ty.decode(ty.encode(value));
            let results = (0..count).map(|_| round(reference(arguments(&mut draw).map(round))).abs());
            let results = Vec::from_iter(results.filter(|&it| it.is_finite() && it != 0.0 && it != 1.0));
            assert!(results.len() > count * 9 / 10, "{name}({ty}): {} results are not trivial", results.len());
            let reached = BTreeSet::from_iter(results.iter().map(|it| it.log2().floor() as i32));
            assert_eq!(exponents.find(|it| !reached.contains(it)), None, "{name}({ty})");
        }
    }
}
