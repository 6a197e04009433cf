#![doc = include_str!("../README.md")]
#![no_std]
// Every `unsafe` block is in `support`, or in one of its macros.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[cfg(feature = "std")]
extern crate std;

