//! Where the module of an instruction set exists, which features its functions enable, and how it tests for them.

use super::Layout;
use super::syntax::isa_of;
use crate::model::{RustIsa, Variant};

/// The attributes of a variant's module, among the modules of `variants`.
pub fn conditions(variant: Variant, variants: &[Variant], layout: Layout) -> String {
    let isa = isa_of(variant);
    let is_replacing = |it: &&Variant| replaced_by(**it, variants) == Some(isa.module.get_ref());
    let replaced = variants.iter().filter(is_replacing).map(|&it| format!("#[cfg(not({}))]\n", when(it, layout)));
    let replacing =
        replaced_by(variant, variants).map(|_| format!("#[cfg({})]\n#[doc(hidden)]\n", when(variant, layout)));
    replaced.chain(replacing).chain(isa.condition()).collect()
}

/// The name of the module among these that a variant's module takes the place of.
pub fn replaced_by<'a>(variant: Variant<'a>, variants: &[Variant]) -> Option<&'a String> {
    let name = &isa_of(variant).replaces.as_ref()?.module;
    variants.iter().any(|&it| isa_of(it).module.get_ref() == name).then_some(name)
}

/// The predicate under which it does.
fn when(variant: Variant, layout: Layout) -> String {
    let has_std = match layout {
        Layout::Crate => "feature = \"std\"",
        Layout::File { std: true, .. } => "true",
        Layout::File { std: false, .. } => "false",
    };
    let words = isa_of(variant).replaces.iter().flat_map(|it| it.when.split_whitespace());
    Vec::from_iter(words).join(" ").replace("{std}", has_std)
}

/// Gives each module that replaces another the name of that one.
pub fn replacements(variants: &[Variant], layout: Layout) -> impl Iterator<Item = String> {
    variants.iter().filter_map(move |&variant| {
        let (name, own) = (replaced_by(variant, variants)?, &isa_of(variant).module);
        Some(format!(
            "#[cfg({})]\n#[doc(inline)]\n#[allow(unused_imports)]\npub use {own} as {name};\n",
            when(variant, layout)
        ))
    })
}

/// What the macros of `support` ask of the module.
pub fn features(isa: &RustIsa, variants: &[Variant], layout: Layout) -> String {
    let template = include_str!("../../../templates/rust/features.rs");
    let is_kept =
        |line: &&str| !isa.features.is_empty() || !line.starts_with("        ///") && !line.contains("FEATURES\"");
    let text: String = template.split_inclusive('\n').filter(is_kept).collect();
    let text = text.replace("\"FEATURES\"", &format!("{:?}", isa.features.join(",")));
    let text = text.replace("IS_COMPILED_HERE", &is_compiled_here(isa, variants, layout));
    format!("const INLINES_KERNELS: bool = {};\n\n{text}", isa.arch.is_some())
}

/// The predicate under which the crate that has a module's loops compiles them all.
fn is_compiled_here(isa: &RustIsa, variants: &[Variant], layout: Layout) -> String {
    // The portable code is never picked where an instruction set needs no test.
    let is_certain = |other: &&RustIsa| isa.arch.is_none() && other.features.is_empty();
    let platforms = variants.iter().map(|&it| isa_of(it)).filter(is_certain).filter_map(RustIsa::platform);
    match (layout, Vec::from_iter(platforms).join(", ")) {
        (Layout::File { .. }, _) => "true".into(),
        _ if isa.rare => "false".into(),
        (_, platforms) if platforms.is_empty() => "debug_assertions".into(),
        (_, platforms) => format!("all(debug_assertions, not(any({platforms})))"),
    }
}

pub fn availability(isa: &RustIsa, layout: Layout) -> String {
    let each =
        |test: &dyn Fn(&String) -> String, between: &str| Vec::from_iter(isa.features.iter().map(test)).join(between);
    let promised = format!("cfg!(all({}))", each(&|feature| format!("target_feature = {feature:?}"), ", "));
    let mut body = format!("    {promised}\n");
    if let Some(detect) = isa.detect.as_ref().filter(|_| !matches!(layout, Layout::File { std: false, .. })) {
        let tests = each(&|feature| format!("std::arch::{detect}!({feature:?})"), "\n            && ");
        let cfg = if layout == Layout::Crate { "    #[cfg(feature = \"std\")]\n" } else { "" };
        body = format!(
            "{cfg}    static DETECTED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {{\n        {tests}\n    }});\n\
            {cfg}    if *DETECTED {{\n        return true;\n    }}\n{body}"
        );
    }
    format!(
        "/// Whether this processor can run the module. Without `std`, whether the compiler was told that it can.\n\
        #[inline]\npub fn is_available() -> bool {{\n{}}}\n",
        if isa.features.is_empty() { "    true\n" } else { &body }
    )
}
