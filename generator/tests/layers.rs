//! Each folder of the generator uses only those before it.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 8] = ["base", "syntax", "model", "ir", "check", "passes", "emit", "driver"];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("generator/src")
}

/// The path and the code of each file below a folder, without its comments.
fn files(folder: &Path) -> Vec<(PathBuf, String)> {
    let inside = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let code = |path: &Path| {
        let text = fs::read_to_string(path).unwrap();
        Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n")
    };
    inside.flat_map(|path| if path.is_dir() { files(&path) } else { vec![(path.clone(), code(&path))] }).collect()
}

fn names_after<'t>(code: &'t str, start: &str) -> impl Iterator<Item = &'t str> {
    code.split(start).skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

/// What the code of a layer takes from a later one, or from the root, which has them all. `depth` modules lie above it.
fn wrong_uses(layer: usize, depth: usize, code: &str, methods: &[&str]) -> Vec<String> {
    // The lines in strings are of the generated crate.
    let own = Vec::from_iter(code.lines().filter(|line| !line.contains('"') && !line.contains("quote!"))).join("\n");
    let to_root = format!("use {}", "super::".repeat(depth));
    let paths = names_after(&own, "crate::").chain(names_after(&own, &to_root));
    let later = paths.filter(|name| !LAYERS[..=layer].contains(name));
    let called =
        methods.iter().copied().filter(|name| LAYERS[layer] != "driver" && code.contains(&format!("project.{name}(")));
    later.chain(called).map(String::from).collect()
}

#[test]
fn no_folder_uses_a_later_one() {
    // The driver adds methods to `Project`, and a call of one needs no import.
    let driver = String::from_iter(files(&source().join("driver")).into_iter().map(|(_, code)| code));
    let methods = Vec::from_iter(names_after(&driver, " fn "));
    assert!(methods.contains(&"library"));
    for (layer, name) in LAYERS.iter().enumerate() {
        for (path, code) in files(&source().join(name)) {
            let depth = path.strip_prefix(source()).unwrap().iter().filter(|part| *part != "mod.rs").count();
            assert_eq!(wrong_uses(layer, depth, &code, &methods), [""; 0], "{}", path.display());
        }
    }
}

#[test]
fn each_way_to_reach_a_later_folder_is_seen() {
    for code in ["use crate::emit::File;", "use super::super::emit;", "use crate::{emit};", "project.library(chosen)"] {
        assert_eq!(wrong_uses(4, 2, code, &["library"]).len(), 1, "{code}");
    }
    assert_eq!(wrong_uses(4, 2, "use crate::ir::Op;\nuse super::body;", &["library"]), [""; 0]);
}

#[test]
fn the_root_has_only_the_folders_and_the_list_of_exports() {
    let mut found = Vec::from_iter(fs::read_dir(source()).unwrap().map(|it| it.unwrap().file_name()));
    found.retain(|name| !LAYERS.iter().any(|layer| name == layer));
    assert_eq!(found, ["lib.rs"]);
}
