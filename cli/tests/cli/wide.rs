//! The wide types of bodies, and the correctly rounded doubles that users build on them.

use crate::{Sandbox, assert_has, checkout};

const VERIFY: &str = "verify --spec mine.toml --only 'user/*' --target generic --backend llvm --widths native";

fn rounded(reference: &str, body: &str, more: &str) -> String {
    format!(
        "[builtin.mine]\nsignature = '(x: T) -> T'\ntypes = ['f64']\nreference = '{reference}'\n\
         tiered = true\nrounded = ['f64']\nbody = '{body}'\n{more}\n"
    )
}

/// Each arm loses over 30 bits, so it needs all the digits of its coefficients.
#[test]
fn one_polynomial_serves_both_widths() {
    let sandbox = Sandbox::with(
        "mine.toml",
        "[builtin.rest]\nsignature = '(x: f64) -> f64'\nreference = 'exp(x) - 1 - x'\n\
         domain = 'x >= 1e-15 && x <= 0.25'\nulp = 0.51\nsource = 'mine.lane'\n",
    );
    let source = "fn series<W>(x: W) -> W {\n\
                  poly!(exp(x), x in 0..0.25, error = if W == BigFloat { pow2(-170) } else { pow2(-100) }) - 1 - x\n}\n\
                  fn rest(x: f64) -> f64 {\n\
                  if x < 1e-5 { series(x as BigFloat) as f64 } else { series(x as DoubleDouble) as f64 }\n}\n";
    sandbox.write("mine.lane", source).run(0, "fit --spec mine.toml");
    let verify = format!("{VERIFY} --tier precise");
    sandbox.run(0, &verify);
    sandbox.edit("mine.lane", "x < 1e-5", "x < 1e-12").run(1, &verify);
}

/// The references are evaluated by MPFR, and each body is exact or far more accurate than a double.
#[test]
fn the_operations_agree_with_the_formulas() {
    let both = [
        ("(a + b) * a / b - b", "((wide + b) * a / b - b) as f64"),
        ("sqrt(abs(a * b)) + a * a - a", "(sqrt(abs(wide * b)) + mad(wide, wide, -wide)) as f64"),
        (
            "if a * b <= b + 1 || a * b == 4 { 1 } else { 2 }",
            "if wide * b <= (wide - a) + b + 1 || wide * b == 4 { 1.0 } else { 2.0 }",
        ),
        ("a * pi + 1 / 3", "((wide * real!(pi)) as BigFloat + real!(1 / 3)) as DoubleDouble as f64"),
    ];
    let big = [
        ("floor(a * b) + ceil(a * 3) * 1024", "(floor(wide * b) + ceil(wide * 3) * 1024) as f64"),
        ("max(a, b) - min(a * b, b) + trunc(a * 5)", "(max(wide, b) - min(wide * b, b) + (wide * 5) as i32) as f64"),
    ];
    let cases = both.iter().map(|it| ("DoubleDouble", it)).chain(both.iter().chain(&big).map(|it| ("BigFloat", it)));
    let entry = |(at, (ty, (reference, body))): (usize, (&str, &(&str, &str)))| {
        format!(
            "[builtin.f{at}]\nsignature = '(a: f64, b: f64) -> f64'\nreference = '{reference}'\nulp = 0.51\nabsolute = '1e-22'\n\
             domain = 'abs(a) > 0.01 && abs(a) < 100 && b > 0.01 && b < 100'\nbody = 'let wide = a as {ty}; {body}'\n"
        )
    };
    let sandbox = Sandbox::with("mine.toml", String::from_iter(cases.enumerate().map(entry)));
    sandbox.run(0, "fit --spec mine.toml");
    assert_has(&sandbox.run(0, &format!("{VERIFY} --tier precise")), "10 passed");
}

/// The user's `erfcx`, `ln` and `significand` are other functions than those that the wide ones call. `ln1p` of a double
/// is still the builtin, and so gives -∞ and NaN.
#[test]
fn a_path_finds_a_wide_function_and_no_bare_name_changes() {
    let entries = [
        ("erfcx", "x", "true", "x"),
        ("significand", "x", "true", "x"),
        ("plain", "ln1p(x)", "true", "ln1p(x)"),
        ("tail", "x * exp(-x)", "is_finite(x)", "(x * scaled_double_double::exp(-x as ScaledDoubleDouble)) as f64"),
        ("both", "erf(exp(x))", "abs(x) < 600", "double_double::erf(for_doubles::exp(x)) as f64"),
        ("large", "lgamma(x)", "x > 3 && x < 1e200", "lgamma(x as DoubleDouble) as f64"),
        ("path", "erfc(x) * exp(x * x)", "x >= 0 && x < 20", "double_double::erfcx(x) as f64"),
    ];
    let entry = |(name, reference, domain, body)| {
        format!(
            "[builtin.{name}]\nsignature = '(x: f64) -> f64'\nreference = '{reference}'\ndomain = '{domain}'\n\
             ulp = 1\nbody = '{body}'\n"
        )
    };
    let sandbox = Sandbox::with("mine.toml", format!("helpers = ['mine.lane']\n{}", entries.map(entry).concat()));
    sandbox.write("mine.lane", "fn ln(x: DoubleDouble) -> DoubleDouble { x }\n");
    assert_has(&sandbox.run(0, &format!("{VERIFY} --tier precise")), "7 passed");
}

