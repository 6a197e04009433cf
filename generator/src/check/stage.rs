//! Checks the `estimate` and the `accurate` body of an entry. Each is a function of its arguments as doubles.

use super::body::{Checker, result_span};
use super::value::Val;
use super::wide::is_surely_exact;
use super::{Header, Specialiser, Subject};
use crate::base::{Result, Scalar, Span, Tier, Type, Wide};
use crate::ir::{Body, Function, FunctionId, Role, Stage, Traits};
use crate::model::{Declared, Entry, Instance, InstanceId};
use crate::syntax::{BinaryOp::*, Expr, ExprKind, Inlining, Macro, Stmt};

/// What a stage gives in place of the results of an instance.
fn declared(stage: Stage, instance: &Instance) -> Declared {
    let double = || Declared::One(Scalar::F64.into());
    let one = |ty: &Type| match stage {
        _ if !ty.scalar.is_float() => Declared::One(*ty),
        Stage::Estimate => Declared::Tuple(vec![Declared::Wide(Wide::DoubleDouble), double(), double()]),
        Stage::Accurate => Declared::Wide(Wide::BigFloat),
    };
    match &instance.results[..] {
        [only] => one(only),
        several => Declared::Tuple(several.iter().map(one).collect()),
    }
}

/// The reference of an entry as a body on `BigFloat`s, which requests each constant that a double would round.
fn reference_as_body(entry: &Entry) -> Result<Expr> {
    let mut body = entry.contract.reference.clone().expect("a rounded entry has a reference");
    let mut variables = Vec::from_iter(entry.signature.params.iter().map(|it| it.name.text.clone()));
    let mut constants = Vec::new();
    body.visit_mut(&mut |part| {
        let may_be_rounded = match &part.kind {
            ExprKind::Block(stmts, _) => {
                let patterns =
                    stmts.iter().filter_map(|it| if let Stmt::Let { pattern, .. } = it { Some(pattern) } else { None });
                variables.extend(patterns.flat_map(|it| it.names()).map(|it| it.text.clone()));
                false
            }
            ExprKind::Float(value) => !is_surely_exact(*value),
            ExprKind::Path(path) => ["pi", "tau", "e", "MAX", "MIN"].contains(&path[path.len() - 1].as_str()),
            ExprKind::Decimal(_) | ExprKind::Call(_) | ExprKind::Binary(Add | Sub | Mul | Div | Rem, ..) => true,
            _ => false,
        };
        if may_be_rounded && !part.mentions(&|name| variables.iter().any(|it| it == name)) {
            // An empty path holds its place, so that its parts are not visited.
            constants.push(part.clone());
            part.kind = ExprKind::Path(Vec::new());
        }
        Ok(())
    })?;
    let mut constants = constants.into_iter();
    body.visit_mut(&mut |part| {
        if matches!(&part.kind, ExprKind::Path(path) if path.is_empty())
            && let Some(constant) = constants.next()
        {
            let at = |kind| Box::new(Expr { kind, span: part.span.clone() });
            let request =
                Macro { name: "real".into(), subject: constant.into(), ranges: Vec::new(), options: Vec::new() };
            part.kind =
                ExprKind::Cast(at(ExprKind::Macro(request)), at(ExprKind::Path(vec![Wide::BigFloat.to_string()])));
        }
        Ok(())
    })?;
    Ok(body)
}

impl<'a> Specialiser<'a> {
    fn part_of(&self, id: InstanceId, part: &str) -> Result<Header<'a>> {
        let (entry, instance) = self.project.catalog.get(id);
        let name = format!("{}_{part}", entry.key.text);
        Header::new(&name, &entry.signature, instance.bindings.clone(), &entry.unit, Tier::Precise, Role::Helper)
    }

    /// Of an instance in doubles. An estimate must be among its entry's stages.
    pub fn stage(&mut self, id: InstanceId, stage: Stage, at: &Span) -> Result<FunctionId> {
        let (entry, instance) = self.project.catalog.get(id);
        self.once(Subject::Stage(id, stage), Tier::Precise, at, |this| {
            let header = Header { result: declared(stage, instance), ..this.part_of(id, &stage.to_string())? };
            let function = this.define(&header, |checker| match (stage, &entry.stages.estimate) {
                (Stage::Estimate, Some(body)) => checker.body(body),
                _ => {
                    let variables = checker.scope.variables.clone();
                    let args = variables
                        .iter()
                        .map(|it| checker.widened(&it.val, Wide::BigFloat, at).map(|big| checker.name(big, &it.name)));
                    let args = args.collect::<Result<_>>()?;
                    Ok((checker.accurate_value(id, args, at)?, at.clone()))
                }
            })?;
            let inlining = if stage == Stage::Accurate { Inlining::Never } else { Inlining::Always };
            let traits = Traits { reads_tier: false, calls_rounded: false, ..function.traits };
            Ok((header, Function { stage: Some(stage), inlining, traits, ..function }))
        })
    }

    /// Declares the cold path of an instance in doubles, or of a float's `shortcut`, which a pass defines.
    pub fn fallback(&mut self, id: InstanceId, at: &Span) -> Result<FunctionId> {
        self.once(Subject::Fallback(id), Tier::Precise, at, |this| {
            let header = this.part_of(id, "fallback")?;
            let function = Function { inlining: Inlining::Cold, ..header.function(Body::Declared, Traits::default()) };
            Ok((header, function))
        })
    }
}

impl Checker<'_, '_> {
    /// Calls a stage, and gives its value for each result.
    pub fn call_stage(&mut self, id: InstanceId, stage: Stage, args: &[Val], at: &Span) -> Result<Vec<Val>> {
        let (function, instance) = (self.specialiser.stage(id, stage, at)?, self.specialiser.project.catalog.get(id).1);
        let val = self.call_function(function, args, &declared(stage, instance), at)?;
        Ok(match self.name(val, &stage.to_string()) {
            Val::Tuple(parts) if instance.results.len() > 1 => parts,
            only => vec![only],
        })
    }

    /// The accurate body of an instance in doubles, at arguments that are `BigFloat`s.
    pub(super) fn accurate_value(&mut self, id: InstanceId, args: Vec<Val>, at: &Span) -> Result<Val> {
        let (entry, instance) = self.specialiser.project.catalog.get(id);
        let body = entry.stages.accurate.clone().map_or_else(|| reference_as_body(entry), Ok)?;
        let val = self.inline(&entry.signature, &body, instance.bindings.clone(), &entry.unit, args, at);
        let val = val.map_err(|error| {
            error.note(|| format!("to round `{}` correctly, this is evaluated on `BigFloat`s", entry.key.text))
        })?;
        let (declared, at) = (declared(Stage::Accurate, instance), result_span(&body));
        let val = match (val, &declared) {
            (Val::Tuple(parts), Declared::Tuple(types)) if parts.len() == types.len() => {
                let part = |(part, ty): (Val, &Declared)| match ty {
                    Declared::One(ty) => self.cast(part, ty.scalar, at),
                    _ => Ok(part),
                };
                Val::Tuple(parts.into_iter().zip(types).map(part).collect::<Result<_>>()?)
            }
            (val, _) => val,
        };
        Ok(Val::from_flat(&declared, &mut self.conform(&val, &declared, at)?.into_iter()))
    }
}
