//! Runs the recursive phases on stacks of a known size, and on all cores.

use crate::base::diagnostic::{Error, Result};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// At least twice what anything within the limits takes. A build script's code is not optimised, and takes more.
const STACK_BYTES: usize = if matches!(env!("LANESMITH_OPT_LEVEL").as_bytes(), b"0") { 32 << 20 } else { 12 << 20 };
/// More would gain little, and their stacks count against a limit on address space.
const MOST_THREADS: usize = 8;

fn spawn<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> Result<ScopedJoinHandle<'s, T>> {
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map_err(|cause| {
        Error::new(format!("cannot start a thread: {cause}"))
            .help("raise the limit on memory or on processes: `ulimit -a`")
    })
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub(crate) fn with_deep_stack<T: Send>(phase: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| join(spawn(scope, phase)?))
}

/// Runs the second phase on a deep stack of its own while the first runs here.
pub(crate) fn side_by_side<A, B: Send>(
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> Result<B> + Send,
) -> (A, Result<B>) {
    std::thread::scope(|scope| {
        let thread = spawn(scope, second);
        (first(), thread.and_then(join))
    })
}

/// Runs a phase for each item, on as many threads with deep stacks as there are cores and as the system gives.
pub(crate) fn in_parallel<I: Sync, T: Send>(items: &[I], phase: impl Fn(&I) -> T + Sync) -> Result<Vec<T>> {
    let (next, cores) = (AtomicUsize::new(0), std::thread::available_parallelism().map_or(1, usize::from));
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < items.len());
    let work = || Vec::from_iter(std::iter::from_fn(take).map(|at| (at, phase(&items[at]))));
    let mut done: Vec<_> = std::thread::scope(|scope| {
        // One more than the cores, so that a long item which comes last does not wait.
        let others = (1..items.len().min(cores + 1).min(MOST_THREADS)).map_while(|_| spawn(scope, work).ok());
        let threads = Vec::from_iter([spawn(scope, work)?].into_iter().chain(others));
        Ok::<_, Error>(threads.into_iter().flat_map(join).collect())
    })?;
    done.sort_by_key(|(at, _)| *at);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
