//! Checks bodies and specialises them: one IR function for each entry, set of types and tier.
//!
//! A body is checked by evaluating it. What is known while generating (types, capabilities, the tier,
//! `for` loops) is decided here; the rest becomes IR.

mod body;
mod call;
mod control;
mod element;
mod formula;
mod import;
mod operator;
mod overload;
mod parts;
mod quotient;
mod request;
mod rounded;
mod untyped;
mod value;
mod vector;

use crate::base::diagnostic::{Error, Result, Span};
use crate::base::limits;
use crate::base::types::{Language, Rounding, Scalar, Tier, Type};
use crate::ir::{self, Core, Form, Function, FunctionId, Program, Role, Traits};
use crate::model::constant::{Bindings, Const, Declared};
use crate::model::project::{Project, provides};
use crate::model::spec::{Effect, Half, Helper, HelperId, InstanceId, Kind, Request, Unit};
use crate::model::target::Variant;
use crate::passes::lower::{self, Lowered, Operation};
use crate::syntax::{Expr, Inlining, Signature};
use body::Checker;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Entry(InstanceId),
    Rounded(InstanceId),
    /// Its name, its bindings, and whether it is called inside `loose(…)`.
    Helper(HelperId, String, bool),
    Core(Core, Scalar, Scalar),
    Table(String, Scalar, Vec<u64>),
}

pub struct Specialiser<'a> {
    project: &'a Project,
    variant: Variant<'a>,
    /// The language whose rows apply. With `None`, every operation has its generic meaning.
    lowering: Option<Language>,
    /// Takes zeros for a constant that no lock file has.
    pub tolerate_missing_fits: bool,
    /// A row is passed over unless this accepts its forms.
    pub accepts: fn(&Form) -> bool,
    pub program: Program,
    /// Each request met.
    pub requests: Vec<Request>,
    /// The rows that have been chosen.
    pub rows_used: Vec<Span>,
    /// The tier is `None` for a function that is the same in all.
    done: HashMap<(Subject, Option<Language>, Option<Tier>), FunctionId>,
    in_progress: Vec<(Subject, Option<Language>, Tier)>,
    /// The work done for the outermost function in progress.
    steps: usize,
    /// The expressions that are being checked, one inside the other, in all those functions.
    depth: usize,
    /// For each function, its operations once all calls are inlined.
    sizes: Vec<usize>,
}

/// What the body of a function is checked against.
struct Header<'a> {
    name: String,
    bindings: Bindings,
    params: Vec<(String, Declared)>,
    result: Declared,
    unit: &'a Unit,
    tier: Tier,
    role: Role,
    /// It is called inside `loose(…)`.
    is_loose: bool,
}

