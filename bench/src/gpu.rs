//! Times math in a compute-bound loop on an NVIDIA GPU: ours and libclc's from OpenCL C, and libdevice from CUDA C.

use crate::derived::{self, Sides};
use crate::kernels;
use crate::ratios::{Goal, Ratios};
use crate::set::{self, Function, Signature, TYPES};
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::types::{Scalar, Tier};
use lanesmith_runner::cuda::{Gpu, Launch, Program};
use lanesmith_runner::{timing, write_atomically};
use std::path::{Path, PathBuf};

/// Where the kernels come from.
#[derive(clap::Args)]
pub struct Compiled {
    /// The folder of the PTX
    #[arg(long, default_value = "target/bench-ptx", value_name = "DIR")]
    ptx: PathBuf,
    /// Run the PTX that is there already, which needs no LLVM
    #[arg(long)]
    load: bool,
    #[arg(long, default_value = "nvptx")]
    target: String,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    compiled: Compiled,
    /// Time the special functions, which libclc lacks
    #[arg(long)]
    pub special: bool,
    /// Time the `rounded` tier, beside libdevice alone
    #[arg(long, conflicts_with = "special")]
    pub rounded: bool,
    #[arg(long, default_value = "/usr/lib/clc/nvptx64--.bc", value_name = "FILE.bc")]
    libclc: PathBuf,
}

const LAUNCH: Launch = Launch { groups: (8448, 1, 1), group: (256, 1, 1) };
const THREADS: usize = (LAUNCH.groups.0 * LAUNCH.group.0) as usize;
const ROUNDS: u64 = 256;
const TURNS: usize = 5;
const FAST: Goal = Goal::of_median(1.2, 1.0, 0.95);
const FAST_SPECIAL: Goal = Goal::of_mean(1.0);
const PRECISE: Goal = Goal::of_median(0.9, 0.75, 0.6);
const ROUNDED_FLOATS: Goal = Goal::of_median(0.5, 0.35, 0.3);
const ROUNDED_DOUBLES: Goal = Goal::of_mean(0.35);
const OVER_LIBCLC: Goal = Goal { mean: 1.0, worst: 1.0, ..Goal::NONE };

/// Each thread has its own input, so warps diverge as they would on an array. The compiler cannot know that `zero`
/// is 0, so each round makes the call again, at the cost of one more operation for each argument.
const KERNEL: &str = r#"#define KERNEL(name, T, call) \
    ENTRY name(GLOBAL T *a, GLOBAL T *b, GLOBAL T *out, unsigned long rounds) { \
        unsigned at = THREAD; \
        T own_x = a[at], own_y = b[at], zero = (unsigned)(rounds >> 32), result = 0; \
        _Pragma("unroll 4") for (unsigned round = 0; round < (unsigned)rounds; round++) { \
            T x = own_x, y = own_y; \
            (void)y; \
            VARY(T, x, round) \
            result = call; \
            own_x = result * zero + own_x; \
            own_y = result * zero + own_y; \
        } \
        out[at] = result; \
    }
"#;
const SAME_INPUT: &str = "#define VARY(T, x, round)\n";
/// A thread that kept a hard case of the `rounded` tier would take the cold path in every round, and end long after all
/// others. So each round changes the last bits of the input, 32 of a double and 8 of a float, with one more integer
/// operation. The calls of a launch then differ, and the cold ones are as rare and as scattered as on an array.
const NEW_INPUT: &str = r#"#define VARY(T, x, round) { \
        union { T value; unsigned low; } bits = { x }; \
        bits.low ^= round * (sizeof(T) == 8 ? 0x9e3779b9u : 1u); \
        x = bits.value; \
    }
"#;
const IN_OPENCL: &str = "#define ENTRY kernel void\n#define GLOBAL global
#define THREAD __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x()\n";
const IN_CUDA: &str = "#define ENTRY extern \"C\" __global__ void\n#define GLOBAL
#define THREAD blockIdx.x * blockDim.x + threadIdx.x\n";

