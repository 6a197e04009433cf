//! A decimal in a formula or a request is that decimal, and not the double nearest to it.

use crate::{assert_has, spec};

const VERIFY: &str = "verify --spec mine.toml --only mine --target x86-simd:avx2 --backend interp";

#[test]
fn a_reference_does_not_share_the_bodys_rounding() {
    let text = spec("(x: f64) -> f64", "x - 0.1", "ulp = 1", "x - 0.1").run(1, VERIFY);
    assert_has(&text, "in decimal: mine(0.1) gave 0.0, not 5.551115123125783e-18");
    for request in ["split!(0.1)", "{ let tenth = -0.1; split!(-tenth) }"] {
        let sandbox = spec(
            "(x: f64) -> f64",
            "x - 0.1",
            "ulp = 1",
            &format!("let (high, low): (f64, f64) = {request}; x - high - low"),
        );
        sandbox.run(0, "fit --spec mine.toml");
        assert_has(&sandbox.read("mine.lock"), r#"["0x1.999999999999ap-4", "-0x1.999999999999ap-58"]"#);
        sandbox.run(0, VERIFY);
    }
}

#[test]
fn arithmetic_on_decimals_is_decided_at_its_edges() {
    let sandbox =
        spec("(x: f64) -> f64", "floor(x / 0.1) + (if x * 0.1 >= 0.3 { 100 } else { 0 }) + x % 0.3 * 0", "", "x");
    assert_has(
        &sandbox.run(1, "eval --spec mine.toml 'mine(3.0)' --target generic --backend interp"),
        "exact value: 130\n",
    );
}

#[test]
fn a_stored_entry_is_stale_only_if_its_digits_change() {
    let lock =
        |request: &str, values: &str| format!("version = 1\n\n[[fit]]\nrequest = \"{request}\"\nvalues = [{values}]\n");
    let same = spec("(x: f64) -> f64", "nearest(0.1)", "", "real!(0.1)");
    same.write("mine.lock", lock("f64: 0.1", r#""0x1.999999999999ap-4""#)).run(0, VERIFY);

    let stale = spec("(x: f64) -> f64", "x", "", "let (high, low): (f64, f64) = split!(0.1); x + high + low");
    stale.write("mine.lock", lock("f64: 0.1, parts = 2", r#""0x1.999999999999ap-4", "0x0p+0""#));
    for command in ["check", "generate", "verify"] {
        assert_has(&stale.run(2, &format!("{command} --spec mine.toml --only mine")), "`f64: 0.1, parts = 2` is stale");
    }
    stale.run(0, "fit --spec mine.toml");
    stale.run(0, "check --spec mine.toml --only mine");
}