enum Source<'a> {
    Body(&'a Expr),
    /// Calls this float instance on halves.
    Promoted(InstanceId, &'a Span),
    /// Makes the first instance correctly rounded, from the second, which is of doubles.
    Rounded(InstanceId, InstanceId, &'a Span),
    /// An exact builtin in the `rounded` tier.
    WithOneNan(Box<Self>),
    /// Calls the same primitive at the width of this form, on each of these ranges of lanes.
    Parts(&'a str, &'a Form, &'a [Range<u32>]),
}

impl<'a> Specialiser<'a> {
    pub fn new(project: &'a Project, variant: Variant<'a>, lowering: Option<Language>) -> Self {
        let (program, requests, rows_used, done, in_progress, steps, depth, sizes) = Default::default();
        Self {
            project,
            variant,
            lowering,
            tolerate_missing_fits: false,
            accepts: |_| true,
            program,
            requests,
            rows_used,
            done,
            in_progress,
            steps,
            depth,
            sizes,
        }
    }

    pub fn language(&self) -> Option<Language> {
        self.lowering
    }

    fn once(
        &mut self,
        subject: Subject,
        tier: Tier,
        at: &Span,
        make: impl FnOnce(&mut Self) -> Result<Function>,
    ) -> Result<FunctionId> {
        if let Some(&id) =
            [None, Some(tier)].iter().find_map(|&tier| self.done.get(&(subject.clone(), self.lowering, tier)))
        {
            return Ok(id);
        }
        let key = (subject, self.lowering, tier);
        if self.in_progress.contains(&key) {
            return Err(at
                .error("this call leads back to itself")
                .help("bodies cannot be recursive: use a `while` loop"));
        } else if self.in_progress.len() >= limits::CALL_DEPTH {
            return Err(at.error(format!("calls may nest {} deep at most", limits::CALL_DEPTH)));
        }
        if self.in_progress.is_empty() {
            self.steps = 0;
        }
        self.in_progress.push(key.clone());
        let function = make(self);
        self.in_progress.pop();
        let function = function?;
        let id = FunctionId(self.program.functions.len());
        let key = (key.0, key.1, function.traits.reads_tier.then_some(tier));
        self.program.functions.push(function);
        self.sizes.push(self.program.calls(id).iter().map(|(callee, _)| self.sizes[callee.0]).sum::<usize>().max(1));
        if self.sizes[id.0] > limits::STEPS_PER_FUNCTION {
            return Err(too_large(at));
        }
        self.done.insert(key, id);
        Ok(id)
    }

    /// An entry that is not `tiered` is the same in each tier, and calls `precise` functions, unless it is `rounded`.
    pub fn entry(&mut self, id: InstanceId, tier: Tier, at: &Span) -> Result<FunctionId> {
        let catalog = &self.project.catalog;
        let (entry, instance) = catalog.get(id);
        let (tier, variant) = (entry.bound.tier(&instance.bindings, tier), self.variant);
        let retyped = |ty| instance.retyped(ty, &entry.instances).map(|instance| InstanceId { instance, ..id });
        let is_rounded = tier == Tier::Rounded && entry.bound.is_rounded(&instance.bindings);
        let subject = if is_rounded { Subject::Rounded(id) } else { Subject::Entry(id) };
        let made = self.once(subject, tier, at, |this| {
            let role = if entry.kind == Kind::Builtin { Role::Builtin } else { Role::Operation };
            let header =
                Header::new(&entry.key.text, &entry.signature, instance.bindings.clone(), &entry.unit, tier, role)?;
            let own = |source| if is_rounded { Source::WithOneNan(Box::new(source)) } else { source };
            let mut function = match (role, &entry.body) {
                _ if is_rounded
                    && entry.bound.tiered
                    && let Some(wide) = retyped(Scalar::F64) =>
                {
                    this.check(&header, Source::Rounded(id, wide, &entry.key.span))?
                }
                _ if let Some(other) = catalog.override_of(id, variant) => {
                    this.check(&Header { unit: &other.unit, ..header }, own(Source::Body(&other.body)))?
                }
                (Role::Builtin, Some(body))
                    if let Some(language) = this.lowering
                        && !provides(variant, (entry, instance)) =>
                {
                    this.import(id, &header, body, language, at)?
                }
                (Role::Builtin, _)
                    if entry.half == Half::Promoted && instance.bindings.scalar("T") == Some(Scalar::F16) =>
                {
                    let wide = retyped(Scalar::F32)
                        .ok_or_else(|| entry.key.span.error("`half = \"promoted\"` needs `f32` among the types"))?;
                    this.check(&header, own(Source::Promoted(wide, &entry.key.span)))?
                }
                (_, Some(body)) if role == Role::Builtin || entry.inline => {
                    this.check(&header, own(Source::Body(body)))?
                }
                (_, body) => {
                    let generic = |this: &mut Self| match body {
                        // The body of an effect only tells the interpreter what it means.
                        _ if matches!(this.lowering, Some(Language::Clc | Language::Llvm))
                            && entry.effect != Effect::None =>
                        {
                            let name = &entry.key.text;
                            let error =
                                at.error(format!("{variant} has no row for `{name}`, which has no generic body"));
                            Err(error.help(format!("add `[[op.{name}]]` to a file in the target's folder")))
                        }
                        Some(body) => this.check(&header, Source::Body(body)),
                        None => Ok(header.function(ir::Body::Opaque, Traits::default())),
                    };
                    let mut function = this.operation(&instance.name.at(1), &header, 0, generic)?;
                    function.traits.effect = function.traits.effect.max(entry.effect);
                    function.traits.whole |= entry.effect != Effect::None;
                    function
                }
            };
            function.traits.reads_tier &= entry.bound.tiered || is_rounded;
            function.origin = Some(id);
            function.doc = entry.doc.lines().map(String::from).collect();
            Ok(function)
        });
        made.map_err(|error| error.note(|| format!("in `{}` for {variant}", instance.label())))
    }

    fn helper(
        &mut self,
        id: HelperId,
        bindings: Bindings,
        tier: Tier,
        is_loose: bool,
        at: &Span,
    ) -> Result<FunctionId> {
        let helper @ Helper { function: syntax, unit } = &self.project.catalog.helpers[id.0];
        self.once(Subject::Helper(id, bindings.to_string(), is_loose), tier, at, |this| {
            let header = Header::new(&helper.emitted_name(), &syntax.signature, bindings, unit, tier, Role::Helper)?;
            let header = Header { is_loose, ..header };
            let function = this.check(&header, Source::Body(&syntax.body))?;
            Ok(Function { doc: syntax.doc.clone(), inlining: syntax.inlining, ..function })
        })
    }

    /// A core operation on operands of type `ty` with a result of type `to`.
    pub fn core(&mut self, op: Core, ty: Scalar, to: Scalar, at: &Span) -> Result<FunctionId> {
        let unit = &self.project.core_unit;
        self.once(Subject::Core(op, ty, to), Tier::Precise, at, |this| {
            let mut bindings = vec![("T".into(), Const::Type(ty))];
            bindings.extend(matches!(op, Core::Cast | Core::Bitcast).then(|| ("D".into(), Const::Type(to))));
            let param = |&name: &&str| (name.into(), Declared::One(if name == "m" { Scalar::Bool } else { ty }.into()));
            let (params, result) = (op.param_names().iter().map(param).collect(), Declared::One(to.into()));
            let header = Header {
                name: op.to_string(),
                bindings: Bindings(bindings),
                params,
                result,
                unit,
                tier: Tier::Precise,
                role: Role::Operation,
                is_loose: false,
            };
            this.operation(&header.name, &header, 0, |_| Ok(header.function(ir::Body::Core(op), Traits::default())))
        })
    }

    /// The function that reads a table of `owner`, by a signed index of the size of an entry.
    fn table(
        &mut self,
        owner: &Header<'a>,
        name: String,
        ty: Scalar,
        entries: Vec<u64>,
        at: &Span,
    ) -> Result<FunctionId> {
        self.once(Subject::Table(name.clone(), ty, entries.clone()), Tier::Precise, at, |this| {
            let header = Header {
                name,
                bindings: Bindings(vec![("T".into(), Const::Type(ty))]),
                params: vec![("i".into(), Declared::One(ty.signed().into()))],
                result: Declared::One(ty.into()),
                role: Role::Operation,
                is_loose: false,
                ..*owner
            };
            let function = |_: &mut Self| Ok(header.function(ir::Body::Table(entries.clone()), Traits::default()));
            let function = this.operation(lower::LOOKUP, &header, entries.len(), function)?;
            // An index of one size can serve tables of several types.
            Ok(Function { name: format!("{}_{ty}", header.name), type_suffix: Vec::new(), ..function })
        })
    }

    /// Binds an operation to the target's row for it. An instruction keeps the generic body as its meaning.
    fn operation(
        &mut self,
        name: &str,
        header: &Header<'a>,
        entries: usize,
        generic: impl FnOnce(&mut Self) -> Result<Function>,
    ) -> Result<Function> {
        let Some(language) = self.lowering else { return generic(self) };
        let Function { params, results, .. } = &header.function(ir::Body::Opaque, Traits::default());

        match lower::lower(
            &Operation { name, bindings: &header.bindings, entries, params, results },
            self.variant,
            language,
        )? {
            Lowered::Generic => generic(self),
            Lowered::Instruction(forms) if !forms.iter().all(self.accepts) => self.unlowered(generic),
            Lowered::Expansion(row, body) => {
                self.rows_used.push(row.span.clone());
                self.check(header, Source::Body(body))
            }
            Lowered::Instruction(mut forms) => {
                if let Some(Const::Int(width)) = header.bindings.get("N") {
                    let (form, parts) = crate::emit::split(&forms, width as u32);
                    if form.lanes.is_some_and(|lanes| i128::from(lanes) != width) {
                        return self.check(header, Source::Parts(name, form, &parts));
                    }
                    forms = vec![Form { lanes: None, ..form.clone() }];
                }
                self.rows_used.extend(forms.iter().map(|form| form.row.clone()));
                self.unlowered(generic).map(|it| Function {
                    forms,
                    traits: Traits { branches: false, ..it.traits },
                    ..it
                })
            }
        }
    }

    fn unlowered(&mut self, generic: impl FnOnce(&mut Self) -> Result<Function>) -> Result<Function> {
        let language = self.lowering.take();
        let meaning = generic(self);
        self.lowering = language;
        meaning
    }

    fn check(&mut self, header: &Header<'a>, source: Source) -> Result<Function> {
        let (code, traits) = Checker::function(self, header, source)?;
        Ok(header.function(ir::Body::Code(code), traits))
    }
}

fn too_deep(at: &Span) -> Error {
    let most = limits::CHECKER_DEPTH;
    at.error(format!("with those of the functions that they call, expressions may nest {most} levels at most"))
}

fn too_large(at: &Span) -> Error {
    let message =
        format!("unrolled and inlined, a function may have {} expressions at most", limits::STEPS_PER_FUNCTION);
    at.error(message)
        .help("a `while` loop is not unrolled, and a result kept by `let` is computed once")
        .ending_the_run()
}

impl<'a> Header<'a> {
    fn new(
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
            role,
            is_loose: false,
        })
    }

    fn flat_params(&self) -> Vec<(String, Type)> {
        let flatten = |(name, declared): &(String, Declared)| match declared {
            Declared::One(ty) => vec![(name.clone(), *ty)],
            tuple => tuple.flatten().into_iter().enumerate().map(|(at, ty)| (format!("{name}{at}"), ty)).collect(),
        };
        self.params.iter().flat_map(flatten).collect()
    }

    fn function(&self, body: ir::Body, mut traits: Traits) -> Function {
        let (params, results) = (self.flat_params(), self.result.flatten());
        traits.whole |= params.is_empty() || params.iter().map(|(_, ty)| ty).chain(&results).any(|ty| !ty.is_scalar());

        // The first type goes last, and only where overloading cannot stand in for it.
        let first = self.bindings.0.iter().position(|(_, value)| matches!(value, Const::Type(ty) if *ty != Scalar::Bool && params.iter().any(|it| it.1.scalar == *ty)));
        let (mut name, mut type_suffix) = (self.name.clone(), Vec::new());
        if traits.reads_tier && self.tier != Tier::Precise {
            name += &format!("_{}", self.tier);
        }
        if self.is_loose {
            name += "_loose";
        }
        for (at, (generic, value)) in self.bindings.0.iter().enumerate() {
            match value {
                Const::Type(ty) if Some(at) == first => type_suffix.push(*ty),
                Const::Bool(false) | Const::Rounding(Rounding::Default) => {}
                Const::Bool(true) => name += &format!("_{}", generic.to_lowercase()),
                Const::Int(_) | Const::Float(_) => {
                    name += &format!("_{}{value}", generic.to_lowercase()).replace(['-', '.'], "_")
                }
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
            traits,
        }
    }
}
