//! Loads spec files into a catalogue of builtins, primitives and helper functions.

mod bound;
mod entry;
mod file;
mod formula_names;
mod lock;
mod names;
mod needs;
mod overrides;
mod scope;

pub use bound::Bound;
pub(crate) use entry::types_named;
pub use entry::{Entry, Gang, Instance, Kind, Unit};
pub use file::{Effect, Half, Team};
pub use lock::{Decimals, Fit, HardCases, Lock, Polynomial, Request, Shape};
pub use names::PublicName;
pub use needs::Needs;
pub use overrides::Override;
pub use scope::{Callee, Helper, HelperId};

use crate::base::diagnostic::{Error, Errors, Result, Span};
use crate::base::files::Folder;
use crate::base::limits;
use crate::base::toml_file::parse_toml;
use crate::model::constant::Bindings;
use crate::model::kernel::{Kernel, KernelSource};
use crate::syntax::{self, Function, Name};
use file::{EntryTable, SpecFile, Text};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The lock file of a folder of specs.
const FOLDER_LOCK: &str = "fits.lock";
/// The folder of the standard specs that are loaded only when asked for.
const OPTIONAL: &str = "optional";

/// An instance of an entry, by position in the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId {
    pub entry: usize,
    pub instance: usize,
}

#[derive(Debug, Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    pub helpers: Vec<Helper>,
    pub(crate) helper_names: IndexMap<String, Vec<HelperId>>,
    /// The instances of each public name.
    pub builtins: IndexMap<String, Vec<InstanceId>>,
    pub primitives: IndexMap<String, Vec<InstanceId>>,
    /// The instances of the builtins that have each `formula_name`.
    pub(crate) by_formula_name: IndexMap<String, Vec<InstanceId>>,
    /// The standard lock file, then one for each user's spec.
    pub locks: Vec<Lock>,
    pub kernels: Vec<Kernel>,
    /// Those of the specs, until there are targets to check them on.
    pub(crate) unchecked_kernels: Vec<(KernelSource, Bindings)>,
    pub overrides: Vec<Override>,
    /// What has been put before each public name, and is not in the keys of `builtins`.
    pub(crate) prefix: String,
    /// The specs, sources and lock files that came from disk.
    pub files_read: Vec<PathBuf>,
}

impl Catalog {
    /// Loads the standard specs, then each of `extra`: a file, a folder, or `std:NAME` for an optional standard spec.
    pub(crate) fn load(standard: &Folder, extra: &[PathBuf]) -> Result<Self> {
        let mut loader = Loader::default();
        loader.folder(standard, "--root .".into())?;
        for path in extra {
            let option = format!("--spec {}", path.display());
            match path.file_name().filter(|_| !path.is_dir()) {
                _ if let Some(name) = path.to_str().and_then(|it| it.strip_prefix("std:")) => {
                    let (file, lock) = (format!("{OPTIONAL}/{name}.toml"), format!("{OPTIONAL}/{name}.lock"));
                    if !standard.has(&file) {
                        let files = standard.list(OPTIONAL)?;
                        let known =
                            Vec::from_iter(files.iter().filter_map(|file| file.strip_suffix(".toml"))).join(", ");
                        return Err(Error::new(format!("there is no optional spec `{name}`"))
                            .help(format!("there are: {known}")));
                    }
                    loader.specs(standard, &[file], &lock, option)?;
                }
                None => loader.folder(&Folder::on_disk(path), option)?,
                Some(name) => {
                    let folder = Folder::on_disk(path.parent().unwrap_or(Path::new("")));
                    let lock = Path::new(name).with_extension("lock");
                    loader.specs(&folder, &[name.to_string_lossy().into()], &lock.to_string_lossy(), option)?;
                }
            }
        }
        loader.finish()
    }

    pub fn get(&self, id: InstanceId) -> (&Entry, &Instance) {
        let entry = &self.entries[id.entry];
        (entry, &entry.instances[id.instance])
    }

    /// Whether a builtin or a helper has this name.
    pub(crate) fn defines(&self, name: &str) -> bool {
        self.builtins.contains_key(name) || self.helper_names.contains_key(name)
    }

    /// The instances that share their public name with this one, itself included.
    pub(crate) fn namesakes(&self, id: InstanceId) -> &[InstanceId] {
        &self.builtins[&self.get(id).1.name.at(1)[self.prefix.len()..]]
    }

    /// The instances of builtins whose name, key, label or spec file's stem matches one of the globs.
    /// All, if there is no glob.
    pub fn select(&self, globs: &[String]) -> Result<Vec<InstanceId>> {
        let mut chosen = self.select_with_kernels(globs)?;
        chosen.retain(|id| self.entries[id.entry].start.is_none());
        Ok(chosen)
    }

    /// The builtins that have an override in a spec file whose stem matches one of the globs.
    pub fn overridden_in(&self, globs: &[String]) -> Vec<InstanceId> {
        let matches = |it: &&Override| globs.iter().any(|glob| wildmatch::WildMatch::new(glob).matches(&it.family));
        self.overrides.iter().filter(matches).flat_map(|it| it.instances.iter().copied()).collect()
    }

