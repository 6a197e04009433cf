//! The public functions of whole vectors, which take and give arrays.

use super::module::format;
use super::syntax::{Gang, Registers, docs, element, ident, number, tuple};
use crate::base::types::{Scalar, Type};
use crate::emit::names::param_names;
use crate::ir::{Export, Library};
use crate::model::spec::Instance;
use quote::quote;

/// The builtins whose entry has the key `gang`.
pub fn gang_exports<'l>(library: &'l Library) -> impl Iterator<Item = &'l Export> {
    library.exports.iter().filter(|export| library.describe(export).0.gang.is_some())
}

/// The name of one in the module of an instruction set: `lane_gather_f32x8`.
pub fn gang_function(instance: &Instance) -> String {
    let name = instance.name.at(1);
    match (instance.bindings.get("T"), instance.bindings.get("N")) {
        (Some(ty), Some(lanes)) => format!("{name}_{ty}x{lanes}"),
        (Some(ty), None) => format!("{name}_{ty}"),
        (None, Some(lanes)) => format!("{name}_x{lanes}"),
        (None, None) => name,
    }
}

pub(super) fn definition(library: &Library, export: &Export, registers: Registers) -> String {
    let (function, gang) = (&library.program[export.function], Gang { registers, width: 1 });
    let outside = |ty: Type| match (element(ty.scalar), number(ty.lanes)) {
        _ if ty.pointer.is_some() => gang.any_ty(ty),
        (element, _) if ty.lanes == 1 => quote!(#element),
        (element, lanes) => quote!([#element; #lanes]),
    };
    let names: Vec<_> = param_names(function).iter().map(|name| ident(name)).collect();
    let args = names.iter().zip(&function.params).map(|(name, (_, ty))| match ty {
        Type { pointer: Some(_), .. } => quote!(#name),
        Type { lanes: 1, .. } => quote!(Lanes::splat(#name)),
        _ => quote!(Lanes::new(#name)),
    });
    let results: Vec<_> = (0..function.results.len()).map(|at| ident(&format!("out{at}"))).collect();
    let values = results.iter().zip(&function.results).map(|(name, ty)| {
        let lanes = if ty.scalar == Scalar::Bool { quote!(#name.truths()) } else { quote!(#name) };
        if ty.lanes == 1 { quote!(#lanes.lane(0)) } else { quote!(#lanes.array()) }
    });
    let has_pointers = function.params.iter().any(|(_, ty)| ty.pointer.is_some());
    let safety = has_pointers.then(|| {
        quote! {
            ///
            /// # Safety
            /// Each element that an active lane reaches must be valid and aligned.
        }
    });
    let (docs, features, unsafety) = (docs(&function.doc), gang.target_feature(), has_pointers.then(|| quote!(unsafe)));
    let (name, module, kernel) =
        (ident(&gang_function(library.describe(export).1)), ident(&registers.module()), ident(&function.name_at(1)));
    let (params, result) = (
        function.params.iter().map(|&(_, ty)| outside(ty)),
        tuple(function.results.iter().map(|&ty| outside(ty)).collect()),
    );
    let (pattern, values) = (tuple(results.iter().map(|name| quote!(#name)).collect()), tuple(values.collect()));
    format(quote! {
        #docs #safety #[inline] #features
        pub #unsafety fn #name(#(#names: #params),*) -> #result {
            let #pattern = super::#module::#kernel(#(#args),*);
            #values
        }
    })
}
