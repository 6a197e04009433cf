//! Lets instruction sets share a function whose code differs only in its multiply-adds and in a few constants.
//!
//! Where `mad` or `wide_mad` is the instruction `fma`, a library calls only that. The tokens of such an instruction set
//! define those operations, its *aliases*, as the instruction, so it can use the code that calls them.

use crate::ir::{Body, Core, Function, FunctionId, Program, Role, Value};
use indexmap::{IndexMap, IndexSet};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::format_ident;
use std::collections::HashSet;

/// With more constants to choose, one function would be harder to read than two.
const MOST_CHOICES: usize = 2;

/// The bits that a constant has in some instruction sets, in place of its own.
pub type Choices = IndexMap<(Value, u64), Vec<usize>>;

/// What a piece of code computes in one instruction set.
pub struct Meaning {
    /// With each alias resolved, the variables numbered, and the floats left out.
    text: String,
    /// The floats, as often as they appear and in that order.
    floats: Vec<(Value, u64)>,
}

impl Meaning {
    pub fn new(code: TokenStream, variables: &HashSet<Ident>, floats: Vec<(Value, u64)>) -> Self {
        Self { text: numbered(code, variables, &mut IndexSet::new()).to_string(), floats }
    }

    /// The constants to replace, with their new bits, if that makes it the other.
    pub fn changes_to(&self, other: &Self) -> Option<Vec<(Value, u64)>> {
        let (mut wanted, mut changes) = (IndexMap::new(), IndexSet::new());
        for (&(value, own), &(_, bits)) in self.floats.iter().zip(&other.floats) {
            if *wanted.entry(value).or_insert(bits) != bits {
                return None;
            }
            changes.extend((own != bits).then_some((value, bits)));
        }
        (self.text == other.text && changes.len() <= MOST_CHOICES).then(|| changes.into_iter().collect())
    }
}

/// The instruction that an operation is an alias of.
pub fn instruction_behind(program: &Program, function: &Function) -> Option<FunctionId> {
    let is_fused =
        |id: &FunctionId| matches!(program[*id].body, Body::Core(Core::Fma)) && !program[*id].forms.is_empty();
    function.forwards_to().filter(|_| function.role == Role::Operation && function.forms.is_empty()).filter(is_fused)
}

/// Numbers the variables as they appear, since a value is named for the operation that gives it.
fn numbered(code: TokenStream, variables: &HashSet<Ident>, seen: &mut IndexSet<Ident>) -> TokenStream {
    let mut is_member = false;
    let rename = |tree: TokenTree| {
        let may_be_variable = !is_member;
        is_member = matches!(&tree, TokenTree::Punct(it) if matches!(it.as_char(), '.' | ':'));
        match tree {
            TokenTree::Ident(name) if may_be_variable && variables.contains(&name) => {
                format_ident!("_{}", seen.insert_full(name).0).into()
            }
            TokenTree::Group(it) => Group::new(it.delimiter(), numbered(it.stream(), variables, seen)).into(),
            other => other,
        }
    };
    code.into_iter().map(rename).collect()
}
