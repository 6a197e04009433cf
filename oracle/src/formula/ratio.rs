//! Keeps decimals exact through arithmetic, so that `floor(x / 0.1)` and `x * 0.1 <= 1` are decided at their edges too.

use super::{Evaluator, Value};
use crate::number;
use lanesmith::syntax::{BinaryOp, Decimal};
use lanesmith::{Result, Span};
use rug::float::Round::Nearest;
use rug::ops::{AssignRound, Pow};
use rug::{Float, Integer, Rational};

/// A ratio with more bits than this is rounded, as any other number is.
const LONGEST: u32 = 1 << 15;

pub fn of_decimal(Decimal { digits, exponent, .. }: &Decimal) -> Value {
    let digits: Integer = digits.parse().expect("the parser has kept digits only");
    settled(Rational::from(10).pow(*exponent) * digits)
}

/// As a float, if one holds it.
fn settled(ratio: Rational) -> Value {
    match ratio.denom().is_power_of_two() {
        true => Value::Number(Float::with_val(ratio.numer().significant_bits().max(2), ratio)),
        false => Value::Ratio(ratio.into()),
    }
}

/// `None` for a zero, since a ratio has no sign for one.
fn exact(value: &Value) -> Option<Rational> {
    let of_float =
        |float: &Float| float.get_exp().filter(|it| it.unsigned_abs() < LONGEST).and_then(|_| float.to_rational());
    match value {
        Value::Ratio(ratio) => {
            (ratio.numer().significant_bits() + ratio.denom().significant_bits() < LONGEST).then(|| (**ratio).clone())
        }
        Value::Number(float) => of_float(float),
        Value::Bits(ty, bits) => of_float(&number::from_bits(*ty, *bits)),
        _ => None,
    }
}

/// `None` unless one operand is a ratio and the other a finite number.
pub fn binary(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    [a, b].iter().find(|it| matches!(it, Value::Ratio(_)))?;
    let (a, b) = (exact(a)?, exact(b)?);
    Some(match op {
        BinaryOp::Add => settled(a + b),
        BinaryOp::Sub => settled(a - b),
        BinaryOp::Mul => settled(a * b),
        BinaryOp::Div => settled(a / b),
        BinaryOp::Rem => match a.clone() - (a.clone() / &b).trunc() * b {
            rest if rest == 0 && a < 0 => Value::Number(-Float::new(2)),
            rest => settled(rest),
        },
        _ => Value::Bool(op.compare(Some(a.cmp(&b)))?),
    })
}

impl Evaluator<'_> {
    /// A ratio or a far number becomes an ordinary number or interval.
    pub(super) fn collapsed(&mut self, value: Value, at: &Span) -> Result<Value> {
        let Value::Ratio(ratio) = value else { return self.far(at).collapsed(value) };
        self.constant(at, |x| x.assign_round(&*ratio, Nearest))
    }
}
