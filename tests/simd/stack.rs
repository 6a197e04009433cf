//! Without optimisation, every function runs on a small stack.
#![cfg(unix)]

mod elements;

use elements::values;
use lanesmith_simd::*;

const STACK_BYTES: usize = 128 << 10;

/// Its text, whether it can run here, and the call.
type Call = (&'static str, fn() -> bool, fn());

#[allow(unused_unsafe, clippy::undocumented_unsafe_blocks, reason = "each is called only where it is available")]
const CALLS: &[Call] = include!(concat!(env!("OUT_DIR"), "/calls.rs"));

/// An overflow ends the process, and names the thread.
#[test]
fn each_slice_function_runs_on_128_kib() {
    assert!(CALLS.iter().any(|it| it.0.starts_with("portable::rounded::tgamma_f16")));
    for &(name, _, call) in CALLS.iter().filter(|(_, is_available, _)| is_available()) {
        std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(call).unwrap().join().unwrap();
    }
}

/// Each result is a tie or subnormal, so it comes from the deepest calls that there are.
#[test]
fn the_accurate_stages_run_on_128_kib() {
    let check = || {
        let (odd, mut out) = (f64::from((1 << 27) - 1), [0.0; 19]);
        rounded::pow(&[odd; 19], &[2.0; 19], &mut out);
        assert_eq!(out, [odd * odd; 19]);
        rounded::tgamma(&[-177.5; 19], &mut out);
        assert_eq!(out, [f64::from_bits(1); 19]);
        portable::rounded::atan2_f64(&[f64::from_bits(3); 19], &[2.0; 19], &mut out);
        assert_eq!(out, [f64::from_bits(1); 19]);
        assert_eq!(rounded::scalar::erfc(27.2_f64), f64::from_bits(2));
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check).unwrap().join().unwrap();
}
