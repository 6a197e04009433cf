//! Numbers and names in bodies and in `run` mean what their author means, or are refused.

use crate::{Sandbox, assert_has, spec};
use lanesmith_runner::fused::{Array, Element};

fn with_arrays() -> Sandbox {
    fn write<T: Element>(sandbox: &Sandbox, name: &str, elements: &[T]) {
        Array::new(&[elements.len()], elements).unwrap().write_npy(&sandbox.path(name)).unwrap();
    }
    let sandbox = Sandbox::new();
    write(&sandbox, "f.npy", &[1.0f32, 8.0, 27.0]);
    write(&sandbox, "d.npy", &[1.0f64, 2.0, 3.0]);
    write(&sandbox, "u.npy", &[0u8, 7, 255]);
    write(&sandbox, "s.npy", &[-56i8, 7, 127]);
    write(&sandbox, "i.npy", &[1i32, 2, 3]);
    sandbox
}

/// Each line has the arguments of `run`, and what it prints.
#[track_caller]
fn assert_prints(cases: &[(&str, &str)]) {
    let sandbox = with_arrays();
    for (args, printed) in cases {
        assert_eq!(sandbox.run(0, &format!("run {args}")).trim(), *printed, "{args}");
    }
}

const CHECK: &str = "check --spec mine.toml --only mine --target generic";
const VERIFY: &str = "verify --spec mine.toml --only mine --target generic --backend interp";

#[test]
fn a_quotient_that_meets_a_float_is_real() {
    assert_prints(&[
        ("'rint(pow(a, 1/3))' a=f.npy --reduce sum", "6.0"),
        ("'a * (1/2)' a=f.npy --reduce sum", "18.0"),
        ("'let h = -(7/2) * 2; a * h + 1/4 * 1.0' a=f.npy --reduce max", "-6.75"),
        ("'a * (1 / (1/4))' a=f.npy --reduce max", "108.0"),
        ("'if k / m > 0 { a } else { 0 }' k=1 m=2 a=f.npy --reduce max", "27.0"),
        ("'if a > 1 { 1/2 } else { 0 }' a=i.npy --reduce sum", "1.0"),
        ("'k / m' k=1 m=2", "0.5"),
        ("'a * (7/2)' a=i.npy --reduce sum", "18"),
    ]);
}

#[test]
fn a_spec_must_say_which_quotient_it_means() {
    for body in
        ["pow(x, 1 / 3)", "x * (1 / 3) as f32", "let third = 1 / 3; x * (2.0 * third)", "let t = 1 / 3; x * real!(t)"]
    {
        assert_has(&spec("(x: f32) -> f32", "x", "", body).run(2, CHECK), "write `1.0 / 3` for the real quotient");
    }
    let help = spec("(x: f32) -> f32", "x", "", "x * (7 / 2)").run(2, CHECK);
    let spellings = Vec::from_iter(help.rsplit_once("help: ").unwrap().1.split('`').skip(1).step_by(2));
    for (spelling, factor) in spellings.iter().zip(["3.5", "3"]) {
        spec("(x: f32) -> f32", &format!("x * {factor}"), "", &format!("x * ({spelling})")).run(0, VERIFY);
    }
    assert_eq!(spellings.len(), 2);
    spec("(x: f32) -> f32", "x * 2 * 8", "", "x * (4 / 2) * pow2(7 / 2)").run(0, VERIFY);
    spec("(x: i32) -> i32", "wrap(x * 3)", "", "x * (7 / 2)").run(0, VERIFY);
}

#[test]
fn the_order_of_the_arrays_changes_nothing() {
    for (body, arrays, printed) in [
        ("'k / m * x + n as f32' k=1 m=2", ["x=f.npy", "n=i.npy"], "16.5"),
        ("'k as f64 * y + x as f64 * 0' k=0.1", ["x=f.npy", "y=d.npy"], "0.30000000000000004"),
        ("'if x as f64 > y { 0.1 } else { 0 }'", ["x=f.npy", "y=d.npy"], "0.1"),
        ("'if x > n as f32 { 1 } else { 0 }'", ["x=f.npy", "n=i.npy"], "1.0"),
    ] {
        let [a, b] = arrays;
        assert_prints(&[
            (&format!("{body} {a} {b} --reduce max"), printed),
            (&format!("{body} {b} {a} --reduce max"), printed),
        ]);
    }
    assert_prints(&[("'if isnan(k) { 0 } else { a * exp2(k) }' k=2 a=f.npy --reduce max", "108.0")]);
}

