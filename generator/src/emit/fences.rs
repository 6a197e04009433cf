//! Decides which values pass through an arithmetic fence, which costs no instruction and hides where they come from.
//!
//! Told to contract, a back end fuses any product with a sum that takes it, even across inlined calls. An operation
//! that is a target's instruction is opaque already, so only those that the language itself spells need this.

use crate::base::types::{Scalar, Type};
use crate::ir::Library;
use crate::ir::{Code, Core, FunctionId, Value};

/// A compiler for a target with this capability makes a minimum or a maximum of a comparison and a selection, and
/// that instruction gives a NaN for a signalling one.
const QUIETING_MIN_MAX: &str = "quieting_min_max";

/// Whether the result of an operation is a product, or could be rewritten as one: `x / 2` and `x + x`.
pub fn follows(op: Core, code: &Code, args: &[Value]) -> bool {
    code[args[0]].ty.scalar.is_float() && (matches!(op, Core::Mul | Core::Div) || op == Core::Add && args[0] == args[1])
}

/// Whether the second arm of a selection between values of this type is fenced.
pub fn in_selection(library: &Library, ty: Scalar) -> bool {
    library.variant.has(QUIETING_MIN_MAX) && has_arithmetic(library, ty)
}

/// Whether a public overload fences an argument of this type, which may be a product of the caller's.
pub fn on_argument(library: &Library, function: FunctionId, ty: Type) -> bool {
    let adds = |id| {
        let callee = &library.program[id];
        matches!(callee.native(), Some(Core::Add | Core::Sub)) && callee.results[0].scalar.is_float()
    };
    ty.pointer.is_none()
        && has_arithmetic(library, ty.scalar)
        && library.program.reachable([function]).into_iter().any(adds)
}

fn has_arithmetic(library: &Library, ty: Scalar) -> bool {
    ty.is_float() && (ty != Scalar::F16 || library.variant.has("half"))
}
