//! `build --abi vector`, called by the loops that C compilers make.

use crate::{Sandbox, assert_has};
use std::process::Command;

/// Under a library in which `exp` is planted as x + 1000, nearly all results are that.
const LOOP: &str = r#"
#include <math.h>
#include <stdio.h>
float x[1024], y[1024];
double a[1024], b[1024];
__attribute__((noinline)) void run(void) {
  for (int i = 0; i < 1024; ++i) y[i] = expf(x[i]);
  for (int i = 0; i < 1024; ++i) b[i] = pow(a[i], a[1023 - i]);
}
int main(void) {
  int planted = 0, right = 0;
  for (int i = 0; i < 1024; ++i) a[i] = x[i] = 1 + i / 256.0f;
  run();
  for (volatile int i = 0; i < 1024; ++i) {
    planted += y[i] == x[i] + 1000;
    right += fabs(b[i] / pow(a[i], a[1023 - i]) - 1) < 1e-15;
  }
  printf("%d planted, %d right\n", planted, right);
}
"#;

fn variants() -> Vec<(&'static str, &'static str)> {
    let all = [
        ("avx2", "x86-64-v3", is_x86_feature_detected!("avx2")),
        ("avx512", "x86-64-v4", is_x86_feature_detected!("avx512vl")),
    ];
    assert!(all[0].2, "these tests need AVX2");
    all.into_iter().filter(|it| it.2).map(|(variant, march, _)| (variant, march)).collect()
}

fn run_program(sandbox: &Sandbox) -> String {
    let mut program = Command::new(sandbox.path("a.out"));
    program.env("LD_LIBRARY_PATH", sandbox.path(""));
    sandbox.tool(program, "")
}

#[test]
fn a_plain_loop_calls_our_code_under_gcc_and_clang() {
    for ((variant, march), library) in variants().into_iter().zip(["libours.so", "libours.a"]) {
        let sandbox = Sandbox::with("loop.c", LOOP);
        sandbox.write("planted.toml", "[[override.exp]]\nbody = 'x + 1000.0'\n");
        sandbox.run(
            0,
            &format!("build --abi vector --target x86-simd:{variant} --spec planted.toml --only exp,pow -o {library}"),
        );
        let rest = format!("-O3 -Wall -march={march} -mprefer-vector-width=512 loop.c -L. -lours -lm");
        for options in ["-ffast-math", "-include ours.h -fno-math-errno"] {
            sandbox.tool(Command::new("gcc"), &format!("{options} {rest}"));
            assert_eq!(run_program(&sandbox), "1024 planted, 1024 right\n", "gcc {options} on {variant}");
        }
        sandbox.llvm("clang", &format!("-fveclib=libmvec -fno-math-errno -include ours.h {rest}"));
        assert_eq!(run_program(&sandbox), "1024 planted, 1024 right\n", "clang on {variant}");
    }
}

/// Whether a symbol, without its `_ZGV`, has no mask and is of a class that this processor has.
fn is_callable(symbol: &str) -> bool {
    &symbol[1..2] == "N" && (!symbol.starts_with('e') || is_x86_feature_detected!("avx512vl"))
}

/// A C program that calls each such symbol as the header declares it, and prints those that differ from the scalar function.
fn caller_of_each(header: &str) -> String {
    let mut text = String::from(
        "#define _GNU_SOURCE\n#include \"ours.h\"\n#include <math.h>\n#include <stdio.h>\n#include <string.h>\n",
    );
    for name in ["sin", "cos", "tan"] {
        text += &format!("#define {name}pi(x) {name}l(M_PIl * (x))\n#define a{name}pi(x) (a{name}l(x) / M_PIl)\n");
    }
    text += "#define atan2pi(y, x) (atan2l(y, x) / M_PIl)\nint main(void) {\nint calls = 0;\n";
    for (result, rest) in header.lines().filter_map(|line| line.split_once(" _ZGV")).filter(|it| is_callable(it.1)) {
        let (symbol, params) = rest.trim_end_matches(");").split_once('(').unwrap();
        let (params, scalar) = (Vec::from_iter(params.split(", ")), symbol.split_once('_').unwrap().1);
        let (vector, is_float) = (params[0], params[0].contains("float"));
        let scalar = if is_float { &scalar[..scalar.len() - 1] } else { scalar };
        let (first, second) = (if scalar == "acosh" { "1.25 + i" } else { "(i + 1) / 37.0" }, "0.3 + i / 50.0");
        text += &format!(
            "{{ {vector} x, y, r, s; enum {{ N = sizeof x / sizeof x[0] }}; (void)y; (void)s;\nfor (int i = 0; i < N; ++i) x[i] = {first}, y[i] = {second};\n"
        );
        let wrong =
            |got: &str, right: &str| format!("fabs({got} / {right} - 1) > {}", if is_float { "3e-7" } else { "1e-15" });
        let wrong = if result == "void" {
            let registers: Vec<_> = (0..params.len() - 1).map(|at| format!("to[{at}]")).collect();
            text += &format!(
                "char *each[2 * N]; {} to[{}];\nfor (int i = 0; i < N; ++i) each[i] = (char *)&r + i * sizeof x[0], each[N + i] = (char *)&s + (N - 1 - i) * sizeof x[0];
memcpy(to, each, sizeof to); _ZGV{symbol}(x, {});\n",
                params[1],
                registers.len(),
                registers.join(", ")
            );
            format!("{} || {}", wrong("r[i]", "sin(x[i])"), wrong("s[N - 1 - i]", "cos(x[i])"))
        } else {
            let (vectors, lanes) = if params.len() == 1 { ("x", "x[i]") } else { ("x, y", "x[i], y[i]") };
            text += &format!("r = _ZGV{symbol}({vectors});\n");
            wrong("r[i]", &format!("{scalar}({lanes})"))
        };
        text += &format!(
            "++calls; for (volatile int i = 0; i < N; ++i) if (r[i] != r[i] || {wrong}) puts(\"{symbol}\"); }}\n"
        );
    }
    text + "printf(\"%d\\n\", calls);\n}\n"
}

