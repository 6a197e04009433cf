//! Answers requests: values, split values, tables, polynomials and rational functions.

mod degree;
mod proof;
pub mod rational;
mod remez;
#[cfg(test)]
mod tests;
mod values;

use crate::{Evaluator, Value, number};
use lanesmith::Result;
use lanesmith::constant::Bindings;
use lanesmith::spec::{Fit, Polynomial, Request, Shape};
use lanesmith::syntax::Expr;
use lanesmith::types::Rounding;
use rayon::prelude::*;
use remez::PRECISION;
pub use remez::Point;
use rug::Float;
use values::{Function, unit_nodes};

/// Enough for the last word of 2/π that a double can need.
const CONSTANT_PRECISION: u32 = 4096;
/// Intervals of so many bits decide the words of most values.
const TRIAL_PRECISIONS: [u32; 3] = [191, 767, CONSTANT_PRECISION];
const POINTS_PER_COEFFICIENT: u32 = 40;

/// Answers a request that stands alone, as all do but those for hard cases.
pub fn fit(request: &Request) -> Result<Fit> {
    let fit = match &request.shape {
        Shape::Polynomial(polynomial) if let Some(error) = polynomial.error => {
            degree::least(request, polynomial, error)?
        }
        _ => as_asked(request)?,
    };
    Ok(Fit { log2_error: fit.log2_error.map(|error| (error.max(-9999.0) * 10.0).round() / 10.0), ..fit })
}

fn as_asked(request: &Request) -> Result<Fit> {
    // The last row is mostly the widest, so a proof that fails does so there, before the others have taken their time.
    let (row, last) = (|index| Row { request, index }.fit(), request.rows() - 1);
    let of_last = row(last)?;
    let rows = (0..last).into_par_iter().map(row).chain([Ok(of_last)]).collect::<Result<Vec<_>>>()?;
    let log2_error = rows.iter().filter_map(|(_, error)| *error).reduce(f64::max);
    Ok(Fit { ty: request.ty, values: rows.into_iter().flat_map(|(values, _)| values).collect(), log2_error })
}

/// A request, at one index of its table.
struct Row<'a> {
    request: &'a Request,
    index: usize,
}

