//! Tells whether two libraries have the same code for a builtin, so that it need not be searched or interpreted twice.

use crate::record::digest::{body, of_functions, on_newer_chips};
use lanesmith::ir::{Body, Form, Program};

/// For each function, a hash of what it computes. With `spelt`, the spellings of its instructions count too.
pub fn hashes(program: &Program, spelt: bool) -> Vec<u64> {
    of_functions(program, |function, callees| {
        // The simulator heeds an instruction's error, and whether it is told of its members.
        let is_opaque = matches!(function.body, Body::Opaque);
        let is_spelt = |form: &&Form| spelt || is_opaque && form.spelling.contains("members");
        let spellings = Vec::from_iter(function.forms.iter().filter(is_spelt).map(|form| &form.spelling));
        let ulps = Vec::from_iter(function.forms.iter().filter_map(|form| form.ulp));
        // The body of an instruction is not code whose arms could be reached.
        let head =
            (&function.params, &function.results, function.code().is_some(), is_opaque.then_some(&function.name));
        let choices = if spelt { on_newer_chips(function, callees) } else { String::new() };
        format!("{head:?} {:?} {ulps:?} {spellings:?} {}{choices}", function.stage, body(function, callees))
    })
}
