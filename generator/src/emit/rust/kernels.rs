//! The code that is generic over the token: a file of kernels for each source, and the traits that tokens implement.

use super::body::{Definition, call, call_by_name, is_among, operator};
use super::cfg::Cfg;
use super::merge::{Generic, Kind, Merged, Version};
use super::module::{Module, format, invocations};
use super::reflow::MARGIN;
use super::syntax::{docs, element, generic_token, ident, isa_constant, isa_of, number_text, signature, vector};
use super::{SPECS, is_portable};
use crate::emit::{Comments, Docs, names::param_names, stable_order};
use crate::ir::{Body, Core, Function, Stage};
use crate::syntax::Inlining;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeMap;

/// The parts of a file, in order. All but the tables are completed by a macro of `templates/rust/inlining.rs`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Section {
    #[strum(to_string = "inlined_functions")]
    Inlined,
    #[strum(to_string = "outlined_functions")]
    Outlined,
    #[strum(to_string = "cold_functions")]
    Cold,
    Tables,
}

/// A merged function, and which of its versions: 0 is the default, which also chooses the others.
type Item<'a> = (&'a Generic<'a>, usize);

fn used<'a>(merged: &'a Merged) -> Vec<&'a Generic<'a>> {
    let mut used = Vec::from_iter(merged.functions.iter().filter(|it| it.cfg.is_possible()));
    used.sort_by_cached_key(|it| (stable_order(it.function), &it.name));
    used
}

pub fn module<'a>(merged: &'a Merged) -> Module {
    let mut units: BTreeMap<_, BTreeMap<_, Vec<Item>>> = BTreeMap::new();
    for generic in used(merged) {
        let section = match (&generic.kind, generic.function.inlining) {
            (Kind::Operation { .. }, _) => None,
            (Kind::Table { .. }, _) => Some(Section::Tables),
            (_, Inlining::Never) => Some(Section::Outlined),
            (_, Inlining::Cold) => Some(Section::Cold),
            _ => Some(Section::Inlined),
        };
        let is_function = |at: &usize| !matches!(generic.versions[*at].definition, Definition::Forward(_));
        let overrides = (1..generic.versions.len()).filter(is_function).map(|at| (Section::Inlined, at));
        for (section, at) in section.map(|it| (it, 0)).into_iter().chain(overrides) {
            let sections = units.entry(generic.function.unit.stem.replace('/', "_")).or_default();
            sections.entry(section).or_default().push((generic, at));
        }
    }
    let mut module =
        Module::new("kernels", SPECS, "#[allow(unused_imports)]\nuse super::{operations::*, support::*};\n\n".into());
    let mut tables = Vec::new();
    for (name, sections) in units {
        let items = || sections.values().flatten().map(|item| item.0);
        let (cfg, mut seen, mut text) =
            (Cfg::union(items().map(|it| &it.cfg)), Docs::default(), "use super::*;\n".to_owned());
        for (section, items) in &sections {
            let write = |&(generic, at): &Item<'a>| {
                let attribute = if generic.cfg == cfg { String::new() } else { generic.cfg.attribute() };
                let item = table(generic, &mut tables).unwrap_or_else(|| function(merged, (generic, at), &mut seen));
                format!("\n{attribute}{item}")
            };
            let all: String = items.iter().map(write).collect();
            text +=
                &if *section == Section::Tables { all } else { format!("\n{section}! {{\n{}}}\n", all.trim_start()) };
        }
        let origin = items().next().map_or("", |it| &it.function.unit.file);
        module.text += &format!("{}pub use {name}::*;\n", cfg.attribute());
        module.children.push(Module::new(&name, origin, text).attribute(cfg.attribute()));
    }
    module
}

/// Text, because the formatter would give each number a line. It names an equal table that is written out, if there is one.
fn table<'a>(generic: &'a Generic<'a>, written: &mut Vec<&'a Generic<'a>>) -> Option<String> {
    let (Kind::Table { .. }, Body::Table(entries)) = (&generic.kind, &generic.function.body) else { return None };
    let ty = generic.function.results[0].scalar;
    let declaration = format!("pub const {}: [{}; {}]", generic.name, element(ty), entries.len());
    let is_equal = |it: &Function| {
        it.results == generic.function.results && matches!(&it.body, Body::Table(others) if others == entries)
    };
    if let Some(first) = written.iter().find(|it| is_equal(it.function) && generic.cfg.implies(&it.cfg)) {
        return Some(format!("{declaration} = {};\n", first.name));
    }
    written.push(generic);
    let numbers: Vec<_> = entries.iter().map(|&bits| number_text(ty, bits)).collect();
    let rows = |length| Vec::from_iter(numbers.chunks(length).map(|row| format!("    {},\n", row.join(", "))));
    let fits = |rows: &Vec<String>| rows.iter().all(|row| row.trim_end().len() <= MARGIN);
    let rows = [32, 16, 8].into_iter().map(rows).find(fits).unwrap_or_else(|| rows(4)).concat();
    Some(format!("{declaration} = [\n{rows}];\n"))
}

