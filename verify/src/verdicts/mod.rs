//! Keeps the outcomes of each piece under a key of all that they depend on: those that pass in the cache, and all in the
//! log of `--report`.

pub mod journal;
mod key;

pub(crate) use key::Keys;
