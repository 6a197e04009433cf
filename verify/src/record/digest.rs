//! Names the code that a measurement was made on. Comments and the names of variables do not count.

use crate::subject::Subject;
use anyhow::Result;
use lanesmith::Project;
use lanesmith::ir::{Block, Body, Code, Function, Op, Stmt, Value};
use lanesmith::spec::{Entry, InstanceId};
use lanesmith::syntax::{Expr, ExprKind};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use std::collections::HashMap;
use strum::VariantArray;

/// For each builtin on one variant and in one tier: its code in all languages, its reference, its bound, and the
/// templates that are not the standard ones.
pub struct Digests(HashMap<InstanceId, String>);

impl Digests {
    pub fn new(project: &Project, chosen: &[InstanceId], variant: Variant, tier: Tier) -> Result<Self> {
        let mut texts: HashMap<InstanceId, String> = HashMap::new();
        for &language in Language::VARIANTS.iter().filter(|&&it| it != Language::Rust || variant.table.rust.is_some()) {
            let library = project.library(chosen, variant, Some(language), &[tier])?;
            let mut functions = Vec::new();
            for function in &library.program.functions {
                functions.push(hash(&describe(function, &functions)));
            }
            library
                .exports
                .iter()
                .for_each(|export| *texts.entry(export.id).or_default() += &functions[export.function.0]);
        }
        let digest = |(id, code): (InstanceId, String)| {
            let (entry, instance) = project.catalog.get(id);
            let formulas = entry.reference.iter().chain(&entry.domain).chain(entry.bound.absolute(&instance.bindings));
            let formulas: String = formulas.map(text).collect();
            (
                id,
                hash(&format!(
                    "{code} {formulas} {}{}",
                    entry.bound.ulp(&instance.bindings, tier),
                    project.own_templates()
                )),
            )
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

/// What else of an entry and of a target a verdict depends on.
pub(crate) fn terms(Subject { entry, instance, .. }: &Subject, variant: Variant) -> String {
    let Entry { signature, widths, scalar_forms, team, uniform, probe, gang, libm, bound, .. } = entry;
    let names = Vec::from_iter(signature.params.iter().map(|param| &param.name.text));
    let contract =
        (names, &instance.bindings, bound.tiered, bound.keeps_nans, team, uniform, probe.as_ref().map(|it| &it.text));
    let forms = (widths, scalar_forms, gang, libm, &instance.declarators, &instance.link_name);
    hash(&format!("{contract:?} {forms:?} {}", variant.target.source.text))
}

pub(crate) fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].into()
}

/// `callees` has the hash of each function before this one.
fn describe(function: &Function, callees: &[String]) -> String {
    let types: Vec<_> =
        function.params.iter().map(|(_, ty)| ty).chain(&function.results).map(ToString::to_string).collect();
    let forms: Vec<_> = function.forms.iter().map(|form| (form.lanes, &form.spelling)).collect();
    let body = match (function.code(), &function.body) {
        (Some(code), _) => {
            Numbering { code, callees, order: (0..function.params.len()).map(Value).collect() }.block(&code.block)
        }
        (_, Body::Core(op)) => op.to_string(),
        (_, Body::Table(entries)) => format!("{entries:?}"),
        _ => String::new(),
    };
    format!("{types:?} {forms:?} {body}")
}

/// Numbers values as they appear.
struct Numbering<'a> {
    code: &'a Code,
    callees: &'a [String],
    order: Vec<Value>,
}

impl Numbering<'_> {
    fn values(&mut self, values: &[Value]) -> String {
        let one =
            |&value: &Value| match (self.code[value].constant, self.order.iter().position(|&known| known == value)) {
                (Some(bits), _) => format!("#{bits},"),
                (_, Some(number)) => format!("{number},"),
                _ => {
                    self.order.push(value);
                    "new,".into()
                }
            };
        values.iter().map(one).collect()
    }

    fn block(&mut self, block: &Block) -> String {
        let one = |stmt: &Stmt| match stmt {
            Stmt::Comment(_) => String::new(),
            Stmt::Let(results, inst) => {
                let op = if let Op::Call(id) = inst.op { self.callees[id.0].clone() } else { format!("{:?}", inst.op) };
                format!("{op}({}){};", self.values(&inst.args), self.values(results))
            }
            Stmt::If { results, condition, then, otherwise, .. } => {
                format!(
                    "if {}{}{}{}",
                    self.values(&[*condition]),
                    self.block(then),
                    self.block(otherwise),
                    self.values(results)
                )
            }
            Stmt::Loop { state, start, bound, test, step } => {
                format!(
                    "loop {bound} {}{}{}{}",
                    self.values(start),
                    self.values(state),
                    self.block(test),
                    self.block(step)
                )
            }
        };
        format!("{{{}{}}}", block.stmts.iter().map(one).collect::<String>(), self.values(&block.yields))
    }
}
