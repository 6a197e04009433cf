//! How large an input may be. Past a limit it is refused, before it costs time or stack.

pub const FILE_BYTES: u64 = 4 << 20;
/// A program writes it, and one table of polynomials may take a megabyte.
pub const LOCK_BYTES: u64 = 32 << 20;
pub const TOKENS_PER_BODY: usize = 10_000;
/// Depth of one expression.
pub const NESTING: usize = 200;
/// Depth of calls, inlined or not.
pub const CALL_DEPTH: usize = 64;
/// Depth of an expression with those of the functions that it calls, which the checker's stack must hold.
pub const CHECKER_DEPTH: usize = 1_000;
/// Expressions checked for one function and those that it calls, and its operations after unrolling and inlining.
pub const STEPS_PER_FUNCTION: usize = 500_000;
/// Its operations, with those of a function that is not inlined counted at each call.
pub const STEPS_WITH_CALLS: usize = 20_000_000;
pub const UNROLLING: i128 = 256;
pub const LOOP_BOUND: i128 = 1 << 24;
pub const TABLE_ENTRIES: i128 = 1024;
pub const DEGREE: i128 = 40;
/// Combinations of types and other parameters in one entry.
pub const INSTANCES_PER_ENTRY: usize = 20_000;
pub const INSTANCES: usize = 100_000;
/// Named formulas, one inside the other.
pub const NAMED_FORMULAS: usize = 4;
/// The elements in a block of a builtin. `verify` has so many behind each pointer.
pub const BLOCK: usize = 64;
