//! Lists a call of every slice function of `lanesmith-simd`, from the lines that define them.

use std::{env, fs, path::Path};

/// `exp_f32(x: f32) -> (out: f32) = …` as a call on one slice for each of its types.
fn call(line: &str) -> Option<String> {
    let (name, rest) = line.trim().split_once(" = ")?.0.split_once('(')?;
    let (inputs, outputs) = rest.split_once(" -> ")?;
    let args =
        ["&values(), ".repeat(inputs.matches(':').count()), "&mut values(), ".repeat(outputs.matches(':').count())];
    Some(format!("{name}({})", args.concat()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut calls = String::new();
    let instruction_sets = if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" { &["avx512", "avx2"][..] } else { &[] };
    for isa in instruction_sets.iter().chain(&["portable"]) {
        for tier in ["precise", "fast", "rounded"] {
            let path = format!("../../output/rust/src/builtins/{tier}.rs");
            println!("cargo::rerun-if-changed={path}");
            for call in fs::read_to_string(path)?.lines().filter(|line| !line.contains('"')).filter_map(call) {
                let name = format!("{isa}::{tier}::{call}");
                calls += &format!("({name:?}, {isa}::is_available, || unsafe {{ {name} }}),\n");
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("calls.rs"), format!("&[\n{calls}]"))?)
}
