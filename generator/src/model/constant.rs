//! Values known while generating: the parameters of an entry, and what derives from them.

pub use super::bindings::{Bindings, Param};

use crate::base::{Class, Error, Nans, Result, Rounding, Scalar, Space, Span, Type, Wide, Word, float::pow2};
use crate::model::Alias;
use crate::syntax::BinaryOp;
use std::fmt;
use strum::VariantArray;

/// A number here has no type yet: it takes the one that it meets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Const {
    Int(i128),
    Float(f64),
    Bool(bool),
    Type(Scalar),
    Wide(Wide),
    Space(Space),
    Rounding(Rounding),
    Word(Word),
}

impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(it) => write!(f, "{it}"),
            Self::Float(it) => write!(f, "{it:?}"),
            Self::Bool(it) => write!(f, "{it}"),
            Self::Type(it) => write!(f, "{it}"),
            Self::Wide(it) => write!(f, "{it}"),
            Self::Space(it) => write!(f, "{it}"),
            Self::Rounding(it) => write!(f, "{it}"),
            Self::Word(it) => write!(f, "{it}"),
        }
    }
}

impl Const {
    /// A type, an address space or a rounding mode, by name.
    pub fn named(name: &str) -> Option<Self> {
        let ty = name.parse().or_else(|_| name.parse().map(Alias::scalar)).map(Self::Type);
        let ty = ty.or_else(|_| name.parse().map(Self::Wide));
        ty.or_else(|_| name.parse().map(Self::Space)).or_else(|_| name.parse().map(Self::Rounding)).ok()
    }

    pub fn as_float(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn negate(self, span: &Span) -> Result<Self> {
        match self {
            Self::Float(value) => Ok(Self::Float(-value)),
            other => Self::Int(0).binary(BinaryOp::Sub, other, span),
        }
    }

    pub(crate) fn invert(self, span: &Span) -> Result<Self> {
        match self {
            Self::Bool(value) => Ok(Self::Bool(!value)),
            Self::Int(value) => Ok(Self::Int(!value)),
            other => Err(span.error(format!("cannot compute `!{other}`"))),
        }
    }

    /// Integers are exact, and divide as Rust's do. Any float makes it arithmetic on doubles.
    pub fn binary(self, op: BinaryOp, other: Self, span: &Span) -> Result<Self> {
        use BinaryOp::*;
        let result = match (self, other, self.as_float().zip(other.as_float())) {
            (Self::Int(a), Self::Int(b), _) => {
                let shift = u32::try_from(b).ok().filter(|&b| b < 127);
                let number = match op {
                    Add => a.checked_add(b),
                    Sub => a.checked_sub(b),
                    Mul => a.checked_mul(b),
                    Div => a.checked_div(b),
                    Rem => a.checked_rem(b),
                    BitAnd => Some(a & b),
                    BitOr => Some(a | b),
                    BitXor => Some(a ^ b),
                    Shl => shift.and_then(|b| a.checked_mul(1 << b)),
                    Shr => shift.map(|b| a >> b),
                    _ => None,
                };
                number.map(Self::Int).or(op.compare(Some(a.cmp(&b))).map(Self::Bool))
            }
            (_, _, Some((a, b))) => match op {
                Add => Some(Self::Float(a + b)),
                Sub => Some(Self::Float(a - b)),
                Mul => Some(Self::Float(a * b)),
                Div => Some(Self::Float(a / b)),
                _ => op.compare(a.partial_cmp(&b)).map(Self::Bool),
            },
            (Self::Bool(a), Self::Bool(b), _) if matches!(op, And | BitAnd) => Some(Self::Bool(a & b)),
            (Self::Bool(a), Self::Bool(b), _) if matches!(op, Or | BitOr) => Some(Self::Bool(a | b)),
            (Self::Type(_), Self::Wide(_), _) | (Self::Wide(_), Self::Type(_), _) if matches!(op, Eq | Ne) => {
                Some(Self::Bool(op == Ne))
            }
            (a, b, _) if std::mem::discriminant(&a) == std::mem::discriminant(&b) && matches!(op, Eq | Ne) => {
                Some(Self::Bool((a == b) == (op == Eq)))
            }
            _ => None,
        };
        result.ok_or_else(|| span.error(format!("cannot compute `{self} {op} {other}`")))
    }
}

/// The numbers that bodies and formulas know by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum NamedNumber {
    Pi,
    Tau,
    E,
    Inf,
    Nan,
}

