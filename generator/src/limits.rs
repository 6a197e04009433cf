//! How large an input may be. Past a limit it is refused, before it costs time or stack.

pub const FILE_BYTES: u64 = 4 << 20;
pub const TOKENS_PER_BODY: usize = 10_000;
/// Depth of one expression.
pub const NESTING: usize = 200;
/// Depth of calls, inlined or not.
pub const CALL_DEPTH: usize = 64;
/// Expressions checked for one function, after unrolling and inlining.
pub const STEPS_PER_FUNCTION: usize = 500_000;
pub const UNROLLING: i128 = 256;
pub const LOOP_BOUND: i128 = 1 << 24;
pub const TABLE_ENTRIES: i128 = 1024;
pub const DEGREE: i128 = 40;
/// Combinations of types and other parameters in one entry.
pub const INSTANCES_PER_ENTRY: usize = 20_000;

/// Runs a recursive phase on a stack that is deep enough for anything within the limits.
pub(crate) fn with_deep_stack<T: Send>(phase: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(512 << 20).spawn_scoped(scope, phase);
        let outcome = thread.expect("the system starts a thread").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs a phase for each item at once, each on a deep stack.
pub(crate) fn in_parallel<I: Sync, T: Send>(items: &[I], phase: impl Fn(&I) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| with_deep_stack(|| phase(item)))).collect();
        threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
