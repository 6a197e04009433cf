//! Replaces files so that no reader ever sees half of one.

use anyhow::{Context, Result};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use tempfile::TempPath;

/// A file's new contents, not yet in their place. Dropping it changes nothing.
pub struct Staged {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    /// In a file beside the one that the path leads to.
    Beside { written: TempPath, target: PathBuf, _counted: Counted },
    /// For a pipe or a device, which is written to and stays what it is.
    Held(Vec<u8>),
}

/// A second name for a file.
pub enum Link<'a> {
    /// To one that is staged. Where the file system has no such links, it is a copy.
    Hard(&'a Staged),
    /// To this path.
    Symbolic(&'a Path),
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

/// Where symbolic links lead, even if nothing is there yet.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while let Ok(link) = path.read_link() {
        path = path.with_file_name("").join(link);
    }
    Ok(path)
}

fn stage(path: &Path, contents: &[u8]) -> io::Result<Contents> {
    let old = match path.metadata() {
        Ok(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(Contents::Held(contents.into())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        // A loop of links ends here.
        old => Some(old?),
    };
    let (_counted, target) = (Counted::new(), followed(path)?);
    let folder = target.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let mode = old.as_ref().map_or(0o666, |old| old.mode() & 0o777);
    let create = |path: &Path| std::fs::File::options().write(true).create_new(true).mode(mode).open(path);
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    if let Some(old) = old {
        // Only root may give a file away, and others only to a group of their own.
        _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
        if file.as_file().metadata()?.mode() != old.mode() {
            file.as_file().set_permissions(old.permissions())?;
        }
    }
    file.write_all(contents)?;
    Ok(Contents::Beside { written: file.into_temp_path(), target, _counted })
}

impl Staged {
    /// A file that is replaced keeps its mode and its owner, and a link to it stays a link.
    pub fn new(path: &Path, contents: &[u8]) -> Result<Self> {
        let contents = stage(path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.into(), contents })
    }

    /// It replaces what has its name, even if that is a link.
    pub fn link(path: &Path, link: Link) -> Result<Self> {
        let make = |beside: &Path| match link {
            Link::Symbolic(to) => std::os::unix::fs::symlink(to, beside),
            Link::Hard(Self { contents: Contents::Held(bytes), .. }) => std::fs::write(beside, bytes),
            Link::Hard(Self { contents: Contents::Beside { written, .. }, .. }) => {
                std::fs::hard_link(written, beside).or_else(|_| std::fs::copy(written, beside).map(drop))
            }
        };
        let stage = || {
            let (_counted, target) = (Counted::new(), std::path::absolute(path)?);
            std::fs::create_dir_all(target.with_file_name(""))?;
            let written = tempfile::Builder::new().make_in(target.with_file_name(""), make)?.into_temp_path();
            io::Result::Ok(Contents::Beside { written, target, _counted })
        };
        Ok(Self { path: path.into(), contents: stage().with_context(|| format!("cannot write {}", path.display()))? })
    }

    pub fn commit(self) -> Result<()> {
        let committed = match self.contents {
            Contents::Beside { written, target, _counted } => written.persist(target).map_err(|error| error.error),
            Contents::Held(bytes) => std::fs::write(&self.path, bytes),
        };
        committed.with_context(|| format!("cannot replace {}", self.path.display()))
    }
}

/// Writes all of them out before it replaces any, so a full disk changes no file.
pub fn write_together(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Result<()> {
    let staged = files.into_iter().map(|(path, contents)| Staged::new(path.as_ref(), contents.as_ref()));
    staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Staged::commit)
}

pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    Staged::new(path, contents)?.commit()
}
