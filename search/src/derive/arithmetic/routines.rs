//! The functions that each arithmetic has, and the lowering of a term to those.

use super::Arithmetic::{self, *};
use super::{exact_bits, precision};
use crate::derive::rewrite::identities::definition;
use crate::derive::term::algebra::small_integer;
use crate::derive::term::{Node, Term};
use lanesmith::spec::{Catalog, Entry};
use lanesmith::syntax::BinaryOp;
use lanesmith::types::{Scalar, Tier};
use lanesmith_oracle::has_function;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeMap;

const OF_BIG_FLOATS: &str = "exp expm1 ln ln1p sin cos sinpi cospi atan erf erfc lgamma gamma floor ceil trunc";
/// Definitions may stand on each other so deep.
const DEEPEST: usize = 5;
/// In the format itself, a greater power is more accurate by `pow` than by products.
const GREATEST_NATIVE_POWER: i32 = 4;

/// A row of functions.toml.
#[derive(Clone, Deserialize)]
pub struct Routine {
    #[serde(skip)]
    pub spelling: String,
    /// log₂ of its relative error.
    pub error: f64,
    pub range: [f64; 2],
    pub floor: Option<f64>,
    pub pairs_up_to: Option<f64>,
}

pub struct Routines {
    pub format: Scalar,
    /// By their names in formulas.
    all: FxHashMap<(Arithmetic, String), Routine>,
}

impl Routine {
    fn everywhere(spelling: String, error: f64) -> Self {
        Self { spelling, error, range: [f64::NEG_INFINITY, f64::INFINITY], floor: None, pairs_up_to: None }
    }
}

impl Routines {
    /// For the code of this entry.
    pub fn new(catalog: &Catalog, own: &Entry, format: Scalar) -> Self {
        let is_users = |name: &str| {
            let builtins = catalog.builtins.get(name).into_iter().flatten().map(|id| &catalog.entries[id.entry].unit);
            builtins.chain(catalog.helpers_named(name).map(|it| &it.1.unit)).any(|unit| !unit.is_shipped())
        };
        let path = |module: &str, name: &str| match is_users(name) || module.starts_with("for_") {
            true => format!("{module}::{name}"),
            false => name.into(),
        };
        let mut all = FxHashMap::default();
        let modules: BTreeMap<String, BTreeMap<String, Routine>> =
            toml::from_str(include_str!("../functions.toml")).expect("the table is valid");
        let named = [(ForFloats, "for_floats"), (ForDoubles, "for_doubles"), (DoubleDouble, "double_double")];
        for (arithmetic, module) in named.into_iter().chain([(Scaled, "scaled_double_double")]) {
            for (name, row) in &modules[module] {
                all.insert((arithmetic, name.clone()), Routine { spelling: path(module, name), ..row.clone() });
            }
        }
        for name in OF_BIG_FLOATS.split(' ') {
            let most = match name {
                "erfc" => 31.0,
                "exp" | "expm1" | "gamma" => 1e8,
                "ln" | "ln1p" => f64::INFINITY,
                _ => f64::MAX,
            };
            let floor = (name == "lgamma").then_some(1.0);
            let routine =
                Routine { range: [-most, most], floor, ..Routine::everywhere(path("big_float", name), -180.0) };
            all.insert((BigFloat, name.into()), routine);
        }

        all.insert(
            (Native, "fma".into()),
            Routine::everywhere(if is_users("fma") { "prim::fma" } else { "fma" }.into(), -precision(format)),
        );
        let builtins = catalog.builtins.iter().filter(|(name, _)| !is_users(name));
        for (name, (entry, instance)) in
            builtins.flat_map(|(name, ids)| ids.iter().map(move |&id| (name, catalog.get(id))))
        {
            let (contract, in_formulas) = (&entry.contract, entry.contract.formula_name.as_ref().unwrap_or(name));
            let is_total = contract.domain.is_none() && contract.bound.absolute(&instance.bindings).is_none();
            if !(is_total && entry.unit.is_standard() && has_function(in_formulas, instance.params.len())) {
                continue;
            }
            for (arithmetic, tier) in [(Native, Tier::Precise), (Doubles, Tier::Fast)] {
                let word = arithmetic.word(format);
                if instance.results == [word.into()] && instance.params.iter().all(|&ty| ty == word.into()) {
                    let needs_tier = contract.bound.tiered && (tier == Tier::Fast || own.contract.bound.tiered);
                    let spelling = if needs_tier { format!("{tier}::{name}") } else { name.clone() };
                    let error = contract.bound.ulp(&instance.bindings, tier).max(0.5).log2() + 1.0 - precision(word);
                    all.insert((arithmetic, in_formulas.clone()), Routine::everywhere(spelling, error));
                }
            }
        }
        Self { format, all }
    }

