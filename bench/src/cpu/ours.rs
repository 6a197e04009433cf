//! Compiles the generated code as its users do: the Rust with rustc, and the library of `build --abi vector`.

use super::Shared;
use anyhow::Result;
use lanesmith::Project;
use lanesmith::emit::rust::{Layout, Options, files, slice_function};
use lanesmith::emit::vector_abi::Symbol;
use lanesmith::spec::{Instance, InstanceId};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Recipe, Store};

/// Exports each slice function under its own name, as a [`super::calls::OnSlices`].
/// Its output is the buffer after its inputs, and the third at least.
pub fn slices(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Shared> {
    let module = variant.table.rust.as_ref().map_or("", |rust| rust.module.get_ref());
    let export = |instance: &Instance| {
        let (name, out) = (slice_function(instance), instance.params.len().max(2));
        let input = |at| format!("std::slice::from_raw_parts((*buffers.add({at})).cast(), length), ");
        let inputs: String = (0..instance.params.len()).map(input).collect();
        format!(
            "#[unsafe(no_mangle)] unsafe extern \"C\" fn {name}(buffers: *const *mut u8, length: usize) {{ unsafe {{
                assert!({module}::is_available());
                {module}::{tier}::{name}({inputs}std::slice::from_raw_parts_mut((*buffers.add({out})).cast(), length))
            }} }}\n"
        )
    };
    let options =
        Options { layout: Layout::File { std: true, half_crate: false }, tiers: &[tier], registers: Some(&[]) };
    let text = files(project, chosen, &[variant], &options)?.swap_remove(0).text;
    let exports: String = chosen.iter().map(|&id| export(project.catalog.get(id).1)).collect();
    Shared::open(&Store::Cache.get(&Recipe::rust_program(format!("#![allow(unused)]\n{text}{exports}")))?)
}

pub fn vectors(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Shared> {
    let library = project.library(chosen, variant, Some(Language::Llvm), &[tier])?;
    let is_timed = |it: &Symbol| it.vector.lanes == library.native_width(it.export) && !it.is_masked;
    Shared::open(&Store::Cache.get(&Recipe::vector_abi(
        &[&library],
        Language::Llvm,
        &is_timed,
        Some("libtimed.so"),
    )?)?)
}
