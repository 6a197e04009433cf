//! The pipeline, from a project's files to a library of each language. Only this folder knows all the phases.

pub mod builder;
mod checks;
mod kernels;
pub mod tree;

use crate::base::{Errors, Language, Result, Tier, with_deep_stack};
use crate::check::Specialiser;
use crate::ir::Library;
use crate::model::{InstanceId, Project, Sources, Variant};
use crate::passes::{
    self, Lowering, blocks, cold_calls, fences, import, lower, names, pool, promote, round, storage, widen,
};
use std::path::{Path, PathBuf};

impl Project {
    /// Loads the standard specs and targets, from `root` if given, and then the user's `specs`.
    pub fn load(root: Option<&Path>, specs: &[PathBuf]) -> Result<Self> {
        Self::open(&Sources { root: root.map(Path::to_owned), specs: specs.into(), ..Default::default() })
    }

    /// Loads everything that `sources` names.
    pub fn open(sources: &Sources) -> Result<Self> {
        Self::open_to_derive(sources, &[])
    }

    /// The same, but for the sources of the user's entries with these keys.
    #[doc(hidden)]
    pub fn open_to_derive(sources: &Sources, keys: &[String]) -> Result<Self> {
        with_deep_stack(|| {
            let mut project = Self::read(sources, keys)?;
            let mut errors = Errors::default();
            errors.keep(lower::check_names(&project.targets, &project.catalog));
            project.check_names(&mut errors);
            errors.finish(())?;
            project.add_spec_kernels()?;
            Ok(project)
        })
    }

    /// Checks, specialises and lowers the chosen builtins in each of `tiers`, for [an emitter](crate::emit::Emitter).
    /// Without a language nothing is lowered, and the result is what the bodies mean.
    pub fn library<'a>(
        &'a self,
        chosen: &[InstanceId],
        variant: Variant<'a>,
        language: Option<Language>,
        tiers: &[Tier],
    ) -> Result<Library<'a>> {
        self.library_of_some_rows(chosen, variant, language, tiers, |_| true)
    }
}

/// Each step from the bodies to the IR that an emitter writes.
fn compile<'a>(
    checker: &mut Specialiser<'a>,
    chosen: &[InstanceId],
    tiers: &[Tier],
    lowering: Lowering,
) -> Result<Library<'a>> {
    let chosen = checker.project.defined_on(checker.variant, lowering.language, chosen);
    let exports = checker.exports(&chosen, tiers)?;
    let mut library =
        passes::run(&[round::run, promote::run, import::run, lower::run, pool::run], checker, &exports, lowering)?;
    for pass in [storage::run, cold_calls::run, fences::run, widen::run, blocks::run, names::run] {
        pass(&mut library);
    }
    Ok(library)
}
