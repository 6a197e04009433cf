//! Has arithmetic load its constants as whole vectors.
//!
//! LLVM keeps one lane of a constant and broadcasts it. Where no instruction can take a broadcast for its operand, that
//! is one more instruction for each constant and each call. A load of a whole vector folds into the arithmetic that uses it.

use crate::ir::{Core, Inst, Library, Op, Stmt};

pub fn run(library: &mut Library) {
    library.program.rewrite(|callees, values, mut stmt, stmts| {
        // Comparisons, selections and shifts keep their constants, from which LLVM chooses better instructions.
        if let Stmt::Let(_, Inst { op: Op::Call(callee), args }) = &mut stmt
            && let Some(Core::Add | Core::Sub | Core::Mul | Core::Fma | Core::And | Core::Or) =
                callees[callees[callee.0].forwards_to().unwrap_or(*callee).0].native()
        {
            for arg in args {
                let info = &values[arg.0];
                if info.constant.is_some() && info.ty.scalar.bits() >= 32 {
                    let loaded = values.add(info.ty);
                    stmts.push(Stmt::Let(vec![loaded], Inst { op: Op::Reload, args: vec![*arg] }));
                    *arg = loaded;
                }
            }
        }
        stmts.push(stmt);
    });
}
