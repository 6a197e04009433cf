//! `init`: writes a small project that works.

use crate::args::Common;
use anyhow::{Result, ensure};
use clap::Args;
use lanesmith::Config;
use lanesmith::schema::FileKind;
use lanesmith_runner::write_together;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Init {
    /// The folder, which need not exist. No file in it is replaced
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
}

/// The checkout that `--root` names or that this program was built from, if it is there, or else the published crate.
fn dependency(common: &Common) -> String {
    let checkouts = common.root.clone().into_iter().chain([Path::new(env!("CARGO_MANIFEST_DIR")).join("..")]);
    let found = checkouts.filter(|it| it.join("generator").is_dir()).find_map(|it| it.canonicalize().ok());
    match found.as_deref().and_then(Path::to_str) {
        Some(path) => format!("{{ path = {} }}", toml::Value::from(path)),
        None => format!("\"{}\"", env!("CARGO_PKG_VERSION")),
    }
}

/// A name that cargo takes.
fn package(folder: &Path) -> Result<String> {
    let name = std::path::absolute(folder)?.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words =
        Vec::from_iter(name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())).join("-");
    let is_taken = ["lanesmith", "build", "deps", "examples", "incremental", "test"].contains(&words.as_str());
    let is_fine = words.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_taken;
    Ok(if is_fine { words } else { format!("builtins-{words}").trim_end_matches('-').into() })
}

pub fn run(common: &Common, Init { folder }: &Init, out: &mut dyn Write) -> Result<()> {
    let manifest = include_str!("../starter/manifest.toml").replace("PACKAGE", &package(folder)?);
    let manifest = manifest.replace("\"DEPENDENCY\"", &dependency(common));
    let files = [
        (Config::FILE, include_str!("../starter/config.toml")),
        ("specs/mine.toml", include_str!("../starter/mine.toml")),
        ("Cargo.toml", &manifest),
        ("build.rs", include_str!("../starter/build.rs")),
        ("src/main.rs", include_str!("../starter/main.rs")),
        (".gitignore", "/target\n"),
        ("schemas/spec.json", &FileKind::Spec.schema()),
        ("schemas/config.json", &FileKind::Config.schema()),
    ];
    let files = files.map(|(name, text)| (folder.join(name), text));
    let taken =
        Vec::from_iter(files.iter().filter(|it| it.0.symlink_metadata().is_ok()).map(|it| it.0.display().to_string()));
    ensure!(
        taken.is_empty(),
        "nothing was written, because there already is {}: choose another folder",
        taken.join(", ")
    );
    write_together(files)?;
    writeln!(out, "wrote a project to {}. Its builtins are in specs/mine.toml. There, try:", folder.display())?;
    Ok(writeln!(
        out,
        "    lanesmith verify\n    lanesmith eval 'softsign(0.5f)'\n    lanesmith generate\n    cargo run"
    )?)
}
