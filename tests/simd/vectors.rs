//! The functions on the vectors of `fearless_simd`, at each level that the processor has.

use crate::bits;
use fearless_simd::{Level, dispatch, f32x4, f32x16, f64x2, f64x8, prelude::*};
use lanesmith_simd::{fast, rounded};

const X: [f32; 16] =
    [0.5, -0.0, 1e30, -3.0, f32::NAN, 1e-40, 88.0, 1e5, 1.0, 2.0, 3.0, 4.0, -5.0, 6.0, 7.0, f32::INFINITY];

fn levels() -> Vec<Level> {
    #[cfg(target_arch = "x86_64")]
    let lesser = [Level::new().as_avx2().map(Level::Avx2), Level::new().as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let lesser: [Option<Level>; 0] = [];
    [Level::new(), Level::baseline()].into_iter().chain(lesser.into_iter().flatten()).collect()
}

/// The `rounded` tier has the same bits at each level.
#[inline(always)]
fn check_floats<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S) {
    for x in X.chunks(V::LEN) {
        let (sines, cosines) = rounded::simd::sincos(V::from_slice(simd, x));
        let expected: (Vec<_>, Vec<_>) = x.iter().map(|&x| rounded::scalar::sincos(x)).unzip();
        assert_eq!((bits(sines.as_slice()), bits(cosines.as_slice())), (bits(&expected.0), bits(&expected.1)));
    }
}

/// A remainder is exact.
#[inline(always)]
fn check_doubles<S: Simd, V: SimdFloat<S, Element = f64>>(simd: S) {
    let (all, divisors) = (X.map(f64::from), V::from_fn(simd, |lane| 0.3 + lane as f64));
    for x in all.chunks(V::LEN) {
        let expected = Vec::from_iter(x.iter().zip(divisors.as_slice()).map(|(x, y)| x % y));
        assert_eq!(bits(fast::simd::fmod(V::from_slice(simd, x), divisors).as_slice()), bits(&expected));
    }
}

#[inline(always)]
fn check<S: Simd>(simd: S) {
    check_floats::<S, S::f32s>(simd);
    check_floats::<S, f32x4<S>>(simd);
    check_floats::<S, f32x16<S>>(simd);
    check_doubles::<S, f64x2<S>>(simd);
    check_doubles::<S, f64x8<S>>(simd);
}

#[test]
fn vectors_narrower_and_wider_than_a_register_get_a_result_in_each_lane() {
    levels().into_iter().for_each(|level| dispatch!(level, simd => check(simd)));
}
