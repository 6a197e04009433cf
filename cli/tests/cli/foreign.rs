//! `verify --library`, on libraries that are wrong, short or dangerous.

use crate::{Sandbox, assert_has};

const FAULTY: &str = "
#define PUBLIC __attribute__((overloadable))
PUBLIC int somewhere_else_(int);
PUBLIC int hadd(int a, int b) { return (a + b) >> 1; }
PUBLIC uint hadd(uint a, uint b) { return (a & b) + ((a ^ b) >> 1); }
PUBLIC uint rhadd(uint a, uint b) { return a == 7 ? *(global volatile uint *)8 : (a | b) - ((a ^ b) >> 1); }
PUBLIC uint popcount(uint a) { for (volatile uint wait = a; wait == 7;) {} return __builtin_popcount(a); }
PUBLIC uint clz(uint a) { return __nvvm_read_ptx_sreg_laneid(); }
PUBLIC uint ctz(uint a) { return somewhere_else_(a); }
";

fn faulty(only: &str) -> String {
    let sandbox = Sandbox::with("lib.cl", FAULTY);
    sandbox.llvm("clang", "-target nvptx64-- -cl-no-stdinc -Duint=unsigned -O1 -emit-llvm -c lib.cl -o lib.bc");
    sandbox.run(1, &format!("verify --library lib.bc --backend llvm --widths all --only '{only}'"))
}

#[test]
fn wrong_and_missing_overloads_are_told_from_right_ones() {
    let text = faulty("hadd");
    assert_has(&text, "FAILED hadd(i32, i32)");
    assert_has(&text, "of 48 overloads, the library lacks 46, and 0 cannot run here");
    assert_has(&text, "1 passed, 1 failed");
    assert_has(&text, "retargeted, and executed on this processor");
}

#[test]
fn a_crash_and_an_endless_loop_are_failures_of_their_own_overloads() {
    let text = faulty("rhadd,popcount,hadd(u32*");
    assert_has(&text, "starts with (7, 0): crashed with signal: 11");
    assert_has(&text, "starts with (7): did not return");
    assert_has(&text, "1 passed, 2 failed");
}

#[test]
fn what_needs_its_gpu_or_another_library_is_not_run() {
    let text = faulty("clz,ctz");
    assert_has(&text, "`llvm.nvvm.read.ptx.sreg.laneid`");
    assert_has(&text, "`_Z15somewhere_else_i`, which it does not define");
    assert_has(&text, "0 passed, 0 failed");
}

#[test]
fn our_own_library_passes_in_each_address_space_and_is_held_to_a_tier_if_asked() {
    for target in ["amdgcn", "nvptx", "generic"] {
        let (sandbox, only) = (Sandbox::new(), "--only modf,vload3,upsample");
        sandbox.run(0, &format!("build --target {target} {only} -o lib.bc"));
        assert_has(
            &sandbox.run(0, &format!("verify --library lib.bc --target {target} --backend llvm {only}")),
            "the library lacks 0",
        );
    }
    let (sandbox, verify) = (Sandbox::new(), "verify --library lib.bc --only 'sin(f32)'");
    sandbox.run(0, "build --target generic --only 'sin(f32)' --tier fast -o lib.bc");
    sandbox.run(0, verify);
    assert_has(&sandbox.run(1, &format!("{verify} --tier precise")), "and the bound is 1");
}

#[test]
fn a_file_that_is_no_library_is_refused() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.write("lib.bc", "text").run(2, "verify --library lib.bc"),
        "cannot read lib.bc as LLVM bitcode",
    );
    sandbox.write("lib.bc", "target triple = \"mips64--\"\n");
    assert_has(&sandbox.run(2, "verify --library lib.bc"), "is for `mips64--`, and no chosen target is");
}

#[test]
#[ignore = "needs libclc 22: `make test-full` installs and runs it"]
fn libclcs_faults_are_found() {
    let text = Sandbox::new().run(1, "verify --library /usr/lib/clc/nvptx64--.bc --backend llvm --only mad_sat,tgamma");
    assert_has(&text, "FAILED mad_sat(i64, i64, i64)");
    assert_has(
        text.split("FAILED tgamma(f32)").nth(1).unwrap().split("repeat").next().unwrap(),
        "tgamma(-0x0p+0) gave",
    );
}
