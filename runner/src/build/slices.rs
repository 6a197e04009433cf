//! Builds the generated Rust into a shared object that can be timed.

use super::Recipe;
use anyhow::Result;
use lanesmith::Project;
use lanesmith::emit::rust::{Layout, Options, files, slice_function};
use lanesmith::spec::{Instance, InstanceId};
use lanesmith::target::Variant;
use lanesmith::types::Tier;

impl Recipe {
    /// Exports each slice function under its own name. It takes an array of buffers and a length, and its outputs are
    /// the buffers after its inputs, from the third at the earliest. The processor must have the variant's features.
    pub fn slice_functions(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Self> {
        let module = variant.table.rust.as_ref().map_or("", |rust| rust.module.get_ref());
        let features = variant.table.rust.iter().flat_map(|it| &it.features);
        let features = String::from_iter(features.map(|it| format!("#[target_feature(enable = {it:?})] ")));
        let export = |instance: &Instance| {
            let (name, out) = (slice_function(instance), instance.params.len().max(2));
            let input = |at| format!("std::slice::from_raw_parts((*buffers.add({at})).cast(), length), ");
            let inputs: String = (0..instance.params.len()).map(input).collect();
            let output = |at| format!("std::slice::from_raw_parts_mut((*buffers.add({at})).cast(), length), ");
            let outputs: String = (out..out + instance.results.len()).map(output).collect();
            format!(
                "{features}#[unsafe(no_mangle)] unsafe extern \"C\" fn {name}(buffers: *const *mut u8, length: usize) {{
                    unsafe {{ {module}::{tier}::{name}({inputs}{outputs}) }}
                }}\n"
            )
        };
        Self::rust_with_exports(project, chosen, &[variant], tier, export)
    }

    /// The Rust of one tier, followed by what `export` writes for each builtin.
    pub fn rust_with_exports(
        project: &Project,
        chosen: &[InstanceId],
        variants: &[Variant],
        tier: Tier,
        export: impl Fn(&Instance) -> String,
    ) -> Result<Self> {
        let options = Options { layout: Layout::PLAIN, tiers: &[tier], registers: Some(&[]) };
        let text = files(project, chosen, variants, &options)?.swap_remove(0).text;
        let exports: String = chosen.iter().map(|&id| export(project.catalog.get(id).1)).collect();
        Ok(Self::rust_program(format!("#![allow(unused)]\n{text}{exports}")))
    }
}
