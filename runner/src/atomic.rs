//! Replaces files so that no reader ever sees half of one.

use anyhow::{Context, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A file's new contents, written beside it but not yet in its place. Dropping it changes nothing.
pub struct Staged {
    written: TempPath,
    path: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, contents: &[u8]) -> Result<Self> {
        let stage = || -> std::io::Result<_> {
            let folder = std::path::absolute(path)?.with_file_name("");
            std::fs::create_dir_all(&folder)?;
            let create = |path: &Path| std::fs::File::create_new(path);
            let mut file = tempfile::Builder::new().make_in(folder, create)?;
            file.write_all(contents)?;
            Ok(file.into_temp_path())
        };
        let written = stage().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { written, path: path.into() })
    }

    pub fn commit(self) -> Result<()> {
        self.written
            .persist(&self.path)
            .map_err(|error| error.error)
            .with_context(|| format!("cannot replace {}", self.path.display()))
    }
}

pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    Staged::new(path, contents)?.commit()
}