fn in_cuda(function: &Function, ty: Scalar) -> String {
    let family = if matches!(function.name, "i0" | "i1") { "cyl_bessel_" } else { "" };
    format!("{family}{}{}", function.name, if ty == Scalar::F32 { "f" } else { "" })
}

fn file(folder: &Path, library: impl std::fmt::Display) -> PathBuf {
    folder.join(format!("{library}.ptx"))
}

fn compile(project: &Project, functions: &[&Function], options: &Options) -> Result<()> {
    let (variant, text) = (
        project.variant(&options.compiled.target)?,
        kernels::opencl(functions, &[IN_OPENCL, SAME_INPUT, KERNEL].concat()),
    );
    for tier in [Tier::Precise, Tier::Fast] {
        let ptx = kernels::with_ours(project, functions, variant, tier, &text)?;
        write_atomically(&file(&options.compiled.ptx, tier), ptx.as_bytes())?;
    }
    if options.special {
        return Ok(());
    }
    let libclc = kernels::with_libclc(&options.libclc, variant, &text)?;
    libclc.map_or(Ok(()), |ptx| write_atomically(&file(&options.compiled.ptx, "libclc"), ptx.as_bytes()))
}

/// Billions of calls a second, in each program.
fn rates(gpu: &Gpu, programs: &[Program], function: &Function, ty: Scalar) -> Result<Vec<f64>> {
    let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
    let upload =
        |column: Vec<f64>| gpu.upload(&Vec::from_iter(set::packed(ty, &column).as_chunks().0.iter().map(word)));
    let ([a, b], out) = (function.inputs(ty, THREADS, 0.0).map(upload), gpu.zeros(THREADS)?);
    let (buffers, name) = ([&a?, &b?, &out], kernels::name(function, ty));
    // SAFETY: each buffer has an element for each thread.
    let run = |program: &Program| unsafe { program.start(&name, LAUNCH, &buffers, ROUNDS) }.and_then(|()| gpu.wait());
    let results = |program| -> Result<Vec<u8>> {
        run(program)?;
        Ok(out.download(1024)?.into_iter().flat_map(u64::to_le_bytes).collect())
    };
    let ours = results(&programs[0])?;
    for program in &programs[1..] {
        ensure!(set::agree(function, ty, &ours, &results(program)?), "the libraries do not compute the same {name}");
    }
    let mut verdict = Ok(());
    let seconds = timing::race(programs.len(), TURNS, |at| run(&programs[at]).unwrap_or_else(|it| verdict = Err(it)));
    verdict.map(|()| seconds.iter().map(|it| THREADS as f64 * ROUNDS as f64 / it / 1e9).collect())
}

fn find_gpu(compiled: &Compiled) -> Result<&'static Gpu> {
    Gpu::find().with_context(|| format!("the PTX is in {}, for `--load`", compiled.ptx.display()))
}

pub fn run(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    if !options.compiled.load {
        compile(project, functions, options)?;
    }
    let gpu = find_gpu(&options.compiled)?;
    let (load, libclc) =
        (|tier: Tier| gpu.load(&file(&options.compiled.ptx, tier)), file(&options.compiled.ptx, "libclc"));
    let libdevice = gpu.compile_as_nvcc(&[IN_CUDA, SAME_INPUT, KERNEL, &kernels::uses(functions, in_cuda)].concat())?;
    let mut programs = vec![load(Tier::Precise)?, load(Tier::Fast)?, libdevice];
    programs.extend((libclc.exists() && !options.special).then(|| gpu.load(&libclc)).transpose()?);

    let mut table = Ratios::new(format!("{}: the peer's time over ours", gpu.name));
    for (function, ty) in functions.iter().flat_map(|function| TYPES.map(|ty| (function, ty))) {
        let rates = rates(gpu, &programs, function, ty)?;
        if times {
            println!(
                "{} {ty}: precise, fast, libdevice and libclc make {rates:.0?} billion calls a second",
                function.name
            );
        }
        let (fast, precise) = if options.special { (FAST_SPECIAL, None) } else { (FAST, Some(PRECISE)) };
        table.add(function.name, &format!("{ty} fast, libdevice"), Some(fast), rates[1] / rates[2]);
        table.add(function.name, &format!("{ty} precise, libdevice"), precise, rates[0] / rates[2]);
        if let Some(libclc) = rates.get(3) {
            table.add(function.name, &format!("{ty} precise, libclc"), Some(OVER_LIBCLC), rates[0] / libclc);
        }
    }
    Ok(vec![table])
}

