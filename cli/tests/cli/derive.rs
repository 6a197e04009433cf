//! `derive`: code from a formula alone.

use crate::{Sandbox, assert_has, checkout, contents, lines};
use rayon::prelude::*;

/// With the builtin `mine` in mine.toml. `rest` is more keys of its entry.
fn formula(reference: &str, rest: &str) -> Sandbox {
    let defaults = ["signature = '(x: T) -> T'", "types = ['f32', 'f64']", "ulp = 1"];
    let is_needed = |line: &&str| !rest.contains(line.split(' ').next().unwrap());
    let keys = Vec::from_iter(defaults.into_iter().filter(is_needed)).join("\n");
    Sandbox::with(
        "mine.toml",
        format!("[builtin.mine]\nreference = '{reference}'\nsource = 'mine.lane'\n{keys}\n{rest}\n"),
    )
}

const DERIVE: &str = "derive mine --spec mine.toml";

/// The number that a call gives when it is executed.
fn result(sandbox: &Sandbox, call: &str) -> String {
    let text = sandbox.run(0, &format!("eval '{call}' --spec mine.toml --target generic --backend llvm"));
    let row = text.lines().find(|line| line.contains("generic")).unwrap();
    row.split_whitespace()
        .find(|word| word.contains("0x") || word.contains("inf") || word.contains("nan"))
        .unwrap()
        .into()
}

#[test]
fn slow_each_formula_of_the_set_reaches_one_ulp_in_floats_and_doubles() {
    let spec = std::fs::read_to_string(checkout().join("cli/tests/formulas/formulas.toml")).unwrap();
    let names = Vec::from_iter(lines(&spec, "[builtin.").into_iter().map(|it| &it["[builtin.".len()..it.len() - 1]));
    assert!(names.len() >= 25);
    names.par_iter().with_max_len(1).for_each(|name| {
        let sandbox = Sandbox::with("formulas.toml", &spec);
        let text = sandbox.run(0, &format!("derive {name} --spec formulas.toml"));
        for ty in ["f32", "f64"] {
            let row = Vec::from_iter(lines(&text, &format!(" {name}({ty}) "))[0].split_whitespace());
            assert!(row[1] == "1" && row[2].parse::<f64>().unwrap() <= 1.0 && row.ends_with(&["ok"]), "{text}");
        }
        // The only long numbers are those of the formula, and the edges of regions.
        let code = sandbox.read(&format!("{name}.lane"));
        let is_long = |word: &str| word.matches(char::is_numeric).count() > 12 && !spec.contains(word);
        let is_condition = |line: &str| line.contains("= if ") && line.ends_with('{');
        let statements = code
            .lines()
            .filter(|line| line.trim_start().starts_with("let ") && !line.contains("real!") && !is_condition(line));
        assert!(!statements.flat_map(|it| it.split([' ', '(', ')', ',', ';'])).any(is_long), "{code}");
    });
}

#[test]
fn the_code_is_executed_within_its_bound_in_each_language_and_needs_no_more_fitting() {
    let sandbox = formula("x / (exp(x) - 1) - 1 + x / 2", "");
    let text = sandbox.run(0, DERIVE);
    for part in
        ["It is even.", "removable singularity at 0", "also tried for", "studying the function", "wrote mine.lock"]
    {
        assert_has(&text, part);
    }
    assert_has(&sandbox.run(0, "fit --spec mine.toml"), "up to date");
    sandbox
        .run(0, "verify --spec mine.toml --only mine --target generic,x86-simd:avx2,amdgcn --widths native --seed 7");
    sandbox.run(0, "verify --spec mine.toml --only mine --target c --backend c --tier precise");
    sandbox.run(0, "verify --spec mine.toml --only mine --target x86-simd:avx2 --backend llvm --tier precise --flush");
}

