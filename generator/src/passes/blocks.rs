//! Gives a loop over slices the code for a *block* of several registers, whose long chains of operations then overlap.
//!
//! That code has an exit in place of each cold path. So it tests once for all its registers, and has no call that would
//! cost the constants theirs. A block that takes an exit goes through the whole function, a register at a time.

use crate::ir::{Blocks, Body, Code, Function, FunctionId, Inst, Library, Op, Program, Role, Stmt, Value, prune};
use crate::model::InFlight;
use crate::syntax::Inlining;
use std::collections::HashMap;

pub fn run(library: &mut Library) {
    let is_rust = library.language == Some(crate::base::Language::Rust);
    let Some(isa) = library.variant.table.rust.as_ref().filter(|_| is_rust) else { return };
    let (catalog, mut copier) =
        (&library.project.catalog, Copier { program: &mut library.program, copies: HashMap::new() });
    for export in &library.exports {
        let (entry, instance) = catalog.get(export.id);
        let is_paired =
            entry.contract.bound.tiered && instance.params.first().is_some_and(|it| isa.paired.contains(&it.scalar));
        let tuned = catalog.tuned(export.id, library.variant, export.tier).and_then(|it| it.in_flight);
        let in_flight = tuned.unwrap_or(InFlight { registers: 1 + u32::from(is_paired), in_step: is_paired });
        if in_flight.registers > 1 && instance.is_lanewise() && !copier.program[export.function].traits.whole {
            let function = copier.usual(export.function).unwrap_or(export.function);
            library.blocks.insert((export.id, export.tier), Blocks { in_flight, function });
        }
    }
}

struct Copier<'a> {
    program: &'a mut Program,
    copies: HashMap<FunctionId, Option<FunctionId>>,
}

impl Copier<'_> {
    /// The copy of a function with exits. `None` if it has no cold path that can be left out.
    fn usual(&mut self, id: FunctionId) -> Option<FunctionId> {
        if let Some(&known) = self.copies.get(&id) {
            return known;
        }
        let original = &self.program[id];
        let stays_a_call = matches!(original.inlining, Inlining::Never | Inlining::Cold);
        let is_open = original.traits.branches && original.role != Role::Operation && !stays_a_call;
        let copy = original.code().filter(|_| is_open).cloned().and_then(|code| self.with_exits(code));
        let copy = copy.map(|code| {
            let original = self.program[id].clone();
            let (name, body) = (format!("{}_usual", original.name), Body::Code(code));
            self.program.functions.push(Function {
                name,
                body,
                role: Role::Helper,
                doc: Vec::new(),
                may_exit: true,
                ..original
            });
            FunctionId(self.program.functions.len() - 1)
        });
        self.copies.insert(id, copy);
        copy
    }

    /// Each exit comes as soon as its condition is known. A cold path inside a loop stays.
    fn with_exits(&mut self, mut code: Code) -> Option<Code> {
        let (mut stmts, mut replacements, mut may_exit) = (Vec::<Stmt>::new(), HashMap::<Value, Value>::new(), false);
        for stmt in std::mem::take(&mut code.block.stmts) {
            match stmt {
                Stmt::Comment(_) => {}
                Stmt::If { results, condition, cold: true, otherwise, .. } => {
                    let condition = *replacements.get(&condition).unwrap_or(&condition);
                    let place = stmts.iter().position(|it| it.defined().contains(&condition)).map_or(0, |at| at + 1);
                    stmts.insert(place, Stmt::Let(Vec::new(), Inst { op: Op::Exit, args: vec![condition] }));
                    stmts.extend(otherwise.stmts);
                    for (gone, kept) in results.into_iter().zip(otherwise.yields) {
                        let kept = *replacements.get(&kept).unwrap_or(&kept);
                        code.values[kept.0].name = code[kept].name.clone().or(code[gone].name.clone());
                        replacements.insert(gone, kept);
                    }
                    may_exit = true;
                }
                Stmt::Let(results, Inst { op: Op::Call(callee), args }) if let Some(usual) = self.usual(callee) => {
                    stmts.push(Stmt::Let(results, Inst { op: Op::Call(usual), args }));
                    may_exit = true;
                }
                other => stmts.push(other),
            }
        }
        code.block.stmts = stmts;
        code.block.replace(&replacements);
        prune::unused(&mut code, self.program);
        may_exit.then_some(code)
    }
}
