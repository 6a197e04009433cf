//! Each kind of mistake gets its file, line, caret and cause, and exit status 2. One mistake to a snapshot.

use crate::{Sandbox, assert_has};
use insta::assert_snapshot;

const HEAD: &str = "[builtin.mine]\nsignature = \"(x: T) -> T\"\ntypes = [\"f32\"]\n";

fn refuse(sandbox: &Sandbox, options: &str) -> String {
    let text = sandbox.run(2, &format!("generate {options} --out out"));
    assert!(!sandbox.path("out").exists(), "a refusal wrote files");
    text
}

fn spec(text: &str) -> String {
    refuse(Sandbox::new().write("mine.toml", text), "--spec mine.toml --only 'mine*'")
}

fn body(code: &str) -> String {
    spec(&format!("{HEAD}body = '{code}'\n"))
}

fn source(code: &str) -> String {
    refuse(
        Sandbox::new().write("mine.toml", format!("{HEAD}source = \"mine.lane\"\n")).write("mine.lane", code),
        "--spec mine.toml --only mine",
    )
}

fn rows(text: &str) -> String {
    refuse(Sandbox::with_root().write("targets/nvptx/mine.toml", text), "--root . --target nvptx --only clz")
}

macro_rules! snapshots {
    ($($name:ident: $text:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_snapshot!($text);
        }
    )*};
}

