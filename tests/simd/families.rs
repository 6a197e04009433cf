//! The families that are cargo features.

use half::f16;
use lanesmith_simd::{fast, precise};

#[test]
fn half_is_the_type_of_the_crate_half() {
    let mut values = [0.0, 1.0, 15.0, 16.0].map(f16::from_f32);
    fast::in_place::exp2(&mut values);
    assert_eq!(values.map(f16::to_f32), [1.0, 2.0, 32768.0, f32::INFINITY]);
    assert_eq!(precise::scalar::convert_rtz::<f64, f16>(1e9), f16::MAX);
}

#[test]
fn a_conversion_takes_its_types_from_the_slices() {
    let (x, mut bytes, mut words) = ([-1.5_f32, 2.5, 300.7, f32::NAN], [9_u8; 4], [9_i64; 4]);
    precise::convert_sat(&x, &mut bytes);
    precise::convert_sat_rtn(&x, &mut words);
    assert_eq!((bytes, words), ([0, 2, 255, 0], [-2, 2, 300, 0]));
    assert_eq!(precise::scalar::convert_rtp::<i32, f32>((1 << 24) + 1), 16_777_218.0);
    assert_eq!(precise::scalar::convert::<i32, u8>(257), 1);
}

#[test]
fn integers_tests_and_common_functions() {
    let mut sums = [100_i8, -100, 1];
    precise::in_place::add_sat(&mut sums, &[100, -100, 1]);
    assert_eq!(sums, [127, -128, 2]);

    let mut truths = [true; 3];
    precise::isnan(&[0.0, f64::NAN, f64::INFINITY], &mut truths);
    assert_eq!(truths, [false, true, false]);

    assert_eq!((precise::scalar::clamp(7_u16, 1, 5), precise::scalar::clamp(-7.0_f32, 1.0, 5.0)), (5, 1.0));
}
