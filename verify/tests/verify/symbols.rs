//! The library defines each overload that clang declares, under clang's name for it, and leaves nothing undefined.

use crate::{PROJECT, select};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Llvm, Recipe, Store};
use std::collections::BTreeSet;
use std::process::Stdio;

/// What needs a runtime: images, printing, pipes and the enqueueing of kernels. Any other name must be there.
const OUT_OF_SCOPE: &str = "get_image_ read_image write_image printf is_valid_ create_user_event set_user_event \
                            retain_event release_event capture_event enqueue_ ndrange_ get_default_queue amd_ intel_";
/// What a processor leaves to its runtime.
const OF_WORK_ITEMS: &str = "get_ async_ wait_group_events work_group_ sub_group_ barrier clock_";

/// The extensions and features that clang knows by `-cl-ext`, and those that only its header does.
const EXTENSIONS: &str = "cl_khr_fp16 cl_khr_fp64 __opencl_c_fp64 __opencl_c_int64 cl_khr_subgroups __opencl_c_subgroups \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
    __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst";
const MACROS: &str = "cl_khr_extended_bit_ops __opencl_c_integer_dot_product_input_4x8bit \
    __opencl_c_integer_dot_product_input_4x8bit_packed cl_khr_kernel_clock __opencl_c_kernel_clock_scope_device \
    __opencl_c_kernel_clock_scope_work_group __opencl_c_kernel_clock_scope_sub_group";
/// Those whose declarations need the types of OpenCL C 2.0.
const LATER_MACROS: &str = "__opencl_c_atomic_scope_device __opencl_c_work_group_collective_functions \
    cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types \
    cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_rotate \
    cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_ext_float_atomics";

/// The features of `cl_ext_float_atomics`. Given those of both memories, clang's header declares the generic overloads
/// even where there is no such address space.
fn float_atomics(has_generic: bool) -> String {
    let kinds =
        [16, 32, 64].into_iter().flat_map(|bits| [(bits, "add"), (bits, "min_max")]).chain([(16, "load_store")]);
    let spaces = if has_generic { &["global", "local"][..] } else { &["global"] };
    let features = |(bits, kind)| spaces.iter().map(move |it| format!(" __opencl_c_ext_fp{bits}_{it}_atomic_{kind}"));
    kinds.flat_map(features).collect()
}

fn name_of(symbol: &str) -> &str {
    let rest = symbol.trim_start_matches("_Z");
    let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    &name[..rest[..rest.len() - name.len()].parse().unwrap()]
}

/// Under OpenCL C 1.2, and 3.0 with and without the generic address space.
fn declared(variant: Variant) -> BTreeSet<String> {
    let extensions: String = EXTENSIONS.split_whitespace().map(|name| format!(",+{name}")).collect();
    let mut symbols = BTreeSet::new();
    for (version, generic) in [("CL1.2", ""), ("CL3.0", ""), ("CL3.0", ",+__opencl_c_generic_address_space")] {
        let mut clang = Llvm::find().unwrap().tool("clang");
        clang.args(["-cc1", "-x", "cl", "-finclude-default-header", "-ast-dump=json", "-w"]);
        clang.args(["-triple", variant.triple()]);
        clang.args([format!("-cl-std={version}"), format!("-cl-ext=-all{extensions}{generic}")]);
        let later = format!("{LATER_MACROS} {}", float_atomics(!generic.is_empty()));
        let macros = [MACROS, if version == "CL1.2" { "" } else { &later }].join(" ");
        clang.args(macros.split_whitespace().map(|name| format!("-D{name}=1")));
        let output = clang.arg("-isystem").arg(resources()).stdin(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let tree = String::from_utf8(output.stdout).unwrap();
        symbols.extend(
            tree.lines()
                .filter_map(|line| line.trim().strip_prefix("\"mangledName\": \"_Z")?.split('"').next())
                .map(|rest| format!("_Z{rest}")),
        );
    }
    let others = [OUT_OF_SCOPE, if variant.has("work_items") { "" } else { OF_WORK_ITEMS }].join(" ");
    symbols.retain(|symbol| !others.split_whitespace().any(|start| name_of(symbol).starts_with(start)));
    println!("clang declares {} overloads for {variant}", symbols.len());
    symbols
}

fn resources() -> String {
    let output = Llvm::find().unwrap().tool("clang").arg("-print-resource-dir").output().unwrap();
    format!("{}/include", String::from_utf8(output.stdout).unwrap().trim())
}

fn check(target: &str) {
    let variant = PROJECT.variant(target).unwrap();
    let declared = declared(variant);
    assert_eq!(declared.iter().filter(|symbol| name_of(symbol).starts_with("convert_")).count(), 6270);
    for from in [Language::Llvm, Language::Clc] {
        let library = PROJECT.library(&select(&[]), variant, Some(from), &[Tier::Precise]).unwrap();
        let bitcode = Store::Cache.get(&Recipe::linked(&library, from, &|_, _| true).unwrap()).unwrap();
        let listing =
            String::from_utf8(Llvm::find().unwrap().tool("llvm-nm").arg(&*bitcode).output().unwrap().stdout).unwrap();
        let of_kind = |kind: &str| {
            listing.lines().filter_map(|line| Some(line.split_once(kind)?.1.to_owned())).collect::<BTreeSet<_>>()
        };
        let missing: Vec<_> = declared.difference(&of_kind(" T ")).take(40).cloned().collect();
        assert!(missing.is_empty(), "{variant} from {from} lacks {missing:?}");
        assert_eq!(of_kind(" U "), BTreeSet::new(), "{variant} from {from}");
    }
}

#[test]
fn none_is_missing_on_amdgcn() {
    check("amdgcn");
}

#[test]
fn none_is_missing_on_nvptx() {
    check("nvptx");
}

#[test]
fn none_is_missing_on_x86() {
    check("x86-simd");
}
