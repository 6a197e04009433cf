//! The weighted minimax polynomial on a set of points, by Remez's exchange algorithm.

use rug::ops::Pow;
use rug::{Assign, Float};

pub const PRECISION: u32 = 384;
/// MPFR has much faster code for operands that all have one precision of two words.
const SHORT: u32 = 127;
/// An error is known to so many bits at least, which leaves no doubt about where its peaks are.
const CLEAR_BITS: u32 = 44;
const ROUNDS: usize = 60;

/// The polynomial should be `y` at `x`; its error there counts `weight` times.
#[derive(Clone)]
pub struct Point {
    pub x: Float,
    pub y: Float,
    pub weight: Float,
}

impl Point {
    fn error(&self, coefficients: &[Float]) -> Float {
        (value_at(&self.x, coefficients) - &self.y) * &self.weight
    }

    /// The point for a numerator, which has the same error there as its quotient by this denominator.
    pub(super) fn times(&self, denominator: &[Float]) -> Self {
        let value = value_at(&self.x, denominator);
        Self { x: self.x.clone(), y: value.clone() * &self.y, weight: &self.weight / value.abs() }
    }
}

pub fn value_at(x: &Float, coefficients: &[Float]) -> Float {
    coefficients.iter().rev().fold(Float::new(PRECISION), |sum, coefficient| sum * x + coefficient)
}

/// Of the greatest error.
pub fn log2_error(points: &[Point], coefficients: &[Float]) -> f64 {
    points.iter().fold(Float::new(PRECISION), |most, point| most.max(&point.error(coefficients).abs())).log2().to_f64()
}

/// The coefficients, lowest first. The points are in order, and far more than the degree.
pub fn minimax(points: &[Point], degree: usize) -> Option<Vec<Float>> {
    let count = degree + 2;
    let mut chosen: Vec<_> = (0..count).map(|at| (4 * at + 1) * points.len() / (4 * count - 1)).collect();
    let mut best: Option<(Float, Vec<Float>)> = None;
    for _ in 0..ROUNDS {
        let Some((coefficients, level)) = levelled(points, &chosen) else { break };
        let mut errors = errors(points, &coefficients, &level);
        // Peaks at the chosen points are equal but for their last bits, and those decide which of them is dropped.
        let peaks = peaks(&errors);
        peaks.iter().for_each(|&at| errors[at] = points[at].error(&coefficients));
        let worst = peaks.iter().map(|&at| &errors[at]).max_by(|a, b| a.as_abs().total_cmp(&b.as_abs()))?.clone().abs();
        let converged = worst <= level.abs() * 1.001f64;
        if best.as_ref().is_none_or(|(least, _)| worst < *least) {
            best = Some((worst, coefficients));
        }
        chosen = thinned(peaks, &errors, count);
        if converged || chosen.len() < count {
            break;
        }
    }
    best.map(|(_, coefficients)| coefficients)
}

/// The errors of a levelled polynomial. Where they lie far above the roundings of fewer bits, those are used.
fn errors(points: &[Point], coefficients: &[Float], level: &Float) -> Vec<Float> {
    let Some(last) = points.last() else { return Vec::new() };
    let binades = |number: &Float| number.get_exp().map_or(i64::from(i32::MIN), i64::from);
    let reach = Float::with_val(32, &points[0].x).abs().max(&last.x.as_abs());
    let size = coefficients.iter().rev().fold(Float::new(32), |sum, it| sum * &reach + &*it.as_abs());
    let weight = points.iter().map(|it| binades(&it.weight)).max().unwrap_or(0);
    if binades(&size) + weight - binades(level) > i64::from(SHORT - CLEAR_BITS) {
        return points.iter().map(|point| point.error(coefficients)).collect();
    }
    let coefficients = Vec::from_iter(coefficients.iter().map(|it| Float::with_val(SHORT, it)));
    let mut short = Float::new(SHORT);
    let error = |Point { x, y, weight }: &Point| {
        short.assign(x);
        let mut sum = coefficients.iter().rev().fold(Float::new(SHORT), |sum, it| sum * &short + it);
        short.assign(y);
        sum -= &short;
        short.assign(weight);
        sum * &short
    };
    points.iter().map(error).collect()
}

/// The polynomial whose weighted error has one size, and alternating signs, at the chosen points; and that size.
fn levelled(points: &[Point], chosen: &[usize]) -> Option<(Vec<Float>, Float)> {
    let count = chosen.len();
    let equation = |(row, &at): (usize, &usize)| {
        let Point { x, y, weight } = &points[at];
        let sign = if row % 2 == 0 { 1 } else { -1 };
        (0..count as u32 - 1).map(|power| x.clone().pow(power)).chain([sign / weight.clone(), y.clone()]).collect()
    };
    let mut solution = solve(chosen.iter().enumerate().map(equation).collect())?;
    let level = solution.pop()?;
    Some((solution, level))
}

/// Of linear equations, each with its right side last.
pub fn solve(mut rows: Vec<Vec<Float>>) -> Option<Vec<Float>> {
    let count = rows.len();
    for column in 0..count {
        let pivot = (column..count).max_by(|&a, &b| rows[a][column].as_abs().total_cmp(&rows[b][column].as_abs()))?;
        rows.swap(column, pivot);
        let unit: Vec<Float> = rows[column].iter().map(|entry| entry.clone() / &rows[column][column]).collect();
        for row in &mut rows {
            let factor = row[column].clone();
            row.iter_mut().zip(&unit).skip(column).for_each(|(entry, unit)| *entry -= &factor * unit);
        }
        rows[column] = unit;
    }
    rows.into_iter().map(|mut row| row.pop().filter(Float::is_finite)).collect()
}

/// The largest error of each run of one sign.
pub fn peaks(errors: &[Float]) -> Vec<usize> {
    let all: Vec<_> = (0..errors.len()).collect();
    let runs = all.chunk_by(|&a, &b| errors[a].is_sign_negative() == errors[b].is_sign_negative());
    runs.filter_map(|run| run.iter().copied().max_by(|&a, &b| errors[a].as_abs().total_cmp(&errors[b].as_abs())))
        .collect()
}

/// `count` of them at most, whose signs still alternate.
pub fn thinned(mut peaks: Vec<usize>, errors: &[Float], count: usize) -> Vec<usize> {
    let smaller = |a: usize, b: usize| errors[a].as_abs().total_cmp(&errors[b].as_abs());
    while peaks.len() > count {
        let last = peaks.len() - 1;
        let lesser = |a: usize, b: usize| if smaller(peaks[a], peaks[b]).is_lt() { a } else { b };
        let least = if peaks.len() == count + 1 { lesser(0, last) } else { (0..=last).fold(0, lesser) };
        let partner = if least == 0 || least == last { least } else { lesser(least - 1, least + 1) };
        peaks.drain(least.min(partner)..=least.max(partner));
    }
    peaks
}
