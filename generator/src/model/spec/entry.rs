//! One `[builtin.*]` or `[primitive.*]` table, validated and expanded over its parameters.

use super::abi::Symbol;
use super::block::Block;
use super::bound::Bound;
use super::file::{Effect, EntryTable, Half, Team, Text};
use super::names::{PublicName, link_name};
use super::needs::Needs;
use super::stages::Stages;
use crate::base::{Result, Scalar, Source, Span, Type, WIDTHS, Word, is_identifier, limits};
use crate::model::{Alias, Bindings, Const, Declarator, Declared, KernelSource, Param, Start};
use crate::syntax::{self, Expr, ExprKind, Name, Signature};
use std::sync::Arc;
use strum::VariantArray;

/// Where code was written. It decides the output file, and the lock file of its constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unit {
    /// The path without extension, in identifiers: `math/exp`.
    pub stem: Arc<str>,
    /// The path that the output's header names: `math/exp.lane`.
    pub file: Arc<str>,
    /// The index in [`super::Catalog::locks`].
    pub lock: usize,
    /// It is of a spec that `std:NAME` loads.
    pub is_optional: bool,
}

impl Unit {
    const EXPRESSION: &str = "an expression";

    /// That of a kernel which is given as an expression.
    pub(crate) fn of_expression(lock: usize) -> Self {
        Self { stem: "user/expression".into(), file: Self::EXPRESSION.into(), lock, is_optional: false }
    }

    /// Whether it is of the specs that are always loaded.
    pub fn is_standard(&self) -> bool {
        self.lock == 0 && self.is_spec()
    }

    pub(crate) fn is_spec(&self) -> bool {
        *self.file != *Self::EXPRESSION
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Builtin,
    /// An operation that a target may map, unless it is expanded in place.
    Primitive {
        inline: bool,
        effect: Effect,
    },
    /// One way to start the loops of a kernel. No body can call it.
    Kernel(Start),
}

#[derive(Debug)]
pub struct Entry {
    pub kind: Kind,
    pub key: Name,
    /// The stem of the spec file: `math`.
    pub family: Arc<str>,
    pub unit: Unit,
    pub doc: String,
    pub signature: Signature,
    pub instances: Vec<Instance>,
    pub body: Option<Expr>,
    pub source: Option<super::SourceFile>,
    pub stages: Stages,
    pub half: Half,
    pub interface: Interface,
    pub contract: Contract,
}

/// The forms in which an entry is exported, and where.
#[derive(Debug, Default)]
pub struct Interface {
    /// The widths at which a lane-wise builtin exists. `[1]` if the signature has vectors of its own.
    pub widths: Vec<u32>,
    /// For each form of the vector overloads, the parameters that stay scalar in it. Scalars have the first form only.
    pub scalar_forms: Vec<Vec<usize>>,
    /// Gives a builtin of whole vectors a form in Rust.
    pub gang: Option<Gang>,
    /// Gives a builtin of pointers a form on slices in Rust.
    pub block: Option<Block>,
    /// The opt-in forms that the checked-in crate has. All, if absent.
    in_crate: Option<Expr>,
    /// It is a function of C's, and so has the symbols of the vector function ABI.
    pub libm: bool,
    /// OpenCL does not have it, so a replacement for libclc leaves it out.
    pub is_foreign: bool,
    /// Unless they are met, a target leaves the builtin to its runtime.
    pub needs: Option<Needs>,
    /// Left out of the checked-in set.
    pub on_demand: bool,
    /// It gives way to a later spec's builtin of the same key, overload or symbol.
    pub yields: bool,
}

/// What an entry promises, and what `verify` holds it to.
#[derive(Debug, Default)]
pub struct Contract {
    pub reference: Option<Expr>,
    /// The function of formulas that it computes, if that has another name.
    pub formula_name: Option<String>,
    /// The inputs for which a result is specified. All, if absent.
    pub domain: Option<Expr>,
    pub bound: Bound,
    /// The condition under which the reference is monotone between finite numbers of one sign.
    monotone: Option<Expr>,
    pub team: Option<Team>,
    /// The parameters that must be the same for the whole team.
    pub uniform: Vec<usize>,
    /// Integer parameters, each with the greatest size at which it is verified.
    pub verified_up_to: Vec<(usize, u32)>,
    /// The kernel that checks on a GPU what a reference cannot say.
    pub probe: Option<Name>,
}

impl Interface {
    pub(crate) fn is_in_crate(&self, instance: &Instance) -> bool {
        self.in_crate.iter().all(|it| instance.bindings.holds(it).unwrap_or(false))
    }
}

impl Contract {
    pub fn is_monotone(&self, instance: &Instance) -> bool {
        self.monotone.iter().any(|it| instance.bindings.holds(it).unwrap_or(false))
    }
}

impl Kind {
    pub fn is_primitive(self) -> bool {
        matches!(self, Self::Primitive { .. })
    }

