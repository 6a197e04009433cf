//! Applies an operation to numbers, or to the intervals that hold them.

use super::{Evaluator, Value};
use crate::functions::Extrema;
use lanesmith::syntax::BinaryOp;
use lanesmith::{Error, Result, Span};
use rug::Float;
use std::cmp::Ordering;

const UNDECIDED: &str = "rounding errors leave this undecided";

pub fn undecided(at: &Span) -> Error {
    at.error(UNDECIDED)
}

/// Whether more precision may cure an error.
pub fn is_undecided(error: &Error) -> bool {
    error.to_string().contains(UNDECIDED)
}

impl Value {
    /// The numbers at which a function can have its extrema, unless it has them anywhere.
    fn extremes(self, at: &Span) -> Result<Vec<Float>> {
        let Self::Interval(ends) = self else { return Ok(vec![self.into_number(at)?]) };
        let zeros = (ends[0] < 0 && ends[1] > 0).then(|| [Float::new(2), -Float::new(2)]);
        Ok((*ends).into_iter().chain(zeros.into_iter().flatten()).collect())
    }

    /// The least and the greatest number that it can be.
    pub(crate) fn ends(&self, at: &Span) -> Result<[Float; 2]> {
        Ok([self.end(0).into_number(at)?, self.end(1).into_number(at)?])
    }

    /// The least interval that holds these numbers.
    fn hull(mut numbers: Vec<Float>, at: &Span) -> Result<Self> {
        numbers.sort_by(Float::total_cmp);
        let (nans, greatest) = (numbers.iter().filter(|it| it.is_nan()).count(), numbers.len() - 1);
        match numbers[0].total_cmp(&numbers[greatest]) {
            _ if (1..=greatest).contains(&nans) => Err(undecided(at)),
            Ordering::Less if nans == 0 => {
                Ok(Self::Interval([numbers[0].clone(), numbers.swap_remove(greatest)].into()))
            }
            _ => Ok(Self::Number(numbers.swap_remove(0))),
        }
    }

    /// For a monotone function that does not round.
    pub(super) fn mapped(self, at: &Span, function: impl Fn(Float) -> Float) -> Result<Self> {
        match self {
            Self::Interval(ends) => Self::hull(ends.map(function).into(), at),
            exact => Ok(Self::Number(function(exact.into_number(at)?))),
        }
    }

    /// For a test that holds in an interval, or else of integers alone.
    pub(super) fn passes(self, at: &Span, test: impl Fn(&Float) -> bool) -> Result<bool> {
        let mut numbers = self.extremes(at)?;
        if let [least, greatest, ..] = &numbers[..] {
            numbers.extend(Some(least.clone().ceil()).filter(|integer| integer <= greatest));
        }
        agreed(numbers.iter().map(test), at)
    }

    /// Itself with each interval at its middle, or at its other end if one is a zero that underflow has left.
    pub fn middle(&self) -> Self {
        match self {
            Self::Interval(ends) => Self::Number(middle(ends)),
            Self::Either(both) => Self::Either(both.each_ref().map(Self::middle).into()),
            other => other.clone(),
        }
    }

    /// Itself with each interval at its lower end, 0, or its upper end, 1.
    pub fn end(&self, side: usize) -> Self {
        match self {
            Self::Interval(ends) => Self::Number(ends[side].clone()),
            Self::Either(both) => Self::Either(both.each_ref().map(|it| it.end(side)).into()),
            other => other.clone(),
        }
    }
}

pub fn middle([low, high]: &[Float; 2]) -> Float {
    match (low.is_zero(), high.is_zero()) {
        (true, _) => high.clone(),
        (_, true) => low.clone(),
        _ => Float::with_val(low.prec().max(high.prec()) + 1, low + high) >> 1,
    }
}

fn agreed<T: PartialEq>(mut answers: impl Iterator<Item = T>, at: &Span) -> Result<T> {
    let first = answers.next();
    first.filter(|first| answers.all(|it| it == *first)).ok_or_else(|| undecided(at))
}

pub fn compare(op: BinaryOp, [a, b]: [Value; 2], places: [&Span; 2]) -> Result<bool> {
    let (a, b) = (a.extremes(places[0])?, b.extremes(places[1])?);
    let orders = || a.iter().flat_map(|a| b.iter().map(move |b| a.partial_cmp(b)));
    let crosses = [Ordering::Less, Ordering::Greater].iter().all(|&side| orders().any(|it| it == Some(side)));
    let answers = orders().chain(crosses.then_some(Some(Ordering::Equal))).map(|order| op.compare(order) == Some(true));
    agreed(answers, places[0])
}

impl Evaluator<'_> {
    /// A number that `assign` rounds, in place of a 1.
    pub(super) fn constant(&mut self, at: &Span, assign: impl Fn(&mut Float) -> Ordering) -> Result<Value> {
        self.apply_unary(Value::Bool(true), Extrema::AtEndsOrZero, at, assign)
    }

    pub(super) fn apply_unary(
        &mut self,
        x: Value,
        extrema: Extrema,
        at: &Span,
        function: impl Fn(&mut Float) -> Ordering,
    ) -> Result<Value> {
        if !self.uses_intervals {
            return Ok(Value::Number(self.compute(x.into_number(at)?, function)));
        }
        self.apply_binary([x, Value::Bool(false)], extrema, [at, at], |x, _| function(x))
    }

    pub(super) fn apply_binary(
        &mut self,
        [a, b]: [Value; 2],
        extrema: Extrema,
        places: [&Span; 2],
        function: impl Fn(&mut Float, &Float) -> Ordering,
    ) -> Result<Value> {
        if !self.uses_intervals {
            let (a, b) = (a.into_number(places[0])?, b.into_number(places[1])?);
            return Ok(Value::Number(self.compute(a, |a| function(a, &b))));
        }
        let is_wide = |value: &Value| matches!(value, Value::Interval(ends) if (ends[1].clone() - &ends[0]) << (self.precision / 2 + 1) > 1);
        if extrema == Extrema::Anywhere && (is_wide(&a) || is_wide(&b)) {
            return Err(undecided(places[0]));
        }
        let (firsts, seconds, mut results) = (a.extremes(places[0])?, b.extremes(places[1])?, Vec::new());
        for (first, second) in firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second))) {
            let mut rounded = Float::with_val(self.precision.max(first.prec()), first);
            let direction = function(&mut rounded, second);
            results.push(rounded.clone());
            match direction {
                Ordering::Less => rounded.next_up(),
                Ordering::Greater => rounded.next_down(),
                Ordering::Equal => continue,
            }
            results.push(rounded);
        }
        Value::hull(results, places[0])
    }
}
