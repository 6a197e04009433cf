//! Times the safe loop of examples/black-scholes beside the same loop in intrinsics, and `scalar` beside `std`.

#[path = "../../runner/src/timing.rs"]
mod timing;

use fearless_simd::Level;
use lanesmith_example_black_scholes::{Calls, price_doubles, price_floats};
use lanesmith_simd::precise::scalar;

const OPTIONS: usize = 1024;

type Pricer<T> = Box<dyn Fn(Calls<T>, &mut [T])>;

/// The loop in the intrinsics of one instruction set, if the processor has it, with the level that is the same.
#[cfg(target_arch = "x86_64")]
macro_rules! in_intrinsics {
    (
        $T:ident, $isa:ident, $features:literal, $level:expr, [$erfc:ident $exp:ident $log:ident]
        [$load:ident $store:ident $splat:ident $add:ident $sub:ident $mul:ident $div:ident $sqrt:ident]
    ) => {{
        use lanesmith_simd::$isa::precise::{$erfc, $exp, $log};
        use std::arch::x86_64::*;

        #[target_feature(enable = $features)]
        fn price(calls: Calls<$T>, prices: &mut [$T]) {
            let (spot, rate, half) = ($splat(calls.spot), $splat(calls.rate), $splat(0.5));
            let (minus_rate, scale) = ($splat(-calls.rate), $splat(-std::$T::consts::FRAC_1_SQRT_2));
            for at in (0..OPTIONS).step_by(size_of_val(&spot) / size_of::<$T>()) {
                // SAFETY: each slice has so many options, which fill whole registers.
                unsafe {
                    let (strike, years) = ($load(calls.strikes.as_ptr().add(at)), $load(calls.years.as_ptr().add(at)));
                    let spread = $mul($load(calls.volatilities.as_ptr().add(at)), $sqrt(years));
                    let d1 = $add($div($add($log($div(spot, strike)), $mul(rate, years)), spread), $mul(spread, half));
                    let paid = $mul($mul(strike, $exp($mul(minus_rate, years))), $erfc($mul($sub(d1, spread), scale)));
                    $store(prices.as_mut_ptr().add(at), $mul($sub($mul(spot, $erfc($mul(d1, scale))), paid), half));
                }
            }
        }
        // SAFETY: it is given out only with a level that has the features.
        let pricer: Pricer<$T> = Box::new(|calls, prices| unsafe { price(calls, prices) });
        $level.map(|level| (stringify!($isa), level, pricer))
    }};
}

#[cfg(target_arch = "x86_64")]
macro_rules! on_each_level {
    ($T:ident, $functions256:tt $intrinsics256:tt, $functions512:tt $intrinsics512:tt) => {
        [
            in_intrinsics!(
                $T, avx512, "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,lzcnt,movbe,popcnt",
                Level::new().as_avx512().map(Level::Avx512), $functions512 $intrinsics512
            ),
            in_intrinsics!(
                $T, avx2, "avx2,bmi1,bmi2,f16c,fma,lzcnt,movbe,popcnt",
                Level::new().as_avx2().map(Level::Avx2), $functions256 $intrinsics256
            ),
        ]
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! on_each_level {
    ($T:ident, $($names:tt)*) => {
        [None::<(&str, Level, Pricer<$T>)>]
    };
}

/// The loop on one value at a time, with these functions.
macro_rules! one_by_one {
    ($T:ident, $erfc:path, $exp:path, $log:path) => {
        Box::new(|calls: Calls<$T>, prices: &mut [$T]| {
            let Calls { spot, rate, .. } = calls;
            let options = calls.strikes.iter().zip(calls.years).zip(calls.volatilities);
            for (price, ((strike, years), volatility)) in prices.iter_mut().zip(options) {
                let (spread, scale) = (volatility * years.sqrt(), -std::$T::consts::FRAC_1_SQRT_2);
                let d1 = ($log(spot / strike) + rate * years) / spread + spread * 0.5;
                *price = (spot * $erfc(d1 * scale) - strike * $exp(-rate * years) * $erfc((d1 - spread) * scale)) * 0.5;
            }
        })
    };
}

// `std` has no stable `erfc`, so this is the one that it would call.
unsafe extern "C" {
    safe fn erfc(x: f64) -> f64;
    safe fn erfcf(x: f32) -> f32;
}

fn race<T: Copy + From<f32> + Into<f64>>(title: &str, pricers: [Pricer<T>; 2]) {
    let column = |least: f32, most: f32, stride: usize| {
        Vec::from_iter(
            (0..OPTIONS).map(|at| T::from(least + (most - least) * (at * stride % OPTIONS) as f32 / OPTIONS as f32)),
        )
    };
    let (strikes, years, volatilities) = (&column(70.0, 130.0, 389), &column(0.25, 2.0, 631), &column(0.15, 0.5, 173));
    let calls = Calls { spot: T::from(100.0), rate: T::from(0.03), strikes, years, volatilities };
    let mut prices = [0, 1].map(|_| vec![T::from(0.0); OPTIONS]);
    let seconds = timing::race(2, 1000, |at| pricers[at](calls, &mut prices[at]));
    assert!(prices[0].iter().zip(&prices[1]).all(|(&a, &b)| (a.into() - b.into()).abs() < 1e-3), "the prices differ");
    let [ours, theirs] = [0, 1].map(|at| seconds[at] * 1e9 / OPTIONS as f64);
    let (ty, ratio) = (std::any::type_name::<T>(), (100.0 * theirs / ours).floor() / 100.0);
    println!("{ty}, {title}: {ratio:.2} ({ours:.2} ns for each option, against {theirs:.2})");
}

fn main() {
    let floats = on_each_level!(
        f32,
        [erfc_f32x8 exp_f32x8 log_f32x8]
        [_mm256_loadu_ps _mm256_storeu_ps _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_sqrt_ps],
        [erfc_f32x16 exp_f32x16 log_f32x16]
        [_mm512_loadu_ps _mm512_storeu_ps _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_sqrt_ps]
    );
    let doubles = on_each_level!(
        f64,
        [erfc_f64x4 exp_f64x4 log_f64x4]
        [_mm256_loadu_pd _mm256_storeu_pd _mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_sqrt_pd],
        [erfc_f64x8 exp_f64x8 log_f64x8]
        [_mm512_loadu_pd _mm512_storeu_pd _mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_sqrt_pd]
    );
    for (isa, level, intrinsics) in floats.into_iter().flatten() {
        race(
            &format!("the safe loop beside intrinsics, {isa}"),
            [Box::new(move |calls, out| price_floats(level, calls, out)), intrinsics],
        );
    }
    for (isa, level, intrinsics) in doubles.into_iter().flatten() {
        race(
            &format!("the safe loop beside intrinsics, {isa}"),
            [Box::new(move |calls, out| price_doubles(level, calls, out)), intrinsics],
        );
    }
    let title = "`scalar` beside `std`";
    race(title, [one_by_one!(f32, scalar::erfc, scalar::exp, scalar::log), one_by_one!(f32, erfcf, f32::exp, f32::ln)]);
    race(title, [one_by_one!(f64, scalar::erfc, scalar::exp, scalar::log), one_by_one!(f64, erfc, f64::exp, f64::ln)]);
}
