//! Has LLVM's optimiser compute calls on constants. It knows what some of a GPU's own intrinsics give, so this checks
//! rows that nothing here can execute.

use super::{Call, caller};
use crate::backend::foreign::Module;
use crate::inputs::search::Case;
use anyhow::Result;
use lanesmith::emit::clc::prototype;
use lanesmith::target::Variant;
use lanesmith::types::Scalar;
use lanesmith_runner::{Recipe, Store};
use regex::Regex;
use std::sync::LazyLock;

fn unsigned(ty: Scalar) -> &'static str {
    ["uchar", "ushort", "uint", "ulong"][ty.bytes().ilog2() as usize]
}

/// For a call of one scalar result: that result in each case for which LLVM finds one.
pub fn results(library: &Module, variant: Variant, call: &Call, cases: &[Case]) -> Result<Vec<Option<u64>>> {
    static RETURNED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"@case_(\d+)\(.*\n\s+ret i64 (-?\d+)\n").expect("the pattern is valid"));
    let mut results = vec![None; cases.len()];
    let Some((overload, result)) = call.overload.as_ref().and_then(|it| Some((it, it.result?))) else {
        return Ok(results);
    };
    let symbol = overload.symbol(variant);
    if library.closure([symbol.as_str()]).any(|(_, item)| item.text.contains(" asm ")) {
        return Ok(results);
    }
    let function = |(number, case): (usize, &Case)| {
        let types = overload.params.iter().map(|ty| ty.scalar);
        let args = types
            .zip(case)
            .map(|(ty, bits)| format!("__builtin_astype(({}){bits:#x}UL, {})", unsigned(ty), ty.opencl()));
        let call = format!("{}({})", overload.name, Vec::from_iter(args).join(", "));
        format!("ulong case_{number}(void) {{ return __builtin_astype({call}, {}); }}\n", unsigned(result.scalar))
    };
    let functions = String::from_iter(cases.iter().enumerate().map(function));
    let text = format!("{}{}\n{functions}", caller::prelude(), prototype(overload));
    let folded = Store::Cache.get(&Recipe::folded(library.extract([symbol.as_str()]), variant, text))?;
    for (_, [number, bits]) in RETURNED.captures_iter(&std::fs::read_to_string(folded)?).map(|found| found.extract()) {
        results[number.parse::<usize>()?] = Some(bits.parse::<i64>()?.cast_unsigned());
    }
    Ok(results)
}
