//! The constants that table operations read, which instruction sets and sizes of register share.

use super::module::Module;
use super::syntax::{element, ident, number_text};
use crate::base::types::Scalar;
use crate::emit::{at_widths, table_operand};
use crate::ir::Library;
use crate::ir::{Body, Form, Function};
use proc_macro2::Ident;
use std::collections::BTreeMap;

/// What a table's operation reads at every width.
struct Table {
    name: String,
    ty: Scalar,
    entries: Vec<u64>,
}

impl Table {
    /// The entries repeat to fill the registers of an instruction.
    fn of(function: &Function) -> Option<Self> {
        let (Body::Table(entries), ty) = (&function.body, function.results.first()?.scalar) else { return None };
        let filled = |form: &Form| {
            let registers = form.spelling.split(|c: char| !c.is_alphanumeric()).filter_map(table_operand).max();
            registers.map_or(0, |last| (last + 1) * form.lanes.unwrap_or(1) as usize)
        };
        let length = function.forms.iter().map(filled).fold(entries.len(), usize::max);
        Some(Self {
            name: table_name(function).to_string(),
            ty,
            entries: entries.iter().copied().cycle().take(length).collect(),
        })
    }

    fn serves(&self, other: &Self) -> bool {
        self.ty == other.ty && self.entries.starts_with(&other.entries)
    }

    /// Text, because the formatter would give each number a line.
    fn definition(&self) -> String {
        let numbers: Vec<_> = self.entries.iter().map(|&bits| number_text(self.ty, bits)).collect();
        let rows: String = numbers.chunks(4).map(|row| format!("    {},\n", row.join(", "))).collect();
        format!("const {}: [{}; {}] = [\n{rows}];\n", self.name, element(self.ty), numbers.len())
    }
}

/// Those of `support::tables`, by the name of their operation.
pub struct Tables(BTreeMap<String, Table>);

impl Tables {
    pub fn of(libraries: &[Library]) -> Self {
        let mut shared = BTreeMap::new();
        for library in libraries {
            for (id, _) in at_widths(library, library.exports.iter().map(|export| (export.function, 1))) {
                let function = &library.program[id];
                let Some(table) = Table::of(function) else { continue };
                if shared.get(&function.name).is_none_or(|known| table.serves(known)) {
                    shared.insert(function.name.clone(), table);
                }
            }
        }
        Self(shared)
    }

    /// Where targets differ in a table, the definition that goes beside the operation and hides the shared one.
    pub fn own(&self, function: &Function) -> Option<String> {
        let table = Table::of(function)?;
        (!self.0.get(&function.name).is_some_and(|shared| shared.serves(&table))).then(|| table.definition())
    }

    pub fn module(&self) -> Module {
        let definitions: String = self.0.values().map(|table| format!("\npub {}", table.definition())).collect();
        Module::new("tables", "the specs", format!("use super::F16;\n{definitions}"))
    }
}

pub fn table_name(function: &Function) -> Ident {
    ident(&format!("{}_entries", function.name))
}
