//! Screens on this processor.

use super::{ENOUGH_WRONG, MARGIN, PARTS, TRUST, audit, limit};
use crate::backend::pack;
use crate::inputs::GRANULE;
use crate::reference::screen::{ARGUMENT_BITS, Screen, UNSPECIFIED};
use crate::report::Outcome;
use crate::sampled::Batch;
use crate::subject::{Column, Subject};
use crate::sweep::Piece;
use anyhow::Result;
use lanesmith::float::pow2;
use lanesmith::types::{Scalar, Tier};
use multiversion::multiversion;

/// Consecutive floats whose columns stay in the cache.
const BLOCK: usize = 1 << 13;
const CASES: usize = BLOCK.next_multiple_of(GRANULE);

/// The reference in doubles, on one block.
struct Screened {
    columns: Vec<Vec<f64>>,
    /// For each column of floats, 1 over the unit of error. Negative where an absolute bound sets that.
    scales: Vec<Vec<f64>>,
}

/// What came of one back end's results on a block. Errors up to `record` were not looked for.
struct Judged {
    results: Vec<Vec<u64>>,
    bound: f64,
    record: f64,
    found: Outcome,
}

/// A piece takes every so-manieth block, and so has a part of each binade.
pub fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let subject = piece.subject;
    let mut outcomes = vec![Outcome::default(); piece.backends.len()];
    let mut buffers = vec![Vec::new()];
    for block in (piece.number..(1 << 32) / BLOCK).step_by(PARTS) {
        let inputs: Column = (0..CASES).map(|at| (block * BLOCK + at.min(BLOCK - 1)) as u64).collect();
        let screened = Screened::new(subject, &inputs);
        let audited = block / PARTS * 61 % BLOCK;
        if let Some(screened) = &screened {
            audit(subject, inputs[audited], screened.columns.iter().map(|column| column[audited]))?;
        }
        buffers[0] = pack(&inputs, Scalar::F32);

        // Back ends mostly agree to the bit, and are then judged once.
        let mut judged: Vec<Judged> = Vec::new();
        for ((program, backend), outcome) in piece.programs.iter().zip(piece.backends).zip(&mut outcomes) {
            let (bound, record) = (subject.bound(backend.tier), outcome.error);
            let calls: Vec<_> = program.calls_of(subject.id).collect();
            (outcome.calls, outcome.cases) = (calls.len(), outcome.cases + BLOCK * calls.len().min(1));
            for call in calls {
                program.run_packed(call, subject, &mut buffers, CASES)?;
                let known = judged
                    .iter()
                    .position(|it| it.bound == bound && it.record <= record && it.results[..] == buffers[1..]);
                if known.is_none() {
                    let outputs = call.outputs(subject, &buffers, CASES);
                    let doubtful = screened
                        .as_ref()
                        .map_or_else(|| Vec::from_iter(0..BLOCK), |it| it.doubtful(subject, &outputs, bound, record));
                    let pick = |column: &Column| Column::from_iter(doubtful.iter().map(|&case| column[case]));
                    let (inputs, mut found) = (vec![pick(&inputs)], Outcome::default());
                    let batch = Batch::new(subject, subject.expected(&inputs)?, inputs, piece.options.flush);
                    batch.judge(call, &Vec::from_iter(outputs.iter().map(pick)), bound, &mut found)?;
                    judged.push(Judged { results: buffers[1..].to_vec(), bound, record, found });
                }
                outcome.merge(judged[known.unwrap_or(judged.len() - 1)].found.clone());
            }
        }
        if outcomes.iter().any(|outcome| outcome.wrong > ENOUGH_WRONG) {
            break;
        }
    }
    Ok(outcomes)
}

impl Screened {
    fn new(subject: &Subject, inputs: &[u64]) -> Option<Self> {
        let (entry, bindings) = (subject.entry, &subject.instance.bindings);
        let x = inputs.iter().map(|&bits| f32::from_bits(bits as u32).into()).collect();
        let variables = vec![
            (entry.signature.params[0].name.text.as_str(), vec![x]),
            (ARGUMENT_BITS, vec![inputs.iter().map(|&bits| f64::from(bits as u32)).collect()]),
        ];
        let mut screen =
            Screen { bindings, result: subject.instance.results[0].scalar, variables, cases: inputs.len() };
        let mut columns =
            screen.expr(entry.reference.as_ref()?).filter(|columns| columns.len() == subject.instance.results.len())?;
        if let Some(domain) = &entry.domain {
            for (case, _) in screen.column(domain)?.into_iter().enumerate().filter(|(_, inside)| *inside == 0.0) {
                columns.iter_mut().for_each(|column| column[case] = f64::from_bits(UNSPECIFIED));
            }
        }
        let mut scales: Vec<_> = columns.iter().map(|column| inverse_ulps(column)).collect();
        if let Some(absolute) = entry.bound.absolute(bindings) {
            screen.variables.push(("ULP", vec![vec![subject.bound(Tier::Precise); inputs.len()]]));
            let unit = subject.absolute_units();
            for (scale, absolute) in scales[0].iter_mut().zip(screen.column(absolute)?) {
                *scale = unit(absolute, 1.0 / *scale).map_or(*scale, |unit| -1.0 / unit);
            }
        }
        Some(Self { columns, scales })
    }

