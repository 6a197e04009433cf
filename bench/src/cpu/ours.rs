//! Compiles the generated code as its users do: the Rust with rustc, and the library of `build --abi vector`.

use super::Shared;
use super::piece::SliceFunction;
use crate::set::Signature;
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::emit::vector_abi::Symbol;
use lanesmith::spec::{Instance, InstanceId};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Recipe, Store};

/// Exports each slice function under its own name, as a [`super::calls::OnSlices`].
pub fn slices(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Shared> {
    Shared::open(&Store::Cache.get(&Recipe::slice_functions(project, chosen, variant, tier)?)?)
}

/// A function of such a library.
///
/// # Safety
/// The result must not outlive the library, and the processor must have its instruction set.
pub unsafe fn find(slices: &Shared, signature: Signature) -> Result<SliceFunction> {
    let Signature { function, ty } = signature;
    let symbol = format!("{}_{ty}{}", function.name, if function.takes_integer() { "_i32" } else { "" });
    let address = slices.address(&symbol).with_context(|| format!("we lack {signature}"))?;
    // SAFETY: the symbol has the type in its name; the rest is passed on to the caller.
    Ok(unsafe { SliceFunction::at(address, ty) })
}

/// As `slices`, by a loop that calls the module `scalar`.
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
    Shared::open(&Store::Cache.get(&Recipe::rust_with_exports(
        project,
        chosen,
        &Vec::from_iter(project.variants()),
        tier,
        export,
    )?)?)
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
