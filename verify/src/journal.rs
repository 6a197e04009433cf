//! Logs each finished piece of a sweep as a line of JSON, so that the sweep can resume and its shards be merged.

use crate::backend::{Backend, Engine};
use crate::record::digest::Digests;
use crate::report::Outcome;
use crate::sweep::{Options, Piece};
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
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
}

/// All that the pieces of one subject have in common.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sweep {
    pub builtin: String,
    pub effort: String,
    pub widths: String,
    pub seed: u64,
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
    /// The caller's, if it was built with any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cflags: Vec<String>,
}

pub(crate) struct Journal {
    file: Mutex<File>,
    finished: HashMap<(Sweep, usize), Vec<Outcome>>,
    digests: Vec<Digests>,
}

/// The lines of all logs in a folder. One that an interruption cut short is left out: its piece is not finished.
pub fn read(folder: &Path) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "jsonl") {
            let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            for value in text
                .split(|&byte| byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok())
            {
                ensure!(
                    value["version"] == VERSION,
                    "{} has format version {}; this lanesmith reads {VERSION}",
                    path.display(),
                    value["version"]
                );
                lines.push(
                    serde_json::from_value(value)
                        .with_context(|| format!("{} is not a log of `verify`", path.display()))?,
                );
            }
        }
    }
    Ok(lines)
}

impl Journal {
    pub fn open(
        folder: &Path,
        project: &Project,
        chosen: &[InstanceId],
        backends: &[Backend],
        options: &Options,
    ) -> Result<Self> {
        let path = folder.join(format!("shard-{}.jsonl", options.shard.to_string().replace('/', "-of-")));
        let opened = fs::create_dir_all(folder).and_then(|()| File::options().create(true).append(true).open(&path));
        let file = opened.with_context(|| format!("cannot write {}", path.display()))?;
        let finished = read(folder)?.into_iter().map(|line| ((line.sweep, line.piece), line.outcomes)).collect();
        let digests =
            backends.iter().map(|it| Digests::new(project, chosen, it.variant, it.tier)).collect::<Result<_>>()?;
        Ok(Self { file: file.into(), finished, digests })
    }

    pub fn once(&self, piece: &Piece, run: impl FnOnce() -> Result<Vec<Outcome>>) -> Result<Vec<Outcome>> {
        let describe = |(backend, digests): (&Backend, &Digests)| Run {
            tier: backend.tier.to_string(),
            target: backend.variant.to_string(),
            backend: match backend.engine {
                Engine::Cuda(from) => format!("cuda-{from}"),
                Engine::OpenCl(from, _) => format!("opencl-{from}"),
                Engine::Interpreter(None) => "unlowered".into(),
                engine => engine.kind().to_string(),
            },
            digest: digests.of(piece.subject.id).unwrap_or_default().into(),
            cflags: backend.flags(piece.options).into(),
        };
        let Options { effort, widths, seed, flush, .. } = *piece.options;
        let sweep = Sweep {
            builtin: piece.subject.instance.label(),
            effort: effort.to_string(),
            widths: widths.to_string(),
            seed,
            flush,
            pieces: piece.count,
            input_bits: crate::inputs::input_bits(piece.subject),
            runs: piece.backends.iter().zip(&self.digests).map(describe).collect(),
        };
        if let Some(outcomes) = self.finished.get(&(sweep.clone(), piece.number)) {
            return Ok(outcomes.clone());
        }
        let line = Line { version: VERSION, sweep, piece: piece.number, outcomes: run()? };
        // The line starts with its break, so that it does not join one that was cut short.
        let text = format!("\n{}", serde_json::to_string(&line)?);
        self.file.lock().expect("writing does not panic").write_all(text.as_bytes()).context("cannot write the log")?;
        Ok(line.outcomes)
    }
}