    /// The same as `select`, and the entries of the kernels that match.
    pub fn select_with_kernels(&self, globs: &[String]) -> Result<Vec<InstanceId>> {
        let kernels = self.kernels.iter().flat_map(|it| &it.entries);
        let mut chosen: Vec<_> = self.builtins.values().flatten().chain(kernels).copied().collect();
        chosen.sort();
        let has_labels = globs.iter().any(|glob| glob.contains('('));
        let matches = |glob: &wildmatch::WildMatch, id| {
            let (entry, instance) = self.get(id);
            glob.matches(&entry.key.text)
                || glob.matches(&entry.family)
                || entry.start.is_some() && glob.matches(entry.key.span.text())
                || has_labels && glob.matches(&instance.label())
                || entry
                    .widths
                    .iter()
                    .chain(&[1])
                    .map(|&width| instance.name.at(width))
                    .any(|name| glob.matches(&name) || glob.matches(&name[self.prefix.len()..]))
        };
        let patterns: Vec<_> = globs.iter().map(|glob| wildmatch::WildMatch::new(glob)).collect();
        let mut errors = Errors::default();
        for (glob, pattern) in globs.iter().zip(&patterns) {
            if !chosen.iter().any(|&id| matches(pattern, id)) {
                errors.push(Error::new(format!("no builtin matches `{glob}`")).suggest(glob, self.builtins.keys()));
            }
        }
        chosen.retain(|&id| patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, id)));
        errors.finish(chosen)
    }
}

#[derive(Default)]
struct Loader {
    catalog: Catalog,
    /// The functions of each `.lane` file that no entry has claimed as its body.
    files: IndexMap<Unit, Vec<Function>>,
    errors: Errors,
    instances: usize,
}

impl Loader {
    fn folder(&mut self, folder: &Folder, option: String) -> Result<()> {
        let mut names = folder.list("")?;
        names.retain(|name| name.ends_with(".toml"));
        if names.is_empty() {
            return Err(Error::new(format!("no .toml file in the folder of specs of `{option}`")));
        }
        self.specs(folder, &names, FOLDER_LOCK, option)
    }

    fn specs(&mut self, folder: &Folder, names: &[String], lock: &str, option: String) -> Result<()> {
        self.catalog.locks.push(Lock::load(folder, lock, option)?);
        self.catalog
            .files_read
            .extend(names.iter().map(String::as_str).chain([lock]).filter_map(|name| folder.existing(name)));
        for name in names {
            let loaded = self.spec(folder, name);
            self.errors.keep(loaded);
        }
        Ok(())
    }

    /// Only identifiers make up an output path, so no name can leave the output folder.
    fn unit(&self, file: &str) -> Unit {
        let identifier = |part: &str| part.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_lowercase();
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let parts: Vec<_> = stem.split('/').filter(|it| !matches!(*it, "" | "." | "..")).map(identifier).collect();
        let lock = self.catalog.locks.len() - 1;
        let prefix = if lock == 0 { "" } else { "user/" };
        Unit { stem: format!("{prefix}{}", parts.join("/")).into(), file: file.into(), lock }
    }

    fn spec(&mut self, folder: &Folder, name: &str) -> Result<()> {
        let source = folder.read(name, None)?;
        let file: SpecFile = parse_toml(&source)?;
        for path in &file.helpers {
            for file in folder.files_below(path.get_ref(), ".lane")? {
                let loaded = self.lane_file(folder, &Text::new(path.span(), file), Span::new(&source, path.span()));
                self.errors.keep(loaded);
            }
        }
        for (kind, tables) in [(Kind::Primitive, &file.primitive), (Kind::Builtin, &file.builtin)] {
            for (key, table) in tables {
                let entry = Entry::new(kind, key, table, &source, &self.unit(name))
                    .and_then(|it| self.attach_body(it, table, folder));
                self.instances += entry.as_ref().map_or(0, |it| it.instances.len());
                if self.instances > limits::INSTANCES {
                    let message =
                        format!("all entries together may expand to {} combinations at most", limits::INSTANCES);
                    return Err(Span::new(&source, key.span()).error(message).ending_the_run());
                }
                self.catalog.entries.extend(self.errors.keep(entry));
                if self.errors.are_enough() {
                    return Ok(());
                }
            }
        }
        for (key, table) in &file.kernel {
            let kernels = KernelSource::of_table(key, table, &source, &self.unit(name));
            self.catalog.unchecked_kernels.extend(self.errors.keep(kernels).into_iter().flatten());
        }
        for (key, table) in file.overrides.iter().flat_map(|(key, tables)| tables.iter().map(move |it| (key, it))) {
            let unit = match &table.get_ref().source {
                Some(path) => self.lane_file(folder, path, Span::new(&source, path.span())),
                None => Ok(self.unit(name)),
            };
            let family = self.unit(name).stem;
            let read = unit
                .and_then(|unit| Override::new(key, table, &source, family, unit.clone(), self.files.get_mut(&unit)));
            self.catalog.overrides.extend(self.errors.keep(read));
        }
        Ok(())
    }

