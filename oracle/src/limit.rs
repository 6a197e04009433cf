//! Finds the limit of a formula of one variable at a point where it has no value, from its values very near the point.

use crate::accuracy::{enclosure, value_between};
use lanesmith::constant::Bindings;
use lanesmith::syntax::Expr;
use lanesmith::types::Scalar;
use rug::Float;

/// The probes lie so many binades from the point, which is nearer than any double. The numbers grow by one factor, so
/// that even ln ln x takes equal steps.
const DEPTHS: [u32; 4] = [1200, 1500, 1875, 2344];
/// So many more probes look for a change of sign, if the limit is a zero or an infinity.
const SIGN_PROBES: u32 = 16;
/// The search for a pole takes so many steps to either side, and then steps that are as many times shorter.
const POLE_STEPS: i32 = 8;
/// It shortens them so often.
const POLE_ROUNDS: u32 = 6;
/// A limit has so many bits, and the last probes agree in them.
const BITS: u32 = 72;
/// Growth is steady if each step is at least this part of the one before it.
const STEADY: f64 = 0.99;

#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    Number(Float),
    /// A zero that the formula nears from both sides.
    EitherZero,
}

/// The formula on one side of the point.
struct Side<'a> {
    enclose: &'a dyn Fn(Float) -> Option<[Float; 2]>,
    point: &'a Float,
    /// Of the direction from a finite point to the probes, or of an infinite one.
    sign: i8,
}

fn grows_steadily(sizes: &[Float]) -> bool {
    let steps = Vec::from_iter(sizes.windows(2).map(|pair| pair[1].clone() - &pair[0]));
    let is_steady = |pair: &[Float]| pair[1].is_nan() || pair[0] > 0 && pair[1] >= pair[0].clone() * STEADY;
    sizes.iter().all(Float::is_infinite) || steps.windows(2).all(is_steady)
}

/// It has digits beyond the units, so that neither it nor its reciprocal is an integer.
fn nearness(depth: u32, nth: u32) -> Float {
    (Float::with_val(depth + 64, nth + 1) / 37u8 + 2u8).sqrt() << depth
}

impl Side<'_> {
    /// The formula where the relative distance from a finite point is 1 / `nearness`. Towards an infinity it is at `nearness`.
    fn at(&self, nearness: Float) -> Option<[Float; 2]> {
        let (bits, signed) = (nearness.prec(), nearness * self.sign);
        let place = match self.point.get_exp() {
            None if self.point.is_infinite() => signed,
            None => signed.recip(),
            Some(exponent) => Float::with_val(2 * bits, &(signed.recip() << exponent) + self.point),
        };
        (self.enclose)(place).filter(|ends| !ends[0].is_nan())
    }

    fn probe(&self, depth: u32, nth: u32) -> Option<[Float; 2]> {
        self.at(nearness(depth, nth))
    }

    fn has_values(&self) -> bool {
        self.probe(DEPTHS[0], 0).is_some()
    }

    /// Whether the formula is negative there, if all probes agree in that.
    fn is_negative(&self) -> Option<bool> {
        let is_negative = self.probe(DEPTHS[0], 0)?[0].is_sign_negative();
        let agrees = |ends: [Float; 2]| ends.iter().all(|it| it.is_sign_negative() == is_negative);
        (0..SIGN_PROBES).all(|nth| self.probe(DEPTHS[0], nth).is_some_and(agrees)).then_some(is_negative)
    }

    /// Whether the sign holds between the probes too. That of `digamma` below zero changes only next to its poles, so if
    /// the probes do not grow in order, this closes in on the least size near the first.
    fn keeps_sign(&self, is_negative: bool) -> bool {
        let size = |nearness: Float| {
            let ends = self.at(nearness).filter(|ends| ends.iter().all(|it| it.is_sign_negative() == is_negative))?;
            Some(value_between(ends).abs())
        };
        let in_order = (0..SIGN_PROBES).map(|nth| size(nearness(DEPTHS[0], nth))).is_sorted();
        let least_near = |centre: Float, round: u32| {
            let step = 0.5 / f64::from(POLE_STEPS.pow(round));
            let places = (-POLE_STEPS..=POLE_STEPS).map(|nth| centre.clone() + f64::from(nth) * step);
            let sizes = places.map(|place| Some((size(place.clone())?, place))).collect::<Option<Vec<_>>>()?;
            sizes.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
        };
        in_order || (0..POLE_ROUNDS).try_fold(nearness(DEPTHS[0], 0), least_near).is_some()
    }

    fn limit(&self) -> Option<Limit> {
        let values = DEPTHS.iter().map(|&depth| self.probe(depth, 0).map(value_between));
        let values = values.collect::<Option<Vec<_>>>()?;
        let last = &values[DEPTHS.len() - 1];
        let agrees = |value: &Float| (value.clone() - last).abs() << BITS <= *last.as_abs();
        let signed = |size: f64, is_negative| Limit::Number(Float::with_val(2, if is_negative { -size } else { size }));
        if last.is_normal() && values[1..].iter().all(agrees) {
            Some(Limit::Number(Float::with_val(BITS, last)))
        } else if grows_steadily(&Vec::from_iter(values.iter().map(|it| it.clone().abs()))) {
            self.is_negative().filter(|&it| self.keeps_sign(it)).map(|is_negative| signed(f64::INFINITY, is_negative))
        } else if grows_steadily(&Vec::from_iter(values.iter().map(|it| it.clone().abs().recip()))) {
            Some(self.is_negative().map_or(Limit::EitherZero, |is_negative| signed(0.0, is_negative)))
        } else {
            None
        }
    }
}

/// The limit of a formula as `variable` nears `point`, which may be infinite. At a zero it is taken on the side of the
/// zero's sign, and at any other point on both sides. A side on which the formula has no values gives way to the other.
pub fn limit(formula: &Expr, bindings: &Bindings, result: Scalar, variable: &str, point: &Float) -> Option<Limit> {
    let enclose = |x: Float| enclosure(formula, bindings, result, &[(variable, x)], BITS + 16).ok();
    let sign = if point.is_sign_negative() { -1 } else { 1 };
    let [own, other] = [sign, -sign].map(|sign| Side { enclose: &enclose, point, sign });
    if point.is_infinite() {
        return own.limit();
    } else if !own.has_values() {
        return other.limit();
    } else if point.is_zero() || !other.has_values() {
        return own.limit();
    }
    let is_zero = |limit: &Limit| !matches!(limit, Limit::Number(number) if !number.is_zero());
    match (own.limit()?, other.limit()?) {
        (Limit::Number(a), Limit::Number(b)) if a.total_cmp(&b).is_eq() => Some(Limit::Number(a)),
        (a, b) => (is_zero(&a) && is_zero(&b)).then_some(Limit::EitherZero),
    }
}
