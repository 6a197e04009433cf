//! The short commands: `check`, `fit`, `record` and `list`.

use crate::Verdict;
use crate::args::{Common, Record};
use anyhow::{Context, Result};
use lanesmith::spec::InstanceId;

use lanesmith_runner::Staged;
use lanesmith_verify::{fit, inputs, record, report::table, subject::Subject, team};
use std::io::Write;

pub fn check(common: &Common, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let chosen = project.catalog.select(&common.only)?;
    let variants = if common.target.is_empty() { project.variants().collect() } else { common.variants(&project)? };
    let mut errors = lanesmith::Errors::default();
    errors.keep(project.check(&chosen, &variants));
    // A reference is tried on one case, which finds a misspelt name without a whole verification.
    for subject in
        chosen.iter().map(|&id| Subject::new(&project, id)).filter(|subject| subject.entry.reference.is_some())
    {
        errors.keep(match subject.entry.team {
            Some(_) => team::expected_of_a_pair(&subject, &inputs::plain_case(&subject)).map(drop),
            None => subject.expected(&inputs::plain_case(&subject)).map(drop),
        });
    }
    errors.finish(())?;
    writeln!(out, "{} signatures are fine on {} variants", chosen.len(), variants.len())?;
    Ok(Verdict::Fine)
}

pub fn fit(common: &Common, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let (mut staged, mut summary) = (Vec::new(), String::new());
    for (old, new) in
        project.catalog.locks.iter().zip(fit::locks(&project, false)?).filter(|(old, new)| old.fits != new.fits)
    {
        let path = new.path.as_ref().context("the standard specs need fitting, and only --root makes them writable")?;
        for (request, fit) in new.fits.iter().filter(|(request, _)| !old.fits.contains_key(*request)) {
            summary += &format!(
                "{request}{}\n",
                fit.log2_error.map_or(String::new(), |error| format!("\n    error 2^{error}"))
            );
        }
        summary += &format!("wrote {}\n", path.display());
        staged.push(Staged::new(path, new.to_string().as_bytes())?);
    }
    summary += if staged.is_empty() { "the lock files are up to date\n" } else { "" };
    staged.into_iter().try_for_each(Staged::commit)?;
    write!(out, "{summary}")?;
    Ok(Verdict::Fine)
}

pub fn record(common: &Common, args: &Record, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let mut record = record::Record::read(&args.record)?;
    let merged = match record::merge(&args.reports)? {
        Ok(merged) => merged,
        Err(refusal) => return Ok(writeln!(out, "nothing was recorded: {refusal}").map(|()| Verdict::Failed)?),
    };
    let count = merged.len();
    record.update(merged);
    let mut staged = vec![Staged::new(&args.record, &record.to_bytes()?)?];
    if let Some(page) = &args.page {
        staged.push(Staged::new(page, record::page(&project, &record)?.as_bytes())?);
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    writeln!(out, "recorded {count} measurements in {}", args.record.display())?;
    Ok(Verdict::Fine)
}

pub fn list(common: &Common, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let (chosen, variants) = (project.catalog.select(&common.only)?, common.variants(&project)?);
    let tier = common.one_tier()?.unwrap_or_default();
    let row = |ids: &[InstanceId]| {
        let subjects: Vec<_> = ids.iter().map(|&id| Subject::new(&project, id)).collect();
        let entry = subjects[0].entry;
        let distinct = |mut words: Vec<String>| {
            words.dedup();
            words.join(" ")
        };
        let types =
            distinct(subjects.iter().filter_map(|it| Some(it.instance.bindings.scalar("T")?.to_string())).collect());
        let bound = subjects.iter().map(|it| it.bound(tier)).fold(0.0, f64::max);
        let name = &subjects[0].instance.name;
        let name = if subjects.iter().all(|it| it.instance.name == *name) {
            name.at(1)
        } else {
            format!("{}*", entry.key.text)
        };
        let doc = entry.doc.lines().next().unwrap_or_default().replace(char::is_control, " ");
        variants
            .iter()
            .all(|&variant| ids.iter().any(|&id| lanesmith::provides(variant, project.catalog.get(id))))
            .then(|| [name, types, bound.to_string(), doc])
    };
    writeln!(
        out,
        "{}",
        table(["builtin", "types", "ULP", ""], chosen.chunk_by(|a, b| a.entry == b.entry).filter_map(row))
    )?;
    Ok(Verdict::Fine)
}
