//! No value panics, with the checks of a debug build. `lanesmith verify` runs every builtin with overflow checks too.

use crate::bits;
use lanesmith_simd::{fast, portable, precise, rounded};

fn edges() -> Vec<f64> {
    let floats = [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX].map(f64::from);
    let doubles = [0.0, 5e-324, 1e-300, 0.5, 1.0, 2.0, 100.0, 1e9, 1e19, f64::MAX, f64::INFINITY, f64::NAN];
    floats.into_iter().chain(doubles).flat_map(|x| [x, -x]).collect()
}

/// Each result must be a NaN exactly where the portable code's is.
macro_rules! on_edges {
    ($arguments:tt: $($name:ident $float:ident $double:ident)*) => {$(
        on_edges!(@one $arguments f32 $name $float);
        on_edges!(@one $arguments f64 $name $double);
    )*};
    (@one ($($column:ident),*) $ty:ident $name:ident $typed:ident) => {{
        $(let $column: Vec<_> = $column.iter().map(|&value| value as $ty).collect();)*
        let nans = |run: &dyn Fn(&mut [$ty])| {
            let mut out = vec![0.0; [$($column.len()),*][0]];
            run(&mut out);
            bits(&out).iter().map(Option::is_none).collect::<Vec<_>>()
        };
        let expected = nans(&|out| portable::precise::$typed($(&$column,)* out));
        assert!(expected.contains(&true) && expected.contains(&false));
        assert_eq!(nans(&|out| precise::$name($(&$column,)* out)), expected, stringify!($typed));
        assert_eq!(nans(&|out| fast::$name($(&$column,)* out)), expected, stringify!($typed));
    }};
}

#[test]
fn functions_of_one_float() {
    let x = edges();
    on_edges!((x): exp exp_f32 exp_f64 log log_f32 log_f64 tan tan_f32 tan_f64 erfc erfc_f32 erfc_f64 cbrt cbrt_f32 cbrt_f64);
}

#[test]
fn functions_of_two() {
    let (x, y): (Vec<_>, Vec<_>) = edges().into_iter().flat_map(|x| edges().into_iter().map(move |y| (x, y))).unzip();
    on_edges!((x, y): pow pow_f32 pow_f64 fmod fmod_f32 fmod_f64);
}

#[test]
fn the_rounded_tier_gives_the_same_bits_on_each_instruction_set() {
    let spread = (0..u32::MAX).step_by(999_983).map(f32::from_bits);
    let x = Vec::from_iter(edges().into_iter().map(|it| it as f32).chain(spread));
    let raw = |run: &dyn Fn(&mut [f32])| {
        let mut out = vec![0.0; x.len()];
        run(&mut out);
        Vec::from_iter(out.into_iter().map(f32::to_bits))
    };
    assert_eq!(raw(&|out| rounded::log(&x, out)), raw(&|out| portable::rounded::log_f32(&x, out)));
    assert_eq!(raw(&|out| rounded::sin(&x, out)), raw(&|out| portable::rounded::sin_f32(&x, out)));
    assert_ne!(raw(&|out| rounded::sin(&x, out)), raw(&|out| precise::sin(&x, out)));
    assert_eq!(raw(&|out| rounded::sqrt(&x, out)), raw(&|out| portable::rounded::sqrt_f32(&x, out)));
    assert_eq!(rounded::scalar::sqrt(-1.0_f32).to_bits(), 0x7fc0_0000);
    assert_eq!(rounded::scalar::floor(f32::from_bits(0xff80_0123)).to_bits(), 0x7fc0_0000);
    assert_eq!(rounded::scalar::exp(1.0_f32), std::f32::consts::E);
    assert_eq!(rounded::scalar::exp(1.0_f64), std::f64::consts::E);
    assert_eq!(rounded::scalar::sqrt(-1.0_f64).to_bits(), 0x7ff8 << 48);
}

#[test]
fn the_ends_of_the_integers() {
    assert_eq!(precise::scalar::abs(i32::MIN), 1_u32 << 31);
    assert_eq!(precise::scalar::rotate(1_i64, i64::MIN + 1), 2);
    assert_eq!(precise::scalar::mad_sat(i64::MIN, i64::MIN, i64::MIN), i64::MAX);
    assert_eq!(precise::scalar::ldexp(1.0_f32, i32::MIN), 0.0);
}
