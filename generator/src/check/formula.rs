//! Makes the formula of a request stand alone, so that its text can be the key of its digits.

use super::body::Checker;
use crate::base::{Result, Span, limits};
use crate::model::{Const, NamedNumber};
use crate::syntax::{Call, Expr, ExprKind, Macro, Name, Pattern, Range, Stmt};

/// `formula::f(a)` stands for the body of the helper `f`, read as a formula.
const NAMESPACE: &str = "formula";
/// The macros of formulas. Any other is a request, whose answer is no constant of the body.
const MACROS: [&str; 3] = ["vector", "series", "solve"];

/// The names that a part of a formula sees.
#[derive(Clone, Default)]
struct Scope {
    /// What the variables of the request and of its `let`s stand for, or the parameters of a named formula.
    names: Vec<(String, Expr)>,
    /// The variables of the whole result that are in scope here, which a new one must not hide.
    taken: Vec<String>,
    /// How many named formulas this is inside.
    depth: usize,
}

fn variable(name: &str, at: &Span) -> Expr {
    Expr { kind: ExprKind::Path(vec![name.into()]), span: at.clone() }
}

impl Scope {
    /// What a name stands for, unless it is a constant of the body.
    fn meaning<'a>(&'a self, expr: &'a Expr) -> Result<Option<&'a Expr>> {
        let Some(name) = expr.as_name() else { return Ok(None) };
        match self.names.iter().rfind(|it| it.0 == name) {
            Some((_, meaning)) => Ok(Some(meaning)),
            None if name == "pi" || self.depth > 0 && name.parse::<NamedNumber>().is_ok() => Ok(Some(expr)),
            None if self.depth > 0 => Err(expr.span.error(format!("`{name}` is no parameter of this formula"))),
            None => Ok(None),
        }
    }

    /// Gives the name that a new variable has in the result.
    fn define(&mut self, Name { text, span }: &Name) -> Name {
        let mut own = text.clone();
        while self.taken.contains(&own) || own.parse::<NamedNumber>().is_ok() {
            own.push('_');
        }
        self.names.push((text.clone(), variable(&own, span)));
        self.taken.push(own.clone());
        Name { text: own, span: span.clone() }
    }

    fn pattern(&mut self, pattern: &Pattern) -> Pattern {
        match pattern {
            Pattern::Ignore => Pattern::Ignore,
            Pattern::Name { name, .. } => Pattern::Name { name: self.define(name), mutable: false },
            Pattern::Tuple(parts, at) => Pattern::Tuple(parts.iter().map(|it| self.pattern(it)).collect(), at.clone()),
        }
    }

    fn is_read_by(&self, expr: &Expr) -> bool {
        expr.mentions(&|name| self.names.iter().any(|it| it.0 == name))
    }
}

