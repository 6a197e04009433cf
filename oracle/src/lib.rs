//! What is true: the value of a formula over the real numbers, and the constants that are fitted to one.
//!
//! It knows no body, no lock file and no back end, so it shares nothing with the code that is judged by it.
//!
//! This crate serves the `lanesmith` command, and its items may change in any release.

pub mod accuracy;
pub mod fit;
pub mod formula;
mod functions;
pub mod limit;
pub mod number;
pub mod prefilter;
#[cfg(test)]
mod tests;

pub use accuracy::accurate_value;
pub use formula::{Evaluator, Value};
pub use functions::{apply, has_function, is_slow};
