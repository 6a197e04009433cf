//! `verify --cases`.

use crate::{Sandbox, assert_has, lines, spec};

const VERIFY: &str = "verify --cases cases.tsv --target generic --backend interp";
const CLEAN: &str = "\
builtin\targ_types\targs\texpected\ttolerance_ulp
exp\tdouble\t0x1p-53\t0x1.0000000000001p+0\t0
exp\tdouble\t-inf\t0x0p+0\t0
pow\tfloat,float\t0x1.001p+12,0x1p+1\t0x1.002p+24\t0
sqrt\tfloat2\t0x1p+2 0x1.2p+3\t0x1p+1 0x1.8p+1\t0
";

#[test]
fn a_table_as_people_save_it_gives_what_a_clean_one_does() {
    let saved = "\u{feff}# From a bug \"report\r\n\r\nnote\tbuiltin\targ_types\targs\r\n\
                 a\texp\tf64\t1.1102230246251565e-16\r\n\t\t\t\r\n  # indented\r\n\texp \tf64\t-Infinity\r\n\
                 \tpow\t\"f32, f32\"\t\"4097, 2\"\r\n\tsqrt\tf32x2\t4  9.0";
    let [clean, saved] =
        [CLEAN, saved].map(|text| Sandbox::with("cases.tsv", text).run(0, &format!("{VERIFY} --no-cache")));
    assert_eq!(clean, saved);
    for (row, inputs) in [(" exp(f64)", "2 listed"), (" pow(f32, f32)", "1 listed"), (" sqrt(f32)", "2 listed")] {
        assert_has(lines(&clean, row)[0], inputs);
    }
    assert!(!clean.contains("exp(f32)"));
}

#[test]
fn only_narrows_the_table_and_says_so() {
    let sandbox = Sandbox::with("cases.tsv", CLEAN);
    let text = sandbox.run(0, &format!("{VERIFY} --only exp,log"));
    assert!(text.contains("exp(f64)") && !text.contains("pow(") && !text.contains("log("));
    assert_has(&text, "not run: 3 of the listed inputs: --only leaves their builtins out");
    assert_has(
        &sandbox.run(2, &format!("{VERIFY} --only log")),
        "--only matches none of the builtins that --cases lists",
    );
}

#[test]
fn a_listed_input_finds_a_fault_and_the_record_does_not_count_it() {
    let sandbox = spec("(x: f64) -> f64", "x", "domain = 'x > 0'", "if to_bits(x) % 1000003 == 17 { 0.0 } else { x }");
    let verify = format!("{VERIFY} --spec mine.toml");
    sandbox.write("cases.tsv", "mine\tdouble\t1\n").run(0, &format!("{verify} --report logs"));
    assert_has(&sandbox.run(0, "record logs --spec mine.toml --record record.tsv"), "recorded 0 measurements");
    let text = sandbox.write("cases.tsv", "mine\tdouble\t0x11p-1074\n").run(1, &verify);
    assert_has(&text, "mine(0x1.1p-1070) gave 0x0p+0");
    assert_has(lines(&text, "    repeat:")[0], "--cases cases.tsv");
    assert_has(&sandbox.write("cases.tsv", "mine\tdouble\t-1\n").run(1, &verify), "nothing was judged");
}

#[test]
fn what_was_saved_runs_the_listed_inputs() {
    let (sandbox, verify) = (Sandbox::with("cases.tsv", CLEAN), VERIFY.replace("interp", "llvm --only sqrt"));
    sandbox.run(0, &format!("{verify} --save code"));
    assert_has(&sandbox.run(0, &format!("{verify} --load code")), "2 listed");
}

#[test]
fn an_expected_result_is_held_to_the_reference_within_its_tolerance() {
    let sandbox = Sandbox::with("cases.tsv", "# one\n\nsqrt\tfloat\t4\t0x1.000002p+1\t1\n");
    sandbox.run(0, VERIFY);
    let text = sandbox.edit("cases.tsv", "\t1\n", "\n").run(1, VERIFY);
    assert_has(&text, "FAILED cases.tsv:3 expects 0x1.000002p+1 of sqrt(0x1p+2), but the reference has 0x1p+1");
}

#[test]
fn a_bad_line_is_named() {
    for (row, cause) in [
        ("exp double 1", "with tabs between them"),
        ("expo\tdouble\t1", "there is no builtin `expo`"),
        ("exp\treal\t1", "`real` is not a type"),
        ("pow\tdouble\t1", "no form of `pow` takes (f64)"),
        ("pow\tdouble,double\t1", "it has 2 types, but 1 arguments"),
        ("exp\tdouble\tone", "`one` is not a value of `f64`"),
        ("pown\tdouble,int\t1,2.5", "`2.5` is not a value of `i32`"),
        ("exp\tdouble4\t1 2", "`1 2` has 2 numbers"),
        ("exp\tdouble\t1\t2,3", "it expects 2 results of 1"),
        ("exp\tdouble\t1\t2\t-1", "`-1` is not a tolerance"),
        ("Builtin\tARGS", "the header lacks the column `arg_types`"),
    ] {
        let text =
            Sandbox::with("cases.tsv", format!("# one\r\n\r\nexp\tf64\t1\r\n# four\r\n{row}\r\n")).run(2, VERIFY);
        assert_has(&text, "cases.tsv:5: ");
        assert_has(&text, cause);
    }
    assert_has(&Sandbox::with("cases.tsv", "# none\n").run(2, VERIFY), "cases.tsv lists no input");
    assert_has(&Sandbox::new().run(2, VERIFY), "cannot read cases.tsv");
}
