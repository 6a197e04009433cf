//! Races the `rounded` tier's slices against scalar CORE-MATH, and against our own `precise` tier.
//!
//! About 1 double in 20,000 takes the cold path, which costs as much as thousands of others. An array that fits in the
//! cache would have none of them, or far too many. So each function gets 2²⁰ inputs, of which some 50 are cold. They are
//! cut into pieces of 8 KiB, and each piece is copied into the first-level cache and then timed in a single call, which
//! also keeps the processor from learning the branches of scalar code. A piece counts with its best time over the
//! turns, which drops interruptions but no cold input, since those are the same in each turn.

use super::peers::CoreMath;
use super::piece::{Column, Piece, SliceFunction};
use super::{Isa, ours};
use crate::ratios::{Goal, Ratios};
use crate::set::{self, Function, Signature};
use anyhow::{Result, ensure};
use lanesmith::Project;
use lanesmith::types::{Scalar, Tier};
use rayon::prelude::*;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the peers' libraries
    #[arg(long, default_value = "target/peers/lib", value_name = "DIR")]
    peers: PathBuf,
    /// Only these instruction sets [default: avx512 and avx2, if this processor has them]
    #[arg(long, value_enum, value_delimiter = ',')]
    isa: Vec<Isa>,
    /// Only these tables
    #[arg(long, value_enum, value_delimiter = ',', default_value = "doubles,two-floats,floats")]
    tables: Vec<Table>,
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    turns: u16,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
enum Table {
    #[strum(to_string = "doubles")]
    Doubles,
    /// With `pown` and `rootn`
    #[strum(to_string = "two floats")]
    TwoFloats,
    #[strum(to_string = "one float")]
    Floats,
}

#[derive(Clone, Copy, strum::Display)]
enum Rival {
    #[strum(to_string = "precise")]
    Precise,
    #[strum(to_string = "CORE-MATH")]
    CoreMath,
}

impl Table {
    fn of(signature: Signature) -> Self {
        match (signature.ty, signature.function.arguments.len()) {
            (Scalar::F64, _) => Self::Doubles,
            (_, 1) => Self::Floats,
            _ => Self::TwoFloats,
        }
    }

    fn goal(self, isa: Isa, rival: Rival) -> Option<Goal> {
        let mean = match (self, isa, rival) {
            (Self::Doubles | Self::TwoFloats, Isa::Avx512, Rival::CoreMath) => 3.0,
            (Self::Doubles | Self::TwoFloats, Isa::Avx2, Rival::CoreMath) => 1.7,
            (Self::Floats, Isa::Avx512, Rival::CoreMath) => 4.0,
            (Self::Doubles, Isa::Avx512 | Isa::Avx2, Rival::Precise) | (Self::Floats, Isa::Avx512, Rival::Precise) => {
                0.35
            }
            _ => return None,
        };
        Some(Goal::of_mean(mean))
    }
}

const INPUTS: usize = 1 << 20;
/// Where the arrays lie can cost a contestant a third of its speed, so the turns go round several places.
const PLACES: usize = 8;

/// Nanoseconds for each element.
struct Time {
    mean: f64,
    /// In the median piece, which has no cold input unless those are much too common.
    median: f64,
}

fn inputs(Signature { function, ty }: Signature) -> Vec<[Column; 2]> {
    let (values, length) = (function.inputs(ty, INPUTS, 0.0), Piece::capacity(ty));
    let types = [ty, if function.takes_integer() { Scalar::I32 } else { ty }];
    let column = |values: &[f64], ty| {
        let mut column = Column::filled(0);
        values.iter().enumerate().for_each(|(at, &value)| column.set(ty, at, value));
        column
    };
    (0..INPUTS)
        .step_by(length)
        .map(|first| [0, 1].map(|at| column(&values[at][first..][..length], types[at])))
        .collect()
}

