//! Times the generated code beside other libraries. Each ratio is from one run, and above 1 is faster.

mod amdgcn;
mod chart;
#[cfg(target_arch = "x86_64")]
mod cpu;
mod derived;
mod gpu;
mod guest;
mod kernels;
mod neon;
mod ratios;
mod set;

mod wasm;

use anyhow::Result;
use clap::{Parser, Subcommand};
use lanesmith::Project;
use std::path::PathBuf;

#[derive(Parser)]
struct Args {
    /// Take the specs and targets from this checkout
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Only these functions
    #[arg(long, global = true, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// Print each contestant's own figure too
    #[arg(long, global = true)]
    times: bool,
    /// Draw the tables that have a goal
    #[arg(long, global = true, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    #[command(subcommand)]
    contest: Contest,
}

#[derive(Subcommand)]
enum Contest {
    /// Math on this processor, beside MKL VM, SVML, SLEEF, libmvec, `wide` and `std`
    #[cfg(target_arch = "x86_64")]
    Math(cpu::math::Options),
    /// The pipes that bound the common functions on slices, and how near each comes to their limit
    #[cfg(target_arch = "x86_64")]
    Limits,
    /// The correctly rounded tier on this processor, beside CORE-MATH
    #[cfg(target_arch = "x86_64")]
    Rounded(cpu::rounded::Options),
    /// Whether the correctly rounded tier has CORE-MATH's bits, on random doubles and pairs of floats. Nothing is timed
    #[cfg(target_arch = "x86_64")]
    Compare(cpu::compare::Options),
    /// The special functions on this processor, beside MKL VM
    #[cfg(target_arch = "x86_64")]
    Special(cpu::special::Options),
    /// Integer builtins and conversions on arrays that exceed the cache, beside a copy
    #[cfg(target_arch = "x86_64")]
    Copy,
    /// Math with SSE4 and SSE2, beside SLEEF and libmvec
    #[cfg(target_arch = "x86_64")]
    Sse(cpu::unfused::Options),
    /// The portable code without FMA and the functions of one value, beside `std`
    #[cfg(target_arch = "x86_64")]
    Scalar(cpu::unfused::Options),
    /// The code of `derive`, beside the same functions by hand
    Derived(derived::Options),
    /// Math in wasmtime, beside the crate `libm`
    Wasm(wasm::Options),
    /// The cycles of Neon's math in a model of the processor, beside SLEEF's
    Neon(neon::Options),
    /// Math on an NVIDIA GPU, beside libdevice and libclc
    Gpu(gpu::Options),
    /// Instructions and registers on an AMD GPU, beside ocml's and libclc's. Nothing runs
    Amdgcn(amdgcn::Options),
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (project, functions) = (Project::load(args.root.as_deref(), &[])?, || set::chosen(&args.only));
    let tables = match &args.contest {
        #[cfg(target_arch = "x86_64")]
        Contest::Math(options) => cpu::math::run(&project, &functions()?, options, args.times)?,
        #[cfg(target_arch = "x86_64")]
        Contest::Rounded(options) => cpu::rounded::run(&project, &set::rounded(&args.only)?, options, args.times)?,
        #[cfg(target_arch = "x86_64")]
        Contest::Compare(options) => return cpu::compare::run(&project, &set::rounded(&args.only)?, options),
        #[cfg(target_arch = "x86_64")]
        Contest::Special(options) => cpu::special::run(&project, &set::special(&args.only)?, options, args.times)?,
        #[cfg(target_arch = "x86_64")]
        Contest::Limits => return cpu::limits::run(&project, &set::common(&args.only)?, args.times),
        #[cfg(target_arch = "x86_64")]
        Contest::Copy => cpu::copy::run(&project, &args.only, args.times)?,
        #[cfg(target_arch = "x86_64")]
        Contest::Sse(options) => cpu::unfused::sse(&project, &functions()?, options, args.times)?,
        #[cfg(target_arch = "x86_64")]
        Contest::Scalar(options) => cpu::unfused::scalar(&project, &functions()?, options, args.times)?,
        Contest::Derived(options) => derived::run(args.root.as_deref(), &args.only, options, args.times)?,
        Contest::Wasm(options) => wasm::run(&functions()?, options, args.times)?,
        Contest::Neon(options) => neon::run(&functions()?, options, args.times)?,
        Contest::Gpu(options) if options.rounded => {
            gpu::rounded(&project, &set::rounded_in_cuda(&args.only)?, options, args.times)?
        }
        Contest::Gpu(options) if options.special => {
            gpu::run(&project, &set::special(&args.only)?, options, args.times)?
        }
        Contest::Gpu(options) => gpu::run(&project, &functions()?, options, args.times)?,
        Contest::Amdgcn(options) => amdgcn::run(&project, &set::counted(&args.only)?, options, args.times)?,
    };
    tables.iter().for_each(|table| println!("{table}\n"));
    if let Some(path) = &args.chart {
        lanesmith_runner::write_atomically(path, chart::svg(&tables).as_bytes())?;
    }
    Ok(())
}
