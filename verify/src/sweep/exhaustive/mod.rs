//! Judges a function of one float, of one integer of 32 bits, or of two floats of 16 bits, on all 2³² inputs.
//!
//! The reference is evaluated in doubles, which are within 2⁻⁴⁰ of the truth. That clears nearly all
//! results. MPFR judges the others and the worst, and audits the doubles as it goes. The standard references are written
//! not to cancel, and a sweep stops if its audit shows that one does. A user's may cancel. Where it does, interpolants of MPFR's
//! values take the place of the doubles.

mod device;
mod doubles;
mod exact;
mod host;
mod interpolated;
mod nearest;
mod prefiltered;
mod runs;

use crate::backend::Engine;
use crate::report::Outcome;
use crate::subject::{Column, Subject};
use crate::sweep::Piece;
use anyhow::{Result, ensure};
use lanesmith::float::pow2;
use lanesmith::types::{Rounding, Tier};
use lanesmith_oracle::prefilter::UNSPECIFIED;

pub use device::cuda_prefilter;
pub(crate) use prefiltered::{BLOCK, BLOCKS, Prefiltered};

/// The pieces of one sweep.
pub(crate) const PARTS: usize = 64;
/// The relative error allowed to the doubles, and the most that it can be in ULPs of a float.
const TRUST: f64 = 1.0 / (1u64 << 40) as f64;
const MARGIN: f64 = TRUST * (1 << f32::MANTISSA_DIGITS) as f64;
/// A piece stops at this many wrong results on a back end, since each costs a call of MPFR.
const ENOUGH_WRONG: usize = 100_000;

pub(crate) fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let is_on_gpu = piece.programs.iter().all(|it| matches!(it.backend.engine, Engine::Cuda(_)));
    if runs::suit(piece.subject) {
        return if is_on_gpu { runs::on_device(piece) } else { runs::on_host(piece) };
    }
    // Only the host notices a reference that cancels in doubles. An optional spec's references of one argument do not.
    let is_stable =
        piece.subject.is_standard() || piece.subject.entry.unit.is_optional && piece.subject.inputs().len() == 1;
    match (is_on_gpu && is_stable).then(|| cuda_prefilter(piece.subject)).flatten() {
        Some(source) => device::run(piece, source),
        None => host::run(piece),
    }
}

/// A digest has 32 bits of each result.
fn has_digest(subject: &Subject, tier: Tier) -> bool {
    subject.is_reproducible(tier) && subject.instance.results.iter().all(|ty| ty.scalar.bits() <= 32)
}

/// The arguments of the input with this number: its bits, of which the first of two has the upper ones.
fn arguments(subject: &Subject, input: u32) -> Vec<u64> {
    if subject.inputs().len() == 1 { vec![input.into()] } else { vec![(input >> 16).into(), (input & 0xffff).into()] }
}

fn columns(subject: &Subject, inputs: impl IntoIterator<Item = u32>) -> Vec<Column> {
    let mut columns = vec![Column::new(); subject.inputs().len()];
    for input in inputs {
        columns.iter_mut().zip(arguments(subject, input)).for_each(|(column, bits)| column.push(bits));
    }
    columns
}

/// The greatest error, as the doubles have it, that is clearly within the bound.
fn limit(subject: &Subject, bound: f64) -> f64 {
    match bound {
        0.0 if subject.rounding() != Rounding::Rte => 0.0,
        0.0 => 0.5 - MARGIN,
        _ => bound - MARGIN,
    }
}

/// Refuses to go on if the doubles, one for each result, are not as good as they are trusted to be.
fn audit(subject: &Subject, input: u32, doubles: impl Iterator<Item = f64>) -> Result<()> {
    let input = columns(subject, [input]);
    for ((prefiltered, expected), ty) in doubles.zip(subject.expected(&input)?).zip(&subject.instance.results) {
        let (expected, ty) = (expected[0], ty.scalar);
        let Some(bits) = expected.bits else { continue };
        let agrees = match ty.is_float().then(|| ty.decode(bits)) {
            None => prefiltered == ty.integer(bits) as f64,
            Some(_) if expected.beside_limit.is_some() && prefiltered.is_nan() => prefiltered.to_bits() != UNSPECIFIED,
            Some(rounded) if rounded.is_nan() => prefiltered.is_nan() && prefiltered.to_bits() != UNSPECIFIED,
            Some(rounded) if rounded.is_infinite() && subject.rounding() == Rounding::Rte => {
                ty.encode(prefiltered) == bits
            }
            Some(rounded) if rounded.is_infinite() => prefiltered * rounded.signum() > ty.decode(ty.max_bits()),
            Some(rounded) => {
                let distance = ((prefiltered - rounded) / expected.unit - expected.offset).abs();
                // Directed rounding can stop at the greatest number, far from the value.
                distance <= MARGIN.min(TRUST * pow2(ty.mantissa_bits() as i32 + 1)).max(TRUST * expected.offset.abs())
            }
        };
        ensure!(
            agrees,
            "in doubles, the reference of {} is {prefiltered} at {}, too far from MPFR's value to prefilter with",
            subject.instance.label(),
            subject.show(&input, 0),
        );
    }
    Ok(())
}
