//! Races the `rounded` tier's float slices against scalar CORE-MATH, and against our own `precise` tier.

use super::calls::Code;
use super::peers::{Kernel, Peer, Peers};
use super::race::{Contestant, Inputs, Side, race};
use super::{Isa, ours};
use crate::ratios::{Goal, Ratios};
use crate::set::Function;
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::types::{Scalar, Tier};
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the peers' libraries
    #[arg(long, default_value = "target/peers/lib", value_name = "DIR")]
    pub peers: PathBuf,
    #[arg(long, default_value_t = 200)]
    pub turns: usize,
}

const TIERS: [Tier; 2] = [Tier::Rounded, Tier::Precise];
/// The least geometric means on AVX-512.
const RIVALS: [(&str, f64); 2] = [("precise", 0.35), ("CORE-MATH", 4.0)];

pub fn run(project: &Project, functions: &[&Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let chosen = project.catalog.select(&Vec::from_iter(functions.iter().map(|it| format!("{}(f32)", it.name))))?;
    let (peers, mut table) =
        (Peers::load(&options.peers), Ratios::new("`rounded` float slices: the other's time over ours"));
    for (isa, variant) in Isa::available(project, Isa::FUSED)? {
        let builds =
            TIERS.par_iter().map(|&tier| ours::slices(project, &chosen, variant, tier)).collect::<Result<Vec<_>>>()?;
        for &function in functions {
            let (kernel, name) = (Kernel { function, ty: Scalar::F32, isa }, function.name);
            let mut contestants = Vec::new();
            for (build, tier) in builds.iter().zip(TIERS) {
                let address = build.address(&format!("{name}_f32")).with_context(|| format!("we lack {name}"))?;
                contestants.push(Contestant { side: Side::Slices, tier, code: Code::Slices(address) });
            }
            let peer = peers.find(kernel).into_iter().find(|it| it.0 == Peer::CoreMath);
            contestants.extend(peer.map(|(peer, tier, code)| Contestant { side: Side::Other(peer), tier, code }));
            let found = race(kernel, &contestants, Inputs::Ordinary, options.turns)?;
            if times {
                println!("{name} {isa}: rounded, precise and CORE-MATH take {found:.3?} ns");
            }
            for ((rival, mean), time) in RIVALS.into_iter().zip(&found[1..]) {
                let goal = (isa == Isa::Avx512).then_some(Goal { mean, worst: 0.0 });
                table.add(name, &format!("{isa}, {rival}"), goal, time / found[0]);
            }
        }
    }
    Ok(vec![table])
}
