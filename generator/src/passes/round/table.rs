//! Rounds a function of one float, with a table of its hard cases.

use super::{helper, lean, slack};
use crate::base::{Result, Scalar, Span, Tier};
use crate::check::{Checker, Val};
use crate::model::{Bindings, Const, HardCases, InstanceId, Request, Shape};
use crate::syntax::ExprKind;

const TO_FLOAT: &str = "rounded_float";

/// Rounds `y`, which is one result of the form in doubles at `args`, and looks up the inputs at which that may go wrong.
pub fn to_float(
    checker: &mut Checker,
    forms: [InstanceId; 2],
    result: usize,
    args: &[Val],
    y: Val,
    at: &Span,
) -> Result<Val> {
    let catalog = &checker.specialiser.project.catalog;
    let (is_absolute, slack) = slack(checker, forms[1], result, args, at)?;
    let fit = checker.digits(&hard_cases(checker, forms, result, at))?;
    let cases = fit.map_or(&[][..], |fit| fit.values.as_chunks::<2>().0);
    let length = if cases.is_empty() { 0 } else { cases.len().next_power_of_two().max(2) };
    let mut args = vec![checker.scope.variables[0].val.clone(), checker.name(y, "y"), slack];
    for (column, what) in ["inputs", "results"].into_iter().enumerate() {
        let entries = Vec::from_iter((0..length).map(|row| cases[row.min(cases.len() - 1)][column]));
        let label = format!("hard_{what}{}", if result > 0 { result.to_string() } else { String::new() });
        args.push(match length {
            0 => Val::UNIT,
            _ => Val::Table(checker.specialiser.table(checker.header, &label, Scalar::F32, entries, at)?),
        });
    }
    let lean = lean(checker, forms[0]);
    let generics =
        [("N", Const::Int(length as i128)), ("ABSOLUTE", Const::Bool(is_absolute)), ("LEAN", Const::Int(lean))];
    let generics = Bindings(generics.map(|(name, value)| (name.into(), value)).into());
    let helper = &catalog.helpers[helper(checker, TO_FLOAT, at)?.0];
    checker.inline(&helper.function.signature, &helper.function.body, generics, &helper.unit, args, at)
}

fn hard_cases(checker: &Checker, [own, wide]: [InstanceId; 2], result: usize, at: &Span) -> Request {
    let (entry, wide) = checker.specialiser.project.catalog.get(wide);
    let mut formula = entry.contract.reference.as_ref().expect("a rounded entry has a reference");
    let ulp = entry.contract.bound.ulp(&wide.bindings, Tier::Fast);
    let mut terms = format!("{}, within {ulp} ULP", entry.signature.params[0].name.text);
    terms.extend(
        entry.contract.bound.absolute(&wide.bindings).filter(|_| result == 0).map(|formula| format!(" or {formula}")),
    );
    terms.extend(entry.contract.domain.iter().map(|formula| format!(", where {formula}")));
    terms.extend(entry.contract.bound.near_ties.map(|lean| format!(", else {lean}")));
    terms.extend(wide.bindings.others().map(|(name, value)| format!(", {name} = {value}")));
    match &formula.kind {
        ExprKind::Tuple(parts) if result < parts.len() => formula = &parts[result],
        _ => terms.extend((result > 0).then(|| format!(", result {result}"))),
    }
    let shape = Shape::HardCases(HardCases { instance: own, result, terms }.into());
    Request {
        ty: Scalar::F32,
        wide: None,
        formula: formula.clone(),
        shape,
        index: None,
        lock: entry.unit.lock,
        span: at.clone(),
    }
}
