//! Races the code for processors without a fused multiply-add, and the functions of one value.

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
    #[arg(long, default_value_t = 200)]
    turns: usize,
}

const TIERS: [Tier; 2] = [Tier::Precise, Tier::Fast];

/// Our code in each tier, and what it is set beside.
struct Entrant {
    name: String,
    builds: Vec<Shared>,
    isa: Isa,
    rivals: [Peer; 2],
    goal: f64,
}

fn in_tiers(build: impl Fn(Tier) -> Result<Shared> + Sync) -> Result<Vec<Shared>> {
    TIERS.par_iter().map(|&tier| build(tier)).collect()
}

pub fn sse(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let (chosen, mut entrants) = (set::instances(project, functions)?, Vec::new());
    for (isa, variant) in Isa::available(project, [Isa::Sse4, Isa::Sse2])? {
        let builds = in_tiers(|tier| ours::slices(project, &chosen, variant, tier))?;
        entrants.push(Entrant { name: isa.to_string(), builds, isa, rivals: [Peer::Sleef, Peer::Libmvec], goal: 1.1 });
    }
    table("Rust slices: the time of the faster of SLEEF and libmvec over ours", &entrants, functions, options, times)
}

pub fn scalar(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let (chosen, portable) = (set::instances(project, functions)?, project.variant("generic")?);
    let entrant = |name: &str, builds, goal| Entrant {
        name: name.into(),
        builds,
        isa: Isa::Sse2,
        rivals: [Peer::Std, Peer::Glibc],
        goal,
    };
    let entrants = [
        entrant("portable", in_tiers(|tier| ours::slices(project, &chosen, portable, tier))?, 0.7),
        entrant("scalar", in_tiers(|tier| ours::scalars(project, &chosen, tier))?, 1.0),
    ];
    table("One value at a time: the time of a loop of `std` over ours", &entrants, functions, options, times)
}

fn table(
    title: &str,
    entrants: &[Entrant],
    functions: &[&Function],
    options: &Options,
    times: bool,
) -> Result<Vec<Ratios>> {
    let (peers, mut table) = (Peers::load(&options.peers), Ratios::new(title));
    for (&function, entrant) in functions.iter().flat_map(|function| entrants.iter().map(move |it| (function, it))) {
        for ty in TYPES {
            let (kernel, name, mut contestants) =
                (Kernel { function, ty, isa: entrant.isa }, function.name, Vec::new());
            for (build, tier) in entrant.builds.iter().zip(TIERS) {
                let address = build.address(&format!("{name}_{ty}")).with_context(|| format!("we lack {name}"))?;
                contestants.push(Contestant { side: Side::Slices, tier, code: Code::Slices(address) });
            }
            let rivals = peers.find(kernel).into_iter().filter(|it| entrant.rivals.contains(&it.0));
            contestants.extend(rivals.map(|(peer, tier, code)| Contestant { side: Side::Other(peer), tier, code }));
            let found = race(kernel, &contestants, Inputs::Ordinary, options.turns)?;
            if times {
                let each =
                    contestants.iter().zip(&found).map(|(it, time)| format!("{} {} {time:.2}", it.side, it.tier));
                println!("{name} {ty} {}, ns: {}", entrant.name, Vec::from_iter(each).join(", "));
            }
            for (tier, ours) in TIERS.into_iter().zip(&found) {
                // `std` states no bound, and is set beside both tiers.
                let counts = |it: &Contestant| it.tier.ulp() <= tier.ulp() || entrant.rivals.contains(&Peer::Std);
                let rivals = contestants.iter().zip(&found).skip(TIERS.len()).filter(|it| counts(it.0));
                if let Some(best) = rivals.map(|it| *it.1).reduce(f64::min) {
                    let goal = Goal::of_mean(entrant.goal);
                    table.add(name, &format!("{} {ty} {tier}", entrant.name), Some(goal), best / ours);
                }
            }
        }
    }
    Ok(vec![table])
}
