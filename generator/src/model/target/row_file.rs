//! A file of rows as TOML has it.

use super::RegisterBits;
use indexmap::IndexMap;
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;

type Text = Spanned<String>;

/// Any `.toml` file of a target's folder but `target.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RowFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    pub words: Words,
    #[serde(default)]
    pub op: IndexMap<Text, Vec<Spanned<RowTable>>>,
}

/// What `{word}` stands for in a spelling, by type, register size or both.
pub type Words = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RowTable {
    pub variants: Option<Vec<Text>>,
    pub needs: Option<Text>,
    pub types: Option<Vec<Text>>,
    pub to: Option<Vec<Text>>,
    pub entries: Option<u32>,
    #[serde(rename = "where")]
    pub condition: Option<Text>,
    #[serde(default)]
    pub scalar: bool,
    pub bits: Option<Vec<RegisterBits>>,
    pub returns: Option<Text>,
    pub llvm: Option<Text>,
    pub clc: Option<Text>,
    pub rust: Option<Text>,
    pub expand: Option<Text>,
    pub llvm_preamble: Option<Text>,
    pub clc_preamble: Option<Text>,
    pub ulp: Option<f64>,
}
