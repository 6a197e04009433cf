//! Logs each finished piece of a sweep as a line of JSON, so that the sweep can resume and its shards be merged.

use crate::backend::{Backend, Engine};
use crate::record::digest::{Digests, hash, terms};
use crate::report::Outcome;
use crate::subject::Subject;
use crate::{Options, Shard};
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith_runner::checksum;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub version: u32,
    pub sweep: Sweep,
    pub piece: usize,
    /// One for each of the sweep's `runs`.
    pub outcomes: Vec<Outcome>,
    /// The key of the piece. Only a run that has the same takes the outcomes over.
    #[serde(default)]
    pub setting: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Part>,
}

/// The place of a shard in its command.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    /// A digest of the work of all shards.
    pub plan: String,
    pub number: usize,
    pub shards: usize,
    /// Those of all shards together.
    pub pieces: usize,
}

/// All that the pieces of one subject have in common.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sweep {
    pub builtin: String,
    pub effort: String,
    pub widths: String,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
    /// Its inputs were given, so it measures nothing for the record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_listed: bool,
    pub flush: bool,
    pub pieces: usize,
    pub input_bits: usize,
    pub runs: Vec<Run>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Run {
    pub tier: String,
    pub target: String,
    pub backend: String,
    /// Of the code and of what it is held to.
    pub digest: String,
    /// A digest of the rest of the entry and of the target. The first release wrote none.
    #[serde(default)]
    pub terms: String,
    /// The caller's, if it was built with any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cflags: Vec<String>,
}

pub(crate) struct Journal {
    file: Mutex<File>,
    finished: HashMap<(Sweep, String), Vec<Outcome>>,
    sweeps: BTreeMap<InstanceId, Sweep>,
    shard: Option<Part>,
}

/// The lines of all logs in a folder. One that an interruption cut short is left out: its piece is not finished.
pub fn read(folder: &Path) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "jsonl") {
            let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let (name, all) = (path.display(), text.split(|&byte| byte == b'\n'));
            for value in all.filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok()) {
                let version = &value["version"];
                ensure!(*version == VERSION, "{name} has format version {version}; this lanesmith reads {VERSION}");
                lines.push(serde_json::from_value(value).with_context(|| format!("{name} is not a log of `verify`"))?);
            }
        }
    }
    Ok(lines)
}

impl Sweep {
    fn new(subject: &Subject, backends: &[Backend], digests: &[&Digests], options: &Options) -> Self {
        let describe = |(backend, digests): (&Backend, &&Digests)| Run {
            tier: backend.tier.to_string(),
            target: backend.variant.to_string(),
            backend: match backend.engine {
                Engine::Cuda(from) => format!("cuda-{from}"),
                Engine::OpenCl(from, _) => format!("opencl-{from}"),
                Engine::Rows(from) => format!("rows-{from}"),
                Engine::Folded(from) => format!("folded-{from}"),
                Engine::Interpreter(None) => "unlowered".into(),
                engine => engine.kind().to_string(),
            },
            digest: digests.of(subject.id).unwrap_or_default().into(),
            terms: terms(subject, backend.variant),
            cflags: backend.flags(options).into(),
        };
        Self {
            builtin: subject.instance.label(),
            effort: options.effort.to_string(),
            widths: options.widths.to_string(),
            seed: options.seed,
            samples: options.samples_of(subject),
            is_listed: options.cases.contains_key(&subject.id),
            flush: options.flush,
            pieces: options.pieces(subject),
            input_bits: crate::inputs::input_bits(subject),
            runs: backends.iter().zip(digests).map(describe).collect(),
        }
    }
}

impl Journal {
    /// `subjects` are those of all shards.
    pub fn open(
        folder: &Path,
        project: &Project,
        subjects: &[Subject],
        backends: &[Backend],
        options: &Options,
    ) -> Result<Self> {
        let path = folder.join(format!("shard-{}.jsonl", options.shard.to_string().replace('/', "-of-")));
        let start = "{\"version\":";
        checksum::check_replaceable(&path, |text| text.trim_start().bytes().zip(start.bytes()).all(|(a, b)| a == b))?;
        let opened = fs::create_dir_all(folder).and_then(|()| File::options().create(true).append(true).open(&path));
        let file = opened.with_context(|| format!("cannot write {}", path.display()))?;
        let finished = read(folder)?.into_iter().map(|it| ((it.sweep, it.setting), it.outcomes)).collect();

        let chosen = Vec::from_iter(subjects.iter().map(|it| it.id));
        let place = |backend: &Backend| (backend.variant.to_string(), backend.tier);
        let digests = HashMap::<_, _>::from_iter(backends.iter().map(|it| (place(it), it))).into_par_iter();
        let digests = digests.map(|(place, it)| Ok((place, Digests::new(project, &chosen, it.variant, it.tier)?)));
        let digests = digests.collect::<Result<HashMap<_, _>>>()?;
        let digests = Vec::from_iter(backends.iter().map(|it| &digests[&place(it)]));
        let sweeps =
            BTreeMap::from_iter(subjects.iter().map(|it| (it.id, Sweep::new(it, backends, &digests, options))));

        let (Shard { number, count: shards }, pieces) = (options.shard, sweeps.values().map(|it| it.pieces).sum());
        let plan = hash(&serde_json::to_string(&(shards, Vec::from_iter(sweeps.values())))?);
        let shard = (shards > 1).then_some(Part { plan, number, shards, pieces });
        Ok(Self { file: file.into(), finished, sweeps, shard })
    }

    /// Each plan of shards has lines of its own, so that `record` can tell whether it is whole.
    fn place(&self, subject: InstanceId, key: &str) -> (Sweep, String) {
        (self.sweeps[&subject].clone(), key.to_owned() + self.shard.as_ref().map_or("", |it| &it.plan))
    }

    pub fn get(&self, subject: InstanceId, key: &str) -> Option<&Vec<Outcome>> {
        self.finished.get(&self.place(subject, key))
    }

    /// Adds a piece that it does not have.
    pub fn log(&self, subject: InstanceId, piece: usize, key: &str, outcomes: &[Outcome]) -> Result<()> {
        if self.get(subject, key).is_some() {
            return Ok(());
        }
        let (sweep, setting) = self.place(subject, key);
        let line =
            Line { version: VERSION, sweep, piece, outcomes: outcomes.into(), setting, shard: self.shard.clone() };
        // The line starts with its break, so that it does not join one that was cut short.
        let text = format!("\n{}", serde_json::to_string(&line)?);
        self.file.lock().expect("writing does not panic").write_all(text.as_bytes()).context("cannot write the log")
    }
}
