//! Compiles the code of the chips that cannot run here, since the interpreter does not show what their compiler refuses.

use super::{Backend, Engine, semantics};
use crate::Options;
use crate::subject::Subject;
use crate::sweep::progress::Progress;
use anyhow::{Context, Result};
use lanesmith::overload::overloads;
use lanesmith::target::Variant;
use lanesmith::types::Language;
use lanesmith::{Export, Library, Project};
use lanesmith_runner::{Exactness, Llvm, Recipe, Store};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};

/// What each variant was compiled to, by its name.
pub type Products = BTreeMap<String, &'static str>;

/// Compiles each subject at its native width, for each variant that only the interpreter runs.
/// A standard chip that was not asked for gets only the subjects whose code no chip of its target before it had.
pub fn compile(project: &Project, chunks: &[&[Subject]], backends: &[Backend], options: &Options) -> Result<Products> {
    let is_wanted = options.covers_all && options.kinds.is_empty() && options.shard.number == 1;
    if !is_wanted || !matches!(options.store, Store::Cache) || Llvm::find().is_err() {
        return Ok(Products::new());
    }
    let is_executed = |variant: Variant| {
        let mut own = backends.iter().filter(|it| it.variant.to_string() == variant.to_string());
        own.any(|it| it.engine.is_native())
    };
    let is_interpreted = |it: &&Backend| {
        matches!(it.engine, Engine::Interpreter(_)) && !is_executed(it.variant) && !it.variant.is_of_header()
    };
    let backends = Vec::from_iter(backends.iter().filter(is_interpreted));
    let from = options.from.unwrap_or(Language::Llvm);
    let progress = Progress::start("compiling for other chips", chunks.len() * backends.len());
    let of_chunk = |subjects: &&[Subject]| {
        let (mut seen, mut products) = (HashSet::new(), Vec::new());
        for &&Backend { variant, tier, is_supplement, .. } in &backends {
            let has_code = |it: &&Subject| tier == options.tiers[0] || it.runs_in(tier, &options.tiers);
            let ids = Vec::from_iter(subjects.iter().filter(has_code).map(|it| it.id));
            let product = progress.of(format!("{} for {variant}", subjects[0].entry.family), || {
                let mut library = project.library(&ids, variant, Some(from), &[tier])?;
                let hashes = semantics::hashes(&library.program, true);
                library.exports.retain(|it| {
                    let is_new = seen.insert((&variant.target.name, it.id, hashes[it.function.0]));
                    is_new || !is_supplement || variant.table.is_users
                });
                compile_library(&library, from).with_context(|| format!("the code for {variant} does not compile"))
            })?;
            products.extend(product.map(|it| (variant.to_string(), it)));
        }
        Ok(products)
    };
    Ok(chunks.par_iter().with_max_len(1).map(of_chunk).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn compile_library(library: &Library, from: Language) -> Result<Option<&'static str>> {
    let variant = library.variant;
    let width = |export: &Export| {
        let (widths, native) = (&library.describe(export).0.interface.widths, library.native_width(export));
        *widths.iter().rfind(|&&it| it <= native).unwrap_or(&widths[0])
    };
    let has_overloads = |it: &Export| {
        let (entry, instance) = library.describe(it);
        !overloads(entry, instance, variant).is_empty()
    };
    if !library.exports.iter().any(has_overloads) {
        return Ok(None);
    }
    let (recipe, product) = match variant.triple().starts_with("spirv") {
        true => (Recipe::spirv(library, from, Exactness::Standard)?, "SPIR-V"),
        false => Recipe::optimised(library, from, &|export, it| it.width == width(export))?.for_chip(variant),
    };
    Store::Cache.get(&recipe).map(|_| Some(product))
}
