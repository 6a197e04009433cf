//! Turns the text that lanesmith generates into running code.
//!
//! [`fused`] runs kernels on arrays, and stays from release to release. The hidden rest serves lanesmith's other crates.

mod atomic;
mod build;
#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod checksum;
pub mod fused;
mod launch;
#[doc(hidden)]
pub mod mca;
#[doc(hidden)]
pub mod timing;

#[doc(hidden)]
pub use {
    atomic::{Link, Staged, exit_between_writes, write_atomically, write_together},
    build::{Cc, Compiled, Exactness, Format, Llvm, Product, Recipe, Rustc, SPIRV_MAGIC, Store, distribution, foreign},
    launch::{cuda, host, opencl, remote, subprocess::Crash},
};
