//! An item of a file of kernels, and the macro of `templates/rust/inlining.rs` that completes it.

use super::gate::Gate;
use super::module::format;
use proc_macro2::TokenStream;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Form {
    /// It stands as it is.
    Complete,
    #[strum(to_string = "inlined_functions")]
    Inlined,
    #[strum(to_string = "instruction_functions")]
    Instructions,
    #[strum(to_string = "operator_impls")]
    Operators,
}

pub struct Item {
    pub form: Form,
    pub text: String,
}

impl Item {
    /// No formatter lays out the inside of a macro, so `recast!` and `rejoin!` come as calls of `recast_` and `rejoin_`.
    pub fn new(form: Form, tokens: TokenStream) -> Self {
        Self { form, text: format(tokens).replace("recast_(", "recast!(").replace("rejoin_(", "rejoin!(") }
    }
}

/// The items of each form, in one use of its macro. An item repeats no gate that its file has.
pub fn text(items: &[(Gate, Item)], gate_of_file: &Gate) -> String {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|(_, item)| item.form);
    let gated = |(gate, item): &&(Gate, Item)| {
        let gap = if item.form == Form::Operators { "" } else { "\n" };
        format!("{gap}{}{}", if gate == gate_of_file { String::new() } else { gate.attribute() }, item.text)
    };
    let group = |items: &[&(Gate, Item)]| match (items[0].1.form, String::from_iter(items.iter().map(gated))) {
        (Form::Complete, text) => text,
        (form, text) => format!("\n{form}! {{\n{}}}\n", text.trim_start()),
    };
    items.chunk_by(|a, b| a.1.form == b.1.form).map(group).collect()
}
