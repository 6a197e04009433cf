//! The private code of one instruction set at one size of register: vector types, operations and kernels.

use super::gate::Gate;
use super::item::{self, Form, Item};
use super::module::Module;
use super::syntax::{Gang, Registers, docs};
use super::tables::Tables;
use super::{body, operation};
use crate::base::diagnostic::Result;
use crate::emit::{Docs, at_widths, stable_order};
use crate::ir::Library;
use crate::ir::{Body, Function, FunctionId, Role, Stmt};
use crate::model::project::provides;
use crate::model::spec::Effect;
use indexmap::IndexMap;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// A function that is called from outside, its width, and when.
pub type Root<'a> = (FunctionId, u32, &'a Gate);

/// What one file defines.
#[derive(Default)]
struct Items<'a> {
    docs: Docs<'a>,
    texts: Vec<(Gate, Item)>,
}

/// The lanes of each condition that a function branches on.
fn conditions(function: &Function) -> Vec<u32> {
    let mut lanes = Vec::new();
    if let Some(code) = function.code() {
        code.block.walk(&mut |stmt| match stmt {
            Stmt::If { condition, .. } => lanes.push(code[*condition].ty.lanes),
            Stmt::Loop { test, .. } => lanes.push(code[test.yields[0]].ty.lanes),
            _ => {}
        });
    }
    lanes
}

/// Each function that the roots need, at each width, with the gate of all that need it.
fn needed(library: &Library, roots: &[Root]) -> Vec<((FunctionId, u32), Gate)> {
    let mut by_gate: IndexMap<&Gate, Vec<_>> = IndexMap::new();
    roots.iter().for_each(|&(id, width, gate)| by_gate.entry(gate).or_default().push((id, width)));
    let mut needed: BTreeMap<_, Gate> = BTreeMap::new();
    for (gate, roots) in by_gate {
        for (id, width) in at_widths(library, roots) {
            let tested =
                conditions(&library.program[id]).into_iter().map(|lanes| lanes * width).filter(|&width| width > 1);
            let all = tested.map(|width| (library.any, width)).chain([(id, width)]);
            all.for_each(|it| needed.entry(it).or_default().widen(gate));
        }
    }
    let mut needed = Vec::from_iter(needed);
    needed.sort_by_cached_key(|&((id, width), _)| (stable_order(&library.program[id]), width));
    needed
}

/// A child of the instruction set's module, in which the roots can be named.
pub fn module(library: &Library, registers: Registers, roots: &[Root], shared: &Tables, name: &str) -> Result<Module> {
    let (program, origin) = (&library.program, format!("the target {}", library.variant));
    let gang = |width| Gang { registers, width };
    let (mut types, mut operations) = (BTreeSet::new(), Items::default());
    let mut units: BTreeMap<String, (&str, Items)> = BTreeMap::new();
    let mut tables: IndexMap<FunctionId, Gate> = IndexMap::new();
    for ((id, width), gate) in needed(library, roots) {
        let function = &program[id];
        if let Body::Table(_) = function.body {
            tables.entry(id).or_default().widen(&gate);
        }
        let inside = function.code().into_iter().flat_map(|code| code.values.iter().map(|value| &value.ty));
        let all = function.params.iter().map(|(_, ty)| ty).chain(&function.results).chain(inside);
        types.extend(all.map(|ty| (width * ty.lanes, ty.scalar)));
        let entry = function.origin.map(|id| library.project.catalog.get(id));
        if let Some((entry, _)) = entry
            .filter(|&it| !provides(library.variant, it) || it.0.effect != Effect::None && function.forms.is_empty())
        {
            return Err(entry.key.span.error(format!("{} has no `{}` in Rust", library.variant, entry.key.text)));
        }
        let items = match function.role {
            Role::Operation => &mut operations,
            _ => {
                let unit = format!("from_{}", function.unit.stem.replace('/', "_"));
                &mut units.entry(unit).or_insert((&function.unit.file, Items::default())).1
            }
        };
        let item = match function.code() {
            Some(code) => {
                let (docs, comments) = (docs(items.docs.of_next(function)), items.docs.comments_of_next(code));
                let (form, function) =
                    body::function(program, function, code, gang(width), &program[library.any], comments);
                Item::new(form, quote!(#docs #function))
            }
            None => operation::definition(function, gang(width))?,
        };
        items.texts.extend(operation::operator_of(function, gang(width)).map(|it| (gate.clone(), it)));
        items.texts.push((gate, item));
    }

    let own = |(id, gate)| Some((gate, Item { form: Form::Complete, text: shared.own(&program[id])? }));
    operations.texts.extend(tables.into_iter().filter_map(own));

    let arch = registers.isa.arch.iter().map(|arch| format!("use core::arch::{arch}::*;\n"));
    let imports = format!("use super::super::support::*;\nuse super::inlining::*;\n{}", arch.collect::<String>());
    let mut module = Module::new(name, &origin, imports);
    module.children.push(file("op", &origin, &Gate::open(), &operations.texts));
    for (name, (origin, Items { texts: items, .. })) in units {
        let gate = Gate::union(items.iter().map(|(gate, _)| gate));
        module.text += &format!("{}pub use {name}::*;\n", gate.attribute());
        module.children.push(file(&name, origin, &gate, &items));
    }
    // The module is private, so nothing outside can reach an intrinsic without its feature.
    module.text += "\npub struct Isa;\npub struct Mask;\n\n";
    for (width, ty) in types {
        module.text += &format!("type {} = {};\n", gang(width).ty(ty), gang(width).definition(ty));
    }
    Ok(module)
}

fn file(name: &str, origin: &str, gate: &Gate, items: &[(Gate, Item)]) -> Module {
    Module::new(name, origin, format!("use super::*;\n{}", item::text(items, gate))).attribute(gate.attribute())
}
