//! The prices agree with a textbook's, and with the formula on the functions of one value.

use fearless_simd::Level;
use lanesmith_example_black_scholes::{Calls, price_doubles, price_floats};
use lanesmith_simd::precise::scalar::erfc;

fn price(spot: f64, rate: f64, strike: f64, years: f64, volatility: f64) -> f64 {
    let (normal, spread) = (|d: f64| erfc(-d / 2.0_f64.sqrt()) / 2.0, volatility * years.sqrt());
    let d1 = ((spot / strike).ln() + rate * years) / spread + spread / 2.0;
    spot * normal(d1) - strike * (-rate * years).exp() * normal(d1 - spread)
}

#[test]
fn a_call_at_the_money_costs_what_the_tables_say() {
    let (calls, mut prices) =
        (Calls { spot: 100.0, rate: 0.05, strikes: &[100.0], years: &[1.0], volatilities: &[0.2] }, [0.0]);
    price_floats(Level::new(), calls, &mut prices);
    assert!((prices[0] - 10.4506).abs() < 1e-4, "{prices:?}");
}

#[test]
fn any_number_of_options_is_priced_on_the_best_and_the_least_level() {
    for (level, count) in [Level::new(), Level::baseline()].into_iter().flat_map(|it| (0..20).map(move |n| (it, n))) {
        let column = |start: f64, step: f64| Vec::from_iter((0..count).map(|at| start + step * at as f64));
        let (strikes, years, volatilities) = (&column(60.0, 5.0), &column(0.25, 0.1), &column(0.5, -0.02));
        let mut prices = vec![0.0; count];
        price_doubles(level, Calls { spot: 100.0, rate: 0.03, strikes, years, volatilities }, &mut prices);
        for (at, found) in prices.into_iter().enumerate() {
            let expected = price(100.0, 0.03, strikes[at], years[at], volatilities[at]);
            assert!((found - expected).abs() < 1e-12, "{level:?}, option {at} of {count}: {found}, not {expected}");
        }
    }
}
