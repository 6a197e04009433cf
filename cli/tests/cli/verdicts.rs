//! A pass comes from the cache only while nothing that it depends on has changed.

use crate::{Sandbox, assert_has, checkout, contents};

const VERIFY: &str =
    "verify --spec mine.toml --only user/mine --target-dir chips --target chip --backend llvm --tier precise";
const SPEC: &str = "[builtin.mine]
signature = '(x: f32) -> f32'
reference = 'x / 3'
domain = 'x > 1 && x < 1e30'
ulp = 2
source = 'mine.lane'

[builtin.ones]
signature = '(x: u8) -> u8'
reference = 'popcount(x)'
body = 'popcount(x)'
";
const BODY: &str = "fn mine(x: f32) -> f32 {\n    if x < 0.0 { x } else { x * (1.0 / 3.0) }\n}\n";

/// Has a cache of its own, in which both builtins have passed.
struct Verified(Sandbox);

impl Verified {
    fn new() -> Self {
        let read = |path: &str| std::fs::read_to_string(checkout().join(path)).unwrap();
        let verified = Self(Sandbox::new());
        verified.0.write("mine.toml", SPEC).write("mine.lane", BODY);
        verified.0.write("chips/chip/target.toml", read("targets/generic/target.toml").replace("rust ", "# rust "));
        verified.0.write("chips/chip/rows.toml", "[[op.popcount]]\nllvm = 'llvm.ctpop.{type}'\n");
        verified.0.write("layout/unit.ll.tera", "{% include \"standard/unit.ll\" %}");
        assert_eq!([verified.cached(0, ""), verified.cached(0, "")], [0, 2]);
        verified
    }

    #[track_caller]
    fn run(&self, status: i32, options: &str) -> String {
        let ran = self.0.run_with(&format!("{VERIFY} --templates layout {options}"), &[("LANESMITH_CACHE", "cache")]);
        assert_eq!(ran.status, status, "{}", ran.text);
        ran.text
    }

    /// How many passes came from the cache.
    #[track_caller]
    fn cached(&self, status: i32, options: &str) -> usize {
        let text = self.run(status, options);
        text.lines().find_map(|line| line.split_once(" of the passes came from the cache")?.0.parse().ok()).unwrap_or(0)
    }
}

#[test]
fn a_changed_body_formula_bound_row_or_template_is_judged_again() {
    let verified = Verified::new();
    let changes = [
        ("mine.lane", "3.0", "3.1"),
        ("mine.toml", "x / 3", "x / 4"),
        ("mine.toml", "x > 1 && ", ""),
        ("mine.toml", "ulp = 2", "ulp = 0.5"),
        ("chips/chip/rows.toml", "ctpop", "bitreverse"),
        (
            "layout/unit.ll.tera",
            "{% include \"standard/unit.ll\" %}",
            "{% filter replace(from=\"fmul\", to=\"fadd\") %}{% include \"standard/unit.ll\" %}{% endfilter %}",
        ),
    ];
    for (file, old, new) in changes {
        let before = verified.0.read(file);
        verified.0.edit(file, old, new);
        // The second run shows that the failure is not kept, although the other builtin's pass is.
        verified.run(1, "");
        assert_eq!(verified.cached(1, ""), 1, "{new}");
        verified.0.write(file, before);
    }
    assert_eq!(verified.cached(0, ""), 2);
    for options in
        ["--no-cache", "--seed 1", "--flush", "--widths native", "--tier fast", "--save saved", "--load saved"]
    {
        assert_eq!(verified.cached(0, options), 0, "{options}");
    }
}

#[test]
fn a_cached_pass_needs_no_compiled_code_and_is_reported_in_full() {
    let verified = Verified::new();
    let fresh = verified.run(0, "--no-cache --report fresh");
    let compiled = || contents(&verified.0.path("cache")).into_keys().filter(|it| it.extension().unwrap() != "json");
    compiled().for_each(|path| std::fs::remove_file(path).unwrap());
    let cached = verified.run(0, "--report cached");
    assert_eq!(compiled().count(), 0);

    let line = "2 of the passes came from the cache; `--no-cache` judges them again\n";
    assert_eq!(cached.replace(line, "").replace("wrote cached", "wrote fresh"), fresh);
    let [fresh, cached] = ["fresh", "cached"].map(|it| verified.0.run(0, &format!("report {it}/report.json")));
    assert_has(&cached, line);
    assert_eq!(cached.replace(line, ""), fresh);
    assert_has(&verified.0.run(0, "record --spec mine.toml --record record.tsv cached"), "recorded 2 measurements");
}

#[test]
fn what_is_not_reached_stays_so_until_a_comment_explains_it() {
    let verified = Verified::new();
    assert_has(&verified.run(1, "--require-reached"), "FAILED mine.lane:2:");
    verified.0.edit("mine.lane", "    if", "    // unreached: the domain is positive.\n    if");
    assert_has(&verified.run(0, "--require-reached"), "not reached: mine.lane:3:");
    verified.0.edit("mine.lane", "unreached: ", "");
    verified.run(1, "--require-reached");
}

#[test]
fn a_format_that_only_a_formula_names_counts_too() {
    let verified = Verified::new();
    let format = "[format.mini]\nexponent_bits = 4\nmantissa_bits = 3\n";
    verified.0.write("mine.toml", SPEC.replacen("'popcount(x)'", "'nearest::<mini>(popcount(x))'", 1) + format);
    verified.run(0, "");
    verified.0.edit("mine.toml", "4\nmantissa_bits = 3", "6\nmantissa_bits = 1");
    verified.run(1, "");
}

#[test]
fn slow_the_wrappers_of_primitives_are_cached_although_each_run_writes_them_anew() {
    let (sandbox, verify) =
        (Sandbox::new(), "verify --primitives --only 'prim_select' --target nvptx --backend interp");
    let [_, again] = [(); 2].map(|()| sandbox.run_with(verify, &[("LANESMITH_CACHE", "cache")]).text);
    assert_has(&again, " of the passes came from the cache");
}

#[test]
fn a_damaged_verdict_is_not_believed() {
    let verified = Verified::new();
    let whole = contents(&verified.0.path("cache/verdicts"));
    assert_eq!(whole.len(), 2);
    let damages: [fn(&str) -> String; 2] =
        [|it| it[..it.len() / 2].into(), |it| it.replace("\"cases\":", "\"cases\":1")];
    for damage in damages {
        whole.iter().for_each(|(path, bytes)| std::fs::write(path, damage(str::from_utf8(bytes).unwrap())).unwrap());
        assert_eq!(verified.cached(0, ""), 0);
        assert!(contents(&verified.0.path("cache/verdicts")) == whole);
    }
}
