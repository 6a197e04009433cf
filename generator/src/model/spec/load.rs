//! Loads spec files into a catalogue.

use super::file::{EntryTable, SpecFile, Text};
use super::{
    Catalog, Effect, Entry, Helper, Instance, InstanceId, Kind, LibraryAbi, Lock, Override, SourceFile, Tuning, Unit,
};
use crate::base::{
    Error, Errors, Folder, Format, Result, Scalar, Source, Span, Type, is_identifier, is_reserved, limits,
    parse_toml_after,
};
use crate::model::{Const, Declarator, KernelSource, inheritance};
use crate::syntax::{self, Function, Name};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use strum::VariantArray;

/// The lock file of a folder of specs.
const FOLDER_LOCK: &str = "fits.lock";
/// The tuning file of such a folder.
const FOLDER_TUNING: &str = "choices.tune";
/// The folder of the standard specs that are loaded only when asked for.
const OPTIONAL: &str = "optional";

/// Spec files that share a lock file.
struct SpecSet {
    folder: Folder,
    names: Vec<String>,
    lock: String,
    tuning: String,
    /// The option of the command that loads them.
    option: String,
    is_optional: bool,
}

fn optional_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("std:")
}

impl SpecSet {
    fn of_folder(folder: Folder, option: String) -> Result<Self> {
        let mut names = folder.list("")?;
        names.retain(|name| name.ends_with(".toml"));
        if names.is_empty() {
            return Err(Error::new(format!("no .toml file in the folder of specs of `{option}`")));
        }
        Ok(Self { folder, names, lock: FOLDER_LOCK.into(), tuning: FOLDER_TUNING.into(), option, is_optional: false })
    }

    /// A file, a folder, or `std:NAME` for an optional standard spec.
    fn at(path: &Path, standard: &Folder) -> Result<Self> {
        let option = format!("--spec {}", path.display());
        let (folder, file) = match path.file_name().filter(|_| !path.is_dir()) {
            _ if let Some(name) = optional_name(path) => {
                let files = standard.list(OPTIONAL)?;
                let known = Vec::from_iter(files.iter().filter_map(|file| file.strip_suffix(".toml")));
                if !known.contains(&name) {
                    let error = Error::new(format!("there is no optional spec `{name}`"));
                    return Err(error.help(format!("there are: {}", known.join(", "))));
                }
                (standard.clone(), format!("{OPTIONAL}/{name}.toml"))
            }
            None => return Self::of_folder(Folder::on_disk(path), option),
            Some(name) => (Folder::on_disk(path.with_file_name("")), name.to_string_lossy().into()),
        };
        let [lock, tuning] = ["lock", "tune"].map(|it| Path::new(&file).with_extension(it).to_string_lossy().into());
        Ok(Self { folder, names: vec![file], lock, tuning, option, is_optional: optional_name(path).is_some() })
    }
}

impl Catalog {
    /// Loads the standard specs, then each of `extra`. The optional ones come first, so that they can give way.
    /// The sources of the user's entries with the keys `to_derive` are not read.
    pub(crate) fn load(standard: &Folder, extra: &[PathBuf], to_derive: &[String]) -> Result<Self> {
        let (optional, users): (Vec<_>, Vec<_>) = extra.iter().partition(|path| optional_name(path).is_some());
        let own = optional.into_iter().chain(users).map(|path| SpecSet::at(path, standard));
        let sets = [SpecSet::of_folder(standard.clone(), "--root .".into())].into_iter().chain(own);
        let mut loader = Loader { to_derive: to_derive.into(), ..Default::default() };
        loader.catalog.formats.extend(Scalar::VARIANTS.iter().filter(|ty| ty.is_float()));
        // The formats come first, since the standard primitives exist for those of the user too.
        let sets = sets.map(|set| set.map(|set| (loader.read(&set), set))).collect::<Result<Vec<_>>>()?;
        for (files, SpecSet { folder, names, lock, tuning, option, is_optional }) in sets {
            loader.is_in_optional = is_optional;
            loader.catalog.locks.push(Lock::load(&folder, &lock, option)?);
            loader.catalog.tunings.push(Tuning::load(&folder, &tuning, &names[0])?);
            for (name, source, file) in files {
                let loaded = loader.spec(&folder, &name, source, file);
                loader.errors.keep(loaded);
            }
        }
        loader.finish()
    }
}

#[derive(Default)]
struct Loader {
    catalog: Catalog,
    /// The functions of each `.lane` file that no entry has claimed as its body.
    files: IndexMap<Unit, Vec<Function>>,
    errors: Errors,
    instances: usize,
    is_in_optional: bool,
    to_derive: Vec<String>,
}

