//! Defines a table, and reads it.

use super::syntax::{Operand, Writer};
use crate::base::{Scalar, Space};
use crate::emit::clc::table_name;
use crate::ir::{Body, Function, Library};
use std::collections::BTreeSet;

/// The tables that are one variable with this one, so that one address serves them all. They are alike, and of one function.
fn joined<'a>(library: &'a Library, function: &Function, length: usize) -> Vec<(&'a Function, &'a [u64])> {
    let is_alike = |it: &Function| {
        (&it.indexed_in, &it.unit, &it.results) == (&function.indexed_in, &function.unit, &function.results)
    };
    let entries = |it: &'a Function| match &it.body {
        Body::Table(entries) if is_alike(it) && entries.len() == length => Some((it, &entries[..])),
        _ => None,
    };
    library.program.functions.iter().filter_map(entries).collect()
}

/// The variable goes into `variables`.
pub fn read(
    writer: &mut Writer,
    function: &Function,
    entries: &[u64],
    index: &Operand,
    variables: &mut BTreeSet<String>,
) -> Vec<Operand> {
    let is_global = writer.library.variant.has("global_tables") && function.indexed_in.is_some();
    let tables = if is_global { joined(writer.library, function, entries.len()) } else { vec![(function, entries)] };
    let first = entries.len() * tables.iter().position(|it| it.1 == entries).expect("a table is alike itself");
    let (ty, name) = (function.results[0], format!("@{}", table_name(tables[0].0)));
    let (element, space) =
        (writer.ty(ty), writer.address_space(if is_global { Space::Global } else { Space::Constant }));
    let values =
        Vec::from_iter(tables.iter().flat_map(|it| it.1).map(|&bits| writer.typed(&writer.constant(ty, bits))));
    let rows = Vec::from_iter(values.chunks(4).map(|row| row.join(", "))).join(",\n  ");
    variables.insert(format!(
        "{name} = internal unnamed_addr{space} constant [{} x {element}] [\n  {rows}\n]",
        values.len()
    ));

    let last = writer.constant(index.ty, entries.len() as u64 - 1);
    let index = writer.emit(index.ty, format!("and {}, {}", writer.typed(index), last.text));
    writer.by_lane(&[index], |writer, lane| {
        let index = writer.resize(&lane[0], Scalar::U64, false);
        let mut address =
            writer.emit(ty, format!("getelementptr inbounds {element}, ptr{space} {name}, {}", writer.typed(&index)));
        if first > 0 {
            address =
                writer.emit(ty, format!("getelementptr inbounds {element}, ptr{space} {}, i64 {first}", address.text));
        }
        vec![writer.emit(ty, format!("load {element}, ptr{space} {}", address.text))]
    })
}
