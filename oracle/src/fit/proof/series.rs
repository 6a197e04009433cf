//! Encloses the Taylor coefficients g⁽ᵏ⁾(x) / k! of elementary and special functions, for all x of an interval.

use super::bessel;
use super::interval::{Interval, Rounded};
use rug::float::Constant;
use rug::{Float, Integer, Rational};
use std::iter::successors;
use std::sync::LazyLock;

/// Gives the coefficients of degree 0 to n, where n is 1 at least.
pub type Series = fn(&Interval, usize) -> Vec<Interval>;

/// The series of a function of formulas.
pub fn named(name: &str) -> Option<Series> {
    Some(match name {
        "exp" => |x, n| exponential(x.monotone(Float::exp_round), &x.number(1), n),
        "exp2" => |x, n| exponential(x.monotone(Float::exp2_round), &ln(&x.number(2)), n),
        "exp10" => |x, n| exponential(x.monotone(Float::exp10_round), &ln(&x.number(10)), n),
        "expm1" => |x, n| {
            let derivative = exponential(x.monotone(Float::exp_round), &x.number(1), n - 1);
            integral(x.monotone(Float::exp_m1_round), derivative)
        },
        "ln" | "log" => |x, n| logarithm(ln(x), x, &x.number(1), n),
        "log2" => |x, n| logarithm(x.monotone(Float::log2_round), x, &ln(&x.number(2)), n),
        "log10" => |x, n| logarithm(x.monotone(Float::log10_round), x, &ln(&x.number(10)), n),
        "ln1p" => |x, n| logarithm(x.monotone(Float::ln_1p_round), &(x + &x.number(1)), &x.number(1), n),
        "cbrt" => cube_root,
        "sin" => |x, n| sine(x, [Float::sin_round, Float::cos_round], &x.number(1), 0, n),
        "cos" => |x, n| sine(x, [Float::sin_round, Float::cos_round], &x.number(1), 1, n),
        "sinpi" => |x, n| sine(x, [Float::sin_pi_round, Float::cos_pi_round], &pi(x), 0, n),
        "cospi" => |x, n| sine(x, [Float::sin_pi_round, Float::cos_pi_round], &pi(x), 1, n),
        "sinh" => |x, n| hyperbolic_sine(x, 0, n),
        "cosh" => |x, n| hyperbolic_sine(x, 1, n),
        "atan" => |x, n| integral(x.monotone(Float::atan_round), quadratic_power(x, [1, 1], -1.0, n - 1)),
        "atanh" => |x, n| integral(x.monotone(Float::atanh_round), quadratic_power(x, [1, -1], -1.0, n - 1)),
        "asin" => |x, n| integral(x.monotone(Float::asin_round), quadratic_power(x, [1, -1], -0.5, n - 1)),
        "acos" => |x, n| integral(x.monotone(Float::acos_round), negated(&quadratic_power(x, [1, -1], -0.5, n - 1))),
        "asinh" => |x, n| integral(x.monotone(Float::asinh_round), quadratic_power(x, [1, 1], -0.5, n - 1)),
        "acosh" => |x, n| integral(x.monotone(Float::acosh_round), quadratic_power(x, [-1, 1], -0.5, n - 1)),
        "erf" => |x, n| integral(x.monotone(Float::erf_round), gaussian(x, n - 1)),
        "erfc" => |x, n| integral(x.monotone(Float::erfc_round), negated(&gaussian(x, n - 1))),
        "erfcx" => scaled_erfc,
        "j0" => |x, n| bessel::of_order_zero(false, x, n),
        "j1" => |x, n| bessel::of_order_one(false, x, n),
        "i0" => |x, n| bessel::of_order_zero(true, x, n),
        "i1" => |x, n| bessel::of_order_one(true, x, n),
        "digamma" => digamma,
        "lgamma" => |x, n| {
            let derivative = digamma(x, n - 1);
            integral(x.mean_value(|x, round| x.ln_abs_gamma_round(round).1, &derivative[0]), derivative)
        },
        _ => return None,
    })
}

/// At the precision of x.
pub fn pi(x: &Interval) -> Interval {
    x.number(Constant::Pi)
}

