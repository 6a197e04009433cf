//! The header of `build --abi vector` changes nothing but loops.

use crate::{Sandbox, assert_has};
use std::process::Command;

const SCALARS: &str = r#"
#define _XOPEN_SOURCE 600
#include <errno.h>
#include <math.h>
#include <stdio.h>
int main(int count, char **words) {
  double negative = lgamma(-0.5 * count), positive;
  int first = signgam;
  positive = lgamma(2.5 * count);
  printf("%d %d %d ", first, signgam, negative > positive);
  errno = 0;
  positive = log(-1.0 * count);
  printf("%d\n", errno == EDOM && positive != positive && words);
  return 0;
}
"#;

/// It has names that `<math.h>` or a careless header would take.
const NEIGHBOUR: &str = r#"
#define _GNU_SOURCE 1
#include <string.h>
static int y1, simd, vector_size;
static double exp10(double x) { return x; }
int f(char *text) { return y1 + simd + vector_size + (int)exp10(1) + !strchrnul(text, 0); }
"#;

fn with_library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --abi vector --target x86-simd:avx2 --only lgamma,log,log2,exp10,sinpi -o libours.a");
    sandbox
}

fn compile(sandbox: &Sandbox, compiler: &str, args: &str) {
    let args = format!("-O2 -Wall -Wextra -Wredundant-decls -pedantic -Werror {args}");
    if compiler == "gcc" {
        sandbox.tool(Command::new("gcc"), &args)
    } else {
        sandbox.llvm(compiler, &args)
    };
}

#[test]
fn scalar_calls_keep_signgam_and_errno_in_each_standard() {
    let sandbox = with_library();
    sandbox.write("scalars.c", SCALARS).write("scalars.cc", SCALARS.replace("#define _XOPEN_SOURCE 600", ""));
    let standards = ["c89", "c99", "gnu17", "c2x", "c++98", "c++11", "gnu++20"];
    for (compiler, standard) in ["gcc", "clang"].into_iter().flat_map(|it| standards.map(|standard| (it, standard))) {
        let source = if standard.contains("++") { "scalars.cc" } else { "scalars.c" };
        compile(&sandbox, compiler, &format!("-std={standard} -include ours.h {source} libours.a -lm"));
        assert_eq!(sandbox.tool(Command::new(sandbox.path("a.out")), ""), "-1 1 1 1\n", "{compiler} -std={standard}");
    }
}

#[test]
fn the_source_around_it_keeps_its_names_and_macros() {
    let sandbox = with_library();
    sandbox.run(0, "build --abi vector --target x86-simd:avx2 --only cospi -o lib.so");
    sandbox
        .write("neighbour.c", NEIGHBOUR)
        .write("old.c", "static double log2(double x) { return x; }\ndouble f(void) { return log2(1); }\n");
    let headers = "#include <tgmath.h>\n#include \"ours.h\"\n#include \"lib.h\"\n#include \"ours.h\"\n";
    sandbox.write("generic.c", format!("{headers}float f(float x) {{ return log(x) + sinpif(x) + cospif(x); }}\n"));
    for compiler in ["gcc", "clang"] {
        for args in [
            "-std=c99 -include ours.h neighbour.c",
            "-include ours.h neighbour.c",
            "-std=c89 -include ours.h old.c",
            "generic.c",
        ] {
            compile(&sandbox, compiler, &format!("-fsyntax-only {args}"));
        }
    }
}

#[test]
fn an_edited_header_is_kept() {
    let sandbox = with_library();
    let build = "build --abi vector --target x86-simd:avx2 --only log -o libours.a";
    sandbox.run(0, build);
    assert_has(&sandbox.edit("ours.h", "logf", "mine").run(2, build), "ours.h was edited");
}
