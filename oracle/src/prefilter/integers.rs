//! Evaluates a formula of one integer exactly, on many inputs at once. Real functions inside it are left to doubles.

use super::{Prefilter, constant, definitions};
use lanesmith::constant::Const;
use lanesmith::syntax::{BinaryOp, Call, Expr, ExprKind};
use lanesmith::types::Scalar;

/// A double this near to a jump, relative to its size, does not tell on which side the true value lies.
const NEAR: f64 = 1.0 / (1u64 << 40) as f64;
/// Each integer below this is a double.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Truth is 1.
#[derive(Clone)]
struct Column {
    values: Vec<i128>,
    is_truth: bool,
}

pub struct Integers<'a> {
    /// It has the same variables, as doubles.
    prefilter: Prefilter<'a>,
    /// One that the prefilter defined has no exact values.
    variables: Vec<(&'a str, Option<Column>)>,
    /// The cases that something has left open: an overflow, a division by zero, or a double at a jump.
    pub open: Vec<bool>,
}

fn number(values: Vec<i128>) -> Option<Column> {
    Some(Column { values, is_truth: false })
}

impl<'a> Integers<'a> {
    pub fn new(prefilter: &Prefilter<'a>) -> Self {
        let variables = prefilter.variables.iter().map(|(name, _)| (*name, None)).collect();
        Self {
            prefilter: Prefilter { noise: None, ..prefilter.clone() },
            variables,
            open: vec![false; prefilter.bits.len()],
        }
    }

    /// For the operations that doubles do not have.
    pub(super) fn as_doubles(prefilter: &Prefilter<'a>, expr: &'a Expr) -> Option<Vec<f64>> {
        let mut integers = Self::new(prefilter);
        let column = integers.expr(expr).filter(|_| !integers.open.contains(&true))?;
        Some(column.values.into_iter().map(|value| value as f64).collect())
    }

    /// `None` if the formula has something that this cannot do.
    pub fn values(&mut self, formula: &'a Expr) -> Option<Vec<i128>> {
        self.expr(formula).map(|column| column.values)
    }

    /// The same for a formula that must give an integer, so that a double which is one can be believed.
    pub fn integer_values(&mut self, formula: &'a Expr) -> Option<Vec<i128>> {
        match &formula.kind {
            ExprKind::If(condition, then, Some(otherwise)) => {
                self.branch(condition, [then, otherwise], |this, arm| number(this.integer_values(arm)?))
            }
            _ => self
                .expr(formula)
                .or_else(|| self.stepped(formula, |x| Some(x.round()).filter(|&it| (x - it).abs() < 0.25))),
        }
        .map(|column| column.values)
    }

    fn each(&mut self, mut a: Column, b: &Column, op: impl Fn(i128, i128) -> Option<i128>) -> Option<Column> {
        for ((a, &b), open) in a.values.iter_mut().zip(&b.values).zip(&mut self.open) {
            let result = op(*a, b);
            (*a, *open) = (result.unwrap_or(0), *open | result.is_none());
        }
        number(a.values)
    }

    fn zip(&mut self, a: &'a Expr, b: &'a Expr, op: impl Fn(i128, i128) -> Option<i128>) -> Option<Column> {
        let (a, b) = (self.expr(a)?, self.expr(b)?);
        self.each(a, &b, op)
    }

    fn map(&mut self, x: &'a Expr, op: impl Fn(i128) -> i128) -> Option<Column> {
        number(self.expr(x)?.values.into_iter().map(op).collect())
    }

    /// The ends between which a real value lies, by how far noise moves its doubles.
    fn ends(&mut self, x: &'a Expr) -> Option<Vec<[f64; 2]>> {
        let noise = Some(fastrand::Rng::with_seed(self.prefilter.bits[0].into()));
        let (plain, moved) = (self.prefilter.column(x)?, Prefilter { noise, ..self.prefilter.clone() }.column(x)?);
        let ends =
            |(x, moved): (f64, f64)| [-1.0, 1.0].map(|side| x + side * (x.abs() * NEAR + 16.0 * (x - moved).abs()));
        Some(plain.into_iter().zip(moved).map(ends).collect())
    }

