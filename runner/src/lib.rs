//! Turns the text that lanesmith generates into running code.
//!
//! [`fused`] runs kernels on arrays, and stays from release to release. The hidden rest serves lanesmith's other crates.

mod apart;
mod atomic;
#[doc(hidden)]
pub mod compile;
mod constants;
#[doc(hidden)]
pub mod cuda;
#[doc(hidden)]
pub mod foreign;
pub mod fused;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod opencl;
mod programs;
#[doc(hidden)]
pub mod seal;
#[doc(hidden)]
pub mod served;
mod spirv;
mod store;
mod subnormals;
mod toolchain;
mod vector_abi;

#[doc(hidden)]
pub use apart::Crash;
#[doc(hidden)]
pub use atomic::{Staged, exit_between_writes, write_atomically};
#[doc(hidden)]
pub use spirv::{Exactness, SPIRV_MAGIC};
#[doc(hidden)]
pub use store::{Compiled, Store};
#[doc(hidden)]
pub use toolchain::{Llvm, Rustc};
