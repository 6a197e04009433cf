//! A logged verdict holds only for what it was made on, and a record takes only whole sweeps of the present code.

use crate::{Sandbox, assert_has};

const VERIFY: &str = "verify --spec mine.toml --only user/mine --target generic --backend llvm --report logs";
const RECORD: &str = "record --spec mine.toml --record record.tsv logs";

fn project() -> Sandbox {
    let entry =
        |name: &str| format!("[builtin.{name}]\nsignature = '(x: f32, y: f32) -> f32'\nreference = 'x'\nbody = 'x'\n");
    Sandbox::with("mine.toml", entry("first") + &entry("second"))
}

#[test]
fn a_pass_is_not_replayed_after_a_change() {
    let changes = [
        ("body = 'x'", "body = 'y'"),
        ("reference = 'x'", "reference = 'y'"),
        (
            "(x: f32, y: f32) -> f32'\nreference = 'x'\nbody = 'x'",
            "(y: f32, x: f32) -> f32'\nreference = 'x'\nbody = 'y'",
        ),
    ];
    for (old, new) in changes {
        let sandbox = project();
        sandbox.run(0, VERIFY);
        sandbox.edit("mine.toml", old, new).run(1, VERIFY);
    }
    let sandbox = project();
    sandbox.edit("mine.toml", "body = 'x'", "body = 'if x == x { x } else { f32::NAN }'").run(0, VERIFY);
    sandbox.edit("mine.toml", "body", "keeps_nans = true\nbody").run(1, VERIFY);
}

#[test]
fn a_template_is_part_of_the_code() {
    let (sandbox, verify) = (project(), format!("{VERIFY} --templates layout"));
    let standard = std::fs::read_to_string(crate::checkout().join("generator/templates/unit.ll.tera")).unwrap();
    sandbox.write("layout/unit.ll.tera", &standard).run(0, &verify);
    let record = format!("{RECORD} --templates layout");
    sandbox.run(0, &record);
    sandbox.edit(
        "layout/unit.ll.tera",
        "\n{{ line }}",
        "\n{{ line | replace(from=\"ret float %x\", to=\"ret float %y\") }}",
    );
    sandbox.run(1, &verify);
    sandbox.run(1, &format!("{verify} --lacking record.tsv"));
    assert_has(&sandbox.run(1, &record), "failed on generic:x86-64 llvm");
    assert_has(&sandbox.write("layout/unit.ll.tera", standard).run(0, &record), "recorded 2 measurements");
}

#[test]
fn an_old_failure_does_not_block_the_fix_and_an_old_pass_is_not_recorded() {
    let sandbox = project();
    sandbox.edit("mine.toml", "body = 'x'", "body = 'y'").run(1, VERIFY);
    sandbox.run(1, RECORD);
    sandbox.edit("mine.toml", "body = 'y'", "body = 'x'").run(0, VERIFY);
    let text = sandbox.run(0, RECORD);
    assert_eq!(text, "left out the logs of earlier code of first(f32, f32)\nrecorded 2 measurements in record.tsv\n");

    sandbox.write("mine.toml", sandbox.read("mine.toml").replace("body = 'x'", "body = '-x'"));
    assert_has(&sandbox.run(1, RECORD), "changed after the logs were written");
}

/// Each shard has the whole sweep of one builtin.
#[test]
fn a_missing_shard_is_refused() {
    let sandbox = project();
    sandbox.run(0, &format!("{VERIFY} --shard 1/2"));
    assert_has(&sandbox.run(1, RECORD), "nothing was recorded: shard 2/2 has 0 of its 1 pieces");
    // The plan that is left unfinished does not block the next.
    sandbox.write("mine.toml", sandbox.read("mine.toml") + "ulp = 1\n");
    for shard in ["1/2", "2/2"] {
        sandbox.run(0, &format!("{VERIFY} --shard {shard}"));
    }
    // With a bound, the second has a form of its own in the `rounded` tier. Two measurements share a row.
    assert_has(&sandbox.run(0, RECORD), "recorded 4 measurements");
    assert_eq!(sandbox.read("record.tsv").lines().skip(1).count(), 3);
}
