//! Inlines the cold paths, on a target where a call costs registers and stack even if it is never made.

use crate::ir::Library;
use crate::syntax::Inlining;

pub fn run(library: &mut Library) {
    if library.variant.has("costly_calls") {
        let cold = library.program.functions.iter_mut().filter(|it| it.inlining == Inlining::Cold);
        cold.for_each(|function| function.inlining = Inlining::Always);
    }
}
