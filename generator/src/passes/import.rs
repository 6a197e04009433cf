//! Makes a builtin that the target leaves to its runtime a call of the runtime's function.
//!
//! That stands where a target's instruction would, and the body stays as its meaning.

use super::Context;
use crate::base::{Language, Result, Scalar};
use crate::ir::{Form, Function, Role};
use crate::model::{Alias, Overload, overloads, provides};
use crate::syntax::{Inlining, Spelling};

pub fn run(context: &mut Context, function: &mut Function) -> Result<()> {
    let (catalog, variant) = (&context.specialiser.project.catalog, context.specialiser.variant);
    let (Some(id), Some(language), Role::Builtin) = (function.origin, context.lowering.language, function.role) else {
        return Ok(());
    };
    let (entry, instance) = catalog.get(id);
    let is_imported =
        !provides(variant, (entry, instance)) && (language != Language::C || entry.interface.needs.is_some());
    if !is_imported || catalog.override_of(id, variant).is_some() {
        return Ok(());
    }
    // The runtime knows nothing of a prefix.
    let name = instance.name.at(1)[catalog.prefix.len()..].to_owned();
    let is_simple = |it: &Overload| {
        it.params.iter().chain(&it.result).all(|ty| ty.is_scalar() && ty.scalar.bits() >= 32)
            && it.params == instance.params
            && instance.results.first().is_none_or(|ty| ty.scalar != Scalar::Bool)
            && it.declarators.iter().all(|declarator| declarator.alias != Some(Alias::EventT))
    };
    let Some(overload) = overloads(entry, instance, variant).pop().filter(is_simple) else {
        let error = context.declaration.at.error(format!("{variant} leaves `{name}` to its runtime"));
        return Err(error.help("a body can call such a builtin only if it takes and gives scalars of 32 or 64 bits"));
    };
    let overload = Overload { name, ..overload };
    let (callee, preamble) = match language {
        Language::Clc => (overload.name.clone(), Some(overload.prototype())),
        _ => (overload.symbol(variant), None),
    };
    let spelling = Spelling::new(callee, language, &function.param_names(), false);
    let returns = overload.result.filter(|it| *it != function.results[0]).map(|it| it.scalar);
    function.forms = vec![Form { lanes: None, spelling, preamble, returns, ulp: None, row: entry.key.span.clone() }];
    (function.role, function.inlining, function.traits.whole) = (Role::Operation, Inlining::Always, true);
    context.lowering.language = None;
    Ok(())
}
