//! How OpenCL C and C spell types, numbers and conversions.

use crate::base::{Class, Scalar, Type, WIDTHS, float};
use crate::ir::{Core, Function, Library, Role};
use strum::VariantArray;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// For any width: `floatN`.
    Stamped,
    /// With the lanes that each type has: `float4`.
    Fixed,
    /// As C has it, on single values.
    Plain,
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
        if self == Self::Plain {
            return ty.scalar.c().into();
        }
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

    /// The same bits as a value of another type.
    pub fn bitcast(self, value: &str, from: Scalar, to: Type) -> String {
        match (self, from.is_float(), to.scalar.is_float()) {
            (Self::Stamped | Self::Fixed, ..) => format!("CLC_AS({value}, {})", self.ty(to)),
            _ if from == to.scalar => value.into(),
            (_, true, _) => self.bitcast(&format!("lanesmith_bits_{from}({value})"), from.unsigned(), to),
            (_, _, true) => {
                format!("lanesmith_number_{}({})", to.scalar, self.bitcast(value, from, from.unsigned().into()))
            }
            _ => self.convert(value, to),
        }
    }

    pub fn fence(self, value: &str, ty: Scalar) -> String {
        if self == Self::Plain { format!("lanesmith_fence_{ty}({value})") } else { format!("CLC_FENCE({value})") }
    }

    /// C has no overloads, and a program may include headers of several prefixes.
    pub fn symbol(self, library: &Library, function: &Function) -> String {
        let (prefix, kind) =
            (&library.project.catalog.prefix, if function.role == Role::Operation { "op" } else { "fn" });
        match self {
            Self::Plain => format!("lanesmith_{prefix}{kind}_{}", function.full_name()),
            _ => super::definition::symbol(function),
        }
    }

    /// Whether a core operation is a function. `fma` is one so that a body reads the same where that is emulated.
    pub fn defines(self, function: &Function) -> bool {
        function.native().is_none_or(|op| op == Core::Fma || op == Core::Sqrt && self == Self::Plain)
    }

    /// A number of the type `ty`. In OpenCL C, a double that is a short decimal may become a float of the same value.
    pub fn literal(self, ty: Scalar, bits: u64) -> String {
        let is_plain = self == Self::Plain;
        let name = if is_plain { ty.c() } else { ty.opencl() };
        if ty.class() == Class::Float {
            let (value, suffix) = (ty.decode(bits), if ty == Scalar::F64 { "" } else { &name[..1] });
            return match value {
                _ if is_plain && !value.is_finite() => {
                    self.bitcast(&self.literal(ty.unsigned(), bits), ty.unsigned(), ty.into())
                }
                _ if value.is_nan() => Self::Fixed.bitcast(&self.literal(ty.signed(), bits), ty.signed(), ty.into()),
                _ if value.is_infinite() => format!("({name}){}CLC_INFINITY", if value < 0.0 { "-" } else { "" }),
                _ if value.abs() < 65536.0 && (value * 256.0).fract() == 0.0 => format!("{value:?}{suffix}"),
                // -cl-single-precision-constant would round it to a float, but leaves a `long double` alone.
                _ if ty == Scalar::F64 && !is_plain => format!("(double){}L", float::hex(value)),
                _ => format!("{}{suffix}", float::hex(value)),
            };
        }
        let value = ty.integer(bits);
        let suffix = match ty {
            Scalar::U32 => "u",
            Scalar::I64 if is_plain => "LL",
            Scalar::U64 if is_plain => "ULL",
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
}

/// A number of the type `ty`, in OpenCL C.
pub fn literal(ty: Scalar, bits: u64) -> String {
    Style::Fixed.literal(ty, bits)
}

/// The types of OpenCL C, for a program that includes no header.
pub fn type_definitions() -> String {
    let mut text = String::from(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n",
    );
    text += "enum memory_order { ANY_ORDER };\nenum memory_scope { ANY_SCOPE };\n";
    for name in ["char", "short", "int", "long"] {
        text += &format!("typedef unsigned {name} u{name};\n");
    }
    for &ty in &Scalar::VARIANTS[1..] {
        let name = ty.opencl();
        let vector = |width| format!("typedef {name} {name}{width} __attribute__((ext_vector_type({width})));\n");
        let vectors = String::from_iter(WIDTHS[1..].iter().map(vector));
        text += &if ty == Scalar::F64 { format!("#ifdef cl_khr_fp64\n{vectors}#endif\n") } else { vectors };
    }
    text
}
