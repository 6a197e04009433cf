//! Emits Rust: generic kernels, a module for each instruction set, and safe functions that pick one at run time.

mod arrays;
mod blocks;
mod body;
mod builtins;
mod cfg;
mod choice;
mod dispatch;
mod family;
mod frames;
mod gangs;
mod instruction;
mod isa;
mod kernels;
mod merge;
mod module;
mod overload;
mod platform;
mod reflow;
mod sharing;
mod support;
mod syntax;

pub use gangs::{gang_exports, gang_function};
pub use overload::{exports, slice_function};
pub use syntax::element;

use super::{File, GENERATED, LICENCE, comment};
use crate::base::{Error, Result, Tier};
use crate::ir::Library;
use crate::model::{Entry, Instance, Variant};
use builtins::Builtins;
use merge::Merged;
use module::Module;

/// The origin of the files that are about all builtins.
const SPECS: &str = "the specs";

/// Only the crate of the standard lane-wise builtins is held to the lints. Other code has the shape of its user's spec
/// or is part of their crate, whose lints are unknown, and must not fail their build.
const NO_LINTS: &str = "#[allow(unused, non_camel_case_types, non_snake_case, unsafe_code, unreachable_pub)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]";
/// What the crate allows where it has the code of the specs.
const NUMERIC_LINTS: &str = r#"#[allow(clippy::approx_constant, reason = "the digits come from the fitter")]
#[allow(clippy::too_many_arguments, clippy::type_complexity, reason = "a wide number is passed as its words")]
#[allow(unused_variables, reason = "a body need not use each parameter at every type")]"#;
/// What it allows where the code does not depend on the choice of builtins and features.
const UNUSED_LINTS: &str =
    r#"#[allow(dead_code, unused_imports, unused_macros, reason = "each choice of builtins uses a part")]"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The crate `lanesmith-simd`, in which cargo features choose families, half and `std`.
    Crate,
    /// One file for `include!`, which may use `std`, the crate `half` in place of a type of its own, and the crate
    /// `fearless_simd`.
    File { std: bool, half_crate: bool, fearless_simd: bool },
}

impl Layout {
    /// One file that uses `std` and no other crate.
    pub const PLAIN: Self = Self::File { std: true, half_crate: false, fearless_simd: false };

    /// The attribute of what uses `fearless_simd`, if anything may.
    fn fearless_simd(self) -> Option<&'static str> {
        match self {
            Self::Crate => Some("#[cfg(feature = \"fearless_simd\")]\n"),
            Self::File { fearless_simd, .. } => fearless_simd.then_some(""),
        }
    }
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
        self.inherited(tier).is_none_or(|first| entry.contract.bound.differs(first, tier))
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

/// Those that have Rust, from the widest registers to the portable code.
pub(crate) fn in_order_of_preference<'a>(variants: impl Iterator<Item = Variant<'a>>) -> Vec<Variant<'a>> {
    let mut variants = Vec::from_iter(variants.filter(|it| it.table.rust.is_some()));
    variants.sort_by_key(|&it| (is_portable(it), std::cmp::Reverse(it.rank())));
    variants
}

/// Whether a builtin's signature has a form in Rust.
pub fn has_form((entry, instance): (&Entry, &Instance)) -> bool {
    instance.is_lanewise() || entry.interface.gang.is_some() || entry.interface.block.is_some()
}

/// The files of the layout. The libraries are in order of preference, with the portable one last.
pub(crate) fn write(libraries: &[Library], options: &Options) -> Result<Vec<File>> {
    let variants = Vec::from_iter(libraries.iter().map(|library| library.variant));
    let last = *variants.last().ok_or_else(|| Error::new("no chosen target has Rust output"))?;
    let called = Vec::from_iter(variants.iter().copied().filter(|&it| platform::replaced_by(it, &variants).is_none()));
    let mut overloads = overload::overloads(libraries, options);
    let merged = Merged::new(libraries, &mut overloads)?;
    let fallback = libraries.last().filter(|_| is_portable(last));
    // Without a fallback, only the functions of each instruction set exist.
    let families = |&tier: &Tier| fallback.map(|library| (tier, family::families(library, &overloads, tier)));
    let tiers = Vec::from_iter(options.tiers.iter().filter_map(families));
    let builtins = Builtins::new(libraries, &overloads, tiers.iter().flat_map(|it| &it.1));

    let units = merged.functions.iter().map(|it| &it.function.unit);
    let users_files = Vec::from_iter(units.filter(|unit| !unit.is_standard()).map(|unit| &*unit.file));
    let is_linted = options.layout == Layout::Crate
        && users_files.is_empty()
        && overloads.iter().all(|it| it.entry.interface.gang.is_none());
    let floats =
        support::stored_floats(&merged).map(|it| format!("#[allow(unused_imports)]\npub use support::types::{it};\n"));
    let mut root = Module::new("", SPECS, floats.chain(platform::replacements(&variants, options.layout)).collect());
    let support = support::module(options.layout, &merged).attribute(UNUSED_LINTS);
    let mut kernels = kernels::module(&merged).attribute(NUMERIC_LINTS);
    if is_linted {
        kernels = kernels.attribute("#[forbid(unsafe_code)]");
    }
    let operations = kernels::operations(&merged).attribute(NUMERIC_LINTS).attribute(UNUSED_LINTS);
    root.children = vec![support, operations, kernels, builtins.module(options.tiers)];
    let isa = |index| isa::module(&merged, index, &overloads, &builtins, options).attribute(UNUSED_LINTS);
    root.children.extend((0..libraries.len()).map(isa));
    root.children.extend(fallback.and_then(arrays::support));
    for (tier, families) in &tiers {
        let mut module = dispatch::module(families, &called, *tier, options);
        module.text += &blocks::functions(&overloads, &called, *tier);
        module.children.extend(fallback.and_then(|library| arrays::module(library, &called, *tier)));
        root.children.push(module.attribute(UNUSED_LINTS));
    }
    if !is_linted {
        root.children = root.children.into_iter().map(|module| module.attribute(NO_LINTS)).collect();
    }

    // Users' specs are under their own licence.
    let header = |origin: &str| {
        let is_users = users_files.contains(&origin) || origin == SPECS && !users_files.is_empty();
        let line = comment(&format!("{GENERATED} from {origin}. Edit the spec, not this file."));
        if is_users { format!("// {line}\n\n") } else { format!("// {line}\n// {LICENCE}\n\n") }
    };
    Ok(match options.layout {
        Layout::Crate => crate_files(&root, &header),
        Layout::File { .. } => {
            vec![File { path: "lanesmith.rs".into(), text: header(SPECS) + &root.inline() }]
        }
    })
}

fn crate_files(root: &Module, header: &dyn Fn(&str) -> String) -> Vec<File> {
    let notice = format!("# {GENERATED}.\n\n");
    let readme = format!("<!-- {GENERATED}. -->\n\n{}", include_str!("../../../templates/rust/README.md"));
    let texts = [
        ("Cargo.toml", notice.clone() + cfg::MANIFEST),
        ("rustfmt.toml", notice + "disable_all_formatting = true\n"),
        ("README.md", readme),
        ("LICENSE-APACHE", include_str!("../../../../LICENSE-APACHE").into()),
        ("LICENSE-MIT", include_str!("../../../../LICENSE-MIT").into()),
    ];
    let mut files = Vec::from(texts.map(|(path, text)| File { path: path.into(), text }));
    root.files("src/lib.rs", "src", include_str!("../../../templates/rust/lib.rs"), header, &mut files);
    files
}
