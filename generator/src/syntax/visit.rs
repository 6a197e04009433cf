//! Goes through all parts of an expression.

use super::{Expr, ExprKind, Range, Stmt};
use crate::base::Result;

fn ends(range: &mut Range) -> [&mut Expr; 2] {
    [&mut range.start, &mut range.end]
}

fn parts_of(stmt: &mut Stmt) -> Vec<&mut Expr> {
    match stmt {
        Stmt::Comment(_) => Vec::new(),
        Stmt::Let { value, .. } | Stmt::Assign { value, .. } | Stmt::Expr(value) => vec![value],
        Stmt::While { bound, condition, body } => vec![bound, condition, body],
        Stmt::For { range, body } => ends(range).into_iter().chain([body]).collect(),
    }
}

impl Expr {
    /// Visits it, and then the expressions inside it that are not types.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        use ExprKind::*;
        visit(self)?;
        let parts: Vec<&mut Self> = match &mut self.kind {
            Int(_) | Float(_) | Decimal(_) | Bool(_) | Path(_) | VectorType(..) | PointerType { .. } => Vec::new(),
            Neg(only) | Not(only) | Cast(only, _) | Field(only, _) => vec![only],
            Binary(_, first, second) | Index(first, second) => vec![first, second],
            Call(call) => call.args.iter_mut().collect(),
            Macro(call) => [&mut *call.subject].into_iter().chain(call.ranges.iter_mut().flat_map(ends)).collect(),
            Tuple(parts) => parts.iter_mut().collect(),
            If(condition, then, otherwise) => [condition, then].into_iter().chain(otherwise).map(Box::as_mut).collect(),
            Block(stmts, tail) => stmts.iter_mut().flat_map(parts_of).chain(tail.as_deref_mut()).collect(),
        };
        parts.into_iter().try_for_each(|part| part.visit_mut(visit))
    }
}
