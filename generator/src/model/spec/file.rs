//! A spec file as TOML has it.

use crate::base::{FORMAT_VERSION, Format, Rounding, Scalar, Spanned};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub type Text = Spanned<String>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpecFile {
    /// The version of the format.
    #[serde(rename = "version")]
    #[schemars(range(max = FORMAT_VERSION))]
    _version: Option<u32>,
    /// Files of helper functions that no entry names as its `source`.
    #[serde(default)]
    pub helpers: Vec<Text>,
    /// Float formats, by name.
    #[serde(default)]
    pub format: IndexMap<Text, Format>,
    /// Keys that several entries share, by a name that each of them `extends`.
    #[serde(default, rename = "preset")]
    #[schemars(with = "IndexMap<String, EntryTable>")]
    _presets: IndexMap<String, toml::Table>,
    /// The builtins, by key.
    #[serde(default)]
    pub builtin: IndexMap<Text, EntryTable>,
    /// Operations that a target may map to instructions.
    #[serde(default)]
    pub primitive: IndexMap<Text, EntryTable>,
    /// Fused array kernels, by name.
    #[serde(default)]
    pub kernel: IndexMap<Text, crate::model::KernelTable>,
    /// The symbols of other libraries, by the name that `--abi` takes.
    #[serde(default)]
    pub abi: IndexMap<Text, super::abi::AbiTable>,
    /// Other bodies, by the name of the builtin.
    #[serde(default, rename = "override")]
    pub overrides: IndexMap<Text, Vec<Spanned<super::overrides::OverrideTable>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EntryTable {
    /// A preset, whose keys it takes unless it has its own.
    #[serde(rename = "extends")]
    _extends: Option<String>,
    /// The public name, if it is not the key. {D}, {N}, {SATURATION} and {ROUNDING} are filled in.
    pub name: Option<Text>,
    /// The symbol, in place of the mangled name.
    pub link_name: Option<Text>,
    /// Goes into the generated code as a comment.
    #[serde(default)]
    pub doc: String,
    /// Such as (x: T, n: i32) -> (T, i32).
    #[schemars(with = "Option<String>")]
    pub signature: Text,
    /// The values of T.
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub types: Option<Spanned<Vec<Text>>>,
    /// More parameters, each a list of types, counts or address spaces.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Vec<NumberOrText>>")]
    pub with: IndexMap<Text, Spanned<Vec<Spanned<toml::Value>>>>,
    /// More parameters, each a list of words.
    #[serde(default)]
    pub choices: IndexMap<Text, Vec<Text>>,
    /// The values of SATURATION.
    pub saturation: Option<Vec<bool>>,
    /// The values of ROUNDING.
    pub rounding: Option<Vec<Rounding>>,
    /// Keeps the combinations for which it holds.
    #[serde(rename = "where")]
    pub condition: Option<Text>,
    /// The vector widths. The default is all.
    pub widths: Option<Spanned<Vec<u32>>>,
    /// More vector overloads, each a list of the parameters that stay scalar.
    #[serde(default)]
    pub scalar_forms: Vec<Vec<Text>>,
    /// The parameters that stay scalar in every vector overload.
    pub scalars: Option<Vec<Text>>,
    /// Whether the body runs on halves, or the float form is called.
    #[serde(default)]
    pub half: Half,
    /// A condition on capabilities. A target that fails it leaves the builtin to its runtime.
    pub needs: Option<Text>,
    /// The exact result, as a formula over the real numbers.
    pub reference: Option<Text>,
    /// The function of formulas that it computes, if that has another name. Bodies and formulas then take both.
    pub formula_name: Option<String>,
    /// A formula that says where a result is specified.
    pub domain: Option<Text>,
    /// Who calls together.
    pub team: Option<Team>,
    /// The parameters on which a team must agree.
    #[serde(default)]
    pub uniform: Vec<Text>,
    /// For an integer parameter on which the time or the memory depends, the greatest size at which it is verified.
    #[serde(default)]
    pub verified_up_to: IndexMap<Text, u32>,
    /// The kernel that checks on a GPU what a reference cannot say.
    pub probe: Option<Text>,
    /// Gives a builtin of whole vectors a Rust form.
    pub gang: Option<GangTable>,
    /// For each pointer, how many elements one call reaches. Rust then gets a function on slices of any number of blocks.
    #[serde(default)]
    pub block: IndexMap<Text, Text>,
    /// Where this holds, the exact result never turns back between finite numbers of one sign.
    pub monotone: Option<Text>,
    /// Where this is false, a bare generate leaves a form for a stored format out of the crate.
    pub in_crate: Option<Text>,
    /// It is a function of C's, which the vector ABI exports.
    #[serde(default)]
    pub libm: bool,
    /// OpenCL has it, so a replacement for libclc exports it. The default is true.
    pub opencl: Option<bool>,
    /// The bound in ULP: a number, a formula, "open", or a table of those by type. 0 is correctly rounded.
    #[schemars(with = "Option<BoundSchema>")]
    pub ulp: Option<Spanned<toml::Value>>,
    /// A formula of the arguments. An error up to this size passes too.
    #[schemars(with = "Option<BoundSchema>")]
    pub absolute: Option<Spanned<toml::Value>>,
    /// Also held to the bound of each tier.
    #[serde(default)]
    pub tiered: bool,
    /// The types that are correctly rounded in the `rounded` tier.
    #[serde(default)]
    #[schemars(with = "Vec<Scalar>")]
    pub rounded: Vec<Text>,
    /// For correctly rounded doubles: a body that gives a `DoubleDouble`, a bound on its error, and a scale.
    pub estimate: Option<Text>,
    /// A body for the `rounded` form of floats. It gives a result and whether that is in doubt, and the usual steps then take over.
    pub shortcut: Option<Text>,
    /// A body on `BigFloat`s, for the results that no estimate decides. The default is the `reference`.
    pub accurate: Option<Text>,
    /// In that tier, which way a result is rounded if it is too near a tie to tell, and in no table of hard cases.
    pub near_ties: Option<Lean>,
    /// A NaN that the reference passes on must keep its bits.
    #[serde(default)]
    pub keeps_nans: bool,
    /// The code of one lane, in Rust's expression syntax.
    pub body: Option<Text>,
    /// A .lane file that has the function of this name, or helpers.
    pub source: Option<Text>,
    /// Of a primitive: it is expanded in place.
    #[serde(default)]
    pub inline: bool,
    /// Of a primitive: what it does besides computing.
    pub effect: Option<Effect>,
    /// Left out of a bare generate.
    #[serde(default)]
    pub on_demand: bool,
    /// A later spec's builtin with the same key, overload or symbol takes its place.
    #[serde(default)]
    pub yields: bool,
    /// It exists only under the symbols that an ABI gives it.
    #[serde(default)]
    pub internal: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GangTable {
    /// The parameter that says which lanes are active.
    pub mask: Option<Text>,
    /// The parameter that indexes memory.
    pub index: Option<Text>,
}

/// The values that the loader tells apart by their type in TOML.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only the schema has it")]
enum NumberOrText {
    Number(f64),
    Text(String),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only the schema has it")]
enum BoundSchema {
    One(NumberOrText),
    ByType(IndexMap<String, NumberOrText>),
}

/// The side of a tie that a result is taken to be on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Lean {
    /// Toward zero.
    Inward,
    Outward,
    /// Toward +∞.
    Upward,
}

/// How an entry computes in a narrow float, such as half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Half {
    /// The body runs with that `T`.
    #[default]
    Native,
    /// The arguments widen to `f32`, and the results round back.
    Promoted,
}

/// What a function does besides computing its results, from least to most constraining.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// It only computes.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Team {
    /// Each on its own.
    WorkItem,
    /// Any of a sub-group's.
    Active,
    SubGroup,
    WorkGroup,
}
