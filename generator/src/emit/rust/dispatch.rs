//! The safe functions of a tier, generic over the element types, which pick an instruction set.

use super::Options;
use super::gate::Gate;
use super::module::{Module, format, invocations};
use super::offer::{Offer, offers, slice_function};
use super::syntax::{element, ident, tuple};
use crate::base::types::{Scalar, Tier};
use crate::ir::Library;
use crate::model::target::Variant;
use indexmap::{IndexMap, IndexSet};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// `variants` are in order of preference, and end with the portable one, whose `library` this is.
pub fn module(library: &Library, variants: &[Variant], tier: Tier, options: &Options) -> Module {
    let mut by_name: IndexMap<String, Vec<Offer>> = IndexMap::new();
    for offer in offers(library, options).into_iter().filter(|offer| offer.export.tier == tier) {
        by_name.entry(offer.generic_name(library)).or_default().push(offer);
    }
    let imports = |root: &str, child: &str| {
        let inherited = options.inherited(tier).map(|first| format!("pub use {root}::{first}{child}::*;\n"));
        format!("use {root}::support::F16;\n{}", inherited.unwrap_or_default())
    };
    let child = |name: &str, doc: &str, preface: &str| {
        Module::new(name, "the specs", imports("super::super", &format!("::{name}")) + preface).public(doc)
    };
    let mut slices = Module::new(&tier.to_string(), "the specs", imports("super", ""));
    let mut in_place =
        child("in_place", "Each function writes its first result over its first input.", "use super::elements;\n");
    let mut scalar = child(
        "scalar",
        "Each function takes one value, and gives the bits that a slice would.",
        "use super::elements;\n",
    );
    let mut elements = child(
        "elements",
        "For each function, a trait of the element types that it takes.",
        &implement_macro(variants, tier),
    );
    for (name, offers) in by_name {
        let generic = Generic::new(&name, offers);
        let gated = |item| format!("\n{}{}", generic.gate().attribute(), format(item));
        slices.text += &gated(generic.on_slices());
        in_place.text.extend(generic.in_place().map(gated));
        scalar.text += &gated(generic.on_scalars());
        elements.text += &gated(generic.declaration());
        elements.text += &invocations("implement", generic.implementations());
    }
    slices.children = vec![elements, in_place, scalar];
    let promise = match tier {
        Tier::Rounded => "correctly rounded where a function says so, and as in `precise` elsewhere".into(),
        _ => format!("within {} ULP for the elementary functions", tier.ulp()),
    };
    slices.public(&format!("The `{tier}` tier, on slices: {promise}."))
}

/// Text, because no formatter lays out the inside of a macro.
fn implement_macro(variants: &[Variant], tier: Tier) -> String {
    const INDENT: &str = "                    ";
    let mut choices = String::new();
    for isa in variants.iter().filter_map(|variant| variant.table.rust.as_ref()) {
        let module = format!("super::super::{}", isa.module);
        let call = format!("{module}::{tier}::Raw::$function($first $(, $input)* $(, $out)*)");
        let lines = match isa.condition() {
            None => vec![call],
            Some(cfg) => {
                vec![cfg, format!("if {module}::is_available() {{"), format!("    return {call};"), "}".into()]
            }
        };
        choices.extend(lines.iter().map(|line| format!("{INDENT}{line}\n")));
    }
    include_str!("../../../templates/rust/implement.rs").replace(&format!("{INDENT}CHOICES\n"), &choices)
}

/// The overloads of one name. Slices whose types always agree share a type parameter, and one whose type never varies has none.
struct Generic<'a> {
    name: Ident,
    offers: Vec<Offer<'a>>,
    inputs: usize,
    /// For each slice, its type in each overload.
    columns: Vec<Vec<Scalar>>,
}

impl<'a> Generic<'a> {
    fn new(name: &str, mut offers: Vec<Offer<'a>>) -> Self {
        let shape = |offer: &Offer| (offer.instance.params.len(), offer.instance.results.len());
        let (inputs, outputs) = shape(&offers[0]);
        let mut seen = IndexSet::new();
        offers.retain(|offer| shape(offer) == (inputs, outputs) && seen.insert(offer.elements()));
        let columns = (0..inputs + outputs).map(|slice| seen.iter().map(|types| types[slice]).collect()).collect();
        Self { name: ident(name), offers, inputs, columns }
    }

