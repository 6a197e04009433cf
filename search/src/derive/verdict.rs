//! Verifies code as `lanesmith verify` does by default, in the interpreter.

use super::task::{computing_format, tiers_of};
use super::workbench::UNFUSED;
use anyhow::Result;
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith::types::{Scalar, Tier};
use lanesmith_verify::backend::Kind;
use lanesmith_verify::report::Report;
use lanesmith_verify::{Options, verify};
use std::collections::BTreeSet;

const OF_STAGES: &str = "The `rounded` tier computes the `reference` as it is written, in 256 bits, or else the entry's \
    `accurate`.\nGive that key a form that does not cancel, or take the type out of `rounded`.\n";

/// The worst arguments, and the format whose code has taken them.
pub struct Failure {
    pub format: Scalar,
    pub arguments: Vec<f64>,
}

/// On these targets, and without a fused multiply-add.
fn quick<'a>(project: &'a Project, chosen: &[InstanceId], targets: &[String], tiers: &[Tier]) -> Result<Report<'a>> {
    let variants = targets.iter().map(String::as_str).chain([UNFUSED]).map(|it| project.variant(it));
    let variants = project.distinct(variants.collect::<Result<Vec<_>, _>>()?);
    verify(project, chosen, &Options { variants, kinds: vec![Kind::Interp], tiers: tiers.into(), ..Default::default() })
}

/// The tables for all types and tiers of an entry, and its failures unless it has passed.
pub fn of_entry(
    project: &Project,
    chosen: &[InstanceId],
    targets: &[String],
) -> Result<(String, Option<Vec<Failure>>)> {
    let own = project.catalog.get(chosen[0]).0;
    let (text, failures) = in_tiers(project, chosen, targets, tiers_of(own))?;
    let text = format!("The whole, in the interpreter:\n{text}");
    if failures.is_some() || !own.has_rounded_types() {
        return Ok((text, failures));
    }
    // No other design would mend this tier, whose hard inputs go to a stage that is not derived.
    let (rounded, failures) = in_tiers(project, chosen, targets, &[Tier::Rounded])?;
    let advice = if failures.is_some() { OF_STAGES } else { "" };
    Ok((text + &rounded + advice, failures.map(|_| Vec::new())))
}

fn in_tiers(
    project: &Project,
    chosen: &[InstanceId],
    targets: &[String],
    tiers: &[Tier],
) -> Result<(String, Option<Vec<Failure>>)> {
    let report = quick(project, chosen, targets, tiers)?;
    let (mut lines, mut failures) = (BTreeSet::new(), Vec::new());
    for (subject, outcome) in report.results.iter().flat_map(|it| it.1.iter().map(|outcome| (it.0, outcome))) {
        let (ty, is_new) = (
            subject.inputs()[0].scalar,
            outcome.failure.as_ref().is_some_and(|it| lines.insert(format!("FAILED: {}\n", it.text))),
        );
        let arguments: Option<_> = outcome.worst.split(", ").map(|it| Some(ty.decode(ty.read(it)?))).collect();
        failures
            .extend(arguments.filter(|_| is_new).map(|arguments| Failure { format: computing_format(ty), arguments }));
    }
    let tables = String::from_iter(tiers.iter().map(|&tier| report.builtins_table(tier) + "\n"));
    let failures = (!lines.is_empty()).then_some(failures);
    Ok((tables + &String::from_iter(lines), failures))
}
