//! No file makes lanesmith panic: whatever it holds, it is loaded and generated from, or refused.

#![no_main]

use lanesmith::emit::tree::{Selection, folders};
use lanesmith::emit::{clc, llvm, rust};
use lanesmith::spec::InstanceId;
use lanesmith::syntax::{Text, parse_body};
use lanesmith::types::{Language, Tier};
use lanesmith::{Config, Project, Result, Source, Sources};
use std::fs;
use std::path::Path;
use std::sync::{LazyLock, Mutex, OnceLock};
use tempfile::TempDir;

/// Of so many files that load, one is generated from too, which takes the standard specs.
const FILE_SAMPLE: usize = 127;
/// Of so many bodies that are checked and lowered, one is emitted too.
const BODY_SAMPLE: usize = 5;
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
/// The input's first byte chooses a file for the rest to stand in for. This is what each holds otherwise.
const FILES: [(&str, &str); 6] = [
    ("mine.toml", SPEC),
    ("mine.lane", LANE),
    ("mine.lock", ""),
    ("chip/target.toml", TARGET),
    ("chip/rows.toml", ""),
    (Config::FILE, ""),
];
/// The first bytes that remain make the rest the body of this entry, in a project that is loaded once.
const ENTRY: &str = r#"
[builtin.fuzzed]
signature = "(x: T, y: T, a: T, b: T, n: i32) -> T"
types     = ["f32", "i8"]
widths    = [1, 4]
body      = "x"
"#;

/// `bare` is a root with next to nothing, which loads in a hundredth of the time.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    for inside in ["chip", "bare/specs", "bare/targets"] {
        fs::create_dir_all(folder.path().join(inside)).unwrap();
    }
    for (name, text) in FILES.into_iter().chain([("bare/specs/none.toml", ""), ("entry.toml", ENTRY)]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
});

static PROJECT: LazyLock<Mutex<Project>> =
    LazyLock::new(|| Project::load(None, &[FOLDER.path().join("entry.toml")]).unwrap().into());

fn from_files(folder: &Path, is_sampled: bool) -> Result<()> {
    Config::read(&folder.join(Config::FILE))?;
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

/// The sum of the bytes chooses the type, the variant and the language.
fn from_body(text: &str, sum: usize) -> Result<()> {
    let mut project = PROJECT.lock().unwrap();
    let entry = project.catalog.entries.len() - 1;
    project.catalog.entries[entry].body = Some(parse_body(&Text::file(&Source::new("body", text)))?);
    static NAMES: OnceLock<Vec<String>> = OnceLock::new();
    let names = NAMES.get_or_init(|| project.distinct(project.variants()).iter().map(ToString::to_string).collect());
    let chosen = [InstanceId { entry, instance: sum % 2 }];
    let (variant, tiers) = (project.variant(&names[sum / 2 % names.len()])?, &[Tier::Precise]);
    let language = if (sum / 64).is_multiple_of(2) { Language::Clc } else { Language::Llvm };
    let language = if variant.is_of_header() { Language::C } else { language };
    let library = project.library(&chosen, variant, Some(language), tiers)?;
    match language {
        _ if !sum.is_multiple_of(BODY_SAMPLE) => Ok(()),
        _ if variant.table.rust.is_some() && sum.is_multiple_of(3) => {
            let options = rust::Options { layout: rust::Layout::Crate, tiers, registers: Some(&[]) };
            rust::files(&project, &chosen, &[variant], &options).map(drop)
        }
        Language::C => lanesmith::emit::c::header(&[library]).map(drop),
        Language::Clc => clc::files(&library).map(drop),
        _ => llvm::files(&library, &|_, _| true).map(drop),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&role, bytes)) = bytes.split_first() else { return };
    let (folder, sum) = (FOLDER.path(), bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>());
    let outcome = match FILES.get(usize::from(role) % 8) {
        Some((name, usual)) => {
            fs::write(folder.join(name), bytes).unwrap();
            let outcome = from_files(folder, sum.is_multiple_of(FILE_SAMPLE));
            fs::write(folder.join(name), usual).unwrap();
            outcome
        }
        None => from_body(&String::from_utf8_lossy(bytes), sum),
    };
    if let Err(error) = outcome {
        assert!(error.to_string().starts_with("error"));
    }
});
