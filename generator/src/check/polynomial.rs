//! Evaluates the polynomial of a request, in one word, in a wide type, or with its last steps in double words.

use super::body::Checker;
use super::value::Val;
use crate::base::{Result, Span, Wide};
use crate::ir::Value;
use crate::model::{Const, Scheme};

/// The helper of the specs that takes one step of Horner's rule in double words.
const WIDE_STEP: &str = "compensated_step";

impl Checker<'_, '_> {
    /// With `lows`, so many of the columns are the low parts of the first ones, and the value is a pair.
    pub(super) fn polynomial_at(
        &mut self,
        (x, of_x): (&Val, &Span),
        columns: &[Val],
        lows: Option<usize>,
        scheme: Scheme,
        at: &Span,
    ) -> Result<Val> {
        let (x, x_low) = match x {
            Val::Wide(wide, _) if lows.is_none() => return self.horner(*wide, columns, x, at),
            Val::Tuple(words) | Val::Wide(_, words) if lows.is_some() && words.len() == 2 => {
                (self.typed(&words[0], of_x)?, Some(words[1].clone()))
            }
            x => (self.typed(x, of_x)?, None),
        };
        if !self.ty(x).scalar.is_float() {
            return Err(self.mismatch("a float", &Val::Ir(x), of_x));
        }
        match lows.map(|count| columns.split_at(columns.len() - count)) {
            Some((highs, lows)) => self.wide_polynomial(highs, lows, (x, x_low), scheme, at),
            None => self.polynomial(columns.into(), x, scheme, at),
        }
    }

    /// Gives a double word. The first coefficients have low parts, and x may have one.
    fn wide_polynomial(
        &mut self,
        highs: &[Val],
        lows: &[Val],
        (x, x_low): (Value, Option<Val>),
        scheme: Scheme,
        at: &Span,
    ) -> Result<Val> {
        let step = self.specialiser.project.catalog.standard_helper(WIDE_STEP, at)?;
        let zero = || Val::Const(Const::Float(0.0));
        let steps = lows.len().min(highs.len() - 1);
        let tail = self.polynomial(highs[steps..].into(), x, scheme, at)?;
        let mut sum = Val::Tuple(vec![tail, lows.get(steps).cloned().unwrap_or_else(zero)]);
        for power in (0..steps).rev() {
            let are_wide = [x_low.is_some(), power + 1 < lows.len()].map(Const::Bool);
            let variable = Val::Tuple(vec![Val::Ir(x), x_low.clone().unwrap_or_else(zero)]);
            let coefficient = Val::Tuple(vec![highs[power].clone(), lows[power].clone()]);
            sum = self.call_helper(step, &are_wide, vec![variable, sum, coefficient], at)?;
        }
        Ok(sum)
    }

    fn horner(&mut self, wide: Wide, terms: &[Val], x: &Val, at: &Span) -> Result<Val> {
        let (highest, others) = terms.split_last().expect("a polynomial has a constant term");
        others.iter().rev().try_fold(self.widened(highest, wide, at)?, |sum, term| {
            let sum = self.name(sum, "p");
            self.wide_operation(wide, "mad", &[], vec![sum, x.clone(), term.clone()], at)
        })
    }

    fn polynomial(&mut self, mut terms: Vec<Val>, x: Value, scheme: Scheme, at: &Span) -> Result<Val> {
        let (ty, base) = (self.ty(x).scalar, self.builder.values[x.0].name.clone().unwrap_or("x".into()));
        let (mut power, mut exponent) = (Val::Ir(x), 1);
        let mad = |this: &mut Self, high: Val, power: &Val, low: &Val| {
            let high = if let Val::Ir(_) = high { this.name(high, "p") } else { high };
            this.primitive("mad", &[], vec![high, power.clone(), low.clone()], at)
        };
        while terms.len() > 2 && matches!((scheme, exponent), (Scheme::Estrin, _) | (Scheme::Pairs, 1)) {
            let pair = |pair: &[Val]| match pair {
                [low, high] => mad(self, high.clone(), &power, low).map(|sum| self.name(sum, "p")),
                _ => Ok(pair[0].clone()),
            };
            terms = terms.chunks(2).map(pair).collect::<Result<_>>()?;
            exponent *= 2;
            let square = self.primitive("mul", &[], vec![power.clone(), power], at)?;
            power = self.name(square, &format!("{base}{exponent}"));
        }
        let highest = terms.pop().expect("a polynomial has a constant term");
        let sum = terms.iter().rev().try_fold(highest, |sum, term| mad(self, sum, &power, term))?;
        self.coerce(&sum, ty, at).map(Val::Ir)
    }
}
