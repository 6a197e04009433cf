//! Finds hard cases, whose results are at or very near a tie between two floats, from the reference alone.
//!
//! Only MPFR and integers decide what is found, so it is the same on every machine.

mod curve;
mod exact;
mod lattice;

use super::samples::{self, Interest};
use super::search::Case;
use super::{generator, input_bits, limited};
use crate::subject::Subject;
use crate::sweep::progress;
use anyhow::Result;
use curve::Curve;
use fastrand::Rng;
use indexmap::IndexSet;
use lanesmith::float::pow2;
use lanesmith::types::{Scalar, Tier};
use lanesmith_oracle::number;
use rug::Float;
use rug::float::Round;

/// Of each evaluation. It leaves 130 bits beyond those of a double.
const PRECISION: u32 = 191;
/// Sets these random numbers apart from the batch's others.
const SALT: u64 = 0x6861_7264;

/// How often each search starts in one batch, and a quarter as often if the reference is slow.
const FROM_ANY_INPUT: usize = 1024;
const FROM_FLAT_INPUTS: usize = 512;
const FROM_ENDS_OF_RANGE: usize = 96;
const SHORT_CANDIDATES: usize = 3072;
/// A float has few neighbours on a smooth stretch, so it takes this many times as many stretches to come as near a tie.
const MORE_FOR_FLOATS: usize = 3;
/// The most cases that each search adds.
const KEPT: usize = 240;

/// Whether it is correctly rounded, and has too many inputs for a sweep to meet its hard cases.
pub fn are_needed(subject: &Subject) -> bool {
    subject.is_rounded(Tier::Rounded) && input_bits(subject) > 32
}

/// How far the result that is nearest to a tie is from it, in ULP. That is 1/2 if all results are floats.
pub fn distance_from_tie(subject: &Subject, case: &[u64]) -> Option<f64> {
    let of_result = |(real, ty): (Option<Float>, Scalar)| {
        let real = real.filter(|it| ty.is_float() && it.is_normal() && it.get_exp() <= Some(ty.max_exponent() + 1))?;
        Some(curve::past_tie(&real, number::ulp_exponent(ty, &real)).to_f64_round(Round::Zero).abs())
    };
    let types = subject.instance.results.iter().map(|ty| ty.scalar);
    results(subject, case)?.into_iter().zip(types).filter_map(of_result).min_by(f64::total_cmp)
}

/// `None` outside the domain. A search passes over what the reference cannot evaluate, and judging reports that.
fn results(subject: &Subject, case: &[u64]) -> Option<Vec<Option<Float>>> {
    progress::advance(1);
    subject.is_in_domain(case).ok()?.then(|| subject.approximately(case, PRECISION).ok())?
}

struct Search<'s> {
    subject: &'s Subject<'s>,
    types: Vec<Scalar>,
    /// Inputs with inexact results.
    centres: Vec<Case>,
    rng: Rng,
}

/// Those of one batch, for a lane-wise subject.
pub fn find(subject: &Subject, batch: usize, seed: u64) -> Result<Vec<Case>> {
    progress::stage("the search for its hard cases", 0);
    let (types, mut rng) = (subject.element_types(), generator(subject, batch, seed ^ SALT));
    let centres = samples::candidates(subject, &mut rng)?.into_iter().filter(|it| it.0 == Interest::Inexact);
    let centres = Vec::from_iter(centres.map(|it| it.1));
    let Some(&ty) = types.iter().find(|ty| ty.is_float()).filter(|_| !centres.is_empty()) else {
        return Ok(Vec::new());
    };
    let is_slow = subject.entry.contract.reference.as_ref().is_some_and(lanesmith_oracle::is_slow);
    let times = |count: usize| 0..if is_slow { count / 4 } else { count };
    let (mut search, mut found) = (Search { subject, types, centres, rng }, IndexSet::new());

    let stretches = FROM_ANY_INPUT * if ty == Scalar::F32 { MORE_FOR_FLOATS } else { 1 };
    let anywhere = Vec::from_iter(times(stretches).flat_map(|_| search.anywhere()).flatten());
    let mut anywhere = search.measured(anywhere);
    // Half are the nearest of all. The others show the whole domain, and not only where the function is flat.
    anywhere.retain(|it| it.0 < pow2(-(ty.mantissa_bits().min(32) as i32) / 2));
    found.extend(anywhere.iter().take(KEPT / 2).map(|it| it.1.clone()));
    anywhere.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.extend(anywhere.into_iter().take(KEPT / 2).map(|it| it.1));

    found.extend(times(FROM_FLAT_INPUTS).flat_map(|_| search.where_flat()).flatten().take(KEPT));
    found.extend(times(FROM_ENDS_OF_RANGE).flat_map(|_| search.at_ends_of_range()).flatten().take(KEPT));

    let short = Vec::from_iter(times(SHORT_CANDIDATES).flat_map(|_| exact::candidate(&search.types, &mut search.rng)));
    let short = search.measured(short);
    let kinds: [fn(f64) -> bool; 3] = [|it| it == 0.0, |it| it > 0.0 && it < pow2(-14), |it| it == 0.5];
    for (is_of_kind, count) in kinds.into_iter().zip([KEPT, KEPT, KEPT / 2]) {
        found.extend(short.iter().filter(|it| is_of_kind(it.0)).take(count).map(|it| it.1.clone()));
    }
    Ok(found.into_iter().collect())
}

