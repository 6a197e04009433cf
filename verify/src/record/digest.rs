//! Names the code that a measurement was made on. Comments and the names of variables do not count.

use crate::subject::{Subject, formulas};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::ir::{Block, Body, Code, Core, Function, FunctionId, Op, Program, Role, Stmt, Value};
use lanesmith::spec::{Contract, InstanceId, Interface};
use lanesmith::syntax::{Expr, ExprKind};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use std::collections::HashMap;

/// For each builtin on one variant and in one tier: its code in all languages, its reference, its bound, and the
/// templates that are not the standard ones.
pub struct Digests(HashMap<InstanceId, String>);

impl Digests {
    pub fn new(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Self> {
        let mut texts: HashMap<InstanceId, String> = HashMap::new();
        for language in variant.languages() {
            let library = project.library(chosen, variant, Some(language), &[tier])?;
            let functions = of_functions(&library.program, |function, callees| describe(function, callees, language));
            for export in &library.exports {
                *texts.entry(export.id).or_default() += &format!("{:012x}", functions[export.function.0]);
            }
        }
        let digest = |(id, code): (InstanceId, String)| {
            let subject = Subject::new(project, id);
            let formulas = String::from_iter(formulas(subject.entry, subject.instance).into_iter().flatten().map(text));
            (id, hash(&format!("{code} {formulas} {}{}", subject.bound(tier), project.own_templates())))
        };
        Ok(Self(texts.into_iter().map(digest).collect()))
    }

    pub fn of(&self, id: InstanceId) -> Option<&str> {
        self.0.get(&id).map(String::as_str)
    }
}

/// Its decimals come again in the form of a lock file's key, which says that they are exact.
fn text(formula: &Expr) -> String {
    let mut text = String::from_iter(formula.span.text().split_whitespace());
    let _ = formula.clone().visit_mut(&mut |part| {
        text.extend(matches!(part.kind, ExprKind::Decimal(_)).then(|| part.to_string()));
        Ok(())
    });
    text
}

/// What else of an entry a verdict depends on.
pub(crate) fn contract(Subject { entry, instance, .. }: &Subject) -> String {
    let (Contract { team, uniform, probe, bound, .. }, signature) = (&entry.contract, &entry.signature);
    let Interface { widths, scalar_forms, gang, libm, .. } = &entry.interface;
    let names = Vec::from_iter(signature.params.iter().map(|param| &param.name.text));
    let contract =
        (names, &instance.bindings, bound.tiered, bound.keeps_nans, team, uniform, probe.as_ref().map(|it| &it.text));
    let forms = (widths, scalar_forms, gang, libm, &instance.declarators, &instance.link_name);
    let symbols = String::from_iter(instance.symbols.iter().map(|it| format!(" {it:?}")));
    let limits = String::from_iter(entry.contract.verified_up_to.iter().map(|it| format!(" {it:?}")));
    format!("{contract:?} {forms:?}{symbols}{limits}")
}

/// A digest of that and of the target.
pub(crate) fn terms(subject: &Subject, variant: Variant) -> String {
    hash(&format!("{} {}", contract(subject), variant.target.text()))
}

pub(crate) fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].into()
}

/// For each function, the [`hash`] of what `describe` makes of it and of the hashes of the functions before it.
pub(crate) fn of_functions(program: &Program, describe: impl Fn(&Function, &[u64]) -> String) -> Vec<u64> {
    let mut hashes = Vec::new();
    for function in &program.functions {
        let hash = blake3::hash(describe(function, &hashes).as_bytes());
        let own = hash.as_bytes()[..6].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        // Where `mad` and its kin are `fma`, they are only other names for it.
        let is_fma = |&id: &FunctionId| function.role == Role::Operation && program[id].native() == Some(Core::Fma);
        let callee = function.forwards_to().filter(is_fma);
        hashes.push(callee.map_or(own, |id| hashes[id.0]));
    }
    hashes
}

fn describe(function: &Function, callees: &[u64], language: Language) -> String {
    let types: Vec<_> =
        function.params.iter().map(|(_, ty)| ty).chain(&function.results).map(ToString::to_string).collect();
    let mut forms: Vec<_> = function.forms.iter().map(|form| (form.lanes, &form.spelling)).collect();
    // Beside one for registers, a form for one lane serves only the module `scalar`, which is not what is measured.
    if language == Language::Rust && forms.len() > 1 {
        forms.retain(|&(lanes, _)| lanes != Some(1));
    }
    let is_replaced = matches!(function.body, Body::Code(_)) && function.code().is_none();
    let own = if is_replaced { String::new() } else { body(function, callees) };
    format!("{types:?} {forms:?} {own}{}", on_newer_chips(function, callees))
}

pub(crate) fn on_newer_chips(function: &Function, callees: &[u64]) -> String {
    function.on_newer_chips.iter().map(|(test, callee)| format!(" {test} {}", callees[callee.0])).collect()
}

pub(crate) fn body(function: &Function, callees: &[u64]) -> String {
    match &function.body {
        Body::Code(code) => {
            let numbers = (0..function.params.len()).map(|at| (Value(at), at)).collect();
            Numbering { code, callees, numbers, same: HashMap::new() }.block(&code.block)
        }
        Body::Core(op) => op.to_string(),
        Body::Table(entries) => format!("{entries:?}"),
        Body::Opaque | Body::Declared => String::new(),
    }
}

/// Numbers values as they appear.
struct Numbering<'a> {
    code: &'a Code,
    callees: &'a [u64],
    numbers: HashMap<Value, usize>,
    /// The operand of each fence, which changes nothing that is computed.
    same: HashMap<Value, Value>,
}

impl Numbering<'_> {
    fn values(&mut self, values: &[Value]) -> String {
        let one = |&value: &Value| match (self.code[value].constant, self.numbers.get(&value)) {
            (Some(bits), _) => format!("#{bits},"),
            (_, Some(number)) => format!("{number},"),
            _ => {
                self.numbers.insert(value, self.numbers.len());
                "new,".into()
            }
        };
        values.iter().map(|it| self.same.get(it).unwrap_or(it)).map(one).collect()
    }

    fn block(&mut self, block: &Block) -> String {
        let one = |stmt: &Stmt| match stmt {
            Stmt::Comment(_) => String::new(),
            Stmt::Let(results, inst) if inst.op.is_identity() => {
                self.same.insert(results[0], *self.same.get(&inst.args[0]).unwrap_or(&inst.args[0]));
                String::new()
            }
            Stmt::Let(results, inst) => {
                let op = match inst.op {
                    Op::Call(id) => format!("{:012x}", self.callees[id.0]),
                    op => format!("{op:?}"),
                };
                format!("{op}({}){};", self.values(&inst.args), self.values(results))
            }
            Stmt::If { results, condition, then, otherwise, .. } => {
                let parts = [self.values(&[*condition]), self.block(then), self.block(otherwise), self.values(results)];
                format!("if {}", parts.concat())
            }
            Stmt::Loop { state, start, bound, test, step } => {
                let parts = [self.values(start), self.values(state), self.block(test), self.block(step)];
                format!("loop {} {}", bound.unwrap_or(0), parts.concat())
            }
        };
        format!("{{{}{}}}", block.stmts.iter().map(one).collect::<String>(), self.values(&block.yields))
    }
}
