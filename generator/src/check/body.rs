//! Checks the statements and expressions of one function.

use super::value::Val;
use super::{Arithmetic, Header, Specialiser, choice, too_deep, too_large};
use crate::base::{Result, Span, limits};
use crate::ir::{self, Builder, Choice, Function, Role, Traits};
use crate::model::{Bindings, Const, NamedNumber, Unit};
use crate::syntax::{Expr, ExprKind, Pattern, Stmt};
use std::rc::Rc;

pub struct Checker<'s, 'a> {
    pub specialiser: &'s mut Specialiser<'a>,
    pub header: &'s Header<'a>,
    pub builder: Builder,
    pub scope: Scope<'a>,
    pub traits: Traits,
    /// That of the header, except inside an operator.
    pub arithmetic: Arithmetic,
    /// How many tables the function has read.
    pub tables: usize,
    /// A quotient has met an integer type.
    pub has_truncated: bool,
    pub choices: Vec<Choice>,
}

/// The names that a piece of source sees. An inlined function has a scope of its own.
pub struct Scope<'a> {
    pub variables: Vec<Variable>,
    pub bindings: Bindings,
    pub unit: &'a Unit,
    /// It is the body of a primitive, or a row's expansion.
    pub may_use_core: bool,
    pub inline_depth: usize,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub val: Val,
    pub mutable: bool,
    /// The decimal or the named number that it was defined as, which a request takes in place of the double.
    pub decimal: Option<Rc<Expr>>,
}

impl Variable {
    pub fn new(name: &str, val: Val) -> Self {
        Self { name: name.into(), val, mutable: false, decimal: None }
    }
}

impl<'s, 'a> Checker<'s, 'a> {
    pub fn new(specialiser: &'s mut Specialiser<'a>, header: &'s Header<'a>) -> Self {
        let mut builder = Builder::default();
        let params: Vec<_> = header.flat_params().into_iter().map(|(name, ty)| builder.value(ty, Some(name))).collect();
        let mut params = params.into_iter();
        let variable = |(name, declared): &(String, _)| Variable::new(name, Val::from_flat(declared, &mut params));
        let variables = header.params.iter().map(variable).collect();
        let scope = Scope {
            variables,
            bindings: header.bindings.clone(),
            unit: header.unit,
            may_use_core: header.role == Role::Operation,
            inline_depth: 0,
        };
        let (traits, tables, has_truncated, choices) = Default::default();
        Self {
            specialiser,
            header,
            builder,
            scope,
            traits,
            arithmetic: header.arithmetic,
            tables,
            has_truncated,
            choices,
        }
    }

    /// The value of a function's body, and the place to blame for it.
    pub fn body(&mut self, body: &Expr) -> Result<(Val, Span)> {
        Ok((self.expr(body)?, result_span(body).clone()))
    }

    /// The function that gives this value.
    pub(super) fn finish(mut self, val: &Val, at: &Span) -> Result<Function> {
        let values = self.conform(val, &self.header.result, at)?.into_iter().zip(self.header.result.flatten());
        let yields = values.map(|(value, ty)| self.convert(&Val::Ir(value), ty, at)).collect::<Result<_>>()?;
        self.traits.whole |= self.builder.values.iter().any(|it| !it.ty.is_scalar());
        let code = ir::Body::Code(self.builder.finish(yields, &self.specialiser.program));
        Ok(self.header.with_choices(self.header.function(code, self.traits), self.choices))
    }

    pub fn spend(&mut self, steps: usize, at: &Span) -> Result<()> {
        self.specialiser.steps += steps;
        if self.specialiser.steps > limits::STEPS_PER_FUNCTION { Err(too_large(at)) } else { Ok(()) }
    }

    /// A copy of the variables. Tuples of tuples can make it large.
    pub fn saved_variables(&mut self, at: &Span) -> Result<Vec<Variable>> {
        self.spend(self.scope.variables.iter().map(|it| it.val.size()).sum::<usize>() / 4, at)?;
        Ok(self.scope.variables.clone())
    }

