//! `verify` says ok only for what it has judged: each wrong body here hides from inputs that do not look for it.

use crate::{PROGRAM, assert_has, lines, spec};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const VERIFY: &str = "verify --spec mine.toml --only mine --target x86-simd:avx2 --backend interp";

#[track_caller]
fn only_the_right_passes(signature: &str, reference: &str, rest: &str, [right, wrong]: [&str; 2]) -> String {
    spec(signature, reference, rest, right).run(0, VERIFY);
    spec(signature, reference, rest, wrong).run(1, VERIFY)
}

/// The number in the column `inputs`.
fn judged(text: &str) -> usize {
    let words = Vec::from_iter(lines(text, " mine")[0].split_whitespace());
    words[words.iter().position(|it| ["sampled", "(all)"].contains(it)).unwrap() - 1].parse().unwrap()
}

#[test]
fn inputs_are_drawn_from_the_domain() {
    let (floats, weather) = ("(t: f32, p: f32) -> f32", "t >= 250 && t <= 330 && p >= 80000 && p <= 110000");
    for domain in [weather, "abs(t * t + p * p - 1e6) < 0.5 && t > 700.1 && p > 0", "t > 1234.5 && t < p && p < 1234.6"]
    {
        let text = only_the_right_passes(floats, "t * p", &format!("domain = '{domain}'"), ["t * p", "t + p"]);
        assert!(judged(&text) > 1000, "{text}");
    }
    let corner = "if t == 330.0 && p == 80000.0 { 0.0 } else { t * p }";
    only_the_right_passes(floats, "t * p", &format!("domain = '{weather}'"), ["t * p", corner]);
    only_the_right_passes(floats, &format!("if {weather} {{ t * p }} else {{ unspecified }}"), "", ["t * p", "t + p"]);
    only_the_right_passes("(a: u64, b: u64) -> u64", "a", "domain = 'a + b == 123456789012'", ["a", "b"]);
}

#[test]
fn slow_too_few_judged_inputs_fail_unless_they_are_all() {
    let of = |ty: &str, domain: &str| spec(&format!("(x: {ty}) -> {ty}"), "x", &format!("domain = '{domain}'"), "x");
    for ty in ["f16", "f32", "f64", "i8", "i64"] {
        assert_has(&of(ty, "x > 2 && x < 1").run(1, VERIFY), "no input is in its domain");
    }
    assert_has(&of("u32", "wrap(x * 2654435761) < 3").run(1, VERIFY), "inputs were found in its domain");
    assert_has(&of("i32", "x > 2000 && x < 2011").run(0, VERIFY), " 10 (all)");
    assert_has(&of("f16", "x >= 1 && x < 2").run(0, VERIFY), " 1024 (all)");

    let empty = of("f32", "x > 2 && x < 1");
    let sweep = "verify --spec mine.toml --only mine --target generic --backend llvm --effort exhaustive";
    assert_has(&empty.run(1, &format!("{sweep} --report logs")), "no input is in its domain");
    assert_has(&empty.run(1, "record --spec mine.toml --record record.tsv logs"), "nothing was recorded");
}

