//! Times the integer builtins and the conversions on arrays that exceed the cache, beside a copy of as many bytes.

use super::calls::OnSlices;
use super::{Isa, ours};
use crate::ratios::{Goal, Ratios, figure};
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::emit::rust::{exports, slice_function};
use lanesmith::spec::Instance;
use lanesmith::types::{Language, Tier, Type};
use lanesmith_runner::timing;
use std::hint::black_box;

/// What a call reads and writes, in all.
const BYTES: usize = 192 << 20;
const TURNS: usize = 3;
const GOAL: Goal = Goal { mean: 1.0 / 1.2, worst: 1.0 / 1.2, ..Goal::NONE };

fn bytes(ty: &Type) -> usize {
    ty.scalar.bits() as usize / 8
}

/// The copy's time over ours. The inputs are random bits, but with no subnormal float or double among them.
fn ratio(function: OnSlices, instance: &Instance, memory: &mut [u8]) -> f64 {
    let types = || instance.params.iter().chain(&instance.results);
    let length = (BYTES / types().map(bytes).sum::<usize>()) & !4095;
    let (input, output) = (memory.as_mut_ptr(), memory[BYTES..].as_mut_ptr());
    let starts =
        instance.params.iter().scan(input, |at, ty| Some(std::mem::replace(at, at.wrapping_add(length * bytes(ty)))));
    let mut buffers: Vec<_> = starts.collect();
    buffers.resize(buffers.len().max(2), input);
    buffers.push(output);
    // SAFETY: the inputs are within the first half of the memory, and the output within the second.
    let seconds = timing::race(2, TURNS, |contestant| unsafe {
        match contestant {
            0 => function(buffers.as_ptr(), length),
            _ => black_box(output).copy_from_nonoverlapping(input, BYTES / 2),
        }
    });
    seconds[1] / seconds[0]
}

pub fn run(project: &Project, only: &[String], times: bool) -> Result<Vec<Ratios>> {
    let is_usual = |name: &str| !["_rtz", "_rtp", "_rtn", "_rte"].iter().any(|it| name.ends_with(it));
    let chosen = project.catalog.select(&if only.is_empty() {
        vec!["integer".into(), "convert".into()]
    } else {
        only.to_vec()
    })?;
    let mut rng = fastrand::Rng::with_seed(1);
    let words = (0..BYTES / 2).map(|_| rng.u32(..) & !(1 << 29) | 1 << 30);
    let mut memory: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    let mut table =
        Ratios::new("Beyond the cache: the time of `memcpy` for as many bytes over ours, at the slowest type");
    for (isa, variant) in Isa::available(project, Isa::FUSED)? {
        let library = project.library(&chosen, variant, Some(Language::Rust), &[Tier::Precise])?;
        let mut offered: Vec<_> = exports(&library).into_iter().map(|it| it.id).collect();
        offered.retain(|&id| !only.is_empty() || is_usual(&project.catalog.get(id).1.name.at(1)));
        let code = ours::slices(project, &offered, variant, Tier::Precise)?;
        let (mut slowest, mut misses) = (Vec::<(String, f64)>::new(), Vec::new());
        for (_, instance) in offered.iter().map(|&id| project.catalog.get(id)) {
            let address = code.address(&slice_function(instance)).context("a function was not exported")?;
            // SAFETY: that is the type of each export.
            let ratio = ratio(unsafe { std::mem::transmute::<*const (), OnSlices>(address) }, instance, &mut memory);
            misses.extend((times || ratio < GOAL.worst).then(|| format!("{} {}", instance.label(), figure(ratio))));
            match slowest.iter_mut().find(|it| it.0 == instance.name.at(1)) {
                Some(known) => known.1 = known.1.min(ratio),
                None => slowest.push((instance.name.at(1), ratio)),
            }
        }
        let which = if times { "were timed" } else { "take over 1.2 times as long as the copy" };
        println!("On {isa}, {} of {} functions {which}: {}\n", misses.len(), offered.len(), misses.join(", "));
        slowest.iter().for_each(|(name, ratio)| table.add(name, &isa.to_string(), Some(GOAL), *ratio));
    }
    Ok(vec![table])
}
