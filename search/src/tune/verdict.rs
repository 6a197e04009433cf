//! Verifies the best candidates, and strikes out the bodies that fail.

use super::{Place, Trial};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith_verify::backend::{Kind, Widths};
use lanesmith_verify::inputs::Effort;
use lanesmith_verify::report::ulps;
use lanesmith_verify::{Options, verify};

/// Samples miss the worst input, so a sampled error must stay below this share of the bound.
const HEADROOM: f64 = 0.9;

/// Those of the builtins whose present code is not to be kept, and why.
fn objections(
    project: &Project,
    chosen: &[InstanceId],
    place: Place,
    effort: Effort,
) -> Result<Vec<(InstanceId, String)>> {
    let (variants, tiers) = (vec![project.variant(place.target)?], vec![place.tier]);
    let options =
        Options { variants, tiers, kinds: vec![Kind::Rust], effort, widths: Widths::Native, ..Default::default() };
    let report = verify(project, chosen, &options)?;
    let objection = |id: InstanceId| {
        let Some((subject, [outcome])) = report.results.iter().map(|it| (it.0, &it.1[..])).find(|it| it.0.id == id)
        else {
            return Some("was not verified".into());
        };
        let bound = subject.bound(place.tier);
        match &outcome.failure {
            Some(failure) => Some(format!("fails: {}", failure.text)),
            None if outcome.cases == 0 => Some("was not verified".into()),
            None if outcome.is_whole_domain || bound == 0.0 || outcome.error <= HEADROOM * bound => None,
            None => Some(format!("errs by {} ULP on samples, which is too near its bound", ulps(outcome.error))),
        }
    };
    Ok(chosen.iter().filter_map(|&id| Some((id, objection(id)?))).collect())
}

/// Leaves the project with the best of each trial that verifies. The registers in flight change no result.
pub fn keep_the_best(project: &mut Project, trials: &mut [Trial], place: Place, effort: Effort) -> Result<()> {
    let mut open = Vec::from_iter(trials.iter().map(|it| it.id));
    loop {
        trials.iter().try_for_each(|it| place.set(project, it.id, &it.to_store()))?;
        open.retain(|&id| trials.iter().any(|it| it.id == id && !it.best().tuned.choices.is_empty()));
        if open.is_empty() {
            return Ok(());
        }
        let objections = objections(project, &open, place, effort)?;
        open = objections.iter().map(|it| it.0).collect();
        for trial in trials.iter_mut() {
            let Some((_, why)) = objections.iter().find(|it| it.0 == trial.id) else { continue };
            let failed = trial.best().tuned.clone();
            trial.objections.push(format!("{{ {failed} }} {why}"));
            trial.ranking.retain(|&at| trial.candidates[at].tuned.choices != failed.choices);
        }
    }
}
