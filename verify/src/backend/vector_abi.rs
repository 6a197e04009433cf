//! Writes the C that calls a symbol of the vector function ABI on columns of cases, as a vectorised loop does.

use lanesmith::emit::vector_abi::Symbol;
use lanesmith::target::Variant;
use lanesmith_runner::host;

/// The compiler's flags for a variant, and for each class that this processor has.
pub fn flags(variant: Variant) -> Vec<String> {
    let features = variant.target.file.abi.vector.values().filter_map(|class| class.feature.as_ref());
    let features = features.filter(|feature| host::has(feature)).map(|feature| format!("-m{feature}"));
    let cpu = variant.table.cpu.iter().filter(|_| variant.triple().starts_with("x86_64"));
    cpu.map(|cpu| format!("-march={cpu}")).chain(features).collect()
}

pub fn can_run(symbol: &Symbol) -> bool {
    symbol.class.and_then(|class| class.feature.as_ref()).is_none_or(|feature| host::has(feature))
}

/// It takes the buffers of [`super::caller`], and knows the symbol from the library's own header.
/// A masked symbol is called on some lanes and then on the others. The pointers of an inactive lane are null.
pub fn caller(name: &str, symbol: &Symbol) -> String {
    let (element, lanes, (each, registers)) = (symbol.vector.scalar.opencl(), symbol.vector.lanes, symbol.pointers());
    let vector = if lanes == 1 { element.into() } else { format!("lanesmith_{element}{lanes}") };
    let place = |buffer: usize| format!("({element} *)buffers[{buffer}] + i");
    let load = |at| format!("{vector} x{at}; __builtin_memcpy(&x{at}, {}, sizeof x{at});\n", place(at));
    let addresses = |(result, register): (usize, u32)| {
        let address =
            |lane| format!("active >> {lane} & 1 ? (long long)({} + {lane}) : 0", place(symbol.inputs + result));
        let all = Vec::from_iter((register * each..).take(each as usize).map(address)).join(", ");
        if lanes == 1 { place(symbol.inputs + result) } else { format!("(lanesmith_addresses{each}){{{all}}}") }
    };
    let stored = (0..symbol.stored).flat_map(|result| (0..registers).map(move |register| (result, register)));
    let mask = symbol.is_masked.then(|| if symbol.has_mask_of_bits() { "active" } else { "mask" }.into());
    let args = Vec::from_iter((0..symbol.inputs).map(|at| format!("x{at}")).chain(stored.map(addresses)).chain(mask))
        .join(", ");
    let each_lane = format!("for (int lane = 0; lane < {lanes}; ++lane) if (active >> lane & 1)");
    let call = match symbol.stored {
        0 => format!(
            "{vector} y = {}({args}); {each_lane} __builtin_memcpy({} + lane, ({element} *)&y + lane, sizeof({element}));",
            symbol.name,
            place(symbol.inputs)
        ),
        _ => format!("{}({args});", symbol.name),
    };
    let (turns, active) = if symbol.is_masked { (2, "(i * 0x9e3779b9 >> 12) ^ -turn") } else { (1, "-1") };
    format!(
        "void {name}(void *const *buffers, unsigned long cases) {{
for (unsigned long i = 0; i < cases; i += {lanes}) for (int turn = 0; turn < {turns}; ++turn) {{
unsigned active = {active};
{vector} mask = {{0}}; {each_lane} __builtin_memset(({element} *)&mask + lane, -1, sizeof({element}));
{}{call}\n}}\n}}\n",
        String::from_iter((0..symbol.inputs).map(load))
    )
}
