//! Reads the folders of targets, and checks what they name.

use super::file::AdditionFile;
use super::{NeverFlushed, Row, RowFile, Target, TargetFile, VariantTable};
use crate::base::{
    Error, Errors, Folder, Result, Source, Space, Span, Spanned, is_identifier, is_reserved, parse_toml,
    parse_toml_after,
};
use crate::model::{DOUBLES, inheritance};
use crate::syntax::Name;
use indexmap::IndexMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::de::DeTable;

const MAIN_FILE: &str = "target.toml";

/// The standard targets, then the user's. Each of `extra` is a target's folder, or a folder of those.
pub(crate) fn load_all(standard: &Folder, extra: &[PathBuf]) -> Result<Vec<Target>> {
    let inside = |folder: &Folder| -> Result<Vec<_>> {
        let names = folder.list("")?.into_iter().filter(|name| folder.has(&format!("{name}/{MAIN_FILE}")));
        Ok(names.map(|name| (folder.clone(), name)).collect())
    };
    let mut found = inside(standard)?;
    let standard_count = found.len();
    for path in extra {
        let more = match path.file_name().filter(|_| path.join(MAIN_FILE).exists()) {
            Some(name) => vec![(Folder::on_disk(path.with_file_name("")), name.to_string_lossy().into())],
            None => inside(&Folder::on_disk(path))?,
        };
        if more.is_empty() {
            let error = Error::new(format!("no target in {}", path.display()));
            return Err(error.help(format!("a target is a folder that has a {MAIN_FILE}")));
        }
        found.extend(more);
    }
    let (mut targets, mut errors) = (Vec::<Target>::new(), Errors::default());
    for (place, (folder, name)) in found.into_iter().enumerate() {
        let Some(source) = errors.keep(folder.read(&format!("{name}/{MAIN_FILE}"), None)) else { continue };
        let is_namesake = |it: &Target| it.is_standard && it.name == name;
        if place >= standard_count && is_addition(&source) {
            let names = Vec::from_iter(targets.iter().filter(|it| it.is_standard).map(|it| it.name.clone()));
            errors.keep(match targets.iter_mut().find(|it| is_namesake(it)) {
                Some(target) => target.add(&folder, source),
                None => Err(Span::new(&source, 0..0).error("this target has no `triple`").help(format!(
                    "give it one, or to add chips to a standard target, name its folder for that: {}",
                    names.join(", ")
                ))),
            });
            continue;
        }
        // The user's keeps its meaning when a later release has a standard one of its name.
        targets.retain(|it| !is_namesake(it));
        if targets.iter().any(|it| it.name == name) {
            errors.push(Error::new(format!("two targets are named `{name}`")).help("rename the folder of yours"));
        } else if !is_identifier(&name.replace('-', "_")) {
            let error = Error::new(format!("`{}` cannot name a target", name.escape_debug()));
            errors.push(error.help("a target's folder is named with ASCII letters, digits, `_` and `-`"));
        } else {
            targets.extend(errors.keep(Target::load(&folder, standard, name, source, place < standard_count)));
        }
    }
    yield_modules(&mut targets);
    errors.finish(targets)
}

/// Whether a file has only the keys of an [`AdditionFile`].
fn is_addition(source: &Source) -> bool {
    let is_known = |key: &str| ["version", "variant"].contains(&key);
    DeTable::parse(&source.text).is_ok_and(|table| table.get_ref().keys().all(|key| is_known(key.get_ref())))
}

/// Takes the Rust from each standard variant whose module has the name of one of the user's.
fn yield_modules(targets: &mut [Target]) {
    let module = |table: &VariantTable| Some(table.rust.as_ref()?.module.get_ref().clone());
    let own = targets.iter().flat_map(|it| it.file.variant.values()).filter(|it| it.is_users);
    let taken = Vec::from_iter(own.filter_map(module));
    for table in targets.iter_mut().flat_map(|it| it.file.variant.values_mut()).filter(|it| !it.is_users) {
        table.rust.take_if(|it| taken.contains(it.module.get_ref()));
    }
}

fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn check_library_name(name: &str, at: Span, errors: &mut Errors) {
    if !(is_plain(name) && (name.ends_with(".bc") || name.ends_with(".spv"))) {
        errors.push(at.error("this must be a plain file name that ends in .bc or .spv"));
    }
}

fn check_variants(variants: &IndexMap<Spanned<String>, VariantTable>, source: &Arc<Source>, errors: &mut Errors) {
    let at = |text: &Spanned<String>| Span::new(source, text.span());
    let rust = variants.values().filter_map(|it| it.rust.as_ref());
    for name in rust.flat_map(|it| {
        [&it.module].into_iter().chain(&it.arch).chain(&it.detect).chain(&it.fearless_simd).chain(&it.register_class)
    }) {
        if !is_identifier(name.get_ref()) || is_reserved(name.get_ref()) {
            errors.push(at(name).error("this must be a Rust identifier"));
        }
    }
    for name in variants.keys().filter(|it| !is_identifier(&it.get_ref().replace('-', "_"))) {
        errors.push(at(name).error("a variant's name has ASCII letters, digits, `_` and `-`"));
    }
    for name in variants.values().flat_map(|it| &it.libclc_file) {
        check_library_name(name.get_ref(), at(name), errors);
    }
}

