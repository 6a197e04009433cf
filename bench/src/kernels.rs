//! Links OpenCL C kernels that call the timed functions with a library: ours in one tier, or libclc.

use crate::set::{self, Function, TYPES};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Scalar, Tier};
use lanesmith_runner::{Format, Recipe, Store, foreign};
use std::path::Path;

pub fn name(function: &Function, ty: Scalar) -> String {
    format!("time_{}_{ty}", function.name)
}

/// A use of the macro `KERNEL(name, T, call)` for each function and type. The call is of `x`, and perhaps of `y`.
pub fn uses(functions: &[&Function], callee: fn(&Function, Scalar) -> String) -> String {
    let one = |function: &Function, ty: Scalar| {
        let arguments = if function.takes_order() { &["(int)y", "x"][..] } else { &["x", "y", "x - y", "x + y"] };
        let arguments = arguments[..function.arguments.len()].join(", ");
        format!("KERNEL({}, {}, {}({arguments}))\n", name(function, ty), ty.opencl(), callee(function, ty))
    };
    functions.iter().flat_map(|function| TYPES.map(|ty| one(function, ty))).collect()
}

/// `definition` defines that macro.
pub fn opencl(functions: &[&Function], definition: &str) -> String {
    let declare = |function: &Function, ty: Scalar| {
        let (ty, name) = (ty.opencl(), function.name);
        let params = if function.takes_order() { vec!["int", ty] } else { vec![ty; function.arguments.len()] };
        format!("{ty} __attribute__((overloadable)) {name}({});\n", params.join(", "))
    };
    let declarations: String = functions.iter().flat_map(|function| TYPES.map(|ty| declare(function, ty))).collect();
    format!("{declarations}{definition}\n{}", uses(functions, |it, _| it.name.into()))
}

/// The assembly of the kernels.
pub fn with_ours(
    project: &Project,
    functions: &[&Function],
    variant: Variant,
    tier: Tier,
    text: &str,
) -> Result<String> {
    let library = project.library(&set::instances(project, functions)?, variant, Some(Language::Llvm), &[tier])?;
    let bitcode = Recipe::bitcode(&library, Language::Llvm, &|_, overload| overload.width == 1)?;
    assembly(&bitcode.compiled_into(variant, text.into(), &[], Format::Assembly))
}

/// `None`, and a line that says so, if libclc is not there.
pub fn with_libclc(bitcode: &Path, variant: Variant, text: &str) -> Result<Option<String>> {
    if !bitcode.exists() {
        println!("libclc is absent: there is no {}", bitcode.display());
        return Ok(None);
    }
    let library = Recipe::of_ir(foreign::disassemble(bitcode)?);
    assembly(&library.compiled_into(variant, text.into(), &[], Format::Assembly)).map(Some)
}

fn assembly(recipe: &Recipe) -> Result<String> {
    Ok(std::fs::read_to_string(Store::Cache.get(recipe)?)?)
}
