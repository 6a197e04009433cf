//! The prefilter of an exhaustive sweep: a formula in doubles, on many inputs at once. What it cannot clear goes to MPFR.

pub mod cuda;
mod integers;

pub use crate::functions::columns::{analytic, each, each_pair, with_widest_vectors};
pub use integers::Integers;

use crate::functions::{Function, doubles};
use crate::vectorized;
use lanesmith::constant::{Bindings, Const};
use lanesmith::syntax::{BinaryOp, Call, Expr, ExprKind, Pattern, Stmt};
use lanesmith::types::Scalar;
use std::f64::consts::PI;
use std::hint::select_unpredictable;

/// The NaN that stands for `unspecified`.
pub const UNSPECIFIED: u64 = 0x7ff8_0000_0bad_0001;

/// Several times the usual relative error of a function in doubles.
const NOISE: f64 = 1.0 / (1u64 << 48) as f64;

/// One column for each part of a tuple. Truth is 1.
type Columns = Vec<Vec<f64>>;

#[derive(Clone)]
pub struct Prefilter<'a> {
    pub bindings: &'a Bindings,
    pub result: Scalar,
    pub variables: Vec<(&'a str, Columns)>,
    /// One of 32 bits, or two of 16, whose values are among the variables.
    pub arguments: Vec<&'a str>,
    pub argument_type: Scalar,
    /// Those of the arguments in each case, with the first of two in the upper half.
    pub bits: &'a [u32],
    /// Disturbs each rounded result, to show how much the formula magnifies errors.
    pub noise: Option<fastrand::Rng>,
}

/// The value of an expression that does not depend on the arguments, if it is one that needs no arithmetic.
pub(super) fn constant(expr: &Expr, bindings: &Bindings) -> Option<f64> {
    use ExprKind::{Bool, Decimal, Float, Int, Path};
    let is_leaf = matches!(expr.kind, Int(_) | Float(_) | Decimal(_) | Bool(_) | Path(_));
    let compares_parameters = matches!(&expr.kind, ExprKind::Binary(_, left, _) if left.as_name().is_some_and(|name| bindings.get(name).is_some()));
    match (is_leaf || compares_parameters).then(|| bindings.evaluate(expr).ok()).flatten() {
        _ if expr.as_name() == Some("pi") => Some(PI),
        _ if expr.as_name() == Some("unspecified") => Some(f64::from_bits(UNSPECIFIED)),
        Some(Const::Bool(truth)) => Some(truth.into()),
        // A body's integers divide differently, so only leaves count as constants.
        Some(constant) if is_leaf => constant.as_float(),
        _ => None,
    }
}

/// The names that a block defines, and their values. `None` if it does anything else.
pub(super) fn definitions(stmts: &[Stmt]) -> Option<Vec<(&str, &Expr)>> {
    let code = stmts.iter().filter(|stmt| !matches!(stmt, Stmt::Comment(_)));
    code.map(|stmt| match stmt {
        Stmt::Let { pattern: Pattern::Name { name, .. }, value, .. } => Some((name.text.as_str(), value)),
        _ => None,
    })
    .collect()
}

impl<'a> Prefilter<'a> {
    pub fn column(&mut self, expr: &'a Expr) -> Option<Vec<f64>> {
        <[_; 1]>::try_from(self.expr(expr)?).ok().map(|[column]| column)
    }

    fn map(&mut self, x: &'a Expr, function: impl Fn(f64) -> f64) -> Option<Columns> {
        let mut x = self.column(x)?;
        each(&mut x, function);
        Some(vec![x])
    }

    fn zip(&mut self, x: &'a Expr, y: &'a Expr, function: impl Fn(f64, f64) -> f64) -> Option<Columns> {
        let (mut x, y) = (self.column(x)?, self.column(y)?);
        each_pair(&mut x, &y, function);
        Some(vec![x])
    }

