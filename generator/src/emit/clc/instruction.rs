//! Defines an operation by the target's instruction, at each width.

use super::definition::by_lane;
use super::syntax::{Style, literal, type_name};
use crate::base::{Type, WIDTHS};
use crate::emit::{names::param_names, padded, split, table_register};
use crate::ir::{Body, Form, Function};
use crate::syntax::Token;
use std::collections::BTreeSet;

pub fn lines(function: &Function) -> Vec<String> {
    let direct = |form| {
        let call = spelt(form, 1, &param_names(function));
        vec![if function.results.is_empty() { format!("  {call};") } else { format!("  return {call};") }]
    };
    match &function.forms[..] {
        [form @ Form { lanes: None, .. }] => return direct(form),
        [form @ Form { lanes: Some(1), .. }] => return by_lane(function, "", direct(form)),
        _ => {}
    }
    let mut lines = table_registers(function);
    for width in WIDTHS {
        lines.push(format!("#{} CLC_WIDTH == {width}", if width == 1 { "if" } else { "elif" }));
        lines.push(format!("  return {};", at_width(function, width)));
    }
    lines.push("#endif".into());
    lines
}

/// Defines `t0`, `t1` and so on, as far as the instruction uses them.
fn table_registers(function: &Function) -> Vec<String> {
    let (Body::Table(entries), ty) = (&function.body, function.results[0]) else { return Vec::new() };
    let mut lines = Vec::new();
    for form in &function.forms {
        let lanes = form.lanes.unwrap_or(1);
        for register in BTreeSet::from_iter(form.spelling.registers()) {
            let entries: Vec<_> =
                table_register(entries, register, lanes).map(|bits| literal(ty.scalar, bits)).collect();
            lines.push(format!("  const {} t{register}x{lanes} = {{", type_name(ty.widen(lanes))));
            lines.extend(entries.chunks(4).map(|row| format!("    {},", row.join(", "))));
            lines.push("  };".into());
        }
    }
    lines
}

fn swizzle(lanes: impl IntoIterator<Item = u32>) -> String {
    lanes.into_iter().fold(".s".into(), |text, lane| format!("{text}{lane:x}"))
}

fn at_width(function: &Function, width: u32) -> String {
    let (form, parts) = split(&function.forms, width);
    let (lanes, result) = (form.lanes.unwrap_or(width), function.results[0]);
    let part = |part: &std::ops::Range<u32>| {
        let operand = |(name, (_, ty)): (String, &(String, Type))| match width {
            _ if width == lanes => name,
            1 => format!("({})({name})", type_name(ty.widen(lanes))),
            _ => format!("{name}{}", swizzle(padded(part, lanes))),
        };
        let operands: Vec<_> = param_names(function).into_iter().zip(&function.params).map(operand).collect();
        let given = Type::vector(form.returns.unwrap_or(result.scalar), lanes);
        let mut value = format!("CLC_AS({}, {})", spelt(form, lanes, &operands), type_name(given));
        if form.returns.is_some() {
            value = Style::Fixed.convert(&value, result.widen(lanes));
        }
        if part.len() < lanes as usize { value + &swizzle(0..part.len() as u32) } else { value }
    };
    match &parts.iter().map(part).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        several => format!("({})({})", type_name(result.widen(width)), several.join(", ")),
    }
}

/// The spelling, with these operands for the parameters.
pub fn spelt(form: &Form, lanes: u32, operands: &[String]) -> String {
    let text = |token: &Token| match token {
        Token::Param(at) => operands[*at].clone(),
        Token::Register(at) => format!("t{at}x{lanes}"),
        Token::Text(text) | Token::Local(text) => text.clone(),
        Token::Type => String::new(),
    };
    form.spelling.tokens().iter().map(text).collect()
}
