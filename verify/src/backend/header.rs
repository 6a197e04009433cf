//! Writes the C or the CUDA that calls the header's functions on columns of cases, with the buffers of [`super::caller`].

use lanesmith::emit::c::Prototype;
use lanesmith::types::Scalar;

/// The text of a function, or of a kernel, with this name. It calls `callee`.
pub fn caller(name: &str, prototype: &Prototype, callee: &str, is_kernel: bool) -> String {
    let inputs = prototype.inputs.len();
    let columns = Vec::from_iter(prototype.inputs.iter().map(|it| it.1).chain(prototype.results.iter().copied()));
    let held = |at: usize| if columns[at] == Scalar::Bool { Scalar::U8 } else { columns[at] }.c();
    let cell = |at: usize| format!("(({} *)c{at})[i]", held(at));
    let args = (0..inputs).map(cell).chain(prototype.stored().map(|(at, _)| format!("&r{at}")));
    let start = if prototype.returned().is_some() { "r0 = " } else { "" };
    let results = prototype.results.iter().enumerate();
    let call = format!(
        "{}{start}{callee}({});\n{}",
        String::from_iter(results.clone().map(|(at, ty)| format!("{} r{at};\n", ty.c()))),
        Vec::from_iter(args).join(", "),
        String::from_iter(results.map(|(at, _)| format!("{} = ({})r{at};\n", cell(inputs + at), held(inputs + at)))),
    );
    if is_kernel {
        let buffers = String::from_iter((0..=columns.len()).map(|at| format!("void *c{at}, ")));
        return format!(
            "extern \"C\" __global__ void {name}({buffers}unsigned long long cases) {{
unsigned long long i = blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x;\nif (i < cases) {{\n{call}}}\n}}\n"
        );
    }
    let buffers = String::from_iter((0..columns.len()).map(|at| format!("void *c{at} = buffers[{at}];\n")));
    format!(
        "void {name}(void *const *buffers, unsigned long long cases) {{
{buffers}for (unsigned long long i = 0; i < cases; ++i) {{\n{call}}}\n}}\n"
    )
}
