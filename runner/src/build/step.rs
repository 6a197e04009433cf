//! The steps of a build, and the command line of each. A step makes one file of the files of its inputs.

use super::spirv::{self, Exactness, Tables};
use super::toolchain::{Cc, Llvm, Ptxas, Rustc, older_tool, run};
use anyhow::Result;
use lanesmith::target::{DOUBLES, Variant};
use lanesmith::types::Space;
use std::path::Path;
use std::process::Command;

#[derive(Debug)]
pub enum Step {
    /// The first input is the source. A second is a library, in OpenCL C or bitcode, which is compiled into it.
    CompileOpenCl { machine: Machine, flags: Vec<String>, to: Format },
    /// To an object file.
    CompileC { flags: Vec<String> },
    /// With this machine's own compiler and these flags, to a shared object that needs no other.
    CompileWithCc { flags: Vec<String> },
    /// To a shared object for this machine.
    CompileRust,
    /// To a static executable for another target of rustc, with this target feature.
    CrossCompileRust { triple: String, feature: Option<String> },
    /// Joins modules of IR or bitcode.
    LinkModules,
    /// Keeps the functions that the second input lists and what they call, and runs these passes on them.
    Optimise { machine: Machine, passes: Passes },
    /// With the tools of an older LLVM, whose bitcode all later ones read, joins modules of IR.
    LinkForOlder { major: u32 },
    /// With those tools, keeps the functions that the second input lists, and inlines into them what must be.
    InlineForOlder { major: u32 },
    /// To bitcode, with its target's data layout if it had none.
    Assemble,
    /// Gives bitcode another triple that has the same data layout.
    Retarget { triple: String },
    /// From PTX to the machine code of a chip.
    AssemblePtx { chip: String, ptxas: &'static Ptxas },
    /// To IR without the metadata that could name a function.
    StripMetadata,
    /// Leaves a declaration in place of each global variable.
    DeclareGlobals,
    /// From a module to assembly, an object file or SPIR-V.
    Codegen { machine: Machine, to: Format },
    /// Joins object files.
    Link(Binary),
    /// Makes a static library of object files.
    Archive,
    /// See [`spirv::finish`].
    FinishSpirv { tables: Tables, exactness: Exactness },
    /// Gives functions the attributes that the second input lists, as `symbol,attribute` on each line.
    ForceAttributes,
}

/// What a step makes. As text it is the extension of the file.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub enum Format {
    #[strum(to_string = "ll")]
    Ir,
    #[strum(to_string = "bc")]
    Bitcode,
    #[strum(to_string = "s")]
    Assembly,
    #[strum(to_string = "spv")]
    Spirv,
    #[strum(to_string = "o")]
    Object,
    #[strum(to_string = "a")]
    Archive,
    #[strum(to_string = "so")]
    SharedObject,
    #[strum(to_string = "elf")]
    Executable,
}

#[derive(Clone, Copy, Debug)]
pub enum Passes {
    /// `-O2`, for a module that goes straight to the code generator.
    Full,
    /// For a library that a program links and optimises again. Each function is simplified once, and a call is inlined only
    /// where the code does not grow. `-O2` would take five times as long, over overloads that the program never calls.
    Library,
    /// Variables become values, and nothing else changes.
    Mem2Reg,
}

#[derive(Debug)]
pub enum Binary {
    /// One object file of them all.
    Relocatable(Objects),
    /// A shared object that needs no other, for any target.
    Standalone { soname: Option<String> },
    /// A shared object for this machine, which may use the compiler's runtime and the C library.
    Hosted { libm: bool },
    /// A shared object that takes its undefined symbols from the process that loads it.
    Preloaded,
    /// A static executable that links no library.
    Executable(Objects),
}

/// The format of a target's object files.
#[derive(Clone, Copy, Debug)]
pub enum Objects {
    Elf,
    Wasm,
}

impl From<Variant<'_>> for Objects {
    fn from(variant: Variant) -> Self {
        if variant.triple().starts_with("wasm") { Self::Wasm } else { Self::Elf }
    }
}

/// What LLVM's tools are told of a variant.
#[derive(Clone, Debug)]
pub struct Machine {
    triple: String,
    pub cpu: Option<String>,
    features: Vec<String>,
    has_generic_space: bool,
    has_doubles: bool,
    clang_flags: Vec<String>,
    opt_flags: Vec<String>,
}