fn function<'a>(merged: &Merged, (generic, at): Item<'a>, seen: &mut Docs<'a>) -> String {
    let (docs, comments) = match generic.versions.get(at).map(|it| &it.definition) {
        Some(&Definition::Code { function, code, .. }) => (docs(seen.of_next(function)), seen.comments_of_next(code)),
        _ => (quote!(), Comments::New),
    };
    let (names, body) = match generic.versions.get(at) {
        Some(version) => version.definition.write(merged, generic, comments, &version.choices),
        None => (param_names(generic.function).iter().map(|it| ident(it)).collect(), quote!(only_an_instruction())),
    };
    let choice = |version: &Version| {
        let test = is_among(merged, &version.isas);
        let call = match version.definition {
            Definition::Forward(callee) => call(merged, callee, names.iter().map(|it| quote!(#it)).collect()),
            _ => call_by_name(&version.name, generic.function, &names),
        };
        quote!(if #test { return #call; })
    };
    let choices: TokenStream = generic.versions.iter().skip(1).filter(|_| at == 0).map(choice).collect();
    let name = ident(if at == 0 { &generic.name } else { &generic.versions[at].name });
    let (signature, generics) = (signature(generic.function, &names, generic_token), quote!(<S: Simd>));
    let generics = (at > 0 || matches!(generic.kind, Kind::Kernel)).then_some(generics);
    let portable = merged.libraries.iter().map(|it| it.variant).rfind(|&it| is_portable(it));
    let by_lane = portable.filter(|_| at == 0 && generic.function.stage == Some(Stage::Accurate)).map(|portable| {
        let portable = ident(isa_of(portable).module.get_ref());
        let results = (0..generic.function.results.len()).map(syn::Index::from);
        quote!(by_lane_in_debug!(#name(#(#names),*), #portable, #(#results),*);)
    });
    let is_split = at == 0 && generic.is_in_blocks && matches!(generic.kind, Kind::Operation { .. });
    let table = matches!(generic.function.body, Body::Table(_)).then(|| ident("table"));
    let operands = names.iter().chain(&table);
    // The long chains are of products, and a compiler has little to fold into those.
    let is_product =
        matches!(generic.kind, Kind::Operation { core: Some(Core::Mul | Core::Fma), .. }) || merged.is_alias(generic);
    let in_step = (is_product && generic.function.results[0].scalar.is_float()).then(|| quote!(, in_step));
    // One with several results is code in each instruction set.
    let is_split = is_split && generic.function.results.len() == 1;
    let by_halves = is_split.then(|| quote!(by_halves!(#name(#(#operands),*) #in_step);));
    format(quote!(#docs pub fn #name #generics #signature { #by_lane #by_halves #choices #body }))
}

/// The trait that kernels ask of their token, and its operations.
pub fn operations(merged: &Merged) -> Module {
    let mut text = "use super::{kernels::*, support::*};\n\n/// What a kernel may ask of its token.\n".to_owned();
    text += "pub trait Simd: Splat + Operations<Self> {\n";
    let mut of_pairs = "    type First = A;\n    type Second = B;\n".to_owned();
    text +=
        "    /// The halves of a pair. Any other token names itself.\n    type First: Simd;\n    type Second: Simd;\n";
    for constant in merged.libraries.iter().map(|it| isa_constant(it.variant)) {
        text += &format!("    const {constant}: bool = false;\n");
        of_pairs += &format!("    const {constant}: bool = A::{constant};\n");
    }
    for lanes in &merged.whole_lanes {
        text += &format!("    type X{lanes}: Simd;\n");
        of_pairs += &format!("    type X{lanes} = A::X{lanes};\n");
    }
    text +=
        &format!("}}\n\nimpl<A: Simd, B: Simd, const IN_STEP: bool> Simd for Pair<A, B, IN_STEP> {{\n{of_pairs}}}\n");
    text += "\nimpl<A: Simd, B: Simd, const IN_STEP: bool> Operations<Self> for Pair<A, B, IN_STEP> {}\n";

    let (mut methods, mut on_whole_vectors, mut operators) = (BTreeMap::<_, String>::new(), String::new(), Vec::new());
    let mut seen = Docs::default();
    for generic in used(merged) {
        let Kind::Operation { method, .. } = &generic.kind else { continue };
        let definition = format!("\n{}{}", generic.cfg.attribute(), function(merged, (generic, 0), &mut seen));
        let Some(method) = method else {
            on_whole_vectors += &definition;
            continue;
        };
        let (receiver, name) = (generic.function.params[0].1.scalar, &generic.name);
        // What only calls an instruction is inlined for its size. Forcing that would double the code of a debug build.
        let hint = if generic.is_short { "#[inline]" } else { "#[inline(always)]" };
        *methods.entry(receiver).or_default() += &definition.replace("\npub fn ", &format!("\n{method} = {hint} fn "));
        if let Some((op, _)) = operator(generic) {
            let prefix = if matches!(op, Core::And | Core::Or | Core::Xor) { "Bit" } else { "" };
            let other = if generic.function.params.len() > 1 { ", b" } else { "" };
            let (method, vector) = (format!("{prefix}{op}").to_lowercase(), vector(receiver));
            operators.push((
                &generic.cfg,
                String::new(),
                format!("{prefix}{op:?}::{method}({vector}<S>{other}) = {hint} {name};"),
            ));
        }
    }
    let methods: String =
        methods.into_iter().map(|(ty, all)| format!("\nimpl {}<S> {{{all}}}\n", vector(ty))).collect();
    text += &format!("\noperations! {{{methods}{on_whole_vectors}}}\n");
    Module::new("operations", SPECS, text + &invocations("operators", operators.into_iter()))
}
