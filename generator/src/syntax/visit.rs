//! Goes through all parts of an expression.

use super::{Expr, ExprKind, Name, Pattern, Range, Stmt};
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

impl Stmt {
    /// Whether it reads or defines a variable of this name.
    pub fn mentions(&self, name: &str) -> bool {
        let defines = matches!(self, Self::Let { pattern, .. } if pattern.names().iter().any(|it| it.text == name));
        defines || parts_of(&mut self.clone()).into_iter().any(|part| part.mentions(&|it| it == name))
    }
}

impl Pattern {
    pub(crate) fn names(&self) -> Vec<&Name> {
        match self {
            Self::Ignore => Vec::new(),
            Self::Name { name, .. } => vec![name],
            Self::Tuple(parts, _) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

impl Expr {
    /// Whether it reads a variable whose name passes the test.
    pub fn mentions(&self, test: &dyn Fn(&str) -> bool) -> bool {
        let mut is_found = false;
        let _ = self.clone().visit_mut(&mut |part| {
            is_found |= part.as_name().is_some_and(test);
            Ok(())
        });
        is_found
    }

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
