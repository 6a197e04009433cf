//! Times several libraries' code for one function, on the same arrays.

use super::calls::{Arrays, Code, Work};
use super::peers::{Kernel, Peer};
use crate::set;
use anyhow::{Result, ensure};
use lanesmith::types::Tier;
use lanesmith_runner::timing;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Inputs {
    /// 8 KiB of each argument, so that all arrays stay in the first-level cache
    Ordinary,
    /// 64 MiB of each argument, which exceeds the last-level cache
    Large,
    /// 8 KiB, but each call waits for the one before it
    Latency,
    /// 32,768 elements, of which 1% are special or huge
    Special,
    /// 13 elements
    Short,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Side {
    #[strum(to_string = "slices")]
    Slices,
    #[strum(to_string = "vectors")]
    Vectors,
    #[strum(transparent)]
    Other(Peer),
}

/// A longer array repeats so many elements.
const DISTINCT: usize = 1 << 16;
const PLACES: usize = 8;
const LARGE_TURNS: usize = 3;

pub struct Contestant {
    pub side: Side,
    pub tier: Tier,
    pub code: Code,
}

/// Nanoseconds for each element.
pub fn race(kernel: Kernel, contestants: &[Contestant], inputs: Inputs, turns: usize) -> Result<Vec<f64>> {
    let (ty, element_bytes) = (kernel.ty, kernel.ty.bits() as usize / 8);
    let (length, special_share) = match inputs {
        Inputs::Ordinary | Inputs::Latency => (8192 / element_bytes, 0.0),
        Inputs::Large => ((64 << 20) / element_bytes, 0.0),
        Inputs::Special => (32768, 0.01),
        Inputs::Short => (13, 0.0),
    };
    let drawn = length.next_multiple_of(16).min(DISTINCT);
    let columns = kernel.function.inputs(ty, drawn, special_share);
    let mut arrays = Arrays::new(columns.map(|it| set::packed(ty, &it).repeat(length.div_ceil(drawn))));
    let (is_binary, is_chained) = (kernel.function.arguments.len() == 2, inputs == Inputs::Latency);
    // SAFETY: the processor has the instruction set, and the arrays outlive the work.
    let apply = |at: usize, work: &Work| unsafe { contestants[at].code.apply(work) };
    let work = |arrays: &mut Arrays| Work { arrays: arrays.addresses(), length, element_bytes, is_binary, is_chained };
    if !matches!(inputs, Inputs::Special | Inputs::Large) {
        let mut results = (0..contestants.len()).map(|at| {
            apply(at, &work(&mut arrays));
            arrays.take_output(length * element_bytes)
        });
        let first = results.next().unwrap_or_default();
        let name = kernel.function.name;
        ensure!(
            results.all(|it| set::agree(kernel.function, ty, &first, &it)),
            "the libraries do not compute the same {name}"
        );
    }
    // Where the arrays lie can cost a contestant a third of its speed, so each has its best of several places.
    let (places, turns) = if inputs == Inputs::Large { (1, LARGE_TURNS) } else { (PLACES, turns / PLACES + 1) };
    let mut places = vec![arrays; places];
    let seconds = places.iter_mut().map(work).map(|work| timing::race(contestants.len(), turns, |at| apply(at, &work)));
    let best = seconds.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect()).unwrap_or_default();
    Ok(best.iter().map(|it| it * 1e9 / length as f64).collect())
}
