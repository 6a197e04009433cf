//! Lives within `ulimit -v`, as clusters set it. That counts what is reserved, and allocators and threads reserve much.

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};
use std::env;
use std::os::unix::process::CommandExt;

/// What one worker may reserve: its stack, those of the generator's threads under it, and its share of the heap.
const BYTES_PER_WORKER: u64 = 256 << 20;
/// By default mimalloc reserves a gibibyte at a time, the first before `main`.
const MIMALLOC_STEP: &str = "MIMALLOC_ARENA_RESERVE";

/// Under a limit, starts the program again with the settings that the allocators and rayon read from the environment.
pub fn fit_into_limit() -> Result<()> {
    let Some(limit) = getrlimit(Resource::As).current.filter(|_| env::var_os(MIMALLOC_STEP).is_none()) else {
        return Ok(());
    };
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|it| it.parse().ok()).filter(|&count| count > 0);
    let wanted = asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let workers = wanted.min((limit / BYTES_PER_WORKER).max(1) as usize);
    let mut again = std::process::Command::new(env::current_exe()?);
    again.args(env::args_os().skip(1)).env(MIMALLOC_STEP, "32MiB").env("RAYON_NUM_THREADS", workers.to_string());
    // MPFR uses glibc's allocator, which reserves 64 MiB for each arena.
    Err(again.env("MALLOC_ARENA_MAX", workers.div_ceil(2).to_string()).exec()).context("cannot start again")
}
