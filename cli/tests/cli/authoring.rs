//! `init` and its config file, `show`, `eval`, `fit` to an error, and the report.

use crate::{Sandbox, assert_has, checkout};
use serde_json::Value;

#[test]
fn slow_a_new_project_builds_and_runs() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "init 'déjà vu'");
    // The same versions as this checkout's, which cargo has already fetched.
    std::fs::copy(checkout().join("Cargo.lock"), sandbox.path("déjà vu/Cargo.lock")).unwrap();
    let mut cargo = sandbox.command(env!("CARGO"));
    // And the same folder, where a debug build has compiled the generator's dependencies.
    cargo.env("CARGO_TARGET_DIR", std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."));
    let text = sandbox.tool(cargo, "run --quiet --offline --manifest-path 'déjà vu/Cargo.toml'");
    assert_eq!(text, "softsign([-3.0, 0.0, 1.0]) = [-0.75, 0.0, 0.5]\n");
}

#[test]
fn init_replaces_nothing() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.write("build.rs", "mine").run(2, "init ."), "there already is ./build.rs");
    assert_eq!((sandbox.read("build.rs").as_str(), sandbox.path("specs").exists()), ("mine", false));
}

#[test]
fn the_config_file_holds_in_the_folders_below_it_and_yields_to_options() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "init .");
    sandbox.edit("lanesmith.toml", "\nspec =", "\ntarget = [\"nvptx\"]\nout = \"made\"\nspec =");
    let below = |args| sandbox.run_in("src", args, &[]).text;
    assert_eq!(below("list").trim_end_matches("using ../lanesmith.toml\n").lines().count(), 2);
    assert_has(&below("list --spec ../specs/mine.toml"), "softsign");
    assert!(!below("list --only clz").contains("softsign"));
    assert_has(&below("list --no-config --only softsign"), "no builtin matches");
    assert_has(&below("generate"), "updated ../made");
    assert_has(&sandbox.read("made/clc/nvptx/user/mine.cl"), "softsign");
    insta::assert_snapshot!(sandbox.write("lanesmith.toml", "specs = []\n").run(2, "list"));
}

#[test]
fn show_gives_the_contract_the_measurement_and_the_code() {
    let sandbox = Sandbox::new();
    let text = sandbox.run(0, "show exp --target x86-simd:avx2 --tier fast --emit rust");
    for part in
        ["exp(x: f32) -> f32", "bound         3 ULP", "in all 4294967296 inputs", "on cold paths", "fn exp_fast_f32<"]
    {
        assert_has(&text, part);
    }
    let text = sandbox.run(0, "show hadd --type uchar --target generic --emit llvm");
    assert_has(&text, "no error, in 65536 inputs that were interpreted just now");
    assert_has(&text, "operations    4: 1 add, 1 and, 1 shr, 1 xor\n");
    assert_has(&sandbox.run(2, "show exp --type int"), "its types are: f16, f32, f64");
    assert_has(&sandbox.run(2, "show epx"), "did you mean `exp`?");
}

#[test]
fn a_changed_body_does_not_show_the_recorded_error() {
    let text =
        Sandbox::new().write("mine.toml", "[[override.exp]]\nbody = \"x\"\n").run(0, "show exp --spec mine.toml");
    assert!(text.contains("interpreted just now") && text.contains("WRONG"), "{text}");
}

