//! Takes each language through the pipeline, for the tree that `generate` writes.

use crate::base::{Errors, Language, Result, Tier, in_parallel};
use crate::emit::{File, Folder, Selection, c, emitter, rust};
use crate::ir::Library;
use crate::model::{InstanceId, Project, Variant};

pub fn folders(project: &Project, selection: &Selection) -> Result<Vec<Folder>> {
    folders_with(project, selection, &[])
}

/// The same for more variants besides that of the selection. Their OpenCL C shares what it can.
pub fn folders_with(project: &Project, selection: &Selection, more: &[Variant]) -> Result<Vec<Folder>> {
    let mut chosen = project.catalog.select_with_kernels(selection.only)?;
    if selection.is_overview() {
        chosen.extend(
            project.catalog.select_in_all_formats(&[])?.iter().filter(|&&id| project.catalog.get(id).1.is_opt_in),
        );
        chosen.sort();
    }
    let variants = [selection.variant.as_slice(), more].concat();
    let made =
        in_parallel(selection.languages, |&language| folders_in(language, project, selection, &chosen, &variants))?;
    Ok(Errors::collect(made.into_iter())?.into_iter().flatten().collect())
}

pub(super) fn folders_in(
    language: Language,
    project: &Project,
    selection: &Selection,
    chosen: &[InstanceId],
    variants: &[Variant],
) -> Result<Vec<Folder>> {
    let emitter = emitter(language);
    let is_shown = |id: &&InstanceId| !selection.is_overview() || emitter.is_in_overview(&project.catalog, **id);
    let chosen = Vec::from_iter(chosen.iter().filter(is_shown).copied());
    let tiers = selection.tier.as_ref().map_or(emitter.tiers(), std::slice::from_ref);
    let mut variants = emitter.variants(project, variants);
    if selection.is_overview() && language != Language::Rust {
        variants.retain(|it| !it.target.file.only_rust_in_overview);
    }
    emitter.folders(&libraries(language, project, &chosen, &variants, tiers)?, selection)
}

fn libraries<'a>(
    language: Language,
    project: &'a Project,
    chosen: &[InstanceId],
    variants: &[Variant<'a>],
    tiers: &[Tier],
) -> Result<Vec<Library<'a>>> {
    let chosen =
        Vec::from_iter(chosen.iter().copied().filter(|&id| emitter(language).has_form(project.catalog.get(id))));
    Errors::collect(
        in_parallel(variants, |&variant| project.library(&chosen, variant, Some(language), tiers))?.into_iter(),
    )
}

/// The header for C, C++, CUDA and HIP. It has the code of those of `variants` that are for it, or else of all that are.
pub fn c_header(project: &Project, chosen: &[InstanceId], variants: &[Variant], tier: Tier) -> Result<String> {
    c::header(&libraries(Language::C, project, chosen, &emitter(Language::C).variants(project, variants), &[tier])?)
}

/// The files of a layout of Rust. Of `variants`, those that have no Rust are passed over.
pub fn rust_files(
    project: &Project,
    chosen: &[InstanceId],
    variants: &[Variant],
    options: &rust::Options,
) -> Result<Vec<File>> {
    let variants = rust::in_order_of_preference(variants.iter().copied());
    rust::write(&libraries(Language::Rust, project, chosen, &variants, options.tiers)?, options)
}
