//! The library in callers that have flags of their own, from bitcode and from included source.

use crate::{Sandbox, assert_has};
use rayon::prelude::*;

/// Those with exact sums and products, and some whose first step is a sum.
const DELICATE: &str = "sin,cos,tan,acosh,exp,pow,log1p,erfc,tgamma,fdim,fract,hypot,mix,dot,frexp,sqrt,minmag";
const GPUS: [(&str, &str); 3] = [
    ("nvptx:sm_90", "-target nvptx64--nvidiacl -march=sm_90 --cuda-feature=+ptx78"),
    ("amdgcn:gfx1100", "-target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib"),
    ("amdgcn:gfx90a", "-target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib"),
];
const WAYS: [&str; 3] = [
    "-Xclang -mlink-builtin-bitcode -Xclang llvm.bc",
    "-Xclang -mlink-builtin-bitcode -Xclang clc.bc",
    "-cl-no-stdinc '-DCLC_LINKAGE=static inline' -include lib.cl",
];

fn with_library(target: &str, only: &str, kernels: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for output in ["-o llvm.bc", "--from clc -o clc.bc", "-o lib.cl"] {
        sandbox.run(0, &format!("build --target {target} --only '{only}' {output}"));
    }
    sandbox.write("kernel.cl", format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{kernels}"));
    sandbox
}

fn assembly(sandbox: &Sandbox, flags: &[&str]) -> String {
    let extensions = "-Xclang -cl-ext=+cl_khr_fp16,+cl_khr_fp64,+__opencl_c_fp64";
    sandbox.llvm("clang", &format!("-cl-std=CL3.0 {extensions} -O2 {} -S kernel.cl -o -", flags.join(" ")))
}

/// The instructions that round, each without its operands, in the order of their names.
fn roundings(assembly: &str) -> Vec<&str> {
    let words = assembly.lines().flat_map(|line| line.split("::")).filter_map(|it| it.split_whitespace().next());
    let rounds = |name: &&str| {
        ["f16", "f32", "f64"].iter().any(|ty| name.contains(ty))
            && ["add", "sub", "mul", "fma", "mad", "mac", "div", "rcp", "sqrt", "rsq"]
                .iter()
                .any(|op| name.contains(op))
    };
    let mut names = Vec::from_iter(words.filter(rounds));
    names.sort();
    names
}

#[test]
fn slow_no_harmless_flag_changes_the_arithmetic_on_a_gpu() {
    let calls = "sin(x) cos(x) tan(x) acosh(x) exp(x) pow(x,y) log1p(x) erfc(x) tgamma(x) fdim(x,y) hypot(x,y) mix(x,y,y) sqrt(x)";
    let kernel = |(at, (call, ty)): (usize, (&str, &str))| {
        format!("kernel void k{at}(global {ty} *p) {{ {ty} x = p[0], y = p[1]; p[2] = {call}; }}\n")
    };
    let cases = calls.split(' ').flat_map(|call| ["half2", "float", "double"].map(|ty| (call, ty)));
    let kernels = String::from_iter(cases.enumerate().map(kernel));
    GPUS.par_iter().for_each(|(target, machine)| {
        let sandbox = with_library(target, DELICATE, &kernels);
        for way in WAYS {
            let strict =
                assembly(&sandbox, &[machine, way, "-ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt"]);
            let free = assembly(&sandbox, &[machine, way, "-ffp-contract=fast -cl-single-precision-constant"]);
            assert!(roundings(&strict).len() > 500);
            assert!(roundings(&strict) == roundings(&free), "{target} {way}");
            // ptxas fuses the instructions that name no rounding.
            let is_open = |name: &&str| ["add.f", "sub.f", "mul.f"].iter().any(|start| name.starts_with(start));
            assert_eq!(roundings(&free).into_iter().find(is_open), None, "{target} {way}");
        }
    });
}

#[test]
fn a_builtin_is_not_fused_with_the_arithmetic_around_its_call() {
    let kernel = "#pragma clang fp contract(fast)
        void k(global float *p) { p[0] = fdim(p[1] * p[2], p[3]); p[4] = ldexp(p[5], (int)p[6]) + p[7];
                                 p[8] = ldexp(p[9], p[10] < 0) + p[11]; }";
    for (target, machine) in GPUS.into_iter().chain([("aarch64-neon", "-target aarch64-linux-gnu")]) {
        let sandbox = with_library(target, "fdim,ldexp", kernel);
        for way in WAYS {
            let text = assembly(&sandbox, &[machine, way, "-ffp-contract=fast"]);
            let fused = ["fma", "fmsub", "fnmsub", "_mad_f", "_mac_f"]
                .into_iter()
                .find(|name| text.replace("fmax", "").contains(name));
            assert_eq!(fused, None, "{target} {way}\n{text}");
        }
    }
}

#[test]
fn flushing_spares_halves_on_nvptx() {
    let calls = "fma(x,y,x) mad(x,y,x) fmin(x,y) fabs(x) copysign(x,y) floor(x) fdim(x,y) sqrt(x) sin(x) ldexp(x,3) sign(x) \
                 step(x,y) mix(x,y,x) clamp(x,y,y) maxmag(x,y) nextafter(x,y) round(x) logb(x) tanh(x) select(x,y,isless(x,y))";
    let kernel =
        |(at, call)| format!("kernel void k{at}(global half2 *p) {{ half2 x = p[0], y = p[1]; p[2] = {call}; }}\n");
    let only = Vec::from_iter(calls.split_whitespace().filter_map(|call| call.split('(').next())).join(",") + ",isless";
    let (target, machine) = GPUS[0];
    let sandbox = with_library(target, &only, &String::from_iter(calls.split_whitespace().enumerate().map(kernel)));
    for way in WAYS {
        let text = assembly(&sandbox, &[machine, way, "-Xclang -fdenormal-fp-math-f32=preserve-sign,preserve-sign"]);
        assert!(text.contains("fma.rn.f16x2") && text.contains(".ftz.f32"), "{text}");
        assert_eq!(text.lines().find(|line| line.contains(".ftz.f16")), None, "{way}");
    }
}

/// Contraction and single-precision constants change no bit. Under fast math, finite results keep the bounds of the tier,
/// which are tighter than OpenCL's relaxed ones. The runs share the code without flags, so they come one after another.
#[test]
fn slow_the_delicate_builtins_withstand_a_callers_flags() {
    let verify = format!("verify --only {DELICATE} --cflags '-ffp-contract=fast -cl-single-precision-constant'");
    let text = Sandbox::new().run(0, &format!("{verify} --target x86-simd:avx2,aarch64-neon"));
    assert_has(&text, "aarch64-neon:armv8 clc with the flags");
    for flags in ["-cl-fast-relaxed-math", "-ffast-math"] {
        Sandbox::new().run(0, &format!("verify --only {DELICATE} --target x86-simd:avx2 --cflags {flags}"));
        // Huge products that cancel must not overflow, and one arm is there for that.
        Sandbox::new()
            .run(0, &format!("verify --only float_dot --target x86-simd:avx2 --require-reached --cflags {flags}"));
    }
}

/// At zeros or a negative base these pass through an infinity or a NaN, which the compiler then assumes away.
#[test]
#[cfg(target_arch = "x86_64")]
fn finite_math_keeps_the_results_that_pass_through_an_infinity_or_nan() {
    let widest = if is_x86_feature_detected!("avx512vl") { "avx512" } else { "avx2" };
    let only = "atan2(f32*,pow(f32*,hypot(f32*,frexp(f32*";
    let place = format!("--target x86-simd:{widest} --widths native");
    Sandbox::new().run(0, &format!("verify --only '{only}' {place} --cflags -cl-fast-relaxed-math"));
}

#[test]
fn slow_a_program_that_is_told_of_flushing_gets_what_opencl_allows() {
    let only = "frexp,ldexp,ilogb,logb,log,cbrt,fmod";
    Sandbox::new().run(
        0,
        &format!("verify --only {only} --target generic,x86-simd:avx2 --cflags -fdenormal-fp-math=preserve-sign"),
    );
}

#[test]
fn a_lost_fence_is_caught_even_within_the_bound() {
    let spec =
        "[builtin.mine]\nsignature = '(x: f32) -> f32'\nreference = 'x * x + 1'\nulp = 2\nbody = 'x * x + 1.0'\n";
    let sandbox = Sandbox::new();
    let verify = "verify --spec mine.toml --only mine --tier precise --target aarch64-neon --backend clc --cflags -ffp-contract=fast";
    sandbox.write("mine.toml", spec).run(0, verify);
    sandbox.write("templates/rounding.h.tera", "#define CLC_FENCE(x) (x)\n");
    assert_has(&sandbox.run(1, &format!("{verify} --templates templates")), "without the flags");
}

#[test]
fn a_selection_on_neon_passes_no_signalling_nan() {
    let entry = |name, reference, body| {
        format!(
            "[builtin.{name}]\nsignature = '(x: T) -> T'\ntypes = ['floats']\nreference = '{reference}'\nbody = '{body}'\n"
        )
    };
    let spec = entry("relu", "if x > 0 { x } else { 0 }", "if x > 0.0 { x } else { 0.0 }")
        + &entry("relu_above", "1 + if x > 0 { x } else { 0 }", "1.0 + if x > 0.0 { x } else { 0.0 }")
        + &entry("relu_capped", "if x < 6 { x } else { 6 }", "prim::min(x, 6.0)");
    let sandbox = Sandbox::new();
    let verify = "verify --spec mine.toml --only relu* --target aarch64-neon,aarch64-neon:armv8-fp16 --widths all --backend clc,llvm";
    assert_has(&sandbox.write("mine.toml", spec).run(0, verify), "36 passed");
}

#[test]
fn only_compiled_c_takes_flags() {
    assert_has(&Sandbox::new().run(2, "verify --only exp --backend rust --cflags -O3"), "take a caller's flags");
}
