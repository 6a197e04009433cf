//! The builtins of work-items, where there is no GPU: what their code says, and what the simulated group notices.

use crate::{Sandbox, assert_has, number_after};

/// Verifies one label on the interpreter, with and without a fault in a file of the root.
fn planted(file: &str, right: &str, wrong: &str, target: &str, only: &str) -> String {
    let (sandbox, verify) =
        (Sandbox::with_root(), format!("verify --root . --target {target} --backend interp --only '{only}'"));
    assert_has(&sandbox.run(0, &verify), " passed, 0 failed");
    sandbox.edit(file, right, wrong).run(1, &verify)
}

#[test]
fn a_wrong_value_past_the_last_dimension_is_caught() {
    let text = planted(
        "specs/work_item.toml",
        "all_groups::<word::z>(), 1)",
        "all_groups::<word::z>(), 0)",
        "nvptx",
        "get_num_groups",
    );
    assert_has(&text, "gave 0, not 1");
}

#[test]
fn a_forgotten_partial_group_is_caught() {
    let text = planted(
        "specs/work_item/geometry.lane",
        "{ partial_group::<AXIS>() }",
        "{ group_size::<AXIS>() }",
        "amdgcn",
        "get_local_size",
    );
    assert_has(&text, "among 8×5×9 work-items in groups of 5×3×5");
}

#[test]
fn a_scan_that_is_too_short_for_64_lanes_is_caught() {
    planted("specs/group/wave.lane", "0..6", "0..5", "amdgcn:gfx90a", "sub_group_non_uniform_reduce_add(u8)");
    planted("specs/group/rows.lane", "if is_wide_wave()", "if false", "amdgcn:gfx90a", "sub_group_reduce_add(f16)");
}

#[test]
fn the_modes_that_a_program_can_choose_are_run_too() {
    let text = planted("specs/work_item/hsa.lane", "{ 0 } else { 40 }", "{ 8 } else { 40 }", "amdgcn", "get_global_id");
    assert_has(&text, "in a code object of version 4");
    let text = planted("targets/amdgcn/wave.toml", "&& is_wide_wave()", "&& false", "amdgcn", "sub_group_shuffle(u32*");
    assert_has(&text, "waves of 64");
}

#[test]
fn a_lane_that_does_not_call_gives_garbage() {
    planted(
        "specs/sub_group.toml",
        "over_members::<OP, FORM, false>",
        "over_members::<OP, FORM, true>",
        "amdgcn",
        "sub_group_non_uniform_reduce_xor(u8)",
    );
}

#[test]
fn waiting_for_lanes_that_are_not_there_is_caught() {
    let text = planted(
        "specs/sub_group.toml",
        "vote::<VOTE>(whole_wave()",
        "vote::<VOTE>(0xffffffff",
        "nvptx",
        "sub_group_all",
    );
    assert_has(&text, "is told of other members");
}

/// The group runs in step, so its results would be right.
#[test]
fn a_missing_barrier_or_fence_is_caught() {
    let race = "no barrier and fences between them";
    let broadcast = "work_group_broadcast(i32? u64)";
    assert_has(&planted("specs/group/group.lane", "meet_locally();\n    value", "value", "nvptx", broadcast), race);
    for order in ["release", "acquire"] {
        let fence = format!("if fenced {{ fence_to::<word::{order}>(far); }}");
        assert_has(&planted("specs/sync/ordering.lane", &fence, "", "amdgcn", broadcast), race);
    }
}

#[test]
fn a_copy_that_stops_early_is_caught() {
    planted("specs/group/copy.lane", "1 << 24", "1", "nvptx", "async_work_group_copy(Ptr<local? i32>*");
}

#[test]
fn an_approximate_instruction_errs_as_far_as_its_row_says() {
    let entry = "[builtin.inverse]\nsignature = '(x: f32) -> f32'\nreference = '1 / x'\ndomain = 'x > 1 && x < 100'\nulp = 0.9\nbody = 'approx_recip(x)'\n";
    let (sandbox, verify) = (Sandbox::new(), "verify --spec mine.toml --only inverse --target amdgcn");
    assert_has(&sandbox.write("mine.toml", entry).run(1, verify), "ULP off, and the bound is 0.9");
    sandbox.edit("mine.toml", "0.9", "1").run(0, verify);
}

