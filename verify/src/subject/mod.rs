//! A builtin for one set of types, as the verifier sees it: columns in, columns out, and what they should hold.

mod expect;
mod limit;
pub mod primitives;
mod reals;

pub use reals::Reals;

use lanesmith::spec::{Catalog, Entry, Instance, InstanceId};
use lanesmith::syntax::Expr;
use lanesmith::types::{Rounding, Scalar, Tier, Type};
use lanesmith::{Project, Result};
use lanesmith_oracle::Value;

/// The elements behind a pointer in each case: four of the widest vectors.
pub(crate) const MEMORY_ELEMENTS: usize = 64;
const _: () = assert!(lanesmith::limits::BLOCK <= MEMORY_ELEMENTS);

/// The bits of one argument or result: case by case, and element by element within a case.
pub type Column = Vec<u64>;

/// What a formula knows beside the arguments.
pub type Context = Vec<(&'static str, Value)>;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub id: InstanceId,
    pub entry: &'a Entry,
    pub instance: &'a Instance,
    pub(crate) catalog: &'a Catalog,
}

/// How many elements a column of this type has in each case.
pub fn elements(ty: Type) -> usize {
    if ty.pointer.is_some() { MEMORY_ELEMENTS } else { ty.lanes as usize }
}

pub(crate) fn is_written(ty: &Type) -> bool {
    ty.pointer.is_some_and(|pointer| pointer.mutable)
}

/// The elements of one case.
pub(crate) fn case_of<T>(column: &[T], ty: Type, case: usize) -> &[T] {
    &column[case * elements(ty)..][..elements(ty)]
}

/// The number that some bits stand for, or the double nearest to it.
pub(crate) fn value(ty: Scalar, bits: u64) -> f64 {
    if ty.is_float() { ty.decode(bits) } else { ty.integer(bits) as f64 }
}

/// An argument as a formula sees it.
pub(crate) fn value_of(elements: &[u64], ty: Type) -> Value {
    match elements {
        [one] => Value::Bits(ty.scalar, *one),
        several => Value::Parts(several.iter().map(|&bits| Value::Bits(ty.scalar, bits)).collect()),
    }
}

/// The reference, the domain and the absolute bound.
pub(crate) fn formulas<'a>(entry: &'a Entry, instance: &Instance) -> [Option<&'a Expr>; 3] {
    [
        entry.contract.reference.as_ref(),
        entry.contract.domain.as_ref(),
        entry.contract.bound.absolute(&instance.bindings),
    ]
}

impl<'a> Subject<'a> {
    pub fn new(project: &'a Project, id: InstanceId) -> Self {
        let (entry, instance) = project.catalog.get(id);
        Self { id, entry, instance, catalog: &project.catalog }
    }

    pub(crate) fn is_only_probed(&self) -> bool {
        self.entry.contract.reference.is_none() && self.entry.contract.probe.is_some()
    }

    /// It is not from a user's spec.
    pub(crate) fn is_standard(&self) -> bool {
        self.entry.unit.lock == 0
    }

    /// Two subjects that have the same text here have the same expected values.
    pub(crate) fn meaning(&self) -> String {
        let Instance { params, results, bindings, .. } = self.instance;
        let names = Vec::from_iter(self.entry.signature.params.iter().map(|it| &it.name.text));
        let texts = formulas(self.entry, self.instance).map(|it| it.map(|it| it.span.text()));
        format!("{names:?} {params:?} {results:?} {bindings:?} {texts:?}")
    }

    /// In ULP.
    pub fn bound(&self, tier: Tier) -> f64 {
        self.entry.contract.bound.ulp(&self.instance.bindings, tier)
    }

    /// The tier whose code it has in a library of `tier`.
    pub fn tier(&self, tier: Tier) -> Tier {
        self.entry.contract.bound.tier(&self.instance.bindings, tier)
    }

    /// Whether it must be correctly rounded there, with the same bits on every machine.
    pub fn is_rounded(&self, tier: Tier) -> bool {
        let bound = &self.entry.contract.bound;
        tier == Tier::Rounded && bound.is_rounded(&self.instance.bindings) && !bound.ignores_tiers
    }

