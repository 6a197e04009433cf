//! A project's `lanesmith.toml`: the options that would otherwise be repeated in each command.

use crate::base::{FORMAT_VERSION, Folder, Result, Tier, parse_toml};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Each key stands for the command's option of that name.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Config {
    /// The version of the format.
    #[serde(rename = "version")]
    #[schemars(range(max = FORMAT_VERSION))]
    _version: Option<u32>,
    /// Spec files, or folders of them.
    pub spec: Vec<PathBuf>,
    /// Globs of the builtins to work on. `user/*` is those of your specs.
    pub only: Vec<String>,
    /// NAME or NAME:VARIANT.
    pub target: Vec<String>,
    /// The accuracy tiers.
    pub tier: Vec<Tier>,
    /// What the device lacks.
    pub without: Option<Without>,
    /// A folder that has the standard specs/ and targets/.
    pub root: Option<PathBuf>,
    /// Folders of more targets.
    pub target_dir: Vec<PathBuf>,
    /// A folder of tera templates.
    pub templates: Option<PathBuf>,
    /// Goes before the name of each builtin.
    pub prefix: Option<String>,
    /// The command that runs code for another processor.
    pub runner: Option<String>,
    /// Where generate writes.
    pub out: Option<PathBuf>,
}

/// What a device may lack, and a library then does not use.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Without {
    /// Doubles.
    Fp64,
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
