//! Keeps rounding steps apart, with arithmetic fences. A fence costs no instruction, and hides where a value comes from.
//!
//! Told to contract, a back end fuses any product with a sum that takes it, even across inlined calls. An operation
//! that is a target's instruction is opaque already, so only those that the language itself spells need this.

use crate::base::Language;
use crate::ir::{Core, FunctionId, Inst, Library, Op, Stmt};
use crate::model::Variant;

/// Whether the second arm of a selection between floats is fenced. A compiler for such a target makes a minimum or a
/// maximum of a comparison and a selection, and that instruction gives a NaN for a signalling one.
pub fn in_selections(variant: Variant) -> bool {
    variant.has("quieting_min_max")
}

pub fn run(library: &mut Library) {
    if !library.language.is_some_and(Language::is_for_kernels) {
        return;
    }
    let (variant, program) = (library.variant, &mut library.program);
    // In OpenCL C a macro has that fence, so that a body reads the same for all targets.
    let fences_arms = in_selections(variant) && library.language != Some(Language::Clc);
    program.rewrite(|callees, values, mut stmt, stmts| {
        let fence = |from, to| Stmt::Let(vec![to], Inst { op: Op::Fence, args: vec![from] });
        let mut after = None;
        if let Stmt::Let(results, Inst { op: Op::Call(callee), args }) = &mut stmt
            && let Some(op) = callees[callee.0].native()
            && let ty = values[results[0].0].ty
            && ty.scalar.is_float()
        {
            // `x / 2` and `x + x` could be rewritten as products.
            if matches!(op, Core::Mul | Core::Div) || op == Core::Add && args[0] == args[1] {
                let product = values.add(ty);
                after = Some(fence(product, std::mem::replace(&mut results[0], product)));
            } else if op == Core::Select && fences_arms && variant.has_arithmetic(ty.scalar) {
                let arm = values.add(ty);
                stmts.push(fence(std::mem::replace(&mut args[2], arm), arm));
            }
        }
        stmts.extend([stmt].into_iter().chain(after));
    });

    // An argument may be a product of the caller's.
    let mut adds = Vec::new();
    for id in (0..program.functions.len()).map(FunctionId) {
        let is_sum =
            matches!(program[id].native(), Some(Core::Add | Core::Sub)) && program[id].results[0].scalar.is_float();
        adds.push(is_sum || program.calls(id).iter().any(|(callee, _)| adds[callee.0]));
        let function = &mut program.functions[id.0];
        let params = function.params.iter().map(|(_, ty)| ty);
        let is_fenced = params
            .map(|ty| adds[id.0] && ty.pointer.is_none() && ty.scalar.is_float() && variant.has_arithmetic(ty.scalar));
        function.fenced_params = is_fenced.collect();
    }
}
