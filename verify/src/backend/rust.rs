//! Writes the Rust program that calls slice functions on columns of cases, with the buffers of [`super::caller`].

use crate::subject::Subject;
use anyhow::Result;
use lanesmith::Library;
use lanesmith::emit::rust::{Crate, exports, slice_function};
use lanesmith::spec::InstanceId;
use lanesmith::types::{Scalar, Tier, Type};
use lanesmith_runner::compile::Recipe;
use std::collections::HashSet;

/// `None` if Rust has none of the subjects. `add` takes each that it has, and names its caller.
pub fn program(
    library: &Library,
    subjects: &[&Subject],
    tier: Tier,
    mut add: impl FnMut(&Subject) -> String,
) -> Result<Option<Recipe>> {
    let module = library.variant.table.rust.as_ref().map_or("", |rust| rust.module.get_ref());
    let in_rust: HashSet<_> = exports(library).iter().map(|export| export.id).collect();
    let callers: String =
        subjects.iter().filter(|it| in_rust.contains(&it.id)).map(|it| caller(&add(it), it, module, tier)).collect();
    if callers.is_empty() {
        return Ok(None);
    }
    let ids: Vec<InstanceId> = subjects.iter().map(|subject| subject.id).collect();
    let text = Crate::new(library.project, &ids, &[library.variant], &[tier])?.single_file();
    Ok(Some(Recipe::rust_program(format!("#![allow(unused_unsafe)]\n{text}{callers}"))))
}

/// Calls the slice function on pieces of each length up to 67, which leave every kind of tail, then on the rest.
fn caller(name: &str, subject: &Subject, module: &str, tier: Tier) -> String {
    let slice = |(at, ty): (usize, &Type)| {
        let (element, kind) = (
            if ty.scalar == Scalar::F16 { "F16".into() } else { ty.scalar.to_string() },
            if at < subject.inputs().len() { "" } else { "_mut" },
        );
        format!("std::slice::from_raw_parts{kind}((*buffers.add({at})).cast::<{element}>().add(at), length)")
    };
    let slices: Vec<_> = subject.inputs().iter().chain(&subject.instance.results).enumerate().map(slice).collect();
    format!(
        "#[unsafe(no_mangle)]
        unsafe extern \"C\" fn {name}(buffers: *const *mut u64, cases: usize) {{
            let (mut at, mut piece) = (0, 0);
            while at < cases {{
                let length = if piece < 68 {{ piece.min(cases - at) }} else {{ cases - at }};
                unsafe {{ {module}::{tier}::{}({}) }};
                (at, piece) = (at + length, piece + 1);
            }}
        }}\n",
        slice_function(subject.instance),
        slices.join(", "),
    )
}
