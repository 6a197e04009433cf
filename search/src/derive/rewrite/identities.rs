//! What is known of each function of formulas: identities in its argument `u`, and its second argument `v`.

use crate::derive::term::{Term, pattern};

/// Where the argument lies.
#[derive(Clone, Copy)]
enum Near {
    /// Its size is under 2 to this power.
    Zero(f64),
    /// It is above this.
    Infinity(f64),
    /// It is below this.
    MinusInfinity(f64),
    One,
    MinusOne,
}

use Near::*;

/// A function in simpler ones, for all arguments. None of them cancels.
const DEFINITIONS: &[(&str, &str)] = &[
    ("exp2", "exp(ln(2) * u)"),
    ("exp10", "exp(ln(10) * u)"),
    ("log2", "ln(u) / ln(2)"),
    ("log10", "ln(u) / ln(10)"),
    ("pow", "exp(v * ln(u))"),
    ("root", "exp(ln(u) / v)"),
    ("rsqrt", "1 / sqrt(u)"),
    ("cbrt", "copysign(exp(ln(abs(u)) / 3), u)"),
    ("rcbrt", "copysign(exp(ln(abs(u)) / -3), u)"),
    ("hypot", "sqrt(u * u + v * v)"),
    ("min", "if v < u { v } else { u }"),
    ("max", "if u < v { v } else { u }"),
    ("copysign", "if v < 0 { -abs(u) } else { abs(u) }"),
    ("tan", "sin(u) / cos(u)"),
    ("tanpi", "sinpi(u) / cospi(u)"),
    ("asin", "2 * atan(u / (1 + sqrt((1 - u) * (1 + u))))"),
    ("acos", "2 * atan(sqrt((1 - u) / (1 + u)))"),
    ("atan2", "let a = atan(u / v); if v < 0 { if u < 0 { a - pi } else { a + pi } } else { a }"),
    ("asinpi", "asin(u) / pi"),
    ("acospi", "acos(u) / pi"),
    ("atanpi", "atan(u) / pi"),
    ("atan2pi", "atan2(u, v) / pi"),
    ("sinh", "let m = expm1(abs(u)); let y = 0.5 * (m + m / (m + 1)); if u < 0 { -y } else { y }"),
    ("cosh", "let y = exp(u); 0.5 * (y + 1 / y)"),
    ("tanh", "let m = expm1(2 * u); m / (m + 2)"),
    ("asinh", "let y = ln1p(abs(u) + u * u / (1 + sqrt(1 + u * u))); if u < 0 { -y } else { y }"),
    ("acosh", "ln1p(u - 1 + sqrt((u - 1) * (u + 1)))"),
    ("atanh", "let y = 0.5 * ln1p(2 * abs(u) / (1 - abs(u))); if u < 0 { -y } else { y }"),
    ("erfc", "let y = exp(-(u * u)) * erfcx(abs(u)); if u < 0 { 2 - y } else { y }"),
    ("erfcx", "exp(u * u) * erfc(u)"),
    ("normcdf", "0.5 * erfc(-u / sqrt(2))"),
    ("gamma", "let y = exp(lgamma(u)); if u < 0 && sinpi(u) < 0 { -y } else { y }"),
    ("is_nan", "u != u"),
    ("is_finite", "abs(u) < inf"),
    ("is_infinite", "abs(u) == inf"),
];

