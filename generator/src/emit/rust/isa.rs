//! The module of one instruction set: its tokens with their instructions, and its public functions.

use super::builtins::Builtins;
use super::merge::{Kind, Merged};
use super::module::{Module, invocations};
use super::overload::{Overload, slice_function};
use super::syntax::{Registers, Token, isa_of};
use super::{Layout, Options, SPECS, gangs, instruction, is_portable};
use crate::base::Scalar;
use crate::emit::at_widths;
use crate::ir::FunctionId;
use crate::model::{RustIsa, Variant};
use std::collections::BTreeMap;

pub fn module(merged: &Merged, index: usize, overloads: &[Overload], builtins: &Builtins, options: &Options) -> Module {
    let library = &merged.libraries[index];
    let (isa, origin) = (isa_of(library.variant), format!("the target {}", library.variant));
    let (mut children, mut on_registers, mut on_gangs) = (Vec::new(), Vec::new(), Vec::new());
    let own = || overloads.iter().filter_map(|it| Some((it, it.exports[index]?)));
    let variants = Vec::from_iter(merged.libraries.iter().map(|it| it.variant));
    // Without the portable code to fall back on, there are no functions that pick an instruction set.
    let (is_picked, mut aliases) = (variants.iter().any(|&it| is_portable(it)), builtins.aliases(index));
    let has_vectors = is_picked && options.layout.fearless_simd().is_some();
    if is_picked {
        aliases += &value_tokens(library.variant, has_vectors);
    }
    if is_picked && library.variant.register_bits().is_some() {
        let (registers, roots) = (Registers::scalar(library.variant), own().filter(|it| it.0.is_everywhere()));
        let roots = roots.map(|(_, export)| (export.function, 1)).collect();
        children.push(Module::new(&registers.module(), &origin, tokens(merged, index, registers, roots, &[1])));
    }
    for registers in Registers::all(library.variant) {
        let mut roots = Vec::new();
        for (overload, export) in own() {
            let token = Token { registers, width: if overload.is_gang { 1 } else { registers.lanes(library, export) } };
            if registers.is_widest() {
                roots.push((export.function, overload.slice_token(library, export).width));
                roots.extend((has_vectors && overload.is_on_vectors()).then_some((export.function, token.width)));
                on_gangs.extend(overload.is_gang.then(|| (export.tier, gangs::definition(overload, token))));
            }
            if registers.is_among(options.registers) && overload.cfg.is_always() && !overload.is_gang {
                let (slices, signature) =
                    (slice_function(overload.instance), overload.signature(|ty| token.register(ty)));
                let is_bool = overload.instance.results[0].scalar == Scalar::Bool && registers.bits.is_none();
                let kernel = format!("{}{}", overload.kernel, if is_bool { ".stored()" } else { "" });
                let line = format!("{slices}x{}{signature} = {kernel}, {slices};", token.width);
                roots.push((export.function, token.width));
                on_registers.push((export.tier, (&overload.cfg, format!("super::{}:", token.path()), line)));
            }
        }
        let named = float_lanes(library.variant).into_iter().filter(|_| has_vectors && registers.is_widest());
        let named = Vec::from_iter(named.chain((is_picked && registers.bits.is_none()).then_some(1)));
        if !roots.is_empty() || !named.is_empty() {
            children.push(Module::new(&registers.module(), &origin, tokens(merged, index, registers, roots, &named)));
        }
    }

    for &tier in options.tiers {
        let mut text = imports(isa, "kernels");
        text.extend(options.inherited(tier).map(|first| format!("pub use super::{first}::*;\n")));
        text += &format!(
            "\npub(in super::super) struct Raw;\n\nsuper::super::builtins::{tier}::builtins!(slice_functions);\n"
        );
        text += &builtins.only_in(index, tier);
        text +=
            &invocations("register_functions", on_registers.iter().filter(|it| it.0 == tier).map(|it| it.1.clone()));
        text.extend(on_gangs.iter().filter(|it| it.0 == tier).map(|(_, function)| format!("\n{function}")));
        children.push(Module::new(&tier.to_string(), SPECS, text).public(&format!("The `{tier}` tier.")));
    }
    let text = format!("{}\n{}\n{}", features(isa), aliases, availability(isa, options.layout));
    let mut module = Module::new(isa.module.get_ref(), &origin, text).public(&match (&isa.features[..], &isa.baseline) {
        ([], None) => "The builtins for any processor.".into(),
        ([], Some(feature)) => format!("The builtins for processors with `{feature}`, which the program is compiled for."),
        (features, _) => format!("The builtins for processors with `{}`.", features.join(",")),
    });
    module.children = children;
    let is_replacing = |it: &&Variant| replaced_by(**it, &variants) == Some(isa.module.get_ref());
    let replaced = variants.iter().filter(is_replacing).map(|&it| format!("#[cfg(not({}))]\n", when(it, options.layout)));
    let replacing = replaced_by(library.variant, &variants)
        .map(|_| format!("#[cfg({})]\n#[doc(hidden)]\n", when(library.variant, options.layout)));
    module.attribute(String::from_iter(replaced.chain(replacing).chain(isa.condition())))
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
        Some(format!("#[cfg({})]\n#[doc(inline)]\n#[allow(unused_imports)]\npub use {own} as {name};\n", when(variant, layout)))
    })
}

