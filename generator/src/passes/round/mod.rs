//! Defines the forms of the `rounded` tier, with the helpers of specs/math/rounded.lane.
//!
//! A `tiered` builtin of at most 32 bits of arguments is computed in doubles and rounded once, and any other goes through
//! stages. An exact or a reproducible one keeps its body, and only a NaN result is replaced, by the canonical NaN.

mod stages;
mod table;

use super::Context;
use super::promote::{own_value, widened_arguments};
use crate::base::{Result, Scalar, Span, Tier};
use crate::check::{Checker, Subject, Val};
use crate::ir::Function;
use crate::model::{Const, Declared, HelperId, InstanceId, Lean};
use crate::syntax::Expr;

const TO_NARROW: &str = "rounded_half";
const TO_NARROW_LEANING: &str = "rounded_leaning";
const CANONICAL_NAN: &str = "rounded_nan";

pub fn run(context: &mut Context, function: &mut Function) -> Result<()> {
    let (Subject::Rounded(id) | Subject::Fallback(id)) = context.declaration.subject else { return Ok(()) };
    let (catalog, is_fallback) =
        (&context.specialiser.project.catalog, context.declaration.subject == Subject::Fallback(id));
    let (entry, instance) = catalog.get(id);
    let (bound, at) = (&entry.contract.bound, &entry.key.span);
    let wide = catalog.retyped(id, Scalar::F64).filter(|_| bound.tiered && bound.is_rounded(&instance.bindings));
    let can_be_swept = instance.params.iter().map(|it| it.scalar.bits()).sum::<u32>() <= 32;
    context.redefine(function, |checker| {
        let Some(wide) = wide else { return with_canonical_nan(checker, id) };
        let shortcut = entry.stages.shortcut.as_ref().filter(|_| instance.bindings.ty() == Some(Scalar::F32));
        let val = match shortcut {
            Some(body) if !is_fallback => by_shortcut(checker, id, body)?,
            _ if wide == id && is_fallback => stages::fallback(checker, id, at)?,
            _ if wide == id => stages::of_doubles(checker, id, at)?,
            _ if can_be_swept => from_doubles(checker, id, wide, at)?,
            _ => stages::of_narrower(checker, wide, at)?,
        };
        Ok((val, at.clone()))
    })
}

/// The result of a float's `shortcut`. Those that are in doubt take the fallback, which is the form without it.
fn by_shortcut(checker: &mut Checker, id: InstanceId, body: &Expr) -> Result<Val> {
    let ((entry, instance), at) = (checker.specialiser.project.catalog.get(id), &body.span);
    let (args, result) =
        (Vec::from_iter(checker.scope.variables.iter().map(|it| it.val.clone())), &checker.header.result);
    let val = checker.inline(&entry.signature, body, instance.bindings.clone(), &entry.unit, args.clone(), at)?;
    let declared = Declared::Tuple(vec![result.clone(), Declared::One(Scalar::Bool.into())]);
    let val = Val::from_flat(&declared, &mut checker.conform(&val, &declared, at)?.into_iter());
    let Val::Tuple(parts) = val else { unreachable!("it was declared as a tuple") };
    let (doubt, fallback) = (checker.name(parts[1].clone(), "is_in_doubt"), checker.specialiser.fallback(id, at)?);
    let arm = |checker: &mut Checker, is_cold| match is_cold {
        true => checker.call_function(fallback, &args, result, at),
        false => Ok(parts[0].clone()),
    };
    checker.if_unlikely(&doubt, &arm, at)
}

fn helper(checker: &Checker, name: &str, at: &Span) -> Result<HelperId> {
    checker.specialiser.project.catalog.standard_helper(name, at)
}

/// The entry's `near_ties`, as the helpers take it.
fn lean(checker: &Checker, id: InstanceId) -> i128 {
    let entry = &checker.specialiser.project.catalog.entries[id.entry];
    entry.contract.bound.near_ties.map_or(0, |it| match it {
        Lean::Inward => -1,
        Lean::Outward => 1,
        Lean::Upward => 2,
    })
}

fn with_canonical_nan(checker: &mut Checker, id: InstanceId) -> Result<(Val, Span)> {
    let (exact, at) = own_value(checker, id)?;
    let (declared, mut results) = (&checker.header.result, Vec::new());
    let values = checker.conform(&exact, declared, &at)?;
    for (&value, ty) in values.iter().zip(declared.flatten()) {
        let y = checker.name(Val::Ir(value), "y");
        let is_float = ty.scalar.is_float();
        results.push(if is_float {
            checker.call_helper(helper(checker, CANONICAL_NAN, &at)?, &[], vec![y], &at)?
        } else {
            y
        });
    }
    Ok((Val::from_flat(declared, &mut values.into_iter()).with_leaves(&mut results.into_iter()), at))
}

fn from_doubles(checker: &mut Checker, own: InstanceId, wide: InstanceId, at: &Span) -> Result<Val> {
    let (types, args) =
        (&checker.specialiser.project.catalog.get(own).1.results, widened_arguments(checker, wide, at)?);
    let is_narrow = checker.header.bindings.ty().is_some_and(Scalar::is_narrow);
    let doubles = checker.call_entry(wide, if is_narrow { Tier::Precise } else { Tier::Fast }, args.clone(), at)?;
    let mut results = Vec::new();
    for (result, (y, ty)) in doubles.leaves().into_iter().zip(types).enumerate() {
        results.push(match ty.scalar {
            ty if ty.is_stored() && lean(checker, own) != 0 => {
                let generics = [Const::Type(ty), Const::Int(lean(checker, own))];
                checker.call_helper(helper(checker, TO_NARROW_LEANING, at)?, &generics, vec![y], at)?
            }
            ty if ty.is_narrow() => {
                let id = helper(checker, TO_NARROW, at)?;
                let generics = checker.specialiser.project.catalog.helpers[id.0].function.generics.len();
                checker.call_helper(id, &vec![Const::Type(ty); generics], vec![y], at)?
            }
            ty if ty.is_float() => table::to_float(checker, [own, wide], result, &args, y, at)?,
            _ => y,
        });
    }
    Ok(doubles.with_leaves(&mut results.into_iter()))
}

/// Whether a result of the form in doubles has an absolute bound, and its value at `args`.
fn slack(checker: &mut Checker, wide: InstanceId, result: usize, args: &[Val], at: &Span) -> Result<(bool, Val)> {
    let (entry, wide) = checker.specialiser.project.catalog.get(wide);
    let absolute = entry.contract.bound.absolute(&wide.bindings).filter(|_| result == 0);
    let slack = match absolute {
        Some(formula) => {
            let mut bindings = wide.bindings.clone();
            bindings.0.push(("ULP".into(), Const::Float(entry.contract.bound.ulp(&bindings, Tier::Precise))));
            checker.inline(&entry.signature, formula, bindings, &entry.unit, args.into(), at)?
        }
        None => Val::Const(Const::Float(0.0)),
    };
    Ok((absolute.is_some(), checker.cast(slack, Scalar::F64, at)?))
}
