//! Encloses the Taylor coefficients of the Bessel functions J₀, J₁, I₀ and I₁.

use super::interval::Interval;
use rug::Float;

/// Those of degree 0 to n at a number c. From x y″ + y′ + s x y = 0, where s is 1 for J₀ and -1 for I₀, follows
/// c (k + 1) (k + 2) yₖ₊₂ + (k + 1)² yₖ₊₁ + s (c yₖ + yₖ₋₁) = 0.
fn at_point(is_modified: bool, c: &Float, n: usize) -> Vec<Interval> {
    // Each step loses the bits of k / c.
    let lost = n as u32 * (8 + c.get_exp().map_or(0, |it| it.min(0).unsigned_abs()));
    let c = Interval::new(c.prec() + lost, c, c);
    let (s, names) = if is_modified { (c.number(-1), ["i0", "i1"]) } else { (c.number(1), ["j0", "j1"]) };
    let [value, next] = names.map(|name| c.of_function(name));
    let mut y = vec![c.number(0), value, -&(&s * &next)];
    for k in 0..n - 1 {
        let term = if c.has_zero() {
            &(&s * &y[k + 1]) / &c.number((k + 2) * (k + 2))
        } else {
            let mut sum = &s * &(&(&c * &y[k + 1]) + &y[k]);
            sum.add_product(&c.number((k + 1) * (k + 1)), &y[k + 2]);
            &sum / &(&c * &c.number((k + 1) * (k + 2)))
        };
        y.push(-&term);
    }
    y.split_off(1)
}

/// Of order 0, by the mean value theorem about a number in or near x. No derivative exceeds 1, or e^|x| for I₀.
pub fn of_order_zero(is_modified: bool, x: &Interval, n: usize) -> Vec<Interval> {
    if !x.is_finite() {
        return vec![x.whole_line(); n + 1];
    }
    let centre = if x.has_zero() { Float::new(x.precision()) } else { x.middle() };
    let greatest = if is_modified { x.number(&x.magnitude()).monotone(Float::exp_round) } else { x.number(1) };
    let mut slack = &(&greatest * &Interval::new(x.precision(), -1, 1)) * &(x - &x.number(&centre));
    let widened = |(term, k): (&Interval, u32)| {
        slack = &slack / &x.number(k.max(1));
        &slack + term
    };
    at_point(is_modified, &centre, n).iter().zip(0..).map(widened).collect()
}

/// J₁ = -J₀′ and I₁ = I₀′.
pub fn of_order_one(is_modified: bool, x: &Interval, n: usize) -> Vec<Interval> {
    let sign = if is_modified { 1 } else { -1 };
    of_order_zero(is_modified, x, n + 1).iter().zip(0..).skip(1).map(|(term, k)| term * &x.number(sign * k)).collect()
}
