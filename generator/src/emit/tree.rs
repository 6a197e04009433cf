//! Lays out what `generate` writes: a folder for each language and target.

use super::{File, clc, llvm, rust};
use crate::diagnostic::{Errors, Result};
use crate::project::Project;
use crate::spec::InstanceId;
use crate::target::{Target, Variant};
use crate::types::{Language, Tier};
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
    let Selection { languages, only, variant, tier } = *selection;
    let mut chosen = project.catalog.select(only)?;
    let is_checked_in = variant.is_none() && only.is_empty();
    chosen.retain(|id: &InstanceId| !(is_checked_in && project.catalog.entries[id.entry].on_demand));

    let (mut folders, mut errors) = (Vec::new(), Errors::default());
    for &language in languages {
        if language == Language::Rust {
            let tiers = tier.map_or(Tier::VARIANTS.to_vec(), |tier| vec![tier]);
            // Portable code is the fallback of any instruction set.
            let wanted = |it: &Variant| {
                variant.is_none_or(|chosen| chosen.to_string() == it.to_string() || rust::is_portable(*it))
            };
            let variants: Vec<_> = project.variants().filter(wanted).collect();
            let files = errors.keep(rust::Crate::new(project, &chosen, &variants, &tiers).map(|it| it.files()));
            folders.extend(files.map(|files| Folder { path: language.to_string(), files }));
            continue;
        }
        for variant in variant.map_or_else(
            || project.targets.iter().filter(|it| !it.file.on_demand).map(Target::default_variant).collect(),
            |it| vec![it],
        ) {
            let files =
                project.library(&chosen, variant, Some(language), &[tier.unwrap_or_default()]).and_then(|library| {
                    match language {
                        Language::Clc => clc::files(&library),
                        _ if is_checked_in => llvm::kernels(&library),
                        _ => llvm::files(&library, &|_, _| true),
                    }
                });
            folders.extend(
                errors.keep(files).map(|files| Folder { path: format!("{language}/{}", variant.target.name), files }),
            );
        }
    }
    errors.finish(folders)
}
