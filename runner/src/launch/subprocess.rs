//! Runs compiled code in a process of its own, so that this one outlives a crash or an endless loop.

use anyhow::Result;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{io, ptr, slice};

/// Processor time for one call, which is of a hundred thousand cases at most.
const PATIENCE_SECONDS: libc::rlim_t = 10;

/// How the code that was run failed to give a result.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Crash(pub(crate) String);

impl From<ExitStatus> for Crash {
    fn from(status: ExitStatus) -> Self {
        Self(match status.signal() {
            Some(libc::SIGXCPU) => format!("did not return in {PATIENCE_SECONDS} s"),
            _ => format!("crashed with {status}"),
        })
    }
}

/// Words that a child shares with its parent.
struct Shared(*mut u64, usize);

impl Shared {
    fn new(words: &[u64]) -> io::Result<Self> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: this maps new memory, and fills no more of it than there is.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), 8 * words.len() + 8, access, kind, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            ptr::copy_nonoverlapping(words.as_ptr(), start.cast(), words.len());
            Ok(Self(start.cast(), words.len()))
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: `new` mapped just this.
        unsafe { libc::munmap(self.0.cast(), 8 * self.1 + 8) };
    }
}

/// Calls `function` with the addresses of the buffers. They have what it wrote even if the error is a [`Crash`].
///
/// # Safety
/// The function must take no lock and allocate nothing: other threads are gone in the child.
pub(crate) unsafe fn run(buffers: &mut [Vec<u64>], function: impl FnOnce(&[*mut u64])) -> Result<()> {
    let shared = buffers.iter().map(|buffer| Shared::new(buffer)).collect::<io::Result<Vec<_>>>()?;
    let addresses: Vec<_> = shared.iter().map(|it| it.0).collect();
    let mut status = 0;
    // SAFETY: the child makes only system calls and that one call, and ends without unwinding.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::setrlimit(
                libc::RLIMIT_CPU,
                &libc::rlimit { rlim_cur: PATIENCE_SECONDS, rlim_max: PATIENCE_SECONDS + 1 },
            );
            // Rust's own handlers would print.
            libc::signal(libc::SIGSEGV, libc::SIG_DFL);
            libc::signal(libc::SIGBUS, libc::SIG_DFL);
            function(&addresses);
            libc::_exit(0);
        } else if child < 0 || libc::waitpid(child, &mut status, 0) < 0 {
            return Err(io::Error::last_os_error().into());
        }
        buffers
            .iter_mut()
            .zip(&shared)
            .for_each(|(buffer, it)| buffer.copy_from_slice(slice::from_raw_parts(it.0, it.1)));
    }
    if status == 0 { Ok(()) } else { Err(Crash::from(ExitStatus::from_raw(status)).into()) }
}
