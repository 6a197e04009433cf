//! The module of one instruction set: its kernels, and the public functions on slices and on registers.

use super::gangs::{self, gang_exports};
use super::gate::Gate;
use super::kernels::{self, Root};
use super::module::{Module, invocations};
use super::offer::{Offer, offers, slice_function};
use super::syntax::{Gang, Registers};
use super::tables::Tables;
use super::{Layout, Options};
use crate::base::diagnostic::Result;
use crate::base::types::{Scalar, Tier};
use crate::ir::{Export, Library};
use crate::ir::{FunctionId, Op, Stmt, Value};
use crate::model::target::RustIsa;
use proc_macro2::Literal;
use std::collections::HashMap;

/// The modules of macros that each instruction set has, with its features.
const MACROS: [(&str, &str); 2] = [
    ("inlining", include_str!("../../../templates/rust/inlining.rs")),
    ("wrappers", include_str!("../../../templates/rust/wrappers.rs")),
];

pub fn module(library: &Library, tables: &Tables, options: &Options) -> Result<Module> {
    let variant = library.variant;
    let isa = variant.table.rust.as_ref().expect("the variant has Rust output");
    let origin = format!("the target {variant}");
    let offers = offers(library, options);
    let kernels = shared_kernels(&offers);
    let mut module = Module::new(isa.module.get_ref(), &origin, availability(isa, options.layout));
    module = module.public(&match &isa.features[..] {
        [] => "The builtins for any processor.".into(),
        features => format!("The builtins for processors with `{}`.", features.join(",")),
    });
    module = module.attribute(isa.condition().unwrap_or_default());

    let (mut slices, mut on_registers, mut on_gangs, open) = (Vec::new(), Vec::new(), Vec::new(), Gate::open());
    for registers in Registers::all(variant) {
        let (name, mut roots) = (registers.module(), Vec::<Root>::new());
        let is_wanted = registers.is_among(options.registers);
        for (offer, &kernel) in offers.iter().zip(&kernels) {
            let gang = Gang { registers, width: registers.lanes(library, offer.export) };
            let doc = || Literal::string(&format!("{}\n\n{}", offer.description(), offer.bound())).to_string();
            let call = |width| format!("{name}::{}", library.program[kernel].name_at(width));
            let truths = if offer.instance.results[0].scalar == Scalar::Bool { ".truths()" } else { "" };
            let (tier, public) = (offer.export.tier, slice_function(offer.instance));
            if registers.is_widest() {
                let is_paired = offer.entry.bound.tiered && isa.paired.contains(&offer.instance.params[0].scalar);
                let width = if is_paired { 2 * gang.width } else { gang.width };
                let line = format!("{public}{} = {}{truths};", offer.slice_signature(), call(width));
                roots.push((kernel, width, &offer.gate));
                slices.push((tier, (&offer.gate, doc(), line)));
            }
            if is_wanted && offer.gate.is_open() {
                let signature = offer.signature(|ty| gang.register(ty));
                let truths = if registers.bits.is_none() { truths } else { "" };
                let line = format!("{public}x{}{signature} = {}{truths};", gang.width, call(gang.width));
                roots.push((kernel, gang.width, &offer.gate));
                on_registers.push((tier, (&offer.gate, doc(), line)));
            }
        }
        let is_own = |export: &&Export| options.defines(library.describe(export).0, export.tier);
        for export in gang_exports(library).filter(is_own).filter(|_| registers.is_widest()) {
            roots.push((export.function, 1, &open));
            on_gangs.push((export.tier, gangs::definition(library, export, registers)));
        }
        if !roots.is_empty() {
            module.children.push(kernels::module(library, registers, &roots, tables, &name)?);
        }
    }

    let features = format!("#[target_feature(enable = {:?})]\n", isa.features.join(","));
    let features = if isa.features.is_empty() { String::new() } else { format!("        {features}") };
    let with_features =
        |(name, text): (_, &str)| Module::new(name, &origin, text.replace("        #[FEATURES]\n", &features));
    module.children.extend(MACROS.map(with_features));
    for &tier in options.tiers {
        let mut text = "use super::super::support::*;\nuse super::wrappers::*;\n".to_owned();
        text.extend(isa.arch.iter().map(|arch| format!("use core::arch::{arch}::*;\n")));
        text.extend(options.inherited(tier).map(|first| format!("pub use super::{first}::*;\n")));
        text += "\npub(in super::super) struct Raw;\n";
        text += &invocations("slice_functions", of_tier(&slices, tier));
        text += &invocations("register_functions", of_tier(&on_registers, tier));
        text.extend(on_gangs.iter().filter(|it| it.0 == tier).map(|(_, function)| format!("\n{function}")));
        module.children.push(Module::new(&tier.to_string(), "the specs", text).public(&format!("The `{tier}` tier.")));
    }
    Ok(module)
}

type Line<'a> = (&'a Gate, String, String);

fn of_tier<'a>(lines: &[(Tier, Line<'a>)], tier: Tier) -> impl Iterator<Item = Line<'a>> {
    lines.iter().filter(move |(own, _)| *own == tier).map(|(_, line)| line.clone())
}

/// For each offer, the first kernel of its entry that has the same code. Most conversions ignore their modes.
fn shared_kernels(offers: &[Offer]) -> Vec<FunctionId> {
    let mut first = HashMap::new();
    let shared = |offer: &Offer| {
        let code = offer.function.code()?;
        let operands = |values: &[Value]| Vec::from_iter(values.iter().map(|&it| (it, code[it].constant)));
        let step = |stmt: &Stmt| match stmt {
            Stmt::Let(results, inst) => Some((inst.op, operands(results), operands(&inst.args))),
            _ => None,
        };
        let steps: Vec<(Op, _, _)> = code.block.stmts.iter().map(step).collect::<Option<_>>()?;
        let key = (offer.export.id.entry, offer.elements(), steps, operands(&code.block.yields));
        Some(*first.entry(key).or_insert(offer.export.function))
    };
    offers.iter().map(shared).zip(offers).map(|(shared, offer)| shared.unwrap_or(offer.export.function)).collect()
}

fn availability(isa: &RustIsa, layout: Layout) -> String {
    let each =
        |test: &dyn Fn(&String) -> String, between: &str| Vec::from_iter(isa.features.iter().map(test)).join(between);
    let promised = format!("cfg!(all({}))", each(&|feature| format!("target_feature = {feature:?}"), ", "));
    let mut body = format!("    {promised}\n");
    if let Some(detect) = isa.detect.as_ref().filter(|_| !matches!(layout, Layout::File { std: false, .. })) {
        let tests = each(&|feature| format!("std::arch::{detect}!({feature:?})"), "\n            && ");
        let gate = if layout == Layout::Crate { "    #[cfg(feature = \"std\")]\n" } else { "" };
        body = format!(
            "{gate}    static DETECTED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {{\n        {tests}\n    }});\n\
            {gate}    if *DETECTED {{\n        return true;\n    }}\n{body}"
        );
    }
    format!(
        "/// Whether this processor can run the module. Without `std`, whether the compiler was told that it can.\n\
        #[inline]\npub fn is_available() -> bool {{\n{}}}\n",
        if isa.features.is_empty() { "    true\n" } else { &body }
    )
}
