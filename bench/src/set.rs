//! The functions that are timed, and their inputs.

use crate::ratios::COMMON;
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith::types::Scalar;
use std::fmt;

pub const TYPES: [Scalar; 2] = [Scalar::F32, Scalar::F64];

pub struct Function {
    pub name: &'static str,
    pub arguments: &'static [Spread],
}

/// The ordinary values of an argument.
pub enum Spread {
    Even(f64, f64),
    /// e to the power of a number up to this size.
    Powers(f64),
}

impl Spread {
    pub fn draw(&self, rng: &mut fastrand::Rng) -> f64 {
        match *self {
            Even(least, most) => least + (most - least) * rng.f64(),
            Powers(most) => (most * (2.0 * rng.f64() - 1.0)).exp(),
        }
    }
}

/// A function in one type.
#[derive(Clone, Copy)]
pub struct Signature {
    pub function: &'static Function,
    pub ty: Scalar,
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.function.name, self.ty)
    }
}

use Spread::{Even, Powers};

pub const fn function(name: &'static str, arguments: &'static [Spread]) -> Function {
    Function { name, arguments }
}

static SET: [Function; 24] = [
    function("exp", &[Even(-50.0, 50.0)]),
    function("exp2", &[Even(-50.0, 50.0)]),
    function("expm1", &[Even(-10.0, 10.0)]),
    function("log", &[Powers(50.0)]),
    function("log2", &[Powers(50.0)]),
    function("log1p", &[Even(-0.9, 10.0)]),
    function("sin", &[Even(-50.0, 50.0)]),
    function("cos", &[Even(-50.0, 50.0)]),
    function("tan", &[Even(-50.0, 50.0)]),
    function("asin", &[Even(-1.0, 1.0)]),
    function("acos", &[Even(-1.0, 1.0)]),
    function("atan", &[Even(-10.0, 10.0)]),
    function("atan2", &[Even(-10.0, 10.0), Even(-10.0, 10.0)]),
    function("sinh", &[Even(-10.0, 10.0)]),
    function("tanh", &[Even(-5.0, 5.0)]),
    function("asinh", &[Even(-10.0, 10.0)]),
    function("pow", &[Powers(3.0), Even(-10.0, 10.0)]),
    function("cbrt", &[Even(-1000.0, 1000.0)]),
    function("hypot", &[Even(-100.0, 100.0), Even(-100.0, 100.0)]),
    function("erf", &[Even(-4.0, 4.0)]),
    function("erfc", &[Even(-3.0, 8.0)]),
    function("tgamma", &[Even(0.1, 30.0)]),
    function("lgamma", &[Even(0.1, 30.0)]),
    function("fmod", &[Even(-1000.0, 1000.0), Even(1.0, 10.0)]),
];

/// The other functions that the `rounded` tier rounds.
static MORE_ROUNDED: [Function; 17] = [
    function("exp10", &[Even(-20.0, 20.0)]),
    function("log10", &[Powers(50.0)]),
    function("cosh", &[Even(-10.0, 10.0)]),
    function("acosh", &[Even(1.0, 100.0)]),
    function("atanh", &[Even(-1.0, 1.0)]),
    function("rsqrt", &[Powers(50.0)]),
    function("sinpi", &[Even(-16.0, 16.0)]),
    function("cospi", &[Even(-16.0, 16.0)]),
    function("tanpi", &[Even(-16.0, 16.0)]),
    function("asinpi", &[Even(-1.0, 1.0)]),
    function("acospi", &[Even(-1.0, 1.0)]),
    function("atanpi", &[Even(-10.0, 10.0)]),
    function("powr", &[Powers(3.0), Even(-10.0, 10.0)]),
    function("pown", &[Even(-10.0, 10.0), Even(-10.0, 10.0)]),
    function("rootn", &[Powers(20.0), Even(2.0, 10.0)]),
    function("sincos", ANGLE),
    function("atan2pi", TWO),
];

/// The other math functions, of which only the instructions are counted.
static MORE_COUNTED: [Function; 36] = [
    function("lgamma_r", &[Even(0.1, 30.0)]),
    function("sqrt", POSITIVE),
    function("remainder", &[Even(-1000.0, 1000.0), Even(1.0, 10.0)]),
    function("remquo", &[Even(-1000.0, 1000.0), Even(1.0, 10.0)]),
    function("ldexp", TWO),
    function("frexp", ANGLE),
    function("ilogb", ANGLE),
    function("logb", ANGLE),
    function("modf", ANGLE),
    function("fract", ANGLE),
    function("ceil", ANGLE),
    function("floor", ANGLE),
    function("rint", ANGLE),
    function("round", ANGLE),
    function("trunc", ANGLE),
    function("fdim", TWO),
    function("fmax", TWO),
    function("fmin", TWO),
    function("maxmag", TWO),
    function("minmag", TWO),
    function("nextafter", TWO),
    function("copysign", TWO),
    function("half_cos", ANGLE),
    function("half_sin", ANGLE),
    function("half_tan", ANGLE),
    function("half_exp", ANGLE),
    function("half_exp2", ANGLE),
    function("half_exp10", &[Even(-20.0, 20.0)]),
    function("half_log", POSITIVE),
    function("half_log2", POSITIVE),
    function("half_log10", POSITIVE),
    function("half_recip", POSITIVE),
    function("half_rsqrt", POSITIVE),
    function("half_sqrt", POSITIVE),
    function("half_divide", TWO),
    function("half_powr", &[Powers(3.0), Even(-10.0, 10.0)]),
];

