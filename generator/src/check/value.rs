//! What an expression evaluates to while it is checked, and how that gets a type.

use super::body::Checker;
use super::untyped::Untyped;
use crate::base::{Error, Result, Scalar, Span, Type, Wide};
use crate::ir::{FunctionId, Hint, Value};
use crate::model::{Const, Declared};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Val {
    Const(Const),
    /// A typed value of the IR.
    Ir(Value),
    Tuple(Vec<Val>),
    /// With its words.
    Wide(Wide, Vec<Val>),
    /// The function that reads it.
    Table(FunctionId),
    /// Like a literal, it takes the type that it meets.
    Untyped(Rc<Untyped>),
}

impl Val {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    /// Whether both are the outcome of one evaluation.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Const(Const::Float(a)), Self::Const(Const::Float(b))) => a.to_bits() == b.to_bits(),
            (Self::Const(a), Self::Const(b)) => a == b,
            (Self::Ir(a), Self::Ir(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            (Self::Tuple(a), Self::Tuple(b)) | (Self::Wide(_, a), Self::Wide(_, b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is(b))
            }
            (Self::Untyped(a), Self::Untyped(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Its leaves and tuples.
    pub fn size(&self) -> usize {
        if let Self::Tuple(parts) | Self::Wide(_, parts) = self {
            1 + parts.iter().map(Self::size).sum::<usize>()
        } else {
            1
        }
    }

    pub fn leaves(&self) -> Vec<Self> {
        match self {
            Self::Tuple(parts) | Self::Wide(_, parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf.clone()],
        }
    }

    /// The same nesting of tuples around other leaves.
    pub fn with_leaves(&self, leaves: &mut impl Iterator<Item = Self>) -> Self {
        match self {
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(|part| part.with_leaves(leaves)).collect()),
            Self::Wide(wide, _) => Self::Wide(*wide, leaves.take(wide.words()).collect()),
            _ => leaves.next().expect("a leaf for each leaf"),
        }
    }

    pub fn from_flat(declared: &Declared, values: &mut impl Iterator<Item = Value>) -> Self {
        match declared {
            Declared::One(_) => Self::Ir(values.next().expect("a value for each type")),
            Declared::Wide(wide) => Self::Wide(*wide, values.take(wide.words()).map(Self::Ir).collect()),
            Declared::Tuple(parts) => Self::Tuple(parts.iter().map(|part| Self::from_flat(part, values)).collect()),
        }
    }
}

impl Checker<'_, '_> {
    pub fn ty(&self, value: Value) -> Type {
        self.builder.values[value.0].ty
    }

    pub fn type_of(&self, val: &Val) -> Option<Type> {
        match val {
            Val::Ir(value) => Some(self.ty(*value)),
            Val::Const(Const::Bool(_)) => Some(Scalar::Bool.into()),
            _ => None,
        }
    }

    pub fn describe(&self, val: &Val) -> String {
        match val {
            Val::Const(Const::Int(_) | Const::Float(_)) | Val::Untyped(_) => "a number without a type".into(),
            Val::Const(Const::Type(ty)) => format!("the type `{ty}`"),
            Val::Const(other) => format!("`{other}`"),
            Val::Ir(value) => format!("`{}`", self.ty(*value)),
            Val::Wide(wide, _) => format!("`{wide}`"),
            Val::Table(_) => "a table".into(),
            Val::Tuple(parts) if parts.is_empty() => "nothing".into(),
            Val::Tuple(parts) => format!("a tuple of {}", parts.len()),
        }
    }

    pub fn mismatch(&self, expected: impl std::fmt::Display, found: &Val, at: &Span) -> Error {
        at.error(format!("expected {expected}, found {}", self.describe(found)))
    }

    /// A value that has its type already.
    pub fn typed(&mut self, val: &Val, at: &Span) -> Result<Value> {
        match (val, self.type_of(val)) {
            (Val::Ir(value), _) => Ok(*value),
            (_, Some(ty)) => self.coerce(val, ty.scalar, at),
            _ => Err(self.mismatch("a value with a type", val, at).help("give a number its type with `as T`")),
        }
    }

    /// A value with lanes of type `ty`, however many.
    pub fn coerce(&mut self, val: &Val, ty: Scalar, at: &Span) -> Result<Value> {
        self.spend(1, at)?;
        let bits = match val {
            Val::Ir(value) if self.ty(*value).scalar == ty && self.ty(*value).pointer.is_none() => return Ok(*value),
            Val::Untyped(untyped) if ty != Scalar::Bool => return self.deeper(at, |this| this.settle(untyped, ty, at)),
            Val::Const(Const::Bool(value)) if ty == Scalar::Bool => u64::from(*value),
            Val::Const(Const::Float(value)) if ty.is_float() => {
                if value.is_finite() && value.abs() > ty.decode(ty.max_bits()) && !ty.holds(*value) {
                    return Err(at.error(format!("{value:e} is too large for `{ty}`")).of_range());
                } else if !ty.holds(*value) {
                    return Err(at.error(format!("`{ty}` has no {value:?}")).of_range());
                }
                ty.encode(*value)
            }
            Val::Const(Const::Int(value)) if ty.is_float() && ty.decode(ty.encode(*value as f64)) as i128 == *value => {
                ty.encode(*value as f64)
            }
            Val::Const(Const::Int(value)) if ty.is_integer() && (ty.range().0..=ty.range().1).contains(value) => {
                ty.wrap(*value)
            }
            Val::Const(Const::Int(value)) if ty != Scalar::Bool => {
                let error = at.error(format!("`{ty}` cannot hold {value}")).of_range();
                return Err(match val.clone().wrapped(ty).constant() {
                    Some(Const::Int(bits)) if bits != *value => error.help(format!(
                        "convert the other values to a wider type, or write `{value} as {ty}` for its bits, which are {bits}"
                    )),
                    _ => error,
                });
            }
            Val::Const(Const::Float(value)) => {
                return Err(at.error(format!("expected `{ty}`, found the float {value:?}")));
            }
            Val::Ir(value) if self.ty(*value).pointer.is_none() => {
                let cure = if ty == Scalar::Bool {
                    "compare it: `… != 0`".into()
                } else {
                    format!("convert it: `… as {ty}`")
                };
                return Err(self.mismatch(format!("`{ty}`"), val, at).help(cure));
            }
            Val::Wide(..) => return Err(self.mismatch(format!("`{ty}`"), val, at).help("round it: `… as f64`")),
            _ => return Err(self.mismatch(format!("`{ty}`"), val, at)),
        };
        Ok(self.builder.constant(ty.into(), bits, None))
    }

    /// A value of exactly this type. A scalar fills a vector.
    pub fn convert(&mut self, val: &Val, ty: Type, at: &Span) -> Result<Value> {
        let value = if ty.pointer.is_some() { self.typed(val, at)? } else { self.coerce(val, ty.scalar, at)? };
        let value = self.spread(value, ty.lanes);
        if self.ty(value).passes_as(ty) { Ok(value) } else { Err(self.mismatch(format!("`{ty}`"), val, at)) }
    }

    /// Types each leaf of `val` as declared. Where one lane is declared, several may come.
    pub fn conform(&mut self, val: &Val, declared: &Declared, at: &Span) -> Result<Vec<Value>> {
        match (declared, val) {
            (Declared::One(ty), _) if ty.is_scalar() => Ok(vec![self.coerce(val, ty.scalar, at)?]),
            (Declared::One(ty), _) => Ok(vec![self.convert(val, *ty, at)?]),
            (Declared::Wide(wide), _) => self.words(val, *wide, at),
            (Declared::Tuple(types), Val::Tuple(parts) | Val::Wide(_, parts)) if types.len() == parts.len() => {
                Ok(parts
                    .iter()
                    .zip(types)
                    .map(|(part, ty)| self.conform(part, ty, at))
                    .collect::<Result<Vec<_>>>()?
                    .concat())
            }
            _ => Err(self.mismatch(format!("`{declared}`"), val, at)),
        }
    }

    /// Suggests a name for a value that no variable holds. The first parameter that takes it counts before all else.
    pub fn hint(&mut self, val: &Val, hint: Hint) {
        if let Val::Ir(value) = val
            && !self.builder.in_primitive
            && let old @ (None | Some(Hint::Result(_))) = &mut self.builder.values[value.0].hint
        {
            *old = Some(hint);
        }
    }

    fn name_each(&mut self, parts: Vec<Val>, name: &str) -> Vec<Val> {
        parts.into_iter().enumerate().map(|(at, part)| self.name(part, &format!("{name}{at}"))).collect()
    }

    /// Lets the name of a variable reach the output.
    pub fn name(&mut self, val: Val, name: &str) -> Val {
        match val {
            Val::Ir(value) => {
                let info = &mut self.builder.values[value.0];
                if info.constant.is_none() {
                    info.name.get_or_insert_with(|| name.into());
                }
                val
            }
            Val::Tuple(parts) => Val::Tuple(self.name_each(parts, name)),
            Val::Wide(wide, words) => Val::Wide(wide, self.name_each(words, name)),
            Val::Untyped(ref untyped) => match Untyped::clone(untyped) {
                Untyped::Fitted { request, column, index, name: None } => {
                    Val::Untyped(Untyped::Fitted { request, column, index, name: Some(name.into()) }.into())
                }
                _ => val,
            },
            Val::Const(_) | Val::Table(_) => val,
        }
    }
}
