//! Writes the Rust program that calls builtins on columns of cases, with the buffers of [`super::caller`].

use super::Widths;
use crate::subject::{Subject, elements};
use anyhow::Result;
use lanesmith::Library;
use lanesmith::emit::rust::{Layout, Options, element, exports, files, gang_exports, gang_function, slice_function};
use lanesmith::target::{Masks, RegisterBits, Variant};
use lanesmith::types::{Scalar, Tier, Type};
use std::collections::{HashMap, HashSet};

/// Moves some lanes between a buffer and a register. The lanes that are left over hold zeros.
const REGISTERS: &str = "
    #[inline(always)]
    unsafe fn read<T, R>(from: *const T, count: usize) -> R {
        let mut register = std::mem::MaybeUninit::<R>::zeroed();
        unsafe { from.cast::<u8>().copy_to(register.as_mut_ptr().cast(), count * size_of::<T>()); register.assume_init() }
    }
    #[inline(always)]
    unsafe fn write<T, R>(to: *mut T, count: usize, register: R) {
        unsafe { to.cast::<u8>().copy_from((&raw const register).cast(), count * size_of::<T>()) }
    }
    /// A lane of a mask is a bit, or else so many bytes that are all 0 or all 0xff. Anything else is written as 2.
    unsafe fn write_mask<R>(to: *mut bool, count: usize, mask: R, lane_bytes: usize) {
        let bytes = unsafe { std::slice::from_raw_parts((&raw const mask).cast::<u8>(), size_of::<R>()) };
        for lane in 0..count {
            let own = &bytes[lane * lane_bytes..][..lane_bytes];
            let truth = match [0, 0xff].iter().position(|byte| own.iter().all(|it| it == byte)) {
                _ if lane_bytes == 0 => bytes[lane / 8] >> (lane % 8) & 1,
                found => found.unwrap_or(2) as u8,
            };
            unsafe { to.cast::<u8>().add(lane).write(truth) }
        }
    }
";

/// The sizes of the registers whose functions are called. Portable code has scalars, which count as of size 0.
fn sizes(variant: Variant, widths: Widths) -> Vec<u32> {
    let is_written = |bits: &&RegisterBits| {
        variant.register_bits() == Some(bits.0)
            || variant.table.rust.iter().any(|it| it.narrow_registers.contains(bits))
    };
    let registers = variant.table.registers.iter().filter(|bits| widths == Widths::All || is_written(bits));
    let scalars = variant.table.registers.is_empty().then_some(0);
    registers.map(|bits| bits.0).chain(scalars).filter(|_| widths != Widths::Native).collect()
}

/// How many of the functions on registers that `generate` writes are not called.
pub fn left_out(library: &Library, widths: Widths) -> usize {
    let [written, called] = [Widths::Sample, widths].map(|it| sizes(library.variant, it).len());
    exports(library).len() * written.saturating_sub(called)
}

/// `None` if Rust has none of the subjects. `add` takes each call of one with its form, and names its caller.
pub fn program(
    library: &Library,
    subjects: &[&Subject],
    tier: Tier,
    widths: Widths,
    mut add: impl FnMut(&Subject, String) -> String,
) -> Result<Option<String>> {
    let table = library.variant.table;
    let module = table.rust.as_ref().map_or("", |rust| rust.module.get_ref());
    let (sizes, masks) = (sizes(library.variant, widths), table.rust.as_ref().map(|rust| rust.masks));
    let in_rust: HashMap<_, _> = exports(library).into_iter().map(|export| (export.id, export)).collect();
    let mut callers = String::new();
    for (subject, export) in subjects.iter().filter_map(|it| Some((it, in_rust.get(&it.id)?))) {
        let function = format!("{module}::{tier}::{}", slice_function(subject.instance));
        callers += &caller(&add(subject, "slices".into()), &on_slices(subject, &function));
        if let Some(blocks) = library.blocks.get(&(export.id, tier)).filter(|_| widths != Widths::Native) {
            let lanes = blocks.in_flight.registers * library.native_width(export);
            callers += &caller(&add(subject, "blocks".into()), &on_blocks(subject, &function, lanes));
        }
        for &bits in &sizes {
            let lanes =
                library.variant.register_bits().map_or(1, |widest| library.native_width(export) * bits / widest);
            let mask_bytes = if masks == Some(Masks::Lanes) { bits / 8 / lanes } else { 0 };
            callers +=
                &caller(&add(subject, format!("x{lanes}")), &on_registers(subject, &function, lanes, mask_bytes));
        }
    }
    let gangs: HashSet<_> = gang_exports(library).map(|export| export.id).collect();
    for subject in subjects.iter().filter(|it| gangs.contains(&it.id)) {
        callers += &caller(
            &add(subject, "gang".into()),
            &on_gangs(subject, &format!("{module}::{tier}::{}", gang_function(subject.instance))),
        );
    }
    if callers.is_empty() {
        return Ok(None);
    }
    let ids: Vec<_> = subjects.iter().map(|subject| subject.id).collect();
    let layout = Layout::PLAIN;
    let options = Options { layout, tiers: &[tier], registers: Some(&sizes) };
    let text = files(library.project, &ids, &[library.variant], &options)?.swap_remove(0).text;
    Ok(Some(format!("#![allow(unused, unused_parens)]\n{text}{REGISTERS}{callers}")))
}

