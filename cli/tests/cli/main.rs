//! The command, used as its users use it.

mod abis;
mod authoring;
mod cache;
mod cases;
mod chips;
mod conformance;
mod decimals;
mod derive;
mod diagnostics;
mod digests;
mod distribution;
mod extending;
mod files;
mod flags;
mod float_formats;
mod foreign;
mod formats;
mod generate;
mod groups;
mod header;
mod interrupted;
mod judged;
mod libclc;
mod logs;
mod modes;
mod names;
mod numbers;
mod profiles;
mod references;
mod rounded;
mod run;
mod schemas;
mod scope;
mod small_formats;
mod special;
mod specimens;
mod stages;
mod surroundings;
mod tree;
mod tune;
mod tutorial;
mod vector_abi;
mod vector_header;
mod verdicts;
mod verify;
mod wide;
mod wide_functions;
mod without_doubles;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lanesmith");

/// An empty folder to run in.
struct Sandbox(TempDir);

struct Ran {
    status: i32,
    /// Standard output, then standard error.
    text: String,
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Each file under a folder.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let inside = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    inside
        .flat_map(
            |path| if path.is_dir() { contents(&path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() },
        )
        .collect()
}

impl Sandbox {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a copy of the standard specs and targets, for `--root .`.
    fn with_root() -> Self {
        Self::copy_of(&["specs", "targets"])
    }

    /// With copies of these paths of the checkout.
    fn copy_of(paths: &[&str]) -> Self {
        let (sandbox, mut copy) = (Self::new(), Command::new("cp"));
        copy.arg("-r").args(paths.iter().map(|path| checkout().join(path)));
        sandbox.tool(copy, ".");
        sandbox
    }

    fn with(name: &str, text: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, text);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no `{old}`");
        self.write(name, text.replacen(old, new, 1))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("LANESMITH_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).current_dir(self.path(""));
        command
    }

    fn run_with(&self, args: &str, environment: &[(&str, &str)]) -> Ran {
        self.run_in("", args, environment)
    }

    fn run_in(&self, folder: &str, args: &str, environment: &[(&str, &str)]) -> Ran {
        let mut command = self.command(PROGRAM);
        command.envs(environment.iter().copied()).args(shlex::split(args).unwrap());
        let output = command.current_dir(self.path(folder)).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        // A busy machine may add lines of progress.
        let text = text.split_inclusive('\n').filter(|line| !line.starts_with("still ")).collect();
        Ran { status: output.status.code().unwrap(), text }
    }

    /// Runs another program, which must succeed without a warning, and gives what it printed.
    #[track_caller]
    fn tool(&self, mut program: Command, args: &str) -> String {
        let output = program.args(shlex::split(args).unwrap()).current_dir(self.path("")).output();
        let output = output.unwrap_or_else(|cause| panic!("{program:?}: {cause}; `make setup` installs it"));
        let (text, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success() && complaint.is_empty(), "{program:?}\n{text}{complaint}");
        text.into()
    }

    #[track_caller]
    fn llvm(&self, name: &str, args: &str) -> String {
        self.tool(lanesmith_runner::Llvm::find().unwrap().tool(name), args)
    }

    /// Runs the command, checks its exit status, and gives what it printed.
    #[track_caller]
    fn run(&self, status: i32, args: &str) -> String {
        let ran = self.run_with(args, &[]);
        assert_eq!(ran.status, status, "lanesmith {args}\n{}", ran.text);
        ran.text
    }
}

/// With the builtin `mine` in mine.toml. `rest` is more keys of its entry.
fn spec(signature: &str, reference: &str, rest: &str, body: &str) -> Sandbox {
    let entry = format!("signature = '{signature}'\nreference = '{reference}'\n{rest}\nbody = '''{body}'''\n");
    Sandbox::with("mine.toml", format!("[builtin.mine]\n{entry}"))
}

fn number_after(text: &str, key: &str) -> Option<u64> {
    text.split_once(key)?.1.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The lines that start so.
fn lines<'t>(text: &'t str, start: &str) -> Vec<&'t str> {
    text.lines().filter(|line| line.starts_with(start)).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
