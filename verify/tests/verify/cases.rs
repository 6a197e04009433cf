//! The inputs that other libraries have got wrong.

use crate::{PROJECT, find_overload, rows, select};
use lanesmith::spec::InstanceId;
use lanesmith::types::{Scalar, Tier};
use lanesmith_verify::backend::{Kind, Widths};
use lanesmith_verify::subject::{Subject, elements};
use lanesmith_verify::{Options, team, verify};
use std::collections::BTreeMap;
use strum::VariantArray;

/// Each row as cases of a subject, with the values that the row expects of each output.
fn cases() -> Vec<(Subject<'static>, Vec<u64>, Vec<String>)> {
    let mut cases = Vec::new();
    for row in rows("cases.tsv") {
        let (id, overload) = find_overload(PROJECT.variant("amdgcn").unwrap(), &row[0], &row[1]);
        let subject = Subject::new(&PROJECT, id);
        for lane in 0..overload.width as usize {
            let own = |list: &str| -> Vec<String> {
                let pick = |value: &str| {
                    value
                        .split(' ')
                        .enumerate()
                        .filter(|(at, _)| overload.width == 1 || *at == lane)
                        .map(|(_, text)| text.to_owned())
                        .collect::<Vec<_>>()
                };
                list.split(',').flat_map(pick).collect()
            };
            // What the row leaves out is an offset and memory, all zeros.
            let (mut arguments, types) =
                (own(&row[2]).into_iter(), subject.inputs().iter().flat_map(|&ty| vec![ty.scalar; elements(ty)]));
            cases.push((
                subject,
                types.map(|ty| arguments.next().map_or(0, |text| ty.read(&text).unwrap())).collect(),
                own(&row[3]),
            ));
        }
    }
    cases
}

#[test]
fn the_references_give_what_the_table_expects() {
    for (subject, case, wanted) in cases() {
        let inputs = lanesmith_verify::inputs::columns(&subject, &[case]);
        let expected = match subject.entry.team {
            Some(_) => vec![team::expected_of_a_pair(&subject, &inputs).unwrap()],
            None => subject.expected(&inputs).unwrap(),
        };
        let outputs = expected
            .iter()
            .zip(subject.outputs())
            .flat_map(|(column, ty)| column[..elements(ty)].iter().map(move |it| (ty.scalar, it)));
        for ((ty, expected), wanted) in outputs.zip(&wanted) {
            let wanted = if ty == Scalar::Bool { u64::from(wanted != "0") } else { ty.read(wanted).unwrap() };
            assert_eq!(expected.bits.map(|bits| ty.show(bits)), Some(ty.show(wanted)), "{}", subject.instance.label());
        }
    }
}

#[test]
fn each_back_end_gets_them_right_in_each_tier() {
    let mut by_subject: BTreeMap<InstanceId, Vec<Vec<u64>>> = BTreeMap::new();
    cases().into_iter().for_each(|(subject, case, _)| by_subject.entry(subject.id).or_default().push(case));
    let chosen: Vec<_> = by_subject.keys().copied().collect();
    let report =
        verify(&PROJECT, &chosen, &Options { cases: by_subject, tiers: Tier::VARIANTS.to_vec(), ..Default::default() })
            .unwrap();
    let failures: Vec<_> =
        report.failures().map(|(_, backend, outcome)| format!("{backend}: {:?}", outcome.failure)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
    for (subject, outcomes) in &report.results {
        assert!(
            outcomes.iter().filter(|outcome| outcome.cases > 0).count()
                >= if subject.entry.team.is_some() { 2 } else { 5 },
            "{} hardly ran",
            subject.instance.label()
        );
    }
}

/// A short vector is padded for a table's permutation. With one way of padding, LLVM 22 gave lane 1 the entry of lane 0.
#[test]
fn padded_table_reads_are_right_at_each_width() {
    let options = Options {
        tiers: vec![Tier::Fast],
        widths: Widths::All,
        kinds: vec![Kind::Clc, Kind::Llvm],
        ..Default::default()
    };
    let report = verify(&PROJECT, &select(&["exp2"]), &options).unwrap();
    assert_eq!(report.failures().count(), 0);
    assert!(report.results.iter().all(|(_, outcomes)| outcomes.iter().all(|outcome| outcome.calls == 6)));
}
