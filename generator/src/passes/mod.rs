//! Transforms the IR.

pub mod lower;
