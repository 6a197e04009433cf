//! Races the slices of derived functions against those that are written by hand.

use super::calls::Code;
use super::peers::Kernel;
use super::race::{Contestant, Inputs, Side, race};
use super::{Isa, ours};
use crate::derived::{GOAL, Sides};
use crate::ratios::Ratios;
use crate::set::{self, TYPES};
use anyhow::{Context, Result};
use lanesmith::types::Tier;
use rayon::prelude::*;

pub fn run(sides: &Sides, turns: usize, times: bool) -> Result<Vec<Ratios>> {
    let (mut table, tier) =
        (Ratios::new("Rust slices: the time of the code by hand over that of the derived code"), Tier::Precise);
    for (isa, _) in Isa::available(&sides[0].0, Isa::FUSED)? {
        let builds = sides
            .par_iter()
            .map(|(project, all)| ours::slices(project, &set::instances(project, all)?, isa.variant(project)?, tier));
        let builds = builds.collect::<Result<Vec<_>>>()?;
        for (ty, (at, function)) in
            TYPES.into_iter().flat_map(|ty| sides[1].1.iter().enumerate().map(move |it| (ty, it)))
        {
            let contestant = |side: usize| {
                let name = sides[side].1[at].name;
                let address =
                    builds[side].address(&format!("{name}_{ty}")).with_context(|| format!("we lack {name}"))?;
                anyhow::Ok(Contestant { side: Side::Slices, tier, code: Code::Slices(address) })
            };
            let found = race(Kernel { function, ty, isa }, &[contestant(0)?, contestant(1)?], Inputs::Ordinary, turns)?;
            if times {
                println!("{} {ty} {isa}: by hand and derived, it takes {found:.3?} ns", function.name);
            }
            table.add(function.name, &format!("{isa} {ty}"), Some(GOAL), found[0] / found[1]);
        }
    }
    Ok(vec![table])
}
