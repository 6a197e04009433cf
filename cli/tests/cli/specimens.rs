//! One small builtin with a bit of everything, in each language and for each target. output/ holds the rest.

use crate::Sandbox;
use insta::assert_snapshot;
use lanesmith::Project;
use lanesmith::types::{Language, Tier};

const SPEC: &str = r#"
[builtin.specimen]
doc       = "Halves x until it is at most 1, and counts how often."
signature = "(x: T) -> (T, i32)"
types     = ["f32"]
widths    = [3]
body      = """
let mut rest = prim::fraction(x) * real!(sqrt(8));
let mut count: i32 = 0;
/// Twice at most.
#[bound(2)]
while rest > 1.0 {
    rest = rest * 0.5;
    count += 1;
}
(if unlikely(x != x) { x + x } else { rest * table!(1 / (count + 1), count in 0..4) }, count)
"""
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with("specimen.toml", SPEC);
    sandbox.run(0, "fit --spec specimen.toml");
    sandbox
}

#[test]
fn opencl_c_and_llvm_ir() {
    let sandbox = sandbox();
    for target in ["amdgcn", "generic", "nvptx", "x86-simd"] {
        sandbox.run(0, &format!("generate --spec specimen.toml --only specimen --target {target} --emit clc,llvm"));
        for (language, extension) in [("clc", "cl"), ("llvm", "ll")] {
            assert_snapshot!(
                format!("{language}_{target}"),
                sandbox.read(&format!("output/{language}/{target}/user/specimen.{extension}"))
            );
        }
    }
}

#[test]
fn rust() {
    let sandbox = sandbox();
    sandbox.run(0, "generate --spec specimen.toml --only specimen --emit rust");
    assert_snapshot!("rust", sandbox.read("output/rust/src/kernels/user_specimen.rs"));
}

#[test]
fn the_lock_file_and_the_ir() {
    let sandbox = sandbox();
    assert_snapshot!("lock", sandbox.read("specimen.lock"));
    let project = Project::load(None, &[sandbox.path("specimen.toml")]).unwrap();
    let chosen = project.catalog.select(&["specimen".into()]).unwrap();
    let library =
        project.library(&chosen, project.variant("amdgcn").unwrap(), Some(Language::Llvm), &[Tier::Precise]).unwrap();
    assert_snapshot!("ir", library.program.dump(library.exports[0].function));
}
