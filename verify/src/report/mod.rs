//! What a verification found, and its tables.

mod comparison;
mod failures;
mod files;
pub(crate) mod not_run;
mod outcome;
mod profile;
pub mod stages;

pub use comparison::{Comparison, JudgedSamples};
pub use files::{ReportFile, replaceable_files};
pub use outcome::{Failure, Outcome, UNBOUNDED};
pub use profile::Profile;
pub(crate) use profile::{BANDS, band};

use crate::backend::Backend;
use crate::inputs::coverage::{self, Choice};
use crate::subject::Subject;
use comfy_table::{Table, presets};
use lanesmith::types::Tier;
use stages::{StageErrors, stages_table};
use std::collections::BTreeSet;
use strum::VariantArray;

/// For each subject, an outcome for each back end.
pub(crate) type Outcomes = std::collections::BTreeMap<lanesmith::spec::InstanceId, Vec<Outcome>>;

pub struct Report<'a> {
    pub backends: Vec<Backend<'a>>,
    /// The back ends that could not run, and why.
    pub skipped: Vec<(String, String)>,
    /// What else `generate` writes and was not run, and why.
    pub not_run: Vec<(String, String)>,
    /// For each subject, an outcome for each back end.
    pub results: Vec<(Subject<'a>, Vec<Outcome>)>,
    /// How many of the passes came from the cache.
    pub cached: usize,
    /// The subjects whose inputs were given.
    pub listed: BTreeSet<lanesmith::spec::InstanceId>,
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    Table::new().load_style(presets::NOTHING).set_header(header).add_rows(rows).trim_fmt()
}

/// A finite error.
pub fn ulps(error: f64) -> String {
    if error < 1e9 { format!("{error:.3}") } else { format!("{error:.3e}") }
}

/// How many parts of these choices are reached, of how many.
fn reached(choices: &[Choice]) -> String {
    Some(coverage::tally(choices)).filter(|it| it.1 > 0).map_or(String::new(), |(some, all)| format!("{some}/{all}"))
}

/// Sentences for the ends of a terminal's tables: what was not run, and what was not reached.
fn omissions(not_run: &[(String, String)], choices: &[Choice]) -> Vec<String> {
    let unreached = choices.iter().filter(|it| !it.unreached.is_empty()).map(|it| {
        let reason = it.reason.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
        format!("not reached: {}: {}{reason}", it.place(), it.lack())
    });
    let lines = not_run.iter().map(|(what, why)| format!("not run: {what}: {why}")).chain(unreached);
    lines.map(|line| line.replace(char::is_control, " ")).collect()
}

fn verdict(wrong: usize, has_failed: bool) -> String {
    match wrong {
        0 if has_failed => "TOO FEW INPUTS".into(),
        0 => "ok".into(),
        _ => format!("{wrong} WRONG"),
    }
}

/// The last lines of a report.
fn totals(passed: usize, failed: usize, cached: usize, skipped: usize) -> String {
    let cached =
        (cached > 0).then(|| format!("{cached} of the passes came from the cache; `--no-cache` judges them again\n"));
    format!("{}{passed} passed, {failed} failed; back ends skipped: {skipped}", cached.unwrap_or_default())
}

impl<'a> Report<'a> {
    pub fn totals(&self) -> String {
        let (passed, failed) = self.counts();
        totals(passed, failed, self.cached, self.skipped.len())
    }

    /// Each choice in the subjects' code, with what none of their inputs reached.
    pub fn coverage(&self) -> Vec<Choice> {
        coverage::merged(self.results.iter().flat_map(|(_, outcomes)| outcomes).flat_map(|it| &it.coverage))
    }

    pub fn omissions(&self) -> Vec<String> {
        omissions(&self.not_run, &self.coverage())
    }

    /// How many pairs of a signature and a back end passed, and how many failed.
    pub fn counts(&self) -> (usize, usize) {
        let ran = self.results.iter().flat_map(|(_, outcomes)| outcomes).filter(|outcome| outcome.calls > 0);
        (ran.count() - self.failures().count(), self.failures().count())
    }

    /// The tiers that have a back end.
    pub fn tiers(&self) -> Vec<Tier> {
        Tier::VARIANTS.iter().copied().filter(|&tier| self.backends.iter().any(|it| it.tier == tier)).collect()
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Subject<'a>, &Backend<'a>, &Outcome)> {
        let all = self.results.iter().flat_map(|(subject, outcomes)| {
            self.backends.iter().zip(outcomes).map(move |(backend, outcome)| (subject, backend, outcome))
        });
        all.filter(|(.., outcome)| outcome.failure.is_some())
    }