fn ln(x: &Interval) -> Interval {
    x.monotone(Float::ln_round)
}

fn negated(terms: &[Interval]) -> Vec<Interval> {
    terms.iter().map(|term| -term).collect()
}

fn integral(value: Interval, derivative: Vec<Interval>) -> Vec<Interval> {
    let terms = derivative.iter().zip(1..).map(|(term, k)| term / &term.number(k));
    [value].into_iter().chain(terms).collect()
}

/// The terms up to degree n, each from the one before it and the degree of that.
fn recurrence(first: Interval, n: usize, next: impl Fn(&Interval, i32) -> Interval) -> Vec<Interval> {
    successors(Some((first, 0)), |(term, k)| Some((next(term, *k), k + 1))).map(|it| it.0).take(n + 1).collect()
}

/// value rateᵏ / k!.
fn exponential(value: Interval, rate: &Interval, n: usize) -> Vec<Interval> {
    recurrence(value, n, |term, k| &(term * rate) / &rate.number(k + 1))
}

/// The derivative is 1 / (x ln b).
fn logarithm(value: Interval, x: &Interval, ln_base: &Interval, n: usize) -> Vec<Interval> {
    let ratio = -&x.reciprocal();
    integral(value, recurrence((x * ln_base).reciprocal(), n - 1, |term, _| term * &ratio))
}

/// Each term is the one before it times (1/3 - k) / ((k + 1) x).
fn cube_root(x: &Interval, n: usize) -> Vec<Interval> {
    recurrence(x.monotone(Float::cbrt_round), n, |term, k| &(term * &x.number(1 - 3 * k)) / &(x * &x.number(3 * k + 3)))
}

/// Of a function whose derivatives, but for a power of `rate`, go through the cycle from the place `start` on.
fn periodic(cycle: &[Interval], start: usize, rate: &Interval, n: usize) -> Vec<Interval> {
    exponential(rate.number(1), rate, n).iter().zip(cycle.iter().cycle().skip(start)).map(|(a, b)| a * b).collect()
}

fn sine(x: &Interval, sin_cos: [Rounded; 2], rate: &Interval, start: usize, n: usize) -> Vec<Interval> {
    let slope = rate * &Interval::new(x.precision(), -1, 1);
    let values = sin_cos.map(|function| x.mean_value(function, &slope));
    periodic(&[values.to_vec(), negated(&values)].concat(), start, rate, n)
}

fn hyperbolic_sine(x: &Interval, start: usize, n: usize) -> Vec<Interval> {
    let size = Interval::new(x.precision(), x.mignitude(), x.magnitude());
    periodic(&[x.monotone(Float::sinh_round), size.monotone(Float::cosh_round)], start, &x.number(1), n)
}

/// y = qᵅ for q = a + c x², where α is -1 or -1/2. From q y′ = α q′ y follows
/// (k + 1) q yₖ₊₁ = 2 c x (α - k) yₖ + c (2α - k + 1) yₖ₋₁.
fn quadratic_power(x: &Interval, [a, c]: [i32; 2], alpha: f64, n: usize) -> Vec<Interval> {
    let q = &x.number(a) + &(&x.number(c) * &x.square());
    let mut y = vec![if alpha == -1.0 { q.reciprocal() } else { q.monotone(Float::recip_sqrt_round) }];
    for k in 0..n {
        let (c, degree) = (f64::from(c), k as f64);
        let mut sum = &(x * &x.number(2.0 * c * (alpha - degree))) * &y[k];
        if k > 0 {
            sum.add_product(&x.number(c * (2.0 * alpha - degree + 1.0)), &y[k - 1]);
        }
        y.push(&sum / &(&q * &x.number(k + 1)));
    }
    y
}

/// y = 2 exp(-x²) / √π. From y′ = -2 x y follows (k + 1) yₖ₊₁ = -2 (x yₖ + yₖ₋₁).
fn gaussian(x: &Interval, n: usize) -> Vec<Interval> {
    let scale = &x.number(2) * &pi(x).monotone(Float::recip_sqrt_round);
    let mut y = vec![&scale * &(-&x.square()).monotone(Float::exp_round)];
    for k in 0..n {
        let sum = if k > 0 { &(x * &y[k]) + &y[k - 1] } else { x * &y[k] };
        y.push(&sum / &x.number(-0.5 * (k + 1) as f64));
    }
    y
}

