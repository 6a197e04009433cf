//! What a verification found, and its tables.

mod files;
mod profile;

pub use files::ReportFile;
pub use profile::Profile;
pub(crate) use profile::{BANDS, band};

use crate::backend::Backend;
use crate::inputs;
use crate::subject::Subject;
use comfy_table::{Table, presets};
use lanesmith::types::Tier;
use lanesmith_runner::Crash;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Stands for an infinite error, which JSON cannot hold.
pub const UNBOUNDED: f64 = f64::MAX;

/// One subject on one back end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The overloads that were called. 0 where the back end does not have the subject.
    pub calls: usize,
    pub cases: usize,
    /// The greatest error in ULP, and the input that has it. [`UNBOUNDED`] for a wrong special value.
    pub error: f64,
    pub worst: String,
    pub wrong: usize,
    pub failure: Option<Failure>,
    /// The first few wrong results whose arguments are all zeros, infinities, NaNs or the ends of their ranges.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub special_failures: Vec<String>,
    #[serde(default, skip_serializing_if = "Profile::is_empty")]
    pub profile: Profile,
    /// The digest of all results of a `rounded` function, or of this piece's part of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub results: Option<u64>,
    /// The same of any function on all its inputs, with all NaNs alike, where a caller's flags must not change it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<u64>,
}

/// The worst of the wrong results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub error: f64,
    pub text: String,
}

impl Outcome {
    pub fn fail(&mut self, failure: Failure) {
        if self.failure.as_ref().is_none_or(|known| failure.error > known.error) {
            self.failure = Some(failure);
        }
    }

    pub(crate) fn fail_special(&mut self, text: String) {
        const KEPT: usize = 5;
        if self.special_failures.len() < KEPT && !self.special_failures.contains(&text) {
            self.special_failures.push(text);
        }
    }

    pub(crate) fn observe(&mut self, error: f64, input: impl FnOnce() -> String) {
        if error.min(UNBOUNDED) > self.error {
            (self.error, self.worst) = (error.min(UNBOUNDED), input());
        }
    }

    pub(crate) fn add_results(&mut self, digest: u64) {
        self.results = Some(self.results.unwrap_or(0).wrapping_add(digest));
    }

    pub(crate) fn add_bits(&mut self, digest: u64) {
        self.bits = Some(self.bits.unwrap_or(0).wrapping_add(digest));
    }

