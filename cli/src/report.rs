//! `report`: opens a report that `verify` stored.

use crate::Verdict;
use anyhow::Result;
use clap::Args;
use lanesmith_runner::write_atomically;
use lanesmith_verify::report::ReportFile;
use std::io::Write;
use std::path::PathBuf;

#[derive(Args)]
pub struct Report {
    /// What `verify --report` wrote
    #[arg(value_name = "FILE.json")]
    pub file: PathBuf,
    /// Write its page too
    #[arg(long, value_name = "FILE.html")]
    pub page: Option<PathBuf>,
}

pub fn run(args: &Report, out: &mut dyn Write) -> Result<Verdict> {
    let report = ReportFile::read(&args.file)?;
    if let Some(path) = &args.page {
        ReportFile::check_page_replaceable(path)?;
        write_atomically(path, report.page()?.as_bytes())?;
    }
    write!(out, "{}", report.summary())?;
    Ok(if report.failed() == 0 { Verdict::Fine } else { Verdict::Failed })
}