snapshots! {
    broken_toml: spec("[builtin.mine\n");
    unknown_key: spec(&format!("{HEAD}boddy = \"x\"\n"));
    unknown_type: spec("[builtin.mine]\nsignature = \"(x: T) -> T\"\ntypes = [\"flaot\"]\nbody = \"x\"\n");
    bad_width: spec(&format!("{HEAD}widths = [1, 5]\nbody = \"x\"\n"));
    no_body: spec(HEAD);
    newer_version: spec("version = 2\n");
    duplicate: spec(&format!("{HEAD}body = \"x\"\n{}name = \"mine\"\nbody = \"x\"\n", HEAD.replace("mine", "other")));
    keyword_for_a_name: spec(&format!("{HEAD}name = \"kernel\"\nbody = \"x\"\n"));
    path_for_a_name: spec(&format!("{HEAD}name = \"../mine\"\nbody = \"x\"\n"));
    missing_source: spec(&format!("{HEAD}source = \"absent.lane\"\n"));
    several_mistakes: spec(&format!("{HEAD}body = \"y\"\n{}body = \"x.abs()\"\n{}", HEAD.replace("mine", "mine2"), HEAD.replace("mine", "mine3")));
    syntax: body("x + * 2");
    unbalanced: body("(x + 1");
    unknown_function: body("epx(x)");
    unknown_variable: body("let size = x; sise");
    unknown_constant: body("x * T::EPSILOM");
    unknown_capability: body("if has(scalf) { x } else { -x }");
    mixed_types: body("x + x as f64");
    wrong_result: body("x as i32");
    literal_out_of_range: body("(x as u8 + 300) as T");
    bare_hex_float: body("x * 0x1p-23");
    recursion: body("mine(x)");
    unbounded_loop: body("let mut y = x; while y > 1.0 { y = y / 2.0; } y");
    immutable: body("let y = x; y = x * x; y");
    partial_operation: body("core::cast::<i32>(x) as T");
    stale_fit: body("x * real!(sqrt(7))");
    signatures_differ: source("fn mine<T>(y: T) -> T {\n    y\n}\n");
    mistake_in_a_helper: source("fn mine<T>(x: T) -> T {\n    twice(x)\n}\n\nfn twice<T>(x: T) -> T {\n    x << 1\n}\n");
    row_for_nothing: rows("[[op.clzz]]\nllvm = \"llvm.ctlz.{type}\"\n");
    row_for_no_variant: rows("[[op.clz]]\nvariants = [\"sm_9\"]\nexpand = \"x\"\n");
    never_flushed_of_nothing: refuse(
        Sandbox::with_root().edit("targets/nvptx/target.toml", "[opencl]", "[never_flushed]\nbuiltins = [\"frexpp\"]\n[opencl]"),
        "--root . --target nvptx --only clz",
    );
    override_of_nothing: spec("[[override.expp]]\nbody = \"x\"\n");
    link_name_of_an_intrinsic: spec("[builtin.mine]\nlink_name = \"llvm.nvvm.barrier0\"\nsignature = \"()\"\nbody = \"()\"\n");
    no_such_optional_spec: refuse(&Sandbox::new(), "--spec std:hip");
    override_for_a_missing_type: spec("[[override.exp]]\ntypes = [\"int\"]\nbody = \"x\"\n");
    override_for_no_target: spec("[[override.exp]]\ntargets = [\"nvtpx\"]\nbody = \"x\"\n");
    overridden_twice: spec("[[override.exp]]\nbody = \"x\"\n[[override.exp]]\ntypes = [\"f32\"]\nbody = \"x\"\n");
    standard_name_taken: spec("[builtin.exp]\nsignature = \"(x: f32) -> f32\"\nbody = \"x\"\n");
    misnamed_template: refuse(Sandbox::new().write("layout/unit.l.tera", ""), "--templates layout");
    broken_template: refuse(Sandbox::new().write("layout/unit.ll.tera", "; {{ header }\n"), "--templates layout");
    unknown_name_in_a_template: refuse(Sandbox::new().write("layout/unit.ll.tera", "; {{ heading }}\n"), "--templates layout --only clz");
    several_unknown_keys: spec(&format!("{HEAD}boddy = \"x\"\nhalf = \"promotd\"\n[builtin.other]\nsignture = \"()\"\n"));
    rounded_without_doubles: spec(&format!("{HEAD}reference = \"x\"\ntiered = true\nrounded = [\"f32\"]\nbody = \"x\"\n"));
    rounded_but_inexact: spec(&format!("{HEAD}reference = \"x\"\nulp = 2\nrounded = [\"f32\"]\nbody = \"x\"\n"));
    estimate_without_rounded: spec(&format!("{HEAD}reference = \"x\"\ntiered = true\nestimate = \"x\"\nbody = \"x\"\n"));
    rounded_with_other_types: spec(&format!("{}reference = \"x\"\nrounded = [\"f32\"]\nbody = \"x as f64\"\n", HEAD.replace("-> T", "-> f64")));
    unknown_scheme: body("poly!(exp(x), x in 0..1, degree = 3, scheme = nativ)");
    unknown_formula: body("x * real!(formula::curve(2))");
    formula_in_a_formula: source("fn mine<T>(x: T) -> T {\n    x * real!(formula::curve(2))\n}\n\nfn curve(a: f64) -> f64 {\n    formula::curve(a)\n}\n");
    only_matches_nothing: refuse(&Sandbox::new(), "--only ilogbb");
}

#[test]
fn two_rows_that_match_equally() {
    let row = "[[op.clz]]\nvariants = [\"sm_90\"]\ntypes = [\"u32\"]\nexpand = \"x\"\n";
    assert_snapshot!(rows(&format!("{row}\n{row}")));
}

#[test]
fn a_missing_row() {
    let sandbox = Sandbox::with_root();
    sandbox.edit("targets/generic/target.toml", "[\"atomics\"", "[\"atomics\", \"work_items\"");
    let text = refuse(&sandbox, "--root . --target generic --only barrier");
    assert_has(&text, "generic:x86-64 has no row for `wait_for_group`");
    assert_snapshot!(text);
}

