//! Gives each function that is emitted a name of its own. Names are made of words that users choose, so two can meet.

use crate::base::Language;
use crate::ir::{Library, Role};
use std::collections::HashSet;

pub fn run(library: &mut Library) {
    let (mut full_names, mut overloads) = (HashSet::new(), HashSet::new());
    let in_blocks = library.blocks.values().map(|it| it.function);
    for id in library.program.reachable(library.exports.iter().map(|export| export.function).chain(in_blocks)) {
        let function = &mut library.program.functions[id.0];
        // An emulation goes by the name of its operation, so that its callers read the same on all targets.
        if let Some(op) = function.emulates.filter(|_| library.language.is_some_and(Language::is_for_kernels)) {
            (function.name, function.role) = (op.to_string(), Role::Operation);
        }
        let is_operation = function.role == Role::Operation;
        let params: Vec<_> = function.params.iter().map(|(_, ty)| *ty).collect();
        while !(full_names.insert((is_operation, function.full_name()))
            && overloads.insert((is_operation, function.name.clone(), params.clone())))
        {
            function.name += "_b";
        }
    }
}
