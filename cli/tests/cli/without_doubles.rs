//! The library for a device that has no doubles, and floats where doubles are slow.

use crate::{PROGRAM, Sandbox, assert_has};
use rayon::prelude::*;
use std::process::Command;

#[test]
fn no_double_is_left_in_either_language_or_any_tier() {
    let cases = ["spirv --tier rounded", "amdgcn --tier precise", "nvptx:sm_50 --tier fast"];
    cases.par_iter().for_each(|case| {
        let sandbox = Sandbox::new();
        sandbox.run(0, &format!("generate --without fp64 --emit clc,llvm --target {case}"));
        let files = crate::contents(&sandbox.path("output"));
        let text = |ending: &str| {
            let chosen = files.iter().filter(|(path, _)| path.to_string_lossy().ends_with(ending));
            String::from_iter(chosen.map(|(_, bytes)| String::from_utf8_lossy(bytes)))
        };
        let (ir, source) = (text(".ll"), text(".cl"));
        assert!(ir.contains("@_Z3sinf(") && ir.contains("@_Z6tgammaDv4_f(") && source.contains(" powr("), "{case}");
        for line in ir.lines().chain(source.lines()) {
            let code = line.split("//").next().unwrap().split("; ").next().unwrap();
            let mut words = code.split(|c: char| !c.is_alphabetic() && c != '_');
            assert!(!words.any(|word| word == "double"), "{case}: {line}");
        }
    });
}

/// These rows have a double that is not their `T`. The standard bodies reach the first through their coefficients.
#[test]
fn no_row_keeps_a_double_from_elsewhere_in_its_signature() {
    let body = "prim::after(x, prim::in_scalar_register(0.1) * x as f64)";
    let sandbox = Sandbox::with("mine.toml", format!("[builtin.late]\nsignature = '(x: f32) -> f32'\nbody = '{body}'"));
    for from in ["clc", "llvm"] {
        let options = format!("--without fp64 --target amdgcn:gfx90a --tier rounded --from {from}");
        sandbox.run(0, &format!("build --spec mine.toml {options} --only erf,late -o lib.bc"));
        let ir = sandbox.llvm("llvm-dis", "lib.bc -o -");
        assert!(ir.contains("@_Z3erff(") && ir.contains("@_Z4latef("), "{from}");
        assert_eq!(ir.lines().find(|line| line.contains("double ") || line.contains("double>")), None, "{from}");
    }
}

#[test]
fn the_spirv_file_asks_for_no_doubles() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "libclc --without fp64 --target spirv:spirv32 --only math,geometric,convert_float_rtz --out clc");
    let text = sandbox.tool(Command::new("spirv-dis"), "--raw-id clc/spirv32/spirv-mesa3d-.spv");
    assert!(text.contains("\"_Z3powff\" Export") && !text.contains("Float64") && !text.contains("OpTypeFloat 64"));
}

#[test]
fn slow_the_functions_that_had_doubles_keep_their_bounds() {
    let only = "sin,cos,tan,pow,powr,pown,rootn,lgamma,tgamma,erfc,fma,length,normalize,convert_float_rtp,clz";
    let options = "--without fp64 --target generic,x86-simd:sse2 --backend llvm,rust --widths native";
    assert_has(&Sandbox::new().run(0, &format!("verify {options} --only {only}")), " 0 failed");
}

