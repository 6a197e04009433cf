//! The weighted minimax rational function on a set of points.
//!
//! The error of P/Q is that of P - y·Q, over Q. Each step takes that last Q from the step before, and so is linear. The
//! first steps minimise the squares (Sanathanan and Koerner), which puts the peaks near their places for Remez's exchanges.

use super::remez::{PRECISION, Point, peaks, solve, thinned, value_at};
use rug::Float;

const STEPS_OF_SQUARES: usize = 4;
const EXCHANGES: usize = 30;
/// A minimax fit starts from the least squares on one point of so many.
const STRIDE: usize = 5;

/// Both have their lowest coefficient first, and that of the denominator is 1.
#[derive(Clone)]
pub struct Rational {
    pub numerator: Vec<Float>,
    pub denominator: Vec<Float>,
}

impl Rational {
    fn from_unknowns(mut unknowns: Vec<Float>, degrees: [usize; 2]) -> Self {
        let denominator = [vec![Float::with_val(PRECISION, 1)], unknowns.split_off(degrees[0] + 1)].concat();
        Self { numerator: unknowns, denominator }
    }

    fn errors(&self, points: &[Point]) -> Vec<Float> {
        let error = |Point { x, y, weight }: &Point| {
            (value_at(x, &self.numerator) / value_at(x, &self.denominator) - y) * weight
        };
        points.iter().map(error).collect()
    }

    /// The greatest error, which is infinite if a pole lies between two points.
    pub fn worst(&self, points: &[Point]) -> f64 {
        let signs = Vec::from_iter(points.iter().map(|it| value_at(&it.x, &self.denominator).cmp0()));
        let has_pole = signs.windows(2).any(|pair| pair[0] != pair[1]);
        let sizes = self.errors(points).into_iter().map(|it| it.to_f64().abs());
        sizes.max_by(f64::total_cmp).filter(|it| !has_pole && !it.is_nan()).unwrap_or(f64::INFINITY)
    }
}

/// The factors of the unknowns in P - y·(Q - 1) = y.
fn factors(Point { x, y, .. }: &Point, degrees: [usize; 2]) -> Vec<Float> {
    let times_powers = |first: Float| std::iter::successors(Some(first), |it| Some(it.clone() * x));
    let of_denominator = times_powers(-Float::with_val(PRECISION, x * y)).take(degrees[1]);
    times_powers(Float::with_val(PRECISION, 1)).take(degrees[0] + 1).chain(of_denominator).collect()
}

/// On Chebyshev's nodes, its greatest error is seldom more than three times the least that can be had.
pub fn least_squares(points: &[Point], degrees: [usize; 2]) -> Option<Rational> {
    let equations = Vec::from_iter(points.iter().map(|it| [factors(it, degrees), vec![it.y.clone()]].concat()));
    let count = degrees[0] + degrees[1] + 1;
    let step = |denominator: &[Float]| {
        let mut rows = vec![vec![Float::new(PRECISION); count + 1]; count];
        for (point, equation) in points.iter().zip(&equations) {
            let weight = (&point.weight / value_at(&point.x, denominator)).square();
            for (at, row) in rows.iter_mut().enumerate() {
                let factor = weight.clone() * &equation[at];
                row.iter_mut().zip(equation).skip(at).for_each(|(sum, it)| *sum += &factor * it);
            }
        }
        for (row, column) in (0..count).flat_map(|row| (0..row).map(move |column| (row, column))) {
            rows[row][column] = rows[column][row].clone();
        }
        Some(Rational::from_unknowns(solve(rows)?, degrees))
    };
    (1..STEPS_OF_SQUARES).try_fold(step(&[Float::with_val(2, 1)])?, |last, _| step(&last.denominator))
}

/// The points are in order, and far more than the degrees. `None` if each one that was found has a pole among them.
pub(super) fn minimax(points: &[Point], degrees: [usize; 2]) -> Option<Rational> {
    let mut last = least_squares(&Vec::from_iter(points.iter().step_by(STRIDE).cloned()), degrees)?;
    let (count, mut best) = (degrees[0] + degrees[1] + 2, (last.worst(points), last.clone()));
    for _ in 0..EXCHANGES {
        let errors = last.errors(points);
        let chosen = thinned(peaks(&errors), &errors, count);
        let equation = |(row, &at): (usize, &usize)| {
            let (point, sign) = (&points[at], if row % 2 == 0 { 1 } else { -1 });
            let of_level = value_at(&point.x, &last.denominator) / &point.weight * sign;
            [factors(point, degrees), vec![of_level, point.y.clone()]].concat()
        };
        let equations = Some(Vec::from_iter(chosen.iter().enumerate().map(equation))).filter(|it| it.len() == count);
        let Some(mut unknowns) = equations.and_then(solve) else { break };
        let level = unknowns.pop()?.to_f64().abs();
        last = Rational::from_unknowns(unknowns, degrees);
        let worst = last.worst(points);
        best = if worst < best.0 { (worst, last.clone()) } else { best };
        if worst <= 1.001 * level {
            break;
        }
    }
    best.0.is_finite().then_some(best.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::values::unit_nodes;

    fn points(function: impl Fn(Float) -> Float, start: i32, length: i32) -> Vec<Point> {
        let point = |unit: &Float| {
            let x = unit.clone() * length + start;
            Point { y: function(x.clone()), weight: function(x.clone()).recip().abs(), x }
        };
        unit_nodes(500).iter().map(point).collect()
    }

    /// By Chebyshev's theorem, no other one is better then.
    #[test]
    fn the_error_has_one_size_at_enough_peaks() {
        let tanh_in_squares = |z: Float| z.clone().sqrt().tanh() / z.sqrt();
        for (points, degrees) in [(points(Float::exp, -1, 2), [3, 3]), (points(tanh_in_squares, 0, 400), [7, 6])] {
            let best = minimax(&points, degrees).unwrap();
            let (errors, worst) = (best.errors(&points), best.worst(&points));
            let level = peaks(&errors).into_iter().filter(|&at| errors[at].to_f64().abs() > 0.99 * worst);
            assert_eq!(level.count(), degrees[0] + degrees[1] + 2);
            assert!(least_squares(&points, degrees).unwrap().worst(&points) < 3.0 * worst);
        }
    }

    #[test]
    fn a_pole_in_the_interval_gives_no_fit() {
        assert!(minimax(&points(Float::tan, 1, 1), [3, 3]).is_none());
    }
}