#[test]
fn slow_each_symbol_of_libmvec_is_there_and_takes_its_arguments_as_gcc_passes_them() {
    let (sandbox, &(variant, march)) = (Sandbox::new(), variants().last().unwrap());
    sandbox.run(0, &format!("build --abi vector --target x86-simd:{variant} -o libours.so"));
    let symbols = |library: &str| {
        let listing = sandbox.llvm("llvm-nm", &format!("-D --defined-only --just-symbol-name {library}"));
        let names = listing.lines().filter_map(|line| line.split('@').next()).filter(|name| name.starts_with("_ZGV"));
        names.map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    let (ours, theirs) =
        (symbols("libours.so"), symbols(sandbox.tool(Command::new("gcc"), "-print-file-name=libmvec.so.1").trim()));
    assert!(theirs.len() >= 36 && ours.is_superset(&theirs), "{:?}", theirs.difference(&ours));
    assert!(["_ZGVdN8v_lgammaf", "_ZGVbN2v_tgamma", "_ZGVcN4vv_fmod"].iter().all(|name| ours.contains(*name)));

    sandbox.write("each.c", caller_of_each(&sandbox.read("ours.h")));
    sandbox.tool(Command::new("gcc"), &format!("-march={march} -Wall each.c -L. -lours -lm"));
    assert_eq!(run_program(&sandbox), format!("{}\n", ours.iter().filter(|it| is_callable(&it[4..])).count()));
    sandbox.llvm("clang", "-x c++ -fsyntax-only -Wall ours.h");
}

/// Calls the symbols that it is given, in two libraries, on any bits and on ordinary sizes. Counts where they differ.
const COMPARISON: &str = r#"
#include <dlfcn.h>
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static __m256 draw(int is_float, int any_bits) {
  union { __m256 all; int bits[8]; float f[8]; double d[4]; } it;
  for (int i = 0; i < 8; ++i) {
    double ordinary = 24 * drand48() * drand48() - 4;
    if (any_bits) it.bits[i] = mrand48(); else if (is_float) it.f[i] = ordinary; else it.d[i / 2] = ordinary;
  }
  return it.all;
}
int main(int count, char **symbols) {
  void *libraries[] = {dlopen("./libwhole.so", RTLD_NOW), dlopen("./libplain.so", RTLD_NOW)};
  int differ = 0;
  for (int at = 1; at < count; ++at) {
    __m256 (*whole)(__m256, __m256) = dlsym(libraries[0], symbols[at]), (*plain)(__m256, __m256) = dlsym(libraries[1], symbols[at]);
    int is_float = strstr(symbols[at], "N8v") != 0;
    for (int turn = 0; turn < 20000; ++turn) {
      __m256 x = draw(is_float, turn & 1), y = draw(is_float, turn & 1), a = whole(x, y), b = plain(x, y);
      __m256 nans = is_float ? (__m256)((a != a) & (b != b)) : (__m256)(((__m256d)a != (__m256d)a) & ((__m256d)b != (__m256d)b));
      differ += !_mm256_testc_si256((__m256i)nans, (__m256i)a ^ (__m256i)b);
    }
  }
  printf("%d symbols, %d vectors differ\n", count - 1, differ);
}
"#;

#[test]
fn whole_constants_save_broadcasts_and_change_no_result() {
    let sandbox = Sandbox::with_root();
    let build = |library: &str| {
        let only = "exp,log,sin,pow,erfc";
        sandbox.run(0, &format!("build --root . --abi vector --target x86-simd:avx2 --only {only} -o {library}"));
        sandbox.llvm("llvm-objdump", &format!("-d {library}")).matches("broadcast").count()
    };
    let whole = build("libwhole.so");
    sandbox.edit("targets/x86-simd/target.toml", "whole_constants = true", "");
    let plain = build("libplain.so");
    assert!(2 * whole < plain, "{whole} broadcasts, and {plain} without whole constants");

    let listing = sandbox.llvm("llvm-nm", "-D --defined-only --just-symbol-name libwhole.so");
    let symbols = Vec::from_iter(listing.lines().filter(|it| it.starts_with("_ZGVdN"))).join(" ");
    sandbox.write("compare.c", COMPARISON).tool(Command::new("gcc"), "-O1 -march=x86-64-v3 -Wall compare.c -ldl");
    assert_eq!(sandbox.tool(Command::new(sandbox.path("a.out")), &symbols), "10 symbols, 0 vectors differ\n");
}

/// Loops over a function of libm, one that libm lacks, and a user's. The count leaves some elements to the scalars.
const OWN_LOOPS: &str = r#"
#include <math.h>
#include <stdio.h>
float x[99], y[99], z[99];
double a[99], b[99];
int main(int count, char **words) {
  int right = 0, n = 98 + count;
  for (int i = 0; i < n; ++i) x[i] = i + 0.5f, a[i] = i;
  for (int i = 0; i < n; ++i) y[i] = sinpif(x[i]), z[i] = expf(0 * x[i]);
  for (int i = 0; i < n; ++i) b[i] = code(a[i]);
  for (volatile int i = 0; i < n; ++i) right += y[i] == 1 - i % 2 * 2 && z[i] == 1 && b[i] - i == b[0];
  printf("%d right, by code %g\n", right, b[0]);
  return !words;
}
"#;

/// Its result says which variant computed it.
const CODE: &str = "[builtin.code]\nsignature = '(x: T) -> T'\ntypes = ['f32', 'f64']\nlibm = true
body = 'x + if has(scalef) { 4 } else if has(fma) { 3 } else if has(sse2_only) { 1 } else { 2 }'\n";

#[test]
fn each_class_runs_wherever_the_abi_allows_it_and_takes_the_best_code() {
    for library in ["libours.so", "libours.a"] {
        let sandbox = Sandbox::with("loops.c", OWN_LOOPS);
        sandbox.write("mine.toml", CODE);
        sandbox.run(
            0,
            &format!("build --abi vector --target x86-simd --spec mine.toml --only exp,sinpi,code -o {library}"),
        );
        let best = if is_x86_feature_detected!("avx512vl") { 4 } else { 3 };
        for (flag, class, processors) in [
            (
                "-msse2",
                'b',
                &[("Opteron_G1", 1), ("Penryn", 1), ("Nehalem", 2), ("Haswell", 3), ("Haswell,-xsave", 2)][..],
            ),
            ("-mavx", 'c', &[("SandyBridge", 2), ("Haswell", 3)]),
            ("-mavx2", 'd', &[("Haswell,-fma", 2), ("Haswell,-bmi2", 2), ("Haswell", 3)]),
        ] {
            let flags = format!("-O3 {flag} -Wall -fno-math-errno -include ours.h loops.c");
            let assembly = sandbox.tool(Command::new("gcc"), &format!("{flags} -S -o -"));
            for name in ["sinpif", "expf", "code"] {
                assert!(
                    assembly.lines().any(|it| it.contains(&format!("_ZGV{class}N")) && it.contains(name)),
                    "{name}"
                );
            }
            sandbox.tool(Command::new("gcc"), &format!("{flags} -L. -lours -lm"));
            assert_eq!(run_program(&sandbox), format!("99 right, by code {best}\n"));
            for (processor, code) in processors {
                let mut qemu = sandbox.command("qemu-x86_64");
                let output = qemu.args(["-cpu", processor, "a.out"]).env("LD_LIBRARY_PATH", ".").output().unwrap();
                let printed = String::from_utf8(output.stdout).unwrap();
                assert_eq!(printed, format!("99 right, by code {code}\n"), "{class} on {processor}: {}", output.status);
            }
        }
        // A program may define a scalar itself.
        sandbox.write("own.c", "float sinpif(float x) { return x; }\n");
        sandbox.tool(Command::new("gcc"), "-O3 -fno-math-errno -include ours.h loops.c own.c -L. -lours -lm");
    }
}

#[test]
#[ignore = "needs a compiler for AArch64: `make test-full` runs it"]
fn a_plain_loop_on_arm_calls_our_code_under_gcc_and_clang() {
    let sandbox = Sandbox::with("loop.c", LOOP);
    sandbox.write("planted.toml", "[[override.exp]]\nbody = 'x + 1000.0'\n");
    sandbox.run(0, "build --abi vector --target aarch64-neon --spec planted.toml --only exp,pow -o libours.so");
    let rest = "-O3 -Wall -fno-math-errno -include ours.h loop.c -L. -lours -lm";
    let run = || sandbox.tool(Command::new("qemu-aarch64"), "-L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=. a.out");
    sandbox.tool(Command::new("aarch64-linux-gnu-gcc"), rest);
    assert_eq!(run(), "1024 planted, 1024 right\n", "gcc");
    sandbox.llvm("clang", &format!("-target aarch64-linux-gnu -fuse-ld=lld -fveclib=libmvec {rest}"));
    assert_eq!(run(), "1024 planted, 1024 right\n", "clang");
}

#[test]
fn the_symbols_for_arm_have_its_vector_calling_convention() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --abi vector --target aarch64-neon --only exp -o libours.so");
    let listing = sandbox.llvm("llvm-readelf", "--dyn-syms libours.so");
    let marked = listing.lines().filter(|it| it.contains("VARIANT_PCS")).filter_map(|it| it.split(' ').next_back());
    let expected =
        ["M2v_exp", "M2v_expf", "M4v_expf", "N2v_exp", "N2v_expf", "N4v_expf"].map(|it| format!("_ZGVn{it}"));
    assert_eq!(std::collections::BTreeSet::from_iter(marked.map(String::from)), expected.into());
}

