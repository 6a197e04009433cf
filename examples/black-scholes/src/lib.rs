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

/// Each function from here on must be `#[inline(always)]`, so that it is compiled with the features of the level.
#[inline(always)]
fn price_all<S: Simd, V: SimdFloat<S, Element: Real>>(
    simd: S,
    calls: Calls<V::Element>,
    root_half: V::Element,
    prices: &mut [V::Element],
) {
    let inputs = [calls.strikes, calls.years, calls.volatilities];
    let [strikes, years, volatilities] = inputs.map(|it| it[..prices.len()].chunks_exact(V::LEN));
    let rest = [strikes.remainder(), years.remainder(), volatilities.remainder()];
    let mut outputs = prices.chunks_exact_mut(V::LEN);
    for (((strike, years), volatility), out) in strikes.zip(years).zip(volatilities).zip(&mut outputs) {
        let lanes = [V::from_slice(simd, strike), V::from_slice(simd, years), V::from_slice(simd, volatility)];
        price(simd, calls, root_half, lanes).store_slice(out);
    }

    // The options that are too few for a vector fill one, in which the last is repeated.
    let out = outputs.into_remainder();
    if let Some(last) = out.len().checked_sub(1) {
        let lanes = rest.map(|values| V::from_fn(simd, |lane| values[lane.min(last)]));
        out.copy_from_slice(&price(simd, calls, root_half, lanes).as_slice()[..=last]);
    }
}

#[inline(always)]
fn price<S: Simd, V: SimdFloat<S, Element: Real>>(
    simd: S,
    calls: Calls<V::Element>,
    root_half: V::Element,
    [strike, years, volatility]: [V; 3],
) -> V {
    let (spot, rate, half) = (V::splat(simd, calls.spot), V::splat(simd, calls.rate), V::Element::from(0.5_f32));
    let spread = volatility * years.sqrt();

    // The normal distribution is N(d) = erfc(-d / √2) / 2.
    let d1 = (log(spot / strike) + rate * years) / spread + spread * half;
    let paid = strike * exp(-rate * years) * erfc((spread - d1) * root_half);
    (spot * erfc(-d1 * root_half) - paid) * half
}
