//! The core operations, which every output language has, and what each means.

use crate::base::{Class, Scalar};
use strum::{Display, EnumString, VariantArray};

/// Only the bodies of primitives may use these, and they keep the partial ones within their domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Core {
    /// Integer arithmetic wraps. Float arithmetic rounds once, to nearest even.
    Add,
    Sub,
    Mul,
    /// Partial on integers: no zero divisor, no overflow.
    Div,
    Rem,
    Neg,
    Fma,
    Sqrt,
    And,
    Or,
    Xor,
    Not,
    /// Partial: the count is less than the size.
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Select,
    /// Partial from float to integer: the truncated value is in range.
    Cast,
    Bitcast,
    /// Whether a condition holds in any lane. Emitters use it for branches; bodies cannot.
    Any,
}

impl Core {
    pub(crate) fn param_names(self) -> &'static [&'static str] {
        match self {
            Self::Neg | Self::Sqrt | Self::Not | Self::Cast | Self::Bitcast | Self::Any => &["a"],
            Self::Fma => &["a", "b", "c"],
            Self::Select => &["m", "a", "b"],
            _ => &["a", "b"],
        }
    }

    #[inline]
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// Whether it exists for operands of type `ty` and a result of type `to`.
    pub fn accepts(self, ty: Scalar, to: Scalar) -> bool {
        match self {
            // No language computes in a format that is stored as an integer.
            _ if (ty.stored() != ty || to.stored() != to) && !matches!(self, Self::Select | Self::Bitcast) => false,
            Self::Fma | Self::Sqrt => ty.is_float(),
            Self::Rem | Self::Shl | Self::Shr => ty.is_integer(),
            Self::And | Self::Or | Self::Xor | Self::Not => !ty.is_float(),
            Self::Cast => ty != to && ty != Scalar::Bool && to != Scalar::Bool,
            Self::Bitcast => ty != to && ty.bits() == to.bits(),
            Self::Any => false,
            _ => ty != Scalar::Bool,
        }
    }

    /// The operator of C and Rust, for those that have one.
    pub fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "+",
            Self::Sub | Self::Neg => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Not => "!",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            _ => return None,
        })
    }

    /// The result's bits. Outside its domain a partial operation gives a pattern that no test expects.
    #[inline(always)]
    pub fn apply(self, ty: Scalar, to: Scalar, [a, b, c]: [u64; 3]) -> u64 {
        let result = match self {
            Self::Select => Some(if a != 0 { b } else { c }),
            Self::Bitcast | Self::Any => Some(a),
            Self::Cast => cast(ty, to, a),
            Self::Neg if ty.is_float() => Some(a ^ ty.sign_mask()),
            _ if ty.is_float() => self.on_floats(ty, ty.decode(a), ty.decode(b), ty.decode(c)),
            _ => self.on_integers(ty, ty.integer(a), ty.integer(b)).map(|value| to.wrap(value)),
        };
        result.unwrap_or(0x5a5a_5a5a_5a5a_5a5a & to.mask())
    }

    /// The same for columns of operands. The common operations and types get a loop each, in which nothing is left to choose.
    pub(super) fn apply_to_all(self, ty: Scalar, to: Scalar, [a, b, c]: [&[u64]; 3], results: &mut [u64]) {
        let cases = results.iter_mut().zip(a.iter().zip(b).zip(c));
        macro_rules! choose {
            (@type $op:ident [$($ty:ident)*]) => {
                match ty {
                    $(Scalar::$ty => {
                        choose!(@each Self::$op, Scalar::$ty, if Self::$op.compares() { Scalar::Bool } else { Scalar::$ty })
                    })*
                    _ => choose!(@each Self::$op, ty, to),
                }
            };
            (@each $op:expr, $ty:expr, $to:expr) => {
                cases.for_each(|(result, ((&a, &b), &c))| *result = $op.apply($ty, $to, [a, b, c]))
            };
            ($types:tt $($op:ident)*) => {
                match self {
                    $(Self::$op => choose!(@type $op $types),)*
                    _ => choose!(@each self, ty, to),
                }
            };
        }
        choose!([U32 U64 I64 F32 F64] Add Sub Mul Fma Neg And Or Xor Not Shl Shr Eq Ne Lt Gt Select Bitcast)
    }

    /// A double has over twice the bits of a float, so rounding its result again does no harm, but in fma.
    #[inline(always)]
    fn on_floats(self, ty: Scalar, a: f64, b: f64, c: f64) -> Option<u64> {
        Some(ty.encode(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Sqrt => a.sqrt(),
            Self::Fma if ty == Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
            Self::Fma => a.mul_add(b, c),
            _ => return self.compare(a, b).map(u64::from),
        }))
    }

    #[inline(always)]
    fn on_integers(self, ty: Scalar, a: i128, b: i128) -> Option<i128> {
        let divides = || b != 0 && !(b == -1 && a == ty.range().0);
        let shifts = || (0..ty.bits().into()).contains(&b);
        match self {
            Self::Add => Some(a + b),
            Self::Sub => Some(a - b),
            Self::Mul => Some(a.wrapping_mul(b)),
            Self::Div => divides().then(|| a / b),
            Self::Rem => divides().then(|| a % b),
            Self::Neg => Some(-a),
            Self::And => Some(a & b),
            Self::Or => Some(a | b),
            Self::Xor => Some(a ^ b),
            Self::Not => Some(!a),
            Self::Shl => shifts().then(|| a << b),
            Self::Shr => shifts().then(|| a >> b),
            _ => self.compare(a, b).map(i128::from),
        }
    }

    #[inline(always)]
    fn compare<T: PartialOrd>(self, a: T, b: T) -> Option<bool> {
        Some(match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
            _ => return None,
        })
    }
}

fn cast(from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    match (from.class(), to) {
        (Class::Float, _) if to.is_float() => Some(to.encode(from.decode(bits))),
        (Class::Float, _) => {
            let (value, (min, max)) = (from.decode(bits), to.range());
            (!value.is_nan() && (min..=max).contains(&(value as i128))).then(|| to.wrap(value as i128))
        }
        (_, Scalar::F32) => Some((from.integer(bits) as f32).to_bits().into()),
        (_, Scalar::F64) => Some((from.integer(bits) as f64).to_bits()),
        _ if to.is_float() => {
            // The last 11 bits of a long integer are rounded to odd, so that a double holds it and one rounding remains.
            let value = from.integer(bits);
            let odd =
                if value.unsigned_abs() >> 53 == 0 { value } else { (value | ((value & 0x7ff) + 0x7ff)) & !0x7ff };
            Some(to.encode(odd as f64))
        }
        _ => Some(to.wrap(from.integer(bits))),
    }
}
