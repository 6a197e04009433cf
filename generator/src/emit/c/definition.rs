//! Defines one function of the header.

use super::Prototype;
use crate::base::Scalar;
use crate::emit::clc::{self, Style};
use crate::emit::{comment, names::param_names};
use crate::ir::{Body, Function, Library};
use crate::syntax::Inlining;

fn documented(doc: &[String], head: String, lines: Vec<String>) -> String {
    let doc = doc.iter().map(|line| format!("// {}", comment(line)).trim_end().to_owned());
    Vec::from_iter(doc.chain([format!("{head} {{")]).chain(lines).chain(["}".into()])).join("\n")
}

/// A function of the internal layer. It returns its first result, and stores the others.
pub fn internal(library: &Library, function: &Function) -> String {
    let (names, result) = (param_names(function), function.results[0].scalar);
    let inputs = function.params.iter().zip(&names).map(|((_, ty), name)| Style::Plain.declare(*ty, name));
    let outputs = function.results.iter().enumerate().skip(1).map(|(at, ty)| format!("{} *out{at}", ty.scalar.c()));
    let attributes = match function.inlining {
        Inlining::Expand | Inlining::Always => "LANESMITH_INLINE",
        Inlining::Free => "LANESMITH_FUNCTION",
        Inlining::Never => "LANESMITH_OUTLINE",
        Inlining::Cold => "LANESMITH_COLD",
    };
    let params = Vec::from_iter(inputs.chain(outputs)).join(", ");
    let head = format!("{attributes} {} {}({params})", result.c(), Style::Plain.symbol(library, function));
    let lines = match (function.forms.first(), &function.body) {
        (Some(form), _) => match clc::spelt(form, 1, &names) {
            statements if statements.ends_with(';') => {
                vec![format!("  {} result; {statements} return result;", result.c())]
            }
            expression => vec![format!("  return {expression};")],
        },
        (_, Body::Code(code)) => {
            [vec!["  LANESMITH_EXACTLY".into()], clc::body_lines(library, function, code, Style::Plain)].concat()
        }
        (_, Body::Table(entries)) => table(result, entries),
        (_, Body::Core(op)) => {
            vec![format!(
                "  return __builtin_{op}{}({});",
                if result == Scalar::F32 { "f" } else { "" },
                names.join(", ")
            )]
        }
        (_, Body::Opaque | Body::Declared) => unreachable!("the passes give each function code or a row"),
    };
    documented(&function.doc, head, lines)
}

/// It is inside its function, where CUDA and HIP keep it on either side. C has no constant for ∞ or NaN.
fn table(ty: Scalar, entries: &[u64]) -> Vec<String> {
    let has_bits = ty.is_float() && entries.iter().any(|&bits| !ty.decode(bits).is_finite());
    let (held, entry) = (if has_bits { ty.unsigned() } else { ty }, format!("table[i & {}]", entries.len() - 1));
    let row = |row: &[u64]| {
        format!("    {},", Vec::from_iter(row.iter().map(|&it| Style::Plain.literal(held, it))).join(", "))
    };
    let end = ["  };".into(), format!("  return {};", Style::Plain.bitcast(&entry, held, ty.into()))];
    [format!("  static const {} table[] = {{", held.c())]
        .into_iter()
        .chain(entries.chunks(4).map(row))
        .chain(end)
        .collect()
}

pub fn public(library: &Library, prototype: &Prototype, name: &str) -> String {
    let function = &library.program[prototype.export.function];
    let input = |((name, ty), &is_fenced): (&(String, Scalar), &bool)| match is_fenced {
        true => Style::Plain.fence(name, *ty),
        false => name.clone(),
    };
    let outputs = (1..prototype.results.len()).map(|at| format!("out{at}"));
    let args = Vec::from_iter(prototype.inputs.iter().zip(&function.fenced_params).map(input).chain(outputs));
    let start = if prototype.returned().is_some() { "return" } else { "*out0 =" };
    let line = format!("  {start} {}({});", Style::Plain.symbol(library, function), args.join(", "));
    documented(&[], format!("LANESMITH_FUNCTION {}", prototype.signature(name)), vec![line])
}
