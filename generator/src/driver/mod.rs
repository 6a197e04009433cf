//! Runs the phases.

pub mod builder;
mod kernels;
pub mod tree;
