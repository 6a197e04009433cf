//! Notes where a formula compares, cancels or jumps, so that a search can find the inputs on both sides.

use super::{Evaluator, Value};
use crate::number;
use lanesmith::syntax::{BinaryOp, Expr};
use rug::Float;
use std::cmp::Ordering;

/// The address of an operand, which tells the place from all others, and what was seen there.
pub type Event = (usize, Decision, Observation);

/// A place at which a formula, or code, goes one of several ways. The way that one input takes is its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// Its level is -1, 0 or 1.
    Comparison,
    /// The comparison of a result with zero.
    Sign,
    /// Its level is an integer that a value was rounded to.
    Steps,
    /// Its level is the index in a table of so many entries.
    Table(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub level: i64,
    /// The branch distance: how far apart the operands of a comparison are.
    pub distance: f64,
    /// The case is in the domain, and its result depends on this.
    pub counts: bool,
}

impl Observation {
    /// Beside a NaN there is none.
    pub fn comparison(order: Option<Ordering>, distance: impl FnOnce() -> f64) -> Option<Self> {
        order.map(|order| Self {
            level: order as i64,
            distance: if order.is_eq() { 0.0 } else { distance() },
            counts: true,
        })
    }

    pub fn step(value: f64) -> Option<Self> {
        (value.abs() < 1e18).then_some(Self { level: value as i64, distance: 0.0, counts: true })
    }
}

pub(super) fn approximate(value: &Value) -> Option<Float> {
    match value {
        Value::Number(float) => Some(float.clone()),
        Value::Bits(ty, bits) => Some(number::from_bits(*ty, *bits)),
        Value::Ratio(ratio) => Some(Float::with_val(191, &**ratio)),
        Value::Interval(ends) => Some(ends[0].clone()),
        _ => None,
    }
}

impl Evaluator<'_> {
    fn note(&mut self, place: &Expr, decision: Decision, observation: Option<Observation>) {
        self.trace
            .iter_mut()
            .for_each(|all| all.extend(observation.map(|it| (&raw const *place as usize, decision, it))));
    }

    pub(super) fn trace_operator(&mut self, op: BinaryOp, left: &Expr, a: &Value, b: &Value) {
        let Some((a, b)) = self.trace.as_ref().and_then(|_| approximate(a).zip(approximate(b))) else { return };
        let compared =
            |b: Float| Observation::comparison(a.partial_cmp(&b), || Float::with_val(53, &a - &b).to_f64().abs());
        match op {
            // A sum of floats loses its digits where it changes its sign.
            BinaryOp::Add if self.result.is_float() => self.note(left, Decision::Comparison, compared(-b)),
            BinaryOp::Sub if self.result.is_float() => self.note(left, Decision::Comparison, compared(b)),
            BinaryOp::Rem => {
                self.note(left, Decision::Steps, Observation::step(Float::with_val(64, &a / &b).trunc().to_f64()))
            }
            _ if op.compare(None).is_some() => self.note(left, Decision::Comparison, compared(b)),
            _ => {}
        }
    }

    pub(super) fn trace_step(&mut self, argument: &Expr, result: &Value) {
        if self.trace.is_some() {
            self.note(argument, Decision::Steps, approximate(result).and_then(|it| Observation::step(it.to_f64())));
        }
    }

    /// The sign of a value, which changes at its roots and its poles.
    pub fn trace_sign(&mut self, formula: &Expr, value: &Value) {
        match value {
            Value::Parts(parts) => parts.iter().for_each(|part| self.trace_sign(formula, part)),
            _ => {
                let sign = approximate(value).and_then(|it| Observation::comparison(it.cmp0(), || it.to_f64().abs()));
                self.note(formula, Decision::Sign, sign);
            }
        }
    }
}
