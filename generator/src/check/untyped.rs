//! Values that have no type yet, and take the one that they meet.

use super::body::Checker;
use super::quotient::Quotient;
use super::value::Val;
use crate::base::{Result, Scalar, Span, Tier, limits};
use crate::ir::Value;
use crate::model::{Const, InstanceId, Request};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Untyped {
    /// An `if` whose arms have no type.
    Choice {
        condition: Value,
        arms: [Val; 2],
        wraps: bool,
        at: Span,
        depth: usize,
    },
    /// A call whose arguments have none, with the overloads that take them.
    Call {
        overloads: Vec<InstanceId>,
        tier: Tier,
        args: Vec<Val>,
        at: Span,
        depth: usize,
    },
    /// A column of the answer to a request, whose `ty` is yet to be set. A table has an index.
    Fitted {
        request: Rc<Request>,
        column: usize,
        index: Option<Value>,
        name: Option<String>,
    },
    Quotient(Quotient),
    /// `!7`, which is negative, but has the same bits in an unsigned type.
    Complement(i128),
}

impl From<Untyped> for Val {
    fn from(untyped: Untyped) -> Self {
        Self::Untyped(untyped.into())
    }
}

impl Val {
    fn untyped(&self) -> Option<&Untyped> {
        if let Self::Untyped(untyped) = self { Some(untyped) } else { None }
    }

    pub fn quotient(&self) -> Option<&Quotient> {
        if let Untyped::Quotient(quotient) = self.untyped()? { Some(quotient) } else { None }
    }

    /// Its value if that is known while generating. A quotient is truncated.
    pub fn constant(&self) -> Option<Const> {
        match (self, self.untyped()) {
            (Self::Const(value), _) => Some(*value),
            (_, Some(Untyped::Quotient(quotient))) => quotient.integer.map(Const::Int),
            (_, Some(Untyped::Complement(value))) => Some(Const::Int(*value)),
            _ => None,
        }
    }

    /// The same beside a float.
    pub fn real_constant(&self) -> Result<Option<Const>> {
        self.quotient().map_or(Ok(self.constant()), |it| it.as_real(None).map(|it| Some(Const::Float(it))))
    }

    pub fn is_untyped_number(&self) -> bool {
        matches!(self, Self::Const(Const::Int(_) | Const::Float(_)) | Self::Untyped(_))
    }

    /// For where only the bits count: an integer of the size of `ty` may then have either sign.
    pub fn wrapped(self, ty: Scalar) -> Self {
        match (self.constant(), self.untyped()) {
            _ if !ty.is_integer() => self,
            (Some(Const::Int(value)), _) if (!i128::from(ty.mask())..=ty.mask().into()).contains(&value) => {
                Self::Const(Const::Int(ty.integer(ty.wrap(value))))
            }
            (_, Some(Untyped::Choice { condition, arms, at, depth, .. })) => Untyped::Choice {
                condition: *condition,
                arms: arms.clone(),
                wraps: true,
                at: at.clone(),
                depth: *depth,
            }
            .into(),
            _ => self,
        }
    }
}

/// The depth of a value that has these parts.
pub fn depth_above(parts: &[Val], at: &Span) -> Result<usize> {
    let depth = |part: &Val| match part.untyped() {
        Some(Untyped::Choice { depth, .. } | Untyped::Call { depth, .. }) => *depth,
        _ => 0,
    };
    let depth = 1 + parts.iter().map(depth).max().unwrap_or(0);
    if depth < limits::CHECKER_DEPTH { Ok(depth) } else { Err(super::too_deep(at)) }
}

impl Checker<'_, '_> {
    /// Gives it a type.
    pub fn settle(&mut self, untyped: &Untyped, ty: Scalar, at: &Span) -> Result<Value> {
        let val = match untyped {
            Untyped::Choice { condition, arms, wraps, at: place, .. } => {
                let [then, otherwise] = arms.clone().map(|arm| if *wraps { arm.wrapped(ty) } else { arm });
                let then = Val::Ir(self.coerce(&then, ty, at)?);
                let otherwise = Val::Ir(self.coerce(&otherwise, ty, at)?);
                self.choose(*condition, then, otherwise, place)?
            }
            Untyped::Call { overloads, tier, args, at: place, .. } => {
                let catalog = &self.specialiser.project.catalog;
                let giving = || overloads.iter().filter(|&&id| catalog.get(id).1.results == [ty.into()]);
                let taking = giving().find(|&&id| catalog.get(id).1.params.iter().all(|it| it.scalar == ty));
                let unfit = || place.error(format!("this meets `{ty}`, and gives no such number"));
                self.call_entry(*taking.or(giving().next()).ok_or_else(unfit)?, *tier, args.clone(), place)?
            }
            Untyped::Fitted { request, column, index, name } => {
                return self.fitted(&Request { ty, ..Request::clone(request) }, *column, *index, name.clone());
            }
            Untyped::Quotient(quotient) if ty.is_float() => Val::Const(Const::Float(quotient.as_real(Some(ty))?)),
            Untyped::Quotient(quotient) => {
                self.has_truncated = true;
                Val::Const(Const::Int(quotient.as_integer()?))
            }
            Untyped::Complement(value) => Val::Const(Const::Int(*value)).wrapped(ty),
        };
        self.coerce(&val, ty, at)
    }
}
