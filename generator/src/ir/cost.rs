//! Counts the operations of a function.

use super::{Block, FunctionId, Op, Program, Stmt};
use std::collections::BTreeMap;

/// How often each operation stands in a function once its calls are inlined. The body of a loop counts once.
#[derive(Debug, Default)]
pub struct Cost<'a> {
    pub usual: BTreeMap<&'a str, usize>,
    /// Those that run only if some lane needs an `unlikely` arm.
    pub cold: BTreeMap<&'a str, usize>,
}

impl Program {
    /// An operation is a core one, an instruction of the target, a lookup, a load or a store. A bitcast is free.
    pub fn cost(&self, id: FunctionId) -> Cost<'_> {
        let mut cost = Cost::default();
        self.add_call(id, false, &mut cost);
        cost
    }

    fn add_call<'a>(&'a self, id: FunctionId, is_cold: bool, cost: &mut Cost<'a>) {
        let function = &self[id];
        match (function.code(), &function.body) {
            (Some(code), _) => self.add_block(&code.block, is_cold, cost),
            (_, super::Body::Core(super::Core::Bitcast)) => {}
            (_, super::Body::Table(_)) => cost.count(super::LOOKUP, is_cold),
            _ => cost.count(&function.name, is_cold),
        }
    }

    fn add_block<'a>(&'a self, block: &'a Block, is_cold: bool, cost: &mut Cost<'a>) {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Comment(_) => {}
                Stmt::Let(_, inst) => match inst.op {
                    Op::Call(callee) => self.add_call(callee, is_cold, cost),
                    Op::Load => cost.count("load", is_cold),
                    Op::Store => cost.count("store", is_cold),
                    Op::Build | Op::Splat(_) | Op::Extract | Op::Offset | Op::Exit => {}
                    Op::Fence | Op::Reload | Op::Coefficient => {}
                },
                Stmt::If { cold, then, otherwise, .. } => {
                    self.add_block(then, is_cold || *cold, cost);
                    self.add_block(otherwise, is_cold, cost);
                }
                Stmt::Loop { test, step, .. } => {
                    [test, step].into_iter().for_each(|it| self.add_block(it, is_cold, cost))
                }
            }
        }
    }
}

impl<'a> Cost<'a> {
    fn count(&mut self, name: &'a str, is_cold: bool) {
        *if is_cold { &mut self.cold } else { &mut self.usual }.entry(name).or_default() += 1;
    }
}
