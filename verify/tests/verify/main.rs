//! The standard library of builtins, held to what others have declared, specified and got wrong.

mod assembly;
mod bodies;
mod cases;
mod chips;
mod data;
mod formats;
mod guard_page;
mod hard_cases;
mod kernels;
mod lanes;
mod machine_code;
mod mutation;
mod rounded;
mod special;
mod symbols;

use lanesmith::Project;
use lanesmith::overload::{Overload, overloads};
use lanesmith::spec::InstanceId;
use lanesmith::target::Variant;
use lanesmith_verify::{Options, report::Report, subject::Subject, verify};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static PROJECT: LazyLock<Project> = LazyLock::new(|| Project::load(None, &[]).unwrap());

/// They have the algorithms of the others, and `make test-slow` and `make test-full` verify them.
const SECONDARY: [&str; 5] = ["aarch64-neon", "generic:x86-64-fma", "wasm32", "x86-simd:sse2", "x86-simd:sse4"];

/// The default options without those variants, and with passes cached.
fn cached<'a>() -> Options<'a> {
    Options { caches_verdicts: true, except: SECONDARY.map(String::from).into(), ..Default::default() }
}

/// The variants whose libraries this processor runs. Those of the header have none.
fn native_variants(project: &Project) -> impl Iterator<Item = Variant<'_>> {
    project.variants().filter(|&variant| !variant.is_of_header() && lanesmith_runner::host::check(variant).is_ok())
}

/// Verifies standard builtins, none of which may fail.
fn passed(chosen: &[InstanceId], options: Options<'static>) -> Report<'static> {
    let report = verify(&PROJECT, chosen, &options).unwrap();
    let failures = Vec::from_iter(report.failures().map(|(_, backend, it)| format!("{backend}: {:?}", it.failure)));
    assert!(failures.is_empty(), "{failures:#?}");
    report
}

fn subjects(globs: &[&str]) -> impl Iterator<Item = Subject<'static>> {
    select(globs).into_iter().map(|id| Subject::new(&PROJECT, id))
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The rows of a table in tests/data, without its comments and its header.
fn rows(name: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(in_checkout("verify/tests/data").join(name)).unwrap();
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .skip(1)
        .map(|line| line.split('\t').map(String::from).collect())
        .collect()
}

fn select(globs: &[&str]) -> Vec<InstanceId> {
    PROJECT.catalog.select(&Vec::from_iter(globs.iter().map(|glob| glob.to_string()))).unwrap()
}

fn overloads_of(id: InstanceId, variant: Variant) -> Vec<Overload> {
    let (entry, instance) = PROJECT.catalog.get(id);
    overloads(entry, instance, variant)
}

/// The overload of this name whose parameters start with these types, as OpenCL writes them.
fn find_overload(variant: Variant, name: &str, types: &str) -> (InstanceId, Overload) {
    let all = select(&[name])
        .into_iter()
        .flat_map(|id| overloads_of(id, variant).into_iter().map(move |overload| (id, overload)));
    let spelt = |overload: &Overload| {
        overload.params.iter().map(|&ty| lanesmith::emit::clc::type_name(ty) + ",").collect::<String>()
    };
    let mut found =
        all.filter(|(_, it)| it.name == name && (types.is_empty() || spelt(it).starts_with(&format!("{types},"))));
    found.next().unwrap_or_else(|| panic!("there is no {name}({types})"))
}