#[test]
fn eval_takes_the_literals_of_opencl_and_rust() {
    let eval =
        |status, call: &str| Sandbox::new().run(status, &format!("eval '{call}' --target generic --backend llvm"));
    insta::assert_snapshot!(eval(0, "convert_half_rtz(65519.0f)"));
    for (call, heading, exact) in [
        ("exp(1)", "exp(f64)", "2.718281828459045235360287"),
        ("pow(2.0h, -0x1p1)", "pow(f16, f16) at (0x1p+1, -0x1p+1)", "2.500000000000000000000000e-1"),
        ("add_sat((uchar)200, 100)", "add_sat(u8, u8)", "255"),
        ("mul_hi(0xffffffffffffffffUL, 2u64)", "mul_hi(u64, u64)", "1"),
        ("frexp(-8.0f32)", "frexp(f32)", "-5.000000000000000000000000e-1, 4"),
        ("dot((float2)(1, 2), [3, 4])", "dot([f32; 2], [f32; 2])", "11"),
        ("isnan(NAN)", "isnan(f64)", "true"),
    ] {
        let text = eval(0, call);
        assert!(text.starts_with(heading) && text.contains(&format!("exact value: {exact}\n")), "{text}");
    }
    for (call, cause) in [
        ("exp", "expected a call"),
        ("exp(x)", "`x` is not a literal"),
        ("clz(1.5f)", "no form of `clz` takes these arguments"),
        ("clz((uchar)256)", "no form of `clz` takes these arguments"),
        ("get_local_id(0u)", "only `verify` can run it"),
    ] {
        assert_has(&eval(2, call), cause);
    }
}

fn fit(status: i32, request: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let head =
        "[builtin.mine]\nsignature = \"(x: f32) -> f32\"\nreference = \"exp(x)\"\ndomain = \"abs(x) < 0.25\"\nulp = 2";
    let text = sandbox
        .write("mine.toml", format!("{head}\nbody = \"poly!({request})\"\n"))
        .run(status, "fit --spec mine.toml");
    (sandbox, text)
}

#[test]
fn fit_finds_the_least_degree() {
    let (sandbox, text) = fit(0, "exp(x), x in -0.25..0.25, error = pow2(-24)");
    assert_has(&text, "6 coefficients");
    sandbox.run(0, "verify --spec mine.toml --only mine --target generic --backend llvm");
    let (_, lower) = fit(0, "exp(x), x in -0.25..0.25, degree = 4");
    let log2_error: f64 = lower.split("2^").nth(1).unwrap().lines().next().unwrap().parse().unwrap();
    assert!(log2_error > -24.0, "{lower}");
}

#[test]
fn fit_proves_a_bound_or_says_why_not() {
    let (sandbox, _) = fit(0, "exp(x), x in -0.25..0.25, error = pow2(-24), bound = pow2(-24)");
    sandbox.run(0, "check --spec mine.toml --only mine --target generic");
    let requests = ["exp(x), x in -0.25..0.25", "1 + 1e-30 / (x - 0.1), x in -0.25..0.25", "y0(x), x in 0.25..0.75"];
    insta::assert_snapshot!(requests.map(|it| fit(2, &format!("{it}, degree = 4, bound = 1e-7")).1).join("\n"));
}

#[test]
fn a_rational_function_is_fitted_proved_and_evaluated_in_each_arithmetic() {
    let with = |ty: &str, options: &str, quotient: &str| {
        let contract = "reference = 'exp(x)'\ndomain = 'abs(x) <= 1'\nulp = 1";
        let body =
            format!("let z = x as f64; let (p, q) = rational!(exp(z), z in -1..1, {options}); ({quotient}) as {ty}");
        Sandbox::with(
            "mine.toml",
            format!("[builtin.mine]\nsignature = '(x: {ty}) -> {ty}'\n{contract}\nbody = '{body}'"),
        )
    };
    let in_pairs = "p as DoubleDouble / q as DoubleDouble";
    for sandbox in [
        with("f32", "degree = 4, denominator = 3, bound = pow2(-27), scheme = estrin", "p / q"),
        with("f64", "degree = 7, denominator = 7, wide = 3, bound = pow2(-57)", in_pairs),
    ] {
        sandbox.run(0, "fit --spec mine.toml");
        sandbox.run(0, "verify --spec mine.toml --only mine --target generic,x86-simd:avx2 --backend llvm");
    }
    let refusal = |options| with("f32", options, "p / q").run(2, "fit --spec mine.toml");
    assert_has(&refusal("degree = 3, denominator = 3, bound = pow2(-27)"), "exceeds the bound");
    assert_has(&refusal("degree = 3"), "`denominator = M`");
    let with_pole = with("f32", "degree = 3, denominator = 3", "p / q");
    assert_has(&with_pole.edit("mine.toml", "exp(z)", "1 / cos(2 * z)").run(2, "fit --spec mine.toml"), "no pole");
}

