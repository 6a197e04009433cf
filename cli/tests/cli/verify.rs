//! `verify` can fail: each test plants a fault, or takes something away, and sees it noticed.

use crate::{Sandbox, assert_has, checkout, lines};

const EXP: &str = r#"
[builtin.small_exp]
signature = "(x: f32) -> f32"
reference = "exp(x)"
domain    = "abs(x) < 0.25"
ulp       = 2
body      = "poly!(exp(x), x in -0.25..0.25, degree = 6)"
"#;

fn identity(body: &str) -> Sandbox {
    Sandbox::with(
        "mine.toml",
        format!("[builtin.same]\nsignature = \"(x: f32) -> f32\"\nreference = \"x\"\nbody = '{body}'\n"),
    )
}

const SAME: &str = "verify --spec mine.toml --only same --target generic";

#[test]
fn a_wrong_coefficient_is_caught_in_each_language_and_the_failure_repeats() {
    let sandbox = Sandbox::with("mine.toml", EXP);
    sandbox.run(0, "fit --spec mine.toml");
    let verify = "verify --spec mine.toml --only small_exp --target generic --tier precise --seed 5";
    assert_has(&sandbox.run(0, verify), "4 passed, 0 failed");

    let text = sandbox.edit("mine.lock", "\"0x1p+0\", \"0x1p+0\"", "\"0x1p+0\", \"0x1.00002p+0\"").run(1, verify);
    assert_has(&text, "0 passed, 4 failed");
    let repeat = text.lines().rfind(|line| line.contains("repeat: ")).unwrap().split_once("lanesmith ").unwrap().1;
    assert_eq!(lines(&sandbox.run(1, repeat), "FAILED"), lines(&text, "FAILED"));
}

#[test]
fn a_wrong_row_is_caught_in_the_language_that_has_it() {
    let sandbox = Sandbox::with_root();
    sandbox.write("targets/generic/wrong.toml", "[[op.add_sat]]\ntypes = [\"i16\"]\nllvm = \"llvm.uadd.sat.{type}\"\n");
    for only in ["add_sat", "prim_add_sat --primitives"] {
        let text = sandbox.run(1, &format!("verify --root . --target generic --only {only}"));
        assert_eq!(lines(&text, "FAILED").len(), 1, "{text}");
        assert_has(lines(&text, "FAILED")[0], "add_sat(i16, i16) on generic:x86-64 llvm");
    }
}

#[test]
fn a_lost_sign_of_zero_is_caught() {
    let text = identity("x + 0.0").run(1, SAME);
    assert_has(
        &text,
        "FAILED same(f32) on generic:x86-64 interp, clc, llvm, rust: same(-0x0p+0) gave 0x0p+0, not -0x0p+0",
    );
}

/// Without the blend, a lane takes the cold path's value whenever a neighbour needs that path.
/// Both values are within the bound, so only the comparison of two orders can see it.
#[test]
fn cross_talk_between_lanes_is_caught() {
    let sandbox = Sandbox::with_root();
    let entry = "[builtin.same]\nsignature = \"(x: f32) -> f32\"\nreference = \"1\"\nulp = 2\nbody = \"if unlikely(x > 1e30) { 1.0 + f32::EPSILON } else { 1.0 as f32 }\"\n";
    let verify = format!("{SAME} --root . --backend clc,llvm --tier precise");
    sandbox.write("mine.toml", entry).run(0, &verify);
    let text = sandbox
        .write("targets/generic/wrong.toml", "[[op.select]]\ntypes = [\"f32\"]\nexpand = \"a\"\n")
        .run(1, &verify);
    assert_has(&text, "0 passed, 2 failed");
    lines(&text, "FAILED").iter().for_each(|line| assert_has(line, "beside other lanes"));
}