    /// A real value, taken to an integer.
    fn stepped(&mut self, x: &'a Expr, step: impl Fn(f64) -> Option<f64>) -> Option<Column> {
        let ends = self.ends(x)?;
        let value = |([low, high], open): ([f64; 2], &mut bool)| {
            let value = step(low).filter(|&it| Some(it) == step(high) && it.abs() < EXACT);
            *open |= value.is_none();
            i128::from(value.unwrap_or(0.0) as i64)
        };
        number(ends.into_iter().zip(&mut self.open).map(value).collect())
    }

    fn expr(&mut self, expr: &'a Expr) -> Option<Column> {
        let fill = |value: i128, is_truth| Some(Column { values: vec![value; self.open.len()], is_truth });
        let (bindings, argument) = (self.prefilter.bindings, self.prefilter.argument_type);
        if let Some((_, column)) = self.variables.iter().rfind(|(name, _)| Some(*name) == expr.as_name()) {
            return column.clone();
        }
        match &expr.kind {
            _ if expr.as_name() == Some(self.prefilter.arguments[0]) => {
                number(self.prefilter.bits.iter().map(|&bits| argument.integer(bits.into())).collect())
            }
            ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Path(_) | ExprKind::Float(_) => {
                match bindings.evaluate(expr).ok()? {
                    Const::Int(value) => fill(value, false),
                    Const::Float(value) if value.fract() == 0.0 && value.abs() < EXACT => fill(value as i128, false),
                    Const::Bool(truth) => fill(truth.into(), true),
                    _ => None,
                }
            }
            ExprKind::Neg(x) => self.map(x, i128::wrapping_neg),
            ExprKind::Not(x) => self.expr(x).map(|Column { values, is_truth }| Column {
                values: values.into_iter().map(|value| if is_truth { 1 - value } else { !value }).collect(),
                is_truth,
            }),
            ExprKind::Binary(op, a, b) => match constant(expr, bindings) {
                Some(truth) => fill(truth as i128, true),
                None => self.binary(*op, a, b),
            },
            ExprKind::Cast(x, ty) => self.wrapped(x, bindings.element(ty).ok()?),
            ExprKind::Call(call) => self.call(call),
            ExprKind::If(condition, then, Some(otherwise)) => self.branch(condition, [then, otherwise], Self::expr),
            ExprKind::Block(stmts, Some(tail)) => self.scoped(|this| {
                for (name, value) in definitions(stmts)? {
                    let column = this.expr(value)?;
                    this.define(name, column);
                }
                this.expr(tail)
            }),
            _ => None,
        }
    }

