//! Screens on this processor.

use super::screened::{BLOCK, Screened};
use super::{ENOUGH_WRONG, PARTS, audit, is_known_stable};
use crate::inputs::GRANULE;
use crate::report::Outcome;
use crate::sampled::Batch;
use crate::subject::Column;
use crate::sweep::Piece;
use anyhow::Result;
use bytemuck::cast_slice_mut;

const BLOCKS: usize = (1 << 32) / BLOCK;
const CASES: usize = BLOCK.next_multiple_of(GRANULE);

/// What came of one back end's results on a block. Errors up to `record` were not looked for.
struct Judged {
    results: Vec<Vec<u64>>,
    bound: f64,
    record: f64,
    found: Outcome,
}

/// A piece takes every so-manieth block, and so has a part of each binade.
/// It starts where errors are large, since no smaller one needs measuring after them.
pub fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let subject = piece.subject;
    let mut outcomes = vec![Outcome::default(); piece.backends.len()];
    let (mut inputs, mut buffers) = (vec![0; BLOCK], vec![vec![0; CASES / 2]]);
    let start = 0.5f32.to_bits() as usize / BLOCK;
    for block in (piece.number..BLOCKS).step_by(PARTS).map(|block| (start + block) % BLOCKS) {
        let first = (block * BLOCK) as u32;
        inputs.iter_mut().zip(0..BLOCK as u32).for_each(|(input, at)| *input = first | at);
        cast_slice_mut(&mut buffers[0])[..BLOCK].copy_from_slice(&inputs);
        let mut screened = Screened::new(subject, &inputs);
        let audited = block / PARTS * 61 % BLOCK;
        if let Some(doubles) = screened.as_ref().filter(|it| !it.unstable.contains(&audited)) {
            match audit(subject, inputs[audited].into(), doubles.columns.iter().map(|column| column[audited])) {
                Err(_) if !is_known_stable(subject) => screened = None,
                verdict => verdict?,
            }
        }
        let place = f64::from(f32::from_bits(first));

        // Back ends mostly agree to the bit, and are then judged once.
        let mut judged: Vec<Judged> = Vec::new();
        for ((program, backend), outcome) in piece.programs.iter().zip(piece.backends).zip(&mut outcomes) {
            let (bound, record) = (subject.bound(backend.tier), outcome.error);
            let calls: Vec<_> = program.calls_of(subject.id).collect();
            (outcome.calls, outcome.cases) = (calls.len(), outcome.cases + BLOCK * calls.len().min(1));
            for call in calls {
                program.run_packed(call, subject, &mut buffers, CASES)?;
                let is_news = bound > 0.0 && (record < 0.5 || !outcome.profile.has(place));
                if !is_news && screened.as_ref().is_some_and(|it| it.are_rounded(&buffers[1..])) {
                    continue;
                }
                let known = judged
                    .iter()
                    .position(|it| it.bound == bound && it.record <= record && it.results[..] == buffers[1..]);
                if known.is_none() {
                    let mut found = Outcome::default();
                    let cleared = screened.as_ref().and_then(|it| it.cleared(&buffers[1..], bound, record));
                    if bound > 0.0 {
                        found.profile.observe(place, cleared.unwrap_or(0.0));
                    }
                    if cleared.is_none() {
                        let outputs = call.outputs(subject, &buffers, BLOCK);
                        let doubtful = screened
                            .as_ref()
                            .map_or_else(|| Vec::from_iter(0..BLOCK), |it| it.doubtful(&outputs, bound, record));
                        let pick = |column: &Column| Column::from_iter(doubtful.iter().map(|&case| column[case]));
                        let inputs = vec![Column::from_iter(doubtful.iter().map(|&case| u64::from(inputs[case])))];
                        let batch = Batch::new(subject, subject.expected(&inputs)?, inputs, piece.options.flush);
                        batch.judge(call, &Vec::from_iter(outputs.iter().map(pick)), bound, &mut found)?;
                    }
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
