//! Random bodies give the same bits from each emitter's code as the interpreter finds before lowering.

use lanesmith::Project;
use lanesmith_verify::backend::{Backend, Engine, Kind};
use lanesmith_verify::inputs::bodies::Body;
use lanesmith_verify::report::Outcome;
use lanesmith_verify::subject::Subject;
use lanesmith_verify::{Options, primitives, verify};

const BODIES: usize = 24;

fn agree(seed: u64) {
    // A cached verdict names the file.
    let (mut rng, spec) =
        (fastrand::Rng::with_seed(seed), format!("{}/random{seed}.toml", env!("CARGO_TARGET_TMPDIR")));
    let bodies = std::iter::repeat_with(|| Body::new(&mut std::iter::repeat_with(|| rng.u8(..))));
    let bodies = Vec::from_iter(bodies.filter(|it| (60..900).contains(&it.text.len())).take(BODIES));
    let entry = |at: usize| bodies[at].entry(&format!("random{at}"));
    std::fs::write(&spec, String::from_iter((0..BODIES).map(entry))).unwrap();

    let project = Project::load(None, &[spec.into()]).unwrap();
    let chosen = project.catalog.select(&["user/*".into()]).unwrap();
    let options = Options { arbiter: Some(primitives::arbiter(&project).unwrap()), seed, ..crate::cached() };
    let report = verify(&project, &chosen, &options).unwrap();
    let describe = |(subject, backend, outcome): (&Subject, &Backend, &Outcome)| {
        format!("{backend}: {:?}\n{}", outcome.failure, entry(subject.id.entry - chosen[0].entry))
    };
    let failures = Vec::from_iter(report.failures().map(describe));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    for kind in [Kind::Clc, Kind::Llvm, Kind::Rust] {
        let at = report.backends.iter().position(|it| matches!(it.engine, Engine::Host(_)) && it.engine.kind() == kind);
        assert!(report.results.iter().all(|(_, outcomes)| outcomes[at.unwrap()].cases > 0), "{kind} did not run");
    }
}

#[test]
fn slow_the_emitters_agree_with_the_interpreter() {
    agree(1);
}

#[test]
#[ignore = "compiles for minutes"]
fn the_emitters_agree_on_more_bodies() {
    (2..18).for_each(agree);
}
