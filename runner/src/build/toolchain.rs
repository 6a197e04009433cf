//! Finds the compilers, and runs them.

use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const OLDEST_LLVM: u32 = 19;
const LLVM_TOOLS: [&str; 5] = ["clang", "llvm-link", "opt", "llc", "ld.lld"];

/// clang, LLVM's tools and lld, all of one installation.
pub struct Llvm {
    folder: PathBuf,
    pub(crate) major: u32,
    pub version: String,
}

pub struct Rustc {
    pub(super) path: PathBuf,
    pub version: String,
}

/// This machine's own C compiler.
pub struct Cc {
    pub(super) path: PathBuf,
    pub version: String,
}

impl Cc {
    /// `$CC`, or else `cc`.
    pub fn find() -> Result<&'static Self> {
        static FOUND: LazyLock<Result<Cc>> = LazyLock::new(|| {
            let path = which::which(std::env::var_os("CC").unwrap_or("cc".into())).context("no cc is on the path")?;
            let about = run(Command::new(&path).arg("--version"), &std::env::temp_dir())?;
            Ok(Cc { version: about.lines().next().unwrap_or_default().into(), path })
        });
        FOUND.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}

/// NVIDIA's assembler.
#[derive(Debug)]
pub struct Ptxas {
    pub(super) path: PathBuf,
    /// Its `--help`, which names the chips that it knows.
    help: String,
}

impl Ptxas {
    /// The one on the path, if it knows this chip.
    pub fn for_chip(chip: &str) -> Option<&'static Self> {
        static FOUND: LazyLock<Option<Ptxas>> = LazyLock::new(|| {
            let path = which::which("ptxas").ok()?;
            Some(Ptxas { help: run(Command::new(&path).arg("--help"), &std::env::temp_dir()).ok()?, path })
        });
        FOUND.as_ref().filter(|it| it.help.contains(&format!("'{chip}'")))
    }
}

/// Runs a command in a folder, and gives what it printed.
pub(crate) fn run(command: &mut Command, folder: &Path) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.current_dir(folder).output().with_context(|| format!("cannot run {name}"))?;
    let complaint = Vec::from_iter(String::from_utf8_lossy(&output.stderr).lines().take(40)).join("\n");
    ensure!(output.status.success(), "{name} failed ({}):\n{complaint}", output.status);
    // llc only warns, and writes code for another processor.
    let is_misled = name.contains("llc") && complaint.contains("is not a recognized processor");
    ensure!(!is_misled, "{name} does not know the processor:\n{}", complaint.lines().next().unwrap_or_default());
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// A tool of an older LLVM, which distributions install under a name that ends in its version.
pub(super) fn older_tool(name: &str, major: u32) -> Result<Command> {
    let path = which::which(format!("{name}-{major}")).with_context(|| {
        format!("only LLVM {major} writes bitcode that it can read, and no {name}-{major} is on the path: install llvm-{major}")
    });
    path.map(Command::new)
}

impl Llvm {
    /// The one in `$LANESMITH_LLVM` if that is set, or else the newest on the path.
    pub fn find() -> Result<&'static Self> {
        static FOUND: LazyLock<Result<Llvm>> = LazyLock::new(|| {
            if let Some(folder) = std::env::var_os("LANESMITH_LLVM") {
                return Llvm::in_folder(folder.into()).with_context(|| {
                    format!("LANESMITH_LLVM names no usable LLVM (set it to the folder of the tools of LLVM {OLDEST_LLVM} or newer)")
                });
            }
            // Distributions link versioned names to a folder that has the plain ones.
            let names = (OLDEST_LLVM..40).rev().map(|version| format!("clang-{version}")).chain(["clang".into()]);
            let folders =
                names.filter_map(|name| Some(which::which(name).ok()?.canonicalize().ok()?.parent()?.to_owned()));
            let mut candidates = folders.map(Llvm::in_folder);
            let first = candidates.next().unwrap_or_else(|| Err(anyhow!("no clang is on the path")));
            let found = first.or_else(|error| candidates.find_map(Result::ok).ok_or(error));
            found.with_context(|| {
                format!("install clang, llvm and lld {OLDEST_LLVM} or newer, or set LANESMITH_LLVM to their folder")
            })
        });
        FOUND.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn in_folder(folder: PathBuf) -> Result<Self> {
        if let Some(missing) = LLVM_TOOLS.iter().find(|tool| !folder.join(tool).exists()) {
            anyhow::bail!("{} has no {missing}", folder.display());
        }
        let folder = std::path::absolute(folder)?;
        let version = run(Command::new(folder.join("clang")).arg("-dumpversion"), &folder)?;
        let major = version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0);
        ensure!(major >= OLDEST_LLVM, "{} has LLVM {version}, which is too old", folder.display());
        Ok(Self { folder, major, version })
    }

    pub fn tool(&self, name: &str) -> Command {
        Command::new(self.folder.join(name))
    }
}

impl Rustc {
    /// Says why it cannot compile for a target, if it cannot.
    pub fn check_target(&self, triple: &str) -> Result<()> {
        let mut command = Command::new(&self.path);
        let folder = run(command.args(["--print", "target-libdir", "--target", triple]), &std::env::temp_dir())?;
        ensure!(Path::new(&folder).exists(), "rustc lacks its target: run `rustup target add {triple}`");
        Ok(())
    }

    pub fn find() -> Result<&'static Self> {
        static FOUND: LazyLock<Result<Rustc>> = LazyLock::new(|| {
            let path =
                which::which(std::env::var_os("RUSTC").unwrap_or("rustc".into())).context("no rustc is on the path")?;
            Ok(Rustc { version: run(Command::new(&path).arg("--version"), &std::env::temp_dir())?, path })
        });
        FOUND.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}
