//! Emits LLVM IR: a module for each source file, with each function at each width that is needed.

mod body;
mod instruction;
mod public;
mod syntax;
mod table;

use super::{
    Docs, Emitter, File, Folder, LICENCE, Selection, at_widths, comment, header, internal_prefix, names::param_names,
    stable_order,
};
use crate::base::{Language, Result, Scalar, WIDTHS, in_parallel};
use crate::ir::{Body, Export, Function, FunctionId, Library};
use crate::model::{Catalog, Effect, InstanceId, Overload, Variant, overloads};
use crate::syntax::Inlining;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use syntax::{Operand, Writer};

/// From this version of LLVM on, the IR is the same.
pub const NEWEST_DIALECT: u32 = 20;

#[derive(Default, Serialize)]
struct Module {
    header: String,
    licence: Option<&'static str>,
    triple: Option<String>,
    attributes: String,
    /// With the named types.
    tables: BTreeSet<String>,
    functions: Vec<Definition>,
    declarations: BTreeSet<String>,
}

#[derive(Serialize)]
struct Definition {
    doc: Vec<String>,
    signature: String,
    lines: Vec<String>,
}

/// The public overloads that `wanted` accepts, and all that they call.
pub fn files(library: &Library, wanted: &dyn Fn(&Export, &Overload) -> bool) -> Result<Vec<File>> {
    files_for_version(library, wanted, NEWEST_DIALECT)
}

/// The same in the words of one major version of LLVM, from 15 on.
pub fn files_for_version(
    library: &Library,
    wanted: &dyn Fn(&Export, &Overload) -> bool,
    version: u32,
) -> Result<Vec<File>> {
    let public = public_overloads(library, wanted);
    modules(library, public.iter().map(|(export, overload)| (export.function, overload.width)), &public, version)
}

pub(crate) struct LlvmIr;

impl Emitter for LlvmIr {
    /// It shows a builtin of one lane for one type: `f32` or `i32` if it has that, and else the first. Of a standard
    /// family with `tiered` builtins, whose bodies are long, it shows only the first builtin.
    fn is_in_overview(&self, catalog: &Catalog, id: InstanceId) -> bool {
        let (entry, instance) = catalog.get(id);
        let is_long = entry.unit.is_standard()
            && catalog.entries.iter().any(|it| it.family == entry.family && it.contract.bound.tiered);
        if instance.is_opt_in || is_long && catalog.entries[..id.entry].iter().any(|it| it.family == entry.family) {
            return false;
        }
        let types = Vec::from_iter(entry.instances.iter().map(|it| it.bindings.ty()));
        let shown = [Scalar::F32, Scalar::I32].map(Some).into_iter().find(|ty| types.contains(ty)).unwrap_or(types[0]);
        !entry.interface.on_demand && instance.bindings.lanes().is_none() && instance.bindings.ty() == shown
    }

    fn folders(&self, libraries: &[Library], selection: &Selection) -> Result<Vec<Folder>> {
        let write = |library| if selection.is_overview() { kernels(library) } else { files(library, &|_, _| true) };
        let paths = super::folder_paths(Language::Llvm, libraries);
        paths.into_iter().zip(libraries).map(|(path, library)| Ok(Folder { path, files: write(library)? })).collect()
    }

    fn symbol(&self, _: &Library, function: &Function, width: u32) -> String {
        symbol(function, width)[1..].into()
    }
}

fn public_overloads<'l>(
    library: &'l Library,
    wanted: &dyn Fn(&Export, &Overload) -> bool,
) -> Vec<(&'l Export, Overload)> {
    let of = |export: &'l Export| {
        let (entry, instance) = library.describe(export);
        overloads(entry, instance, library.variant).into_iter().map(move |it| (export, it))
    };
    library.exports.iter().flat_map(of).filter(|(export, it)| wanted(export, it)).collect()
}

/// Each builtin at its native width alone, and no public overloads but those of array kernels: the form for reading.
pub fn kernels(library: &Library) -> Result<Vec<File>> {
    let widest = WIDTHS[WIDTHS.len() - 1];
    let roots = library.exports.iter().map(|export| (export.function, library.native_width(export).min(widest)));
    modules(
        library,
        roots,
        &public_overloads(library, &|export, _| library.describe(export).0.kind.start().is_some()),
        NEWEST_DIALECT,
    )
}

