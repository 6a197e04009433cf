//! Shows that a formula does not jump while its variables range over intervals.

use super::{Evaluator, Value};
use crate::functions::{Function, Mpfr};
use lanesmith::syntax::{BinaryOp, Expr, ExprKind, Pattern, Stmt};

impl<'a> Evaluator<'a> {
    /// Whether each comparison, test and step of a formula goes one way in all of the intervals. Its arithmetic is not
    /// evaluated unless one of those needs it, since wide intervals leave little of a formula that cancels.
    pub fn is_unbroken(&mut self, formula: &'a Expr) -> bool {
        use BinaryOp::{Add, Div, Eq, Mul, Sub};
        match &formula.kind {
            ExprKind::Neg(inner) => self.is_unbroken(inner),
            ExprKind::Path(_) | ExprKind::Decimal(_) => true,
            ExprKind::Binary(Add | Sub | Mul | Div, left, right) => self.is_unbroken(left) && self.is_unbroken(right),
            ExprKind::If(condition, then, Some(otherwise)) => {
                self.truth(condition).is_ok_and(|holds| self.is_unbroken(if holds { then } else { otherwise }))
            }
            ExprKind::Call(call) if let Some(function) = Function::of(call, self.bindings) => {
                let is_decided = match (function.name, &call.args[..]) {
                    ("abs", [x]) | ("copysign", [_, x]) => self.has_one_sign(x),
                    ("min" | "max", [a, b]) => self.binary(BinaryOp::Lt, a, b).is_ok(),
                    _ if function.is_exact || matches!(function.mpfr, Mpfr::Test(_)) => self.is_constant(formula),
                    _ => true,
                };
                is_decided && call.args.iter().all(|it| self.is_unbroken(it))
            }
            ExprKind::Macro(call) if let [range] = &call.ranges[..] => {
                self.variables.push((&range.variable.text, Value::Unspecified));
                let holds = match &call.subject.kind {
                    ExprKind::Binary(Eq, left, right) => self.is_unbroken(left) && self.is_unbroken(right),
                    _ => self.is_unbroken(&call.subject),
                };
                self.variables.pop();
                let ends = [&range.start, &range.end];
                holds
                    && ends
                        .iter()
                        .all(|it| if call.name == "solve" { self.is_unbroken(it) } else { self.is_constant(it) })
            }
            ExprKind::Block(stmts, Some(tail)) => {
                let outer = self.variables.len();
                let holds = stmts.iter().all(|stmt| self.binds_unbroken(stmt)) && self.is_unbroken(tail);
                self.variables.truncate(outer);
                holds
            }
            _ => self.is_constant(formula),
        }
    }

    /// A variable whose interval is unknown is unspecified, so that no comparison of it is decided.
    fn binds_unbroken(&mut self, stmt: &'a Stmt) -> bool {
        let Stmt::Let { pattern: Pattern::Name { name, .. }, value, .. } = stmt else {
            return matches!(stmt, Stmt::Comment(_));
        };
        let (holds, outer) = (self.is_unbroken(value), self.variables.len());
        let value = self.unrounded(value).unwrap_or(Value::Unspecified);
        self.variables.truncate(outer);
        self.variables.push((&name.text, value));
        holds
    }

    fn is_constant(&mut self, formula: &'a Expr) -> bool {
        matches!(self.expr(formula), Ok(Value::Number(_) | Value::Bool(_) | Value::Bits(..)))
    }

    fn has_one_sign(&mut self, formula: &'a Expr) -> bool {
        self.expr(formula).and_then(|it| it.passes(&formula.span, rug::Float::is_sign_negative)).is_ok()
    }
}
