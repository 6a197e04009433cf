//! A report as JSON, and as a page that shows that JSON.

use super::{Outcome, Report, UNBOUNDED};
use crate::Options;
use crate::inputs;
use crate::subject::Subject;
use anyhow::Result;
use lanesmith::types::Tier;
use lanesmith_runner::Staged;
use serde::Serialize;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const PAGE: &str = include_str!("page.html");

#[derive(Serialize)]
struct File<'a> {
    version: u32,
    effort: String,
    seed: u64,
    shard: String,
    flush: bool,
    backends: Vec<Backend>,
    /// Each with the reason.
    skipped: &'a [(String, String)],
    results: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Backend {
    name: String,
    how: String,
}

/// One signature in one tier, on all back ends.
#[derive(Serialize)]
struct Row<'a> {
    builtin: String,
    doc: &'a str,
    tier: String,
    /// In ULP, and `null` for ∞, as `ulp` is.
    bound: f64,
    ulp: f64,
    worst_input: String,
    inputs: usize,
    is_exhaustive: bool,
    wrong: usize,
    /// The places in `backends` of those that ran it.
    ran_on: Vec<usize>,
    failures: Vec<(usize, &'a str)>,
    /// Arguments, each with the worst error near it.
    profile: Vec<(f64, f32)>,
}

impl Report<'_> {
    fn row<'r>(&self, subject: &Subject<'r>, outcomes: &'r [Outcome], tier: Tier) -> Option<Row<'r>> {
        let ran = || outcomes.iter().enumerate().filter(|(at, it)| self.backends[*at].tier == tier && it.calls > 0);
        let (inputs, mut total) = (ran().map(|(_, it)| it.cases).min()?, Outcome::default());
        ran().for_each(|(_, outcome)| total.merge(outcome.clone()));
        Some(Row {
            builtin: subject.instance.label(),
            doc: &subject.entry.doc,
            tier: tier.to_string(),
            bound: subject.bound(tier),
            ulp: if total.error == UNBOUNDED { f64::INFINITY } else { total.error },
            worst_input: total.worst,
            inputs,
            is_exhaustive: inputs::is_complete(subject, inputs),
            wrong: total.wrong,
            ran_on: ran().map(|(at, _)| at).collect(),
            failures: ran().filter_map(|(at, it)| Some((at, it.failure.as_ref()?.text.as_str()))).collect(),
            profile: total.profile.points().into_iter().map(|(x, error)| (x, error as f32)).collect(),
        })
    }

    /// Writes `report.json` and `report.html`, with a shard's number in their names, and gives the page's path.
    pub fn write(&self, folder: &Path, options: &Options) -> Result<PathBuf> {
        let rows = self
            .results
            .iter()
            .flat_map(|(subject, outcomes)| options.tiers.iter().filter_map(|&tier| self.row(subject, outcomes, tier)));
        let shard = options.shard.to_string();
        let path = folder.join(if shard == "1/1" {
            "report".into()
        } else {
            format!("report-{}", shard.replace('/', "-of-"))
        });
        let json = serde_json::to_string(&File {
            version: VERSION,
            effort: options.effort.to_string(),
            seed: options.seed,
            shard,
            flush: options.flush,
            backends: self.backends.iter().map(|it| Backend { name: it.to_string(), how: it.how() }).collect(),
            skipped: &self.skipped,
            results: rows.collect(),
        })?;
        // Without a `<`, nothing in the text can end its element.
        let page = PAGE.replace("REPORT", &json.replace('<', "\\u003c"));
        let staged = [
            Staged::new(&path.with_extension("json"), json.as_bytes())?,
            Staged::new(&path.with_extension("html"), page.as_bytes())?,
        ];
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(path.with_extension("html"))
    }
}
