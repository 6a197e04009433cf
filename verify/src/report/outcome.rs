//! What came of one subject on one back end.

use super::Profile;
use super::stages::StageErrors;
use crate::backend::Call;
use crate::inputs::ENOUGH;
use crate::inputs::coverage::Choice;
use crate::judge::checksum::Sample;
use lanesmith_runner::Crash;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Stands for an infinite error, which JSON cannot hold.
pub const UNBOUNDED: f64 = f64::MAX;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The overloads that were called. 0 where the back end does not have the subject.
    pub calls: usize,
    /// The inputs that were judged. One that is outside the domain is not, and a piece counts none twice.
    pub cases: usize,
    /// They are all that the domain has.
    #[serde(default)]
    pub is_whole_domain: bool,
    /// The inputs that a sweep of all 2³² has gone through, in the domain or not.
    #[serde(default)]
    pub swept: usize,
    /// The greatest error in ULP, and the input that has it. [`UNBOUNDED`] for a wrong special value.
    pub error: f64,
    pub worst: String,
    pub wrong: usize,
    pub failure: Option<Failure>,
    /// The forms of the calls that failed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub wrong_forms: BTreeSet<String>,
    /// Empty if a back end before it has the same code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Choice>,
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
    /// In the `rounded` tier, the digest of the results at those of the sampled inputs that every machine draws.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    #[serde(default, skip_serializing_if = "StageErrors::is_empty")]
    pub stages: StageErrors,
}

/// The worst of the wrong results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub error: f64,
    pub text: String,
    /// The same call and results in decimal, if they have a float.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub decimal: String,
}

impl Failure {
    /// One that is not a result too far from its reference.
    pub fn of(text: String) -> Self {
        Self { error: UNBOUNDED, text, decimal: String::new() }
    }
}

impl Outcome {
    pub fn fail(&mut self, failure: Failure) {
        if self.failure.as_ref().is_none_or(|known| failure.error > known.error) {
            self.failure = Some(failure);
        }
    }

    pub(crate) fn fail_in(&mut self, call: &Call, failure: Failure) {
        self.wrong_forms.insert(call.form.clone());
        self.fail(failure);
    }

    /// As the outcome of another call that gave the same results.
    pub(crate) fn as_of(&self, call: &Call) -> Self {
        Self { wrong_forms: self.failure.iter().map(|_| call.form.clone()).collect(), ..self.clone() }
    }

    /// Counts a block of a sweep of all inputs, on a back end that has so many calls.
    pub(crate) fn count_block(&mut self, calls: usize, inputs: usize, inside: usize) {
        let runs = calls.min(1);
        (self.calls, self.swept, self.cases) = (calls, self.swept + inputs * runs, self.cases + inside * runs);
    }

    /// Why too few inputs were judged for a verdict, if that is so.
    fn shortfall(&self) -> Option<String> {
        Some(match (self.cases, self.is_whole_domain) {
            _ if self.calls == 0 => return None,
            (0, true) => "no input is in its domain, so nothing was judged".into(),
            (0, false) => "no input was found in its domain, so nothing was judged".into(),
            (few @ ..ENOUGH, false) => {
                format!("only {few} inputs were found in its domain, and a verdict needs {ENOUGH} or all")
            }
            _ => return None,
        })
    }

    pub(crate) fn is_pass(&self) -> bool {
        self.failure.is_none() && self.shortfall().is_none()
    }

    /// For the sum of all of a subject's pieces.
    pub(crate) fn conclude(&mut self) {
        self.is_whole_domain |= self.swept == 1 << 32;
        self.failure = self.failure.take().or_else(|| self.shortfall().map(Failure::of));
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
                self.fail(Failure::of(format!("{error:#}")));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// The digest of its results, at all inputs or at a sample.
    pub fn digest(&self) -> Option<String> {
        self.results.map(|digest| format!("{digest:016x}")).or(self.sample.map(|it| it.to_string()))
    }

    pub fn merge(&mut self, other: Self) {
        other.results.into_iter().for_each(|digest| self.add_results(digest));
        other.bits.into_iter().for_each(|digest| self.add_bits(digest));
        self.sample = self.sample.into_iter().chain(other.sample).reduce(Sample::plus);
        self.stages.merge(other.stages);
        self.calls = self.calls.max(other.calls);
        let has_them_all = self.is_whole_domain && other.is_whole_domain;
        self.cases = if has_them_all { self.cases.max(other.cases) } else { self.cases + other.cases };
        self.is_whole_domain |= other.is_whole_domain;
        self.swept += other.swept;
        self.wrong_forms.extend(other.wrong_forms);
        self.coverage.extend(other.coverage);
        self.wrong += other.wrong;
        self.profile.merge(&other.profile);
        self.observe(other.error, || other.worst);
        other.failure.into_iter().for_each(|failure| self.fail(failure));
        other.special_failures.into_iter().for_each(|text| self.fail_special(text));
    }
}
