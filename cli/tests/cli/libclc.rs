//! The ways into an OpenCL implementation, each used as its users would.

use crate::{PROGRAM, Sandbox, assert_has, checkout};
use rayon::prelude::*;
use std::process::Command;

const KERNEL: &str = "kernel void scale(global float4 *p, global int *n) {
    size_t i = get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[i] = exp(p[i]) + convert_float4(add_sat(n[0], n[1]) * (int4)(1, 2, 3, 4));
}";
const CALLED: &str = "get_local_id,barrier,exp,convert_float4,add_sat";
const OPENCL: &str = "-x cl -cl-std=CL3.0 -cl-no-stdinc -Wall -Werror -Wno-psabi";

#[test]
fn clang_takes_the_folder_of_a_chip_in_place_of_libclcs() {
    let sandbox = Sandbox::with("kernel.cl", KERNEL);
    sandbox.run(0, &format!("libclc --target nvptx:sm_80,amdgcn:gfx90a --only {CALLED} --out built"));
    std::fs::rename(sandbox.path("built"), sandbox.path("moved")).unwrap();
    let folder = |chip: &str| {
        let mut pkg_config = Command::new("pkg-config");
        pkg_config.env("PKG_CONFIG_PATH", sandbox.path("moved").join(chip));
        sandbox.tool(pkg_config, "--variable=libexecdir libclc").trim().to_owned()
    };

    let link = format!("-Xclang -mlink-builtin-bitcode -Xclang {}/nvptx64--nvidiacl.bc", folder("sm_80"));
    let ptx = sandbox.llvm(
        "clang",
        &format!("-target nvptx64--nvidiacl --cuda-feature=+ptx78 -march=sm_80 -O2 {link} -S kernel.cl -o -"),
    );
    assert_has(&ptx, "%tid.x");
    assert!(!ptx.contains(".extern"), "{ptx}");

    let link = format!("-Xclang -mlink-builtin-bitcode -Xclang {}/amdgcn-amd-amdhsa.bc", folder("gfx90a"));
    sandbox.llvm("clang", &format!("-target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 {link} -c kernel.cl"));
    sandbox.llvm("ld.lld", "-shared --no-undefined kernel.o -o kernel.hsaco");
    assert_has(&sandbox.llvm("llvm-objdump", "-d kernel.hsaco"), "s_barrier");
}

/// A statement for each group of builtins that clang declares only if it is told of an extension.
const WITH_EXTENSIONS: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void k(global half *h, global double *d, global long *l, global uint *u) {
    local uint shared[4];
    h[0] = fma(h[1], h[2], (half)sqrt(d[0]));
    atom_max(l, atom_add(l + 1, 2));
    u[0] = atom_inc(shared) + atom_xor(u + 1, 1) + bit_reverse(u[2]) + dot_4x8packed_uu_uint(u[3], u[4]);
    l[2] = clock_read_device();
#if __OPENCL_C_VERSION__ >= 200
    atomic_fetch_add((global atomic_uint *)u, work_group_reduce_add(u[5]));
    u[6] = sub_group_ballot(u[6] > 1).x + sub_group_shuffle_xor(u[7], 1) + sub_group_reduce_add((uchar)u[8]);
    u[9] = sub_group_non_uniform_reduce_mul(u[9]) + sub_group_elect() + sub_group_rotate(u[10], 1);
    u[11] = sub_group_clustered_reduce_max(u[11], 4) + sub_group_shuffle_up(u[12], 1);
#endif
}";

#[test]
fn the_configuration_of_a_chip_declares_and_links_each_extension() {
    let sandbox = Sandbox::new();
    let only = "fma,sqrt,atom,atomic_fetch_add,bit_reverse,dot_4x8packed_uu_uint,clock,work_group_reduce_add,sub_group";
    sandbox.write("kernel.cl", WITH_EXTENSIONS);
    sandbox.run(0, &format!("libclc --target nvptx:sm_80,amdgcn:gfx1100 --only {only} --out 'a folder'"));
    for version in ["", "-cl-std=CL1.2", "-cl-std=CL2.0"] {
        let compile = |chip| format!("--config 'a folder/{chip}/clang.cfg' {version} -O2 kernel.cl");
        let ptx = sandbox.llvm("clang", &format!("{} -S -o -", compile("sm_80")));
        assert!(ptx.contains(".target sm_80") && !ptx.contains(".extern"), "{ptx}");
        assert_eq!(ptx.contains("vote.sync.ballot"), version != "-cl-std=CL1.2");
        // clang 22 warns of any kernel with local memory, because it keeps an unused copy that is no kernel.
        sandbox.llvm("clang", &format!("{} -w -c", compile("gfx1100")));
        sandbox.llvm("ld.lld", "-shared --no-undefined kernel.o -o kernel.hsaco");
    }
}

