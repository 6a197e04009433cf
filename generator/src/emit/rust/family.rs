//! The overloads of one name, as one function that is generic over the element types.

use super::cfg::Cfg;
use super::overload::Overload;
use super::syntax::{element, ident, tuple};
use crate::base::{Scalar, Tier};
use crate::ir::Library;
use indexmap::{IndexMap, IndexSet};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

/// The overloads of a tier that every instruction set has, by the name of their generic function.
pub fn families<'a>(library: &Library, overloads: &'a [Overload], tier: Tier) -> Vec<Family<'a>> {
    let mut by_name: IndexMap<String, Vec<_>> = IndexMap::new();
    for overload in overloads.iter().filter(|it| it.export.tier == tier && it.is_everywhere()) {
        by_name.entry(overload.generic_name(library)).or_default().push(overload);
    }
    by_name.into_iter().map(|(name, overloads)| Family::new(&name, overloads)).collect()
}

/// The overloads of one name. Slices whose types always agree share a type parameter, and one whose type never varies has none.
pub struct Family<'a> {
    name: Ident,
    overloads: Vec<&'a Overload<'a>>,
    inputs: usize,
    /// For each slice, its type in each overload.
    columns: Vec<Vec<Scalar>>,
}

impl<'a> Family<'a> {
    fn new(name: &str, mut overloads: Vec<&'a Overload<'a>>) -> Self {
        let shape = |overload: &Overload| (overload.instance.params.len(), overload.instance.results.len());
        let (inputs, outputs) = shape(overloads[0]);
        let mut seen = IndexSet::new();
        overloads.retain(|overload| shape(overload) == (inputs, outputs) && seen.insert(overload.elements()));
        let columns = (0..inputs + outputs).map(|slice| seen.iter().map(|types| types[slice]).collect()).collect();
        Self { name: ident(name), overloads, inputs, columns }
    }

    pub fn cfg(&self) -> Cfg {
        Cfg::union(self.overloads.iter().map(|overload| &overload.cfg))
    }

    /// The slice whose parameter this one has. The first is always generic: its type is the trait's `Self`.
    fn leader(&self, slice: usize) -> Option<usize> {
        let varies = |&it: &usize| it == 0 || self.columns[it].iter().any(|&ty| ty != self.columns[it][0]);
        self.columns.iter().position(|other| *other == self.columns[slice]).filter(varies)
    }

    /// The slices after the first that have a parameter of their own.
    fn leaders(&self) -> impl Iterator<Item = usize> {
        (1..self.columns.len()).filter(|&slice| self.leader(slice) == Some(slice))
    }

    /// The type of each slice, where `own` is that of the first, and of `merged` too.
    fn types(&self, own: &str, merged: Option<usize>) -> Vec<Ident> {
        let ty = |slice| match self.leader(slice) {
            None => element(self.columns[slice][0]),
            leader if leader == Some(0) || leader == merged => ident(own),
            Some(leader) if leader == self.inputs => ident("Out"),
            Some(leader) => ident(&format!("T{leader}")),
        };
        (0..self.columns.len()).map(ty).collect()
    }

