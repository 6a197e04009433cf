//! A report as JSON, which can be read again, and as a page that shows that JSON.

use super::failures::{Failed, describe};
use super::stages::{StageErrors, stages_table};
use super::{JudgedSamples, Outcome, Report, UNBOUNDED, omissions, reached, table, totals, ulps, verdict};
use crate::Options;
use crate::inputs::coverage;
use crate::judge::checksum::Sample;
use crate::subject::Subject;
use anyhow::{Context, Result, ensure};
use lanesmith::types::Tier;
use lanesmith_runner::{Staged, checksum};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const PAGE: &str = include_str!("page.html");

/// The JSON and the page that a run writes to a folder, unless something else has their names.
pub fn replaceable_files(folder: &Path, options: &Options) -> Result<[PathBuf; 2]> {
    let shard = options.shard.to_string();
    let stem = if shard == "1/1" { "report".into() } else { format!("report-{}", shard.replace('/', "-of-")) };
    let [json, page] = ["json", "html"].map(|extension| folder.join(format!("{stem}.{extension}")));
    checksum::check_replaceable(&json, |_| ReportFile::read(&json).is_ok())?;
    ReportFile::check_page_replaceable(&page)?;
    Ok([json, page])
}

#[derive(Serialize, Deserialize)]
pub struct ReportFile {
    version: u32,
    effort: String,
    seed: u64,
    /// How many random inputs `--samples` asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    samples: Option<usize>,
    shard: String,
    flush: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cflags: Vec<String>,
    backends: Vec<Backend>,
    /// Each with the reason.
    skipped: Vec<(String, String)>,
    /// What was not run or not reached, as the terminal has it.
    #[serde(default)]
    omissions: Vec<String>,
    results: Vec<Row>,
    /// How many of the passes came from the cache.
    #[serde(default)]
    cached: usize,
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
    /// It is not correctly rounded, but must have the same bits on every machine.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_only_reproducible: bool,
    /// In ULP, and `null` for ∞, as `ulp` is.
    bound: Option<f64>,
    ulp: Option<f64>,
    worst_input: String,
    /// Empty if every input has a result.
    #[serde(default)]
    domain: String,
    /// Those that were judged.
    inputs: usize,
    is_exhaustive: bool,
    /// The inputs were given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_listed: bool,
    wrong: usize,
    /// The different digests that the back ends' results have, in the `rounded` tier.
    #[serde(default)]
    digests: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "StageErrors::is_empty")]
    stages: StageErrors,
    /// The places in `backends` of those that ran it.
    ran_on: Vec<usize>,
    failures: Vec<(usize, String)>,
    /// For the text of a failure, the same in decimal.
    #[serde(default)]
    decimals: BTreeMap<String, String>,
    /// How many arms, loops and table entries its own inputs reach, of how many, and a sentence for each other.
    #[serde(default)]
    reached: String,
    #[serde(default)]
    unreached: Vec<String>,
    /// Arguments, each with the worst error near it.
    profile: Vec<(f64, Option<f32>)>,
}

impl Row {
    fn kind_of_inputs(&self) -> &'static str {
        match (self.is_listed, self.is_exhaustive) {
            (true, _) => "listed",
            (_, true) => "(all)",
            _ => "sampled",
        }
    }
}

