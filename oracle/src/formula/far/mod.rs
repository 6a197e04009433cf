//! Encloses numbers that an interval of MPFR cannot: those beyond its range, such as exp(1e300), and those that differ
//! from an exact number by less than its last bit, such as 1 + exp(-1e300).

mod functions;

use super::{Evaluator, Value, interval};
use crate::functions::Extrema;
use lanesmith::syntax::BinaryOp::{self, Add, Div, Mul, Sub};
use lanesmith::{Result, Span};
use rug::Float;
use rug::float::Round::Nearest;
use std::f64::consts::LOG2_E;

/// A term whose exponent is no larger than this becomes an ordinary number. e^1400 is about 2^2020.
const NEAR: f64 = 1400.0;
/// What is negligible lies so many bits below the last one.
const GUARD_BITS: u32 = 8;

/// `factor` · e^`exponent`, where each is a number or an interval.
#[derive(Clone, Debug)]
pub struct Term {
    factor: Value,
    exponent: Value,
}

fn number(value: f64) -> Value {
    Value::Number(Float::with_val(53, value))
}

fn bounds(value: &Value) -> Option<[&Float; 2]> {
    match value {
        Value::Number(number) => Some([number, number]),
        Value::Interval(ends) => Some(ends.each_ref()),
        _ => None,
    }
}

fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Number(number) if number.is_zero())
}

/// 1 or -1, if it is known and the value is not zero.
fn sign(value: &Value) -> Option<f64> {
    let [low, high] = bounds(value.stand_in())?;
    (*low > 0).then_some(1.0).or((*high < 0).then_some(-1.0))
}

/// An upper bound of log₂ of an ordinary number's size.
fn binades(value: &Value) -> f64 {
    let of = |end: &Float| end.get_exp().map_or(if end.is_zero() { -f64::INFINITY } else { f64::INFINITY }, f64::from);
    bounds(value).map_or(f64::INFINITY, |[low, high]| of(low).max(of(high)))
}

impl Term {
    fn ordinary(factor: Value) -> Self {
        Self { factor, exponent: number(0.0) }
    }

    fn is_exact(&self) -> bool {
        matches!((&self.factor, &self.exponent), (Value::Number(_), Value::Number(_)))
    }

    /// log₂ of the ratio of its greatest size to that of `other`, within 1.
    fn binades_above(&self, other: &Self) -> f64 {
        let exponents = bounds(&self.exponent).zip(bounds(&other.exponent));
        let difference = exponents.map_or(f64::NAN, |([_, own], [_, other])| Float::with_val(53, own - other).to_f64());
        difference * LOG2_E + (binades(&self.factor) - binades(&other.factor))
    }
}

/// `None` for a zero, and for what may not be finite.
fn terms(value: &Value) -> Option<Vec<Term>> {
    match value {
        Value::Far(terms) => Some(terms.clone()),
        _ => binades(value).is_finite().then(|| vec![Term::ordinary(value.clone())]),
    }
}

fn take_greatest(terms: &mut Vec<Term>) -> Option<Term> {
    let greatest = (0..terms.len()).reduce(|a, b| if terms[b].binades_above(&terms[a]) > 0.0 { b } else { a })?;
    Some(terms.swap_remove(greatest))
}

impl Value {
    pub(super) fn is_far(&self) -> bool {
        matches!(self, Self::Far(_))
    }

    /// An ordinary number of the same sign, which acts alike on a zero, an infinity and a NaN.
    pub(super) fn stand_in(&self) -> &Self {
        if let Self::Far(terms) = self { &terms[0].factor } else { self }
    }

    pub(super) fn negated(self, at: &Span) -> Result<Self> {
        let Self::Far(terms) = self else { return self.mapped(at, |x| -x) };
        let negated = |term: Term| Ok(Term { factor: term.factor.negated(at)?, ..term });
        terms.into_iter().map(negated).collect::<Result<_>>().map(Self::Far)
    }
}

/// The arithmetic at one place of a formula. Its operands are numbers, intervals and far numbers.
pub(super) struct Arithmetic<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    at: &'e Span,
}

impl<'a> Evaluator<'a> {
    pub(super) fn far<'e>(&'e mut self, at: &'e Span) -> Arithmetic<'e, 'a> {
        Arithmetic { evaluator: self, at }
    }

    pub(super) fn makes_far_numbers(&self) -> bool {
        self.uses_intervals && self.reaches_far
    }

    /// As an operand of that arithmetic.
    pub(super) fn operand(&mut self, value: Value, at: &Span) -> Result<Value> {
        match value {
            Value::Number(_) | Value::Interval(_) | Value::Far(_) => Ok(value),
            Value::Ratio(_) => self.collapsed(value, at),
            _ => value.into_number(at).map(Value::Number),
        }
    }
}

impl Arithmetic<'_, '_> {
    /// log₂ of the greatest ratio that is negligible.
    fn negligible(&self) -> f64 {
        -f64::from(self.evaluator.precision + GUARD_BITS)
    }

    /// Holds 1 + cε, for a negligible ε and |c| ≤ 16.
    fn about_one(&self) -> Value {
        let [mut low, mut high] = [1, 1].map(|it| Float::with_val(self.evaluator.precision, it));
        low.next_down();
        high.next_up();
        Value::Interval([low, high].into())
    }

