//! Holds results to what is expected of them.

pub(crate) mod batch;
pub(crate) mod checksum;
mod expected;
mod leeway;

pub use expected::Expected;
pub use leeway::Leeway;