impl Loader {
    /// Parses the files, and defines their formats.
    fn read(&mut self, SpecSet { folder, names, lock, tuning, .. }: &SpecSet) -> Vec<(String, Arc<Source>, SpecFile)> {
        self.catalog.files_read.extend(names.iter().chain([lock, tuning]).filter_map(|name| folder.existing(name)));
        let mut files = Vec::new();
        for name in names {
            let read = folder.read(name, None).and_then(|source| {
                Ok((parse_toml_after::<SpecFile>(&source, |file| inheritance::in_spec(file, &source))?, source.clone()))
            });
            let Some((file, source)) = self.errors.keep(read) else { continue };
            for (key, format) in &file.format {
                let ty = self.errors.keep(define_format(key, format, &source));
                self.catalog.formats.extend(ty.filter(|ty| !self.catalog.formats.contains(ty)));
            }
            files.push((name.clone(), source, file));
        }
        files
    }

    /// Only identifiers make up an output path, so no name can leave the output folder.
    fn unit(&self, file: &str) -> Unit {
        let identifier = |part: &str| part.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_lowercase();
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let parts: Vec<_> = stem.split('/').filter(|it| !matches!(*it, "" | "." | "..")).map(identifier).collect();
        let lock = self.catalog.locks.len() - 1;
        let prefix = if lock == 0 { "" } else { "user/" };
        Unit {
            stem: format!("{prefix}{}", parts.join("/")).into(),
            file: file.into(),
            lock,
            is_optional: self.is_in_optional,
        }
    }

    fn spec(&mut self, folder: &Folder, name: &str, source: Arc<Source>, mut file: SpecFile) -> Result<()> {
        for path in &file.helpers {
            for file in folder.files_below(path.get_ref(), ".lane")? {
                let loaded = self.lane_file(folder, &Text::new(path.span(), file), Span::new(&source, path.span()));
                self.errors.keep(loaded);
            }
        }
        let primitive = |it: &EntryTable| Kind::Primitive { inline: it.inline, effect: it.effect.unwrap_or_default() };
        let primitives = file.primitive.iter().map(|(key, table)| (primitive(table), key, table));
        for (kind, key, table) in primitives.chain(file.builtin.iter().map(|(key, table)| (Kind::Builtin, key, table)))
        {
            let entry = Entry::new(kind, key, table, &source, &self.unit(name), &self.catalog.formats)
                .and_then(|it| self.attach_body(it, table, folder));
            self.instances += entry.as_ref().map_or(0, |it| it.instances.len());
            if self.instances > limits::INSTANCES {
                let message = format!("all entries together may expand to {} combinations at most", limits::INSTANCES);
                return Err(Span::new(&source, key.span()).error(message).ending_the_run());
            }
            self.catalog.entries.extend(self.errors.keep(entry));
            if self.errors.are_enough() {
                return Ok(());
            }
        }
        for (key, table) in std::mem::take(&mut file.abi) {
            let name = Name { text: key.get_ref().clone(), span: Span::new(&source, key.span()) };
            self.catalog.abis.push(LibraryAbi { name, table, lock: self.catalog.locks.len() - 1 });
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
            if entry.body.is_none() && entry.kind.effect() == Effect::None {
                let error = key.span.error(format!("`{}` has neither a `body` nor a `source`", key.text));
                return Err(error.help("give its code in `body`, or name the .lane file that has it in `source`"));
            }
            return Ok(entry);
        };
        let span = Span::new(&key.span.source, path.span());
        let (name, has_body) = (path.get_ref().clone(), entry.body.is_none());
        let mut file = SourceFile { path: folder.writable(&name), name, span: span.clone(), has_body, unread: None };
        let may_be_derived = has_body && entry.kind == Kind::Builtin && !entry.unit.is_shipped();
        if may_be_derived && (!folder.has(&file.name) || self.to_derive.contains(&key.text)) {
            let help = format!("write that file, or have `lanesmith derive {}` write it", key.text);
            file.unread = Some(span.error(format!("`{}` has no code, since there is no {path}", key.text)).help(help));
            entry.unit = self.unit(&file.name);
        } else {
            entry.unit = self.lane_file(folder, path, span)?;
            if has_body {
                entry.body = Some(file.take_body(&entry, &mut self.files[&entry.unit])?);
            }
        }
        Ok(Entry { source: Some(file), ..entry })
    }

