//! Lists calls of the functions of `lanesmith-simd`, from the lines that define them.

use std::{env, fs, path::Path};

/// `exp_f32(x: f32) -> (out: f32) = exp_f32::<Fill32>, exp;`
struct Row<'a> {
    name: &'a str,
    inputs: &'a str,
    outputs: &'a str,
    generic_name: Option<&'a str>,
}

fn row(line: &str) -> Option<Row<'_>> {
    let (signature, source) = line.trim().split_once(" = ").filter(|_| !line.contains('"'))?;
    let (name, (inputs, outputs)) =
        signature.split_once('(').and_then(|(name, it)| Some((name, it.split_once(" -> ")?)))?;
    let generic_name = source.split_once(", ").and_then(|it| it.1.split(['<', ';']).next());
    Some(Row { name, inputs, outputs, generic_name })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let has_simd128 = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("simd128"));
    let instruction_sets = match &*env::var("CARGO_CFG_TARGET_ARCH")? {
        "x86_64" => &["avx512", "avx2", "sse4", "sse2"][..],
        "aarch64" => &["neon"],
        "wasm32" if has_simd128 => &["simd128"],
        _ => &[],
    };
    let (mut calls, mut comparisons) = (String::new(), String::new());
    for tier in ["precise", "fast", "rounded"] {
        let path = format!("../../output/rust/src/builtins/{tier}.rs");
        println!("cargo::rerun-if-changed={path}");
        for Row { name, inputs, outputs, generic_name } in fs::read_to_string(path)?.lines().filter_map(row) {
            let [reads, writes] = [inputs, outputs].map(|it| it.matches(':').count());
            // SSE4 has the kernels of SSE2, and the crate that calls a loop of either compiles it, which takes time.
            let is_called = |isa: &&&str| **isa != "sse4" && (**isa != "sse2" || !name.starts_with("convert"));
            for isa in instruction_sets.iter().chain(&["portable"]).filter(is_called) {
                let call = format!(
                    "{isa}::{tier}::{name}({}{})",
                    "&values(), ".repeat(reads),
                    "&mut values(), ".repeat(writes)
                );
                calls += &format!("({call:?}, {isa}::is_available, || unsafe {{ {call} }}),\n");
            }
            if let Some(function) = generic_name.filter(|it| tier == "precise" && !it.starts_with("convert")) {
                comparisons += &format!("|| compare!({function}({inputs} -> {outputs}),\n");
            }
        }
    }
    let write = |file, items| {
        fs::write(Path::new(&env::var("OUT_DIR").unwrap_or_default()).join(file), format!("&[\n{items}]"))
    };
    Ok(write("calls.rs", calls).and_then(|()| write("comparisons.rs", comparisons))?)
}