/// A function as its greatest part and the rest. Each is exact.
const EXPANSIONS: &[(&str, Near, &str)] = &[
    ("exp", Zero(-1.0), "1 + expm1(u)"),
    ("expm1", Infinity(2.0), "exp(u) - 1"),
    ("expm1", MinusInfinity(-2.0), "exp(u) - 1"),
    ("ln1p", Infinity(2.0), "ln(u) + ln1p(1 / u)"),
    ("cos", Zero(-1.0), "1 - 2 * pow(sin(u / 2), 2)"),
    ("cospi", Zero(-3.0), "1 - 2 * pow(sinpi(u / 2), 2)"),
    ("acos", Zero(-1.0), "pi / 2 - asin(u)"),
    ("atan", Infinity(2.0), "pi / 2 - atan(1 / u)"),
    ("atan", MinusInfinity(-2.0), "-pi / 2 - atan(1 / u)"),
    ("cosh", Zero(-1.0), "1 + 2 * pow(sinh(u / 2), 2)"),
    ("cosh", Infinity(2.0), "exp(u) / 2 + exp(-u) / 2"),
    ("cosh", MinusInfinity(-2.0), "exp(u) / 2 + exp(-u) / 2"),
    ("sinh", Infinity(2.0), "exp(u) / 2 - exp(-u) / 2"),
    ("sinh", MinusInfinity(-2.0), "exp(u) / 2 - exp(-u) / 2"),
    ("tanh", Infinity(1.0), "1 - 2 / (exp(2 * u) + 1)"),
    ("tanh", MinusInfinity(-1.0), "2 / (exp(-2 * u) + 1) - 1"),
    ("asinh", Infinity(2.0), "ln(u + sqrt(u * u + 1))"),
    ("asinh", MinusInfinity(-2.0), "-ln(sqrt(u * u + 1) - u)"),
    ("acosh", Infinity(2.0), "ln(u + sqrt(u * u - 1))"),
    ("erf", Infinity(1.0), "1 - erfc(u)"),
    ("erf", MinusInfinity(-1.0), "erfc(-u) - 1"),
    ("erfc", Zero(-2.0), "1 - erf(u)"),
    ("erfc", Infinity(1.0), "exp(-u * u) * erfcx(u)"),
    ("erfc", MinusInfinity(-1.0), "2 - erfc(-u)"),
    ("gamma", Infinity(8.0), "exp(lgamma(u))"),
];

/// What is better there, since it takes the distance from a singularity, or keeps the argument in range.
const REPLACEMENTS: &[(&str, Near, &str)] = &[
    ("acos", One, "2 * asin(sqrt((1 - u) / 2))"),
    ("acosh", One, "2 * asinh(sqrt((u - 1) / 2))"),
    ("atanh", One, "ln((1 + u) / (1 - u)) / 2"),
    ("atanh", MinusOne, "ln((1 + u) / (1 - u)) / 2"),
    ("erfinv", One, "erfcinv(1 - u)"),
    ("erfinv", MinusOne, "-erfcinv(1 + u)"),
    ("ln1p", MinusOne, "ln(1 + u)"),
    ("erfcx", MinusInfinity(0.0), "2 * exp(u * u) - erfcx(-u)"),
];

/// All of a function that counts there.
const ASYMPTOTES: &[(&str, Near, &str)] = &[
    ("exp cos cospi cosh erfc erfcx j0 i0", Zero(NEGLIGIBLE), "1"),
    ("expm1 ln1p sin tan asin atan sinh tanh asinh atanh", Zero(NEGLIGIBLE), "u"),
    ("sinpi tanpi", Zero(NEGLIGIBLE), "pi * u"),
    ("erf", Zero(NEGLIGIBLE), "2 / sqrt(pi) * u"),
    ("j1 i1", Zero(NEGLIGIBLE), "u / 2"),
    ("gamma", Zero(NEGLIGIBLE), "1 / u"),
    ("digamma", Zero(NEGLIGIBLE), "-1 / u"),
    ("lgamma", Zero(NEGLIGIBLE), "-ln(abs(u))"),
    ("expm1", MinusInfinity(-50.0), "-1"),
    ("tanh erf", Infinity(25.0), "1"),
    ("tanh erf", MinusInfinity(-25.0), "-1"),
    ("erfc", MinusInfinity(-8.0), "2"),
    ("erfcx", Infinity(1e11), "1 / (sqrt(pi) * u)"),
    ("digamma", Infinity(1e21), "ln(u)"),
];

/// log₂ of the part of a sum that no format can tell.
pub const NEGLIGIBLE: f64 = -70.0;

/// The size of argument from which each function has zeros, poles or jumps without end. A negative one is the
/// argument itself, below which it has.
const OSCILLATING: &[(&str, f64)] = &[
    ("sin cos tan j0 j1 y0 y1 jn yn", 1.0),
    ("sinpi cospi tanpi floor ceil trunc round rint remainder", 0.25),
    ("gamma lgamma digamma zeta", -0.5),
];