    fn lane_file(&mut self, folder: &Folder, path: &Text, span: Span) -> Result<Unit> {
        let unit = self.unit(path.get_ref());
        if !self.files.contains_key(&unit) {
            let source = folder.read(path.get_ref(), Some(&span))?;
            self.catalog.files_read.extend(folder.existing(path.get_ref()));
            self.files.insert(unit.clone(), syntax::parse_functions(&syntax::Text::file(&source))?);
        }
        Ok(unit)
    }

    /// An entry with a `source` and no `body` takes the function of that file that has its key for a name.
    fn attach_body(&mut self, mut entry: Entry, table: &EntryTable, folder: &Folder) -> Result<Entry> {
        let key = &entry.key;
        let Some(path) = &table.source else {
            if entry.body.is_none() && entry.effect == Effect::None {
                let error = key.span.error(format!("`{}` has neither a `body` nor a `source`", key.text));
                return Err(error.help("give its code in `body`, or name the .lane file that has it in `source`"));
            }
            return Ok(entry);
        };
        let span = Span::new(&key.span.source, path.span());
        entry.unit = self.lane_file(folder, path, span.clone())?;
        if entry.body.is_none() {
            let functions = &mut self.files[&entry.unit];
            let Some(at) = functions.iter().position(|it| it.name.text == key.text) else {
                let error = span.error(format!("{path} has no function `{}`", key.text));
                return Err(error.suggest(&key.text, functions.iter().map(|it| &it.name.text)));
            };
            let function = functions.remove(at);
            entry.instances.iter().try_for_each(|instance| agree(&entry, instance, &function))?;
            entry.body = Some(function.body);
        }
        Ok(entry)
    }

    fn finish(self) -> Result<Catalog> {
        let Self { mut catalog, files, mut errors, .. } = self;
        if errors.are_enough() {
            return errors.finish(catalog);
        }
        let mut keys = HashMap::new();
        let mut overloads = HashMap::new();
        let mut link_names = HashMap::new();
        for (index, entry) in catalog.entries.iter().enumerate() {
            let is_builtin = entry.kind == Kind::Builtin;
            if let Some(first) = keys.insert((is_builtin, &entry.key.text), &entry.key) {
                errors.push(twice(&entry.key.text, &entry.key, first));
            }
            for (instance, it) in entry.instances.iter().enumerate() {
                let names = if is_builtin { &mut catalog.builtins } else { &mut catalog.primitives };
                names.entry(it.name.at(1)).or_default().push(InstanceId { entry: index, instance });
                for &width in entry.widths.iter().filter(|_| is_builtin) {
                    if let Some(name) = &it.link_name
                        && let Some(first) = link_names.insert(name, &entry.key)
                    {
                        errors.push(
                            twice(name, &entry.key, first)
                                .help("a `link_name` is for one overload: one set of types, and `widths = [1]`"),
                        );
                    }
                    let params: Vec<_> = it.params.iter().map(|ty| ty.widen(width)).zip(&it.declarators).collect();
                    if let Some(first) = overloads.insert((it.name.at(width), params), &entry.key) {
                        errors.push(twice(&it.label(), &entry.key, first));
                    }
                }
            }
        }
        for (unit, functions) in files {
            for function in functions {
                let name = &function.name;
                if let Some((_, first)) = catalog.helpers_named(&name.text).find(|(_, it)| it.unit == unit) {
                    errors.push(twice(&name.text, name, &first.function.name));
                }
                catalog.add_helper(Helper { function, unit: unit.clone() });
            }
        }
        catalog.share_formula_names()?;
        let overrides = std::mem::take(&mut catalog.overrides);
        catalog.overrides = overrides.into_iter().filter_map(|it| errors.keep(it.resolve(&catalog))).collect();
        errors.finish(catalog)
    }
}

fn twice(what: &str, second: &Name, first: &Name) -> Error {
    let error = second.span.error(format!("`{what}` is defined twice"));
    error
        .note(|| format!("the other definition is at {:?}", first.span))
        .help("rename one. To give a builtin another body, write `[[override.NAME]]`")
}

/// The spec is the contract, so the function in the source file must repeat its signature.
fn agree(entry: &Entry, Instance { bindings, .. }: &Instance, function: &Function) -> Result<()> {
    let resolve = |signature: &syntax::Signature| -> Result<_> {
        let params = signature.params.iter().map(|it| Ok((it.name.text.clone(), bindings.declared(&it.ty)?)));
        Ok((params.collect::<Result<Vec<_>>>()?, bindings.declared(&signature.result)?))
    };
    if resolve(&entry.signature)? != resolve(&function.signature)? {
        let error = function.name.span.error("the names and types here differ from the entry's `signature`");
        return Err(error.note(|| format!("the entry is at {:?}", entry.key.span)));
    }
    Ok(())
}
