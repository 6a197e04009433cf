//! The functions on registers, called from code that has the instruction set.

use crate::bits;
use lanesmith_simd::{avx2, avx512, sse4};
use std::arch::x86_64::*;
use std::mem::transmute;

const X: [f32; 16] =
    [0.5, -0.0, 1e30, -3.0, f32::NAN, 1e-40, 88.0, 1e5, 1.0, 2.0, 3.0, 4.0, -5.0, 6.0, 7.0, f32::INFINITY];

#[target_feature(enable = "avx2,bmi1,bmi2,f16c,fma,lzcnt,movbe,popcnt")]
fn on_avx2() {
    let mut expected = X;
    avx2::precise::sin_f32(&X, &mut expected);
    // SAFETY: the array has the lanes, and any bits are floats and integers.
    unsafe {
        let wide: [f32; 8] = transmute(avx2::precise::sin_f32x8(_mm256_loadu_ps(X.as_ptr())));
        let narrow: [f32; 4] = transmute(avx2::precise::sin_f32x4(_mm_loadu_ps(X.as_ptr())));
        assert_eq!((bits(&wide), bits(&narrow)), (bits(&expected[..8]), bits(&expected[..4])));

        // Two exponents take half of the least register.
        let (fraction, exponent) = avx2::fast::frexp_f64x2(_mm_setr_pd(8.0, -0.375));
        assert_eq!(transmute::<__m128d, [f64; 2]>(fraction), [0.5, -0.75]);
        assert_eq!(transmute::<__m128i, [i32; 4]>(exponent), [4, -1, 0, 0]);
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,lzcnt,movbe,popcnt")]
fn on_avx512() {
    let mut expected = X;
    avx512::fast::sin_f32(&X, &mut expected);
    // SAFETY: the array has the lanes, and any bits are floats.
    let found: [f32; 16] = unsafe { transmute(avx512::fast::sin_f32x16(_mm512_loadu_ps(X.as_ptr()))) };
    assert_eq!(bits(&found), bits(&expected));
}

#[test]
fn registers_give_the_bits_of_slices() {
    for (name, is_available, check) in
        [("AVX2", avx2::is_available(), on_avx2 as unsafe fn()), ("AVX-512", avx512::is_available(), on_avx512)]
    {
        if is_available {
            // SAFETY: the processor has the instruction set.
            unsafe { check() }
        } else {
            eprintln!("skipped: this processor lacks {name}");
        }
    }
}

#[test]
fn an_instruction_set_is_available_if_the_processor_has_it() {
    assert_eq!(avx2::is_available(), is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"));
    assert_eq!(sse4::is_available(), is_x86_feature_detected!("sse4.2"));
    assert_eq!(avx512::is_available(), is_x86_feature_detected!("avx512vl"));
}
