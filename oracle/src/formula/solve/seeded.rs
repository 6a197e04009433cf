//! The short way to a root: a search in doubles, a few secant steps, and a probe on each side. Only those two probes are
//! relied on, so doubles that mislead cost time alone.

use super::{Equation, Probe};
use crate::formula::{Evaluator, trace};
use crate::prefilter::Prefilter;
use lanesmith::Result;
use lanesmith::types::Scalar;
use rug::Float;
use std::cmp::Ordering;

/// Each round of the search cuts the bracket into so many parts.
const SECTIONS: usize = 16;
/// It ends with a bracket of so many doubles, across which the difference of the sides is a line.
const NARROW: i128 = 1 << 24;
/// Each secant step multiplies the bits that are right by 1.6.
const MOST_STEPS: usize = 20;

/// The rank of a double among all.
pub fn place(x: f64) -> i64 {
    x.abs().to_bits().cast_signed() * if x < 0.0 { -1 } else { 1 }
}

pub fn at_place(place: i64) -> f64 {
    f64::from_bits(place.unsigned_abs()) * place.signum() as f64
}

impl<'a> Evaluator<'a> {
    /// `None` unless the doubles have opposite signs at the ends.
    fn root_in_doubles(&self, Equation { sides, unknown }: Equation<'a>, ends: [f64; 2]) -> Option<f64> {
        const POINTS: usize = SECTIONS + 1;
        let column = |value| Some(vec![vec![trace::approximate(value)?.to_f64(); POINTS]]);
        let mut doubles = Prefilter {
            bindings: self.bindings,
            result: self.result,
            variables: self.variables.iter().filter_map(|(name, value)| Some((*name, column(value)?))).collect(),
            arguments: vec![unknown],
            argument_type: Scalar::F32,
            bits: &[0; POINTS],
            noise: None,
        };
        let [mut low, mut high] = ends.map(|it| i128::from(place(it)));
        loop {
            let places: [_; POINTS] = std::array::from_fn(|at| low + (high - low) * at as i128 / SECTIONS as i128);
            let points = places.map(|it| at_place(it as i64));
            doubles.variables.push((unknown, vec![points.into()]));
            let (left, right) = (doubles.column(sides[0])?, doubles.column(sides[1])?);
            doubles.variables.pop();
            let difference = |at: usize| left[at] - right[at];
            let sign = |at: usize| difference(at).partial_cmp(&0.0);
            let first = sign(0).filter(|first| first.is_ne() && sign(SECTIONS) == Some(first.reverse()))?;
            let past = (1..POINTS).find(|&at| sign(at) != Some(first))?;
            (low, high) = (places[past - 1], places[past]);
            if difference(past) == 0.0 {
                return Some(points[past]);
            } else if high - low <= NARROW {
                let part = difference(past) / (difference(past) - difference(past - 1));
                return Some(points[past] - part * (points[past] - points[past - 1])).filter(|it| it.is_finite());
            }
        }
    }

    /// `None` if this way does not lead to a root inside the range.
    pub(super) fn enclose_from_seed(
        &mut self,
        equation: Equation<'a>,
        range: &[Float; 2],
    ) -> Result<Option<[Float; 2]>> {
        let Some(seed) = self.root_in_doubles(equation, range.each_ref().map(Float::to_f64)) else { return Ok(None) };
        let (seed, is_inside) = (Float::with_val(self.precision, seed), |y: &Float| range[0] < *y && *y < range[1]);
        let exactly =
            |probe: &Probe| (probe.sign == Some(Ordering::Equal)).then(|| [probe.at.clone(), probe.at.clone()]);
        let beside = seed.clone() + (seed.clone() >> 40u32);
        if !is_inside(&seed) || !is_inside(&beside) {
            return Ok(None);
        }
        let mut newer = self.probe(equation, seed)?;
        if let Some(root) = exactly(&newer) {
            return Ok(Some(root));
        }
        let mut older = self.probe(equation, beside)?;
        for _ in 0..MOST_STEPS {
            let slope = (newer.difference.clone() - &older.difference) / (newer.at.clone() - &older.at);
            let step = newer.difference.clone() / &slope;
            let next = newer.at.clone() - &step;
            let tolerance =
                (next.clone().abs() >> (self.precision - 3)).max(&(newer.width.clone() * 4u8 / slope).abs());
            let [below, above] = [next.clone() - &tolerance, next.clone() + &tolerance];
            if !is_inside(&below) || !is_inside(&above) {
                break;
            }
            // The error of a secant step is about the product of the last two.
            if (step * (older.at.clone() - &next) / &next).abs() << 8u32 <= tolerance || newer.sign.is_none() {
                // A tie or a directed rounding can turn on whether a root of few bits is exact.
                let short = Float::with_val(self.precision, Float::with_val(f64::MANTISSA_DIGITS + 1, &next));
                if below <= short
                    && short <= above
                    && let Some(root) = exactly(&self.probe(equation, short)?)
                {
                    return Ok(Some(root));
                }
                let (below, above) = (self.probe(equation, below)?, self.probe(equation, above)?);
                if below.sign.is_some() && below.sign == above.sign.map(Ordering::reverse) {
                    return Ok(Some([below.at, above.at]));
                }
            }
            (older, newer) = (newer, self.probe(equation, next)?);
            if let Some(root) = exactly(&newer) {
                return Ok(Some(root));
            }
        }
        Ok(None)
    }
}
