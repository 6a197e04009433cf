//! Checks the operators. On constants they are computed here, and otherwise each is a call of a primitive.

use super::body::Checker;
use super::quotient::{Division, Quotient};
use super::untyped::Untyped;
use super::value::Val;
use crate::base::{Result, Scalar, Span};
use crate::model::Const;
use crate::syntax::{
    BinaryOp::{self, *},
    Expr,
};
use std::cmp::Ordering;

fn is_complement(val: &Val) -> bool {
    matches!(val, Val::Untyped(untyped) if matches!(**untyped, Untyped::Complement(_)))
}

impl Checker<'_, '_> {
    pub fn negate(&mut self, val: Val, at: &Span) -> Result<Val> {
        match (val.quotient(), val.constant()) {
            (Some(Quotient { integer, real, division }), _) => {
                let integer = integer.and_then(i128::checked_neg);
                Ok(Untyped::Quotient(Quotient { integer, real: -real, division: division.clone() }).into())
            }
            _ if let Val::Wide(wide, _) = val => self.wide_operation(wide, "neg", &[], vec![val], at),
            (_, Some(value)) => value.negate(at).map(Val::Const),
            _ => self.primitive("neg", &[], vec![val], at),
        }
    }

    pub fn invert(&mut self, val: Val, at: &Span) -> Result<Val> {
        match val.constant() {
            Some(Const::Int(value @ 0..)) => Ok(Untyped::Complement(!value).into()),
            Some(value) => value.invert(at).map(Val::Const),
            None => self.primitive("not", &[], vec![val], at),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, at: &Span) -> Result<Val> {
        let mut a = self.expr(left)?;
        if matches!((op, &a), (And, Val::Const(Const::Bool(false))) | (Or, Val::Const(Const::Bool(true)))) {
            return Ok(a);
        }
        let mut b = self.expr(right)?;
        let (dividend, divisor, whole) = (left.span.clone(), right.span.clone(), at.clone());
        let division = Division { dividend, divisor, whole, is_in_spec: self.scope.unit.is_spec() };
        if let Some(value) = fold(op, [&a, &b], division)? {
            return Ok(value);
        }
        if let Some(wide) = Val::widest([&a, &b]) {
            return self.wide_binary(wide, op, [a, b], at);
        }
        match (op, &a, &b) {
            (And | Or, ..) => {
                self.coerce(&a, Scalar::Bool, &left.span)?;
                self.coerce(&b, Scalar::Bool, &right.span)?;
                match (&a, &b) {
                    (Val::Const(_), _) => return Ok(b),
                    (_, Val::Const(Const::Bool(value))) => return Ok(if *value == (op == And) { a } else { b }),
                    _ => {}
                }
            }
            // A count may be of any integer type.
            (Shl | Shr, Val::Ir(value), Val::Ir(count)) if self.ty(*count).scalar.is_integer() => {
                b = self.cast(b, self.ty(*value).scalar, at)?
            }
            _ => {}
        }
        if let Some((a, b)) = self.type_of(&a).zip(self.type_of(&b)).filter(|(a, b)| a.scalar != b.scalar) {
            return Err(at
                .error(format!("`{op}` needs operands of one type, and has `{a}` and `{b}`"))
                .help("convert one with `as`"));
        }
        if let Some(ty) = self.type_of(&a).or(self.type_of(&b)).map(|ty| ty.scalar) {
            let is_in_spec = self.scope.unit.is_spec();
            match op {
                BitAnd | BitOr | BitXor => (a, b) = (a.wrapped(ty), b.wrapped(ty)),
                // The result wraps, so it is that of the number's own value.
                Add | Sub | Mul | Shl if is_in_spec => (a, b) = (a.wrapped(ty), b.wrapped(ty)),
                Shr if is_in_spec => b = b.wrapped(ty),
                // A spec may have meant the bits, so there the number is refused.
                Eq | Ne | Lt | Le | Gt | Ge if !is_in_spec => {
                    (a, b) = (whole_beside(a, ty), whole_beside(b, ty));
                    if let Some(order) = beyond(&a, ty).or(beyond(&b, ty).map(Ordering::reverse)) {
                        return Ok(Val::Const(Const::Bool(op.compare(Some(order)) == Some(true))));
                    } else if needs_doubles(&a, ty) || needs_doubles(&b, ty) {
                        (a, b) = (self.cast(a, Scalar::F64, at)?, self.cast(b, Scalar::F64, at)?);
                    }
                }
                _ => {}
            }
        }
        let name = match op {
            And | BitAnd => "and".into(),
            Or | BitOr => "or".into(),
            BitXor => "xor".into(),
            _ => format!("{op:?}").to_lowercase(),
        };
        self.primitive(&name, &[], vec![a, b], at)
    }

    pub fn cast(&mut self, val: Val, to: Scalar, at: &Span) -> Result<Val> {
        match val {
            Val::Const(Const::Int(value)) if to.is_float() => {
                self.coerce(&Val::Const(Const::Float(value as f64)), to, at).map(Val::Ir)
            }
            Val::Wide(wide, _) => self.wide_operation(wide, "cast", &[Const::Type(to)], vec![val], at),
            _ if val.is_untyped_number() => self.coerce(&val.wrapped(to), to, at).map(Val::Ir),
            _ if self.type_of(&val).is_some_and(|ty| ty.scalar == to && ty.pointer.is_none()) => Ok(val),
            _ => self.primitive("cast", &[Const::Type(to)], vec![val], at),
        }
    }
}

/// Beside an integer type, `1e3` is 1000.
fn whole_beside(val: Val, ty: Scalar) -> Val {
    match val {
        Val::Const(Const::Float(value)) if ty.is_integer() && value.fract() == 0.0 => {
            Val::Const(Const::Int(value as i128))
        }
        _ => val,
    }
}

/// Whether a number is a fraction beside integers, or has no float near it or, if it is an integer, equal to it.
fn needs_doubles(val: &Val, ty: Scalar) -> bool {
    let nearest = |value| ty.decode(ty.encode(value));
    match *val {
        Val::Const(Const::Float(value)) if ty.is_float() => nearest(value) == 0.0 && value != 0.0 || !ty.holds(value),
        Val::Const(Const::Float(_)) => ty.is_integer(),
        Val::Const(Const::Int(value)) => {
            ty.is_float() && value as f64 as i128 == value && nearest(value as f64) != value as f64
        }
        _ => false,
    }
}

/// How an integer that is outside a type compares with all of its values.
fn beyond(val: &Val, ty: Scalar) -> Option<Ordering> {
    let Val::Const(Const::Int(value)) = *val else { return None };
    let (min, max) = ty.is_integer().then(|| ty.range())?;
    Some(value.cmp(&value.clamp(min, max))).filter(|order| order.is_ne())
}

/// The result, if both operands are constants.
fn fold(op: BinaryOp, operands: [&Val; 2], division: Division) -> Result<Option<Val>> {
    if !operands.iter().all(|it| it.constant().is_some() || it.quotient().is_some()) {
        return Ok(None);
    }
    let at = &division.whole.clone();
    let apply = |[a, b]: [Result<Const>; 2]| a?.binary(op, b?, at);
    let unknown = || at.error("this must be a constant");
    let truncated = || {
        apply(operands.map(|it| match it.quotient() {
            Some(quotient) => quotient.as_integer().map(Const::Int),
            None => it.constant().ok_or_else(unknown),
        }))
    };
    let inner = operands.iter().find_map(|it| it.quotient()).map(|it| &it.division);
    let meets_float = operands.iter().any(|it| matches!(it, Val::Const(Const::Float(_))));
    if meets_float || op.compare(None).is_some() && inner.is_some_and(|it| !it.is_in_spec) {
        return apply(operands.map(|it| it.real_constant()?.ok_or_else(unknown))).map(|it| Some(Val::Const(it)));
    }
    let leaves_remainder = match operands.map(Val::constant) {
        [Some(Const::Int(a)), Some(Const::Int(b))] => op == Div && a.checked_rem(b).is_some_and(|rest| rest != 0),
        _ => false,
    };
    if matches!(op, Add | Sub | Mul | Div) && (leaves_remainder || inner.is_some()) {
        let real = |val: &Val| val.quotient().map(|it| it.real).or_else(|| val.constant()?.as_float());
        if let [Some(a), Some(b)] = operands.map(real)
            && let Const::Float(real) = Const::Float(a).binary(op, Const::Float(b), at)?
        {
            let integer = if let Ok(Const::Int(value)) = truncated() { Some(value) } else { None };
            if integer.is_none_or(|value| value as f64 != real) {
                let division = inner.cloned().unwrap_or(division);
                return Ok(Some(Untyped::Quotient(Quotient { integer, real, division }).into()));
            }
        }
    }
    Ok(Some(match truncated()? {
        Const::Int(value @ ..0)
            if matches!(op, BitAnd | BitOr | BitXor | Shl) && operands.into_iter().any(is_complement) =>
        {
            Untyped::Complement(value).into()
        }
        value => Val::Const(value),
    }))
}
