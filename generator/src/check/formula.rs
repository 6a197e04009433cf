//! Makes the formula of a request stand alone, so that its text can be the key of its digits.

use super::body::Checker;
use crate::base::{Result, limits};
use crate::model::{Const, NamedNumber};
use crate::syntax::{Call, Expr, ExprKind};

/// `formula::f(a)` stands for the body of the helper `f`, read as a formula.
const NAMESPACE: &str = "formula";

#[derive(Clone, Copy)]
enum Place<'a> {
    /// With the names that the request leaves free.
    Request(&'a [&'a str]),
    /// The body of a named formula, with its arguments.
    Named(&'a [(&'a str, Expr)]),
}

impl<'a> Place<'a> {
    /// What a name stands for, unless it is a constant of the body.
    fn meaning(self, expr: &'a Expr) -> Result<Option<&'a Expr>> {
        match (expr.as_name(), self) {
            (None, _) => Ok(None),
            (Some("pi"), _) => Ok(Some(expr)),
            (Some(name), Self::Request(free)) => Ok(free.contains(&name).then_some(expr)),
            (Some(name), Self::Named(arguments)) => match arguments.iter().find(|it| it.0 == name) {
                Some((_, argument)) => Ok(Some(argument)),
                None if name.parse::<NamedNumber>().is_ok() => Ok(Some(expr)),
                None => Err(expr.span.error(format!("`{name}` is no parameter of this formula"))),
            },
        }
    }
}

impl Checker<'_, '_> {
    /// A formula with numbers in place of the body's constants. Only `free` and the named numbers stay names.
    pub fn formula(&mut self, expr: &Expr, free: &[&str]) -> Result<Expr> {
        self.formula_at(expr, Place::Request(free))
    }

    /// The decimal or the named number, with its sign, that an expression is or names.
    pub fn decimal(&self, expr: &Expr) -> Option<Expr> {
        match &expr.kind {
            ExprKind::Decimal(_) => Some(expr.clone()),
            ExprKind::Path(path) if self.named_number(path).is_some() => Some(expr.clone()),
            ExprKind::Neg(inner) => Some(match self.decimal(inner)? {
                Expr { kind: ExprKind::Neg(twice), .. } => *twice,
                size => Expr { kind: ExprKind::Neg(size.into()), span: expr.span.clone() },
            }),
            _ => self.scope.variables[self.variable(expr.as_name()?)?].decimal.as_deref().cloned(),
        }
    }

    fn formula_at(&mut self, expr: &Expr, place: Place) -> Result<Expr> {
        self.spend(1, &expr.span)?;
        let mut inner = |expr: &Expr| self.formula_at(expr, place).map(Box::new);
        let kind = match &expr.kind {
            _ if let Some(meaning) = place.meaning(expr)? => {
                let mut copy = meaning.clone();
                copy.visit_mut(&mut |_| self.spend(1, &expr.span))?;
                copy.kind
            }
            ExprKind::Call(call)
                if call.namespace.as_ref().is_some_and(|it| it.split("::").next() == Some(NAMESPACE)) =>
            {
                return self.named(call, place);
            }
            ExprKind::Neg(operand) => ExprKind::Neg(inner(operand)?),
            ExprKind::Not(operand) => ExprKind::Not(inner(operand)?),
            ExprKind::Binary(op, left, right) => ExprKind::Binary(*op, inner(left)?, inner(right)?),
            ExprKind::Call(call) if call.namespace.is_none() => {
                let args = call.args.iter().map(|arg| inner(arg).map(|it| *it)).collect::<Result<_>>()?;
                let named = |ty: &Expr| {
                    Ok(Expr {
                        kind: ExprKind::Path(vec![self.scope.bindings.element(ty)?.to_string()]),
                        span: ty.span.clone(),
                    })
                };
                ExprKind::Call(Call {
                    name: self.specialiser.project.catalog.formula_name(&call.name).into(),
                    args,
                    generics: call.generics.iter().map(named).collect::<Result<_>>()?,
                    ..call.clone()
                })
            }
            ExprKind::Block(..) => {
                return Err(expr.span.error("the formula of a request is one expression, without `let`"));
            }
            ExprKind::If(condition, then, Some(otherwise)) => match self.scope.bindings.holds(condition) {
                Ok(known) => return self.formula_at(if known { then } else { otherwise }, place),
                Err(_) => ExprKind::If(
                    self.formula_at(condition, place)?.into(),
                    self.formula_at(then, place)?.into(),
                    Some(self.formula_at(otherwise, place)?.into()),
                ),
            },
            _ if let Some(decimal) = self.decimal(expr) => decimal.kind,
            _ => match self.expr(expr).and_then(|val| Ok((val.real_constant()?, val)))? {
                (Some(Const::Int(value)), _) => ExprKind::Int(value),
                (Some(Const::Float(value)), _) => ExprKind::Float(value),
                (Some(Const::Bool(value)), _) => ExprKind::Bool(value),
                (_, other) => {
                    return Err(expr.span.error(format!(
                        "a formula can use only literals and their sums, not {}",
                        self.describe(&other)
                    )));
                }
            },
        };
        Ok(Expr { kind, span: expr.span.clone() })
    }

    /// A named formula uses no other, so none can recur. Short arguments bound the depth of the result.
    fn named(&mut self, call: &Call, place: Place) -> Result<Expr> {
        let (catalog, at) = (&self.specialiser.project.catalog, &call.name_span);
        let Place::Request(free) = place else {
            return Err(at.error("the body of a named formula cannot use another"));
        };
        let unknown =
            || at.error(format!("no helper is named `{}`", call.name)).suggest(&call.name, catalog.helper_names.keys());
        let module = call.namespace.as_ref().and_then(|it| Some(it.split_once("::")?.1));
        let function = &catalog.helpers[catalog.helper(call, module, self.scope.unit)?.ok_or_else(unknown)?.0].function;
        let params = &function.signature.params;
        if params.len() != call.args.len() {
            return Err(at.error(format!("`{}` takes {} arguments, not {}", call.name, params.len(), call.args.len())));
        }
        let mut values = call.args.iter().map(|it| self.formula(it, free)).collect::<Result<Vec<_>>>()?;
        for (value, argument) in values.iter_mut().zip(&call.args) {
            let (mut parts, most) = (0.., limits::NESTING);
            let too_long =
                || argument.span.error(format!("an argument of a named formula may have {most} parts at most"));
            value.visit_mut(&mut |_| parts.next().filter(|&at| at < most).map(drop).ok_or_else(too_long))?;
        }
        let arguments = Vec::from_iter(params.iter().map(|it| it.name.text.as_str()).zip(values));
        self.formula_at(&function.body, Place::Named(&arguments))
    }
}
