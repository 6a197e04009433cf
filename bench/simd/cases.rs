//! Reads the cases that bench/src/guest.rs writes, and finds our functions for them.

use std::io::{self, BufRead, Read};

/// A function on slices. One of a single argument ignores the second.
pub type OnSlices<T> = fn(&[T], &[T], &mut [T]);

pub struct Case<T> {
    pub name: String,
    pub a: Vec<T>,
    pub b: Vec<T>,
    pub out: Vec<T>,
}

pub enum Typed {
    Floats(Case<f32>),
    Doubles(Case<f64>),
}

/// Gives a macro each function with its arguments, and the name that C has for its float form.
macro_rules! with_functions {
    ($macro:ident $arguments:tt) => {
        $macro!($arguments
            exp(a) expf exp2(a) exp2f expm1(a) expm1f log(a) logf log2(a) log2f log1p(a) log1pf
            sin(a) sinf cos(a) cosf tan(a) tanf asin(a) asinf acos(a) acosf atan(a) atanf atan2(a, b) atan2f
            sinh(a) sinhf tanh(a) tanhf asinh(a) asinhf pow(a, b) powf cbrt(a) cbrtf hypot(a, b) hypotf
            erf(a) erff erfc(a) erfcf tgamma(a) tgammaf lgamma(a) lgammaf fmod(a, b) fmodf
        )
    };
}

/// Ours of that name, with the name of each tier.
macro_rules! ours {
    (($name:expr, $T:ty) $($function:ident $args:tt $float:ident)*) => {
        match $name {
            $(stringify!($function) => [
                ("precise", ours!(precise::$function $args) as OnSlices<$T>),
                ("fast", ours!(fast::$function $args)),
            ],)*
            other => panic!("`{other}` is not timed"),
        }
    };
    ($tier:ident::$function:ident($a:ident)) => { |a, _, out| lanesmith_simd::$tier::$function(a, out) };
    ($tier:ident::$function:ident($a:ident, $b:ident)) => { lanesmith_simd::$tier::$function };
}

pub(crate) use {ours, with_functions};

pub fn next() -> io::Result<Option<Typed>> {
    let (mut input, mut line) = (io::stdin().lock(), String::new());
    input.read_line(&mut line)?;
    let [name, ty, length] = Vec::from_iter(line.split_whitespace())[..] else { return Ok(None) };
    let mut bytes = vec![0; 16 * length.parse::<usize>().map_err(io::Error::other)?];
    input.read_exact(&mut bytes)?;
    let values = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
    Ok(Some(match ty {
        "f32" => Typed::Floats(Case::new(name, values.map(|it| it as f32).collect())),
        _ => Typed::Doubles(Case::new(name, values.collect())),
    }))
}

impl<T: Copy + Into<f64>> Case<T> {
    fn new(name: &str, mut a: Vec<T>) -> Self {
        let b = a.split_off(a.len() / 2);
        Self { name: name.into(), out: b.clone(), a, b }
    }

    /// Panics unless the output is near these results. That catches a wrong symbol; `verify` judges accuracy.
    pub fn check(&self, results: &[T]) {
        let is_near = |(&a, &b): (&T, &T)| (a.into() - b.into()).abs() <= 1e-3 * a.into().abs();
        assert!(self.out.iter().zip(results).all(is_near), "the libraries do not compute the same {}", self.name);
    }
}
