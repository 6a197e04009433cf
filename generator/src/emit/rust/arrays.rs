//! The safe functions of array kernels, which plan the loops and pick an instruction set.

use super::gangs::gang_function;
use super::module::{Module, format, plain_comment};
use super::syntax::{docs, element, ident, number};
use crate::base::Tier;
use crate::ir::Library;
use crate::model::{Kernel, Reduction, Variant, plan::Over};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

fn exported<'a>(library: &'a Library) -> impl Iterator<Item = &'a Kernel> {
    let is_exported = |kernel: &&Kernel| library.exports.iter().any(|export| kernel.entries.contains(&export.id));
    library.project.catalog.kernels.iter().filter(is_exported)
}

/// The types that the functions take and give, if there is a kernel.
pub fn support(library: &Library) -> Option<Module> {
    exported(library).next()?;
    let origin = "its support code";
    let text = "pub use {plan::{Layout, Order, Shape, ShapeError}, view::View};\npub(super) use plan::{Loops, Over, PARTIALS, Plan};\n";
    let mut module = Module::new("arrays", origin, text.into()).public("The inputs and results of kernels.");
    let parts = [
        ("plan", include_str!("../../../templates/rust/plan.rs")),
        ("view", include_str!("../../../templates/rust/view.rs")),
    ];
    module.children.extend(parts.map(|(name, text)| Module::new(name, origin, text.into())));
    Some(module)
}

/// A child of a tier's module. `variants` are in order of preference, and end with the portable one.
pub fn module(library: &Library, variants: &[Variant], tier: Tier) -> Option<Module> {
    let functions: String =
        exported(library).map(|it| format!("\n{}", format(function(library, it, variants, tier)))).collect();
    let text = format!("use super::super::arrays::*;\nuse super::super::support::types::*;\n{functions}");
    (!functions.is_empty())
        .then(|| Module::new("kernels", "the specs", text).public("Fused kernels, on arrays that broadcast."))
}

fn function(library: &Library, kernel: &Kernel, variants: &[Variant], tier: Tier) -> TokenStream {
    let (names, types): (Vec<_>, Vec<_>) = kernel.inputs.iter().map(|(name, ty)| (name, element(*ty))).unzip();
    let (arrays, result) =
        (Vec::from_iter(names.iter().map(|name| ident(&format!("{name}_array")))), element(kernel.result()));
    let (name, loops) = (ident(&kernel.name), kernel.loops(variants[0]));
    let (indices, needs_values) = (loops.indices.iter().map(|&axis| number(axis as u64)), loops.needs_values);
    let over = match loops.over {
        Over::Nothing => quote!(Over::Nothing),
        Over::Everything => quote!(Over::Everything),
        Over::Axis(axis) => {
            let axis = Literal::isize_unsuffixed(axis);
            quote!(Over::Axis(#axis))
        }
    };
    let (shape_param, shape) =
        if loops.indices.is_empty() { (quote!(), quote!(&[])) } else { (quote!(shape: &[usize],), quote!(shape)) };
    let (out_param, out, returns, value) = match loops.over {
        Over::Everything => {
            (quote!(), quote!(let result = &mut [#result::default()];), quote!(#result), quote!(result[0]))
        }
        _ => (quote!(result: &mut [#result]), quote!(), quote!(Layout), quote!(plan.layout)),
    };
    let total = |reduction: Reduction| element(reduction.total(kernel.value));
    let (partials, partials_arg, stage_arg) = match kernel.reduction.map(total) {
        Some(total) => {
            (quote!(let mut partials = [#total::default(); PARTIALS];), quote!(partials.as_mut_ptr(),), quote!(stage,))
        }
        None => Default::default(),
    };
    let raw = ident(&gang_function(library.project.catalog.get(kernel.entries[0]).1));
    let choice = |&variant: &Variant| {
        let isa = variant.table.rust.as_ref()?;
        let (module, tier, lanes) =
            (ident(isa.module.get_ref()), ident(&tier.to_string()), number(kernel.loops(variant).lanes as u64));
        let pair = quote!((#lanes, super::super::#module::#tier::#raw as Raw));
        Some(match isa.condition().and_then(|it| it.parse::<TokenStream>().ok()) {
            Some(condition) => quote!(#condition if super::super::#module::is_available() { break 'best #pair; }),
            None => pair,
        })
    };
    let (choices, docs) =
        (variants.iter().filter_map(choice), docs(&Vec::from_iter(kernel.doc.lines().map(String::from))));
    let raw_params = library.project.catalog.get(kernel.entries[0]).1.params.iter().map(|ty| {
        match (ty.pointer, element(ty.scalar)) {
            (Some(pointer), element) if pointer.mutable => quote!(*mut #element),
            (Some(_), element) => quote!(*const #element),
            (None, element) => quote!(#element),
        }
    });
    let reason = plain_comment("SAFETY: the plan keeps within the arrays, and the processor has the instruction set.");
    quote! {
        #docs
        ///
        /// # Errors
        /// If the shapes do not broadcast, or an array has another number of elements than its shape.
        pub fn #name<'a>(#(#arrays: impl Into<View<'a, #types>>,)* #shape_param #out_param) -> Result<#returns, ShapeError<'static>> {
            type Raw = unsafe fn(#(#raw_params),*);
            let (lanes, raw) = 'best: { #(#choices)* };
            #(let #arrays: View<#types> = #arrays.into();)*
            let loops = Loops { indices: &[#(#indices),*], over: #over, needs_values: #needs_values, lanes, on_gpu: false };
            let plan = Plan::new(loops, &[#(#arrays.operand(#names)),*], #shape)?;
            #out
            #partials
            if result.len() != plan.layout.shape.elements() {
                return Err(ShapeError::Length("result", plan.layout.shape, result.len()));
            }
            for (stage, (pieces, _)) in (0..).zip(plan.stages) {
                for first in (0..pieces).step_by(1 << 24) {
                    let (out, words) = (result.as_mut_ptr().cast(), plan.words.as_ptr());
                    #reason
                    unsafe { raw(#(#arrays.address().cast(),)* out, #partials_arg words, #stage_arg first as i64, pieces as i64) };
                }
            }
            Ok(#value)
        }
    }
}
