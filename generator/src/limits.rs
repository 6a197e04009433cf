//! How large an input may be. Past a limit it is refused, before it costs time or stack.

use std::sync::atomic::{AtomicUsize, Ordering};

pub const FILE_BYTES: u64 = 4 << 20;
pub const TOKENS_PER_BODY: usize = 10_000;
/// Depth of one expression.
pub const NESTING: usize = 200;
/// Depth of calls, inlined or not.
pub const CALL_DEPTH: usize = 64;
/// Expressions checked for one function and those that it calls, and its operations after unrolling and inlining.
pub const STEPS_PER_FUNCTION: usize = 500_000;
pub const UNROLLING: i128 = 256;
pub const LOOP_BOUND: i128 = 1 << 24;
pub const TABLE_ENTRIES: i128 = 1024;
pub const DEGREE: i128 = 40;
/// Combinations of types and other parameters in one entry.
pub const INSTANCES_PER_ENTRY: usize = 20_000;
pub const INSTANCES: usize = 100_000;

/// Runs a recursive phase on a stack that is deep enough for anything within the limits.
pub(crate) fn with_deep_stack<T: Send>(phase: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(512 << 20).spawn_scoped(scope, phase);
        let outcome = thread.expect("the system starts a thread").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs the second phase on a deep stack of its own while the first runs here.
pub(crate) fn side_by_side<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| with_deep_stack(second));
        (first(), thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Runs a phase for each item on all cores, each on a deep stack.
pub(crate) fn in_parallel<I: Sync, T: Send>(items: &[I], phase: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let (next, cores) = (AtomicUsize::new(0), std::thread::available_parallelism().map_or(1, usize::from));
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < items.len());
    let work = || with_deep_stack(|| Vec::from_iter(std::iter::from_fn(take).map(|at| (at, phase(&items[at])))));
    let mut done: Vec<_> = std::thread::scope(|scope| {
        // One more than the cores, so that a long item which comes last does not wait.
        let threads: Vec<_> = items.iter().take(cores + 1).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
