//! What a release stored opens in each later one. The samples in tests/formats never change: a new version gets a new folder.

use crate::{Sandbox, assert_has};

fn version_1() -> Sandbox {
    Sandbox::copy_of(&["cli/tests/formats/1/."])
}

#[test]
fn a_spec_a_lock_and_a_target_still_generate_and_verify() {
    let sandbox = version_1();
    assert_has(&sandbox.run(0, "fit"), "the lock files are up to date");
    sandbox.run(0, "generate --only 'user/*,hadd,clz' --emit llvm --out out");
    assert_has(&sandbox.read("out/llvm/chip/integer.ll"), "llvm.ctlz.i32");
    assert_has(&sandbox.run(0, "verify --only small_exp,narrow,hadd --backend interp"), "24 passed, 0 failed");
}

#[test]
fn a_tuning_file_still_decides_the_choices() {
    let verify = "verify --spec tuned.toml --only triple --backend interp --target x86-simd";
    assert_has(&version_1().run(0, &format!("{verify}:avx2")), "2 passed, 0 failed");
    assert_has(&version_1().run(1, &format!("{verify}:sse2")), "0 passed, 2 failed");
}

#[test]
fn a_report_still_opens_whole() {
    let sandbox = version_1();
    insta::assert_snapshot!(sandbox.run(1, "report report.json --page page.html"));
    let (stored, page) = (sandbox.read("report.json"), sandbox.read("page.html"));
    let shown = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let [stored, shown] = [&stored, shown].map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
    for (at, row) in stored["results"].as_array().unwrap().iter().enumerate() {
        row.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&shown["results"][at][key], value, "{key}"));
    }
}

#[test]
fn a_log_still_merges_into_a_record() {
    let sandbox = version_1();
    assert_has(&sandbox.run(0, "record logs --record record.tsv"), "recorded 2 measurements");
    let record = sandbox.read("record.tsv");
    assert_has(&record, "small_exp(f16)\tfast\tchip:one");
    assert_has(&record, "small_exp(f16)\tprecise\tchip:one");
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let in_toml = ["spec.toml", "spec.lock", "tuned.tune", "chip/target.toml", "chip/rows.toml", "lanesmith.toml"]
        .map(|it| (it, "version = ", "list --spec tuned.toml"));
    let in_json =
        [("report.json", "report report.json"), ("logs/shard-1-of-1.jsonl", "record logs --record record.tsv")];
    for (file, key, command) in
        in_toml.into_iter().chain(in_json.map(|(file, command)| (file, "\"version\":", command)))
    {
        let text = version_1().edit(file, &format!("{key}1"), &format!("{key}2")).run(2, command);
        assert_has(&text, "has format version 2");
        assert_has(&text, file);
    }
}

#[test]
fn a_damaged_report_is_refused() {
    let sandbox = version_1();
    let text = sandbox.read("report.json");
    for damaged in [&text[..text.len() / 2], "{}", &text.replace("\"failures\":[[0,", "\"failures\":[[9,")] {
        assert_has(&sandbox.write("report.json", damaged).run(2, "report report.json"), "report.json is not a report");
    }
}
