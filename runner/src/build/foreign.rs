//! Compiles LLVM IR that lanesmith did not generate, for its own target or for this processor.

use super::toolchain::{Llvm, run};
use super::{Format, Recipe, Step, flags};
use anyhow::{Context, Result};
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
    pub fn of_ir(ir: String) -> Self {
        Self::source("library.ll", ir).then(Step::LinkModules)
    }

    /// The optimised IR of OpenCL C that calls into the IR.
    pub fn folded(ir: String, variant: Variant, caller: String) -> Self {
        let flags = flags("-fdiscard-value-names -mllvm -inline-threshold=100000");
        Self::of_ir(ir).compiled_into(variant, caller, &flags, Format::Ir)
    }

    /// The bitcode as text.
    pub fn disassembled(self) -> Self {
        self.then(Step::StripMetadata)
    }

    /// OpenCL C as the IR of its own target, before any optimisation could rely on the size of a pointer.
    pub fn caller_ir(variant: Variant, caller: String) -> Self {
        let flags = flags("-O1 -fvisibility=default -Xclang -disable-llvm-passes");
        let compile = Step::CompileOpenCl { machine: variant.into(), flags, to: Format::Ir };
        Self::source("caller.cl", format!("{POINT}{caller}")).then(compile)
    }

    /// A shared object for `host`, of IR and its caller. They keep the calling convention of their own target.
    /// The C library is there for the exact operations that LLVM has no instruction for.
    pub fn foreign_on_host(ir: &str, caller: &str, host: Variant, retarget: bool) -> Self {
        let point =
            |space| format!("define ptr @point_{space}(i64 %a) {{\n%p = inttoptr i64 %a to ptr\nret ptr %p\n}}\n");
        let points = ["private", "global", "local", "constant", "generic"].map(point).concat();
        let points = rounded_arithmetic().fold(points, |text, (_, definition)| text + &definition);
        let modules = [("caller.ll", caller), ("library.ll", ir), ("point.ll", &points)]
            .map(|(path, text)| Self::source(path, if retarget { neutral(text) } else { text.into() }));
        Self::of(Step::LinkModules, modules).object_file(host).shared_object(true)
    }
}
