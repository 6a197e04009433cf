//! The special functions where a sample would hardly look: next to their zeros, and at large orders.

use crate::{PROJECT, cached, passed, select};
use lanesmith::types::{Scalar, Tier};
use lanesmith_verify::backend::Kind;
use lanesmith_verify::{Options, eval::evaluate, subject::Subject};
use rug::Float;

/// The double at which the sign changes in each interval that has such a one.
fn zeros(f: fn(Float) -> Float, intervals: impl Iterator<Item = [f64; 2]>) -> Vec<f64> {
    let is_positive = |x: f64| f(Float::with_val(60, x)) > 0;
    let zero = |[mut low, mut high]: [f64; 2]| {
        let at_low = is_positive(low);
        while low.next_up() < high {
            let middle = low.midpoint(high);
            *if is_positive(middle) == at_low { &mut low } else { &mut high } = middle;
        }
        low
    };
    intervals.filter(|&[low, high]| is_positive(low) != is_positive(high)).map(zero).collect()
}

fn check_around(name: &str, zeros: &[f64]) {
    let around = |id| {
        let ty = Subject::new(&PROJECT, id).inputs()[0].scalar;
        let steps = (0..ty.mantissa_bits() - 2).step_by(3).map(|shift| 1 << shift).chain([0]);
        let pairs = steps.flat_map(|step| zeros.iter().map(move |&zero| (ty.encode(zero), step)));
        (id, pairs.flat_map(|(zero, step)| [vec![zero - step], vec![zero + step]]).collect())
    };
    let chosen = select(&[&format!("{name}(f32)"), &format!("{name}(f64)")]);
    let variants = ["generic", "generic:x86-64-fma", "nvptx"].map(|it| PROJECT.variant(it).unwrap()).into();
    let (cases, tiers) = (chosen.iter().copied().map(around).collect(), vec![Tier::Precise, Tier::Fast]);
    let report = passed(&chosen, Options { cases, tiers, variants, kinds: vec![Kind::Interp], ..cached() });
    assert!(report.results.iter().all(|(_, outcomes)| outcomes.iter().all(|it| it.cases > 8 * zeros.len())));
}

#[test]
fn the_bessel_functions_keep_their_relative_bounds_at_their_zeros() {
    for (name, f) in [("j0", Float::j0 as fn(_) -> _), ("j1", Float::j1), ("y0", Float::y0), ("y1", Float::y1)] {
        let starts = (0..160).map(|at| 0.5 + 2.0 * f64::from(at)).chain((18..90).map(|at| 1.4_f64.powi(at).round()));
        let zeros = zeros(f, starts.map(|start| [start, start + 2.0]));
        assert!(zeros.len() > 130, "{name}");
        check_around(name, &zeros);
    }
}

#[test]
fn digamma_keeps_its_relative_bound_at_its_zeros() {
    let poles = (0..80).map(f64::from).chain((14..90).map(|at| 1.4_f64.powi(at).round()));
    let zeros = zeros(Float::digamma, poles.map(|pole| [-pole - 0.98, -pole - 0.25]).chain([[1.0, 2.0]]));
    assert!(zeros.len() > 150);
    check_around("digamma", &zeros);
}

#[test]
fn large_orders_are_right_or_nan() {
    let variants = vec![PROJECT.variant("generic").unwrap()];
    let options = Options { variants, kinds: vec![Kind::Llvm], ..cached() };
    let run = |call: &str| evaluate(&PROJECT, call, &options).unwrap().runs.swap_remove(0);
    for call in ["jn(1000, 900.0)", "jn(1000, 1100.0f)", "jn(-999, 4000.0)", "yn(1000, 900.0)", "yn(777, 5000.0f)"] {
        assert!(run(call).passes, "{call}");
    }
    let value = |call| Scalar::F64.decode(run(call).results[0]);
    assert_eq!([value("jn(2000000000, 3.0)"), value("yn(2000000000, 3.0)")], [0.0, f64::NEG_INFINITY]);
    assert!(value("jn(2000000000, 1e10)").is_nan());
}
