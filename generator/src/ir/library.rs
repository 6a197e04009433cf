//! The specialised builtins of one variant, ready for an emitter or the interpreter.

use crate::base::diagnostic::Span;
use crate::base::types::{Scalar, Tier};
use crate::ir::{FunctionId, Program, Role};
use crate::model::project::Project;
use crate::model::spec::{Entry, Instance, InstanceId};
use crate::model::target::Variant;
use std::collections::HashSet;

pub struct Library<'a> {
    pub project: &'a Project,
    pub variant: Variant<'a>,
    pub program: Program,
    pub exports: Vec<Export>,
    /// The operation that tests a condition in all lanes.
    pub any: FunctionId,
    /// The target's rows that went into it.
    pub rows_used: Vec<Span>,
}

/// A builtin for one set of types, in one tier.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub id: InstanceId,
    pub tier: Tier,
    pub function: FunctionId,
}

impl<'a> Library<'a> {
    pub(crate) fn new(
        project: &'a Project,
        variant: Variant<'a>,
        mut program: Program,
        exports: Vec<Export>,
        any: FunctionId,
        rows_used: Vec<Span>,
    ) -> Self {
        // Names are made of words that users choose, so two can meet by chance.
        let (mut full_names, mut overloads) = (HashSet::new(), HashSet::new());
        for id in program.reachable(exports.iter().map(|export| export.function)) {
            let function = &mut program.functions[id.0];
            let is_operation = function.role == Role::Operation;
            let params: Vec<_> = function.params.iter().map(|(_, ty)| *ty).collect();
            while !(full_names.insert((is_operation, function.full_name()))
                && overloads.insert((is_operation, function.name.clone(), params.clone())))
            {
                function.name += "_b";
            }
        }
        Self { project, variant, program, exports, any, rows_used }
    }

    pub fn describe(&self, export: &Export) -> (&'a Entry, &'a Instance) {
        self.project.catalog.get(export.id)
    }

    /// How many lanes of a builtin fill the widest register. Half counts as the float that it computes in.
    pub fn native_width(&self, export: &Export) -> u32 {
        let (_, instance) = self.describe(export);
        let size = |scalar: Scalar| if scalar == Scalar::F16 { 32 } else { scalar.bits() };
        let widest = instance.params.iter().chain(&instance.results).map(|ty| size(ty.scalar)).max().unwrap_or(8);
        self.variant
            .register_bits()
            .filter(|_| !self.program[export.function].traits.whole)
            .map_or(1, |bits| bits / widest)
    }
}
