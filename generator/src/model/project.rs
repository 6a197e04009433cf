//! The specs, targets and templates of one run.

use super::kernel::Start;
use super::refit::Refitter;
use super::spec::{Catalog, Entry, Instance, InstanceId, Needs, Unit};
use super::target::{self, DOUBLES, FAST_DOUBLES, Target, Variant};
use super::templates::Templates;
use crate::base::{Error, Errors, Folder, Language, Result, Span, Spanned, is_identifier};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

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
    /// Those that any target has.
    pub(crate) capabilities: BTreeSet<String>,
    /// Where core operations go in the output, when a target maps them.
    pub(crate) core_unit: Unit,
    pub(crate) templates: Templates,
    pub(crate) standard_specs: Folder,
    #[doc(hidden)]
    pub refitter: Refitter,
}

impl Project {
    /// Reads the files. The kernels of the specs are not added yet.
    pub(crate) fn read(sources: &Sources, to_derive: &[String]) -> Result<Self> {
        let [standard_specs, standard_targets] = Folder::standard(sources.root.as_deref());
        // A target may name the formats of the specs.
        let catalog = Catalog::load(&standard_specs, &sources.specs, to_derive);
        let targets = target::load_all(&standard_targets, &sources.targets);
        let mut errors = Errors::default();
        let (catalog, targets) = (errors.keep(catalog).unwrap_or_default(), errors.keep(targets).unwrap_or_default());
        let templates = sources.templates.as_ref().and_then(|it| errors.keep(Templates::load(it))).unwrap_or_default();
        let core_unit = Unit { stem: "primitives".into(), file: "primitives.toml".into(), lock: 0, is_optional: false };
        let of_abis = catalog.abis.iter().flat_map(|it| &it.table.home).flat_map(|it| &it.capabilities);
        let capabilities = targets.iter().flat_map(Target::variants).flat_map(Variant::capabilities).chain(of_abis);
        let capabilities = capabilities.cloned().collect();
        let refitter = Refitter::default();
        errors.finish(Self { catalog, targets, capabilities, core_unit, templates, standard_specs, refitter })
    }

    /// Refuses a capability, a target or a builtin that is named and does not exist.
    pub(crate) fn check_names(&self, errors: &mut Errors) {
        errors.keep(self.catalog.check_overrides(&self.targets));
        for name in
            self.targets.iter().flat_map(|it| &it.rows).flat_map(|row| &row.needs).flat_map(|it| &it.capabilities)
        {
            errors.keep(self.capability(&name.text, &name.span));
        }
        for entry in &self.catalog.entries {
            errors.keep(self.check_needs(entry));
        }
    }

    /// After this, `provides` cannot fail.
    fn check_needs(&self, entry: &Entry) -> Result<()> {
        let Some(needs) = &entry.interface.needs else { return Ok(()) };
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
        let builtins = self.catalog.entries.iter_mut().filter(|entry| !entry.kind.is_primitive());
        builtins.flat_map(|entry| &mut entry.instances).for_each(|it| it.name.before_width.insert_str(0, prefix));
        self.catalog.prefix.insert_str(0, prefix);
        Ok(())
    }

    /// Gives each library the symbols of an ABI that a spec declares, in place of OpenCL's overloads. `select` then knows
    /// only the builtins that have such a symbol, and the bare name of the ABI's own target means the ABI's variant.
    pub fn use_abi(&mut self, name: &str) -> Result<()> {
        let abi = self.catalog.choose_abi(name)?;
        let Some(home) = &abi.table.home else { return Ok(()) };
        let variant = format!("{}:{}", home.target, home.variant);
        target::find(&self.targets, &variant)
            .map_err(|error| error.note(|| format!("the ABI is at {:?}", abi.name.span)))?;
        for Target { file, .. } in self.targets.iter_mut().filter(|it| it.name == home.target) {
            file.capabilities.extend(home.capabilities.iter().cloned());
            file.default = Spanned::new(file.default.span(), home.variant.clone());
        }
        Ok(())
    }

    /// Makes each library one for a device without doubles. It leaves out the builtins that take or give one, and
    /// whatever else asks for doubles computes them in integers.
    pub fn remove_doubles(&mut self) {
        self.catalog.omits_doubles = true;
        for file in self.targets.iter_mut().map(|it| &mut it.file) {
            for capabilities in file.variant.values_mut().map(|it| &mut it.capabilities).chain([&mut file.capabilities])
            {
                capabilities.retain(|it| it != DOUBLES && it != FAST_DOUBLES);
            }
        }
    }

    /// Whether two variants get the same IR, but for the capabilities that are to be ignored.
    #[doc(hidden)]
    pub fn have_same_code(&self, a: Variant, b: Variant, ignored: &dyn Fn(&str) -> bool) -> bool {
        let capabilities = |it: Variant| BTreeSet::from_iter(it.capabilities().filter(|it| !ignored(it)).cloned());
        let registers = |it: Variant| (it.table.registers.clone(), it.table.narrow_size_t);
        a.target.name == b.target.name
            && (a.name == b.name || [a, b].iter().all(|&it| it.table.rust.is_none() && !self.catalog.has_tuned(it)))
            && (registers(a), capabilities(a)) == (registers(b), capabilities(b))
            && a.target.rows.iter().all(|row| row.names(a) == row.names(b))
            && self.catalog.overrides.iter().all(|it| it.holds_on(a) == it.holds_on(b))
    }

    /// The first of these for each IR that they get.
    #[doc(hidden)]
    pub fn distinct<'a>(&self, variants: impl IntoIterator<Item = Variant<'a>>) -> Vec<Variant<'a>> {
        let mut distinct: Vec<Variant> = Vec::new();
        for variant in variants {
            let is_same = |it: &Variant| {
                it.table.link_time == variant.table.link_time && self.have_same_code(*it, variant, &|_| false)
            };
            distinct.extend((!distinct.iter().any(is_same)).then_some(variant));
        }
        distinct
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

    /// Those of `chosen` that a variant defines in a language.
    pub(crate) fn defined_on(
        &self,
        variant: Variant,
        language: Option<Language>,
        chosen: &[InstanceId],
    ) -> Vec<InstanceId> {
        let start = Start::of(variant, language);
        let is_defined =
            |it: (&Entry, &Instance)| it.0.kind.start().is_none_or(|own| own == start) && provides(variant, it);
        chosen.iter().copied().filter(|&id| is_defined(self.catalog.get(id))).collect()
    }

    /// Refuses a capability that no target has, since it is probably misspelt.
    pub(crate) fn capability(&self, name: &str, at: &Span) -> Result<()> {
        if self.capabilities.contains(name) {
            Ok(())
        } else {
            Err(at.error(format!("no target has the capability `{name}`")).suggest(name, &self.capabilities))
        }
    }
}

/// Whether a variant defines a builtin, rather than leaving it to its runtime. C has only functions of single values.
pub fn provides(variant: Variant, (entry, instance): (&Entry, &Instance)) -> bool {
    let are_met = |needs: &Needs| needs.are_met(&instance.bindings, |name| variant.has(name)).unwrap_or(false);
    let has_form = || instance.is_of_single_values() && entry.kind.start().is_none();
    entry.interface.needs.as_ref().is_none_or(are_met) && (!variant.is_of_header() || has_form())
}
