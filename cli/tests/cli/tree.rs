//! The tree of OpenCL C that several targets share, as a maintainer of a library builds it.

use crate::{Sandbox, assert_has, checkout};
use std::collections::BTreeSet;
use std::process::Command;

const OPENCL: &str = "-x cl -cl-std=CL3.0 -cl-no-stdinc -Wall -Werror -Wno-psabi";
const TARGETS: [(&str, &str); 4] = [
    ("generic", "--target=x86_64-linux-gnu"),
    ("x86-simd", "--target=x86_64-linux-gnu -march=x86-64-v4"),
    ("nvptx", "--target=nvptx64--nvidiacl -march=sm_90 --cuda-feature=+ptx78"),
    ("amdgcn", "--target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib"),
];

/// The functions and tables that the preprocessor leaves of a library.
fn definitions(sandbox: &Sandbox, path: &str, flags: &str) -> BTreeSet<String> {
    let text = sandbox.llvm("clang", &format!("{OPENCL} {flags} -E -P {path}/lanesmith.cl"));
    let (mut found, mut lines) = (BTreeSet::new(), text.lines());
    let is_start = |line: &str| !line.starts_with("  ") && line.ends_with('{') && !line.contains("__clc_fence");
    while let Some(first) = lines.find(|line| is_start(line)) {
        found.insert(
            lines.by_ref().take_while(|line| !line.starts_with('}')).fold(first.to_owned(), |all, it| all + it),
        );
    }
    found
}

#[test]
fn a_target_in_the_shared_tree_has_the_functions_that_it_has_alone() {
    let (sandbox, only) = (Sandbox::new(), "generate --emit clc --only exp,erf,pow,hadd,length,barrier");
    sandbox.run(0, &format!("{only} --target {} --out shared", TARGETS.map(|it| it.0).join(",")));
    for (target, flags) in TARGETS {
        sandbox.run(0, &format!("{only} --target {target} --out alone"));
        let [shared, alone] =
            ["shared", "alone"].map(|tree| definitions(&sandbox, &format!("{tree}/clc/{target}"), flags));
        assert!(alone.iter().any(|it| it.contains("pow(double16 x")));
        assert_eq!(shared.symmetric_difference(&alone).next(), None, "{target}");
    }
    assert!(!sandbox.path("shared/clc/nvptx/clc.h").exists());
}

#[test]
fn a_second_chip_has_only_what_differs_from_the_first() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "generate --emit clc --only exp,dot --target amdgcn:gfx1010,amdgcn:gfx1030 --out .");
    assert!(sandbox.path("clc/amdgcn/math/exponential/exp.cl").exists());
    assert!(!sandbox.path("clc/amdgcn-gfx1030/math").exists());
    let flags = "--target=amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -S -emit-llvm -o -";
    assert_has(
        &sandbox.llvm("clang", &format!("{OPENCL} {flags} clc/amdgcn-gfx1030/lanesmith.cl")),
        "llvm.amdgcn.sdot4",
    );
}

#[test]
fn the_checked_in_tree_compiles_on_a_device_without_doubles() {
    let sandbox = Sandbox::new();
    for (target, flags) in TARGETS {
        let main = checkout().join(format!("output/clc/{target}/lanesmith.cl"));
        let without = "-Xclang -cl-ext=-cl_khr_fp64,-__opencl_c_fp64 -O2 -Xclang -disable-llvm-passes -emit-llvm";
        sandbox.llvm("clang", &format!("{OPENCL} {flags} {without} -c {} -o lib.bc", main.display()));
        let symbols = sandbox.llvm("llvm-nm", "lib.bc");
        assert!(symbols.contains("T _Z3expf\n") && !symbols.contains("_Z3expd"), "{target}");
        assert!(!symbols.contains(" U "), "{target}");
    }
}

#[test]
fn cmake_builds_a_target_of_the_tree() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "generate --emit clc --only exp --target generic,amdgcn --out .");
    assert_has(&sandbox.read("clc/amdgcn/primitives.cl"), "SPDX-License-Identifier: MIT OR Apache-2.0");
    let clang = lanesmith_runner::Llvm::find().unwrap().tool("clang");
    sandbox.tool(Command::new("cmake"), &format!("-S clc/amdgcn -B build -DCLANG={}", clang.get_program().display()));
    sandbox.tool(Command::new("cmake"), "--build build");
    let symbols = sandbox.llvm("llvm-nm", "build/lanesmith.bc");
    assert!(symbols.contains("T _Z3expDv4_d\n") && !symbols.contains(" U "), "{symbols}");
}