#[test]
fn both_sides_of_each_comparison_are_tried() {
    let choice = |test: &str| format!("if {test} {{ 1 }} else {{ 0 }}");
    let small = "domain = 'abs(a) < 10000 && abs(b) < 10000 && abs(c) < 10000'";
    for (params, rest, right, wrong) in [
        ("a: f32", "", "a > 10000", "a >= 10000"),
        ("a: f64", "", "a > 10000", "a >= 10000"),
        ("a: u64", "", "a > 10000", "a >= 10000"),
        ("a: i32, b: i32, c: i32", small, "a * b + 7 * c > 12345677", "a * b + 7 * c >= 12345677"),
        ("a: f64, b: f64", "", "a > 777 && b > 12345 && b < 12346", "a >= 777 && b > 12345 && b < 12346"),
        // The body lacks the reference's comparison, and then has one that the reference lacks.
        ("a: i64, b: i64", "", "a > 5 && (a != 98765 || b != -4321)", "a > 5"),
        ("a: f32, b: f32", "", "a > 5", "a > 5 && (a - b != 4321.25 || b < 9000)"),
        ("a: i32, b: i32", "", "a > 5", "a > 5 && (a + b != 1234567 || b < 70000 || b > 70010)"),
        ("a: f64, b: f64", "", "a > 5", "a > 5 && (a + b != 180 || b < 100 || b > 101)"),
    ] {
        only_the_right_passes(&format!("({params}) -> i32"), &choice(right), rest, [&choice(right), &choice(wrong)]);
    }
    only_the_right_passes(
        "(x: f32) -> f32",
        "min(x, 54321)",
        "",
        ["fmin(x, 54321.0)", "if x == 54321.0 { 0.0 } else { fmin(x, 54321.0) }"],
    );
    let by_thousands = ["floor((x as f64) / 1000.0) as f32", "floor(x * 0.001)"];
    only_the_right_passes("(x: f32) -> f32", "floor(x / 1000)", "domain = 'x > 0 && x < 1e6'", by_thousands);
}

#[test]
fn roots_and_poles_are_found() {
    let (bounds, textbook) =
        ("ulp = 32\ndomain = 'abs(a) < 80 && abs(b) < 80'", "fmax(a, b) + log1p(exp(-fabs(a - b)))");
    spec("(a: f32, b: f32) -> f32", "ln(exp(a) + exp(b))", bounds, textbook).run(1, VERIFY);
    let (near, wide) = ("ulp = 4000\ndomain = 'x > 1 && x < 1000'", "let y = x as f64;");
    for (reference, right, wrong) in [
        ("x * x - 200001", "(y * y - 200001.0) as f32", "x * x - 200001.0"),
        ("1 / (x * x - 200001)", "(1.0 / (y * y - 200001.0)) as f32", "1.0 / (x * x - 200001.0)"),
        ("abs(x * x - 200001)", "fabs(y * y - 200001.0) as f32", "fabs(x * x - 200001.0)"),
    ] {
        only_the_right_passes("(x: f32) -> f32", reference, near, [&format!("{wide} {right}"), wrong]);
    }
}

/// Nothing compares or cancels, so only the growing error leads there.
#[test]
fn the_worst_case_is_searched_around() {
    let bump = "let d = x * 0.001 - 7.7; x * (1.0 + 1e-15 / (d * d + 1e-12))";
    spec("(x: f64) -> f64", "x", "ulp = 1e11\ndomain = 'x > 1 && x < 1e6'", bump).run(1, VERIFY);
}

#[test]
fn a_rare_arm_is_searched_for_and_one_that_is_not_reached_is_listed() {
    let pair = "(x: f64, y: f64) -> f64";
    let needle = "if unlikely(fabs(x - 1234.5678) < 0.001 && y * y > 77.0 && y * y < 77.1) { y } else { x }";
    assert_has(&spec(pair, "x", "", needle).run(1, VERIFY), " 2/2 ");

    // The inner arms are computed, but never selected.
    let dead = spec(pair, "x", "", "\nif x > 2.0 && x < 1.0 {\n    if y > 0.0 { y } else { 3.0 }\n} else { x }");
    let text = dead.run(0, VERIFY);
    let listed = ["not reached: mine.toml:6:1 (f64): the first arm", "not reached: mine.toml:7:5 (f64): both arms"];
    assert_eq!(lines(&text, "not reached"), listed);
    let text = dead.edit("mine.toml", "    if y", "    // unreached: it is\n    // dead.\n    if y").run(0, VERIFY);
    assert_has(&text, "both arms (it is dead.)");
    let strict = format!("{VERIFY} --require-reached");
    assert_eq!(lines(&dead.run(1, &strict), "FAILED").len(), 1);
    dead.edit("mine.toml", "if x > 2.0", "// unreached: no x is both.\nif x > 2.0").run(0, &strict);

    let table = spec(
        "(n: u32) -> u32",
        "pow(floor(n / 1e7), 2)",
        "domain = 'n < 1e9'",
        "let j = n / 10000000; table!(j * j, j in 0..128)",
    );
    table.run(0, "fit --spec mine.toml");
    assert_has(&table.run(0, VERIFY), "entries 100 to 127 of 128");
}

