//! `build`: compiles the library of one target.

use crate::Verdict;
use crate::args::{Common, one_of};
use anyhow::{Result, bail, ensure};
use clap::Args;
use lanesmith::types::Language;
use lanesmith_runner::{compile::Recipe, write_atomically};
use std::io::Write;
use std::path::PathBuf;

#[derive(Args)]
pub struct Build {
    /// The language to compile
    #[arg(long, default_value = "llvm", value_parser = one_of(&[Language::Llvm, Language::Clc]))]
    pub from: Language,
    /// The .bc file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

pub fn run(common: &Common, args: &Build, out: &mut dyn Write) -> Result<Verdict> {
    ensure!(
        args.output.extension().is_some_and(|it| it == "bc"),
        "`build` writes LLVM bitcode, so the output's name must end in .bc"
    );
    let project = common.project()?;
    let [variant] = common.variants(&project)?[..] else { bail!("`build` needs one --target") };
    let library = project.library(
        &project.catalog.select(&common.only)?,
        variant,
        Some(args.from),
        &[common.one_tier()?.unwrap_or_default()],
    )?;
    write_atomically(&args.output, &Recipe::bitcode(&library, args.from, &|_, _| true)?.compile()?)?;
    writeln!(out, "built {} for {variant} from {}", args.output.display(), args.from)?;
    Ok(Verdict::Fine)
}
