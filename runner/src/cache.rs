//! Keeps results from run to run, in `$LANESMITH_CACHE` or else in the user's cache folder.
//!
//! It only saves time: a damaged entry counts as absent, and one that cannot be written is dropped.

use crate::{checksum, write_atomically};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    value: T,
}

/// A short name for these pieces, in this order.
pub fn digest(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for piece in pieces {
        hasher.update(&piece.as_ref().len().to_le_bytes()).update(piece.as_ref());
    }
    hasher.finalize().to_hex()[..32].into()
}

pub(crate) fn root() -> Option<PathBuf> {
    let named = std::env::var_os("LANESMITH_CACHE").map(PathBuf::from);
    std::path::absolute(named.or_else(|| Some(dirs::cache_dir()?.join("lanesmith")))?).ok()
}

/// Where the entries of one kind with this digest go. Short folders are quick to search.
pub(crate) fn folder(kind: &str, digest: &str) -> Option<PathBuf> {
    Some(root()?.join(kind).join(&digest[..2]))
}

fn path(kind: &str, key: &str) -> Option<PathBuf> {
    let digest = digest([key]);
    Some(folder(kind, &digest)?.join(digest + ".json"))
}

/// What was last [`put`] under this key. `kind` is a folder of the cache, and the key is any text that holds all
/// that the value depends on.
pub fn get<T: DeserializeOwned>(kind: &str, key: &str) -> Option<T> {
    let text = std::fs::read_to_string(path(kind, key)?).ok().filter(|it| checksum::is_intact(it) == Some(true))?;
    serde_json::from_str(&text).ok().map(|Entry { value }| value)
}

/// Keeps a value as JSON.
pub fn put(kind: &str, key: &str, value: &impl Serialize) {
    if let (Some(path), Ok(text)) = (path(kind, key), checksum::json(&Entry { value })) {
        _ = write_atomically(&path, text.as_bytes());
    }
}
