//! The inputs that other libraries have got wrong.

use crate::{PROJECT, cached, in_checkout, passed, rows, select};
use lanesmith::types::Tier;
use lanesmith_verify::Options;
use lanesmith_verify::backend::{Kind, Widths};
use lanesmith_verify::cases::{self, Listed};
use lanesmith_verify::subject::Subject;
use rug::Float;
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

fn listed() -> Vec<Listed<'static>> {
    cases::read(&PROJECT, &in_checkout("verify/tests/data/cases.tsv")).unwrap()
}

#[test]
fn the_references_give_what_the_table_expects() {
    let listed = listed();
    assert!(listed.len() > rows("cases.tsv").len() && listed.iter().all(|it| !it.expected.is_empty()));
    for case in listed {
        assert_eq!(Listed { tolerance: 0.0, ..case }.disagreement().unwrap(), None);
    }
}

#[test]
fn slow_each_back_end_gets_them_right_in_each_tier() {
    let by_subject = cases::by_subject(&listed());
    let chosen: Vec<_> = by_subject.keys().copied().collect();
    let options = Options { cases: by_subject, tiers: Tier::VARIANTS.to_vec(), ..cached() };
    for (subject, outcomes) in passed(&chosen, options).results {
        let ran = outcomes.iter().filter(|outcome| outcome.cases > 0).count();
        assert!(
            ran >= if subject.entry.contract.team.is_some() { 2 } else { 5 },
            "{} hardly ran",
            subject.instance.label()
        );
    }
}

/// Below -2 it has a zero on either side of each half-integer, where the terms of the reflection formula cancel.
#[test]
fn slow_lgamma_keeps_its_relative_bound_at_each_negative_zero() {
    let height = |x: f64| Float::with_val(200, x).ln_abs_gamma().0;
    let zero = |half: u32| {
        let (pole, middle) = (-f64::from(half.div_ceil(2)), -f64::from(half / 2) - 0.5);
        let (mut above, mut below) = (pole, middle);
        for _ in 0..64 {
            let x = above.midpoint(below);
            *if height(x) > 0 { &mut above } else { &mut below } = x;
        }
        below
    };
    let zeros = Vec::from_iter((4..40).map(zero));
    assert!((zeros[0] + 2.457_024_738).abs() < 1e-9);
    let around = |id| {
        let ty = Subject::new(&PROJECT, id).inputs()[0].scalar;
        let steps = (0..ty.mantissa_bits()).flat_map(|shift| [1 << shift, 3 << shift]).chain([0]);
        let pairs = steps.flat_map(|step| zeros.iter().map(move |&zero| (ty.encode(zero), step)));
        (id, pairs.flat_map(|(zero, step)| [vec![zero - step], vec![zero + step]]).collect())
    };
    let chosen = select(&["lgamma(f32)", "lgamma(f64)", "lgamma_r(f32)", "lgamma_r(f64)"]);
    let mut entries = chosen.iter().map(|&id| PROJECT.catalog.get(id));
    assert!(entries.all(|(entry, instance)| entry.contract.bound.absolute(&instance.bindings).is_none()));
    let cases: BTreeMap<_, Vec<_>> = chosen.iter().copied().map(around).collect();
    let different = Vec::from_iter(cases.values().map(|it| BTreeSet::from_iter(it).len()));
    let report = passed(&chosen, Options { cases, tiers: Tier::VARIANTS.to_vec(), ..cached() });
    assert_eq!(Vec::from_iter(report.results.iter().map(|(_, outcomes)| outcomes[0].cases)), different);
}

/// A short vector is padded for a table's permutation. With one way of padding, LLVM 22 gave lane 1 the entry of lane 0.
#[test]
fn padded_table_reads_are_right_at_each_width() {
    let (tiers, kinds) = (vec![Tier::Fast], vec![Kind::Clc, Kind::Llvm]);
    let report = passed(&select(&["exp2"]), Options { tiers, widths: Widths::All, kinds, ..cached() });
    assert!(report.results.iter().all(|(_, outcomes)| outcomes.iter().all(|outcome| outcome.calls == 6)));
}

#[test]
fn a_complex_quotient_overflows_when_the_nearest_does_and_ignores_the_sign_of_a_nan() {
    let mut project = lanesmith::Project::load(None, &[]).unwrap();
    project.use_abi("ocml").unwrap();
    let chosen = project.catalog.select(&["__ocml_cdiv_f32".into()]).unwrap();
    let inputs: [[u32; 4]; 2] =
        [[0x4183_ebc2, 0x8177_4709, 0x8177_4709, 0x807f_fffe], [0xc020_0000, 0x8000_0000, 0xffc0_0000, 0x7f80_0000]];
    let cases = [(chosen[0], inputs.map(|it| it.map(u64::from).into()).into())].into();
    let variants = vec![project.variant("generic").unwrap()];
    let report =
        lanesmith_verify::verify(&project, &chosen, &Options { cases, variants, ..Default::default() }).unwrap();
    assert!(report.results[0].1.iter().any(|it| it.cases >= 2) && report.failures().next().is_none());
}