fn check_file(file: &TargetFile, source: &Arc<Source>, errors: &mut Errors) {
    let at = |text: &Spanned<String>| Span::new(source, text.span());
    let variants: Vec<_> = file.variant.keys().map(|it| it.get_ref().as_str()).collect();
    for name in [&file.default].into_iter().chain(file.install.iter().map(|it| &it.variant)) {
        if !variants.contains(&name.get_ref().as_str()) {
            errors.push(at(name).error(format!("there is no variant `{name}`")).suggest(name.get_ref(), &variants));
        }
    }
    check_variants(&file.variant, source, errors);
    file.libclc_file.iter().for_each(|name| check_library_name(name.get_ref(), at(name), errors));
    for installed in &file.install {
        let (folders, name) = installed.path.get_ref().rsplit_once('/').unwrap_or(("", installed.path.get_ref()));
        check_library_name(name, at(&installed.path), errors);
        if !Path::new(folders).iter().all(|it| it.to_str().is_some_and(|it| is_plain(it) && it != "..")) {
            errors.push(at(&installed.path).error("this path must stay inside the folder that is written"));
        }
        if let Some(links) = &installed.links {
            check_library_name(&links.get_ref().replace("{variant}", ""), at(links), errors);
        }
    }
    let needed = [Space::Private, Space::Global, Space::Local, Space::Constant];
    if file.variant.values().any(|it| it.header_if.is_none()) && needed.iter().any(|it| !file.spaces.contains_key(it)) {
        errors.push(Span::new(source, 0..0).error("`spaces` needs private, global, local and constant"));
    }
}

impl Target {
    fn load(folder: &Folder, standard: &Folder, name: String, source: Arc<Source>, is_standard: bool) -> Result<Self> {
        let mut file: TargetFile = parse_toml_after(&source, |file| inheritance::in_target(file, &source, &[]))?;
        let mut errors = Errors::default();
        check_file(&file, &source, &mut errors);
        file.capabilities.push(DOUBLES.into());
        file.variant.values_mut().for_each(|it| it.is_users = !is_standard);

        let named = |it: &Spanned<String>| Name { text: it.get_ref().clone(), span: Span::new(&source, it.span()) };
        let builtins = file.never_flushed.builtins.iter().map(named).collect();
        let never_flushed = NeverFlushed { types: file.never_flushed.types.clone(), builtins };
        let (shared, sources) = (Vec::from_iter(file.rows_from.iter().map(named)), vec![source.clone()]);
        let (rows, words) = Default::default();
        let mut target = Self { name, file, sources, rows, words, never_flushed, is_standard };
        for Name { text: path, span } in &shared {
            let home = if standard.has(path) { standard } else { folder };
            target.add_rows(&home.read(path, Some(span))?, &mut errors);
        }
        target.add_rows_of(folder, &mut errors)?;
        target.check_link_time(&source, &mut errors);
        errors.finish(target)
    }

    /// Takes the variants and the rows of a user's folder.
    fn add(&mut self, folder: &Folder, source: Arc<Source>) -> Result<()> {
        let bases = self.sources.clone();
        let addition: AdditionFile = parse_toml_after(&source, |file| inheritance::in_target(file, &source, &bases))?;
        let mut errors = Errors::default();
        check_variants(&addition.variant, &source, &mut errors);
        for (name, table) in addition.variant {
            self.file.variant.retain(|known, _| known.get_ref() != name.get_ref());
            self.file.variant.insert(name, VariantTable { is_users: true, ..table });
        }
        self.add_rows_of(folder, &mut errors)?;
        self.check_link_time(&source, &mut errors);
        self.sources.push(source);
        errors.finish(())
    }

    fn add_rows_of(&mut self, folder: &Folder, errors: &mut Errors) -> Result<()> {
        for name in folder.list(&self.name)?.into_iter().filter(|it| it.ends_with(".toml") && *it != MAIN_FILE) {
            self.add_rows(&folder.read(&format!("{}/{name}", self.name), None)?, errors);
        }
        Ok(())
    }

    fn add_rows(&mut self, source: &Arc<Source>, errors: &mut Errors) {
        let Some(more) = errors.keep(parse_toml::<RowFile>(source)) else { return };
        self.words.extend(more.words);
        for (op, tables) in &more.op {
            self.rows.extend(tables.iter().filter_map(|table| errors.keep(Row::new(op, table, source, &self.file))));
        }
    }

    fn check_link_time(&self, source: &Arc<Source>, errors: &mut Errors) {
        if self.file.link_time.is_none() && self.file.variant.values().any(|it| !it.link_time.is_empty()) {
            errors.push(Span::new(source, 0..0).error("a variant has `link_time`, so the target needs that table too"));
        }
    }
}
