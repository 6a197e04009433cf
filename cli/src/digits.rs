//! The commands that write numbers to files: `fit` and `record`.

use crate::Verdict;
use crate::args::{Common, Record};
use anyhow::{Context, Result, ensure};
use lanesmith_runner::{checksum, write_together};
use lanesmith_verify::{fit, record};
use std::io::Write;
use std::path::absolute;

pub fn fit(common: &Common, out: &mut dyn Write) -> Result<()> {
    let project = common.project()?;
    let (mut files, mut summary) = (Vec::new(), String::new());
    for (old, new) in
        project.catalog.locks.iter().zip(fit::locks(&project, false)?).filter(|(old, new)| old.fits != new.fits)
    {
        let path = new.path.as_ref().context("the standard specs need fitting, and only --root makes them writable")?;
        for (request, fit) in new.fits.iter().filter(|(request, _)| !old.fits.contains_key(*request)) {
            summary += &format!("{request}\n");
            summary.extend(
                fit.log2_error.map(|error| format!("    {} coefficients, error 2^{error}\n", fit.values.len())),
            );
        }
        summary += &format!("wrote {}\n", path.display());
        files.push((path.clone(), new.text()?));
    }
    summary += if files.is_empty() { "the lock files are up to date\n" } else { "" };
    write_together(files)?;
    Ok(write!(out, "{summary}")?)
}

pub fn record(common: &Common, args: &Record, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let mut record = record::Record::read(&args.record)?;
    if let Some(page) = &args.page {
        ensure!(
            absolute(page)? != absolute(&args.record)?,
            "{} cannot be both the record and its page",
            page.display()
        );
        checksum::check_replaceable(page, record::is_page)?;
    }
    let merged = match record::merge(&project, &args.reports)? {
        Ok(merged) => merged,
        Err(refusal) => return Ok(writeln!(out, "nothing was recorded: {refusal}").map(|()| Verdict::Failed)?),
    };
    if let Some(refusal) = record.disagreement(&project, &merged.measurements)? {
        return Ok(writeln!(out, "nothing was recorded: {refusal}").map(|()| Verdict::Failed)?);
    }
    let count = merged.measurements.len();
    record.update(merged.measurements);
    let page =
        args.page.as_ref().map(|path| record::page(&project, &record).map(|text| (path, text.into()))).transpose()?;
    write_together([(&args.record, record.to_bytes()?)].into_iter().chain(page))?;
    if !merged.stale.is_empty() {
        writeln!(out, "left out the logs of earlier code of {}", Vec::from_iter(merged.stale).join(", "))?;
    }
    writeln!(out, "recorded {count} measurements in {}", args.record.display())?;
    Ok(Verdict::Fine)
}
