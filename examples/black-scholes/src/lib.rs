//! Prices European calls by the formula of Black and Scholes. The loop is written once, for floats and doubles and for
//! every instruction set. `fearless_simd` gives the vectors and their operators, and `lanesmith-simd` the functions.

#![forbid(unsafe_code)]

use fearless_simd::{Level, dispatch, prelude::*};
use lanesmith_simd::precise::elements;
use lanesmith_simd::precise::simd::{erfc, exp, log};

/// Options on one asset. The slices have one length.
#[derive(Clone, Copy)]
pub struct Calls<'a, T> {
    pub spot: T,
    pub rate: T,
    pub strikes: &'a [T],
    pub years: &'a [T],
    pub volatilities: &'a [T],
}

/// Writes the price of each. `dispatch!` compiles the loop for each instruction set, and runs the one of `level`.
pub fn price_floats(level: Level, calls: Calls<f32>, prices: &mut [f32]) {
    #[inline(always)]
    fn on<S: Simd>(simd: S, calls: Calls<f32>, prices: &mut [f32]) {
        price_all::<S, S::f32s>(simd, calls, core::f32::consts::FRAC_1_SQRT_2, prices)
    }
    dispatch!(level, simd => on(simd, calls, prices))
}

/// The same in doubles.
pub fn price_doubles(level: Level, calls: Calls<f64>, prices: &mut [f64]) {
    #[inline(always)]
    fn on<S: Simd>(simd: S, calls: Calls<f64>, prices: &mut [f64]) {
        price_all::<S, S::f64s>(simd, calls, core::f64::consts::FRAC_1_SQRT_2, prices)
    }
    dispatch!(level, simd => on(simd, calls, prices))
}

/// The elements that have the three functions.
trait Real: elements::erfc + elements::exp + elements::log + From<f32> {}

impl Real for f32 {}
impl Real for f64 {}

/// Each function down to here must be `#[inline(always)]`, so that it is compiled with the features of the level.
#[inline(always)]
fn price_all<S: Simd, V: SimdFloat<S, Element: Real>>(
    simd: S,
    calls: Calls<V::Element>,
    root_half: V::Element,
    prices: &mut [V::Element],
) {
    let (spot, rate, half) = (V::splat(simd, calls.spot), V::splat(simd, calls.rate), V::Element::from(0.5_f32));
    for (first, prices) in (0..).step_by(V::LEN).zip(prices.chunks_mut(V::LEN)) {
        let strike: V = load(simd, &calls.strikes[first..]);
        let years: V = load(simd, &calls.years[first..]);
        let spread = load::<S, V>(simd, &calls.volatilities[first..]) * years.sqrt();

        // The normal distribution is N(d) = erfc(-d / √2) / 2.
        let d1 = (log(spot / strike) + rate * years) / spread + spread * half;
        let d2 = d1 - spread;
        let price = (spot * erfc(-d1 * root_half) - strike * exp(-rate * years) * erfc(-d2 * root_half)) * half;

        match prices.len() {
            length if length == V::LEN => price.store_slice(prices),
            length => prices.copy_from_slice(&price.as_slice()[..length]),
        }
    }
}

/// The first values of a slice. If they are too few for a vector, the last is repeated.
#[inline(always)]
fn load<S: Simd, V: SimdFloat<S>>(simd: S, values: &[V::Element]) -> V {
    match values.get(..V::LEN) {
        Some(lanes) => V::from_slice(simd, lanes),
        None => V::from_fn(simd, |lane| values[lane.min(values.len() - 1)]),
    }
}
