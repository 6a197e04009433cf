//! Holds results to what is expected of them.

pub(crate) mod batch;
pub(crate) mod checksum;
mod expected;
pub(crate) mod flushing;
mod leeway;

pub use expected::Expected;
pub use leeway::Leeway;
