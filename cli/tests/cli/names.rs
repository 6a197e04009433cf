//! Which definition a name means: the scopes of helpers, and the variants and capabilities of a target.

use crate::{Sandbox, assert_has, checkout};

fn with_body(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let spec = format!(
        "helpers = ['tools']\n[builtin.f]\nsignature = '(x: i32) -> i32'\nreference = 'x + 12'\ndomain = 'x < 1000'\nbody = '{body}'"
    );
    sandbox.write("mine.toml", spec);
    sandbox.write("tools/ones.lane", "fn step(x: i32) -> i32 { x + 1 }\nfn twice(x: i32) -> i32 { step(step(x)) }");
    sandbox.write("tools/more/tens.lane", "fn step(x: i32) -> i32 { x + 10 }");
    sandbox
}

const VERIFY: &str = "verify --spec mine.toml --target generic --backend interp,clc --only";

#[test]
fn a_helper_is_found_in_its_own_file_first_and_elsewhere_by_its_module() {
    with_body("tens::step(twice(x))").run(0, &format!("{VERIFY} f"));
    with_body("more::step(ones::step(ones::step(x)))").run(0, &format!("{VERIFY} f"));
    assert_has(&with_body("step(x)").run(2, "check --spec mine.toml --only f"), "as in `tools::more::tens::step`");
    assert_has(&with_body("tens::twice(x)").run(2, "check --spec mine.toml --only f"), "it is in tools/ones.lane");
}

#[test]
fn a_users_names_do_not_change_the_standard_bodies() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.lane", "fn two_sum(x: f32) -> f32 { x }\nfn exp(x: f32) -> f32 { two_sum(x) }");
    let entry = "signature = '(x: f32) -> f32'\nreference = 'x'\nbody = 'exp(x)'";
    sandbox.write("mine.toml", format!("helpers = ['mine.lane']\n[builtin.to_bits]\n{entry}"));
    sandbox.run(0, &format!("{VERIFY} 'to_bits,sinh(f32)'"));
}

#[test]
fn a_new_chip_extends_another_and_gets_the_rows_of_its_capabilities() {
    let sandbox = Sandbox::new();
    let standard = std::fs::read_to_string(checkout().join("targets/generic/target.toml")).unwrap();
    let variants =
        "[variant.old]\ncapabilities = ['counts']\n[variant.new]\nextends = 'old'\ncapabilities = ['fast']\n";
    sandbox.write("chip/target.toml", standard + variants);
    sandbox.write("chip/rows.toml", "[[op.popcount]]\nneeds = 'counts && fast'\nllvm = 'llvm.ctpop.{type}'");
    for (variant, has_it) in [("x86-64", false), ("old", false), ("new", true)] {
        let text = sandbox.run(0, &format!("show popcount --target-dir chip --target chip:{variant} --emit llvm"));
        assert_eq!(text.contains("llvm.ctpop"), has_it, "{text}");
    }
    sandbox.edit("chip/rows.toml", "fast", "fats");
    assert_has(&sandbox.run(2, "list --target-dir chip"), "no target has the capability `fats`");
    sandbox.edit("chip/target.toml", "extends = 'old'", "extends = 'new'");
    assert_has(&sandbox.run(2, "list --target-dir chip"), "no variant above this one is named `new`");
}
