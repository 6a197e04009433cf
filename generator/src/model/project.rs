//! The specs and targets of one run, and the phases that turn them into a library.

use crate::base::diagnostic::{Error, Errors, Result, Span};
use crate::base::files::Folder;
use crate::base::names::is_identifier;
use crate::base::threads::{side_by_side, with_deep_stack};
use crate::base::types::{Language, Scalar, Tier};
use crate::check::Specialiser;
use crate::ir::{Core, Form};
use crate::ir::{Export, Library};
use crate::model::kernel::Start;
use crate::model::refit::Refitter;
use crate::model::spec::{Catalog, Effect, Entry, Instance, InstanceId, Kind, Request, Unit};
use crate::model::target::{self, Target, Variant};
use crate::model::templates::Templates;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use strum::VariantArray;

/// Where a project's files are. The default is the embedded specs, targets and templates alone.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// A folder whose `specs/` and `targets/` stand in for the embedded ones.
    pub root: Option<PathBuf>,
    /// More specs: files, or folders of them.
    pub specs: Vec<PathBuf>,
    /// More targets: folders that have a `target.toml`, or folders of such.
    pub targets: Vec<PathBuf>,
    /// A folder of templates that replace the embedded ones of the same names.
    pub templates: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Project {
    pub catalog: Catalog,
    pub targets: Vec<Target>,
    /// Where core operations go in the output, when a target maps them.
    pub(crate) core_unit: Unit,
    pub(crate) templates: Templates,
    pub(crate) standard_specs: Folder,
    #[doc(hidden)]
    pub refitter: Refitter,
}

impl Project {
    /// Loads the standard specs and targets, from `root` if given, and then the user's `specs`.
    pub fn load(root: Option<&Path>, specs: &[PathBuf]) -> Result<Self> {
        Self::open(&Sources { root: root.map(Path::to_owned), specs: specs.into(), ..Default::default() })
    }

    /// Loads everything that `sources` names.
    pub fn open(sources: &Sources) -> Result<Self> {
        with_deep_stack(|| {
            let [spec_folder, target_folder] = Folder::standard(sources.root.as_deref());
            let mut errors = Errors::default();
            let (catalog, targets) = side_by_side(
                || Catalog::load(&spec_folder, &sources.specs),
                || target::load_all(&target_folder, &sources.targets),
            );
            let (catalog, targets) =
                (errors.keep(catalog).unwrap_or_default(), errors.keep(targets).unwrap_or_default());
            let templates =
                sources.templates.as_ref().and_then(|it| errors.keep(Templates::load(it))).unwrap_or_default();
            let core_unit = Unit { stem: "primitives".into(), file: "primitives.toml".into(), lock: 0 };
            let (standard_specs, refitter) = (spec_folder, Refitter::default());
            let mut project =
                errors.finish(Self { catalog, targets, core_unit, templates, standard_specs, refitter })?;

            let mut errors = Errors::default();
            errors.keep(crate::passes::lower::check_names(&project.targets, &project.catalog));
            errors.keep(project.catalog.check_overrides(&project.targets));
            for name in project.targets.iter().flat_map(|it| &it.rows).flat_map(|row| &row.capabilities) {
                errors.keep(project.capability(&name.text, &name.span));
            }
            for entry in &project.catalog.entries {
                errors.keep(project.check_needs(entry));
            }
            errors.finish(())?;

            let mut errors = Errors::default();
            for (source, bindings) in std::mem::take(&mut project.catalog.unchecked_kernels) {
                if !errors.are_enough() {
                    errors.keep(project.add_spec_kernel(source, &bindings));
                }
            }
            errors.finish(project)
        })
    }

    /// After this, `provides` cannot fail.
    fn check_needs(&self, entry: &Entry) -> Result<()> {
        let Some(needs) = &entry.needs else { return Ok(()) };
        needs.capabilities.iter().try_for_each(|name| self.capability(&name.text, &name.span))?;
        // Most variants agree on the few capabilities that it names.
        let answers = |variant: Variant| Vec::from_iter(needs.capabilities.iter().map(|name| variant.has(&name.text)));
        let distinct = BTreeMap::from_iter(self.variants().map(|variant| (answers(variant), variant)));
        let mut cases = distinct.into_values().flat_map(|variant| entry.instances.iter().map(move |it| (variant, it)));
        cases.try_for_each(|(variant, it)| needs.are_met(&it.bindings, |name| variant.has(name)).map(drop))
    }

    /// Puts `prefix` before each public name. Bodies go on calling the plain names, and `select` matches both.
    pub fn add_prefix(&mut self, prefix: &str) -> Result<()> {
        if !is_identifier(format!("{prefix}a").trim_start_matches('_')) {
            let error = Error::new(format!("`{}` cannot start a name", prefix.escape_debug()));
            return Err(error.help("a prefix has ASCII letters, digits and `_`, and does not start with a digit"));
        } else if prefix.starts_with("__clc_") {
            return Err(Error::new("names that start with `__clc_` belong to the library's internal layer"));
        }
        let builtins = self.catalog.entries.iter_mut().filter(|entry| entry.kind == Kind::Builtin);
        builtins.flat_map(|entry| &mut entry.instances).for_each(|it| it.name.before_width.insert_str(0, prefix));
        self.catalog.prefix.insert_str(0, prefix);
        Ok(())
    }

