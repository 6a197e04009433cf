//! Calls an operation in place of a function that only passes its arguments to it, as many builtins and expansions do.
//! Then folds the constants, and merges the repeated values, that this brings to light.
//!
//! An operation such as `mad` is `fma` on some targets only. Where targets share their code, its calls stay.

use crate::base::{Language, Type};
use crate::ir::{Block, Code, Core, FunctionId, Inst, Op, Program, Role, Stmt, Value, ValueInfo, Values, prune};
use crate::model::Effect;
use std::collections::HashMap;

struct Simplifier<'a> {
    program: &'a Program,
    is_shared: bool,
    values: &'a mut Values,
    /// What stands for each value that is gone.
    replacements: HashMap<Value, Value>,
    /// The one value of each constant that has no name.
    constants: HashMap<(Type, u64), Value>,
}

type Known = HashMap<Inst, Vec<Value>>;

pub fn run(code: &mut Code, program: &Program, language: Option<Language>) {
    let (replacements, constants) = Default::default();
    let is_shared = language.is_some_and(Language::is_shared);
    let mut simplifier = Simplifier { program, is_shared, values: &mut code.values, replacements, constants };
    simplifier.block(&mut code.block, &mut Known::new());
    prune::unused(code, program);
}

impl Simplifier<'_> {
    fn replace(&self, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = *self.replacements.get(value).unwrap_or(value));
    }

    fn operation_behind(&self, id: FunctionId) -> Option<FunctionId> {
        let is_operation = |id: FunctionId| self.program[id].role == Role::Operation;
        let inner = self.program[id].forwards_to().filter(|&it| is_operation(it))?;
        (!(self.is_shared && is_operation(id) && self.program[inner].native() == Some(Core::Fma))).then_some(inner)
    }

    fn block(&mut self, block: &mut Block, known: &mut Known) {
        block.stmts.retain_mut(|stmt| {
            match stmt {
                Stmt::Comment(_) => {}
                Stmt::Let(results, inst) => return self.is_needed(results, inst, known),
                Stmt::If { condition, then, otherwise, site, .. } => {
                    [condition, &mut site.chooser].into_iter().for_each(|it| self.replace(std::slice::from_mut(it)));
                    [then, otherwise].into_iter().for_each(|arm| self.block(arm, &mut known.clone()));
                }
                Stmt::Loop { start, test, step, .. } => {
                    self.replace(start);
                    let mut inside = known.clone();
                    [test, step].into_iter().for_each(|part| self.block(part, &mut inside));
                }
            }
            true
        });
        self.replace(&mut block.yields);
    }

    fn is_needed(&mut self, results: &[Value], inst: &mut Inst, known: &mut Known) -> bool {
        self.replace(&mut inst.args);
        for arg in &mut inst.args {
            if let ValueInfo { ty, constant: Some(bits), name: None, .. } = self.values[arg.0] {
                *arg = *self.constants.entry((ty, bits)).or_insert(*arg);
            }
        }
        if let Some(site) = results.first().and_then(|it| self.values[it.0].site.as_mut()) {
            site.chooser = *self.replacements.get(&site.chooser).unwrap_or(&site.chooser);
        }
        let (program, mut same) = (self.program, None);
        let is_ordered = match &mut inst.op {
            Op::Call(id) => {
                *id = self.operation_behind(*id).unwrap_or(*id);
                let folded = program[*id].folded(&inst.args, self.values, |values, bits| {
                    let ty = values[results[0].0].ty;
                    *self.constants.entry((ty, bits)).or_insert_with(|| values.add_constant(ty, bits))
                });
                same = folded.map(|value| vec![value]);
                program[*id].traits.effect >= Effect::Ordered
            }
            Op::Coefficient => {
                same = Some(inst.args.clone());
                false
            }
            op => matches!(op, Op::Load | Op::Store),
        };
        let Some(same) = same.or_else(|| known.get(inst).cloned()) else {
            known.extend((!is_ordered).then(|| (inst.clone(), results.to_vec())));
            return true;
        };
        for (&gone, kept) in results.iter().zip(same) {
            if self.values[kept.0].constant.is_none() && self.values[kept.0].name.is_none() {
                self.values[kept.0].name = self.values[gone.0].name.take();
            }
            self.replacements.insert(gone, kept);
        }
        false
    }
}
