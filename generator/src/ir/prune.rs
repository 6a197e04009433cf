//! Removes the statements whose values nothing uses.

use super::{Block, Code, Op, Program, Stmt, Value};
use crate::model::Effect;

pub fn unused(code: &mut Code, program: &Program) {
    sweep(&mut code.block, &mut vec![false; code.values.len()], program);
}

fn mark(values: &[Value], live: &mut [bool]) {
    values.iter().for_each(|value| live[value.0] = true);
}

fn has_effect(stmt: &Stmt, program: &Program) -> bool {
    match stmt {
        Stmt::Comment(_) => false,
        Stmt::Let(_, inst) => {
            matches!(inst.op, Op::Call(id) if program[id].traits.effect >= Effect::Ordered)
                || matches!(inst.op, Op::Store | Op::Exit)
        }
        Stmt::If { then: first, otherwise: second, .. } | Stmt::Loop { test: first, step: second, .. } => {
            first.stmts.iter().chain(&second.stmts).any(|stmt| has_effect(stmt, program))
        }
    }
}

/// Goes backward, so that each use is seen before its definition.
fn sweep(block: &mut Block, live: &mut [bool], program: &Program) {
    mark(&block.yields, live);
    block.stmts.reverse();
    block.stmts.retain_mut(|stmt| {
        let effect = has_effect(stmt, program);
        let needed = |values: &[Value], live: &[bool]| effect || values.iter().any(|value| live[value.0]);
        match stmt {
            Stmt::Comment(_) => {}
            Stmt::Let(results, inst) if needed(results, live) => mark(&inst.args, live),
            Stmt::If { results, condition, then, otherwise, .. } if needed(results, live) => {
                let keep: Vec<_> = results.iter().map(|value| live[value.0]).collect();
                for values in [results, &mut then.yields, &mut otherwise.yields] {
                    let mut keep = keep.iter();
                    values.retain(|_| keep.next() == Some(&true));
                }
                sweep(then, live, program);
                sweep(otherwise, live, program);
                live[condition.0] = true;
            }
            Stmt::Loop { state, start, test, step, .. } if needed(state, live) => {
                sweep(step, live, program);
                sweep(test, live, program);
                mark(start, live);
            }
            _ => return false,
        }
        true
    });
    block.stmts.reverse();
}
