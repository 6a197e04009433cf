//! Rounds a function that has too many inputs to try them all, by Ziv's strategy: an approximation, a test of whether
//! its error could change the rounded result, and a cold path that is far more accurate.

use super::super::promote::widened_arguments;
use super::{helper, lean, slack};
use crate::base::{Result, Scalar, Span, Tier};
use crate::check::{Checker, Val};
use crate::ir::Stage;
use crate::model::{Const, InstanceId};

const ROUND_ESTIMATE: &str = "rounded_estimate";
const ROUND_DOUBLE: &str = "rounded_double";
const NEEDS_ACCURATE: &str = "rounded_is_open";
const ROUND_ACCURATE: &str = "rounded_accurate";
const IS_SPECIAL: &str = "rounded_is_special";

fn call(checker: &mut Checker, name: &str, generics: &[Const], args: Vec<Val>, at: &Span) -> Result<Val> {
    checker.call_helper(helper(checker, name, at)?, generics, args, at)
}

fn is_float(checker: &Checker, val: &Val) -> bool {
    checker.type_of(val).is_some_and(|ty| ty.scalar.is_float())
}

fn any(checker: &mut Checker, conditions: Vec<Val>, at: &Span) -> Result<Val> {
    let mut conditions = conditions.into_iter();
    let first = conditions.next().expect("a rounded entry takes a float and gives one");
    conditions.try_fold(first, |any, next| checker.primitive("or", &[], vec![any, next], at))
}

/// The value of a function that has these results.
fn whole(mut results: Vec<Val>) -> Val {
    if results.len() == 1 { results.remove(0) } else { Val::Tuple(results) }
}

/// Takes the results, and the conditions under which they are in doubt, out of a pair for each float.
fn with_doubts(checker: &mut Checker, pairs: &[Val], at: &Span) -> Result<(Vec<Val>, Val)> {
    let (results, doubts): (_, Vec<_>) =
        pairs.iter().map(Val::leaves).map(|it| (it[0].clone(), it.get(1).cloned())).unzip();
    let doubt = any(checker, doubts.into_iter().flatten().collect(), at)?;
    Ok((results, checker.name(doubt, "is_in_doubt")))
}

pub fn of_doubles(checker: &mut Checker, id: InstanceId, at: &Span) -> Result<Val> {
    let (entry, instance) = checker.specialiser.project.catalog.get(id);
    let (args, fallback) = (widened_arguments(checker, id, at)?, checker.specialiser.fallback(id, at)?);
    let declared = &checker.header.result;
    if entry.stages.estimate.is_none() {
        return checker.call_function(fallback, &args, declared, at);
    }
    let estimates = checker.call_stage(id, Stage::Estimate, &args, at)?.into_iter().zip(&instance.results);
    let pairs = estimates
        .map(|(it, ty)| if ty.scalar.is_float() { call(checker, ROUND_ESTIMATE, &[], vec![it], at) } else { Ok(it) });
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    let (results, doubt) = with_doubts(checker, &pairs, at)?;
    let arm = |checker: &mut Checker, is_cold: bool| {
        if !is_cold {
            return Ok(whole(results.clone()));
        }
        // The other lanes get a NaN, which the cold path is soon done with.
        let (mut args, first) = (args.clone(), args.iter().position(|it| is_float(checker, it)).unwrap_or(0));
        let choice = vec![doubt.clone(), args[first].clone(), Val::Const(Const::Float(f64::NAN))];
        args[first] = checker.primitive("select", &[], choice, at)?;
        checker.call_function(fallback, &args, declared, at)
    };
    checker.if_unlikely(&doubt, &arm, at)
}

/// The `precise` form has the special values, and the accurate stage all others.
pub fn fallback(checker: &mut Checker, id: InstanceId, at: &Span) -> Result<Val> {
    let mut args = widened_arguments(checker, id, at)?;
    // The accurate stage reads bits, so it must be given the zero that a flushing processor takes a subnormal for.
    for x in &mut args {
        if is_float(checker, x) {
            *x = checker.primitive("flushed", &[], vec![x.clone()], at)?;
        }
    }
    let rough = checker.call_entry(id, Tier::Precise, args.clone(), at)?;
    let rough = checker.name(rough, "precise").leaves();
    let mut tests = [Vec::new(), Vec::new()];
    for x in args.iter().filter(|it| is_float(checker, it)).cloned().collect::<Vec<_>>() {
        let both = call(checker, IS_SPECIAL, &[], vec![x], at)?.leaves();
        tests.iter_mut().zip(both).for_each(|(all, test)| all.push(test));
    }
    let [has_nan, has_limit] = tests.map(|all| any(checker, all, at));
    let (has_nan, has_limit) = (checker.name(has_nan?, "has_nan"), checker.name(has_limit?, "has_limit"));
    let pair = |y: &Val| match is_float(checker, y) {
        true => call(checker, NEEDS_ACCURATE, &[], vec![y.clone(), has_nan.clone(), has_limit.clone()], at),
        false => Ok(y.clone()),
    };
    let pairs = rough.iter().map(pair).collect::<Result<Vec<_>>>()?;
    settled(checker, id, &args, &pairs, at)
}

/// A function of floats or of narrower numbers, whose `fast` double nearly always decides the result.
pub fn of_narrower(checker: &mut Checker, wide: InstanceId, at: &Span) -> Result<Val> {
    let (args, ty) = (widened_arguments(checker, wide, at)?, checker.header.bindings.ty().unwrap_or(Scalar::F32));
    let doubles = checker.call_entry(wide, Tier::Fast, args.clone(), at)?;
    let mut pairs = Vec::new();
    for (result, y) in checker.name(doubles, "y").leaves().into_iter().enumerate() {
        pairs.push(if is_float(checker, &y) {
            let (is_absolute, slack) = slack(checker, wide, result, &args, at)?;
            call(checker, ROUND_DOUBLE, &[Const::Type(ty), Const::Bool(is_absolute)], vec![y, slack], at)?
        } else {
            y
        });
    }
    settled(checker, wide, &args, &pairs, at)
}

/// The results, with those that are in doubt taken from the accurate stage.
fn settled(checker: &mut Checker, wide: InstanceId, args: &[Val], pairs: &[Val], at: &Span) -> Result<Val> {
    let (results, doubt) = with_doubts(checker, pairs, at)?;
    let arm = |checker: &mut Checker, is_cold: bool| {
        if !is_cold {
            return Ok(whole(results.clone()));
        }
        let (accurate, lean) =
            (checker.call_stage(wide, Stage::Accurate, args, at)?, [Const::Int(lean(checker, wide))]);
        let result = |(pair, big): (&Val, Val)| match pair {
            Val::Tuple(_) => call(checker, ROUND_ACCURATE, &lean, vec![pair.clone(), big], at),
            integer => Ok(integer.clone()),
        };
        pairs.iter().zip(accurate).map(result).collect::<Result<_>>().map(whole)
    };
    // The branch counts as the helper's, since a builtin may have no hard case and so never take it.
    let helper = &checker.specialiser.project.catalog.helpers[helper(checker, ROUND_ACCURATE, at)?.0];
    checker.if_unlikely(&doubt, &arm, &helper.function.name.span)
}