#[test]
fn fit_says_why_no_degree_will_do() {
    let requests = ["abs(x), x in -1..1, weight = 1", "sin(x), x in -1..1", "exp(x) / 3, x in -0.25..0.25"];
    insta::assert_snapshot!(requests.map(|it| fit(2, &format!("{it}, error = 1e-12")).1).join("\n"));
}

#[test]
fn the_report_has_each_error_and_keeps_text_as_text() {
    let sandbox = Sandbox::new();
    let doc = "</script><script>alert(1)</script> <!-- {{ x }} REPORT";
    let entry = "[builtin.mine]\nsignature = \"(x: f32) -> f32\"\nreference = \"x / 3\"\nulp = 1";
    sandbox.write(
        "mine.toml",
        format!("{entry}\ndoc = '{doc}'\nbody = \"if x > 1e9 && x < 1e30 {{ x }} else {{ x / 3.0 }}\"\n"),
    );
    sandbox.run(1, "verify --spec mine.toml --only mine --target generic --backend llvm --report out");
    let report: Value = serde_json::from_str(&sandbox.read("out/report.json")).unwrap();
    let row = &report["results"][0];
    assert_eq!((&report["version"], &row["builtin"], &row["doc"]), (&1.into(), &"mine(f32)".into(), &doc.into()));
    let points = row["profile"].as_array().unwrap().iter().map(|it| (it[0].as_f64().unwrap(), it[1].as_f64().unwrap()));
    let (wrong, right): (Vec<_>, Vec<_>) = points.partition(|&(_, error)| error > 1.0);
    assert!(wrong.len() > 3 && wrong.iter().all(|(x, _)| (1e7..1e30).contains(x)) && right.len() > 50, "{wrong:?}");

    let page = sandbox.read("out/report.html");
    let data = page.split_once("application/json\">").unwrap().1.split_once('<').unwrap().0;
    assert_eq!(serde_json::from_str::<Value>(data).unwrap(), report);
    assert!(!page.contains("src=") && !page.contains("href="), "the page is not self-contained");
}

#[test]
fn each_command_has_an_example_and_completions() {
    let (sandbox, listed) = (Sandbox::new(), Sandbox::new().run(0, "--help"));
    let lines = listed.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands = Vec::from_iter(lines.filter_map(|line| line.split_whitespace().next()).filter(|&it| it != "help"));
    assert!(commands.len() > 12, "{commands:?}");
    let script = sandbox.run(0, "completions bash");
    for command in commands {
        assert_has(&sandbox.run(0, &format!("{command} --help")), &format!("Example: lanesmith {command} "));
        assert_has(&script, &format!("lanesmith,{command})"));
    }
    sandbox.write("completions", script).tool(sandbox.command("bash"), "-n completions");
}

#[test]
fn the_reference_page_is_current_and_a_doc_stays_in_its_cell() {
    let sandbox = Sandbox::new();
    let page = std::fs::read_to_string(checkout().join("docs/reference.md")).unwrap();
    assert!(sandbox.run(0, "reference") == page, "run `lanesmith reference > docs/reference.md`");
    sandbox.write("mine.toml", "[builtin.f]\ndoc = \"|x|\\n<b>\"\nsignature = \"(x: f32) -> f32\"\nbody = \"x\"\n");
    assert_has(
        &sandbox.run(0, "reference --spec mine.toml --only f"),
        "| `f` | `(x: f32) -> f32` |  |  | \\|x\\| \\<b\\> |\n",
    );
}
