//! Prefilters on this processor.

use super::exact::Exact;
use super::interpolated::Interpolated;
use super::prefiltered::{BLOCK, BLOCKS, Prefiltered};
use super::{ENOUGH_WRONG, PARTS, arguments, audit, columns, has_digest};
use crate::backend::{Backend, Call, Program};
use crate::inputs::GRANULE;
use crate::judge::FloatMode;
use crate::judge::batch::Batch;
use crate::judge::checksum;
use crate::report::Outcome;
use crate::subject::{Column, Subject, value};
use crate::sweep::Piece;
use crate::sweep::progress;
use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use lanesmith::types::{Scalar, Tier};

const CASES: usize = BLOCK.next_multiple_of(GRANULE);

/// What came of one back end's results on a block. Errors up to `record` were not looked for.
struct Judged {
    results: Vec<Vec<u64>>,
    tier: Tier,
    float_mode: FloatMode,
    record: f64,
    found: Outcome,
}

/// Consecutive inputs, and their doubles unless the formula has none that can be trusted.
struct Block<'a> {
    piece: &'a Piece<'a, 'a>,
    inputs: &'a [u32],
    prefiltered: Option<Prefiltered<'a>>,
    /// In place of the doubles, where the reference gives integers.
    exact: Option<Exact>,
    /// How many of the inputs are in the domain.
    inside: usize,
    /// The first argument, for the profile.
    place: f64,
}

fn pack(inputs: &[u32], buffers: &mut [Vec<u64>]) {
    if let [only] = buffers {
        return cast_slice_mut(only)[..BLOCK].copy_from_slice(inputs);
    }
    for (buffer, shift) in buffers.iter_mut().zip([16, 0]) {
        cast_slice_mut(buffer).iter_mut().zip(inputs).for_each(|(bits, input)| *bits = (input >> shift) as u16);
    }
}

fn digest(subject: &Subject, first: u32, results: &[Vec<u64>]) -> u64 {
    let column = |(at, ty): (usize, Scalar)| match ty.bytes() {
        1 => checksum::of_run(first, at, &cast_slice::<_, u8>(&results[at])[..BLOCK]),
        2 => checksum::of_run(first, at, &cast_slice::<_, u16>(&results[at])[..BLOCK]),
        _ => checksum::of_run(first, at, &cast_slice::<_, u32>(&results[at])[..BLOCK]),
    };
    subject.instance.results.iter().map(|ty| ty.scalar).enumerate().map(column).fold(0, u64::wrapping_add)
}

/// Piece i of n takes blocks i, i + n, i + 2n, …, and so has a part of each binade.
/// It starts where errors are large, since no smaller one needs measuring after them.
pub fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let (subject, arity) = (piece.subject, piece.subject.inputs().len());
    let mut outcomes = piece.empty_outcomes();
    let (mut inputs, mut buffers) = (vec![0; BLOCK], vec![vec![0; CASES / 2 / arity]; arity]);
    progress::stage("all back ends", BLOCK * BLOCKS / PARTS);
    let runs = Interpolated::new(subject);
    let start = 0.5f32.to_bits() as usize / BLOCK;
    for number in (piece.number..BLOCKS).step_by(PARTS).map(|number| (start + number) % BLOCKS) {
        let first = (number * BLOCK) as u32;
        inputs.iter_mut().zip(0..BLOCK as u32).for_each(|(input, at)| *input = first | at);
        pack(&inputs, &mut buffers[..arity]);
        let block = Block::new(piece, &inputs, runs.as_ref(), number / PARTS * 61 % BLOCK)?;
        progress::advance(BLOCK);

        // Back ends mostly agree to the bit, and are then judged once.
        let mut judged: Vec<Judged> = Vec::new();
        for (program @ Program { backend, .. }, outcome) in piece.programs.iter().zip(&mut outcomes) {
            let (tier, record, calls) = (backend.tier, outcome.error, Vec::from_iter(program.calls_of(subject.id)));
            let (bound, is_rounded) = (subject.bound(tier), subject.is_rounded(tier));
            let has_digest = has_digest(subject, tier);
            outcome.count_block(calls.len(), BLOCK, block.inside);
            for (nth, call) in calls.into_iter().enumerate().filter(|_| has_digest || block.inside > 0) {
                program.run_packed(call, &mut buffers, CASES)?;
                let results = &buffers[arity..];
                if has_digest && nth == 0 {
                    outcome.add_results(digest(subject, first, results));
                }
                if piece.options.compares_flags() {
                    outcome.add_bits(checksum::of_values(first, &call.outputs(&buffers, BLOCK), subject));
                }
                let is_news = arity == 1 && bound > 0.0 && (record < 0.5 || !outcome.profile.has(block.place));
                // Most blocks have only tiny or huge inputs, and so only correctly rounded results.
                let prefiltered = block.prefiltered.as_ref().filter(|_| is_rounded || !is_news);
                if prefiltered.is_some_and(|it| it.not_rounded(results, tier, 1).is_empty()) {
                    continue;
                }
                let known = judged.iter().position(|it| {
                    (it.tier, it.float_mode) == (tier, backend.float_mode)
                        && it.record <= record
                        && it.results == results
                });
                if known.is_none() {
                    let found = block.judge(call, &buffers, backend, record)?;
                    judged.push(Judged {
                        results: results.to_vec(),
                        tier,
                        float_mode: backend.float_mode,
                        record,
                        found,
                    });
                }
                outcome.merge(judged[known.unwrap_or(judged.len() - 1)].found.as_of(call));
            }
        }
        if outcomes.iter().any(|outcome| outcome.wrong > ENOUGH_WRONG) {
            break;
        }
    }
    Ok(outcomes)
}

