//! Keeps verdicts.

pub mod journal;
