//! Defines an operation on vectors: by a token's instruction, or lane by lane for any token.

use super::module::format_row;
use super::syntax::{Token, element, ident, is_stored, isa_of, number, signature, vector};
use crate::base::{Error, Result, Scalar, Type};
use crate::emit::{names::param_names, split};
use crate::ir::{Body, Core, Function};
use crate::model::{Masks, Variant};
use crate::syntax::{Spelling, Token as Operand};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

/// The macros of `templates/rust/operations.rs` that complete a token's own operations.
const SHORT: &str = "instructions";
const LOOPING: &str = "inlined_instructions";

/// A token's own definition of an operation, after the macro that completes it. `None` if it keeps the default.
pub fn definition(name: &str, function: &Function, token: Token) -> Option<(&'static str, String)> {
    let names: Vec<_> = param_names(function).iter().map(|name| ident(name)).collect();
    let on_bits =
        token.registers.isa.masks == Masks::Bits && function.params.iter().all(|it| it.1.scalar == Scalar::Bool);
    let (value, completion) = match function.native() {
        Some(Core::Any) if on_bits => (quote!(a.0.0 != 0), SHORT),
        Some(Core::Not) if on_bits => (quote!(Mask(BitMask::new(!a.0.0))), SHORT),
        Some(op) if on_bits => {
            let symbol: TokenStream = op.symbol()?.parse().ok()?;
            (quote!(Mask(BitMask::new(a.0.0 #symbol b.0.0))), SHORT)
        }
        _ if function.forms.is_empty() => return None,
        _ if function.traits.whole => (on_whole_vectors(function, &names), SHORT),
        // One lane of a core operation or a lookup needs no register.
        _ if token.width == 1 && has_loop(function, token.registers.variant) => return None,
        _ => intrinsic(function, token, &names),
    };
    let (name, signature) = (ident(name), signature(function, &names, |lanes| token.name(lanes).into_token_stream()));
    // No formatter lays out the inside of a macro, so `recast!` and `rejoin!` come as calls of `recast_` and `rejoin_`.
    let text = format_row(quote!(fn #name #signature { #value }));
    Some((completion, text.replace("recast_(", "recast!(").replace("rejoin_(", "rejoin!(")))
}

/// Whether an operation that is an instruction also has a default. Rust's `core` has no fused multiply-add.
pub fn has_loop(function: &Function, variant: Variant) -> bool {
    matches!(function.body, Body::Table(_))
        || matches!(function.body, Body::Core(op) if op != Core::Fma) && lane_by_lane(function, variant).is_ok()
}

/// Whether every token of the variant has an instruction for an operation, with no loop around it.
pub fn is_short(function: &Function, variant: Variant) -> bool {
    let has_masks =
        function.params.iter().map(|(_, ty)| ty).chain(&function.results).any(|ty| ty.scalar == Scalar::Bool);
    !function.forms.is_empty()
        && function.forms.iter().all(|form| form.returns.is_none())
        && (!has_masks || isa_of(variant).masks == Masks::Bits)
}

/// The spelling, with what `operand` gives for each parameter and each register of a table.
fn substitute(spelling: &Spelling, operand: impl Fn(&Operand) -> Option<TokenStream>) -> TokenStream {
    let text = |part: &Operand| match part {
        Operand::Text(text) => text.clone(),
        _ => operand(part).unwrap_or_default().to_string(),
    };
    String::from_iter(spelling.tokens().iter().map(text)).parse().expect("lowering parsed it")
}

/// The instruction takes pointers and scalars as they are, and each vector as a register.
fn on_whole_vectors(function: &Function, names: &[Ident]) -> TokenStream {
    let operand = |part: &Operand| {
        let &Operand::Param(index) = part else { return None };
        Some(match (&names[index], function.params[index].1) {
            (name, Type { pointer: Some(_), .. }) => quote!(#name.address()),
            (name, Type { lanes: 1, .. }) => quote!(#name.lane(0)),
            (name, _) => quote!(recast_(#name)),
        })
    };
    let value = substitute(&function.forms[0].spelling, operand);
    match function.results.first().map(|ty| (ty.lanes, vector(ty.scalar))) {
        None => value,
        Some((1, vector)) => quote!(#vector::splat(#value)),
        Some(_) => quote!(recast_(#value)),
    }
}

/// Where masks are lanes, an instruction takes and gives them at the size of its other operands.
fn intrinsic(function: &Function, token: Token, names: &[Ident]) -> (TokenStream, &'static str) {
    let (form, parts) = split(&function.forms, token.width);
    let (lanes, result) = (form.lanes.unwrap_or(token.width), function.results[0].scalar);
    let types = function.params.iter().map(|(_, ty)| ty.scalar).chain([result]);
    let mask_lane =
        types.filter(|&ty| ty != Scalar::Bool).max_by_key(|ty| ty.bits()).map_or(token.mask_lane(), Scalar::signed);
    let (mask, resized) =
        (element(mask_lane), token.registers.isa.masks == Masks::Lanes && mask_lane != token.mask_lane());

    let part = |first: u32| {
        let from = |vector: TokenStream, lane: Scalar| match number(first * lane.bits() / 8) {
            _ if first == 0 => quote!(recast_(#vector)),
            offset => quote!(recast_(#vector, #offset)),
        };
        let (is_first, first) = (first == 0, number(first));
        let operand = |part: &Operand| match (part, &function.body) {
            (&Operand::Param(index), _) => {
                Some(match (&names[index], function.params[index].1.scalar, token.registers.isa.masks) {
                    (name, Scalar::Bool, Masks::Bits) if is_first => quote!(#name.0.0 as _),
                    (name, Scalar::Bool, Masks::Bits) => quote!((#name.0.0 >> #first) as _),
                    (name, Scalar::Bool, _) => from(quote!(#name), mask_lane),
                    (name, ty, _) => from(quote!(#name), ty),
                })
            }
            (&Operand::Register(register), Body::Table(entries)) => {
                // The entries repeat to fill the registers.
                let start = register as u32 * lanes;
                let (offset, copies) =
                    (number(start * result.bits() / 8), (start + lanes).div_ceil(entries.len() as u32));
                let table =
                    Some(number(copies)).filter(|_| copies > 1).map_or(quote!(*table), |it| quote!([*table; #it]));
                Some(quote!(recast_(#table, #offset)))
            }
            _ => None,
        };
        substitute(&form.spelling, operand)
    };
    let (values, width) = (Vec::from_iter(parts.iter().map(|it| part(it.start))), number(token.width));
    let join = |lane: Scalar| match (&values[..], number(lanes * lane.bits() / 8)) {
        ([only], _) => quote!(recast_(#only)),
        (_, bytes) => quote!(rejoin_(#bytes, #(#values),*)),
    };
    let value = match (result, token.registers.isa.masks, form.returns) {
        _ if matches!(function.body, Body::Core(Core::Any)) => quote!(#(#values)||*),
        (Scalar::Bool, Masks::Bits, _) => {
            let placed = parts.iter().zip(&values).map(|(part, value)| match number(part.start) {
                _ if part.start == 0 => quote!((#value) as u64),
                first => quote!((((#value) as u64) << #first)),
            });
            quote!(Mask(BitMask::new(#(#placed)|*)))
        }
        (Scalar::Bool, ..) if resized => {
            let join = join(mask_lane);
            quote!(let given: LaneMask<#mask, #width> = #join; Mask(given.resize()))
        }
        (.., Some(given)) => {
            let (join, given) = (join(given), element(given));
            quote!(let given: [#given; #width] = #join; Vector::from_fn(|lane| given[lane] as _))
        }
        (Scalar::Bool, ..) => join(mask_lane),
        _ => join(result),
    };
    let params = names.iter().zip(&function.params);
    let masks =
        Vec::from_iter(params.filter(|(_, (_, ty))| resized && ty.scalar == Scalar::Bool).map(|(name, _)| name));
    // A loop over lanes looks too large to inline until it is vectorised.
    let loops = form.returns.is_some() || resized && (!masks.is_empty() || result == Scalar::Bool);
    (quote!(#(let #masks: LaneMask<#mask, #width> = #masks.0.resize();)* #value), if loops { LOOPING } else { SHORT })
}

/// The generic code of a core operation or a lookup.
pub fn lane_by_lane(function: &Function, variant: Variant) -> Result<TokenStream> {
    let op = match &function.body {
        Body::Core(op) => *op,
        Body::Table(entries) => {
            let last = number(entries.len() as u64 - 1);
            return Ok(quote!(Vector::from_fn(|lane| table[i.lane(lane) as usize & #last])));
        }
        _ => unreachable!("an operation without code or a row is core or a table"),
    };
    let (ty, to) = (function.params[function.params.len() - 1].1.scalar, function.results[0].scalar);
    let symbol: TokenStream = op.symbol().unwrap_or_default().parse().expect("an operator is a token");
    let [a, b, c] = ["a", "b", "c"].map(ident).map(|name| quote!(#name.lane(lane)));
    let (wrapping, target) = (ident(&format!("wrapping_{op}")), element(to));
    let lane = match op {
        Core::Any => return Ok(quote!((0..S::LANES).any(|lane| #a))),
        Core::Select if ty.is_float() && !is_stored(ty) => quote!(if m.lane(lane) { #a } else { #b.unseen() }),
        Core::Select => quote!(if m.lane(lane) { #a } else { #b }),
        _ if let Some(stored) = [ty, to].into_iter().find(|&it| is_stored(it)) => {
            let message =
                format!("Rust has no {stored}, so {variant} needs a `rust` row for `{op}` on {ty} giving {to}");
            return Err(Error::new(message));
        }
        Core::Cast => quote!(#a as #target),
        Core::Fma => quote!(#a.mul_add(#b, #c)),
        Core::Sqrt => quote!(#a.sqrt()),
        Core::Neg if ty.is_integer() => quote!(#a.wrapping_neg()),
        Core::Neg | Core::Not => quote!(#symbol #a),
        Core::Add | Core::Sub | Core::Mul | Core::Div | Core::Rem if ty.is_integer() => quote!(#a.#wrapping(#b)),
        Core::Shl | Core::Shr if ty == Scalar::U32 => quote!(#a.#wrapping(#b)),
        Core::Shl | Core::Shr => quote!(#a.#wrapping(#b as u32)),
        _ => quote!(#a #symbol #b),
    };
    Ok(if to == Scalar::Bool { quote!(Mask::from_fn(|lane| #lane)) } else { quote!(Vector::from_fn(|lane| #lane)) })
}
