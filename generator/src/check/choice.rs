//! Checks the free choices of a body, each of which goes as its builtin was tuned, or else as its first alternative.

use super::body::Checker;
use super::header::Arithmetic;
use super::value::Val;
use crate::base::{Result, Span, is_identifier};
use crate::ir::Choice;
use crate::model::{Alternative, Const, OF_THE_LOOP, Scheme};
use crate::syntax::{Expr, ExprKind, Macro};
use strum::VariantArray;

pub const MACRO: &str = "choice";
/// The choice that `scheme = native` stands for.
const NATIVE_SCHEME: &str = "scheme";

impl Checker<'_, '_> {
    /// `choice!(name, of = (4, 5))`, of integers or of booleans.
    pub(super) fn choice(&mut self, call: &Macro, at: &Span) -> Result<Val> {
        let constant = |this: &mut Self, expr: &Expr| match this.expr(expr)?.constant() {
            Some(Const::Int(it)) if let Ok(it) = it.try_into() => Ok(Alternative::Int(it)),
            Some(Const::Bool(it)) => Ok(Alternative::Bool(it)),
            _ => Err(expr.span.error("an alternative is a constant integer or boolean")),
        };
        Ok(Val::Const(match self.listed_choice(call, at, constant)? {
            Alternative::Int(it) => Const::Int(it.into()),
            Alternative::Bool(it) => Const::Bool(it),
            Alternative::Scheme(_) => unreachable!("none was listed"),
        }))
    }

    /// The value of a request's option `scheme`.
    pub(super) fn scheme(&mut self, expr: &Expr) -> Result<Scheme> {
        let named = |expr: &Expr| {
            let unknown = || expr.span.error("the schemes are `horner`, `pairs`, `estrin` and `native`");
            expr.as_name().and_then(|name| name.parse().ok()).map(Alternative::Scheme).ok_or_else(unknown)
        };
        let chosen = match &expr.kind {
            ExprKind::Macro(call) if call.name == MACRO => self.listed_choice(call, &expr.span, |_, it| named(it))?,
            _ if expr.as_name() == Some("native") => {
                let is_fixed = self.arithmetic == Arithmetic::Reproducible;
                let own = if is_fixed { Scheme::default() } else { self.specialiser.variant.target.file.scheme };
                let all = [own].into_iter().chain(Scheme::VARIANTS.iter().copied().filter(|&it| it != own));
                self.decide(NATIVE_SCHEME, all.map(Alternative::Scheme).collect(), &expr.span)?
            }
            _ => named(expr)?,
        };
        let Alternative::Scheme(scheme) = chosen else { unreachable!("only schemes were listed") };
        Ok(scheme)
    }

    fn listed_choice(
        &mut self,
        call: &Macro,
        at: &Span,
        alternative: impl Fn(&mut Self, &Expr) -> Result<Alternative>,
    ) -> Result<Alternative> {
        let (name, listed) = match (call.subject.as_name(), &call.ranges[..], &call.options[..]) {
            (Some(name), [], [(option, Expr { kind: ExprKind::Tuple(listed), .. })])
                if option.text == "of" && !listed.is_empty() && is_identifier(name) =>
            {
                (name, listed)
            }
            _ => {
                let error = at.error("a choice has a name and its alternatives, with the default first");
                return Err(error.help("write it as `choice!(table_bits, of = (4, 5))`"));
            }
        };
        if OF_THE_LOOP.contains(&name) || name == NATIVE_SCHEME {
            return Err(call.subject.span.error(format!("`{name}` is a choice that lanesmith makes itself")));
        }
        let alternatives = listed.iter().map(|it| alternative(self, it)).collect::<Result<_>>()?;
        self.decide(name, alternatives, at)
    }

    fn decide(&mut self, name: &str, alternatives: Vec<Alternative>, at: &Span) -> Result<Alternative> {
        let tuned = self.header.tuned.and_then(|it| it.choices.get(name).copied());
        if let Some(stale) = tuned.filter(|it| !alternatives.contains(it)) {
            let error =
                at.error(format!("the tuning file has `{name} = {stale}`, which is not among the alternatives"));
            return Err(error.help("run `lanesmith tune` again, or delete that line of the file"));
        }
        let taken = tuned.unwrap_or(alternatives[0]);
        self.note_choice(Choice { name: name.into(), alternatives, taken }, at).map(|()| taken)
    }

    /// Makes a choice part of the function that is being checked.
    pub(super) fn note_choice(&mut self, choice: Choice, at: &Span) -> Result<()> {
        match self.choices.iter().find(|it| it.name == choice.name) {
            Some(known) if known.alternatives != choice.alternatives => {
                let error =
                    at.error(format!("this builtin has another choice `{}`, of other alternatives", choice.name));
                return Err(error.help("choices of one name go the same way, so rename one"));
            }
            Some(_) => {}
            None => self.choices.push(choice),
        }
        Ok(())
    }
}
