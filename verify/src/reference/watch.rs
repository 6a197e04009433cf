//! Notes where a formula compares, cancels or jumps, so that a search can find the inputs on both sides.

use super::{Evaluator, Value, number};
use crate::search::{Gauge, Reading};
use lanesmith::syntax::{BinaryOp, Expr};
use rug::Float;

/// The address of an operand, which tells the place from all others, and what was seen there.
pub type Watched = (usize, Gauge, Reading);

/// The functions that jump from one integer to the next.
const STEPPED: [&str; 6] = ["floor", "ceil", "trunc", "round", "rint", "round_integer"];

fn approximate(value: &Value) -> Option<Float> {
    match value {
        Value::Number(float) => Some(float.clone()),
        Value::Bits(ty, bits) => Some(number::from_bits(*ty, *bits)),
        Value::Ratio(ratio) => Some(Float::with_val(191, &**ratio)),
        _ => None,
    }
}

impl Evaluator<'_> {
    fn note(&mut self, place: &Expr, gauge: Gauge, reading: Option<Reading>) {
        self.readings.iter_mut().for_each(|all| all.extend(reading.map(|it| (&raw const *place as usize, gauge, it))));
    }

    pub(super) fn watch_operator(&mut self, op: BinaryOp, left: &Expr, a: &Value, b: &Value) {
        let Some((a, b)) = self.readings.as_ref().and_then(|_| approximate(a).zip(approximate(b))) else { return };
        let compared =
            |b: Float| Reading::comparison(a.partial_cmp(&b), || Float::with_val(53, &a - &b).to_f64().abs());
        match op {
            // A sum of floats loses its digits where it changes its sign.
            BinaryOp::Add if self.result.is_float() => self.note(left, Gauge::Comparison, compared(-b)),
            BinaryOp::Sub if self.result.is_float() => self.note(left, Gauge::Comparison, compared(b)),
            BinaryOp::Rem => {
                self.note(left, Gauge::Steps, Reading::step(Float::with_val(64, &a / &b).trunc().to_f64()))
            }
            _ if op.compare(None).is_some() => self.note(left, Gauge::Comparison, compared(b)),
            _ => {}
        }
    }

    pub(super) fn watch_result(&mut self, name: &str, argument: &Expr, result: &Value) {
        if self.readings.is_some() && STEPPED.contains(&name) {
            self.note(argument, Gauge::Steps, approximate(result).and_then(|it| Reading::step(it.to_f64())));
        }
    }

    /// The sign of a value, which changes at its roots and its poles.
    pub(crate) fn watch_sign(&mut self, formula: &Expr, value: &Value) {
        match value {
            Value::Parts(parts) => parts.iter().for_each(|part| self.watch_sign(formula, part)),
            _ => {
                let sign = approximate(value).and_then(|it| Reading::comparison(it.cmp0(), || it.to_f64().abs()));
                self.note(formula, Gauge::Sign, sign);
            }
        }
    }
}
