//! Finds the pipes that bound each loop over slices, and how near it comes to their limit.
//!
//! LLVM models Zen 5 as Zen 4, whose pipes have half the width. So the pipes of Zen 5 are counted here, and set beside the
//! clock. For the other processors, `llvm-mca` gives both the limit and the time.

use super::calls::Code;
use super::peers::Kernel;
use super::race::{Contestant, Inputs, Side, race};
use super::{Isa, Shared};
use crate::ratios::figure;
use crate::set::{self, Function, TYPES};
use anyhow::{Context, Result};
use comfy_table::{Table, presets};
use lanesmith::Project;
use lanesmith::types::Tier;
use lanesmith_runner::{Recipe, Store, mca::HotLoop, timing};
use std::arch::asm;

const TURNS: usize = 200;

/// The four vector pipes of Zen 5: two multiply, two add, and one of each kind permutes. Any does logic.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Pipes {
    Multiply,
    Add,
    Permute,
    Divide,
    All,
}

/// The starts of mnemonics, with their pipes and their operations there. For the divider, those are half cycles.
/// The first that matches counts. They were measured by timing each instruction beside products, and beside sums.
const ZEN_5: [(&[&str], Pipes, f64); 10] = [
    (&["vmov", "vbroadcast", "vpbroadcast", "vzero"], Pipes::All, 0.0),
    (&["vdivps"], Pipes::Divide, 5.0),
    (&["vdivpd"], Pipes::Divide, 8.0),
    (&["vsqrtps"], Pipes::Divide, 9.0),
    (&["vsqrtpd"], Pipes::Divide, 15.0),
    (&["vfm", "vfnm", "vmul", "vpmul", "vblendv", "vpblendv", "vfixup"], Pipes::Multiply, 1.0),
    (&["vscalef", "vreduce"], Pipes::Add, 2.0),
    (&["vadd", "vsub", "vmin", "vmax", "vrange", "vround", "vrnd", "vget", "vcvt", "vpsl", "vpsr"], Pipes::Add, 1.0),
    (&["vperm", "vinsert", "vextract", "vrcp", "vrsqrt", "vpshufb"], Pipes::Permute, 1.0),
    (&["v", "k"], Pipes::All, 1.0),
];

/// The operations of a turn, and the pipes that take longest over them with their cycles.
fn on_zen_5(hot: &HotLoop) -> (f64, Pipes, f64) {
    let row = |text: &String| ZEN_5.iter().find(|row| row.0.iter().any(|start| text.starts_with(start)));
    let rows = Vec::from_iter(hot.instructions.iter().filter_map(row));
    let all: f64 = rows.iter().map(|it| if it.1 == Pipes::Divide { 1.0 } else { it.2 }).sum();
    let of_two = |pipes| (pipes, rows.iter().filter(|it| it.1 == pipes).map(|it| it.2).sum::<f64>() / 2.0);
    let limits = [Pipes::Multiply, Pipes::Add, Pipes::Permute, Pipes::Divide].map(of_two);
    let (pipes, cycles) = limits.into_iter().fold((Pipes::All, all / 4.0), |a, b| if b.1 > a.1 { b } else { a });
    (all, pipes, cycles)
}

/// The nanoseconds of a cycle, by a chain of products that take three each.
fn cycle() -> f64 {
    const PRODUCTS: u32 = 10_000;
    let mut x = 3u64;
    // SAFETY: it only changes its register.
    let chain = |_| (0..PRODUCTS).for_each(|_| unsafe { asm!("imul {0}, {0}", inout(reg) x) });
    timing::race(1, TURNS, chain)[0] * 1e9 / f64::from(3 * PRODUCTS)
}

/// With `listings`, each loop is printed too.
pub fn run(project: &Project, functions: &[&Function], listings: bool) -> Result<()> {
    let chosen = set::instances(project, functions)?;
    for (isa, variant) in Isa::available(project, Isa::FUSED)? {
        let models = Vec::from_iter(variant.table.models.iter().filter(|it| *it != "znver5"));
        let own = ["", "operations", "busiest pipes", "their cycles", "cycles", "share"].map(String::from);
        let mut table = Table::new();
        table.load_style(presets::ASCII_MARKDOWN).set_header(own.iter().chain(models.iter().copied()));
        for tier in [Tier::Precise, Tier::Fast] {
            let object = Store::Cache.get(&Recipe::slice_functions(project, &chosen, variant, tier)?)?;
            let library = Shared::open(&object)?;
            for (ty, &function) in TYPES.into_iter().flat_map(|ty| functions.iter().map(move |it| (ty, it))) {
                let (symbol, name) = (format!("{}_{ty}", function.name), format!("{} {ty} {tier}", function.name));
                let hot = HotLoop::of(&object, &symbol)?.with_context(|| format!("{name} has no plain loop"))?;
                if listings {
                    println!("{name} on {isa}:\n{}\n", hot.instructions.join("\n"));
                }
                let code = Code::Slices(library.address(&symbol).context("a function was not exported")?);
                let contestant = [Contestant { side: Side::Slices, tier, code }];
                let each = race(Kernel { function, ty, isa }, &contestant, Inputs::Ordinary, TURNS)?[0];
                let (cycles, registers) =
                    (each / cycle() * (isa.bytes() / ty.bytes()) as f64, hot.stored_bytes / isa.bytes());
                let (operations, pipes, limit) = on_zen_5(&hot);
                let [operations, limit] = [operations, limit].map(|it| it / registers as f64);
                let mut row = vec![name, format!("{operations:.0}"), pipes.to_string(), format!("{limit:.1}")];
                row.extend([format!("{cycles:.1}"), figure(limit / cycles)]);
                for model in &models {
                    let found = hot.simulate(model)?;
                    row.push(format!("{}, {}", figure(found.busiest.1 / found.cycles), found.busiest.0));
                }
                table.add_row(row);
            }
        }
        println!(
            "{isa}, for one register: the least cycles that the pipes allow, and their share of the time\n\n{table}\n"
        );
    }
    Ok(())
}
