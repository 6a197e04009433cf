//! Binds each symbol, when the program is loaded, to the best code that the processor can run.

use super::Symbol;
use super::header::Prototype;
use crate::base::{Error, Result};
use crate::emit::header;
use crate::ir::Library;
use crate::model::{Project, Variant};
use serde::Serialize;

/// The variants whose code a library for this one has, best first. The last runs wherever the others cannot.
pub fn variants<'a>(project: &'a Project, best: Variant<'a>) -> Result<Vec<Variant<'a>>> {
    let Some(dispatch) = best.target.file.abi.dispatch.as_ref().filter(|_| best.table.runs_if.is_some()) else {
        return Ok(vec![best]);
    };
    let is_lesser = |it: &Variant| it.table.runs_if.is_some() && it.rank() < best.rank();
    let mut lesser = Vec::from_iter(best.target.variants().filter(is_lesser));
    lesser.sort_by_key(|it| std::cmp::Reverse(it.rank()));
    Ok([vec![best], lesser, vec![project.variant(&dispatch.fallback)?]].concat())
}

/// Whether its library binds each symbol when it is loaded. Any other defines them itself.
pub fn is_dispatched(variant: Variant) -> bool {
    variant.target.file.abi.dispatch.is_some()
}

/// What the code of the variant at this place among them calls a symbol.
pub fn private_name(place: usize, name: &str) -> String {
    format!("lanesmith{place}_{name}")
}

#[derive(Serialize)]
struct Binding {
    name: String,
    /// One for each variant.
    candidates: Vec<String>,
    scalar: Option<Prototype>,
}

#[derive(Serialize)]
struct Dispatcher<'a> {
    header: String,
    preamble: &'a str,
    /// One for each variant but the last.
    conditions: Vec<&'a str>,
    symbols: Vec<Binding>,
}

/// The C that defines the public symbols, from each variant's library and its symbols. All have the `plain` ones too.
pub fn dispatcher(candidates: &[(&Library, Vec<Symbol>)], plain: &[String]) -> Result<String> {
    let (best, symbols) = &candidates[0];
    for (library, own) in candidates {
        if let Some(lacking) = symbols.iter().find(|it| own.iter().all(|own| own.name != it.name)) {
            let (name, variant) = (&lacking.name, library.variant);
            let error = Error::new(format!("{variant} has no `{name}`, and some processors need its code"));
            return Err(error.help("the builtin needs the width 1, and a body that asks for no capability"));
        }
    }
    let binding = |name: &str, scalar| Binding {
        name: name.into(),
        candidates: (0..candidates.len()).map(|place| private_name(place, name)).collect(),
        scalar,
    };
    let symbols = symbols.iter().map(|it| binding(&it.name, it.class.is_none().then(|| it.scalar_prototype())));
    let tested = candidates[..candidates.len() - 1].iter();
    let dispatcher = Dispatcher {
        header: header(best, "the specs"),
        preamble: best.variant.target.file.abi.dispatch.as_ref().map_or("", |it| &it.preamble),
        conditions: tested.filter_map(|(library, _)| library.variant.table.runs_if.as_deref()).collect(),
        symbols: symbols.chain(plain.iter().map(|name| binding(name, None))).collect(),
    };
    best.project.templates.render("dispatch.c", &dispatcher)
}
