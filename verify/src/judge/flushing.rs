//! Which results pass where subnormals are flushed, or the math is relaxed.

use super::batch::{Batch, Expectation};
use super::{Expected, FloatMode};
use crate::subject::{Column, case_of};
use anyhow::Result;
use lanesmith::types::{Scalar, Type};
use std::cell::OnceCell;

/// A format of less range than float is computed in floats, where its subnormals are normal.
pub(crate) fn flushes(ty: Scalar) -> bool {
    ty.is_float() && ty.bias() >= Scalar::F32.bias()
}

fn is_subnormal(ty: Scalar, bits: u64) -> bool {
    flushes(ty) && bits & ty.exponent_mask() == 0 && bits & ty.mantissa_mask() != 0
}

/// What an argument may count as where subnormals are flushed: itself, or for a subnormal, a zero of either sign.
pub(crate) fn flushed(ty: Scalar, bits: u64) -> [u64; 3] {
    if is_subnormal(ty, bits) { [bits, bits & ty.sign_mask(), !bits & ty.sign_mask()] } else { [bits; 3] }
}

fn is_finite(ty: Scalar, bits: u64) -> bool {
    !ty.is_float() || ty.decode(bits).is_finite()
}

fn passes(ty: Scalar, expected: &Expected, got: u64, bound: f64, is_relaxed: bool) -> bool {
    let (size, passes_as) = (got & !ty.sign_mask(), |bits| expected.judge(ty, bits, bound).1);
    let counts_as_zero = ty.is_float() && size == 0 || is_subnormal(ty, got);
    passes_as(got)
        || flushes(ty) && size == 0 && expected.may_flush(ty, bound)
        || is_relaxed && counts_as_zero && (passes_as(0) || passes_as(ty.sign_mask()))
}

impl Batch<'_> {
    /// Whether a case whose results are not as they should be passes all the same.
    pub(super) fn allows(&self, float_mode: FloatMode, outputs: &[Column], case: usize, bound: f64) -> Result<bool> {
        let is_relaxed = float_mode == FloatMode::Relaxed;
        let are_finite =
            |(column, &ty): (&Column, &Type)| case_of(column, ty, case).iter().all(|&it| is_finite(ty.scalar, it));
        if float_mode == FloatMode::Strict
            || is_relaxed && !self.inputs.iter().zip(self.subject.inputs()).all(are_finite)
        {
            return Ok(is_relaxed);
        }
        let known = &self.flushed.get_or_init(|| vec![OnceCell::new(); self.subject.cases(&self.inputs)])[case];
        if known.get().is_none() {
            _ = known
                .set(self.ways_to_flush(case).iter().map(|it| self.subject.expected(it)).collect::<Result<_, _>>()?);
        }
        let is_open = |(expected, ty): (&Vec<Expected>, &Type)| {
            is_relaxed && expected.iter().filter_map(|it| it.bits).any(|bits| !is_finite(ty.scalar, bits))
        };
        let all_pass = |way: &Expectation, at: usize| {
            let ty = self.outputs[at];
            let unflushed = case_of(&self.expected[at], ty, case);
            way[at].iter().zip(unflushed).zip(case_of(&outputs[at], ty, case)).all(|((it, unflushed), &got)| {
                passes(ty.scalar, it, got, bound, is_relaxed)
                    || unflushed.bits == Some(got) && self.is_subnormal_in_atomic(case, got)
            })
        };
        let allows = |way: &Expectation| {
            way.iter().zip(&self.outputs).any(is_open) || (0..self.outputs.len()).all(|at| all_pass(way, at))
        };
        Ok(known.get().into_iter().flatten().any(allows))
    }

    /// An atomic may count such a value as zero in its arithmetic, and still give it back or leave it as it is.
    fn is_subnormal_in_atomic(&self, case: usize, bits: u64) -> bool {
        let params = self.subject.inputs().iter().zip(&self.subject.instance.declarators);
        self.inputs.iter().zip(params).any(|(column, (&ty, declarator))| {
            declarator.qualifier.is_some() && is_subnormal(ty.scalar, bits) && case_of(column, ty, case).contains(&bits)
        })
    }

    /// The case itself, then with its subnormals flushed: each in every way if they are few, or else all alike.
    fn ways_to_flush(&self, case: usize) -> Vec<Vec<Column>> {
        let types = self.subject.inputs();
        let plain: Vec<Column> =
            self.inputs.iter().zip(types).map(|(column, &ty)| case_of(column, ty, case).to_vec()).collect();
        let places = plain.iter().enumerate().flat_map(|(input, column)| (0..column.len()).map(move |at| (input, at)));
        let places: Vec<_> =
            places.filter(|&(input, at)| is_subnormal(types[input].scalar, plain[input][at])).collect();
        let separate = if places.len() <= 4 { places.len() as u32 } else { 1 };
        let way = |choices: usize| {
            let mut inputs = plain.clone();
            for (nth, &(input, at)) in (0..separate).cycle().zip(&places) {
                inputs[input][at] = flushed(types[input].scalar, plain[input][at])[choices / 3usize.pow(nth) % 3];
            }
            inputs
        };
        (0..3usize.pow(separate)).map(way).collect()
    }
}
