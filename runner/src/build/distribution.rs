//! Builds the libraries of many chips. A family of builtins that has the same code on several is compiled once.

use super::{Exactness, Recipe, Step, Store};
use anyhow::{Result, ensure};
use lanesmith::spec::InstanceId;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith::{Library, Project, provides};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// One file.
pub struct Product<'a> {
    pub variant: Variant<'a>,
    pub triple: &'a str,
    /// For SPIR-V. Without it, the file is bitcode.
    pub exactness: Option<Exactness>,
}

/// The contents of each product.
pub fn distribution<'a>(
    project: &'a Project,
    chosen: &[InstanceId],
    (from, tier): (Language, Tier),
    products: &[Product<'a>],
) -> Result<Vec<Vec<u8>>> {
    let library = |chosen: &[InstanceId], variant| project.library(chosen, variant, Some(from), &[tier]);
    let recipe = |&Product { variant, triple, exactness }: &Product<'a>| {
        if let Some(exactness) = exactness {
            let library = library(chosen, variant)?;
            return Ok(
                Recipe::Cached(Recipe::unfinished_spirv(&library, from)?.into()).finished_spirv(&library, exactness)
            );
        }
        let chosen = Vec::from_iter(chosen.iter().copied().filter(|&id| provides(variant, project.catalog.get(id))));
        ensure!(!chosen.is_empty(), "{variant} leaves all of the chosen builtins to its runtime");
        let family = |id: &InstanceId| &project.catalog.entries[id.entry].family;
        let libraries = chosen.chunk_by(|a, b| family(a) == family(b)).map(|part| library(part, variant));
        let (bitcode, own) = (linked(libraries.collect::<Result<_, _>>()?, from)?, stand_in(variant).triple());
        Ok(if triple == own { bitcode } else { bitcode.then(Step::Retarget { triple: triple.into() }) })
    };
    let recipes = products.par_iter().with_max_len(1).map(recipe).collect::<Result<Vec<_>>>()?;
    let mut shared = BTreeMap::new();
    recipes.iter().for_each(|recipe| cached_parts(recipe, &mut shared));
    shared.into_values().par_bridge().try_for_each(|part| Store::Cache.get(part).map(drop))?;
    recipes.par_iter().with_max_len(1).map(Recipe::compile).collect()
}

/// The variant under whose name another's code is written, so that the same code is the same text.
fn stand_in(variant: Variant) -> Variant {
    let is_alike = |it: &Variant| {
        (it.table.portable && it.table.late_cpu && variant.table.late_cpu)
            && it.table.llvm_features == variant.table.llvm_features
    };
    variant.target.variants().find(is_alike).unwrap_or(variant)
}

/// The libraries are of one variant.
fn linked(libraries: Vec<Library>, from: Language) -> Result<Recipe> {
    let (variant, mut parts) = (libraries[0].variant, Vec::new());
    for mut library in libraries.into_iter().filter(|it| !super::library::symbols(it, &|_, _| true).is_empty()) {
        library.variant = stand_in(variant);
        parts.push(Recipe::Cached(Recipe::bitcode(&library, from, &|_, _| true)?.into()));
    }
    ensure!(!parts.is_empty(), "{variant} leaves all of the chosen builtins to its runtime");
    // The variant's own preamble checks the chip of the program.
    if let Some(text) = variant.preamble(Language::Llvm).filter(|_| stand_in(variant).name != variant.name) {
        let text = format!("target triple = {:?}\n{text}\n", stand_in(variant).triple());
        parts.push(Recipe::source("preamble.ll", text).then(Step::Assemble));
    }
    Ok(Recipe::of(Step::LinkModules, parts))
}

fn cached_parts<'r>(recipe: &'r Recipe, parts: &mut BTreeMap<String, &'r Recipe>) {
    match recipe {
        Recipe::Cached(part) => _ = parts.insert(part.digest(), part),
        Recipe::Step { inputs, .. } => inputs.iter().for_each(|input| cached_parts(input, parts)),
        Recipe::Source { .. } | Recipe::Dialects { .. } => {}
    }
}
