//! Counts the instructions, registers and scratch memory of kernels that make one call: ours, ocml's and libclc's.

mod hot_path;

use crate::ratios::{Goal, Ratios};
use crate::set::{Function, TYPES};
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::overload::{Overload, overloads};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Scalar, Tier, Type};
use lanesmith_runner::{Format, Recipe, Store, foreign};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "amdgcn:gfx1100,amdgcn:gfx942", value_delimiter = ',')]
    target: Vec<String>,
    #[arg(long, default_value = "target/peers/lib/ocml.bc", value_name = "FILE.bc")]
    ocml: PathBuf,
    #[arg(long, default_value = "/usr/lib/clc/amdgcn-amd-amdhsa.bc", value_name = "FILE.bc")]
    libclc: PathBuf,
    /// Write the assembly of our hot paths to this folder
    #[arg(long, value_name = "DIR")]
    assembly: Option<PathBuf>,
}

/// No function has over 1.25 times ocml's count, and on average they have no more.
const GOAL: Goal = Goal { mean: 1.0, worst: 0.8, ..Goal::NONE };

/// ocml keeps its special values, and rounds its square roots correctly, as we do.
const OCML_OPTIONS: &str =
    "constant bool __oclc_finite_only_opt = 0, __oclc_unsafe_math_opt = 0, __oclc_correctly_rounded_sqrt32 = 1;
constant int __oclc_ISA_version = __ISA__;\n";

/// A function in one type.
struct Kernel<'a> {
    function: &'a Function,
    ty: Scalar,
    overload: Overload,
}

#[derive(Clone, Copy, Debug)]
struct Counts {
    /// The vector instructions that ordinary arguments reach.
    instructions: usize,
    registers: usize,
    scratch_bytes: usize,
}

impl Kernel<'_> {
    fn name(&self) -> String {
        format!("time_{}_{}", self.function.name, self.ty)
    }

    /// It takes an array for each parameter, and one for the result.
    fn text(&self, is_ocmls: bool) -> String {
        let link_name = is_ocmls.then(|| format!("__ocml_{}_{}", self.function.name, self.ty));
        let callee @ Overload { name, params, result, .. } = &Overload { link_name, ..self.overload.clone() };
        let types = params.iter().chain(result).enumerate();
        let arrays = Vec::from_iter(types.map(|(at, ty)| format!("global {} *a{at}", ty.scalar.opencl()))).join(", ");
        let outputs = || params.iter().enumerate().filter(|(_, ty)| ty.pointer.is_some());
        let declared = String::from_iter(outputs().map(|(at, ty)| format!("{} out{at}; ", ty.scalar.opencl())));
        let stored = String::from_iter(outputs().map(|(at, _)| format!("a{at}[i] = out{at}; ")));
        let argument = |(at, ty): (usize, &Type)| ty.pointer.map_or(format!("a{at}[i]"), |_| format!("&out{at}"));
        let arguments = Vec::from_iter(params.iter().enumerate().map(argument)).join(", ");
        format!(
            "{}\nkernel void {}({arrays}) {{ unsigned i = __builtin_amdgcn_workitem_id_x(); {declared}a{}[i] = {name}({arguments}); {stored}}}\n",
            callee.prototype(),
            self.name(),
            params.len()
        )
    }
}

/// The number after a label in the notes that follow a kernel.
fn note(assembly: &str, kernel: &str, label: &str) -> Option<usize> {
    let notes = assembly[assembly.find(&format!("\n{kernel}:"))?..].split_once(label)?.1;
    notes.lines().next()?.trim().parse().ok()
}

fn vector_instructions(assembly: &str, kernel: &str) -> Option<usize> {
    let code = assembly[assembly.find(&format!("\n{kernel}:"))?..].split_once(".Lfunc_end")?.0;
    let vector = code.lines().filter(|line| line.trim_start().starts_with("v_"));
    // A line of a dual issue has two.
    Some(vector.map(|line| 1 + line.matches(" :: ").count()).sum())
}

/// By the name of the kernel. Each function is inlined, as it is into a kernel that is its only caller.
fn counts(
    library: Recipe,
    variant: Variant,
    kernels: &[&Kernel],
    text: String,
) -> Result<(BTreeMap<String, Counts>, String)> {
    let flags =
        "-inline-threshold=100000 -inline-cold-callsite-threshold=100000 -amdgpu-internalize-symbols".split(' ');
    let flags =
        Vec::from_iter(flags.flat_map(|flag| ["-mllvm", flag]).chain(["-fdiscard-value-names"]).map(String::from));
    let read = |recipe: &Recipe| anyhow::Ok(std::fs::read_to_string(Store::Cache.get(recipe)?)?);
    let ir = read(&library.compiled_into(variant, text, &flags, Format::Ir))?;
    let whole = read(&Recipe::of_ir(ir.clone()).assembly(variant))?;
    let hot = read(&Recipe::of_ir(hot_path::pruned(&ir, kernels)?).assembly(variant))?;
    let of_kernel = |kernel: &&Kernel| {
        let name = kernel.name();
        let (registers, scratch_bytes) = (note(&whole, &name, "; NumVgprs:")?, note(&whole, &name, "; ScratchSize:")?);
        Some((name.clone(), Counts { instructions: vector_instructions(&hot, &name)?, registers, scratch_bytes }))
    };
    Ok((kernels.iter().map(of_kernel).collect::<Option<_>>().context("a kernel is not in the assembly")?, hot))
}

