//! The checked-in data agree with the specs.

use crate::{PROJECT, in_checkout, rows, select, subjects};
use lanesmith::constant::Bindings;
use lanesmith::spec::Shape;
use lanesmith::types::{Language, Scalar, Tier};
use lanesmith_verify::inputs::{Effort, sweeps_32_bits};
use lanesmith_verify::record::{Record, page};
use lanesmith_verify::subject::Subject;
use lanesmith_verify::sweep::exhaustive::cuda_prefilter;
use lanesmith_verify::{fit, primitives};
use strum::VariantArray;

#[test]
fn slow_the_lock_file_answers_the_requests_and_a_sample_of_them_fits_the_same_again() {
    // The primitives and wide functions of embedded specs are not asked for their requests.
    let project = lanesmith::Project::load(Some(&in_checkout("")), &[]).unwrap();
    let requests = project.requests(&project.catalog.everything().unwrap()).unwrap();
    let fits = &project.catalog.locks[0].fits;
    assert!(
        requests.len() == fits.len() && requests.keys().all(|(_, key)| fits.contains_key(key)),
        "run `fit --root .`"
    );
    let fitted = requests.iter().filter(|(_, request)| !matches!(request.shape, Shape::HardCases(_)));
    for ((_, key), request) in fitted.step_by(16) {
        assert_eq!(fit::fit_in(&project, request).unwrap(), fits[key], "{key}");
    }
}

#[test]
#[ignore = "takes minutes: `make test-full` runs it"]
fn fitting_again_gives_the_lock_file() {
    let project = lanesmith::Project::load(Some(&in_checkout("")), &[]).unwrap();
    let fitted = fit::locks(&project, true).unwrap()[0].to_string();
    assert!(
        fitted == std::fs::read_to_string(in_checkout("specs/fits.lock")).unwrap(),
        "delete specs/fits.lock and run `lanesmith fit --root .`"
    );
}

#[test]
fn the_accuracy_page_shows_the_record() {
    let page = page(&PROJECT, &Record::read(&in_checkout("verify/accuracy.tsv")).unwrap()).unwrap();
    let cure = "run `lanesmith record --record verify/accuracy.tsv --page docs/accuracy.md`";
    assert!(page == std::fs::read_to_string(in_checkout("docs/accuracy.md")).unwrap(), "{cure}");
}

#[test]
fn each_builtin_has_a_reference_or_a_probe() {
    for entry in select(&[]).into_iter().map(|id| PROJECT.catalog.get(id).0) {
        let has_probe =
            entry.contract.probe.iter().any(|name| in_checkout(&format!("verify/probes/{}.cl", name.text)).exists());
        assert!(entry.contract.reference.is_some() || has_probe, "{}", entry.key.text);
    }
}

/// `verify --primitives` runs the wrappers. The rows with effects are reached through their builtins, and those for an
/// older LLVM through `verify --abi`.
#[test]
fn slow_each_row_is_used_by_something_that_is_verified() {
    let (project, mut chosen) =
        primitives::wrapped(&lanesmith::Sources { specs: vec!["std:lanes".into()], ..Default::default() }).unwrap();
    let with_effects = "vector work_item sync clock atom sub_group_ballot work_group atomic_load atomic_store \
                        atomic_float_fetch sub_group_collective generic_to_* log1p lane_*";
    chosen.extend(project.catalog.select(&Vec::from_iter(with_effects.split(' ').map(String::from))).unwrap());
    let mut unused = Vec::from_iter(project.targets.iter().flat_map(|target| &target.rows).map(|row| &row.span));
    let variants = project.distinct(project.variants()).into_iter();
    for (variant, language) in variants.flat_map(|it| it.languages().map(move |language| (it, language))) {
        let used = project.library(&chosen, variant, Some(language), &[Tier::Precise]).unwrap().rows_used;
        unused.retain(|row| !used.contains(row));
    }
    for (abi, target) in [("libdevice", "nvptx"), ("ocml", "amdgcn")] {
        let mut project = lanesmith::Project::load(None, &[]).unwrap();
        project.use_abi(abi).unwrap();
        let (chosen, variant) = (project.catalog.select(&[]).unwrap(), project.variant(target).unwrap());
        let used = project.library(&chosen, variant, Some(Language::Llvm), &[Tier::Precise]).unwrap().rows_used;
        unused.retain(|row| !used.contains(row));
    }
    assert!(unused.is_empty(), "{unused:#?}");
}

/// `a + bn`, `a + n`, `bn` or a number, as the specification writes its bounds.
fn opencl_bound(text: &str, bindings: &Bindings) -> Option<f64> {
    let lanes = bindings.lanes().map_or(1.0, f64::from);
    let term = |term: &str| match term.strip_suffix('n') {
        _ if term == "rounded" => Some(0.0),
        Some("") => Some(lanes),
        Some(factor) => Some(factor.parse::<f64>().ok()? * lanes),
        None => term.parse().ok(),
    };
    text.split(" + ").map(term).sum()
}

#[test]
fn no_bound_is_looser_than_opencls() {
    let mut compared = 0;
    for row in rows("opencl-ulp.tsv") {
        for subject in subjects(&[&row[0]]) {
            let column =
                [Scalar::F16, Scalar::F32, Scalar::F64].iter().position(|&ty| ty == subject.instance.results[0].scalar);
            let Some(bound) = column.and_then(|at| opencl_bound(&row[at + 1], &subject.instance.bindings)) else {
                continue;
            };
            assert!(Tier::VARIANTS.iter().all(|&tier| subject.bound(tier) <= bound), "{}", subject.instance.label());
            compared += 1;
        }
    }
    assert!(compared > 250, "{compared}");
}

#[test]
fn a_math_function_is_exact_or_held_to_the_tiers() {
    for subject in subjects(&["math"]) {
        let is_approximate = ["half_", "native_"].iter().any(|prefix| subject.entry.key.text.starts_with(prefix));
        let (precise, fast) = (subject.bound(Tier::Precise), subject.bound(Tier::Fast));
        let is_held = if is_approximate { precise.is_finite() } else { precise <= 1.0 && fast <= 4.0 };
        assert!(is_held, "{}", subject.instance.label());
    }
}

/// Without one, an exhaustive sweep on a GPU would bring each result back for this processor to judge.
#[test]
fn each_function_of_one_float_has_a_prefilter_for_a_gpu() {
    let is_wanted = |it: &Subject| it.inputs() == [Scalar::F32.into()] || it.is_rounded(Tier::Rounded);
    let chosen: Vec<_> = subjects(&[]).filter(|it| sweeps_32_bits(it, Effort::Exhaustive) && is_wanted(it)).collect();
    let lacking: Vec<_> =
        chosen.iter().filter(|it| cuda_prefilter(it).is_none()).map(|it| it.instance.label()).collect();
    assert!(chosen.len() > 150 && lacking.is_empty(), "{lacking:?}");
}
