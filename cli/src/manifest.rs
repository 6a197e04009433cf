//! The list of the files that lanesmith wrote to a folder, by which it knows what it may replace or remove.

use anyhow::{Context, Result, ensure};
use lanesmith::emit::GENERATED;
use lanesmith_runner::checksum;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

/// Each line has a checksum, a space and a path. In the first format it has only the path.
pub struct Manifest {
    pub path: PathBuf,
    checksums: BTreeMap<String, Option<String>>,
}

/// Whose the contents of a file are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Lanesmith,
    /// Lanesmith wrote it, and it has changed since or is not listed.
    Both,
    User,
}

pub fn is_generated(text: &str) -> bool {
    text.lines().next().is_some_and(|line| line.contains(GENERATED))
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(bytes.with_context(|| format!("cannot read {}", path.display()))?)),
    }
}

impl Manifest {
    pub const FILE: &str = ".lanesmith-files";

    pub fn of(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let text = String::from_utf8_lossy(&read(&path)?.unwrap_or_default()).into_owned();
        let entry = |line: &str| {
            line.split_once(' ').map_or((line.into(), None), |(sum, name)| (name.into(), Some(sum.into())))
        };
        let mut checksums = BTreeMap::<String, _>::from_iter(text.trim_start_matches('\u{feff}').lines().map(entry));
        checksums.retain(|name, _| {
            !name.is_empty() && Path::new(name).components().all(|it| matches!(it, Component::Normal(_)))
        });
        Ok(Self { path, checksums })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.checksums.keys()
    }

    pub fn author(&self, name: &str, contents: &[u8]) -> Author {
        match (self.checksums.get(name), is_generated(&String::from_utf8_lossy(contents))) {
            (Some(Some(known)), _) if *known == checksum::of(contents) => Author::Lanesmith,
            (Some(None), true) => Author::Lanesmith,
            (Some(Some(_)), _) | (None, true) => Author::Both,
            (Some(None) | None, false) => Author::User,
        }
    }

    pub fn insert(&mut self, name: &str, contents: &[u8]) {
        self.checksums.insert(name.into(), Some(checksum::of(contents)));
    }

    pub fn remove(&mut self, name: &str) {
        self.checksums.remove(name);
    }

    pub fn text(&self) -> String {
        let line = |(name, sum): (&String, &Option<String>)| {
            sum.as_ref().map_or(format!("{name}\n"), |it| format!("{it} {name}\n"))
        };
        self.checksums.iter().map(line).collect()
    }
}

/// Names each file whose contents would be lost. With `force`, those that were edited may be.
pub fn refuse_losses<'a>(files: impl Iterator<Item = (&'a Path, Author)>, force: bool) -> Result<()> {
    let objection = |(path, author): (&Path, Author)| match author {
        Author::User => {
            Some(format!("{} was not written by lanesmith: move it, or choose another --out", path.display()))
        }
        Author::Both if !force => {
            Some(format!("{} is not as lanesmith wrote it: move it, or pass --force to lose the edits", path.display()))
        }
        _ => None,
    };
    let objections = Vec::from_iter(files.filter_map(objection));
    ensure!(objections.is_empty(), "nothing was written, because\n  {}", objections.join("\n  "));
    Ok(())
}