fn caller(name: &str, body: &str) -> String {
    format!(
        "#[unsafe(no_mangle)]
        unsafe extern \"C\" fn {name}(buffers: *const *mut u64, cases: usize) {{ unsafe {{ {body} }} }}\n"
    )
}

/// The address of the case `at` in each buffer: those of the inputs, and those of the outputs.
fn addresses(subject: &Subject) -> (Vec<String>, Vec<String>) {
    let address = |(index, ty): (usize, &Type)| {
        format!("(*buffers.add({index})).cast::<{}>().add(at * {})", element(ty.scalar), elements(*ty))
    };
    let mut inputs: Vec<_> =
        subject.inputs().iter().chain(&subject.instance.results).enumerate().map(address).collect();
    let outputs = inputs.split_off(subject.inputs().len());
    (inputs, outputs)
}

/// Calls the slice function on pieces of each length up to 67, which leave every kind of tail, then on the rest.
fn on_slices(subject: &Subject, function: &str) -> String {
    let (inputs, outputs) = addresses(subject);
    let inputs = inputs.iter().map(|address| format!("std::slice::from_raw_parts({address}, length)"));
    let outputs = outputs.iter().map(|address| format!("std::slice::from_raw_parts_mut({address}, length)"));
    format!(
        "let (mut at, mut piece) = (0, 0);
        while at < cases {{
            let length = if piece < 68 {{ piece.min(cases - at) }} else {{ cases - at }};
            {function}({});
            (at, piece) = (at + length, piece + 1);
        }}",
        inputs.chain(outputs).collect::<Vec<_>>().join(", "),
    )
}

/// A block with one rare lane goes a register at a time, so mixed cases seldom reach the code of blocks. Here each case
/// fills a block.
fn on_blocks(subject: &Subject, function: &str, lanes: u32) -> String {
    let (inputs, outputs) = addresses(subject);
    let results = || outputs.iter().enumerate();
    let declarations = String::from_iter(
        results().map(|(index, _)| format!("let mut result{index}: [_; {lanes}] = std::mem::zeroed();")),
    );
    let args = inputs.iter().map(|address| format!("&[*{address}; {lanes}], "));
    let args = String::from_iter(args.chain(results().map(|(index, _)| format!("&mut result{index}, "))));
    let writes = String::from_iter(results().map(|(index, it)| format!("*{it} = result{index}[at % {lanes}];")));
    format!("for at in 0..cases {{ {declarations} {function}({args}); {writes} }}")
}

fn on_registers(subject: &Subject, function: &str, lanes: u32, mask_bytes: u32) -> String {
    let (inputs, outputs) = addresses(subject);
    let inputs: Vec<_> = inputs.iter().map(|address| format!("read({address}, length)")).collect();
    let results: Vec<_> = (0..outputs.len()).map(|index| format!("result{index}")).collect();
    let write = |((address, result), ty): ((&String, &String), &Type)| match ty.scalar {
        Scalar::Bool => format!("write_mask({address}, length, {result}, {mask_bytes});"),
        _ => format!("write({address}, length, {result});"),
    };
    let writes = outputs.iter().zip(&results).zip(&subject.instance.results).map(write);
    format!(
        "for at in (0..cases).step_by({lanes}) {{
            let length = (cases - at).min({lanes});
            let ({}) = {function}x{lanes}({});
            {}
        }}",
        results.join(", "),
        inputs.join(", "),
        writes.collect::<String>(),
    )
}

fn on_gangs(subject: &Subject, function: &str) -> String {
    let (inputs, outputs) = addresses(subject);
    let extents = subject.entry.interface.block.as_ref().map(|block| block.extents(subject.instance));
    let argument = |(at, (address, ty)): (usize, (String, &Type))| match &extents {
        Some(extents) => format!("std::slice::from_raw_parts_mut({address}, {})", extents[at]),
        None if ty.pointer.is_some() => address,
        None => format!("read({address}, {})", ty.lanes),
    };
    let inputs: Vec<_> = inputs.into_iter().zip(subject.inputs()).enumerate().map(argument).collect();
    let results: Vec<_> = (0..outputs.len()).map(|index| format!("result{index}")).collect();
    let write =
        |((address, result), ty): ((&String, &String), &Type)| format!("write({address}, {}, {result});", ty.lanes);
    let writes: String = outputs.iter().zip(&results).zip(&subject.instance.results).map(write).collect();
    format!("for at in 0..cases {{ let ({}) = {function}({}); {writes} }}", results.join(", "), inputs.join(", "))
}
