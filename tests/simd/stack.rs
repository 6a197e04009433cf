//! Without optimisation, every function runs on a small stack.

use lanesmith_simd::*;

const STACK_BYTES: usize = 128 << 10;

/// Between them they take the cold paths.
const VALUES: [f64; 12] = [5.0, -2.457, 1e30, 1e-40, f64::NAN, 0.3, -170.5, 1e300, 1e-310, 0.0, 6e4, -3.0];

trait Element {
    fn near(value: f64) -> Self;
}

macro_rules! elements {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            fn near(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

elements!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

impl Element for F16 {
    fn near(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl Element for bool {
    fn near(value: f64) -> Self {
        value > 0.0
    }
}

/// More than one vector of any type, and some left over.
fn values<T: Element>() -> Vec<T> {
    VALUES.into_iter().cycle().take(67).map(T::near).collect()
}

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