    fn gate(&self) -> Gate {
        Gate::union(self.offers.iter().map(|offer| &offer.gate))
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
        self.offers[0].names().iter().map(|name| ident(name)).collect()
    }

    /// `a: &[A]` for each input, and `out: &mut [R]` for each output.
    fn params(&self, types: &[Ident]) -> Vec<TokenStream> {
        let param = |(at, (name, ty))| if at < self.inputs { quote!(#name: &[#ty]) } else { quote!(#name: &mut [#ty]) };
        self.names().iter().zip(types).enumerate().map(param).collect()
    }

    /// What it computes and how well, for each group of types where those differ.
    fn docs(&self, may_panic: bool) -> TokenStream {
        let mut lines = Vec::new();
        for part in [Offer::description, Offer::bound] {
            let mut groups: IndexMap<String, IndexSet<String>> = IndexMap::new();
            for (offer, ty) in self.offers.iter().zip(&self.columns[0]) {
                groups.entry(part(offer)).or_default().insert(format!("`{ty}`"));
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
        lines.pop();
        lines.extend(
            ["", " # Panics", " If the slices differ in length."].map(String::from).into_iter().filter(|_| may_panic),
        );
        quote!(#(#[doc = #lines])*)
    }

    fn on_slices(&self) -> TokenStream {
        let (types, name, names, docs) = (self.types("T", None), &self.name, self.names(), self.docs(true));
        let (generics, params) = (self.generics(&types, quote!()), self.params(&types));
        quote!(#docs #[inline] pub fn #name #generics(#(#params),*) { unsafe { T::run(#(#names),*) } })
    }

    /// `None` if the first result never has the type of the first input.
    fn in_place(&self) -> Option<TokenStream> {
        let (firsts, out) = (&self.columns[0], self.inputs);
        firsts.iter().zip(&self.columns[out]).find(|(first, out)| first == out)?;
        let (types, name, mut names) = (self.types("T", Some(self.leader(out)?)), &self.name, self.names());
        let (generics, mut params, first) = (self.generics(&types, quote!()), self.params(&types), names[0].clone());
        params.remove(out);
        params[0] = quote!(#first: &mut [T]);
        names[out] = first.clone();
        let docs = self.docs(params.len() > 1);
        Some(quote! {
            #docs
            #[inline]
            pub fn #name #generics(#(#params),*) {
                let #first: *mut [T] = #first;
                unsafe { T::run(#(#names),*) }
            }
        })
    }

    fn on_scalars(&self) -> TokenStream {
        let (types, name, names, docs) = (self.types("T", None), &self.name, self.names(), self.docs(false));
        let generics = self.generics(&types, quote!(: Copy + Default));
        let ((inputs, outputs), (params, results)) = (names.split_at(self.inputs), types.split_at(self.inputs));
        let (result, values) = (
            tuple(results.iter().map(|ty| quote!(#ty)).collect()),
            tuple(outputs.iter().map(|name| quote!(#name[0])).collect()),
        );

        quote! {
            #docs
            #[inline]
            pub fn #name #generics(#(#inputs: #params),*) -> #result {
                #(let mut #outputs = [#results::default()];)*
                unsafe { T::run(#(&[#inputs],)* #(&mut #outputs),*) };
                #values
            }
        }
    }

    fn declaration(&self) -> TokenStream {
        let types = self.types("Self", None);
        let param =
            |(at, (name, ty))| if at < self.inputs { quote!(#name: *const [#ty]) } else { quote!(#name: *mut [#ty]) };
        let params: Vec<_> = self.names().iter().zip(&types).enumerate().map(param).collect();
        let (bound, doc) = (self.bound(&types), format!(" The types that `{}` takes.", self.name));
        quote! {
            #[doc = #doc]
            pub trait #bound: Copy + Default { #[doc(hidden)] unsafe fn run(#(#params),*); }
        }
    }

    fn implementations(&self) -> impl Iterator<Item = (&Gate, String, String)> {
        self.offers.iter().map(|offer| {
            let types = offer.elements();
            let others = Vec::from_iter(self.leaders().map(|slice| element(types[slice]).to_string())).join(", ");
            let bound = if others.is_empty() { self.name.to_string() } else { format!("{}<{others}>", self.name) };
            let line = format!("{bound} = {}{};", slice_function(offer.instance), offer.slice_signature());
            (&offer.gate, String::new(), line)
        })
    }
}
