//! Compiles each body with each number of registers in flight, and times it on this processor.

use super::{Candidate, Place, Trial, bodies, inputs};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::emit::rust::slice_function;
use lanesmith::spec::{InFlight, InstanceId, Tuned};
use lanesmith::types::{Language, Scalar};
use lanesmith_runner::{Compiled, Recipe, Store, host::Program, timing};
use rayon::prelude::*;

/// The bytes of the longest array, so that all stay in the first-level cache. Each number of registers divides it.
const BYTES: usize = 6 << 10;
const LINE: usize = 64;
/// Where the arrays lie can cost a loop a third of its speed, so each has its best of several places.
const PLACES: usize = 4;
const TURNS: usize = 12;

/// Each body in each loop. The default is the first.
fn combinations(project: &mut Project, id: InstanceId, place: Place) -> Result<Vec<Tuned>> {
    let bodies = bodies::all(project, id, place)?;
    let library = project.library(&[id], project.variant(place.target)?, Some(Language::Rust), &[place.tier])?;
    let default = library.blocks.values().next().map_or(InFlight { registers: 1, in_step: false }, |it| it.in_flight);
    let can_step = library.variant.table.rust.iter().any(|it| it.register_class.is_some());
    let all =
        InFlight::COUNTS.into_iter().flat_map(|registers| [false, true].map(|in_step| InFlight { registers, in_step }));
    let others = all.filter(|&it| it != default && (!it.in_step || can_step && it.registers > 1));
    let loops = Vec::from_iter([default].into_iter().chain(others));
    Ok(bodies.iter().flat_map(|body| loops.iter().map(|&it| Tuned { in_flight: Some(it), ..body.clone() })).collect())
}

/// Program n has the n-th combination of each builtin that has so many, which saves most of rustc's fixed cost.
fn compile(project: &mut Project, all: &[(InstanceId, Vec<Tuned>)], place: Place) -> Result<Vec<Compiled>> {
    let mut recipes = Vec::new();
    for round in 0..all.iter().map(|it| it.1.len()).max().unwrap_or(0) {
        for (id, combinations) in all {
            place.set(project, *id, combinations.get(round).unwrap_or(&Tuned::default()))?;
        }
        let chosen = Vec::from_iter(all.iter().filter(|it| round < it.1.len()).map(|it| it.0));
        recipes.push(Recipe::slice_functions(project, &chosen, project.variant(place.target)?, place.tier)?);
    }
    recipes.par_iter().with_max_len(1).map(|it| Store::Cache.get(it)).collect()
}

/// The seconds that each program takes for an element.
fn time(project: &mut Project, id: InstanceId, place: Place, programs: &[Program]) -> Result<Vec<f64>> {
    let instance = project.catalog.get(id).1;
    let types = |all: &[lanesmith::types::Type]| Vec::from_iter(all.iter().map(|it| it.scalar));
    let (name, params, results) = (slice_function(instance), types(&instance.params), types(&instance.results));
    let length = BYTES / params.iter().chain(&results).map(|ty| ty.bytes()).max().unwrap_or(1);
    let packed = |(ty, column): (&Scalar, Vec<u64>)| {
        Vec::from_iter(column.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bytes())))
    };
    let columns = Vec::from_iter(params.iter().zip(inputs::ordinary(project, id, place, length)?).map(packed));
    let functions = programs.iter().map(|it| it.function(&name)).collect::<Result<Vec<_>>>()?;

    let arrays = params.len().max(2) + results.len();
    let (mut memory, mut best) = (vec![0u8; (PLACES * arrays + 1) * BYTES], vec![f64::INFINITY; programs.len()]);
    let skipped = memory.as_ptr().align_offset(LINE);
    for memory in memory[skipped..].chunks_exact_mut(arrays * BYTES).take(PLACES) {
        memory.chunks_mut(BYTES).zip(&columns).for_each(|(array, it)| array[..it.len()].copy_from_slice(it));
        let addresses = Vec::from_iter(memory.chunks_mut(BYTES).map(|it| it.as_mut_ptr().cast()));
        // SAFETY: each array has `length` elements, and the processor runs the variant.
        let seconds =
            timing::race(functions.len(), TURNS, |at| unsafe { functions[at](addresses.as_ptr(), length as u64) });
        best.iter_mut().zip(seconds).for_each(|(best, it)| *best = best.min(it / length as f64));
    }
    Ok(best)
}

pub fn trials(
    project: &mut Project,
    subjects: &[InstanceId],
    place: Place,
    progress: &dyn Fn(&str),
) -> Result<Vec<Trial>> {
    let all = subjects.iter().map(|&id| Ok((id, combinations(project, id, place)?))).collect::<Result<Vec<_>>>()?;
    progress(&format!("compiling {} candidates", all.iter().map(|it| it.1.len()).sum::<usize>()));
    let compiled = compile(project, &all, place)?;
    // SAFETY: lanesmith has compiled them.
    let programs = compiled.iter().map(|it| unsafe { Program::load(it) }).collect::<Result<Vec<_>>>()?;
    progress("timing them");
    subjects.iter().try_for_each(|&id| place.set(project, id, &Tuned::default()))?;
    let trial = |(id, combinations): (InstanceId, Vec<Tuned>)| {
        let seconds = time(project, id, place, &programs[..combinations.len()])?;
        let candidate = |((tuned, code), seconds): ((_, &Compiled), _)| Candidate {
            tuned,
            code: code.clone(),
            seconds,
            cycles: None,
        };
        let candidates = combinations.into_iter().zip(&compiled).zip(seconds).map(candidate).collect();
        Ok(Trial { id, candidates, ranking: Vec::new(), objections: Vec::new() })
    };
    all.into_iter().map(trial).collect()
}