    pub fn is_inline(self) -> bool {
        matches!(self, Self::Primitive { inline: true, .. })
    }

    pub fn effect(self) -> Effect {
        if let Self::Primitive { effect, .. } = self { effect } else { Effect::None }
    }

    pub fn start(self) -> Option<Start> {
        if let Self::Kernel(start) = self { Some(start) } else { None }
    }
}

/// The parameters, if there are such, whose top bits say which lanes are active, and that index memory.
#[derive(Clone, Copy, Debug)]
pub struct Gang {
    pub mask: Option<usize>,
    pub index: Option<usize>,
}

/// An entry with a value for each of its parameters.
#[derive(Debug)]
pub struct Instance {
    pub name: PublicName,
    pub bindings: Bindings,
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    /// One for each parameter.
    pub declarators: Vec<Declarator>,
    /// What OpenCL calls the type of the first result.
    pub result_alias: Option<Alias>,
    /// The symbol, in place of the mangled name.
    pub link_name: Option<String>,
    /// No name selects or calls it: it is `internal`, or a user's builtin has taken its place.
    pub(crate) is_hidden: bool,
    /// It is a standard one for a format that OpenCL lacks, so only a glob that names that format selects it.
    pub is_opt_in: bool,
    /// Those that the chosen ABI has for it.
    pub symbols: Vec<Symbol>,
    /// For each parameter, and then for the result, whether it is a `size_t`.
    pub(crate) is_size: Vec<bool>,
}

impl Instance {
    /// Whether the signature describes one lane.
    pub fn is_lanewise(&self) -> bool {
        !self.params.is_empty()
            && self.bindings.lanes().is_none()
            && self.result_alias.is_none()
            && self.declarators.iter().all(|it| *it == Declarator::default())
            && self.params.iter().chain(&self.results).all(|it| it.is_scalar())
    }

    /// The place among an entry's instances of the one that differs only in having this `T`.
    pub fn retyped(&self, ty: Scalar, instances: &[Self]) -> Option<usize> {
        let bindings = self.bindings.with(Param::T, Const::Type(ty));
        instances.iter().position(|it| it.bindings == bindings)
    }

    /// Whether it takes and gives single values, as a function of C does.
    pub(crate) fn is_of_single_values(&self) -> bool {
        self.is_lanewise() && !self.results.is_empty()
    }

    /// Its name in OpenCL C, where two formats may have one type: `exp_bf16`.
    pub fn opencl_name(&self) -> PublicName {
        let taken = self.bindings.formats().filter(|&ty| self.params.iter().any(|it| it.scalar == ty));
        self.name.with_formats(&Vec::from_iter(taken))
    }

    /// `ldexp_f32_i32`: its name in a language without overloads.
    pub(crate) fn name_with_types(&self) -> String {
        let mut types = self.params.clone();
        types.dedup();
        types.iter().fold(self.name.at(1), |name, ty| format!("{name}_{ty}"))
    }

    /// `frexp(f32)`: what tables and messages call it.
    pub fn label(&self) -> String {
        let params: Vec<_> =
            self.params.iter().zip(&self.declarators).map(|(&ty, declarator)| declarator.show(ty)).collect();
        format!("{}({})", self.name.at(1), params.join(", "))
    }
}

type Axis = (Param, Vec<Const>);

impl Entry {
    /// Whether any of its types is listed in `rounded`.
    pub fn has_rounded_types(&self) -> bool {
        self.instances.iter().any(|it| self.contract.bound.is_rounded(&it.bindings))
    }