/// The functions that jump, and so cannot take an argument that has been rounded.
pub const STEPS: &str = "floor ceil trunc round rint remainder gamma_sign is_integer";

pub fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

fn find(table: &[(&str, Near, &str)], name: &str, u: Term, (value, log2): (f64, f64)) -> Option<Term> {
    let is_there = |near: Near| match near {
        Zero(most) => log2 < most,
        Infinity(least) => value > least,
        MinusInfinity(most) => value < most,
        One => (value - 1.0).abs() < 0.25,
        MinusOne => (value + 1.0).abs() < 0.25,
    };
    table.iter().find(|it| is_among(name, it.0) && is_there(it.1)).map(|it| pattern(it.2, &[u]))
}

pub fn definition(name: &str, args: &[Term]) -> Option<Term> {
    DEFINITIONS.iter().find(|it| it.0 == name).map(|it| pattern(it.1, args))
}

/// For an argument with this value, and log₂ of its size.
pub fn expansion(name: &str, u: Term, value: (f64, f64)) -> Option<Term> {
    find(EXPANSIONS, name, u, value)
}

pub fn replacement(name: &str, u: Term, value: (f64, f64)) -> Option<Term> {
    find(REPLACEMENTS, name, u, value)
}

pub fn asymptote(name: &str, u: Term, value: (f64, f64)) -> Option<Term> {
    find(ASYMPTOTES, name, u, value)
}

pub fn oscillates(name: &str, argument: f64) -> bool {
    let is_beyond = |from: f64| if from < 0.0 { argument < from } else { argument.abs() > from };
    OSCILLATING.iter().any(|it| is_among(name, it.0) && is_beyond(it.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::derive::term::{Point, interned};
    use lanesmith_oracle::has_function;

    /// Whether both have one value, to so many bits, or the function has none.
    fn agree(name: &str, text: &str, u: f64, bits: f64) -> Option<bool> {
        let args = [u, 3.0].map(Term::from);
        let (call, point) =
            (Term::call(interned(name), &args[..if has_function(name, 2) { 2 } else { 1 }]), &mut Point::default());
        let is_zero = point.value(call).is_zero() && point.value(pattern(text, &args)).is_zero();
        point
            .value(call)
            .is_finite()
            .then(|| is_zero || point.log2(call - pattern(text, &args)) < point.log2(call) - bits)
    }

    #[test]
    fn each_definition_holds_wherever_it_has_a_value() {
        for (name, text) in DEFINITIONS {
            let arguments = [-7.3, -0.6, -1e-9, 1e-9, 0.6, 1.4, 7.3]
                .into_iter()
                .filter(|&u| u > 0.0 || !is_among(name, "pow root"));
            let verdicts = Vec::from_iter(arguments.filter_map(|u| agree(name, text, u, 200.0)));
            assert!(!verdicts.is_empty() && !verdicts.contains(&false), "{name} is not {text}");
        }
    }

    #[test]
    fn each_identity_is_exact_and_each_asymptote_is_near_enough() {
        for (table, bits) in [(EXPANSIONS, 150.0), (REPLACEMENTS, 150.0), (ASYMPTOTES, 62.0)] {
            for (name, near, text) in table.iter().flat_map(|it| it.0.split(' ').map(|name| (name, it.1, it.2))) {
                let arguments = match near {
                    Zero(most) => [1.0, -1.0].map(|sign| sign * 0.99 * most.exp2()),
                    Infinity(least) => [least + 0.01, 1.5 * least],
                    MinusInfinity(most) => [most - 0.01, 1.5 * most - 1.0],
                    One => [0.8, 1.2],
                    MinusOne => [-0.8, -1.2],
                };
                let verdicts = Vec::from_iter(arguments.into_iter().filter_map(|u| agree(name, text, u, bits)));
                assert!(!verdicts.is_empty() && !verdicts.contains(&false), "{name} is not {text}");
            }
        }
    }
}
