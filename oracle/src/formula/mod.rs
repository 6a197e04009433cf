//! Evaluates formulas over the real numbers: the references of builtins, and what constants are fitted to.

mod breaks;
mod call;
mod complex;
mod far;
mod fold;
mod interval;
mod ratio;
mod series;
mod solve;
pub mod trace;

use crate::functions::{Extrema, named_number};
use crate::number;
pub use interval::is_undecided;
pub(crate) use interval::middle;
use interval::undecided;
use lanesmith::constant::{Bindings, Const, NamedNumber};
use lanesmith::spec::Catalog;
use lanesmith::syntax::{BinaryOp, Expr, ExprKind, Pattern, Range, Stmt};
use lanesmith::types::Scalar;
use lanesmith::{Result, Span};
use rug::float::Round::Nearest;
use rug::ops::{AddAssignRound, DivAssignRound, MulAssignRound, RemAssignRound, SubAssignRound};
use rug::{Float, Integer, Rational};
use std::cmp::Ordering;

/// The longest range that a formula may run over.
const LONGEST_RANGE: i32 = 1024;
/// The most expressions and copied values in one evaluation.
const MOST_STEPS: usize = 2_000_000;

#[derive(Clone, Debug)]
pub enum Value {
    Number(Float),
    /// A decimal, or arithmetic on one, that no float holds. Only variables and the operands of arithmetic are such.
    Ratio(Box<Rational>),
    /// A number that still has its bits, so that even a NaN has a sign and a payload.
    Bits(Scalar, u64),
    Bool(bool),
    /// A tuple, a vector, or the memory behind a pointer.
    Parts(Vec<Value>),
    /// Both are right.
    Either(Box<[Value; 2]>),
    /// A number that roundings have left between these two. Only an evaluator that `uses_intervals` makes one.
    Interval(Box<[Float; 2]>),
    /// The sum of one term, or of an exact one and one that is negligible beside it. Only variables and operands are
    /// such, in an evaluator that `reaches_far`.
    Far(Vec<far::Term>),
    /// Anything is right.
    Unspecified,
    /// A type or a rounding mode.
    Const(Const),
}

impl Value {
    pub fn into_number(self, at: &Span) -> Result<Float> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Bits(ty, bits) => Ok(number::from_bits(ty, bits)),
            Self::Bool(truth) => Ok(Float::with_val(2, u8::from(truth))),
            Self::Interval(_) => Err(undecided(at)),
            _ => Err(at.error("expected a number")),
        }
    }

    pub fn is_nan(&self) -> bool {
        match self {
            Self::Number(number) => number.is_nan(),
            Self::Bits(ty, bits) => ty.is_float() && ty.decode(*bits).is_nan(),
            _ => false,
        }
    }

    /// Of two right values, the first.
    pub fn first_choice(self) -> Self {
        if let Self::Either(both) = self { both[0].clone() } else { self }
    }

    fn size(&self) -> usize {
        if let Self::Parts(parts) = self { parts.iter().map(Self::size).sum::<usize>() + 1 } else { 1 }
    }

    /// A scalar is a vector of one lane.
    pub fn into_parts(self) -> Vec<Self> {
        if let Self::Parts(parts) = self { parts } else { vec![self] }
    }
}

/// Why an operation on numbers gave NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanCause {
    /// 0/0, ∞/∞, 0·∞ or ∞ - ∞.
    IndeterminateForm,
    OutsideDomain,
}