    fn ordinary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        self.evaluator.arithmetic(op, [a, b], [self.at; 2])
    }

    /// An ordinary interval. Beyond MPFR's range it reaches to a zero or an infinity of the right sign.
    pub fn collapsed(&mut self, value: Value) -> Result<Value> {
        let Value::Far(mut terms) = value else { return Ok(value) };
        let mut leader = terms.swap_remove(0);
        if let Some(rest) = terms.pop() {
            leader = self.merged(leader, rest)?;
        }
        self.times_exp(leader.factor, leader.exponent)
    }

    fn times_exp(&mut self, factor: Value, exponent: Value) -> Result<Value> {
        if is_zero(&exponent) {
            return Ok(factor);
        }
        let power = self.evaluator.apply_unary(exponent, Extrema::AtEndsOrZero, self.at, |x| x.exp_round(Nearest))?;
        self.ordinary(Mul, factor, power)
    }

    /// Their sum, with the exponent of the first.
    fn merged(&mut self, first: Term, second: Term) -> Result<Term> {
        let difference = self.ordinary(Sub, second.exponent, first.exponent.clone())?;
        let addend = self.times_exp(second.factor, difference)?;
        Ok(Term { factor: self.ordinary(Add, first.factor, addend)?, exponent: first.exponent })
    }

    /// The sum of at most four terms, as an ordinary number if one will do.
    fn sum(&mut self, given: impl IntoIterator<Item = Term>) -> Result<Value> {
        let (mut terms, mut kept) = (Vec::new(), Vec::new());
        for term in given {
            let is_near = bounds(&term.exponent).is_some_and(|ends| ends.iter().all(|it| *it.as_abs() <= NEAR));
            terms.push(if is_near { Term::ordinary(self.times_exp(term.factor, term.exponent)?) } else { term });
        }
        loop {
            terms.retain(|term| !is_zero(&term.factor));
            let Some(first) = take_greatest(&mut terms) else { break };
            match take_greatest(&mut terms) {
                None => kept.push(first),
                Some(next) if kept.is_empty() && first.is_exact() && next.binades_above(&first) < self.negligible() => {
                    kept.push(first);
                    terms.push(next);
                }
                Some(next) => terms.push(self.merged(first, next)?),
            }
        }
        match &kept[..] {
            [] => Ok(number(0.0)),
            [only] if is_zero(&only.exponent) => Ok(kept.swap_remove(0).factor),
            _ if kept.iter().all(|term| binades(&term.factor) < f64::INFINITY) => Ok(Value::Far(kept)),
            _ => Err(interval::undecided(self.at)),
        }
    }

    /// The product or the quotient of two terms.
    fn scaled(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Result<Term> {
        let exponent = self.ordinary(if op == Mul { Add } else { Sub }, a.exponent.clone(), b.exponent.clone())?;
        Ok(Term { factor: self.ordinary(op, a.factor.clone(), b.factor.clone())?, exponent })
    }

    /// For a far number that is its first term times 1 + ε, a term that holds cε(1 + O(ε)).
    fn first_order(&mut self, terms: &[Term], c: Value) -> Result<Option<Term>> {
        let [first, rest] = terms else { return Ok(None) };
        let (ratio, slope) = (self.scaled(Div, rest, first)?, self.ordinary(Mul, c, self.about_one())?);
        Ok(Some(Term { factor: self.ordinary(Mul, ratio.factor, slope)?, ..ratio }))
    }

    /// Each of the terms times 1 + `tail`.
    fn corrected(&mut self, mut terms: Vec<Term>, tail: Option<Term>) -> Result<Value> {
        if let Some(tail) = tail {
            for at in 0..terms.len() {
                terms.push(self.scaled(Mul, &terms[at], &tail)?);
            }
        }
        self.sum(terms)
    }

    /// An operator of arithmetic.
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let is_lopsided = || {
            matches!(op, Add | Sub) && (-self.negligible()..f64::INFINITY).contains(&(binades(&a) - binades(&b)).abs())
        };
        if !(a.is_far() || b.is_far() || is_lopsided()) {
            return self.ordinary(op, a, b);
        }
        let is_special = |value: &Value| matches!(value, Value::Number(number) if !number.is_normal());
        match (op, terms(&a), terms(&b)) {
            (Sub, ..) => self.binary(Add, a, b.negated(self.at)?),
            (Add, Some(a), Some(b)) => self.sum(a.into_iter().chain(b)),
            (Add, ..) if is_zero(&a) => Ok(b),
            (Add, ..) if is_zero(&b) => Ok(a),
            (Mul, Some(a), Some(b)) => {
                let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
                let products = pairs.map(|(a, b)| self.scaled(Mul, a, b)).collect::<Result<Vec<_>>>()?;
                self.sum(products)
            }
            (Div, Some(a), Some(b)) if sign(&b[0].factor).is_some() => {
                let quotients = a.iter().map(|a| self.scaled(Div, a, &b[0])).collect::<Result<_>>()?;
                let tail = self.first_order(&b, number(-1.0))?;
                self.corrected(quotients, tail)
            }
            (Add | Mul | Div, ..) if is_special(&a) || is_special(&b) => {
                self.ordinary(op, a.stand_in().clone(), b.stand_in().clone())
            }
            _ => {
                let (a, b) = (self.collapsed(a)?, self.collapsed(b)?);
                self.ordinary(op, a, b)
            }
        }
    }

    /// A comparison, by the sign of the difference.
    pub fn compare(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<bool> {
        let difference = self.binary(Sub, a, b)?;
        interval::compare(op, [difference.stand_in().clone(), number(0.0)], [self.at; 2])
    }
}