#[test]
fn a_number_that_does_not_fit_is_compared_by_value() {
    assert_prints(&[
        ("'a == -1' a=u.npy --reduce any", "false"),
        ("'a == k' k=-1 a=u.npy --reduce any", "false"),
        ("'a > -1 && -1 != a && a < 300' a=u.npy --reduce all", "true"),
        ("'a < 200 && a != 200 && !(200 <= a)' a=s.npy --reduce all", "true"),
        ("'a > 0.5 && a != 1.5 && a <= 3.0 && a < 1e30 && a < inf' a=i.npy --reduce all", "true"),
        ("'a * 0 < 1e-60 && a < 1e300 && a * 0 + 16777216 < 16777217' a=f.npy --reduce all", "true"),
        ("'if a > 7 { -1 } else { 0 }' a=u.npy --reduce min", "-1"),
        ("'(a & -2) ^ !0 ^ -1 as u8' a=u.npy --reduce max", "254"),
    ]);
}

#[test]
fn elsewhere_it_is_refused() {
    let sandbox = with_arrays();
    for body in ["max(a, -1)", "a + k", "a / -1", "add_sat(a, k)", "if a > 0 { a } else { -1 }"] {
        assert_has(&sandbox.run(2, &format!("run '{body}' a=u.npy k=-1 --reduce max")), "`u8` cannot hold -1");
    }
    assert_has(&sandbox.run(2, "run 'max(a, k - m)' a=u.npy k=1 m=2 --reduce max"), "`u8` cannot hold -1");
    for body in ["if x == -1 { 0 } else { x }", "max(x, -1)", "let k: u8 = -1; x / k"] {
        assert_has(&spec("(x: u8) -> u8", "x", "", body).run(2, CHECK), "write `-1 as u8` for its bits");
    }
    spec(
        "(x: u8) -> u8",
        "wrap(if x > 7 { 255 } else { -2 * x - 1 })",
        "",
        "if x & !7 != 0 { !0 } else { x * -2 + -1 }",
    )
    .run(0, VERIFY);
    sandbox.write("mine.toml", "[kernel.scaled]\nsignature = '(a: f32, by: f32)'\nbody = 'a * by'\nreduce = 'max'\n");
    assert_has(&sandbox.run(2, "run scaled --spec mine.toml a=f.npy by=1e300"), "is not a value of `f32`");
}

#[test]
fn no_kernel_needs_libc() {
    let sandbox = with_arrays();
    for (args, expected) in [("'a * b' b=0", [0; 3]), ("'a | b' b=-1", [-1; 3]), ("a", [1, 2, 3])] {
        for target in ["generic", "x86-simd:avx2"] {
            sandbox.run(0, &format!("run {args} a=i.npy --target {target} -o out.npy"));
            assert_eq!(Array::read_npy(&sandbox.path("out.npy")).unwrap().elements::<i32>().unwrap(), expected);
        }
    }
    sandbox.write("mine.toml", "[kernel.zeros]\nsignature = '(a: i32)'\nbody = 'a * 0'\n");
    for from in ["llvm", "clc"] {
        sandbox.run(0, &format!("build --spec mine.toml --only zeros --target x86-simd:avx2 --from {from} -o zeros.s"));
        assert!(!sandbox.read("zeros.s").contains("memset"));
    }
}