#[test]
fn a_limit_stands_where_the_formula_has_no_value() {
    let sinc = formula("sin(x) / x", "types = ['f32']");
    sinc.run(0, DERIVE);
    assert_eq!(
        ["0.0f", "-0.0f", "INFINITY"].map(|x| result(&sinc, &format!("mine({x})"))),
        ["0x1p+0", "0x1p+0", "0x0p+0"]
    );
    let gelu = formula("x * (1 + erf(x / sqrt(2))) / 2", "types = ['f32']");
    gelu.run(0, DERIVE);
    assert_eq!(["-INFINITY", "-0.0f"].map(|x| result(&gelu, &format!("mine({x})"))), ["-0x0p+0"; 2]);
}

#[test]
fn a_file_that_was_written_or_edited_is_not_replaced_unasked() {
    let sandbox = formula("1 / (1 + exp(-x))", "types = ['f32']");
    sandbox.write("mine.lane", "fn mine<T>(x: T) -> T { this is unfinished");
    let before = contents(&sandbox.path(""));
    assert_has(&sandbox.run(2, DERIVE), "was not written by `derive`");
    assert_eq!(contents(&sandbox.path("")), before);

    sandbox.run(0, &format!("{DERIVE} --force"));
    let derived = sandbox.read("mine.lane");
    sandbox.write("mine.lane", format!("\u{feff}{}", derived.replace('\n', "\r\n")));
    sandbox.run(0, DERIVE);
    assert_eq!(sandbox.read("mine.lane"), derived);

    sandbox.write("mine.lane", derived + "// Reviewed.\n");
    assert_has(&sandbox.run(2, DERIVE), "was edited after `derive` wrote it");
    assert_has(&sandbox.read("mine.lane"), "// Reviewed.");
}

#[test]
fn show_tells_what_is_proved_until_the_file_or_its_contract_changes() {
    let sandbox = formula("1 / tanh(x) - 1 / x", "types = ['f64']");
    sandbox.run(0, DERIVE);
    let show = || sandbox.run(0, "show mine --spec mine.toml --target generic");
    let (shown, derived) = (show(), sandbox.read("mine.lane"));
    assert_has(&shown, "tested: ");
    assert_has(&derived, "bound = pow2(");

    // A search for the worst error of a proved region stays under its bound.
    let line = shown.lines().rfind(|it| it.contains("proved within 0.")).unwrap();
    let words = Vec::from_iter(line.split_whitespace());
    let (end, proved) = (words[words.len() - 5].replace("2^", "exp2"), words[words.len() - 2]);
    let narrowed = format!("ulp = {proved}\ndomain = 'x > 1e-200 && x < {end}'");
    sandbox.edit("mine.toml", "ulp = 1", &narrowed);
    sandbox
        .run(0, "verify --spec mine.toml --only mine --target generic,x86-simd:avx2 --backend interp --tier precise");
    assert_has(&show(), "nothing is proved, since the contract has changed");

    sandbox.edit("mine.toml", &narrowed, "ulp = 1").write("mine.lane", derived + "\n");
    assert_has(&show(), "nothing is proved, since the file was edited");
}

#[test]
fn a_rational_function_serves_where_no_polynomial_reaches_and_is_proved() {
    let sandbox = formula("1 / tanh(x) - 1 / x", "types = ['f32']");
    let text = sandbox.run(0, DERIVE);
    let row = text.lines().find(|it| it.contains("a rational function")).unwrap();
    assert!(row.contains("proved within 0.") && !row.contains("rare"), "{text}");
    assert_has(&sandbox.read("mine.lane"), "rational!(");

    let words = Vec::from_iter(row.split_whitespace());
    sandbox.edit(
        "mine.toml",
        "ulp = 1",
        &format!("ulp = {}\ndomain = 'abs(x) <= {}'", words[words.len() - 2], words[2]),
    );
    sandbox.run(0, "verify --spec mine.toml --only mine --target generic,x86-simd:avx2 --backend llvm --tier precise");
}