/// Those of every function.
pub(super) fn attributes(variant: Variant) -> String {
    let table = variant.table;
    let mut attributes = vec!["nounwind".to_owned()];
    attributes.extend(table.library_cpu().map(|cpu| format!("\"target-cpu\"={cpu:?}")));
    attributes.extend(
        (!table.llvm_features.is_empty()).then(|| format!("\"target-features\"={:?}", table.llvm_features.join(","))),
    );
    attributes.join(" ")
}

fn modules(
    library: &Library,
    roots: impl Iterator<Item = (FunctionId, u32)>,
    public: &[(&Export, Overload)],
    version: u32,
) -> Result<Vec<File>> {
    let (program, table) = (&library.program, library.variant.table);
    let mut needed: Vec<_> =
        at_widths(library, roots).into_iter().filter(|&(id, _)| is_defined(&program[id])).collect();
    needed.sort_by_cached_key(|&(id, width)| (stable_order(&program[id]), width));

    // Kernels for no processor in particular are portable; public overloads have an ABI.
    let triple = (table.cpu.is_some() || !public.is_empty()).then(|| library.variant.triple().to_owned());

    let mut units: BTreeMap<&str, (Vec<_>, Vec<_>)> = BTreeMap::new();
    needed.into_iter().for_each(|it| units.entry(&program[it.0].unit.stem).or_default().0.push(it));
    public.iter().for_each(|it| units.entry(&program[it.0.function].unit.stem).or_default().1.push(it));
    let files = in_parallel(&Vec::from_iter(units), |(stem, (own, public))| {
        let mut module = Module {
            header: header(library, &program[own[0].0].unit.file),
            licence: program[own[0].0].unit.is_standard().then_some(LICENCE),
            triple: triple.clone(),
            attributes: attributes(library.variant),
            declarations: library.variant.preamble(Language::Llvm).into_iter().collect(),
            ..Default::default()
        };
        let mut docs = Docs::default();
        for &(id, width) in own {
            let writer = Writer::new(library, stem, version, &mut module.declarations);
            module.functions.push(define(writer, &program[id], width, &mut docs, &mut module.tables));
        }
        for (export, overload) in public {
            let writer = Writer::new(library, stem, version, &mut module.declarations);
            module.functions.push(public::define(writer, export.function, overload, &mut module.tables));
        }
        Ok(File { path: format!("{stem}.ll"), text: library.project.templates.render("unit.ll", &module)? })
    });
    files?.into_iter().collect()
}

/// Core operations and instructions are written where they are used.
fn is_defined(function: &Function) -> bool {
    function.forms.is_empty() && function.native().is_none()
}

fn symbol(function: &Function, width: u32) -> String {
    format!("@{}{}", internal_prefix(function), function.name_at(width))
}

fn effect_attribute(function: &Function) -> &'static str {
    if function.traits.effect == Effect::Convergent { " convergent" } else { "" }
}

fn define<'a>(
    mut writer: Writer,
    function: &'a Function,
    width: u32,
    docs: &mut Docs<'a>,
    tables: &mut BTreeSet<String>,
) -> Definition {
    let param = |(name, (_, ty)): (String, &(String, _))| {
        Operand::new(crate::base::Type::widen(*ty, width), format!("%{name}"))
    };
    let params: Vec<_> = param_names(function).into_iter().zip(&function.params).map(param).collect();
    let results = match (&function.body, function.code()) {
        (_, Some(_)) if width > 1 && function.goes_by_lane => {
            if writer.library.variant.has("lane_loops") {
                body::loop_over_lanes(&mut writer, function, &params)
            } else {
                writer.by_lane(&params, |writer, lane| writer.call(function, 1, lane))
            }
        }
        (_, Some(code)) => {
            for (test, callee) in &function.on_newer_chips {
                writer.return_if(test, &writer.library.program[*callee], width, &params);
            }
            body::write(&mut writer, function, code, width, docs.comments_of_next(code))
        }
        (Body::Table(entries), _) => table::read(&mut writer, function, entries, &params[0], tables),
        _ => unreachable!("a defined function is code or a table"),
    };
    writer.ret(&results);
    let inlining = match function.inlining {
        Inlining::Expand | Inlining::Always => " alwaysinline",
        Inlining::Free => "",
        Inlining::Never => " noinline",
        Inlining::Cold => " noinline cold",
    };
    let (result, params) = (writer.result_type(function, width), writer.list(&params));
    let signature = format!(
        "hidden {}{result} {}({params}){inlining}{}",
        writer.convention(),
        symbol(function, width),
        effect_attribute(function)
    );
    let doc = docs.of_next(function).iter().map(|line| comment(line)).collect();
    Definition { doc, signature, lines: writer.lines }
}
