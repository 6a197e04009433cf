//! The JSON Schemas take the standard files, and have just the keys that the loaders have.

use crate::{Sandbox, checkout, contents};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn schema(kind: &str) -> Value {
    serde_json::from_str(&Sandbox::new().run(0, &format!("schema {kind}"))).unwrap()
}

fn complaint(kind: &str, text: &str) -> Option<String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", schema(kind)).unwrap();
    let index = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(&toml::from_str(text).unwrap(), index).err().map(|error| format!("{error:#}"))
}

fn toml_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    contents(folder).into_keys().filter(|path| path.extension().is_some_and(|it| it == "toml"))
}

#[test]
fn the_standard_files_are_valid_and_a_mistake_is_not() {
    let specs = ["specs", "examples/activation/specs"].into_iter().flat_map(|it| toml_files(&checkout().join(it)));
    let targets = toml_files(&checkout().join("targets"));
    let files = specs
        .map(|path| ("spec", path))
        .chain(targets.map(|path| (if path.ends_with("target.toml") { "target" } else { "rows" }, path)));
    for (kind, path) in files.chain([("config", checkout().join("cli/starter/config.toml"))]) {
        assert_eq!(complaint(kind, &std::fs::read_to_string(&path).unwrap()), None, "{}", path.display());
    }
    assert!(complaint("spec", "[builtin.f]\nsignature = \"()\"\ntypes = [\"flaot\"]").is_some());
}

/// A loader that meets an unknown key lists the known ones.
#[test]
fn the_schemas_have_the_loaders_keys() {
    for (kind, definition, table) in [
        ("spec", "", ""),
        ("spec", "EntryTable", "[builtin.f]"),
        ("spec", "KernelTable", "[kernel.f]"),
        ("spec", "OverrideTable", "[[override.f]]"),
        ("target", "", ""),
        ("target", "Installed", "[[install]]"),
        ("target", "LinkTimeTest", "[link_time]"),
        ("target", "Abi", "[abi]"),
        ("target", "Coercion", "[[abi.coerce]]"),
        ("target", "VectorClass", "[abi.vector.b]"),
        ("target", "AddressSpace", "[spaces.local]"),
        ("target", "VariantTable", "[variant.v]"),
        ("target", "RustIsa", "[variant.v.rust]"),
        ("target", "Runner", "[runner]"),
        ("target", "OpenCl", "[opencl]"),
        ("target", "Fence", "[fence]"),
        ("rows", "", ""),
        ("rows", "RowTable", "[[op.clz]]"),
        ("config", "", ""),
    ] {
        let sandbox =
            Sandbox::with("chip/target.toml", std::fs::read(checkout().join("targets/generic/target.toml")).unwrap());
        let (file, option) = match kind {
            "spec" => ("mine.toml", "--spec mine.toml"),
            "target" => ("chip/target.toml", "--target-dir chip"),
            "rows" => ("chip/rows.toml", "--target-dir chip"),
            _ => ("lanesmith.toml", ""),
        };
        let triple = if kind == "target" { "triple = 'any'\n" } else { "" };
        let text =
            sandbox.write(file, format!("{triple}{table}\nzzzzzzzzzzzz = 1\n")).run(2, &format!("list {option}"));
        let known = BTreeSet::from_iter(text.split_once("help: expected").unwrap().1.split('`').skip(1).step_by(2));
        let whole = schema(kind);
        let described = if definition.is_empty() { &whole } else { &whole["definitions"][definition] };
        assert_eq!(
            known,
            described["properties"].as_object().unwrap().keys().map(String::as_str).collect(),
            "{kind} {table}"
        );
    }
}