#[test]
fn slow_a_function_that_no_builtin_computes_is_covered_to_the_ends_of_its_domain() {
    let cases = [
        ("solve!(w + ln(w) == x, w in 0..inf)", "x == x"),
        ("solve!(1 / tanh(y) - 1 / y == x, y in 1e-60..inf)", "x > 0 && x < 1"),
        ("solve!(m == tanh(m / x), m in 1e-200..1)", "x > 0 && x < 1"),
        ("solve!(ln(y) == x + sin(x), y in 0..inf)", "x > 0 && x < 50"),
        ("series!(pow(-1, k + 1) * exp(k * x) / pow(k, 1.5), k in 1..inf)", "x < -2"),
    ];
    cases.par_iter().for_each(|(reference, domain)| {
        formula(reference, &format!("types = ['f32']\ndomain = '{domain}'")).run(0, DERIVE);
    });
}

#[test]
fn wide_functions_that_stay_calls_do_not_make_the_code_too_large() {
    formula("2 * lgamma(x) - lgamma(2 * x)", "types = ['f64']\ndomain = 'x > 0'").run(0, DERIVE);
}

#[test]
fn the_rounded_tier_is_verified_too() {
    let rounded = "types = ['f64']\ntiered = true\nrounded = ['f64']\nulp = 3\ndomain = 'x > 0 && x < 600'";
    let sandbox = formula("x / (exp(x) - 1)", rounded);
    assert_has(&sandbox.run(1, DERIVE), "the entry's `accurate`");
    sandbox.edit("mine.toml", "tiered", "accurate = 'x / expm1(x)'\ntiered");
    assert_has(&sandbox.run(0, DERIVE), "builtin (rounded)");
}

#[test]
fn a_device_without_doubles_gets_code_too() {
    let sandbox = formula("1 / (1 + exp(-x))", "types = ['f32']\nulp = 4");
    sandbox.run(0, &format!("{DERIVE} --without fp64"));
    sandbox.run(0, "check --spec mine.toml --only mine --without fp64");
}

#[test]
fn each_tier_has_a_design_and_narrow_formats_round_the_floats() {
    let sandbox = formula(
        "p / (1 + exp(-p))",
        "signature = '(p: T) -> T'\ntypes = ['f16', 'f32', 'f8e5m2']\ntiered = true\nulp = 4",
    );
    let text = sandbox.run(0, DERIVE);
    let cost = |start: &str| crate::number_after(lines(&text, start)[0], "cost of").unwrap();
    assert!(cost("mine(f32), fast, within 4 ULP") < cost("mine(f32), precise, within 1 ULP"));
    assert_has(&sandbox.read("mine.lane"), "if tier(fast)");
    assert_has(&text, "65536 (all)");

    let alone = Sandbox::with(
        "mine.toml",
        "[builtin.mine]\nsignature = '(x: half) -> half'\nreference = 'ln(x / (1 - x))'\nulp = 1\nsource = 'in/mine.lane'",
    );
    assert_has(&alone.run(0, DERIVE), "65536 (all)");
}

#[test]
fn slow_a_function_of_two_arguments_is_rewritten_and_widened() {
    let sandbox = formula("ln(exp(x) + exp(y))", "signature = '(x: T, y: T) -> T'\ntypes = ['f32']");
    sandbox.run(0, DERIVE);
    assert_has(&sandbox.read("mine.lane"), "log1p");
    assert_eq!(result(&sandbox, "mine(1e30f, 1.0f)"), "0x1.93e594p+99");
    assert_eq!(result(&sandbox, "mine(-INFINITY, -INFINITY)"), "-inf");

    formula("(x + y) / (1 + x * y)", "signature = '(x: T, y: T) -> T'\ntypes = ['f64']").run(0, DERIVE);
}

