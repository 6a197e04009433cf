//! Runs a batch of samples without the oracle, only for the digest of their results.

use crate::inputs;
use crate::judge::checksum::Sampler;
use crate::report::{Failure, Outcome};
use crate::sweep::{Piece, progress};
use anyhow::Result;

pub fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let (subject, mut outcomes) = (piece.subject, piece.empty_outcomes());
    let cases = if piece.number == 0 { Vec::new() } else { inputs::batch(piece)?.cases };
    let inputs = inputs::columns(subject, &cases);
    let sampler = Sampler::new(&inputs, subject.cases(&inputs), cases.len());
    for (program, outcome) in piece.programs.iter().zip(&mut outcomes).filter(|_| !cases.is_empty()) {
        for call in program.calls_of(subject.id) {
            progress::stage(program.backend, cases.len());
            (outcome.calls, outcome.cases) = (outcome.calls + 1, cases.len());
            let Some(outputs) = outcome.unless_crashed(program.run(call, &inputs))? else { break };
            let digest = sampler.digest(&outputs);
            if *outcome.sample.get_or_insert(digest) != digest {
                outcome.fail_in(
                    call,
                    Failure::of(format!("its results at {} are not those of its first form", call.form)),
                );
            }
        }
    }
    Ok(outcomes)
}
