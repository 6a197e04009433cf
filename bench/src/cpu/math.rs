//! Races the math functions against the peers, and makes a table of each way to compare them.

use super::calls::{Arrays, Code, Work};
use super::peers::{Kernel, Peer, Peers};
use super::{Isa, Shared, ours};
use crate::ratios::{Goal, Ratios};
use crate::set::{self, Function, TYPES};
use crate::timing;
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::types::Tier;
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the peers' libraries. Those that it lacks are sought on the system
    #[arg(long, default_value = "target/peers/lib", value_name = "DIR")]
    peers: PathBuf,
    #[arg(long, value_enum, value_delimiter = ',', default_value = "ordinary,latency,special,short")]
    inputs: Vec<Inputs>,
    #[arg(long, default_value_t = 200)]
    turns: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Inputs {
    /// 8 KiB of each argument, so that all arrays stay in the first-level cache
    Ordinary,
    /// The same, but each call waits for the one before it
    Latency,
    /// 32,768 elements, of which 1% are special or huge
    Special,
    /// 13 elements
    Short,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Side {
    #[strum(to_string = "slices")]
    Slices,
    #[strum(to_string = "vectors")]
    Vectors,
    #[strum(transparent)]
    Other(Peer),
}

/// One table: the fastest of `peers` that is accurate enough, over `ours`.
struct Comparison {
    title: &'static str,
    inputs: Inputs,
    ours: Side,
    peers: &'static [Peer],
    goal: Option<Goal>,
}

const LIBRARIES: &[Peer] = &[Peer::Svml, Peer::Sleef, Peer::Libmvec];
const COMPARISONS: [Comparison; 7] = {
    const fn of(title: &'static str, inputs: Inputs, ours: Side, peers: &'static [Peer]) -> Comparison {
        Comparison { title, inputs, ours, peers, goal: None }
    }
    use {Inputs::*, Side::*};
    [
        Comparison {
            goal: Some(Goal { mean: 1.3, worst: 0.85 }),
            ..of("Rust slices: the fastest peer's time over ours", Ordinary, Slices, LIBRARIES)
        },
        Comparison {
            goal: Some(Goal { mean: 1.05, worst: 0.75 }),
            ..of("One call for each vector: the fastest peer's time over ours", Ordinary, Vectors, LIBRARIES)
        },
        of("Latency of a call: SLEEF's over ours", Latency, Vectors, &[Peer::Sleef]),
        of("Slices with 1% special or huge values: SLEEF's time over ours", Special, Slices, &[Peer::Sleef]),
        of("Slices of 13 elements: SLEEF's time on whole vectors over ours", Short, Slices, &[Peer::Sleef]),
        of("Rust slices: the time of `wide`, which states no bound, over ours", Ordinary, Slices, &[Peer::Wide]),
        of("Rust slices: the time of a loop of `std` over ours", Ordinary, Slices, &[Peer::Std]),
    ]
};

const PLACES: usize = 8;
const TIERS: [Tier; 2] = [Tier::Precise, Tier::Fast];

struct Contestant {
    side: Side,
    tier: Tier,
    code: Code,
}

/// Nanoseconds for each element.
fn race(kernel: Kernel, contestants: &[Contestant], inputs: Inputs, turns: usize) -> Result<Vec<f64>> {
    let (ty, element_bytes) = (kernel.ty, kernel.ty.bits() as usize / 8);
    let (length, special_share) = match inputs {
        Inputs::Ordinary | Inputs::Latency => (8192 / element_bytes, 0.0),
        Inputs::Special => (32768, 0.01),
        Inputs::Short => (13, 0.0),
    };
    let columns = kernel.function.inputs(ty, length.next_multiple_of(16), special_share);
    let mut arrays = Arrays::new(columns.map(|it| set::packed(ty, &it)));
    let (is_binary, is_chained) = (kernel.function.arguments.len() == 2, inputs == Inputs::Latency);
    // SAFETY: the processor has the instruction set, and the arrays outlive the work.
    let apply = |at: usize, work: &Work| unsafe { contestants[at].code.apply(work) };
    let work = |arrays: &mut Arrays| Work { arrays: arrays.addresses(), length, element_bytes, is_binary, is_chained };
    if inputs != Inputs::Special {
        let mut results = (0..contestants.len()).map(|at| {
            apply(at, &work(&mut arrays));
            arrays.take_output(length * element_bytes)
        });
        let first = results.next().unwrap_or_default();
        let name = kernel.function.name;
        ensure!(results.all(|it| set::agree(ty, &first, &it)), "the libraries do not compute the same {name}");
    }
    // Where the arrays lie can cost a contestant a third of its speed, so each has its best of several places.
    let mut places = vec![arrays; PLACES];
    let seconds = places
        .iter_mut()
        .map(work)
        .map(|work| timing::race(contestants.len(), turns / PLACES + 1, |at| apply(at, &work)));
    let best = seconds.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect()).unwrap_or_default();
    Ok(best.iter().map(|it| it * 1e9 / length as f64).collect())
}

