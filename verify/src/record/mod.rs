//! The accuracy record: the worst error measured for each builtin, tier and target, and on which code.

mod agreement;
pub mod digest;
mod lacking;
mod logs;
mod page;

pub use logs::{Merged, merge};
pub use page::{is_page, page};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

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
    /// Those that were judged, and so are in the domain.
    pub inputs: usize,
    /// Rounded up.
    pub ulp: f64,
    pub worst_input: String,
    /// The digest of the results, if it is `rounded` or was swept by runs. That of a sample starts with one of its inputs.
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
        let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(bytes);
        let columns = reader.headers()?;
        ensure!(columns.is_empty() || columns.iter().any(|it| it == "worst_input"), "it is not an accuracy record");
        record.update(reader.into_deserialize().collect::<Result<_, _>>()?);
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
                    Measurement {
                        backends,
                        ..if old.ulp > new.ulp { Measurement { inputs: new.inputs, ..old } } else { new }
                    }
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