pub fn rounded(
    project: &Project,
    functions: &[&'static Function],
    options: &Options,
    times: bool,
) -> Result<Vec<Ratios>> {
    let ptx = file(&options.compiled.ptx, Tier::Rounded);
    if !options.compiled.load {
        let (variant, text) = (
            project.variant(&options.compiled.target)?,
            kernels::opencl(functions, &[IN_OPENCL, NEW_INPUT, KERNEL].concat()),
        );
        write_atomically(&ptx, kernels::with_ours(project, functions, variant, Tier::Rounded, &text)?.as_bytes())?;
    }
    let gpu = find_gpu(&options.compiled)?;
    let libdevice = gpu.compile_as_nvcc(&[IN_CUDA, NEW_INPUT, KERNEL, &kernels::uses(functions, in_cuda)].concat())?;
    let programs = [gpu.load(&ptx)?, libdevice];

    let mut table = Ratios::new(format!("{}: libdevice's time over that of `rounded`", gpu.name));
    for signature @ Signature { function, ty } in set::signatures(functions) {
        let rates = rates(gpu, &programs, function, ty)?;
        if times {
            println!("{signature}: rounded and libdevice make {rates:.1?} billion calls a second");
        }
        let goal = Some(if ty == Scalar::F64 { ROUNDED_DOUBLES } else { ROUNDED_FLOATS });
        table.add(function.name, &format!("{ty} rounded, libdevice"), goal, rates[0] / rates[1]);
    }
    Ok(vec![table])
}

pub fn derived(sides: &Sides, compiled: &Compiled, times: bool) -> Result<Vec<Ratios>> {
    let (files, timed) = (["by_hand", "derived"].map(|it| file(&compiled.ptx, it)), &sides[1].1);
    for ((project, functions), path) in sides.iter().zip(&files).filter(|_| !compiled.load) {
        // Both have the kernels' names of the derived functions.
        let rename = |(own, timed): (&&Function, &&Function)| {
            TYPES.map(|ty| format!("#define {} {}\n", kernels::name(own, ty), kernels::name(timed, ty)))
        };
        let names = String::from_iter(functions.iter().zip(timed).flat_map(rename));
        let text = kernels::opencl(functions, &[IN_OPENCL, SAME_INPUT, KERNEL, &names].concat());
        let ptx = kernels::with_ours(project, functions, project.variant(&compiled.target)?, Tier::Precise, &text)?;
        write_atomically(path, ptx.as_bytes())?;
    }
    let gpu = find_gpu(compiled)?;
    let programs = [gpu.load(&files[0])?, gpu.load(&files[1])?];
    let mut table = Ratios::new(format!("{}: the time of the code by hand over that of the derived code", gpu.name));
    for (function, ty) in timed.iter().flat_map(|function| TYPES.map(|ty| (function, ty))) {
        let rates = rates(gpu, &programs, function, ty)?;
        if times {
            println!("{} {ty}: by hand and derived, it makes {rates:.0?} billion calls a second", function.name);
        }
        table.add(function.name, &ty.to_string(), Some(derived::GOAL), rates[1] / rates[0]);
    }
    Ok(vec![table])
}
