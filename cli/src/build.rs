//! `build`: compiles the library of one target, or writes the C header.

use crate::args::{Common, one_of};
use anyhow::{Result, bail, ensure};
use clap::Args;
use lanesmith::emit::{c, single, vector_abi};
use lanesmith::target::{Device, Variant};
use lanesmith::types::Language;
use lanesmith::{Library, Project};
use lanesmith_runner::{Exactness, Recipe, checksum, write_atomically, write_together};
use std::io::Write;
use std::path::{Path, PathBuf};

const OPENCL: &str = "opencl";
const VECTOR: &str = "vector";

#[derive(Args)]
pub struct Build {
    /// The language to compile
    #[arg(long, default_value = "llvm", value_parser = one_of(&[Language::Llvm, Language::Clc]))]
    pub from: Language,
    /// The symbols to export: `opencl` for its overloads, `vector` for those that C compilers call from vectorised
    /// loops, `libdevice`, `ocml`, or another that a spec declares [default: opencl, or C's names in a file for C]
    #[arg(long, value_name = "NAME")]
    pub abi: Option<String>,
    /// The file to write: LLVM bitcode (.bc), SPIR-V (.spv), assembly (.ptx, .s), OpenCL C that includes nothing (.cl),
    /// the header for C, CUDA and HIP (.h), or a library for C (libNAME.so, libNAME.a), beside which goes NAME.h
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

pub fn run(common: &Common, args: &Build, out: &mut dyn Write) -> Result<()> {
    let (mut project, abi) = (common.project()?, args.abi.as_deref());
    let extension = args.output.extension().and_then(|it| it.to_str());
    if let Some(name) = abi.filter(|it| ![OPENCL, VECTOR].contains(it)) {
        project.use_abi(name).map_err(|error| error.note(|| format!("`{OPENCL}` and `{VECTOR}` need no spec")))?;
        ensure!(extension == Some("bc"), "a library of the ABI `{name}` is LLVM bitcode: name it .bc");
    }
    if let (None, Some("h" | "hpp" | "cuh")) = (abi, extension) {
        write_header(common, &project, &args.output)?;
        return Ok(writeln!(out, "wrote {}", args.output.display())?);
    }
    let [variant] = common.variants(&project)?[..] else { bail!("`build` needs one --target") };
    if let (Some(VECTOR), _) | (None, Some("so" | "a")) = (abi, extension) {
        writeln!(out, "wrote {}", write_c_library(common, &project, variant, args)?.display())?;
    } else {
        write_atomically(&args.output, &kernel_library(common, &project, variant, args.from, &args.output)?)?;
    }
    Ok(writeln!(out, "built {} for {variant}", args.output.display())?)
}

fn sealed(header: String) -> Vec<u8> {
    checksum::between(&(header + "\n/* "), " */\n").into()
}

fn write_header(common: &Common, project: &Project, path: &Path) -> Result<()> {
    checksum::check_replaceable(path, crate::manifest::is_generated)?;
    let (chosen, tier) = (c::select(&project.catalog, &common.only)?, common.one_tier()?.unwrap_or_default());
    write_atomically(path, &sealed(single::c_header(project, &chosen, &common.variants(project)?, tier)?))
}

/// Writes the library and its header, and gives the header's path.
fn write_c_library(common: &Common, project: &Project, variant: Variant, args: &Build) -> Result<PathBuf> {
    let name = args.output.file_name().unwrap_or_default().to_string_lossy();
    let Some((stem, kind @ ("so" | "a"))) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) else {
        bail!("a library of the vector ABI is named libNAME.so or libNAME.a")
    };
    let is_vector = args.abi.is_some();
    ensure!(
        is_vector || variant.target.file.runs_on == Some(Device::Host),
        "a library for C needs a processor's target, and {variant} is none"
    );
    let stem = stem.strip_prefix("lib").filter(|rest| rest.starts_with(char::is_alphanumeric)).unwrap_or(stem);
    let path = args.output.with_file_name(format!("{stem}.h"));
    checksum::check_replaceable(&path, crate::manifest::is_generated)?;

    let (catalog, tier) = (&project.catalog, common.one_tier()?.unwrap_or_default());
    let (mut chosen, plain) = (catalog.select(&common.only)?, c::select(catalog, &common.only)?);
    chosen.retain(|id| plain.contains(id) || is_vector && catalog.entries[id.entry].interface.libm);
    let library = |variant| project.library(&chosen, variant, Some(args.from), &[tier]);
    let libraries = vector_abi::variants(project, variant)?.into_iter().map(library).collect::<Result<Vec<_>, _>>()?;
    let best = &libraries[0];
    let of_vectors =
        if is_vector { vector_abi::c_header(best, &vector_abi::symbols(best)?)? + "\n" } else { String::new() };

    let prototypes = in_all(&libraries)?;
    ensure!(!prototypes.is_empty(), "none of the chosen builtins is a function of single values, as C needs");
    let taken = if is_vector { vector_abi::taken(best, prototypes.iter().map(|it| &*it.name)) } else { Vec::new() };
    let mut names = Vec::from_iter(prototypes.iter().flat_map(|it| [it.name.clone(), it.array_name()]));
    names.retain(|it| !taken.contains(&it.as_str()));
    let (vectors, shared) =
        (is_vector.then_some(&(|_: &vector_abi::Symbol| true) as _), (kind == "so").then_some(&*name));
    let code = Recipe::c_library(&Vec::from_iter(&libraries), args.from, vectors, &names, shared)?.compile()?;
    let header = of_vectors + &c::declarations(best, &prototypes, &names, is_vector)?;
    write_together([(&args.output, code), (&path, sealed(header))])?;
    Ok(path)
}

/// The functions of C that each of the libraries has.
fn in_all(libraries: &[Library]) -> Result<Vec<c::Prototype>> {
    let is_in_all = |it: &c::Prototype| libraries.iter().all(|library| c::can_export(library, it.export.id));
    Ok(c::prototypes(&libraries[0])?.into_iter().filter(is_in_all).collect())
}

/// The overloads of the chosen builtins, in the format that the name of the file asks for.
fn kernel_library(
    common: &Common,
    project: &Project,
    variant: Variant,
    from: Language,
    file: &Path,
) -> Result<Vec<u8>> {
    let (catalog, tier) = (&project.catalog, common.one_tier()?.unwrap_or_default());
    let mut chosen = catalog.select_with_kernels(&common.only)?;
    // The whole library takes libclc's place, so it leaves a program free to define what OpenCL lacks.
    if common.only.is_empty() && catalog.abi().is_none() {
        chosen.retain(|id| !catalog.entries[id.entry].interface.is_foreign);
    }
    let library = |language| project.library(&chosen, variant, Some(language), &[tier]);
    match file.extension().and_then(|it| it.to_str()) {
        Some("bc") => Recipe::bitcode(&library(from)?, from, &|_, _| true)?.compile(),
        Some("ptx") if variant.target.file.runs_on != Some(Device::Cuda) => {
            bail!("the assembly of {variant} is not PTX: name it .s")
        }
        Some("ptx" | "s") => Recipe::optimised(&library(from)?, from, &|_, _| true)?.assembly(variant).compile(),
        Some("spv") => Recipe::spirv(&library(from)?, from, Exactness::of_file(variant, file))?.compile(),
        Some("cl") => Ok(single::opencl(&library(Language::Clc)?)?.into()),
        _ => bail!(
            "the name of the output says its format, so it must end in .bc, .spv, .ptx, .s or .cl, or without --abi in .h, .so or .a"
        ),
    }
}
