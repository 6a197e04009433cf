//! Keeps compiled code by the content of its sources, and carries it between machines.

use super::Recipe;
use crate::{cache, write_atomically};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempDir;

#[derive(Clone, Debug)]
pub enum Store {
    /// Compiles what the [`cache`] lacks.
    Cache,
    /// The same, and leaves a copy in this folder.
    Save(PathBuf),
    /// Takes what `Save` left, and needs no compiler.
    Load(PathBuf),
}

/// The path of a compiled file. One that the cache could not take lasts as long as this does.
#[derive(Clone, Debug)]
pub struct Compiled {
    path: PathBuf,
    _temporary: Option<Arc<TempDir>>,
}

impl Compiled {
    pub fn at(path: PathBuf) -> Self {
        Self { path, _temporary: None }
    }

    /// A file of a store is named for its recipe and then for its contents, so damage shows.
    pub(crate) fn if_whole(path: PathBuf) -> Option<Self> {
        path.file_stem()?.to_str()?.ends_with(&cache::digest([std::fs::read(&path).ok()?])).then(|| Self::at(path))
    }

    fn find(folder: &Path, digest: &str) -> Option<Self> {
        let entries = std::fs::read_dir(folder).ok()?.flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(digest))
            .find_map(|entry| Self::if_whole(entry.path()))
    }

    fn write(folder: &Path, digest: &str, extension: &str, bytes: &[u8]) -> Result<Self> {
        let path = folder.join(format!("{digest}-{}.{extension}", cache::digest([bytes])));
        write_atomically(&path, bytes).map(|()| Self::at(path))
    }

    /// In the cache's folder if it can be written, or else in a temporary one.
    fn keep(folder: Option<PathBuf>, digest: &str, extension: &str, bytes: &[u8]) -> Result<Self> {
        if let Some(Ok(cached)) = folder.map(|folder| Self::write(&folder, digest, extension, bytes)) {
            return Ok(cached);
        }
        let folder = Arc::new(tempfile::Builder::new().prefix("lanesmith-").tempdir()?);
        Ok(Self { path: Self::write(folder.path(), digest, extension, bytes)?.path, _temporary: Some(folder) })
    }
}

impl std::ops::Deref for Compiled {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl AsRef<Path> for Compiled {
    fn as_ref(&self) -> &Path {
        self
    }
}

impl Store {
    /// The text that `make` gives for a file, which is saved and loaded like compiled code.
    pub fn text_of(&self, file: &Path, make: impl FnOnce() -> Result<String>) -> Result<String> {
        let digest = cache::digest([std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?]);
        let Self::Load(folder) = self else {
            let text = make()?;
            if let Self::Save(folder) = self {
                Compiled::write(folder, &digest, "ll", text.as_bytes())?;
            }
            return Ok(text);
        };
        let saved = Compiled::find(folder, &digest).with_context(|| format!("{} was not saved", file.display()))?;
        Ok(std::fs::read_to_string(saved)?)
    }

    pub fn get(&self, recipe: &Recipe) -> Result<Compiled> {
        let (digest, extension) = (recipe.digest(), recipe.extension());
        if let Self::Load(folder) = self {
            return Compiled::find(&std::path::absolute(folder)?, &digest).with_context(|| {
                let path = folder.join(format!("{digest}-*.{extension}"));
                format!("{} is missing or damaged: save again, with the same specs and options", path.display())
            });
        }

        let compiler = recipe.compiler()?.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        let folder = cache::folder(&compiler, &digest);
        let known = folder.as_deref().and_then(|folder| Compiled::find(folder, &digest));
        let compiled = known.map_or_else(|| Compiled::keep(folder, &digest, extension, &recipe.compile()?), Ok)?;
        if let Self::Save(folder) = self {
            Compiled::write(folder, &digest, extension, &std::fs::read(&compiled)?)?;
        }
        Ok(compiled)
    }
}
