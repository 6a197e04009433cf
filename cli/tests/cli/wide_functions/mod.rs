//! The elementary functions in wide arithmetic and the type `ScaledDoubleDouble`, interpreted and held to MPFR.

mod rows;
mod scaled;

use crate::{Sandbox, checkout};
use lanesmith::{Project, types::Tier};
use lanesmith_verify::backend::{Backend, Engine, Program};
use lanesmith_verify::{Options, subject::Subject};
use rug::{Float, float::Constant};

/// With a fused multiply-add, with instructions for exponents, without either, and with estimates.
const VARIANTS: [(&str, Tier); 6] = [
    ("x86-simd:avx2", Tier::Precise),
    ("x86-simd:avx2", Tier::Rounded),
    ("x86-simd:avx512", Tier::Precise),
    ("generic", Tier::Precise),
    ("generic", Tier::Fast),
    ("nvptx", Tier::Precise),
];
/// Holds the sum of any two doubles.
const EXACT: u32 = 2200;
const PRECISION: u32 = 160;

/// (high + low)·2ᵏ.
type Words = [f64; 3];

fn exactly(x: f64) -> Float {
    Float::with_val(EXACT, x)
}

fn value([high, low, k]: Words) -> Float {
    if high.is_normal() || low != 0.0 { (exactly(high) + low) << k as i32 } else { exactly(high) }
}

fn pair(x: &Float) -> Words {
    [x.to_f64(), (x.clone() - x.to_f64()).to_f64(), 0.0]
}

fn scaled(x: &Float) -> Words {
    let Some(exponent) = Float::with_val(53, x).get_exp() else {
        return [x.to_f64(), 0.0, if x.is_zero() { f64::NEG_INFINITY } else { f64::INFINITY }];
    };
    let [high, low, _] = pair(&(x.clone() >> (exponent - 1)));
    [high, low, f64::from(exponent - 1)]
}

/// A body on the tuples `a` and `b`, which gives three words, and the arguments to run it on.
struct Probe {
    body: String,
    cases: Vec<[Words; 2]>,
}

/// For each probe, the name of each back end with its results.
fn run(probes: &[Probe]) -> Vec<Vec<(String, Vec<Words>)>> {
    let entry = |(at, Probe { body, .. }): (usize, &Probe)| {
        format!(
            "[builtin.probe{at}]\ntiered = true\nulp = 1\nreference = '(a0, a1, a2)'\n\
             signature = '(a0: f64, a1: f64, a2: f64, b0: f64, b1: f64, b2: f64) -> (f64, f64, f64)'\n\
             body = 'let (a, b) = ((a0, a1, a2), (b0, b1, b2)); {body}'\n"
        )
    };
    let sandbox = Sandbox::with("mine.toml", String::from_iter(probes.iter().enumerate().map(entry)));
    let project = Project::load(Some(&checkout()), &[sandbox.path("mine.toml")]).unwrap();
    let subject = |at| Subject::new(&project, project.catalog.select(&[format!("probe{at}")]).unwrap()[0]);
    let subjects = Vec::from_iter((0..probes.len()).map(subject));
    let programs = VARIANTS.map(|(name, tier)| {
        let variant = project.variant(name).unwrap();
        let backend = Backend::new(variant, Engine::Interpreter(variant.languages().next()), tier);
        let options = Options { tiers: vec![tier], ..Options::default() };
        Program::new(&project, backend, &subjects, &options).unwrap_or_else(|error| panic!("{error}"))
    });
    let results = |(Probe { cases, .. }, subject): (&Probe, &Subject)| {
        let inputs = Vec::from_iter((0..6).map(|at| cases.iter().map(|it| it[at / 3][at % 3].to_bits()).collect()));
        let of_program = |program: &Program| {
            let columns = program.run(program.calls_of(subject.id).next().unwrap(), &inputs).unwrap();
            let words = (0..cases.len()).map(|case| [0, 1, 2].map(|at| f64::from_bits(columns[at][case])));
            (program.backend.to_string(), words.collect())
        };
        programs.iter().map(of_program).collect()
    };
    probes.iter().zip(&subjects).map(results).collect()
}

fn on_scaled(expression: &str) -> String {
    format!(
        "let (a, b) = (a as ScaledDoubleDouble, b as ScaledDoubleDouble); \
         let y = ({expression}) as ScaledDoubleDouble; (y.0, y.1, y.2)"
    )
}

fn reference(name: &str, u: &Float) -> Float {
    let one = || Float::with_val(PRECISION, 1);
    match name {
        "exp" => Float::with_val(PRECISION, u.exp_ref()),
        "expm1" => Float::with_val(PRECISION, u.exp_m1_ref()),
        "ln" => Float::with_val(PRECISION, u.ln_ref()),
        "ln1p" => Float::with_val(PRECISION, u.ln_1p_ref()),
        "sin" => Float::with_val(PRECISION, u.sin_ref()),
        "cos" => Float::with_val(PRECISION, u.cos_ref()),
        "sinpi" => Float::with_val(PRECISION, u.sin_pi_ref()),
        "cospi" => Float::with_val(PRECISION, u.cos_pi_ref()),
        "atan" => Float::with_val(PRECISION, u.atan_ref()),
        "erf" => Float::with_val(PRECISION, u).erf(),
        "erfcx" if *u < 20 => Float::with_val(PRECISION, u).erfc() * (one() * u * u).exp(),
        "erfcx" => {
            let series = (1..=20).rev().fold(one(), |sum, n| 1 - sum * (f64::from(n) - 0.5) / (one() * u * u));
            series / u / Float::with_val(PRECISION, Constant::Pi).sqrt()
        }
        "lgamma" => Float::with_val(2 * PRECISION, u).ln_abs_gamma().0,
        _ => panic!("there is no reference for `{name}`"),
    }
}
