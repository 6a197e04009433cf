//! `wide` picks its instructions when it is compiled, so this library is built apart, for x86-64-v3.

use std::slice::{from_raw_parts, from_raw_parts_mut};
use wide::{f32x8, f64x4};

/// # Safety
/// `buffers` holds the addresses of two inputs and an output, each of `length` elements.
#[inline(always)]
unsafe fn map<T: Copy, const N: usize>(buffers: *const *mut T, length: usize, f: impl Fn([T; N], [T; N]) -> [T; N]) {
    // SAFETY: passed on to the caller.
    let (a, b, out) = unsafe {
        let input = |at| from_raw_parts(*buffers.add(at), length).as_chunks().0;
        (input(0), input(1), from_raw_parts_mut(*buffers.add(2), length).as_chunks_mut().0)
    };
    out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out = f(a, b));
}

macro_rules! export {
    ($symbol:expr, $T:ty, $f:expr) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn function(buffers: *const *mut $T, length: usize) {
                // SAFETY: the benchmark passes three such buffers.
                unsafe { map(buffers, length, $f) }
            }
        };
    };
}

macro_rules! of_std {
    ($($name:ident: |$a:ident, $b:pat_param| $call:expr;)*) => {$(
        export!(concat!("std_", stringify!($name), "_f32"), f32, |[$a], [$b]| [$call]);
        export!(concat!("std_", stringify!($name), "_f64"), f64, |[$a], [$b]| [$call]);
    )*};
}

macro_rules! of_wide {
    ($($name:ident: |$a:ident, $b:pat_param| $call:expr;)*) => {$(
        of_wide!($name, f32, f32x8, |$a, $b| $call);
        of_wide!($name, f64, f64x4, |$a, $b| $call);
    )*};
    ($name:ident, $T:ty, $V:ty, |$a:ident, $b:pat_param| $call:expr) => {
        export!(concat!("wide_", stringify!($name), "_", stringify!($T)), $T, |a, b| {
            let ($a, $b) = (<$V>::new(a), <$V>::new(b));
            $call.to_array()
        });
    };
}

of_std! {
    exp: |x, _| x.exp();
    exp2: |x, _| x.exp2();
    expm1: |x, _| x.exp_m1();
    log: |x, _| x.ln();
    log2: |x, _| x.log2();
    log1p: |x, _| x.ln_1p();
    sin: |x, _| x.sin();
    cos: |x, _| x.cos();
    tan: |x, _| x.tan();
    asin: |x, _| x.asin();
    acos: |x, _| x.acos();
    atan: |x, _| x.atan();
    atan2: |y, x| y.atan2(x);
    sinh: |x, _| x.sinh();
    tanh: |x, _| x.tanh();
    asinh: |x, _| x.asinh();
    pow: |x, y| x.powf(y);
    cbrt: |x, _| x.cbrt();
    hypot: |x, y| x.hypot(y);
    fmod: |x, y| x % y;
}

macro_rules! of_glibc {
    ($($name:ident $float:ident;)*) => {$(
        unsafe extern "C" {
            safe fn $name(x: f64) -> f64;
            safe fn $float(x: f32) -> f32;
        }
        export!(concat!("glibc_", stringify!($name), "_f32"), f32, |[x], _| [$float(x)]);
        export!(concat!("glibc_", stringify!($name), "_f64"), f64, |[x], _| [$name(x)]);
    )*};
}

of_glibc! {
    erf erff;
    erfc erfcf;
    tgamma tgammaf;
    lgamma lgammaf;
}

of_wide! {
    exp: |x, _| x.exp();
    exp2: |x, _| x.exp2();
    expm1: |x, _| x.exp_m1();
    log: |x, _| x.ln();
    log2: |x, _| x.log2();
    log1p: |x, _| x.ln_1p();
    sin: |x, _| x.sin();
    cos: |x, _| x.cos();
    tan: |x, _| x.tan();
    asin: |x, _| x.asin();
    acos: |x, _| x.acos();
    atan: |x, _| x.atan();
    atan2: |y, x| y.atan2(x);
    sinh: |x, _| x.sinh();
    tanh: |x, _| x.tanh();
    pow: |x, y| x.powf_simd(y);
    cbrt: |x, _| x.cbrt();
}

#[cfg(feature = "core-math")]
mod correctly_rounded {
    use super::*;

    macro_rules! of_core_math {
        ($f:tt: $($name:ident $float:ident),*) => {$(
            of_core_math!($f, concat!("core_math_", stringify!($name), "_f32"), f32, core_math::$float);
            of_core_math!($f, concat!("core_math_", stringify!($name), "_f64"), f64, core_math::$name);
        )*};
        (unary, $symbol:expr, $T:ty, $f:path) => { export!($symbol, $T, |[x], _| [$f(x)]); };
        (binary, $symbol:expr, $T:ty, $f:path) => { export!($symbol, $T, |[x], [y]| [$f(x, y)]); };
        (two_results, $symbol:expr, $T:ty, $f:path) => {
            const _: () = {
                #[unsafe(export_name = $symbol)]
                unsafe extern "C" fn function(buffers: *const *mut $T, length: usize) {
                    // SAFETY: for such a function, the benchmark passes a second output after the three buffers.
                    let buffer = |at| unsafe { from_raw_parts_mut(*buffers.add(at), length) };
                    let [x, first, second] = [0, 2, 3].map(buffer);
                    x.iter().zip(first).zip(second).for_each(|((&x, first), second)| (*first, *second) = $f(x));
                }
            };
        };
    }

    of_core_math! {
        unary: exp expf, exp2 exp2f, exp10 exp10f, expm1 expm1f, log logf, log2 log2f, log10 log10f, log1p log1pf,
        sinh sinhf, cosh coshf, tanh tanhf, asinh asinhf, acosh acoshf, atanh atanhf, cbrt cbrtf, rsqrt rsqrtf,
        erf erff, erfc erfcf, tgamma tgammaf, lgamma lgammaf, sin sinf, cos cosf, tan tanf, sinpi sinpif, cospi cospif,
        tanpi tanpif, asin asinf, acos acosf, atan atanf, asinpi asinpif, acospi acospif, atanpi atanpif
    }
    of_core_math!(binary: pow powf, hypot hypotf, atan2 atan2f, atan2pi atan2pif);
    of_core_math!(two_results: sincos sincosf);
}
