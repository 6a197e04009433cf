//! The hard cases and the samples that are made from a reference.

use crate::subjects;
use lanesmith::float::pow2;
use lanesmith_verify::inputs::{self, hard, samples};
use lanesmith_verify::subject::Subject;
use std::collections::BTreeSet;

fn subject(label: &str) -> Subject<'static> {
    subjects(&[label]).next().unwrap()
}

/// For each hard case of the first batch: its arguments, its distance from a tie, and its rounded result.
fn found(label: &str) -> Vec<(Vec<f64>, f64, f64)> {
    let subject = subject(label);
    let (cases, ty) = (hard::find(&subject, 0, 0).unwrap(), subject.instance.results[0].scalar);
    assert!(hard::are_needed(&subject), "{label}");
    let expected = subject.expected(&inputs::columns(&subject, &cases)).unwrap().swap_remove(0);
    let one = |(case, expected): (&Vec<u64>, lanesmith_verify::judge::Expected)| {
        let (distance, result) = (hard::distance_from_tie(&subject, case)?, ty.decode(expected.bits?));
        assert!(result.is_infinite() || (0.5 - expected.offset.abs() - distance).abs() < 1e-9, "{label} at {case:x?}");
        Some((case.iter().map(|&bits| ty.decode(bits)).collect(), distance, result))
    };
    cases.iter().zip(expected).filter_map(one).collect()
}

fn count_within(found: &[(Vec<f64>, f64, f64)], bits: i32) -> usize {
    found.iter().filter(|it| it.1 > 0.0 && it.1 < pow2(-bits)).count()
}

#[test]
fn inversion_finds_a_hundred_bits_where_a_function_is_flat_or_has_a_taylor_point() {
    for label in ["exp(f64)", "cos(f64)", "sin(f64)", "tanh(f64)", "acos(f64)", "erf(f64)", "hypot(f64, f64)"] {
        let found = found(label);
        assert!(count_within(&found, 45) >= 10 && count_within(&found, 50) >= 1, "{label}");
    }
}

#[test]
fn the_lattice_search_comes_near_ties_at_inputs_of_everyday_size() {
    for label in ["exp(f64)", "log(f64)", "cbrt(f64)", "tan(f64)", "pow(f64, f64)", "atan2(f64, f64)"] {
        let mut found = found(label);
        found.retain(|it| it.0.iter().all(|x| (0.06..16.0).contains(&x.abs()) && (x.abs() - 1.0).abs() > 0.01));
        assert!(count_within(&found, 20) >= 20 && count_within(&found, 28) >= 3, "{label}");
    }
}

/// The cold path of floats starts at about 2⁻²⁶ ULP.
#[test]
fn some_cases_of_two_floats_are_beyond_a_double() {
    for label in ["pow(f32, f32)", "atan2(f32, f32)", "hypot(f32, f32)", "rootn(f32, i32)"] {
        let found = found(label);
        assert!(count_within(&found, 20) >= 100 && count_within(&found, 27) >= 10, "{label}");
    }
}

#[test]
fn exact_results_exact_ties_and_the_ends_of_the_range_are_found() {
    let ends = [("f64", f64::MIN_POSITIVE, f64::MAX), ("f32", f32::MIN_POSITIVE.into(), f32::MAX.into())];
    for (ty, least_normal, greatest) in ends {
        let [pow, pown, hypot] =
            [format!("pow({ty}, {ty})"), format!("pown({ty}, i32)"), format!("hypot({ty}, {ty})")].map(|it| found(&it));
        for all in [&pow, &pown, &hypot] {
            let count = |distance| all.iter().filter(|it| it.1 == distance && it.2.abs() >= least_normal).count();
            assert!(count(0.0) >= 50 && count(0.5) >= 50, "{ty}");
        }
        for all in [&pow, &pown] {
            assert!(
                all.iter().filter(|it| it.1 == 0.0 && it.2.abs() < least_normal && it.2 != 0.0).count() >= 10,
                "{ty}"
            );
        }
        assert!(pow.iter().any(|it| it.1 == 0.0 && it.0[1].fract() != 0.0), "{ty}");
        assert!(hypot.iter().any(|it| it.2 == greatest) && hypot.iter().any(|it| it.2.is_infinite()), "{ty}");
    }
}

#[test]
fn hard_cases_depend_on_the_batch_and_the_seed_alone() {
    let subject = subject("log(f64)");
    let [first, again, next, other] =
        [(0, 0), (0, 0), (1, 0), (0, 1)].map(|(batch, seed)| hard::find(&subject, batch, seed).unwrap());
    assert_eq!(first, again);
    for others in [next, other] {
        assert!(others.iter().filter(|it| first.contains(it)).count() < others.len() / 4);
    }
}

#[test]
fn nearly_all_samples_differ_and_have_a_result_to_round() {
    for label in ["exp(f64)", "acos(f64)", "tanh(f64)", "pow(f64, f64)", "pow(f32, f32)", "pown(f64, i32)"] {
        let subject = subject(label);
        let cases = samples::draw(&subject, 4800, &mut fastrand::Rng::with_seed(0)).unwrap();
        let expected = subject.expected(&inputs::columns(&subject, &cases)).unwrap();
        let inexact = expected[0].iter().filter(|it| it.offset.abs() > 1e-9).count();
        assert!(inexact > 4400 && BTreeSet::from_iter(cases).len() > 4750, "{label}: {inexact}");
    }
}
