//! `build`: compiles the library of one target.

use crate::args::{Common, one_of};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use lanesmith::Project;
use lanesmith::emit::vector_abi;
use lanesmith::target::{Device, Variant};
use lanesmith::types::Language;
use lanesmith_runner::{Exactness, Recipe, checksum, write_atomically, write_together};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Build {
    /// The language to compile
    #[arg(long, default_value = "llvm", value_parser = one_of(&[Language::Llvm, Language::Clc]))]
    pub from: Language,
    /// The symbols to export: OpenCL's overloads, or those that C compilers call from vectorised loops
    #[arg(long, value_enum, default_value_t = Abi::Opencl)]
    pub abi: Abi,
    /// The file to write: LLVM bitcode (.bc), SPIR-V (.spv), assembly (.ptx, .s), or OpenCL C that includes nothing (.cl).
    /// For the vector ABI libNAME.so or libNAME.a, and beside it goes NAME.h
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Abi {
    Opencl,
    Vector,
}

pub fn run(common: &Common, args: &Build, out: &mut dyn Write) -> Result<()> {
    let project = common.project()?;
    let [variant] = common.variants(&project)?[..] else { bail!("`build` needs one --target") };
    match args.abi {
        Abi::Opencl => {
            write_atomically(&args.output, &opencl_library(common, &project, variant, args.from, &args.output)?)?
        }
        Abi::Vector => writeln!(out, "wrote {}", vector_library(common, &project, variant, args)?.display())?,
    }
    Ok(writeln!(out, "built {} for {variant}", args.output.display())?)
}

/// Writes the library and its header, and gives the header's path.
fn vector_library(common: &Common, project: &Project, variant: Variant, args: &Build) -> Result<PathBuf> {
    let name = args.output.file_name().unwrap_or_default().to_string_lossy();
    let Some((stem, kind @ ("so" | "a"))) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) else {
        bail!("a library of the vector ABI is named libNAME.so or libNAME.a")
    };
    let stem = stem.strip_prefix("lib").filter(|rest| rest.starts_with(char::is_alphanumeric)).unwrap_or(stem);
    let path = args.output.with_file_name(format!("{stem}.h"));
    checksum::check_replaceable(&path, crate::manifest::is_generated)?;

    let mut chosen = project.catalog.select(&common.only)?;
    chosen.retain(|id| project.catalog.entries[id.entry].interface.libm);
    let tier = common.one_tier()?.unwrap_or_default();
    let library = |variant| project.library(&chosen, variant, Some(args.from), &[tier]);
    let libraries = vector_abi::variants(project, variant)?.into_iter().map(library).collect::<Result<Vec<_>, _>>()?;
    let shared = (kind == "so").then_some(&*name);
    let code = Recipe::vector_abi(&Vec::from_iter(&libraries), args.from, &|_| true, shared)?.compile()?;
    let header = vector_abi::c_header(&libraries[0], &vector_abi::symbols(&libraries[0])?)?;
    let header = checksum::between(&(header + "\n/* "), " */\n");
    write_together([(&args.output, code), (&path, header.into())])?;
    Ok(path)
}

/// The OpenCL overloads of the chosen builtins, in the format that the name of the file asks for.
fn opencl_library(
    common: &Common,
    project: &Project,
    variant: Variant,
    from: Language,
    file: &Path,
) -> Result<Vec<u8>> {
    let (chosen, tier) = (project.catalog.select_with_kernels(&common.only)?, common.one_tier()?.unwrap_or_default());
    let library = |language| project.library(&chosen, variant, Some(language), &[tier]);
    match file.extension().and_then(|it| it.to_str()) {
        Some("bc") => Recipe::bitcode(&library(from)?, from, &|_, _| true)?.compile(),
        Some("ptx") if variant.target.file.runs_on != Some(Device::Cuda) => {
            bail!("the assembly of {variant} is not PTX: name it .s")
        }
        Some("ptx" | "s") => Recipe::optimised(&library(from)?, from, &|_, _| true)?.assembly(variant).compile(),
        Some("spv") => Recipe::spirv(&library(from)?, from, Exactness::of_file(variant, file))?.compile(),
        Some("cl") => Ok(lanesmith::emit::single::opencl(&library(Language::Clc)?)?.into()),
        _ => bail!("the name of the output says its format, so it must end in .bc, .spv, .ptx, .s or .cl"),
    }
}