impl Comparison {
    fn has(&self, side: Side) -> bool {
        side == self.ours || self.peers.iter().any(|&peer| side == Side::Other(peer))
    }

    /// `wide` and `std` state no bound, and are set beside both tiers.
    fn ratio(&self, tier: Tier, contestants: &[Contestant], times: &[f64]) -> Option<f64> {
        let best = |counts: &dyn Fn(&Contestant) -> bool| {
            contestants.iter().zip(times).filter(|(it, _)| counts(it)).map(|(_, &time)| time).reduce(f64::min)
        };
        let is_rival = |it: &Contestant| match it.side {
            Side::Other(peer) if self.has(it.side) => it.tier.ulp() <= tier.ulp() || !LIBRARIES.contains(&peer),
            _ => false,
        };
        Some(best(&is_rival)? / best(&|it| it.side == self.ours && it.tier == tier)?)
    }
}

/// Our code for one instruction set and tier.
struct Build {
    isa: Isa,
    tier: Tier,
    slices: Shared,
    vectors: Shared,
}

fn contestants(kernel: Kernel, builds: &[Build], peers: &Peers) -> Result<Vec<Contestant>> {
    let mut all = Vec::new();
    for &Build { isa, tier, ref slices, ref vectors } in builds.iter().filter(|it| it.isa == kernel.isa) {
        let find = |library: &Shared, name: String| library.address(&name).with_context(|| format!("we lack {name}"));
        let on_slices = find(slices, format!("{}_{}", kernel.function.name, kernel.ty))?;
        all.push(Contestant { side: Side::Slices, tier, code: Code::Slices(on_slices) });
        all.push(Contestant {
            side: Side::Vectors,
            tier,
            code: Code::Vector(find(vectors, kernel.vector_symbol())?, isa),
        });
    }
    all.extend(peers.find(kernel).into_iter().map(|(peer, tier, code)| Contestant {
        side: Side::Other(peer),
        tier,
        code,
    }));
    Ok(all)
}

pub fn run(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let (chosen, peers, isas) =
        (set::instances(project, functions)?, Peers::load(&options.peers), Isa::available(project)?);
    let build = |(isa, variant, tier)| {
        let (slices, vectors) =
            (ours::slices(project, &chosen, variant, tier)?, ours::vectors(project, &chosen, variant, tier)?);
        Ok(Build { isa, tier, slices, vectors })
    };
    let wanted: Vec<_> = isas.iter().flat_map(|&(isa, variant)| TIERS.map(|tier| (isa, variant, tier))).collect();
    let builds = wanted.into_par_iter().map(build).collect::<Result<Vec<_>>>()?;

    let mut tables: Vec<_> = COMPARISONS.iter().map(|it| (it, Ratios::new(it.title))).collect();
    for (&function, &(isa, _)) in functions.iter().flat_map(|function| isas.iter().map(move |isa| (function, isa))) {
        for (ty, &inputs) in TYPES.into_iter().flat_map(|ty| options.inputs.iter().map(move |inputs| (ty, inputs))) {
            let kernel = Kernel { function, ty, isa };
            let mut contestants = contestants(kernel, &builds, &peers)?;
            contestants.retain(|it| COMPARISONS.iter().any(|by| by.inputs == inputs && by.has(it.side)));
            let found = race(kernel, &contestants, inputs, options.turns)?;
            if times {
                let each =
                    contestants.iter().zip(&found).map(|(it, time)| format!("{} {} {time:.3}", it.side, it.tier));
                println!("{} {ty} {isa} {inputs:?}, ns: {}", function.name, Vec::from_iter(each).join(", "));
            }
            for (comparison, table) in tables.iter_mut().filter(|it| it.0.inputs == inputs) {
                for (tier, ratio) in
                    TIERS.into_iter().filter_map(|it| Some((it, comparison.ratio(it, &contestants, &found)?)))
                {
                    table.add(function.name, &format!("{isa} {ty} {tier}"), comparison.goal, ratio);
                }
            }
        }
    }
    Ok(tables.into_iter().map(|it| it.1).filter(|it| !it.columns.is_empty()).collect())
}
