//! Reads the coefficients of polynomials in doubles from constant memory or from scalar registers, where that is cheaper
//! than what a compiler makes of a literal. Constant memory gets a function's other long doubles too.

use super::Context;
use crate::base::{Result, Scalar, Span, Tier};
use crate::check::Specialiser;
use crate::ir::{Body, Code, Coefficient, Function, FunctionId, Inst, Op, Role, Stmt, Value, ValueInfo};
use indexmap::IndexSet;
use std::sync::Arc;

/// A target with this capability reads a double from constant memory in fewer instructions than it takes to spell one.
const POOLS_DOUBLES: &str = "pooled_doubles";
/// The primitive that keeps a compiler from folding the read into the constant again.
const HIDDEN_INDEX: &str = "unfolded";
/// On a target with this capability, a compiler would copy a literal into the register that accumulates it.
const SCALAR_DOUBLES: &str = "scalar_doubles";
const SCALAR_REGISTER: &str = "in_scalar_register";

fn primitive(specialiser: &mut Specialiser, name: &str, at: &Span) -> Result<FunctionId> {
    let ids = specialiser.project.catalog.primitives.get(name);
    let ids = ids.ok_or_else(|| at.error(format!("the specs do not define the primitive `{name}`")))?;
    specialiser.entry(ids[0], Tier::Precise, at)
}

/// A double whose low word is zero fits in the instruction.
fn long_bits(info: &ValueInfo) -> Option<u64> {
    info.constant.filter(|&bits| info.ty == Scalar::F64.into() && bits as u32 != 0)
}

/// Makes the long doubles that calls take the coefficients of one more table.
fn mark_other_constants(code: &mut Code) {
    let mut all = IndexSet::new();
    code.block.walk(&mut |stmt| {
        if let Stmt::Let(_, Inst { op: Op::Call(_), args }) = stmt {
            all.extend(args.iter().filter_map(|&it| long_bits(&code[it])));
        }
    });
    let (table, values) = (Arc::from_iter(all.iter().copied()), &mut code.values);
    code.block.rewrite(&mut |mut stmt, stmts| {
        if let Stmt::Let(_, Inst { op: Op::Call(_), args }) = &mut stmt {
            for arg in args {
                let Some(column) = long_bits(&values[arg.0]).and_then(|it| all.get_index_of(&it)) else { continue };
                let (info, read) = (values[arg.0].clone(), values.add(Scalar::F64.into()));
                values.0.push(ValueInfo { coefficient: Some(Coefficient { all: Arc::clone(&table), column }), ..info });
                stmts.push(Stmt::Let(vec![read], Inst { op: Op::Coefficient, args: vec![Value(values.len() - 1)] }));
                *arg = read;
            }
        }
        stmts.push(stmt);
    });
}

pub fn run(context: &mut Context, function: &mut Function) -> Result<()> {
    let (specialiser, declaration) = (&mut *context.specialiser, context.declaration);
    let (is_pooled, is_scalar) = (specialiser.variant.has(POOLS_DOUBLES), specialiser.variant.has(SCALAR_DOUBLES));
    let (Body::Code(code), true) = (&mut function.body, is_pooled || is_scalar) else { return Ok(()) };
    if is_pooled && function.role != Role::Operation {
        mark_other_constants(code);
    }
    let mut reads = Vec::new();
    for (value, info) in code.values.iter().enumerate() {
        let Some(coefficient) = info.coefficient.as_ref().filter(|_| long_bits(info).is_some()) else { continue };
        let (at, mut pool) = (&declaration.at, coefficient.all.to_vec());
        if !is_pooled {
            reads.push((value, None, primitive(specialiser, SCALAR_REGISTER, at)?));
            continue;
        }
        pool.resize(pool.len().next_power_of_two().max(2), 0);
        let hidden = primitive(specialiser, HIDDEN_INDEX, at)?;
        let table = specialiser.table(&declaration.header, "coefficients", Scalar::F64, pool, at)?;
        specialiser.program.functions[table.0].indexed_in = None;
        reads.push((value, Some((coefficient.column, hidden)), table));
    }
    let values = &mut code.values;
    code.block.rewrite(&mut |stmt, stmts| {
        if let Stmt::Let(results, Inst { op: Op::Coefficient, args }) = &stmt
            && let Some(&(constant, place, read)) = reads.iter().find(|it| it.0 == args[0].0)
        {
            let call = |result, callee, arg| Stmt::Let(vec![result], Inst { op: Op::Call(callee), args: vec![arg] });
            let operand = place.map_or(args[0], |(column, hidden)| {
                let (column, index) =
                    (values.add_constant(Scalar::I64.into(), column as u64), values.add(Scalar::I64.into()));
                stmts.push(call(index, hidden, column));
                index
            });
            values[results[0].0].name = values[constant].name.clone();
            stmts.push(call(results[0], read, operand));
        } else {
            stmts.push(stmt);
        }
    });
    Ok(())
}
