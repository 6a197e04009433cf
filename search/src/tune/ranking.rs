//! Orders the candidates by the clock, and by `llvm-mca`'s models, so that none is fitted to this processor alone.

use super::{Candidate, Place, Trial};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::emit::rust::slice_function;
use lanesmith_runner::mca::HotLoop;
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

/// Gives each trial its ranking: those that beat the default on the clock, and lose to it in no model.
pub fn rank(project: &Project, trials: &mut [Trial], place: Place) -> Result<()> {
    let models = &project.variant(place.target)?.table.models;
    trials.par_iter_mut().try_for_each(|Trial { id, candidates, ranking, objections }| {
        let scores = Vec::from_iter(candidates.iter().map(|it| score(it, candidates)));
        let mut faster = Vec::from_iter((1..scores.len()).filter(|&at| scores[at] * NOISE < scores[0]));
        faster.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let symbol = slice_function(project.catalog.get(*id).1);
        for &at in [0].iter().chain(&faster) {
            candidates[at].cycles = simulate(&candidates[at], &symbol, models)?;
        }
        let losses = |at: usize| {
            let both = candidates[at].cycles.iter().flatten().zip(candidates[0].cycles.iter().flatten());
            Vec::from_iter(both.map(|(own, default)| own / default))
        };
        for at in faster {
            match models.iter().zip(losses(at)).find(|it| it.1 > MOST_LOSS) {
                _ if candidates[at].cycles.is_none() && candidates[0].cycles.is_some() => {}
                Some((model, loss)) if ranking.is_empty() && objections.is_empty() => {
                    objections.push(format!("{{ {} }} takes {loss:.2} times as long on {model}", candidates[at].tuned));
                }
                Some(_) => {}
                None => ranking.push(at),
            }
        }
        // Among those that the clock cannot tell from the fastest, the models decide.
        let tied = ranking.iter().take_while(|&&at| scores[at] <= scores[ranking[0]] * NOISE).count();
        let in_models = |at: usize| losses(at).iter().product::<f64>();
        ranking[..tied].sort_by(|&a, &b| in_models(a).total_cmp(&in_models(b)));
        ranking.push(0);
        Ok(())
    })
}
