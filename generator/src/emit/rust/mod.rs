//! Emits Rust: a module for each instruction set, and safe functions that pick one at run time.

mod arrays;
mod body;
mod dispatch;
mod gangs;
mod gate;
mod isa;
mod item;
mod kernels;
mod module;
mod offer;
mod operation;
mod syntax;
mod tables;

pub use gangs::{gang_exports, gang_function};
pub use offer::{exports, slice_function};

use super::{File, GENERATED};
use crate::base::diagnostic::{Error, Result};
use crate::base::threads::in_parallel;
use crate::base::types::Tier;
use crate::ir::Library;
use crate::model::spec::{Entry, Instance};
use crate::model::target::Variant;
use module::Module;
use tables::Tables;

/// Generated code keeps the shape of its spec, its digits come from the fitter, and its user needs only some of it.
const LINTS: &str =
    "#[allow(unused, non_camel_case_types, non_snake_case, non_upper_case_globals, unsafe_code, unreachable_pub)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The crate `lanesmith-simd`, in which cargo features choose families, half and `std`.
    Crate,
    /// One file for `include!`, which may use `std`, and the crate `half` in place of a type of its own.
    File { std: bool, half_crate: bool },
}

pub struct Options<'a> {
    pub layout: Layout,
    pub tiers: &'a [Tier],
    /// The sizes of the registers that have functions, in bits. `None` is those that each variant lists.
    pub registers: Option<&'a [u32]>,
}

impl Options<'_> {
    /// Whether a tier's module has a builtin of its own.
    fn defines(&self, entry: &Entry, tier: Tier) -> bool {
        self.inherited(tier).is_none_or(|first| entry.bound.differs(first, tier))
    }

    /// The tier that this one takes the other builtins from.
    fn inherited(&self, tier: Tier) -> Option<Tier> {
        Some(self.tiers[0]).filter(|&first| first != tier)
    }
}

/// Whether a variant's Rust runs on any processor.
pub(crate) fn is_portable(variant: Variant) -> bool {
    variant.table.rust.as_ref().is_some_and(|rust| rust.arch.is_none())
}

/// Whether a builtin's signature has a form in Rust.
pub fn has_form((entry, instance): (&Entry, &Instance)) -> bool {
    instance.is_lanewise() || entry.gang.is_some()
}

/// The files of the layout. The libraries are in order of preference, with the portable one last.
pub(crate) fn write(libraries: &[Library], options: &Options) -> Result<Vec<File>> {
    let variants = Vec::from_iter(libraries.iter().map(|library| library.variant));
    let last = *variants.last().ok_or_else(|| Error::new("no chosen target has Rust output"))?;
    let tables = Tables::of(libraries);
    let modules = in_parallel(libraries, |library| -> Result<_> {
        // Without a fallback, only the functions of each instruction set exist.
        let is_fallback = is_portable(library.variant) && std::ptr::eq(library.variant.table, last.table);
        let dispatch = options.tiers.iter().filter(|_| is_fallback).map(|&tier| {
            let mut module = dispatch::module(library, &variants, tier, options);
            module.children.extend(arrays::module(library, &variants, tier));
            module
        });
        let arrays = arrays::support(library).filter(|_| is_fallback);
        Ok(Vec::from_iter([isa::module(library, &tables, options)?].into_iter().chain(arrays).chain(dispatch)))
    })?;
    let mut root = Module::new("", "the specs", "#[allow(unused_imports)]\npub use support::F16;\n".into());
    root.children.push(support(options.layout, &tables).attribute(LINTS));
    for modules in modules {
        root.children.extend(modules?.into_iter().map(|module| module.attribute(LINTS)));
    }
    Ok(match options.layout {
        Layout::Crate => crate_files(&root),
        Layout::File { .. } => {
            vec![File { path: "lanesmith.rs".into(), text: format!("// {GENERATED}.\n\n{}", root.inline()) }]
        }
    })
}

fn support(layout: Layout, tables: &Tables) -> Module {
    let half = match layout {
        Layout::Crate => format!(
            "#[cfg(feature = {0:?})]\npub use half::f16 as F16;\n#[cfg(not(feature = {0:?}))]\npub use own_half::F16;",
            gate::HALF
        ),
        Layout::File { half_crate: true, .. } => "pub use half::f16 as F16;".into(),
        Layout::File { .. } => "pub use own_half::F16;".into(),
    };
    let origin = "its support code";
    let mut module =
        Module::new("support", origin, format!("{half}\npub use {{root::Root, slices::*, tables::*, vectors::*}};\n"));
    let parts = [
        ("own_half", include_str!("../../../templates/rust/half.rs")),
        ("root", include_str!("../../../templates/rust/root.rs")),
        ("slices", include_str!("../../../templates/rust/slices.rs")),
        ("vectors", include_str!("../../../templates/rust/vectors.rs")),
    ];
    module.children.extend(parts.map(|(name, text)| Module::new(name, origin, text.into())));
    module.children.push(tables.module());
    module
}

fn crate_files(root: &Module) -> Vec<File> {
    let header = format!("# {GENERATED}.\n\n");
    let readme = format!("<!-- {GENERATED}. -->\n\n{}", include_str!("../../../templates/rust/README.md"));
    let texts = [
        ("Cargo.toml", header.clone() + gate::MANIFEST),
        ("rustfmt.toml", header + "disable_all_formatting = true\n"),
        ("README.md", readme),
        ("LICENSE-APACHE", include_str!("../../../../LICENSE-APACHE").into()),
        ("LICENSE-MIT", include_str!("../../../../LICENSE-MIT").into()),
    ];
    let mut files = Vec::from(texts.map(|(path, text)| File { path: path.into(), text }));
    root.files("src/lib.rs", "src", include_str!("../../../templates/rust/lib.rs"), &mut files);
    files
}
