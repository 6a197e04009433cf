//! The module of one instruction set: its tokens with their instructions, and its public functions.

use super::builtins::Builtins;
use super::merge::{Kind, Merged};
use super::module::{Module, invocations};
use super::overload::{Overload, slice_function};
use super::syntax::{Registers, Token, isa_constant, isa_of};
use super::{Options, SPECS, gangs, instruction, is_portable, platform};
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
                let functions = overload.blocks(library).map(|it| it.function).into_iter().chain([export.function]);
                roots.extend(functions.map(|it| (it, overload.slice_token(library, export).width)));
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
        let mut text = imports(isa, "kernels") + "use super::slice_loop;\n";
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
    let text = format!(
        "{}\n{}\n{}",
        platform::features(isa, &variants, options.layout),
        aliases,
        platform::availability(isa, options.layout)
    );
    let mut module =
        Module::new(isa.module.get_ref(), &origin, text).public(&match (&isa.features[..], &isa.baseline) {
            ([], None) => "The builtins for any processor.".into(),
            ([], Some(feature)) => {
                format!("The builtins for processors with `{feature}`, which the program is compiled for.")
            }
            (features, _) => format!("The builtins for processors with `{}`.", features.join(",")),
        });
    module.children = children;
    module.attribute(platform::conditions(library.variant, &variants, options.layout))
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
    let operations = |id| {
        let own = merged.callee(index, id).map(|callee| merged.operation(callee));
        let aliases = merged.aliases[index].iter().filter(move |it| Some(*it.1) == own).map(|it| *it.0);
        let generics = own.into_iter().chain(aliases).map(|it| &merged.functions[it]);
        let used = generics.filter(|it| matches!(it.kind, Kind::Operation { .. }) && it.cfg.is_possible());
        used.map(move |generic| (&generic.name, (&generic.cfg, &library.program[id])))
    };
    let mut text = imports(registers.isa, "operations::*");
    let mut members = format!("    const {}: bool = true;\n", isa_constant(library.variant));
    members += "    type First = Self;\n    type Second = Self;\n";
    members.extend(merged.whole_lanes.iter().map(|lanes| format!("    type X{lanes} = X{lanes};\n")));
    for (width, functions) in needed {
        let token = Token { registers, width };
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, (cfg, function)) in BTreeMap::from_iter(functions.into_iter().flat_map(operations)) {
            if let Some((completion, definition)) = instruction::definition(name, function, token) {
                groups.entry(completion).or_default().push((cfg, String::new(), definition));
            }
        }
        let own: String = groups.into_iter().map(|(name, group)| invocations(name, group.into_iter())).collect();
        let class = registers.isa.register_class.as_ref().zip(registers.bits).filter(|_| registers.is_widest());
        let class = class
            .map(|(class, bits)| format!(", {class}({})", Token { registers, width: bits / 32 }.register(Scalar::F32)));
        text += &format!(
            "\ntoken!(X{width}, {width}, {}{});\n\nimpl Simd for X{width} {{\n{members}}}\n",
            token.conditions(),
            class.unwrap_or_default()
        );
        text += &format!("\nimpl Operations<Self> for X{width} {{{own}}}\n");
    }
    text
}
