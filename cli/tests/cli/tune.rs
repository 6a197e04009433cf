//! Free choices, the file that holds them, and `tune`. No test depends on which candidate is the fastest.

use crate::{Sandbox, assert_has, lines, spec};

const PLACE: &str = "--spec mine.toml --only mine --target generic";
const KEYS: &str = "types = ['f32']\ndomain = 'abs(x) <= 1'\ntiered = true\nulp = 1";

fn with_choices(body: &str, line: &str) -> Sandbox {
    let sandbox = spec("(x: T) -> T", "3 * x", KEYS, body);
    let tuning = format!("version = 1\n[target.\"generic:x86-64\".precise]\n\"mine(f32)\" = {{ {line} }}\n");
    sandbox.write("mine.tune", tuning);
    sandbox
}

#[test]
fn a_choice_goes_as_the_file_says_and_otherwise_as_its_first_alternative() {
    let sandbox = with_choices("x * choice!(factor, of = (3, 5))", "factor = 5");
    let verify = |status, tier: &str| sandbox.run(status, &format!("verify {PLACE} --backend interp --tier {tier}"));
    assert_has(&verify(1, "precise"), "FAILED mine(f32)");
    verify(0, "fast");
    std::fs::remove_file(sandbox.path("mine.tune")).unwrap();
    verify(0, "precise");
}

#[test]
fn a_mistake_in_a_choice_or_in_its_file_is_named() {
    let body = "x * choice!(factor, of = (3, 5))";
    for (body, line, message) in [
        (body, "factor = 4", "the tuning file has `factor = 4`, which is not among the alternatives"),
        (body, "registers = 5", "`registers` must be one of [1, 2, 3, 4, 6]"),
        (body, "in_step = true", "`in_step` is a boolean, and needs `registers`"),
        ("x * choice!(factor)", "", "a choice has a name and its alternatives"),
        ("x * choice!(factor, of = (3.0, 5.0))", "", "an alternative is a constant integer or boolean"),
        ("x * choice!(registers, of = (3, 5))", "", "`registers` is a choice that lanesmith makes itself"),
        ("x * choice!(n, of = (3, 5)) * choice!(n, of = (1, 2))", "", "another choice `n`, of other alternatives"),
    ] {
        assert_has(&with_choices(body, line).run(2, &format!("generate {PLACE} --out out")), message);
    }
}

#[test]
fn blocks_of_each_size_give_the_results_of_the_cold_path_too() {
    let body = "if unlikely(x > 0.75) { x + (x + x) } else { prim::min(x, 0.75) * 3.0 }";
    for registers in [3, 6] {
        let sandbox = with_choices(body, &format!("registers = {registers}"));
        sandbox.run(0, &format!("verify {PLACE} --backend rust --tier precise"));
        sandbox.run(0, &format!("generate {PLACE} --emit rust --tier precise --out out"));
        let text = String::from_utf8(crate::contents(&sandbox.path("out")).into_values().flatten().collect()).unwrap();
        assert_has(&text, "_usual");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn tune_keeps_no_body_that_fails_and_forgets_what_was_stored() {
    let body = "if choice!(is_wrong, of = (false, true)) { x } else { x * 3.0 }";
    let sandbox = with_choices(body, "is_wrong = true");
    let text = sandbox.run(0, &format!("tune {PLACE} --tier precise --effort quick"));
    assert_eq!(lines(&text, " mine(f32)")[0].split_whitespace().nth(1), Some("10"), "two bodies in five loops");
    assert!(!sandbox.read("mine.tune").contains("is_wrong"));
    sandbox.run(0, &format!("verify {PLACE} --backend rust --tier precise"));
}

#[test]
fn tune_says_why_it_cannot_start() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(2, "tune"), "there is nothing to tune");
    assert_has(&sandbox.run(2, "tune --only exp --target generic"), "only --root makes the choices of those writable");
    assert_has(&sandbox.run(2, "tune --only exp --target nvptx"), "has no Rust");
}

#[test]
fn a_shortcut_decides_only_what_it_is_sure_of() {
    let keys =
        "types = ['f32', 'f64']\ndomain = 'x >= 1 && x <= 2 && y >= 1 && y <= 2'\ntiered = true\nrounded = ['f32']";
    let verify = "verify --spec mine.toml --only 'mine(f32*' --tier rounded --target generic --backend interp";
    for (doubt, status) in [("x > 1.5", 0), ("x > 1.75", 1)] {
        let shortcut = format!("shortcut = '(if x > 1.5 {{ x }} else {{ x * y }}, {doubt})'");
        let sandbox = spec("(x: T, y: T) -> T", "x * y", &format!("{keys}\n{shortcut}"), "x * y");
        sandbox.run(status, verify);
    }
}
