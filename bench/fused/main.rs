//! Times `sum(clamp(exp(a) * b, 0, 4))`: on one thread beside NumPy and numexpr, and on a GPU beside a copy.
//!
//! The one argument is the `lanesmith` program, whose start is timed too; without it, only a GPU is timed.
//! The peers are those that `python3` imports.

use anyhow::{Context, Result, ensure};
use lanesmith::kernel::Reduction;
use lanesmith::target::Device;
use lanesmith_runner::cuda::Gpu;
use lanesmith_runner::fused::{Array, Compiler, Request};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const BODY: &str = "clamp(exp(a) * b, 0, 4)";
const ELEMENTS: usize = 10_000_000;
const TURNS: usize = 9;
/// A GPU's launches in one turn.
const LAUNCHES: usize = 100;

/// Each has a name, a statement that prepares it, and an expression.
const PEERS: [(&str, &str, &str); 3] = [
    ("NumPy", "pass", "np.clip(np.exp(a) * b, 0, 4).sum()"),
    ("NumPy, in place", "t = np.empty_like(a)", "np.clip(np.multiply(np.exp(a, out=t), b, out=t), 0, 4, out=t).sum()"),
    (
        "numexpr",
        "import numexpr as ne; ne.set_num_threads(1)",
        "ne.evaluate('sum(minimum(maximum(exp(a) * b, 0), 4))')",
    ),
];

/// In milliseconds.
fn best(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let turn = |least: f64, _| {
        let start = Instant::now();
        run().map(|()| least.min(start.elapsed().as_secs_f64() * 1e3))
    };
    (0..TURNS).try_fold(f64::INFINITY, turn)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default());
    Ok(String::from_utf8(output.stdout)?)
}

fn arrays(elements: usize) -> Result<[Array; 2]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut array = || Array::new(&[elements], &Vec::from_iter((0..elements).map(|_| 4.0 * rng.f32() - 2.0)));
    Ok([array()?, array()?])
}

fn request([a, b]: &[Array; 2]) -> Request<'_> {
    Request::new(BODY).array("a", a).array("b", b)
}

fn on_one_thread(folder: &Path) -> Result<()> {
    let inputs = arrays(ELEMENTS)?;
    ["a.npy", "b.npy"].iter().zip(&inputs).try_for_each(|(name, array)| array.write_npy(&folder.join(name)))?;
    let request = request(&inputs).reduce(Reduction::Sum, None);
    let (kernel, pool) =
        (Compiler::default().compile(&request)?, rayon::ThreadPoolBuilder::new().num_threads(1).build()?);
    let ours = pool.install(|| best(|| kernel.run(&request).map(drop)))?;
    println!("sum({BODY}) of {ELEMENTS} floats, on one thread");
    println!("  {:16} {ours:7.2} ms, gives {}", "lanesmith", kernel.run(&request)?.elements::<f32>()?[0]);
    for (name, setup, expression) in PEERS {
        let script = format!(
            "import numpy as np, timeit; a, b = np.load('a.npy'), np.load('b.npy'); {setup}; run = lambda: {expression}
print(min(timeit.repeat(run, number=1, repeat={TURNS})) * 1e3, run())"
        );
        match output(Command::new("python3").args(["-c", &script]).current_dir(folder)) {
            Ok(text) => {
                let (time, sum) = text.trim().split_once(' ').context("Python printed no time")?;
                println!(
                    "  {name:16} {:7.2} ms, gives {sum}: {:.2} times ours",
                    time.parse::<f64>()?,
                    time.parse::<f64>()? / ours
                );
            }
            Err(error) => println!("  {name:16} is absent: {error}"),
        }
    }
    Ok(())
}

fn start(program: &Path, folder: &Path) -> Result<()> {
    arrays(16)?[0].write_npy(&folder.join("small.npy"))?;
    let run = |cache: &Path| {
        let args = ["run", BODY, "a=small.npy", "b=small.npy", "--reduce", "sum"];
        output(Command::new(program).args(args).env("LANESMITH_CACHE", cache).current_dir(folder)).map(drop)
    };
    let (first, cached) = (best(|| run(tempfile::tempdir()?.path()))?, best(|| run(folder))?);
    println!("`lanesmith run`, from start to exit: {first:.0} ms with an empty cache, {cached:.1} ms after that");
    Ok(())
}

fn on_a_gpu() -> Result<()> {
    let (mut compiler, few) = (Compiler::default(), arrays(1)?);
    compiler.device = Device::Cuda;
    // They are compiled first, so that a machine without a GPU can fill the cache for one without LLVM.
    let (sum, map) =
        (compiler.compile(&request(&few).reduce(Reduction::Sum, None))?, compiler.compile(&request(&few))?);
    let gpu = match Gpu::find() {
        Ok(gpu) => gpu,
        Err(reason) => {
            println!("no GPU is timed: {reason}");
            return Ok(());
        }
    };
    let bandwidth = |bytes: usize, launch: &mut dyn FnMut() -> Result<()>| {
        best(|| (0..LAUNCHES).try_for_each(|_| launch()).and_then(|()| gpu.wait()))
            .map(|time| (LAUNCHES * bytes) as f64 / time / 1e6)
    };
    println!("GB/s on {}, with the arrays in its memory, beside a copy that moves as many bytes", gpu.name);
    for elements in [ELEMENTS, 10 * ELEMENTS] {
        let inputs = arrays(elements)?;
        for (name, kernel, arrays) in [("sum", &sum, 2), ("element-wise", &map, 3)] {
            let (mut job, bytes) = (kernel.job(&request(&inputs))?, arrays * size_of::<f32>() * elements);
            let (from, mut to) = (gpu.zeros(bytes / 16)?, gpu.zeros(bytes / 16)?);
            let (ours, copy) = (bandwidth(bytes, &mut || job.start())?, bandwidth(bytes, &mut || to.copy_from(&from))?);
            println!(
                "  {name:12} of {elements:9} floats: {ours:5.0}, the copy {copy:5.0}: {:.0}%",
                100.0 * ours / copy
            );
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let (program, folder) = (std::env::args_os().nth(1), tempfile::tempdir()?);
    if let Some(program) = program {
        on_one_thread(folder.path())?;
        start(&std::path::absolute(program)?, folder.path())?;
    }
    on_a_gpu()
}