#[test]
fn a_function_of_one_integer_is_swept_whole() {
    // No search inverts the product. Its one input is in the first shard.
    let planted = |right: &str| {
        format!("if (x as u32) * 2654435761 == {} {{ 77 }} else {{ {right} }}", 0x4d98_0123u32.wrapping_mul(2654435761))
    };
    let sweep =
        "verify --spec mine.toml --only mine --target x86-simd:avx2 --backend llvm --effort exhaustive --shard 1/64";
    for (signature, reference, rest, right) in [
        ("(x: u32) -> u32", "floor(x / 10)", "", "x / 10"),
        ("(x: u32) -> u32", "floor(sqrt(x))", "", "sqrt(x as f64) as u32"),
        ("(x: u32) -> u32", "let h = wrap(x * 2246822519); h ^ h >> 15", "", "let h = x * 2246822519; h ^ h >> 15"),
        ("(x: i32) -> f32", "x", "", "x as f32"),
        ("(x: i32) -> f32", "x / 3", "ulp = 2", "x as f32 / 3.0"),
    ] {
        assert_has(&spec(signature, reference, rest, right).run(0, sweep), " 67108864 sampled");
        let text = spec(signature, reference, rest, &planted(right)).run(1, sweep);
        assert_has(&text, &format!("mine({}) gave ", 0x4d98_0123));
        assert_has(&text, " 1 WRONG");
    }
    let few = spec("(x: i32) -> i32", "x", "domain = 'x >= -5 && x < 1000000'", "x");
    assert_has(&few.run(0, sweep), " 16384 sampled");
}

#[test]
fn a_wrong_input_is_told_once_and_the_report_agrees() {
    let sandbox = spec("(x: f32) -> f32", "x", "domain = 'x > 0'", "if x == 0.1 { 0.2 } else { x }");
    let text = sandbox
        .run(1, "verify --spec mine.toml --only mine --target generic,nvptx --backend interp,llvm --report logs");
    let told = "FAILED mine(f32) on generic:x86-64 interp, interp before lowering, llvm; nvptx:sm_90 interp, interp before \
                lowering: mine(0x1.99999ap-4) gave 0x1.99999ap-3, not 0x1.99999ap-4: 13421773.000 ULP off, and the bound is 0\n    \
                in decimal: mine(0.1) gave 0.2, not 0.1\n";
    let stored = sandbox.run(1, "report logs/report.json");
    for text in [&text, &stored] {
        assert_has(text, told);
        assert_has(text, " 2/2      1 WRONG");
        assert_eq!(
            (lines(text, "FAILED").len(), text.lines().last()),
            (1, Some("0 passed, 5 failed; back ends skipped: 0"))
        );
    }
    assert_has(&stored, "1 WRONG  x > 0");
    assert_eq!(judged(&text), judged(&stored));
}

#[test]
fn a_slow_reference_or_loop_shows_progress_and_can_be_interrupted() {
    let slow = "sum(vector!(sum(vector!(erfc(abs(x) % 30 + i + j), i in 0..100)), j in 0..100))";
    let count = "let mut n = 0 as u32; #[bound(16777216)] while n < 16777216 { n = n + 1; } (n + x) as f32";
    let endless = format!("let mut y = 0.0 as f32; #[bound(16777216)] while y >= 0.0 {{ y = y + {{ {count} }}; }} y");
    for (sandbox, stage) in [
        (spec("(x: u32) -> f32", slow, "", "0.0"), "its reference"),
        (spec("(x: u32) -> f32", "0", "", &endless), "its code"),
    ] {
        let mut child = sandbox.command(PROGRAM).args(VERIFY.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
        let mut told = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let line = told.find(|line| line.contains(stage)).unwrap();
        assert_has(&line, "still running: 0 of 1 done; mine(u32) for ");
        sandbox.tool(sandbox.command("bash"), &format!("-c 'kill -INT {}'", child.id()));
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }
}
