//! A float format that a spec adds, with no change to the generator.

use crate::{Sandbox, assert_has, lines};

const FORMATS: &str = "
[format.bf16]
exponent_bits = 8
mantissa_bits = 7

[format.e4m3]
exponent_bits = 4
mantissa_bits = 3
";

/// Each is exact: its reference is rounded once.
fn spec() -> Sandbox {
    let mut spec = String::from(FORMATS);
    for (name, signature, reference, body) in [
        ("plus", "(a: T, b: T) -> T", "a + b", "a + b"),
        ("times", "(a: T, b: T) -> T", "a * b", "a * b"),
        ("over", "(a: T, b: T) -> T", "a / b", "a / b"),
        ("fused", "(a: T, b: T, c: T) -> T", "a * b + c", "prim::fma(a, b, c)"),
        ("root_of", "(a: T) -> T", "sqrt(a)", "prim::sqrt(a)"),
        ("down", "(a: T) -> T", "floor(a)", "prim::floor(a)"),
        ("lesser", "(a: T, b: T) -> T", "if a < b { a } else { b }", "if a < b { a } else { b }"),
    ] {
        spec += &format!(
            "[builtin.{name}]\nname = '{name}_{{T}}'\nsignature = '{signature}'\ntypes = ['bf16', 'e4m3']\nwidths = [1, 4]\n\
             reference = '{reference}'\nbody = '{body}'\n"
        );
    }
    spec += "
[builtin.change]
name      = 'change_{T}_to_{D}{ROUNDING}'
signature = '(x: T) -> D'
types     = ['formats', 'i32', 'u64']
with      = { D = ['formats', 'i32'] }
rounding  = ['default', 'rtp']
where     = 'T == bf16 || D == bf16 || D == e4m3 && T == f64'
widths    = [1, 4]
reference = 'if D::IS_FLOAT { x } else { saturate(round_integer(x)) }'
body      = 'if D::IS_FLOAT { float_in_mode::<T, D, ROUNDING>(x) } else if ROUNDING == rtp { prim::ceil(x) as D } else { x as D }'

[builtin.growth]
name      = 'growth_{T}'
signature = '(x: T) -> T'
types     = ['bf16', 'f32', 'f64']
half      = 'promoted'
widths    = [1, 4]
reference = 'exp(x)'
tiered    = true
rounded   = ['bf16']
body      = 'exp(x)'
";
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", spec);
    sandbox
}

const VERIFY: &str = "verify --spec mine.toml --target generic,x86-simd:avx2,nvptx --only";

#[test]
fn slow_its_arithmetic_and_its_conversions_are_verified_in_each_language() {
    let text = spec().run(0, &format!("{VERIFY} 'user/*' --tier precise,rounded"));
    for builtin in ["plus", "fused", "change", "growth"] {
        assert!(lines(&text, &format!(" {builtin}")).iter().any(|line| line.ends_with("ok")), "{text}");
    }
    for language in ["clc", "llvm", "rust"] {
        assert_has(lines(&text, &format!(" generic:x86-64 {language}"))[0], "ok, executed");
    }
}

#[test]
fn a_double_that_is_rounded_twice_fails() {
    let sandbox = spec();
    sandbox.edit("mine.toml", "float_in_mode::<T, D, ROUNDING>(x)", "float_in_mode::<f32, D, ROUNDING>(x as f32)");
    assert_has(&sandbox.run(1, &format!("{VERIFY} change_double_to_bf16 --backend interp")), "FAILED");
}

#[test]
fn it_has_the_values_that_its_fields_give() {
    let sandbox = spec();
    // 1 + 2⁻⁸ is a tie between two values of bf16, and 448 is past the greatest e4m3 that IEEE's rules allow.
    for (call, result) in [
        ("change_double_to_bf16(0x1.01p0)", "0x1p+0"),
        ("change_double_to_bf16(0x1.0100000000001p0)", "0x1.02p+0"),
        ("change_double_to_bf16_rtp(1e-300)", "0x1p-133"),
        ("change_double_to_e4m3(247.0)", "0x1.ep+7"),
        ("change_double_to_e4m3(448.0)", "inf"),
    ] {
        let text = sandbox.run(0, &format!("eval --spec mine.toml --target generic --backend interp '{call}'"));
        assert!(
            text.lines().any(|line| line.contains("interp") && line.split_whitespace().any(|it| it == result)),
            "{text}"
        );
    }
}

#[test]
fn it_gets_the_standard_conversions() {
    let formats = "[format.f8e4m3b11fnuz]\nexponent_bits = 4\nmantissa_bits = 3\nbias = 11\nnans = 'negative_zero'
[format.f5]\nexponent_bits = 2\nmantissa_bits = 2\nnans = 'none'\n";
    let (sandbox, only) =
        (Sandbox::with("mine.toml", formats), "convert_f8e4m3b11fnuz*(f64),convert_float_f5,pack_f5,unpack_f5");
    let text = sandbox.run(0, &format!("verify --spec mine.toml --target generic --backend llvm --only '{only}'"));
    assert_has(&text, "13 passed, 0 failed");
    assert_eq!(sandbox.run(0, "run 'convert_f8e4m3b11fnuz_sat(1e9 as f32)' --spec mine.toml"), "30.0\n");
}

#[test]
fn a_format_that_cannot_be_is_refused() {
    for (name, fields, message) in [
        ("wide", "exponent_bits = 8\nmantissa_bits = 10", "has 16 bits at most, and this one has 19"),
        ("fine", "exponent_bits = 3\nmantissa_bits = 12", "1 to 10 `mantissa_bits`"),
        ("far", "exponent_bits = 8\nmantissa_bits = 3\nbias = 200", "must include 0 and lie within ±127"),
        ("mute", "exponent_bits = 4\nmantissa_bits = 3\nsigned = false\nnans = 'none'", "needs `nans`"),
        ("f16", "exponent_bits = 8\nmantissa_bits = 7", "`f16` is another type already"),
        ("global", "exponent_bits = 8\nmantissa_bits = 7", "`global` cannot name a format"),
    ] {
        let text =
            Sandbox::new().write("mine.toml", format!("[format.{name}]\n{fields}")).run(2, "list --spec mine.toml");
        assert_has(&text, message);
    }
}
