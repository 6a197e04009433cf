//! Judges generated code against MPFR, and fits the constants that the specs request.
//!
//! | module | knows | must not know |
//! |---|---|---|
//! | [`mod@reference`] | what a formula's exact value is | bodies, lock files |
//! | [`inputs`] | where functions go wrong | any back end |
//! | [`judge`] | how far a result is from the exact value | who computed it |
//! | [`backend`] | how to compile and call a builtin | what is right |
//!
//! This crate serves the `lanesmith` command, and its items may change in any release.

pub mod backend;
pub mod bodies;
pub mod exhaustive;
mod expect;
mod fingerprint;
pub mod fit;
pub mod flags;
pub mod foreign;
pub mod inputs;
pub mod journal;
pub mod judge;
pub mod primitives;
pub mod record;
pub mod reference;
pub mod report;
mod sampled;
pub mod single;
pub mod subject;
mod sweep;
pub mod team;

pub use sweep::{Options, Shard, verify};
