//! Holds the floats of a format that a language or a device lacks in unsigned integers.
//!
//! Their arithmetic is done in other types already, so what is left only moves their bits.

use crate::base::Language;
use crate::ir::{Body, Library};

pub fn run(library: &mut Library) {
    if !library.language.is_some_and(Language::is_for_kernels) {
        return;
    }
    for function in &mut library.program.functions {
        let values = if let Body::Code(code) = &mut function.body { &mut code.values[..] } else { &mut [] };
        let params = function.params.iter_mut().map(|(_, ty)| ty);
        for ty in params.chain(&mut function.results).chain(values.iter_mut().map(|it| &mut it.ty)) {
            ty.scalar = library.variant.stored(ty.scalar);
        }
    }
}
