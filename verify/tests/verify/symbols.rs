//! The library defines each overload that clang declares, under clang's name for it, and leaves nothing undefined.

use crate::{PROJECT, select};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Llvm, Store, compile::Recipe};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::process::Stdio;

/// The families that the library does not have, or not whole. Any other name must be there.
const OTHER_FAMILIES: [&str; 22] = [
    "get_",
    "atom",
    "async_",
    "wait_group_events",
    "prefetch",
    "work_group_",
    "sub_group_",
    "read_",
    "write_",
    "mem_fence",
    "barrier",
    "clock_",
    "is_valid_",
    "create_user_event",
    "set_user_event",
    "retain_event",
    "release_event",
    "capture_event",
    "enqueue_",
    "ndrange_",
    "amd_",
    "intel_",
];

fn name_of(symbol: &str) -> &str {
    let rest = symbol.trim_start_matches("_Z");
    let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    &name[..rest[..rest.len() - name.len()].parse().unwrap()]
}

/// Under OpenCL C 1.2, and 3.0 with and without the generic address space.
fn declared(variant: Variant) -> BTreeSet<String> {
    let extensions = "-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,+__opencl_c_fp64,+__opencl_c_int64";
    let extras = [
        "cl_khr_extended_bit_ops",
        "__opencl_c_integer_dot_product_input_4x8bit",
        "__opencl_c_integer_dot_product_input_4x8bit_packed",
    ];
    let mut symbols = BTreeSet::new();
    for (version, generic) in [("CL1.2", ""), ("CL3.0", ""), ("CL3.0", ",+__opencl_c_generic_address_space")] {
        let mut clang = Llvm::find().unwrap().tool("clang");
        clang.args([
            "-cc1",
            "-x",
            "cl",
            "-triple",
            &variant.target.file.triple,
            "-finclude-default-header",
            "-ast-dump=json",
            "-w",
        ]);
        clang
            .args([format!("-cl-std={version}"), format!("{extensions}{generic}")])
            .args(extras.map(|name| format!("-D{name}=1")));
        let output = clang.arg("-isystem").arg(resources()).stdin(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let tree = String::from_utf8(output.stdout).unwrap();
        symbols.extend(
            tree.lines()
                .filter_map(|line| line.trim().strip_prefix("\"mangledName\": \"_Z")?.split('"').next())
                .map(|rest| format!("_Z{rest}")),
        );
    }
    symbols.retain(|symbol| !OTHER_FAMILIES.iter().any(|family| name_of(symbol).starts_with(family)));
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
            String::from_utf8(Llvm::find().unwrap().tool("llvm-nm").arg(bitcode).output().unwrap().stdout).unwrap();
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

/// Compiles the overloads of these widths, a part of a family at a time.
fn compile(targets: &[&str], languages: &[Language], tiers: &[Tier], widths: &[u32]) {
    let all = select(&[]);
    let parts: Vec<_> = all
        .chunk_by(|a, b| PROJECT.catalog.entries[a.entry].family == PROJECT.catalog.entries[b.entry].family)
        .flat_map(|it| it.chunks(400))
        .collect();
    for variant in targets.iter().map(|target| PROJECT.variant(target).unwrap()) {
        for (&from, &tier) in languages.iter().flat_map(|from| tiers.iter().map(move |tier| (from, tier))) {
            parts.par_iter().for_each(|part| {
                let library = PROJECT.library(part, variant, Some(from), &[tier]).unwrap();
                let bitcode = Recipe::bitcode(&library, from, &|_, overload| widths.contains(&overload.width)).unwrap();
                let recipe = if variant.target.name == "nvptx" {
                    bitcode.assembly(variant)
                } else {
                    bitcode.machine_code(variant)
                };
                let code = std::fs::read(Store::Cache.get(&recipe).unwrap()).unwrap();
                assert!(
                    code.len() > 200 && !String::from_utf8_lossy(&code).contains(".extern"),
                    "{variant} from {from}"
                );
            });
        }
    }
}

#[test]
fn each_body_compiles_for_one_chip_of_each_vendor() {
    compile(&["amdgcn:gfx1100", "nvptx:sm_90"], &[Language::Llvm, Language::Clc], &[Tier::Precise], &[1]);
}

#[test]
#[ignore = "takes many minutes: `make test-full` runs it"]
fn each_overload_compiles_for_each_chip() {
    let chips: Vec<_> =
        PROJECT.variants().filter(|variant| variant.target.file.simt).map(|variant| variant.to_string()).collect();
    compile(
        &Vec::from_iter(chips.iter().map(String::as_str)),
        &[Language::Llvm, Language::Clc],
        &[Tier::Precise, Tier::Fast],
        &lanesmith::types::WIDTHS,
    );
}
