//! Reads floats, and writes the results of each `rounded` function that libdevice has too. `--names` lists those.

use std::io::{Read, Result, Write, stdin, stdout};

type OnSlices = fn(&[f32], &mut [f32]);

macro_rules! functions {
    ($($name:ident)*) => { &[$((stringify!($name), lanesmith_simd::rounded::$name::<f32>)),*] };
}

const FUNCTIONS: &[(&str, OnSlices)] = functions! {
    acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 floor i0 i1
    j0 j1 lgamma log log10 log1p log2 logb normcdf normcdfinv rcbrt rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma
    trunc y0 y1
};

fn main() -> Result<()> {
    if std::env::args().any(|it| it == "--names") {
        return FUNCTIONS.iter().try_for_each(|(name, _)| writeln!(stdout(), "{name}"));
    }
    let mut bytes = Vec::new();
    stdin().read_to_end(&mut bytes)?;
    let x = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
    let mut y = x.clone();
    FUNCTIONS.iter().try_for_each(|(_, function)| {
        function(&x, &mut y);
        stdout().write_all(&Vec::from_iter(y.iter().flat_map(|it| it.to_ne_bytes())))
    })
}