#[test]
fn the_cmake_example_builds_a_kernel_and_passes_its_test() {
    let (sandbox, source) = (Sandbox::new(), checkout().join("examples/libclc"));
    let clang = lanesmith_runner::Llvm::find().unwrap().tool("clang").get_program().to_owned();
    let mut configure = sandbox.command("cmake");
    configure.arg("-S").arg(source).arg(format!("-DLANESMITH={PROGRAM}")).arg(format!("-DCLANG={}", clang.display()));
    sandbox.tool(configure, "-B build");
    let mut build = sandbox.command("cmake");
    build.env_remove("MAKEFLAGS");
    sandbox.tool(build, "--build build");
    let ptx = sandbox.read("build/activate.ptx");
    assert!(ptx.contains(".entry activate") && ptx.contains("fma.rn.f32") && !ptx.contains(".extern"), "{ptx}");
    assert_has(&sandbox.tool(sandbox.command("ctest"), "--test-dir build"), "0 tests failed out of 1");
}

#[test]
fn a_bare_target_means_all_of_its_chips() {
    let sandbox = Sandbox::new();
    let text = sandbox.run(0, "libclc --target nvptx --only clz --out built");
    for chip in ["sm_70", "sm_80", "sm_90"] {
        assert_has(&text, &format!("built/{chip}/nvptx64--nvidiacl.bc"));
    }
    assert_has(&sandbox.run(2, "libclc --target nvptx,generic --out other"), "has no `libclc_file`");
    assert!(!sandbox.path("other").exists());
}

/// Gives the disassembly.
fn valid_spirv(options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.run(0, &format!("build {options} -o lib.spv"));
    sandbox.tool(Command::new("spirv-val"), "lib.spv");
    let text = sandbox.tool(Command::new("spirv-dis"), "--raw-id lib.spv");
    assert!(!text.contains(" Import\n"), "{options}: it imports a function");
    text
}

#[test]
fn spirv_is_valid_and_has_spirs_names() {
    for from in ["llvm", "clc"] {
        let text =
            valid_spirv(&format!("--target spirv --from {from} --only frexp,ldexp,sin,lgamma,mul_hi,vload_half,isnan"));
        assert_has(&text, "\"_Z5frexpDv3_fPU3AS4Dv3_i\" Export");
        assert_has(&text, "\"_Z10vload_halfmPU3AS2KDh\" Export");
    }
}

/// Mesa inlines each call, and takes many minutes to compile sixteen copies of such a function.
#[test]
fn a_vector_in_spirv_has_one_call_of_a_function_that_branches() {
    for from in ["llvm", "clc"] {
        let text = valid_spirv(&format!("--target spirv --from {from} --only rootn(f32*"));
        assert_eq!(text.matches("OpVectorInsertDynamic").count(), 5, "{from} lacks a loop for each width");
    }
}

#[test]
fn the_file_for_mesa_is_whole_and_exact() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "libclc --target spirv:spirv64 --out clc");
    let text = sandbox.tool(Command::new("spirv-dis"), "--raw-id clc/spirv64/spirv64-mesa3d-.spv");
    let count = |parts: &[&str]| parts.iter().map(|part| text.matches(part).count()).sum::<usize>();
    assert!(count(&[" Export\n"]) > 10_000);
    assert_has(&text, "_Z29async_work_group_strided_copyPU3AS3fPU3AS1Kfmm9ocl_event");
    assert_eq!(count(&["NoContraction"]), count(&["OpFAdd", "OpFSub", "OpFMul", "OpFDiv", "OpFNegate", "OpFConvert"]));
    assert_eq!(count(&[" fma "]), 0, "Mesa may lower that instruction to a call of the library's `fma`");
    let is_empty_table = |line: &&str| line.contains("OpVariable") && line.ends_with("UniformConstant");
    assert_eq!(text.lines().find(is_empty_table), None);
}

