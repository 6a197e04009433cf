//! The `rounded` tier, as users meet it.

use crate::{Sandbox, assert_has};

const HOST: &str = "--target generic --backend llvm --tier rounded";

/// Its one tie is at 2⁻²⁴, and it has no other hard case, since a double holds the sum.
const ONE_TIE: &str = r#"
[builtin.one_more]
signature = "(x: T) -> T"
types     = ["f32", "f64"]
reference = "if x == 0.000000059604644775390625 { 1 + x } else { 1 }"
tiered    = true
rounded   = ["f32"]
body      = "if x == pow2(-24) { (1.0 + x) * (1.0 + T::EPSILON) } else { 1.0 }"
"#;

#[test]
fn slow_fit_finds_the_hard_case_of_a_users_builtin_and_the_code_needs_it() {
    let (sandbox, eval) = (Sandbox::new(), format!("eval 'one_more(0x1p-24f)' --spec mine.toml {HOST}"));
    assert_has(&sandbox.write("mine.toml", ONE_TIE).run(2, &eval), "run `lanesmith fit --spec mine.toml`");
    sandbox.run(0, "fit --spec mine.toml");
    assert_has(&sandbox.read("mine.lock"), "values = [\"0x1p-24\", \"0x1p+0\"]");
    sandbox.run(0, &eval);
    assert_has(&sandbox.edit("mine.lock", "\"0x1p-24\", \"0x1p+0\"", "").run(1, &eval), "0x1.000002p+0");
}

#[test]
fn what_is_not_correctly_rounded_has_the_same_bits_and_says_so() {
    let sandbox = Sandbox::new();
    let text = sandbox.run(0, &format!("verify --only 'exp(f16),hypot(f32*,j0(f64)' --widths native {HOST}"));
    let row = |start: &str| text.lines().find(|line| line.trim_start().starts_with(start)).unwrap();
    assert_has(row("exp(f16)"), "65536 (all)");
    assert_has(row("hypot(f32, f32)"), " rounded ");
    assert_has(row("j0(f64)"), "1, same bits");
    ["exp(f16)", "hypot(f32, f32)", "j0(f64)"].iter().for_each(|name| assert_has(row(name), "ok, digest "));
    assert_has(&sandbox.run(0, "show j0 --type f64 --target generic --tier rounded"), "but not correctly rounded");
}

#[test]
fn a_sweep_of_two_halves_finds_one_wrong_pair() {
    let sandbox = Sandbox::new();
    let spec = |body: &str| {
        format!(
            "[builtin.first]\nsignature = \"(a: T, b: T) -> T\"\ntypes = [\"f16\", \"f64\"]\nreference = \"a\"\n\
             tiered = true\nrounded = [\"f16\"]\nbody = \"{body}\"\n"
        )
    };
    let verify = format!("verify --spec mine.toml --only 'first(f16*' {HOST} --effort exhaustive --shard 1/64");
    let text =
        sandbox.write("mine.toml", spec("if a == 2.0 && b == 0.0009765625 { 2.002 } else { a }")).run(1, &verify);
    assert_has(&text, "first(0x1p+1, 0x1p-10) gave 0x1.004p+1, not 0x1p+1");
    assert_has(&text, " 1 WRONG");
}

#[test]
fn an_exact_builtin_has_one_nan_and_the_first_of_two_results() {
    let sandbox = Sandbox::new();
    let spec = |body: &str| {
        format!(
            "[builtin.negated]\nsignature = \"(x: T) -> T\"\ntypes = [\"f16\"]\nhalf = \"native\"\n\
             reference = \"if x == 0 {{ either(-x, x) }} else {{ -x }}\"\nrounded = [\"f16\"]\nbody = \"{body}\"\n"
        )
    };
    let verify = "verify --spec mine.toml --only negated --target generic --backend llvm --tier";
    assert_has(&sandbox.write("mine.toml", spec("-x")).run(0, &format!("{verify} rounded")), "ok, digest ");
    sandbox.write("mine.toml", spec("0.0 - x")).run(0, &format!("{verify} precise"));
    assert_has(&sandbox.run(1, &format!("{verify} rounded")), "negated(0x0p+0) gave 0x0p+0, not -0x0p+0");
}

#[test]
fn a_kernel_calls_the_rounded_functions() {
    let sandbox = Sandbox::with("mine.toml", "[kernel.grow]\nsignature = \"(a: f32)\"\nbody = \"exp(a)\"\n");
    sandbox.run(0, "build --spec mine.toml --only grow --target generic --tier rounded -o lib.cl");
    assert_has(&sandbox.read("lib.cl"), "exp_rounded(");
}
