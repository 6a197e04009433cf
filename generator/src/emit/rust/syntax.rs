//! How the generated Rust spells types and numbers.

use crate::base::types::{Scalar, Type};
use crate::emit::comment;
use crate::ir::{Export, Library};
use crate::model::target::{Masks, RustIsa, Variant};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

/// The registers of one size in one instruction set.
#[derive(Clone, Copy)]
pub struct Registers<'a> {
    pub variant: Variant<'a>,
    pub isa: &'a RustIsa,
    /// `None` in scalar code.
    pub bits: Option<u32>,
}

/// The vectors that have one number of lanes, in code for such registers.
#[derive(Clone, Copy)]
pub struct Gang<'a> {
    pub registers: Registers<'a>,
    pub width: u32,
}

impl<'a> Registers<'a> {
    pub fn all(variant: Variant<'a>) -> Vec<Self> {
        let isa = variant.table.rust.as_ref().expect("the variant has Rust output");
        let sizes = variant.table.registers.iter().map(|bits| Some(bits.0));
        let scalar = variant.table.registers.is_empty().then_some(None);
        sizes.chain(scalar).map(|bits| Self { variant, isa, bits }).collect()
    }

    pub fn is_widest(self) -> bool {
        self.bits == self.variant.register_bits()
    }

    /// Without a list, the variant's own. Scalars count as of any size.
    pub fn is_among(self, sizes: Option<&[u32]>) -> bool {
        match (sizes, self.bits) {
            (Some(sizes), _) => sizes.iter().any(|&size| self.bits.is_none_or(|bits| bits == size)),
            _ => self.is_widest() || self.isa.narrow_registers.iter().any(|size| Some(size.0) == self.bits),
        }
    }

    /// The private module of their kernels.
    pub fn module(self) -> String {
        self.bits.map_or("scalar".into(), |bits| format!("v{bits}"))
    }

    /// How many lanes of a builtin fill one.
    pub fn lanes(self, library: &Library, export: &Export) -> u32 {
        let share = self.bits.zip(self.variant.register_bits()).map_or(1, |(own, widest)| widest / own);
        library.native_width(export) / share
    }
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

/// rustdoc reads Markdown, so a line of users' text has all that could be markup escaped.
pub fn escaped(line: &str) -> String {
    let mut escaped = String::new();
    for c in comment(line.trim_start()).chars() {
        escaped.extend("\\`*_[]<>~#|&".contains(c).then_some('\\').into_iter().chain([c]));
    }
    escaped
}

pub fn docs(lines: &[String]) -> TokenStream {
    let lines = lines.iter().map(|line| format!(" {}", escaped(line)));
    quote!(#(#[doc = #lines])*)
}

pub fn literal(ty: Scalar, bits: u64) -> TokenStream {
    number_text(ty, bits).parse().expect("a number is a token")
}

pub fn number_text(ty: Scalar, bits: u64) -> String {
    let value = ty.decode(bits);
    match ty {
        Scalar::F16 => format!("F16::from_bits({bits:#06x})"),
        _ if !ty.is_float() && ty.integer(bits) > 0xffff => format!("{bits:#x}"),
        _ if !ty.is_float() => ty.show(bits),
        _ if value.is_nan() => format!("{ty}::from_bits({bits:#x})"),
        _ if value.is_infinite() => format!("{ty}::{}INFINITY", if value < 0.0 { "NEG_" } else { "" }),
        Scalar::F32 => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    }
}

impl Gang<'_> {
    /// The vectors of a value that has so many lanes for each of this one's.
    pub fn times(self, lanes: u32) -> Self {
        Self { width: self.width * lanes, ..self }
    }

    /// The type of any value: a vector, or a raw pointer.
    pub fn any_ty(self, ty: Type) -> TokenStream {
        let (vector, element) = (self.times(ty.lanes).ty(ty.scalar), element(ty.scalar));
        match ty.pointer {
            None => quote!(#vector),
            Some(pointer) if pointer.mutable => quote!(*mut #element),
            Some(_) => quote!(*const #element),
        }
    }

    /// `F32x16`.
    pub fn ty(self, ty: Scalar) -> Ident {
        let name = ty.to_string();
        format_ident!("{}{}x{}", name[..1].to_uppercase(), &name[1..], self.width)
    }

    /// The integer that holds a lane's condition, so that all of them fill one register.
    pub fn mask_lane(self) -> Scalar {
        let bits = self.registers.bits.map(|bits| bits / self.width);
        bits.and_then(|bits| Scalar::of(crate::base::types::Class::Signed, bits)).unwrap_or(Scalar::I32)
    }

    pub fn definition(self, ty: Scalar) -> String {
        let (width, lane, mask) = (self.width, element(ty), self.mask_lane());
        match (ty, self.registers.isa.masks) {
            (Scalar::Bool, Masks::Bits) => format!("Bits<{width}, Isa>"),
            (Scalar::Bool, Masks::Lanes) => format!("Lanes<{mask}, {width}, Mask>"),
            _ => format!("Lanes<{lane}, {width}, Isa>"),
        }
    }

    /// The type that public functions have for a vector: the least register that holds it, or else an array.
    pub fn register(self, ty: Scalar) -> String {
        let Registers { variant, isa, bits } = self.registers;
        let lane = match (ty, isa.masks, bits) {
            (.., None) => return element(ty).to_string(),
            (Scalar::Bool, Masks::Bits, _) => return format!("u{}", self.width.max(8)),
            (Scalar::Bool, ..) => self.mask_lane(),
            _ => ty,
        };
        let size =
            variant.table.registers.iter().map(|bits| bits.0).filter(|&bits| bits >= lane.bits() * self.width).min();
        let pattern = isa.register_types.get(&lane.to_string()).or(isa.register_types.get("default"));
        match pattern.zip(size) {
            Some((pattern, bits)) => pattern.replace("{bits}", &bits.to_string()),
            None => format!("[{}; {}]", element(lane), self.width),
        }
    }

    pub fn constant(self, ty: Scalar, bits: u64) -> TokenStream {
        let (vector, value) = (self.ty(ty), literal(ty, bits));
        if ty == Scalar::Bool { quote!(#vector::from_truths(|_| #value)) } else { quote!(#vector::splat(#value)) }
    }

    pub fn target_feature(self) -> TokenStream {
        let features = self.registers.isa.features.join(",");
        if features.is_empty() { quote!() } else { quote!(#[target_feature(enable = #features)]) }
    }
}

/// One value as itself, several as a tuple.
pub fn tuple(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
}
