//! The symbols under which another library has its functions, and which of our builtins each of them is.

use super::file::Text;
use super::names::check_link_name;
use super::{Catalog, InstanceId};
use crate::base::{Error, Errors, Result, Scalar, Source, Span, WIDTHS};
use crate::model::Target;
use crate::syntax::Name;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AbiTable {
    /// What it is.
    #[serde(default)]
    pub doc: String,
    /// How the library is built for the target that it is meant for.
    pub home: Option<Home>,
    /// Its symbols, in groups.
    symbols: Vec<SymbolsTable>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Home {
    /// The target.
    pub target: String,
    /// The variant that the target's bare name then means.
    pub variant: String,
    /// More capabilities of all its variants.
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// The major version of the oldest LLVM that must read the library, and which therefore writes it.
    pub llvm: u32,
    /// The triple that the library names.
    pub triple: String,
    /// The data layout that it names.
    pub data_layout: String,
    /// What LLVM has before the result type of each symbol, such as its linkage.
    pub linkage: Option<String>,
    /// What it has after the parameters.
    pub attributes: Option<String>,
    /// LLVM IR that defines `float @__clc_flushed(float)`, through which each float argument and result then goes.
    pub flushing: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SymbolsTable {
    /// The symbol, with {NAME} and {T} filled in.
    link_name: Text,
    /// What {T} is for each value of the builtin's T. A type such as f16x2 means the overload of that width.
    #[serde(default)]
    types: IndexMap<Text, String>,
    /// The builtins whose names are the values of {NAME}.
    #[serde(default)]
    names: Vec<Text>,
    /// More values of {NAME}, each with its builtin.
    #[serde(default)]
    renamed: IndexMap<String, Text>,
    #[serde(default)]
    results: Results,
    /// Its floats do not go through the home's `flushing`.
    #[serde(default)]
    keeps_subnormals: bool,
}

/// How a function gives several results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Results {
    /// It returns the first, and stores the others through pointers.
    #[default]
    First,
    /// It stores all.
    Stored,
    /// It returns a structure, which is a pair of words if it has no more than 8 bytes.
    Structure,
}

#[derive(Debug)]
pub struct Abi {
    pub name: Name,
    pub table: AbiTable,
    /// The spec that has it, whose builtins and those before it are the ones that it can name.
    pub(super) lock: usize,
}

/// One more name for one overload of a builtin.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub width: u32,
    pub results: Results,
    pub is_flushed: bool,
}

/// `f32`, or `f16x2`.
fn type_and_width(text: &Text, source: &Arc<Source>) -> Result<(Scalar, u32)> {
    let (ty, width) = text.get_ref().split_once('x').unwrap_or((text.get_ref(), "1"));
    let both = ty.parse().ok().zip(width.parse().ok().filter(|width| WIDTHS.contains(width)));
    both.ok_or_else(|| Span::new(source, text.span()).error("expected a type, such as `f32` or `f16x2`"))
}

impl Abi {
    /// Its home, if that is this target.
    pub fn home_on(&self, target: &Target) -> Option<&Home> {
        self.table.home.as_ref().filter(|it| it.target == target.name)
    }

    fn symbols(&self, catalog: &Catalog) -> Result<Vec<(InstanceId, Symbol)>> {
        let mut builtins = HashMap::new();
        for (at, entry) in catalog.entries.iter().enumerate().filter(|it| it.1.unit.lock <= self.lock) {
            for (instance, it) in entry.instances.iter().enumerate().filter(|_| !entry.kind.is_primitive()) {
                builtins.insert((it.name.at(1), it.bindings.ty()), InstanceId { entry: at, instance });
            }
        }
        let (source, mut errors, mut symbols) = (&self.name.span.source, Errors::default(), IndexMap::new());
        for group in &self.table.symbols {
            let form =
                |(ty, word)| type_and_width(ty, source).map(|(ty, width)| (Some(ty), width, String::as_str(word)));
            let mut forms = group.types.iter().map(form).collect::<Result<Vec<_>>>()?;
            forms.extend(forms.is_empty().then_some((None, 1, "")));
            let names = group.names.iter().map(|it| (it.get_ref(), it)).chain(&group.renamed);
            for ((word, builtin), &(ty, width, suffix)) in names.flat_map(|it| forms.iter().map(move |form| (it, form)))
            {
                let name = group.link_name.get_ref().replace("{NAME}", word).replace("{T}", suffix);
                let (at, found) = (Span::new(source, builtin.span()), builtins.get(&(builtin.get_ref().clone(), ty)));
                check_link_name(&name, &Span::new(source, group.link_name.span()))?;
                let Some(&id) = found.filter(|id| catalog.entries[id.entry].interface.widths.contains(&width)) else {
                    errors.push(at.error(format!("`{name}` needs a form of `{builtin}` that no builtin has")));
                    continue;
                };
                let symbol =
                    Symbol { name: name.clone(), width, results: group.results, is_flushed: !group.keeps_subnormals };
                if symbols.insert(name.clone(), (id, symbol)).is_some() {
                    errors.push(at.error(format!("`{name}` is defined twice")));
                }
            }
        }
        errors.finish(symbols.into_values().collect())
    }
}

impl Catalog {
    /// The one whose symbols the libraries have, in place of OpenCL's overloads.
    pub fn abi(&self) -> Option<&Abi> {
        self.chosen_abi.map(|at| &self.abis[at])
    }

    /// Of two that have this name, the user's counts.
    pub(crate) fn choose_abi(&mut self, name: &str) -> Result<&Abi> {
        let names = Vec::from_iter(self.abis.iter().map(|it| it.name.text.as_str()));
        let at = names.iter().rposition(|it| *it == name).ok_or_else(|| {
            Error::new(format!("no spec has the ABI `{name}`")).help(format!("the specs have {}", names.join(", ")))
        })?;
        for (id, symbol) in self.abis[at].symbols(self)? {
            self.entries[id.entry].instances[id.instance].symbols.push(symbol);
        }
        self.chosen_abi = Some(at);
        Ok(&self.abis[at])
    }
}
