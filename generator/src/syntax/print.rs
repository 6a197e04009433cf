//! Prints a formula in one normal form, which keys its entry in a lock file.

use super::{BinaryOp, Expr, ExprKind};
use std::fmt;

const UNARY: u8 = 4;

/// How tightly an expression binds. Operators that people mix up all rank lowest, and so get brackets.
fn rank(expr: &Expr) -> u8 {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem, ..) => 3,
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => 2,
        ExprKind::Binary(..) | ExprKind::If(..) => 0,
        _ => UNARY,
    }
}

fn operand(expr: &Expr, least: u8) -> String {
    if rank(expr) < least { format!("({expr})") } else { expr.to_string() }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            ExprKind::Int(value) => write!(f, "{value}"),
            ExprKind::Float(value) => write!(f, "{value:?}"),
            ExprKind::Decimal(value) => write!(f, "{value}"),
            ExprKind::Bool(value) => write!(f, "{value}"),
            ExprKind::Path(path) => f.write_str(&path.join("::")),
            ExprKind::Neg(inner) => write!(f, "-{}", operand(inner, UNARY)),
            ExprKind::Not(inner) => write!(f, "!{}", operand(inner, UNARY)),
            ExprKind::Binary(op, left, right) => {
                write!(f, "{} {op} {}", operand(left, rank(self).max(1)), operand(right, rank(self) + 1))
            }
            ExprKind::Call(call) => {
                let args: Vec<_> = call.args.iter().map(Expr::to_string).collect();
                let generics: String = call.generics.iter().map(|ty| format!("::<{ty}>")).collect();
                write!(f, "{}{generics}({})", call.name, args.join(", "))
            }
            ExprKind::If(condition, then, Some(otherwise)) => {
                write!(f, "if {condition} {{ {then} }} else {{ {otherwise} }}")
            }
            _ => f.write_str(self.span.text()),
        }
    }
}
