//! Writes the C that calls a symbol of the vector function ABI on columns of cases, as a vectorised loop does.

use lanesmith::emit::vector_abi::Symbol;

/// It takes the buffers of [`super::caller`], and knows the symbol from the library's own header.
pub fn caller(name: &str, symbol: &Symbol) -> String {
    let (element, lanes, (each, registers)) = (symbol.vector.scalar.opencl(), symbol.vector.lanes, symbol.pointers());
    let (vector, place) =
        (format!("lanesmith_{element}{lanes}"), |buffer: usize| format!("({element} *)buffers[{buffer}] + i"));
    let load = |at| format!("{vector} x{at}; __builtin_memcpy(&x{at}, {}, sizeof x{at});\n", place(at));
    let addresses = |(result, register): (usize, u32)| {
        let address = |lane| format!("(long long)({} + {lane})", place(symbol.inputs + result));
        format!(
            "(lanesmith_addresses{each}){{{}}}",
            Vec::from_iter((register * each..).take(each as usize).map(address)).join(", ")
        )
    };
    let stored = (0..symbol.stored).flat_map(|result| (0..registers).map(move |register| (result, register)));
    let args = Vec::from_iter((0..symbol.inputs).map(|at| format!("x{at}")).chain(stored.map(addresses))).join(", ");
    let call = match symbol.stored {
        0 => format!("{vector} y = {}({args}); __builtin_memcpy({}, &y, sizeof y);", symbol.name, place(symbol.inputs)),
        _ => format!("{}({args});", symbol.name),
    };
    format!(
        "void {name}(void *const *buffers, unsigned long cases) {{
for (unsigned long i = 0; i < cases; i += {lanes}) {{\n{}{call}\n}}\n}}\n",
        String::from_iter((0..symbol.inputs).map(load))
    )
}
