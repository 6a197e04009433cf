//! Estimates the time that code takes on a target, in multiply-adds of floats.

use lanesmith::Library;
use lanesmith::ir::{Block, Body, Code, Core, FunctionId, Op, Stmt};
use lanesmith::types::Scalar;
use rustc_hash::{FxHashMap, FxHashSet};

/// A division or a square root.
const QUOTIENT: f64 = 5.0;
/// An operation on doubles, where they are not fast.
const SLOW_DOUBLE: f64 = 32.0;
/// A table entry that a work-item reads from memory.
const LOAD: f64 = 3.0;
/// The primitives that only steer a compiler.
const HINTS: [&str; 3] = ["after", "opaque", "unfolded"];
/// A loop is taken to run so often at most.
const ITERATIONS: u32 = 16;

/// The cost of the usual path of a library's first builtin.
pub fn of(library: &Library) -> f64 {
    Counter { library, known: FxHashMap::default() }.function(library.exports[0].function)
}

struct Counter<'a> {
    library: &'a Library<'a>,
    known: FxHashMap<FunctionId, f64>,
}

impl Counter<'_> {
    fn function(&mut self, id: FunctionId) -> f64 {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let (function, variant) = (&self.library.program[id], self.library.variant);
        let types = || function.params.iter().map(|it| &it.1).chain(&function.results).map(|it| it.scalar);
        let width = match types().any(|ty| ty.bits() == 64) {
            true if !variant.has("fast_fp64") && types().any(|ty| ty == Scalar::F64) => SLOW_DOUBLE,
            true => 2.0,
            false => 1.0,
        };
        let cost = match (function.code(), &function.body) {
            (Some(code), _) => self.block(&code.block, code),
            (_, Body::Core(Core::Bitcast)) => 0.0,
            _ if HINTS.contains(&function.name.as_str()) => 0.0,
            (_, Body::Table(entries)) => self.lookup(entries.len(), function.results[0].scalar),
            _ if ["div", "sqrt"].contains(&function.name.as_str()) => QUOTIENT * width,
            _ => width,
        };
        self.known.insert(id, cost);
        cost
    }

    /// A vector permutes a short table, and otherwise loads each lane.
    fn lookup(&self, entries: usize, ty: Scalar) -> f64 {
        let (variant, words) = (self.library.variant, f64::from(ty.bits().max(32) / 32));
        let in_registers = [("permute", 32.0), ("register_tables", 8.0)];
        let fits =
            in_registers.iter().any(|&(capability, most)| variant.has(capability) && entries as f64 * words <= most);
        match variant.register_bits() {
            _ if fits => 2.0 * words,
            Some(bits) => f64::from(bits / 32) + 2.0 * words,
            None => LOAD * words,
        }
    }

    fn block(&mut self, block: &Block, code: &Code) -> f64 {
        // An entry at a fixed place of a table is a constant, which is an operand like any other.
        let mut fixed = FxHashSet::default();
        let cost = |stmt: &Stmt| match stmt {
            Stmt::Let(results, inst)
                if inst.args.iter().all(|it| code[*it].constant.is_some() || fixed.contains(it)) =>
            {
                fixed.extend(results.iter().copied());
                0.0
            }
            Stmt::Let(_, inst) if let Op::Call(callee) = inst.op => self.function(callee),
            Stmt::If { cold, then, otherwise, .. } => {
                self.block(otherwise, code) + if *cold { 0.0 } else { self.block(then, code) }
            }
            Stmt::Loop { bound, test, step, .. } => {
                f64::from(bound.unwrap_or(ITERATIONS).min(ITERATIONS))
                    * (self.block(test, code) + self.block(step, code))
            }
            _ => 0.0,
        };
        block.stmts.iter().map(cost).sum()
    }
}