/// The first prefilter of a block that passes its audit at one case. The doubles of a standard reference must.
fn audited_doubles<'a>(
    subject: &'a Subject,
    inputs: &'a [u32],
    runs: Option<&Interpolated>,
    case: usize,
) -> Result<Option<Prefiltered<'a>>> {
    let audit = |it: &Prefiltered| match it.unstable.contains(&case) {
        true => Ok(()),
        false => audit(subject, inputs[case], it.columns.iter().map(|column| column[case])),
    };
    let passes = |it: &Prefiltered| audit(it).is_ok();
    match runs {
        Some(runs) => Ok([true, false]
            .into_iter()
            .find_map(|it| Prefiltered::interpolating(subject, inputs, runs, it).filter(passes))),
        None if subject.is_standard() => {
            Prefiltered::new(subject, inputs).map(|it| audit(&it).map(|()| it)).transpose()
        }
        None => Ok(Prefiltered::new(subject, inputs).filter(passes)),
    }
}

impl<'a> Block<'a> {
    fn new(piece: &'a Piece, inputs: &'a [u32], runs: Option<&Interpolated>, audited: usize) -> Result<Self> {
        let subject = piece.subject;
        // Where an error is allowed, most results are not the nearest, and only the doubles can clear those.
        let mut exact = (subject.bound(Tier::Precise) == 0.0).then(|| Exact::new(subject, inputs)).flatten();
        if let Some(integers) = &exact
            && !integers.is_confirmed(subject, inputs, audited)?
        {
            exact = None;
        }
        let prefiltered = if exact.is_none() { audited_doubles(subject, inputs, runs, audited)? } else { None };
        let (mut inside, open) = match (&exact, &prefiltered) {
            _ if !subject.is_restricted() => (BLOCK, Vec::new()),
            (Some(exact), _) => (exact.decided_inside(), exact.open()),
            (_, Some(prefiltered)) => (prefiltered.decided_inside(), prefiltered.unstable.clone()),
            _ => (0, Vec::from_iter(0..BLOCK)),
        };
        for case in open {
            inside += usize::from(subject.is_judged(&arguments(subject, inputs[case]))?);
        }
        let place = value(subject.inputs()[0].scalar, arguments(subject, inputs[0])[0]);
        Ok(Self { piece, inputs, prefiltered, exact, inside, place })
    }

    /// Leaves to MPFR what the doubles do not clear. Results of 16 bits are so nearly always correctly rounded that it takes all others.
    fn judge(&self, call: &Call, buffers: &[Vec<u64>], backend: &Backend, record: f64) -> Result<Outcome> {
        let (subject, tier, mut found) = (self.piece.subject, backend.tier, Outcome::default());
        let (bound, results) = (subject.bound(tier), &buffers[subject.inputs().len()..]);
        let seeks_rounded = subject.is_rounded(tier) || subject.inputs().len() > 1;
        let cleared =
            self.prefiltered.as_ref().filter(|_| !seeks_rounded).and_then(|it| it.cleared(results, bound, record));
        if bound > 0.0 {
            found.profile.observe(self.place, cleared.unwrap_or(0.0));
        }
        if cleared.is_none() {
            let outputs = call.outputs(buffers, BLOCK);
            let doubtful = match &self.prefiltered {
                None => self.exact.as_ref().map_or_else(|| Vec::from_iter(0..BLOCK), |it| it.doubtful(&outputs)),
                Some(prefiltered) if seeks_rounded => prefiltered.not_rounded(results, tier, BLOCK),
                Some(prefiltered) => prefiltered.doubtful(&outputs, bound, record),
            };
            let pick = |column: &Column| Column::from_iter(doubtful.iter().map(|&case| column[case]));
            let inputs = columns(subject, doubtful.iter().map(|&case| self.inputs[case]));
            let batch = Batch::new(subject, subject.expected(&inputs)?, inputs);
            batch.judge(call, &Vec::from_iter(outputs.iter().map(pick)), backend, &mut found)?;
        }
        Ok(found)
    }
}