    fn define(&mut self, name: &'a str, column: Column) {
        self.prefilter.variables.push((name, vec![column.values.iter().map(|&it| it as f64).collect()]));
        self.variables.push((name, Some(column)));
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self) -> Option<Column>) -> Option<Column> {
        let (outer, column) = (self.variables.len(), inside(self));
        self.variables.truncate(outer);
        self.prefilter.variables.truncate(outer);
        column
    }

    /// What an arm leaves open counts only where it is taken.
    fn branch(
        &mut self,
        condition: &'a Expr,
        arms: [&'a Expr; 2],
        arm: impl Fn(&mut Self, &'a Expr) -> Option<Column>,
    ) -> Option<Column> {
        let (holds, before) = (self.expr(condition)?.values, self.open.clone());
        if let Some(skipped) = [1, 0].iter().position(|truth| !holds.contains(truth)) {
            return arm(self, arms[1 - skipped]);
        }
        let (then, open_then) = (arm(self, arms[0])?, std::mem::replace(&mut self.open, before));
        let mut column = arm(self, arms[1])?;
        for case in (0..holds.len()).filter(|&case| holds[case] == 1) {
            (column.values[case], self.open[case]) = (then.values[case], open_then[case]);
        }
        Some(column)
    }

    fn binary(&mut self, op: BinaryOp, a: &'a Expr, b: &'a Expr) -> Option<Column> {
        let count = |b: i128| u32::try_from(b).ok().filter(|&b| b < 127);
        let truth = |column: Column| Column { is_truth: true, ..column };
        match op {
            BinaryOp::Add => self.zip(a, b, i128::checked_add),
            BinaryOp::Sub => self.zip(a, b, i128::checked_sub),
            BinaryOp::Mul => self.zip(a, b, i128::checked_mul),
            BinaryOp::Div => None,
            BinaryOp::Rem => self.zip(a, b, i128::checked_rem),
            BinaryOp::BitAnd => self.zip(a, b, |a, b| Some(a & b)),
            BinaryOp::BitOr => self.zip(a, b, |a, b| Some(a | b)),
            BinaryOp::BitXor => self.zip(a, b, |a, b| Some(a ^ b)),
            BinaryOp::Shl => self.zip(a, b, |a, b| a.checked_mul(1 << count(b)?)),
            BinaryOp::Shr => self.zip(a, b, |a, b| Some(a >> count(b)?)),
            BinaryOp::And => self.zip(a, b, |a, b| Some(a & b)).map(truth),
            BinaryOp::Or => self.zip(a, b, |a, b| Some(a | b)).map(truth),
            _ => self
                .zip(a, b, |a, b| op.compare(Some(a.cmp(&b))).map(i128::from))
                .or_else(|| self.compared(op, a, b))
                .map(truth),
        }
    }

    fn compared(&mut self, op: BinaryOp, a: &'a Expr, b: &'a Expr) -> Option<Column> {
        let (a, b) = (self.ends(a)?, self.ends(b)?);
        let holds = |((a, b), open): (([f64; 2], [f64; 2]), &mut bool)| {
            *open |= !(a[1] < b[0] || b[1] < a[0]);
            i128::from(op.compare(a[0].partial_cmp(&b[0])) == Some(true))
        };
        number(a.into_iter().zip(b).zip(&mut self.open).map(holds).collect())
    }

    fn wrapped(&mut self, x: &'a Expr, ty: Scalar) -> Option<Column> {
        ty.is_integer().then(|| self.map(x, |x| ty.integer(ty.wrap(x))))?
    }

    fn call(&mut self, call: &'a Call) -> Option<Column> {
        let ty =
            call.generics.first().map_or(Some(self.prefilter.result), |ty| self.prefilter.bindings.element(ty).ok())?;
        match (call.name.as_str(), &call.args[..]) {
            ("abs", [x]) => self.map(x, i128::wrapping_abs),
            ("min", [a, b]) => self.zip(a, b, |a, b| Some(a.min(b))),
            ("max", [a, b]) => self.zip(a, b, |a, b| Some(a.max(b))),
            ("pow", [a, b]) => self.zip(a, b, |a, b| a.checked_pow(u32::try_from(b).ok()?)),
            ("wrap", [x]) => self.wrapped(x, ty),
            ("saturate", [x]) if ty.is_integer() => self.map(x, |x| x.clamp(ty.range().0, ty.range().1)),
            ("popcount", [x]) => self.map(x, |x| ty.wrap(x).count_ones().into()),
            ("round_integer", [x]) => self.expr(x),
            (name @ ("floor" | "ceil" | "trunc" | "round" | "rint"), [x]) => self.rounded(name, x),
            ("sum", [Expr { kind: ExprKind::Macro(vector), .. }]) if let [range] = &vector.ranges[..] => {
                let end = |expr| self.prefilter.bindings.evaluate(expr).ok()?.as_float().filter(|it| it.abs() < 1024.0);
                let (indices, cases) = (end(&range.start)? as i32..end(&range.end)? as i32, self.open.len());
                indices.into_iter().try_fold(number(vec![0; cases])?, |total, index| {
                    let term = self.scoped(|this| {
                        this.define(&range.variable.text, number(vec![index.into(); cases])?);
                        this.expr(&vector.subject)
                    })?;
                    self.each(total, &term, i128::checked_add)
                })
            }
            _ => None,
        }
    }

    fn rounded(&mut self, name: &str, x: &'a Expr) -> Option<Column> {
        let quotient = |a: i128, b: i128| {
            let (whole, rest) = (a.checked_div(b)?, a.checked_rem(b)?);
            let (away, half) = (rest.signum() * b.signum(), rest.abs().cmp(&(b.checked_abs()? - rest.abs())));
            let goes_away = match name {
                "floor" => away < 0,
                "ceil" => away > 0,
                "round" => half.is_ge(),
                "rint" => half.is_gt() || half.is_eq() && whole & 1 == 1,
                _ => false,
            };
            Some(whole + away * i128::from(goes_away))
        };
        let exact = match &x.kind {
            ExprKind::Binary(BinaryOp::Div, a, b) => self.zip(a, b, quotient),
            _ => self.expr(x),
        };
        let step = match name {
            "floor" => f64::floor,
            "ceil" => f64::ceil,
            "trunc" => f64::trunc,
            _ => f64::round,
        };
        exact.or_else(|| self.stepped(x, |x| Some(step(x))))
    }
}
