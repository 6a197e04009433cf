//! piglit's tests of OpenCL's builtins, run on PoCL with ours in place of PoCL's.

use crate::{Sandbox, checkout};
use lanesmith::Project;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Where scripts/piglit.sh has put it.
const PIGLIT: &str = "target/piglit";
/// The tests of atomics are left out: on a processor, those are the runtime's.
const SUITES: [&str; 5] = [
    "generated_tests/cl/builtin",
    "generated_tests/cl/vload",
    "generated_tests/cl/vstore",
    "tests/cl/program/execute/builtin/convert",
    "tests/cl/program/execute/builtin/math",
];

/// Each name that `generic` defines.
static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let catalog = Project::load(None, &[]).unwrap().catalog;
    let all = catalog.select(&[]).unwrap().into_iter().map(|id| catalog.get(id));
    all.filter(|(entry, _)| entry.interface.needs.is_none())
        .flat_map(|(entry, instance)| entry.interface.widths.iter().map(|&width| instance.name.at(width)))
        .collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Pass,
    /// The test needs an extension that PoCL lacks.
    Skip,
    Fail,
}

struct Tested {
    verdict: Verdict,
    passed_cases: usize,
    log: String,
}

fn tests_in(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.into()];
    }
    let entries = std::fs::read_dir(path).expect("`make conformance` fetches piglit");
    entries.flat_map(|entry| tests_in(&entry.unwrap().path())).collect()
}

/// Runs a test file in which each builtin that it calls is ours.
fn run(sandbox: &Sandbox, test: &Path, options: &str) -> Tested {
    let source = std::fs::read_to_string(test).unwrap();
    let code = source.split_once("!*/").unwrap().1;
    let words: BTreeSet<_> = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let called: Vec<_> = words.into_iter().filter(|word| NAMES.contains(*word)).collect();
    assert!(!called.is_empty(), "{} calls none of our builtins", test.display());
    sandbox.run(0, &format!("build --target generic --prefix ours_ --only {} {options} -o ours.cl", called.join(",")));

    // PoCL's header renames each builtin by a macro. So does this.
    let renames: String = called.iter().map(|name| format!("#undef {name}\n#define {name} ours_{name}\n")).collect();
    let library = sandbox.path("ours.cl");
    sandbox.write("test.cl", format!("#define CLC_LINKAGE static inline\n#include {library:?}\n{renames}{source}"));
    let piglit = checkout().join(PIGLIT);
    let output = Command::new(piglit.join("bin/cl-program-tester"))
        .arg(sandbox.path("test.cl"))
        .args(["-platform", "Portable Computing Language"])
        .env("LD_LIBRARY_PATH", piglit.join("lib"))
        .env("POCL_CACHE_DIR", sandbox.path("cache"))
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let verdict = match log.lines().find_map(|line| line.strip_prefix("PIGLIT: {\"result\": \"")) {
        Some(result) if result.starts_with("pass") => Verdict::Pass,
        Some(result) if result.starts_with("skip") && source.contains("require_device_extensions: cl_khr_fp16") => {
            Verdict::Skip
        }
        _ => Verdict::Fail,
    };
    let passed_cases = log.lines().filter(|line| line.contains("\"subtest\"") && line.contains("\"pass\"")).count();
    Tested { verdict, passed_cases, log }
}

#[test]
#[ignore = "needs PoCL and piglit"]
fn each_test_that_applies_passes() {
    let tests: Vec<_> = SUITES.iter().flat_map(|suite| tests_in(&checkout().join(PIGLIT).join(suite))).collect();
    let one = |test: &PathBuf| {
        let tested = run(&Sandbox::new(), test, "");
        println!("{:?} {}", tested.verdict, test.file_name().unwrap().display());
        if tested.verdict == Verdict::Fail {
            println!("{}", tested.log);
        }
        (tested.verdict, tested.passed_cases)
    };
    let results: Vec<_> = tests.par_iter().map(one).collect();
    let mut files = BTreeMap::<_, usize>::new();
    results.iter().for_each(|(verdict, _)| *files.entry(verdict).or_default() += 1);
    println!("files: {files:?}; cases passed: {}", results.iter().map(|(_, cases)| cases).sum::<usize>());
    assert!(!files.contains_key(&Verdict::Fail) && files[&Verdict::Pass] > 300);
}

/// This shows whose code runs.
#[test]
#[ignore = "needs PoCL and piglit"]
fn a_wrong_builtin_fails() {
    for (test, wrong) in [
        ("math/builtin-float-exp-1.0", "[[override.exp]]\nbody = 'exp2(x)'"),
        ("int/builtin-long-hadd-1.0", "[[override.hadd]]\nbody = '(a + b) >> 1'"),
    ] {
        let (sandbox, test) = (Sandbox::new(), checkout().join(format!("{PIGLIT}/{}/{test}.generated.cl", SUITES[0])));
        assert_eq!(run(&sandbox, &test, "").verdict, Verdict::Pass);
        let tested = run(Sandbox::new().write("wrong.toml", wrong), &test, "--spec wrong.toml");
        assert!(tested.verdict == Verdict::Fail && tested.log.contains("Expecting"), "{}", tested.log);
    }
}
