//! Turns the text that lanesmith generates into running code.

mod apart;
mod atomic;
pub mod compile;
pub mod cuda;
pub mod foreign;
pub mod host;
mod store;
mod toolchain;

pub use apart::Crash;
pub use atomic::{Staged, write_atomically};
pub use store::Store;
pub use toolchain::{Llvm, Rustc};