impl<'s> Search<'s> {
    /// Each different one, after its distance from a tie.
    fn measured(&self, cases: Vec<Case>) -> Vec<(f64, Case)> {
        let cases = IndexSet::<Case>::from_iter(cases.into_iter().map(|case| limited(self.subject, case)));
        cases.into_iter().filter_map(|case| Some((distance_from_tie(self.subject, &case)?, case))).collect()
    }

    /// Along any float argument of a random input, and of any float result.
    fn curve(&mut self) -> Option<Curve<'s>> {
        let floats = |types: &[Scalar]| Vec::from_iter((0..types.len()).filter(|&at| types[at].is_float()));
        let results = Vec::from_iter(self.subject.instance.results.iter().map(|ty| ty.scalar));
        let (argument, output) = (self.rng.choice(floats(&self.types))?, self.rng.choice(floats(&results))?);
        let case = samples::scattered(&self.types, self.rng.choice(&self.centres)?, &mut self.rng);
        Some(Curve { subject: self.subject, case: limited(self.subject, case), argument, output })
    }

    fn anywhere(&mut self) -> Option<Vec<Case>> {
        let curve = self.curve()?;
        curve.near_ties(curve.start(), true)
    }

    /// Functions are flat, or have a slope of 1, where an argument is tiny or huge beside 1 or beside another argument.
    fn where_flat(&mut self) -> Option<Vec<Case>> {
        let mut curve = self.curve()?;
        let (ty, beside) = (curve.ty(), self.rng.usize(..self.types.len()));
        let (reach, sign) = (ty.mantissa_bits() as i32 + 2, ty.decode(curve.case[curve.argument]).signum());
        let is_other = beside != curve.argument && self.types[beside].is_float();
        let unit = if is_other { self.types[beside].decode(curve.case[beside]).abs() } else { 1.0 };
        let size = unit * (1.0 + self.rng.f64()) * pow2(self.rng.i32(-reach..reach / 2));
        let centre = if is_other { 0.0 } else { [0.0, 0.0, 0.0, sign][self.rng.usize(..4)] };
        curve.case[curve.argument] = ty.encode(centre + if self.rng.bool() { size } else { -size });
        curve.near_ties(curve.start(), false)
    }

    /// Both sides of the threshold of overflow or of a tie between subnormals, with other arguments of any size.
    fn at_ends_of_range(&mut self) -> Option<Vec<Case>> {
        let (mut curve, rng) = (self.curve()?, &mut self.rng);
        let (is_extreme, is_huge) = (self.types.len() > 1 && rng.bool(), rng.bool());
        for (bits, &ty) in curve.case.iter_mut().zip(&self.types).filter(|(_, ty)| is_extreme && ty.is_float()) {
            let binades = u64::from(rng.u32(..ty.mantissa_bits() / 2 + 2)) << ty.mantissa_bits();
            let size = match *bits & ty.mantissa_mask() {
                low if is_huge => ty.max_bits().saturating_sub(binades + low),
                low => low >> rng.u32(..ty.mantissa_bits().max(1)),
            };
            let size = if rng.bool() { size } else { super::ordinal::shortened(ty, size, rng) };
            *bits = *bits & ty.sign_mask() | size;
        }
        let ty = self.subject.instance.results[curve.output].scalar;
        let below = if rng.u8(..3) == 0 {
            ty.max_bits()
        } else {
            rng.u64(..=ty.mantissa_mask()) >> rng.u32(..=ty.mantissa_bits())
        };
        let below = Float::with_val(PRECISION, ty.decode(below));
        let tie = (Float::with_val(2, 1) << (number::ulp_exponent(ty, &below) - 1)).to_rational()? + below;
        let ranks = curve.crossing(&tie)?;
        let nearer = curve.near_ties(ranks[0], true).unwrap_or_default();
        Some(ranks.map(|rank| curve.case_at(rank)).into_iter().chain(nearer).collect())
    }
}