/// y = erfc(x) exp(x²) is completely monotone, so each coefficient has its extremes at the ends.
/// From y′ = 2 x y - 2 / √π follows (k + 1) yₖ₊₁ = 2 (x yₖ + yₖ₋₁), with y₋₁ = -1 / √π.
fn scaled_erfc(x: &Interval, n: usize) -> Vec<Interval> {
    let at = |end: &Float| {
        let x = x.number(end);
        let value = &x.monotone(Float::erfc_round) * &x.square().monotone(Float::exp_round);
        let mut y = vec![-&pi(&x).monotone(Float::recip_sqrt_round), value];
        for k in 1..=n {
            y.push(&(&(&x * &y[k]) + &y[k - 1]) / &x.number(0.5 * k as f64));
        }
        y.split_off(1)
    };
    if x.low == x.high {
        at(&x.low)
    } else {
        at(&x.low).into_iter().zip(at(&x.high)).map(|(a, b)| a.hull(&b)).collect()
    }
}

/// For x > 0, where ψ rises, and its coefficient of degree k ≥ 1 is (-1)ᵏ⁺¹ ζ(k + 1, x).
fn digamma(x: &Interval, n: usize) -> Vec<Interval> {
    if x.low <= 0 {
        return vec![x.whole_line(); n + 1];
    }
    let terms = hurwitz_zeta(x, n).into_iter().zip(1..).map(|(zeta, k)| if k % 2 == 1 { zeta } else { -&zeta });
    [x.monotone(Float::digamma_round)].into_iter().chain(terms).collect()
}

/// B₂ⱼ / (2j)! for j from 1 on. The numbers bₘ = Bₘ / m! satisfy Σ bₖ / (m + 1 - k)! = 0, for k from 0 to m.
static BERNOULLI: LazyLock<Vec<Rational>> = LazyLock::new(|| {
    let mut b = vec![Rational::from(1)];
    for m in 1..=80 {
        let sum: Rational =
            b.iter().zip(0..).map(|(b, k)| b.clone() / Integer::from(Integer::factorial(m + 1 - k))).sum();
        b.push(-sum);
    }
    b.into_iter().step_by(2).skip(1).collect()
});

/// ζ(s, x) = Σ (x + i)⁻ˢ for `count` values of s from 2 on, and x > 0.
///
/// The terms from a = x + N on are summed by the Euler-Maclaurin formula:
/// a¹⁻ˢ / (s - 1) + a⁻ˢ / 2 + Σ B₂ⱼ / (2j)! s (s + 1) … (s + 2j - 2) a¹⁻ˢ⁻²ʲ.
/// Since a⁻ˢ is completely monotone, the remainder of that sum lies between 0 and the first term that is left out.
fn hurwitz_zeta(x: &Interval, count: usize) -> Vec<Interval> {
    let (mut sums, mut a) = (vec![x.number(0); count], x.clone());
    while a.low < x.precision() / 3 {
        let inverse = a.reciprocal();
        let mut power = inverse.clone();
        for sum in &mut sums {
            power = &power * &inverse;
            *sum = &*sum + &power;
        }
        a = &a + &x.number(1);
    }
    let mut bernoulli = Vec::from_iter(BERNOULLI.iter().map(|it| x.number(it)));
    let left_out = bernoulli.pop().map(|last| &last * &Interval::new(x.precision(), 0, 1));
    bernoulli.extend(left_out);
    let inverse = a.reciprocal();
    let (inverse_square, mut power) = (inverse.square(), inverse.clone());
    for (sum, s) in sums.iter_mut().zip(2..) {
        let mut tail = &x.number(s - 1).reciprocal() + &(&inverse * &x.number(0.5));
        let mut factor = &inverse_square * &x.number(s);
        for (number, j) in bernoulli.iter().zip(1..) {
            tail.add_product(number, &factor);
            factor = &(&factor * &inverse_square) * &x.number((s + 2 * j - 1) * (s + 2 * j));
        }
        sum.add_product(&tail, &power);
        power = &power * &inverse;
    }
    sums
}
