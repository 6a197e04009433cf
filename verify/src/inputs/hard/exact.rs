//! Makes up inputs of few bits, at which many functions have an exact result, an exact tie, or a term that is one.
//!
//! It does not know the function. The reference tells which of the candidates are of use.

use crate::inputs::search::Case;
use fastrand::Rng;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use rug::Integer;
use rug::ops::Pow;

pub fn candidate(types: &[Scalar], rng: &mut Rng) -> Option<Case> {
    let ty = *types.iter().find(|ty| ty.is_float())?;
    let numbers = match (types.len(), rng.u8(..8)) {
        (1, 0) | (2.., 0) => root(ty, rng)?,
        (2.., 1..=3) => power(ty, rng)?,
        (2.., 4) => pythagorean(ty, rng)?,
        _ => [short(ty, rng), short(ty, rng)],
    };
    let (mut numbers, is_swapped) = (Vec::from(numbers), types.len() > 1 && !types[0].is_float());
    numbers.rotate_left(usize::from(is_swapped));
    numbers.resize_with(types.len(), || short(ty, rng));
    let bits = |(&ty, number): (&Scalar, f64)| {
        let number = if rng.u8(..4) == 0 { -number } else { number };
        if ty.is_float() { ty.encode(number) } else { ty.wrap((number as i32).into()) }
    };
    Some(types.iter().zip(numbers).map(bits).collect())
}

fn precision(ty: Scalar) -> u32 {
    ty.mantissa_bits() + 1
}

/// The exponent of the least subnormal.
fn least(ty: Scalar) -> i32 {
    ty.min_exponent() - ty.mantissa_bits() as i32
}

/// `None` unless the type holds the product.
fn scaled(ty: Scalar, whole: &Integer, exponent: i32) -> Option<f64> {
    let (zeros, bits) = (whole.find_one(0)?, whole.significant_bits());
    let is_in_range = exponent >= least(ty) && exponent + bits as i32 <= ty.max_exponent() + 1;
    (is_in_range && bits - zeros <= precision(ty)).then(|| whole.to_f64() * pow2(exponent))
}

/// A small integer or dyadic fraction, or a number of few bits that is near 0 or is added to a Taylor point.
fn short(ty: Scalar, rng: &mut Rng) -> f64 {
    let (precision, bits) = (precision(ty) as i32, rng.u32(1..8));
    let odd = f64::from(rng.u32(..1 << bits) | 1);
    let tiny = odd * pow2(-rng.i32(precision / 4..precision + 4) - bits as i32);
    match rng.u8(..8) {
        0 => f64::from(rng.u32(1..1 << bits)),
        1 => odd * pow2(-rng.i32(0..7)),
        2 => odd * pow2(rng.i32(least(ty)..ty.max_exponent() - 7)),
        3..=5 => tiny,
        _ => [1.0, 1.0, 1.0, 0.5, 2.0][rng.usize(..5)] + if rng.bool() { tiny } else { -tiny },
    }
}

/// A degree from 2 on, mostly small, for which a power of 3 has no more than so many bits.
fn degree(bits: u32, rng: &mut Rng) -> u32 {
    let most = (bits * 5 / 8).max(2);
    rng.u32(2..=most).min(rng.u32(2..=most)).min(if rng.bool() { 4 } else { most })
}

/// An odd number whose power has about so many bits.
fn base(bits: u32, degree: u32, rng: &mut Rng) -> Integer {
    Integer::from(rng.u64(1 << (bits - 1)..1 << bits)).root(degree) | 1u32
}

/// A perfect power, and its degree.
fn root(ty: Scalar, rng: &mut Rng) -> Option<[f64; 2]> {
    let bits = rng.u32(2..=precision(ty).max(2));
    let degree = degree(bits, rng);
    let exponent = rng.i32(least(ty)..ty.max_exponent()) >> rng.u32(..8);
    Some([scaled(ty, &base(bits, degree, rng).pow(degree), exponent - exponent % degree as i32)?, degree.into()])
}

/// A base and a dyadic exponent, whose power mostly has one bit more than the result can hold.
fn power(ty: Scalar, rng: &mut Rng) -> Option<[f64; 2]> {
    let (precision, tie) = (precision(ty), least(ty) - 1);
    let is_subnormal = rng.u8(..4) == 0;
    let bits = if is_subnormal || rng.u8(..4) == 0 { rng.u32(2..=precision + 1) } else { precision + 1 };
    // The last bit of a tie between subnormals has a fixed place, whose exponent the degree must divide.
    let divisor = rng.choice(Vec::from_iter((2..=bits).filter(|&it| is_subnormal && tie % it as i32 == 0)));
    let degree = divisor.unwrap_or_else(|| degree(bits, rng));
    let last_bit = if is_subnormal { tie } else { rng.i32(least(ty)..ty.max_exponent()) >> rng.u32(..8) };
    let root = 1 << rng.u32(..=degree.ilog2() + 1).saturating_sub(1);
    let base = scaled(ty, &base(bits, degree, rng).pow(root), last_bit / degree as i32 * root as i32)?;
    Some([base, f64::from(degree) / f64::from(root)])
}

/// The legs of a right triangle whose hypotenuse is odd, and mostly has one bit more than the type.
fn pythagorean(ty: Scalar, rng: &mut Rng) -> Option<[f64; 2]> {
    let bits = if rng.u8(..4) == 0 { rng.u32(4..=precision(ty).max(4)) } else { precision(ty).max(3) + 1 };
    let square = rng.u64(1 << (bits - 1)..1 << bits);
    let v = rng.u64(1..=(square / 2).isqrt());
    let u = (square - v * v).isqrt();
    let u = u + (u + v + 1) % 2;
    let greatest = ty.max_exponent() + 1 - bits as i32;
    let exponent = [least(ty), greatest, rng.i32(least(ty)..=greatest.max(least(ty))), -(bits as i32)][rng.usize(..4)];
    let mut legs = [scaled(ty, &(u * u - v * v).into(), exponent)?, scaled(ty, &(2 * u * v).into(), exponent)?];
    rng.shuffle(&mut legs);
    Some(legs)
}