#[test]
fn the_manuals_builtin_is_correctly_rounded() {
    let manual = std::fs::read_to_string(checkout().join("docs/rounded.md")).unwrap();
    let spec = manual.split("```toml\n").nth(1).and_then(|it| it.split("```").next()).unwrap();
    let sandbox = Sandbox::with("mine.toml", spec);
    sandbox.run(0, "fit --spec mine.toml");
    let text = sandbox.run(0, &format!("{VERIFY} --tier precise,rounded"));
    assert_has(&text, "ok, digest ");
    assert_has(&text, " 1 of 9600");
}

/// With the doubles nearest to its constants, the accurate stage would err by 2⁻⁵³.
#[test]
fn a_reference_serves_as_the_accurate_stage_with_all_digits_of_its_constants() {
    let body = "(x as DoubleDouble * real!(pi / 3) + real!(0.1)) as f64";
    let sandbox =
        Sandbox::with("mine.toml", rounded("let c = pi / 3; c * x + 0.1", body, "domain = 'x > 1e-9 && x < 1e9'"));
    sandbox.run(0, "fit --spec mine.toml");
    assert_has(&sandbox.run(0, &format!("{VERIFY} --tier rounded")), " 2^-25");
}

#[test]
fn an_exact_tie_goes_to_the_even_number() {
    let sandbox = Sandbox::new();
    let ties = [
        ("pow(134217727.0, 2.0)", "0x1.ffffff8p+53"),
        ("pow(2.0, -1075.0)", " 0x0p+0"),
        ("pown(4099.0f, 2)", "0x1.006008p+24"),
        ("pow(4101.0f, 2.0f)", "0x1.00a018p+24"),
        // The quotient is a tie between 1 and 2 of the least number, and the angle is less.
        ("atan2(0x3p-1074, 2.0)", "0x1p-1074"),
    ];
    for (call, result) in ties {
        let text = sandbox.run(0, &format!("eval '{call}' --target generic --backend interp --tier rounded"));
        assert_has(text.lines().find(|it| it.contains("interp")).unwrap(), result);
    }
}

#[test]
fn what_a_rounded_double_lacks_is_named() {
    let (sandbox, check) = (Sandbox::new(), "check --spec mine.toml --only mine --target generic");
    let text = sandbox.write("mine.toml", rounded("erfinv(x)", "erfinv(x)", "")).run(2, check);
    assert_has(&text, "`erfinv` has no form that takes a `BigFloat`");
    let text = sandbox.write("mine.toml", rounded("x * pi", "x", "accurate = 'x * pi'")).run(2, check);
    assert_has(&text, "this number is rounded to a double, and meets a `BigFloat`");
    let text = sandbox.write("mine.toml", rounded("x", "x", "estimate = 'x'")).run(2, check);
    assert_has(&text, "expected `(DoubleDouble, f64, f64)`, found `f64`");
    let text = sandbox.write("mine.toml", rounded("x", "x as BigFloat", "")).run(2, check);
    assert_has(&text, "round it: `… as f64`");
}

/// The body would give three results on these targets, and its other tier's arm breaks the bound.
#[test]
fn a_builtin_that_is_not_rounded_has_the_same_bits_and_its_precise_bound() {
    let spec = "[builtin.mine]\nsignature = '(x: f32) -> f32'\nreference = 'x * x * x + x'\nulp = 3\n\
                domain = 'x > 0.1 && x < 10'\n\
                body = 'if !tier(precise) { x } else if has(permute) { x * (x * x + 1.0) } else { mad(x * x, x, x) }'\n";
    let verify =
        "verify --spec mine.toml --only mine --target x86-simd:sse2,x86-simd:avx2,x86-simd:avx512 --backend interp";
    assert_has(&Sandbox::with("mine.toml", spec).run(0, &format!("{verify} --tier rounded")), "3, same bits");
}
