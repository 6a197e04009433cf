//! Prints a formula in one normal form, which keys its entry in a lock file.
//!
//! `{}` leaves blocks, tuples, casts and macros as they were written. `{:#}` is for the formula of a request, in which
//! numbers have taken the place of constants, and prints those too from their parts.

use super::{BinaryOp, Expr, ExprKind, Pattern, Range, Stmt};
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

fn pattern(it: &Pattern) -> String {
    match it {
        Pattern::Ignore => "_".into(),
        Pattern::Name { name, .. } => name.text.clone(),
        Pattern::Tuple(parts, _) => format!("({})", String::from_iter(parts.iter().map(|it| pattern(it) + ","))),
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_from_parts = f.alternate();
        let text = |it: &Self| if is_from_parts { format!("{it:#}") } else { it.to_string() };
        let operand = |it: &Self, least| if rank(it) < least { format!("({})", text(it)) } else { text(it) };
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
                let args: Vec<_> = call.args.iter().map(text).collect();
                let generics: String = call.generics.iter().map(|ty| format!("::<{ty}>")).collect();
                write!(f, "{}{generics}({})", call.name, args.join(", "))
            }
            ExprKind::If(condition, then, Some(otherwise)) => {
                write!(f, "if {} {{ {} }} else {{ {} }}", text(condition), text(then), text(otherwise))
            }
            _ if !is_from_parts => f.write_str(self.span.text()),
            ExprKind::Cast(inner, ty) => write!(f, "(({inner:#}) as {ty})"),
            ExprKind::Tuple(parts) => write!(f, "({})", String::from_iter(parts.iter().map(|it| text(it) + ","))),
            ExprKind::Field(base, field) => write!(f, "({base:#}).{field}"),
            ExprKind::Index(base, index) => write!(f, "({base:#})[{index:#}]"),
            ExprKind::Macro(call) => {
                let range = |it: &Range| format!(", {} in {:#}..{:#}", it.variable.text, it.start, it.end);
                write!(f, "{}!({:#}{})", call.name, call.subject, String::from_iter(call.ranges.iter().map(range)))
            }
            ExprKind::Block(stmts, Some(tail)) => {
                let line = |stmt: &Stmt| match stmt {
                    Stmt::Let { pattern: names, value, .. } => format!("let {} = {value:#}; ", pattern(names)),
                    _ => String::new(),
                };
                write!(f, "{{ {}{tail:#} }}", String::from_iter(stmts.iter().map(line)))
            }
            _ => f.write_str(self.span.text()),
        }
    }
}
