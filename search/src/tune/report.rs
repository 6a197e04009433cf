//! Prints what was kept in one place, and how much faster it is.

use super::{Place, Trial};
use anyhow::Result;
use comfy_table::{Table, presets};
use lanesmith::Project;

/// A figure is the default's time over that of what was kept, on the clock and then in each model.
pub fn of(project: &Project, trials: &[Trial], place: Place) -> Result<String> {
    let models = &project.variant(place.target)?.table.models;
    let label = |trial: &Trial| project.catalog.get(trial.id).1.label();
    let row = |trial: &Trial| {
        let (best, default) = (trial.best(), &trial.candidates[0]);
        let kept = if trial.ranking[0] == 0 { "the default".into() } else { trial.to_store().to_string() };
        let in_model = |at: usize| match (&default.cycles, &best.cycles) {
            (Some(default), Some(best)) => format!("{:.2}", default[at] / best[at]),
            _ => "-".into(),
        };
        let own =
            [label(trial), trial.candidates.len().to_string(), kept, format!("{:.2}", default.seconds / best.seconds)];
        Vec::from_iter(own.into_iter().chain((0..models.len()).map(in_model)))
    };
    let header = [format!("{}, {}", place.target, place.tier), "tried".into(), "kept".into(), "clock".into()];
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().chain(models)).add_rows(trials.iter().map(row));
    let objections = trials
        .iter()
        .flat_map(|it| it.objections.iter().map(move |why| format!("not kept: {} with {why}\n", label(it))));
    Ok(format!("{}\n{}\n", table.trim_fmt(), String::from_iter(objections)))
}
