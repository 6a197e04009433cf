//! The specialised builtins of one variant, ready for an emitter or the interpreter.

use crate::base::{Language, Span, Tier};
use crate::ir::{FunctionId, Program};
use crate::model::{Entry, InFlight, Instance, InstanceId, Project, Variant};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Library<'a> {
    pub project: &'a Project,
    pub variant: Variant<'a>,
    /// The language whose rows apply. With `None`, every operation has its generic meaning.
    pub language: Option<Language>,
    pub program: Program,
    pub exports: Vec<Export>,
    /// The operation that tests a condition in all lanes.
    pub any: FunctionId,
    /// The target's rows that went into it.
    pub rows_used: Vec<Span>,

    /// For the exports whose slices go several registers at a time.
    #[doc(hidden)]
    pub blocks: BTreeMap<(InstanceId, Tier), Blocks>,
}

/// How a loop over slices takes several registers at a time.
#[derive(Clone, Copy, Debug)]
pub struct Blocks {
    pub in_flight: InFlight,
    /// The builtin's own function, or a copy with exits in place of its cold paths.
    pub function: FunctionId,
}

/// A builtin for one set of types, in one tier.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub id: InstanceId,
    pub tier: Tier,
    pub function: FunctionId,
}

impl<'a> Library<'a> {
    pub fn describe(&self, export: &Export) -> (&'a Entry, &'a Instance) {
        self.project.catalog.get(export.id)
    }

    /// How many lanes of a builtin fill the widest register. A narrow float counts as the float that it computes in.
    pub fn native_width(&self, export: &Export) -> u32 {
        let (_, instance) = self.describe(export);
        let widest =
            instance.params.iter().chain(&instance.results).map(|ty| ty.scalar.promoted().bits()).max().unwrap_or(8);
        self.variant
            .register_bits()
            .filter(|_| !self.program[export.function].traits.whole)
            .map_or(1, |bits| bits / widest)
    }
}
