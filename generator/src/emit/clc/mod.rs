//! Emits OpenCL C. A lane-wise function is written once, and a gentype include stamps its widths.

mod amalgamation;
mod body;
mod declare;
mod instruction;
mod public;
mod syntax;

pub use amalgamation::amalgamation;
pub use declare::{declared_type, prototype};
pub use syntax::type_name;

use super::{Docs, File, comment, goes_by_lane, header, internal_prefix, names::param_names, stable_order};
use crate::base::diagnostic::Result;
use crate::base::types::{Language, Scalar, Space, WIDTHS};
use crate::ir::{Body, Function, FunctionId};
use crate::ir::{Export, Library};
use crate::model::spec::Unit;
use crate::syntax::Inlining;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;
use syntax::Style;

/// The file that includes all others.
pub const MAIN_FILE: &str = "lanesmith.cl";
const ROUNDING_HEADER: &str = "rounding.h";
/// Holds the target's preamble.
const TARGET_HEADER: &str = "target.h";

#[derive(Default, Serialize)]
struct UnitFile {
    header: String,
    path: String,
    /// From the file's folder to the library's.
    root: String,
    /// What rows and public overloads need declared.
    preambles: BTreeSet<String>,
    tables: Vec<Table>,
    stamped: Section,
    whole: Section,
}

#[derive(Default, Serialize)]
struct Section {
    prototypes: Vec<Definition>,
    functions: Vec<Definition>,
}

#[derive(Serialize)]
struct Table {
    element: &'static str,
    name: String,
    rows: Vec<String>,
}

#[derive(Default, Serialize)]
struct Definition {
    doc: Vec<String>,
    /// The condition of an `#if` around it.
    guard: Option<String>,
    attributes: &'static str,
    signature: String,
    lines: Vec<String>,
}

#[derive(Serialize)]
struct Support {
    header: String,
    types: Vec<&'static str>,
    widths: [u32; 6],
    units: Vec<String>,
}

pub fn files(library: &Library) -> Result<Vec<File>> {
    let program = &library.program;
    let mut by_unit: BTreeMap<&str, (&Unit, Vec<FunctionId>)> = BTreeMap::new();
    for id in program
        .reachable(library.exports.iter().map(|it| it.function))
        .into_iter()
        .filter(|&id| program[id].native().is_none())
    {
        let unit = &program[id].unit;
        by_unit.entry(&unit.stem).or_insert((unit, Vec::new())).1.push(id);
    }

    let (mut files, mut exports) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    library.exports.iter().for_each(|export| exports.entry(export.function).or_default().push(export));
    for (unit, mut ids) in by_unit.into_values() {
        ids.sort_by_key(|&id| stable_order(&program[id]));
        let context = unit_file(library, unit, &ids, &exports);
        files.push(File { text: library.project.templates.render("unit.cl", &context)?, path: context.path });
    }
    let types = Scalar::VARIANTS[1..].iter().map(|ty| ty.opencl()).collect();
    let units = files.iter().map(|file| file.path.clone()).collect();
    let support = Support { header: header(library, "the specs"), types, widths: WIDTHS, units };
    let same = ["clc.h", ROUNDING_HEADER, "gentype.inc"].map(|name| (name, name));
    for (path, template) in same.into_iter().chain([(MAIN_FILE, "library.cl")]) {
        files.push(File { path: path.into(), text: library.project.templates.render(template, &support)? });
    }
    files.extend(library.variant.preamble(Language::Clc).map(|text| File {
        path: TARGET_HEADER.into(),
        text: format!(
            "// {}\n\n#ifndef LANESMITH_TARGET_H\n#define LANESMITH_TARGET_H\n\n{text}\n\n#endif\n",
            header(library, "target.toml")
        ),
    }));
    Ok(files)
}

fn unit_file(
    library: &Library,
    unit: &Unit,
    ids: &[FunctionId],
    exports: &BTreeMap<FunctionId, Vec<&Export>>,
) -> UnitFile {
    let program = &library.program;
    let (path, root) = (format!("{}.cl", unit.stem), "../".repeat(unit.stem.matches('/').count()));
    let headers = [ROUNDING_HEADER].into_iter().chain(library.variant.preamble(Language::Clc).map(|_| TARGET_HEADER));
    let includes = Vec::from_iter(headers.map(|name| format!("#include \"{root}{name}\""))).join("\n");
    let preambles = BTreeSet::from([includes]);
    let mut file = UnitFile { header: header(library, &unit.file), path, root, preambles, ..Default::default() };
    let (mut declared, mut prototypes) = (BTreeSet::new(), Vec::new());
    let mut docs: [Docs; 2] = Default::default();
    for &id in ids {
        let function = &program[id];
        declared.insert(id);
        prototypes.extend(
            program
                .calls(id)
                .into_iter()
                .map(|it| it.0)
                .filter(|&it| program[it].native().is_none() && declared.insert(it)),
        );
        if let (Body::Table(entries), []) = (&function.body, &function.forms[..]) {
            let ty = function.results[0].scalar;
            let row = |row: &[u64]| row.iter().map(|&bits| syntax::literal(ty, bits)).collect::<Vec<_>>().join(", ");
            file.tables.push(Table {
                element: ty.opencl(),
                name: table_name(function),
                rows: entries.chunks(4).map(row).collect(),
            });
        }
        file.preambles.extend(function.forms.iter().filter_map(|form| form.preamble.clone()));
        let doc = docs[usize::from(function.traits.whole)].of_next(function).iter().map(|it| comment(it)).collect();
        let definition = Definition { doc, lines: lines(library, function), ..declaration(function) };
        file.section(function).functions.push(definition);
        for export in exports.get(&id).into_iter().flatten() {
            let definitions = public::definitions(library, export, &mut file.preambles);
            file.section(function).functions.extend(definitions);
        }
    }
    prototypes.sort_by_key(|&id| stable_order(&program[id]));
    for function in prototypes.into_iter().map(|id| &program[id]) {
        file.section(function).prototypes.push(declaration(function));
    }
    file
}

