//! Our SPIR-V library under Mesa's OpenCL driver on llvmpipe, with Debian's libclc as the control.

use crate::{Ran, Sandbox, assert_has, checkout};
use std::collections::BTreeSet;

/// Where scripts/mesa.sh has put the driver and its libclc.
const MESA: &str = "target/mesa";
const FILE: &str = "spirv64-mesa3d-.spv";
const CHOSEN: &str = "--only math,async_copy";

fn verify(sandbox: &Sandbox, args: &str) -> Ran {
    let vendors = checkout().join(MESA).join("vendors");
    let environment = [("OCL_ICD_VENDORS", vendors.to_str().unwrap()), ("LP_CL", "1"), ("RUSTICL_ENABLE", "llvmpipe")];
    sandbox.run_with(&format!("verify {args}"), &environment)
}

/// The builtins that have a row with this verdict.
fn names<'a>(ran: &'a Ran, verdict: &str) -> BTreeSet<&'a str> {
    let rows = ran.text.lines().filter(|row| row.ends_with(verdict));
    rows.filter_map(|row| row.trim_start().split([' ', '(']).next()).collect()
}

#[test]
#[ignore = "needs Mesa"]
fn the_float_math_and_the_copies_pass_beside_libclcs() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "libclc --target spirv:spirv64 --out clc");
    let ours = verify(&sandbox, &format!("--library clc/spirv64/{FILE} --tier precise {CHOSEN}"));
    assert_eq!(ours.status, 0, "{}", ours.text);

    // libclc is held to OpenCL's bounds only. That most of it passes shows that the harness is sound.
    let libclc = checkout().join(MESA).join("usr/lib/clc").join(FILE);
    let control = verify(&sandbox, &format!("--library {libclc:?} {CHOSEN}"));
    let (passed, wrong) = (names(&control, " ok"), names(&control, " WRONG"));
    println!(
        "ours: {} builtins pass. libclc: {} pass, and these fail: {wrong:?}",
        names(&ours, " ok").len(),
        passed.len()
    );
    assert!(passed.len() > 30 && passed.contains("exp") && passed.contains("async_work_group_strided_copy"));
    assert_eq!(names(&ours, " ok"), &passed | &wrong);
}

#[test]
#[ignore = "needs Mesa"]
fn both_languages_pass_in_both_tiers() {
    let ran = verify(&Sandbox::new(), "--backend opencl --target spirv --tier precise,fast --widths native");
    assert_eq!(ran.status, 0, "{}", ran.text);
    assert_has(&ran.text, "spirv:spirv64 opencl from clc (fast)");
}

/// This Mesa has no doubles on llvmpipe.
#[test]
#[ignore = "needs Mesa"]
fn the_file_without_doubles_loads_and_passes() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "libclc --without fp64 --target spirv:spirv64 --out clc");
    let ran = verify(&sandbox, &format!("--library clc/spirv64/{FILE} --without fp64 --tier precise {CHOSEN}"));
    assert_eq!(ran.status, 0, "{}", ran.text);
    assert!(names(&ran, " ok").is_superset(&["sin", "pow", "tgamma"].into()), "{}", ran.text);
}

/// This shows whose code runs.
#[test]
#[ignore = "needs Mesa"]
fn a_wrong_builtin_fails() {
    let sandbox = Sandbox::with("wrong.toml", "[[override.exp]]\nbody = 'exp2(x)'");
    sandbox.run(0, &format!("build --spec wrong.toml --target spirv --only exp,log,fma -o {FILE}"));
    let ran = verify(&sandbox, &format!("--library {FILE} --only exp,log"));
    assert_eq!((names(&ran, " WRONG"), names(&ran, " ok")), (["exp"].into(), ["log"].into()), "{}", ran.text);
}
