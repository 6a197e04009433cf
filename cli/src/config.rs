//! Finds the `lanesmith.toml` that is in force.

use anyhow::{Result, ensure};
use lanesmith::Config;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The nearest, here or above. It can name a command to run, so one that another user owns is not read.
pub fn find() -> Result<Option<PathBuf>> {
    let here = std::env::current_dir().unwrap_or_default();
    let up = |steps| PathBuf::from_iter(std::iter::repeat_n("..", steps)).join(Config::FILE);
    let Some(path) = (0..here.ancestors().count()).map(up).find(|path| path.is_file()) else { return Ok(None) };
    let (name, is_here) = (path.display(), path == up(0));
    if !is_own(&path)? {
        let objection =
            format!("{name} belongs to another user, so it is not read: if you trust it, pass --config {name}");
        // One above may be a stranger's, but one that is here is this project's.
        ensure!(!is_here, "{objection}, and otherwise --no-config");
        eprintln!("warning: {objection}");
        return Ok(None);
    } else if !is_here {
        eprintln!("using {name}");
    }
    Ok(Some(path))
}

/// Whether this user owns a file, and the link to it if there is one. As in git, root also trusts whoever ran `sudo`.
fn is_own(path: &Path) -> Result<bool> {
    let user = rustix::process::geteuid();
    let invoker = std::env::var("SUDO_UID").ok().and_then(|it| it.parse().ok()).filter(|_| user.is_root());
    Ok([path.symlink_metadata()?, path.metadata()?]
        .iter()
        .all(|it| it.uid() == user.as_raw() || Some(it.uid()) == invoker))
}
