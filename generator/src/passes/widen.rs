//! Takes functions of one lane to the widths of vectors.

use crate::base::Language;
use crate::ir::{Form, Function, FunctionId, Library};
use crate::model::DOUBLES;
use crate::syntax::Inlining;
use std::collections::BTreeSet;
use std::ops::Range;

/// On a target with this capability, each call that gives a vector has its own room on a stack of 64 KiB.
const SMALL_STACK: &str = "small_stack";

/// Where each lane is a thread, a vector goes lane by lane through anything that branches. Without doubles, each
/// operation on one is a call, so where the stack is small a vector goes lane by lane through anything that makes calls.
pub fn run(library: &mut Library) {
    let (variant, program) = (library.variant, &mut library.program);
    let spares_stack =
        variant.has(SMALL_STACK) && !variant.has(DOUBLES) && library.language.is_some_and(Language::is_for_kernels);
    for id in (0..program.functions.len()).map(FunctionId) {
        let Function { traits, forms, .. } = &program[id];
        let stays_a_call = |callee: &Function| callee.inlining == Inlining::Never || callee.goes_by_lane;
        let makes_calls = || forms.is_empty() && program.calls(id).iter().any(|it| stays_a_call(&program[it.0]));
        program.functions[id.0].goes_by_lane =
            !traits.whole && (variant.target.file.simt && traits.branches || spares_stack && makes_calls());
    }
}

/// The form of an instruction that serves `width` lanes, and the lanes of each use of it.
/// What is wider than the instruction is split; a range shorter than the form is to be padded.
pub fn split(forms: &[Form], width: u32) -> (&Form, Vec<Range<u32>>) {
    let form =
        forms.iter().find(|form| form.lanes.is_none_or(|lanes| lanes >= width)).unwrap_or(&forms[forms.len() - 1]);
    let lanes = form.lanes.unwrap_or(width);
    (form, (0..width).step_by(lanes as usize).map(|first| first..width.min(first + lanes)).collect())
}

/// The lane that fills each lane of an instruction. Padding repeats real lanes, so it starts no cold path.
/// It repeats them all, because LLVM 22 miscompiles the mask 0, 1, 0, 0, … of doubles into a broadcast.
pub fn padded(part: &Range<u32>, lanes: u32) -> Vec<u32> {
    part.clone().cycle().take(lanes as usize).collect()
}

/// Each function that these need, with each width that it is needed at.
pub fn at_widths(library: &Library, roots: impl IntoIterator<Item = (FunctionId, u32)>) -> BTreeSet<(FunctionId, u32)> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some((id, width)) = pending.pop() {
        if !found.insert((id, width)) {
            continue;
        } else if width > 1 && library.program[id].goes_by_lane {
            pending.push((id, 1));
        } else {
            pending.extend(library.program.calls(id).into_iter().map(|(callee, lanes)| (callee, lanes * width)));
        }
    }
    found
}
