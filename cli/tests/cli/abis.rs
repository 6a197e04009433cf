//! `--abi libdevice` and `--abi ocml`, and an ABI of the user's.

use crate::{Sandbox, assert_has, checkout, lines};
use regex::Regex;
use std::process::Command;

/// Calls one function, in the IR of LLVM 15.
fn kernel(result: &str, symbol: &str, flushes: bool) -> String {
    format!(
        "target triple = \"nvptx64-nvidia-cuda\"
        declare {result} @{symbol}(float)
        define void @run(float %x, ptr %out) {{ %y = call {result} @{symbol}(float %x) store {result} %y, ptr %out ret void }}
        !llvm.module.flags = !{{!0}}
        !0 = !{{i32 4, !\"nvvm-reflect-ftz\", i32 {}}}",
        u8::from(flushes)
    )
}

/// Those of the library's public functions, as the files in tests/signatures have them.
fn signatures(ir: &str) -> Vec<String> {
    let head = Regex::new(r"^define (.*)@(__(?:nv|ocml)_\w+)\((.*)\)").unwrap();
    let ty = Regex::new(r"%\S+|<\d x \w+>|\[2 x i32\]|ptr addrspace\(5\)|\b(half|float|double|void|ptr|i16|i32|i64)\b")
        .unwrap();
    let signature = |line| {
        let (_, [result, name, params]) = head.captures(line)?.extract();
        let params = Vec::from_iter(ty.find_iter(params).map(|it| it.as_str()).filter(|it| !it.starts_with('%')));
        let result = Some(ty.find(result)?.as_str()).filter(|it| !it.starts_with('%')).unwrap_or("struct");
        Some(format!("{name}: ({}) -> {result}", params.join(", ")))
    };
    let mut all = Vec::from_iter(ir.lines().filter_map(signature));
    all.sort();
    all
}

/// It has the vendor's signatures and no others, and the oldest and the newest LLVM compile all of it.
fn check_whole(abi: &str, target: &str, count: usize, chip: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, &format!("build --abi {abi} --target {target} -o lib.bc"));
    let ir = sandbox.tool(Command::new("llvm-dis-15"), "lib.bc -o -");
    let theirs = std::fs::read_to_string(checkout().join(format!("cli/tests/signatures/{abi}.txt"))).unwrap();
    assert_eq!(signatures(&ir), lines(&theirs, "__"));
    assert_eq!(lines(&ir, "define").iter().filter(|it| !it.starts_with("define internal")).count(), count);
    assert!(lines(&ir, "declare").iter().all(|it| it.contains("@llvm.") || it.contains("@__nvvm_reflect(")));
    sandbox.tool(Command::new("llc-15"), &format!("-O1 -mcpu={chip} lib.bc -o old.s"));
    sandbox.llvm("llc", &format!("-O1 -mcpu={chip} lib.bc -o new.s"));
    sandbox
}

#[test]
fn libdevice_has_nvidias_signatures_and_flushes_when_the_program_does() {
    let sandbox = check_whole("libdevice", "nvptx", 348, "sm_50");
    for (result, symbol, flushes, is_flushed) in [
        ("float", "__nv_erfcf", true, true),
        ("float", "__nv_erfcf", false, false),
        ("i32", "__nv_float_as_int", true, false),
    ] {
        sandbox.write("kernel.ll", kernel(result, symbol, flushes));
        sandbox.llvm("llvm-link", "--suppress-warnings --only-needed --internalize kernel.ll lib.bc -o linked.bc");
        sandbox.llvm("opt", "-O2 -mcpu=sm_90 linked.bc -o optimised.bc");
        let ptx = sandbox.llvm("llc", "-mcpu=sm_90 optimised.bc -o -");
        assert_eq!(ptx.contains("add.rn.ftz.f32"), is_flushed, "{symbol}:\n{ptx}");
        assert!(!ptx.contains("__nvvm_reflect") && !ptx.contains(".extern"), "{ptx}");
    }
}

#[test]
fn ocml_has_amds_signatures() {
    check_whole("ocml", "amdgcn", 537, "gfx90a");
}

/// `verify` calls no function that returns a structure, since only AMD's C has those as they are here.
#[test]
fn remquo2_returns_the_remainder_and_then_the_quotient() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "build --abi ocml --target generic --only remquo -o lib.bc");
    let calls = [
        ("f16", "[2 x i32]", "half", ["7.0", "-2.0"]),
        ("f32", "[2 x i32]", "float", ["9.0", "2.0"]),
        ("f64", "{ double, i32 }", "double", ["7.0", "2.0"]),
        // x86 passes two halves as a word. These are 7 and 9, and 2 and -2.
        ("2f16", "{ <2 x half>, <2 x i32> }", "i32", ["u0x48804700", "u0xC0004000"]),
    ];
    let caller = |(suffix, result, ty, [x, y]): (&str, &str, &str, [&str; 2])| {
        format!(
            "declare {result} @__ocml_remquo2_{suffix}({ty}, {ty})
            define void @of_{suffix}(ptr %out) {{
              %r = call {result} @__ocml_remquo2_{suffix}({ty} {x}, {ty} {y})
              store {result} %r, ptr %out
              ret void
            }}\n"
        )
    };
    sandbox.write("calls.ll", calls.map(caller).concat()).write(
        "main.c",
        r#"#include <stdio.h>
        void of_f16(void *), of_f32(void *), of_f64(void *), of_2f16(void *);
        int main(void) {
          _Alignas(8) int a[2], b[2], c[4], d[4];
          of_f16(a), of_f32(b), of_f64(c), of_2f16(d);
          printf("%x %d, %x %d, %x %d, %x %d %d", a[0], a[1], b[0], b[1], c[1], c[2], d[0], d[2], d[3]);
        }"#,
    );
    sandbox.llvm("clang", "-w main.c calls.ll lib.bc");
    let printed = sandbox.tool(Command::new(sandbox.path("a.out")), "");
    assert_eq!(printed, "bc00 -4, 3f800000 4, bff00000 4, 3c00bc00 4 -4");
}