    /// One level of the checker's recursion, which is what its stack must hold.
    pub fn deeper<T>(&mut self, at: &Span, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.specialiser.depth >= limits::CHECKER_DEPTH {
            return Err(too_deep(at));
        }
        self.specialiser.depth += 1;
        let result = check(self);
        self.specialiser.depth -= 1;
        result
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<Val> {
        self.deeper(&expr.span, |this| this.evaluate(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Val> {
        let at = &expr.span;
        self.spend(1, at)?;
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Decimal(_) | ExprKind::Bool(_) => {
                self.scope.bindings.evaluate(expr).map(Val::Const)
            }
            ExprKind::Path(path) => {
                let val = self.path(path, at)?;
                self.spend(val.size() - 1, at).map(|()| val)
            }
            ExprKind::Neg(inner) => self.expr(inner).and_then(|val| self.negate(val, at)),
            ExprKind::Not(inner) => self.expr(inner).and_then(|val| self.invert(val, at)),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, at),
            ExprKind::Cast(inner, ty) => {
                let val = self.expr(inner)?;
                match self.scope.bindings.wide(ty) {
                    Some(wide) => self.widened(&val, wide, at),
                    None => self.cast(val, self.scope.bindings.element(ty)?, at),
                }
            }
            ExprKind::Call(call) => self.call(call, at),
            ExprKind::Macro(call) if call.name == "vector" => self.vector(call, at),
            ExprKind::Macro(call) if call.name == choice::MACRO => self.choice(call, at),
            ExprKind::Macro(call) => self.request(call, at),
            ExprKind::Tuple(parts) => parts.iter().map(|part| self.expr(part)).collect::<Result<_>>().map(Val::Tuple),
            ExprKind::Field(tuple, field) => match self.expr(tuple)? {
                Val::Tuple(mut parts) | Val::Wide(_, mut parts) if *field < parts.len() => {
                    Ok(parts.swap_remove(*field))
                }
                other => Err(at.error(format!("{} has no field {field}", self.describe(&other)))),
            },
            ExprKind::Index(base, index) => self.index(base, index),
            ExprKind::If(condition, then, otherwise) => self.branch(condition, then, otherwise.as_deref(), at),
            ExprKind::Block(stmts, tail) => {
                let outer = self.scope.variables.len();
                stmts.iter().try_for_each(|stmt| self.stmt(stmt))?;
                let val = tail.as_ref().map_or(Ok(Val::UNIT), |tail| self.expr(tail));
                self.scope.variables.truncate(outer);
                val
            }
            ExprKind::VectorType(..) | ExprKind::PointerType { .. } => Err(at.error("expected a value, found a type")),
        }
    }

    pub fn variable(&self, name: &str) -> Option<usize> {
        self.scope.variables.iter().rposition(|it| it.name == name)
    }

    /// `pi` and its kin, unless a variable or a parameter has the name.
    pub fn named_number(&self, path: &[String]) -> Option<NamedNumber> {
        let [name] = path else { return None };
        name.parse().ok().filter(|_| self.variable(name).is_none() && self.scope.bindings.get(name).is_none())
    }

    fn path(&self, path: &[String], at: &Span) -> Result<Val> {
        match self.variable(&path[0]).filter(|_| path.len() == 1) {
            Some(index) => Ok(self.scope.variables[index].val.clone()),
            None if let Some(number) = self.named_number(path) => Ok(Val::Const(Const::Float(number.nearest()))),
            None => self.scope.bindings.path(path, at).map(Val::Const).map_err(|error| match path {
                [name] => {
                    NamedNumber::suggest(error.suggest(name, self.scope.variables.iter().map(|it| &it.name)), name)
                }
                _ => error,
            }),
        }
    }

    /// An integer that is known while generating, and within `range`.
    pub fn count(&mut self, expr: &Expr, what: &str, range: std::ops::RangeInclusive<i128>) -> Result<i128> {
        match self.expr(expr)?.constant() {
            Some(Const::Int(count)) if range.contains(&count) => Ok(count),
            _ => Err(expr.span.error(format!("{what} must be a constant from {} to {}", range.start(), range.end()))),
        }
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<()> {
        match stmt {
            Stmt::Comment(text) => self.builder.push(ir::Stmt::Comment(text.clone())),
            Stmt::Let { pattern, ty, value } => {
                let mut val = self.expr(value)?;
                if let Some(ty) = ty {
                    // The name goes first to what needs it on becoming a value: a fitted constant or a table.
                    if let Pattern::Name { name, .. } = pattern {
                        val = self.name(val, &name.text);
                    }
                    let declared = self.scope.bindings.declared(ty)?;
                    val = Val::from_flat(&declared, &mut self.conform(&val, &declared, &value.span)?.into_iter());
                }
                let decimal = self.decimal(value).filter(|_| ty.is_none());
                self.bind(pattern, val, true, &value.span)?;
                if let (Pattern::Name { mutable: false, .. }, Some(named)) = (pattern, self.scope.variables.last_mut())
                {
                    named.decimal = decimal.map(Rc::new);
                }
            }
            Stmt::Assign { pattern, value } => {
                let val = self.expr(value)?;
                self.bind(pattern, val, false, &value.span)?;
            }
            Stmt::While { bound, condition, body } => self.repeat(bound, condition, body)?,
            Stmt::For { range, body } => drop(self.unroll(range, body)?),
            Stmt::Expr(expr) => drop(self.expr(expr)?),
        }
        Ok(())
    }

    fn bind(&mut self, pattern: &Pattern, val: Val, declare: bool, at: &Span) -> Result<()> {
        match (pattern, val) {
            (Pattern::Ignore, _) => {}
            (Pattern::Name { name, mutable }, val) if declare => {
                let val = self.name(val, &name.text);
                self.scope.variables.push(Variable { mutable: *mutable, ..Variable::new(&name.text, val) });
            }
            (Pattern::Name { name, .. }, val) => {
                let Some(index) = self.variable(&name.text).filter(|&index| self.scope.variables[index].mutable) else {
                    return Err(name
                        .span
                        .error(format!("`{}` cannot be assigned here", name.text))
                        .help("declare it with `let mut`"));
                };
                let old = self.scope.variables[index].val.clone();
                let val = match self.type_of(&old) {
                    _ if let Val::Wide(wide, _) = old => self.widened(&val, wide, at)?,
                    Some(ty) if ty.pointer.is_none() => Val::Ir(self.coerce(&val, ty.scalar, at)?),
                    _ => val,
                };
                self.scope.variables[index].val = self.name(val, &name.text);
            }
            (Pattern::Tuple(patterns, _), Val::Tuple(parts) | Val::Wide(_, parts)) if patterns.len() == parts.len() => {
                patterns.iter().zip(parts).try_for_each(|(pattern, part)| self.bind(pattern, part, declare, at))?;
            }
            (Pattern::Tuple(patterns, span), val) => {
                return Err(self.mismatch(format!("a tuple of {}", patterns.len()), &val, span));
            }
        }
        Ok(())
    }
}

/// The expression that gives a body its value.
pub fn result_span(body: &Expr) -> &Span {
    match &body.kind {
        ExprKind::Block(_, Some(tail)) => result_span(tail),
        _ => &body.span,
    }
}
