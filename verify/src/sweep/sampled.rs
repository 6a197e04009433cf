//! Judges a batch of chosen inputs against MPFR, and then searches around its worst cases for worse ones.

use crate::backend::Engine;
use crate::inputs::search::Case;
use crate::inputs::{self, Drawn};
use crate::judge::Expected;
use crate::judge::batch::{Batch, Expectation, Peak};
use crate::judge::stages::Stages;
use crate::report::Outcome;
use crate::subject::Column;
use crate::sweep::Piece;
use crate::sweep::progress;
use anyhow::{Result, anyhow};
use lanesmith::types::Type;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

const CASES_PER_ROUND: usize = 1536;
const LEAST_ROUNDS: usize = 3;
/// In the first piece, the search goes on while an error is above this part of its bound, or still grows by `GROWTH`.
const CLOSE: f64 = 0.8;
const GROWTH: f64 = 1.1;
const MOST_ROUNDS: usize = 12;
/// Of each back end, the worst cases in so many bands are searched around.
const BANDS: usize = 4;

pub fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let subject = piece.subject;
    let given = piece.given().map(|cases| Drawn { cases: cases.clone(), digested: cases.len(), ..Default::default() });
    let searches = given.is_none() && !inputs::is_exhaustive(subject);
    // Samples are many, and the first piece has searched already.
    let searches = searches && (piece.number == 0 || piece.options.samples_of(subject).is_none());
    let Drawn { mut cases, digested, is_whole_domain, coverage } = given.map_or_else(|| inputs::batch(piece), Ok)?;
    let mut outcomes = vec![Outcome { is_whole_domain, ..Default::default() }; piece.programs.len()];
    outcomes.iter_mut().zip(coverage).for_each(|(outcome, coverage)| outcome.coverage = coverage);

    if cases.is_empty() {
        return Ok(outcomes);
    }
    let mut rng = inputs::generator(subject, piece.number, !piece.options.seed);
    let (mut met, mut peaks, mut highest) = (FxHashSet::default(), Peaks::default(), 0.0);
    let (stages, mut rng_of_stages) = (Stages::of(piece), rng.clone().fork());
    stages.count_cold_calls(&mut rng_of_stages, &mut outcomes)?;
    for round in 0.. {
        let inputs = inputs::columns(subject, &cases);
        let mut batch = Batch::new(subject, expected(piece, &inputs)?, inputs);
        met.reserve(cases.len());
        batch.is_new =
            (0..subject.cases(&batch.inputs)).map(|case| met.insert(subject.case(&batch.inputs, case))).collect();
        batch.digested = if round == 0 { digested } else { 0 };
        batch.run(piece, &mut outcomes)?.into_iter().for_each(|peak| peaks.add(peak));
        stages.measure_estimates(&batch, &mut outcomes)?.into_iter().for_each(|peak| peaks.add(peak));
        if round == 0 {
            stages.measure_accurate_stages(&batch, &mut rng_of_stages, &mut outcomes)?;
        }
        for (program, outcome) in piece.programs.iter().zip(&mut outcomes) {
            if matches!(program.backend.engine, Engine::Folded(_)) && round == 0 {
                *outcome = if piece.number == 0 { batch.fold(program)? } else { Outcome::default() };
            }
        }

        let (centres, before) = (peaks.centres(), std::mem::replace(&mut highest, peaks.highest()));
        let is_open = outcomes.iter().all(|it| it.failure.is_none()) && (highest > CLOSE || highest > before * GROWTH);
        let rounds = if piece.number == 0 && is_open { MOST_ROUNDS } else { LEAST_ROUNDS };
        if !searches || centres.is_empty() || round >= rounds {
            break;
        }
        cases = inputs::around(subject, &centres, CASES_PER_ROUND / centres[0].len().div_ceil(4), &mut rng);
    }
    Ok(outcomes)
}

/// For each back end and band, the worst case so far.
#[derive(Default)]
struct Peaks(BTreeMap<(usize, usize), Peak>);

impl Peaks {
    fn add(&mut self, peak: Peak) {
        if self.0.get(&(peak.backend, peak.band)).is_none_or(|known| peak.height > known.height) {
            self.0.insert((peak.backend, peak.band), peak);
        }
    }

    fn highest(&self) -> f64 {
        self.0.values().map(|it| it.height).fold(0.0, f64::max)
    }

    /// The worst first.
    fn centres(&self) -> Vec<Case> {
        let mut peaks = Vec::from_iter(self.0.values());
        peaks.sort_by(|a, b| b.height.total_cmp(&a.height).then_with(|| a.case.cmp(&b.case)));
        let mut taken = BTreeMap::<usize, usize>::new();
        peaks.retain(|it| *taken.entry(it.backend).and_modify(|count| *count += 1).or_insert(1) <= BANDS);
        peaks.dedup_by(|a, b| a.case == b.case);
        peaks.into_iter().map(|it| it.case.clone()).collect()
    }
}

fn expected(piece: &Piece, inputs: &[Column]) -> Result<Expectation> {
    let subject = piece.subject;
    progress::stage("its reference", subject.cases(inputs));
    let Some(program) = piece.arbiter.filter(|_| subject.entry.contract.reference.is_none()) else {
        return Ok(subject.expected_with(inputs, || progress::advance(1))?);
    };
    let lacks = || anyhow!("{} lacks {}", program.backend.variant, subject.instance.label());
    let call = program.calls_of(subject.id).next().ok_or_else(lacks)?;
    let column = |(column, ty): (&Column, Type)| column.iter().map(|&bits| Expected::bits(ty.scalar, bits)).collect();
    Ok(program.run(call, inputs)?.iter().zip(subject.outputs()).map(column).collect())
}
