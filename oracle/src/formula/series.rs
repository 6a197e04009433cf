//! `series!(term, k in 0..inf)`: a sum, which ends where what is left is below its last bit.

use super::{Evaluator, Value};
use crate::functions::Extrema;
use crate::number::is_vanishing;
use lanesmith::Result;
use lanesmith::syntax::{BinaryOp, Expr, Range};
use rug::Float;
use rug::float::Round::Nearest;
use rug::ops::AddAssignRound;

/// The terms are looked at in pairs, since every other one may be zero.
const WINDOW: usize = 4;
/// The terms of an infinite series must fall from here on.
const LATEST_PEAK: usize = 2048;

/// Twice the sum of the terms after these, if their pairs go on falling as fast.
fn remainder(last: &[Float]) -> Option<Float> {
    let [former, latter] = [0, 2].map(|at| last[at].clone() + &last[at + 1]);
    match latter.is_zero() {
        true => former.is_zero().then_some(latter),
        false if is_vanishing(&former) && is_vanishing(&latter) => Some(latter * 2),
        false => (latter < former).then(|| latter.clone().square() / (former - latter) * 2),
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn series(&mut self, term: &'a Expr, range: &'a Range) -> Result<Value> {
        let (mut index, end, at) = (self.integer(&range.start)?, self.number(&range.end)?, &term.span);
        let (mut sum, mut sizes, mut largest) = (Value::Number(Float::new(2)), Vec::new(), Float::new(2));
        let add = |this: &mut Self, both| {
            this.apply_binary(both, Extrema::AtEndsOrZero, [at, at], |a, b| a.add_assign_round(b, Nearest))
        };
        // A first term that lies below MPFR's range is the unit of all.
        let mut unit = None::<Value>;
        while index < end {
            self.variables.push((&range.variable.text, Value::Number(crate::number::from_integer(index.clone()))));
            let value = self.unrounded(term);
            self.variables.pop();
            let mut value = value?;
            if largest.is_zero()
                && value.is_far()
                && self.collapsed(value.clone(), at)?.ends(at)?.iter().all(is_vanishing)
            {
                unit = Some(value.clone());
            }
            if let Some(unit) = &unit {
                value = self.far(at).binary(BinaryOp::Div, value, unit.clone())?;
            }
            let value = self.collapsed(value, at)?;
            let [low, high] = value.ends(at)?.map(|it| Float::with_val(53, it.abs()));
            sum = add(self, [sum, value])?;
            match low.is_finite() && high.is_finite() {
                false if unit.is_some() => return Err(super::interval::undecided(at)),
                false => break,
                true => {}
            }
            sizes.push(low.max(&high));
            if end.is_infinite() && sizes.len() > LATEST_PEAK && sizes[sizes.len() - 1] >= largest {
                let error = at.error(format!("after {LATEST_PEAK} terms, this series has not begun to converge"));
                return Err(error.help("restrict the `domain`, or use another formula for such arguments"));
            }
            largest = sizes[sizes.len() - 1].clone().max(&largest);
            let rest = sizes.last_chunk::<WINDOW>().filter(|_| end.is_infinite()).and_then(|it| remainder(it));
            match rest.filter(|rest| *rest <= largest.clone() >> self.precision) {
                Some(rest) if rest.is_zero() => break,
                Some(rest) if self.uses_intervals => {
                    sum = add(self, [sum, Value::Interval([-rest.clone(), rest].into())])?;
                    break;
                }
                Some(_) => {
                    (self.rounded, self.compounded) = (true, true);
                    break;
                }
                None => index += 1,
            }
        }
        match unit {
            Some(unit) => self.far(at).binary(BinaryOp::Mul, sum, unit),
            None => Ok(sum),
        }
    }
}
