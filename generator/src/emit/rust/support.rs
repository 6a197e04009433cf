//! The private module `support`: the templates, which hold all `unsafe` code, and the types of lane.

use super::merge::Merged;
use super::module::Module;
use super::syntax::{element, is_stored, vector};
use super::{Layout, cfg};
use crate::base::Scalar;
use proc_macro2::Ident;

/// The floats that Rust lacks. Half is always there.
fn stored<'a>(merged: &'a Merged) -> impl Iterator<Item = Scalar> + 'a {
    [Scalar::F16].into_iter().chain(merged.elements.iter().copied().filter(|&ty| is_stored(ty) && ty != Scalar::F16))
}

pub fn stored_floats<'a>(merged: &'a Merged) -> impl Iterator<Item = Ident> + 'a {
    stored(merged).map(element)
}

pub fn module(layout: Layout, merged: &Merged) -> Module {
    let definition = |ty: Scalar| {
        let own = format!("stored_float!({}(u{}), \"{ty}\");\n", element(ty), 8 * ty.bytes());
        let other = ty.format().half_crate.as_ref().map(|name| format!("pub use half::{name} as {};\n", element(ty)));
        let feature = format!("feature = {:?}", cfg::HALF);
        match (other, layout) {
            (Some(other), Layout::Crate) => format!("#[cfg({feature})]\n{other}#[cfg(not({feature}))]\n{own}"),
            (Some(other), Layout::File { half_crate: true, .. }) => other,
            _ => own,
        }
    };
    let row = |&ty: &Scalar| format!("    {} = {}, {ty}, bitcast_{ty};\n", vector(ty), element(ty));
    let rows: String = merged.elements.iter().filter(|&&ty| ty != Scalar::Bool).map(row).collect();
    let types = format!("\n{}\nelements! {{\n{rows}}}\n", String::from_iter(stored(merged).map(definition)));
    let parts = [
        ("blocks", include_str!("../../../templates/rust/blocks.rs")),
        ("elements", &*(include_str!("../../../templates/rust/elements.rs").to_owned() + &types)),
        ("fused", include_str!("../../../templates/rust/fused.rs")),
        ("inlining", include_str!("../../../templates/rust/inlining.rs")),
        ("operations", include_str!("../../../templates/rust/operations.rs")),
        ("pairs", include_str!("../../../templates/rust/pairs.rs")),
        ("registers", include_str!("../../../templates/rust/registers.rs")),
        ("root", include_str!("../../../templates/rust/root.rs")),
        ("slices", include_str!("../../../templates/rust/slices.rs")),
        ("unseen", include_str!("../../../templates/rust/unseen.rs")),
        ("values", include_str!("../../../templates/rust/values.rs")),
        ("vectors", include_str!("../../../templates/rust/vectors.rs")),
        ("wrappers", include_str!("../../../templates/rust/wrappers.rs")),
    ];
    let (origin, imports) = ("its support code", parts.map(|(name, _)| format!("pub(crate) use {name}::*;\n")));
    let mut module = Module::new("support", origin, imports.concat());
    module.children.extend(parts.map(|(name, text)| Module::new(name, origin, text.into())));
    let floats: String = stored_floats(merged).map(|it| format!("pub use super::elements::{it};\n")).collect();
    let public = Module::new("types", origin, floats + "pub use super::slices::{Input, Output};\n");
    module.children.push(public.public("The types that public signatures have."));
    module.attribute("#[allow(unsafe_code)]")
}
