//! Holds the models to MPFR's values, and the proofs to errors that are measured on nodes.

use super::*;
use crate::fit::{fit, remez};
use crate::tests::parse;
use lanesmith::spec::Shape;
use lanesmith::types::Scalar;

/// A formula in x, an interval, a degree, how many coefficients are wide, and a weight or none.
type Case = (&'static str, &'static str, u32, u32, &'static str);

fn polynomial((_, interval, degree, wide, weight): Case, bound: Option<f64>) -> Polynomial {
    let (start, end) = interval.split_once("..").unwrap();
    let weight = (!weight.is_empty()).then(|| parse(weight));
    Polynomial {
        variable: "x".into(),
        start: parse(start),
        end: parse(end),
        degree,
        error: None,
        bound,
        weight,
        wide,
        denominator: None,
    }
}

/// It is a table of four rows if the formula has the index `j`.
fn request(case: Case, bound: Option<f64>) -> Request {
    let (formula, shape) = (parse(case.0), Shape::Polynomial(polynomial(case, bound).into()));
    let index = case.0.contains("j ").then(|| ("j".into(), 4));
    Request { ty: Scalar::F64, wide: None, span: formula.span.clone(), formula, shape, index, lock: 0 }
}

fn refusal(case: Case, bound: f64) -> String {
    fit(&request(case, Some(bound))).expect_err(case.0).to_string()
}

const FUNCTIONS: &str = "sqrt rsqrt cbrt rcbrt exp exp2 exp10 expm1 ln log2 log10 ln1p sin cos tan sinpi cospi tanpi asin \
    acos atan asinpi acospi atanpi sinh cosh tanh asinh atanh erf erfc erfcx lgamma gamma digamma normcdf j0 j1 i0 i1 erfinv erfcinv normcdfinv";

/// At a low order the remainder matters, and at a high one the width shows that the coefficients are right.
#[test]
fn models_enclose_their_formulas_tightly() {
    let at_zero = [
        "(expm1(x) - x - x * x / 2) / pow(x, 3)",
        "(exp2(x) - 1 - x * ln(2)) * pow(x, -2)",
        "1 / x - 1 / tan(x)",
        "sqrt(1 - cos(x)) / x",
        "(lgamma(2 + x) / x - digamma(2)) / x",
        "j1(x) / x + (i0(x) - 1) / (x * x)",
        "erfinv(x) / x",
        "(solve!(w * exp(w) == x, w in -1..inf) - x) / (x * x)",
        "(x - x) / x + pow(x, 9) / x",
    ];
    let others = [
        "acosh(2 + x)",
        "pow(1 + x, x - 0.3)",
        "cbrt(x - 2)",
        "hypot(x, 2 - x) + j0(x + 300) + j1(x) + i1(x - 9)",
        "let t = 3 + x; solve!(y * t + ln(y) == exp(x), y in 0.1..9)",
        "x * erfc(x + 9) * exp(pow(x + 9, 2))",
        "pow(x + 1, 0) + pow(x + 1, 5)",
        "cosh(x - 0.01)",
        "lgamma(1 / (x + 0.1) + 200)",
    ];
    let calls = FUNCTIONS.split(' ').map(|name| format!("{name}(0.3 + x / 2 - x * x)"));
    let anywhere = calls.chain(others.map(String::from)).map(|text| (text, -1.0 / 64.0));
    for (text, start) in anywhere.chain(at_zero.map(|text| (text.into(), 0.0))) {
        let request = Request { formula: parse(&text), ..request(("x", "0..1", 1, 0, ""), None) };
        let row = Row { request: &request, index: 0 };
        let mut graph = Graph::new(row.evaluator(256), 256, "x", &request.span);
        let node = graph.formula(&request.formula).unwrap();
        let offsets = Interval::new(256, start, 1.0 / 64.0);
        let places = [start / 2.0 + 1e-3, start + 1e-9, 0.01, 1.0 / 64.0].map(|x| Float::with_val(53, x));
        let values = row.values(&request.formula, "x", &places).unwrap();
        for order in [7, 8, 40] {
            let (negligible, work) = (Some(Float::with_val(2, 1e-50)), &Cell::new(0));
            let models = Models { offsets: offsets.clone(), order, negligible, work };
            let x = models.polynomial(&[offsets.number(0), offsets.number(1)]);
            let terms = models.absolute(graph.model(node, &models, &x).expect(&text));
            for (place, value) in places.iter().zip(&values) {
                let found = tails(&terms, &offsets.number(place)).swap_remove(0);
                assert!(found.low <= *value && *value <= found.high, "{text} at {place}, order {order}: {found:?}");
                assert!(order < 40 || found.width() < 1e-20, "{text} at {place}: {found:?}");
            }
        }
    }
}

#[test]
fn products_and_quotients_of_intervals_are_the_hulls_of_their_corners() {
    let ends = [-8.0, -2.0, -0.0, 0.0, 1.0, 4.0f64];
    let pairs = || ends.iter().flat_map(|&a| ends.iter().filter(move |&&b| a <= b).map(move |&b| [a, b]));
    for ([a, b], [c, d]) in pairs().flat_map(|x| pairs().map(move |y| (x, y))) {
        let hull = |of: [f64; 4]| {
            Interval::new(64, of.into_iter().fold(of[0], f64::min), of.into_iter().fold(of[0], f64::max))
        };
        let (x, y) = (Interval::new(64, a, b), Interval::new(64, c, d));
        assert_eq!(&x * &y, hull([a * c, a * d, b * c, b * d]));
        assert_eq!(&x / &y, if y.has_zero() { y.whole_line() } else { hull([a / c, a / d, b / c, b / d]) });
    }
}

/// The error on the nodes is rounded to a tenth of a bit.
#[test]
fn a_bound_just_above_the_error_is_proved_and_one_just_below_it_is_refuted() {
    let cases: [Case; 14] = [
        ("(expm1(x) - x - x * x / 2) / pow(x, 3)", "-0.003..0.003", 4, 0, "pow(x, 3)"),
        ("(ln1p(x) - x + x * x / 2) / pow(x, 3)", "-0.01..0.02", 9, 2, ""),
        ("(sin(sqrt(x)) - sqrt(x)) / pow(sqrt(x), 3)", "0..0.01", 5, 2, ""),
        ("(atan(sqrt(x)) * rsqrt(x) - 1) / x", "0..0.25", 16, 4, "x * sqrt(x) / atan(sqrt(x))"),
        ("(asin(sqrt(x)) / sqrt(x) - 1) / x", "0..0.25", 18, 6, "x"),
        ("(sinpi(sqrt(x)) / sqrt(x) - pi) / x", "0..1 / 16", 7, 3, "x / pi"),
        ("(exp10(x) - 1 - x * ln(10)) / (x * x)", "-0.1..0", 9, 3, ""),
        ("lgamma(2 + x) / x", "-0.5..0.5", 24, 12, ""),
        ("((lgamma(2 + x) / x - digamma(2)) / x - (pi * pi / 12 - 0.5)) / x", "-0.5..0.5", 16, 0, "x * x"),
        ("let c = 3 + j / 2; gamma(c + x)", "-0.25..0.25", 16, 8, ""),
        ("let y = 1 / x; (lgamma(y) - (y - 0.5) * ln(y) + y) * y", "1 / 32..1 / 8", 12, 4, "x"),
        ("let y = 4 * j + x; erfc(y) * exp(y * y)", "0..1", 20, 8, ""),
        ("let y = 1 / x; erfc(y) * exp(y * y) * y", "1 / 27..1 / 4", 18, 8, ""),
        ("let c = j / 4; if j == 0 { erf(x) / x } else { (erf(c + x) - erf(c)) / x }", "-0.125..0.125", 12, 4, ""),
    ];
    for case in cases {
        let measured = fit(&request(case, None)).unwrap();
        let error = measured.log2_error.unwrap();
        assert_eq!(fit(&request(case, Some((error + 0.07).exp2()))).unwrap(), measured);
        assert!(refusal(case, (error - 0.07).exp2()).contains("exceeds the bound"), "{}", case.0);
    }
}

#[test]
fn formulas_as_textbooks_write_them_are_proved() {
    let cases: [Case; 14] = [
        ("x * tanh(ln(1 + exp(x))) / x", "-0.25..0.25", 12, 2, ""),
        ("let y = sqrt(x); sin(y) / y", "0..1", 8, 2, ""),
        ("let y = sqrt(x); (1 / tanh(y) - 1 / y) / y", "0..1", 12, 2, ""),
        ("x / (exp(x) - 1)", "-0.5..0.5", 12, 2, ""),
        ("(ln(1 + x) - x) / (x * x)", "-0.125..0.125", 12, 2, ""),
        ("ln(cosh(sqrt(x))) / x", "0..0.25", 12, 2, ""),
        ("let y = sqrt(x); (sin(y) / (y * y) - cos(y) / y) / y", "0..1", 8, 2, ""),
        ("let y = sqrt(x); (1 / sqrt(1 - y * y) - 1) / x", "0..0.125", 12, 2, ""),
        ("x * (1 + erf(x / sqrt(2))) / 2 / x", "-0.25..0.25", 12, 2, ""),
        ("let c = solve!(j0(y) == 0, y in 2..3); j0(c + x) / x", "-0.5..0.5", 12, 2, ""),
        ("ln(normcdf(x - 3 - j / 2))", "-0.25..0.25", 12, 2, ""),
        ("solve!(w * exp(w) == 2 + j + x, w in -1..710)", "-0.25..0.25", 12, 2, ""),
        ("solve!(normcdf(y) == 0.5 + x, y in -40..40) / x", "-0.0625..0.0625", 12, 2, ""),
        ("solve!(normcdf(y) == exp(-x), y in -40..40)", "8..10", 12, 2, ""),
    ];
    for case in cases {
        let request = |bound| Request { lock: 1, ..request(case, bound) };
        let error = fit(&request(None)).unwrap().log2_error.unwrap();
        fit(&request(Some((error + 0.5).exp2()))).unwrap_or_else(|it| panic!("{it}"));
        let refusal = fit(&request(Some((error - 0.5).exp2()))).unwrap_err().to_string();
        assert!(refusal.contains("exceeds the bound"), "{refusal}");
    }
}

#[test]
fn a_proof_that_would_take_long_is_given_up() {
    for (formula, interval, reason) in [
        ("2 + 1e-30 * tan(sin(1e9 * x))", "0..1", "neither proved nor refuted"),
        ("x * x * ln(normcdf(-1 / x))", "0..0.01", "no enclosure near x = 0"),
        ("solve!(w * exp(w) == x * x - 1 / e, w in -1..710)", "0..0.01", "no enclosure near x = 0"),
    ] {
        let refusal = fit(&Request { lock: 1, ..request((formula, interval, 4, 0, ""), Some(1e-4)) });
        assert!(refusal.as_ref().is_err_and(|it| it.to_string().contains(reason)), "{formula}: {refusal:?}");
    }
}

#[test]
fn a_bound_of_over_two_hundred_bits_is_decided() {
    let case = ("ln1p(x) / x", "-1 / 64..1 / 64", 30, 0, "");
    let request = request(case, None);
    let points = Row { request: &request, index: 0 }.points(&polynomial(case, None)).unwrap();
    let coefficients = remez::minimax(&points, 30).unwrap();
    let error = remez::log2_error(&points, &coefficients).exp2();
    assert!(error < 2f64.powi(-210));
    prove(&request, 0, &polynomial(case, Some(error * 1.01)), [&coefficients, &[]]).unwrap();
    let refusal = prove(&request, 0, &polynomial(case, Some(error * 0.999)), [&coefficients, &[]]).unwrap_err();
    assert!(refusal.to_string().contains("exceeds the bound"), "{refusal}");
}

#[test]
fn a_spike_between_the_nodes_is_found() {
    let case = ("exp(x) + 1e-9 * exp(-pow((x - 0.3) * 1e7, 2))", "0..0.5", 12, 0, "1");
    assert!(fit(&request(case, None)).unwrap().log2_error.unwrap() < -55.0);
    let refusal = refusal(case, 1e-15);
    assert!(refusal.contains("(2^-29.90) at x = 0.3, which exceeds"), "{refusal}");
}

#[test]
fn a_singularity_that_the_nodes_miss_is_refused() {
    for (formula, place) in [
        ("exp(x) + 1e-30 / (x - 0.3)", "x = 0.3"),
        ("(expm1(x) + 1e-40) / x", "x = 0"),
        ("1 + 1e-30 * ln(x * x)", "x = 0"),
        ("1 + 1e-30 * sqrt(pow(x - 0.3, 2) - 1e-20)", "x = 0.3"),
        ("lgamma(x - 1.6)", "x = 0"),
    ] {
        let refusal = refusal((formula, "-0.25..0.5", 12, 0, "1"), 1e-10);
        assert!(refusal.contains(&format!("no enclosure near {place}\n")), "{refusal}");
    }
}

#[test]
fn what_has_no_enclosure_is_named() {
    for (formula, name) in [
        ("y0(x + 1)", "`y0`"),
        ("atan2(x, 1)", "`atan2`"),
        ("1 + x % 2", "`%`"),
        ("if x < 2 { exp(x) } else { 1 }", "`if`"),
        ("series!(pow(x, k), k in 0..3)", "`series!`"),
    ] {
        let refusal = refusal((formula, "0..0.5", 3, 0, ""), 0.1);
        assert!(refusal.contains(&format!("there is no enclosure of {name}")), "{refusal}");
    }
}
