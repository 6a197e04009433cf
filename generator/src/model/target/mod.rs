//! Loads targets: what is special about each chip, as data.

mod file;
mod row;
mod row_file;
mod words;

pub use file::{
    Abi, AddressSpace, Device, Driver, Fence, Masks, OpenCl, RegisterBits, Runner, RustIsa, Scheme, TargetFile,
    VariantTable, VectorClass,
};
pub use row::{Lanes, Row};
pub(super) use row_file::RowFile;
pub(crate) use words::Case;

use crate::base::{
    Error, Errors, Folder, Language, Result, Scalar, Source, Space, Span, is_identifier, parse_toml, parse_toml_after,
};
use crate::syntax::Name;
use row_file::Words;
use std::{fmt, path::PathBuf, sync::Arc};
use strum::VariantArray;

const MAIN_FILE: &str = "target.toml";

#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub file: TargetFile,
    /// That file as it was written.
    pub source: Arc<Source>,
    pub rows: Vec<Row>,
    pub(crate) words: Words,
    pub never_flushed: NeverFlushed,
    /// It is not from a folder of the user's.
    pub is_standard: bool,
}

/// The functions that LLVM compiles for subnormals even in a program that flushes them.
#[derive(Debug)]
pub struct NeverFlushed {
    /// Those that take or give a value of one of these types.
    pub types: Vec<Scalar>,
    pub builtins: Vec<Name>,
}

/// One chip or instruction set of a target.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub target: &'a Target,
    pub name: &'a str,
    pub table: &'a VariantTable,
}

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
        // The user's keeps its meaning when a later release has a standard one of its name.
        targets.retain(|it| !(it.is_standard && it.name == name));
        if targets.iter().any(|it| it.name == name) {
            errors.push(Error::new(format!("two targets are named `{name}`")).help("rename the folder of yours"));
        } else if !is_identifier(&name.replace('-', "_")) {
            let error = Error::new(format!("`{}` cannot name a target", name.escape_debug()));
            errors.push(error.help("a target's folder is named with ASCII letters, digits, `_` and `-`"));
        } else {
            targets.extend(errors.keep(Target::load(&folder, standard, name, place < standard_count)));
        }
    }
    yield_modules(&mut targets);
    errors.finish(targets)
}

/// Takes the Rust from each standard variant whose module has the name of one of the user's.
fn yield_modules(targets: &mut [Target]) {
    let module = |table: &VariantTable| Some(table.rust.as_ref()?.module.get_ref().clone());
    let own = targets.iter().filter(|it| !it.is_standard).flat_map(|it| it.file.variant.values());
    let taken = Vec::from_iter(own.filter_map(module));
    for table in targets.iter_mut().filter(|it| it.is_standard).flat_map(|it| it.file.variant.values_mut()) {
        table.rust.take_if(|it| taken.contains(it.module.get_ref()));
    }
}

impl Target {
    fn load(folder: &Folder, standard: &Folder, name: String, is_standard: bool) -> Result<Self> {
        let source = folder.read(&format!("{name}/{MAIN_FILE}"), None)?;
        let file: TargetFile = parse_toml_after(&source, super::inheritance::in_target)?;
        let mut errors = Errors::default();
        let variants: Vec<_> = file.variant.keys().map(|it| it.get_ref().as_str()).collect();
        if !variants.contains(&file.default.get_ref().as_str()) {
            let error =
                Span::new(&source, file.default.span()).error(format!("there is no variant `{}`", file.default));
            errors.push(error.suggest(file.default.get_ref(), &variants));
        }
        let rust = file.variant.values().filter_map(|it| it.rust.as_ref());
        for name in
            rust.flat_map(|it| [&it.module].into_iter().chain(&it.arch).chain(&it.detect).chain(&it.fearless_simd))
        {
            if !is_identifier(name.get_ref()) || crate::base::is_reserved(name.get_ref()) {
                errors.push(Span::new(&source, name.span()).error("this must be a Rust identifier"));
            }
        }
        for name in file.variant.keys().filter(|it| !is_identifier(&it.get_ref().replace('-', "_"))) {
            errors
                .push(Span::new(&source, name.span()).error("a variant's name has ASCII letters, digits, `_` and `-`"));
        }
        let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let is_library = |name: &str| is_plain(name) && (name.ends_with(".bc") || name.ends_with(".spv"));
        for name in file.libclc_file.iter().filter(|it| !is_library(it.get_ref())) {
            errors
                .push(Span::new(&source, name.span()).error("this must be a plain file name that ends in .bc or .spv"));
        }
        if [Space::Private, Space::Global, Space::Local, Space::Constant].iter().any(|it| !file.spaces.contains_key(it))
        {
            errors.push(Span::new(&source, 0..0).error("`spaces` needs private, global, local and constant"));
        }

        let (mut rows, mut words) = (Vec::new(), Words::new());
        let own = folder.list(&name)?.into_iter().filter(|it| it.ends_with(".toml") && *it != MAIN_FILE);
        let shared = file.rows_from.iter().map(|it| (it.get_ref().clone(), Some(Span::new(&source, it.span()))));
        for (path, asked_at) in shared.chain(own.map(|other| (format!("{name}/{other}"), None))) {
            let home = if asked_at.is_some() && standard.has(&path) { standard } else { folder };
            let source = home.read(&path, asked_at.as_ref())?;
            let Some(more) = errors.keep(parse_toml::<RowFile>(&source)) else { continue };
            words.extend(more.words);
            for (op, tables) in &more.op {
                rows.extend(tables.iter().filter_map(|table| errors.keep(Row::new(op, table, &source, &file))));
            }
        }
        let builtins = file.never_flushed.builtins.iter();
        let builtins =
            builtins.map(|it| Name { text: it.get_ref().clone(), span: Span::new(&source, it.span()) }).collect();
        let never_flushed = NeverFlushed { types: file.never_flushed.types.clone(), builtins };
        errors.finish(Self { name, file, source, rows, words, never_flushed, is_standard })
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant<'_>> {
        self.file.variant.iter().map(|(name, table)| Variant { target: self, name: name.get_ref(), table })
    }

