//! The reference in doubles on one block of floats, and which results it leaves for MPFR to judge.

use super::doubles::{in_doubles, prefilter};
use super::interpolated::{Interpolated, SHORTEST};
use super::nearest::{Nans, Nearest};
use super::{MARGIN, TRUST, limit};
use crate::subject::{Column, Subject};
use bytemuck::cast_slice;
use lanesmith::syntax::Expr;
use lanesmith::types::{Rounding, Scalar, Tier, Type};
use lanesmith_oracle::prefilter::{UNSPECIFIED, each, each_pair};
use lanesmith_oracle::vectorized;
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// Consecutive floats whose columns stay in the cache.
pub const BLOCK: usize = 1 << 13;
pub const BLOCKS: usize = (1 << 32) / BLOCK;
/// So many unstable cases of a block are left to MPFR, unless a long run has them.
const FEW: usize = 256;
const LONG_RUN: u32 = 1 << 20;
static NO_FLOORS: [f64; BLOCK] = [0.0; BLOCK];

pub struct Prefiltered<'a> {
    subject: &'a Subject<'a>,
    inputs: &'a [u32],
    pub columns: Vec<Vec<f64>>,
    rounded: Vec<Option<Nearest>>,
    scales: OnceCell<Vec<Vec<f64>>>,
    /// The cases in which the formula magnifies the errors of doubles too much.
    pub unstable: Vec<usize>,
}

impl<'a> Prefiltered<'a> {
    pub fn new(subject: &'a Subject, inputs: &'a [u32]) -> Option<Self> {
        let (columns, unstable) = in_doubles(subject, inputs)?;
        Self::of(subject, inputs, columns, unstable)
    }

    /// The same, with the values of interpolants where the doubles are unstable, or else in place of all doubles.
    pub fn interpolating(
        subject: &'a Subject,
        inputs: &'a [u32],
        runs: &Interpolated,
        uses_doubles: bool,
    ) -> Option<Self> {
        let Some((mut columns, unstable)) = uses_doubles.then(|| in_doubles(subject, inputs)).flatten() else {
            let (column, open) = runs.block(inputs[0], SHORTEST);
            return Self::of(subject, inputs, vec![column], open);
        };
        if unstable.is_empty() {
            return Self::of(subject, inputs, columns, unstable);
        }
        // A few inputs beside a root are not worth the many short runs around it.
        let (column, mut open) = runs.block(inputs[0], if unstable.len() > FEW { SHORTEST } else { LONG_RUN });
        open.retain(|case| unstable.binary_search(case).is_ok());
        unstable.iter().for_each(|&case| columns[0][case] = column[case]);
        Self::of(subject, inputs, columns, open)
    }

    fn of(subject: &'a Subject, inputs: &'a [u32], columns: Vec<Vec<f64>>, unstable: Vec<usize>) -> Option<Self> {
        let entry = subject.entry;
        // Where a builtin needs an absolute bound, the doubles of its reference cancel too.
        let absolute =
            entry.contract.bound.absolute(&subject.instance.bindings).filter(|_| subject.is_rounded(Tier::Rounded));
        let mut floors =
            absolute.map(|formula| absolute_bounds(subject, inputs, formula).ok_or(())).transpose().ok()?;
        floors.iter_mut().for_each(|floors| each(floors, |absolute| absolute / f64::from(f32::EPSILON)));
        let round = |(at, (column, ty)): (usize, (&Vec<f64>, &Type))| {
            let keeps_nans = entry.contract.bound.keeps_nans && column.iter().any(|it| it.is_nan());
            let floors = floors.as_deref().filter(|_| at == 0).unwrap_or(&NO_FLOORS);
            (!keeps_nans && subject.rounding() == Rounding::Rte).then(|| Nearest::new(ty.scalar, column, floors))?
        };
        let rounded = columns.iter().zip(&subject.instance.results).enumerate().map(round).collect();
        Some(Self { subject, inputs, columns, rounded, scales: OnceCell::new(), unstable })
    }

    fn is_specified(&self, case: usize) -> bool {
        self.columns.iter().any(|column| column[case].to_bits() != UNSPECIFIED)
    }

    /// How many of the stable cases are in the domain.
    pub fn decided_inside(&self) -> usize {
        let count = |column: &Vec<f64>| vectorized!(column.iter().filter(|it| it.to_bits() != UNSPECIFIED).count());
        let unstable = self.unstable.iter().filter(|&&case| self.is_specified(case)).count();
        self.columns.iter().map(count).max().unwrap_or(0).saturating_sub(unstable)
    }

    /// For each column of floats, 1 over the unit of error. Negative where an absolute bound sets that.
    fn scales(&self) -> &[Vec<f64>] {
        self.scales.get_or_init(|| {
            let subject = self.subject;
            let mut scales: Vec<_> = self.columns.iter().cloned().map(inverse_ulps).collect();
            if let Some(absolute) = subject.entry.contract.bound.absolute(&subject.instance.bindings) {
                let (bounds, unit) = (absolute_bounds(subject, self.inputs, absolute), subject.absolute_units());
                let widen = |scale: f64, absolute| unit(absolute, 1.0 / scale).map_or(scale, |unit| -1.0 / unit);
                bounds.into_iter().for_each(|absolute| each_pair(&mut scales[0], &absolute, widen));
            }
            scales
        })
    }

    /// The cases in which the packed results are not clearly the correctly rounded ones, or at least `enough` of them.
    pub fn not_rounded(&self, results: &[Vec<u64>], tier: Tier, enough: usize) -> Vec<usize> {
        let nans = if self.subject.is_rounded(tier) { Nans::Canonical } else { Nans::Any };
        let mut cases = BTreeSet::from_iter(self.unstable.iter().copied().take(enough));
        for (at, ty) in self.subject.instance.results.iter().enumerate() {
            match &self.rounded[at] {
                Some(rounded) => cases.extend(rounded.unmatched(&results[at], nans, enough)),
                None if ty.scalar == Scalar::I32 && are_same_integers(&self.columns[at], cast_slice(&results[at])) => {}
                None => cases.extend(0..enough),
            }
        }
        cases.into_iter().collect()
    }