#[test]
fn the_last_input_before_overflow_is_tried() {
    let sandbox = Sandbox::new();
    let body = "if x == real!(below(ln(f32::MAX))) { f32::INFINITY } else { exp(x) }";
    sandbox.write(
        "mine.toml",
        format!("[builtin.same]\nsignature = \"(x: f32) -> f32\"\nreference = \"exp(x)\"\nulp = 1\nbody = '{body}'\n"),
    );
    sandbox.run(0, "fit --spec mine.toml");
    assert_has(&sandbox.run(1, &format!("{SAME} --backend interp")), "same(0x1.62e42ep+6) gave inf");
}

#[test]
fn flushing_allows_a_zero_for_a_subnormal_and_nothing_else() {
    let flush = format!("{SAME} --flush");
    let zeroes_subnormals = identity("if prim::fabs(x) < f32::MIN_POSITIVE { x * 0.0 } else { x }");
    zeroes_subnormals.run(0, &flush);
    zeroes_subnormals.run(1, SAME);

    // This is exact, unless its subnormal intermediate is flushed.
    let dips = identity("if x == f32::MIN_POSITIVE * 4.0 { prim::fabs(x) * 0.0625 * 16.0 } else { x }");
    dips.edit(
        "mine.toml",
        "x == f32::MIN_POSITIVE * 4.0",
        "x > f32::MIN_POSITIVE * 2.0 && x < f32::MIN_POSITIVE * 9.0 && to_bits(x) & 15 == 0",
    );
    dips.run(0, SAME);
    assert_has(&dips.run(1, &flush), "gave 0x0p+0");
}

/// What a GPU would run, from each language.
fn saved_ptx(options: &str) -> [String; 2] {
    let sandbox = Sandbox::new();
    sandbox.run(0, &format!("verify {options} --target nvptx --tier precise --backend cuda --save ptx"));
    let files = std::fs::read_dir(sandbox.path("ptx")).unwrap();
    Vec::from_iter(files.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap())).try_into().unwrap()
}

#[test]
fn a_flushed_atomic_may_give_back_a_subnormal_but_must_still_add() {
    let verify = "verify --root . --flush --target generic --backend llvm --only";
    let sandbox = Sandbox::with_root();
    assert_has(&sandbox.run(0, &format!("{verify} atomic_fetch_add,atomic_fetch_min")), " 0 failed");
    // It takes a small normal operand as zero, so memory is left as it was.
    let body = "ordered_modify::<OP>(address, operand, seq_cst_order(), device_scope())";
    let operand = "if T == f32 && prim::fabs(operand) < T::MIN_POSITIVE * 4.0 { 0.0 } else { operand }";
    let entry = "\"float_fetch\"\nsignature = \"(address: Atomic<S, T>, operand: T) -> T\"\nbody      = \"";
    let wrong = body.replace("operand", operand);
    sandbox.edit("specs/atomic.toml", &format!("{entry}{body}"), &format!("{entry}{wrong}"));
    assert_has(&sandbox.run(1, &format!("{verify} atomic_fetch_add")), "FAILED atomic_fetch_add(Atomic<global, f32>");
}

#[test]
fn only_an_atomic_may_both_flush_and_keep_a_subnormal() {
    let code = "let old = p[0]; store(p, 0, old + x); old";
    for (pointer, status) in [("Volatile", 0), ("Ptr", 1)] {
        let signature = format!("signature = '(p: {pointer}<global, f32>, x: f32) -> f32'\nwidths = [1]");
        let sandbox =
            Sandbox::with("mine.toml", format!("[builtin.sum]\n{signature}\nreference = '{code}'\nbody = '{code}'"));
        let verify = "verify --spec mine.toml --target generic --backend llvm --only sum";
        sandbox.run(0, verify);
        sandbox.run(status, &format!("{verify} --flush"));
    }
}

#[test]
fn flushing_reaches_the_library_on_a_gpu() {
    for (option, instruction) in [("", "fma.rn.f32"), ("--flush", "fma.rn.ftz.f32")] {
        saved_ptx(&format!("--only 'fma(f32*' {option}")).iter().for_each(|ptx| assert_has(ptx, instruction));
    }
}

