//! Defines the narrow form of a `half = "promoted"` builtin: it widens its arguments, calls the float form, and rounds.

use super::Context;
use crate::base::{Result, Span};
use crate::check::{Checker, Subject, Val};
use crate::ir::{Body, Function};
use crate::model::{Definition, InstanceId};

pub fn run(context: &mut Context, function: &mut Function) -> Result<()> {
    match (&context.declaration.subject, &function.body) {
        (&Subject::Entry(id), Body::Declared) => context.redefine(function, |checker| own_value(checker, id)),
        _ => Ok(()),
    }
}

/// The value of an instance by its body, or by the wider form that it is promoted to.
pub(super) fn own_value(checker: &mut Checker, id: InstanceId) -> Result<(Val, Span)> {
    let catalog = &checker.specialiser.project.catalog;
    let at = &catalog.entries[id.entry].key.span;
    let wide = match catalog.definition(id, checker.specialiser.variant)? {
        Definition::Body(body, _) => return checker.body(body),
        Definition::Promoted(wide) => wide,
        Definition::Effect => return Err(at.error("an effect has no value of its own")),
    };
    let args = widened_arguments(checker, wide, at)?;
    let result = checker.call_entry(wide, checker.header.tier, args, at)?;
    let leaves = result.leaves().into_iter().zip(checker.header.result.flatten());
    let narrow = leaves.map(|(val, ty)| checker.cast(val, ty.scalar, at)).collect::<Result<Vec<_>>>()?;
    Ok((result.with_leaves(&mut narrow.into_iter()), at.clone()))
}

/// The arguments, as another instance of the same entry takes them.
pub(super) fn widened_arguments(checker: &mut Checker, wide: InstanceId, at: &Span) -> Result<Vec<Val>> {
    let params = &checker.specialiser.project.catalog.get(wide).1.params;
    let arguments = checker.scope.variables.clone().into_iter().zip(params);
    arguments.map(|(it, ty)| checker.cast(it.val, ty.scalar, at)).collect()
}
