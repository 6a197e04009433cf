//! `verify` measures the stages of a correctly rounded builtin.

use crate::{Sandbox, assert_has, lines, spec};

const VERIFY: &str = "verify --spec mine.toml --only mine --tier rounded --target generic --backend interp";

/// x², with an estimate that is off by 2^-`off` and claims 2^-`claimed`.
fn square(off: u32, claimed: u32, accurate: &str) -> Sandbox {
    let estimate =
        format!("let y = (x as DoubleDouble) * x; (y + x * x * pow2(-{off}), x * x * pow2(-{claimed}), 1.0)");
    let keys = "types = ['f64']\ndomain = 'x >= 0.125 && x <= 8'\ntiered = true\nrounded = ['f64']";
    spec("(x: T) -> T", "x * x", &format!("{keys}\nestimate = '{estimate}'\naccurate = '{accurate}'"), "x * x")
}

fn stage_row(text: &str) -> Vec<&str> {
    lines(text, " mine(f64)")[1].split_whitespace().collect()
}

#[test]
fn an_estimate_may_use_half_of_its_bound_and_no_more() {
    let sandbox = square(72, 70, "x * x");
    let text = sandbox.run(0, &format!("{VERIFY} --report out"));
    assert_eq!(stage_row(&text)[1], "0.250");
    assert_eq!(stage_row(&sandbox.run(0, "report out/report.json")), stage_row(&text));

    // It is within its bound, so that each result is right.
    let sandbox = square(70, 70, "x * x");
    let text = sandbox.edit("mine.toml", "pow2(-70), 1.0", "pow2(-70) * 1.25, 1.0").run(1, VERIFY);
    assert_eq!(stage_row(&text)[1], "0.800");
    let failure = lines(&text, "FAILED mine(f64)")[0];
    assert_has(failure, ": mine(0x1");
    assert_has(failure, ") gave an estimate that is 2^-");
    assert_has(failure, " off, which is more than half of its bound 0x1");
}

#[test]
fn an_estimate_that_claims_to_be_exact_must_be() {
    let sandbox = square(90, 90, "x * x");
    assert_has(&sandbox.edit("mine.toml", "x * x * pow2(-90), 1.0", "0.0, 1.0").run(1, VERIFY), "FAILED mine(f64)");
    let text =
        sandbox.edit("mine.toml", "y + x * x * pow2(-90)", "y").run(0, &VERIFY.replace("generic", "x86-simd:avx2"));
    assert_eq!(stage_row(&text)[1], "0.0e0");
}

#[test]
fn an_accurate_stage_must_have_160_bits() {
    // Exact ties are left alone, so no result is wrong.
    let off_by = |bits| {
        let sandbox = square(80, 70, &format!("x * x * x + x * x * x * pow2(-{bits})"));
        sandbox.edit("mine.toml", "reference = 'x * x'", "reference = 'x * x * x'").edit(
            "mine.toml",
            "'''x * x",
            "'''x * x * x",
        );
        sandbox.edit("mine.toml", "domain = 'x >= 0.125 && x <= 8'", "domain = 'x > 1.1 && x < 1.11'");
        sandbox.edit("mine.toml", "(x as DoubleDouble) * x", "(x as DoubleDouble) * x * x");
        sandbox
    };
    assert_has(&off_by(161).run(0, VERIFY), " 2^-161.0 ");
    assert_has(
        &off_by(159).run(1, VERIFY),
        "gave a relative error of 2^-159.0 in its accurate stage, and the bound is 2^-160",
    );
}

#[test]
fn the_hard_cases_show_a_poor_cold_path_in_the_results() {
    let keys = "types = ['f64']\ntiered = true\nrounded = ['f64']\ndomain = 'x > 1.1 && x < 1.9'";
    let sandbox =
        spec("(x: T) -> T", "x * x * x", &format!("{keys}\naccurate = 'x * x * x + x * pow2(-76)'"), "x * x * x");
    let text = sandbox.run(1, &VERIFY.replace("interp", "llvm"));
    assert_has(lines(&text, "FAILED mine(f64)")[0], "0.500 ULP off, and the bound is 0");
}

#[test]
fn the_share_of_the_cold_path_follows_the_bound() {
    let share = |claimed| {
        let text = square(90, claimed, "x * x").run(0, VERIFY);
        let [.., cold, "of", all] = stage_row(&text)[..] else { panic!("{text}") };
        cold.parse::<f64>().unwrap() / all.parse::<f64>().unwrap()
    };
    // An error of 2⁻⁵⁸ is 1/64 to 1/32 of a ULP, to either side.
    assert!((0.03..0.0625).contains(&share(58)) && share(80) == 0.0);
}
