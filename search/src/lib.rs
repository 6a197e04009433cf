//! Tries designs for a builtin, and keeps the cheapest that verifies.
//!
//! This crate serves the `lanesmith` command, and its items may change in any release.

mod cost;
pub mod derive;
pub mod tune;