    /// A row for each subject that may be inexact, and one for all of an entry's that must be exact.
    pub fn builtins_table(&self, tier: Tier) -> String {
        let ran = |outcomes: &[Outcome]| outcomes.iter().any(|it| it.calls > 0);
        let together = |a: &(Subject, Vec<Outcome>), b: &(Subject, Vec<Outcome>)| {
            a.0.id.entry == b.0.id.entry
                && ran(&a.1) == ran(&b.1)
                && !a.0.is_reproducible(tier)
                && (a.0.bound(tier) == 0.0 && b.0.bound(tier) == 0.0 || !a.0.instance.is_lanewise())
        };
        let in_tier = |(subject, outcomes): &(Subject<'a>, Vec<Outcome>)| {
            let own = outcomes.iter().zip(&self.backends).filter(|(_, backend)| backend.tier == tier);
            (*subject, Vec::from_iter(own.map(|(outcome, _)| outcome.clone())))
        };
        let tiers = self.tiers();
        let results: Vec<_> = self.results.iter().filter(|(it, _)| it.runs_in(tier, &tiers)).map(in_tier).collect();
        let row = |group: &[(Subject, Vec<Outcome>)]| {
            let subject = &group[0].0;
            let outcomes = || group.iter().flat_map(|(_, outcomes)| outcomes);
            let worst = outcomes().max_by(|a, b| a.error.total_cmp(&b.error)).cloned().unwrap_or_default();
            let cases: usize = group.iter().filter_map(|(_, outcomes)| outcomes.iter().map(|it| it.cases).max()).sum();
            let wrong: usize = group.iter().filter_map(|(_, outcomes)| outcomes.iter().map(|it| it.wrong).max()).sum();
            let kind = if subject.entry.contract.team.is_some() || subject.is_only_probed() {
                "work-items"
            } else if self.listed.contains(&subject.id) {
                "listed"
            } else if group.iter().all(|(_, outcomes)| outcomes.iter().any(|it| it.is_whole_domain && it.calls > 0)) {
                "(all)"
            } else {
                "sampled"
            };
            let (inputs, result) = match outcomes().any(|it| it.calls > 0) {
                true => (format!("{cases} {kind}"), verdict(wrong, outcomes().any(|it| it.failure.is_some()))),
                false => ("none".into(), "not run".into()),
            };
            let name = if group.len() == 1 {
                subject.instance.label()
            } else {
                format!("{} ({} signatures)", subject.entry.key.text, group.len())
            };
            let has_absolute = subject.entry.contract.bound.absolute(&subject.instance.bindings).is_some();
            let bound = match group.iter().map(|(subject, _)| subject.bound(tier)).fold(0.0, f64::max) {
                _ if subject.is_only_probed() => "probe".into(),
                0.0 if subject.is_rounded(tier) => "rounded".into(),
                0.0 if subject.is_reproducible(tier) && has_absolute => "absolute, same bits".into(),
                0.0 if subject.is_reproducible(tier) => "same bits".into(),
                bound if subject.is_reproducible(tier) => format!("{bound}, same bits"),
                bound if tier == Tier::Rounded && subject.entry.contract.bound.tiered => {
                    format!("{bound}, as in precise")
                }
                0.0 if has_absolute => "absolute".into(),
                0.0 => "exact".into(),
                bound => bound.to_string(),
            };
            let error = match worst.error {
                0.0 => String::new(),
                UNBOUNDED => "inf".into(),
                error => ulps(error),
            };
            let digests = outcomes().filter_map(|it| it.digest().or(it.bits.map(|bits| format!("{bits:016x}"))));
            let digests = BTreeSet::from_iter(digests.filter(|_| group.len() == 1));
            let result = digests.iter().fold(result, |text: String, digest| format!("{text}, digest {digest}"));
            let reached = reached(&coverage::merged(outcomes().flat_map(|it| &it.coverage)));
            [name, bound, error, worst.worst.chars().take(64).collect(), inputs, reached, result]
        };
        let header = [&format!("builtin ({tier})"), "bound", "worst ULP", "at", "inputs", "reached", "result"];
        table(header, results.chunk_by(together).map(row))
    }

    /// `None` if no subject has stages.
    pub fn stages_table(&self) -> Option<String> {
        let worst = |outcomes: &[Outcome]| StageErrors::worst(outcomes.iter().map(|it| &it.stages));
        stages_table(self.results.iter().map(|(subject, outcomes)| (subject.instance.label(), worst(outcomes))))
    }

    pub fn backends_table(&self) -> String {
        let row = |(index, backend): (usize, &Backend)| {
            let outcomes = || self.results.iter().map(|(_, outcomes)| &outcomes[index]);
            let (calls, failed) =
                (outcomes().map(|it| it.calls).sum::<usize>(), outcomes().filter(|it| it.failure.is_some()).count());
            let how = backend.how();
            let result = match (calls, failed) {
                (0, _) if backend.is_supplement || backend.tier != self.backends[0].tier => return None,
                (0, _) => "nothing to run".into(),
                (_, 0) if backend.is_supplement => format!("ok, {how} where its code differs"),
                (_, 0) => format!("ok, {how}"),
                _ => format!("{failed} FAILED, {how}"),
            };
            Some([backend.to_string(), calls.to_string(), result])
        };
        let skipped =
            self.skipped.iter().map(|(name, reason)| [name.clone(), "0".into(), format!("skipped: {reason}")]);
        table(["back end", "overloads", "result"], self.backends.iter().enumerate().filter_map(row).chain(skipped))
    }
}
