//! Defines an operation on vectors: by the target's intrinsic, or else lane by lane.

use super::body::{operator, path};
use super::item::{Form, Item};
use super::syntax::{Gang, element, ident, number, tuple};
use super::tables::table_name;
use crate::base::diagnostic::{Error, Result};
use crate::base::types::{Scalar, Type};
use crate::emit::{as_call, names::param_names, split, table_operand};
use crate::ir::{Body, Core, Function};
use crate::model::target::Masks;
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote;

pub fn definition(function: &Function, gang: Gang) -> Result<Item> {
    let names: Vec<_> = param_names(function).iter().map(|name| ident(name)).collect();
    let (value, form) = match (&function.body, function.forms.is_empty()) {
        (_, false) if function.traits.whole => {
            return Ok(Item::new(Form::Instructions, on_whole_vectors(function, gang, &names)));
        }
        // One lane of a core operation needs no register.
        (Body::Core(op), _)
            if gang.width == 1
                && let Ok(value) = lane_by_lane(*op, function, gang) =>
        {
            (value, Form::Instructions)
        }
        (_, false) => intrinsic(function, gang, &names),
        (Body::Core(op @ Core::Bitcast), _) => (lane_by_lane(*op, function, gang)?, Form::Instructions),
        (Body::Core(op), _) => (lane_by_lane(*op, function, gang)?, Form::Inlined),
        (Body::Table(entries), _) => {
            let (table, vector, last) =
                (table_name(function), gang.ty(function.results[0].scalar), number(entries.len() as u64 - 1));
            (quote!(let table = &#table; #vector::from_fn(|lane| table[i.lane(lane) as usize & #last])), Form::Inlined)
        }
        _ => unreachable!("an operation without code or a row is core or a table"),
    };
    let types: Vec<_> = function.params.iter().map(|(_, ty)| gang.ty(ty.scalar)).collect();
    let result = if is_any(function) { ident("bool") } else { gang.ty(function.results[0].scalar) };
    let name = path(function, gang.width).0;
    Ok(Item::new(form, quote!(pub fn #name(#(#names: #types),*) -> #result { #value })))
}

/// Gives an operation its operator, if it has one.
pub fn operator_of(function: &Function, gang: Gang) -> Option<Item> {
    let (op, _) = operator(function)?;
    let prefix = if matches!(op, Core::And | Core::Or | Core::Xor) { "Bit" } else { "" };
    let (method, other) = (format!("{prefix}{op}").to_lowercase(), if function.params.len() > 1 { ", b" } else { "" });
    let (vector, name) = (gang.ty(function.results[0].scalar), path(function, gang.width).0);
    Some(Item { form: Form::Operators, text: format!("{prefix}{op:?}::{method}({vector}{other}) = {name};\n") })
}

fn is_any(function: &Function) -> bool {
    matches!(function.body, Body::Core(Core::Any))
}

fn substitute(tokens: TokenStream, operand: &impl Fn(&str) -> Option<TokenStream>) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Group(group) => {
            TokenTree::from(Group::new(group.delimiter(), substitute(group.stream(), operand))).into()
        }
        TokenTree::Ident(name) => operand(&name.to_string()).unwrap_or(quote!(#name)),
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}

/// The instruction takes pointers and scalars as they are, and each vector as a register.
fn on_whole_vectors(function: &Function, gang: Gang, names: &[Ident]) -> TokenStream {
    let operand = |word: &str| {
        let index = function.params.iter().position(|(name, _)| name == word)?;
        Some(match (&names[index], function.params[index].1) {
            (name, Type { pointer: Some(_), .. }) => quote!(#name),
            (name, Type { lanes: 1, .. }) => quote!(#name.lane(0)),
            (name, _) => quote!(recast_(#name)),
        })
    };
    let value = substitute(as_call(&function.forms[0], function).parse().expect("lowering parsed it"), &operand);
    let result = tuple(function.results.iter().map(|&ty| gang.any_ty(ty)).collect());
    let value = match function.results.first().map(|ty| ty.lanes) {
        None => value,
        Some(1) => quote!(#result::splat(#value)),
        Some(_) => quote!(recast_(#value)),
    };
    let (name, types) = (path(function, 1).0, function.params.iter().map(|&(_, ty)| gang.any_ty(ty)));
    quote!(pub fn #name(#(#names: #types),*) -> #result { #value })
}

/// Where masks are lanes, an instruction takes and gives them at the size of its other operands.
fn intrinsic(function: &Function, gang: Gang, names: &[Ident]) -> (TokenStream, Form) {
    let (form, parts) = split(&function.forms, gang.width);
    let (lanes, result) = (form.lanes.unwrap_or(gang.width), function.results[0].scalar);
    let types = function.params.iter().map(|(_, ty)| ty.scalar).chain([result]);
    let mask_lane =
        types.filter(|&ty| ty != Scalar::Bool).max_by_key(|ty| ty.bits()).map_or(gang.mask_lane(), Scalar::signed);
    let (mask, resized) =
        (element(mask_lane), gang.registers.isa.masks == Masks::Lanes && mask_lane != gang.mask_lane());
    let spelling: TokenStream = as_call(form, function).parse().expect("lowering parsed it");

    let part = |first: u32| {
        let from = |vector: TokenStream, lane: Scalar| match number(first * lane.bits() / 8) {
            _ if first == 0 => quote!(recast_(#vector)),
            offset => quote!(recast_(#vector, #offset)),
        };
        let first = number(first);
        let operand = |word: &str| match (
            function.params.iter().position(|(name, _)| name == word),
            table_operand(word),
            &function.body,
        ) {
            (Some(index), ..) => {
                Some(match (&names[index], function.params[index].1.scalar, gang.registers.isa.masks) {
                    (name, Scalar::Bool, Masks::Bits) => quote!((#name.bits() >> #first) as _),
                    (name, Scalar::Bool, _) => from(quote!(#name), mask_lane),
                    (name, ty, _) => from(quote!(#name), ty),
                })
            }
            (_, Some(register), Body::Table(_)) => {
                let (table, offset) = (table_name(function), number(register as u32 * lanes * result.bits() / 8));
                Some(quote!(recast_(#table, #offset)))
            }
            _ => None,
        };
        substitute(spelling.clone(), &operand)
    };
    let (firsts, values): (Vec<_>, Vec<_>) = parts.iter().map(|it| (number(it.start), part(it.start))).unzip();
    let (vector, width) = (gang.ty(result), number(gang.width));
    let join = |lane: Scalar| match (&values[..], number(lanes * lane.bits() / 8)) {
        ([only], _) => quote!(recast_(#only)),
        (_, bytes) => quote!(rejoin_(#bytes, #(#values),*)),
    };
    let value = match (result, gang.registers.isa.masks, form.returns) {
        _ if is_any(function) => quote!(#(#values)||*),
        (Scalar::Bool, Masks::Bits, _) => quote!(#vector::new(#(((#values) as u64) << #firsts)|*)),
        (Scalar::Bool, ..) if resized => {
            let join = join(mask_lane);
            quote!(let given: Lanes<#mask, #width, Mask> = #join; given.resize())
        }
        (.., Some(given)) => {
            let (join, given) = (join(given), element(given));
            quote!(let given: Lanes<#given, #width, Isa> = #join; #vector::from_fn(|lane| given.lane(lane) as _))
        }
        (Scalar::Bool, ..) => join(mask_lane),
        _ => join(result),
    };
    let params = names.iter().zip(&function.params);
    let masks =
        Vec::from_iter(params.filter(|(_, (_, ty))| resized && ty.scalar == Scalar::Bool).map(|(name, _)| name));
    // A loop over lanes looks too large to inline until it is vectorised.
    let loops = form.returns.is_some() || resized && (!masks.is_empty() || result == Scalar::Bool);
    (
        quote!(#(let #masks: Lanes<#mask, #width, Mask> = #masks.resize();)* #value),
        if loops { Form::Inlined } else { Form::Instructions },
    )
}

fn lane_by_lane(op: Core, function: &Function, gang: Gang) -> Result<TokenStream> {
    let (ty, to) = (function.params[function.params.len() - 1].1.scalar, function.results[0].scalar);
    let (vector, width, target) = (gang.ty(to), number(gang.width), element(to));
    let symbol: TokenStream = op.symbol().unwrap_or_default().parse().expect("an operator is a token");
    let [a, b, c] = ["a", "b", "c"]
        .map(ident)
        .map(|name| if ty == Scalar::Bool { quote!(#name.truth(lane)) } else { quote!(#name.lane(lane)) });
    let wrapping = ident(&format!("wrapping_{op}"));
    let lane = match (op, gang.registers.isa.masks) {
        (Core::Any, Masks::Bits) => return Ok(quote!(a.bits() != 0)),
        (Core::Not, Masks::Bits) if ty == Scalar::Bool => return Ok(quote!(#vector::new(!a.bits()))),
        (_, Masks::Bits) if ty == Scalar::Bool => return Ok(quote!(#vector::new(a.bits() #symbol b.bits()))),
        (Core::Any, _) => return Ok(quote!((0..#width).any(|lane| #a))),
        (Core::Bitcast, _) => return Ok(quote!(recast_(a))),
        (Core::Select, _) => quote!(if m.truth(lane) { #a } else { #b }),
        _ if [ty, to].contains(&Scalar::F16) => {
            return Err(Error::new(format!(
                "Rust has no half, so {} needs a `rust` row for `{op}` on {ty} giving {to}",
                gang.registers.variant
            )));
        }
        (Core::Cast, _) => quote!(#a as #target),
        (Core::Fma, _) => quote!(#a.mul_add(#b, #c)),
        (Core::Sqrt, _) => quote!(#a.sqrt()),
        (Core::Neg, _) if ty.is_integer() => quote!(#a.wrapping_neg()),
        (Core::Neg | Core::Not, _) => quote!(#symbol #a),
        (Core::Add | Core::Sub | Core::Mul | Core::Div | Core::Rem, _) if ty.is_integer() => quote!(#a.#wrapping(#b)),
        (Core::Shl | Core::Shr, _) => quote!(#a.#wrapping(#b as u32)),
        _ => quote!(#a #symbol #b),
    };
    Ok(if to == Scalar::Bool {
        quote!(#vector::from_truths(|lane| #lane))
    } else {
        quote!(#vector::from_fn(|lane| #lane))
    })
}
