//! Holds formulas as textbooks write them to forms that do not cancel, and to their limits.

use crate::limit::{Limit, limit};
use crate::{Evaluator, Value, accurate_value, apply, has_function};
use lanesmith::Source;
use lanesmith::constant::Bindings;
use lanesmith::syntax::{Expr, Text, parse_body};
use lanesmith::types::Scalar;
use rug::Float;
use std::f64::consts::E;

const INF: f64 = f64::INFINITY;
const GELU: &str = "x * (1 + erf(x / sqrt(2))) / 2";
const ENTROPY: &str = "-x * log2(x) - (1 - x) * log2(1 - x)";
const STIRLING: &str = "lgamma(x + 1) - (x + 0.5) * ln(x) + x - ln(2 * pi) / 2";

pub fn parse(text: &str) -> Expr {
    parse_body(&Text::file(&Source::new("formula", text))).unwrap()
}

fn value(formula: &str, x: f64) -> Float {
    let x = [("x", Float::with_val(53, x))];
    accurate_value(&parse(formula), &Bindings(Vec::new()), Scalar::F64, &x, 100).expect(formula)
}

fn assert_same(naive: &str, stable: &str, x: f64) {
    let (found, right) = (value(naive, x), value(stable, x));
    assert!(right.is_normal(), "{stable} is {right} at {x}");
    assert!((found.clone() / &right - 1u8).abs() << 98 < 1, "{naive} is {found} at {x}, not {right}");
}

#[test]
fn numbers_beyond_the_range_of_mpfr_keep_their_digits() {
    for (naive, stable) in [
        ("ln(1 + exp(x))", "x"),
        ("ln(cosh(x))", "x - ln(2)"),
        ("log2(-sinh(-x))", "x / ln(2) - 1"),
        ("ln(ln(1 + exp(x)) - x)", "-x"),
        ("ln(cosh(x) - sinh(x))", "-x"),
        ("exp(x * x) * erfc(x)", "erfcx(x)"),
        ("(2 - erfc(-x)) * exp(x * x)", "erfcx(x)"),
        ("(1 + erf(-x)) * exp(x * x)", "erfcx(x)"),
        ("(1 - normcdf(x)) / exp(-x * x / 2)", "erfcx(x / sqrt(2)) / 2"),
        ("ln(normcdf(-x))", "ln(erfcx(x / sqrt(2)) / 2) - x * x / 2"),
        ("erfcx(-x) / exp(x * x)", "2"),
        ("pow(x, 3) / (exp(x) - 1) * exp(x)", "pow(x, 3)"),
        ("(1 - (exp(x) - exp(-x)) / (exp(x) + exp(-x))) * exp(2 * x)", "2"),
        ("(1 + tanh(-x)) * exp(2 * x)", "2"),
        ("atanh(tanh(x))", "x"),
        ("asinh(sinh(-x)) - acosh(cosh(x))", "-2 * x"),
        ("ln(1 - exp(-x)) * exp(x)", "-1"),
        ("(expm1(-x) + 1) * expm1(x)", "1"),
        ("ln(1 - exp(-exp(-x)))", "-x"),
        ("(sqrt(4 + exp(-x)) - 2) * exp(x)", "0.25"),
        ("rcbrt(-exp(3 * x)) * abs(-exp(x))", "-1"),
        ("(1 - cos(exp(-x))) / pow(sinpi(exp(-x)), 2)", "1 / (2 * pi * pi)"),
        ("log10(pow(3, x) * exp2(x) / exp10(x))", "x * log10(0.6)"),
        ("pow(-exp(x), 3) / exp(3 * x)", "-1"),
        ("pow(1 + exp(-x), exp(x))", "e"),
        ("hypot(3 * exp(x), 4 * exp(x)) / max(exp(x), 2)", "5"),
        ("if exp(x) > exp(x - 1) + 1 && is_finite(exp(x)) && exp(-x) > 0 { 1 } else { 2 }", "1"),
        ("ln(gamma(x))", "lgamma(x)"),
        ("gamma(x + 1) / gamma(x)", "x"),
    ] {
        [300.0, 5000.0, 3e9, 1e300].into_iter().for_each(|x| assert_same(naive, stable, x));
    }
    assert_same("i1(-x) * exp(-x)", "-rsqrt(2 * pi * x)", 1e300);
    assert_same("(i0(x) / i1(x) - 1) * x", "0.5", 1e300);
}

