//! How the generated Rust spells types and numbers.

use crate::base::{Scalar, Type};
use crate::emit::comment;
use crate::ir::{Body, Core, Export, Function, Library};
use crate::model::{Masks, RustIsa, Variant};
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

/// The vectors that have one number of lanes, in code for such registers. Kernels are generic over its type.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub registers: Registers<'a>,
    pub width: u32,
}

pub fn isa_of(variant: Variant<'_>) -> &RustIsa {
    variant.table.rust.as_ref().expect("the variant has Rust output")
}

/// The constant of a token that tells whether it is of this instruction set.
pub fn isa_constant(variant: Variant) -> Ident {
    format_ident!("IS_{}", isa_of(variant).module.get_ref().to_uppercase())
}

impl<'a> Registers<'a> {
    pub fn all(variant: Variant<'a>) -> Vec<Self> {
        let scalar = Self::scalar(variant);
        let sizes = variant.table.registers.iter().map(|bits| Self { bits: Some(bits.0), ..scalar });
        sizes.chain(variant.table.registers.is_empty().then_some(scalar)).collect()
    }

    /// Code for one lane, which an instruction set has for the functions of one value.
    pub fn scalar(variant: Variant<'a>) -> Self {
        Self { variant, isa: isa_of(variant), bits: None }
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

    /// The private module of their tokens.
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

/// Whether a type is a float that Rust lacks, and so a wrapper of its bits.
pub fn is_stored(ty: Scalar) -> bool {
    ty.is_float() && ![Scalar::F32, Scalar::F64].contains(&ty)
}

fn capitalised(ty: Scalar) -> String {
    let name = ty.to_string();
    name[..1].to_uppercase() + &name[1..]
}

/// The type of one lane: `f32`, `F16`.
pub fn element(ty: Scalar) -> Ident {
    ident(&if is_stored(ty) { capitalised(ty) } else { ty.to_string() })
}

/// The type of all lanes, which takes a token: `F32s`, `Mask`.
pub fn vector(ty: Scalar) -> Ident {
    if ty == Scalar::Bool { ident("Mask") } else { format_ident!("{}s", capitalised(ty)) }
}

/// In a kernel, the token of a value that has so many lanes for each of the kernel's own.
pub fn generic_token(lanes: u32) -> TokenStream {
    let name = format_ident!("X{lanes}");
    if lanes == 1 { quote!(S) } else { quote!(S::#name) }
}

/// `(x: F32s<S>) -> F32s<S>`. A lookup takes its table last.
pub fn signature(function: &Function, names: &[Ident], token: impl Fn(u32) -> TokenStream) -> TokenStream {
    let ty = |ty: &Type| match (vector(ty.scalar), element(ty.scalar), token(ty.lanes)) {
        (_, element, _) if ty.pointer.is_some() => quote!(Pointer<#element>),
        (vector, _, token) => quote!(#vector<#token>),
    };
    let (params, result) =
        (function.params.iter().map(|it| ty(&it.1)), tuple(function.results.iter().map(ty).collect()));
    match &function.body {
        Body::Core(Core::Any) => quote!((#(#names: #params),*) -> bool),
        Body::Table(entries) => {
            let (element, length) = (element(function.results[0].scalar), number(entries.len() as u64));
            quote!((#(#names: #params,)* table: &[#element; #length]) -> #result)
        }
        _ if function.may_exit => quote!((#(#names: #params),*) -> Option<#result>),
        _ => quote!((#(#names: #params),*) -> #result),
    }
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
        _ if is_stored(ty) => format!("{}::from_bits({bits:#0digits$x})", element(ty), digits = 2 + 2 * ty.bytes()),
        _ if !ty.is_float() && ty.integer(bits) > 0xffff => format!("{bits:#x}"),
        _ if !ty.is_float() => ty.show(bits),
        _ if value.is_nan() => format!("{ty}::from_bits({bits:#x})"),
        _ if value.is_infinite() => format!("{ty}::{}INFINITY", if value < 0.0 { "NEG_" } else { "" }),
        Scalar::F32 => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    }
}

impl Token<'_> {
    /// `X16`, for the vectors that have so many lanes for each of this one's.
    pub fn name(self, lanes: u32) -> Ident {
        format_ident!("X{}", self.width * lanes)
    }

    /// How the module of the instruction set names it.
    pub fn path(self) -> String {
        format!("{}::{}", self.registers.module(), self.name(1))
    }

    /// The integer that holds a lane's condition, so that all of them fill one register.
    pub fn mask_lane(self) -> Scalar {
        let bits = self.registers.bits.map(|bits| bits / self.width);
        bits.and_then(|bits| Scalar::of(crate::base::Class::Signed, bits)).unwrap_or(Scalar::I32)
    }

    /// The type that holds its conditions.
    pub fn conditions(self) -> String {
        match self.registers.isa.masks {
            Masks::Bits => format!("BitMask<{}>", self.width),
            Masks::Lanes => format!("LaneMask<{}, {}>", self.mask_lane(), self.width),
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
            Some((pattern, bits)) => {
                pattern.replace("{bits}", &bits.to_string()).replace("{lanes}", &(bits / lane.bits()).to_string())
            }
            None => format!("[{}; {}]", element(lane), self.width),
        }
    }
}

/// One value as itself, several as a tuple.
pub fn tuple(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
}
