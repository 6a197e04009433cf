//! The exact results of a function of one integer on one block of inputs, where its reference gives integers.

use super::columns;
use super::doubles::prefilter;
use super::prefiltered::BLOCK;
use crate::subject::{Column, Subject};
use anyhow::Result;
use lanesmith::syntax::ExprKind;
use lanesmith::types::{Rounding, Scalar};
use lanesmith_oracle::prefilter::Integers;

pub struct Exact {
    /// The bits of each result.
    results: Vec<Column>,
    /// Only MPFR can tell these cases.
    open: Vec<bool>,
    inside: Vec<bool>,
}

/// The float that an integer rounds to. `None` where that takes more than a double can tell.
fn rounded(ty: Scalar, value: i128, mode: Rounding) -> Option<u64> {
    let value = i64::try_from(value).ok().filter(|it| it.unsigned_abs() < 1 << f64::MANTISSA_DIGITS)? as f64;
    let nearest = ty.is_ieee().then(|| ty.encode(value))?;
    let is_away = match mode {
        Rounding::Default | Rounding::Rte => return Some(nearest),
        Rounding::Rtz => false,
        Rounding::Rtp => value > 0.0,
        Rounding::Rtn => value < 0.0,
    };
    let (size, wanted) = (ty.decode(nearest).abs(), value.abs());
    Some(nearest + u64::from(is_away && size < wanted) - u64::from(!is_away && size > wanted))
}

impl Exact {
    pub fn new(subject: &Subject, inputs: &[u32]) -> Option<Self> {
        let (entry, types, mode) = (subject.entry, &subject.instance.results, subject.rounding());
        let mut integers =
            subject.inputs()[0].scalar.is_integer().then(|| Integers::new(&prefilter(subject, inputs)))?;
        let inside = entry.contract.domain.as_ref().map_or(Some(vec![1; BLOCK]), |domain| integers.values(domain))?;
        let (mut open, inside) = (integers.open.clone(), Vec::from_iter(inside.into_iter().map(|it| it != 0)));
        let formulas = match &entry.contract.reference.as_ref()?.kind {
            _ if !inside.contains(&true) => &[],
            ExprKind::Tuple(parts) => Some(&parts[..]).filter(|parts| parts.len() == types.len())?,
            _ => Some(entry.contract.reference.as_slice()).filter(|_| types.len() == 1)?,
        };
        let mut results = Vec::new();
        for (formula, ty) in formulas.iter().zip(types.iter().map(|ty| ty.scalar)) {
            let values = if ty.is_float() { integers.values(formula) } else { integers.integer_values(formula) }?;
            let range = if ty.is_integer() { ty.range().0..=ty.range().1 } else { 0..=1 };
            let bits = |(value, open): (i128, &mut bool)| {
                // An integer does not tell the sign of a zero.
                let bits = match ty.is_float() {
                    true => rounded(ty, value, mode).filter(|_| value != 0),
                    false => range.contains(&value).then(|| value as u64 & ty.mask()),
                };
                *open |= bits.is_none();
                bits.unwrap_or(0)
            };
            results.push(values.into_iter().zip(&mut integers.open).map(bits).collect());
        }
        open.iter_mut().zip(&inside).zip(&integers.open).for_each(|((open, inside), more)| *open |= inside & more);
        Some(Self { results, open, inside })
    }

    /// Whether MPFR says the same of one case.
    pub fn is_confirmed(&self, subject: &Subject, inputs: &[u32], case: usize) -> Result<bool> {
        let expected = subject.expected(&columns(subject, [inputs[case]]))?;
        let own = |result: usize| self.inside[case].then(|| self.results[result][case]);
        Ok(self.open[case] || expected.iter().enumerate().all(|(result, it)| it[0].bits == own(result)))
    }

    pub fn open(&self) -> Vec<usize> {
        (0..BLOCK).filter(|&case| self.open[case]).collect()
    }

    /// How many of the other cases are in the domain.
    pub fn decided_inside(&self) -> usize {
        self.inside.iter().zip(&self.open).filter(|(inside, open)| **inside && !**open).count()
    }

    /// The cases in which the results are not known to be these.
    pub fn doubtful(&self, outputs: &[Column]) -> Vec<usize> {
        let differs = |case: usize| self.results.iter().zip(outputs).any(|(own, got)| own[case] != got[case]);
        (0..BLOCK).filter(|&case| self.open[case] || self.inside[case] && differs(case)).collect()
    }
}
