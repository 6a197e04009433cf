//! The public overloads: mangled names, and arguments passed as clang passes them.

use super::syntax::{Operand, Writer};
use super::{Definition, effect_attribute};
use crate::dress::Alias;
use crate::emit::names::param_names;
use crate::ir::Function;
use crate::overload::Overload;
use crate::target::Variant;
use crate::types::{Scalar, Type};

enum Passing<'a> {
    /// As itself, with these attributes.
    Direct(&'static str),
    /// As the bits of another type.
    Coerced(&'a str),
    /// As a pointer to a copy. A result is never returned so.
    InMemory,
}

fn passing(ty: Type, variant: Variant<'_>) -> Passing<'_> {
    let coercion = variant.target.file.abi.coerce.iter().find(|it| it.bytes == ty.bytes());
    match (ty.pointer, ty.lanes, coercion) {
        (None, 1, _) if ty.scalar.is_integer() && ty.scalar.bits() < 32 => {
            Passing::Direct(if ty.scalar.is_signed() { "signext " } else { "zeroext " })
        }
        (Some(_), ..) | (_, 1, _) => Passing::Direct(""),
        (.., Some(coercion)) => Passing::Coerced(&coercion.llvm),
        _ if variant.table.by_value_above.is_some_and(|most| ty.bytes() > most) => Passing::InMemory,
        _ => Passing::Direct(""),
    }
}

/// Three lanes take the room of four.
fn in_memory(ty: Type) -> Type {
    Type::vector(ty.scalar, ty.lanes.next_power_of_two())
}

pub fn define(mut out: Writer, function: &Function, overload: &Overload) -> Definition {
    let variant = out.library.variant;
    let names = param_names(function).into_iter().chain((1..).map(|index| format!("out{index}")));
    let (mut params, mut args) = (Vec::new(), Vec::new());
    for ((&ty, dress), name) in overload.params.iter().zip(&overload.dress).zip(names) {
        let (own, bytes) = (out.ty(ty), ty.bytes());
        let (param, arg) = match passing(ty, variant) {
            _ if dress.alias == Some(Alias::EventT) && ty.is_scalar() => {
                ("ptr ".into(), out.emit(ty, format!("ptrtoint ptr %{name} to {own}")))
            }
            Passing::Direct(attributes) => (format!("{own} {attributes}"), Operand::new(ty, format!("%{name}"))),
            Passing::InMemory => (
                format!("ptr byval({own}) align {bytes} "),
                out.emit(ty, format!("load {own}, ptr %{name}, align {bytes}")),
            ),
            Passing::Coerced(carrier) => {
                let whole = out.emit(in_memory(ty), format!("bitcast {carrier} %{name} to {}", out.ty(in_memory(ty))));
                (format!("{carrier} "), out.lanes(&whole, &Vec::from_iter(0..ty.lanes)))
            }
        };
        params.push(format!("{param}%{name}"));
        args.push(if ty.lanes < overload.width { out.lanes(&arg, &vec![0; overload.width as usize]) } else { arg });
    }

    let pointers = args.split_off(function.params.len());
    let results = out.call(function, overload.width, &args);
    for (result, pointer) in results.iter().skip(1).zip(&pointers) {
        out.line(format!("store {}, {}, align {}", out.typed(result), out.typed(pointer), result.ty.bytes()));
    }
    let (attributes, returns, value) = match results.first().zip(overload.result) {
        None => ("", "void".into(), String::new()),
        Some((result, _)) if overload.result_alias == Some(Alias::CBool) => {
            ("zeroext ", "i1".into(), result.text.clone())
        }
        Some((result, ty)) if overload.result_alias == Some(Alias::EventT) => {
            ("", "ptr".into(), out.emit(ty, format!("inttoptr {} to ptr", out.typed(result))).text)
        }
        Some((result, ty)) => {
            let result = if result.ty.scalar == Scalar::Bool {
                out.resize(result, ty.scalar, ty.lanes > 1)
            } else {
                result.clone()
            };
            match passing(ty, variant) {
                Passing::Direct(attributes) => (attributes, out.ty(ty), result.text),
                Passing::InMemory => ("", out.ty(ty), result.text),
                Passing::Coerced(carrier) => {
                    let whole =
                        out.lanes(&result, &Vec::from_iter((0..in_memory(ty).lanes).map(|lane| lane % ty.lanes)));
                    ("", carrier.into(), out.emit(ty, format!("bitcast {} to {carrier}", out.typed(&whole))).text)
                }
            }
        }
    };
    out.line(format!("ret {returns} {value}"));
    let signature = format!(
        "{}{attributes}{returns} @{}({}){}",
        out.convention(),
        overload.symbol(variant),
        params.join(", "),
        effect_attribute(function)
    );
    Definition { doc: Vec::new(), signature, lines: out.lines }
}
