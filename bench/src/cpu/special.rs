//! Races the slices of the special functions against MKL VM, for those that it has.

use super::calls::Code;
use super::peers::{Kernel, Peer, Peers, has_one_mkl_kernel};
use super::race::{Contestant, Inputs, Side, race};
use super::{Isa, ours};
use crate::ratios::{Goal, Ratios};
use crate::set::{self, Function, TYPES};
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::types::Tier;
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the peers' libraries
    #[arg(long, default_value = "target/peers/lib", value_name = "DIR")]
    peers: PathBuf,
    #[arg(long, default_value_t = 200)]
    turns: usize,
}

const TIERS: [Tier; 2] = [Tier::Precise, Tier::Fast];
const GOAL: Goal = Goal::of_mean(1.0);

pub fn run(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let peers = Peers::load(&options.peers);
    let mut tables =
        ["Special functions on slices: MKL's time over ours", "The same, where MKL has one kernel"].map(Ratios::new);
    for (isa, variant) in Isa::available(project, Isa::FUSED)? {
        let rivals = |function: &Function, ty| {
            peers.find(Kernel { function, ty, isa }).into_iter().filter(|it| it.0 == Peer::Mkl)
        };
        let has_rival = |function: &&Function| TYPES.iter().any(|&ty| rivals(function, ty).next().is_some());
        let functions = Vec::from_iter(functions.iter().copied().filter(has_rival));
        let (chosen, tiers) =
            (set::instances(project, &functions)?, if functions.is_empty() { &[][..] } else { &TIERS });
        let builds = tiers.par_iter().map(|&tier| ours::slices(project, &chosen, variant, tier));
        for (build, tier) in builds.collect::<Result<Vec<_>>>()?.iter().zip(TIERS) {
            for (ty, &function) in TYPES.into_iter().flat_map(|ty| functions.iter().map(move |it| (ty, it))) {
                let name = function.name;

                let address = build.address(&format!("{name}_{ty}")).with_context(|| format!("we lack {name}"))?;
                let mut contestants = vec![Contestant { side: Side::Slices, tier, code: Code::Slices(address) }];
                let as_accurate = rivals(function, ty).filter(|it| it.1.ulp() <= tier.ulp());
                contestants.extend(as_accurate.map(|(peer, tier, code)| Contestant {
                    side: Side::Other(peer),
                    tier,
                    code,
                }));
                let found = race(Kernel { function, ty, isa }, &contestants, Inputs::Ordinary, options.turns)?;
                if times {
                    println!("{name} {ty} {tier} {isa}: we and MKL take {found:.3?} ns");
                }
                let Some(best) = found[1..].iter().copied().reduce(f64::min) else { continue };
                let table = &mut tables[usize::from(has_one_mkl_kernel(name))];
                table.add(name, &format!("{isa} {ty} {tier}"), Some(GOAL), best / found[0]);
            }
        }
    }
    Ok(tables.into())
}
