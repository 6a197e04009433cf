//! Judges generated code by the oracle.
//!
//! | module | knows | must not know |
//! |---|---|---|
//! | [`subject`] | a builtin's columns, and what its reference says that they should hold | bodies, lock files |
//! | [`inputs`] | where functions go wrong, and where code or a formula branches | what is right |
//! | [`cases`] | the format of a table of inputs | back ends |
//! | [`backend`] | how to compile and call a builtin | what is right |
//! | [`judge`] | how far a result is from the exact value | how it was computed |
//! | [`sweep`] | which inputs go to which back ends | how they are compiled |
//! | `verdicts` | all that a verdict depends on, and where it is kept | how it was reached |
//! | [`report`], [`record`] | how verdicts are shown and stored | how they were reached |
//!
//! This crate serves the `lanesmith` command, and its items may change in any release.

pub mod backend;
pub mod cases;
pub mod eval;
pub mod fit;
pub mod inputs;
pub mod judge;
mod options;
pub mod record;
pub mod report;
pub mod subject;
pub mod sweep;
mod verdicts;

pub use options::{Options, Shard};
pub use subject::primitives;
pub use sweep::verify;
