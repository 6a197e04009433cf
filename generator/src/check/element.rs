//! Finds the type of a kernel's body.

use super::body::{Checker, result_span};
use super::{Header, Specialiser};
use crate::base::{Result, Scalar, Tier};
use crate::ir::Role;
use crate::model::{Bindings, Declared, KernelSource};

impl<'a> Specialiser<'a> {
    /// A number without a type takes that of an input that can hold it, or else one of 64 bits.
    pub fn element_type(&mut self, kernel: &'a KernelSource, bindings: &Bindings) -> Result<Scalar> {
        let header = Header {
            name: kernel.name.clone(),
            bindings: bindings.clone(),
            params: kernel.params().into_iter().map(|(name, ty)| (name, Declared::One(ty.into()))).collect(),
            result: Declared::Tuple(Vec::new()),
            unit: &kernel.unit,
            tier: Tier::default(),
            arithmetic: Default::default(),
            role: Role::Helper,
            tuned: None,
        };
        let mut checker = Checker::new(self, &header);
        let (val, at) = (checker.expr(&kernel.body)?, result_span(&kernel.body));
        if checker.traits.whole || checker.builder.values.iter().any(|it| !it.ty.is_scalar()) {
            return Err(at.error("the body of a kernel describes one element, so it has no vectors and no effects"));
        } else if let Some(ty) = kernel.value.or(checker.type_of(&val).map(|ty| ty.scalar)) {
            return checker.coerce(&val, ty, at).map(|_| ty);
        }
        let mut inputs = Vec::from_iter(kernel.inputs.iter().map(|it| it.1));
        if !kernel.unit.is_spec() {
            // The order in which arrays are named means nothing.
            inputs
                .sort_by_key(|&ty| std::cmp::Reverse((ty.bits(), ty.is_float(), ty.is_signed(), !ty.is_stored(), ty)));
        }
        let holds = |&ty: &Scalar| {
            checker.has_truncated = false;
            checker.coerce(&val, ty, at).is_ok() && (kernel.unit.is_spec() || !checker.has_truncated)
        };
        let found = inputs.into_iter().chain([Scalar::I64, Scalar::F64]).find(holds);
        match found {
            Some(ty) => Ok(ty),
            None if val.is_untyped_number() => checker.coerce(&val, Scalar::F64, at).map(|_| Scalar::F64),
            None => Err(checker.mismatch("a number", &val, at)),
        }
    }
}
