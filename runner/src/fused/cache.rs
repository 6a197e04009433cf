//! Remembers which code a request compiled to, so that the next run loads no spec and looks for no compiler.

use super::compile::{Compiler, Description};
use crate::store::cache;
use crate::{Compiled, seal, write_atomically};
use lanesmith::kernel::Expression;
use lanesmith::target::Device;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The user's files and folders that went into it, each with the digest of its contents.
    inputs: Vec<(PathBuf, String)>,
    /// From the cache's folder.
    code: PathBuf,
    description: Description,
}

pub struct Slot(PathBuf);

/// A folder's contents are its names.
fn digest(path: &Path) -> Option<String> {
    let bytes = match std::fs::read_dir(path) {
        Ok(entries) => {
            format!("{:?}", std::collections::BTreeSet::from_iter(entries.flatten().map(|it| it.file_name()))).into()
        }
        Err(_) => std::fs::read(path).ok()?,
    };
    Some(blake3::hash(&bytes).to_hex().to_string())
}

impl Slot {
    /// `None` without a cache, or if the standard specs, the targets or the templates come from files, which are then read each time.
    pub fn of(compiler: &Compiler, expression: &Expression) -> Option<Self> {
        let sources = &compiler.sources;
        if sources.root.is_some() || sources.templates.is_some() || !sources.targets.is_empty() {
            return None;
        }
        let specs = sources.specs.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>().ok()?;
        let features = (compiler.device == Device::Host).then(crate::host::features);
        let key = format!(
            "{:?}",
            (lanesmith::FINGERPRINT, include_str!("compile.rs"), compiler, expression, specs, features)
        );
        Some(Self(cache()?.join("kernels").join(format!("{}.json", &blake3::hash(key.as_bytes()).to_hex()[..32]))))
    }

    /// The code and what it is, if they are there and whole, and no input has changed.
    pub fn read(&self) -> Option<(Compiled, Description)> {
        let text = std::fs::read_to_string(&self.0).ok().filter(|text| seal::is_unbroken(text) == Some(true))?;
        let Entry { inputs, code, description } = serde_json::from_str(&text).ok()?;
        inputs.iter().all(|(path, known)| digest(path).as_ref() == Some(known)).then_some(())?;
        Some((Compiled::if_whole(cache()?.join(code))?, description))
    }

    /// `None` if it cannot be written, which only makes the next run slower to start.
    pub fn write<'a>(
        &self,
        code: &Path,
        description: &Description,
        inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Option<()> {
        let inputs = inputs.filter_map(|path| Some((path.clone(), digest(path)?))).collect();
        let entry = Entry { inputs, code: code.strip_prefix(cache()?).ok()?.into(), description: description.clone() };
        write_atomically(&self.0, seal::json(&entry).ok()?.as_bytes()).ok()
    }
}