    /// `None` if the formula has something that doubles cannot do.
    pub fn expr(&mut self, expr: &'a Expr) -> Option<Columns> {
        let mut columns = match self.undisturbed(expr) {
            None if self.argument_type.is_integer() => vec![Integers::as_doubles(self, expr)?],
            columns => columns?,
        };
        let rounds = match &expr.kind {
            ExprKind::Binary(op, ..) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div),
            ExprKind::Call(call) => Function::of(call, self.bindings).is_some_and(|it| !it.is_exact),
            ExprKind::Decimal(_) => true,
            _ => matches!(expr.as_name(), Some("pi" | "tau" | "e")),
        };
        if let Some(noise) = self.noise.as_mut().filter(|_| rounds) {
            // An infinity may stand for a number that is only too large for a double.
            let factor = 1.0 + NOISE * (1.0 + noise.f64()) * if noise.bool() { 1.0 } else { -1.0 };
            each(&mut columns[0], |x| x.clamp(-1e300, 1e300) * factor);
        }
        Some(columns)
    }

    fn undisturbed(&mut self, expr: &'a Expr) -> Option<Columns> {
        let fill = |value: f64| Some(vec![vec![value; self.bits.len()]]);
        if let Some((_, columns)) = self.variables.iter().rfind(|(name, _)| Some(*name) == expr.as_name()) {
            return Some(columns.clone());
        } else if expr.as_name() == Some(self.arguments[0]) && self.argument_type.is_integer() {
            let value = |&bits: &u32| self.argument_type.integer(bits.into()) as i64 as f64;
            return Some(vec![self.bits.iter().map(value).collect()]);
        } else if expr.as_name() == Some(self.arguments[0]) {
            let (mut x, bits) = (vec![0.0; self.bits.len()], self.bits);
            let column = &mut x[..];
            vectorized!(column.iter_mut().zip(bits).for_each(|(x, &bits)| *x = f32::from_bits(bits).into()));
            return Some(vec![x]);
        }
        if let Some(value) = constant(expr, self.bindings) {
            return fill(value);
        }
        match &expr.kind {
            ExprKind::Neg(x) => self.map(x, |x| -x),
            ExprKind::Not(x) if !self.argument_type.is_integer() => self.map(x, |x| 1.0 - x),
            ExprKind::Binary(op, x, y) => match op {
                BinaryOp::Add => self.zip(x, y, |x, y| x + y),
                BinaryOp::Sub => self.zip(x, y, |x, y| x - y),
                BinaryOp::Mul | BinaryOp::And => self.zip(x, y, |x, y| x * y),
                BinaryOp::Div => self.zip(x, y, |x, y| x / y),
                BinaryOp::Rem => self.zip(x, y, doubles::fmod),
                BinaryOp::BitAnd if matches!(&x.kind, ExprKind::Call(call) if call.name == "to_bits") => {
                    let mask = constant(y, self.bindings).filter(|&it| it == f64::from(it as u32))? as u32;
                    self.map(x, move |bits| (bits as u32 & mask).into())
                }
                BinaryOp::Or => self.zip(x, y, f64::max),
                _ => {
                    let [less, equal, greater, unordered] = [Some(-1), Some(0), Some(1), None]
                        .map(|it| op.compare(it.map(|it: i8| it.cmp(&0))).map(f64::from));
                    let (less, equal, greater, unordered) = (less?, equal?, greater?, unordered?);
                    self.zip(x, y, move |x, y| {
                        let ordered = select_unpredictable(x < y, less, select_unpredictable(x > y, greater, equal));
                        select_unpredictable(x.is_nan() | y.is_nan(), unordered, ordered)
                    })
                }
            },
            ExprKind::Call(call) => self.call(call),
            ExprKind::Tuple(parts) => parts.iter().map(|part| self.column(part)).collect(),
            ExprKind::If(condition, then, Some(otherwise)) => self.branch(condition, then, otherwise),
            ExprKind::Block(stmts, Some(tail)) => {
                let outer = self.variables.len();
                for (name, value) in definitions(stmts)? {
                    let value = self.expr(value)?;
                    self.variables.push((name, value));
                }
                self.expr(tail).inspect(|_| self.variables.truncate(outer))
            }
            _ => None,
        }
    }

    fn branch(&mut self, condition: &'a Expr, then: &'a Expr, otherwise: &'a Expr) -> Option<Columns> {
        let condition = self.column(condition)?;
        match condition.iter().filter(|&&truth| truth != 0.0).count() {
            0 => self.expr(otherwise),
            all if all == self.bits.len() => self.expr(then),
            _ => {
                let blend = |(a, b): (Vec<f64>, Vec<f64>)| {
                    (0..a.len()).map(|at| if condition[at] != 0.0 { a[at] } else { b[at] }).collect()
                };
                Some(self.expr(then)?.into_iter().zip(self.expr(otherwise)?).map(blend).collect())
            }
        }
    }

    fn call(&mut self, call: &'a Call) -> Option<Columns> {
        let ty = call.generics.first().map_or(Some(self.result), |ty| self.bindings.element(ty).ok())?;
        match (call.name.as_str(), &call.args[..]) {
            (_, [x, rest @ ..]) if let Some(function) = Function::of(call, self.bindings) => {
                let (mut x, y) = (self.column(x)?, rest.first().map_or(Some(Vec::new()), |y| self.column(y))?);
                function.prefilter?.0(&mut x, &y);
                Some(vec![x])
            }
            ("to_bits", [x]) if call.generics.is_empty() || !ty.is_stored() => {
                let at = self.arguments.iter().position(|&name| x.as_name() == Some(name))?;
                let width = u32::BITS as usize / self.arguments.len();
                let own = |&bits: &u32| f64::from(bits << (at * width) >> (u32::BITS as usize - width));
                Some(vec![self.bits.iter().map(own).collect()])
            }
            ("from_bits", [bits]) if ty == Scalar::F32 => self.map(bits, |bits| f32::from_bits(bits as u32).into()),
            ("from_bits", [bits]) if ty.is_narrow() => self.map(bits, |bits| ty.decode(bits as u64 & ty.mask())),
            ("above", [x]) if ty.is_narrow() && ty.is_ieee() => self.map(x, |x| doubles::above(ty, x)),
            ("below", [x]) if ty.is_narrow() && ty.is_ieee() => self.map(x, |x| -doubles::above(ty, -x)),
            ("either", [first, _]) => self.expr(first),
            ("nearest", [x]) if ty == Scalar::F32 => self.map(x, |x| (x as f32).into()),
            ("nearest", [x]) => self.map(x, |x| ty.decode(ty.encode(x))),
            ("saturate", [x]) if ty.is_integer() && ty.bits() <= 32 => {
                self.map(x, |x| if x.is_nan() { 0.0 } else { x.clamp(ty.range().0 as f64, ty.range().1 as f64) })
            }
            _ => None,
        }
    }
}