impl UnitFile {
    fn section(&mut self, function: &Function) -> &mut Section {
        if function.traits.whole { &mut self.whole } else { &mut self.stamped }
    }
}

fn symbol(function: &Function) -> String {
    format!("{}{}", internal_prefix(function), function.name)
}

/// Its symbol, which is the same in the IR.
pub fn table_name(function: &Function) -> String {
    format!("__clc_table_{}", function.name)
}

const GENERIC_GUARD: &str = "defined(__opencl_c_generic_address_space)";

/// The first result is returned, and the others are stored through `out1`, `out2` and so on.
fn declaration(function: &Function) -> Definition {
    let style = Style::of(function);
    let names = param_names(function);
    let inputs = function.params.iter().enumerate().map(|(index, (_, ty))| style.declare(*ty, &names[index]));
    let outputs =
        function.results.iter().enumerate().skip(1).map(|(index, ty)| format!("private {} *out{index}", style.ty(*ty)));
    let params = inputs.chain(outputs).collect::<Vec<_>>().join(", ");
    let result = function.results.first().map_or("void".into(), |ty| style.ty(*ty));
    let is_generic = function.params.iter().any(|(_, ty)| ty.pointer.is_some_and(|it| it.space == Space::Generic));
    Definition {
        doc: function.doc.iter().map(|line| comment(line)).collect(),
        guard: is_generic.then(|| GENERIC_GUARD.into()),
        attributes: match function.inlining {
            Inlining::Expand | Inlining::Always => "CLC_INLINE",
            Inlining::Free => "CLC_INTERNAL",
            Inlining::Never => "CLC_OUTLINE",
            Inlining::Cold => "CLC_COLD",
        },
        signature: format!("{result} {}({})", symbol(function), if params.is_empty() { "void" } else { &params }),
        lines: Vec::new(),
    }
}

fn lines(library: &Library, function: &Function) -> Vec<String> {
    match function.code() {
        Some(code) if goes_by_lane(library, function) => by_lane(function, body::lines(library, function, code)),
        Some(code) => body::lines(library, function, code),
        None if function.forms.is_empty() => {
            let Body::Table(entries) = &function.body else {
                unreachable!("an operation without code or a row is a table")
            };
            by_lane(function, vec![format!("  return {}[i & {}];", table_name(function), entries.len() - 1)])
        }
        None => instruction::lines(function),
    }
}

/// Has the vector forms call the scalar one for each lane.
fn by_lane(function: &Function, scalar: Vec<String>) -> Vec<String> {
    if function.traits.whole {
        return scalar;
    }
    let style = Style::Stamped;
    let is_bool = |ty: crate::base::types::Type| ty.scalar == Scalar::Bool;
    let names = param_names(function);
    let input = |(index, (_, ty)): (usize, &(String, _))| {
        format!("{}[lane]{}", names[index], if is_bool(*ty) { " != 0" } else { "" })
    };
    let others = || function.results.iter().enumerate().skip(1);
    let args: Vec<_> = function
        .params
        .iter()
        .enumerate()
        .map(input)
        .chain(others().map(|(index, _)| format!("&lane{index}")))
        .collect();
    let sign = |ty| if is_bool(ty) { "-" } else { "" };

    let mut lines = vec!["#if CLC_WIDTH == 1".into()];
    lines.extend(scalar);
    lines.extend([
        "#else".into(),
        format!("  {};", style.declare(function.results[0], "result")),
        "  CLC_EACH_LANE {".into(),
    ]);
    lines.extend(others().map(|(index, ty)| format!("    {} lane{index};", Style::Fixed.ty(*ty))));
    lines.push(format!("    result[lane] = {}{}({});", sign(function.results[0]), symbol(function), args.join(", ")));
    lines.extend(others().map(|(index, ty)| format!("    (*out{index})[lane] = {}lane{index};", sign(*ty))));
    lines.extend(["  }", "  return result;", "#endif"].map(String::from));
    lines
}
