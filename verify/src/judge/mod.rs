//! Holds results to what is expected of them.

pub(crate) mod batch;
pub(crate) mod checksum;
mod expected;
mod float_mode;
pub(crate) mod flushing;
pub(crate) mod stages;

pub use expected::Expected;
pub use float_mode::FloatMode;
