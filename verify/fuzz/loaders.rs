//! No file makes lanesmith panic: whatever it holds, it is loaded and generated from, or refused.

#![no_main]

use lanesmith::emit::tree::{Selection, folders};
use lanesmith::types::Language;
use lanesmith::{Config, Project, Result, Sources};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use tempfile::TempDir;

/// Of so many files that load, one is generated from too, which takes the standard specs.
const SAMPLE: usize = 61;
const SPEC: &str = r#"
[builtin.fuzzed]
signature = "(x: T, n: i32) -> T"
types     = ["f32"]
source    = "mine.lane"
"#;
const LANE: &str =
    "fn fuzzed<T>(x: T, n: i32) -> T { if x < 1.0 { x + n as T } else { prim::ldexp(prim::fabs(x), n) } }";
const TARGET: &str = r#"
doc = ""
default = "one"
triple = "x86_64-unknown-linux-gnu"
capabilities = ["fma"]
[spaces]
private = { number = 0, mangled = "" }
global = { number = 1, mangled = "U3AS1" }
local = { number = 3, mangled = "U3AS3" }
constant = { number = 4, mangled = "U3AS4" }
[variant.one]
registers = [128]
rust = { module = "one" }
"#;
/// Each file that the input stands in for in turn, and what it holds otherwise.
const FILES: [(&str, &str); 5] =
    [("mine.toml", SPEC), ("mine.lane", LANE), ("mine.lock", ""), ("chip/target.toml", TARGET), ("chip/rows.toml", "")];

/// `bare` is a root with next to nothing, which loads in a hundredth of the time.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    for inside in ["chip", "bare/specs", "bare/targets"] {
        fs::create_dir_all(folder.path().join(inside)).unwrap();
    }
    for (name, text) in FILES.into_iter().chain([("bare/specs/none.toml", "")]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
});

fn generate(folder: &Path, is_sampled: bool) -> Result<()> {
    let sources =
        Sources { specs: vec![folder.join("mine.toml")], targets: vec![folder.join("chip")], ..Default::default() };
    // Only the standard specs have the names that rows, overrides and kernels refer to.
    let lacks_a_name =
        |text: String| ["no operation that", "in the kernel", "override"].iter().any(|it| text.contains(it));
    match Project::open(&Sources { root: Some(folder.join("bare")), ..sources.clone() }) {
        Err(error) if !lacks_a_name(error.to_string()) => return Err(error),
        _ if !is_sampled => return Ok(()),
        _ => {}
    }
    let project = Project::open(&sources)?;
    let (languages, only) = (&[Language::Clc, Language::Llvm, Language::Rust], &["user/*".into()]);
    folders(&project, &Selection { languages, only, variant: Some(project.variant("chip")?), tier: None }).map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (folder, sum) = (FOLDER.path(), bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>());
    for (at, (name, usual)) in FILES.into_iter().enumerate() {
        fs::write(folder.join(name), bytes).unwrap();
        for error in
            [generate(folder, sum % SAMPLE == at).err(), Config::read(&folder.join(name)).err()].into_iter().flatten()
        {
            assert!(error.to_string().starts_with("error"));
        }
        fs::write(folder.join(name), usual).unwrap();
    }
});
