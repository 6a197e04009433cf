//! Gathers the functions that came from one source file into one file of OpenCL C.

use super::definition::{self, Definition, FP64_GUARD, Table};
use super::overrides::Base;
use super::{ROUNDING_HEADER, TARGET_HEADER, public};
use crate::emit::{Comments, Docs, LICENCE, comment, header, stable_order};
use crate::ir::{Export, FunctionId, Library};
use crate::model::Unit;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

pub type Units<'a> = BTreeMap<&'a str, UnitFile<'a>>;

pub struct UnitFile<'a> {
    unit: &'a Unit,
    pub items: Vec<Item>,
    /// The declarations of all that its items call.
    prototypes: BTreeMap<FunctionId, Definition>,
    /// If it includes the base's file of its name, the macros that switch off what it does not take from there.
    pub overridden: Option<Vec<String>>,
}

/// A function or a public overload, with what only it needs.
pub struct Item {
    /// The function that it is, or that it calls if it is public.
    function: FunctionId,
    is_public: bool,
    /// The macro with which an override switches it off, and whether any does.
    pub switch: String,
    pub is_overridden: bool,
    /// It overrides a function that has the same comments.
    pub is_explained: bool,
    pub definition: Definition,
    pub table: Option<Table>,
    /// What rows and link names need declared.
    preambles: Vec<String>,
}

/// What the template of a unit sees.
#[derive(Default, Serialize)]
pub struct Context {
    header: String,
    licence: Option<&'static str>,
    /// From gentype.inc to the file, and from the file's folder to that of gentype.inc.
    path: String,
    root: String,
    preambles: Vec<String>,
    tables: Vec<Table>,
    stamped: Section,
    whole: Section,
}

#[derive(Default, Serialize)]
struct Section {
    prototypes: Vec<Definition>,
    functions: Vec<Definition>,
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

pub fn units<'a>(library: &'a Library) -> Units<'a> {
    let (program, doubles) = (&library.program, definition::needing_doubles(&library.program));
    let mut exports = BTreeMap::<_, Vec<&Export>>::new();
    library.exports.iter().for_each(|export| exports.entry(export.function).or_default().push(export));
    let mut ids = Vec::from_iter(program.reachable(exports.keys().copied()));
    ids.retain(|&id| definition::is_defined(&program[id]));
    ids.sort_by_key(|&id| stable_order(&program[id]));
    let prototype = |id: FunctionId| definition::prototype(&program[id], doubles[id.0]);
    let mut units = Units::new();
    for id in ids {
        let function = &program[id];
        let (unit, switch) = (&function.unit, definition::switch(function));
        let new = || UnitFile { unit, items: Vec::new(), prototypes: BTreeMap::new(), overridden: None };
        let file = units.entry(&unit.stem).or_insert_with(new);
        file.prototypes.extend(definition::callees(program, id).chain([id]).map(|id| (id, prototype(id))));
        let item = |is_public, switch, definition, table, preambles| Item {
            function: id,
            is_public,
            switch,
            is_overridden: false,
            is_explained: false,
            definition,
            table,
            preambles,
        };
        let own =
            Definition { lines: definition::lines(library, function), ..definition::head(function, doubles[id.0]) };
        let preambles = function.forms.iter().filter_map(|form| form.preamble.clone()).collect();
        file.items.push(item(false, switch.clone(), own, definition::table(function), preambles));
        let overloads = exports.get(&id).into_iter().flatten().flat_map(|export| public::definitions(library, export));
        for (at, (mut public, prototypes)) in overloads.enumerate() {
            public.guard_by(doubles[id.0].then_some(FP64_GUARD));
            file.items.push(item(true, format!("{switch}_PUBLIC{at}"), public, None, prototypes));
        }
    }
    units
}

impl UnitFile<'_> {
    pub fn path(&self) -> String {
        format!("{}.cl", self.unit.stem)
    }

    pub fn context(&self, library: &Library, base: Option<&Base>, has_target_header: bool) -> Context {
        let (program, up) = (&library.program, "../".repeat(self.unit.stem.matches('/').count()));
        let (root, path) = match base {
            Some(Base { base, own, .. }) => (format!("{up}{base}"), format!("{own}{}", self.path())),
            None => (up.clone(), self.path()),
        };
        let target = if has_target_header { format!("#include \"{up}{TARGET_HEADER}\"\n") } else { String::new() };
        let includes = format!("{target}#include \"{root}{ROUNDING_HEADER}\"");
        let inherited = self.overridden.as_ref().map(|switches| {
            let defines = String::from_iter(switches.iter().map(|it| format!("#define {it}\n")));
            format!("{defines}#include \"{root}{}\"", self.path())
        });
        let mut context = Context {
            header: header(library, &self.unit.file),
            licence: self.unit.is_standard().then_some(LICENCE),
            preambles: [includes].into_iter().chain(self.preambles()).chain(inherited).collect(),
            path,
            root,
            ..Context::default()
        };
        let (mut defined, mut undeclared, mut docs) = (BTreeSet::new(), BTreeSet::new(), <[Docs; 2]>::default());
        for item in &self.items {
            let function = &program[item.function];
            let (mut definition, switch) = (item.definition.clone(), format!("!defined({})", item.switch));
            if item.is_public {
                undeclared.extend(Some(item.function).filter(|id| !defined.contains(id)));
            } else {
                undeclared.extend(definition::callees(program, item.function).filter(|id| !defined.contains(id)));
                defined.extend((!item.is_overridden).then_some(item.function));
                let docs = &mut docs[usize::from(function.traits.whole)];
                definition.doc = docs.of_next(function).iter().map(|it| comment(it)).collect();
                // The comments stand once: in the base, and there in the first of the forms that share them.
                if function.code().is_some_and(|code| docs.comments_of_next(code) == Comments::Repeated)
                    || item.is_explained
                {
                    definition.lines.retain(|line| !is_comment(line));
                    definition.doc.retain(|_| !item.is_explained);
                }
            }
            definition.guard_by(item.is_overridden.then_some(&switch));
            context.tables.extend(item.table.clone().map(|table| Table { guard: definition.guard.clone(), ..table }));
            context.section(function.traits.whole).functions.push(definition);
        }
        let mut undeclared = Vec::from_iter(undeclared);
        undeclared.sort_by_key(|&id| (self.prototypes[&id].guard.clone(), stable_order(&program[id])));
        for id in undeclared {
            context.section(program[id].traits.whole).prototypes.push(self.prototypes[&id].clone());
        }
        context
    }

    /// One that only functions of doubles need may name that type.
    fn preambles(&self) -> Vec<String> {
        let mut is_for_doubles = BTreeMap::new();
        for item in &self.items {
            let has_doubles = item.definition.guard.as_ref().is_some_and(|it| it.contains(FP64_GUARD));
            item.preambles.iter().for_each(|text| *is_for_doubles.entry(text).or_insert(true) &= has_doubles);
        }
        let guarded = |(text, is_guarded): (&String, bool)| match is_guarded {
            true => format!("#if {FP64_GUARD}\n{text}\n#endif"),
            false => text.clone(),
        };
        is_for_doubles.into_iter().map(guarded).collect()
    }
}

impl Context {
    fn section(&mut self, is_whole: bool) -> &mut Section {
        if is_whole { &mut self.whole } else { &mut self.stamped }
    }
}
