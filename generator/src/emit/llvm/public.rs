//! The public overloads: mangled names, and arguments passed as clang passes them.

use super::syntax::{Operand, Writer};
use super::{Definition, effect_attribute};
use crate::base::{Scalar, Type};
use crate::emit::names::param_names;
use crate::ir::FunctionId;
use crate::model::{Alias, Overload, Results, Start, Variant};
use std::collections::BTreeSet;

enum Passing<'a> {
    /// As itself, with these attributes.
    Direct(&'static str),
    /// As the bits of another type, which is as large as this vector.
    Coerced(&'a str, Type),
    /// As a copy on the stack. A result is never returned so.
    InMemory,
    /// As a pointer to a copy.
    Indirect,
}

fn passing(ty: Type, variant: Variant<'_>) -> Passing<'_> {
    let abi = &variant.target.file.abi;
    let coercion =
        abi.coerce.iter().find(|it| it.bytes == ty.bytes() && it.lanes.is_none_or(|lanes| lanes == ty.lanes));
    match (ty.pointer, ty.lanes, coercion) {
        (None, 1, _) if ty.scalar.is_integer() && ty.scalar.bits() < 32 && !abi.plain_integers => {
            Passing::Direct(if ty.scalar.is_signed() { "signext " } else { "zeroext " })
        }
        (Some(_), ..) | (_, 1, _) => Passing::Direct(""),
        // Three lanes take the room of four.
        (.., Some(it)) => {
            Passing::Coerced(&it.llvm, Type::vector(ty.scalar, ty.lanes.next_power_of_two() << u32::from(it.widened)))
        }
        _ if abi.indirect_above.is_some_and(|most| ty.bytes() > most) => Passing::Indirect,
        _ if variant.table.by_value_above.is_some_and(|most| ty.bytes() > most) => Passing::InMemory,
        _ => Passing::Direct(""),
    }
}

fn alignment(ty: Type, variant: Variant) -> usize {
    ty.bytes().min(variant.target.file.abi.greatest_alignment.unwrap_or(usize::MAX))
}

fn flushed(out: &mut Writer, value: Operand) -> Operand {
    if value.ty != Scalar::F32.into() {
        return value;
    }
    out.emit(value.ty, format!("call float @__clc_flushed({})", out.typed(&value)))
}

/// The type and the value of a structure of the results. Two scalars that fit in a word each go as an array of words.
fn structure(out: &mut Writer, results: &[Operand], named: &mut BTreeSet<String>) -> (String, String) {
    let (mut fields, types) = (results.to_vec(), Vec::from_iter(results.iter().map(|it| out.ty(it.ty))));
    let ty = if matches!(results, [a, b] if [a, b].iter().all(|it| it.ty.is_scalar() && it.ty.bytes() <= 4)) {
        for field in &mut fields {
            let bits = out.cast("bitcast", field, field.ty.scalar.signed());
            *field = out.resize(&bits, Scalar::I32, false);
        }
        "[2 x i32]".to_owned()
    } else {
        // A linker takes a named type for the caller's own of the same fields, which it does not do with a literal one.
        let name = format!("%\"{}\"", types.join("."));
        named.insert(format!("{name} = type {{ {} }}", types.join(", ")));
        name
    };
    let insert = |sum, (index, field): (usize, &Operand)| {
        out.emit(field.ty, format!("insertvalue {ty} {sum}, {}, {index}", out.typed(field))).text
    };
    let value = fields.iter().enumerate().fold("poison".to_owned(), insert);
    (ty, value)
}

/// The named types that it needs go into `types`.
pub fn define(mut out: Writer, id: FunctionId, overload: &Overload, types: &mut BTreeSet<String>) -> Definition {
    let (variant, function) = (out.library.variant, &out.library.program[id]);
    let (abi, own_names) = (&variant.target.file.abi, param_names(function));
    let names = own_names.iter().cloned().chain((1..).map(|index| format!("out{index}")));
    let home = out.library.project.catalog.abi().and_then(|it| it.home_on(variant.target));
    let flushing = home.and_then(|it| it.flushing.as_ref()).filter(|_| overload.is_flushed);
    let (is_flushed, mut params, mut args) = (flushing.is_some(), Vec::new(), Vec::new());
    out.declarations.extend(flushing.map(|text| text.trim().to_owned()));
    for ((index, &ty), name) in overload.params.iter().enumerate().zip(names) {
        let (own, bytes) = (out.ty(ty), alignment(ty, variant));
        let (param, arg) = match passing(ty, variant) {
            _ if overload.is_event(index) => match &abi.event {
                Some(opaque) => (format!("{opaque} "), out.constant(ty, 0)),
                None => ("ptr ".into(), out.emit(ty, format!("ptrtoint ptr %{name} to {own}"))),
            },
            Passing::Direct(attributes) => (format!("{own} {attributes}"), Operand::new(ty, format!("%{name}"))),
            Passing::InMemory => (
                format!("ptr byval({own}) align {bytes} "),
                out.emit(ty, format!("load {own}, ptr %{name}, align {bytes}")),
            ),
            Passing::Indirect => ("ptr ".into(), out.emit(ty, format!("load {own}, ptr %{name}, align {bytes}"))),
            Passing::Coerced(carrier, room) => {
                let whole = out.emit(room, format!("bitcast {carrier} %{name} to {}", out.ty(room)));
                (format!("{carrier} "), out.lanes(&whole, &Vec::from_iter(0..ty.lanes)))
            }
        };
        params.push(format!("{param}%{name}"));
        let arg = match function.params.get(index) {
            Some((_, taken)) if taken.scalar != ty.scalar => out.resize(&arg, taken.scalar, false),
            _ => arg,
        };
        let arg = if is_flushed { flushed(&mut out, arg) } else { arg };
        let arg = if function.fenced_params.get(index) == Some(&true) { out.fence(&arg) } else { arg };
        args.push(if ty.lanes < overload.width { out.lanes(&arg, &vec![0; overload.width as usize]) } else { arg });
    }

    let pointers = args.split_off(function.params.len());
    let results = out.call(function, overload.width, &args).into_iter();
    let results = Vec::from_iter(results.map(|it| if is_flushed { flushed(&mut out, it) } else { it }));
    for (result, pointer) in results.iter().skip(overload.result.iter().len()).zip(&pointers) {
        out.line(format!(
            "store {}, {}, align {}",
            out.typed(result),
            out.typed(pointer),
            alignment(result.ty, variant)
        ));
    }
    let (attributes, returns, value) = match results.first().zip(overload.result) {
        None if overload.results == Results::Structure => {
            let (ty, value) = structure(&mut out, &results, types);
            ("", ty, value)
        }
        None => ("", "void".into(), String::new()),
        Some((result, _)) if overload.result_alias == Some(Alias::CBool) => {
            ("zeroext ", "i1".into(), result.text.clone())
        }
        Some((result, ty)) if overload.result_alias == Some(Alias::EventT) => match &abi.event {
            Some(opaque) => {
                let given = overload.first_event().map(|index| format!("%{}", own_names[index]));
                ("", opaque.clone(), given.unwrap_or("zeroinitializer".into()))
            }
            None => ("", "ptr".into(), out.emit(ty, format!("inttoptr {} to ptr", out.typed(result))).text),
        },
        Some((result, ty)) => {
            let result = if result.ty.scalar != ty.scalar {
                out.resize(result, ty.scalar, ty.lanes > 1)
            } else {
                result.clone()
            };
            match passing(ty, variant) {
                Passing::Direct(attributes) => (attributes, out.ty(ty), result.text),
                Passing::Indirect => {
                    let bytes = alignment(ty, variant);
                    params.insert(0, format!("ptr sret({}) align {bytes} %.result", out.ty(ty)));
                    out.line(format!("store {}, ptr %.result, align {bytes}", out.typed(&result)));
                    ("", "void".into(), String::new())
                }
                Passing::InMemory => ("", out.ty(ty), result.text),
                Passing::Coerced(..) if abi.plain_results => ("", out.ty(ty), result.text),
                Passing::Coerced(carrier, room) => {
                    let whole = out.lanes(&result, &Vec::from_iter((0..room.lanes).map(|lane| lane % ty.lanes)));
                    ("", carrier.into(), out.emit(ty, format!("bitcast {} to {carrier}", out.typed(&whole))).text)
                }
            }
        }
    };
    out.line(format!("ret {returns} {value}"));
    let is_kernel =
        function.origin.is_some_and(|id| out.library.project.catalog.get(id).0.kind.start() == Some(Start::Launched));
    let [of_kernels, more] =
        [&abi.kernel_convention, &abi.kernel_attributes].map(|it| it.as_ref().filter(|_| is_kernel));
    // Without `nobuiltin`, LLVM's AMDGPU back end knows OpenCL's names, and puts code of its own in their place.
    let signature = format!(
        "{}{}{attributes}{returns} @{}({}) nobuiltin{}{}",
        home.and_then(|it| it.linkage.as_ref()).map_or(String::new(), |it| format!("{it} ")),
        of_kernels.map_or(out.convention(), |name| format!("{name} ")),
        overload.symbol(variant),
        params.join(", "),
        effect_attribute(function),
        more.or(home.and_then(|it| it.attributes.as_ref())).map_or(String::new(), |it| format!(" {it}"))
    );
    Definition { doc: Vec::new(), signature, lines: out.lines }
}