impl From<Variant<'_>> for Machine {
    fn from(variant: Variant) -> Self {
        let (file, table) = (&variant.target.file, variant.table);
        Self {
            triple: variant.triple().into(),
            has_doubles: variant.has(DOUBLES),
            cpu: table.cpu.clone(),
            features: table.llvm_features.clone(),
            has_generic_space: file.spaces.contains_key(&Space::Generic),
            clang_flags: file.clang_flags.clone(),
            opt_flags: file.opt_flags.clone(),
        }
    }
}

impl Step {
    pub(super) fn format(&self) -> Format {
        match self {
            Self::CompileOpenCl { to, .. } | Self::Codegen { to, .. } => *to,
            Self::StripMetadata => Format::Ir,
            Self::Assemble | Self::LinkModules | Self::Optimise { .. } => Format::Bitcode,
            Self::DeclareGlobals | Self::ForceAttributes | Self::Retarget { .. } => Format::Bitcode,
            Self::LinkForOlder { .. } | Self::InlineForOlder { .. } => Format::Bitcode,
            Self::FinishSpirv { .. } => Format::Spirv,
            Self::CompileC { .. } | Self::AssemblePtx { .. } | Self::Link(Binary::Relocatable(_)) => Format::Object,
            Self::Archive => Format::Archive,
            Self::Link(Binary::Executable(_)) | Self::CrossCompileRust { .. } => Format::Executable,
            Self::CompileRust | Self::CompileWithCc { .. } | Self::Link(_) => Format::SharedObject,
        }
    }

    /// The paths are relative to the folder.
    pub(super) fn run(&self, folder: &Path, inputs: &[String], output: &str) -> Result<()> {
        let (mut command, inputs) = match self {
            Self::CompileOpenCl { machine, flags, to } => (clang(machine, inputs.get(1), flags, *to)?, &inputs[..1]),
            Self::CompileC { flags } => (with(tool("clang", "-c")?, flags), inputs),
            Self::CompileWithCc { flags } => {
                let own = "-O2 -Wall -Wextra -Werror -shared -fPIC -Wl,--no-undefined".split(' ');
                (with(with(Command::new(&Cc::find()?.path), own), flags), inputs)
            }
            Self::CompileRust => (with(rustc()?, ["--crate-type", "cdylib"]), inputs),
            Self::CrossCompileRust { triple, feature } => {
                let features = feature.iter().map(|it| format!("-Ctarget-feature=+{it}"));
                (with(with(rustc()?, ["--target", triple, "-Clinker=rust-lld"]), features), inputs)
            }
            Self::LinkModules => (tool("llvm-link", "")?, inputs),
            Self::Optimise { machine, passes } => (opt(machine, *passes, &inputs[1])?, &inputs[..1]),
            Self::LinkForOlder { major } => (with(older_tool("llvm-link", *major)?, ["--suppress-warnings"]), inputs),
            Self::InlineForOlder { major } => {
                let passes =
                    "-passes=internalize,globaldce,always-inline,function(sroa,early-cse,simplifycfg),globaldce";
                let flags = [passes, "-discard-value-names", "-internalize-public-api-file", &inputs[1]];
                (with(older_tool("opt", *major)?, flags), &inputs[..1])
            }
            Self::Assemble => (tool("opt", "")?, inputs),
            Self::Retarget { triple } => (with(tool("opt", "-mtriple")?, [triple]), inputs),
            Self::AssemblePtx { chip, ptxas } => {
                (with(Command::new(&ptxas.path), ["--compile-only", "--opt-level=1", "--gpu-name", chip]), inputs)
            }
            Self::StripMetadata => (tool("opt", "-S -strip-debug -strip-named-metadata")?, inputs),
            Self::DeclareGlobals => (tool("llvm-extract", "--delete --rglob=.")?, inputs),
            Self::Codegen { machine, to } => (llc(machine, *to)?, inputs),
            Self::Archive => return run(tool("llvm-ar", "rcs")?.arg(output).args(inputs), folder).map(drop),
            Self::Link(binary) => (linker(binary)?, inputs),
            Self::FinishSpirv { tables, exactness } => {
                return spirv::finish(&folder.join(&inputs[0]), &folder.join(output), tables, *exactness);
            }
            Self::ForceAttributes => {
                (tool("opt", &format!("-passes=forceattrs -forceattrs-csv-path={}", inputs[1]))?, &inputs[..1])
            }
        };
        run(command.args(inputs).args(["-o", output]), folder).map(drop)
    }
}

