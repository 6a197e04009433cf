//! Keeps compiled code by the content of its sources, and carries it between machines.

use crate::compile::Recipe;
use crate::write_atomically;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub enum Store {
    /// Compiles what the cache lacks: `$LANESMITH_CACHE`, or the user's cache folder.
    Cache,
    /// The same, and leaves a copy in this folder.
    Save(PathBuf),
    /// Takes what `Save` left, and needs no compiler.
    Load(PathBuf),
}

pub(crate) fn cache() -> Result<PathBuf> {
    let cache =
        std::env::var_os("LANESMITH_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("lanesmith")));
    Ok(std::path::absolute(cache.context("there is no cache folder: set LANESMITH_CACHE")?)?)
}

impl Store {
    /// The path of the compiled file.
    pub fn get(&self, recipe: &Recipe) -> Result<PathBuf> {
        let name = format!("{}.{}", recipe.digest(), recipe.extension());
        if let Self::Load(folder) = self {
            let path = std::path::absolute(folder.join(name))?;
            ensure!(path.exists(), "{} is missing: save again, with the same specs and options", path.display());
            return Ok(path);
        }

        let compiler = recipe.compiler()?.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        let path = cache()?.join(compiler).join(&name);
        if !path.exists() {
            write_atomically(&path, &recipe.compile()?)?;
        }
        if let Self::Save(folder) = self {
            write_atomically(&folder.join(name), &std::fs::read(&path)?)?;
        }
        Ok(path)
    }
}
