//! A project's `lanesmith.toml`: the options that would otherwise be repeated in each command.

use crate::base::diagnostic::Result;
use crate::base::files::Folder;
use crate::base::toml_file::parse_toml;
use crate::base::types::Tier;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Each key stands for the command's option of that name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Config {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub spec: Vec<PathBuf>,
    pub only: Vec<String>,
    pub target: Vec<String>,
    pub tier: Vec<Tier>,
    pub root: Option<PathBuf>,
    pub target_dir: Vec<PathBuf>,
    pub templates: Option<PathBuf>,
    pub prefix: Option<String>,
    pub runner: Option<String>,
    pub out: Option<PathBuf>,
}

impl Config {
    pub const FILE: &str = "lanesmith.toml";

    /// Reads a file. Its paths start from its folder; the result's start where `path` does.
    pub fn read(path: &Path) -> Result<Self> {
        let mut config: Self = parse_toml(&Folder::on_disk("").read(&path.to_string_lossy(), None)?)?;
        let specs = config.spec.iter_mut().filter(|it| !it.to_string_lossy().starts_with("std:"));
        let others = config.target_dir.iter_mut().chain(&mut config.root).chain(&mut config.templates);
        for own in specs.chain(others).chain(&mut config.out) {
            *own = path.with_file_name("").join(&own);
        }
        Ok(config)
    }
}