    /// The cases in which a result is too near a tie for the doubles to round it.
    pub fn near_ties(&self, result: usize) -> Vec<usize> {
        let open = self.rounded[result].as_ref().map_or_else(|| Vec::from_iter(0..BLOCK), Nearest::open);
        [open, self.unstable.clone()].concat()
    }

    /// The greatest error of the packed results, if that is clearly within the bound and no worse than `record`.
    pub fn cleared(&self, results: &[Vec<u64>], bound: f64, record: f64) -> Option<f64> {
        let subject = self.subject;
        let limit = limit(subject, bound).min(if bound == 0.0 { f64::INFINITY } else { record + MARGIN });
        let columns = self.columns.iter().zip(self.scales()).zip(results).zip(&subject.instance.results);
        let errors = columns.map(|(((exact, scales), got), ty)| match ty.scalar {
            _ if subject.entry.contract.bound.keeps_nans && exact.iter().any(|it| it.is_nan()) => f64::INFINITY,
            Scalar::F32 => greatest_error(exact, scales, cast_slice(got)),
            Scalar::I32 if are_same_integers(exact, cast_slice(got)) => 0.0,
            _ => f64::INFINITY,
        });
        errors.reduce(f64::max).filter(|&error| error <= limit && self.unstable.is_empty())
    }

    /// The cases that MPFR must judge: those not clearly within the bound, and the worst if it is above `record`.
    pub fn doubtful(&self, outputs: &[Column], bound: f64, record: f64) -> Vec<usize> {
        let (subject, limit) = (self.subject, limit(self.subject, bound));
        let mut cases = BTreeSet::from_iter(self.unstable.iter().copied());
        let mut worst = (if bound == 0.0 { limit } else { record + MARGIN }, None);
        for (at, ty) in subject.instance.results.iter().map(|ty| ty.scalar).enumerate() {
            let column = self.columns[at].iter().zip(&self.scales()[at]).zip(&outputs[at]);
            for (case, ((&exact, &scale), &got)) in column.enumerate() {
                let error = match ty {
                    // A double does not tell the bits of a float's NaN.
                    _ if subject.entry.contract.bound.keeps_nans && exact.is_nan() => f64::INFINITY,
                    Scalar::F32 => float_error(exact, scale, got as u32),
                    _ if exact.to_bits() == UNSPECIFIED => 0.0,
                    _ if ty.is_float() && ty.decode(got).to_bits() == exact.to_bits() => 0.0,
                    _ if !ty.is_float() && ty.integer(got) as i64 as f64 == exact => 0.0,
                    _ => f64::INFINITY,
                };
                if error > limit {
                    cases.insert(case);
                } else if error > worst.0 && !cases.contains(&case) {
                    worst = (error, Some(case));
                }
            }
        }
        cases.extend(worst.1);
        cases.into_iter().collect()
    }
}

fn absolute_bounds<'a>(subject: &Subject<'a>, inputs: &'a [u32], formula: &'a Expr) -> Option<Vec<f64>> {
    let mut prefilter = prefilter(subject, inputs);
    prefilter.variables.push(("ULP", vec![vec![subject.bound(Tier::Precise); BLOCK]]));
    prefilter.column(formula)
}

fn are_same_integers(exact: &[f64], got: &[i32]) -> bool {
    vectorized!(exact.iter().zip(got).fold(true, |all, (&exact, &got)| all & (exact == f64::from(got))))
}

/// For a value that may lie just under a power of two, the ULP is the one below it.
fn inverse_ulps(mut exact: Vec<f64>) -> Vec<f64> {
    each(&mut exact, |exact| {
        let size = (exact.abs() * (1.0 - TRUST)).max(f32::MIN_POSITIVE.into()).min(f32::MAX.into());
        let inverse_binade = 2 * 1f64.to_bits() - (size.to_bits() & f64::INFINITY.to_bits());
        f64::from_bits(inverse_binade) / f64::from(f32::EPSILON)
    });
    exact
}

fn greatest_error(exact: &[f64], scales: &[f64], got: &[u32]) -> f64 {
    vectorized!({
        let mut greatest = 0;
        for ((&exact, &scale), &got) in exact.iter().zip(scales).zip(got) {
            greatest = greatest.max(float_error(exact, scale, got).to_bits());
        }
        f64::from_bits(greatest)
    })
}

/// At least the error, and ∞ where a special value might not match. Nothing here branches, so that it runs in vectors.
#[inline(always)]
fn float_error(exact: f64, scale: f64, got: u32) -> f64 {
    const OVERFLOW: f64 = 2.0 * (1u128 << (f32::MAX_EXP - 1)) as f64 * (1.0 + TRUST);
    let (got, size, max) = (f64::from(f32::from_bits(got)), exact.abs(), f64::from(f32::MAX));
    let has_its_sign = got.is_sign_negative() == exact.is_sign_negative();
    let is_plain = (size <= max) & (got.abs() <= max) & (has_its_sign & (size > 0.0) | (scale < 0.0));
    let is_special = has_its_sign & ((got == exact) | (size > OVERFLOW) & (got.abs() > max))
        | exact.is_nan() & got.is_nan()
        | (exact.to_bits() == UNSPECIFIED);
    let otherwise = if is_special { 0.0 } else { f64::INFINITY };
    if is_plain { ((got - exact) * scale).abs() } else { otherwise }
}