/// LLVM can loop for ever on the constants of its exact overflow test, so the limit turns that into a failure.
#[test]
fn the_rounded_distance_compiles_for_webassembly() {
    let verify = "verify --without fp64 --target wasm32 --backend clc,llvm --tier rounded --only distance([f32*";
    let sandbox = Sandbox::new();
    let output = sandbox.command("prlimit").args(["--cpu=60", PROGRAM]).args(verify.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_has(&String::from_utf8_lossy(&output.stdout), "6 passed, 0 failed");
}

/// The runner links with the linker's default stack.
#[test]
fn the_widest_vectors_fit_in_the_stack_of_webassembly() {
    let verify = "verify --without fp64 --target wasm32 --backend clc,llvm --tier rounded --only lgamma(f16*";
    assert_has(&Sandbox::new().run(0, verify), "\n2 passed, 0 failed");
}

/// An operation in a body, and in C.
const OPERATIONS: [(&str, &str); 12] = [
    ("x + y", "x + y"),
    ("x - y", "x - y"),
    ("x * y", "x * y"),
    ("x / y", "x / y"),
    ("prim::sqrt(x)", "sqrt(x)"),
    ("prim::fma(x, y, z)", "fma(x, y, z)"),
    ("prim::fma(x, y, -(x * y))", "fma(x, y, -(x * y))"),
    ("if x < y { z } else if x == y { x } else { y }", "x < y ? z : x == y ? x : y"),
    ("x as f32 as f64", "(float)x"),
    ("to_bits(x) as i64 as f64", "(long)bits(x)"),
    ("if prim::fabs(x) < 1e18 { x as i64 as f64 } else { 0.0 }", "fabs(x) < 1e18 ? (long)x : 0"),
    ("prim::rint(x)", "rint(x)"),
];

/// Its operands have few or many bits, and exponents that are near each other, the middle or the ends.
const COMPARISON: &str = r#"#include <math.h>
#include <stdio.h>
typedef unsigned long word;
word bits(double x) { return __builtin_bit_cast(word, x); }
word next(void) { static word s = 1; s ^= s << 13; s ^= s >> 7; return s ^= s << 17; }
double operand(void) {
    static const word starts[] = {0, 0, 480, 860, 990, 1020, 1020, 1060, 1500, 1985, 2044};
    word exponent = starts[next() % 11] + next() % (next() % 2 ? 4 : 64), fraction = next() >> next() % 64 << next() % 64;
    if (next() % 4 == 0) fraction = next() % 2 ? ~fraction : 0;
    return __builtin_bit_cast(double, next() << 63 | (exponent > 2047 ? 2047 : exponent) << 52 | fraction << 12 >> 12);
}
#define CHECK(name, formula) { \
    word name(word, word, word); \
    double ours = __builtin_bit_cast(double, name(bits(x), bits(y), bits(z))), theirs = formula; \
    if (bits(ours) != bits(theirs) && !(isnan(ours) && isnan(theirs))) \
        return printf("%s of %a, %a, %a is not %a", #formula, x, y, z, ours), 1; }
int main(void) { for (int i = 0; i < 2000000; i++) { double x = operand(), y = operand(), z = operand(); CHECKS } }
"#;

#[test]
fn the_doubles_of_a_body_have_the_bits_of_the_processors() {
    let (sandbox, mut spec, mut checks) = (Sandbox::new(), String::new(), String::new());
    for (at, (body, formula)) in OPERATIONS.into_iter().enumerate() {
        spec += &format!(
            "[builtin.soft{at}]\nlink_name = 'soft{at}'\nwidths = [1]\nsignature = '(a: u64, b: u64, c: u64) -> u64'\n\
             body = 'let (x, y, z) = (from_bits::<f64>(a), from_bits::<f64>(b), from_bits::<f64>(c)); to_bits({body})'\n"
        );
        checks += &format!("CHECK(soft{at}, {formula}) ");
    }
    sandbox.write("mine.toml", spec).write("main.c", COMPARISON.replace("CHECKS", &checks));
    sandbox.run(0, "build --spec mine.toml --without fp64 --target generic --only soft* -o lib.bc");
    assert!(!sandbox.llvm("llvm-dis", "lib.bc -o -").contains(" double "));
    sandbox.llvm("clang", "-O2 -w -ffp-contract=off -fuse-ld=lld main.c lib.bc -lm -o compare");
    sandbox.tool(Command::new(sandbox.path("compare")), "");
}

#[test]
fn floats_use_doubles_only_where_those_are_fast() {
    let sandbox = Sandbox::new();
    for (target, tier) in ["nvptx:sm_86", "amdgcn:gfx1100"].into_iter().flat_map(|it| [(it, "precise"), (it, "fast")]) {
        sandbox.run(0, &format!("build --target {target} --tier {tier} --only math,geometric -o lib.bc"));
        let floats = "--recursive --rfunc=^_Z[0-9]+[a-z0-9_]+(f|ff|fff|fi|fP.*|ffP.*|Dv4_f|Dv4_fS_)$";
        sandbox.llvm("llvm-extract", &format!("'{}' -S lib.bc -o floats.ll", floats.replace(' ', "' '")));
        let ir = sandbox.read("floats.ll");
        assert!(ir.contains("@_Z3powff(") && ir.contains("@_Z6lengthDv4_f("));
        assert_eq!(ir.lines().find(|line| line.contains(" double")), None, "{target} {tier}");
    }
}
