//! The slice functions of `lanesmith-simd` agree with MPFR, whatever the values and the length.

#![no_main]

use lanesmith::Project;
use lanesmith::types::{Scalar, Tier};
use lanesmith_simd::{fast, precise, rounded};
use lanesmith_verify::subject::{Column, Subject};
use std::sync::LazyLock;

const LONGEST: usize = 40;

struct Function {
    subject: Subject<'static>,
    tier: Tier,
    run: fn(&[Column]) -> Column,
}

static PROJECT: LazyLock<Project> = LazyLock::new(|| Project::load(None, &[]).unwrap());

fn subject(name: &str, ty: Scalar) -> Subject<'static> {
    let forms = PROJECT.catalog.builtins[name].iter().map(|&id| Subject::new(&PROJECT, id));
    forms.rev().find(|it| it.inputs()[0] == ty.into()).unwrap()
}

macro_rules! function {
    ($name:ident $tier:ident $Tier:ident $float:ident $Float:ident $($at:literal)+) => {
        Function {
            subject: subject(stringify!($name), Scalar::$Float),
            tier: Tier::$Tier,
            run: |columns| {
                let mut results = vec![<$float>::NAN; columns[0].len()];
                $tier::$name($(&Vec::from_iter(columns[$at].iter().map(|&bits| $float::from_bits(bits as _))),)+ &mut results);
                results.into_iter().map(|it| it.to_bits().into()).collect()
            },
        }
    };
    ($name:ident $($at:literal)+) => {
        [
            function!($name precise Precise f32 F32 $($at)+),
            function!($name precise Precise f64 F64 $($at)+),
            function!($name fast Fast f32 F32 $($at)+),
            function!($name fast Fast f64 F64 $($at)+),
            function!($name rounded Rounded f32 F32 $($at)+),
        ]
    };
}

macro_rules! functions {
    ($($unary:ident)*; $($binary:ident)*; $($ternary:ident)*) => {
        [$(function!($unary 0),)* $(function!($binary 0 1),)* $(function!($ternary 0 1 2),)*].into_iter().flatten().collect()
    };
}

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    functions!(
        acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp10 exp2 expm1
        floor lgamma log log10 log1p log2 logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc;
        atan2 atan2pi fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder;
        fma
    )
});

libfuzzer_sys::fuzz_target!(|input: (u16, &[u8])| {
    let Function { subject, tier, run } = &FUNCTIONS[usize::from(input.0) % FUNCTIONS.len()];
    let (ty, arity) = (subject.inputs()[0].scalar, subject.inputs().len());
    let element = |bytes: &[u8]| bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let cases = || input.1.chunks_exact(arity * ty.bytes()).take(LONGEST);
    let column = |at: usize| cases().map(|case| element(&case[at * ty.bytes()..][..ty.bytes()])).collect();
    let columns = Vec::from_iter((0..arity).map(column));
    for (case, (got, expected)) in run(&columns).into_iter().zip(&subject.expected(&columns).unwrap()[0]).enumerate() {
        let expected = if subject.is_rounded(*tier) { &expected.exactly(ty) } else { expected };
        let (error, passes) = expected.judge(ty, got, subject.bound(*tier));
        assert!(
            passes,
            "{tier} {} at {} is {}, {error} ULP off",
            subject.instance.label(),
            subject.show(&columns, case),
            ty.show(got)
        );
    }
});