#[test]
fn what_cancels_at_tiny_and_huge_arguments_keeps_its_digits() {
    for (naive, stable) in [
        ("1 / tanh(x) - 1 / x", "x / 3"),
        ("ln(cosh(x))", "x * x / 2"),
        ("ln(1 + x) - x", "-x * x / 2"),
        ("(exp2(x) - 1) / x", "ln(2)"),
        ("1 / sqrt(1 - x * x) - 1", "x * x / 2"),
        ("sin(x) / (x * x) - cos(x) / x", "x / 3"),
        ("let y = -1 / x; ln(y + sqrt(y * y + 1))", "asinh(-1 / x)"),
    ] {
        [1e-40, 5e-324].into_iter().for_each(|x| assert_same(naive, stable, x));
    }
    assert_same(STIRLING, "1 / (12 * x)", 1e300);
}

#[test]
fn a_root_is_found_at_the_ends_of_the_doubles_and_at_a_branch_point() {
    for x in [5e-324, 1e-300, 1e-9, 0.3, 0.5f64.next_up(), 1f64.next_down()] {
        assert_same("solve!(normcdf(y) == x, y in -40..40)", "normcdfinv(x)", x);
    }
    for x in [(-1.0 / E).next_up(), -0.3, -5e-324, 5e-324, 1.0, f64::MAX] {
        assert_same("let w = solve!(w * exp(w) == x, w in -1..710); ln(x / w) / w", "1", x);
    }
    assert_same("ln(solve!(w + ln(w) == x, w in 0..inf))", "x", -1e6);
    assert_same("ln(solve!(ln(w) == x, w in 0..inf))", "x", 1e6);

    assert_eq!(value("solve!(y * y * y == x, y in -9..9) - 3", 27.0), 0);
    assert!(value("solve!(y * y == x, y in -9..9)", 2.0).is_nan());
    assert!(value("solve!(w * exp(w) == x, w in -1..710)", -1.0 / E).is_nan());
}

#[test]
fn a_root_takes_few_steps() {
    let (formula, bindings) = (parse("solve!(w * exp(w) == x, w in -1..710)"), Bindings(Vec::new()));
    let x = vec![("x", Value::Number(Float::with_val(53, 1e10)))];
    let mut evaluator = Evaluator::new(&bindings, Scalar::F64, 127, x).enclosing();
    evaluator.expr(&formula).unwrap();
    assert!(evaluator.steps < 50, "{}", evaluator.steps);
}

#[test]
fn a_value_beyond_all_numbers_keeps_its_sign() {
    for (formula, x, right) in [
        (GELU, -1e300, -0.0),
        ("ln(1 - exp(-x))", 1e300, -0.0),
        ("exp(-x - exp(-x))", -1e300, 0.0),
        ("1 - exp(x)", 1e300, -INF),
        ("solve!(w + ln(w) == x, w in 0..inf)", -1e300, 0.0),
        ("solve!(ln(-w) == x, w in -inf..0)", -744261117.0, -0.0),
        ("solve!(ln(w) == x, w in 0..inf)", 744261117.0, INF),
        ("series!(pow(-1, k) * exp(k * x) / k, k in 1..inf)", -1e300, -0.0),
        ("series!(pow(-1, k) * exp(k * x) / k, k in 1..inf)", -3e8, -0.0),
        ("x / pi * pi - x", 3.0, 0.0),
        ("sqrt(-exp(-x))", 1e300, f64::NAN),
        ("sin(x) / x", 0.0, f64::NAN),
    ] {
        assert_eq!(format!("{:?}", value(formula, x).to_f64()), format!("{right:?}"), "{formula}");
    }
}

