//! How OpenCL C spells types, numbers and conversions.

use crate::base::{Class, Scalar, Type, float};
use crate::ir::Function;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// For any width: `floatN`.
    Stamped,
    /// With the lanes that each type has: `float4`.
    Fixed,
}

/// `global const float4 *`.
pub fn type_name(ty: Type) -> String {
    Style::Fixed.ty(ty)
}

impl Style {
    pub fn of(function: &Function) -> Self {
        if function.traits.whole { Self::Fixed } else { Self::Stamped }
    }

    /// A `bool` is an `int`: 1 in a scalar and -1 in a vector.
    pub fn ty(self, ty: Type) -> String {
        let element = if ty.scalar == Scalar::Bool { "int" } else { ty.scalar.opencl() };
        let value = match (self, ty.lanes) {
            (Self::Stamped, _) => format!("{element}N"),
            (_, 1) => element.into(),
            (_, lanes) => format!("{element}{lanes}"),
        };
        match ty.pointer {
            Some(pointer) => format!("{}{} {value} *", if pointer.mutable { "" } else { "const " }, pointer.space),
            None => value,
        }
    }

    pub fn declare(self, ty: Type, name: &str) -> String {
        format!("{}{}{name}", self.ty(ty), if ty.pointer.is_some() { "" } else { " " })
    }

    /// Converts each lane as a C cast does.
    pub fn convert(self, value: &str, to: Type) -> String {
        match (self, to.lanes) {
            (Self::Stamped, _) => format!("CLC_CONVERT({value}, {})", self.ty(to)),
            (_, 1) => format!("(({})({value}))", self.ty(to)),
            _ => format!("__builtin_convertvector({value}, {})", self.ty(to)),
        }
    }
}

/// A number of the type `ty`. A double that is a short decimal may become a float of the same value.
pub fn literal(ty: Scalar, bits: u64) -> String {
    let name = ty.opencl();
    if ty.class() == Class::Float {
        let (value, suffix) = (ty.decode(bits), if ty == Scalar::F64 { "" } else { &name[..1] });
        return match value {
            _ if value.is_nan() => format!("CLC_AS({}, {name})", literal(ty.signed(), bits)),
            _ if value.is_infinite() => format!("({name}){}CLC_INFINITY", if value < 0.0 { "-" } else { "" }),
            _ if value.abs() < 65536.0 && (value * 256.0).fract() == 0.0 => format!("{value:?}{suffix}"),
            // -cl-single-precision-constant would round it to a float, but leaves a `long double` alone.
            _ if ty == Scalar::F64 => format!("(double){}L", float::hex(value)),
            _ => format!("{}{suffix}", float::hex(value)),
        };
    }
    let value = ty.integer(bits);
    let suffix = match ty {
        Scalar::U32 => "u",
        Scalar::I64 => "L",
        Scalar::U64 => "UL",
        _ => "",
    };
    match value {
        _ if ty.bits() < 32 => format!("({name}){value}"),
        -65535..=65535 => format!("{value}{suffix}"),
        _ if value == ty.range().0 => format!("(-{:#x}{suffix} - 1)", ty.range().1),
        _ => format!("{}{:#x}{suffix}", if value < 0 { "-" } else { "" }, value.abs()),
    }
}