    /// The body of an entry with a `source` is filled in by the catalogue.
    pub(super) fn new(
        kind: Kind,
        key: &Text,
        table: &EntryTable,
        source: &Arc<Source>,
        unit: &Unit,
        formats: &[Scalar],
    ) -> Result<Self> {
        let span = |range| Span::new(source, range);
        let name = |text: &Text| Name { text: text.get_ref().clone(), span: span(text.span()) };
        let code = |text: &Option<Text>| {
            text.as_ref().map(|it| syntax::parse_body(&syntax::Text::string(source, it))).transpose()
        };
        let key = name(key);
        if !is_identifier(&key.text) {
            return Err(key.span.error(format!("`{}` is not an identifier", key.text.escape_debug())));
        }
        if kind == Kind::Builtin && (table.inline || table.effect.is_some()) {
            return Err(key.span.error("`inline` and `effect` are keys of primitives"));
        }
        let signature = syntax::parse_signature(&syntax::Text::string(source, &table.signature))?;

        let mut widths = WIDTHS.to_vec();
        if let Some(listed) = &table.widths {
            widths.retain(|width| listed.get_ref().contains(width));
            if widths.is_empty() || widths.len() != listed.get_ref().len() {
                return Err(span(listed.span()).error("widths are one or more of 1, 2, 3, 4, 8 and 16, each once"));
            }
        }
        let mut axes = axes(table, source, formats)?;
        if signature.params.iter().map(|it| &it.ty).chain([&signature.result]).any(has_n_lanes) {
            axes.push((Param::N, widths.iter().map(|&width| Const::Int(width.into())).collect()));
        }

        let pattern = table.name.as_ref().map_or(key.clone(), name);
        let condition = code(&table.condition)?;
        let mut instances = Vec::new();
        for bindings in combinations(&axes, &key.span)? {
            if condition.as_ref().map_or(Ok(true), |it| bindings.holds(it))? {
                let link_name = table.link_name.as_ref().map(|it| link_name(&name(it), &bindings)).transpose()?;
                instances.push(Instance {
                    link_name,
                    is_opt_in: unit.is_standard() && bindings.formats().next().is_some(),
                    is_hidden: table.internal,
                    ..instance(kind, &pattern, &signature, bindings)?
                });
            }
        }
        if instances.is_empty() {
            return Err(key.span.error(format!("no combination of types is left for `{}`", key.text)));
        }
        if !instances.iter().all(Instance::is_lanewise) {
            widths = vec![1];
        }

        let param = |text: &Text| {
            let names = || signature.params.iter().map(|it| &it.name.text);
            let unknown =
                || span(text.span()).error(format!("no parameter is named `{text}`")).suggest(text.get_ref(), names());
            names().position(|it| it == text.get_ref()).ok_or_else(unknown)
        };
        let always = table.scalars.as_deref().unwrap_or_default();
        let forms = [&Vec::new()]
            .into_iter()
            .chain(&table.scalar_forms)
            .map(|form| always.iter().chain(form).map(param).collect())
            .collect::<Result<_>>();
        let (scalar_forms, uniform) = (forms?, table.uniform.iter().map(param).collect::<Result<_>>()?);
        let named = |text: &Option<Text>| text.as_ref().map(param).transpose();
        let gang =
            table.gang.as_ref().map(|it| Ok(Gang { mask: named(&it.mask)?, index: named(&it.index)? })).transpose()?;
        let is_plain = |it: &Instance| {
            !it.is_lanewise()
                && it.result_alias.is_none()
                && it.declarators.iter().all(|it| *it == Declarator::default())
        };
        if gang.is_some() && !instances.iter().all(is_plain) {
            return Err(key.span.error("`gang` is for a signature of whole vectors, numbers and plain pointers"));
        }
        let is_of_floats = |it: &Instance| {
            it.is_lanewise()
                && !it.results.is_empty()
                && it.params.iter().chain(&it.results).all(|ty| ty.scalar.is_float() && *ty == it.params[0])
        };
        if table.libm && !instances.iter().all(is_of_floats) {
            return Err(key.span.error("`libm` is for a function whose arguments and results are floats of one type"));
        }
        let is_probed = table.probe.is_some() && table.reference.is_none() && instances[0].results.len() == 1;
        if kind == Kind::Builtin
            && !is_probed
            && instances.iter().flat_map(|it| &it.results).any(|it| it.pointer.is_some())
        {
            return Err(signature
                .result
                .span
                .error("a builtin that returns a pointer has a `probe`, no `reference` and no other result"));
        }
        let needs = code(&table.needs)?.map(|condition| Needs::new(condition, &instances[0].bindings));
        if let Some(text) = table.link_name.as_ref().filter(|_| instances[0].results.len() > 1) {
            return Err(span(text.span())
                .error("several results make an overload for each address space, which cannot share a `link_name`"));
        }
        let limit = |(text, &most): (&Text, &u32)| match param(text)? {
            at if instances.iter().all(|it| it.params[at].scalar.is_integer()) => Ok((at, most)),
            _ => Err(span(text.span()).error("`verified_up_to` is for parameters that are integers")),
        };
        let [monotone, in_crate] = [code(&table.monotone)?, code(&table.in_crate)?];
        for condition in monotone.iter().chain(&in_crate) {
            instances.iter().try_for_each(|it| it.bindings.holds(condition).map(drop))?;
        }
        let block = Block::new(table, &key, &signature, &instances)?;
        let contract = Contract {
            monotone,
            reference: code(&table.reference)?,
            formula_name: table.formula_name.clone(),
            domain: code(&table.domain)?,
            bound: Bound::new(kind, table, source, &instances)?,
            team: table.team,
            uniform,
            verified_up_to: table.verified_up_to.iter().map(limit).collect::<Result<_>>()?,
            probe: table.probe.as_ref().map(name),
        };
        let EntryTable { libm, on_demand, yields, .. } = *table;
        let is_foreign = table.opencl == Some(false);
        let interface =
            Interface { widths, scalar_forms, gang, block, in_crate, libm, is_foreign, needs, on_demand, yields };
        let (family, unit, doc, body) = (unit.stem.clone(), unit.clone(), table.doc.trim().into(), code(&table.body)?);
        let (stages, half, source) = (Stages::new(table, source)?, table.half, None);
        Ok(Self { kind, key, family, unit, doc, signature, instances, body, source, stages, half, interface, contract })
    }