    /// The trait, given the type of each slice.
    fn bound(&self, types: &[Ident]) -> TokenStream {
        let (name, others) = (&self.name, Vec::from_iter(self.leaders().map(|slice| &types[slice])));
        if others.is_empty() { quote!(#name) } else { quote!(#name<#(#others),*>) }
    }

    fn generics(&self, types: &[Ident], on_others: TokenStream) -> TokenStream {
        let (bound, others) = (self.bound(types), self.leaders().map(|slice| &types[slice]).filter(|&ty| ty != "T"));
        quote!(<T: elements::#bound #(, #others #on_others)*>)
    }

    fn names(&self) -> Vec<Ident> {
        self.overloads[0].names().iter().map(|name| ident(name)).collect()
    }

    /// `a: &[A]` for each input, and `out: &mut [R]` for each output.
    fn params(&self, types: &[Ident]) -> Vec<TokenStream> {
        let param = |(at, (name, ty))| if at < self.inputs { quote!(#name: &[#ty]) } else { quote!(#name: &mut [#ty]) };
        self.names().iter().zip(types).enumerate().map(param).collect()
    }

    /// What it computes and how well, for each group of types where those differ.
    fn docs(&self) -> TokenStream {
        let mut lines = Vec::new();
        for part in [Overload::description, Overload::bound] {
            let mut groups: IndexMap<String, IndexSet<String>> = IndexMap::new();
            for (overload, ty) in self.overloads.iter().zip(&self.columns[0]) {
                groups.entry(part(overload)).or_default().insert(format!("`{ty}`"));
            }
            let several = groups.len() > 1;
            for (text, types) in groups.into_iter().filter(|(text, _)| !text.is_empty()) {
                let types = Vec::from_iter(types).join(", ");
                lines.extend([
                    if several { format!(" For {types}: {text}") } else { format!(" {text}") },
                    String::new(),
                ]);
            }
        }
        quote!(#(#[doc = #lines])* #[doc = " # Panics"] #[doc = " If the slices differ in length."])
    }

    /// A slice as the trait's function takes it.
    fn operand(&self, at: usize, slice: impl ToTokens) -> TokenStream {
        if at < self.inputs { quote!(Input::new(#slice)) } else { quote!(Output::new(#slice)) }
    }

    pub fn on_slices(&self) -> TokenStream {
        let (types, name, names, docs) = (self.types("T", None), &self.name, self.names(), self.docs());
        let (generics, params) = (self.generics(&types, quote!()), self.params(&types));
        let operands = names.iter().enumerate().map(|(at, name)| self.operand(at, name));
        quote!(#docs #[inline] pub fn #name #generics(#(#params),*) { T::run(#(#operands),*) })
    }

    /// `None` if the first result never has the type of the first input.
    pub fn in_place(&self) -> Option<TokenStream> {
        let (firsts, out) = (&self.columns[0], self.inputs);
        firsts.iter().zip(&self.columns[out]).find(|(first, out)| first == out)?;
        let (types, name, names) = (self.types("T", Some(self.leader(out)?)), &self.name, self.names());
        let (generics, mut params, first) = (self.generics(&types, quote!()), self.params(&types), names[0].clone());
        params.remove(out);
        params[0] = quote!(#first: &mut [T]);
        let operand = |(at, name)| if at == 0 || at == out { quote!(#name) } else { self.operand(at, name) };
        let (operands, out) = (names.iter().enumerate().map(operand), &names[out]);
        let doc = format!(" [`{name}`](super::{name}), over `{first}`.");
        Some(quote! {
            #[doc = #doc]
            #[inline]
            pub fn #name #generics(#(#params),*) {
                let (#first, #out) = Output::in_place(#first);
                T::run(#(#operands),*)
            }
        })
    }

    pub fn on_scalars(&self) -> TokenStream {
        let (types, name, names) = (self.types("T", None), &self.name, self.names());
        let doc = format!(" [`{name}`](super::{name}) of one value.");
        let generics = self.generics(&types, quote!(: Copy + Default));
        let ((inputs, outputs), (params, results)) = (names.split_at(self.inputs), types.split_at(self.inputs));
        let result = tuple(results.iter().map(|ty| quote!(#ty)).collect());
        quote! {
            #[doc = #doc]
            #[inline]
            pub fn #name #generics(#(#inputs: #params),*) -> #result {
                best!(T, [#(#inputs),*], [#(#outputs),*])
            }
        }
    }

    /// `None` unless all operands are floats or doubles of one type.
    pub fn on_vectors(&self) -> Option<TokenStream> {
        let has_one_type = self.columns.iter().all(|column| *column == self.columns[0]);
        self.overloads.iter().find(|it| has_one_type && it.is_on_vectors())?;
        let (name, names) = (&self.name, self.names());
        let (doc, (inputs, outputs)) =
            (format!(" [`{name}`](super::{name}) of each lane."), names.split_at(self.inputs));
        let result = tuple(vec![quote!(V); outputs.len()]);
        Some(quote! {
            #[doc = #doc]
            #[inline(always)]
            pub fn #name<S: Simd, V: SimdFloat<S, Element: elements::#name>>(#(#inputs: V),*) -> #result {
                best!(elements::#name, S, V, [#(#inputs),*], [#(#outputs),*])
            }
        })
    }

    pub fn declaration(&self) -> TokenStream {
        let types = self.types("Self", None);
        let param =
            |(at, (name, ty))| if at < self.inputs { quote!(#name: Input<#ty>) } else { quote!(#name: Output<#ty>) };
        let params: Vec<_> = self.names().iter().zip(&types).enumerate().map(param).collect();
        let (bound, doc) = (self.bound(&types), format!(" The types that `{}` takes.", self.name));
        quote! {
            #[doc = #doc]
            pub trait #bound: Copy + Default {
                #[doc(hidden)] fn run(#(#params),*);
                #[doc(hidden)] unsafe fn run_vector<S: Simd>(#(#params),*);
            }
        }
    }

    /// Each overload, with the trait that it implements for the type of its first input.
    pub fn bounds(&self) -> impl Iterator<Item = (&'a Overload<'a>, String)> {
        self.overloads.iter().map(|&overload| {
            let types = overload.elements();
            let others = Vec::from_iter(self.leaders().map(|slice| element(types[slice]).to_string())).join(", ");
            (overload, if others.is_empty() { self.name.to_string() } else { format!("{}<{others}>", self.name) })
        })
    }
}
