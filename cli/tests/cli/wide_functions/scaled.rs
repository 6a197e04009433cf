//! The arithmetic, the conversions and the special values of `ScaledDoubleDouble`.

use super::{EXACT, Probe, exactly, on_scaled, reference, run, scaled, value};
use fastrand::Rng;
use rug::Float;

/// What an expression in `a` and `b` must give, if anything, and within which power of two of it.
type Law<'a> = (&'a str, &'a dyn Fn(Float, Float) -> Option<Float>, i32);

const EXACTLY: i32 = -1000;

fn check(laws: &[Law], operands: &[[Float; 2]]) {
    let cases = Vec::from_iter(operands.iter().map(|[a, b]| [scaled(a), scaled(b)]));
    let probes = Vec::from_iter(laws.iter().map(|law| Probe { body: on_scaled(law.0), cases: cases.clone() }));
    for ((expression, law, error), results) in laws.iter().zip(run(&probes)) {
        for (at, &[a, b]) in cases.iter().enumerate() {
            let Some(exact) = law(value(a), value(b)) else { continue };
            for (backend, y) in results.iter().map(|(backend, results)| (backend, results[at])) {
                let is_right = if exact.is_normal() {
                    (value(y) - &exact).abs() <= exact.clone().abs() << *error && scaled(&value(y)) == y
                } else {
                    y[0].is_nan() && exact.is_nan() || y[0].to_bits() == exact.to_f64().to_bits() && y == scaled(&exact)
                };
                assert!(is_right, "{expression} is {y:?}, not {:?}, at {a:?} and {b:?} on {backend}", scaled(&exact));
            }
        }
    }
}

fn truth(holds: bool) -> Option<Float> {
    Some(exactly(holds.into()))
}

fn specials() -> Vec<Float> {
    let sizes = [0.0, 5e-324, 0.5, 1.0, 2.0, 3.0, f64::MAX, f64::INFINITY, f64::NAN].map(exactly);
    let beyond = [exactly(1.5) << 5001, exactly(1.5) >> 5000, (exactly(1.0) >> 80) + 1];
    sizes.into_iter().chain(beyond).flat_map(|it| [-it.clone(), it]).collect()
}

#[test]
fn scaled_arithmetic_is_that_of_doubles_with_any_exponent() {
    let (mut rng, specials) = (Rng::with_seed(2), specials());
    let mut operands = Vec::from_iter(specials.iter().flat_map(|a| specials.iter().map(|b| [a.clone(), b.clone()])));
    operands.extend((0..500).map(|_| {
        let k = rng.i32(-9000..9000);
        [0, 1].map(|_| ((exactly(rng.f64()) >> 53) + (rng.f64() - 0.5)) << (k + rng.i32(-60..60)))
    }));
    // The error of a sum is relative to its larger operand.
    let sum = |a: Float, b: Float| {
        let sum = a.clone() + b;
        Some(sum.clone()).filter(|_| !sum.is_normal() || !a.is_normal() || sum.abs() > a.abs() >> 2)
    };
    let laws: [Law; _] = [
        ("a + b", &sum, -101),
        ("a - b", &|a, b| sum(a, -b), -101),
        ("a * b", &|a, b| Some(a * b), -101),
        ("a / b", &|a, b| Some(a / b), -101),
        ("mad(a, a, abs(b))", &|a, b| Some(a.square() + b.abs()), -100),
        ("sqrt(-a)", &|a, _| Some((-a).sqrt()), -90),
        ("(a < b) as i32", &|a, b| truth(a < b), EXACTLY),
        ("(a <= b) as i32", &|a, b| truth(a <= b), EXACTLY),
        ("(a > b) as i32", &|a, b| truth(a > b), EXACTLY),
        ("(a >= b) as i32", &|a, b| truth(a >= b), EXACTLY),
        ("(a == b) as i32", &|a, b| truth(a == b), EXACTLY),
        ("(a != b) as i32", &|a, b| truth(a != b), EXACTLY),
        ("a * -0.375 * 5e-324 as f64", &|a, _| Some(a * -0.375 * 5e-324), -101),
        ("(3 as DoubleDouble) * a", &|a, _| Some(a * 3), -101),
        ("if a < b { 3 as DoubleDouble } else { a }", &|a, b| Some(if a < b { exactly(3.0) } else { a }), EXACTLY),
    ];
    check(&laws, &operands);
}