#[test]
fn slow_each_form_of_a_cascade_takes_the_arguments_at_which_the_others_cancel() {
    let sandbox = formula("a + t * (b - a)", "signature = '(a: T, b: T, t: T) -> T'\ntypes = ['f64']");
    let text = sandbox.run(1, DERIVE);
    let advice = text.split_once("This `domain` leaves that out:\n").unwrap().1.lines().next().unwrap();
    sandbox.edit("mine.toml", "ulp = 1", &format!("ulp = 1\ndomain = '{advice}'")).run(0, DERIVE);
    assert_eq!(result(&sandbox, "mine(1e300, 0x1p-1000, 1.0)"), "0x1p-1000");
    assert_eq!(result(&sandbox, "mine(1.0, 1.0, 1e300)"), "0x1p+0");
    assert_eq!(result(&sandbox, "mine(1.0, 0x1p+400, -0x1p-400)"), "0x1p-400");

    let sandbox = formula("pow(1 + x, y) - 1", "signature = '(x: T, y: T) -> T'\ntypes = ['f32']\ndomain = 'x > -1'");
    sandbox.run(0, DERIVE);
    assert_eq!(result(&sandbox, "mine(0x1p-100f, 4.0f)"), "0x1p-98");
    assert_eq!(result(&sandbox, "mine(0x1p-100f, -INFINITY)"), "-0x1p+0");
    assert_eq!(result(&sandbox, "mine(0.0f, INFINITY)"), "0x0p+0");
}

#[test]
fn a_builtin_that_hides_a_standard_one_does_not_call_itself() {
    let sandbox = formula("exp(x * x) * erfc(x)", "types = ['f32']");
    sandbox.edit("mine.toml", "builtin.mine", "builtin.erfcx").run(0, "derive erfcx --spec mine.toml");
}

#[test]
fn a_defeat_says_where_and_what_can_be_had_and_writes_nothing() {
    let sandbox = formula("x * j0(x)", "types = ['f64']\ndomain = 'x > 1000 && x < 1e6'");
    let text = sandbox.run(1, DERIVE);
    assert_has(&text, "No design is sure to stay within 1 ULP here");
    assert_eq!(contents(&sandbox.path("")).len(), 1);
    let bound = crate::number_after(&text, "`ulp = ").unwrap();
    sandbox.edit("mine.toml", "ulp = 1", &format!("ulp = {bound}")).run(0, DERIVE);
}

#[test]
fn an_entry_without_its_file_fails_only_what_needs_its_code() {
    let sandbox = formula("x * x", "");
    sandbox.write(
        "mine.toml",
        sandbox.read("mine.toml") + "[builtin.other]\nsignature = '(x: f32) -> f32'\nbody = 'x * real!(pi)'",
    );
    assert_has(&sandbox.run(0, "fit --spec mine.toml"), "f32: pi");
    sandbox.run(0, "check --spec mine.toml --only other --target generic");
    assert_has(&sandbox.run(2, "check --spec mine.toml --only mine --target generic"), "`lanesmith derive mine`");
}

#[test]
fn an_entry_that_it_cannot_take_is_refused_with_the_reason() {
    for (reference, rest, reason) in [
        ("x", "ulp = 0", "needs a bound above half an ULP"),
        ("x", "types = ['i32']", "all of one float type"),
        ("x * K", "with = { K = [1, 2] }\nname = 'mine{K}'", "whose only parameter is `T`"),
        ("from_bits(to_bits(x) + 1)", "", "cannot make code of this"),
        ("sqrt(-1 - x * x)", "", "has no value"),
        (
            "solve!(e * e == x + y, e in 0..9)",
            "signature = '(x: T, y: T) -> T'",
            "fits polynomials only in one argument",
        ),
        (
            "x / y",
            "signature = '(x: T, y: T) -> T'\ndomain = 'x < y && y < x'",
            "no arguments were found in the `domain`",
        ),
    ] {
        assert_has(&formula(reference, rest).run(2, DERIVE), reason);
    }
    assert_has(&formula("x", "").run(2, "derive mime --spec mine.toml"), "`mine`");
    assert_has(
        &formula("x", "").edit("mine.toml", "source = 'mine.lane'", "body = 'x'").run(2, DERIVE),
        "has a `body`",
    );
}
