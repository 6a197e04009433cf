//! Times the conversions of the small float formats on large slices, beside a copy of as many bytes and beside ml_dtypes.

#[path = "../../runner/src/timing.rs"]
mod timing;

use lanesmith_simd::{Bf16, F8e4m3fn, F8e5m2, F8e8m0fnu, precise};
use std::hint::black_box;
use std::process::Command;

/// Far more than the caches hold.
const FLOATS: usize = 1 << 26;
const BLOCK: usize = 32;
const TURNS: usize = 9;

/// The seconds that ml_dtypes takes for a statement, in which `x` has the floats and `y` has them in the format.
fn ml_dtypes(format: &str, statement: &str) -> Option<f64> {
    let script = format!(
        "import ml_dtypes, numpy as np, timeit
x = np.random.default_rng(1).uniform(-4, 4, {FLOATS}).astype(np.float32); y = x.astype(ml_dtypes.{format})
def quantize():
    blocks = x.reshape(-1, {BLOCK}); greatest = ml_dtypes.finfo(y.dtype).max.astype(np.float32)
    scales = np.ldexp(np.float32(1), np.frexp(np.abs(blocks).max(1))[1] - np.frexp(greatest)[1])[:, None]
    np.copyto(y.reshape(-1, {BLOCK}), np.clip(blocks / scales, -greatest, greatest), casting='unsafe')
    return scales.astype(ml_dtypes.float8_e8m0fnu)
scales = quantize()
print(min(timeit.repeat(lambda: {statement}, number=1, repeat=3)))"
    );
    let output = Command::new("python3").args(["-c", &script]).output().ok()?;
    String::from_utf8(output.stdout).ok()?.trim().parse().ok()
}

/// `ours` reads and writes so many bytes in all. The copy reads half of those, and writes half.
fn race(title: &str, bytes: usize, peer: Option<f64>, mut ours: impl FnMut()) {
    let (from, mut to) = (vec![1_u8; bytes / 2], vec![0; bytes / 2]);
    let seconds = timing::race(2, TURNS, |at| if at == 0 { ours() } else { black_box(&mut to).copy_from_slice(&from) });
    let peer = peer.map_or("ml_dtypes is absent".into(), |it| format!("{:.1} times ml_dtypes", it / seconds[0]));
    let speed = bytes as f64 / seconds[0] / 1e9;
    println!("{title:24} {speed:5.1} GB/s, {:.2} of a copy, {peer}", seconds[1] / seconds[0]);
}

macro_rules! elements {
    ($x:ident, $Format:ty, $name:literal, $theirs:literal) => {
        let (mut y, bytes) = (vec![<$Format>::default(); FLOATS], FLOATS * (4 + size_of::<$Format>()));
        let peer = ml_dtypes($theirs, "np.copyto(y, x, casting='unsafe')");
        race(concat!("float to ", $name), bytes, peer, || precise::convert(&$x, black_box(&mut y)));
        let (mut back, peer) = (vec![0.0_f32; FLOATS], ml_dtypes($theirs, "np.copyto(x, y, casting='unsafe')"));
        race(concat!($name, " to float"), bytes, peer, || precise::convert(&y, black_box(&mut back)));
    };
}

macro_rules! blocks {
    ($x:ident, $bits:literal, $name:literal, $theirs:literal, $quantize:ident, $dequantize:ident) => {
        let (mut scales, mut y) = (vec![F8e8m0fnu::default(); FLOATS / BLOCK], vec![0; FLOATS * $bits / 8]);
        let (bytes, peer) = (4 * FLOATS + scales.len() + y.len(), ml_dtypes($theirs, "quantize()"));
        race(concat!("float to MX ", $name), bytes, peer, || precise::$quantize(&$x, &mut scales, black_box(&mut y)));
        let product = "np.multiply(y.reshape(-1, 32), scales, out=x.reshape(-1, 32), dtype=np.float32)";
        let (mut back, peer) = (vec![0.0_f32; FLOATS], ml_dtypes($theirs, product));
        race(concat!("MX ", $name, " to float"), bytes, peer, || {
            precise::$dequantize(&scales, &y, black_box(&mut back))
        });
    };
}

fn main() {
    let mut rng = fastrand::Rng::with_seed(1);
    let x = Vec::from_iter((0..FLOATS).map(|_| 8.0 * rng.f32() - 4.0));
    println!("{FLOATS} floats on one thread, counting the bytes that are read and written");
    elements!(x, Bf16, "bf16", "bfloat16");
    elements!(x, F8e4m3fn, "f8e4m3fn", "float8_e4m3fn");
    elements!(x, F8e5m2, "f8e5m2", "float8_e5m2");
    blocks!(x, 8, "f8e4m3fn", "float8_e4m3fn", mx_quantize_f8e4m3fn, mx_dequantize_f8e4m3fn);
    blocks!(x, 6, "f6e2m3fn", "float6_e2m3fn", mx_quantize_f6e2m3fn, mx_dequantize_f6e2m3fn);
    blocks!(x, 4, "f4e2m1fn", "float4_e2m1fn", mx_quantize_f4e2m1fn, mx_dequantize_f4e2m1fn);
}
