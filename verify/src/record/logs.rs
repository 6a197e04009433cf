//! Makes measurements of the logs of `verify --report`, if those are whole, passed, and are of the present code.

use super::digest::{Digests, terms};
use super::{Coverage, Measurement};
use crate::inputs::THOROUGH;
use crate::report::Outcome;
use crate::subject::Subject;
use crate::verdicts::journal::{self, Line, Run, Sweep};
use anyhow::{Result, ensure};
use lanesmith::Project;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

pub struct Merged {
    /// Those of code that has changed come first, so that one of the present code replaces them.
    pub measurements: Vec<Measurement>,
    /// The builtins that have logs which were left out, since their code or their terms have changed.
    pub stale: BTreeSet<String>,
}

/// The measurements in these folders of logs, or the reason to refuse them: a gap, or a wrong result.
/// Runs with subnormals flushed, with a caller's flags or on listed inputs are checked too, but measure nothing.
pub fn merge(project: &Project, folders: &[PathBuf]) -> Result<Result<Merged, String>> {
    let mut lines = Vec::new();
    for folder in folders {
        let own = journal::read(folder)?;
        ensure!(!own.is_empty(), "{} has no log of `verify --report`", folder.display());
        lines.extend(own);
    }
    let stale = stale(project, &lines.iter().map(|line| &line.sweep).collect())?;
    let mut sweeps: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for line in &lines {
        sweeps.entry((!stale.contains(&line.sweep), &line.sweep)).or_default().insert(line.piece, &line.outcomes);
    }
    let mut merged = Merged { measurements: Vec::new(), stale: BTreeSet::new() };
    for ((is_current, sweep), pieces) in sweeps {
        match measurements(sweep, &pieces) {
            Ok(own) if is_current => merged.measurements.extend(own),
            Err(refusal) if is_current => return Ok(Err(refusal)),
            // A log without terms may only be from a lanesmith that generated other code. Its digest says which.
            Ok(own) if sweep.runs.iter().all(|run| run.terms.is_empty()) => merged.measurements.extend(own),
            _ => drop(merged.stale.insert(sweep.builtin.clone())),
        }
    }
    Ok(match missing_shard(&lines, &stale) {
        Some(refusal) => Err(refusal),
        None if merged.measurements.is_empty()
            && !lines.is_empty()
            && lines.iter().all(|it| stale.contains(&it.sweep)) =>
        {
            Err(format!(
                "{} changed after the logs were written; verify again",
                Vec::from_iter(merged.stale).join(", ")
            ))
        }
        None => Ok(merged),
    })
}

/// Those that the project would not log so today. Of a builtin or a target that it does not have, it cannot tell.
fn stale<'l>(project: &Project, sweeps: &BTreeSet<&'l Sweep>) -> Result<BTreeSet<&'l Sweep>> {
    let labels = BTreeSet::from_iter(sweeps.iter().map(|sweep| &sweep.builtin));
    let labelled =
        project.catalog.select_in_all_formats(&[])?.into_iter().map(|id| (project.catalog.get(id).1.label(), id));
    let labelled = Vec::from_iter(labelled.filter(|(label, _)| labels.contains(label)));
    let (ids, mut digests, mut stale) =
        (Vec::from_iter(labelled.iter().map(|it| it.1)), HashMap::new(), BTreeSet::new());
    for (sweep, run) in sweeps.iter().flat_map(|&sweep| sweep.runs.iter().map(move |run| (sweep, run))) {
        let (Ok(variant), Ok(tier)) = (project.variant(&run.target), run.tier.parse()) else { continue };
        if let Entry::Vacant(new) = digests.entry((&run.target, tier)) {
            new.insert(Digests::new(project, &ids, variant, tier)?);
        }
        let is_of = |id| {
            digests[&(&run.target, tier)].of(id).unwrap_or_default() == run.digest
                && (run.terms.is_empty() || run.terms == terms(&Subject::new(project, id), variant))
        };
        let mut namesakes = labelled.iter().filter(|it| it.0 == sweep.builtin).map(|it| it.1).peekable();
        stale.extend((namesakes.peek().is_some() && !namesakes.any(is_of)).then_some(sweep));
    }
    Ok(stale)
}

