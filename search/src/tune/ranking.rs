//! Orders the candidates by the clock, and by `llvm-mca`'s models, so that none is fitted to this processor alone.

use super::{Candidate, Place, Trial};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::emit::rust::slice_function;
use lanesmith_runner::mca::{self, HotLoop};
use rayon::prelude::*;

/// The share of a score that is the body's time with one register, which a call for each vector and a short slice pay.
const SINGLE_SHARE: f64 = 0.25;
/// The clock cannot tell two scores apart that are within this factor.
const NOISE: f64 = 1.015;
/// No model may be slower than with the default by more than this factor.
const MOST_LOSS: f64 = 1.05;

/// Lower is better.
fn score(own: &Candidate, all: &[Candidate]) -> f64 {
    let single = all
        .iter()
        .find(|it| it.tuned.choices == own.tuned.choices && it.tuned.in_flight.is_some_and(|it| it.registers == 1));
    own.seconds + SINGLE_SHARE * (single.unwrap_or(own).seconds - own.seconds)
}

/// `None` if its code has no loop that a model can take.
fn simulate(candidate: &Candidate, symbol: &str, models: &[String]) -> Result<Option<Vec<f64>>> {
    let hot = if models.is_empty() { None } else { HotLoop::of(&candidate.code, symbol)? };
    hot.map(|hot| models.iter().map(|cpu| Ok(hot.simulate(cpu)?.cycles)).collect()).transpose()
}

/// The time of a candidate in each model, over that of the default.
fn losses(own: &Candidate, default: &Candidate) -> Vec<f64> {
    own.cycles.iter().flatten().zip(default.cycles.iter().flatten()).map(|(own, default)| own / default).collect()
}

/// Gives each trial its ranking: those that beat the default on the clock, and lose to it in no model of another processor.
pub fn rank(project: &Project, trials: &mut [Trial], place: Place) -> Result<()> {
    let models = &project.variant(place.target)?.table.models;
    let host = if models.is_empty() { None } else { mca::host()? };
    trials.par_iter_mut().try_for_each(|Trial { id, candidates, ranking, objections }| {
        let scores = Vec::from_iter(candidates.iter().map(|it| score(it, candidates)));
        let mut faster = Vec::from_iter((1..scores.len()).filter(|&at| scores[at] * NOISE < scores[0]));
        faster.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let is_tied = |at: usize, ranking: &[usize]| scores[at] <= scores[ranking[0]] * NOISE;
        let symbol = slice_function(project.catalog.get(*id).1);
        candidates[0].cycles = simulate(&candidates[0], &symbol, models)?;
        for at in faster {
            // A body verifies in all its loops or in none, so a slower loop of it is never needed.
            let has_better = ranking.iter().any(|&it| candidates[it].tuned.choices == candidates[at].tuned.choices);
            if has_better && !is_tied(at, ranking) {
                continue;
            }
            candidates[at].cycles = simulate(&candidates[at], &symbol, models)?;
            let mut in_models = models.iter().zip(losses(&candidates[at], &candidates[0]));
            match in_models.find(|it| it.1 > MOST_LOSS && Some(it.0) != host.as_ref()) {
                _ if candidates[at].cycles.is_none() && candidates[0].cycles.is_some() => {}
                Some((model, loss)) if ranking.is_empty() && objections.is_empty() => {
                    objections.push(format!("{{ {} }} takes {loss:.2} times as long on {model}", candidates[at].tuned));
                }
                Some(_) => {}
                None => ranking.push(at),
            }
        }
        // Among those that the clock cannot tell from the fastest, the models decide, and then the fewest changes.
        let tied = ranking.iter().take_while(|&&at| is_tied(at, ranking)).count();
        let merit = |at: usize| {
            let loss: f64 = losses(&candidates[at], &candidates[0]).iter().product();
            loss * NOISE.powi(candidates[at].tuned.choices.len() as i32)
        };
        ranking[..tied].sort_by(|&a, &b| merit(a).total_cmp(&merit(b)));
        ranking.push(0);
        Ok(())
    })
}
