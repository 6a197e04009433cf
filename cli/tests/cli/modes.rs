//! Programs in other modes, and for other chips, than the library's variant. Each gets right code, or does not build.

use crate::{Sandbox, assert_has, number_after};
use rayon::prelude::*;

const AMD: &str = "-target amdgcn-amd-amdhsa -nogpulib";
const NVIDIA: &str = "-target nvptx64--nvidiacl --cuda-feature=+ptx78";

/// A kernel that stores the value of a body, and the flags for each way to bring in the library that has it.
fn program(target: &str, body: &str) -> (Sandbox, [&'static str; 3]) {
    let sandbox = Sandbox::new();
    let entry = format!(
        "[builtin.mine]\nsignature = '(p: Volatile<global, u32>) -> u64'\nneeds = 'work_items'\nbody = '{body}'\n"
    );
    sandbox.write("mine.toml", entry).write(
        "kernel.cl",
        "__attribute__((overloadable)) unsigned long mine(volatile global unsigned *);
        kernel void k(global unsigned long *out) { *out = mine((global unsigned *)out); }",
    );
    for output in ["--from llvm -o llvm.bc", "--from clc -o clc.bc", "-o lib.cl"] {
        sandbox.run(0, &format!("build --spec mine.toml --only mine --target {target} {output}"));
    }
    let ways = [
        "-Xclang -mlink-builtin-bitcode -Xclang llvm.bc",
        "-Xclang -mlink-builtin-bitcode -Xclang clc.bc",
        "-cl-no-stdinc '-DCLC_LINKAGE=static inline' -include lib.cl",
    ];
    (sandbox, ways)
}

/// What clang says of a program that it refuses.
fn refusal(sandbox: &Sandbox, flags: &str) -> String {
    let mut clang = lanesmith_runner::Llvm::find().unwrap().tool("clang");
    let output = clang.args(shlex::split(flags).unwrap()).current_dir(sandbox.path("")).output().unwrap();
    let complaint = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && !complaint.contains("Stack dump"), "{flags}\n{complaint}");
    complaint
}