impl Report<'_> {
    fn row(&self, subject: &Subject, outcomes: &[Outcome], tier: Tier) -> Option<Row> {
        let ran = || outcomes.iter().enumerate().filter(|(at, it)| self.backends[*at].tier == tier && it.calls > 0);
        let (inputs, mut total) = (ran().map(|(_, it)| it.cases).max()?, Outcome::default());
        ran().for_each(|(_, outcome)| total.merge(outcome.clone()));
        let (failures, choices) =
            (ran().filter_map(|(at, it)| Some((at, it.failure.as_ref()?))), coverage::merged(&total.coverage));
        let domain =
            subject.entry.contract.domain.as_ref().map_or("", |domain| domain.span.text().trim_matches(['"', '\'']));
        Some(Row {
            builtin: subject.instance.label(),
            doc: subject.entry.doc.clone(),
            tier: tier.to_string(),
            code_of: subject.tier(tier).to_string(),
            is_only_reproducible: subject.is_reproducible(tier) && !subject.is_rounded(tier),
            bound: Some(subject.bound(tier)).filter(|it| it.is_finite()),
            ulp: Some(total.error).filter(|&it| it != UNBOUNDED),
            worst_input: total.worst,
            inputs,
            domain: Vec::from_iter(domain.split_whitespace()).join(" "),
            is_exhaustive: ran().any(|(_, it)| it.is_whole_domain),
            is_listed: self.listed.contains(&subject.id),
            wrong: ran().map(|(_, it)| it.wrong).max()?,
            digests: ran().filter_map(|(_, it)| it.digest()).collect(),
            stages: StageErrors::worst(ran().map(|(_, it)| &it.stages)),
            ran_on: ran().map(|(at, _)| at).collect(),
            failures: failures.clone().map(|(at, it)| (at, it.text.clone())).collect(),
            decimals: failures.map(|(_, it)| (it.text.clone(), it.decimal.clone())).collect(),
            reached: reached(&choices),
            unreached: omissions(&[], &choices),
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
        let [json, page] = replaceable_files(folder, options)?;
        let file = ReportFile {
            version: VERSION,
            effort: options.effort.to_string(),
            seed: options.seed,
            samples: options.samples,
            shard,
            flush: options.flush,
            cflags: options.cflags.clone(),
            backends: self.backends.iter().map(|it| Backend { name: it.to_string(), how: it.how() }).collect(),
            skipped: self.skipped.clone(),
            omissions: self.omissions(),
            results: rows.collect(),
            cached: self.cached,
        };
        let staged =
            [Staged::new(&json, checksum::json(&file)?.as_bytes())?, Staged::new(&page, file.page()?.as_bytes())?];
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(page)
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

    /// The digests that another machine's results can be compared with.
    pub fn judged_samples(&self) -> Result<JudgedSamples> {
        let count = self.samples.context("it is not from a run with --samples")?;
        ensure!(self.shard == "1/1", "it has only the shard {}", self.shard);
        let passed = self.results.iter().filter(|row| row.failures.is_empty() && row.digests.len() == 1);
        let digests = passed.filter_map(|row| Some((row.builtin.clone(), Sample::parse(row.digests.first()?)?)));
        Ok(JudgedSamples { count, seed: self.seed, digests: digests.collect() })
    }

    pub fn page(&self) -> Result<String> {
        // Without a `<`, nothing in the text can end its element.
        let page = PAGE.replace("REPORT", &checksum::json(self)?.replace('<', "\\u003c"));
        Ok(checksum::between(&(page + "<!-- "), " -->\n"))
    }

    /// Refuses to put a page in the place of anything but another.
    pub fn check_page_replaceable(path: &Path) -> Result<()> {
        checksum::check_replaceable(path, |text| text.lines().any(|line| line == "<title>lanesmith verify</title>"))
    }

    /// As `verify` counts: once for each back end.
    pub fn failed(&self) -> usize {
        self.results.iter().map(|row| row.failures.len()).sum()
    }

    /// The file has each back end's whole name.
    fn failure<'f>(&self, row: &'f Row, (backend, text): &'f (usize, String)) -> Failed<'f> {
        let name = self.backends[*backend].name.trim_end_matches(&crate::backend::Backend::tier_suffix(&row.tier));
        let ((variant, way), decimal) = (name.split_once(' ').unwrap_or((name, "")), row.decimals.get(text));
        Failed {
            variant: variant.into(),
            way: way.into(),
            tier: row.tier.clone(),
            text,
            decimal: decimal.map_or("", |it| it),
        }
    }

    pub fn summary(&self) -> String {
        let row = |row: &Row| {
            [
                row.builtin.clone(),
                format!("{}{}", row.tier, if row.is_only_reproducible { ", same bits only" } else { "" }),
                row.bound.map_or("open".into(), |bound| if bound == 0.0 { "exact".into() } else { bound.to_string() }),
                row.ulp.map_or("inf".into(), ulps),
                row.worst_input.clone(),
                format!("{} {}", row.inputs, row.kind_of_inputs()),
                row.reached.clone(),
                verdict(row.wrong, !row.failures.is_empty()),
                row.domain.clone(),
            ]
        };
        let header = ["builtin", "tier", "bound", "worst ULP", "at", "inputs", "reached", "result", "domain"];
        let mut lines = Vec::from_iter(table(header, self.results.iter().map(row)).lines().map(String::from));
        lines.push(String::new());
        let stages = stages_table(self.results.iter().map(|row| (row.builtin.clone(), row.stages.clone())));
        lines.extend(stages.iter().flat_map(|table| table.lines().chain([""])).map(String::from));
        lines.extend(self.omissions.iter().cloned());
        for rows in self.results.chunk_by(|a, b| a.builtin == b.builtin) {
            let failed =
                Vec::from_iter(rows.iter().flat_map(|row| row.failures.iter().map(|it| self.failure(row, it))));
            lines.extend(describe(&rows[0].builtin, &failed).lines().map(String::from));
        }
        lines.extend(self.skipped.iter().map(|(name, reason)| format!("skipped {name}: {reason}")));
        let (ran, failed) = (self.results.iter().map(|row| row.ran_on.len()).sum::<usize>(), self.failed());
        lines.extend(
            totals(ran.saturating_sub(failed), failed, self.cached, self.skipped.len()).lines().map(String::from),
        );
        lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
    }
}