impl Checker<'_, '_> {
    /// A formula with numbers in place of the body's constants. Only `free`, its own variables and the named numbers
    /// stay names.
    pub fn formula(&mut self, expr: &Expr, free: &[&str]) -> Result<Expr> {
        let names = free.iter().map(|&name| (name.into(), variable(name, &expr.span))).collect();
        self.formula_in(expr, &Scope { names, taken: free.iter().map(|&it| it.into()).collect(), depth: 0 })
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

    fn formula_in(&mut self, expr: &Expr, scope: &Scope) -> Result<Expr> {
        self.spend(1, &expr.span)?;
        let mut inner = |expr: &Expr| self.formula_in(expr, scope).map(Box::new);
        let kind = match &expr.kind {
            _ if let Some(meaning) = scope.meaning(expr)? => {
                let mut copy = meaning.clone();
                copy.visit_mut(&mut |_| self.spend(1, &expr.span))?;
                copy.kind
            }
            ExprKind::Call(call)
                if call.namespace.as_ref().is_some_and(|it| it.split("::").next() == Some(NAMESPACE)) =>
            {
                return self.named(call, scope);
            }
            ExprKind::Neg(operand) => ExprKind::Neg(inner(operand)?),
            ExprKind::Not(operand) => ExprKind::Not(inner(operand)?),
            ExprKind::Binary(op, left, right) => ExprKind::Binary(*op, inner(left)?, inner(right)?),
            ExprKind::Call(call) if call.namespace.is_none() => ExprKind::Call(Call {
                args: call.args.iter().map(|arg| inner(arg).map(|it| *it)).collect::<Result<_>>()?,
                name: self.specialiser.project.catalog.formula_name(&call.name).into(),
                generics: call.generics.iter().map(|ty| self.named_type(ty)).collect::<Result<_>>()?,
                ..call.clone()
            }),
            ExprKind::Cast(operand, ty) if scope.is_read_by(operand) => {
                ExprKind::Cast(inner(operand)?, self.named_type(ty)?.into())
            }
            ExprKind::Tuple(parts) => {
                ExprKind::Tuple(parts.iter().map(|part| inner(part).map(|it| *it)).collect::<Result<_>>()?)
            }
            ExprKind::Field(base, field) if scope.is_read_by(expr) => ExprKind::Field(inner(base)?, *field),
            ExprKind::Index(base, index) if scope.is_read_by(expr) => ExprKind::Index(inner(base)?, inner(index)?),
            ExprKind::Macro(call) if MACROS.contains(&call.name.as_str()) => ExprKind::Macro(self.ranged(call, scope)?),
            ExprKind::Block(stmts, Some(tail)) => self.block(stmts, tail, scope.clone())?,
            ExprKind::If(condition, then, Some(otherwise)) => match self.scope.bindings.holds(condition) {
                Ok(known) if !scope.is_read_by(condition) => {
                    return self.formula_in(if known { then } else { otherwise }, scope);
                }
                _ => {
                    let [condition, then, otherwise] =
                        [condition, then, otherwise].map(|it| self.formula_in(it, scope));
                    ExprKind::If(condition?.into(), then?.into(), Some(otherwise?.into()))
                }
            },
            _ if let Some(decimal) = self.decimal(expr) => decimal.kind,
            _ => match self.expr(expr).and_then(|val| Ok((val.real_constant()?, val)))? {
                (Some(Const::Int(value)), _) => ExprKind::Int(value),
                (Some(Const::Float(value)), _) => ExprKind::Float(value),
                (Some(Const::Bool(value)), _) => ExprKind::Bool(value),
                (Some(Const::Word(word)), _) => ExprKind::Path(vec!["word".into(), word.to_string()]),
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

    fn named_type(&self, ty: &Expr) -> Result<Expr> {
        Ok(variable(&self.scope.bindings.element(ty)?.to_string(), &ty.span))
    }

    fn block(&mut self, stmts: &[Stmt], tail: &Expr, mut scope: Scope) -> Result<ExprKind> {
        let mut lets = Vec::new();
        for stmt in stmts.iter().filter(|it| !matches!(it, Stmt::Comment(_))) {
            let Stmt::Let { pattern, value, .. } = stmt else {
                return Err(tail.span.error("in the formula of a request, only `let` can come before this"));
            };
            self.spend(scope.names.len(), &value.span)?;
            let value = self.formula_in(value, &scope)?;
            lets.push(Stmt::Let { pattern: scope.pattern(pattern), ty: None, value });
        }
        let tail = self.formula_in(tail, &scope)?;
        Ok(if lets.is_empty() { tail.kind } else { ExprKind::Block(lets, Some(tail.into())) })
    }

    fn ranged(&mut self, call: &Macro, outer: &Scope) -> Result<Macro> {
        let (mut scope, mut ranges) = (outer.clone(), Vec::new());
        for Range { variable, start, end } in &call.ranges {
            let (start, end) = (self.formula_in(start, outer)?, self.formula_in(end, outer)?);
            ranges.push(Range { variable: scope.define(variable), start, end });
        }
        Ok(Macro { subject: self.formula_in(&call.subject, &scope)?.into(), ranges, ..call.clone() })
    }

    /// Few levels and short arguments bound the depth of the result.
    fn named(&mut self, call: &Call, scope: &Scope) -> Result<Expr> {
        let (catalog, at) = (&self.specialiser.project.catalog, &call.name_span);
        if scope.depth == limits::NAMED_FORMULAS {
            return Err(at.error(format!("named formulas may nest {} deep at most", limits::NAMED_FORMULAS)));
        }
        let unknown =
            || at.error(format!("no helper is named `{}`", call.name)).suggest(&call.name, catalog.helper_names.keys());
        let module = call.namespace.as_ref().and_then(|it| Some(it.split_once("::")?.1));
        let helper = &catalog.helpers[catalog.helper(call, module, self.scope.unit)?.ok_or_else(unknown)?.0];
        let params = &helper.function.signature.params;
        if params.len() != call.args.len() {
            return Err(at.error(format!("`{}` takes {} arguments, not {}", call.name, params.len(), call.args.len())));
        }
        let mut values = call.args.iter().map(|it| self.formula_in(it, scope)).collect::<Result<Vec<_>>>()?;
        for (value, argument) in values.iter_mut().zip(&call.args) {
            let (mut parts, most) = (0.., limits::NESTING);
            let too_long =
                || argument.span.error(format!("an argument of a named formula may have {most} parts at most"));
            value.visit_mut(&mut |_| parts.next().filter(|&at| at < most).map(drop).ok_or_else(too_long))?;
        }
        let names = params.iter().map(|it| it.name.text.clone()).zip(values).collect();
        let caller = std::mem::replace(&mut self.scope.unit, &helper.unit);
        let body = self.formula_in(&helper.function.body, &Scope { names, depth: scope.depth + 1, ..scope.clone() });
        self.scope.unit = caller;
        body
    }
}
