//! A user's reference may cancel, and still gives the right verdict or none.

use crate::{assert_has, spec};

fn verify(status: i32, [reference, domain, body]: [&str; 3], options: &str) -> String {
    let args = format!("verify --spec mine.toml --only mine --target generic --backend llvm {options}");
    spec("(x: f32) -> f32", reference, &format!("domain = '{domain}'\nulp = 1"), body).run(status, &args)
}

#[test]
fn cancellation_passes_the_right_body_and_fails_the_naive_one() {
    for (reference, domain, right, naive) in [
        ("exp(x) - 1", "x != 0", "expm1(x)", "exp(x) - 1.0"),
        // At any two low precisions, the first of these is infinite and the second has no digit right.
        ("(exp(x) + 1) - exp(x)", "x > 500 && x < 2000", "1.0", "f32::INFINITY"),
        ("x * (1 / ((1 + exp2(-900)) - 1)) * exp2(-900)", "true", "x", "x * 0.0"),
        ("sin(x + pi * exp2(400))", "x > 0.5 && x < 1", "sin(x)", "cos(x)"),
    ] {
        verify(0, [reference, domain, right], "");
        verify(1, [reference, domain, naive], "");
    }
}

#[test]
fn a_zero_that_no_precision_shows_may_have_either_sign() {
    for (status, body) in [(0, "0.0"), (0, "-0.0"), (1, "1e-30")] {
        verify(status, ["x / pi * pi - x", "x > 1 && x < 2", body], "");
    }
}

#[test]
fn a_value_that_cannot_be_decided_is_an_error() {
    insta::assert_snapshot!(verify(2, ["sin(exp(x))", "x > 1e20", "x"], ""));
    assert_has(&verify(2, ["if x / 3 * 3 == x { 1 } else { 0 }", "x > 1 && x < 2", "1.0"], ""), "do not decide");
}

#[test]
fn a_reference_may_pass_through_numbers_beyond_the_range_of_mpfr() {
    let reference = "(exp(x) - exp(-x)) / (exp(x) + exp(-x))";
    verify(0, [reference, "abs(x) > 20", "copysign(1.0, x)"], "");
    verify(1, [reference, "abs(x) > 20", "if fabs(x) > 1e30 { 1.0 } else { copysign(1.0, x) }"], "");
    verify(0, ["ln(1 - exp(-x))", "x > 200 && x < inf", "-0.0"], "");
    verify(1, ["ln(1 - exp(-x))", "x > 1e20 && x < inf", "0.0"], "");
}

#[test]
fn a_limit_is_right_and_nan_passes_too() {
    for tier in ["precise", "rounded"] {
        for (status, at_zero, at_infinity) in
            [(0, "1.0", "0.0"), (0, "1.0", "-0.0"), (0, "f32::NAN", "f32::NAN"), (1, "0.0", "0.0"), (1, "1.0", "1e-45")]
        {
            let body = format!("if x == 0.0 {{ {at_zero} }} else if isinf(x) {{ {at_infinity} }} else {{ 1.0 }}");
            let parts = ["sin(x) / x", "abs(x) < 1e-10 || is_infinite(x)", &body];
            verify(status, parts, &format!("--tier {tier}"));
        }
    }
}

/// In doubles, the reference is 0 here as the body is.
#[test]
fn an_exhaustive_sweep_does_not_trust_doubles_that_cancel() {
    let parts = ["(1 + x) - 1", "x > 1e-30 && x < 2e-30", "0.0"];
    assert_has(&verify(1, parts, "--effort exhaustive --shard 1/64"), "FAILED mine(f32)");
}

/// Doubles cannot evaluate these references. The one input is in the shard, and far from any node of an interpolant.
#[test]
fn an_exhaustive_sweep_that_interpolates_finds_one_wrong_result() {
    let (one, domain, options) =
        (r#"x == "0x1.000246p-41""#, "x > 1e-14 && x < 1e-11", "--effort exhaustive --shard 1/64 --tier precise");
    let (off, on) = (format!("if {one} {{ x * 1.0000003 }} else {{ x }}"), "x".to_string());
    let window = format!("if {one} {{ x * 1.0000003 }} else {{ exp(x) - 1 }}");
    for (reference, right, wrong) in
        [("exp(x) - 1", &on, &off), ("solve!(w * exp(w) == x, w in -1..710)", &on, &off), (&window, &off, &on)]
    {
        verify(0, [reference, domain, right], options);
        let report = verify(1, [reference, domain, wrong], options);
        assert_has(&report, "mine(0x1.000246p-41) gave");
        assert_has(&report, " 1 WRONG");
    }
}