fn race(signature: Signature, contestants: &[SliceFunction], turns: u16) -> Result<Vec<Time>> {
    let (pieces, length) = (inputs(signature), Piece::capacity(signature.ty));
    let results = |code: &SliceFunction| {
        let mut piece = Piece { inputs: pieces[0].clone(), ..Piece::EMPTY };
        code.apply(&mut piece, length);
        piece.outputs.each_ref().map(Column::bytes).concat()
    };
    let ours = results(&contestants[0]);
    ensure!(
        contestants[1..].iter().all(|it| set::agree(signature.function, signature.ty, &ours, &results(it))),
        "the libraries do not compute the same {signature}"
    );

    // A call has a fixed cost: the clock's, and a slow start that adds a tenth to the fastest functions. Calls on a
    // quarter of each piece measure it.
    let (lengths, mut places) = ([length / 4, length], vec![Piece::EMPTY; PLACES]);
    let mut best = vec![lengths.map(|_| vec![f64::INFINITY; pieces.len()]); contestants.len()];
    for turn in 0..usize::from(turns) {
        let (place, used) = (&mut places[turn % PLACES], ..signature.function.arguments.len());
        for (code, best) in contestants.iter().zip(&mut best) {
            for (length, best) in lengths.into_iter().zip(best) {
                for (inputs, best) in pieces.iter().zip(best) {
                    place.inputs[used].clone_from_slice(&inputs[used]);
                    let start = Instant::now();
                    code.apply(place, length);
                    *best = best.min(start.elapsed().as_nanos() as f64);
                }
            }
        }
    }
    let time = |mut best: [Vec<f64>; 2]| {
        best.iter_mut().for_each(|it| it.sort_by(f64::total_cmp));
        let [quarter, median] = best.each_ref().map(|it| it[it.len() / 2]);
        let (fixed, mean) =
            (((4.0 * quarter - median) / 3.0).max(0.0), best[1].iter().sum::<f64>() / pieces.len() as f64);
        Time { mean: (mean - fixed) / length as f64, median: (median - fixed) / length as f64 }
    };
    Ok(best.into_iter().map(time).collect())
}

pub fn run(project: &Project, functions: &[&'static Function], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let mut signatures = set::signatures(functions);
    signatures.retain(|&it| options.tables.contains(&Table::of(it)));
    ensure!(!signatures.is_empty(), "none of these functions is in the chosen tables");
    let (chosen, isas) = (set::select(project, &signatures)?, Isa::chosen(project, &options.isa)?);
    let core_math = CoreMath::load(&options.peers).inspect_err(|error| println!("{error:#}")).ok();
    let build = |&(_, variant): &(Isa, _)| {
        let in_tier = |tier| ours::slices(project, &chosen, variant, tier);
        let (rounded, precise) = rayon::join(|| in_tier(Tier::Rounded), || in_tier(Tier::Precise));
        Ok([rounded?, precise?])
    };
    let builds = isas.par_iter().map(build).collect::<Result<Vec<_>>>()?;

    let mut tables = Vec::new();
    for &table in &options.tables {
        let mut ratios = Ratios::new(format!("`rounded` slices of {table}: the other's time over ours"));
        for &signature in signatures.iter().filter(|&&it| Table::of(it) == table) {
            for (&(isa, _), [rounded, precise]) in isas.iter().zip(&builds) {
                // SAFETY: the processor has the instruction set, and the libraries outlive the race.
                let contestants = unsafe {
                    let ours = [ours::find(rounded, signature)?, ours::find(precise, signature)?];
                    Vec::from_iter(ours.into_iter().chain(core_math.as_ref().and_then(|it| it.find(signature))))
                };
                let found = race(signature, &contestants, options.turns)?;
                let (ours, rivals) = (&found[0], [Rival::Precise, Rival::CoreMath].into_iter().zip(&found[1..]));
                if times {
                    let others =
                        String::from_iter(rivals.clone().map(|(rival, it)| format!(", {rival} {:.3}", it.mean)));
                    println!(
                        "{signature} {isa}, ns: rounded {:.3} (median piece {:.3}){others}",
                        ours.mean, ours.median
                    );
                }
                for (rival, time) in rivals {
                    let column = format!("{isa}, {rival}");
                    ratios.add(signature.function.name, &column, table.goal(isa, rival), time.mean / ours.mean);
                }
            }
        }
        tables.extend(Some(ratios).filter(|it| !it.columns.is_empty()));
    }
    Ok(tables)
}
