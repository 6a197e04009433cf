//! The `rounded` tier: its hard cases, and the record of its sweeps.

use crate::{PROJECT, cached, in_checkout, passed, subjects};
use lanesmith::spec::{InstanceId, Request, Shape};
use lanesmith::types::{Scalar, Tier};
use lanesmith_verify::backend::Kind;
use lanesmith_verify::inputs::edges;
use lanesmith_verify::record::Record;
use lanesmith_verify::subject::Subject;
use lanesmith_verify::{Options, fit};
use std::collections::{BTreeMap, BTreeSet};

const FAMILIES: [&str; 2] = ["math", "special"];

fn rounded(families: &[&str]) -> Vec<InstanceId> {
    subjects(families).filter(|it| it.is_rounded(Tier::Rounded)).map(|it| it.id).collect()
}

#[test]
fn each_math_function_has_one_right_result() {
    let mut count = 0;
    for subject in subjects(&["math"]) {
        let label = subject.instance.label();
        if ["half_", "native_"].iter().any(|prefix| label.starts_with(prefix)) {
            assert!(subject.is_reproducible(Tier::Rounded), "{label}");
        } else if subject.inputs()[0].scalar.is_float() {
            assert_eq!(subject.bound(Tier::Rounded), 0.0, "{label}");
            let has_any_nan = subject.instance.results[0].scalar.is_float() && !subject.entry.contract.bound.keeps_nans;
            assert_eq!(subject.is_rounded(Tier::Rounded), has_any_nan, "{label}");
            count += 1;
        }
    }
    assert!(count > 190, "{count}");
}

/// No sample would meet one. Each function of a float gets the hard cases of all, their neighbours, and the edges.
#[test]
fn slow_each_back_end_rounds_the_hard_cases_and_the_halves() {
    let tables = PROJECT.catalog.locks[0].fits.iter().filter(|(key, _)| key.contains("hard cases"));
    let hard =
        BTreeSet::from_iter(tables.flat_map(|(_, fit)| fit.values.iter().step_by(2)).flat_map(|&it| [it, it + 1]));
    let inputs = BTreeSet::from_iter(hard.iter().copied().chain(edges::all(Scalar::F32, &[])));
    let (mut chosen, inputs) = (rounded(&["math"]), Vec::from_iter(inputs.into_iter().map(|it| vec![it])));
    chosen.retain(|&id| Subject::new(&PROJECT, id).inputs().iter().map(|ty| ty.scalar.bits()).sum::<u32>() <= 32);
    let of_floats = chosen.iter().filter(|&&id| Subject::new(&PROJECT, id).inputs() == [Scalar::F32.into()]);
    let cases = of_floats.map(|&id| (id, inputs.clone())).collect();
    let report = passed(&chosen, Options { cases, tiers: vec![Tier::Rounded], ..cached() });
    assert!(hard.len() > 1000 && report.results.iter().flat_map(|it| &it.1).all(|it| it.cases >= inputs.len()));
}

/// These take longer, so each gets only its own, and is interpreted.
#[test]
fn the_special_functions_round_their_hard_cases() {
    let hard_cases = |id| {
        let (instance, fits) = (PROJECT.catalog.get(id).1, &PROJECT.catalog.locks[0].fits);
        let parts = [format!("{}:", instance.params[0]), format!(" {}(x)", instance.name.at(1)), "hard cases".into()];
        let own = fits.iter().filter(|(key, _)| parts.iter().all(|it| key.contains(it)));
        (id, Vec::from_iter(own.flat_map(|(_, fit)| fit.values.iter().step_by(2)).map(|&it| vec![it])))
    };
    let cases = BTreeMap::from_iter(rounded(&["special"]).into_iter().map(hard_cases).filter(|it| !it.1.is_empty()));
    assert_eq!(cases.len(), 12, "all but `rcbrt` have some");
    let variants = ["generic", "nvptx"].map(|it| PROJECT.variant(it).unwrap()).into();
    let (chosen, tiers) = (Vec::from_iter(cases.keys().copied()), vec![Tier::Rounded]);
    passed(&chosen, Options { cases, tiers, variants, kinds: vec![Kind::Interp], ..cached() });
}

#[test]
fn the_recorded_digests_are_the_same_on_each_target() {
    let records =
        ["verify/accuracy.tsv", "verify/accuracy-without-fp64.tsv"].map(|it| Record::read(&in_checkout(it)).unwrap());
    let mut digests: BTreeMap<(&str, Option<&str>), BTreeSet<&str>> = BTreeMap::new();
    for row in records.iter().flat_map(Record::rows).filter(|row| !row.results.is_empty()) {
        let inputs = row.results.split_once(':').map(|it| it.0);
        digests.entry((&row.builtin, inputs)).or_default().insert(&row.results);
    }
    for id in [rounded(&FAMILIES), rounded(&["math:bf16", "special:bf16"])].concat() {
        let subject = Subject::new(&PROJECT, id);
        let is_swept = subject.inputs().iter().map(|ty| ty.scalar.bits()).sum::<u32>() <= 32;
        let label = subject.instance.label();
        assert!(digests.keys().any(|it| it.0 == label && it.1.is_none() == is_swept), "{label} has no digest");
    }
    assert!(digests.values().all(|it| it.len() == 1), "{digests:#?}");
}

#[test]
#[ignore = "sweeps all floats for each function: `make test-full` runs it"]
fn searching_again_finds_the_same_hard_cases() {
    let is_search = |(_, request): &(_, Request)| matches!(request.shape, Shape::HardCases(_));
    for ((lock, key), request) in PROJECT.requests(&rounded(&FAMILIES)).unwrap().into_iter().filter(is_search) {
        assert_eq!(fit::fit_in(&PROJECT, &request).unwrap(), PROJECT.catalog.locks[lock].fits[&key], "{key}");
    }
}