/// The compiled kernel runs on this processor, with each hidden argument where the code object's metadata has it.
#[test]
fn a_launch_is_read_rightly_in_each_version_of_code_object() {
    let (global, local, offset, group) = ([50u64, 7, 9], [8u64, 3, 4], [1000u64, 1 << 33, 5], [6, 1, 2]);
    let digits = "let mut sum = get_work_dim() as u64; for d in 0..3 { sum = (sum * 64 + get_global_size(d as u32)) * 8 \
                  + get_local_size(d as u32) + get_global_id(d as u32) * 3 + get_num_groups(d as u32) * 5; } sum";
    let expected = (0..3).fold(3, |sum, d| {
        let own_size = local[d].min(global[d] - group[d] * local[d]);
        (sum * 64 + global[d]) * 8 + own_size + (offset[d] + group[d] * local[d]) * 3 + global[d].div_ceil(local[d]) * 5
    });
    let (sandbox, ways) = program("amdgcn:gfx90a", digits);
    for (way, version) in ways.into_iter().flat_map(|way| [4, 5, 6].map(|version| (way, version))) {
        let compile =
            format!("{AMD} -mcpu=gfx90a -mcode-object-version={version} -cl-std=CL3.0 -O2 -w {way} -S kernel.cl -o -");
        let (assembly, mut stores) = (sandbox.llvm("clang", &compile), String::new());
        assert!(!assembly.contains("hidden_hostcall_buffer"), "{assembly}");
        for (d, axis) in ["x", "y", "z"].into_iter().enumerate() {
            let fields =
                [("global_offset", offset[d]), ("block_count", global[d] / local[d]), ("group_size", local[d])];
            for (field, value) in fields.into_iter().chain([("remainder", global[d] % local[d])]) {
                if let Some(entry) =
                    assembly.split("\n      - ").find(|it| it.contains(&format!("hidden_{field}_{axis}")))
                {
                    // They follow the kernel's one pointer.
                    let (at, size) =
                        (number_after(entry, ".offset:").unwrap() - 8, number_after(entry, ".size:").unwrap());
                    stores += &format!("__builtin_memcpy(hidden + {at}, &(long){{{value}}}, {size});\n");
                }
            }
            stores += &format!("packet.local[{d}] = {}; packet.global[{d}] = {};\n", local[d], global[d]);
        }
        let ids = ["x", "y", "z"].into_iter().zip(group).map(|(axis, id)| {
            format!("int workgroup_id_{axis}(void) {{ return {id}; }} int workitem_id_{axis}(void) {{ return 0; }}\n")
        });
        let runtime = format!(
            "int printf(const char *, ...); void k(unsigned long *);
            _Alignas(8) char hidden[256];
            struct {{ short header, dimensions, local[4]; int global[3]; char rest[40]; }} packet = {{0, 3}};
            void *implicitarg_ptr(void) {{ return hidden; }} void *dispatch_ptr(void) {{ return &packet; }}
            {}int main(void) {{ {stores} unsigned long sum; k(&sum); printf(\"%lu\", sum); }}",
            String::from_iter(ids)
        );
        let ir = lanesmith_runner::foreign::neutral(&sandbox.llvm("clang", &format!("{compile} -emit-llvm")));
        let ir = ["implicitarg.ptr", "dispatch.ptr", "workgroup.id.", "workitem.id."]
            .into_iter()
            .fold(ir.replace("amdgpu_kernel", ""), |ir, name| {
                ir.replace(&format!("llvm.amdgcn.{name}"), &name.replace('.', "_"))
            });
        sandbox
            .write("runtime.c", runtime)
            .write("kernel.ll", ir)
            .llvm("clang", "-w -fuse-ld=lld runtime.c kernel.ll -o launch");
        let printed = sandbox.tool(std::process::Command::new(sandbox.path("launch")), "");
        assert_eq!(printed, expected.to_string(), "version {version}, {way}");
    }
}

/// The interpreter checks the results in waves of both sizes.
#[test]
fn the_program_chooses_the_size_of_a_wave() {
    for chip in ["gfx1030", "gfx1100", "gfx1201"] {
        let target = format!("amdgcn:{chip}");
        let (size, ways) = program(&target, "get_max_sub_group_size() as u64");
        let (ballot, _) = program(&target, "sub_group_ballot(get_local_id(0u32) as i32 - 40)[1] as u64");
        let (shuffle, _) =
            program(&target, "sub_group_shuffle(get_local_id(0u32) as u32, get_local_id(1u32) as u32) as u64");
        for (way, lanes) in ways.into_iter().flat_map(|way| [(way, 32), (way, 64)]) {
            let mode = if lanes == 64 { "-mwavefrontsize64" } else { "" };
            let compile = format!("{AMD} -mcpu={chip} {mode} -cl-std=CL3.0 -O2 -w {way} -S kernel.cl -o -");
            let says = |sandbox: &Sandbox, part: &str| sandbox.llvm("clang", &compile).contains(part);
            assert!(
                says(&size, &format!(" v0, {lanes}")) && says(&size, &format!(".wavefront_size: {lanes}")),
                "{compile}"
            );
            assert_eq!(says(&ballot, "vcc_hi"), lanes == 64, "{compile}");
            assert_eq!(says(&shuffle, "v_readlane_b32"), lanes == 64 && chip != "gfx1201", "{compile}");
        }
    }
}

#[test]
fn an_amd_library_builds_for_its_relatives_only() {
    let chips = [
        ("gfx900", "gfx803 gfx906 gfx90c gfx942", "gfx1010 gfx1030"),
        ("gfx90a", "gfx906 gfx908 gfx950", "gfx900 gfx90c gfx1100"),
        ("gfx1030", "gfx1032", "gfx1010 gfx1100"),
        ("gfx1100", "gfx1102 gfx1151 gfx11-generic", "gfx906 gfx1030 gfx1201"),
        ("gfx1201", "gfx1200", "gfx1100"),
    ];
    chips.par_iter().for_each(|(variant, relatives, others)| {
        let (sandbox, ways) = program(&format!("amdgcn:{variant}"), "sub_group_reduce_add(get_global_id(0u32))");
        for way in ways {
            let compile =
                |chip| format!("{AMD} -mcpu={chip} -mcode-object-version=6 -cl-std=CL3.0 -O2 -w {way} -c kernel.cl");
            relatives.split(' ').for_each(|chip| drop(sandbox.llvm("clang", &compile(chip))));
            for chip in others.split(' ') {
                assert_has(&refusal(&sandbox, &compile(chip)), &format!("the library of builtins is for {variant}"));
            }
        }
    });
}

#[test]
fn an_nvidia_library_builds_for_an_older_chip_that_has_the_instructions() {
    let bodies = [
        ("to_bits(exp(get_global_id(0u32) as f64))", "sm_50", None),
        ("to_bits(fma(p[0] as f16, p[1] as f16, p[2] as f16)) as u64", "sm_60", Some("sm_52")),
        ("dot_4x8packed_uu_uint(p[0], p[1]) as u64", "sm_61", Some("sm_60")),
        ("atomic_add(p, 1u32) as u64", "sm_60", Some("sm_53")),
    ];
    bodies.par_iter().for_each(|(body, oldest, older)| {
        let (sandbox, ways) = program("nvptx:sm_90", body);
        for (way, level) in ways.into_iter().flat_map(|way| [(way, "-O0"), (way, "-O2")]) {
            let compile = |chip| format!("{NVIDIA} -march={chip} -cl-std=CL3.0 {level} {way} -S kernel.cl -o -");
            let ptx = sandbox.llvm("clang", &compile(oldest));
            assert!(ptx.contains(&format!(".target {oldest}")) && !ptx.contains(".extern"), "{ptx}");
            older
                .iter()
                .for_each(|chip| assert_has(&refusal(&sandbox, &compile(chip)), "the kernel for an older chip"));
        }
    });
}

/// `activemask` need not be the whole warp after a divergent branch.
#[test]
fn what_a_whole_sub_group_calls_waits_for_all_of_it() {
    let sandbox = Sandbox::new();
    let ptx = |only: &str| {
        sandbox.run(0, &format!("build --target nvptx --only '{only}' -o lib.ptx"));
        sandbox.read("lib.ptx")
    };
    let whole = ptx("sub_group_vote,sub_group_broadcast(*,sub_group_collective,sub_group_barrier,work_group");
    assert!(whole.contains("shfl.sync") && !whole.contains("activemask"));
    assert_has(&ptx("sub_group_non_uniform_all"), "activemask");
}

#[test]
fn slow_the_callers_and_probes_for_amds_driver_become_code_objects() {
    let sandbox = Sandbox::new();
    let only = "exp,work_item,sub_group_ballot,barrier,atomic_add,atomic_compare_exchange_weak_explicit,work_group_broadcast,vload4";
    sandbox
        .run(0, &format!("verify --backend opencl --target amdgcn:gfx90a,amdgcn:gfx1100 --only {only} --save saved"));
    let objects = crate::contents(&sandbox.path("saved"));
    assert!(objects.len() >= 24 && objects.values().all(|bytes| bytes.starts_with(b"\x7fELF")));
}
