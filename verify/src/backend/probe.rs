//! Checks what a reference cannot say, with kernels whose result is wrong if the builtin is.

use crate::subject::Subject;
use lanesmith::emit::clc::prototype;
use lanesmith::overload::Overload;
use lanesmith::types::Scalar;
use std::collections::BTreeMap;

const PROBES: [(&str, &str); 7] = [
    ("address_space", include_str!("../../probes/address_space.cl")),
    ("atomic", include_str!("../../probes/atomic.cl")),
    ("barrier", include_str!("../../probes/barrier.cl")),
    ("clock", include_str!("../../probes/clock.cl")),
    ("float_atomic", include_str!("../../probes/float_atomic.cl")),
    ("get_fence", include_str!("../../probes/get_fence.cl")),
    ("lock", include_str!("../../probes/lock.cl")),
];

/// The sizes that probes/common.h states.
pub const GROUPS: u32 = 300;
pub const GROUP: [u32; 3] = [16, 8, 4];
pub const WORK_ITEMS: usize = 300 * 16 * 8 * 4;

/// The text of the probe that a subject names, if it names one.
pub fn template(subject: &Subject) -> lanesmith::Result<Option<&'static str>> {
    let Some(name) = &subject.entry.contract.probe else { return Ok(None) };
    let unknown = || {
        name.span
            .error(format!("there is no probe `{}`", name.text))
            .help(format!("there are: {}", PROBES.map(|it| it.0).join(", ")))
    };
    PROBES.iter().find(|it| it.0 == name.text).map(|it| Some(it.1)).ok_or_else(unknown)
}

/// The kernel of this name, between the macros that probes/common.h describes.
pub fn source(name: &str, template: &str, subject: &Subject, overload: &Overload) -> String {
    let ty = subject.instance.bindings.ty().unwrap_or(Scalar::U32);
    let named = [
        ("NAME", name.into()),
        ("BUILTIN", overload.name.clone()),
        ("ARITY", overload.params.len().to_string()),
        ("T", ty.opencl().into()),
        ("BITS", format!("u{}", ty.signed().opencl())),
        ("RESULT_BITS", overload.result.map_or(0, |ty| 8 * ty.bytes()).to_string()),
    ];
    let params = overload.params.iter().zip(&overload.declarators).enumerate();
    let params = params.map(|(at, (&ty, declarator))| (format!("P{at}"), declarator.opencl(ty)));
    let spaces =
        overload.params.iter().zip(["", "second_"]).filter_map(|(ty, nth)| Some(format!("{nth}{}", ty.pointer?.space)));
    let words = overload.name.split('_').map(String::from).chain(spaces).map(|word| (format!("IS_{word}"), "1".into()));
    let macros: BTreeMap<String, String> =
        named.into_iter().map(|(name, text)| (name.into(), text)).chain(params).chain(words).collect();
    let defined: String = macros.iter().map(|(name, text)| format!("#define {name} {text}\n")).collect();
    let undefined: String = macros.keys().map(|name| format!("#undef {name}\n")).collect();
    format!("{}\n{defined}{template}{undefined}", prototype(overload))
}
