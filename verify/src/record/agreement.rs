//! Checks that the `rounded` tier has given the same bits wherever it has had the same inputs.

use super::digest::Digests;
use super::{Measurement, Record};
use crate::judge::checksum::Sample;
use anyhow::Result;
use lanesmith::Project;
use lanesmith::types::Tier;
use std::collections::BTreeMap;

/// A function that is not correctly rounded may have had other results in earlier code.
fn is_of_present_code(project: &Project, row: &Measurement) -> Result<bool> {
    let Ok(variant) = project.variant(&row.target) else { return Ok(false) };
    let mut namesakes = project.catalog.select_in_all_formats(&[])?;
    namesakes.retain(|&id| project.catalog.get(id).1.label() == row.builtin);
    let digests = Digests::new(project, &namesakes, variant, Tier::Rounded)?;
    Ok(namesakes.iter().any(|&id| digests.of(id) == Some(&row.code)))
}

impl Record {
    /// The reason to refuse new measurements, if one has another digest than a recorded one or another new one.
    pub fn disagreement(&self, project: &Project, new: &[Measurement]) -> Result<Option<String>> {
        let mut by_inputs = BTreeMap::<_, Vec<&Measurement>>::new();
        for (row, is_new) in self.rows().map(|it| (it, false)).chain(new.iter().map(|it| (it, true))) {
            if row.tier.parse() != Ok(Tier::Rounded) || row.results.is_empty() {
                continue;
            }
            let others = by_inputs.entry((&row.builtin, Sample::parse(&row.results).map(|it| it.inputs))).or_default();
            for other in others.iter().filter(|it| is_new && it.results != row.results) {
                if is_of_present_code(project, row)? && is_of_present_code(project, other)? {
                    let [one, other] = [row, other].map(|it| format!("{} on {}", it.results, it.target));
                    return Ok(Some(format!("at the same inputs, {} has the digest {one}, but {other}", row.builtin)));
                }
            }
            others.push(row);
        }
        Ok(None)
    }
}