#[test]
fn a_scaled_number_is_rounded_once() {
    // Each tie is between two subnormals, next to the least normal number, or at the threshold of overflow.
    let of_format = |(bits, least, most): (i32, i32, i32)| {
        let odd = [1, 3, 5, (1i64 << (bits - 1)) + 1, (1 << bits) - 3, (1 << bits) - 1, (1 << bits) + 1];
        let overflow = (exactly(1.0) - (exactly(1.0) >> (bits + 1))) << most;
        odd.map(|it| Float::with_val(EXACT, it) << (least - 1)).into_iter().chain([overflow])
    };
    let ties = [(53, -1074, 1024), (24, -149, 128)].into_iter().flat_map(of_format);
    let near = ties.flat_map(|tie: Float| [-1, 0, 1].map(|side: i32| (tie.clone() >> 100u32) * side + &tie));
    let operands = Vec::from_iter(near.flat_map(|it| [-it.clone(), it]).chain(specials()).map(|it| [it.clone(), it]));
    let is_ordinary = |a: &Float| a.get_exp().is_none_or(|it| it.abs() < 900);
    let laws: [Law; _] = [
        ("a as f64", &|a, _| Some(exactly(a.to_f64())), EXACTLY),
        ("a as f32", &|a, _| Some(exactly(a.to_f32().into())), EXACTLY),
        ("a as DoubleDouble", &|a, _| Some(if is_ordinary(&a) { a } else { exactly(a.to_f64()) }), -53),
        ("a as DoubleDouble", &|a, _| Some(a).filter(is_ordinary), EXACTLY),
        ("a as BigFloat", &|a, _| Some(a).filter(|it| !it.is_nan()), EXACTLY),
        // Only a `BigFloat` has room for all three terms.
        ("a + pow2(120) as BigFloat - pow2(120)", &|a, _| Some(a).filter(|it| it.get_exp() == Some(1)), EXACTLY),
    ];
    check(&laws, &operands);
}

#[test]
fn scaled_functions_have_the_special_values_of_doubles() {
    let names = ["exp", "expm1", "ln", "ln1p", "sin", "cos", "sinpi", "cospi", "atan", "erf", "erfcx", "lgamma"];
    let law = |name: &'static str| {
        move |a: Float, _| {
            let is_huge = a.is_finite() && a.clone().abs() > 1e9;
            let is_open = match name {
                "exp" | "expm1" | "sin" | "cos" => is_huge,
                "erfcx" => a < 0,
                _ => name == "lgamma" && !a.is_integer() && (a.clone() - 1u8).abs() < 0.25,
            };
            (!is_open).then(|| reference(name, &a))
        }
    };
    let calls = names.map(|name| (format!("scaled_double_double::{name}(a)"), law(name)));
    let mut laws = Vec::from_iter(calls.iter().map(|(call, law)| -> Law { (call, law, -60) }));
    let of_huge = |result: f64| move |a: Float, _| (a.is_finite() && a > 1e9).then(|| exactly(result));
    let (zero, minus_zero, one, infinity) = (of_huge(0.0), of_huge(-0.0), of_huge(1.0), of_huge(f64::INFINITY));
    let tails: [Law; _] = [
        ("(a * exp(-a) * abs(sin(a))) as f64", &zero, EXACTLY),
        ("(-a * exp(-a * a) * exp(a)) as f64", &minus_zero, EXACTLY),
        ("1 + exp(-a)", &one, EXACTLY),
        ("-expm1(-exp(a))", &one, EXACTLY),
        ("exp(a) / (1 + exp(a))", &one, -100),
        ("(exp(2 * a) / exp(a)) as f64", &infinity, EXACTLY),
    ];
    laws.extend(tails);
    check(&laws, &Vec::from_iter(specials().into_iter().chain([exactly(1e300)]).map(|it| [it.clone(), it])));
}