    pub fn default_variant(&self) -> Variant<'_> {
        self.variants().find(|it| it.name == self.file.default.get_ref()).expect("checked on loading")
    }
}

/// Finds `NAME` or `NAME:VARIANT`.
pub(crate) fn find<'a>(targets: &'a [Target], wanted: &str) -> Result<Variant<'a>> {
    let all = || targets.iter().flat_map(Target::variants);
    let by_default = targets.iter().find(|it| it.name == wanted).map(Target::default_variant);
    by_default.or_else(|| all().find(|it| it.to_string() == wanted)).ok_or_else(|| {
        let known: Vec<_> = all().map(|it| it.to_string()).collect();
        Error::new(format!("unknown target `{wanted}`")).help(format!("the targets are {}", known.join(", ")))
    })
}

impl<'a> Variant<'a> {
    pub fn capabilities(self) -> impl Iterator<Item = &'a String> {
        self.target.file.capabilities.iter().chain(&self.table.capabilities)
    }

    pub fn has(self, capability: &str) -> bool {
        self.capabilities().any(|it| it == capability)
    }

    /// Whether it computes in a type, and does not only store it.
    pub fn has_arithmetic(self, ty: Scalar) -> bool {
        !ty.is_narrow() || ty.format().capability.as_ref().is_some_and(|it| self.has(it))
    }

    /// The languages that it has output in.
    pub fn languages(self) -> impl Iterator<Item = Language> {
        Language::VARIANTS.iter().copied().filter(move |it| it.is_for_kernels() || self.table.rust.is_some())
    }

    /// A target without a generic address space of its own has it in the private one.
    pub fn space(self, space: Space) -> &'a AddressSpace {
        let spaces = &self.target.file.spaces;
        spaces.get(&space).unwrap_or(&spaces[&Space::Private])
    }

    /// What each file of its library has, in a language that has such a text.
    pub(crate) fn preamble(self, language: Language) -> Option<String> {
        let text = match language {
            Language::Clc => self.target.file.clc_preamble.as_ref(),
            Language::Llvm => self.target.file.llvm_preamble.as_ref(),
            Language::Rust => None,
        };
        Some(text?.trim().replace("{variant}", self.name).replace("{fits}", self.table.fits.as_deref().unwrap_or("1")))
    }

    pub fn rows(self) -> impl Iterator<Item = &'a Row> {
        self.target
            .rows
            .iter()
            .filter(move |row| row.variants.as_ref().is_none_or(|it| it.iter().any(|it| it == self.name)))
    }

    /// How many elements of this size a loop over arrays takes at a time: a register of them, and at least four.
    pub(crate) fn loop_lanes(self, bits: u32) -> u32 {
        (self.register_bits().unwrap_or(0) / bits.max(32)).max(4)
    }

    /// Of two variants that a processor can run, the greater is the better: its registers are wider, or it comes later.
    pub(crate) fn rank(self) -> (Option<u32>, Option<usize>) {
        (self.register_bits(), self.target.variants().position(|it| it.name == self.name))
    }

    /// The size of the widest vector register.
    pub fn register_bits(self) -> Option<u32> {
        self.table.registers.iter().max().map(|bits| bits.0)
    }
}

impl fmt::Display for Variant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.target.name, self.name)
    }
}
