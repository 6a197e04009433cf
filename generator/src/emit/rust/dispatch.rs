//! The safe functions of a tier, which pick an instruction set.

use super::family::Family;
use super::module::{Module, format};
use super::{Options, choice};
use crate::base::Tier;
use crate::model::Variant;

/// `variants` are in order of preference, and end with the portable one.
pub fn module(families: &[Family], variants: &[Variant], tier: Tier, options: &Options) -> Module {
    let imports = |root: &str, child: &str| {
        let inherited = options.inherited(tier).map(|first| format!("pub use {root}::{first}{child}::*;\n"));
        format!("use {root}::support::types::*;\n{}", inherited.unwrap_or_default())
    };
    let child = |name: &str, doc: &str, preface: &str| {
        Module::new(name, "the specs", imports("super::super", &format!("::{name}")) + preface).public(doc)
    };
    let mut slices = Module::new(&tier.to_string(), "the specs", imports("super", ""));
    let mut in_place =
        child("in_place", "Each function writes its first result over its first input.", "use super::elements;\n");
    let mut scalar = child(
        "scalar",
        "Each function takes one value, and gives the bits that a slice would.",
        &choice::on_one_value(variants),
    );
    let mut simd =
        child("simd", "Each function takes vectors of the crate `fearless_simd`.", &choice::on_vectors(variants));
    let mut elements = child(
        "elements",
        "For each function, a trait of the element types that it takes.",
        &implementations(variants, tier),
    );
    for family in families {
        let gated = |item| format!("\n{}{}", family.cfg().attribute(), format(item));
        slices.text += &gated(family.on_slices());
        in_place.text.extend(family.in_place().map(gated));
        scalar.text += &gated(family.on_scalars());
        simd.text.extend(family.on_vectors().map(gated));
        elements.text += &gated(family.declaration());
    }
    let elements = elements
        .attribute(r#"#[allow(non_camel_case_types, reason = "a trait has the name of its function")]"#)
        .attribute(r#"#[allow(unsafe_code, reason = "the traits declare a hidden `unsafe fn`")]"#);
    slices.children = vec![elements, in_place, scalar];
    slices.children.extend(options.layout.fearless_simd().map(|condition| simd.attribute(condition)));
    let promise = match tier {
        Tier::Rounded => "correctly rounded where a function says so, and the same bits on every machine".into(),
        _ => format!("within {} ULP for the elementary functions", tier.ulp()),
    };
    slices.public(&format!("The `{tier}` tier, on slices: {promise}."))
}

fn implementations(variants: &[Variant], tier: Tier) -> String {
    format!(
        "use super::super::{{kernels, operations::Simd, support::*}};\n\n{}\n\
        super::super::builtins::{tier}::builtins!(implement);\n",
        choice::on_slices(variants, tier)
    )
}