/// The wide forms of `lgamma_r` call a function that is not public.
#[test]
fn flushing_spares_halves_on_a_gpu() {
    for ptx in saved_ptx("--only 'fma(f16*,fmax(f16*,lgamma_r(f16)' --widths all --flush") {
        assert_has(&ptx, "fma.rn.f16x2");
        assert_eq!(ptx.lines().find(|line| line.contains(".ftz.f16")), None);
    }
}

#[test]
fn a_target_can_keep_builtins_and_types_from_flushing() {
    let sandbox = Sandbox::with_root();
    sandbox.edit(
        "targets/nvptx/target.toml",
        "[opencl]",
        "[never_flushed]\ntypes = ['f64']\nbuiltins = ['frexp']\n[opencl]",
    );
    for (only, is_kept) in [("frexp(f32)", true), ("rint(f64)", true), ("rint(f32)", false)] {
        sandbox.run(0, &format!("build --root . --target nvptx --only '{only}' -o lib.bc"));
        assert_eq!(sandbox.llvm("llvm-dis", "lib.bc -o -").contains(r#""denormal-fp-math-f32"="ieee""#), is_kept);
    }
}

#[test]
fn an_exhaustive_sweep_finds_one_wrong_float() {
    let hidden = 0x4d98_0123u32.wrapping_mul(2654435761);
    let sandbox = identity(&format!(
        "if to_bits(x) * 2654435761 == {hidden} {{ from_bits::<f32>(to_bits(x) + 1) }} else {{ x }}"
    ));
    sandbox.run(0, SAME);
    let text = sandbox.run(1, &format!("{SAME} --backend llvm --effort exhaustive --shard 1/64"));
    assert_has(&text, "same(0x1.300246p+28) gave 0x1.300248p+28");
    assert_has(&text, " 1 WRONG");
}

#[test]
fn an_exhaustive_sweep_finds_one_wrong_pair_of_an_exact_function() {
    let sandbox = Sandbox::with(
        "mine.toml",
        "[builtin.rest]\nsignature = \"(x: T, y: T) -> T\"\ntypes = [\"f16\"]\nreference = \"remainder(x, y)\"\n\
         body = \"if x == 2.0 && y == 0.0009765625 { y } else { remainder(x, y) }\"\n",
    );
    let verify = "verify --spec mine.toml --only rest --target generic --backend llvm --effort exhaustive --shard 1/64";
    let text = sandbox.run(1, verify);
    assert_has(&text, "rest(0x1p+1, 0x1p-10) gave 0x1p-10, not 0x0p+0");
    assert_has(&text, " 1 WRONG");
}

#[test]
fn shards_resume_and_merge_and_a_gap_or_changed_code_shows() {
    let sandbox = Sandbox::new();
    let entry = "[builtin.third]\nsignature = \"(x: T) -> T\"\ntypes = [\"f32\"]\nreference = \"x / 3\"\nulp = 1\non_demand = true\nbody = \"x / 3.0\"\n";
    let verify = "verify --spec mine.toml --only third --target generic --backend llvm --effort thorough --no-cache";
    let record = "record --spec mine.toml --record record.tsv --page page.md";
    let first = sandbox.write("mine.toml", entry).run(0, &format!("{verify} --shard 1/2 --report one"));
    assert_has(&sandbox.run(1, &format!("{record} one")), "third(f32) has 1 of its 2 pieces");
    assert!(!sandbox.path("record.tsv").exists());

    // A line that an interruption cut short is not a finished piece, and a finished one is not run again.
    let log = sandbox.read("one/shard-1-of-2.jsonl");
    sandbox.write("one/shard-1-of-2.jsonl", format!("{log}{}", &log[..log.len() / 2]));
    let cut = sandbox.read("one/shard-1-of-2.jsonl");
    assert_eq!(sandbox.run(0, &format!("{verify} --shard 1/2 --report one")), first);
    assert_eq!(sandbox.read("one/shard-1-of-2.jsonl"), cut);

    sandbox.run(0, &format!("{verify} --shard 2/2 --report two"));
    sandbox.run(0, &format!("{record} one two"));
    assert_has(&sandbox.read("page.md"), "| `third` |  | 0.34† / 0.34† |  |");
    sandbox.edit("mine.toml", "x / 3.0", "let renamed = x; renamed / 3.0").run(0, record);
    assert_has(&sandbox.read("page.md"), "0.34†");
    sandbox.edit("mine.toml", "/ 3.0", "/ 3.5").run(0, record);
    assert_has(&sandbox.read("page.md"), "| `third` |  | not yet measured / not yet measured |  |");

    sandbox.run(1, &format!("{verify} --report wrong"));
    assert_has(&sandbox.run(1, &format!("{record} wrong")), "third(f32) failed on generic:x86-64 llvm");
}

#[test]
fn only_what_a_record_lacks_is_run() {
    let entry = |name: &str, divisor: u32| {
        format!(
            "[builtin.{name}]\nsignature = \"(x: T) -> T\"\ntypes = [\"f32\"]\nreference = \"x / {divisor}\"\nulp = 1\non_demand = true\nbody = \"x / {divisor}.0\"\n"
        )
    };
    let verify = "verify --spec mine.toml --only third,fifth --backend interp --target generic";
    let (sandbox, lacking) = (Sandbox::new(), format!("{verify} --lacking record.tsv"));
    sandbox.write("mine.toml", entry("third", 3) + &entry("fifth", 5));
    assert_has(&sandbox.run(2, &lacking), "there is no record at record.tsv");
    sandbox.run(0, &format!("{verify} --report logs"));
    sandbox.run(0, "record --spec mine.toml --record record.tsv logs");
    assert_has(&sandbox.run(0, &lacking), "ran nothing");

    for more in ["--effort thorough", "--target amdgcn"] {
        let text = sandbox.run(0, &format!("{lacking} {more}"));
        assert!(text.contains("third") && text.contains("fifth"), "{text}");
    }
    let text = sandbox.edit("mine.toml", "x / 5.0", "-(x / -5.0)").run(0, &lacking);
    assert!(text.contains("fifth") && !text.contains("third"), "{text}");
}

#[test]
fn a_back_end_that_cannot_run_is_skipped_unless_it_is_asked_for() {
    let (sandbox, no_llvm) = (identity("x"), [("LANESMITH_LLVM", ".")]);
    let ran = sandbox.run_with(SAME, &no_llvm);
    assert_eq!(ran.status, 0);
    assert_has(&ran.text, "skipped: LANESMITH_LLVM names no usable LLVM");
    assert_has(&ran.text, "2 passed, 0 failed; back ends skipped: 2");
    assert_eq!(sandbox.run_with(&format!("{SAME} --backend llvm"), &no_llvm).status, 2);
    let ran = sandbox.run_with("verify --only clz --backend cuda", &[("CUDA_VISIBLE_DEVICES", "")]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.text, "the back end `cuda` cannot run here");
}

#[test]
fn what_was_saved_runs_without_a_compiler() {
    let (sandbox, bare) = (identity("x"), [("LANESMITH_LLVM", "."), ("PATH", "")]);
    sandbox.run(0, &format!("{SAME} --save carried"));
    assert_has(
        &sandbox.run_with(&format!("{SAME} --load carried"), &bare).text,
        "4 passed, 0 failed; back ends skipped: 0",
    );
    let ran = sandbox.edit("mine.toml", "'x'", "'-x'").run_with(&format!("{SAME} --load carried"), &bare);
    assert_eq!(ran.status, 2);
    assert_has(&ran.text, "save again");
}

#[test]
fn a_builtin_without_a_reference_is_refused() {
    assert_has(&identity("x").edit("mine.toml", "reference", "doc").run(2, SAME), "has no `reference`");
}

#[test]
fn slow_the_example_of_the_manual_works() {
    for page in ["docs/specs.md", "docs/inputs.md", "README.md"] {
        let page = std::fs::read_to_string(checkout().join(page)).unwrap();
        let spec = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
        let sandbox = Sandbox::with("mine.toml", spec);
        sandbox.run(0, "fit --spec mine.toml");
        assert_has(&sandbox.run(0, "verify --spec mine.toml --only user/mine --target generic"), " 0 failed");
    }
}
