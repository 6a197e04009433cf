//! The accuracy record: the worst error measured for each builtin, tier and target, and on which code.

pub mod digest;
mod lacking;
mod page;

pub use page::page;

use crate::journal::{self, Run, Sweep};
use crate::report::Outcome;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    Quick,
    Thorough,
    All,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub builtin: String,
    pub tier: String,
    pub target: String,
    pub code: String,
    /// Those that gave this result, joined by `+`.
    pub backends: String,
    pub coverage: Coverage,
    pub inputs: usize,
    /// Rounded up.
    pub ulp: f64,
    pub worst_input: String,
    /// The digest of all results, if it is `rounded`.
    #[serde(default)]
    pub results: String,
}

#[derive(Default)]
pub struct Record(BTreeMap<[String; 3], Measurement>);

impl Record {
    /// A file that does not exist yet is empty.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let record = std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::parse(&bytes));
        record.with_context(|| format!("cannot read {}", path.display()))
    }

    /// That of the standard builtins.
    pub fn standard() -> Result<Self> {
        Self::parse(include_bytes!("../../accuracy.tsv"))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let mut record = Self::default();
        let rows = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(bytes).into_deserialize();
        record.update(rows.collect::<Result<_, _>>()?);
        Ok(record)
    }

    /// A measurement replaces one of other code, or one of the same code that covers less. With one that covers
    /// as much, it adds its back ends.
    pub fn update(&mut self, measurements: Vec<Measurement>) {
        for new in measurements {
            let key = [&new.builtin, &new.tier, &new.target].map(String::clone);
            let kept = match self.0.remove(&key).filter(|old| old.code == new.code) {
                Some(old) if old.coverage > new.coverage => old,
                Some(old) if old.coverage == new.coverage => {
                    let backends = BTreeSet::from_iter(old.backends.split('+').chain(new.backends.split('+')));
                    let backends = Vec::from_iter(backends).join("+");
                    Measurement { backends, ..if old.ulp > new.ulp { old } else { new } }
                }
                _ => new,
            };
            self.0.insert(key, kept);
        }
    }

    pub fn get(&self, builtin: &str, tier: &str, target: &str) -> Option<&Measurement> {
        self.0.get(&[builtin, tier, target].map(String::from))
    }

    pub fn rows(&self) -> impl Iterator<Item = &Measurement> {
        self.0.values()
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        self.0.values().try_for_each(|row| writer.serialize(row))?;
        Ok(writer.into_inner()?)
    }
}

/// The measurements in these folders of logs, or the reason to refuse them: a gap, or a wrong result.
/// Runs with subnormals flushed or with a caller's flags are checked too, but measure nothing.
pub fn merge(folders: &[PathBuf]) -> Result<Result<Vec<Measurement>, String>> {
    let mut sweeps: BTreeMap<Sweep, BTreeMap<usize, Vec<Outcome>>> = BTreeMap::new();
    for folder in folders {
        let lines = journal::read(folder)?;
        anyhow::ensure!(!lines.is_empty(), "{} has no log of `verify --report`", folder.display());
        lines
            .into_iter()
            .for_each(|line| drop(sweeps.entry(line.sweep).or_default().insert(line.piece, line.outcomes)));
    }
    let mut measurements = Vec::new();
    for (sweep, pieces) in sweeps {
        if let Some(missing) = (0..sweep.pieces).find(|piece| !pieces.contains_key(piece)) {
            return Ok(Err(format!(
                "{} has {} of its {} pieces; the first that is missing is {}",
                sweep.builtin,
                pieces.len(),
                sweep.pieces,
                missing + 1
            )));
        }
        let mut totals = vec![Outcome::default(); sweep.runs.len()];
        pieces
            .into_values()
            .for_each(|outcomes| totals.iter_mut().zip(outcomes).for_each(|(total, outcome)| total.merge(outcome)));
        let mut by_target: BTreeMap<_, Vec<(&Run, Outcome)>> = BTreeMap::new();
        for (run, total) in sweep.runs.iter().zip(totals).filter(|(_, total)| total.calls > 0) {
            if let Some(failure) = total.failure {
                return Ok(Err(format!(
                    "{} failed on {} {}: {}",
                    sweep.builtin, run.target, run.backend, failure.text
                )));
            }
            if run.cflags.is_empty() {
                by_target.entry((&run.tier, &run.target)).or_default().push((run, total));
            }
        }
        let digests = by_target.values().flatten().filter_map(|(_, total)| total.results);
        if !sweep.flush && BTreeSet::from_iter(digests).len() > 1 {
            return Ok(Err(format!("the back ends of {} did not all give the same bits", sweep.builtin)));
        }
        measurements.extend(by_target.into_values().filter(|_| !sweep.flush).map(|runs| measurement(&sweep, &runs)));
    }
    Ok(Ok(measurements))
}

fn measurement(sweep: &Sweep, runs: &[(&Run, Outcome)]) -> Measurement {
    let (run, worst) =
        runs.iter().fold(&runs[0], |worst, other| if other.1.error > worst.1.error { other } else { worst });
    let coverage = match sweep.effort.as_str() {
        _ if sweep.input_bits <= 32 && worst.cases >= 1 << sweep.input_bits => Coverage::All,
        "quick" => Coverage::Quick,
        _ => Coverage::Thorough,
    };
    Measurement {
        builtin: sweep.builtin.clone(),
        tier: run.tier.clone(),
        target: run.target.clone(),
        code: run.digest.clone(),
        backends: runs.iter().map(|(run, _)| run.backend.as_str()).collect::<Vec<_>>().join("+"),
        coverage,
        inputs: if coverage == Coverage::All { 1 << sweep.input_bits } else { worst.cases },
        ulp: (worst.error * 1000.0).ceil() / 1000.0,
        worst_input: worst.worst.clone(),
        results: worst.results_text(),
    }
}