#[test]
fn a_missing_or_too_old_llvm() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    for tool in ["clang", "llvm-link", "opt", "llc", "ld.lld"].map(|tool| format!("old/{tool}")) {
        sandbox.write(&tool, "#!/bin/sh\necho 14.0.6\n");
        std::fs::set_permissions(sandbox.path(&tool), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let build = |folder| sandbox.run_with("build --target nvptx --only clz -o lib.bc", &[("LANESMITH_LLVM", folder)]);
    let runs = [build("nowhere"), build("old")];
    assert!(runs.iter().all(|ran| ran.status == 2));
    assert_snapshot!(
        runs.map(|ran| ran.text.replace(sandbox.path("").canonicalize().unwrap().to_str().unwrap(), ".")).concat()
    );
}

#[test]
fn what_is_past_a_limit_is_refused_in_a_short_message() {
    let doubling: String =
        (0..40).map(|n| format!("#[inline]\nfn f{n}(x: f32) -> f32 {{ f{0}(x) + f{0}(x + 1.0) }}\n", n + 1)).collect();
    let values = Vec::from_iter(0..140);
    let crowded = |n| {
        format!(
            "{}with = {{ A = {values:?}, B = {values:?} }}\nbody = 'x'\n",
            HEAD.replace("mine", &format!("mine{n}"))
        )
    };
    for (text, cause) in [
        (body(&format!("{}x{}", "(".repeat(5000), ")".repeat(5000))), "may nest 200 levels"),
        (body(&format!("{}x", "-".repeat(9000))), "may nest 200 levels"),
        (body(&"x; ".repeat(20_000)), "10000 tokens at most"),
        (body("let mut y = x; for i in 0..1000000 { y += x; } y"), "must be a constant from 0 to 256"),
        (
            source(&format!("fn mine(x: f32) -> f32 {{ f0(x) }}\n{doubling}fn f40(x: f32) -> f32 {{ x }}")),
            "500000 expressions at most",
        ),
        (
            source(&format!(
                "{}fn mine(x: f32) -> f32 {{ f0(x) }}\nfn f40(x: f32) -> f32 {{ x }}",
                doubling.replace("#[inline]", "")
            )),
            "500000 expressions at most",
        ),
        (
            source(&format!(
                "{}fn mine(x: f32) -> f32 {{ f0(x) }}\nfn f40(x: f32) -> f32 {{ x }}",
                doubling.replace("#[inline]", "#[cold]")
            )),
            "20000000 expressions at most",
        ),
        (body(&format!("let t = x; {}x", "let t = (t, t); ".repeat(60))), "500000 expressions at most"),
        (body("let mut t = real!(1); for i in 0..256 { for j in 0..8 { t = -t; } } x"), "may nest 1000 levels"),
        (body("let j = 0u32; table!(j, j in 0..2048) + x"), "from 2 to 1024"),
        (body("poly!(exp(x), x in 0..1, degree = 41)"), "from 0 to 40"),
        (body(&"q".repeat(100_000)), "unknown name `qqq"),
        (spec(&"#".repeat(5 << 20)), "4 MiB at most"),
        (spec(&String::from_iter((0..300).map(crowded))), "100000 combinations at most"),
    ] {
        assert_has(&text, cause);
        assert!(text.len() < 2000, "{text}");
    }
}

#[test]
fn what_is_as_deep_as_the_limits_allow_fits_the_stack() {
    for (level, depth, functions) in
        [("if unlikely(x > 1.0) { _ } else { x }", 30, 16), ("fabs(_)", 16, 58), ("-_", 190, 5)]
    {
        let nested = |n| (0..depth).fold(format!("f{}(x)", n + 1), |inner, _| level.replace('_', &inner));
        let text = String::from_iter(
            (0..functions).map(|n| format!("#[inline]\nfn f{n}(x: f32) -> f32 {{ {} }}\n", nested(n))),
        );
        let sandbox = Sandbox::with("mine.toml", format!("{HEAD}widths = [1]\nsource = 'mine.lane'\n"));
        sandbox.write(
            "mine.lane",
            format!("{text}fn f{functions}(x: f32) -> f32 {{ x }}\nfn mine(x: f32) -> f32 {{ f0(x) }}"),
        );
        sandbox.run(0, "generate --spec mine.toml --only mine --target generic");
    }
}

#[test]
fn a_mistake_in_a_reference_is_found_by_check() {
    let sandbox = Sandbox::with("mine.toml", format!("{HEAD}reference = \"sqr(x)\"\nbody = \"log(x)\"\n"));
    assert_snapshot!(sandbox.run(2, "check --spec mine.toml --only mine --target generic"));
}
