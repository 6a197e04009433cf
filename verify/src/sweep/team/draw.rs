//! Chooses who calls, and with which arguments.

use crate::inputs::edges;
use crate::judge::FloatMode;
use fastrand::Rng;
use lanesmith::declarator::Alias;
use lanesmith::types::Scalar;

/// Which of so many lanes call: all, one, few, most or any.
pub fn callers(count: usize, rng: &mut Rng) -> Vec<bool> {
    let (eighths, certain) = ([8, 0, 1, 7, 4, 4][rng.usize(..6)], rng.usize(..count));
    (0..count).map(|lane| lane == certain || rng.u8(..8) < eighths).collect()
}

/// One element of the first argument, for each member of a team.
pub fn values(ty: Scalar, count: usize, float_mode: FloatMode, rng: &mut Rng) -> Vec<u64> {
    let few = edges::few(ty);
    let edge = |rng: &mut Rng| few[rng.usize(..few.len())];
    let number = |value: f64| if ty.is_float() { ty.encode(value) } else { ty.wrap(value as i128) };
    let (kind, odd_one) = (rng.usize(..8), rng.usize(..count));
    let shared = if rng.bool() { 0 } else { edge(rng) };
    let spice = [0.0, 2.0, 3.0, 0.5][rng.usize(..4)];
    let value = |member| match kind {
        0 => rng.u64(..) & ty.mask(),
        1 => edge(rng),
        2 => shared,
        3 if member != odd_one => shared,
        3 => [0, edge(rng)][usize::from(shared == 0)],
        4 => number(rng.u8(..5).into()),
        // Sums and products of these floats are exact in any order. Odd integers keep a product from vanishing.
        5 if !ty.is_float() => (rng.u64(..) | 1) & ty.mask(),
        _ => number(if rng.u8(..8) == 0 { spice } else { 1.0 } * if rng.bool() { 1.0 } else { -1.0 }),
    };
    // Under relaxed flags, one member's infinity or NaN leaves the results of the whole team unspecified.
    let is_open = |bits| float_mode == FloatMode::Relaxed && ty.is_float() && !ty.decode(bits).is_finite();
    (0..count).map(value).map(|bits| if is_open(bits) { number(1.0) } else { bits }).collect()
}

/// An element of any other argument: often a lane, a distance or a size.
pub fn control(ty: Scalar, alias: Option<Alias>, rng: &mut Rng) -> u64 {
    ty.mask()
        & match (crate::inputs::enumerators(alias), rng.usize(..6)) {
            (Some(values), _) => values[rng.usize(..values.len())],
            (_, 0) => rng.u64(..),
            (_, 1) => rng.u64(..4),
            (_, 2) => 1 << rng.u32(..7),
            (_, 3) => rng.u64(..2048 >> rng.clone().u32(..9)),
            (_, 4) if ty.is_signed() => rng.u64(..70).wrapping_neg(),
            _ => rng.u64(..66),
        }
}
