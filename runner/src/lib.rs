//! Turns the text that lanesmith generates into running code.

mod apart;
mod atomic;
pub mod compile;
pub mod cuda;
pub mod foreign;
pub mod fused;
pub mod host;
pub mod served;
mod store;
mod toolchain;

pub use apart::Crash;
pub use atomic::{Staged, exit_between_writes, write_atomically};
pub use store::Store;
pub use toolchain::{Llvm, Rustc};
