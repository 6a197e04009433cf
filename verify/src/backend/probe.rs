//! Checks the builtins that only a GPU has, with kernels whose result is wrong if the builtin is.

use super::caller;
use crate::subject::Subject;
use anyhow::{Context, Result};
use lanesmith::overload::overloads;
use lanesmith::target::Variant;
use lanesmith_runner::cuda::{Launch, Program};

const PROBES: [(&str, &str); 3] = [
    ("get_local_id", include_str!("../../probes/get_local_id.cl")),
    ("barrier", include_str!("../../probes/barrier.cl")),
    ("clock_read_device", include_str!("../../probes/clock_read_device.cl")),
];

/// The sizes that probes/common.h states.
const LAUNCH: Launch = Launch { groups: (300, 1, 1), group: (16, 8, 4) };
pub const WORK_ITEMS: usize = 300 * 16 * 8 * 4;

pub const COMMON: &str = include_str!("../../probes/common.h");

pub fn source(subject: &Subject, variant: Variant) -> Result<String> {
    let name = &subject.entry.key.text;
    let (_, kernel) =
        PROBES.iter().find(|(known, _)| known == name).with_context(|| format!("no kernel checks `{name}`"))?;
    Ok(overloads(subject.entry, subject.instance, variant).iter().map(caller::prototype).collect::<String>() + kernel)
}

/// How many work-items saw something wrong.
pub fn run(subject: &Subject, program: &Program) -> Result<usize> {
    let mut buffers = [vec![0; WORK_ITEMS], vec![0; WORK_ITEMS]];
    // SAFETY: each probe takes a word of scratch and a word of verdict for each work-item.
    unsafe { program.launch(&format!("probe_{}", subject.entry.key.text), LAUNCH, &mut buffers, 1, WORK_ITEMS) }?;
    Ok(buffers[1].iter().filter(|&&verdict| verdict != 1).count())
}
