//! `derive`: writes the code of a builtin from its formula.

use crate::Verdict;
use crate::args::Common;
use anyhow::Result;
use clap::Args;
use lanesmith_runner::write_together;
use lanesmith_search::derive::{Order, derive};
use std::io::Write;
use std::time::Instant;

#[derive(Args)]
pub struct Derive {
    /// The builtins, by the keys of their entries
    #[arg(value_name = "NAME", required = true)]
    pub names: Vec<String>,
    /// Replace a source file even if you wrote or edited it
    #[arg(long)]
    pub force: bool,
}

pub fn run(common: &Common, args: &Derive, out: &mut dyn Write) -> Result<Verdict> {
    let mut verdict = Verdict::Fine;
    for key in &args.names {
        let (start, open) = (Instant::now(), || common.project_to_derive(std::slice::from_ref(key)));
        let progress = |step: &str| _ = writeln!(std::io::stderr(), "{:5.1} s  {step}", start.elapsed().as_secs_f64());
        let outcome = derive(&Order {
            key,
            open: &open,
            targets: &common.target,
            replaces_any_file: args.force,
            progress: &progress,
        })?;
        let written = String::from_iter(outcome.files.iter().map(|it| format!("wrote {}\n", it.0.display())));
        write_together(outcome.files)?;
        write!(out, "{}{written}", outcome.report)?;
        if written.is_empty() {
            writeln!(out, "nothing was written for `{key}`")?;
            verdict = Verdict::Failed;
        }
    }
    Ok(verdict)
}