impl NamedNumber {
    pub fn nearest(self) -> f64 {
        match self {
            Self::Pi => std::f64::consts::PI,
            Self::Tau => std::f64::consts::TAU,
            Self::E => std::f64::consts::E,
            Self::Inf => f64::INFINITY,
            Self::Nan => f64::NAN,
        }
    }

    /// Gives our spelling of an unknown name that is C's or Rust's for one of them.
    pub fn suggest(error: Error, name: &str) -> Error {
        match name
            .trim_start_matches("M_")
            .trim_end_matches("_F")
            .to_lowercase()
            .replace("infinity", "inf")
            .parse::<Self>()
        {
            Ok(number) => error.help(format!("did you mean `{number}`?")),
            Err(_) => error,
        }
    }
}

/// What `T::NAME` can name.
#[derive(Clone, Copy, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Member {
    #[strum(to_string = "Bits")]
    UnsignedType,
    #[strum(to_string = "Int")]
    SignedType,
    #[strum(to_string = "Float")]
    FloatType,
    #[strum(to_string = "Wide")]
    WideType,
    Bits,
    FormatBits,
    IsFloat,
    IsSigned,
    IsStored,
    Min,
    Max,
    SignMask,
    MantissaBits,
    MantissaMask,
    ExponentMask,
    Bias,
    MinPositive,
    Epsilon,
    Infinity,
    Nan,
    MinExponent,
    MaxExponent,
    MaxBits,
    NanBits,
    HasInfinity,
    HasNan,
    HasZero,
    HasNegativeZero,
}

pub(super) fn member(ty: Scalar, member: Member) -> Option<Const> {
    use Member::*;
    Some(match member {
        UnsignedType => Const::Type(Scalar::of(Class::Unsigned, ty.bits())?),
        SignedType => Const::Type(Scalar::of(Class::Signed, ty.bits())?),
        FloatType => Const::Type(Scalar::of(Class::Float, ty.bits())?),
        WideType if ty.is_narrow() => Const::Type(ty.promoted()),
        WideType => Const::Type(Scalar::of(ty.class(), 2 * ty.bits())?),
        Bits => Const::Int(ty.bits().into()),
        FormatBits => Const::Int(ty.format_bits().into()),
        IsStored => Const::Bool(ty.is_stored()),
        IsFloat => Const::Bool(ty.is_float()),
        IsSigned => Const::Bool(ty.is_signed()),
        SignMask => Const::Int(ty.sign_mask().into()),
        Min if ty.is_integer() => Const::Int(ty.range().0),
        Max if ty.is_integer() => Const::Int(ty.range().1),
        _ if !ty.is_float() => return None,
        Min => Const::Float(ty.decode(if ty.format().signed { ty.max_bits() | ty.sign_mask() } else { 0 })),
        Max => Const::Float(ty.decode(ty.max_bits())),
        MantissaBits => Const::Int(ty.mantissa_bits().into()),
        MantissaMask => Const::Int(ty.mantissa_mask().into()),
        ExponentMask => Const::Int(ty.exponent_mask().into()),
        Bias => Const::Int(ty.bias().into()),
        MinPositive => Const::Float(pow2(ty.min_exponent())),
        Epsilon => Const::Float(pow2(-(ty.mantissa_bits() as i32))),
        Infinity => Const::Float(f64::INFINITY),
        Nan => Const::Float(f64::NAN),
        MinExponent => Const::Int(ty.min_exponent().into()),
        MaxExponent => Const::Int(ty.max_exponent().into()),
        MaxBits => Const::Int(ty.max_bits().into()),
        NanBits => Const::Int(ty.nan_bits().into()),
        HasInfinity => Const::Bool(ty.format().has_infinities()),
        HasNan => Const::Bool(ty.format().nans != Nans::None),
        HasZero => Const::Bool(ty.format().zero),
        HasNegativeZero => Const::Bool(ty.encode(-0.0) != ty.encode(0.0)),
    })
}

/// A type as declared: tuples and wide numbers exist only until the IR, which flattens them.
#[derive(Clone, Debug, PartialEq)]
pub enum Declared {
    One(Type),
    Wide(Wide),
    Tuple(Vec<Declared>),
}

impl Declared {
    pub fn flatten(&self) -> Vec<Type> {
        match self {
            Self::One(ty) => vec![*ty],
            Self::Wide(wide) => vec![wide.word().into(); wide.words()],
            Self::Tuple(parts) => parts.iter().flat_map(Self::flatten).collect(),
        }
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::One(ty) => ty.fmt(f),
            Self::Wide(wide) => wide.fmt(f),
            Self::Tuple(parts) => write!(f, "({})", parts.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}
