//! `tune`: tries the free choices of builtins, and stores the fastest.

use crate::args::{Common, one_of};
use anyhow::{Result, ensure};
use clap::Args;
use lanesmith::types::Tier;
use lanesmith_runner::write_together;
use lanesmith_search::tune::{Order, tune};
use lanesmith_verify::inputs::Effort;
use std::io::Write;
use std::time::{Instant, SystemTime};
use strum::VariantArray;

#[derive(Args)]
pub struct Tune {
    /// How many inputs a body is verified on before it is kept
    #[arg(long, default_value_t = Effort::Thorough, value_parser = one_of(Effort::VARIANTS))]
    pub effort: Effort,
}

pub fn run(common: &Common, args: &Tune, out: &mut dyn Write) -> Result<()> {
    let (project, start) = (common.project()?, Instant::now());
    let mut chosen = project.catalog.select(&common.only)?;
    chosen.retain(|id| !common.only.is_empty() || !project.catalog.entries[id.entry].unit.is_shipped());
    ensure!(!chosen.is_empty(), "there is nothing to tune: give your builtins with --spec, or choose some with --only");
    let progress = |step: &str| _ = writeln!(std::io::stderr(), "{:5.1} s  {step}", start.elapsed().as_secs_f64());
    let tiers = common.tiers_or(Tier::VARIANTS);
    let order =
        Order { chosen: &chosen, targets: &common.target, tiers: &tiers, effort: args.effort, progress: &progress };
    let outcome = tune(project, &order)?;
    let written = String::from_iter(outcome.files.iter().map(|it| format!("wrote {}\n", it.0.display())));
    write_together(outcome.files)?;
    // cargo watches only the files that a build script has read, and so would not see a new one.
    for spec in outcome.first_tuned {
        _ = std::fs::File::open(spec).and_then(|it| it.set_modified(SystemTime::now()));
    }
    Ok(write!(out, "{}{}", outcome.report, if written.is_empty() { "the files are up to date\n" } else { &written })?)
}
