//! The unrounded results of a lane-wise subject, to a chosen number of bits.

use super::expect::Case;
use super::{Context, Subject};
use lanesmith::Result;
use lanesmith_oracle::Value;
use lanesmith_oracle::accuracy::{GREATEST_PRECISION, next_precision};
use rug::Float;

/// One for each result. `None` where the reference gives no number. Of two numbers it is the first.
pub type Reals = Vec<Option<Float>>;

impl Subject<'_> {
    /// The values, and whether rounding errors could have added up.
    fn values(&self, case: &[u64], precision: u32, uses_intervals: bool) -> Result<(Vec<Value>, bool)> {
        let arguments = &Vec::from_iter(self.split(case));
        let case = Case { arguments, outputs: &self.outputs(), context: &Context::new() };
        self.evaluate(case, precision, uses_intervals).map(|it| (it.values, it.compounded))
    }

    fn reals(&self, values: impl IntoIterator<Item = Value>) -> Reals {
        values.into_iter().map(|value| value.first_choice().into_number(&self.entry.key.span).ok()).collect()
    }

    /// From one evaluation at this precision, so a formula that cancels may have fewer good bits.
    pub fn approximately(&self, case: &[u64], precision: u32) -> Result<Reals> {
        Ok(self.reals(self.values(case, precision, false)?.0))
    }

    /// With a relative error below 2^-`bits`. A result is `None` if no precision gives that.
    pub fn accurately(&self, case: &[u64], bits: u32) -> Result<Reals> {
        let mut precision = (bits + 16) | 63;
        loop {
            let (values, compounded) = self.values(case, precision, false)?;
            if !compounded {
                return Ok(self.reals(values));
            }
            let intervals =
                self.values(case, precision, true).map_or(vec![Value::Unspecified; values.len()], |it| it.0);
            let [lows, highs] = [0, 1].map(|side| self.reals(intervals.iter().map(|it| it.end(side))));
            let narrow = |(low, high): (Option<Float>, Option<Float>)| {
                let (low, high) = low.zip(high)?;
                let width = Float::with_val(32, &high - &low) << bits;
                (low.is_nan() || low == high || width.abs() < *low.as_abs()).then_some(low)
            };
            let reals = Vec::from_iter(lows.into_iter().zip(highs).map(narrow));
            let is_settled = |(real, rough): (&Option<Float>, Option<Float>)| real.is_some() || rough.is_none();
            if precision >= GREATEST_PRECISION || reals.iter().zip(self.reals(values)).all(is_settled) {
                return Ok(reals);
            }
            precision = next_precision(precision, None, self.reach(&Vec::from_iter(self.split(case))));
        }
    }
}