pub struct Evaluator<'a> {
    pub variables: Vec<(&'a str, Value)>,
    bindings: &'a Bindings,
    /// Its builtins are no functions of formulas, but a message can say what they are.
    pub catalog: Option<&'a Catalog>,
    /// The type that `saturate`, `nearest` and their kin mean, unless they name one.
    result: Scalar,
    precision: u32,
    rounded: bool,
    /// Something was computed after a rounding, so the result may have lost more than its last bit.
    pub compounded: bool,
    /// An inexact result is an interval, and what depends on where in it the value lies is an error.
    pub uses_intervals: bool,
    /// In intervals, what is beyond MPFR's range or below the last bit of a sum is kept apart, and not lost.
    pub reaches_far: bool,
    /// Of the first NaN that an operation made.
    pub nan_cause: Option<NanCause>,
    pub steps: usize,
    /// Collects where the formula compares, cancels or jumps, if it is set.
    pub trace: Option<Vec<trace::Event>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(bindings: &'a Bindings, result: Scalar, precision: u32, variables: Vec<(&'a str, Value)>) -> Self {
        let (catalog, rounded, compounded, uses_intervals, reaches_far, nan_cause, steps, trace) = Default::default();
        Self {
            variables,
            bindings,
            catalog,
            result,
            precision,
            rounded,
            compounded,
            uses_intervals,
            reaches_far,
            nan_cause,
            steps,
            trace,
        }
    }

    /// The same, in intervals that reach far.
    pub fn enclosing(self) -> Self {
        Self { uses_intervals: true, reaches_far: true, ..self }
    }

    /// One like it, with other variables.
    pub(crate) fn with_variables(&self, variables: Vec<(&'a str, Value)>) -> Self {
        let Self { uses_intervals, reaches_far, .. } = *self;
        Self { uses_intervals, reaches_far, ..Self::new(self.bindings, self.result, self.precision, variables) }
    }

    /// Notes the cause of a NaN that did not come from an operand.
    fn noting_nan(&mut self, had_nan: bool, cause: NanCause, result: Value) -> Value {
        if !had_nan && result.is_nan() {
            self.nan_cause.get_or_insert(cause);
        }
        result
    }

    fn compute(&mut self, mut number: Float, operation: impl FnOnce(&mut Float) -> Ordering) -> Float {
        self.compounded |= self.rounded;
        number.set_prec(self.precision.max(number.prec()));
        let rounding = operation(&mut number);
        if rounding != Ordering::Equal {
            self.rounded = true;
            number::mark_inexact(&mut number, rounding);
        }
        number
    }

    pub fn number(&mut self, expr: &'a Expr) -> Result<Float> {
        self.expr(expr)?.into_number(&expr.span)
    }

    fn integer(&mut self, expr: &'a Expr) -> Result<Integer> {
        let number = match self.expr(expr)? {
            Value::Bits(ty, bits) if ty.is_integer() => return Ok(ty.integer(bits).into()),
            value => value.into_number(&expr.span)?,
        };
        number::to_integer(&number)
            .ok_or_else(|| expr.span.error(format!("expected an integer, found {}", number.to_f64())))
    }

    pub fn truth(&mut self, expr: &'a Expr) -> Result<bool> {
        match self.expr(expr)? {
            Value::Bool(truth) => Ok(truth),
            _ => Err(expr.span.error("expected true or false")),
        }
    }

    pub fn expr(&mut self, expr: &'a Expr) -> Result<Value> {
        let value = self.unrounded(expr)?;
        self.collapsed(value, &expr.span)
    }

    fn unrounded(&mut self, expr: &'a Expr) -> Result<Value> {
        let at = &expr.span;
        self.steps += expr.as_name().and_then(|name| self.variable(name)).map_or(1, Value::size);
        if self.steps > MOST_STEPS {
            return Err(at.error(format!("a formula may take {MOST_STEPS} steps at most")));
        }
        Ok(match &expr.kind {
            ExprKind::Int(value) => Value::Number(number::from_integer((*value).into())),
            ExprKind::Float(value) => Value::Number(Float::with_val(53, value)),
            ExprKind::Decimal(decimal) => ratio::of_decimal(decimal),
            ExprKind::Bool(value) => Value::Bool(*value),
            ExprKind::Path(path) => self.path(path, at)?,
            ExprKind::Neg(inner) => match self.unrounded(inner)? {
                Value::Ratio(ratio) => Value::Ratio((-*ratio).into()),
                value => value.negated(&inner.span)?,
            },
            ExprKind::Not(inner) => match self.expr(inner)? {
                Value::Bool(truth) => Value::Bool(!truth),
                _ => Value::Number(number::from_integer(!self.integer(inner)?)),
            },
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            ExprKind::Cast(inner, ty) => self.convert(inner, self.bindings.element(ty)?)?,
            ExprKind::Call(call) => self.call(call)?,
            ExprKind::Macro(call) => match (call.name.as_str(), &call.ranges[..], &call.options[..]) {
                ("vector", [range], []) => Value::Parts(self.each(range, &call.subject)?),
                ("series", [range], []) => self.series(&call.subject, range)?,
                ("solve", [range], []) => self.solve(&call.subject, range)?,
                _ => {
                    let help = "formulas have `vector!`, `series!` and `solve!`, each with one range";
                    return Err(at.error("a formula cannot have this").help(help));
                }
            },
            ExprKind::Tuple(parts) => Value::Parts(parts.iter().map(|part| self.expr(part)).collect::<Result<_>>()?),
            ExprKind::Field(base, field) => self.part(base, Some(*field), at)?,
            ExprKind::Index(base, index) => {
                let position = self.integer(index)?.to_usize();
                self.part(base, position, &index.span)?
            }
            ExprKind::If(condition, then, otherwise) => {
                match if self.truth(condition)? { Some(then) } else { otherwise.as_ref() } {
                    Some(arm) => self.unrounded(arm)?,
                    None => Value::Parts(Vec::new()),
                }
            }
            ExprKind::Block(stmts, tail) => {
                let outer = self.variables.len();
                stmts.iter().try_for_each(|stmt| self.stmt(stmt, at))?;
                let value = tail.as_ref().map_or(Ok(Value::Parts(Vec::new())), |tail| self.unrounded(tail))?;
                self.variables.truncate(outer);
                value
            }
            _ => return Err(at.error("a formula cannot have this")),
        })
    }

    fn variable(&self, name: &str) -> Option<&Value> {
        self.variables.iter().rfind(|(known, _)| *known == name).map(|(_, value)| value)
    }

    fn path(&mut self, path: &[String], at: &Span) -> Result<Value> {
        Ok(match (self.variable(&path[0]), path[0].as_str()) {
            (Some(value), _) if path.len() == 1 => value.clone(),
            (_, name) if let (Ok(number), None, 1) = (name.parse(), self.bindings.get(name), path.len()) => {
                self.constant(at, |x| named_number(number, x))?
            }
            (_, "unspecified") => Value::Unspecified,
            _ => match self.bindings.path(path, at).map_err(|error| {
                NamedNumber::suggest(error.suggest(&path[0], self.variables.iter().map(|it| it.0)), &path[0])
            })? {
                Const::Int(value) => Value::Number(number::from_integer(value.into())),
                Const::Float(value) => Value::Number(Float::with_val(53, value)),
                Const::Bool(truth) => Value::Bool(truth),
                other => Value::Const(other),
            },
        })
    }

    fn part(&mut self, base: &'a Expr, position: Option<usize>, at: &Span) -> Result<Value> {
        let found = match base.as_name().and_then(|name| self.variable(name)) {
            Some(Value::Parts(parts)) => position.and_then(|at| parts.get(at)).cloned(),
            _ => self.expr(base)?.into_parts().into_iter().nth(position.unwrap_or(usize::MAX)),
        };
        found.ok_or_else(|| at.error("the index is out of range"))
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Result<Value> {
        use BinaryOp::*;
        match op {
            And => return Ok(Value::Bool(self.truth(left)? && self.truth(right)?)),
            Or => return Ok(Value::Bool(self.truth(left)? || self.truth(right)?)),
            BitAnd | BitOr | BitXor | Shl | Shr => {
                let (a, b) = (self.integer(left)?, self.integer(right)?);
                let count =
                    || b.to_u16().map(u32::from).ok_or_else(|| right.span.error(format!("cannot shift by {b}")));
                return Ok(Value::Number(number::from_integer(match op {
                    BitAnd => a & b,
                    BitOr => a | b,
                    BitXor => a ^ b,
                    Shl => a << count()?,
                    _ => a >> count()?,
                })));
            }
            _ => {}
        }
        let (a, b) = match (self.unrounded(left)?, self.unrounded(right)?) {
            (Value::Const(a), Value::Const(b)) => {
                return Ok(Value::Bool(a.binary(op, b, &left.span)? == Const::Bool(true)));
            }
            pair => pair,
        };
        self.trace_operator(op, left, &a, &b);
        if let Some(exact) = ratio::binary(op, &a, &b) {
            self.compounded |= self.rounded;
            return Ok(exact);
        }
        let places = [&left.span, &right.span];
        let (a, b) = (self.operand(a, places[0])?, self.operand(b, places[1])?);
        if op.compare(None).is_some() {
            self.compounded |= self.rounded;
            let is_far = a.is_far() || b.is_far();
            let holds =
                if is_far { self.far(places[0]).compare(op, a, b) } else { interval::compare(op, [a, b], places) };
            return holds.map(Value::Bool);
        }
        let had_nan = a.is_nan() || b.is_nan();
        let result = match self.makes_far_numbers() {
            true => self.far(places[0]).binary(op, a, b)?,
            false => self.arithmetic(op, [a, b], places)?,
        };
        Ok(self.noting_nan(
            had_nan,
            if op == Rem { NanCause::OutsideDomain } else { NanCause::IndeterminateForm },
            result,
        ))
    }

    /// An operator of arithmetic, on numbers and intervals.
    fn arithmetic(&mut self, op: BinaryOp, [a, b]: [Value; 2], places: [&Span; 2]) -> Result<Value> {
        use BinaryOp::*;
        self.apply_binary([a, b], if op == Rem { Extrema::Anywhere } else { Extrema::AtEndsOrZero }, places, |a, b| {
            match op {
                Add => a.add_assign_round(b, Nearest),
                Sub => a.sub_assign_round(b, Nearest),
                Mul => a.mul_assign_round(b, Nearest),
                Div => a.div_assign_round(b, Nearest),
                _ => a.rem_assign_round(b, Nearest),
            }
        })
    }

    fn each(&mut self, range: &'a Range, body: &'a Expr) -> Result<Vec<Value>> {
        let ends =
            self.integer(&range.start)?.to_i16().map(i32::from).zip(self.integer(&range.end)?.to_i16().map(i32::from));
        let (start, end) = ends
            .filter(|(start, end)| end - start <= LONGEST_RANGE)
            .ok_or_else(|| range.end.span.error("the range is too long"))?;
        (start..end).map(|index| self.with_variable(&range.variable.text, Float::with_val(32, index), body)).collect()
    }

    fn with_variable(&mut self, name: &'a str, number: Float, body: &'a Expr) -> Result<Value> {
        self.variables.push((name, Value::Number(number)));
        let value = self.expr(body);
        self.variables.pop();
        value
    }

    pub(crate) fn stmt(&mut self, stmt: &'a Stmt, at: &Span) -> Result<()> {
        match stmt {
            Stmt::Comment(_) => Ok(()),
            Stmt::Let { pattern, value, .. } => self.unrounded(value).and_then(|value| self.bind(pattern, value)),
            Stmt::For { range, body } => self.each(range, body).map(drop),
            Stmt::Expr(expr) => self.expr(expr).map(drop),
            Stmt::Assign { .. } | Stmt::While { .. } => Err(at.error("a formula has no assignments and no `while`")),
        }
    }

    fn bind(&mut self, pattern: &'a Pattern, value: Value) -> Result<()> {
        match (pattern, value) {
            (Pattern::Ignore, _) => {}
            (Pattern::Name { name, .. }, value) => self.variables.push((&name.text, value)),
            (Pattern::Tuple(patterns, _), Value::Parts(parts)) if patterns.len() == parts.len() => {
                patterns.iter().zip(parts).try_for_each(|(pattern, part)| self.bind(pattern, part))?;
            }
            (Pattern::Tuple(patterns, at), _) => {
                return Err(at.error(format!("expected a tuple of {}", patterns.len())));
            }
        }
        Ok(())
    }
}
