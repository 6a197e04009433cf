//! Makes a term of a formula's syntax tree.

use super::{Node, Term, interned};
use lanesmith::constant::{Bindings, NamedNumber};
use lanesmith::syntax::{self, BinaryOp, Expr, ExprKind, Pattern, Stmt, Text};
use lanesmith::types::Scalar;
use lanesmith::{Result, Source};
use lanesmith_oracle::{Evaluator, Value, has_function};
use rug::Rational;
use rug::ops::Pow;

/// The most nodes of a formula, with each `let` written out.
const LONGEST: usize = 1500;

pub(super) fn parse(text: &str) -> Result<Expr> {
    syntax::parse_body(&Text::file(&Source::new("formula", text)))
}

/// One of derive's own formulas, with these terms for `u` and `v`.
pub fn pattern(text: &str, args: &[Term]) -> Term {
    let names = ["u", "v"].into_iter().map(String::from).zip(args.iter().copied()).collect();
    let mut reader = Reader { names, bindings: &Bindings::default(), format: Scalar::F64 };
    parse(text).and_then(|expr| reader.read(&expr)).expect("the formula is valid")
}

pub struct Reader<'a> {
    /// What each variable stands for.
    pub names: Vec<(String, Term)>,
    pub bindings: &'a Bindings,
    pub format: Scalar,
}

impl Reader<'_> {
    pub fn formula(&mut self, expr: &Expr) -> Result<Term> {
        let too_long = || {
            expr.span.error(format!("`derive` takes formulas of up to {LONGEST} parts, with each `let` written out"))
        };
        Some(self.read(expr)?).filter(|it| it.is_shorter_than(LONGEST)).ok_or_else(too_long)
    }

    fn read(&mut self, expr: &Expr) -> Result<Term> {
        use BinaryOp::{BitAnd, BitOr, BitXor, Shl, Shr};
        let nan = Term::from(f64::NAN);
        let variable = self.names.iter().rfind(|it| Some(it.0.as_str()) == expr.as_name());
        Ok(match &expr.kind {
            _ if let Some(&(_, term)) = variable => term,
            ExprKind::Int(value) => Rational::from(*value).into(),
            ExprKind::Float(value) => (*value).into(),
            ExprKind::Decimal(it) => (Rational::from(10).pow(it.exponent)
                * it.digits.parse::<rug::Integer>().expect("they are digits"))
            .into(),
            _ if expr.as_name() == Some("unspecified") => nan,
            _ if let Some(Ok(number)) = expr.as_name().map(str::parse) => match number {
                NamedNumber::Tau => Term::from(2) * Node::Named(NamedNumber::Pi).into(),
                _ => Node::Named(number).into(),
            },
            ExprKind::Neg(size) => -self.read(size)?,
            ExprKind::Not(inner) => Node::Not(self.read(inner)?).into(),
            ExprKind::Binary(op, a, b) if ![BitAnd, BitOr, BitXor, Shl, Shr].contains(op) => {
                Term::binary(*op, self.read(a)?, self.read(b)?)
            }
            ExprKind::Call(call) if call.name == "either" && call.args.len() == 2 => self.read(&call.args[0])?,
            ExprKind::Call(call) if has_function(&call.name, call.args.len()) => {
                let args = call.args.iter().map(|it| self.read(it)).collect::<Result<Vec<_>>>()?;
                Term::call(if call.name == "log" { "ln" } else { interned(&call.name) }, &args)
            }
            ExprKind::If(condition, then, Some(otherwise)) => match self.bindings.holds(condition) {
                Ok(holds) if self.is_constant(condition) => self.read(if holds { then } else { otherwise })?,
                _ => Node::If(self.read(condition)?, self.read(then)?, self.read(otherwise)?).into(),
            },
            ExprKind::Block(stmts, Some(tail)) => {
                let outer = self.names.len();
                stmts.iter().try_for_each(|stmt| self.stmt(stmt, expr))?;
                self.read(tail).inspect(|_| self.names.truncate(outer))?
            }
            ExprKind::Macro(call) if let ("solve" | "series", [range]) = (call.name.as_str(), &call.ranges[..]) => {
                let ends = [self.read(&range.start)?, self.read(&range.end)?];
                // Its variable must hide no other, since the terms of `let`s are put in its place.
                let mut own = range.variable.text.clone();
                while self.names.iter().any(|it| it.1 == Term::variable(&own)) {
                    own.push('_');
                }
                self.names.push((range.variable.text.clone(), Term::variable(&own)));
                let subject = self.read(&call.subject).inspect(|_| _ = self.names.pop())?;
                Node::Macro(interned(&call.name), subject, interned(&own), ends).into()
            }
            _ => self.constant(expr)?,
        })
    }

    fn stmt(&mut self, stmt: &Stmt, block: &Expr) -> Result<()> {
        match stmt {
            Stmt::Comment(_) => Ok(()),
            Stmt::Let { pattern: Pattern::Name { name, .. }, value, .. } => {
                self.formula(value).map(|term| self.names.push((name.text.clone(), term)))
            }
            _ => Err(block.span.error("the only statement that `derive` knows is a `let` of one name")),
        }
    }

    fn is_constant(&self, expr: &Expr) -> bool {
        !expr.mentions(&|name| self.names.iter().any(|it| it.0 == name))
    }

    /// Whatever else a formula may have, such as `T::MAX` or `nearest(0.1)`.
    fn constant(&self, expr: &Expr) -> Result<Term> {
        if !self.is_constant(expr) {
            let error = expr.span.error("`derive` cannot make code of this");
            return Err(error.help("it knows arithmetic, `if`, `let`, the real functions, `solve!` and `series!`"));
        }
        match Evaluator::new(self.bindings, self.format, super::PRECISION, Vec::new()).expr(expr)? {
            Value::Bool(truth) => Ok(i32::from(truth).into()),
            value => value.into_number(&expr.span).map(|it| it.to_rational().map_or(it.to_f64().into(), Term::from)),
        }
    }
}