    fn own(&self, arithmetic: Arithmetic, name: &str) -> Option<&Routine> {
        self.all.get(&(arithmetic, name.into()))
    }

    /// An arithmetic with short functions takes the others from the one that has the same type.
    pub fn get(&self, arithmetic: Arithmetic, name: &str) -> Option<&Routine> {
        self.own(arithmetic, name).or_else(|| match arithmetic {
            ForFloats => self.own(Doubles, name),
            ForDoubles => self.own(DoubleDouble, name),
            _ => None,
        })
    }

    /// The functions of one argument that are builtins of the format, in order.
    pub fn builtins(&self) -> Vec<&str> {
        let names = self.all.keys().filter(|it| it.0 == Native && has_function(&it.1, 1));
        Vec::from_iter(std::collections::BTreeSet::from_iter(names.map(|it| it.1.as_str())))
    }

    /// Whether a lowered term is the same code in the arithmetic that has no short functions.
    pub fn is_redundant(&self, term: Term, arithmetic: Arithmetic) -> bool {
        let is_short = |it: &Term| matches!(it.node(), Node::Call(name, _) if self.own(arithmetic, name).is_some());
        matches!(arithmetic, ForFloats | ForDoubles) && !term.parts().iter().any(|it| !it.is_constant() && is_short(it))
    }

    /// The term in the operations and the functions of an arithmetic, if those are enough.
    pub fn lower(&self, term: Term, arithmetic: Arithmetic) -> Option<Term> {
        self.lower_to(term, arithmetic, false, 0)
    }

    fn lower_to(&self, term: Term, arithmetic: Arithmetic, only_own: bool, depth: usize) -> Option<Term> {
        let mut is_possible = depth <= DEEPEST;
        let lowered = term.transform(&mut |part| {
            let own = is_possible.then(|| self.lower_node(part, arithmetic, only_own, depth)).flatten();
            own.unwrap_or_else(|| {
                is_possible = false;
                part
            })
        });
        is_possible.then_some(lowered)
    }

    fn lower_node(&self, term: Term, arithmetic: Arithmetic, only_own: bool, depth: usize) -> Option<Term> {
        let is_native = arithmetic == Native;
        match *term.node() {
            _ if term.is_constant() => Some(term),
            Node::Macro(..) => None,
            Node::Binary(BinaryOp::Rem, ..) => arithmetic.wide_type().is_none().then_some(term),
            Node::Binary(BinaryOp::Div, a, b)
                if b.is_constant() && (!is_native || exact_bits(b, self.format) == Some(0)) =>
            {
                Some(a * (Term::from(1) / b))
            }
            Node::Call("abs" | "sqrt", _) => Some(term),
            Node::Call("pow", ref args)
                if let Some(twice) = small_integer(args[1] * 2.into())
                    && (!is_native || twice % 2 == 0 && twice.abs() <= 2 * GREATEST_NATIVE_POWER) =>
            {
                let size = args[0].power(twice.abs() / 2) * args[0].through("sqrt").power(twice.abs() % 2);
                Some(size.power(twice.signum()))
            }
            Node::Call(name, _) if self.own(arithmetic, name).is_some() => Some(term),
            Node::Call(name, ref args) => {
                let defined = |only_own| self.lower_to(definition(name, args)?, arithmetic, only_own, depth + 1);
                let borrowed = || self.get(arithmetic, name).map(|_| term);
                defined(true).or_else(|| (!only_own).then(|| borrowed().or_else(|| defined(false)))?)
            }
            _ => Some(term),
        }
    }
}
