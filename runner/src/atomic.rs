//! Replaces files so that no reader ever sees half of one.

use anyhow::{Context, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use tempfile::TempPath;

/// A file's new contents, written beside it but not yet in its place. Dropping it changes nothing.
pub struct Staged {
    written: TempPath,
    path: PathBuf,
    _counted: Counted,
}

/// How many files are staged, and the signal that there are fewer.
static STAGED: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

struct Counted;

impl Counted {
    fn new() -> Self {
        *STAGED.0.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        *STAGED.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        STAGED.1.notify_all();
    }
}

/// Ends the process once no file is staged: files that were staged together are then all in place, or none is.
pub fn exit_between_writes(status: i32) -> ! {
    let _none = STAGED.1.wait_while(STAGED.0.lock().unwrap_or_else(PoisonError::into_inner), |count| *count > 0);
    std::process::exit(status)
}

impl Staged {
    pub fn new(path: &Path, contents: &[u8]) -> Result<Self> {
        let _counted = Counted::new();
        let stage = || -> std::io::Result<_> {
            let folder = std::path::absolute(path)?.with_file_name("");
            std::fs::create_dir_all(&folder)?;
            let create = |path: &Path| std::fs::File::create_new(path);
            let mut file = tempfile::Builder::new().make_in(folder, create)?;
            file.write_all(contents)?;
            Ok(file.into_temp_path())
        };
        let written = stage().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { written, path: path.into(), _counted })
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
