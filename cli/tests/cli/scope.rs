//! A bare `verify` runs all that `generate` would write, or says that it has not.

use crate::{Sandbox, assert_has, checkout, lines};

fn starter() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "init .");
    sandbox
}

#[track_caller]
fn the_failure(text: &str) -> &str {
    let failures = lines(text, "FAILED");
    assert_eq!(failures.len(), 1, "{text}");
    failures[0]
}

#[test]
fn slow_an_override_is_run_on_whichever_chip_it_names() {
    for (targets, place) in
        [("nvptx", "nvptx:sm_90"), ("amdgcn:gfx90a", "amdgcn:gfx90a"), ("spirv:spirv64-fma", "spirv:spirv64-fma")]
    {
        let sandbox = starter();
        let wrong = format!("[[override.hadd]]\ntypes = ['uchar']\ntargets = ['{targets}']\nbody = '(a + b) >> 1'\n");
        let text = sandbox.write("specs/more.toml", wrong).run(1, "verify");
        assert_has(the_failure(&text), &format!("hadd(u8, u8) on {place} interp:"));
        let text = sandbox.run(0, "verify --only user/more --target generic --backend interp");
        assert_has(&text, "not run: the override of hadd at specs/more.toml:1: it holds on no target that ran");
    }
}

#[test]
fn other_processors_are_run_unless_they_are_left_out() {
    let verify = "verify --only 'clz(u8)' --backend rust";
    let text =
        Sandbox::new().run(0, &format!("{verify} --except x86-simd,generic:x86-64-fma --runner absent-emulator"));
    assert_has(lines(&text, " aarch64-neon:armv8 rust")[0], "ok, executed through qemu-aarch64");
    assert_has(lines(&text, " wasm32:simd128 rust")[0], "ok, executed through wasmtime");
    assert!(lines(&text, " x86-simd").is_empty() && lines(&text, " generic:x86-64-fma").is_empty(), "{text}");
    assert_has(&Sandbox::new().run(2, &format!("{verify} --except wasm")), "unknown target `wasm`");
}

#[test]
fn each_tier_and_each_chips_arm_is_run() {
    let entry = "[builtin.mine]\nsignature = '(x: T) -> T'\ntypes = ['f16', 'f64']\nreference = 'x'\ntiered = true\nrounded = ['f16']\n";
    for (arm, place) in [("tier(fast)", "(fast): "), ("has(wave64)", " on amdgcn:gfx900 interp")] {
        let sandbox =
            Sandbox::with("mine.toml", format!("{entry}body = 'if T == f64 && {arm} {{ -x }} else {{ x }}'\n"));
        let text = sandbox.run(1, "verify --spec mine.toml --only mine --backend interp");
        assert_has(lines(&text, "FAILED mine(f64)")[0], place);
        assert_has(&text, "builtin (rounded)");
    }
}

#[test]
fn a_narrow_rust_register_is_run() {
    let sandbox = Sandbox::with_root();
    let row = |bits: u32, name: &str| {
        format!(
            "[[op.popcount]]\nvariants = ['avx2']\ntypes = ['u32']\nwhere = 'true'\nbits = [{bits}]\nrust = '{name}'\n"
        )
    };
    sandbox.write(
        "mine.toml",
        "[builtin.mine]\nsignature = '(x: u32) -> u32'\nreference = 'x'\nbody = 'prim::popcount(x)'\n",
    );
    let verify = "verify --root . --spec mine.toml --only mine --target x86-simd:avx2 --backend rust --widths sample";
    sandbox
        .write("targets/x86-simd/wrong.toml", row(128, "_mm_or_si128(x, x)") + &row(256, "_mm256_or_si256(x, x)"))
        .run(0, verify);
    let text = sandbox.edit("targets/x86-simd/wrong.toml", "_mm_or", "_mm_xor").run(1, verify);
    assert_has(the_failure(&text), "avx2 rust at x4: ");
}

#[test]
fn the_vector_library_is_run() {
    let (sandbox, verify) =
        (Sandbox::with_root(), "verify --root . --only 'sincos(f32),pow(f64? f64)' --tier fast --target x86-simd:avx2");
    let (text, symbols) = (sandbox.run(0, verify), if is_x86_feature_detected!("avx512f") { "16" } else { "12" });
    assert_eq!(symbols == "12", text.contains("not run: the class `e` of the vector ABI"));
    assert_eq!(lines(&text, " x86-simd:avx2 vector")[0].split_whitespace().nth(3), Some(symbols), "{text}");
    // This header renames a symbol to one of another function.
    let header = "#define _ZGVbN2vv_pow(x, y) _ZGVbN2vv_pow(y, x)";
    sandbox.write("layout/vector.h.tera", format!("{{% include \"standard/vector.h\" %}}{header}\n"));
    let text = sandbox.run(1, &format!("{verify} --templates layout --backend vector"));
    assert_has(the_failure(&text), "vector at _ZGVbN2vv_pow (fast)");
    assert_has(&sandbox.run(0, &format!("{verify} --flush")), "not run: the library of the vector ABI");
}

