//! What the driver asks of a language.

use super::{File, c, clc, llvm, rust};
use crate::base::{Language, Result, Tier};
use crate::ir::{Function, Library};
use crate::model::{Catalog, Entry, Instance, InstanceId, Project, Target, Variant};
use strum::VariantArray;

/// A folder that holds generated files only.
#[derive(Debug)]
pub struct Folder {
    pub path: String,
    pub files: Vec<File>,
}

/// What to generate. Where no builtin and no variant is chosen, it is the overview that projects check in.
pub struct Selection<'a> {
    pub languages: &'a [Language],
    pub only: &'a [String],
    pub variant: Option<Variant<'a>>,
    pub tier: Option<Tier>,
}

impl Selection<'_> {
    pub(crate) fn is_overview(&self) -> bool {
        self.variant.is_none() && self.only.is_empty()
    }
}

/// Writes libraries in one language.
pub trait Emitter: Sync {
    /// The variants that get a library when these are chosen, or none is.
    fn variants<'a>(&self, project: &'a Project, chosen: &[Variant<'a>]) -> Vec<Variant<'a>> {
        let usual = project.targets.iter().filter(|it| !it.file.on_demand).map(Target::default_variant);
        if chosen.is_empty() {
            usual.collect()
        } else {
            chosen.iter().copied().filter(|it| !it.is_of_header()).collect()
        }
    }

    /// The tiers of a library when none is chosen.
    fn tiers(&self) -> &[Tier] {
        &[Tier::Precise]
    }

    /// Whether the language can express a builtin.
    fn has_form(&self, _: (&Entry, &Instance)) -> bool {
        true
    }

    fn is_in_overview(&self, catalog: &Catalog, id: InstanceId) -> bool {
        !catalog.get(id).1.is_opt_in
    }

    fn folders(&self, libraries: &[Library], selection: &Selection) -> Result<Vec<Folder>>;

    /// What a compiler calls a function of the internal layer at a width.
    fn symbol(&self, _: &Library, function: &Function, width: u32) -> String {
        function.name_at(width)
    }
}

pub fn emitter(language: Language) -> &'static dyn Emitter {
    match language {
        Language::Clc => &clc::OpenClC,
        Language::Llvm => &llvm::LlvmIr,
        Language::Rust => &Rust,
        Language::C => &c::CHeader,
    }
}

/// The folder of each library: `clc/nvptx`, and `clc/nvptx-sm_80` for a further variant of that target.
pub(crate) fn folder_paths(language: Language, libraries: &[Library]) -> Vec<String> {
    let path = |(at, Library { variant, .. }): (usize, &Library)| {
        let is_further = libraries[..at].iter().any(|it| it.variant.target.name == variant.target.name);
        format!(
            "{language}/{}{}",
            variant.target.name,
            if is_further { format!("-{}", variant.name) } else { String::new() }
        )
    };
    libraries.iter().enumerate().map(path).collect()
}

struct Rust;

impl Emitter for Rust {
    /// In order of preference. Portable code is the fallback of any instruction set.
    fn variants<'a>(&self, project: &'a Project, chosen: &[Variant<'a>]) -> Vec<Variant<'a>> {
        let is_chosen = |it: &Variant| chosen.is_empty() || chosen.iter().any(|own| std::ptr::eq(own.table, it.table));
        rust::in_order_of_preference(project.variants().filter(|it| is_chosen(it) || rust::is_portable(*it)))
    }

    fn tiers(&self) -> &[Tier] {
        Tier::VARIANTS
    }

    fn has_form(&self, builtin: (&Entry, &Instance)) -> bool {
        rust::has_form(builtin)
    }

    /// A cargo feature makes a form opt-in here.
    fn is_in_overview(&self, catalog: &Catalog, id: InstanceId) -> bool {
        let (entry, instance) = catalog.get(id);
        !instance.is_opt_in || entry.interface.is_in_crate(instance)
    }

    fn folders(&self, libraries: &[Library], selection: &Selection) -> Result<Vec<Folder>> {
        let tiers = selection.tier.as_ref().map_or(self.tiers(), std::slice::from_ref);
        let options = rust::Options { layout: rust::Layout::Crate, tiers, registers: None };
        Ok(vec![Folder { path: Language::Rust.to_string(), files: rust::write(libraries, &options)? }])
    }
}
