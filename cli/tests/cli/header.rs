//! `build -o FILE.h`, in each compiler that is here, and the plain names of a library for C.

use crate::{Sandbox, assert_has, lines};
use std::process::Command;

const STRICT: &str = "-Wall -Wextra -Wshadow -Wundef -pedantic -Werror";

/// Its names are keywords of C++, and its sum would be exact if it were fused.
const OWN: &str = r#"
[builtin.residue]
signature = "(this: T, new: T, class: i32) -> (T, i32)"
types     = ["f32", "f64"]
reference = "(nearest(this * this) - new, 0)"
body      = "let delete = this * this; (delete - new, 0)"
"#;

fn compile(sandbox: &Sandbox, compiler: &str, args: &str) -> String {
    if compiler == "clang" { sandbox.llvm(compiler, args) } else { sandbox.tool(Command::new(compiler), args) }
}

fn run(sandbox: &Sandbox) -> String {
    sandbox.tool(Command::new(sandbox.path("a.out")), "")
}

#[test]
fn select_is_the_one_for_scalars() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --prefix ls_ --only select -o lanesmith.h");
    sandbox.write("main.c", "#include \"lanesmith.h\"\nint main(void) { return ls_select_i32(7, 0, 1); }\n");
    compile(&sandbox, "gcc", &format!("{STRICT} main.c"));
    assert_eq!(run(&sandbox), "");
}

#[test]
fn the_example_gives_no_warning_in_c_and_cpp_and_needs_no_libm() {
    let sandbox = Sandbox::copy_of(&["examples/header/main.c"]);
    sandbox.run(0, "build --prefix ls_ --tier rounded -o lanesmith.h");
    for compiler in ["gcc", "clang"] {
        for flags in ["-std=c11", "-O2 -march=native", "-x c++ -std=c++17 -O2"] {
            compile(&sandbox, compiler, &format!("{STRICT} {flags} main.c"));
            assert_eq!(run(&sandbox), "0x1.729df6p-16 1.959963984540\n", "{compiler} {flags}");
        }
    }
}

#[test]
fn clang_compiles_it_for_the_host_and_the_device_of_cuda_and_hip() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --prefix ls_ -o lanesmith.h");
    sandbox.write(
        "kernel.cu",
        "#include \"lanesmith.h\"
        __attribute__((device, used)) void on_device(double *x) { *x = ls_erfcf((float)*x) + ls_sin(*x) + ls_j0(*x) + ls_sqrt(*x); }
        double on_host(double x) { return ls_erfc(x); }",
    );
    let cuda = "-x cuda -nocudainc -nocudalib -Wno-unknown-cuda-version --cuda-gpu-arch=sm_75";
    let hip = "-x hip -nogpuinc -nogpulib --offload-arch=gfx942";
    for (language, features, instruction) in [(cuda, "--cuda-feature=+ptx78", "fma.rn.f64"), (hip, "", "v_fma_f64")] {
        let compiled = |side: &str| sandbox.llvm("clang", &format!("{language} {side} {STRICT} -O2 -S kernel.cu -o -"));
        assert_has(&compiled(&format!("--cuda-device-only {features}")), instruction);
        assert_has(&compiled("--cuda-host-only"), "on_host");
    }
}

