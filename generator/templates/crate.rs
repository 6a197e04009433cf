//! Accurate vector math on slices, for stable Rust.
//!
//! A module named for a tier holds safe functions that pick the best instruction set once per call.
//! A module named for an instruction set holds the same functions for that one alone.