    fn finish(self) -> Result<Catalog> {
        let Self { mut catalog, files, mut errors, .. } = self;
        if errors.are_enough() {
            return errors.finish(catalog);
        }
        let kernels = catalog.unchecked_kernels.iter().flat_map(|(it, _)| [&it.name, &it.key.text]);
        give_way(&mut catalog.entries, &kernels.collect());
        let mut keys = HashMap::new();
        let mut overloads = HashMap::new();
        let mut link_names = HashMap::new();
        for (index, entry) in
            catalog.entries.iter().enumerate().filter(|it| !it.1.instances.iter().all(|it| it.is_hidden))
        {
            let is_builtin = !entry.kind.is_primitive();
            if let Some(first) = keys.insert((is_builtin, &entry.key.text), &entry.key) {
                errors.push(twice(&entry.key.text, &entry.key, first));
            }
            for (instance, it) in entry.instances.iter().enumerate().filter(|it| !it.1.is_hidden) {
                let names = if is_builtin { &mut catalog.builtins } else { &mut catalog.primitives };
                names.entry(it.name.at(1)).or_default().push(InstanceId { entry: index, instance });
                // The formats in its name keep an opt-in one apart from all others, and it has given way to a user's.
                for &width in entry.interface.widths.iter().filter(|_| is_builtin && !it.is_opt_in) {
                    if let Some(name) = &it.link_name
                        && let Some(first) = link_names.insert(name, &entry.key)
                        // Its `needs` may keep only one of them on each target.
                        && !(std::ptr::eq(first, &entry.key) && entry.interface.needs.is_some() && width == 1)
                    {
                        errors.push(
                            twice(name, &entry.key, first)
                                .help("a `link_name` is for one overload: one set of types, and `widths = [1]`"),
                        );
                    }
                    if let Some(first) = overloads.insert(overload(it, width), &entry.key) {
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

fn define_format(key: &Text, format: &Format, source: &Arc<Source>) -> Result<Scalar> {
    let (name, at) = (key.get_ref(), Span::new(source, key.span()));
    let is_free = is_identifier(name) && !is_reserved(name) && Const::named(name).is_none();
    if name.parse::<Scalar>().is_err() && (!is_free || name.contains(char::is_uppercase)) {
        let error = at.error(format!("`{}` cannot name a format", name.escape_debug()));
        return Err(error.help("a name is an identifier in lower case that has no meaning yet"));
    }
    Format { name: name.clone(), ..format.clone() }.define().map_err(|why| at.error(why))
}

/// What no two builtins may share.
fn overload(instance: &Instance, width: u32) -> (String, Vec<(Type, Declarator)>) {
    let params = instance.params.iter().map(|ty| ty.widen(width).stored());
    (instance.opencl_name().at(width), params.zip(instance.declarators.iter().copied()).collect())
}

/// Hides what a later spec defines too of each entry that `yields`, and of the opt-in forms of any entry. One that
/// OpenCL lacks gives up its whole name.
fn give_way(entries: &mut [Entry], kernels: &HashSet<&String>) {
    for at in 0..entries.len() {
        let (entry, rest) = entries[at..].split_first_mut().expect("it has that entry");
        let later = || rest.iter().filter(|it| it.unit.lock > entry.unit.lock && !it.kind.is_primitive());
        if entry.kind.is_primitive() || kernels.is_empty() && later().next().is_none() {
            continue;
        }
        let names = |it: &Entry| Vec::from_iter(it.instances.iter().map(|it| it.opencl_name().at(1)));
        let names: HashSet<_> = later().flat_map(names).chain(kernels.iter().map(|&it| it.clone())).collect();
        for it in entry.instances.iter_mut().filter(|it| it.is_opt_in) {
            it.is_hidden |=
                names.contains(&it.opencl_name().at(1)) || it.name.marks_width && names.contains(&it.name.at(1));
        }
        if !entry.interface.yields {
            continue;
        }
        entry.instances.iter_mut().for_each(|it| it.is_hidden |= kernels.contains(&it.name.at(1)));
        for later in later() {
            let overloads = |it: &Instance, widths: &[u32]| Vec::from_iter(widths.iter().map(|&n| overload(it, n)));
            let taken: HashSet<_> =
                later.instances.iter().flat_map(|it| overloads(it, &later.interface.widths)).collect();
            for it in &mut entry.instances {
                let is_namesake = |other: &Instance| {
                    it.link_name.is_some() && other.link_name == it.link_name
                        || entry.interface.is_foreign && other.name == it.name
                };
                it.is_hidden |= later.key.text == entry.key.text
                    || later.instances.iter().any(is_namesake)
                    || !it.is_opt_in && overloads(it, &entry.interface.widths).iter().any(|it| taken.contains(it));
            }
        }
    }
}

fn twice(what: &str, second: &Name, first: &Name) -> Error {
    let error = second.span.error(format!("`{what}` is defined twice"));
    error
        .note(|| format!("the other definition is at {:?}", first.span))
        .help("rename one. To give a builtin another body, write `[[override.NAME]]`")
}

/// The spec is the contract, so the function in the source file must repeat its signature.
pub(super) fn agree(entry: &Entry, Instance { bindings, .. }: &Instance, function: &Function) -> Result<()> {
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