#[test]
fn a_users_builtin_keeps_its_bits_under_contraction_beside_a_second_header() {
    let sandbox = Sandbox::with("mine.toml", OWN);
    sandbox.run(0, "build --spec mine.toml --only residue --prefix my_ -o mine.h");
    sandbox.run(0, "build --only sincos,lgamma_r,exp -o plain.h");
    sandbox.write(
        "main.c",
        r#"#include "mine.h"
        #include "plain.h"
        #include "mine.h"
        #include <math.h>
        #include <stdio.h>
        int main(int count, char **words) {
          float x = 0x1.001p0f * count, s, c;
          int zero, sign;
          float rest = my_residuef(x, 1, !words, &zero);
          sincosf(0, &s, &c);
          lgammaf_r(-0.5f, &sign);
          printf("%a %d %g %g %d %.9f\n", rest, zero, s, c, sign, exp(count));
        }"#,
    );
    for compiler in ["gcc", "clang"] {
        for language in ["c", "c++"] {
            compile(&sandbox, compiler, &format!("-x {language} {STRICT} -O2 -march=native -ffp-contract=fast main.c"));
            assert_eq!(run(&sandbox), "0x1p-11 0 0 1 -1 2.718281828\n", "{compiler} as {language}");
        }
    }
    let refused = sandbox.command("gcc").args(["-ffast-math", "-fsyntax-only", "main.c"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&refused.stderr), "these functions need IEEE arithmetic");
    assert_has(&sandbox.run(0, "verify --spec mine.toml --only residue --backend c"), "4 passed, 0 failed");
}

#[test]
fn a_header_that_was_edited_is_kept_and_other_outputs_of_its_targets_are_refused() {
    let sandbox = Sandbox::with("mine.h", "int mine;\n");
    sandbox.run(2, "build --only fabs -o mine.h");
    assert_eq!(sandbox.read("mine.h"), "int mine;\n");
    assert_has(&sandbox.run(2, "build --only vload -o new.h"), "is a function of single values");
    assert_has(&sandbox.run(2, "build --target cuda --only exp -o lib.bc"), "cuda:any has no output in `llvm`");
    assert_has(&sandbox.run(2, "build --target nvptx --only exp -o lib.so"), "needs a processor's target");
}

#[test]
fn ctypes_calls_the_example_library() {
    let sandbox = Sandbox::copy_of(&["examples/python/with_ctypes.py"]);
    sandbox.run(0, "build --prefix ls_ --target x86-simd --only normcdf -o libls.so");
    let printed = sandbox.tool(Command::new("python3"), "with_ctypes.py");
    assert_eq!(printed, "7.619853024161e-24\n0.158655253931 0.500000000000 0.841344746069\n");
}

const ARRAYS: &str = r#"
#define LANESMITH_PLAIN_NAMES
#include "ours.h"
#include <assert.h>
int main(void) {
  for (unsigned length = 0; length < 40; ++length) {
    float x[41], s[41], c[41];
    double y[41], fraction[41];
    int exponent[41], is_nan[41];
    for (unsigned i = 0; i <= length; ++i) x[i] = i * 0.37f, y[i] = i + 0.5, s[i] = c[i] = fraction[i] = exponent[i] = is_nan[i] = 7;
    ls_sincosf_array(x, s, c, length);
    ls_frexp_array(y, fraction, exponent, length);
    if (length) y[0] = __builtin_nan("");
    ls_isnan_array(y, is_nan, length);
    for (unsigned i = 0; i < length; ++i) {
      float sine, cosine;
      int own;
      ls_sincosf(x[i], &sine, &cosine);
      assert(s[i] == sine && c[i] == cosine && sine * sine + cosine * cosine > 0.99f);
      assert(fraction[i] == ls_frexp(i + 0.5, &own) && own == exponent[i] && is_nan[i] == (i == 0));
    }
    assert(s[length] == 7 && c[length] == 7 && fraction[length] == 7 && exponent[length] == 7 && is_nan[length] == 7);
  }
}
"#;

#[test]
fn array_forms_give_the_scalars_results_at_each_length_in_both_kinds_of_library() {
    for abi in ["", "--abi vector"] {
        let sandbox = Sandbox::with("main.c", ARRAYS);
        sandbox
            .run(0, &format!("build {abi} --prefix ls_ --target x86-simd:avx2 --only sincos,frexp,isnan -o libours.a"));
        compile(&sandbox, "gcc", "-Wall -Werror main.c libours.a");
        run(&sandbox);
    }
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --abi vector --target x86-simd:avx2 --only exp -o libours.so");
    assert_eq!(
        lines(&sandbox.llvm("llvm-nm", "-Dj libours.so"), "exp"),
        ["exp_array", "exp_f16", "exp_f16_array", "expf_array"]
    );
}
