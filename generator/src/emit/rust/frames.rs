//! Divides a long function among stack frames. A build that does not optimise gives each temporary a place of its own,
//! so one frame for hundreds of operations would overflow a small stack.

use crate::ir::{Block, Stmt};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use std::collections::HashSet;
use std::mem::take;

/// A function with more temporaries is divided. Each may be two registers of 512 bits.
const MOST_IN_A_FUNCTION: usize = 200;
const MOST_IN_A_PART: usize = 96;

/// Statements as they are written.
#[derive(Default)]
pub struct Run {
    pub tokens: TokenStream,
    pub defined: Vec<Ident>,
    pub temporaries: usize,
}

pub fn is_long(body: &Block) -> bool {
    body.stmts.iter().map(temporaries).sum::<usize>() > MOST_IN_A_FUNCTION
}

/// Counts its results and operands, each of which is copied.
pub fn temporaries(stmt: &Stmt) -> usize {
    match stmt {
        Stmt::Comment(_) => 0,
        Stmt::Let(results, inst) => results.len() + inst.args.len(),
        Stmt::If { then: first, otherwise: second, .. } | Stmt::Loop { test: first, step: second, .. } => {
            first.stmts.iter().chain(&second.stmts).map(temporaries).sum()
        }
    }
}

/// Writes a block of a long function, from a run for each statement and its final expression.
pub fn divided(statements: impl Iterator<Item = Run>, last: TokenStream) -> TokenStream {
    let (mut runs, mut open) = (Vec::new(), Run::default());
    for statement in statements {
        // A comment stays with the statement after it, and so does a part of that statement's expression.
        let is_whole = !statement.defined.is_empty();
        open.append(statement);
        if is_whole {
            match runs.last_mut().filter(|it: &&mut Run| it.temporaries + open.temporaries <= MOST_IN_A_PART) {
                Some(run) => run.append(take(&mut open)),
                None => runs.push(take(&mut open)),
            }
        }
    }
    let rest = open.tokens;
    runs.into_iter().rev().fold(quote!(#rest #last), |later, Run { tokens, mut defined, temporaries }| {
        let used = identifiers(later.clone());
        defined.retain(|name| used.contains(name));
        // A longer run is one branch or loop, whose own blocks are divided.
        if defined.is_empty()
            || !(MOST_IN_A_PART / 2..=MOST_IN_A_PART).contains(&temporaries)
            || may_return(tokens.clone())
        {
            return quote!(#tokens #later);
        }
        let results = quote!((#(#defined,)*));
        quote!(let #results = in_own_frame(|| { #tokens #results }); #later)
    })
}

impl Run {
    fn append(&mut self, next: Self) {
        self.tokens.extend(next.tokens);
        self.defined.extend(next.defined);
        self.temporaries += next.temporaries;
    }
}

/// Whether the statements have a `return` or a `?`, which a closure would catch.
fn may_return(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(word) => word == "return",
        TokenTree::Punct(mark) => mark.as_char() == '?',
        TokenTree::Group(group) => may_return(group.stream()),
        TokenTree::Literal(_) => false,
    })
}

fn identifiers(tokens: TokenStream) -> HashSet<Ident> {
    let within = |tree| match tree {
        TokenTree::Ident(name) => HashSet::from([name]),
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => HashSet::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}
