//! Races the slices for WebAssembly against a loop of the crate `libm`, in wasmtime.

use crate::guest;
use crate::ratios::Ratios;
use crate::set::Function;
use anyhow::Result;
use lanesmith::types::Scalar;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Options {
    /// The program `timed` of bench/simd, built with `simd128`
    #[arg(long, default_value = "target/wasm32-wasip1/release/timed.wasm", value_name = "FILE")]
    guest: PathBuf,
}

pub fn run(functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let entries = guest::run(Command::new("wasmtime").arg("run").arg(&options.guest), functions, 8192)?;
    let goal = |ty| if ty == Scalar::F32 { 2.0 } else { 1.3 };
    Ok(vec![guest::table("Slices in wasmtime: the time of a loop of `libm` over ours", &entries, goal, times)])
}