/// Empty, with a line that says so, if the peer is not there.
fn of_peer(path: &Path, is_ocml: bool, variant: Variant, kernels: &[Kernel]) -> Result<BTreeMap<String, Counts>> {
    if !path.exists() {
        println!("a peer is absent: there is no {}", path.display());
        return Ok(BTreeMap::new());
    }
    let (ir, chip) = (foreign::disassemble(path)?, variant.name.trim_start_matches("gfx"));
    let symbol = |it: &Kernel| {
        if is_ocml { format!("__ocml_{}_{}", it.function.name, it.ty) } else { it.overload.symbol(variant) }
    };
    let kernels = Vec::from_iter(kernels.iter().filter(|it| ir.contains(&format!("@{}(", symbol(it)))));
    let (major, rest) = chip.split_at(chip.len().saturating_sub(2));
    let version = format!("{major} * 1000 + 0x{rest} / 16 * 100 + 0x{rest} % 16");
    let text =
        OCML_OPTIONS.replace("__ISA__", &version) + &String::from_iter(kernels.iter().map(|it| it.text(is_ocml)));
    // The assembling would drop such definitions, since nothing calls them yet.
    Ok(counts(Recipe::of_ir(ir.replace("define linkonce_odr ", "define ")), variant, &kernels, text)?.0)
}

fn tables(
    project: &Project,
    functions: &[&Function],
    variant: Variant,
    options: &Options,
    times: bool,
) -> Result<Vec<Ratios>> {
    let (mut chosen, mut kernels) = (Vec::new(), Vec::new());
    for (&function, ty) in functions.iter().flat_map(|function| TYPES.map(|ty| (function, ty))) {
        // Some exist only for floats.
        let Ok(ids) = project.catalog.select(&[format!("{}({ty}*", function.name)]) else { continue };
        let (entry, instance) = project.catalog.get(ids[0]);
        kernels.push(Kernel { function, ty, overload: overloads(entry, instance, variant).remove(0) });
        chosen.push(ids[0]);
    }
    let peers = [("ocml", &options.ocml), ("libclc", &options.libclc)].into_par_iter();
    let peers = peers.map(|(name, path)| Ok((name, of_peer(path, name == "ocml", variant, &kernels)?)));
    let ours = [Tier::Precise, Tier::Fast].into_par_iter().map(|tier| {
        let library = project.library(&chosen, variant, Some(Language::Llvm), &[tier])?;
        let bitcode = Recipe::bitcode(&library, Language::Llvm, &|_, overload| overload.width == 1)?;
        let text = kernels.iter().map(|it| it.text(false)).collect();
        let (counts, hot) = counts(bitcode, variant, &Vec::from_iter(&kernels), text)?;
        if let Some(folder) = &options.assembly {
            lanesmith_runner::write_atomically(&folder.join(format!("{}-{tier}.s", variant.name)), hot.as_bytes())?;
        }
        let spilling = Vec::from_iter(counts.iter().filter(|it| it.1.scratch_bytes > 0).map(|it| it.0));
        ensure!(spilling.is_empty(), "on {variant} in the {tier} tier, these use scratch memory: {spilling:?}");
        Ok((tier, counts))
    });
    let (peers, ours) = (peers.collect::<Result<Vec<_>>>()?, ours.collect::<Result<Vec<_>>>()?);

    let mut tables = Vec::new();
    for (peer, theirs) in peers.iter().filter(|it| !it.1.is_empty()) {
        let mut pair = ["Vector instructions on the hot path", "Vector registers"]
            .map(|what| Ratios::new(format!("{what} on {variant}, counted and not run: {peer}'s over ours")));
        for ((tier, ours), kernel) in ours.iter().flat_map(|it| kernels.iter().map(move |kernel| (it, kernel))) {
            let (ours, Some(theirs)) = (ours[&kernel.name()], theirs.get(&kernel.name())) else { continue };
            let figures = [theirs, &ours].map(|it| [it.instructions, it.registers]);
            if times {
                println!(
                    "{variant} {} {} {tier}: {:?}, {peer} {:?}",
                    kernel.function.name, kernel.ty, figures[1], figures[0]
                );
            }
            let (column, goal) =
                (format!("{} {tier}", kernel.ty), (*peer == "ocml" && *tier == Tier::Fast).then_some(GOAL));
            for (at, table) in pair.iter_mut().enumerate() {
                table.add(kernel.function.name, &column, goal, figures[0][at] as f64 / figures[1][at] as f64);
            }
        }
        tables.extend(pair);
    }
    Ok(tables)
}

pub fn run(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let of_chip = |name: &String| tables(project, functions, project.variant(name)?, options, times);
    Ok(options.target.iter().map(of_chip).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
