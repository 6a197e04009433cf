//! What the interpreter tells of a run, so that a verifier can see which parts of a body its inputs reach.

use super::{FunctionId, Op, Value};
use crate::base::Span;
use std::rc::Rc;

/// A place in the source at which a value chooses between alternatives.
#[derive(Clone, Debug)]
pub struct Site {
    pub kind: SiteKind,
    /// The condition, or the index.
    pub chooser: Value,
    pub span: Span,
    /// It is in a primitive that is expanded in place.
    pub in_primitive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SiteKind {
    If,
    Loop,
    /// Of so many entries.
    Table(usize),
}

/// Each value is a column, which is the same allocation wherever it is passed.
pub enum Step<'s> {
    /// An operation, or a call that was not entered. `place` tells it from the others of its function.
    Op { op: Op, place: usize, args: &'s [Rc<[u64]>] },
    /// The ends of a branch meet: the condition, and the value of each path.
    Merge(&'s [Rc<[u64]>; 3]),
    /// The turns of a loop that were not followed, with the state before them.
    Turns(&'s [Rc<[u64]>]),
    /// The results are those of the step before. A branch with an effect has none.
    Choice { site: &'s Site, chooser: &'s Rc<[u64]> },
    /// The run gives these results.
    Return,
}

pub trait Observer {
    /// Whether to be told of the steps inside a call. If so, `leave` follows them.
    fn enter(&mut self, callee: FunctionId, place: usize, in_primitive: bool) -> bool;
    fn leave(&mut self);
    /// Whether to be told of this turn of a loop, which counts from 0, and so on until it says no.
    fn follows(&self, turn: u32) -> bool;
    fn step(&mut self, step: Step, results: &[Rc<[u64]>], active: &[bool]);
}
