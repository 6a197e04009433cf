//! The second prefilter, for a user's reference of one float where doubles cannot evaluate it: a Chebyshev series through
//! MPFR's values, on each run of consecutive floats in which the reference is smooth.
//!
//! A run starts as a binade, and is halved until one series will do. The pieces of a sweep share the runs that span blocks.

use super::TRUST;
use super::prefiltered::BLOCK;
use crate::subject::Subject;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use lanesmith_oracle::prefilter::{UNSPECIFIED, analytic};
use lanesmith_oracle::{Value, accurate_value};
use rug::Float;
use std::collections::HashMap;
use std::f64::consts::PI;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

const BINADE: u32 = 1 << 23;
/// MPFR judges a shorter run sooner than it finds a series.
pub const SHORTEST: u32 = 64;
/// Chebyshev's nodes, with both ends. The last three coefficients show whether the others suffice.
const NODES: usize = 25;
/// Where a series is checked, between its nodes.
const CHECKS: [f64; 3] = [-0.997, 0.071, 0.997];
/// The error that a series may have, relative to the least value in its run.
const TOLERANCE: f64 = TRUST / 8.0;
/// The greatest ratio of two values in a run, so that the roundings of a series are negligible beside each.
const SPREAD: f64 = 32.0;
/// Beyond so many binades, only the sign of a result counts.
const FAR: i32 = 180;

/// What is known of the reference on a run.
#[derive(Debug)]
enum Run {
    Constant(f64),
    Series {
        centre: f64,
        radius: f64,
        coefficients: Vec<f64>,
    },
    /// Each half has to be looked at.
    Uneven,
}

/// By the bits of their first input and their length.
type Runs = Mutex<HashMap<(u32, u32), Arc<OnceLock<Run>>>>;

pub struct Interpolated<'a> {
    subject: &'a Subject<'a>,
    runs: Arc<Runs>,
}

impl<'a> Interpolated<'a> {
    /// `None` unless it is a user's function from a float to a float that a double holds with room to spare.
    pub fn new(subject: &'a Subject) -> Option<Self> {
        static KNOWN: LazyLock<Mutex<HashMap<String, Arc<Runs>>>> = LazyLock::new(Mutex::default);
        let ([argument], [result]) = (subject.inputs(), &subject.instance.results[..]) else { return None };
        if subject.is_standard()
            || argument.scalar != Scalar::F32
            || !result.scalar.is_float()
            || result.scalar.bits() > 32
        {
            return None;
        }
        Some(Self {
            subject,
            runs: KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(subject.meaning()).or_default().clone(),
        })
    }

    /// The reference on the block that starts at `first`, and the cases that no run of `shortest` inputs or more has.
    pub fn block(&self, first: u32, shortest: u32) -> (Vec<f64>, Vec<usize>) {
        let (mut column, mut open) = (vec![0.0; BLOCK], Vec::new());
        let mut pending = vec![(first & !(BINADE - 1), BINADE)];
        while let Some((start, length)) = pending.pop() {
            let run = match length as usize {
                ..=BLOCK => Arc::default(),
                _ => {
                    self.runs.lock().unwrap_or_else(PoisonError::into_inner).entry((start, length)).or_default().clone()
                }
            };
            let offset = start.saturating_sub(first) as usize;
            let cases = offset..offset + BLOCK.min(length as usize);
            match run.get_or_init(|| self.run(start, length).unwrap_or(Run::Uneven)) {
                Run::Constant(value) => column[cases].fill(*value),
                Run::Series { centre, radius, coefficients } => {
                    let inputs = first + offset as u32..;
                    column[cases.clone()].iter_mut().zip(inputs).for_each(|(x, bits)| *x = f32::from_bits(bits).into());
                    analytic(&mut column[cases], |x| clenshaw(coefficients, (x - centre) / radius));
                }
                Run::Uneven if length <= shortest => open.extend(cases),
                Run::Uneven if length as usize > BLOCK => pending.push((first & !(length / 2 - 1), length / 2)),
                Run::Uneven => pending.extend([(start + length / 2, length / 2), (start, length / 2)]),
            }
        }
        (column, open)
    }

