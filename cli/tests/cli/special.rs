//! The special functions beside a user's own of the same names, and the formulas that they brought.

use crate::{Sandbox, assert_has, spec};

const OLDER: &str = r#"
[builtin.normcdf]
signature = "(x: T) -> T"
types     = ["f32"]
reference = "x + 1"
body      = "x + 1.0"

[builtin.inverse]
name      = "erfinv"
signature = "(x: f64) -> f64"
reference = "nearest(x + 1) * 2"
body      = "(normcdf(0.0 as f32) as f64 + x) * 2.0"
"#;

#[test]
fn a_users_builtin_takes_the_place_of_a_special_function() {
    let sandbox = Sandbox::with("mine.toml", OLDER);
    assert_has(&sandbox.run(0, "verify --spec mine.toml --only normcdf,erfinv --target generic"), "8 passed, 0 failed");
    assert_has(&sandbox.run(0, "eval --spec mine.toml --target generic 'erfinv(3.0)'"), "0x1p+3");
    sandbox.run(0, "verify --spec mine.toml --only normcdfinv,erfcinv --target generic --backend interp --tier fast");
}

#[test]
fn the_replacement_for_libclc_has_them_only_if_they_are_named() {
    let sandbox = Sandbox::new();
    let symbols = |only: &str| {
        sandbox.run(0, &format!("libclc --target nvptx:sm_90 --only '{only}' --out clc"));
        sandbox.llvm("llvm-nm", "-gj clc/sm_90/nvptx64--nvidiacl.bc")
    };
    let of_opencl = symbols("*cbrt");
    assert!(of_opencl.contains("_Z4cbrtf") && !of_opencl.contains("rcbrt"), "{of_opencl}");
    assert_has(&symbols("rcbrt"), "_Z5rcbrtf");

    for (only, has_them) in [("", false), ("--only '*cbrt'", true)] {
        sandbox.run(0, &format!("build --target nvptx {only} -o lib.cl"));
        let text = sandbox.read("lib.cl");
        assert!(text.contains(" cbrt(") && text.contains(" rcbrt(") == has_them, "{only}");
    }
}

#[test]
fn a_series_and_an_inverse_judge_a_body_and_give_it_its_polynomial() {
    let rest = "domain = 'abs(x) <= 0.125'\nulp = 2";
    let lambert = "copysign(solve!(w * exp(w) == x, w in -0.5..0.5), x)";
    let body = "x * poly!({ let w = solve!(w * exp(w) == x, w in -0.5..0.5); w / x }, x in -0.125..0.125, degree = 8)";
    for (reference, right, wrong) in [
        (lambert, body, "x - x * x"),
        ("series!(pow(x, k), k in 0..inf)", "1.0 / (1.0 - x)", "1.0 + x"),
        ("series!(pow(x, k) / gamma(k + 1), k in 0..inf)", "exp(x)", "1.0 + x"),
    ] {
        for (body, status) in [(right, 0), (wrong, 1)] {
            let sandbox = spec("(x: f32) -> f32", reference, rest, body);
            sandbox.run(0, "fit --spec mine.toml");
            sandbox.run(status, "verify --spec mine.toml --only mine --target generic --backend interp");
        }
    }
}
