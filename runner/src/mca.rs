//! Finds the hot loop of a compiled function of x86-64, and has `llvm-mca` run it on models of processors.
//!
//! A model knows its processor's pipes and latencies. It takes each branch as predicted, and each load as a hit.

use crate::Llvm;
use crate::build::run;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::Path;

const ITERATIONS: u32 = 40;

/// A loop that stores vectors, and has no call.
#[derive(Clone, Debug, PartialEq)]
pub struct HotLoop {
    pub instructions: Vec<String>,
    /// What one turn stores, but for the stack.
    pub stored_bytes: usize,
}

/// Each figure is in cycles, for each byte that the loop stores.
pub struct Simulation {
    pub cycles: f64,
    /// The unit that has the most work, and the time of that work.
    pub busiest: (String, f64),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Output {
    code_regions: [Region; 1],
    target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Region {
    summary_view: Summary,
    resource_pressure_view: Pressures,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    total_cycles: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pressures {
    resource_pressure_info: Vec<Pressure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pressure {
    resource_index: usize,
    resource_usage: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TargetInfo {
    resources: Vec<String>,
}

/// The bytes that an instruction stores outside the stack. `None` if they cannot be told from its register.
fn stored_bytes(instruction: &str) -> Option<usize> {
    let Some((_, operands)) = instruction.split_once(' ') else { return Some(0) };
    let is_to_memory = operands.ends_with(')') && !operands.contains("(%rsp") && !operands.contains("(%rip");
    let size = [("%xmm", 16), ("%ymm", 32), ("%zmm", 64)].into_iter().find(|it| operands.contains(it.0));
    let is_whole = ["movups", "movupd", "movdqu"].iter().any(|it| instruction.trim_start_matches('v').starts_with(it));
    size.filter(|_| is_to_memory).map_or(Some(0), |(_, bytes)| is_whole.then_some(bytes))
}

/// LLVM's name for this processor, if it knows one.
pub fn host() -> Result<Option<String>> {
    let version = run(Llvm::find()?.tool("llvm-mca").arg("--version"), &std::env::temp_dir())?;
    Ok(version.lines().find_map(|line| line.trim().strip_prefix("Host CPU: ")).map(String::from))
}

impl HotLoop {
    /// That of a function which a shared object exports.
    pub fn of(object: &Path, symbol: &str) -> Result<Option<Self>> {
        let (llvm, folder, object) = (Llvm::find()?, std::env::temp_dir(), std::path::absolute(object)?);
        let symbols = run(llvm.tool("llvm-nm").args(["-D", "--format=posix", "--radix=d"]).arg(&object), &folder)?;
        let extent = symbols.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, _, start, size] if name == symbol => start.parse::<u64>().ok().zip(size.parse::<u64>().ok()),
            _ => None,
        });
        let (start, size) = extent.with_context(|| format!("{} has no {symbol}", object.display()))?;
        let range = [format!("--start-address={start}"), format!("--stop-address={}", start + size)];
        let mut objdump = llvm.tool("llvm-objdump");
        Ok(Self::in_listing(&run(objdump.args(["-d", "--no-show-raw-insn"]).args(range).arg(&object), &folder)?))
    }

    /// A compiler lays out the usual path of a loop in one piece. Of the innermost such loops, it is that which stores most.
    fn in_listing(listing: &str) -> Option<Self> {
        let hex = |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
        let parse = |line: &str| {
            let (address, text) = line.split_once(':')?;
            let words = Vec::from_iter(text.split(['#', '<']).next()?.split_whitespace());
            Some((hex(address)?, words.join(" ")))
        };
        let code = Vec::from_iter(listing.lines().filter_map(parse));
        let mut loops: Vec<(usize, Self)> = Vec::new();
        for (end, (_, text)) in code.iter().enumerate() {
            let target = text.strip_prefix('j').and_then(|it| hex(it.split_once(' ')?.1));
            let Some(start) = code[..end].iter().position(|it| Some(it.0) == target) else { continue };
            let leaves = |it: &(u64, String)| ["call", "ret", "jmp", "ud2"].iter().any(|word| it.1.starts_with(word));
            let instructions = Vec::from_iter(code[start..=end].iter().map(|it| it.1.clone()));
            let stored_bytes = instructions.iter().map(|it| stored_bytes(it)).sum::<Option<_>>().unwrap_or(0);
            if stored_bytes > 0 && !code[start..end].iter().any(leaves) && loops.iter().all(|it| it.0 < start) {
                loops.push((end, Self { instructions, stored_bytes }));
            }
        }
        loops.into_iter().map(|it| it.1).max_by_key(|it| it.stored_bytes)
    }

    /// `cpu` is LLVM's name for the processor.
    pub fn simulate(&self, cpu: &str) -> Result<Simulation> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("loop.s"), self.instructions.join("\n") + "\n")?;
        let mut mca = Llvm::find()?.tool("llvm-mca");
        mca.args(["-mtriple=x86_64", "-json", "-instruction-info=false", "loop.s"]);
        let json = run(mca.arg(format!("-mcpu={cpu}")).arg(format!("-iterations={ITERATIONS}")), folder.path())?;
        let Output { code_regions: [region], target_info } = serde_json::from_str(&json)?;
        // The totals are among the entries, and no instruction's own share exceeds its unit's total.
        let pressures = region.resource_pressure_view.resource_pressure_info.into_iter();
        let busiest = pressures.max_by(|a, b| a.resource_usage.total_cmp(&b.resource_usage));
        let busiest = busiest.context("llvm-mca names no unit")?;
        let (name, bytes) = (&target_info.resources[busiest.resource_index], self.stored_bytes as f64);
        Ok(Simulation {
            cycles: region.summary_view.total_cycles / f64::from(ITERATIONS) / bytes,
            busiest: (name.split('.').next().unwrap_or(name).into(), busiest.resource_usage / bytes),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hot_loop_is_the_innermost_that_stores_most_and_has_no_cold_path() {
        let listing = "
            10: nop
            11: vmovups (%rdi,%rcx), %ymm0
            12: vmovaps %ymm0, 0x20(%rsp)
            13: vmovups %ymm0, (%rdx,%rcx)
            14: vmovups %ymm1, 0x20(%rdx,%rcx)   # a remark
            15: jbe 0x11 <f+0x1>
            16: jne 0x20 <f+0x10>
            17: vmovups %ymm0, (%rdx,%rcx)
            18: jb 0x16 <f+0x6>
            19: jne 0x10 <f>
            1a: retq
            20: vmovups %zmm0, (%rax)
            21: vmovups %zmm0, (%rax)
            22: jmp 0x17 <f+0x7>";
        let found = HotLoop::in_listing(listing).unwrap();
        assert_eq!((found.instructions.len(), found.stored_bytes), (5, 64));
        assert_eq!(found.instructions[3..], ["vmovups %ymm1, 0x20(%rdx,%rcx)", "jbe 0x11"]);
        assert_eq!(HotLoop::in_listing("10: vpmovdb %zmm0, (%rdx)\n11: jne 0x10"), None);
    }
}
