//! Emits Rust: a module for each instruction set, and slice functions that pick one at run time.

mod body;
mod dispatch;
mod isa;
mod module;
mod operation;
mod syntax;

use super::{File, GENERATED};
use crate::diagnostic::{Error, Result};
use crate::library::{Export, Library};
use crate::project::Project;
use crate::spec::{Instance, InstanceId};
use crate::target::Variant;
use crate::types::{Language, Tier};
use indexmap::IndexMap;
use module::Module;

/// The generated Rust, which can be laid out as a crate or as one file.
pub struct Crate {
    root: Module,
}

/// Whether a variant's Rust runs on any processor.
pub fn is_portable(variant: Variant) -> bool {
    variant.table.rust.as_ref().is_some_and(|rust| rust.arch.is_none())
}

/// The name of a builtin's slice function in the module of an instruction set: `ldexp_f32_i32`.
pub fn slice_function(instance: &Instance) -> String {
    let mut types = instance.params.clone();
    types.dedup();
    types.iter().fold(instance.name.at(1), |name, ty| format!("{name}_{ty}"))
}

/// The builtins that Rust has: the lane-wise ones. Of two entries that differ only in their widths, the last.
pub fn exports<'l>(library: &'l Library) -> Vec<&'l Export> {
    let lanewise = library
        .exports
        .iter()
        .filter(|export| !library.program[export.function].traits.whole && library.describe(export).1.is_lanewise());
    let by_name: IndexMap<_, _> =
        lanewise.map(|export| ((export.tier, slice_function(library.describe(export).1)), export)).collect();
    by_name.into_values().collect()
}

impl Crate {
    /// Of `variants`, those that have no Rust are passed over.
    pub fn new(project: &Project, chosen: &[InstanceId], variants: &[Variant], tiers: &[Tier]) -> Result<Self> {
        let mut variants: Vec<_> = variants.iter().copied().filter(|it| it.table.rust.is_some()).collect();
        variants.sort_by_key(|&it| (is_portable(it), std::cmp::Reverse(it.register_bits())));
        let libraries = variants
            .iter()
            .map(|&it| project.library(chosen, it, Some(Language::Rust), tiers))
            .collect::<Result<Vec<_>>>()?;
        let last = libraries.last().ok_or_else(|| Error::new("no chosen target has Rust output"))?;

        let mut root = Module::new("", "the specs", "pub use lanes::F16;\n".into());
        let lanes = Module::new("lanes", "its support code", include_str!("../../../templates/lanes.rs").into());
        root.children.push(lanes.attribute("#[allow(dead_code, unused_imports)]"));
        for library in &libraries {
            root.children.push(isa::module(library, tiers)?);
        }
        // Without a fallback, only the functions of each instruction set exist.
        if is_portable(last.variant) {
            root.children.extend(tiers.iter().map(|&tier| dispatch::module(last, &variants, tier, tiers)));
        }
        Ok(Self { root })
    }

    /// Text for `include!`.
    pub fn single_file(&self) -> String {
        format!("// {GENERATED}.\n\n{}", self.root.inline())
    }

    /// The crate `lanesmith-simd`.
    pub fn files(&self) -> Vec<File> {
        let header = format!("# {GENERATED}.\n\n");
        let mut files = vec![
            File { path: "Cargo.toml".into(), text: header.clone() + include_str!("../../../templates/manifest.toml") },
            File { path: "rustfmt.toml".into(), text: header + "disable_all_formatting = true\n" },
        ];
        self.root.files("src/lib.rs", "src", include_str!("../../../templates/crate.rs"), &mut files);
        files
    }
}
