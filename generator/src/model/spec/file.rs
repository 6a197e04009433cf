//! A spec file as TOML has it.

use crate::base::types::Rounding;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

pub type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpecFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// Files of helper functions that no entry names as its `source`.
    #[serde(default)]
    pub helpers: Vec<Text>,
    #[serde(default)]
    pub builtin: IndexMap<Text, EntryTable>,
    #[serde(default)]
    pub primitive: IndexMap<Text, EntryTable>,
    #[serde(default)]
    pub kernel: IndexMap<Text, crate::model::kernel::KernelTable>,
    #[serde(default, rename = "override")]
    pub overrides: IndexMap<Text, Vec<Spanned<super::overrides::OverrideTable>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntryTable {
    pub name: Option<Text>,
    pub link_name: Option<Text>,
    #[serde(default)]
    pub doc: String,
    pub signature: Text,
    pub types: Option<Spanned<Vec<Text>>>,
    #[serde(default)]
    pub with: IndexMap<Text, Spanned<Vec<Spanned<toml::Value>>>>,
    #[serde(default)]
    pub choices: IndexMap<Text, Vec<Text>>,
    pub saturation: Option<Vec<bool>>,
    pub rounding: Option<Vec<Rounding>>,
    #[serde(rename = "where")]
    pub condition: Option<Text>,
    pub widths: Option<Spanned<Vec<u32>>>,
    #[serde(default)]
    pub scalar_forms: Vec<Vec<Text>>,
    pub scalars: Option<Vec<Text>>,
    #[serde(default)]
    pub half: Half,
    pub needs: Option<Text>,
    pub reference: Option<Text>,
    pub formula_name: Option<String>,
    pub domain: Option<Text>,
    pub team: Option<Team>,
    #[serde(default)]
    pub uniform: Vec<Text>,
    pub probe: Option<Text>,
    pub gang: Option<GangTable>,
    #[serde(default)]
    pub libm: bool,
    pub ulp: Option<Spanned<toml::Value>>,
    pub absolute: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub tiered: bool,
    #[serde(default)]
    pub rounded: Vec<Text>,
    #[serde(default)]
    pub keeps_nans: bool,
    pub body: Option<Text>,
    pub source: Option<Text>,
    #[serde(default)]
    pub inline: bool,
    pub effect: Option<Effect>,
    #[serde(default)]
    pub on_demand: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GangTable {
    pub mask: Option<Text>,
    pub index: Option<Text>,
}

/// How an entry computes in half precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Half {
    /// The body runs with `T = f16`.
    #[default]
    Native,
    /// The arguments widen to `f32`, and the results round back.
    Promoted,
}

/// What a function does besides computing its results, from least to most constraining.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    #[default]
    #[serde(skip)]
    None,
    /// Reads something that is fixed for the work-item, such as its index.
    Environment,
    /// Touches memory or a clock: it happens once, in order, and only if its branch is taken.
    Ordered,
    /// Ordered, and all work-items of a group must reach it together.
    Convergent,
}

/// The work-items that call a builtin together, and that its reference can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Team {
    /// Each on its own.
    WorkItem,
    /// Any of a sub-group's.
    Active,
    SubGroup,
    WorkGroup,
}
