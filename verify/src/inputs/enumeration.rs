//! Lists all inputs of a small domain, by halving boxes of inputs until intervals show each to be outside.

use super::ordinal;
use crate::inputs::search::Case;
use crate::subject::Subject;
use anyhow::Result;
use lanesmith::syntax::{BinaryOp, Expr, ExprKind};
use lanesmith::types::Scalar;
use lanesmith_oracle::{Evaluator, Value, number};

const MOST_BOXES: usize = 50_000;

/// For each argument, the least and the greatest rank. `None` is the NaNs.
type Ranges = Vec<Option<(i128, i128)>>;

/// `None` where the intervals are too wide to tell.
fn truth<'a>(evaluator: &mut Evaluator<'a>, formula: &'a Expr) -> Option<bool> {
    match &formula.kind {
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
            let (decisive, both) = (*op == BinaryOp::Or, [truth(evaluator, left), truth(evaluator, right)]);
            if both.contains(&Some(decisive)) { Some(decisive) } else { both[0].and(both[1]) }
        }
        ExprKind::Not(inner) => truth(evaluator, inner).map(|holds| !holds),
        _ => evaluator.truth(formula).ok(),
    }
}

/// `None` unless it can show that there are no others, and that they are `most` at most.
pub fn all(subject: &Subject, types: &[Scalar], most: usize) -> Result<Option<Vec<Case>>> {
    let Some(domain) = subject.entry.contract.domain.as_ref().filter(|_| subject.instance.is_lanewise()) else {
        return Ok(None);
    };
    let extend = |boxes: Vec<Ranges>, &ty: &Scalar| {
        let ranges = [Some(ordinal::ends(ty))].into_iter().chain(ty.is_float().then_some(None));
        ranges.flat_map(|range| boxes.iter().map(move |it| [it, &[range][..]].concat())).take(MOST_BOXES).collect()
    };
    let (mut pending, mut cases): (Vec<Ranges>, _) = (types.iter().fold(vec![Vec::new()], extend), Vec::new());
    for _ in 0..MOST_BOXES {
        let Some(ranges) = pending.pop() else { return Ok(Some(cases)) };
        let mut evaluator = subject.evaluator_of(&vec![0; types.len()]);
        evaluator.uses_intervals = true;
        for (((_, variable), &ty), range) in evaluator.variables.iter_mut().zip(types).zip(&ranges) {
            *variable = match *range {
                None => Value::Number(number::from_bits(ty, ty.encode(f64::NAN))),
                Some((least, greatest)) if least == greatest => Value::Bits(ty, ordinal::at(ty, least)),
                Some(ends) => {
                    Value::Interval(<[_; 2]>::from(ends).map(|it| number::from_bits(ty, ordinal::at(ty, it))).into())
                }
            };
        }
        let widest =
            ranges.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))).max_by_key(|(_, it)| it.1 - it.0);
        match widest.filter(|(_, it)| it.0 < it.1) {
            _ if truth(&mut evaluator, domain) == Some(false) => {}
            Some((at, (least, greatest))) => {
                let middle = least + (greatest - least) / 2;
                for half in [(least, middle), (middle + 1, greatest)] {
                    pending.push([&ranges[..at], &[Some(half)], &ranges[at + 1..]].concat());
                }
            }
            None => {
                let case = ranges.iter().zip(types).map(|(it, &ty)| Some(ordinal::at(ty, (*it)?.0)));
                let Some(case) = case.collect::<Option<Case>>().filter(|_| cases.len() < most) else { break };
                cases.extend(subject.is_judged(&case)?.then_some(case));
            }
        }
    }
    Ok(None)
}