#[test]
fn limits_are_found_where_there_are_any() {
    let number = |value: f64| Some(format!("{value:?}"));
    let either_zero = || Some("±0".to_string());
    for (formula, x, right) in [
        ("sin(x) / x", -0.0, number(1.0)),
        ("sin(x) / x", INF, either_zero()),
        ("x / (exp(x) - 1)", INF, number(0.0)),
        ("x / (exp(x) - 1)", 0.0, number(1.0)),
        (GELU, -INF, number(-0.0)),
        ("x * ln(x)", -0.0, number(-0.0)),
        (ENTROPY, 0.0, number(0.0)),
        (ENTROPY, 1.0, number(0.0)),
        ("1 / tanh(x) - 1 / x", 0.0, number(0.0)),
        ("1 / tanh(x) - 1 / x", -0.0, number(-0.0)),
        ("ln(x) / (x - 1)", 1.0, number(1.0)),
        ("pow(ln(x), 2) / (x - 1)", 1.0, either_zero()),
        ("ln(1 + x) - x", INF, number(-INF)),
        ("ln(x + sqrt(x * x + 1))", -INF, number(-INF)),
        ("pow(ln(x), 2) - ln(x)", INF, number(INF)),
        ("x * ln(ln(x)) / x", INF, number(INF)),
        ("x / (x * ln(x))", INF, number(0.0)),
        ("exp(x) / x", INF, number(INF)),
        ("exp(x * ln(1 + 1 / x))", INF, number(E)),
        ("x / (x + 1e300)", INF, number(1.0)),
        (STIRLING, 0.0, number(INF)),
        (STIRLING, INF, number(0.0)),
        ("digamma(x)", INF, number(INF)),
        ("x * (2 + sin(x))", INF, number(INF)),
        ("ln(x) + sin(x)", INF, number(INF)),
        ("digamma(x)", -INF, None),
        ("digamma(-1 / x)", 0.0, None),
        ("digamma(-1 / abs(x - 1))", 1.0, None),
        ("ln(x) + tan(x)", INF, None),
        ("sin(x)", INF, None),
        ("sinpi(x)", INF, None),
        ("x * sin(x)", INF, None),
        ("2 + cos(x)", -INF, None),
        ("ln(x)", -INF, None),
        ("abs(x - 1) / (x - 1)", 1.0, None),
        ("(x - 1) / pow(x - 1, 2)", 1.0, None),
    ] {
        let found = limit(&parse(formula), &Bindings(Vec::new()), Scalar::F64, "x", &Float::with_val(53, x));
        let found = found.and_then(|it| if let Limit::Number(it) = it { number(it.to_f64()) } else { either_zero() });
        assert_eq!(found, right, "{formula} at {x}");
    }
}

#[test]
fn a_function_is_applied_by_its_name() {
    let [two, three] = [2, 3].map(|it| Float::with_val(300, it));
    assert_eq!(apply("sqrt", &[&two], 53).unwrap(), 2f64.sqrt());
    assert_eq!(apply("pow", &[&two, &three], 53).unwrap(), 8);
    assert_eq!(apply("is_nan", &[&two], 53).unwrap(), 0);
    assert!(apply("pow", &[&two], 53).is_none() && has_function("pow", 2) && !has_function("sum", 1));
}

#[test]
fn a_multiple_of_pi_is_an_exact_angle_and_a_tiny_tail_keeps_its_digits() {
    assert!(value("sin(pi * x)", -3.0).is_sign_negative());
    assert_eq!(value("cos(x * pi / 3)", 3.0 * 2f64.powi(900)), 1);
    assert_same("sin(2 * pi * x * pi)", "sinpi(2 * x * pi)", 0.3);
    assert_same("sqrt(2) * erfinv(2 * x - 1)", "normcdfinv(x)", 1e-300);
}
