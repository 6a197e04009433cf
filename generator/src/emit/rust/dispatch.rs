//! The safe slice functions of a tier, generic over the element types, which pick an instruction set.

use super::isa::{elements, inherited, is_own, slice_names, slice_params};
use super::module::{Module, format};
use super::syntax::{docs, element, ident};
use super::{exports, slice_function};
use crate::library::{Export, Library};
use crate::target::Variant;
use crate::types::{Scalar, Tier};
use indexmap::IndexMap;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// `variants` are in order of preference, and end with the portable one, whose `library` this is.
pub fn module(library: &Library, variants: &[Variant], tier: Tier, tiers: &[Tier]) -> Module {
    let mut by_name: IndexMap<String, Vec<&Export>> = IndexMap::new();
    for export in exports(library).into_iter().filter(|export| export.tier == tier && is_own(library, export, tiers)) {
        by_name.entry(library.describe(export).1.name.at(1)).or_default().push(export);
    }
    let (functions, traits): (Vec<_>, Vec<_>) =
        by_name.iter().map(|(name, overloads)| generic_function(library, &ident(name), overloads)).unzip();
    let lints = "#[allow(dead_code, unused_imports, unused_macros, non_camel_case_types, non_snake_case, clippy::too_many_arguments)]";
    let items = [quote!(
        use super::F16;
    )]
    .into_iter()
    .chain(inherited(tier, tiers))
    .chain(functions);
    let mut module = Module::new(&tier.to_string(), "the specs", format(items))
        .public(&format!("The `{tier}` tier, on slices."))
        .attribute(lints);
    let text =
        format!("use super::super::F16;\n\n{}\n{}", best_macro(variants, tier), format(traits.into_iter().flatten()));
    module.children.push(
        Module::new("elements", "the specs", text)
            .public("For each function, a trait of the element types that it takes."),
    );
    module
}

/// Text, because no formatter lays out the inside of a macro.
fn best_macro(variants: &[Variant], tier: Tier) -> String {
    let mut text = "macro_rules! best {\n    ($function:ident, $($slice:ident),*) => {{\n".to_owned();
    for isa in variants.iter().filter_map(|variant| variant.table.rust.as_ref()) {
        let call = format!("super::super::{}::{tier}::$function($($slice),*)", isa.module);
        let Some((arch, detect)) = isa.arch.as_ref().zip(isa.detect.as_ref()) else {
            text += &if isa.arch.is_none() { format!("        {call}\n") } else { String::new() };
            continue;
        };
        let tests: Vec<_> = isa.features.iter().map(|feature| format!("std::arch::{detect}!({feature:?})")).collect();
        text += &format!(
            "        #[cfg(target_arch = \"{arch}\")]\n        if {}\n        {{\n",
            tests.join("\n            && ")
        );
        text += &format!(
            "            // SAFETY: the processor has the features.\n            return unsafe {{ {call} }};\n        }}\n"
        );
    }
    text + "    }};\n}\n"
}

/// Slices whose element types always agree share a type parameter, and one whose type never varies has none.
fn generic_function(library: &Library, name: &Ident, overloads: &[&Export]) -> (TokenStream, Vec<TokenStream>) {
    let first = &library.program[overloads[0].function];
    let same_shape = |export: &&&Export| {
        let function = &library.program[export.function];
        (function.params.len(), function.results.len()) == (first.params.len(), first.results.len())
    };
    let overloads: Vec<_> = overloads
        .iter()
        .filter(same_shape)
        .map(|export| (*export, elements(&library.program[export.function])))
        .collect();
    let column = |slice: usize| -> Vec<Scalar> { overloads.iter().map(|(_, types)| types[slice]).collect() };
    let slices = 0..overloads[0].1.len();
    // The first slice is always generic: its type is the trait's `Self`.
    let leader = |slice: usize| {
        (0..=slice)
            .find(|&other| column(other) == column(slice))
            .filter(|&it| it == 0 || column(it).iter().any(|&ty| ty != column(it)[0]))
    };
    let leaders: Vec<_> = slices.clone().filter(|&slice| leader(slice) == Some(slice)).collect();
    let parameter = |slice: usize| ident(&if slice == 0 { "T".into() } else { format!("T{slice}") });
    let types = |own: &str| -> Vec<_> {
        let ty = |slice| {
            leader(slice)
                .map_or(element(column(slice)[0]), |leader| if leader == 0 { ident(own) } else { parameter(leader) })
        };
        slices.clone().map(ty).collect()
    };
    let with =
        |parameters: Vec<Ident>| if parameters.is_empty() { quote!(#name) } else { quote!(#name<#(#parameters),*>) };
    let others: Vec<_> = leaders[1..].iter().map(|&slice| parameter(slice)).collect();
    let (bound, names) = (with(others.clone()), slice_names(first));

    let (docs, outer, inner) =
        (docs(&first.doc), slice_params(first, &types("T")), slice_params(first, &types("Self")));
    let function = quote! {
        #docs
        ///
        /// # Panics
        /// If the slices differ in length.
        #[inline]
        pub fn #name<T: elements::#bound #(, #others)*>(#outer) { T::run(#(#names),*) }
    };
    let implementation = |(export, types): &(&Export, Vec<Scalar>)| {
        let (bound, own) = (with(leaders[1..].iter().map(|&slice| element(types[slice])).collect()), element(types[0]));
        let params = slice_params(first, &Vec::from_iter(types.iter().copied().map(element)));
        let callee = ident(&slice_function(library.describe(export).1));
        quote!(impl #bound for #own { #[inline] fn run(#params) { best!(#callee, #(#names),*) } })
    };
    let declaration = quote!(pub trait #bound: Sized { #[doc(hidden)] fn run(#inner); });
    (function, [declaration].into_iter().chain(overloads.iter().map(implementation)).collect())
}
