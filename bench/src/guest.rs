//! Runs a program of bench/simd for another processor, and makes a table of what it finds.
//!
//! Such a guest reads cases: a line `NAME TYPE LENGTH`, and two columns of doubles. For each contestant in each case it
//! prints a line `NAME TYPE SIDE TIER`, and then any time that it took. Our side is `ours`.

use crate::ratios::{Goal, Ratios};
use crate::set::{Function, TYPES};
use anyhow::{Context, Result, ensure};
use lanesmith::types::{Scalar, Tier};
use std::io::{Seek, Write};
use std::process::Command;

pub struct Entry {
    function: String,
    ty: Scalar,
    is_ours: bool,
    tier: Tier,
    pub time: f64,
}

/// What a command prints for this input.
pub fn output_of(command: &mut Command, input: &[u8]) -> Result<String> {
    let (name, mut file) = (command.get_program().display().to_string(), tempfile::tempfile()?);
    file.write_all(input).and_then(|()| file.rewind())?;
    let output = command.stdin(file).output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Each column of inputs has so many bytes in its own type.
pub fn run(guest: &mut Command, functions: &[&Function], bytes: usize) -> Result<Vec<Entry>> {
    let mut cases = Vec::new();
    for (function, ty) in functions.iter().flat_map(|function| TYPES.map(|ty| (function, ty))) {
        let length = bytes / ty.bytes();
        writeln!(cases, "{} {ty} {length}", function.name)?;
        cases.extend(function.inputs(ty, length, 0.0).concat().into_iter().flat_map(f64::to_le_bytes));
    }
    let entry = |line: &str| {
        let mut words = line.split(' ');
        let (function, ty) = (words.next()?.into(), words.next()?);
        let ty = TYPES.into_iter().find(|it| it.to_string() == ty)?;
        let (is_ours, tier) = (words.next()? == "ours", words.next()?.parse().ok()?);
        Some(Entry { function, ty, is_ours, tier, time: words.next().map_or(Ok(0.0), str::parse).ok()? })
    };
    let lines = output_of(guest, &cases)?;
    lines.lines().map(|line| entry(line).with_context(|| format!("the guest printed `{line}`"))).collect()
}

/// Each of ours is set beside the fastest peer that is as accurate. `goal` is the least mean for a type.
pub fn table(title: &str, entries: &[Entry], goal: impl Fn(Scalar) -> f64, times: bool) -> Ratios {
    let mut table = Ratios::new(title);
    for ours @ Entry { function, ty, tier, time, .. } in entries.iter().filter(|it| it.is_ours) {
        let peers = entries.iter().filter(|it| !it.is_ours && (&it.function, it.ty) == (function, *ty));
        if let Some(best) = peers.filter(|it| it.tier.ulp() <= tier.ulp()).map(|it| it.time).reduce(f64::min) {
            if times {
                println!("{function} {ty} {tier}: ours {time:.2}, the peer's {best:.2}");
            }
            table.add(function, &format!("{ty} {tier}"), Some(Goal::of_mean(goal(*ty))), best / ours.time);
        }
    }
    table
}
