//! Races the math functions against the peers, and makes a table of each way to compare them.

use super::calls::Code;
use super::peers::{Kernel, Peer, Peers};
use super::race::{Contestant, Inputs, Side, race};
use super::{Isa, Shared, ours};
use crate::ratios::{Goal, Ratios};
use crate::set::{self, Function, TYPES};
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::types::Tier;
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the peers' libraries. Those that it lacks are sought on the system
    #[arg(long, default_value = "target/peers/lib", value_name = "DIR")]
    peers: PathBuf,
    #[arg(long, value_enum, value_delimiter = ',', default_value = "ordinary,large,latency,special,short")]
    inputs: Vec<Inputs>,
    #[arg(long, default_value_t = 200)]
    turns: usize,
}

/// One table: the fastest of `peers` that is accurate enough, over `ours`.
struct Comparison {
    title: &'static str,
    inputs: Inputs,
    ours: Side,
    peers: &'static [Peer],
    goal: Option<Goal>,
}

const LIBRARIES: &[Peer] = &[Peer::Mkl, Peer::Svml, Peer::Sleef, Peer::Libmvec];
/// Those of them that have functions of one vector.
const OF_VECTORS: &[Peer] = &[Peer::Svml, Peer::Sleef, Peer::Libmvec];
const COMPARISONS: [Comparison; 8] = {
    const fn of(title: &'static str, inputs: Inputs, ours: Side, peers: &'static [Peer]) -> Comparison {
        Comparison { title, inputs, ours, peers, goal: None }
    }
    use {Inputs::*, Side::*};
    [
        Comparison {
            goal: Some(Goal::of_median(1.3, 1.1, 0.95)),
            ..of("Rust slices: the fastest peer's time over ours", Ordinary, Slices, LIBRARIES)
        },
        Comparison {
            goal: Some(Goal::of_median(1.15, 1.0, 0.85)),
            ..of("One call for each vector: the fastest peer's time over ours", Ordinary, Vectors, OF_VECTORS)
        },
        of("Slices that exceed the cache: the fastest peer's time over ours", Large, Slices, LIBRARIES),
        of("Latency of a call: SLEEF's over ours", Latency, Vectors, &[Peer::Sleef]),
        of("Slices with 1% special or huge values: SLEEF's time over ours", Special, Slices, &[Peer::Sleef]),
        of("Slices of 13 elements: SLEEF's time on whole vectors over ours", Short, Slices, &[Peer::Sleef]),
        of("Rust slices: the time of `wide`, which states no bound, over ours", Ordinary, Slices, &[Peer::Wide]),
        of("Rust slices: the time of a loop of `std` over ours", Ordinary, Slices, &[Peer::Std]),
    ]
};

const TIERS: [Tier; 2] = [Tier::Precise, Tier::Fast];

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
        (set::instances(project, functions)?, Peers::load(&options.peers), Isa::available(project, Isa::FUSED)?);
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