    /// Whether it must give the same bits on every machine there, correctly rounded or not.
    pub fn is_reproducible(&self, tier: Tier) -> bool {
        self.tier(tier) == Tier::Rounded && !self.entry.contract.bound.ignores_tiers
    }

    /// Code that several of the chosen tiers share runs in the first of them.
    pub(crate) fn runs_in(&self, tier: Tier, chosen: &[Tier]) -> bool {
        chosen.iter().find(|&&it| self.tier(it) == self.tier(tier)) == Some(&tier)
    }

    /// From an absolute bound and a ULP, the unit of error that the bound makes if that is the wider.
    /// It is the same in each tier, so a tier's wider bound widens the absolute one too.
    pub(crate) fn absolute_units(&self) -> impl Fn(f64, f64) -> Option<f64> + use<> {
        let bound = self.bound(Tier::Precise);
        move |absolute, ulp| Some(absolute / bound.max(1.0)).filter(|&unit| unit > if bound == 0.0 { 0.0 } else { ulp })
    }

    pub fn inputs(&self) -> &'a [Type] {
        &self.instance.params
    }

    /// The results, then the memory behind each pointer that can be written.
    pub fn outputs(&self) -> Vec<Type> {
        self.instance.results.iter().copied().chain(self.inputs().iter().copied().filter(is_written)).collect()
    }

    /// The types in its signature.
    pub(crate) fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.instance.results.iter().chain(self.inputs()).map(|ty| ty.scalar)
    }

    /// How a float result is rounded.
    pub(crate) fn rounding(&self) -> Rounding {
        match self.instance.bindings.rounding() {
            Some(mode) if mode != Rounding::Default => mode,
            _ => Rounding::Rte,
        }
    }

    /// The arguments among all elements of a case.
    pub(crate) fn split<'c>(&self, mut case: &'c [u64]) -> impl Iterator<Item = &'c [u64]> {
        self.inputs().iter().map(move |&ty| case.split_off(..elements(ty)).unwrap_or_default())
    }

    /// The type of each element of a case.
    pub(crate) fn element_types(&self) -> Vec<Scalar> {
        self.inputs().iter().flat_map(|&ty| vec![ty.scalar; elements(ty)]).collect()
    }

    /// All elements of one case.
    pub(crate) fn case(&self, inputs: &[Column], case: usize) -> Vec<u64> {
        inputs.iter().zip(self.inputs()).flat_map(|(column, &ty)| case_of(column, ty, case)).copied().collect()
    }

    pub(crate) fn may_be_unspecified(&self) -> bool {
        self.entry.contract.reference.as_ref().is_some_and(|it| it.span.text().contains("unspecified"))
    }

    /// Whether some inputs may have no result to be judged by.
    pub(crate) fn is_restricted(&self) -> bool {
        self.entry.contract.domain.is_some() || self.may_be_unspecified()
    }

    pub fn cases(&self, inputs: &[Column]) -> usize {
        inputs.first().map_or(1, |column| column.len() / elements(self.inputs()[0]))
    }

    /// The arguments of a case, without loss.
    pub fn show(&self, inputs: &[Column], case: usize) -> String {
        self.show_as(inputs, case, Scalar::show)
    }

    pub(crate) fn show_as(&self, inputs: &[Column], case: usize, show: fn(Scalar, u64) -> String) -> String {
        let argument = |(column, ty): (&Column, &Type)| {
            let lanes: Vec<_> = case_of(column, *ty, case).iter().map(|&bits| show(ty.scalar, bits)).collect();
            if ty.pointer.is_some() { "memory".into() } else { lanes.join(" ") }
        };
        inputs.iter().zip(self.inputs()).map(argument).collect::<Vec<_>>().join(", ")
    }

    pub fn reference(&self) -> Result<&'a Expr> {
        let missing = || {
            self.entry.key.span.error(format!("`{}` has no `reference`, so it cannot be verified", self.entry.key.text))
        };
        self.entry.contract.reference.as_ref().ok_or_else(missing)
    }
}
