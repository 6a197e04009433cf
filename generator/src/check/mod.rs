//! Checks bodies and specialises them: one IR function for each entry, set of types and tier.
//!
//! A body is checked by evaluating it. What is known while generating (types, capabilities, the tier, `for` loops) is
//! decided here, and the rest becomes IR. The checker knows no language, no row and no tier's method: an operation
//! keeps its generic meaning, and a form that is derived from another is only declared. The passes go on from there.

mod body;
mod call;
mod choice;
mod control;
mod element;
mod formula;
mod header;
mod operator;
mod overload;
mod polynomial;
mod quotient;
mod request;
mod stage;
mod untyped;
mod value;
mod vector;
mod wide;

pub use body::Checker;
pub use header::{Arithmetic, Header};
pub use value::Val;

use crate::base::{Error, Errors, Result, Scalar, Span, Tier, limits};
use crate::ir::{Body, Choice, Core, Export, Function, FunctionId, Program, Role, Stage, Traits};
use crate::model::{
    Bindings, Const, Declared, Definition, Effect, Helper, HelperId, InstanceId, Param, Project, Request, Tuned,
    Variant,
};
use std::collections::HashMap;
use std::rc::Rc;

/// What a function is made of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Entry(InstanceId),
    /// The form that an entry has of its own in the `rounded` tier.
    Rounded(InstanceId),
    /// Of an entry's form in doubles.
    Stage(InstanceId, Stage),
    /// The cold path of such a form in the `rounded` tier.
    Fallback(InstanceId),
    /// With its bindings.
    Helper(HelperId, String, Arithmetic),
    Core(Core, Scalar, Scalar),
    Table(String, Scalar, Vec<u64>),
}

/// What a pass needs to give a function another body.
pub struct Declaration<'a> {
    pub subject: Subject,
    pub header: Header<'a>,
    /// The first call of it.
    pub at: Span,
}

pub struct Specialiser<'a> {
    pub project: &'a Project,
    pub variant: Variant<'a>,
    /// Takes zeros for a constant that no lock file has.
    pub tolerate_missing_fits: bool,
    pub program: Program,
    /// One for each function of the program.
    pub declarations: Vec<Rc<Declaration<'a>>>,
    /// Each request met.
    pub requests: Vec<Request>,
    /// The tier is `None` for a function that is the same in all. Those of one key differ in their choices.
    done: HashMap<(Subject, Option<Tier>), Vec<FunctionId>>,
    in_progress: Vec<(Subject, Tier)>,
    /// The work done for the outermost function in progress.
    steps: usize,
    /// The expressions that are being checked, one inside the other, in all those functions.
    depth: usize,
}

impl<'a> Specialiser<'a> {
    pub fn new(project: &'a Project, variant: Variant<'a>) -> Self {
        let (tolerate_missing_fits, program, declarations, requests, done, in_progress, steps, depth) =
            Default::default();
        Self {
            project,
            variant,
            tolerate_missing_fits,
            program,
            declarations,
            requests,
            done,
            in_progress,
            steps,
            depth,
        }
    }

    /// Checks each of the entries in each tier, and reports the mistakes of all.
    pub fn exports(&mut self, chosen: &[InstanceId], tiers: &[Tier]) -> Result<Vec<Export>> {
        let cases = tiers.iter().flat_map(|&tier| chosen.iter().map(move |&id| (id, tier)));
        Errors::collect(cases.map(|(id, tier)| {
            let function = self.entry(id, tier, &self.project.catalog.entries[id.entry].key.span)?;
            Ok(Export { id, tier, function })
        }))
    }

