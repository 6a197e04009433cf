//! The machine code has the instructions that it should, from either language.

use crate::{PROJECT, find_overload, in_checkout, rows};
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Recipe, Store};
use rayon::prelude::*;

/// How the names of x86's instructions on one lane start.
const ON_ONE_LANE: &str = "vpextr vpinsr vextractps vinsertps vucomis vcvtsi2 vcvttss2 vcvttsd2 lzcnt imul mulx";

/// The instructions of one overload, and of all that it calls.
fn assembly(target: &str, builtin: &str, types: &str, from: Language) -> String {
    let variant = PROJECT.variant(target).unwrap();
    let (id, overload) = find_overload(variant, builtin, types);
    let library = PROJECT.library(&[id], variant, Some(from), &[Tier::Precise]).unwrap();
    let recipe =
        Recipe::optimised(&library, from, &|_, other| other.symbol(variant) == overload.symbol(variant)).unwrap();
    let text = std::fs::read_to_string(Store::Cache.get(&recipe.assembly(variant)).unwrap()).unwrap();
    let is_instruction = |line: &&str| line.starts_with('\t') && !line.trim_start().starts_with(['.', ';', '#', '/']);
    text.lines().filter(is_instruction).map(|line| line.replace('\t', " ") + "\n").collect()
}

#[test]
fn slow_the_instruction_is_used_where_a_target_has_one() {
    let tables = std::fs::read_dir(in_checkout("verify/tests/data"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let rows: Vec<_> = tables.filter(|name| name.ends_with("_instructions.tsv")).flat_map(|name| rows(&name)).collect();
    assert!(rows.len() > 50);
    let lacking = |row: &Vec<String>| {
        [Language::Llvm, Language::Clc].into_iter().find_map(|from| {
            let text = assembly(&row[0], &row[1], &row[2], from);
            (!text.contains(&row[3])).then(|| format!("{row:?} from {from}:\n{text}"))
        })
    };
    let failures: Vec<_> = rows.par_iter().filter_map(lacking).collect();
    assert!(failures.is_empty(), "{}", failures.concat());
}

#[test]
fn vectors_are_not_taken_apart_into_lanes() {
    let overloads = ["logb", "ilogb", "frexp"]
        .into_iter()
        .flat_map(|name| ["half8", "float8", "double4"].map(|types| (name, types)));
    let others = [
        ("exp", "float8"),
        ("log", "double4"),
        ("clz", "long4"),
        ("mul_hi", "ulong4,ulong4"),
        ("mad_sat", "int8,int8,int8"),
        ("convert_uchar8_sat", "float8"),
    ];
    Vec::from_iter(overloads.chain(others)).par_iter().for_each(|(builtin, types)| {
        for from in [Language::Llvm, Language::Clc] {
            let text = assembly("x86-simd:avx2", builtin, types, from);
            let is_scalar = |name: &&str| ON_ONE_LANE.split(' ').any(|it| name.starts_with(it));
            assert_eq!(text.split_whitespace().find(is_scalar), None, "{builtin}({types}) from {from}:\n{text}");
        }
    });
}
