//! The catalogue of builtins, primitives and helper functions.

mod abi;
mod block;
mod bound;
mod entry;
mod file;
mod formula_names;
mod load;
mod lock;
mod names;
mod needs;
mod overrides;
mod scope;
mod select;
mod source;
mod stages;
mod tuning;

pub use abi::{Abi as LibraryAbi, Home, Results, Symbol};
pub use block::Block;
pub use bound::Bound;
pub(crate) use entry::types_named;
pub use entry::{Contract, Entry, Gang, Instance, Interface, Kind, Unit};
pub(super) use file::SpecFile;
pub use file::{Effect, Half, Lean, Team};
pub use lock::{Decimals, Fit, HardCases, Lock, Polynomial, Request, Shape};
pub use names::PublicName;
pub use needs::Needs;
pub use overrides::Override;
pub use scope::{Callee, Helper, HelperId};
pub use source::SourceFile;
pub use tuning::{Alternative, InFlight, OF_THE_LOOP, Tuned, Tuning, TuningKey};

use crate::base::{Result, Scalar};
use crate::model::{Bindings, Kernel, KernelSource, Variant};
use crate::syntax::Expr;
use indexmap::IndexMap;
use std::path::PathBuf;

/// An instance of an entry, by position in the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId {
    pub entry: usize,
    pub instance: usize,
}

pub(crate) enum Definition<'a> {
    Body(&'a Expr, &'a Unit),
    /// It computes in the wider type of this instance.
    Promoted(InstanceId),
    /// It is a primitive that only hardware can do.
    Effect,
}

#[derive(Debug, Default)]
pub struct Catalog {
    /// The float formats: OpenCL's, and those that the specs add.
    pub formats: Vec<Scalar>,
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
    /// One beside each lock file.
    pub tunings: Vec<Tuning>,
    pub kernels: Vec<Kernel>,
    /// No builtin that takes or gives a double is selected.
    pub(crate) omits_doubles: bool,
    /// Those of the specs, until there are targets to check them on.
    pub(crate) unchecked_kernels: Vec<(KernelSource, Bindings)>,
    pub overrides: Vec<Override>,
    pub(crate) abis: Vec<LibraryAbi>,
    chosen_abi: Option<usize>,
    /// What has been put before each public name, and is not in the keys of `builtins`.
    pub(crate) prefix: String,
    /// The specs, sources, lock files and tuning files that came from disk.
    pub files_read: Vec<PathBuf>,
}

impl Catalog {
    pub fn get(&self, id: InstanceId) -> (&Entry, &Instance) {
        let entry = &self.entries[id.entry];
        (entry, &entry.instances[id.instance])
    }

    /// The instance of the same entry that differs only in having this `T`.
    pub(crate) fn retyped(&self, id: InstanceId, ty: Scalar) -> Option<InstanceId> {
        let (entry, instance) = self.get(id);
        instance.retyped(ty, &entry.instances).map(|instance| InstanceId { instance, ..id })
    }

    /// Where the code of an instance comes from on a variant.
    pub(crate) fn definition(&self, id: InstanceId, variant: Variant) -> Result<Definition<'_>> {
        let (entry, instance) = self.get(id);
        let narrow = instance.bindings.ty().filter(|ty| ty.is_narrow() && !entry.kind.is_primitive());
        Ok(match (self.override_of(id, variant), narrow.filter(|_| entry.half == Half::Promoted), &entry.body) {
            (Some(other), ..) => Definition::Body(&other.body, &other.unit),
            (_, Some(ty), _) => Definition::Promoted(self.retyped(id, ty.promoted()).ok_or_else(|| {
                entry.key.span.error(format!("`half = \"promoted\"` needs `{}` among the types", ty.promoted()))
            })?),
            (.., Some(body)) => Definition::Body(body, &entry.unit),
            _ if let Some(error) = entry.source.as_ref().and_then(|it| it.unread.clone()) => return Err(error),
            (.., None) => Definition::Effect,
        })
    }

    /// Whether a builtin or a helper has this name.
    pub(crate) fn defines(&self, name: &str) -> bool {
        self.builtins.contains_key(name) || self.helper_names.contains_key(name)
    }

    /// The instances that share their public name with this one, itself included.
    pub(crate) fn namesakes(&self, id: InstanceId) -> &[InstanceId] {
        &self.builtins[&self.get(id).1.name.at(1)[self.prefix.len()..]]
    }
}