#[test]
fn the_cuda_spec_is_right_on_amdgcn_and_has_nvidias_symbols() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(0, "verify --spec std:cuda --only 'cuda_*' --target amdgcn:gfx90a"), " 0 failed");
    for from in ["llvm", "clc"] {
        sandbox.run(0, &format!("build --spec std:cuda --only 'cuda_*' --target amdgcn --from {from} -o lib.bc"));
        sandbox.llvm("llc", "-mcpu=gfx1100 -filetype=obj lib.bc -o lib.o");
        let symbols = sandbox.llvm("llvm-nm", "--extern-only lib.o");
        for name in
            ["__syncthreads", "__nv_clzll", "__nv_ullmax", "__nvvm_read_ptx_sreg_tid_y", "__nvvm_read_ptx_sreg_clock64"]
        {
            assert_has(&symbols, &format!(" T {name}\n"));
        }
    }
}

#[test]
fn on_a_processor_a_call_of_a_work_item_function_is_an_import() {
    let entry = "[builtin.next]\nsignature = '() -> size_t'\nbody = 'barrier(1u32); get_global_id(0u32) + 1'\n";
    for from in ["llvm", "clc"] {
        let sandbox = Sandbox::with("mine.toml", entry);
        sandbox.run(0, &format!("build --spec mine.toml --only next --target x86-simd --from {from} -o lib.bc"));
        let symbols = sandbox.llvm("llvm-nm", "lib.bc");
        [" T _Z4nextv", " U _Z13get_global_idj", " U _Z7barrierj"].iter().for_each(|line| assert_has(&symbols, line));
    }
}

/// The optimised IR and the assembly of a kernel that stores this expression, for each language of the library.
fn kernels(target: &str, body: &str) -> [(String, String); 2] {
    let (sandbox, (name, chip)) = (Sandbox::new(), target.split_once(':').unwrap());
    sandbox.write(
        "mine.toml",
        format!("[builtin.mine]\nsignature = '() -> u64'\nneeds = 'work_items'\nbody = '{body}'\n"),
    );
    sandbox.write(
        "kernel.cl",
        "__attribute__((overloadable)) ulong mine(void);\nkernel void k(global ulong *out) { *out = mine(); }",
    );
    let machine = match name {
        "amdgcn" => format!("-target amdgcn-amd-amdhsa -mcpu={chip} -nogpulib"),
        _ => format!("-target nvptx64--nvidiacl --cuda-feature=+ptx78 -march={chip}"),
    };
    ["llvm", "clc"].map(|from| {
        sandbox.run(0, &format!("build --spec mine.toml --only mine --target {target} --from {from} -o lib.bc"));
        let compile =
            format!("{machine} -cl-std=CL3.0 -O2 -Xclang -mlink-builtin-bitcode -Xclang lib.bc -S kernel.cl -o -");
        // clang 22's back end warns of any kernel that uses local memory.
        (sandbox.llvm("clang", &format!("{compile} -emit-llvm")), sandbox.llvm("clang", &format!("{compile} -w")))
    })
}

#[test]
fn two_reads_of_a_clock_stay_two() {
    for (target, read, instruction) in [
        ("nvptx:sm_90", "clock_read_device()", "%globaltimer"),
        ("nvptx:sm_90", "clock() as u64", "%clock64"),
        ("amdgcn:gfx90a", "clock64()", "s_memtime"),
        ("amdgcn:gfx90a", "clock_read_device()", "s_memrealtime"),
        ("amdgcn:gfx1100", "clock64()", "s_sendmsg_rtn_b64"),
        ("amdgcn:gfx1201", "clock64()", "HW_REG_SHADER_CYCLES_LO"),
    ] {
        for (_, assembly) in kernels(target, &format!("{read} - {read}")) {
            let functions = assembly.split(if target.starts_with("nvptx") { "ret;" } else { ".Lfunc_end" });
            assert_eq!(functions.map(|it| it.matches(instruction).count()).max(), Some(2), "{assembly}");
        }
    }
}

#[test]
fn a_barrier_is_convergent() {
    for (target, from) in ["nvptx", "amdgcn"].into_iter().flat_map(|target| [(target, "llvm"), (target, "clc")]) {
        let sandbox = Sandbox::new();
        sandbox.run(0, &format!("build --target {target} --from {from} --only barrier -o lib.bc"));
        let ir = sandbox.llvm("llvm-dis", "lib.bc -o -");
        assert_has(ir.split("\ndefine ").next().unwrap().lines().last().unwrap(), "convergent");
    }
}

#[test]
fn a_kernel_gets_the_local_memory_of_the_work_group_functions() {
    for (_, assembly) in kernels("amdgcn:gfx1100", "work_group_reduce_add(get_local_id(0u32))") {
        assert_eq!(number_after(&assembly, ".amdhsa_group_segment_fixed_size"), Some(256), "{assembly}");
    }
}
