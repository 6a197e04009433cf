//! Compares the digests of a run that judged nothing with those of a stored report, whose results were judged.

use super::{Outcome, Report, omissions, table};
use crate::judge::checksum::Sample;
use std::collections::BTreeMap;

/// What `verify --samples` has judged right.
pub struct JudgedSamples {
    pub count: usize,
    pub seed: u64,
    /// For the label of each signature that passed in the `rounded` tier.
    pub digests: BTreeMap<String, Sample>,
}

pub struct Comparison {
    pub text: String,
    /// Pairs of a signature and a back end.
    pub equal: usize,
    pub different: usize,
}

fn difference(outcome: &Outcome, judged: Sample) -> Option<String> {
    match (&outcome.failure, outcome.sample.unwrap_or_default()) {
        (Some(failure), _) => Some(failure.text.clone()),
        (_, own) if own.inputs != judged.inputs => {
            Some("the inputs are not those of the report, which has another reference or another lanesmith".into())
        }
        (_, own) => (own != judged).then(|| format!("its digest is {own}, not {judged}")),
    }
}

impl Report<'_> {
    pub fn compare(&self, judged: &JudgedSamples) -> Comparison {
        let (mut rows, mut lines, mut equal, mut different) = (Vec::new(), omissions(&self.not_run, &[]), 0, 0);
        let mut ran_on = vec![0; self.backends.len()];
        for (subject, outcomes) in &self.results {
            let (label, before) = (subject.instance.label(), (equal, different));
            let Some(&digest) = judged.digests.get(&label) else { continue };
            for (at, outcome) in outcomes.iter().enumerate().filter(|(_, it)| it.calls > 0) {
                let difference = difference(outcome, digest);
                *if difference.is_some() { &mut different } else { &mut equal } += 1;
                lines.extend(difference.map(|text| format!("FAILED {label} on {}: {text}", self.backends[at])));
                ran_on[at] += 1;
            }
            let result = match (equal - before.0, different - before.1) {
                (0, 0) => "not run".into(),
                (all, 0) => format!("equal on {all} of {all} back ends"),
                (same, others) => format!("DIFFERENT on {others} of {} back ends", same + others),
            };
            let inputs = outcomes.iter().map(|it| it.cases).max().unwrap_or(0);
            rows.push([label, inputs.to_string(), digest.to_string(), result]);
        }
        let ran = self.backends.iter().zip(ran_on).filter(|it| it.1 > 0);
        let ran = ran.map(|(it, count)| [it.to_string(), count.to_string(), format!("compared, {}", it.how())]);
        let skipped = self.skipped.iter().map(|(name, why)| [name.clone(), "0".into(), format!("skipped: {why}")]);
        let tables = [
            table(["builtin (rounded)", "inputs", "the report's digest", "result"], rows),
            table(["back end", "signatures", "result"], ran.chain(skipped)),
        ];
        let skipped = self.skipped.len();
        lines.push(format!("compared, not judged: {equal} equal, {different} different; back ends skipped: {skipped}"));
        Comparison { text: format!("{}\n\n{}", tables.join("\n\n"), lines.join("\n")), equal, different }
    }
}
