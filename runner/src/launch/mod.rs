//! Runs compiled code: a module for each way.

pub mod cuda;
pub mod host;
pub mod opencl;
pub mod remote;
pub mod subprocess;
