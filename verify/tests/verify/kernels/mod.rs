//! Fused kernels, held to MPFR and a scalar model over random shapes.

mod model;
mod opencl;

use lanesmith::kernel::Reduction::{self, All, Any, Max, Min, Sum};
use lanesmith::target::Device;
use lanesmith::types::Scalar::{self, *};
use lanesmith_runner::fused::{Array, Compiler, Request};
use lanesmith_runner::host;
use model::{Case, Model};
use rayon::prelude::*;
use rug::Float;
use strum::VariantArray;

const CASES: usize = 60;

fn exact(
    body: &'static str,
    inputs: &'static [(&str, Scalar)],
    value: Scalar,
    element: fn(&[Float], &[usize]) -> Float,
) -> Model {
    Model { body, inputs, rank: 0, value, element, ulp: 0.0, reduction: None }
}

fn reduced(reduction: Reduction, inputs: &'static [(&str, Scalar); 1]) -> Model {
    Model { reduction: Some(reduction), ..exact("a", inputs, inputs[0].1, |x, _| x[0].clone()) }
}

fn truth(holds: bool) -> Float {
    Float::with_val(2, u8::from(holds))
}

fn clamp(x: Float, least: &Float, greatest: &Float) -> Float {
    x.max(least).min(greatest)
}

fn models() -> Vec<Model> {
    let select = exact("if c { a } else { exp(b) }", &[("c", Bool), ("a", F32), ("b", F32)], F32, |x, _| {
        if x[0].is_zero() { x[2].clone().exp() } else { x[1].clone() }
    });
    let score = exact("clamp(exp(a) * b, 0, 4)", &[("a", F32), ("b", F32)], F32, |x, _| {
        clamp(x[0].clone().exp() * &x[1], &Float::new(2), &Float::with_val(2, 4))
    });
    let place = exact("100 * index(0) + index(1)", &[], I64, |_, at| Float::with_val(64, 100 * at[0] + at[1]));
    let weighted = exact("a as i64 * index(0)", &[("a", I8)], I64, |x, at| x[0].clone() * at[0]);
    vec![
        Model { ulp: 1.0, ..select },
        Model { ulp: 2.0, reduction: Some(Sum), ..score },
        Model { ulp: 1.0, ..exact("sin(a)", &[("a", F64)], F64, |x, _| x[0].clone().sin()) },
        exact("a + b", &[("a", F16), ("b", F16)], F16, |x, _| x[0].clone() + &x[1]),
        exact("a < b", &[("a", U16), ("b", U16)], Bool, |x, _| truth(x[0] < x[1])),
        exact("clamp(a, min(b, c), max(b, c))", &[("a", U8), ("b", U8), ("c", U8)], U8, |x, _| {
            clamp(x[0].clone(), &x[1].clone().min(&x[2]), &x[1].clone().max(&x[2]))
        }),
        Model { rank: 2, ..place },
        Model { rank: 1, reduction: Some(Sum), ..weighted },
        Model { reduction: Some(Any), ..exact("a > 3.875", &[("a", F64)], Bool, |x, _| truth(x[0] > 3.875)) },
        reduced(Sum, &[("a", F64)]),
        reduced(Sum, &[("a", F16)]),
        reduced(Sum, &[("a", U64)]),
        reduced(Sum, &[("a", Bool)]),
        reduced(Min, &[("a", F32)]),
        reduced(Max, &[("a", F64)]),
        reduced(Max, &[("a", F16)]),
        reduced(Min, &[("a", I16)]),
        reduced(Max, &[("a", U32)]),
        reduced(Min, &[("a", I64)]),
        reduced(All, &[("a", I32)]),
        reduced(All, &[("a", U8)]),
    ]
}

fn request<'a>(model: &Model, case: &'a Case) -> Request<'a> {
    let named = model.inputs.iter().zip(&case.arrays);
    let request = named
        .fold(Request::new(model.body).shape(&case.shape), |request, ((name, _), array)| request.array(name, array));
    model.reduction.into_iter().fold(request, |request, reduction| request.reduce(reduction, case.axis))
}

fn cases(model: &Model) -> Vec<Case> {
    let mut rng = fastrand::Rng::with_seed(
        model.body.len() as u64 + Scalar::VARIANTS.iter().take_while(|&&it| it != model.value).count() as u64 * 100,
    );
    (0..CASES).map(|number| model.case(number, &mut rng)).collect()
}

/// All are compiled before any runs, so that one machine can fill the cache for another.
fn agree(device: Device, target: Option<&str>, models: &[Model]) {
    let mut compiler = Compiler::default();
    (compiler.device, compiler.target) = (device, target.map(String::from));
    let kernels: Vec<_> =
        models.par_iter().map(|model| compiler.compile(&request(model, &cases(model)[0])).unwrap()).collect();
    models.par_iter().zip(kernels).for_each(|(model, kernel)| {
        cases(model).iter().for_each(|case| model.check(case, kernel.run(&request(model, case))));
    });
}

#[test]
fn on_this_processor() {
    agree(Device::Host, None, &models());
}

#[test]
fn on_each_narrower_instruction_set() {
    let some = Vec::from_iter(models().into_iter().skip(1).step_by(4));
    for target in
        ["generic", "x86-simd:avx2"].into_iter().filter(|it| host::check(crate::PROJECT.variant(it).unwrap()).is_ok())
    {
        agree(Device::Host, Some(target), &some);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu() {
    agree(Device::Cuda, None, &models());
}

#[test]
fn a_sum_is_the_same_on_any_number_of_threads() {
    let mut rng = fastrand::Rng::with_seed(3);
    let values = Vec::from_iter((0..3_000_000).map(|_| (rng.f64() - 0.5) * f64::from(rng.i32(0..60)).exp2()));
    let array = Array::new(&[500_000, 6], &values).unwrap();
    for axis in [None, Some(0)] {
        let request = Request::new("a").array("a", &array).reduce(Sum, axis);
        let kernel = Compiler::default().compile(&request).unwrap();
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| kernel.run(&request).unwrap())
        };
        assert!([2, 3, 16].into_iter().all(|threads| on(threads) == on(1)));
    }
}
