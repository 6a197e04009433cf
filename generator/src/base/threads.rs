//! Runs the recursive phases on stacks of a known size, and on all cores.

use super::diagnostic::{Error, Result};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::sync::LazyLock;

/// At least twice what anything within the limits takes. A build script's code is not optimised, and takes more.
const STACK_BYTES: usize = if matches!(env!("LANESMITH_OPT_LEVEL").as_bytes(), b"0") { 32 << 20 } else { 12 << 20 };

static POOL: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build());

fn no_thread(cause: impl ToString) -> Error {
    Error::new(format!("cannot start a thread: {}", cause.to_string()))
        .help("raise the limit on memory or on processes: `ulimit -a`")
}

pub fn with_deep_stack<T: Send>(phase: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = POOL.as_ref().map_err(no_thread)?;
    if pool.current_thread_index().is_some() {
        return phase();
    }
    // A worker of the caller's own pool would take on other work while it waits, and it may hold a lock.
    std::thread::scope(|scope| {
        let waiter = std::thread::Builder::new().spawn_scoped(scope, || pool.install(phase)).map_err(no_thread)?;
        waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn in_parallel<I: Sync, T: Send>(items: &[I], phase: impl Fn(&I) -> T + Sync) -> Result<Vec<T>> {
    with_deep_stack(|| Ok(items.par_iter().map(&phase).collect()))
}
