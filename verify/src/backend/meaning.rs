//! Tells whether two libraries have the same code for a builtin, so that it need not be searched or interpreted twice.

use lanesmith::ir::{Block, Body, Code, FunctionId, Op, Program, Stmt, Value};
use std::hash::{DefaultHasher, Hash, Hasher};

/// For each function, a hash of what it computes. With `spelt`, the spellings of its instructions count too.
pub fn hashes(program: &Program, spelt: bool) -> Vec<u64> {
    let mut hashes = Vec::new();
    for function in &program.functions {
        let mut hasher = DefaultHasher::new();
        // The body of an instruction is not code whose arms could be reached.
        (&function.params, &function.results, function.code().is_some()).hash(&mut hasher);
        for form in &function.forms {
            // The simulator heeds these two.
            form.ulp.into_iter().for_each(|ulp| ulp.to_bits().hash(&mut hasher));
            if spelt || matches!(function.body, Body::Opaque) && form.spelling.contains("members") {
                form.spelling.hash(&mut hasher);
            }
        }
        match &function.body {
            Body::Core(op) => op.hash(&mut hasher),
            Body::Table(entries) => entries.hash(&mut hasher),
            Body::Opaque => function.name.hash(&mut hasher),
            Body::Code(code) => block(code, &code.block, &hashes, &mut hasher),
        }
        hashes.push(hasher.finish());
    }
    hashes
}

/// For each function, its operations once its calls are inlined.
pub fn sizes(program: &Program) -> Vec<usize> {
    let mut sizes = Vec::new();
    for id in (0..program.functions.len()).map(FunctionId) {
        sizes.push(program.calls(id).iter().map(|(callee, _)| sizes[callee.0]).sum::<usize>().max(1));
    }
    sizes
}

fn block(code: &Code, own: &Block, callees: &[u64], hasher: &mut DefaultHasher) {
    let values = |values: &[Value], hasher: &mut DefaultHasher| {
        values.iter().for_each(|&it| (it, code[it].constant).hash(hasher))
    };
    for stmt in &own.stmts {
        match stmt {
            Stmt::Comment(_) => {}
            Stmt::Let(results, inst) => {
                match inst.op {
                    Op::Call(callee) => callees[callee.0].hash(hasher),
                    op => op.hash(hasher),
                }
                [results, &inst.args].into_iter().for_each(|it| values(it, hasher));
            }
            Stmt::If { results, condition, then, otherwise, .. } => {
                [results, &[*condition][..]].into_iter().for_each(|it| values(it, hasher));
                [then, otherwise].into_iter().for_each(|it| block(code, it, callees, hasher));
            }
            Stmt::Loop { state, start, bound, test, step } => {
                (state, bound).hash(hasher);
                values(start, hasher);
                [test, step].into_iter().for_each(|it| block(code, it, callees, hasher));
            }
        }
    }
    values(&own.yields, hasher);
}