    /// One way to start a kernel, whose code is this function.
    pub(crate) fn of_kernel(kernel: &KernelSource, function: syntax::Function, start: Start) -> Result<Self> {
        let key = Name { text: kernel.name.clone(), span: kernel.key.span.clone() };
        let instance = instance(Kind::Builtin, &key, &function.signature, Bindings::default())?;
        let gang = Some(Gang { mask: None, index: None });
        Ok(Self {
            kind: Kind::Kernel(start),
            family: kernel.unit.stem.clone(),
            unit: kernel.unit.clone(),
            doc: kernel.doc.clone(),
            signature: function.signature,
            instances: vec![Instance { link_name: Some(key.text.clone()), ..instance }],
            key,
            body: Some(function.body),
            source: None,
            stages: Stages::default(),
            half: Half::Native,
            interface: Interface { widths: vec![1], scalar_forms: vec![Vec::new()], gang, ..Interface::default() },
            contract: Contract { bound: Bound::of_tiers(), ..Contract::default() },
        })
    }
}

fn has_n_lanes(ty: &Expr) -> bool {
    match &ty.kind {
        ExprKind::VectorType(_, lanes) => lanes.as_name() == Some("N"),
        ExprKind::Tuple(parts) => parts.iter().any(has_n_lanes),
        ExprKind::PointerType { element, .. } => has_n_lanes(element),
        _ => false,
    }
}

/// A type, or a group of OpenCL's types, by name.
pub(crate) fn types_named(name: &str, span: &Span) -> Result<Vec<Scalar>> {
    let group = |member: fn(Scalar) -> bool| Ok(Scalar::VARIANTS.iter().copied().filter(|&it| member(it)).collect());
    match name {
        "signed" => group(Scalar::is_signed),
        "unsigned" => group(|it| it.is_integer() && !it.is_signed()),
        "integers" => group(Scalar::is_integer),
        "floats" => group(Scalar::is_float),
        _ => name.parse().map(|ty| vec![ty]).map_err(|_| {
            let types = Scalar::VARIANTS.iter().flat_map(|it| [it.to_string(), it.opencl().into()]);
            let types = types.chain(Scalar::stored_formats().map(|it| it.to_string()));
            let groups = ["signed", "unsigned", "integers", "floats"].map(String::from);
            let error = span.error(format!("unknown type `{name}`"));
            error
                .help("a type is named as in Rust (`f32`, `u8`) or OpenCL (`float`, `uchar`)")
                .suggest(name, types.chain(groups))
        }),
    }
}

/// The group `formats` has these: the floats, with those that the project adds.
fn axes(table: &EntryTable, source: &Arc<Source>, formats: &[Scalar]) -> Result<Vec<Axis>> {
    let span = |range| Span::new(source, range);
    let types = |name: &str, at| {
        let types = if name == "formats" { formats.into() } else { types_named(name, &span(at))? };
        Ok(Vec::from_iter(types.into_iter().map(Const::Type)))
    };
    let param = |name: &Text| match name.get_ref().as_str().into() {
        param @ (Param::D | Param::Other(_)) => Ok(param),
        _ => Err(span(name.span()).error(format!("`{name}` is set by a key of its own"))),
    };
    let word = |word: &Text| match is_identifier(word.get_ref()) {
        true => Ok(Const::Word(Word::new(word.get_ref()))),
        false => Err(span(word.span()).error("a word is an identifier")),
    };
    let mut axes = Vec::new();
    if let Some(listed) = &table.types {
        let groups = listed.get_ref().iter().map(|it| types(it.get_ref(), it.span()));
        axes.push((Param::T, groups.collect::<Result<Vec<_>>>()?.concat()));
    }
    for (name, listed) in &table.choices {
        axes.push((param(name)?, listed.iter().map(word).collect::<Result<_>>()?));
    }
    for (name, listed) in &table.with {
        let groups = listed.get_ref().iter().map(|value| match value.get_ref() {
            toml::Value::Integer(number @ 0..) => Ok(vec![Const::Int((*number).into())]),
            toml::Value::String(name) => {
                Const::named(name).map_or_else(|| types(name, value.span()), |it| Ok(vec![it]))
            }
            _ => Err(span(value.span()).error("expected a type, an address space or a count")),
        });
        axes.push((param(name)?, groups.collect::<Result<Vec<_>>>()?.concat()));
    }
    axes.extend(table.saturation.iter().map(|it| (Param::Saturation, it.iter().copied().map(Const::Bool).collect())));
    axes.extend(table.rounding.iter().map(|it| (Param::Rounding, it.iter().copied().map(Const::Rounding).collect())));
    Ok(axes)
}

fn combinations(axes: &[Axis], span: &Span) -> Result<Vec<Bindings>> {
    let mut all = vec![Bindings::default()];
    for (name, values) in axes {
        if all.len() * values.len() > limits::INSTANCES_PER_ENTRY {
            return Err(
                span.error(format!("an entry may expand to {} combinations at most", limits::INSTANCES_PER_ENTRY))
            );
        }
        let extend = |known: &Bindings, value: &Const| Bindings([&known.0[..], &[(*name, *value)]].concat());
        all = all.iter().flat_map(|known| values.iter().map(move |value| extend(known, value))).collect();
    }
    Ok(all)
}

fn instance(kind: Kind, pattern: &Name, signature: &Signature, bindings: Bindings) -> Result<Instance> {
    let one = |ty: &Expr| match bindings.declared(ty)? {
        Declared::One(one) => Ok(one),
        Declared::Wide(wide) => Err(ty.span.error(format!("only helper functions take or give a `{wide}`"))),
        Declared::Tuple(_) => Err(ty.span.error("only helper functions take or nest tuples")),
    };
    let params: Vec<_> = signature.params.iter().map(|it| one(&it.ty)).collect::<Result<_>>()?;
    let results: Vec<_> = match &signature.result.kind {
        ExprKind::Tuple(parts) => parts.iter().map(one).collect::<Result<_>>()?,
        _ => vec![one(&signature.result)?],
    };
    if kind == Kind::Builtin {
        if let Some(at) = params.iter().position(|it| it.scalar == Scalar::Bool) {
            return Err(signature.params[at]
                .ty
                .span
                .error("OpenCL has no vectors of `bool`, so a builtin cannot take one"));
        }
        if results.iter().skip(1).any(|it| it.scalar == Scalar::Bool) {
            return Err(signature.result.span.error("a builtin returns `bool` only as its first result"));
        }
    }
    let declarators: Vec<_> = signature.params.iter().map(|it| Declarator::of(&it.ty, &bindings)).collect();
    let result_alias = Declarator::of(&signature.result, &bindings).alias;
    let bare =
        signature.params.iter().map(|it| &it.ty).chain([&signature.result]).find(|ty| ty.as_name() == Some("void"));
    if let Some(ty) = bare {
        return Err(ty.span.error("only a pointer's element can be `void`"));
    }
    let name = PublicName::new(pattern, &bindings, kind)?;
    let types = signature.params.iter().map(|it| &it.ty).chain([&signature.result]);
    let is_size = types.map(|ty| ty.as_name() == Some("size_t")).collect();
    let (link_name, is_hidden, is_opt_in, symbols) = Default::default();
    Ok(Instance {
        name,
        bindings,
        params,
        results,
        declarators,
        result_alias,
        link_name,
        is_hidden,
        is_opt_in,
        symbols,
        is_size,
    })
}
