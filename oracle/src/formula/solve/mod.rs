//! `solve!(f(y) == x, y in a..b)`: the root of an equation, between two numbers at which interval arithmetic has shown
//! that the difference of its sides has opposite signs.

mod seeded;

use super::{Evaluator, Value};
use crate::number::{is_unbounded, is_vanishing};
use lanesmith::Result;
use lanesmith::syntax::{BinaryOp, Expr, ExprKind, Range};
use rug::Float;
use rug::float::{exp_max, exp_min};
use seeded::{at_place, place};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
struct Equation<'a> {
    sides: [&'a Expr; 2],
    unknown: &'a str,
}

/// The difference of the sides at one value of the unknown.
#[derive(Clone)]
struct Probe {
    at: Float,
    difference: Float,
    /// Of the interval that holds the difference.
    width: Float,
    /// `None` if the roundings leave it open.
    sign: Option<Ordering>,
}

/// Halves the number of doubles between the two. Beyond the doubles it halves that of the binades, and at last their distance.
fn middle(low: &Float, high: &Float) -> Float {
    let double = Float::with_val(low.prec(), at_place(place(low.to_f64()).midpoint(place(high.to_f64()))));
    let exponent = |it: &Float| it.get_exp().unwrap_or_else(if it.is_zero() { exp_min } else { exp_max });
    let power =
        Float::with_val(low.prec(), if *high > 0 { 0.5 } else { -0.5 }) << exponent(low).midpoint(exponent(high));
    [double, power].into_iter().find(|it| low < it && it < high).unwrap_or_else(|| (low.clone() + high) / 2)
}

/// Where MPFR has no room for the steps, a root is only known to lie between a number and a zero or an infinity.
fn beyond_range(ends: [&Float; 2]) -> Option<[Float; 2]> {
    let sign = if *ends[1] > 0 { 1.0 } else { -1.0 };
    let limit = match ends {
        _ if *ends[0] < 0 && *ends[1] > 0 => return None,
        [low, high] if is_vanishing(low) && is_vanishing(high) => 0.0,
        [low, high] if is_unbounded(low) && is_unbounded(high) => f64::INFINITY,
        _ => return None,
    };
    let limit = Float::with_val(2, sign * limit);
    Some(if limit <= *ends[0] { [limit, ends[1].clone()] } else { [ends[0].clone(), limit] })
}

impl<'a> Evaluator<'a> {
    pub(super) fn solve(&mut self, equation: &'a Expr, range: &'a Range) -> Result<Value> {
        let ExprKind::Binary(BinaryOp::Eq, left, right) = &equation.kind else {
            return Err(equation.span.error("expected an equation").help("such as `y * exp(y) == x`"));
        };
        let [low, _] = self.expr(&range.start)?.ends(&range.start.span)?;
        let [_, high] = self.expr(&range.end)?.ends(&range.end.span)?;
        let ends = [low, high].map(|it| Float::with_val(self.precision.max(it.prec()), it));
        let outer = (std::mem::replace(&mut self.uses_intervals, true), self.trace.take());
        let (equation, known) =
            (Equation { sides: [left, right], unknown: &range.variable.text }, self.variables.len());
        let enclosure = self.enclose_from_seed(equation, &ends).ok().flatten().map_or_else(
            || {
                self.variables.truncate(known);
                self.enclose(equation, ends)
            },
            Ok,
        );
        (self.uses_intervals, self.trace) = outer;
        let [low, high] = enclosure?;
        if low == high || low.is_nan() {
            return Ok(Value::Number(low));
        }
        (self.rounded, self.compounded) = (true, true);
        Ok(if self.uses_intervals { Value::Interval([low, high].into()) } else { Value::Number((low + high) / 2) })
    }

