//! Reads the coefficients of polynomials in doubles from constant memory, where that is cheaper than spelling them.

use super::Context;
use crate::base::{Result, Scalar, Tier};
use crate::ir::{Body, Function, Inst, Op, Stmt};

/// A target with this capability reads a double from constant memory in fewer instructions than it takes to spell one.
const POOLS_DOUBLES: &str = "pooled_doubles";
/// The primitive that keeps a compiler from folding the read into the constant again.
const HIDDEN_INDEX: &str = "unfolded";

pub fn run(context: &mut Context, function: &mut Function) -> Result<()> {
    let (specialiser, declaration) = (&mut *context.specialiser, context.declaration);
    let (Body::Code(code), true) = (&mut function.body, specialiser.variant.has(POOLS_DOUBLES)) else { return Ok(()) };
    let mut reads = Vec::new();
    for (value, info) in code.values.iter().enumerate() {
        // One whose low word is zero fits in the instruction.
        let is_long = info.ty == Scalar::F64.into() && info.constant.is_some_and(|bits| bits as u32 != 0);
        let Some(coefficient) = info.coefficient.as_ref().filter(|_| is_long) else { continue };
        let (at, mut pool) = (&declaration.at, coefficient.all.to_vec());
        pool.resize(pool.len().next_power_of_two().max(2), 0);
        let hidden = specialiser.project.catalog.primitives.get(HIDDEN_INDEX);
        let hidden =
            hidden.ok_or_else(|| at.error(format!("the specs do not define the primitive `{HIDDEN_INDEX}`")))?;
        let hidden = specialiser.entry(hidden[0], Tier::Precise, at)?;
        let table = specialiser.table(&declaration.header, "coefficients", Scalar::F64, pool, at)?;
        reads.push((value, coefficient.column, hidden, table));
    }
    let values = &mut code.values;
    code.block.rewrite(&mut |stmt, stmts| {
        if let Stmt::Let(results, Inst { op: Op::Coefficient, args }) = &stmt
            && let Some(&(constant, column, hidden, table)) = reads.iter().find(|it| it.0 == args[0].0)
        {
            let (column, index) =
                (values.add_constant(Scalar::I64.into(), column as u64), values.add(Scalar::I64.into()));
            values[results[0].0].name = values[constant].name.clone();
            let call = |result, callee, arg| Stmt::Let(vec![result], Inst { op: Op::Call(callee), args: vec![arg] });
            stmts.extend([call(index, hidden, column), call(results[0], table, index)]);
        } else {
            stmts.push(stmt);
        }
    });
    Ok(())
}
