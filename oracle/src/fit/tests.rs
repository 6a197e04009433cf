//! Holds the fits of formulas that cancel, overflow or are slow to those of plain ones.

use super::*;
use crate::tests::parse;
use lanesmith::types::Scalar;

fn digits(formula: &str, shape: Shape, lock: usize) -> Vec<u64> {
    let (formula, ty) = (parse(formula), Scalar::F64);
    fit(&Request { ty, wide: None, span: formula.span.clone(), formula, shape, index: None, lock }).unwrap().values
}

fn polynomial(start: &str, end: &str) -> Shape {
    let (variable, start, end) = ("x".into(), parse(start), parse(end));
    let polynomial = Polynomial {
        variable,
        start,
        end,
        degree: 6,
        error: None,
        bound: None,
        weight: None,
        wide: 1,
        denominator: None,
    };
    Shape::Polynomial(polynomial.into())
}

/// The standard specs' formulas are evaluated at each node, and once.
#[test]
fn a_users_formula_has_the_digits_of_one_that_does_not_cancel() {
    for (naive, stable) in [
        ("(ln(1 - exp(-exp(-700 - x))) + 700 + x) * exp(700)", "-exp(-x) / 2"),
        (
            "let y = 1e12 + x; exp(y * y) * erfc(y) * y * sqrt(pi) * 1e24 - 1e24 + exp(x)",
            "let y = 1e12 + x; (erfcx(y) * y * sqrt(pi) - 1) * 1e24 + exp(x)",
        ),
        ("solve!(exp(y) == 2 + x, y in -9..9)", "ln(2 + x)"),
        ("series!(pow(x / 2, k), k in 0..inf)", "1 / (1 - x / 2)"),
        ("erfc(x) + if abs(x - 0.26) < 0.003 { 1 } else { 0 }", "erfc(x) + if abs(x - 0.26) < 0.003 { 1 } else { 0 }"),
        ("exp(x) + floor(1 / 3 * 3) * 0", "exp(x)"),
    ] {
        assert_eq!(digits(naive, polynomial("0", "0.5"), 1), digits(stable, polynomial("0", "0.5"), 0), "{naive}");
    }
}

#[test]
fn a_value_has_as_many_bits_as_its_words_need() {
    let split = || Shape::Split { parts: 8, bits: None };
    assert_eq!(digits("solve!(sin(y) == 0, y in 3..4)", split(), 1), digits("pi", split(), 0));
    assert_eq!(digits("ln(1 + exp(1e300))", Shape::Value, 1), [1e300f64.to_bits()]);
    assert_eq!(digits("(sqrt(2) + exp2(-500) - sqrt(2)) * exp2(500)", Shape::Value, 1), [1f64.to_bits()]);
}
