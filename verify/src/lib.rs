//! Judges generated code against MPFR, and fits the constants that the specs request.
//!
//! | module | knows | must not know |
//! |---|---|---|
//! | [`mod@reference`] | what a formula's exact value is | bodies, lock files |
//! | [`inputs`] | where functions go wrong | any back end |
//! | `search` | how to find the inputs at which code or a formula changes its mind | what is right |
//! | [`judge`] | how far a result is from the exact value | who computed it |
//! | [`backend`] | how to compile and call a builtin | what is right |
//!
//! This crate serves the `lanesmith` command, and its items may change in any release.

pub mod backend;
mod batch;
pub mod bodies;
pub mod coverage;
pub mod exhaustive;
mod expect;
mod fingerprint;
pub mod fit;
pub mod flags;
pub mod foreign;
pub mod inputs;
pub mod journal;
pub mod judge;
mod options;
pub mod primitives;
mod progress;
pub mod record;
pub mod reference;
pub mod report;
mod sampled;
mod scope;
mod search;
pub mod single;
pub mod subject;
mod sweep;
pub mod team;

pub use options::{Options, Shard};
pub use sweep::verify;
