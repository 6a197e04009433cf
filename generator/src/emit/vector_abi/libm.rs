//! The scalar functions that every C library with this ABI has, and that ours must therefore leave alone.

const ISO: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor \
    fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nan nearbyint nextafter pow remainder \
    remquo rint round scalbn sin sinh sqrt tan tanh tgamma trunc";
const GNU: &str = "drem exp10 finite fmaxmag fminmag gamma j0 j1 jn lgamma_r lgammaf_r nextdown nextup roundeven scalb significand sincos y0 y1 yn";

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// C99.
    Iso,
    /// `<math.h>` declares it under `_GNU_SOURCE`. Without that, a program may use the name for itself.
    Gnu,
}

/// `None` if libm lacks the function.
pub fn origin(name: &str) -> Option<Origin> {
    let has = |names: &str| names.split(' ').any(|it| it == name || Some(it) == name.strip_suffix('f'));
    has(ISO).then_some(Origin::Iso).or(has(GNU).then_some(Origin::Gnu))
}