fn with(mut command: Command, args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Command {
    command.args(args);
    command
}

fn tool(name: &str, flags: &str) -> Result<Command> {
    Ok(with(Llvm::find()?.tool(name), flags.split_whitespace()))
}

fn rustc() -> Result<Command> {
    let flags = "--edition 2024 -D warnings -C opt-level=3 -C codegen-units=1 -C overflow-checks -C strip=symbols";
    Ok(with(Command::new(&Rustc::find()?.path), flags.split(' ')))
}

fn clang(machine: &Machine, library: Option<&String>, flags: &[String], to: Format) -> Result<Command> {
    let mut clang =
        tool("clang", "-x cl -cl-std=CL3.0 -cl-no-stdinc -Wall -Werror -Wno-psabi -Wno-tautological-compare -fPIC")?;
    let fp64 = if machine.has_doubles { '+' } else { '-' };
    let extensions = format!(
        "-cl-ext=-all,+cl_khr_fp16,{fp64}cl_khr_fp64,{fp64}__opencl_c_fp64,+__opencl_c_int64,\
         +cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,{}__opencl_c_generic_address_space",
        if machine.has_generic_space { '+' } else { '-' }
    );
    let mut frontend = vec![extensions.as_str()];
    frontend.extend(machine.cpu.iter().flat_map(|cpu| ["-target-cpu", cpu]));
    frontend.extend(machine.features.iter().flat_map(|feature| ["-target-feature", feature]));
    match library {
        Some(source) if source.ends_with(".cl") => _ = clang.args(["-DCLC_LINKAGE=static inline", "-include", source]),
        Some(bitcode) => frontend.extend(["-mlink-builtin-bitcode", bitcode]),
        None => {}
    }
    let stage: &[_] = match to {
        Format::Ir => &["-S", "-emit-llvm"],
        Format::Bitcode => &["-c", "-emit-llvm"],
        Format::Assembly => &["-S"],
        _ => &["-c"],
    };
    clang.args(["-target", &machine.triple]).args(frontend.into_iter().flat_map(|option| ["-Xclang", option]));
    clang.args(&machine.clang_flags).args(stage).args(flags);
    Ok(clang)
}

fn opt(machine: &Machine, passes: Passes, symbols: &str) -> Result<Command> {
    let (passes, flags) = match passes {
        Passes::Full => ("default<O2>", "-discard-value-names"),
        Passes::Library => (
            "forceattrs,cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg),function-attrs),globaldce",
            "-discard-value-names -inline-threshold=0",
        ),
        Passes::Mem2Reg => ("function(mem2reg)", ""),
    };
    // Otherwise it turns loops into calls of these, and the code must need no libc.
    let mut opt = tool("opt", "-disable-builtin=memset -disable-builtin=memcpy -disable-builtin=memmove")?;
    opt.args(["-mtriple", &machine.triple, "-internalize-public-api-file", symbols]);
    opt.arg(format!("-passes=internalize,globaldce,{passes}")).args(flags.split_whitespace()).args(&machine.opt_flags);
    Ok(opt)
}

/// NVPTX takes its processor from the command line only.
fn llc(machine: &Machine, to: Format) -> Result<Command> {
    let flags = match to {
        Format::Spirv => "-O0 -filetype=obj",
        Format::Object => "-O2 -filetype=obj -relocation-model=pic -function-sections",
        _ => "-O2",
    };
    let mut llc = tool("llc", flags)?;
    llc.args(["-mtriple", &machine.triple]).args(machine.cpu.iter().flat_map(|cpu| ["-mcpu", cpu]));
    Ok(with(llc, machine.features.iter().flat_map(|feature| ["-mattr", feature])))
}

fn linker(binary: &Binary) -> Result<Command> {
    let lld = |flags| tool("ld.lld", flags);
    Ok(match binary {
        Binary::Standalone { soname } => {
            with(lld("-shared --no-undefined")?, soname.iter().flat_map(|it| ["-soname", it]))
        }
        Binary::Hosted { libm } => {
            with(tool("clang", "-shared -fuse-ld=lld -Wl,--no-undefined -Wl,-Bsymbolic")?, libm.then_some("-lm"))
        }
        Binary::Preloaded => lld("-shared")?,
        Binary::Executable(Objects::Elf) => lld("-static")?,
        Binary::Relocatable(Objects::Elf) => lld("-r")?,
        Binary::Executable(Objects::Wasm) => tool("wasm-ld", "")?,
        Binary::Relocatable(Objects::Wasm) => tool("wasm-ld", "-r")?,
    })
}
