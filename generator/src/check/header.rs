//! A function's signature, for one set of types, and the name that follows from it.

use crate::base::{Result, Rounding, Scalar, Tier, Type};
use crate::ir::{Body, Choice, Function, Role, Traits};
use crate::model::{Alternative, Bindings, Const, Declared, Tuned, Unit};
use crate::syntax::{Inlining, Signature};

/// What the body of a function is checked against.
pub struct Header<'a> {
    pub name: String,
    pub bindings: Bindings,
    pub params: Vec<(String, Declared)>,
    pub result: Declared,
    pub unit: &'a Unit,
    pub tier: Tier,
    pub arithmetic: Arithmetic,
    pub role: Role,
    /// The choices of the builtin that it is, or is a helper of.
    pub tuned: Option<&'a Tuned>,
}

/// What a body's operations and calls must give, beyond its tier's bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    #[default]
    Native,
    /// Its own NaNs are replaced at the end, so it needs no other form of an exact builtin.
    Exact,
    /// The same bits on every target. It sees the same capabilities on all, and no approximate instruction.
    Reproducible,
}

impl<'a> Header<'a> {
    pub fn new(
        name: &str,
        signature: &Signature,
        bindings: Bindings,
        unit: &'a Unit,
        tier: Tier,
        role: Role,
    ) -> Result<Self> {
        let params = signature
            .params
            .iter()
            .map(|it| Ok((it.name.text.clone(), bindings.declared(&it.ty)?)))
            .collect::<Result<_>>()?;
        Ok(Self {
            name: name.into(),
            params,
            result: bindings.declared(&signature.result)?,
            bindings,
            unit,
            tier,
            arithmetic: Arithmetic::Native,
            role,
            tuned: None,
        })
    }

    pub fn flat_params(&self) -> Vec<(String, Type)> {
        let flatten = |(name, declared): &(String, Declared)| match declared {
            Declared::One(ty) => vec![(name.clone(), *ty)],
            tuple => tuple.flatten().into_iter().enumerate().map(|(at, ty)| (format!("{name}{at}"), ty)).collect(),
        };
        self.params.iter().flat_map(flatten).collect()
    }

    pub fn function(&self, body: Body, mut traits: Traits) -> Function {
        let (params, results) = (self.flat_params(), self.result.flatten());
        traits.whole |= params.is_empty() || params.iter().map(|(_, ty)| ty).chain(&results).any(|ty| !ty.is_scalar());

        // The first type goes last, and only where overloading cannot stand in for it.
        let first = self.bindings.0.iter().position(|(_, value)| matches!(value, Const::Type(ty) if *ty != Scalar::Bool && params.iter().any(|it| it.1.scalar == *ty)));
        let (mut name, mut type_suffix) = (self.name.clone(), Vec::new());
        if self.arithmetic == Arithmetic::Reproducible && self.role == Role::Helper {
            name += "_reproducible";
        } else if traits.differs_in(self.tier) && self.tier != Tier::Precise {
            name += &format!("_{}", self.tier);
        }
        for (at, (generic, value)) in self.bindings.0.iter().enumerate() {
            match value {
                Const::Type(ty) if Some(at) == first => type_suffix.push(*ty),
                Const::Bool(false) | Const::Rounding(Rounding::Default) => {}
                Const::Bool(true) => name += &format!("_{}", generic.as_str().to_lowercase()),
                Const::Int(_) | Const::Float(_) => {
                    name += &format!("_{}{value}", generic.as_str().to_lowercase()).replace(['-', '.'], "_")
                }
                Const::Wide(wide) => name += &format!("_{}", wide.module()),
                _ => name += &format!("_{value}"),
            }
        }
        let inlining = if self.role == Role::Builtin { Inlining::Free } else { Inlining::Always };
        Function {
            name,
            type_suffix,
            role: self.role,
            origin: None,
            unit: self.unit.clone(),
            doc: Vec::new(),
            inlining,
            params,
            results,
            body,
            forms: Vec::new(),
            on_newer_chips: Vec::new(),
            emulates: None,
            fenced_params: Vec::new(),
            goes_by_lane: false,
            may_exit: false,
            indexed_in: None,
            stage: None,
            size: 1,
            choices: Vec::new(),
            traits,
        }
    }

    /// The function that has made these choices. A helper's name has those that are not the default.
    pub fn with_choices(&self, mut function: Function, choices: Vec<Choice>) -> Function {
        for Choice { name, taken, .. } in
            choices.iter().filter(|it| self.role == Role::Helper && it.taken != it.alternatives[0])
        {
            function.name += &match taken {
                Alternative::Scheme(scheme) => format!("_{scheme}"),
                Alternative::Bool(true) => format!("_{name}"),
                Alternative::Bool(false) => format!("_not_{name}"),
                Alternative::Int(value) => format!("_{name}{value}").replace('-', "_"),
            };
        }
        Function { choices, ..function }
    }
}