const OWN_ABI: &str = r#"
[builtin.erfinv]
signature = "(x: f32) -> f32"
reference = "x"
body      = "x"

[abi.mine]
[[abi.mine.symbols]]
link_name = "mine_{NAME}_{T}"
types     = { f32 = "s", f64x2 = "d2" }
names     = ["exp"]
renamed   = { ln = "log" }
"#;

#[test]
fn a_users_abi_is_built_and_verified_and_their_builtins_leave_the_vendors_alone() {
    let sandbox = Sandbox::with("mine.toml", OWN_ABI);
    sandbox.run(0, "build --spec mine.toml --abi mine --target generic -o lib.bc");
    let symbols = sandbox.llvm("llvm-nm", "-gj lib.bc");
    assert_eq!(Vec::from_iter(symbols.lines()), ["mine_exp_d2", "mine_exp_s", "mine_ln_d2", "mine_ln_s"]);
    let text = sandbox.run(0, "verify --spec mine.toml --abi mine --library lib.bc");
    assert_has(&text, "4 passed, 0 failed");
    let text =
        sandbox.run(0, "verify --spec mine.toml --abi libdevice --only __nv_erfinvf --target generic --tier fast");
    assert_has(&text, "erfinv(f32)     4      2.");

    sandbox.edit("mine.toml", "\"log\"", "\"lg\"");
    let text = sandbox.run(2, "build --spec mine.toml --abi mine --target generic -o lib.bc");
    assert_has(&text, "`mine_ln_s` needs a form of `lg` that no builtin has");
    assert_has(&sandbox.run(2, "build --abi libdevise --target nvptx -o lib.bc"), "the specs have libdevice, ocml");
    assert_has(&sandbox.run(2, "build --abi ocml --target amdgcn -o lib.so"), "name it .bc");
}
