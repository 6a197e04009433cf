//! Runs kernels through an installed OpenCL driver.
//!
//! The driver is loaded by a worker, which is this program started with [`WORKER_COMMAND`]. So a driver that crashes
//! or hangs fails one launch, and Mesa, which reads its library once, can be given another for each program.

mod protocol;
mod worker;

pub use protocol::{Code, Device, NdRange};
pub use worker::serve;

use crate::build::{Binary, Format, Recipe, Step, flags};
use crate::{Compiled, Crash, Store};
use anyhow::{Context, Result, anyhow};
use lanesmith::target::{Driver, Target};
use protocol::{Launch, Request, receive, send};
use serde::de::DeserializeOwned;
use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

/// The program must call [`serve`] when this is its only argument.
pub const WORKER_COMMAND: &str = "opencl-worker";
/// For one request, which may have to compile.
const PATIENCE: Duration = Duration::from_secs(300);
/// Each has a context on the GPU, which takes much of its memory.
const MOST_SHARED_WORKERS: usize = 12;

/// A file that the driver reads in place of its libclc.
#[derive(Clone)]
pub struct Replacement {
    preload: Compiled,
    name: String,
    library: Compiled,
}

impl Replacement {
    pub fn new(target: &Target, library: Compiled, store: &Store) -> Result<Self> {
        let name = target.file.libclc_file.as_ref().context("the target has no `libclc_file` to replace")?;
        let recipe = Recipe::source("redirect.c", include_str!("redirect.c"))
            .then(Step::CompileC { flags: flags("-O1 -fPIC") })
            .then(Step::Link(Binary::Preloaded));
        Ok(Self { preload: store.get(&recipe)?, name: name.get_ref().clone(), library })
    }

    /// Mesa offers no device without a library, and its own may be missing.
    pub fn empty(target: &Target, store: &Store) -> Result<Self> {
        let machine = target.variants().next().context("the target has no variant")?.into();
        let recipe = Recipe::source("empty.ll", "define spir_func void @nothing() { ret void }\n")
            .then(Step::Codegen { machine, to: Format::Spirv });
        Self::new(target, store.get(&recipe)?, store)
    }
}

/// It starts when it is first asked, and again after it has died.
#[derive(Default)]
struct Worker {
    replacement: Option<Replacement>,
    running: Option<(Child, UnixStream)>,
}

impl Worker {
    fn start(&self) -> Result<(Child, UnixStream)> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(WORKER_COMMAND).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        if let Some(Replacement { preload, name, library }) = &self.replacement {
            command
                .env("LD_PRELOAD", &**preload)
                .env("LANESMITH_REPLACED", name)
                .env("LANESMITH_REPLACEMENT", &**library);
            // Mesa keys its compiled kernels by their source alone.
            command.env("MESA_SHADER_CACHE_DISABLE", "true");
        }
        Ok((command.spawn().context("cannot start the OpenCL worker")?, socket))
    }

    /// The error is a [`Crash`] if the driver failed.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let (mut child, mut socket) = self.running.take().map_or_else(|| self.start(), Ok)?;
        match send(&mut socket, request).and_then(|()| receive::<Result<T, String>>(&mut socket)) {
            Ok(answer) => {
                self.running = Some((child, socket));
                Ok(answer.map_err(Crash)?)
            }
            Err(error)
                if error.downcast_ref().is_some_and(|it: &std::io::Error| it.kind() == ErrorKind::WouldBlock) =>
            {
                child.kill().and_then(|()| child.wait())?;
                Err(Crash(format!("the driver did not return in {} s", PATIENCE.as_secs())).into())
            }
            Err(_) => Err(Crash(format!("the driver crashed with {}", child.wait()?)).into()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.running.take() {
            drop(child.kill().and_then(|()| child.wait()));
        }
    }
}

impl Device {
    /// The first device of a driver, or why there is none.
    pub fn find(driver: Driver, replacement: Option<Replacement>) -> Result<Self> {
        let (platform, hint) = match driver {
            Driver::Nvidia => ("NVIDIA CUDA", ""),
            Driver::Amd => ("AMD Accelerated Parallel Processing", ""),
            Driver::Mesa => ("rusticl", "; RUSTICL_ENABLE chooses among Mesa's"),
        };
        let devices: Vec<Self> = Worker { replacement, running: None }.ask(&Request::Devices)?;
        let found = devices.into_iter().find(|device| device.platform == platform);
        found.ok_or_else(|| anyhow!("the OpenCL platform `{platform}` is not installed or has no device{hint}"))
    }
}

/// A device, and the worker that keeps what has been built for it.
pub struct Queue {
    device: usize,
    worker: Arc<Mutex<Worker>>,
}

impl Queue {
    /// Queues that replace no library take turns among a few workers for each device.
    pub fn new(device: &Device, replacement: Option<Replacement>) -> Self {
        type Pool = [Arc<Mutex<Worker>>; MOST_SHARED_WORKERS];
        static POOLS: LazyLock<Mutex<std::collections::HashMap<usize, Pool>>> = LazyLock::new(Mutex::default);
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let worker = if replacement.is_some() {
            Arc::new(Mutex::new(Worker { replacement, running: None }))
        } else {
            let turn = TURN.fetch_add(1, Ordering::Relaxed) % rayon::current_num_threads().min(MOST_SHARED_WORKERS);
            POOLS.lock().expect("nothing panics with the lock").entry(device.index).or_default()[turn].clone()
        };
        Self { device: device.index, worker }
    }

    fn run(&self, code: &Code, launch: Option<Launch>) -> Result<Vec<Vec<u64>>> {
        let request = Request::Run { device: self.device, code: code.clone(), launch };
        self.worker.lock().expect("nothing panics with the lock").ask(&request)
    }

    /// Builds the code ahead of its first launch.
    pub fn build(&self, code: &Code) -> Result<()> {
        self.run(code, None).map(drop)
    }

    /// Runs a kernel that takes copies of the buffers and then a number. Those from `first_output` on are copied back.
    pub fn launch(
        &self,
        (code, kernel): (&Code, &str),
        range: NdRange,
        buffers: &mut Vec<Vec<u64>>,
        first_output: usize,
        number: usize,
    ) -> Result<()> {
        let launch =
            Launch { kernel: kernel.into(), range, buffers: buffers.clone(), first_output, number: number as u64 };
        let outputs = self.run(code, Some(launch))?;
        buffers.splice(first_output.., outputs);
        Ok(())
    }
}
