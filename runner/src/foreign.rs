//! Compiles LLVM IR that lanesmith did not generate, for its own target or for this processor.

use crate::compile::{OBJECT, Recipe, clang, llc, words};
use crate::toolchain::{Llvm, run};
use anyhow::{Context, Result};
use lanesmith::emit::File;
use lanesmith::target::Variant;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// A cast would cut an address to the size that a GPU's pointer has. These functions are defined after retargeting.
const POINT: &str = "#define POINT(space, address) ({ space void *point_##space(ulong); point_##space(address); })\n";

/// The text of a file of bitcode or IR, without the metadata that could name a function.
pub fn disassemble(path: &Path) -> Result<String> {
    let mut opt = Llvm::find()?.tool("opt");
    opt.args(["-S", "-strip-debug", "-strip-named-metadata", "-o", "-"]).arg(std::path::absolute(path)?);
    run(&mut opt, Path::new(".")).with_context(|| format!("cannot read {} as LLVM bitcode", path.display()))
}

/// IR without its target, and with all address spaces made one.
pub fn neutral(ir: &str) -> String {
    static OF_TARGET: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?m)^(target triple|target datalayout|module asm) .*|,? addrspace\(\d+\)|"target-(cpu|features)"="[^"]*"|\bspir_func\b"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let ir = OF_TARGET.replace_all(ir, "").replace("addrspacecast", "bitcast");
    rounded_arithmetic().fold(ir, |ir, (name, _)| ir.replace(&format!("@{name}("), &format!("@plain.{name}(")))
}

/// NVIDIA's intrinsics for IEEE arithmetic, each with a definition that any processor has.
pub fn rounded_arithmetic() -> impl Iterator<Item = (String, String)> {
    [("f", "float", "f32"), ("d", "double", "f64")].into_iter().flat_map(|(letter, ty, suffix)| {
        ["add", "mul", "div", "sqrt"].map(|op| {
            let (params, value) = match op {
                "sqrt" => (format!("{ty} %a"), format!("call {ty} @llvm.sqrt.{suffix}({ty} %a)")),
                _ => (format!("{ty} %a, {ty} %b"), format!("f{op} {ty} %a, %b")),
            };
            let name = format!("llvm.nvvm.{op}.rn.{letter}");
            let definition = format!("define {ty} @plain.{name}({params}) {{\n%y = {value}\nret {ty} %y\n}}\n");
            (name, definition)
        })
    })
}

impl Recipe {
    fn of_ir(ir: String) -> Self {
        let sources = vec![File { path: "library.ll".into(), text: ir }];
        Self {
            sources,
            steps: vec![words("llvm-link library.ll -o library.bc")],
            product: "library.bc",
            ..Self::default()
        }
    }

    /// PTX of OpenCL C kernels that call into the IR.
    pub fn foreign_on_device(ir: String, variant: Variant, caller: String) -> Self {
        Self::of_ir(ir).device_program(variant, caller, &[])
    }

    /// The optimised IR of OpenCL C that calls into the IR.
    pub fn folded(ir: String, variant: Variant, caller: String) -> Self {
        let flags = words("-emit-llvm -fdiscard-value-names -mllvm -inline-threshold=100000");
        Self::of_ir(ir).device_program(variant, caller, &flags)
    }

    /// The bitcode as text.
    pub fn disassembled(self) -> Self {
        self.then([words("opt -S -strip-debug -strip-named-metadata library.bc -o library.ll")], "library.ll")
    }

    /// OpenCL C as the IR of its own target, before any optimisation could rely on the size of a pointer.
    pub fn caller_ir(variant: Variant, caller: String) -> Self {
        let compile = clang(
            variant,
            "-O1 -fvisibility=default -Xclang -disable-llvm-passes -emit-llvm -S caller.cl -o caller.ll",
        );
        Self { sources: Vec::new(), steps: vec![compile], product: "caller.ll", ..Self::default() }
            .with_caller(format!("{POINT}{caller}"))
    }

    /// A shared object for `host`, of IR and its caller. They keep the calling convention of their own target.
    /// The C library is there for the exact operations that LLVM has no instruction for.
    pub fn foreign_on_host(ir: &str, caller: &str, host: Variant, retarget: bool) -> Self {
        let file = |path: &str, text: &str| File {
            path: path.into(),
            text: if retarget { neutral(text) } else { text.into() },
        };
        let point =
            |space| format!("define ptr @point_{space}(i64 %a) {{\n%p = inttoptr i64 %a to ptr\nret ptr %p\n}}\n");
        let points = ["private", "global", "local", "constant", "generic"].map(point).concat();
        let points = rounded_arithmetic().fold(points, |text, (_, definition)| text + &definition);
        let steps = vec![
            words("llvm-link caller.ll library.ll point.ll -o library.bc"),
            llc(host, &format!("-mtriple={} {OBJECT}", host.target.file.triple)),
            words("clang -shared -fuse-ld=lld -Wl,--no-undefined -Wl,-Bsymbolic library.o -lm -o program.so"),
        ];
        Self {
            parts: Vec::new(),
            sources: vec![file("library.ll", ir), file("caller.ll", caller), file("point.ll", &points)],
            steps,
            product: "program.so",
        }
    }
}