    /// The names and the texts of the user's templates.
    #[doc(hidden)]
    pub fn own_templates(&self) -> &str {
        &self.templates.own
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant<'_>> {
        self.targets.iter().flat_map(Target::variants)
    }

    /// Finds `NAME` or `NAME:VARIANT`.
    pub fn variant(&self, name: &str) -> Result<Variant<'_>> {
        target::find(&self.targets, name)
    }

    /// Refuses a capability that no target has, since it is probably misspelt.
    pub(crate) fn capability(&self, name: &str, at: &Span) -> Result<()> {
        let known = || self.variants().flat_map(Variant::capabilities);
        if known().any(|it| it == name) {
            Ok(())
        } else {
            Err(at.error(format!("no target has the capability `{name}`")).suggest(name, known()))
        }
    }

    /// Checks, specialises and lowers the chosen builtins in each of `tiers`.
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

    /// The same without the rows whose forms are not accepted. Their operations keep their generic bodies.
    #[doc(hidden)]
    pub fn library_of_some_rows<'a>(
        &'a self,
        chosen: &[InstanceId],
        variant: Variant<'a>,
        language: Option<Language>,
        tiers: &[Tier],
        accepts: fn(&Form) -> bool,
    ) -> Result<Library<'a>> {
        with_deep_stack(|| {
            let mut specialiser = Specialiser::new(self, variant, language);
            specialiser.accepts = accepts;
            let exports = self.specialise(&mut specialiser, chosen, variant, tiers)?;
            let any = specialiser.core(Core::Any, Scalar::Bool, Scalar::Bool, &self.catalog.entries[0].key.span)?;
            Ok(Library::new(self, variant, specialiser.program, exports, any, specialiser.rows_used))
        })
    }

    fn specialise(
        &self,
        specialiser: &mut Specialiser,
        chosen: &[InstanceId],
        variant: Variant,
        tiers: &[Tier],
    ) -> Result<Vec<Export>> {
        let (mut errors, mut exports) = (Errors::default(), Vec::new());
        for &tier in tiers {
            let start = Start::of(variant, specialiser.language());
            let is_for_it = |(entry, instance): (&Entry, &Instance)| {
                entry.start.is_none_or(|it| it == start) && provides(variant, (entry, instance))
            };
            for &id in chosen.iter().filter(|&&id| is_for_it(self.catalog.get(id))) {
                if errors.are_enough() {
                    break;
                }
                let entry = &self.catalog.entries[id.entry];
                let Some(function) = errors.keep(specialiser.entry(id, tier, &entry.key.span)) else { continue };
                if specialiser.program[function].traits.whole && entry.widths != [1] && entry.kind == Kind::Builtin {
                    errors.push(
                        entry
                            .key
                            .span
                            .error("this body has effects or vectors, so it does not describe one lane")
                            .help("set `widths = [1]`"),
                    );
                }
                exports.push(Export { id, tier, function });
            }
        }
        errors.finish(exports)
    }

    /// Checks the chosen builtins and all primitives on these variants, in each tier and language.
    pub fn check(&self, chosen: &[InstanceId], variants: &[Variant]) -> Result<()> {
        self.check_with(chosen, variants, false).map(drop)
    }

    /// What the chosen builtins request on any target, by lock file and key. Missing digits are no error here.
    pub fn requests(&self, chosen: &[InstanceId]) -> Result<BTreeMap<(usize, String), Request>> {
        let requests = self.check_with(chosen, &self.variants().collect::<Vec<_>>(), true)?;
        Ok(requests.into_iter().map(|request| ((request.lock, request.to_string()), request)).collect())
    }

    fn check_with(
        &self,
        chosen: &[InstanceId],
        variants: &[Variant],
        tolerate_missing_fits: bool,
    ) -> Result<Vec<Request>> {
        let primitives = self
            .catalog
            .primitives
            .values()
            .flatten()
            .filter(|id| self.catalog.entries[id.entry].effect == Effect::None);
        let chosen: Vec<_> = primitives.chain(chosen).copied().collect();
        with_deep_stack(|| {
            let (mut errors, mut requests) = (Errors::default(), Vec::new());
            for &variant in variants {
                for &language in
                    Language::VARIANTS.iter().filter(|&&it| it != Language::Rust || variant.table.rust.is_some())
                {
                    if errors.are_enough() {
                        break;
                    }
                    let mut specialiser = Specialiser::new(self, variant, Some(language));
                    specialiser.tolerate_missing_fits = tolerate_missing_fits;
                    errors.keep(self.specialise(&mut specialiser, &chosen, variant, Tier::VARIANTS));
                    requests.append(&mut specialiser.requests);
                }
            }
            errors.finish(requests)
        })
    }
}

/// Whether a variant defines a builtin, rather than leaving it to its runtime.
pub fn provides(variant: Variant, (entry, instance): (&Entry, &Instance)) -> bool {
    entry
        .needs
        .as_ref()
        .is_none_or(|needs| needs.are_met(&instance.bindings, |name| variant.has(name)).unwrap_or(false))
}
