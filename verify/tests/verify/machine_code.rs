//! The libraries of the GPUs compile to machine code.

use crate::{PROJECT, select};
use lanesmith::spec::InstanceId;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier, WIDTHS};
use lanesmith_runner::{Recipe, Store};
use rayon::prelude::*;

/// Compiles the overloads of these widths, a part of a family at a time, and says what they became.
fn compile(variant: Variant, from: Language, tier: Tier, widths: &[u32]) -> &'static str {
    let (all, entry) = (select(&[]), |id: &InstanceId| &PROJECT.catalog.entries[id.entry]);
    let parts = all.chunk_by(|a, b| entry(a).family == entry(b).family).flat_map(|it| it.chunks(400));
    let is_new = |id: &InstanceId| tier == Tier::Precise || entry(id).contract.bound.differs(Tier::Precise, tier);
    let compiled = |part: &&[InstanceId]| {
        let library = PROJECT.library(part, variant, Some(from), &[tier]).unwrap();
        let bitcode = Recipe::optimised(&library, from, &|_, overload| widths.contains(&overload.width)).unwrap();
        let (recipe, product) = bitcode.for_chip(variant);
        let code = std::fs::read(Store::Cache.get(&recipe).unwrap()).unwrap();
        assert!(code.len() > 200 && !String::from_utf8_lossy(&code).contains(".extern"), "{variant} from {from}");
        product
    };
    let parts = Vec::from_iter(parts.filter(|part| part.iter().any(is_new)));
    parts.par_iter().map(compiled).min().unwrap()
}

/// One variant for each library. Those that leave choices to link time are compiled for their oldest chip.
fn libraries() -> Vec<Variant<'static>> {
    PROJECT.distinct(PROJECT.variants().filter(|variant| variant.has("work_items")))
}

/// `verify` does the same from the IR.
#[test]
fn slow_each_body_compiles_from_opencl_c_for_one_chip_of_each_vendor() {
    for target in ["amdgcn:gfx1100", "nvptx:sm_90"] {
        compile(PROJECT.variant(target).unwrap(), Language::Clc, Tier::Precise, &[1]);
    }
}

#[test]
#[ignore = "needs ptxas, and takes an hour: `make test-full` installs and runs it"]
fn each_library_compiles_whole() {
    for variant in libraries() {
        assert_eq!(compile(variant, Language::Llvm, Tier::Precise, &WIDTHS), "machine code", "{variant}");
    }
}

#[test]
#[ignore = "takes many minutes: `make test-full` runs it"]
fn the_scalars_of_each_library_compile_from_opencl_c_and_in_the_fast_tier() {
    for variant in libraries() {
        compile(variant, Language::Clc, Tier::Precise, &[1]);
        compile(variant, Language::Clc, Tier::Fast, &[1]);
        compile(variant, Language::Llvm, Tier::Fast, &[1]);
    }
}

#[test]
#[ignore = "takes many minutes: `make test-full` runs it"]
fn each_overload_compiles_from_opencl_c_for_the_main_chips() {
    for target in ["amdgcn:gfx90a", "amdgcn:gfx1100", "nvptx:sm_90"] {
        compile(PROJECT.variant(target).unwrap(), Language::Clc, Tier::Precise, &WIDTHS);
    }
}
