//! `build`: compiles the library of one target.

use crate::Verdict;
use crate::args::{Common, one_of};
use anyhow::{Result, bail};
use clap::Args;
use lanesmith::Project;
use lanesmith::target::Variant;
use lanesmith::types::Language;
use lanesmith_runner::{compile::Recipe, write_atomically};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Build {
    /// The language to compile
    #[arg(long, default_value = "llvm", value_parser = one_of(&[Language::Llvm, Language::Clc]))]
    pub from: Language,
    /// The file to write: LLVM bitcode (.bc), SPIR-V (.spv), or OpenCL C that includes nothing (.cl)
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

pub fn run(common: &Common, args: &Build, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let [variant] = common.variants(&project)?[..] else { bail!("`build` needs one --target") };
    write_atomically(&args.output, &opencl_library(common, &project, variant, args.from, &args.output)?)?;
    writeln!(out, "built {} for {variant}", args.output.display())?;
    Ok(Verdict::Fine)
}

/// The OpenCL overloads of the chosen builtins, in the format that the name of the file asks for.
pub fn opencl_library(
    common: &Common,
    project: &Project,
    variant: Variant,
    from: Language,
    file: &Path,
) -> Result<Vec<u8>> {
    let (chosen, tier) = (project.catalog.select(&common.only)?, common.one_tier()?.unwrap_or_default());
    let library = |language| project.library(&chosen, variant, Some(language), &[tier]);
    match file.extension().and_then(|it| it.to_str()) {
        Some("bc") => Recipe::bitcode(&library(from)?, from, &|_, _| true)?.compile(),
        Some("spv") => Recipe::spirv(&library(from)?, from)?.compile(),
        Some("cl") => Ok(lanesmith::emit::single::opencl(&library(Language::Clc)?)?.into()),
        _ => bail!("the name of the output says its format, so it must end in .bc, .spv or .cl"),
    }
}