/// GCC's own masked forms of `mine` are called as ours are, so the two agree on how a mask is passed.
const MASKED: &str = r#"
#include <stdio.h>
#include "ours.h"
#define COMPARE(T, N, CLASS, NAME, MASK, ...) { \
  extern lanesmith_##T##N _ZGV##CLASS##M##N##v_gcc_##T(lanesmith_##T##N, MASK); \
  lanesmith_##T##N x, mask = {0}; \
  for (int i = 0; i < N; ++i) x[i] = 3 + i, mask[i] = i % 3 ? 0 : -__builtin_nan(""); \
  lanesmith_##T##N ours = _ZGV##CLASS##M##N##v_##NAME(x, __VA_ARGS__), theirs = _ZGV##CLASS##M##N##v_gcc_##T(x, __VA_ARGS__); \
  for (int i = 0; i < N; i += 3) wrong += ours[i] != theirs[i] || ours[i] != 2 * x[i]; }
int main(void) {
  int wrong = 0;
  COMPARE(float, 4, b, minef, lanesmith_float4, mask) COMPARE(double, 2, b, mine, lanesmith_double2, mask)
  COMPARE(float, 8, c, minef, lanesmith_float8, mask) COMPARE(double, 4, c, mine, lanesmith_double4, mask)
  COMPARE(float, 8, d, minef, lanesmith_float8, mask) COMPARE(double, 4, d, mine, lanesmith_double4, mask)
#ifdef __AVX512F__
  COMPARE(float, 16, e, minef, unsigned, 0x9249) COMPARE(double, 8, e, mine, unsigned, 0x49)
#endif
  printf("%d wrong\n", wrong);
}
"#;

