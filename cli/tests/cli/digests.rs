//! The digests of sampled results in the `rounded` tier, and the comparison of machines by them.

use crate::{Sandbox, assert_has, lines, spec};

const ROUNDED: &str = "verify --tier rounded --backend interp";
const WITH_FMA: &str = "--target x86-simd:avx2";
const WITHOUT: &str = "--target generic:x86-64";

fn digest(text: &str) -> &str {
    text.split_once("ok, digest ").unwrap().1.split_once(['\n', ',']).unwrap().0
}

/// It is within its bound everywhere, but tells the two targets apart.
fn uneven() -> Sandbox {
    let sandbox = spec("(x: f64) -> f64", "x", "ulp = 2\ndomain = 'x > 1 && x < 2'", "x");
    let own =
        "[[override.mine]]\ntargets = ['x86-simd']\nbody = 'if x > 1.5 && x < 1.75 { x + f64::EPSILON } else { x }'\n";
    sandbox.write("mine.toml", sandbox.read("mine.toml") + own);
    sandbox
}

#[test]
fn targets_with_other_code_have_the_same_inputs_and_digest() {
    let run = |options: &str| Sandbox::new().run(0, &format!("{ROUNDED} --only 'exp2(f64)' {options}"));
    let [with, without, reseeded] = [WITH_FMA, WITHOUT, &format!("{WITHOUT} --seed 1")].map(run);
    assert_eq!(digest(&with), digest(&without));
    assert_ne!(digest(&without)[..8], digest(&reseeded)[..8]);
}

#[test]
fn back_ends_that_differ_within_the_bound_fail() {
    let text =
        uneven().run(1, &format!("{ROUNDED} --spec mine.toml --only mine --target generic:x86-64,x86-simd:avx2"));
    let failure = lines(&text, "FAILED mine(f64) on x86-simd:avx2")[0];
    assert_has(failure, ", but 0x1.");
    assert_has(failure, " on generic:x86-64 interp (rounded)");
}

#[test]
fn the_record_refuses_another_digest_of_the_same_inputs() {
    let (sandbox, verify) = (uneven(), format!("{ROUNDED} --spec mine.toml --only mine"));
    let record = |status, logs| sandbox.run(status, &format!("record {logs} --spec mine.toml --record record.tsv"));
    let text = sandbox.run(0, &format!("{verify} {WITHOUT} --report without"));
    sandbox.run(0, &format!("{verify} {WITH_FMA} --report with"));
    sandbox.run(0, &format!("{verify} {WITH_FMA} --seed 1 --report reseeded"));
    assert_has(&record(1, "with without"), "nothing was recorded: at the same inputs, mine(f64) has the digest ");
    record(0, "without reseeded");
    assert_has(&sandbox.read("record.tsv"), digest(&text));
    assert_has(&record(1, "with"), &format!("but {} on generic:x86-64", digest(&text)));
}

#[test]
fn samples_are_judged_on_one_machine_and_only_compared_on_another() {
    let sandbox = uneven();
    let judge = format!("{ROUNDED} --spec mine.toml --only 'mine,rsqrt(f64)' {WITHOUT}");
    let judged = sandbox.run(0, &format!("{judge} --samples 100000 --report judged"));
    let compare = "verify --spec mine.toml --same-as judged/report.json --backend llvm";
    let text = sandbox.run(0, &format!("{compare} {WITHOUT}"));
    assert_has(lines(&text, " rsqrt(f64)")[0], &format!(" 100000  {} ", digest(&judged)));
    assert_has(&text, "compared, not judged: 2 equal, 0 different");
    assert!(!text.contains("passed") && !text.contains(" ok"));

    let text = sandbox.run(1, &format!("{} {WITH_FMA}", compare.replace("llvm", "interp")));
    assert_has(&text, "FAILED mine(f64) on x86-simd:avx2 interp (rounded): its digest is ");
    assert_has(&text, "2 equal, 2 different");

    let text = sandbox.edit("mine.toml", "x < 2", "x < 1.75").run(1, &format!("{compare} {WITHOUT} --only mine"));
    assert_has(&text, "the inputs are not those of the report");
}

#[test]
fn only_samples_that_passed_can_be_compared_with() {
    let sandbox = spec("(x: f64) -> f64", "x", "ulp = 1", "x * 1.5");
    let (judge, compare) =
        (format!("{ROUNDED} --spec mine.toml --only mine {WITHOUT}"), "verify --spec mine.toml --same-as");
    sandbox.run(1, &format!("{judge} --samples 1000 --report failed"));
    assert_has(&sandbox.run(2, &format!("{compare} failed/report.json")), "has no digest of samples that passed");
    sandbox.edit("mine.toml", "x * 1.5", "x").run(0, &format!("{judge} --report quick"));
    assert_has(&sandbox.run(2, &format!("{compare} quick/report.json")), "it is not from a run with --samples");
}