#[test]
fn an_outermost_call_reduces() {
    assert_prints(&[
        ("'sum(clamp(a, 2, 10))' a=f.npy", "20.0"),
        ("'let b = a + 1; max(b * b)' a=i.npy", "16"),
        ("'min(a)' a=s.npy --axis 0", "-56"),
        ("'any(a)' a=i.npy", "true"),
        ("'all(a > 1)' a=f.npy --reduce all", "false"),
    ]);
    let sandbox = with_arrays();
    assert_has(&sandbox.run(2, "run 'a / sum(a)' a=f.npy"), "a reduction is the outermost call");
    assert_has(&sandbox.run(2, "run 'sum(a)' a=f.npy --reduce max"), "already reduces, by `max`");
    assert_has(&sandbox.run(2, "run a a=f.npy --axis 0 -o out.npy"), "no reduction");
    sandbox.write("mine.toml", "[kernel.total]\nsignature = '(a: f32)'\nbody = 'sum(a)'\naxis = 0\n");
    assert_eq!(sandbox.run(0, "run total a=f.npy --spec mine.toml"), "36.0\n");
    sandbox.write("mine.toml", "[builtin.sum]\nsignature = '(x: f32) -> f32'\nbody = 'x + x'\n");
    assert_has(&sandbox.run(0, "run 'sum(a)' a=f.npy --spec mine.toml -o out.npy"), "wrote 3 of f32");
}

#[test]
fn the_usual_constants_have_names() {
    assert_prints(&[
        ("'a * pi' a=d.npy --reduce min", "3.141592653589793"),
        ("'tau - 2 * pi + e'", "2.718281828459045"),
        ("'max(a * e)' a=d.npy e=2", "6.0"),
        ("'all(a < inf && isnan(a + nan))' a=f.npy", "true"),
        ("'min(a / sqrt(2 * 8))' a=f.npy", "0.25"),
    ]);
    assert_has(&with_arrays().run(2, "run 'a * M_PI' a=f.npy"), "did you mean `pi`?");
    // A request has the number itself, and not the nearest double.
    let sandbox = spec(
        "(x: f64) -> f64",
        "nearest(e - nearest(e)) + nearest(tau - nearest(tau))",
        "",
        "let c = e; let low: f64 = split!(c).1; low + split!(tau).1",
    );
    sandbox.run(0, "fit --spec mine.toml");
    sandbox.run(0, VERIFY);
}

#[test]
fn bodies_and_formulas_take_each_others_names() {
    for (formula, body) in
        [("log(x)", "ln(x)"), ("log1p(x)", "ln1p(x)"), ("tgamma(x)", "gamma(x)"), ("rootn(x, 3)", "root(x, 3)")]
    {
        let sandbox = spec("(x: f32) -> f32", formula, "", body);
        sandbox.edit("mine.toml", "body", "ulp = 1\nbody").run(0, VERIFY);
    }
    let (formula, body) = (
        "if isnan(x) || signbit(x) { 0 } else { fmin(fabs(x), 2) }",
        "if is_nan(x) || is_negative(x) { 0 } else { min(abs(x), 2) }",
    );
    spec("(x: f32) -> f32", formula, "", body).run(0, VERIFY);
    let sandbox = spec("(x: f32) -> f32", "nearest(ln1p(2))", "", "real!(log1p(2))");
    sandbox.run(0, "fit --spec mine.toml");
    sandbox.run(0, VERIFY);
    assert_has(&spec("(x: f32) -> f32", "ldexp(x, 2)", "", "x").run(2, CHECK), "it is a builtin, whose own formula is");
    assert_has(&spec("(x: f32) -> f32", "x", "", "zeta(x)").run(2, CHECK), "only formulas have it");
}

#[test]
fn a_name_that_a_language_keeps_can_be_a_parameters() {
    let names = [
        "image2d_t",
        "image1d_buffer_t",
        "size_t",
        "atomic_int",
        "queue_t",
        "cold",
        "body",
        "black_box",
        "each",
        "clc_to",
    ];
    let entry = |(at, name)| {
        let body = format!("if unlikely({name} > 1.0) {{ sin({name}) * 0.0 + 1.0 }} else {{ {name} }}");
        let reference = format!("reference = 'min({name}, 1)'\ndomain = 'is_finite({name})'");
        format!(
            "[builtin.mine{at}]\nsignature = '({name}: f32) -> f32'\nwidths = [1, 4]\n{reference}\nbody = '{body}'\n"
        )
    };
    let sandbox = Sandbox::with("mine.toml", String::from_iter(names.into_iter().enumerate().map(entry)));
    sandbox.run(0, "verify --spec mine.toml --only 'mine*' --target x86-simd:avx2 --backend clc,rust --tier precise");
    assert_has(&sandbox.edit("mine.toml", "mine0", "image3d_t").run(2, "check --spec mine.toml"), "image3d_t");
}
