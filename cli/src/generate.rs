//! `generate`: brings a folder up to date, or says how it is out of date.

use crate::Verdict;
use crate::args::{Common, command_line, one_of};
use crate::manifest::{self, Author, Manifest, refuse_losses};
use anyhow::{Context, Result, bail};
use clap::Args;
use lanesmith::Project;
use lanesmith::emit::File;
use lanesmith::emit::tree::{self, Folder, Selection};
use lanesmith::types::Language;
use lanesmith_runner::Staged;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use strum::VariantArray;

#[derive(Args)]
pub struct Generate {
    /// The languages to write [default: all but c]
    #[arg(long, value_delimiter = ',', value_parser = one_of(Language::VARIANTS))]
    pub emit: Vec<Language>,
    /// The folder to write to [default: output, in the root]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write nothing; print how the folder differs from what would be written
    #[arg(long)]
    pub check: bool,
    /// Replace the generated files that were edited, too
    #[arg(long)]
    pub force: bool,
}

struct Change {
    path: PathBuf,
    old: Option<String>,
    new: Option<String>,
    author: Author,
}

pub fn run(common: &Common, args: &Generate, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let variants = common.variants(&project)?;
    let variant = variants.first().copied();
    let has =
        |language: &Language| variants.is_empty() || variants.iter().any(|it| it.languages().any(|it| it == *language));
    if let Some(lacking) = args.emit.iter().find(|it| !has(it) && **it != Language::C) {
        let name = if *lacking == Language::Rust { "Rust".into() } else { format!("`{lacking}`") };
        bail!("{} has no {name} output", common.target.join(", "));
    }
    let is_usual = |language: &Language| has(language) && (*language != Language::C || !variants.is_empty());
    let languages: Vec<_> = Language::VARIANTS
        .iter()
        .copied()
        .filter(|it| if args.emit.is_empty() { is_usual(it) } else { args.emit.contains(it) })
        .collect();
    let mut folders = tree::folders_with(
        &project,
        &Selection { languages: &languages, only: &common.only, variant, tier: common.one_tier()? },
        variants.get(1..).unwrap_or_default(),
    )?;

    let root = args.out.clone().or(common.configured_out.clone()).unwrap_or_else(|| {
        common.root.clone().filter(|root| root != Path::new(".")).unwrap_or_default().join("output")
    });
    let files = folders.iter().map(|folder| folder.files.len()).sum::<usize>();
    if variant.is_none() {
        folders.extend(of_removed_targets(&project, &root, &languages));
    }
    let (mut changes, mut manifests) = (Vec::new(), Vec::new());
    for folder in folders {
        let mut manifest = Manifest::of(&root.join(&folder.path))?;
        let old = manifest.text();
        changes.extend(compare(&mut manifest, folder.files)?);
        let new = Some(manifest.text()).filter(|text| !text.is_empty());
        manifests.extend((new.as_ref() != Some(&old)).then_some((manifest.path, new)));
    }
    if args.check && !changes.is_empty() {
        describe(&changes, out)?;
        let own =
            std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).filter(|arg| arg != "--check");
        let force = (!args.force && changes.iter().any(|it| it.author == Author::Both)).then(|| "--force".into());
        let loss = if force.is_some() { ", and the edits there may be lost" } else { "" };
        let cure = command_line(own.chain(force));
        writeln!(out, "{} is out of date. If these changes are meant{loss}, run: {cure}", root.display())?;
        return Ok(Verdict::Failed);
    } else if !args.check {
        refuse_losses(changes.iter().map(|it| (&*it.path, it.author)), args.force)?;
        let lists = manifests.iter().map(|(path, new)| (path, new));
        apply(&root, &Vec::from_iter(changes.iter().map(|it| (&it.path, &it.new)).chain(lists)))?;
    }
    match changes.len() {
        0 => writeln!(out, "{} is up to date: {files} files, 0 changed", root.display())?,
        changed => writeln!(out, "updated {}: {files} files, {changed} changed", root.display())?,
    }
    Ok(Verdict::Fine)
}

/// The folders that were written for a target which the project no longer has, each with the files that it should have: none.
fn of_removed_targets(project: &Project, root: &Path, languages: &[Language]) -> Vec<Folder> {
    let inside = |language: &Language| {
        let entries = std::fs::read_dir(root.join(language.to_string())).into_iter().flatten().flatten();
        let names = entries
            .filter(|it| it.path().join(Manifest::FILE).exists())
            .filter_map(|it| it.file_name().into_string().ok());
        let names = BTreeSet::from_iter(names.filter(|name| project.targets.iter().all(|it| it.name != *name)));
        Vec::from_iter(names.iter().map(|name| Folder { path: format!("{language}/{name}"), files: Vec::new() }))
    };
    languages.iter().filter(|it| matches!(it, Language::Clc | Language::Llvm)).flat_map(inside).collect()
}

/// How the manifest's folder differs from these files. The manifest then lists them.
fn compare(manifest: &mut Manifest, files: Vec<File>) -> Result<Vec<Change>> {
    let mut wanted = BTreeMap::from_iter(manifest.names().map(|name| (name.clone(), None)));
    wanted.extend(files.into_iter().map(|file| (file.path, Some(file.text))));
    let mut changes = Vec::new();
    for (name, new) in wanted {
        let path = manifest.path.with_file_name(&name);
        let bytes = manifest::read(&path)?;
        let author = bytes.as_ref().map_or(Author::Lanesmith, |bytes| manifest.author(&name, bytes));
        // An editor or a checkout may have added a byte-order mark and CRLF.
        let old = bytes.map(|it| String::from_utf8_lossy(&it).trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        match &new {
            Some(text) => manifest.insert(&name, text.as_bytes()),
            None => manifest.remove(&name),
        }
        // A user's own file under a name that is no longer needed is in nobody's way.
        let is_kept =
            new.is_none() && author != Author::Lanesmith && !old.as_deref().is_some_and(manifest::is_generated);
        changes.extend((old != new && !is_kept).then_some(Change { path, old, new, author }));
    }
    Ok(changes)
}

/// Everything is written out before anything is replaced, so a full disk changes no file.
fn apply(root: &Path, files: &[(&PathBuf, &Option<String>)]) -> Result<()> {
    let staged = files.iter().filter_map(|(path, new)| Some(Staged::new(path, new.as_ref()?.as_bytes())));
    let staged = staged.collect::<Result<Vec<_>>>()?;
    let removed = || files.iter().filter(|(_, new)| new.is_none()).map(|(path, _)| path);
    for path in removed() {
        match std::fs::remove_file(path) {
            // Another run may have been first.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
        }
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    // This succeeds only on a folder that is left empty.
    let folders = removed().flat_map(|path| path.ancestors().skip(1).take_while(|&it| it != root));
    folders.for_each(|folder| _ = std::fs::remove_dir(folder));
    Ok(())
}

fn describe(changes: &[Change], out: &mut dyn Write) -> Result<()> {
    for Change { path, old, new, .. } in changes {
        let name = path.display().to_string();
        match (old, new) {
            (Some(old), Some(new)) => {
                let diff = similar::TextDiff::from_lines(old, new);
                write!(out, "{}", diff.unified_diff().header(&name, &format!("{name} (generated)")))?
            }
            (None, _) => writeln!(out, "missing: {name}")?,
            (_, None) => writeln!(out, "no longer generated: {name}")?,
        }
    }
    Ok(())
}
