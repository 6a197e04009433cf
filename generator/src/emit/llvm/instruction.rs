//! Applies the target's instruction for an operation, at any width.

use super::syntax::{Operand, Writer, suffix};
use crate::base::types::Type;
use crate::emit::{as_call, padded, split, table_operand, table_register};
use crate::ir::{Body, Form, Function};

pub fn apply(out: &mut Writer, function: &Function, width: u32, args: &[Operand]) -> Option<Operand> {
    let (form, parts) = split(&function.forms, width);
    let lanes = form.lanes.unwrap_or(width);
    let part = |part| {
        let arg =
            |arg: &Operand| if function.traits.whole { arg.clone() } else { out.lanes(arg, &padded(part, lanes)) };
        let args: Vec<_> = args.iter().map(arg).collect();
        once(out, function, form, lanes, &args)
    };
    let parts = parts.iter().map(part).collect::<Option<Vec<_>>>()?;
    let joined = if function.traits.whole { parts[0].clone() } else { out.join(&parts, width) };
    Some(if form.returns.is_some() {
        out.resize(&joined, function.results[0].scalar, joined.ty.scalar.is_signed())
    } else {
        joined
    })
}

/// Gives each value that a line of a spelling defines, as in `%low = …`, a name of its own in the function.
fn with_fresh_names(out: &mut Writer, spelling: &str) -> String {
    let defined = spelling.lines().filter_map(|line| Some(line.trim().strip_prefix('%')?.split_once(" = ")?.0));
    let names: Vec<_> = defined.map(|name| (name, out.fresh(name))).collect();
    let piece = |(at, piece): (usize, &str)| {
        let length = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
        let known = names.iter().find(|(name, _)| at > 0 && *name == &piece[..length]);
        known.map_or(piece.into(), |(_, fresh)| format!("{fresh}{}", &piece[length..]))
    };
    spelling.split('%').enumerate().map(piece).collect::<Vec<_>>().join("%")
}

/// A spelling is a call, `name(a, i32 4)`, or an instruction with its operands in braces, `fptrunc {a} to half`.
/// More instructions may come on the lines before it.
fn once(out: &mut Writer, function: &Function, form: &Form, lanes: u32, args: &[Operand]) -> Option<Operand> {
    let result =
        function.results.first().map(|ty| Type { scalar: form.returns.unwrap_or(ty.scalar), ..ty.widen(lanes) });
    let overloaded_on = args.first().map(|arg| arg.ty).or(result);
    let spelling = as_call(form, function).replace("{type}", &overloaded_on.map(suffix).unwrap_or_default());
    let spelling = with_fresh_names(out, &spelling);
    let register = |name: &str| match (table_operand(name), &function.body) {
        (Some(at), Body::Table(entries)) => {
            Some(Operand::vector(function.results[0].scalar, table_register(entries, at, lanes)))
        }
        _ => None,
    };
    let known = |name: &str| match function.params.iter().position(|it| it.0 == name) {
        Some(index) => Some(args[index].clone()),
        None => register(name),
    };
    let filled = |out: &Writer, line: &str| {
        let names = function.params.iter().map(|it| it.0.as_str()).chain(["t0", "t1"]);
        let operands = names.filter_map(|name| Some((name, known(name)?)));
        operands.fold(line.trim().to_owned(), |text, (name, it)| text.replace(&format!("{{{name}}}"), &out.typed(&it)))
    };
    out.declarations.extend(form.preamble.clone());
    let (before, last) = spelling.rsplit_once('\n').unwrap_or(("", &spelling));
    before.lines().for_each(|line| out.line(filled(out, line)));
    let Some((name, operands)) =
        last.trim().strip_suffix(')').and_then(|it| it.split_once('(')).filter(|(name, _)| !name.contains(' '))
    else {
        return out.perform(result, filled(out, last));
    };
    let operand = |text: &str| match known(text) {
        Some(known) => (out.ty(known.ty), known.text),
        None => text.rsplit_once(' ').map_or((text.into(), String::new()), |(ty, value)| (ty.into(), value.into())),
    };
    let operands: Vec<_> = operands.split(',').map(str::trim).filter(|text| !text.is_empty()).map(operand).collect();
    out.call_external(result, name, &operands)
}
