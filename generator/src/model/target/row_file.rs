//! A file of rows as TOML has it.

use super::RegisterBits;
use crate::base::{FORMAT_VERSION, Scalar, Spanned};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

type Text = Spanned<String>;

/// Any `.toml` file of a target's folder but `target.toml`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RowFile {
    /// The version of the format.
    #[serde(rename = "version")]
    #[schemars(range(max = FORMAT_VERSION))]
    _version: Option<u32>,
    /// What each {word} of a spelling stands for, by type, register size or default.
    #[serde(default)]
    pub words: Words,
    /// The rows, by operation.
    #[serde(default)]
    pub op: IndexMap<Text, Vec<Spanned<RowTable>>>,
}

/// What `{word}` stands for in a spelling, by type, register size or both.
pub type Words = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RowTable {
    /// Globs of the variants that it holds for.
    pub variants: Option<Vec<Text>>,
    /// A condition on the capabilities of the variants that it holds for.
    pub needs: Option<Text>,
    /// The values of T.
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub types: Option<Vec<Text>>,
    /// The values of D.
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub to: Option<Vec<Text>>,
    /// The longest table that a lookup row reads.
    pub entries: Option<u32>,
    /// A condition on the operation's other parameters.
    #[serde(rename = "where")]
    pub condition: Option<Text>,
    /// The instruction takes one lane.
    #[serde(default)]
    pub scalar: bool,
    /// The instruction fills registers of these sizes.
    pub bits: Option<Vec<RegisterBits>>,
    /// The integer type that the instruction gives.
    pub returns: Option<Text>,
    /// The spelling in LLVM IR.
    pub llvm: Option<Text>,
    /// The spelling in OpenCL C.
    pub clc: Option<Text>,
    /// The spelling in Rust.
    pub rust: Option<Text>,
    /// A body, in place of spellings.
    pub expand: Option<Text>,
    /// The operation keeps its generic body, although a less specific row matches.
    #[serde(default)]
    pub generic: bool,
    /// What a module with the spelling must declare.
    pub llvm_preamble: Option<Text>,
    /// What a file with the spelling must declare.
    pub clc_preamble: Option<Text>,
    /// The documented error of an approximate instruction.
    pub ulp: Option<f64>,
}
