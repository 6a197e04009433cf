//! How the generated Rust spells types and numbers.

use crate::emit::comment;
use crate::target::{Masks, RustIsa, Variant};
use crate::types::Scalar;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

/// The vectors of one instruction set that have one number of lanes.
#[derive(Clone, Copy)]
pub struct Gang<'a> {
    pub variant: Variant<'a>,
    pub isa: &'a RustIsa,
    pub width: u32,
}

pub fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

pub fn number(value: impl Into<u64>) -> Literal {
    Literal::u64_unsuffixed(value.into())
}

pub fn element(ty: Scalar) -> Ident {
    if ty == Scalar::F16 { ident("F16") } else { ident(&ty.to_string()) }
}

/// rustdoc reads Markdown, so users' text has all that could be markup escaped.
pub fn docs(lines: &[String]) -> TokenStream {
    let escape = |c: char| if "\\`*_[]<>~#|&".contains(c) { format!("\\{c}") } else { c.into() };
    let lines =
        lines.iter().map(|line| format!(" {}", comment(line.trim_start()).chars().map(escape).collect::<String>()));
    quote!(#(#[doc = #lines])*)
}

pub fn literal(ty: Scalar, bits: u64) -> TokenStream {
    let value = ty.decode(bits);
    let text = match ty {
        Scalar::F16 => format!("F16({bits:#06x})"),
        _ if !ty.is_float() && ty.integer(bits) > 0xffff => format!("{bits:#x}"),
        _ if !ty.is_float() => ty.show(bits),
        _ if value.is_nan() => format!("{ty}::from_bits({bits:#x})"),
        _ if value.is_infinite() => format!("{ty}::{}INFINITY", if value < 0.0 { "NEG_" } else { "" }),
        Scalar::F32 => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    };
    text.parse().expect("a number is a token")
}

impl Gang<'_> {
    /// `F32x16`.
    pub fn ty(self, ty: Scalar) -> Ident {
        let name = ty.to_string();
        format_ident!("{}{}x{}", name[..1].to_uppercase(), &name[1..], self.width)
    }

    /// The integer that holds a lane's condition, so that all of them fill one register.
    pub fn mask_lane(self) -> Scalar {
        let bits = self.variant.register_bits().map(|bits| bits / self.width);
        bits.and_then(|bits| Scalar::of(crate::types::Class::Signed, bits)).unwrap_or(Scalar::I32)
    }

    pub fn definition(self, ty: Scalar) -> TokenStream {
        let (width, lane, mask) = (number(self.width), element(ty), element(self.mask_lane()));
        match (ty, self.isa.masks) {
            (Scalar::Bool, Masks::Bits) => quote!(Bits<#width, Isa>),
            (Scalar::Bool, Masks::Lanes) => quote!(Lanes<#mask, #width, Mask>),
            _ => quote!(Lanes<#lane, #width, Isa>),
        }
    }

    pub fn constant(self, ty: Scalar, bits: u64) -> TokenStream {
        let (vector, value) = (self.ty(ty), literal(ty, bits));
        if ty == Scalar::Bool { quote!(#vector::from_truths(|_| #value)) } else { quote!(#vector::splat(#value)) }
    }

    pub fn target_feature(self) -> TokenStream {
        let features = self.isa.features.join(",");
        if features.is_empty() { quote!() } else { quote!(#[target_feature(enable = #features)]) }
    }
}

/// One value as itself, several as a tuple.
pub fn tuple(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
}
