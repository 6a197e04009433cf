//! The generated crate under a profile that optimises it and not its user.

use crate::Sandbox;
use std::process::Command;

const USER: &str = r#"
fn main() {
    let mut y = [0.0; 19];
    lanesmith_simd::precise::tgamma(&[5.0f64; 19], &mut y);
    lanesmith_simd::precise::in_place::exp(&mut y);
    println!("{} {}", y[18].ln().round(), lanesmith_simd::precise::scalar::exp(0.0f32));
}
"#;

/// A function that is left in the program is one that was not inlined.
#[test]
fn an_optimised_crate_leaves_no_operation_to_a_debug_build() {
    let sandbox = Sandbox::with("user.rs", USER);
    sandbox.run(0, "generate --emit rust --only exp,tgamma --tier precise");
    let dev = "--edition 2024 -g -C debug-assertions -C incremental=incremental -C symbol-mangling-version=v0";
    let library =
        "--crate-type lib --crate-name lanesmith_simd --cfg 'feature=\"std\"' -A warnings output/rust/src/lib.rs";
    sandbox.tool(Command::new("rustc"), &format!("{dev} -C opt-level=3 {library}"));
    sandbox.tool(Command::new("rustc"), &format!("{dev} --extern lanesmith_simd=liblanesmith_simd.rlib user.rs"));
    assert_eq!(sandbox.tool(Command::new(sandbox.path("user")), ""), "24 1\n");

    let symbols = sandbox.llvm("llvm-nm", "--demangle user");
    let is_operation =
        |line: &&str| line.contains("x86::avx") || line.contains("Operations") && !line.contains("_without_features");
    // The loops for older processors, and the portable ones that x86-64 never picks, are the user's to compile.
    let is_rare = |line: &str| ["::sse2::", "::sse4::", "::portable::"].iter().any(|module| line.contains(module));
    assert_eq!(Vec::from_iter(symbols.lines().filter(is_operation).filter(|line| !is_rare(line))), [""; 0]);
    let undefined = sandbox.llvm("llvm-nm", "--demangle --quiet liblanesmith_simd.rlib");
    assert!(!undefined.contains("nonoverlapping"), "a check of a copy keeps the vectors in memory");
}
