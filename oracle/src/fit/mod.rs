//! Answers requests: values, split values, tables and polynomials.

mod degree;
mod proof;
mod remez;

use crate::{Evaluator, Value, number};
use lanesmith::Result;
use lanesmith::constant::Bindings;
use lanesmith::spec::{Fit, Polynomial, Request, Shape};
use lanesmith::syntax::{Expr, ExprKind};
use lanesmith::types::Rounding;
use rayon::prelude::*;
use remez::{PRECISION, Point};
use rug::Float;
use rug::float::Constant;

/// Enough for the last word of 2/π that a double can need.
const CONSTANT_PRECISION: u32 = 4096;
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
    let rows =
        (0..request.rows()).into_par_iter().map(|index| Row { request, index }.fit()).collect::<Result<Vec<_>>>()?;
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

    /// A formula's finite values at the nodes. The first `let`s are evaluated only once, unless they need the variable.
    fn values(&self, formula: &'a Expr, variable: &'a str, nodes: &[Float]) -> Result<Vec<Float>> {
        let (stmts, tail) = match &formula.kind {
            ExprKind::Block(stmts, Some(tail)) => (&stmts[..], &**tail),
            _ => (&[][..], formula),
        };
        let (mut evaluator, at) = (self.evaluator(PRECISION), &formula.span);
        let (constant, varying) = stmts.split_at(stmts.iter().take_while(|it| !it.mentions(variable)).count());
        constant.iter().try_for_each(|stmt| evaluator.stmt(stmt, at))?;
        let outer = evaluator.variables.len();
        let at_node = |x: &Float| {
            evaluator.steps = 0;
            evaluator.variables.truncate(outer);
            evaluator.variables.push((variable, Value::Number(x.clone())));
            varying.iter().try_for_each(|stmt| evaluator.stmt(stmt, at))?;
            match Float::with_val(PRECISION, evaluator.number(tail)?) {
                value if value.is_finite() => Ok(value),
                value => Err(at.error(format!("this is {value} at {variable} = {}", x.to_f64()))),
            }
        };
        nodes.iter().map(at_node).collect()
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
        let Request { ty, formula, shape, span, .. } = self.request;
        let value = || self.evaluate(formula, CONSTANT_PRECISION);
        let values = match shape {
            Shape::Polynomial(polynomial) => return self.polynomial(polynomial),
            Shape::HardCases(_) => return Err(span.error("only `fit_in` finds hard cases, since it has their builtin")),
            Shape::Value if ty.is_float() || self.request.wide.is_some() => self.take(&mut value()?, None),
            Shape::Value => {
                let value = value()?;
                let misfit = || span.error(format!("{} is not a value of `{ty}`", value.to_f64()));
                vec![number::exactly(*ty, &value).ok_or_else(misfit)?]
            }
            Shape::Split { parts, bits } => {
                let mut rest = value()?;
                (1..=*parts).flat_map(|part| self.take(&mut rest, bits.filter(|_| part < *parts))).collect()
            }
        };
        Ok((values, None))
    }

    /// Chebyshev's nodes: dense at the ends, where the error swings fastest, and never at an end or the middle.
    fn points(&self, polynomial: &Polynomial) -> Result<Vec<Point>> {
        let (start, end) = (self.evaluate(&polynomial.start, PRECISION)?, self.evaluate(&polynomial.end, PRECISION)?);
        if !(start < end && start.is_finite() && end.is_finite()) {
            return Err(polynomial.end.span.error(format!("{}..{} is no interval", start.to_f64(), end.to_f64())));
        }
        let count = POINTS_PER_COEFFICIENT * (polynomial.degree + 2);
        let node = |at: u32| {
            let angle = Float::with_val(PRECISION, Constant::Pi) * (2 * at + 1) / (4 * count);
            angle.sin().square() * (end.clone() - &start) + &start
        };
        let nodes = Vec::from_iter((0..count).map(node));
        let values = self.values(&self.request.formula, &polynomial.variable, &nodes)?;
        let weights = match &polynomial.weight {
            Some(weight) => self.values(weight, &polynomial.variable, &nodes)?,
            None => values.iter().map(|y| y.clone().recip()).collect(),
        };
        let point = |((x, y), weight): ((Float, Float), Float)| Point { x, y, weight: weight.abs() };
        Ok(nodes.into_iter().zip(values).zip(weights).map(point).collect())
    }

    /// Rounds the lowest coefficient, then fits the others to what is left, and so on up.
    fn polynomial(&self, polynomial: &Polynomial) -> Result<(Vec<u64>, Option<f64>)> {
        let (points, Request { ty, span, .. }) = (self.points(polynomial)?, self.request);
        let (mut left, mut rounded, mut highs, mut lows) = (points.clone(), Vec::new(), Vec::new(), Vec::new());
        for power in 0..=polynomial.degree {
            let unsolvable = || span.error("the fit has no solution").help("where the function is 0, give a `weight`");
            let exact =
                remez::minimax(&left, (polynomial.degree - power) as usize).ok_or_else(unsolvable)?.swap_remove(0);
            let mut rest = exact.clone();
            highs.extend(self.take(&mut rest, None));
            lows.extend((power < polynomial.wide).then(|| self.take(&mut rest, None)).into_iter().flatten());
            let coefficient = exact - rest;
            if !coefficient.is_finite() {
                return Err(span.error(format!("the coefficient of degree {power} is too large for `{ty}`")));
            }
            for Point { x, y, weight } in &mut left {
                *y = (y.clone() - &coefficient) / &*x;
                *weight *= &*x.as_abs();
            }
            rounded.push(coefficient);
        }

        proof::prove(self.request, self.index, polynomial, &rounded)?;
        Ok(([highs, lows].concat(), Some(remez::log2_error(&points, &rounded))))
    }
}
