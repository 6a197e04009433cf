//! Writes the programs that call builtins on columns of cases.
//!
//! A caller takes a buffer for each input, then one for each result, then scratch memory, and the number of cases.

use crate::subject::{Subject, elements};
use lanesmith::emit::clc::type_name;
use lanesmith::overload::Overload;
use lanesmith::target::Device;
use lanesmith::types::{Scalar, Space, Type, WIDTHS};
use strum::VariantArray;

/// Work-items in a group on a GPU.
pub const GROUP: u32 = 64;
/// Scratch bytes for each case.
pub const SCRATCH: usize = 128;

/// Sets x86's flush-to-zero and denormals-are-zero bits. Only C ever runs with them: Rust must not.
const FLUSH_ON_HOST: &str = "uint mode = __builtin_ia32_stmxcsr(); __builtin_ia32_ldmxcsr(mode | 1 << 15 | 1 << 6);\n";

/// The types of OpenCL C. A caller declares the builtins itself, so users' own are called like any other.
pub fn prelude() -> String {
    let mut text =
        String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    for name in ["char", "short", "int", "long"] {
        text += &format!("typedef unsigned {name} u{name};\n");
    }
    for name in Scalar::VARIANTS[1..].iter().map(|ty| ty.opencl()) {
        text.extend(
            WIDTHS[1..]
                .iter()
                .map(|width| format!("typedef {name} {name}{width} __attribute__((ext_vector_type({width})));\n")),
        );
    }
    text
}

pub fn prototype(overload: &Overload) -> String {
    let params: Vec<_> = overload.params.iter().map(|&ty| type_name(ty)).collect();
    let result = overload.result.map_or("void".into(), type_name);
    format!(
        "__attribute__((overloadable)) {result} {}({});\n",
        overload.name,
        if params.is_empty() { "void".into() } else { params.join(", ") }
    )
}

/// A GPU cannot point into another address space by a cast, as this processor can.
pub fn is_callable(subject: &Subject, overload: &Overload, device: Device) -> bool {
    device == Device::Host
        || overload
            .params
            .iter()
            .take(subject.inputs().len())
            .filter_map(|ty| ty.pointer)
            .all(|pointer| pointer.space == Space::Global)
}

/// The element types of the result buffers. OpenCL returns a `bool` as an integer.
pub fn result_types(subject: &Subject, overload: Option<&Overload>) -> Vec<Type> {
    let mut types = subject.instance.results.clone();
    if let Some(result) = overload.and_then(|overload| overload.result) {
        types[0].scalar = result.scalar;
    }
    types
}

pub fn opencl(name: &str, subject: &Subject, overload: &Overload, device: Device, flush: bool) -> String {
    let (inputs, width) = (subject.inputs().len(), overload.width as usize);
    let columns: Vec<_> = subject.inputs().iter().copied().chain(result_types(subject, Some(overload))).collect();
    // With an argument that stays scalar, a call is made for each case, and only that case's lane is kept.
    let by_lane = overload.has_scalars();
    let first = if by_lane { format!("(i - i % {width})") } else { "i".into() };
    let place = |at: usize, case: &str| {
        format!("(global {} *)c{at} + {case} * {}", columns[at].scalar.opencl(), elements(columns[at]))
    };

    let mut body = String::new();
    for (at, &ty) in overload.params.iter().enumerate() {
        let (own, value) = (type_name(ty), Type { pointer: None, ..ty });
        body += &match (ty.pointer.map(|pointer| pointer.space), device) {
            (None, _) if ty.lanes == 1 => format!("{own} a{at} = *({});\n", place(at, "i")),
            (None, _) => format!(
                "{own} a{at}; __builtin_memcpy(&a{at}, {}, {});\n",
                place(at, &first),
                ty.scalar.bytes() * ty.lanes as usize
            ),
            _ if at < inputs => format!("{own} a{at} = ({own})(ulong)({});\n", place(at, "i")),
            (Some(Space::Global), Device::Cuda) => {
                format!("{own} a{at} = ({own})(c{} + i * {SCRATCH});\n", columns.len())
            }
            (Some(Space::Local), Device::Cuda) => format!("{own} a{at} = shared{at} + __nvvm_read_ptx_sreg_tid_x();\n"),
            _ => format!("{} out{at}; {own} a{at} = ({own})(ulong)&out{at};\n", type_name(value)),
        };
    }
    let call = format!(
        "{}({})",
        overload.name,
        (0..overload.params.len()).map(|at| format!("a{at}")).collect::<Vec<_>>().join(", ")
    );
    let results = overload.result.map(|ty| (ty, call.clone())).into_iter();
    let results = results.chain(
        overload
            .params
            .iter()
            .enumerate()
            .skip(inputs)
            .map(|(at, &ty)| (Type { pointer: None, ..ty }, format!("*a{at}"))),
    );
    for (index, (ty, value)) in results.enumerate() {
        body += &format!("{} r{index} = {value};\n", type_name(ty));
        body += &match place(inputs + index, "i") {
            place if by_lane => format!("*({place}) = r{index}[i % {width}];\n"),
            place => format!("__builtin_memcpy({place}, &r{index}, {});\n", ty.scalar.bytes() * ty.lanes as usize),
        };
    }
    if overload.result.is_none() {
        body += &format!("{call};\n");
    }

    let (step, buffers) = (cases_per_call(overload), 0..=columns.len());
    let start = match device {
        Device::Host => {
            let buffers: String = buffers
                .map(|at| format!("global char *c{at} = (global char *)buffers[{at}]; (void)c{at};\n"))
                .collect();
            let mode = if flush { FLUSH_ON_HOST } else { "" };
            format!(
                "void {name}(global const ulong *buffers, ulong cases) {{\n{buffers}{mode}#pragma nounroll\nfor (ulong i = 0; i < cases; i += {step}) {{"
            )
        }
        Device::Cuda => {
            let buffers: String = buffers.map(|at| format!("global char *c{at}, ")).collect();
            let is_shared = |(at, ty): &(usize, &Type)| {
                *at >= inputs && ty.pointer.is_some_and(|pointer| pointer.space == Space::Local)
            };
            let shared =
                overload.params.iter().enumerate().filter(is_shared).map(|(at, &ty)| {
                    format!("local {} shared{at}[{GROUP}];\n", type_name(Type { pointer: None, ..ty }))
                });
            let thread = format!("(ulong)__nvvm_read_ptx_sreg_ctaid_x() * {GROUP} + __nvvm_read_ptx_sreg_tid_x()");
            format!(
                "kernel void {name}({buffers}ulong cases) {{\n{}ulong i = ({thread}) * {step};\nif (i < cases) {{",
                String::from_iter(shared)
            )
        }
    };
    let end = if flush && device == Device::Host { "__builtin_ia32_ldmxcsr(mode);\n" } else { "" };
    format!("{}{start}\n{body}}}\n{end}}}\n", prototype(overload))
}

pub fn cases_per_call(overload: &Overload) -> usize {
    if overload.has_scalars() { 1 } else { overload.width as usize }
}
