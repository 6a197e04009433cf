//! The worst error in each band of a builtin's first argument, coarsely: what a plot needs.

use serde::{Deserialize, Serialize};

/// The bands of one sign on each side of 1. They are narrow near 1, and the last reaches the end of a double's range.
const REACH: usize = 41;
const BANDS_PER_DOUBLING: f64 = 4.0;
pub const BANDS: usize = 4 * REACH;
/// An error is kept as its logarithm, rounded up. Level 0 is no measurement, and 1 any error below 2⁻⁶.
const LEVELS_PER_DOUBLING: f64 = 8.0;
const LEVEL_OF_ONE: f64 = 49.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile(Vec<u8>);

/// In the order of the numbers. A NaN has none.
pub fn band(x: f64) -> Option<usize> {
    let exponent = x.abs().log2();
    let distance = (((1.0 + exponent.abs()).log2() * BANDS_PER_DOUBLING) as usize).min(REACH - 1);
    let by_size = if exponent < 0.0 { REACH - 1 - distance } else { REACH + distance };
    (!x.is_nan()).then_some(if x.is_sign_negative() { 2 * REACH - 1 - by_size } else { 2 * REACH + by_size })
}

/// The end of a band that is nearer to 1 or -1.
fn start(band: usize) -> f64 {
    let (sign, by_size) = band.checked_sub(2 * REACH).map_or_else(|| (-1.0, 2 * REACH - 1 - band), |it| (1.0, it));
    let (side, distance) = by_size.checked_sub(REACH).map_or_else(|| (-1.0, REACH - 1 - by_size), |it| (1.0, it));
    sign * (side * ((distance as f64 / BANDS_PER_DOUBLING).exp2() - 1.0)).exp2()
}

impl Profile {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has(&self, x: f64) -> bool {
        band(x).is_none_or(|band| self.0.get(band).is_some_and(|&level| level > 0))
    }

    pub(crate) fn observe(&mut self, x: f64, error: f64) {
        band(x).into_iter().for_each(|band| self.observe_in(band, error));
    }

    pub(crate) fn observe_in(&mut self, band: usize, error: f64) {
        self.0.resize(BANDS, 0);
        self.0[band] = self.0[band].max((error.log2() * LEVELS_PER_DOUBLING + LEVEL_OF_ONE).ceil().max(1.0) as u8);
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(level, &other)| *level = other.max(*level));
    }

    /// For each band that was measured, an argument in it and the error. The greatest level stands for anything more.
    pub fn points(&self) -> Vec<(f64, f64)> {
        let error = |level: u8| ((f64::from(level) - LEVEL_OF_ONE) / LEVELS_PER_DOUBLING).exp2();
        let measured = self.0.iter().take(BANDS).enumerate().filter(|&(_, &level)| level > 0);
        measured.map(|(band, &level)| (start(band), error(level))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_lies_near_its_argument_and_just_above_its_error() {
        let mut profile = Profile::default();
        [(3.0, 0.7), (-0.1, 100.0), (3.0, 0.2), (f64::NAN, 9.0)]
            .into_iter()
            .for_each(|(x, error)| profile.observe(x, error));
        let [(left, high), (right, low)] = profile.points()[..] else { panic!("{profile:?}") };
        assert!((-0.2..=-0.1).contains(&left) && (100.0..110.0).contains(&high), "{left} {high}");
        assert!((2.0..=3.0).contains(&right) && (0.7..0.77).contains(&low), "{right} {low}");
    }
}