    /// The cases that MPFR must judge: those not clearly within the bound, and the worst if it is above `record`.
    fn doubtful(&self, subject: &Subject, outputs: &[Column], bound: f64, record: f64) -> Vec<usize> {
        let limit = limit(subject, bound);
        let (mut cases, mut worst) = (Vec::new(), (if bound == 0.0 { limit } else { record + MARGIN }, None));
        for (((exact, scales), got), ty) in
            self.columns.iter().zip(&self.scales).zip(outputs).zip(&subject.instance.results)
        {
            // A double does not tell the bits of a float's NaN.
            if subject.entry.bound.keeps_nans {
                cases.extend((0..BLOCK).filter(|&case| exact[case].is_nan()));
            }
            let (errors, greatest) = match ty.scalar {
                Scalar::F32 => float_errors(exact, scales, got),
                ty => {
                    let is_same = |exact: f64, got| {
                        if ty.is_float() {
                            ty.decode(got).to_bits() == exact.to_bits()
                        } else {
                            ty.integer(got) as i64 as f64 == exact
                        }
                    };
                    let error = |(&exact, &got): (&f64, &u64)| {
                        if is_same(exact, got) || exact.to_bits() == UNSPECIFIED { 0.0 } else { f64::INFINITY }
                    };
                    (exact.iter().zip(got).map(error).collect(), f64::INFINITY)
                }
            };
            if greatest <= worst.0.min(limit) {
                continue;
            }
            for (case, &error) in errors[..BLOCK].iter().enumerate() {
                if error > limit {
                    cases.push(case);
                } else if error > worst.0 {
                    worst = (error, Some(case));
                }
            }
        }
        cases.extend(worst.1);
        cases.sort();
        cases.dedup();
        cases
    }
}

/// For a value that may lie just under a power of two, the ULP is the one below it.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn inverse_ulps(exact: &[f64]) -> Vec<f64> {
    let mut scales = vec![0.0; exact.len()];
    for (scale, exact) in scales.iter_mut().zip(exact) {
        let size = (exact.abs() * (1.0 - TRUST)).max(f32::MIN_POSITIVE.into()).min(f32::MAX.into());
        let inverse_binade = 2 * 1f64.to_bits() - (size.to_bits() & f64::INFINITY.to_bits());
        *scale = f64::from_bits(inverse_binade) / f64::from(f32::EPSILON);
    }
    scales
}

/// At least each error, and the greatest of them. ∞ where a special value might not match.
/// Nothing here branches, so that it runs in vectors.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn float_errors(exact: &[f64], scales: &[f64], got: &[u64]) -> (Vec<f64>, f64) {
    let (mut errors, mut greatest) = (vec![0.0; exact.len()], 0);
    let (max, overflow) = (f64::from(f32::MAX), pow2(f32::MAX_EXP) * (1.0 + TRUST));
    for (((error, &exact), &scale), &got) in errors.iter_mut().zip(exact).zip(scales).zip(got) {
        let (got, size) = (f64::from(f32::from_bits(got as u32)), exact.abs());
        let has_its_sign = got.is_sign_negative() == exact.is_sign_negative();
        let is_plain = (size <= max) & (got.abs() <= max) & (has_its_sign & (size > 0.0) | (scale < 0.0));
        let is_special = has_its_sign & ((got == exact) | (size > overflow) & (got.abs() > max))
            | exact.is_nan() & got.is_nan()
            | (exact.to_bits() == UNSPECIFIED);
        let otherwise = if is_special { 0.0 } else { f64::INFINITY };
        *error = if is_plain { ((got - exact) * scale).abs() } else { otherwise };
        greatest = greatest.max(error.to_bits());
    }
    (errors, f64::from_bits(greatest))
}
