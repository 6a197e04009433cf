//! A well-typed body means the same before and after it is lowered, for each target and language.

#![no_main]

use lanesmith::spec::InstanceId;
use lanesmith::syntax::{Text, parse_body};
use lanesmith::types::Language;
use lanesmith::{Project, Source};
use lanesmith_verify::backend::Kind;
use lanesmith_verify::bodies::Body;
use lanesmith_verify::inputs::edges;
use lanesmith_verify::{Options, primitives, verify};
use std::sync::{LazyLock, Mutex};

const CASES: usize = 48;
/// Each input gives this entry another body, which spares loading the specs again.
const SPEC: &str = r#"
[builtin.fuzzed]
signature = "(a: T, b: T, c: D) -> T"
types     = ["integers", "floats"]
with      = { D = ["integers", "floats"] }
body      = "a"
"#;

static PROJECT: LazyLock<Mutex<Project>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("fuzzed.toml"), SPEC).unwrap();
    Project::load(None, &[folder.path().into()]).unwrap().into()
});

libfuzzer_sys::fuzz_target!(|input: (u8, u8, [u64; 3], &[u8])| {
    let (variant, language, free, choices) = input;
    let (body, mut project) = (Body::new(&mut choices.iter().copied()), PROJECT.lock().unwrap());
    let last = project.catalog.entries.len() - 1;
    let (entry, types) = (&mut project.catalog.entries[last], [body.t, body.t, body.d]);
    entry.body = Some(parse_body(&Text::file(&Source::new("body", &body.text))).unwrap());
    let instance = entry.instances.iter().position(|it| it.params == types.map(Into::into)).unwrap();
    let id = InstanceId { entry: last, instance };

    // Each argument is an edge of its type, or one of the input's words, turned.
    let value = |case: usize, at: usize| {
        let (word, few) = (free[at].rotate_left(5 * case as u32), edges::few(types[at]));
        if case >> at & 1 == 0 { word & types[at].mask() } else { few[(word as usize ^ case) % few.len()] }
    };
    let cases = (0..CASES).map(|case| (0..types.len()).map(|at| value(case, at)).collect()).collect();
    let variants = Vec::from_iter(project.variants());
    let variant = variants[usize::from(variant) % variants.len()];
    let languages = if variant.table.rust.is_some() { 3 } else { 2 };
    let options = Options {
        variants: vec![variant],
        kinds: vec![Kind::Interp],
        from: Some([Language::Llvm, Language::Clc, Language::Rust][usize::from(language) % languages]),
        meaning: Some(primitives::arbiter(&project).unwrap()),
        cases: [(id, cases)].into(),
        ..Default::default()
    };
    let report = verify(&project, &[id], &options).unwrap();
    if let Some((_, backend, outcome)) = report.failures().next() {
        panic!("on {backend}: {:?}\n{}", outcome.failure, body.entry("fuzzed"));
    }
});
