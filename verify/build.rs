//! Gives a build in the workspace a fingerprint of all code that has a part in a verdict. The specs and the targets are
//! left out, so that editing one keeps the cached verdicts on what it does not change.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const CODE: [&str; 7] =
    ["src", "probes", "../oracle/src", "../runner/src", "../generator/src", "../generator/templates", "../Cargo.lock"];

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| (path, bytes).hash(hasher));
    }
    let inside = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<BTreeSet<_>>>()?;
    inside.iter().try_for_each(|path| hash(path, hasher))
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // A published package does not have the other crates beside it.
    if CODE.iter().all(|path| Path::new(path).exists()) {
        let mut hasher = DefaultHasher::new();
        for path in CODE {
            println!("cargo::rerun-if-changed={path}");
            hash(Path::new(path), &mut hasher)?;
        }
        println!("cargo::rustc-env=VERIFIER_FINGERPRINT={:016x}", hasher.finish());
    }
    Ok(())
}
