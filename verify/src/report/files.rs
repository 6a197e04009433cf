//! A report as JSON, which can be read again, and as a page that shows that JSON.

use super::{Outcome, Report, UNBOUNDED, table};
use crate::Options;
use crate::inputs;
use crate::subject::Subject;
use anyhow::{Context, Result, ensure};
use lanesmith::types::Tier;
use lanesmith_runner::Staged;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const PAGE: &str = include_str!("page.html");

#[derive(Serialize, Deserialize)]
pub struct ReportFile {
    version: u32,
    effort: String,
    seed: u64,
    shard: String,
    flush: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cflags: Vec<String>,
    backends: Vec<Backend>,
    /// Each with the reason.
    skipped: Vec<(String, String)>,
    results: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
struct Backend {
    name: String,
    how: String,
}

/// One signature in one tier, on all back ends.
#[derive(Serialize, Deserialize)]
struct Row {
    builtin: String,
    doc: String,
    tier: String,
    /// The tier whose code it has there.
    #[serde(default)]
    code_of: String,
    /// In ULP, and `null` for ∞, as `ulp` is.
    bound: Option<f64>,
    ulp: Option<f64>,
    worst_input: String,
    inputs: usize,
    is_exhaustive: bool,
    wrong: usize,
    /// The different digests that the back ends' results have, if it is `rounded` and met every input.
    #[serde(default)]
    digests: BTreeSet<String>,
    /// The places in `backends` of those that ran it.
    ran_on: Vec<usize>,
    failures: Vec<(usize, String)>,
    /// Arguments, each with the worst error near it.
    profile: Vec<(f64, Option<f32>)>,
}

impl Report<'_> {
    fn row(&self, subject: &Subject, outcomes: &[Outcome], tier: Tier) -> Option<Row> {
        let ran = || outcomes.iter().enumerate().filter(|(at, it)| self.backends[*at].tier == tier && it.calls > 0);
        let (inputs, mut total) = (ran().map(|(_, it)| it.cases).min()?, Outcome::default());
        ran().for_each(|(_, outcome)| total.merge(outcome.clone()));
        Some(Row {
            builtin: subject.instance.label(),
            doc: subject.entry.doc.clone(),
            tier: tier.to_string(),
            code_of: subject.tier(tier).to_string(),
            bound: Some(subject.bound(tier)).filter(|it| it.is_finite()),
            ulp: Some(total.error).filter(|&it| it != UNBOUNDED),
            worst_input: total.worst,
            inputs,
            is_exhaustive: inputs::is_complete(subject, inputs),
            wrong: total.wrong,
            digests: ran().filter(|(_, it)| it.results.is_some()).map(|(_, it)| it.results_text()).collect(),
            ran_on: ran().map(|(at, _)| at).collect(),
            failures: ran().filter_map(|(at, it)| Some((at, it.failure.as_ref()?.text.clone()))).collect(),
            profile: total.profile.points().into_iter().map(|(x, error)| (x, Some(error as f32))).collect(),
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
        let file = ReportFile {
            version: VERSION,
            effort: options.effort.to_string(),
            seed: options.seed,
            shard,
            flush: options.flush,
            cflags: options.cflags.clone(),
            backends: self.backends.iter().map(|it| Backend { name: it.to_string(), how: it.how() }).collect(),
            skipped: self.skipped.clone(),
            results: rows.collect(),
        };
        let staged = [
            Staged::new(&path.with_extension("json"), &serde_json::to_vec(&file)?)?,
            Staged::new(&path.with_extension("html"), file.page()?.as_bytes())?,
        ];
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(path.with_extension("html"))
    }
}

impl ReportFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        let unfit = || format!("{name} is not a report of `verify`");
        let value: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(unfit)?;
        let version = value["version"].as_u64().with_context(unfit)?;
        ensure!(
            version <= u64::from(VERSION),
            "{name} has format version {version}; this lanesmith reads up to {VERSION}"
        );
        let file: Self = serde_json::from_value(value).with_context(unfit)?;
        ensure!(file.results.iter().flat_map(|row| &row.failures).all(|it| it.0 < file.backends.len()), unfit());
        Ok(file)
    }

    pub fn page(&self) -> Result<String> {
        // Without a `<`, nothing in the text can end its element.
        Ok(PAGE.replace("REPORT", &serde_json::to_string(self)?.replace('<', "\\u003c")))
    }

    pub fn failed(&self) -> usize {
        self.results.iter().filter(|row| row.wrong > 0).count()
    }

    pub fn summary(&self) -> String {
        let row = |row: &Row| {
            [
                row.builtin.clone(),
                row.tier.clone(),
                row.bound.map_or("open".into(), |bound| if bound == 0.0 { "exact".into() } else { bound.to_string() }),
                row.ulp.map_or("inf".into(), |ulp| format!("{ulp:.3}")),
                row.worst_input.clone(),
                format!("{} {}", row.inputs, if row.is_exhaustive { "(all)" } else { "sampled" }),
                if row.wrong == 0 { "ok".into() } else { format!("{} WRONG", row.wrong) },
            ]
        };
        let header = ["builtin", "tier", "bound", "worst ULP", "at", "inputs", "result"];
        let mut lines = Vec::from_iter(table(header, self.results.iter().map(row)).lines().map(String::from));
        lines.push(String::new());
        for (at, text) in self.results.iter().flat_map(|row| &row.failures) {
            lines.push(format!("FAILED on {}: {text}", self.backends[*at].name));
        }
        lines.extend(self.skipped.iter().map(|(name, reason)| format!("skipped {name}: {reason}")));
        lines.push(format!("{} passed, {} failed", self.results.len() - self.failed(), self.failed()));
        lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
    }
}
