//! A well-typed body means the same before and after it is lowered, for each target and language.

#![no_main]

use lanesmith::ir::Interpreter;
use lanesmith::spec::InstanceId;
use lanesmith::syntax::{Text, parse_body};
use lanesmith::types::Tier;
use lanesmith::{Project, Source};
use lanesmith_verify::inputs::bodies::Body;
use lanesmith_verify::inputs::edges;
use lanesmith_verify::primitives;
use std::sync::{LazyLock, Mutex};

const CASES: usize = 24;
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
    let columns = [0, 1, 2].map(|at| Vec::from_iter((0..CASES).map(|case| value(case, at))));
    let results = |variant, language| {
        let library = project.library(&[id], variant, language, &[Tier::Precise]).unwrap();
        let (function, args) = (library.exports[0].function, columns.each_ref().map(Vec::as_slice));
        Interpreter::new(&library.program).run(function, &args, CASES).unwrap().swap_remove(0)
    };
    let variants = project.distinct(project.variants());
    let variant = variants[usize::from(variant) % variants.len()];
    let languages = Vec::from_iter(variant.languages());
    let language = languages[usize::from(language) % languages.len()];
    let (meant, lowered) = (results(primitives::arbiter(&project).unwrap(), None), results(variant, Some(language)));
    let is_nan = |bits| body.t.is_float() && body.t.decode(bits).is_nan();
    for (case, (meant, got)) in meant.into_iter().zip(lowered).enumerate() {
        assert!(
            meant == got || is_nan(meant) && is_nan(got),
            "{variant} in {language} gives {} for {} at {:?}\n{}",
            body.t.show(got),
            body.t.show(meant),
            [0, 1, 2].map(|at| types[at].show(columns[at][case])),
            body.entry("fuzzed")
        );
    }
});
