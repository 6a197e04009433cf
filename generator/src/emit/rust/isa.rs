//! The module of one instruction set: its vector types, operations, kernels and slice functions.

use super::module::{Module, format};
use super::syntax::{Gang, element, ident, number};
use super::{body, exports, operation, slice_function};
use crate::diagnostic::Result;
use crate::emit::{at_widths, names::param_names, stable_order};
use crate::ir::{Function, Role};
use crate::library::{Export, Library};
use crate::types::{Scalar, Tier};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// Generated code keeps the shape of its spec, and its digits come from the fitter.
const LINTS: &str = "#[allow(dead_code, unused_imports, unused_unsafe, unused_parens, non_snake_case, clippy::all)]";

pub fn module(library: &Library, tiers: &[Tier]) -> Result<Module> {
    let (program, variant) = (&library.program, library.variant);
    let isa = variant.table.rust.as_ref().expect("the variant has Rust output");
    let gang = |width| Gang { variant, isa, width };
    let exports = exports(library);
    let mut needed = at_widths(library, exports.iter().map(|export| (export.function, library.native_width(export))));
    let branching: Vec<_> =
        needed.iter().filter(|(id, _)| program[*id].traits.branches).map(|(_, width)| (library.any, *width)).collect();
    needed.extend(branching);
    let mut needed = Vec::from_iter(needed);
    needed.sort_by_cached_key(|&(id, width)| (stable_order(&program[id]), width));

    let (mut types, mut operations) = (BTreeSet::new(), Vec::new());
    let mut kernels: BTreeMap<String, (&str, Vec<TokenStream>)> = BTreeMap::new();
    for (id, width) in needed {
        let function = &program[id];
        let inside = function.code().into_iter().flat_map(|code| code.values.iter().map(|value| &value.ty));
        types.extend(
            function
                .params
                .iter()
                .map(|(_, ty)| ty)
                .chain(&function.results)
                .chain(inside)
                .map(|ty| (width, ty.scalar)),
        );
        let item = match function.code() {
            Some(code) => body::function(program, function, code, gang(width), &program[library.any]),
            None => operation::definition(function, gang(width))?,
        };
        match function.role {
            Role::Operation => operations.push(item),
            _ => kernels
                .entry(format!("from_{}", function.unit.stem.replace('/', "_")))
                .or_insert((&function.unit.file, Vec::new()))
                .1
                .push(item),
        }
    }

    let aliases = types.into_iter().map(|(width, ty)| {
        let (name, definition) = (gang(width).ty(ty), gang(width).definition(ty));
        quote!(type #name = #definition;)
    });
    let (arch, units) = (isa.arch.iter().map(|arch| ident(arch.get_ref())), kernels.keys().map(|name| ident(name)));
    let imports = quote!(use super::lanes::*; #(use core::arch::#arch::*;)* #(use #units::*;)*);
    // Nothing outside can name these, so nothing outside can reach an intrinsic without its feature.
    let markers = quote!(
        struct Isa;
        struct Mask;
    );
    let origin = format!("the target {variant}");
    let mut module = Module::new(isa.module.get_ref(), &origin, format([imports, markers, aliases.collect()]));
    module = module
        .public(&format!("The builtins for {variant}."))
        .attribute(LINTS)
        .attribute("#[allow(private_interfaces)]");
    if let Some(arch) = &isa.arch {
        module = module.attribute(format!("#[cfg(target_arch = {:?})]", arch.get_ref()));
    }

    let child = |name: &str, origin: &str, items: Vec<TokenStream>| {
        Module::new(
            name,
            origin,
            format(
                [quote!(
                    use super::*;
                )]
                .into_iter()
                .chain(items),
            ),
        )
    };
    module.children.push(child("op", &origin, operations));
    module.children.extend(kernels.into_iter().map(|(name, (file, items))| child(&name, file, items)));
    for &tier in tiers {
        let own = exports.iter().filter(|export| export.tier == tier && is_own(library, export, tiers));
        let items = inherited(tier, tiers)
            .into_iter()
            .chain(own.map(|export| slices(library, export, gang(library.native_width(export)))));
        module
            .children
            .push(child(&tier.to_string(), "the specs", items.collect()).public(&format!("The `{tier}` tier.")));
    }
    Ok(module)
}

/// A tier after the first defines only the builtins that are tiered.
pub fn is_own(library: &Library, export: &Export, tiers: &[Tier]) -> bool {
    export.tier == tiers[0]
        || library.project.catalog.namesakes(export.id).iter().any(|&id| library.project.catalog.get(id).0.bound.tiered)
}

pub fn inherited(tier: Tier, tiers: &[Tier]) -> Option<TokenStream> {
    let first = ident(&tiers[0].to_string());
    (tier != tiers[0]).then(|| quote!(pub use super::#first::*;))
}

/// The names of a slice function's inputs, then of its outputs.
pub fn slice_names(function: &Function) -> Vec<Ident> {
    let outputs =
        (0..function.results.len()).map(|index| if index == 0 { "out".into() } else { format!("out{index}") });
    param_names(function).into_iter().chain(outputs).map(|name| ident(&name)).collect()
}

/// `a: &[A], out: &mut [R]`.
pub fn slice_params(function: &Function, elements: &[Ident]) -> TokenStream {
    let mutable = (0..).map(|index| (index >= function.params.len()).then(|| quote!(mut)));
    let params = slice_names(function)
        .into_iter()
        .zip(elements)
        .zip(mutable)
        .map(|((name, ty), mutable)| quote!(#name: &#mutable [#ty]));
    quote!(#(#params),*)
}

pub fn elements(function: &Function) -> Vec<Scalar> {
    function.params.iter().map(|(_, ty)| ty).chain(&function.results).map(|ty| ty.scalar).collect()
}

/// `(a, (b, c))`.
fn nested(parts: &[TokenStream]) -> TokenStream {
    parts.iter().rev().cloned().reduce(|rest, part| quote!((#part, #rest))).unwrap_or_default()
}

fn slices(library: &Library, export: &Export, gang: Gang) -> TokenStream {
    let function = &library.program[export.function];
    let names: Vec<_> = slice_names(function).iter().map(|name| quote!(#name)).collect();
    let (inputs, outputs) = names.split_at(function.params.len());
    let (kernel, width) = (body::path(function, gang.width).1, number(gang.width));
    let stored = |(name, ty): (&TokenStream, &crate::types::Type)| match ty.scalar {
        Scalar::Bool => quote!(Lanes::<bool, #width, Isa>::from_fn(|lane| #name.truth(lane))),
        _ => name.clone(),
    };
    let mut results = quote!(#kernel(#(#inputs),*));
    if outputs.len() > 2 || function.results[0].scalar == Scalar::Bool {
        let (pattern, stored) = (
            super::syntax::tuple(outputs.to_vec()),
            nested(&Vec::from_iter(outputs.iter().zip(&function.results).map(stored))),
        );
        results = quote!({ let #pattern = #results; #stored });
    }
    let (source, sink, features) = (nested(inputs), nested(outputs), gang.target_feature());
    let name = ident(&slice_function(library.describe(export).1));
    let params = slice_params(function, &Vec::from_iter(elements(function).into_iter().map(element)));
    quote! {
        #[inline]
        #features
        pub fn #name(#params) {
            unsafe { map::<#width, _, _>(#source, #sink, #[inline(always)] |#source| #results) }
        }
    }
}
