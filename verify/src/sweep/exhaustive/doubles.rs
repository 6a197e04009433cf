//! Evaluates a reference in doubles on one block, and finds the cases in which a user's magnifies their errors.

use super::TRUST;
use super::prefiltered::BLOCK;
use crate::subject::Subject;
use lanesmith_oracle::prefilter::{Prefilter, UNSPECIFIED, each_pair};
use lanesmith_oracle::vectorized;

pub(super) fn prefilter<'a>(subject: &Subject<'a>, inputs: &'a [u32]) -> Prefilter<'a> {
    let arguments = Vec::from_iter(subject.entry.signature.params.iter().map(|param| param.name.text.as_str()));
    let variables = match arguments[..] {
        [first, second] => {
            let [a, b] = [0, 1].map(|at| subject.inputs()[at].scalar);
            let firsts = vec![a.decode(u64::from(inputs[0] >> 16)); BLOCK];
            let seconds = inputs.iter().map(|&bits| b.decode(u64::from(bits & 0xffff))).collect();
            vec![(first, vec![firsts]), (second, vec![seconds])]
        }
        _ => Vec::new(),
    };
    let (bindings, result) = (&subject.instance.bindings, subject.instance.results[0].scalar);
    let argument_type = subject.inputs()[0].scalar;
    Prefilter { bindings, result, arguments, argument_type, bits: inputs, variables, noise: None }
}

/// A column for each result, which is unspecified outside the domain.
fn columns<'a>(subject: &Subject<'a>, mut prefilter: Prefilter<'a>) -> Option<Vec<Vec<f64>>> {
    let (contract, results) = (&subject.entry.contract, subject.instance.results.len());
    let unspecified = f64::from_bits(UNSPECIFIED);
    let domain = contract.domain.as_ref().map(|domain| prefilter.column(domain));
    let mut columns = match &domain {
        Some(inside) if inside.as_ref()?.iter().all(|&it| it == 0.0) => {
            return Some(vec![vec![unspecified; BLOCK]; results]);
        }
        _ => prefilter.expr(contract.reference.as_ref()?).filter(|columns| columns.len() == results)?,
    };
    if let Some(inside) = domain.flatten() {
        for column in &mut columns {
            each_pair(column, &inside, |value, inside| if inside == 0.0 { unspecified } else { value });
        }
    }
    Some(columns)
}

/// Those columns, and in order the cases that noise moves too far. `None` if doubles cannot do the formulas.
pub fn in_doubles(subject: &Subject, inputs: &[u32]) -> Option<(Vec<Vec<f64>>, Vec<usize>)> {
    let own = columns(subject, prefilter(subject, inputs))?;
    if subject.is_standard() {
        return Some((own, Vec::new()));
    }
    let noise = Some(fastrand::Rng::with_seed(inputs[0].into()));
    let mut moved = columns(subject, Prefilter { noise, ..prefilter(subject, inputs) })?;
    for (moved, own) in moved.iter_mut().zip(&own) {
        each_pair(moved, own, |disturbed, own| (!stays(own, disturbed)).into());
    }
    let moved = moved.into_iter().reduce(|mut any, column| {
        each_pair(&mut any, &column, |a, b| a + b);
        any
    })?;
    let moved = &moved[..];
    let unstable = match vectorized!(moved.iter().filter(|&&it| it != 0.0).count()) {
        0 => Vec::new(),
        BLOCK => Vec::from_iter(0..BLOCK),
        _ => Vec::from_iter((0..BLOCK).filter(|&case| moved[case] != 0.0)),
    };
    Some((own, unstable))
}

/// Nothing here branches, so that it runs in vectors.
#[inline(always)]
fn stays(own: f64, disturbed: f64) -> bool {
    // Far outside the range of a float, only the sign counts.
    let [a, b] = [own, disturbed].map(|x| x.abs().clamp(1e-60, 1e60).copysign(x));
    let is_specified_alike = (own.to_bits() == UNSPECIFIED) == (disturbed.to_bits() == UNSPECIFIED);
    ((a - b).abs() <= TRUST / 2.0 * a.abs()) | own.is_nan() & disturbed.is_nan() & is_specified_alike
}
