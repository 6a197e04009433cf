//! Leaves the choice of an operation's row to the compiler of the program, which knows its chip.
//!
//! The operation is lowered once for each version of chip that has other rows, and becomes a function that tests for them.

use super::{Lowering, Runner, lower};
use crate::base::Result;
use crate::check::Declaration;
use crate::ir::{Block, Body, Code, Function, FunctionId, Inst, Op, Role, Stmt, Value, Values};
use crate::syntax::Inlining;

impl<'a> Runner<'_, 'a> {
    /// The function that chooses, if there is a choice.
    pub(super) fn choice(&mut self, id: FunctionId, of: &Declaration, lowering: Lowering) -> Result<Option<Function>> {
        let variant = self.specialiser.variant;
        let is_open = lowering.version.is_none() && !variant.table.link_time.is_empty();
        let Some(language) = lowering.language.filter(|_| is_open) else { return Ok(None) };
        let versions = lower::versions(self.specialiser, of, &self.specialiser.program[id], language)?;
        if versions.is_empty() {
            return Ok(None);
        }
        let (name, mut on_newer_chips) = (self.specialiser.program[id].name.clone(), Vec::new());
        let mut for_version = |version| -> Result<Function> {
            let lowered = self.copy(id, Lowering { version: Some(version), ..lowering })?;
            self.program.functions[lowered.0].name = format!("{name}_v{version}");
            Ok(forwarding(&self.program[lowered], lowered))
        };
        let mut choice = Function { name: name.clone(), ..for_version(0)? };
        let newer = versions.iter().rev().map(|&it| Ok((it, for_version(it)?))).collect::<Result<Vec<_>>>()?;
        for (version, function) in newer {
            choice.traits.include(function.traits);
            let test = variant.link_time_test(version, language).expect("checked on loading");
            on_newer_chips.push((test, FunctionId(self.program.functions.len())));
            self.program.functions.push(Function { name: format!("{name}_from{version}"), ..function });
        }
        Ok(Some(Function { on_newer_chips, ..choice }))
    }
}

/// A function that only calls another, which may be an instruction and so have no symbol.
fn forwarding(callee: &Function, id: FunctionId) -> Function {
    let mut values = Values::default();
    let args: Vec<Value> = callee.params.iter().map(|it| values.add(it.1)).collect();
    callee.params.iter().zip(&args).for_each(|(param, arg)| values[arg.0].name = Some(param.0.clone()));
    let yields = Vec::from_iter(callee.results.iter().map(|&ty| values.add(ty)));
    let block = Block { stmts: vec![Stmt::Let(yields.clone(), Inst { op: Op::Call(id), args })], yields };
    let (role, inlining) = (Role::Operation, Inlining::Always);
    Function { body: Body::Code(Code { values, block }), forms: Vec::new(), role, inlining, ..callee.clone() }
}
