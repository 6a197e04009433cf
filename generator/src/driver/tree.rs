//! Lays out what `generate` writes: a folder for each language and target.

use crate::base::diagnostic::{Errors, Result};
use crate::base::threads::in_parallel;
use crate::base::types::{Language, Tier};
use crate::emit::{File, clc, llvm, rust};
use crate::model::project::Project;
use crate::model::spec::InstanceId;
use crate::model::target::{Target, Variant};
use strum::VariantArray;

/// A folder that holds generated files only.
#[derive(Debug)]
pub struct Folder {
    pub path: String,
    pub files: Vec<File>,
}

/// What to generate. Where nothing is chosen, it is the checked-in set.
pub struct Selection<'a> {
    pub languages: &'a [Language],
    pub only: &'a [String],
    pub variant: Option<Variant<'a>>,
    pub tier: Option<Tier>,
}

pub fn folders(project: &Project, selection: &Selection) -> Result<Vec<Folder>> {
    let chosen = project.catalog.select_with_kernels(selection.only)?;
    let made = in_parallel(selection.languages, |&language| match language {
        Language::Rust => vec![rust_folder(project, selection, &chosen)],
        _ => {
            let usual = project.targets.iter().filter(|it| !it.file.on_demand).map(Target::default_variant);
            let variants = selection.variant.map_or_else(|| usual.collect(), |it| vec![it]);
            let mut folders = Vec::new();
            for variant in variants {
                folders.push(target_folder(project, selection, &chosen, variant, language));
                if matches!(folders.last(), Some(Err(error)) if error.ends_the_run()) {
                    break;
                }
            }
            folders
        }
    })?;
    let mut errors = Errors::default();
    let folders = made.into_iter().flatten().filter_map(|folder| errors.keep(folder)).collect();
    errors.finish(folders)
}

fn rust_folder(project: &Project, selection: &Selection, chosen: &[InstanceId]) -> Result<Folder> {
    let tiers = selection.tier.map_or(Tier::VARIANTS.to_vec(), |tier| vec![tier]);
    // Portable code is the fallback of any instruction set.
    let wanted = |it: &Variant| {
        selection.variant.is_none_or(|chosen| chosen.to_string() == it.to_string() || rust::is_portable(*it))
    };
    let variants: Vec<_> = project.variants().filter(wanted).collect();
    let options = rust::Options { layout: rust::Layout::Crate, tiers: &tiers, registers: None };
    Ok(Folder { path: Language::Rust.to_string(), files: rust::files(project, chosen, &variants, &options)? })
}

pub(crate) fn target_folder(
    project: &Project,
    selection: &Selection,
    chosen: &[InstanceId],
    variant: Variant,
    language: Language,
) -> Result<Folder> {
    let is_checked_in = selection.variant.is_none() && selection.only.is_empty();
    // The IR that is for reading has each builtin at one width, and one on whole vectors has a body for each size.
    let is_shown = |id: &InstanceId| {
        let (entry, instance) = project.catalog.get(*id);
        !entry.on_demand && (language == Language::Clc || instance.bindings.get("N").is_none())
    };
    let chosen = Vec::from_iter(chosen.iter().copied().filter(|id| !is_checked_in || is_shown(id)));
    let library = project.library(&chosen, variant, Some(language), &[selection.tier.unwrap_or_default()])?;
    let files = match language {
        Language::Clc => clc::files(&library)?,
        _ if is_checked_in => llvm::kernels(&library)?,
        _ => llvm::files(&library, &|_, _| true)?,
    };
    Ok(Folder { path: format!("{language}/{}", variant.target.name), files })
}

/// The files of a layout of Rust. Of `variants`, those that have no Rust are passed over.
pub fn rust_files(
    project: &Project,
    chosen: &[InstanceId],
    variants: &[Variant],
    options: &rust::Options,
) -> Result<Vec<File>> {
    let mut variants: Vec<_> = variants.iter().copied().filter(|it| it.table.rust.is_some()).collect();
    variants.sort_by_key(|&it| (rust::is_portable(it), std::cmp::Reverse(it.register_bits())));
    let chosen: Vec<_> = chosen.iter().copied().filter(|&id| rust::has_form(project.catalog.get(id))).collect();
    let lowered = |&variant: &_| project.library(&chosen, variant, Some(Language::Rust), options.tiers);
    rust::write(&in_parallel(&variants, lowered)?.into_iter().collect::<Result<Vec<_>>>()?, options)
}
