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
    exported(project, chosen, &[variant], tier, export)
}

/// The same, by a loop that calls the module `scalar`.
pub fn scalars(project: &Project, chosen: &[InstanceId], tier: Tier) -> Result<Shared> {
    let export = |instance: &Instance| {
        let (name, ty) = (instance.name.at(1), instance.params[0]);
        let args = ["a", "b"][..instance.params.len()].join(", ");
        format!(
            "#[unsafe(no_mangle)] unsafe extern \"C\" fn {name}_{ty}(buffers: *const *mut {ty}, length: usize) {{
                let [a, b, out] = [0, 1, 2].map(|at| unsafe {{ std::slice::from_raw_parts_mut(*buffers.add(at), length) }});
                for ((out, &a), &b) in out.iter_mut().zip(&*a).zip(&*b) {{ *out = {tier}::scalar::{name}({args}); }}
            }}\n"
        )
    };
    exported(project, chosen, &Vec::from_iter(project.variants()), tier, export)
}

fn exported(
    project: &Project,
    chosen: &[InstanceId],
    variants: &[Variant],
    tier: Tier,
    export: impl Fn(&Instance) -> String,
) -> Result<Shared> {
    let options = Options { layout: Layout::PLAIN, tiers: &[tier], registers: Some(&[]) };
    let text = files(project, chosen, variants, &options)?.swap_remove(0).text;
    let exports: String = chosen.iter().map(|&id| export(project.catalog.get(id).1)).collect();
    Shared::open(&Store::Cache.get(&Recipe::rust_program(format!("#![allow(unused)]\n{text}{exports}")))?)
}

pub fn vectors(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Shared> {
    let library = project.library(chosen, variant, Some(Language::Llvm), &[tier])?;
    let is_timed = |it: &Symbol| it.vector.lanes == library.native_width(it.export) && !it.is_masked;
    Shared::open(&Store::Cache.get(&Recipe::c_library(
        &[&library],
        Language::Llvm,
        Some(&is_timed),
        &[],
        Some("libtimed.so"),
    )?)?)
}