    fn value(&self, x: Float) -> Option<f64> {
        let (Subject { entry, instance, .. }, reference) = (self.subject, self.subject.reference().ok()?);
        let x = [(entry.signature.params[0].name.text.as_str(), x)];
        let value =
            accurate_value(reference, &instance.bindings, instance.results[0].scalar, &x, f64::MANTISSA_DIGITS).ok()?;
        let size = value.to_f64().abs().clamp(pow2(-FAR), pow2(FAR));
        Some(if value.is_normal() { size.copysign(value.to_f64()) } else { value.to_f64() })
    }

    fn run(&self, start: u32, length: u32) -> Option<Run> {
        let [first, last] = [start, start + (length - 1)].map(|bits| f64::from(f32::from_bits(bits)));
        let number = |x: f64| Float::with_val(f64::MANTISSA_DIGITS, x);
        let mut evaluator = self.subject.evaluator_of(&[start.into()]).enclosing();
        if !first.is_nan() {
            let ends = [first.min(last), first.max(last)].map(number);
            evaluator.variables[0].1 = Value::Interval(last.is_finite().then_some(ends)?.into());
        }
        let is_inside = self.subject.entry.contract.domain.as_ref().map_or(Ok(true), |it| evaluator.truth(it));
        if !is_inside.ok()? {
            return Some(Run::Constant(f64::from_bits(UNSPECIFIED)));
        } else if !evaluator.is_unbroken(self.subject.reference().ok()?) {
            return None;
        } else if first.is_nan() {
            return self.value(number(first)).map(Run::Constant);
        }
        let (centre, radius) = (first.midpoint(last), (last - first) / 2.0);
        let at = |t: f64| self.value(Float::with_val(112, t) * radius + centre);
        let (top, bottom) = (at(1.0)?, at(-1.0)?);
        let is_far = |value: f64| !(value.abs() > pow2(-FAR) && value.abs() < pow2(FAR));
        let is_like_top = |value: &f64| match is_far(top) {
            true => far_class(*value) == far_class(top) && is_far(*value),
            false => (1.0 / SPREAD..=SPREAD).contains(&(value / top)) && !is_far(*value),
        };
        let mut values = vec![top];
        Some(bottom).filter(is_like_top)?;
        for node in 1..NODES - 1 {
            values.push(at(cosine(node)).filter(is_like_top)?);
        }
        values.push(bottom);
        if is_far(top) {
            // Only a zero passes for a zero, so one is the safe choice.
            return Some(Run::Constant(values.into_iter().find(|it| *it == 0.0).unwrap_or(top)));
        }
        let least = values.iter().fold(f64::INFINITY, |least, it| least.min(it.abs()));
        let (mut coefficients, tolerance) = (chebyshev_series(&values), TOLERANCE * least);
        let left_out: f64 = coefficients.split_off(NODES - 3).iter().map(|it| it.abs()).sum();
        let agrees = |&t: &f64| at(t).is_some_and(|value| (clenshaw(&coefficients, t) - value).abs() <= tolerance);
        (left_out <= tolerance && CHECKS.iter().all(agrees)).then_some(Run::Series { centre, radius, coefficients })
    }
}

/// Tells a NaN, and a tiny and a huge number of each sign, from each other.
fn far_class(value: f64) -> Option<(bool, bool)> {
    (!value.is_nan()).then(|| (value.is_sign_negative(), value.abs() < 1.0))
}

fn cosine(steps: usize) -> f64 {
    (PI * (steps % (2 * (NODES - 1))) as f64 / (NODES - 1) as f64).cos()
}

/// The discrete cosine transform, in which the ends count half.
fn chebyshev_series(values: &[f64]) -> Vec<f64> {
    let weight = |at: usize| if at == 0 || at == NODES - 1 { 0.5 } else { 1.0 };
    let sum = |k: usize| (0..NODES).map(|at| weight(at) * values[at] * cosine(k * at)).sum::<f64>();
    (0..NODES).map(|k| weight(k) * sum(k) * 2.0 / (NODES - 1) as f64).collect()
}

fn clenshaw(coefficients: &[f64], t: f64) -> f64 {
    let step = |(this, last): (f64, f64), coefficient: &f64| (coefficient + 2.0 * t * this - last, this);
    let (this, last) = coefficients[1..].iter().rev().fold((0.0, 0.0), step);
    coefficients[0] + t * this - last
}