#[test]
fn what_is_left_out_is_listed() {
    let sandbox = starter();
    sandbox.write("specs/more.toml", "[kernel.total]\nsignature = '(a: f32)'\nbody = 'softsign(a)'\nreduce = 'sum'\n");
    let text = sandbox.run(0, "verify");
    ["the kernel total: ", "the compiled code of nvptx:sm_50, ", "spirv:spirv64, "]
        .iter()
        .for_each(|it| assert_has(&text, &format!("not run: {it}")));
    assert!(!text.contains("other widths"), "{text}");
    assert_has(&sandbox.run(0, "verify --target generic --widths sample"), "not run: 32 overloads of other widths");
}

#[test]
fn slow_a_wrong_row_of_a_gpu_is_executed_or_folded_or_listed() {
    for (file, old, new, only, place) in [
        (
            "common/integer",
            "llvm.{sign}sub.sat.{type}",
            "llvm.{sign}sub.sat.{type}(b, a)",
            "prim_sub_sat(i32*",
            "amdgcn:gfx1100 llvm:",
        ),
        (
            "common/float",
            "__builtin_elementwise_copysign",
            "__builtin_elementwise_copysign(y, x)",
            "prim_copysign(f32*",
            "amdgcn:gfx1100 clc:",
        ),
        (
            "nvptx/rounding",
            "llvm.nvvm.div.rn.{letter}",
            "llvm.nvvm.div.rn.{letter}(b, a)",
            "prim_div(f32*",
            "nvptx:sm_90 llvm on constants:",
        ),
    ] {
        let (sandbox, target) = (Sandbox::with_root(), place.split(':').next().unwrap());
        let verify = format!("verify --root . --primitives --target {target} --only '{only}'");
        sandbox.run(0, &verify);
        let text = sandbox.edit(&format!("targets/{file}.toml"), old, new).run(1, &verify);
        assert!(lines(&text, "FAILED").iter().any(|line| line.contains(place)), "{text}");
    }
    let text = Sandbox::new().run(0, "verify --primitives --target amdgcn --only 'prim_dot4*,prim_approx_sin'");
    assert_has(&text, "rows of amdgcn: not checked: approx_sin, dot4\n");
}

#[test]
fn slow_the_primitives_pass_and_the_manual_counts_the_rows_that_are_not_checked() {
    // `make test-full` runs these variants in the other languages too.
    let secondary = "aarch64-neon,wasm32,x86-simd:sse2,x86-simd:sse4";
    Sandbox::new().run(0, &format!("verify --primitives --target {secondary} --backend rust --widths native"));
    let others = format!("verify --primitives --except {secondary},generic:x86-64-fma --require-reached");
    let ran = Sandbox::new().run_with(&others, &[("CUDA_VISIBLE_DEVICES", "")]);
    assert_eq!(ran.status, 0, "{}", ran.text);
    let manual = std::fs::read_to_string(checkout().join("docs/targets.md")).unwrap();
    for target in ["amdgcn", "nvptx"] {
        let before = ran.text.split_once(&format!(" rows of {target}: not checked")).unwrap().0;
        assert_has(&manual, &format!("{} rows of `{target}`", before.rsplit_once("not run: ").unwrap().1));
    }
}

#[test]
fn a_users_builtin_takes_the_place_of_a_standard_one_that_yields() {
    let sandbox = Sandbox::with(
        "mine.toml",
        "[builtin.to_global]\nsignature = '(x: u32) -> u32'\nbody = 'x'\n
         [builtin.mine]\nname = 'atom_inc'\nsignature = '(p: Ptr<global, u32>) -> u32'\nbody = '12345u32'",
    );
    sandbox.run(0, "build --spec mine.toml --target nvptx --only to_global,atom_inc -o lib.ptx");
    let ptx = sandbox.read("lib.ptx");
    let function = |name: &str| ptx.split(".visible").find(|it| it.contains(&format!(" {name}("))).unwrap();
    assert_has(function("_Z8atom_incPU3AS1j"), "12345");
    assert_has(function("_Z8atom_incPU3AS1i"), "atom.");
    assert!(ptx.contains("_Z9to_globalj") && !ptx.contains("__to_global"));
}
