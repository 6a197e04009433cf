//! Does a primitive of whole vectors with an instruction of another width.

use crate::base::{Result, Scalar, Span, Tier, Type};
use crate::check::{Checker, Val};
use crate::ir::{Builder, Inst, Op, Value};
use crate::model::{Const, Param};
use std::ops::Range;

/// Calls the primitive `name` at `lanes` for each of `parts`, in order. Scalars and pointers go to each call.
/// Zeros fill up a short part, so that a lane which is not there is not active.
pub fn in_parts(checker: &mut Checker, name: &str, lanes: u32, parts: &[Range<u32>], at: &Span) -> Result<Val> {
    let catalog = &checker.specialiser.project.catalog;
    let bindings = checker.header.bindings.with(Param::N, Const::Int(lanes.into()));
    let id = catalog.primitives[name].iter().find(|&&id| catalog.get(id).1.bindings == bindings);
    let id =
        *id.ok_or_else(|| at.error(format!("this row has {lanes} lanes, which is not among the widths of `{name}`")))?;
    if catalog.get(id).1.results.iter().any(|ty| ty.lanes != lanes) {
        return Err(at.error(format!("`{name}` cannot be done in parts, since its result is not of N lanes")));
    }
    let mut results = Vec::new();
    for part in parts {
        let builder = &mut checker.builder;
        let argument = |(index, ty): (usize, &Type)| match Value(index) {
            value if *ty == builder.values[index].ty => Val::Ir(value),
            value => {
                let zero = builder.constant(ty.scalar.into(), 0, None);
                let own = part.clone().map(|at| lane(builder, value, at)).chain(std::iter::repeat(zero));
                let own = own.take(lanes as usize).collect();
                gathered(builder, own)
            }
        };
        let args = catalog.get(id).1.params.iter().enumerate().map(argument).collect();
        if let Val::Ir(result) = checker.call_entry(id, Tier::Precise, args, at)? {
            results.extend((0..part.len() as u32).map(|at| lane(&mut checker.builder, result, at)));
        }
    }
    Ok(if results.is_empty() { Val::UNIT } else { gathered(&mut checker.builder, results) })
}

fn lane(builder: &mut Builder, vector: Value, lane: u32) -> Value {
    let args = vec![vector, builder.constant(Scalar::U32.into(), lane.into(), None)];
    builder.emit(Inst { op: Op::Extract, args }, &[builder.values[vector.0].ty.scalar.into()], false)[0]
}

fn gathered(builder: &mut Builder, args: Vec<Value>) -> Val {
    let ty = Type::vector(builder.values[args[0].0].ty.scalar, args.len() as u32);
    Val::Ir(builder.emit(Inst { op: Op::Build, args }, &[ty], false)[0])
}