impl<'a> Row<'a> {
    fn evaluator(&self, precision: u32) -> Evaluator<'a> {
        static NO_BINDINGS: Bindings = Bindings(Vec::new());
        let index = self.request.index.iter().map(|it| (it.0.as_str(), Value::Number(Float::with_val(32, self.index))));
        Evaluator::new(&NO_BINDINGS, self.request.ty, precision, index.collect())
    }

    fn evaluate(&self, formula: &'a Expr, precision: u32) -> Result<Float> {
        Ok(Float::with_val(precision, self.evaluator(precision).number(formula)?))
    }

    fn values(&self, formula: &'a Expr, variable: &'a str, nodes: &[Float]) -> Result<Vec<Float>> {
        Function::new(self, formula, variable).values(nodes)
    }

    /// Takes the nearest number of the request's type out of `rest`, and gives its words.
    fn take(&self, rest: &mut Float, bits: Option<u32>) -> Vec<u64> {
        let Request { ty, wide, .. } = *self.request;
        let leading = Float::with_val(bits.unwrap_or(rest.prec()), &*rest);
        let (words, taken) = match wide {
            Some(wide) => number::round_wide(wide, &leading),
            None => {
                let bits = number::round(ty, &leading, Rounding::Rte);
                (vec![bits], number::from_bits(ty, bits))
            }
        };
        *rest -= taken;
        words
    }

    fn fit(&self) -> Result<(Vec<u64>, Option<f64>)> {
        let Request { formula, shape, span, .. } = self.request;
        match shape {
            Shape::Polynomial(polynomial) => return self.polynomial(polynomial),
            Shape::HardCases(_) => return Err(span.error("only `fit_in` finds hard cases, since it has their builtin")),
            Shape::Value | Shape::Split { .. } => {}
        }
        let decided = |precision| {
            let ends = self.evaluator(precision).enclosing().expr(formula).and_then(|it| it.ends(span)).ok()?;
            let [low, high] = ends.map(|end| self.words(Float::with_val(CONSTANT_PRECISION, end)).ok());
            low.filter(|low| Some(low) == high.as_ref())
        };
        let words = TRIAL_PRECISIONS.into_iter().find_map(decided);
        Ok((words.map_or_else(|| self.words(self.evaluate(formula, CONSTANT_PRECISION)?), Ok)?, None))
    }

    /// Of a value, or of its parts.
    fn words(&self, mut value: Float) -> Result<Vec<u64>> {
        let Request { ty, wide, shape, span, .. } = self.request;
        Ok(match shape {
            Shape::Split { parts, bits } => {
                (1..=*parts).flat_map(|part| self.take(&mut value, bits.filter(|_| part < *parts))).collect()
            }
            _ if ty.is_float() || wide.is_some() => self.take(&mut value, None),
            _ => {
                let misfit = || span.error(format!("{} is not a value of `{ty}`", value.to_f64()));
                vec![number::exactly(*ty, &value).ok_or_else(misfit)?]
            }
        })
    }

    /// Chebyshev's nodes: dense at the ends, where the error swings fastest, and never at an end or the middle.
    fn points(&self, polynomial: &Polynomial) -> Result<Vec<Point>> {
        let (start, end) = (self.evaluate(&polynomial.start, PRECISION)?, self.evaluate(&polynomial.end, PRECISION)?);
        if !(start < end && start.is_finite() && end.is_finite()) {
            return Err(polynomial.end.span.error(format!("{}..{} is no interval", start.to_f64(), end.to_f64())));
        }
        let count = POINTS_PER_COEFFICIENT * (polynomial.degrees().sum::<u32>() + 2);
        let (units, length) = (unit_nodes(count as usize), end - &start);
        let nodes = Vec::from_iter(units.iter().map(|unit| unit.clone() * &length + &start));
        let values = self.values(&self.request.formula, &polynomial.variable, &nodes)?;
        let weights = match &polynomial.weight {
            Some(weight) => self.values(weight, &polynomial.variable, &nodes)?,
            None => values.iter().map(|y| y.clone().recip()).collect(),
        };
        let point = |((x, y), weight): ((Float, Float), Float)| Point { x, y, weight: weight.abs() };
        Ok(nodes.into_iter().zip(values).zip(weights).map(point).collect())
    }

    /// Rounds a denominator first, if there is one. Then it rounds the lowest coefficient, fits the others to what is left,
    /// and so on up.
    fn polynomial(&self, polynomial: &Polynomial) -> Result<(Vec<u64>, Option<f64>)> {
        let (mut points, span) = (self.points(polynomial)?, &self.request.span);
        let unsolvable = || span.error("the fit has no solution").help("where the function is 0, give a `weight`");
        let (mut above, mut below) = (Rounded::default(), Rounded::default());
        if let Some(degree) = polynomial.denominator {
            let best =
                rational::minimax(&points, [polynomial.degree, degree].map(|it| it as usize)).ok_or_else(|| {
                    span.error("no rational function of these degrees was found that has no pole in the interval").help(
                        "divide the zeros and poles out of the formula, fit an even one in x², or try other degrees",
                    )
                })?;
            best.denominator.into_iter().try_for_each(|it| self.round_into(&mut below, it, polynomial).map(drop))?;
            points.iter_mut().for_each(|it| *it = it.times(&below.coefficients));
        }
        let mut left = points.clone();
        for degree in (0..=polynomial.degree as usize).rev() {
            let exact = remez::minimax(&left, degree).ok_or_else(unsolvable)?.swap_remove(0);
            let coefficient = self.round_into(&mut above, exact, polynomial)?;
            for Point { x, y, weight } in &mut left {
                *y = (y.clone() - &coefficient) / &*x;
                *weight *= &*x.as_abs();
            }
        }

        proof::prove(self.request, self.index, polynomial, [&above.coefficients, &below.coefficients])?;
        let log2_error = remez::log2_error(&points, &above.coefficients);
        Ok(([above.highs, above.lows, below.highs, below.lows].concat(), Some(log2_error)))
    }

    /// Adds the next coefficient, and gives it as rounded.
    fn round_into(&self, rounded: &mut Rounded, exact: Float, polynomial: &Polynomial) -> Result<Float> {
        let (Request { ty, span, .. }, power, mut rest) = (self.request, rounded.coefficients.len(), exact.clone());
        rounded.highs.extend(self.take(&mut rest, None));
        rounded
            .lows
            .extend((power < polynomial.wide as usize).then(|| self.take(&mut rest, None)).into_iter().flatten());
        let coefficient = exact - rest;
        if !coefficient.is_finite() {
            return Err(span.error(format!("the coefficient of degree {power} is too large for `{ty}`")));
        }
        rounded.coefficients.push(coefficient.clone());
        Ok(coefficient)
    }
}

/// The coefficients of a polynomial, lowest first, and their words.
#[derive(Default)]
struct Rounded {
    coefficients: Vec<Float>,
    highs: Vec<u64>,
    lows: Vec<u64>,
}
