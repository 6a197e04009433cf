//! Without optimisation, every function runs on a small stack.

use crate::elements::values;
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
