//! Models the slices for Neon beside SLEEF. qemu tells which instructions each executes, and llvm-mca counts their cycles.
//!
//! The model knows the processor's pipes and latencies. It takes each branch as predicted, and each load as a hit.

use crate::guest::{self, output_of};
use crate::ratios::Ratios;
use crate::set::Function;
use anyhow::{Context, Result, ensure};
use lanesmith_runner::Llvm;
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Options {
    /// The program `traced` of bench/simd
    #[arg(long, default_value = "target/aarch64-unknown-linux-gnu/release/traced", value_name = "FILE")]
    guest: PathBuf,
    /// SLEEF, built for AArch64
    #[arg(long, default_value = "target/peers/lib/aarch64/libsleef.so.3", value_name = "FILE")]
    sleef: PathBuf,
    /// The folder of the C library for AArch64
    #[arg(long, default_value = "/usr/aarch64-linux-gnu", value_name = "DIR")]
    sysroot: PathBuf,
    /// LLVM's name for the processor
    #[arg(long, default_value = "neoverse-v1")]
    cpu: String,
}

/// `hint #127`, which the guest executes before and after each contestant.
const MARK: u32 = 0xd503_2fff;
const REGISTERS: usize = 64;

/// The instructions between each pair of marks. The log lists a block when it is translated, and names it when it runs.
fn traces(log: &str) -> Vec<Vec<u32>> {
    let hex = |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).ok();
    let (mut blocks, mut listed, mut executed) = (HashMap::new(), Vec::new(), Vec::new());
    for line in log.lines() {
        if let Some(address) = line.strip_prefix("Trace").and_then(|it| hex(it.split('/').nth(1)?)) {
            blocks.extend((!listed.is_empty()).then(|| (address, std::mem::take(&mut listed))));
            executed.extend(blocks.get(&address).into_iter().flatten());
        } else if line.starts_with("0x") {
            listed.extend(line.split_whitespace().nth(1).and_then(hex).map(|word| word as u32));
        }
    }
    executed.split(|&word| word == MARK).skip(1).step_by(2).map(Vec::from).collect()
}

fn cycles(trace: &[u32], cpu: &str) -> Result<f64> {
    let bytes = String::from_iter(trace.iter().flat_map(|word| word.to_le_bytes()).map(|byte| format!("{byte} ")));
    let machine = ["-mtriple=aarch64".into(), format!("-mcpu={cpu}")];
    let disassemble = ["--disassemble", "-triple=aarch64", &machine[1]];
    let assembly = output_of(Llvm::find()?.tool("llvm-mc").args(disassemble), bytes.as_bytes())?;
    let model = ["-iterations=1", "-call-latency=1", "-all-views=false", "-summary-view"];
    let summary = output_of(Llvm::find()?.tool("llvm-mca").args(machine).args(model), assembly.as_bytes())?;
    let total = summary.lines().find_map(|line| line.strip_prefix("Total Cycles:"));
    Ok(total.context("llvm-mca gave no total")?.trim().parse()?)
}

pub fn run(functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let (log, mut qemu) = (tempfile::NamedTempFile::new()?, Command::new("qemu-aarch64"));
    qemu.args(["-d", "in_asm,exec,nochain", "-D"]).arg(log.path()).arg("-L").arg(&options.sysroot);
    let mut entries = guest::run(qemu.arg(&options.guest).arg(&options.sleef), functions, 16 * REGISTERS)?;
    let traces = traces(&std::fs::read_to_string(log.path())?);
    ensure!(traces.len() == entries.len(), "qemu's log has {} of {} contestants", traces.len(), entries.len());
    for (entry, trace) in entries.iter_mut().zip(traces) {
        entry.time = cycles(&trace, &options.cpu)? / REGISTERS as f64;
    }
    let title = format!("Neon slices, as llvm-mca models {}: SLEEF's cycles over ours", options.cpu);
    Ok(vec![guest::table(&title, &entries, |_| 1.2, times)])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_counts_each_time_that_it_runs_between_the_marks() {
        let run = |address| format!("Trace 0: 0x7f00 [0000000001009331/{address:016x}/00000001/00000200] \n");
        let block = |address: u64, words: &[u32]| {
            let lines = words.iter().map(|word| format!("{address:#010x}:  {word:08x}  nop\n"));
            format!("----------------\nIN: \n{}\n{}", String::from_iter(lines), run(address))
        };
        let log = [block(16, &[1, super::MARK, 2]), block(32, &[3, 4]), run(32), block(48, &[super::MARK, 5]), run(32)];
        assert_eq!(super::traces(&log.concat()), [[2, 3, 4, 3, 4]]);
    }
}