/// The special functions that libdevice has too. The second argument of `jn` and `yn` is their order.
static SPECIAL: [Function; 19] = [
    function("erfinv", &[Even(-1.0, 1.0)]),
    function("erfcinv", &[Even(0.0, 2.0)]),
    function("erfcx", &[Even(-3.0, 30.0)]),
    function("normcdf", &[Even(-8.0, 8.0)]),
    function("normcdfinv", &[Even(0.0, 1.0)]),
    function("j0", RADIUS),
    function("j1", RADIUS),
    function("y0", RADIUS),
    function("y1", RADIUS),
    function("jn", &[Even(0.1, 50.0), Even(2.0, 10.0)]),
    function("yn", &[Even(0.1, 50.0), Even(2.0, 10.0)]),
    function("i0", ANGLE),
    function("i1", ANGLE),
    function("rcbrt", &[Even(-1000.0, 1000.0)]),
    function("rhypot", TWO),
    function("norm3d", THREE),
    function("rnorm3d", THREE),
    function("norm4d", FOUR),
    function("rnorm4d", FOUR),
];

const RADIUS: &[Spread] = &[Even(0.0, 50.0)];
const THREE: &[Spread] = &[const { Even(-10.0, 10.0) }; 3];
const FOUR: &[Spread] = &[const { Even(-10.0, 10.0) }; 4];
const ANGLE: &[Spread] = &[Even(-50.0, 50.0)];
const POSITIVE: &[Spread] = &[Powers(50.0)];
const TWO: &[Spread] = &[Even(-10.0, 10.0), Even(-10.0, 10.0)];

pub fn counted(names: &[String]) -> Result<Vec<&'static Function>> {
    among(SET.iter().chain(&MORE_ROUNDED).chain(&MORE_COUNTED).collect(), names)
}

/// All, if there are no names.
pub fn chosen(names: &[String]) -> Result<Vec<&'static Function>> {
    among(SET.iter().collect(), names)
}

/// The common ones, if there are no names.
pub fn common(names: &[String]) -> Result<Vec<&'static Function>> {
    chosen(&if names.is_empty() { COMMON.map(String::from).into() } else { names.to_vec() })
}

pub fn rounded(names: &[String]) -> Result<Vec<&'static Function>> {
    among(SET.iter().filter(|it| it.name != "fmod").chain(&MORE_ROUNDED).collect(), names)
}

/// Those of them that CUDA has, with one result and no integer.
pub fn rounded_in_cuda(names: &[String]) -> Result<Vec<&'static Function>> {
    let lacking = ["tanpi", "asinpi", "acospi", "atanpi", "atan2pi", "powr", "pown", "rootn", "sincos"];
    among(rounded(&[])?.into_iter().filter(|it| !lacking.contains(&it.name)).collect(), names)
}

/// Their forms in floats and in doubles.
pub fn signatures(functions: &[&'static Function]) -> Vec<Signature> {
    functions.iter().flat_map(|&function| TYPES.map(|ty| Signature { function, ty })).collect()
}

pub fn special(names: &[String]) -> Result<Vec<&'static Function>> {
    among(SPECIAL.iter().collect(), names)
}

fn among(all: Vec<&'static Function>, names: &[String]) -> Result<Vec<&'static Function>> {
    let find = |name: &String| {
        all.iter().copied().find(|it| it.name == name).with_context(|| format!("`{name}` is not timed"))
    };
    if names.is_empty() { Ok(all) } else { names.iter().map(find).collect() }
}

/// Their float and double forms.
pub fn instances(project: &Project, functions: &[&Function]) -> Result<Vec<InstanceId>> {
    let labels = functions.iter().flat_map(|it| TYPES.map(|ty| format!("{}(*{ty}*", it.name)));
    Ok(project.catalog.select(&Vec::from_iter(labels))?)
}

pub fn select(project: &Project, signatures: &[Signature]) -> Result<Vec<InstanceId>> {
    let labels = signatures.iter().map(|it| format!("{}({}*", it.function.name, it.ty));
    Ok(project.catalog.select(&Vec::from_iter(labels))?)
}

impl Function {
    /// As its second argument.
    pub fn takes_integer(&self) -> bool {
        matches!(self.name, "pown" | "rootn")
    }

    pub fn takes_order(&self) -> bool {
        matches!(self.name, "jn" | "yn")
    }

    /// Two columns, of which a function of one argument ignores the second. A share of the first is special or huge.
    pub fn inputs(&self, ty: Scalar, length: usize, special_share: f64) -> [Vec<f64>; 2] {
        let huge = if ty == Scalar::F32 { 1e30 } else { 1e300 };
        let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, huge, -huge];
        let mut rng = fastrand::Rng::with_seed(1);
        [(0, special_share), (self.arguments.len() - 1, 0.0)].map(|(argument, share)| {
            let draw = |_| match rng.f64() < share {
                true => special[rng.usize(..special.len())],
                false => self.arguments[argument].draw(&mut rng),
            };
            (0..length).map(draw).collect()
        })
    }
}

/// The values as they lie in an array.
pub fn packed(ty: Scalar, values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|&it| ty.encode(it).to_le_bytes().into_iter().take(ty.bits() as usize / 8)).collect()
}

/// Whether two arrays could be the results of one function. This catches a wrong symbol; `verify` judges accuracy.
pub fn agree(function: &Function, ty: Scalar, ours: &[u8], theirs: &[u8]) -> bool {
    let value = |bytes: &[u8]| ty.decode(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    let size = ty.bits() as usize / 8;
    let mut pairs = ours.chunks(size).map(value).zip(theirs.chunks(size).map(value));
    // Next to a zero of a Bessel function, the peers' errors are absolute.
    let floor = if matches!(function.name, "j0" | "j1" | "jn" | "y0" | "y1" | "yn") { 1e-5 } else { 0.0 };
    pairs.all(|(a, b)| (a - b).abs() <= 1e-3 * a.abs() + floor)
}
