//! Applies the target's instruction for an operation, at any width.

use super::syntax::{Operand, Writer, suffix};
use crate::base::Type;
use crate::emit::{padded, split, table_register};
use crate::ir::{Body, Form, Function};
use crate::syntax::{Argument, Line, Token};
use std::collections::HashMap;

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

fn once(out: &mut Writer, function: &Function, form: &Form, lanes: u32, args: &[Operand]) -> Option<Operand> {
    let result =
        function.results.first().map(|ty| Type { scalar: form.returns.unwrap_or(ty.scalar), ..ty.widen(lanes) });
    let operand = |token: &Token| match (token, &function.body) {
        (Token::Register(at), Body::Table(entries)) => {
            Operand::vector(function.results[0].scalar, table_register(entries, *at, lanes))
        }
        (Token::Param(at), _) => args[*at].clone(),
        _ => unreachable!("an operand is a parameter, or a register of a table"),
    };
    // Each use of the instruction needs names of its own for the values that its lines define.
    let mut locals = HashMap::new();
    let mut text = |out: &mut Writer, tokens: &[Token]| {
        String::from_iter(tokens.iter().map(|token| match token {
            Token::Text(text) => out.in_dialect(text),
            Token::Type => args.first().map(|arg| arg.ty).or(result).map(suffix).unwrap_or_default(),
            Token::Local(name) => format!("%{}", locals.entry(name.clone()).or_insert_with(|| out.fresh(name))),
            Token::Param(_) | Token::Register(_) => out.typed(&operand(token)),
        }))
    };
    out.declarations.extend(form.preamble.clone());
    let mut value = None;
    for (at, line) in form.spelling.lines.iter().enumerate() {
        let result = result.filter(|_| at + 1 == form.spelling.lines.len());
        value = match line {
            Line::Plain(tokens) => {
                let instruction = text(out, tokens);
                out.perform(result, instruction)
            }
            Line::Call(callee, arguments) => {
                let arguments = Vec::from_iter(arguments.iter().map(|argument| match argument {
                    Argument::Operand(token) => (out.ty(operand(token).ty), operand(token).text),
                    Argument::Literal(ty, value) => (text(out, ty), text(out, value)),
                }));
                let callee = text(out, callee);
                out.call_external(result, &callee, &arguments)
            }
        };
    }
    value
}
