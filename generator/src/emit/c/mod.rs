//! Emits one header for C, C++, CUDA and HIP. The statements are those of OpenCL C, on single values.
//!
//! It has the code of several variants, of which the preprocessor chooses one. A function that they share stands once.

mod definition;
mod exports;
mod prototype;

pub use exports::{can_export, declarations, exports, is_called};
pub use prototype::{Prototype, has_form, prototypes, select};

use super::{Emitter, File, Folder, GENERATED, LICENCE, Selection, clc};
use crate::base::{Error, Language, Result, Scalar};
use crate::ir::Library;
use crate::model::{Entry, Instance, Project, Variant};
use serde::Serialize;

/// What the functions are named with if the user has given no prefix. Macros then give them their plain names.
const OWN_PREFIX: &str = "lanesmith_";

pub(crate) struct CHeader;

#[derive(Serialize)]
struct Header<'a> {
    header: String,
    licence: Option<&'static str>,
    tier: String,
    guard: String,
    types: [FloatType; 2],
    sections: Vec<Section<'a>>,
    groups: Vec<Group>,
    aliases: Vec<String>,
}

#[derive(Serialize)]
struct FloatType {
    name: String,
    float: &'static str,
    bits: &'static str,
}

/// The code of one variant.
#[derive(Serialize)]
struct Section<'a> {
    name: String,
    condition: &'a str,
    bit: u64,
    preamble: Option<String>,
}

/// Functions that the same sections have.
#[derive(Serialize)]
struct Group {
    bits: u64,
    text: String,
}

impl Emitter for CHeader {
    /// Those of the chosen targets that the header can have, or else all. A later one is tested first.
    fn variants<'a>(&self, project: &'a Project, chosen: &[Variant<'a>]) -> Vec<Variant<'a>> {
        let mut all = Vec::from_iter(project.variants().filter(|it| it.is_of_header()));
        let is_chosen = |it: &Variant| chosen.iter().any(|own| own.target.name == it.target.name);
        if all.iter().any(is_chosen) {
            all.retain(is_chosen);
        }
        all.into_iter().rev().collect()
    }

    fn has_form(&self, builtin: (&Entry, &Instance)) -> bool {
        has_form(builtin)
    }

    fn folders(&self, libraries: &[Library], _: &Selection) -> Result<Vec<Folder>> {
        let file = File { path: "lanesmith.h".into(), text: header(libraries)? };
        Ok(vec![Folder { path: Language::C.to_string(), files: vec![file] }])
    }
}

/// The functions that the header has. C has no vectors and no effects, even inside a body.
pub fn defined(library: &Library) -> Result<Vec<Prototype>> {
    Ok(prototypes(library)?.into_iter().filter(|it| !library.program[it.export.function].traits.whole).collect())
}

/// What the header calls a function, before any macro.
pub fn defined_name(library: &Library, prototype: &Prototype) -> String {
    format!("{}{}", if library.project.catalog.prefix.is_empty() { OWN_PREFIX } else { "" }, prototype.name)
}

/// Adds one section's functions, which come after their callees. One that is there already stays where it is, if that is
/// after those.
fn merge(merged: &mut Vec<Group>, functions: impl Iterator<Item = String>, bit: u64) {
    let mut next = 0;
    for text in functions {
        match merged[next..].iter().position(|it| it.text == text) {
            Some(skipped) => {
                next += skipped;
                merged[next].bits |= bit;
            }
            None => merged.insert(next, Group { bits: bit, text }),
        }
        next += 1;
    }
}

/// The text of the header, with the code of each library, which are tested for in this order.
pub fn header(libraries: &[Library]) -> Result<String> {
    let first = libraries.first().filter(|it| !it.exports.is_empty() && libraries.len() < 64);
    let first =
        first.ok_or_else(|| Error::new("none of the chosen builtins is a function of single values, as C needs"))?;
    let (mut sections, mut functions, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (library, bit) in libraries.iter().zip((0..).map(|at| 1 << at)) {
        let (Library { program, variant, .. }, prototypes) = (library, defined(library)?);
        let ids = program.reachable(prototypes.iter().map(|it| it.export.function));
        let internal = ids.into_iter().map(|id| &program[id]).filter(|it| clc::Style::Plain.defines(it));
        let public = prototypes.iter().map(|it| definition::public(library, it, &defined_name(library, it)));
        merge(&mut functions, internal.map(|it| definition::internal(library, it)).chain(public), bit);
        let condition = variant.table.header_if.as_deref().unwrap_or_default();
        sections.push(Section { name: variant.to_string(), condition, bit, preamble: variant.preamble(Language::C) });
        names.extend(prototypes.into_iter().map(|it| it.name));
    }
    let joined =
        |run: &[Group]| Group { bits: run[0].bits, text: Vec::from_iter(run.iter().map(|it| &*it.text)).join("\n\n") };
    let (prefix, tier) = (&first.project.catalog.prefix, first.exports[0].tier.to_string());
    names.retain(|_| prefix.is_empty());
    names.sort();
    names.dedup();
    let float = |ty: Scalar| FloatType { name: ty.to_string(), float: ty.c(), bits: ty.unsigned().c() };
    let is_standard = first.exports.iter().all(|it| first.describe(it).0.unit.is_standard());
    let header = Header {
        header: format!("{GENERATED} from the specs. Edit the spec, not this file."),
        licence: is_standard.then_some(LICENCE),
        guard: format!("LANESMITH_{prefix}{}_H", tier.to_uppercase()),
        tier,
        types: [Scalar::F32, Scalar::F64].map(float),
        sections,
        groups: functions.chunk_by(|a, b| a.bits == b.bits).map(joined).collect(),
        aliases: names,
    };
    first.project.templates.render("header.h", &header)
}