    /// Takes a crash of the code under test as its failure.
    pub(crate) fn unless_crashed<T>(&mut self, result: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
        match result {
            Err(error) if error.is::<Crash>() => {
                (self.calls, self.cases, self.wrong) = (self.calls.max(1), self.cases.max(1), self.wrong + 1);
                self.fail(Failure { error: UNBOUNDED, text: format!("{error:#}") });
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub(crate) fn results_text(&self) -> String {
        self.results.map_or(String::new(), |digest| format!("{digest:016x}"))
    }

    pub fn merge(&mut self, other: Self) {
        other.results.into_iter().for_each(|digest| self.add_results(digest));
        other.bits.into_iter().for_each(|digest| self.add_bits(digest));
        self.calls = self.calls.max(other.calls);
        self.cases += other.cases;
        self.wrong += other.wrong;
        self.profile.merge(&other.profile);
        self.observe(other.error, || other.worst);
        other.failure.into_iter().for_each(|failure| self.fail(failure));
        other.special_failures.into_iter().for_each(|text| self.fail_special(text));
    }
}

pub struct Report<'a> {
    pub backends: Vec<Backend<'a>>,
    /// The back ends that could not run, and why.
    pub skipped: Vec<(String, String)>,
    /// For each subject, an outcome for each back end.
    pub results: Vec<(Subject<'a>, Vec<Outcome>)>,
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    Table::new().load_style(presets::NOTHING).set_header(header).add_rows(rows).trim_fmt()
}

impl<'a> Report<'a> {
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
                && !a.0.is_rounded(tier)
                && (a.0.bound(tier) == 0.0 && b.0.bound(tier) == 0.0 || !a.0.instance.is_lanewise())
        };
        let in_tier = |(subject, outcomes): &(Subject<'a>, Vec<Outcome>)| {
            let own = outcomes.iter().zip(&self.backends).filter(|(_, backend)| backend.tier == tier);
            (*subject, Vec::from_iter(own.map(|(outcome, _)| outcome.clone())))
        };
        let tiers = Vec::from_iter(self.backends.iter().map(|it| it.tier));
        let results: Vec<_> = self.results.iter().filter(|(it, _)| it.runs_in(tier, &tiers)).map(in_tier).collect();
        let row = |group: &[(Subject, Vec<Outcome>)]| {
            let subject = &group[0].0;
            let outcomes = || group.iter().flat_map(|(_, outcomes)| outcomes);
            let worst = outcomes().max_by(|a, b| a.error.total_cmp(&b.error)).cloned().unwrap_or_default();
            let cases: usize = group.iter().filter_map(|(_, outcomes)| outcomes.iter().map(|it| it.cases).max()).sum();
            let is_complete = |(subject, outcomes): &(Subject, Vec<Outcome>)| {
                outcomes.iter().any(|it| inputs::is_complete(subject, it.cases))
            };
            let (inputs, result) = match outcomes().map(|it| it.wrong).sum::<usize>() {
                _ if cases == 0 => ("none".into(), "not run".into()),
                wrong => (
                    format!(
                        "{cases} {}",
                        if subject.entry.team.is_some() || subject.is_only_probed() {
                            "work-items"
                        } else if group.iter().all(is_complete) {
                            "(all)"
                        } else {
                            "sampled"
                        }
                    ),
                    if wrong == 0 { "ok".into() } else { format!("{wrong} WRONG") },
                ),
            };
            let name = if group.len() == 1 {
                subject.instance.label()
            } else {
                format!("{} ({} signatures)", subject.entry.key.text, group.len())
            };
            let bound = match group.iter().map(|(subject, _)| subject.bound(tier)).fold(0.0, f64::max) {
                _ if subject.is_only_probed() => "probe".into(),
                0.0 if subject.is_rounded(tier) => "rounded".into(),
                bound if tier == Tier::Rounded && subject.entry.bound.tiered => format!("{bound}, as in precise"),
                0.0 if subject.entry.bound.absolute(&subject.instance.bindings).is_some() => "absolute".into(),
                0.0 => "exact".into(),
                bound => bound.to_string(),
            };
            let error = match worst.error {
                0.0 => String::new(),
                UNBOUNDED => "inf".into(),
                error => format!("{error:.3}"),
            };
            let digests =
                BTreeSet::from_iter(outcomes().filter_map(|it| it.results.or(it.bits)).filter(|_| group.len() == 1));
            let result = digests.iter().fold(result, |text: String, digest| format!("{text}, digest {digest:016x}"));
            [name, bound, error, worst.worst.chars().take(64).collect(), inputs, result]
        };
        table(
            [&format!("builtin ({tier})"), "bound", "worst ULP", "at", "inputs", "result"],
            results.chunk_by(together).map(row),
        )
    }

    pub fn backends_table(&self) -> String {
        let row = |(index, backend): (usize, &Backend)| {
            let outcomes = || self.results.iter().map(|(_, outcomes)| &outcomes[index]);
            let (calls, failed) =
                (outcomes().map(|it| it.calls).sum::<usize>(), outcomes().filter(|it| it.failure.is_some()).count());
            let how = backend.how();
            let result = match (calls, failed) {
                (0, _) => "nothing to run".into(),
                (_, 0) => format!("ok, {how}"),
                _ => format!("{failed} FAILED, {how}"),
            };
            [backend.to_string(), calls.to_string(), result]
        };
        let skipped =
            self.skipped.iter().map(|(name, reason)| [name.clone(), "0".into(), format!("skipped: {reason}")]);
        table(["back end", "overloads", "result"], self.backends.iter().enumerate().map(row).chain(skipped))
    }
}