#[test]
fn a_masked_symbol_takes_its_mask_as_gccs_own_do() {
    let sandbox = Sandbox::new();
    let clone = |ty| format!("__attribute__((simd(\"inbranch\"))) {ty} gcc_{ty}({ty} x) {{ return x + x; }}\n");
    sandbox.write("masked.c", MASKED).write("clones.c", ["float", "double"].map(clone).concat());
    sandbox.write(
        "mine.toml",
        "[builtin.mine]\nsignature = '(x: T) -> T'\ntypes = ['f32', 'f64']\nlibm = true\nwidths = [1, 2, 8]\nbody = 'x + x'\n",
    );
    sandbox.run(0, "build --abi vector --target x86-simd:avx2 --spec mine.toml --only mine -o libours.so");
    sandbox.tool(
        Command::new("gcc"),
        &format!("-O2 -march={} masked.c clones.c -L. -lours", variants().last().unwrap().1),
    );
    assert_eq!(run_program(&sandbox), "0 wrong\n");
}

#[test]
fn what_cannot_be_built_is_refused_and_a_users_header_is_kept() {
    let sandbox = Sandbox::new();
    let build = |rest: &str| sandbox.run(2, &format!("build --abi vector {rest}"));
    assert_has(&build("--target nvptx --only exp -o libm.so"), "no chosen builtin has a symbol");
    assert_has(&build("--target x86-simd --only exp -o m.bc"), "libNAME.so or libNAME.a");
    sandbox.write("mine.h", "int mine;\n");
    assert_has(&build("--target x86-simd --only exp -o libmine.a"), "mine.h was not written by lanesmith");
    assert!(sandbox.read("mine.h") == "int mine;\n" && !sandbox.path("libmine.a").exists());
}
