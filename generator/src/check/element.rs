//! Finds the type of a kernel's body.

use super::body::{Checker, result_span};
use super::{Header, Specialiser};
use crate::constant::{Bindings, Declared};
use crate::diagnostic::Result;
use crate::ir::Role;
use crate::kernel::KernelSource;
use crate::types::{Scalar, Tier};

impl<'a> Specialiser<'a> {
    /// A number without a type takes that of the first input that can hold it, or else one of 64 bits.
    pub fn element_type(&mut self, kernel: &'a KernelSource, bindings: &Bindings) -> Result<Scalar> {
        let header = Header {
            name: kernel.name.clone(),
            bindings: bindings.clone(),
            params: kernel.params().into_iter().map(|(name, ty)| (name, Declared::One(ty.into()))).collect(),
            result: Declared::Tuple(Vec::new()),
            unit: &kernel.unit,
            tier: Tier::default(),
            role: Role::Helper,
            is_loose: false,
        };
        let mut checker = Checker::new(self, &header);
        let (val, at) = (checker.expr(&kernel.body)?, result_span(&kernel.body));
        if checker.traits.whole || checker.builder.values.iter().any(|it| !it.ty.is_scalar()) {
            return Err(at.error("the body of a kernel describes one element, so it has no vectors and no effects"));
        } else if let Some(ty) = kernel.value.or(checker.type_of(&val).map(|ty| ty.scalar)) {
            return checker.coerce(&val, ty, at).map(|_| ty);
        }
        let mut candidates = kernel.inputs.iter().map(|it| it.1).chain([Scalar::I64, Scalar::F64]);
        candidates
            .find(|&ty| checker.coerce(&val, ty, at).is_ok())
            .ok_or_else(|| checker.mismatch("a number", &val, at))
    }
}
