//! Counts the instructions and registers of a kernel that makes one call, with our library and with libclc.

use crate::kernels;
use crate::ratios::Ratios;
use crate::set::{Function, TYPES};
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::types::Tier;
use regex::Regex;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "amdgcn")]
    target: String,
    #[arg(long, default_value = "/usr/lib/clc/amdgcn-amd-amdhsa.bc", value_name = "FILE.bc")]
    libclc: PathBuf,
}

const KERNEL: &str = "#define KERNEL(name, T, call) kernel void name(global T *a, global T *b) { \
    unsigned at = __builtin_amdgcn_workitem_id_x(); T x = a[at], y = b[at]; (void)y; a[at] = call; }";

/// The vector instructions that stand in a function and in what it calls, cold paths too, and its vector registers.
/// `None` if it calls what the assembly does not define.
fn size(assembly: &str, name: &str) -> Option<[usize; 2]> {
    let text = &assembly[assembly.find(&format!("\n{name}:"))?..];
    let (code, notes) = text.split_once(".Lfunc_end")?;
    let registers = notes.split_once("; NumVgprs: ")?.1.lines().next()?.parse().ok()?;
    let mut instructions = code.lines().filter(|line| line.trim_start().starts_with("v_")).count();
    let mut callees = Vec::from_iter(Regex::new(r"([\w.]+)@(?:gotpc)?rel32@lo").ok()?.captures_iter(code));
    callees.dedup_by(|a, b| a[1] == b[1]);
    for callee in callees.iter().filter(|it| !assembly.contains(&format!("\t{},@object", &it[1]))) {
        instructions += size(assembly, &callee[1])?[0];
    }
    Some([instructions, registers])
}

pub fn run(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let (variant, text) = (project.variant(&options.target)?, kernels::opencl(functions, KERNEL));
    let Some(libclc) = kernels::with_libclc(&options.libclc, variant, &text)? else { return Ok(Vec::new()) };
    let mut tables = ["Vector instructions", "Vector registers"]
        .map(|what| Ratios::new(format!("{what} on {variant}, compiled only: libclc's over ours")));
    for tier in [Tier::Precise, Tier::Fast] {
        let assembly = kernels::with_ours(project, functions, variant, tier, &text)?;
        for (function, ty) in functions.iter().flat_map(|function| TYPES.map(|ty| (function, ty))) {
            let name = kernels::name(function, ty);
            let ours = size(&assembly, &name).with_context(|| format!("{name} is not in our assembly"))?;
            let theirs = size(&libclc, &name);
            if times {
                println!("{} {ty} {tier}: instructions and registers {ours:?}, libclc {theirs:?}", function.name);
            }
            for ((table, theirs), ours) in tables.iter_mut().zip(theirs.into_iter().flatten()).zip(ours) {
                table.add(function.name, &format!("{ty} {tier}"), None, theirs as f64 / ours as f64);
            }
        }
    }
    Ok(tables.into())
}
