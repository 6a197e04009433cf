//! Finds the code that a wave of ordinary arguments runs: the IR is executed on this processor, and notes its blocks.

use super::Kernel;
use anyhow::{Result, ensure};
use lanesmith_runner::{Llvm, foreign};
use regex::Regex;
use std::fmt::Write;

/// The arguments that each kernel gets. A path that one of them takes counts.
const LANES: usize = 64;

fn ends_a_block(line: &str) -> bool {
    ["  br ", "  switch ", "  ret ", "  unreachable"].iter().any(|start| line.starts_with(start))
}

/// The IR with a trap in place of each block that no ordinary argument reaches. The branches to those stay.
pub fn pruned(ir: &str, kernels: &[&Kernel]) -> Result<String> {
    let (lines, visited) = (Vec::from_iter(ir.lines()), visited(ir, kernels)?);
    let (mut text, mut start, mut is_trapped) = (String::new(), 0, false);
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with("define ") || line.starts_with(|c: char| c.is_ascii_digit()) {
            (start, is_trapped) = (at, false);
        } else if line.starts_with("  ") && !line.contains(" = phi ") && !std::mem::replace(&mut is_trapped, true) {
            let end = (start..lines.len()).find(|&it| ends_a_block(lines[it])).unwrap_or(start);
            text.extend((visited[end] == 0).then_some("  call void @llvm.trap()\n"));
        }
        writeln!(text, "{line}")?;
    }
    // The code after a trap goes when the control flow is simplified.
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("trapped.ll"), text)?;
    let mut opt = Llvm::find()?.tool("opt");
    let output = opt.args(["-S", "-passes=simplifycfg,adce", "trapped.ll"]).current_dir(&folder).output()?;
    ensure!(output.status.success(), "opt failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// For each line that ends a block, whether it was reached.
fn visited(ir: &str, kernels: &[&Kernel]) -> Result<Vec<u8>> {
    let mut noting = String::new();
    for (at, line) in ir.lines().enumerate() {
        if ends_a_block(line) {
            writeln!(noting, "  store volatile i8 1, ptr getelementptr (i8, ptr @visited, i64 {at})")?;
        }
        writeln!(noting, "{line}")?;
    }
    writeln!(noting, "@visited = global [{} x i8] zeroinitializer", ir.lines().count())?;
    let mut noting = foreign::neutral(&noting).replace("amdgpu_kernel ", "").replace("@llvm.amdgcn.", "@amdgcn.");
    for (pattern, stand_in) in [
        (r#"(?:tail )?call (.+) asm "", "=[vs],0(?:,v)?"\(([^,)]+).*"#, "bitcast $2 to $1"),
        (r#"asm "v_cvt_i32_(f\d\d) [^(]*"#, "@llvm.fptosi.sat.i32.$1"),
        (r#"asm "v_cvt_u32_(f\d\d) [^(]*"#, "@llvm.fptoui.sat.i32.$1"),
        (r"\bimmarg | protected| speculatable", ""),
    ] {
        noting = Regex::new(pattern)?.replace_all(&noting, stand_in).into();
    }
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("noting.ll"), noting)?;
    std::fs::write(folder.path().join("stand_ins.c"), include_str!("stand_ins.c"))?;
    let mut clang = Llvm::find()?.tool("clang");
    clang.args("-w -shared -fPIC -fuse-ld=lld -march=native noting.ll stand_ins.c -lm -o noting.so".split(' '));
    let output = clang.current_dir(&folder).output()?;
    ensure!(output.status.success(), "clang failed: {}", String::from_utf8_lossy(&output.stderr));

    // SAFETY: the object has only the kernels, which touch one element of each of their at most four arrays.
    unsafe {
        let object = libloading::Library::new(folder.path().join("noting.so"))?;
        for kernel in kernels {
            let run = object.get::<unsafe extern "C" fn(*mut u64, *mut u64, *mut u64, *mut u64)>(&kernel.name())?;
            let columns = kernel.function.inputs(kernel.ty, LANES, 0.0);
            for (&first, &other) in columns[0].iter().zip(&columns[1]) {
                let mut cells = [0; 4];
                for (at, ty) in kernel.overload.params.iter().enumerate() {
                    let value = if at == 0 { first } else { other };
                    cells[at] = if ty.scalar.is_float() { ty.scalar.encode(value) } else { value as i32 as u64 };
                }
                let first = cells.as_mut_ptr();
                run(first, first.add(1), first.add(2), first.add(3));
            }
        }
        Ok(std::slice::from_raw_parts(*object.get::<*const u8>("visited")?, ir.lines().count()).into())
    }
}
