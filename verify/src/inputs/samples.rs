//! Draws random inputs whose results are worth judging, with few calls of the reference.
//!
//! Most bit patterns make a function overflow, give a NaN, or return its argument. So the reference sorts a few hundred
//! candidates, and each input is one of the good ones with new low bits.

use super::search::Case;
use super::{columns, domain, random, random_cases, valid};
use crate::judge::Expected;
use crate::subject::{Subject, value};
use anyhow::Result;
use fastrand::Rng;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;

const CANDIDATES: usize = 528;
/// At least so many candidates are kept, however trivial.
const LEAST_KEPT: usize = 32;
/// For so many of the best candidates, one of the others is kept.
const BEST_PER_OTHER: usize = 24;
/// The distribution of [`random::value`] that has floats from 1/16 to 8, and the one that has integers up to 40.
const EVERYDAY: [usize; 2] = [10, 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Interest {
    Unspecified,
    /// A zero, an infinity or a NaN.
    Special,
    /// A number of the result's type, or nearly so, as the sine of a tiny number is.
    Exact,
    Inexact,
}

fn interest(expected: &Expected, ty: Scalar) -> Interest {
    match expected.bits.map(|bits| value(ty, bits)) {
        None => Interest::Unspecified,
        Some(result) if ty.is_float() && (result == 0.0 || !result.is_finite()) => Interest::Special,
        Some(_) if expected.offset.abs() < pow2(-20) => Interest::Exact,
        Some(_) => Interest::Inexact,
    }
}

/// Those that have a result, the best first.
fn sorted(subject: &Subject, cases: Vec<Case>) -> Result<Vec<(Interest, Case)>> {
    let (expected, outputs) = (subject.expected(&columns(subject, &cases))?, subject.outputs());
    let of_case = |at: usize| expected.iter().zip(&outputs).map(|(all, ty)| interest(&all[at], ty.scalar)).max();
    let all = cases.into_iter().enumerate().map(|(at, case)| (of_case(at).unwrap_or(Interest::Exact), case));
    let mut all = Vec::from_iter(all.filter(|it| it.0 > Interest::Unspecified));
    all.sort_by_key(|it| std::cmp::Reverse(it.0));
    Ok(all)
}

/// With new low bits. A float keeps its sign and, within a factor of 2, its distance from the nearest power of two.
pub(super) fn scattered(types: &[Scalar], centre: &[u64], rng: &mut Rng) -> Case {
    let one = |(&ty, &bits): (&Scalar, &u64)| {
        let fresh = if ty.is_float() {
            let (width, top) = (ty.mantissa_bits(), bits.checked_shl(64 - ty.mantissa_bits()).unwrap_or(0));
            width.saturating_sub(top.leading_zeros().max(top.leading_ones()) + 1).max(width / 2)
        } else {
            ty.integer(bits).unsigned_abs().checked_ilog2().unwrap_or(0).saturating_sub(1)
        };
        bits ^ rng.u64(..1 << fresh)
    };
    types.iter().zip(centre).map(one).collect()
}

/// Candidates from the usual mix of distributions, the best first.
pub(super) fn candidates(subject: &Subject, rng: &mut Rng) -> Result<Vec<(Interest, Case)>> {
    let (types, mut cases) = (subject.element_types(), Vec::new());
    random_cases(&types, CANDIDATES, false, rng, &mut cases);
    cases = cases.iter().map(|case| valid(subject, scattered(&types, case, rng))).collect();
    if subject.is_restricted() {
        domain::fill(subject, &types, CANDIDATES / 2, rng, &mut cases)?;
    }
    sorted(subject, cases)
}

fn around(subject: &Subject, centres: &[(Interest, Case)], count: usize, rng: &mut Rng) -> Vec<Case> {
    let types = subject.element_types();
    centres.iter().cycle().take(count).map(|(_, centre)| valid(subject, scattered(&types, centre, rng))).collect()
}

fn count_of_best(sorted: &[(Interest, Case)]) -> usize {
    sorted.iter().take_while(|it| it.0 == sorted[0].0).count()
}

/// For a lane-wise subject. Empty if none of its domain was found.
pub fn draw(subject: &Subject, count: usize, rng: &mut Rng) -> Result<Vec<Case>> {
    let mut centres = candidates(subject, rng)?;
    let best = count_of_best(&centres).max(LEAST_KEPT).min(centres.len());
    rng.shuffle(&mut centres[best..]);
    centres.truncate(best + best / BEST_PER_OTHER);
    Ok(around(subject, &centres, count, rng))
}

/// Inputs of everyday size with inexact results. Empty if there are none.
pub(crate) fn ordinary(subject: &Subject, count: usize, rng: &mut Rng) -> Result<Vec<Case>> {
    let types = subject.element_types();
    let mut one = |&ty: &Scalar| random::value(ty, EVERYDAY[usize::from(!ty.is_float())], None, rng);
    let cases = (0..CANDIDATES / 2).map(|_| valid(subject, types.iter().map(&mut one).collect())).collect();
    let mut centres = sorted(subject, cases)?;
    centres.retain(|it| it.0 == Interest::Inexact);
    Ok(around(subject, &centres, count, rng))
}