    fn probe(&mut self, Equation { sides, unknown }: Equation<'a>, at: Float) -> Result<Probe> {
        self.variables.push((unknown, Value::Number(at.clone())));
        let difference = self.binary(BinaryOp::Sub, sides[0], sides[1]);
        self.variables.pop();
        let (difference, span) = (difference?, &sides[0].span);
        // Its sign is known even if it is beyond MPFR's range.
        let sign = difference.is_far().then(|| difference.stand_in().ends(span)).transpose()?;
        let ends = self.collapsed(difference, span)?.ends(span)?;
        let [low, high] = sign.as_ref().unwrap_or(&ends).each_ref().map(Float::cmp0);
        let width = Float::with_val(32, &ends[1] - &ends[0]);
        let [_, difference] = ends;
        Ok(Probe { at, sign: low.filter(|_| low == high), difference, width })
    }

    /// The secant method, with a bisection whenever it leaves the bracket or does not close in. NaN without a root.
    fn enclose(&mut self, equation: Equation<'a>, [low, high]: [Float; 2]) -> Result<[Float; 2]> {
        let mut bracket = [self.probe(equation, low)?, self.probe(equation, high)?];
        if let Some(root) = bracket.iter().find(|it| it.sign == Some(Ordering::Equal)) {
            return Ok([root.at.clone(), root.at.clone()]);
        } else if bracket.iter().any(|it| it.sign.is_none() && !it.difference.is_nan()) {
            return Err(super::interval::undecided(&equation.sides[0].span));
        } else if bracket[0].sign.is_none() || bracket[0].sign != bracket[1].sign.map(Ordering::reverse) {
            return Ok([f64::NAN; 2].map(|it| Float::with_val(2, it)));
        }
        let ([mut older, mut newer], mut steps) =
            (bracket.clone(), [f64::INFINITY; 2].map(|it| Float::with_val(2, it)));
        loop {
            if let Some(ends) = beyond_range([&bracket[0].at, &bracket[1].at]) {
                return Ok(ends);
            }
            let step =
                (older.at.clone() - &newer.at) * &newer.difference / (newer.difference.clone() - &older.difference);
            let (secant, [low, high]) = (step.clone() + &newer.at, [&bracket[0].at, &bracket[1].at]);
            if secant == newer.at
                && !older.difference.is_infinite()
                && (older.at.clone() - &secant).abs() << 8 < secant.clone().abs()
            {
                return self.around(equation, &secant, bracket);
            }
            let is_good = *low < secant && secant < *high && step.abs() * 2u8 < steps[0];
            let next = if is_good { secant } else { middle(low, high) };
            if !(*low < next && next < *high) {
                return Ok(bracket.map(|it| it.at));
            }
            steps = [steps[1].clone(), if is_good { (next.clone() - &newer.at).abs() } else { high.clone() - low }];
            (older, newer) = (newer, self.probe(equation, next)?);
            match newer.sign {
                Some(Ordering::Equal) => return Ok([newer.at.clone(), newer.at]),
                None => return self.around(equation, &newer.at, bracket),
                sign if sign == bracket[0].sign => bracket[0] = newer.clone(),
                _ => bracket[1] = newer.clone(),
            }
        }
    }

    /// Steps away from a number that cannot be told from the root, until each side has its sign.
    fn around(&mut self, equation: Equation<'a>, near: &Float, bracket: [Probe; 2]) -> Result<[Float; 2]> {
        let mut ends = bracket.clone().map(|it| it.at);
        for (end, Probe { at, sign, .. }) in ends.iter_mut().zip(bracket) {
            let (reach, size) = (at - near, if near.is_zero() { Float::with_val(2, 1) } else { near.clone() });
            let mut step = size.copysign(&reach) >> (self.precision - 2);
            while step.cmp_abs(&reach) == Some(Ordering::Less) {
                let probe = self.probe(equation, near.clone() + &step)?;
                if probe.sign == sign {
                    *end = probe.at;
                    break;
                }
                step <<= 4;
            }
        }
        Ok(ends)
    }
}
