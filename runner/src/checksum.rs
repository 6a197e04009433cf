//! A checksum inside a file, which tells one that lanesmith wrote from one that was edited or is somebody else's.

use anyhow::{Context, Result, ensure};
use std::path::Path;

const LABEL: &str = "lanesmith-checksum:";
const DIGITS: usize = 16;

/// An editor or a checkout may add a byte-order mark or CRLF, which is no edit.
pub fn of(bytes: &[u8]) -> String {
    let hash = match str::from_utf8(bytes) {
        Ok(text) => blake3::hash(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").as_bytes()),
        Err(_) => blake3::hash(bytes),
    };
    hash.to_hex()[..DIGITS].into()
}

/// `before` and `after` with the checksum of both between them.
pub fn between(before: &str, after: &str) -> String {
    format!("{before}{LABEL}{}{after}", of([before, after].concat().as_bytes()))
}

/// The JSON of an object, whose last field is the checksum.
pub fn json(object: &impl serde::Serialize) -> Result<String> {
    let text = serde_json::to_string(object)?;
    Ok(between(
        &format!("{},\"seal\":\"", text.strip_suffix('}').context("only an object can hold a checksum")?),
        "\"}",
    ))
}

/// `None` if it has no checksum.
pub fn is_intact(text: &str) -> Option<bool> {
    let (before, rest) = text.rsplit_once(LABEL)?;
    Some(rest.split_at_checked(DIGITS).is_some_and(|(known, after)| known == of([before, after].concat().as_bytes())))
}

/// Refuses a file whose contents would be lost. `is_ours` knows a text of the right kind, with or without a checksum.
pub fn check_replaceable(path: &Path, is_ours: impl FnOnce(&str) -> bool) -> Result<()> {
    if !path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
        return Ok(());
    }
    let (name, cure) = (path.display(), "so it is left alone: move it, or choose another name");
    let text =
        String::from_utf8_lossy(&std::fs::read(path).with_context(|| format!("cannot read {name}"))?).into_owned();
    ensure!(is_intact(&text) != Some(false), "{name} was edited after lanesmith wrote it, {cure}");
    ensure!(is_ours(&text), "{name} was not written by lanesmith as such a file, {cure}");
    Ok(())
}