#[test]
#[ignore = "takes minutes: `make test-full` runs it"]
fn each_family_is_valid_spirv() {
    // spirv-val's time grows much faster than the module, so each is a module of its own.
    let families = ["integer", "relational", "common", "geometric", "vector", "memory", "math"].map(String::from);
    let conversions = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
    let parts: Vec<_> = families.into_iter().chain(conversions.map(|ty| format!("convert_{ty}*"))).collect();
    for options in ["spirv --from llvm", "spirv --from clc", "spirv:spirv64-fma"] {
        let exports = |part| valid_spirv(&format!("--target {options} --only {part}")).matches(" Export\n").count();
        assert!(parts.par_iter().map(exports).sum::<usize>() > 10_000);
    }
}

#[test]
fn a_prefix_goes_before_each_public_name() {
    let sandbox = Sandbox::new();
    for from in ["llvm", "clc"] {
        sandbox.run(
            0,
            &format!("build --target generic --from {from} --prefix _cl_ --only fdim,convert_int4_rtz -o lib.bc"),
        );
        let symbols = sandbox.llvm("llvm-nm", "--extern-only --just-symbol-name lib.bc");
        assert_has(&symbols, "_Z8_cl_fdimff\n");
        assert_has(&symbols, "_Z20_cl_convert_int4_rtzDv4_f\n");
        assert!(symbols.lines().all(|symbol| symbol.contains("_cl_")), "{symbols}");
    }
    assert_has(&sandbox.run(0, "verify --target generic --prefix my_ --only hadd"), " 0 failed");
    assert_has(&sandbox.run(2, "build --target generic --prefix ../ -o lib.bc"), "cannot start a name");
}

#[test]
fn the_single_file_is_the_same_code_as_the_folder() {
    let (sandbox, chosen) = (Sandbox::new(), "--target generic --only sincos,vload3,popcount");
    sandbox.run(0, &format!("build {chosen} -o single.cl"));
    sandbox.run(0, &format!("generate {chosen} --emit clc"));
    assert!(!sandbox.read("single.cl").contains("#include"));
    let tokens = |file: &str| {
        let text = sandbox.llvm("clang", &format!("{OPENCL} -target x86_64-linux-gnu -E -P {file}"));
        text.split_whitespace().collect::<String>()
    };
    let single = tokens("single.cl");
    assert_has(&single, "float3sincos(float3x,globalfloat3*out1)");
    assert!(single == tokens("output/clc/generic/lanesmith.cl"));
}

/// The folder of an LLVM's tools.
fn llvm_folder(version: u32) -> String {
    let directory = Sandbox::new().tool(Command::new(format!("clang-{version}")), "-print-resource-dir");
    format!("{}/../../../bin", directory.trim())
}

#[test]
#[ignore = "needs LLVM 19: `make test-full` installs and runs it"]
fn llvm_19_builds_each_target_and_gets_the_same_results() {
    let (sandbox, folder) = (Sandbox::new(), llvm_folder(19));
    let run = |args: &str| {
        let ran = sandbox.run_with(args, &[("LANESMITH_LLVM", &folder)]);
        assert_eq!(ran.status, 0, "{args}\n{}", ran.text);
    };
    for target in ["generic", "x86-simd", "nvptx", "amdgcn"] {
        for from in ["llvm", "clc"] {
            run(&format!("build --target {target} --from {from} -o lib.bc"));
        }
    }
    run("build --abi vector --target x86-simd:avx2 --only exp,pow -o libours.so");
    let variant = if is_x86_feature_detected!("avx512vl") { "avx512" } else { "avx2" };
    run(&format!("verify --primitives --target x86-simd:{variant} --backend clc,llvm --widths all"));
}

#[test]
#[ignore = "needs clang 15: `make test-full` installs and runs it"]
fn clang_15_compiles_the_generic_library() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --target generic -o lib.cl");
    sandbox.tool(Command::new("clang-15"), &format!("{OPENCL} -O0 -emit-llvm -c lib.cl -o lib.bc"));
    assert_has(&sandbox.llvm("llvm-nm", "lib.bc"), " T _Z4sqrtDv16_d\n");
}
