//! Turns the text that lanesmith generates into running code.

mod atomic;
pub mod compile;
pub mod cuda;
pub mod host;
mod store;
mod toolchain;

pub use atomic::{Staged, write_atomically};
pub use store::Store;
pub use toolchain::{Llvm, Rustc};
