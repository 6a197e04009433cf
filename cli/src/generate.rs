//! `generate`: brings a folder up to date, or says how it is out of date.

use crate::Verdict;
use crate::args::{Common, command_line, one_of};
use anyhow::{Context, Result, ensure};
use clap::Args;
use lanesmith::emit::GENERATED;
use lanesmith::emit::tree::{self, Folder, Selection};
use lanesmith::types::Language;
use lanesmith_runner::Staged;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use strum::VariantArray;

#[derive(Args)]
pub struct Generate {
    /// The languages to write [default: all]
    #[arg(long, value_delimiter = ',', value_parser = one_of(Language::VARIANTS))]
    pub emit: Vec<Language>,
    /// The folder to write to [default: output, in the root]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write nothing; print how the folder differs from what would be written
    #[arg(long)]
    pub check: bool,
}

/// Lists the files that were written to a folder. No other is ever removed.
const MANIFEST: &str = ".lanesmith-files";

struct Change {
    path: PathBuf,
    old: Option<String>,
    new: Option<String>,
}

pub fn run(common: &Common, args: &Generate, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let variants = common.variants(&project)?;
    ensure!(variants.len() < 2, "`generate` takes one --target at most");
    let variant = variants.first().copied();
    let has = |language: &Language| *language != Language::Rust || variant.is_none_or(|it| it.table.rust.is_some());
    ensure!(args.emit.iter().all(has), "{} has no Rust output", common.target.concat());
    let languages: Vec<_> = Language::VARIANTS
        .iter()
        .copied()
        .filter(|it| has(it) && (args.emit.is_empty() || args.emit.contains(it)))
        .collect();
    let folders = tree::folders(
        &project,
        &Selection { languages: &languages, only: &common.only, variant, tier: common.one_tier()? },
    )?;

    let root = args.out.clone().or(common.configured_out.clone()).unwrap_or_else(|| {
        common.root.clone().filter(|root| root != Path::new(".")).unwrap_or_default().join("output")
    });
    let files = folders.iter().map(|folder| folder.files.len()).sum::<usize>();
    let changes = folders.into_iter().map(|folder| changes(&root, folder)).collect::<Result<Vec<_>>>()?;
    let changes: Vec<_> = changes.into_iter().flatten().filter(|change| change.old != change.new).collect();
    if !args.check {
        apply(&changes)?;
    } else if !changes.is_empty() {
        describe(&changes, out)?;
        let cure = command_line(
            std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).filter(|arg| arg != "--check"),
        );
        writeln!(out, "{} is out of date. If these changes are meant, run: {cure}", root.display())?;
        return Ok(Verdict::Failed);
    }
    let changed = changes.iter().filter(|change| !change.path.ends_with(MANIFEST)).count();
    writeln!(out, "{} is up to date: {files} files, {changed} changed", root.display())?;
    Ok(Verdict::Fine)
}

/// A checkout may have turned the line ends into CRLF.
fn read(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(
            String::from_utf8_lossy(&bytes.with_context(|| format!("cannot read {}", path.display()))?)
                .replace("\r\n", "\n"),
        )),
    }
}

pub fn is_generated(text: &str) -> bool {
    text.lines().next().is_some_and(|line| line.contains(GENERATED))
}

fn changes(root: &Path, Folder { path, mut files }: Folder) -> Result<Vec<Change>> {
    let folder = root.join(path);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let manifest = read(&folder.join(MANIFEST))?;
    let written: Vec<_> = manifest.iter().flat_map(|text| text.lines()).collect();

    let mut changes = Vec::new();
    let is_inside = |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    for name in written
        .iter()
        .filter(|name| is_inside(name) && !name.is_empty() && !files.iter().any(|file| file.path == **name))
    {
        let path = folder.join(name);
        changes.push(Change { old: read(&path)?.filter(|text| is_generated(text)), new: None, path });
    }
    let listing = files.iter().map(|file| format!("{}\n", file.path)).collect();
    for file in files {
        let path = folder.join(&file.path);
        let old = read(&path)?;
        let is_ours = written.contains(&file.path.as_str())
            || old.as_deref().is_none_or(|old| is_generated(old) || old == file.text);
        ensure!(
            is_ours,
            "{} was not written by lanesmith, so it is left alone: move it, or choose another --out",
            path.display()
        );
        changes.push(Change { path, old, new: Some(file.text) });
    }
    changes.push(Change { path: folder.join(MANIFEST), old: manifest.clone(), new: Some(listing) });
    Ok(changes)
}

/// Everything is written out before anything is replaced, so a full disk changes no file.
fn apply(changes: &[Change]) -> Result<()> {
    let staged = changes
        .iter()
        .filter_map(|change| Some(Staged::new(&change.path, change.new.as_ref()?.as_bytes())))
        .collect::<Result<Vec<_>>>()?;
    for Change { path, .. } in changes.iter().filter(|change| change.new.is_none()) {
        match std::fs::remove_file(path) {
            // Another run may have been first.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
        }
    }
    staged.into_iter().try_for_each(Staged::commit)
}

fn describe(changes: &[Change], out: &mut dyn Write) -> Result<()> {
    for Change { path, old, new } in changes {
        let name = path.display().to_string();
        match (old, new) {
            (Some(old), Some(new)) => write!(
                out,
                "{}",
                similar::TextDiff::from_lines(old, new).unified_diff().header(&name, &format!("{name} (generated)"))
            )?,
            (None, _) => writeln!(out, "missing: {name}")?,
            (_, None) => writeln!(out, "no longer generated: {name}")?,
        }
    }
    Ok(())
}