/// The floats and the doubles in the widest register.
fn float_lanes(variant: Variant) -> [u32; 2] {
    [Scalar::F32, Scalar::F64].map(|ty| variant.register_bits().map_or(1, |bits| bits / ty.bits()))
}

/// Names the tokens of the modules `scalar` and `simd`.
fn value_tokens(variant: Variant, has_vectors: bool) -> String {
    let widest = Registers { bits: variant.register_bits(), ..Registers::scalar(variant) };
    let vectors = ["Floats", "Doubles"].into_iter().zip(float_lanes(variant)).filter(|_| has_vectors);
    let vectors = vectors.map(|(name, width)| (name, Token { registers: widest, width }));
    let tokens = [("One", Token { registers: Registers::scalar(variant), width: 1 })].into_iter().chain(vectors);
    let aliases = tokens.map(|(name, token)| format!("pub(super) type {name} = {};\n", token.path()));
    format!("// Those that values in registers go through.\n{}", String::from_iter(aliases))
}

fn imports(isa: &RustIsa, from_root: &str) -> String {
    let arch: String = isa.arch.iter().map(|arch| format!("use core::arch::{arch}::*;\n")).collect();
    format!("use super::super::{{{from_root}, support::*}};\nuse super::with_features;\n{arch}")
}

/// The tokens of one size of register. Each overrides the operations that the roots need, where it has instructions.
/// Those of the `named` widths exist even if no root needs them.
fn tokens(merged: &Merged, index: usize, registers: Registers, roots: Vec<(FunctionId, u32)>, named: &[u32]) -> String {
    let library = &merged.libraries[index];
    let whole_lanes = &merged.whole_lanes;
    let mut needed: BTreeMap<_, _> = whole_lanes.iter().chain(named).map(|&lanes| (lanes, vec![library.any])).collect();
    for (id, width) in at_widths(library, roots) {
        needed.entry(width).or_insert(vec![library.any]).push(id);
    }
    let operation = |id| {
        let generic = &merged.functions[merged.operation(merged.callee(index, id)?)];
        let is_used = matches!(generic.kind, Kind::Operation { .. }) && generic.cfg.is_possible();
        is_used.then_some((&generic.name, (&generic.cfg, &library.program[id])))
    };
    let mut text = imports(registers.isa, "operations::*");
    let mut members = format!("    const IS_{}: bool = true;\n", registers.isa.module.get_ref().to_uppercase());
    members.extend(merged.whole_lanes.iter().map(|lanes| format!("    type X{lanes} = X{lanes};\n")));
    for (width, functions) in needed {
        let token = Token { registers, width };
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, (cfg, function)) in BTreeMap::from_iter(functions.into_iter().filter_map(operation)) {
            if let Some((completion, definition)) = instruction::definition(name, function, token) {
                groups.entry(completion).or_default().push((cfg, String::new(), definition));
            }
        }
        let own: String = groups.into_iter().map(|(name, group)| invocations(name, group.into_iter())).collect();
        text += &format!(
            "\ntoken!(X{width}, {width}, {});\n\nimpl Simd for X{width} {{\n{members}}}\n",
            token.conditions()
        );
        text += &format!("\nimpl Operations<Self> for X{width} {{{own}}}\n");
    }
    text
}

/// What the macros of `support` ask of the module.
fn features(isa: &RustIsa) -> String {
    let template = include_str!("../../../templates/rust/features.rs");
    let is_kept =
        |line: &&str| !isa.features.is_empty() || !line.starts_with("        ///") && !line.contains("FEATURES\"");
    let text: String = template.split_inclusive('\n').filter(is_kept).collect();
    let text = text.replace("\"FEATURES\"", &format!("{:?}", isa.features.join(",")));
    format!("const INLINES_KERNELS: bool = {};\n\n{text}", isa.arch.is_some())
}

fn availability(isa: &RustIsa, layout: Layout) -> String {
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