/// A shard may hold all pieces of its builtins, so only the plan shows that another is missing.
fn missing_shard(lines: &[Line], stale: &BTreeSet<&Sweep>) -> Option<String> {
    let mut plans: BTreeMap<_, BTreeMap<_, &Line>> = BTreeMap::new();
    for line in lines {
        plans.entry(line.shard.as_ref().map(|it| &it.plan)).or_default().insert((&line.sweep, line.piece), line);
    }
    let is_whole =
        |plan: &&BTreeMap<_, &Line>| plan.values().flat_map(|it| &it.shard).all(|it| it.pieces == plan.len());
    let (whole, partial): (Vec<_>, Vec<_>) = plans.values().partition(is_whole);
    // A later plan has more back ends for each builtin if one of them has gained a tier.
    let repeats = |&(new, at): &(&Sweep, usize), &(old, piece): &(&Sweep, usize)| {
        (at, &new.builtin) == (piece, &old.builtin)
            && old.runs.iter().all(|run| new.runs.contains(run))
            && *old == Sweep { runs: old.runs.clone(), ..new.clone() }
    };
    let is_repeated =
        |key: &(&Sweep, usize)| whole.iter().any(|it| it.contains_key(key) || it.keys().any(|new| repeats(new, key)));
    let is_needed = |key: &(&Sweep, usize)| !stale.contains(key.0) && !is_repeated(key);
    let plan = partial.into_iter().find(|plan| plan.keys().any(is_needed))?;
    let parts = Vec::from_iter(plan.values().flat_map(|line| &line.shard));
    let (shards, pieces) = (parts[0].shards, parts[0].pieces);
    let counts =
        |number| (parts.iter().filter(|it| it.number == number).count(), (number..=pieces).step_by(shards).count());
    let (number, (has, needs)) = (1..=shards).map(|number| (number, counts(number))).find(|(_, it)| it.0 < it.1)?;
    Some(format!("shard {number}/{shards} has {has} of its {needs} pieces"))
}

fn measurements(sweep: &Sweep, pieces: &BTreeMap<usize, &Vec<Outcome>>) -> Result<Vec<Measurement>, String> {
    let (builtin, count) = (&sweep.builtin, sweep.pieces);
    if let Some(missing) = (0..count).find(|piece| !pieces.contains_key(piece)) {
        let has = pieces.len();
        return Err(format!("{builtin} has {has} of its {count} pieces; the first that is missing is {}", missing + 1));
    }
    let mut totals = vec![Outcome::default(); sweep.runs.len()];
    for outcomes in pieces.values() {
        totals.iter_mut().zip(*outcomes).for_each(|(total, outcome)| total.merge(outcome.clone()));
    }
    let mut by_target: BTreeMap<_, Vec<(&Run, Outcome)>> = BTreeMap::new();
    for (run, mut total) in sweep.runs.iter().zip(totals).filter(|(_, total)| total.calls > 0) {
        // The first release counted each input that it ran.
        if run.terms.is_empty() && sweep.input_bits <= 32 && total.cases >= 1 << sweep.input_bits {
            (total.is_whole_domain, total.cases) = (true, 1 << sweep.input_bits);
        }
        if !sweep.is_listed {
            total.conclude();
        }
        if let Some(failure) = total.failure {
            return Err(format!("{builtin} failed on {} {}: {}", run.target, run.backend, failure.text));
        }
        if run.cflags.is_empty() {
            by_target.entry((&run.tier, &run.target)).or_default().push((run, total));
        }
    }
    let digests = by_target.values().flatten().filter_map(|(_, total)| total.digest());
    if !sweep.flush && BTreeSet::from_iter(digests).len() > 1 {
        return Err(format!("the back ends of {builtin} did not all give the same bits"));
    }
    Ok(by_target
        .into_values()
        .filter(|_| !sweep.flush && !sweep.is_listed)
        .map(|runs| measurement(sweep, &runs))
        .collect())
}

fn measurement(sweep: &Sweep, runs: &[(&Run, Outcome)]) -> Measurement {
    let (run, worst) =
        runs.iter().fold(&runs[0], |worst, other| if other.1.error > worst.1.error { other } else { worst });
    let coverage = match sweep.effort.as_str() {
        _ if worst.is_whole_domain => Coverage::All,
        "quick" if sweep.samples < Some(THOROUGH) => Coverage::Quick,
        _ => Coverage::Thorough,
    };
    Measurement {
        builtin: sweep.builtin.clone(),
        tier: run.tier.clone(),
        target: run.target.clone(),
        code: run.digest.clone(),
        backends: runs.iter().map(|(run, _)| run.backend.as_str()).collect::<Vec<_>>().join("+"),
        coverage,
        inputs: worst.cases,
        ulp: (worst.error * 1000.0).ceil() / 1000.0,
        worst_input: worst.worst.clone(),
        results: worst.digest().unwrap_or_default(),
    }
}
