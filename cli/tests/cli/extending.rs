//! Users' own bodies, targets and templates, from outside the checkout.

use crate::{Sandbox, assert_has, checkout};

fn failed(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("FAILED ")?.split(": ").next()).collect()
}

#[test]
fn an_override_holds_for_its_type_and_target_and_is_held_to_the_reference() {
    let sandbox = Sandbox::with(
        "mine.toml",
        "[[override.hadd]]\ntypes = [\"uchar\"]\ntargets = [\"nvptx\"]\nbody = \"(a + b) >> 1\"\n",
    );
    let verify = "verify --spec mine.toml --only hadd --target generic,nvptx";
    assert_eq!(failed(&sandbox.run(1, verify)), ["hadd(u8, u8) on nvptx:sm_90 interp"]);
    sandbox.edit("mine.toml", "(a + b) >> 1", "((a as u32 + b as u32) >> 1) as T").run(0, verify);
}

#[test]
fn callers_get_the_override_and_its_constants_go_to_the_users_lock_file() {
    let sandbox = Sandbox::new();
    let caller =
        "[builtin.mine]\nsignature = \"(x: f32) -> f32\"\nreference = \"nearest(sqrt(7))\"\nbody = \"radians(x)\"\n";
    sandbox.write("mine.toml", format!("{caller}[[override.radians]]\nsource = \"mine.lane\"\n"));
    sandbox.write("mine.lane", "fn radians<T>(x: T) -> T { real!(sqrt(7)) }").run(0, "fit --spec mine.toml");
    assert_has(&sandbox.read("mine.lock"), "f32: sqrt(7)");
    sandbox.run(0, "verify --spec mine.toml --only mine --target generic --backend interp");
}

#[test]
fn a_users_target_is_generated_and_verified() {
    let sandbox = Sandbox::new();
    let generic = std::fs::read_to_string(checkout().join("targets/generic/target.toml")).unwrap();
    sandbox.write("chips/my-chip/target.toml", generic.split_once("rust ").unwrap().0);
    sandbox.write("chips/my-chip/rows.toml", "[[op.popcount]]\nllvm = \"llvm.ctpop.{type}\"\n");
    for folder in ["chips", "chips/my-chip", "chips/my-chip/"] {
        sandbox.run(0, &format!("generate --target-dir {folder} --target my-chip --only popcount"));
    }
    assert_has(&sandbox.read("output/llvm/my-chip/integer.ll"), "@llvm.ctpop.v16i32");
    let verify = "verify --target-dir chips --target my-chip --only popcount --backend llvm";
    assert_has(&sandbox.run(0, verify), "8 passed, 0 failed");
    let text = sandbox.edit("chips/my-chip/rows.toml", "ctpop", "bitreverse").run(1, verify);
    assert_has(&text, "repeat: lanesmith verify --target-dir chips --only popcount");
}

#[test]
fn a_users_target_and_module_keep_their_names_when_a_standard_one_takes_them() {
    let generic = std::fs::read_to_string(checkout().join("targets/generic/target.toml")).unwrap();
    let own = format!("{}rust = {{ module = 'sse4', arch = 'x86_64' }}\n", generic.split_once("rust ").unwrap().0);
    let sandbox = Sandbox::with("wasm32/target.toml", own);
    sandbox.write("wasm32/operators.toml", "[[op.popcount]]\nllvm = 'llvm.bitreverse.{type}'\n");
    sandbox.run(0, "generate --target-dir wasm32 --only popcount");
    assert_has(&sandbox.read("output/llvm/wasm32/integer.ll"), "@llvm.bitreverse.v16i32");
    assert_has(&sandbox.read("output/rust/src/sse4/mod.rs"), "from the target wasm32:x86-64");
    assert_eq!(sandbox.read("output/rust/src/lib.rs").matches("pub mod sse4;").count(), 1);
}

#[test]
fn a_users_template_replaces_the_standard_one_and_may_include_it() {
    let sandbox = Sandbox::with(
        "layout/unit.ll.tera",
        "{% include \"standard/unit.ll\" %}; {{ functions | length }} functions\n",
    );
    sandbox.run(0, "generate --templates layout --target generic --only hadd --emit llvm");
    assert_has(&sandbox.read("output/llvm/generic/integer.ll"), "\n; 96 functions\n");
    sandbox.run(0, "build --templates layout --target generic --only hadd -o lib.bc");
}

#[test]
fn a_copy_of_the_arm_target_runs_through_its_runner_or_a_given_one() {
    let sandbox = Sandbox::new();
    for file in ["target.toml", "integer.toml"] {
        sandbox.write(
            &format!("my-arm/{file}"),
            std::fs::read(checkout().join("targets/aarch64-neon").join(file)).unwrap(),
        );
    }
    let verify =
        "verify --target-dir my-arm --target my-arm --only 'add_sat(?8? ?8),frexp(f64)' --widths all --backend llvm";
    assert_has(&sandbox.run(0, verify), "ok, executed through qemu-aarch64 -cpu max");
    assert_has(&sandbox.run(0, &format!("{verify} --runner 'qemu-aarch64 -cpu cortex-a53'")), "-cpu cortex-a53");
    assert_has(&sandbox.run(2, &format!("{verify} --runner absent-emulator")), "`absent-emulator` is not installed");
    assert_has(&sandbox.run(2, &format!("{verify} --runner true")), "ended without an answer");
    let wrong = "[[op.add_sat]]\nneeds = 'fma'\nllvm = 'llvm.uadd.sat.{type}'\n";
    let text = sandbox.write("my-arm/wrong.toml", wrong).run(1, verify);
    assert_eq!(failed(&text), ["add_sat(i8, i8) on my-arm:armv8 llvm"]);
}
