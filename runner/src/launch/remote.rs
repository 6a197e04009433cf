//! Runs code that this processor cannot, through a target's runner: an emulator, or a script that reaches a board.

use crate::Compiled;
use crate::build::{Binary, Recipe, Step, flags};
use anyhow::{Context, Result, bail};
use bytemuck::{cast_slice, cast_slice_mut};
use lanesmith::target::{Runner, Variant};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

/// The processes that wait for another call, the most recent last.
static IDLE: Mutex<Vec<Server>> = Mutex::new(Vec::new());
const MOST_IDLE: usize = 32;

/// The runner that a variant needs on this machine, if it has one.
pub fn runner(variant: Variant<'_>) -> Option<&Runner> {
    variant.target.file.runner.as_ref().filter(|_| crate::host::check(variant).is_err())
}

/// Says why a runner cannot be started, if it cannot.
pub fn check(runner: &Runner) -> Result<()> {
    let program = runner.command.first().context("its runner's command is empty")?;
    which::which(program)
        .map(drop)
        .with_context(|| format!("its runner `{program}` is not installed; --runner names another"))
}

/// The target of rustc whose programs a variant's runner takes.
pub fn rust_triple(variant: Variant<'_>) -> Result<&str> {
    let triple = variant.table.rust.as_ref().and_then(|it| it.triple.as_deref());
    triple.context("its `rust` table names no `triple` to compile for")
}

impl Recipe {
    /// The object file as an executable that serves calls of these functions. It links no library.
    pub fn remote_program(self, variant: Variant, runner: &Runner, functions: &[String]) -> Self {
        let declarations: String = functions.iter().map(|name| format!("void {name}(const word *, word);\n")).collect();
        let table =
            format!("{declarations}void (*const functions[])(const word *, word) = {{{}}};\n", functions.join(", "));
        let server = Self::source("remote.c", [include_str!("remote.c"), &runner.system, &table].concat());
        let flags = flags(&format!("-target {} -O1 -ffreestanding -fno-stack-protector", variant.triple()));
        Self::of(Step::Link(Binary::Executable(variant.into())), [server.then(Step::CompileC { flags }), self])
    }

    /// The same of one Rust file.
    pub fn remote_rust_program(text: &str, variant: Variant, functions: &[String]) -> Result<Self> {
        let table = format!("const FUNCTIONS: &[Function] = &[{}];\n", functions.join(", "));
        let feature = variant.table.rust.as_ref().and_then(|it| it.baseline.clone());
        let compile = Step::CrossCompileRust { triple: rust_triple(variant)?.into(), feature };
        Ok(Self::source("program.rs", [text, include_str!("remote_server.rs"), &table].concat()).then(compile))
    }
}

/// Such an executable, and the command that starts it.
pub struct Program {
    command: Vec<String>,
    path: Compiled,
    functions: Vec<String>,
}

/// A process, with the command line that started it.
struct Server(Vec<OsString>, Child);

impl Drop for Server {
    fn drop(&mut self) {
        // The end of its input ends it.
        drop(self.1.wait());
    }
}

impl Program {
    pub fn new(runner: &Runner, path: Compiled, functions: Vec<String>) -> Result<Self> {
        let mode = std::fs::metadata(&path)?.permissions().mode();
        if mode & 0o100 == 0 {
            std::fs::set_permissions(&path, std::fs::Permissions::from_mode(mode | 0o111))
                .with_context(|| format!("cannot make {} executable", path.display()))?;
        }
        Ok(Self { command: runner.command.clone(), path, functions })
    }

    fn server(&self) -> Result<Server> {
        let line = Vec::from_iter(self.command.iter().map(OsString::from).chain([self.path.as_os_str().into()]));
        let mut idle = IDLE.lock().expect("nothing panics with the lock");
        if let Some(at) = idle.iter().position(|server| server.0 == line) {
            return Ok(idle.remove(at));
        }
        let program = self.command.first().context("the runner's command is empty")?;
        let child = Command::new(program).args(&line[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Ok(Server(line, child.with_context(|| format!("cannot run {program}"))?))
    }

    pub fn call(&self, name: &str, buffers: &mut [Vec<u64>], count: usize) -> Result<()> {
        let function = self.functions.iter().position(|it| it == name).context("the program lacks the function")?;
        let header = [function, count, buffers.len()].into_iter().chain(buffers.iter().map(Vec::len));
        let request = Vec::from_iter(header.map(|it| it as u64).chain(buffers.iter().flatten().copied()));
        let mut server = self.server()?;
        let (input, output) = server.1.stdin.as_mut().zip(server.1.stdout.as_mut()).expect("both are pipes");
        let replied = input.write_all(cast_slice(&request));
        if replied.and_then(|()| buffers.iter_mut().try_for_each(|it| output.read_exact(cast_slice_mut(it)))).is_err() {
            let (command, status) = (self.command.join(" "), server.1.wait()?);
            bail!("`{command} {}` ended without an answer ({status})", self.path.display());
        }
        let mut idle = IDLE.lock().expect("nothing panics with the lock");
        idle.push(server);
        let excess = idle.len().saturating_sub(MOST_IDLE);
        idle.drain(..excess);
        Ok(())
    }
}
