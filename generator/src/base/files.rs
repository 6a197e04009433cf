//! Reads input files, from the copy embedded in the library or from a folder.

use crate::base::{Error, Result, Source, Span, limits};
use include_dir::{Dir, include_dir};
use std::{fs, io::Read, path::Path, path::PathBuf, sync::Arc};

static SPECS: Dir = include_dir!("$CARGO_MANIFEST_DIR/specs");
static TARGETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/targets");

/// A folder of specs or of targets.
#[derive(Clone, Debug)]
pub struct Folder {
    embedded: Option<&'static Dir<'static>>,
    path: PathBuf,
}

impl Folder {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { embedded: None, path: path.into() }
    }

    /// The standard specs and the standard targets, from `root` if there is one.
    pub fn standard(root: Option<&Path>) -> [Self; 2] {
        [("specs", &SPECS), ("targets", &TARGETS)].map(|(name, embedded)| match root {
            Some(root) => Self::on_disk(root.join(name)),
            None => Self { embedded: Some(embedded), path: name.into() },
        })
    }

    /// Where a file of the folder can be written. `None` for the embedded copy.
    pub fn writable(&self, name: &str) -> Option<PathBuf> {
        self.embedded.is_none().then(|| self.path.join(name))
    }

    /// The path of a file that is on disk.
    pub fn existing(&self, name: &str) -> Option<PathBuf> {
        self.writable(name).filter(|path| path.exists())
    }

    pub fn has(&self, name: &str) -> bool {
        self.embedded.map_or_else(|| self.path.join(name).exists(), |dir| dir.contains(name))
    }

    /// The names directly inside a subfolder, sorted, without hidden ones.
    pub fn list(&self, subfolder: &str) -> Result<Vec<String>> {
        let path = self.path.join(subfolder);
        let paths: Vec<PathBuf> = match self.embedded {
            Some(dir) => dir.get_dir(subfolder).unwrap_or(dir).entries().iter().map(|it| it.path().into()).collect(),
            None => fs::read_dir(&path)
                .and_then(|entries| entries.map(|it| Ok(it?.path())).collect())
                .map_err(|cause| Error::new(unreadable(&path, cause)))?,
        };
        let names = paths.iter().filter_map(|it| Some(it.file_name()?.to_string_lossy().into_owned()));
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        Ok(names)
    }

    /// The files with this ending in a subfolder and in those below it. Any other name stands for itself.
    pub fn files_below(&self, name: &str, ending: &str) -> Result<Vec<String>> {
        let is_folder =
            |name: &str| self.embedded.map_or(self.path.join(name).is_dir(), |it| it.get_dir(name).is_some());
        if !is_folder(name) {
            return Ok(vec![name.into()]);
        }
        let inside = self.list(name)?.into_iter().map(|inner| format!("{}/{inner}", name.trim_end_matches('/')));
        let wanted = inside.filter(|it| it.ends_with(ending) || is_folder(it));
        Ok(wanted.map(|it| self.files_below(&it, ending)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// `asked_at` is the place that names the file, if one does.
    pub fn read(&self, name: &str, asked_at: Option<&Span>) -> Result<Arc<Source>> {
        self.read_up_to(limits::FILE_BYTES, name, asked_at)
    }

    pub fn read_up_to(&self, most_bytes: u64, name: &str, asked_at: Option<&Span>) -> Result<Arc<Source>> {
        let path = self.path.join(name);
        let text = match self.embedded {
            Some(dir) => dir
                .get_file(name)
                .and_then(|it| it.contents_utf8())
                .map(String::from)
                .ok_or(std::io::ErrorKind::NotFound.into()),
            None => read_limited(&path, most_bytes),
        };
        let text = text.map_err(|cause| match asked_at {
            Some(span) => span.error(unreadable(&path, cause)),
            None => Error::new(unreadable(&path, cause)),
        })?;
        Ok(Source::new(path.strip_prefix(".").unwrap_or(&path).display().to_string(), &text))
    }
}

fn read_limited(path: &Path, most_bytes: u64) -> std::io::Result<String> {
    let mut text = String::new();
    if fs::File::open(path)?.take(most_bytes + 1).read_to_string(&mut text)? as u64 > most_bytes {
        return Err(std::io::Error::other(format!("a file may have {} MiB at most", most_bytes >> 20)));
    }
    Ok(text)
}

fn unreadable(path: &Path, cause: std::io::Error) -> String {
    format!("cannot read {}: {cause}", path.display())
}