    fn once(
        &mut self,
        subject: Subject,
        tier: Tier,
        at: &Span,
        make: impl FnOnce(&mut Self) -> Result<(Header<'a>, Function)>,
    ) -> Result<FunctionId> {
        self.once_for_choices(subject, tier, None, at, make)
    }

    fn once_for_choices(
        &mut self,
        subject: Subject,
        tier: Tier,
        tuned: Option<&Tuned>,
        at: &Span,
        make: impl FnOnce(&mut Self) -> Result<(Header<'a>, Function)>,
    ) -> Result<FunctionId> {
        let is_as_tuned =
            |it: &Choice| it.taken == *tuned.and_then(|all| all.choices.get(&it.name)).unwrap_or(&it.alternatives[0]);
        let fits = |id: &FunctionId| self.program[*id].choices.iter().all(is_as_tuned);
        let known = |tier| self.done.get(&(subject.clone(), tier))?.iter().copied().find(fits);
        if let Some(id) = known(None).filter(|&id| !self.program[id].traits.differs_in(tier)).or(known(Some(tier))) {
            return Ok(id);
        }
        let key = (subject, tier);
        check_call_depth(&self.in_progress, &key, at)?;
        self.in_progress.push(key.clone());
        let made = make(self);
        self.in_progress.pop();
        let ((header, function), subject, id) = (made?, key.0, FunctionId(self.program.functions.len()));
        self.done.entry((subject.clone(), function.traits.differs_in(tier).then_some(tier))).or_default().push(id);
        self.declarations.push(Declaration { subject, header, at: at.clone() }.into());
        self.program.functions.push(function);
        Ok(id)
    }

    /// An entry that is not `tiered` is the same in `precise` and `fast`, and calls `precise` functions there.
    pub fn entry(&mut self, id: InstanceId, tier: Tier, at: &Span) -> Result<FunctionId> {
        let (catalog, variant) = (&self.project.catalog, self.variant);
        let (entry, instance) = catalog.get(id);
        let (bound, bindings) = (&entry.contract.bound, &instance.bindings);
        let tier = bound.tier(bindings, tier);
        let arithmetic = match tier {
            Tier::Rounded if bound.is_reproducible(bindings) => Arithmetic::Reproducible,
            Tier::Rounded if !bound.is_inexact(bindings) => Arithmetic::Exact,
            _ => Arithmetic::Native,
        };
        let is_rounded = tier == Tier::Rounded && (bound.is_rounded(bindings) || bound.is_reproducible(bindings));
        // The bits of the `rounded` tier depend on no choice.
        let tuned_in =
            |tier| catalog.tuned(id, variant, tier).filter(|it| tier != Tier::Rounded && !it.choices.is_empty());
        let (subject, tuned) = (if is_rounded { Subject::Rounded(id) } else { Subject::Entry(id) }, tuned_in(tier));
        let made = self.once_for_choices(subject, tier, tuned, at, |this| {
            let role = if !entry.kind.is_primitive() { Role::Builtin } else { Role::Operation };
            let definition = catalog.definition(id, variant)?;
            let unit = match definition {
                Definition::Body(_, unit) if !(is_rounded && bound.tiered && bound.is_rounded(bindings)) => unit,
                _ => &entry.unit,
            };
            let header = Header::new(&entry.key.text, &entry.signature, bindings.clone(), unit, tier, role)?;
            let header = Header { arithmetic, tuned, ..header };
            let is_tuned_by_tier = tuned_in(Tier::Precise) != tuned_in(Tier::Fast);
            let mut function = match definition {
                _ if is_rounded => header.function(Body::Declared, Traits { calls_rounded: true, ..Traits::default() }),
                Definition::Body(body, _) => this.define(&header, |checker| {
                    checker.traits.reads_tier = is_tuned_by_tier;
                    checker.body(body)
                })?,
                Definition::Promoted(wide) => {
                    let wide = this.entry(wide, tier, &entry.key.span)?;
                    header.function(Body::Declared, this.program[wide].traits)
                }
                Definition::Effect => header.function(Body::Opaque, Traits::default()),
            };
            function.traits.effect = function.traits.effect.max(entry.kind.effect());
            function.traits.whole |= entry.kind.effect() != Effect::None;
            function.traits.reads_tier &= bound.tiered;
            function.traits.calls_rounded &= bound.tiered || is_rounded;
            let doc = entry.doc.lines().map(String::from).collect();
            Ok((header, Function { origin: Some(id), doc, ..function }))
        });
        made.map_err(|error| self.in_entry(error, id))
    }

    /// Says for which types and variant a mistake shows.
    pub fn in_entry(&self, error: Error, id: InstanceId) -> Error {
        error.note(|| format!("in `{}` for {}", self.project.catalog.get(id).1.label(), self.variant))
    }

    fn helper(
        &mut self,
        id: HelperId,
        bindings: Bindings,
        (tier, arithmetic): (Tier, Arithmetic),
        tuned: Option<&'a Tuned>,
        at: &Span,
    ) -> Result<FunctionId> {
        if arithmetic == Arithmetic::Exact {
            let precise = self.helper(id, bindings.clone(), Default::default(), tuned, at)?;
            if !self.program[precise].traits.reads_tier {
                return Ok(precise);
            }
        }
        let helper @ Helper { function: syntax, unit } = &self.project.catalog.helpers[id.0];
        self.once_for_choices(Subject::Helper(id, bindings.to_string(), arithmetic), tier, tuned, at, |this| {
            let header = Header::new(&helper.emitted_name(), &syntax.signature, bindings, unit, tier, Role::Helper)?;
            let header = Header { arithmetic, tuned, ..header };
            let function = this.define(&header, |checker| checker.body(&syntax.body))?;
            let emulates = syntax.emulates.as_ref().map(|name| call::core_named(&name.text, &name.span)).transpose()?;
            Ok((header, Function { doc: syntax.doc.clone(), inlining: syntax.inlining, emulates, ..function }))
        })
    }

    /// A core operation on operands of type `ty` with a result of type `to`.
    pub fn core(&mut self, op: Core, ty: Scalar, to: Scalar, at: &Span) -> Result<FunctionId> {
        self.once(Subject::Core(op, ty, to), Tier::Precise, at, |this| {
            let mut bindings = vec![(Param::T, Const::Type(ty))];
            bindings.extend(matches!(op, Core::Cast | Core::Bitcast).then_some((Param::D, Const::Type(to))));
            let param = |&name: &&str| (name.into(), Declared::One(if name == "m" { Scalar::Bool } else { ty }.into()));
            let header = Header {
                name: op.to_string(),
                bindings: Bindings(bindings),
                params: op.param_names().iter().map(param).collect(),
                result: Declared::One(to.into()),
                unit: &this.project.core_unit,
                tier: Tier::Precise,
                arithmetic: Arithmetic::Native,
                role: Role::Operation,
                tuned: None,
            };
            let function = header.function(Body::Core(op), Traits::default());
            Ok((header, function))
        })
    }

    /// The function that reads a table of `owner`, by a signed index of the size of an entry.
    pub fn table(
        &mut self,
        owner: &Header<'a>,
        label: &str,
        ty: Scalar,
        entries: Vec<u64>,
        at: &Span,
    ) -> Result<FunctionId> {
        let name = format!("{}_{label}", owner.name);
        self.once(Subject::Table(name.clone(), ty, entries.clone()), Tier::Precise, at, |_| {
            let header = Header {
                name,
                bindings: Bindings(vec![(Param::T, Const::Type(ty))]),
                params: vec![("i".into(), Declared::One(ty.signed().into()))],
                result: Declared::One(ty.into()),
                role: Role::Operation,
                ..*owner
            };
            // An index of one size can serve tables of several types.
            let function = header.function(Body::Table(entries), Traits::default());
            let (name, indexed_in) = (format!("{}_{ty}", header.name), Some(owner.name.clone()));
            let function = Function { name, type_suffix: Vec::new(), indexed_in, ..function };
            Ok((header, function))
        })
    }

    /// A function of this header. `body` gives its value, and the place to blame for that.
    pub fn define(
        &mut self,
        header: &Header<'a>,
        body: impl FnOnce(&mut Checker<'_, 'a>) -> Result<(Val, Span)>,
    ) -> Result<Function> {
        if self.depth == 0 {
            self.steps = 0;
        }
        let mut checker = Checker::new(self, header);
        let (val, at) = body(&mut checker)?;
        checker.finish(&val, &at)
    }
}

/// Refuses a call of `callee` from inside `callers` that is recursive, or too deep.
pub fn check_call_depth<T: PartialEq>(callers: &[T], callee: &T, at: &Span) -> Result<()> {
    if callers.contains(callee) {
        Err(at.error("this call leads back to itself").help("bodies cannot be recursive: use a `while` loop"))
    } else if callers.len() >= limits::CALL_DEPTH {
        Err(at.error(format!("calls may nest {} deep at most", limits::CALL_DEPTH)))
    } else {
        Ok(())
    }
}

fn too_deep(at: &Span) -> Error {
    let most = limits::CHECKER_DEPTH;
    at.error(format!("with those of the functions that they call, expressions may nest {most} levels at most"))
}

pub fn too_large(at: &Span) -> Error {
    let message =
        format!("unrolled and inlined, a function may have {} expressions at most", limits::STEPS_PER_FUNCTION);
    at.error(message)
        .help("a `while` loop is not unrolled, and a result kept by `let` is computed once")
        .ending_the_run()
}
