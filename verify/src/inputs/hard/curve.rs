//! One result of a function along one of its arguments, and the inputs at which it passes nearest to a tie.

use super::{lattice, results};
use crate::inputs::ordinal;
use crate::inputs::search::Case;
use crate::subject::Subject;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use lanesmith_oracle::number;
use rug::Float;

/// A slope may be a fraction with a denominator up to this, as that of a cube root is at 1.
const LONGEST_STRIDE: i128 = 6;
const NEWTON_STEPS: usize = 20;

pub struct Curve<'s> {
    pub subject: &'s Subject<'s>,
    /// It has the other arguments.
    pub case: Case,
    pub argument: usize,
    pub output: usize,
}

/// Less the nearest integer.
fn centred(number: Float) -> Float {
    let nearest = number.clone().round();
    number - nearest
}

/// How far the size of a value is above the nearest tie, in units of 2^`unit`.
pub fn past_tie(value: &Float, unit: i32) -> Float {
    centred((Float::with_val(super::PRECISION + 2, &*value.as_abs()) >> unit) - 0.5)
}

impl Curve<'_> {
    pub fn ty(&self) -> Scalar {
        self.subject.inputs()[self.argument].scalar
    }

    /// The argument is given by its rank among the floats, so that neighbours differ by 1.
    pub fn start(&self) -> i128 {
        ordinal::rank(self.ty(), self.case[self.argument])
    }

    pub fn case_at(&self, rank: i128) -> Case {
        let mut case = self.case.clone();
        case[self.argument] = ordinal::at(self.ty(), rank);
        case
    }

    fn size(&self, rank: i128) -> Option<Float> {
        let value = results(self.subject, &self.case_at(rank))?.swap_remove(self.output)?;
        (!value.is_nan()).then(|| Float::with_val(super::PRECISION + 2, value).abs())
    }

    /// The sizes of the results at these steps from a rank, less 1/2, in ULP of the first. A tie is then an integer.
    fn heights<const N: usize>(&self, rank: i128, steps: [i128; N]) -> Option<[Float; N]> {
        let (ty, mut unit) = (self.subject.instance.results[self.output].scalar, None);
        let is_in_range = |size: &Float| size.get_exp().is_some_and(|it| it <= ty.max_exponent() + 1);
        let heights = steps.into_iter().map(|step| {
            let size = self.size(rank + step).filter(is_in_range)?;
            let unit = *unit.get_or_insert_with(|| number::ulp_exponent(ty, &size));
            Some((size >> unit) - 0.5)
        });
        heights.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Inverts the function at a tie if it is flat here. Otherwise it `searches` the floats around, or gives up.
    pub fn near_ties(&self, rank: i128, searches: bool) -> Option<Vec<Case>> {
        let [here, before, after] = self.heights(rank, [0, -1, 1])?;
        let (slope, bend) = (after.clone() - &here, (after + before - (here.clone() << 1u32)) >> 1u32);
        let reach = lattice::longest_reach(self.ty());
        // A whole number of ULP in each step changes nothing, so a slope that is nearly a simple fraction is flat too.
        let is_flat = |&stride: &i128| centred(slope.clone() * stride).to_f64().abs() * (reach as f64) < 16.0;
        let ranks = match (1..=LONGEST_STRIDE).find(is_flat) {
            Some(stride) => self.inverted(rank, stride)?.into(),
            None if searches => vec![rank + self.searched(rank, [here, slope, bend], reach)?],
            None => return None,
        };
        Some(ranks.into_iter().map(|rank| self.case_at(rank)).collect())
    }

    /// The two ranks, a stride apart, between which it passes a tie. Newton's method moves by a binade at most.
    fn inverted(&self, mut rank: i128, stride: i128) -> Option<[i128; 2]> {
        let binade = pow2(self.ty().mantissa_bits() as i32) / stride as f64;
        for _ in 0..NEWTON_STEPS {
            let [here, next] = self.heights(rank, [0, stride])?;
            let slope = centred(next - &here).to_f64();
            let steps = Some(-centred(here).to_f64() / slope).filter(|it| it.is_finite())?;
            let below = rank + stride * steps.clamp(-binade, binade).floor() as i128;
            if steps.abs() <= 2.0 {
                return Some([below, below + stride]);
            }
            rank = below;
        }
        None
    }

    /// The step from a rank to the float around it that is nearest to a tie.
    fn searched(&self, rank: i128, [here, slope, bend]: [Float; 3], longest: i128) -> Option<i128> {
        // Over n floats a line comes within 1/n of a tie, and the function within bend · n² of the line.
        let bits = bend.get_exp().map_or(i32::MAX, |exponent| -exponent / 3).min(self.ty().mantissa_bits() as i32 - 3);
        let length = Some(bits).filter(|&bits| bits >= 2).map(|bits| 1i128 << bits)?;
        if length >= longest / 8 && length >= 1 << 20 {
            return Some(lattice::on_line(&here, &slope, length));
        }
        let reach = longest.min(length * lattice::LINES / 2);
        let nodes = lattice::nodes(reach);
        Some(lattice::on_polynomial(nodes, self.heights(rank, nodes)?, reach, length.min(reach)))
    }

    /// Two neighbouring ranks on either side of a size, between the start and the least or the greatest float of its sign.
    pub fn crossing(&self, size: &Float) -> Option<[i128; 2]> {
        let (ty, mut near) = (self.ty(), self.start());
        let side = |rank| self.size(rank).map(|it| it >= *size);
        let (own, (least, greatest)) = (side(near)?, ordinal::ends(ty));
        let ends = if near < 0 { [-2, least] } else { [1, greatest] };
        let mut far = ends.into_iter().find(|&end| side(end) == Some(!own))?;
        while near.abs_diff(far) > 1 {
            let middle = near.midpoint(far);
            *if side(middle)? == own { &mut near } else { &mut far } = middle;
        }
        Some([near, far])
    }
}
