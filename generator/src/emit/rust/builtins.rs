//! The table of each tier's functions on slices, which the instruction sets and the dispatch all expand.

use super::SPECS;
use super::cfg::Cfg;
use super::family::Family;
use super::module::{Module, invocations};
use super::overload::{Overload, slice_function};
use super::syntax::{element, isa_constant};
use crate::base::Tier;
use crate::ir::Library;
use crate::model::InFlight;
use indexmap::IndexMap;
use proc_macro2::Literal;
use std::collections::HashMap;

pub struct Builtins<'a> {
    rows: Vec<(&'a Overload<'a>, String)>,
    /// The name under which each instruction set has one of its tokens, by their paths.
    aliases: IndexMap<Vec<Option<String>>, String>,
}

impl<'a> Builtins<'a> {
    pub fn new(
        libraries: &[Library],
        overloads: &'a [Overload],
        families: impl Iterator<Item = &'a Family<'a>>,
    ) -> Self {
        let key = |overload: &Overload| (overload.export.id, overload.export.tier);
        let bounds: HashMap<_, _> = families.flat_map(Family::bounds).map(|(it, bound)| (key(it), bound)).collect();
        let (mut rows, mut aliases, mut loops) = (Vec::new(), IndexMap::<_, String>::new(), HashMap::new());
        for overload in overloads.iter().filter(|it| !it.is_gang) {
            let exports = libraries.iter().zip(&overload.exports);
            let tokens =
                Vec::from_iter(exports.map(|(library, export)| Some(overload.slice_token(library, (*export)?))));
            let bits = tokens.iter().flatten().find_map(|it| Some(it.registers.bits? / it.width));
            let mut name = bits.map_or("Fill".into(), |bits| format!("Fill{bits}"));
            while aliases.values().any(|other| *other == name) {
                name += "B";
            }
            let alias = aliases.entry(tokens.iter().map(|it| Some((*it)?.path())).collect()).or_insert(name);
            let (name, signature) =
                (slice_function(overload.instance), overload.signature(|ty| element(ty).to_string()));
            let bound = bounds.get(&key(overload)).map(|bound| format!(", {bound}")).unwrap_or_default();
            // Tiers, and the modes of a conversion, often have the same kernel. Its loop is compiled once.
            let (kernel, own) = (
                format!("{}::<{alias}>{}", overload.kernel, blocks(overload, libraries)),
                format!("{}::{name}", overload.export.tier),
            );
            let first = loops.entry((kernel.clone(), &overload.cfg)).or_insert(own.clone());
            rows.push((
                overload,
                match *first == own {
                    true => format!("{name}{signature} = {kernel}{bound};"),
                    false => format!("{name}{signature} = {} as {first}{bound};", overload.kernel),
                },
            ));
        }
        Self { rows, aliases }
    }

    fn lines(&self, tier: Tier, is_wanted: impl Fn(&Overload) -> bool) -> impl Iterator<Item = (&Cfg, String, String)> {
        self.rows.iter().filter(move |it| it.0.export.tier == tier && is_wanted(it.0)).map(|(overload, row)| {
            let doc = Literal::string(&format!("{}\n\n{}", overload.description(), overload.bound()));
            (&overload.cfg, doc.to_string(), row.clone())
        })
    }

    pub fn module(&self, tiers: &[Tier]) -> Module {
        let table = |&tier: &Tier| {
            let text = format!(
                "/// Gives a macro the rows. Each has a function on slices, then its kernel with a token or else with a\n\
                /// function that is the same, and last the trait that it implements. In brackets are the instruction sets\n\
                /// that take blocks of so many registers, whether those go in step, and any kernel of their own.\n\
                macro_rules! builtins {{ ($define:ident) => {{\n{}\n}}}}\n\npub(crate) use builtins;\n",
                invocations("$define", self.lines(tier, |it| it.is_everywhere()))
            );
            Module::new(&tier.to_string(), SPECS, text).public(&format!("The `{tier}` tier."))
        };
        let mut module = Module::new("builtins", SPECS, String::new());
        module.children.extend(tiers.iter().map(table));
        module
    }

    /// The functions of an instruction set that another one lacks.
    pub fn only_in(&self, isa: usize, tier: Tier) -> String {
        invocations("slice_functions", self.lines(tier, |it| !it.is_everywhere() && it.exports[isa].is_some()))
    }

    /// What the rows' tokens are in an instruction set.
    pub fn aliases(&self, isa: usize) -> String {
        let alias =
            |(paths, name): (&Vec<Option<String>>, _)| Some(format!("type {name} = {};\n", paths[isa].as_ref()?));
        let all: String = self.aliases.iter().filter_map(alias).collect();
        format!(
            "// The tokens that slices go through. `FillN` has a lane for each N bits of the widest register.\n{all}"
        )
    }
}

/// `[IS_AVX2 2 false exp_usual_f32] [IS_AVX512 4 true]`.
fn blocks(overload: &Overload, libraries: &[Library]) -> String {
    let of_isa = |(isa, library): (usize, &Library)| {
        let kernel = overload.usual_function(isa, library).and(overload.block_kernel.as_ref());
        let kernel = kernel.map(|it| format!(" {it}")).unwrap_or_default();
        let InFlight { registers, in_step } = overload.blocks(library)?.in_flight;
        Some(format!(" [{} {registers} {in_step}{kernel}]", isa_constant(library.variant)))
    };
    libraries.iter().enumerate().filter_map(of_isa).collect()
}
