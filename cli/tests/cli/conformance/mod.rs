//! The library inside other people's OpenCL implementations. `make conformance` fetches those, and runs these tests.

mod mesa;
mod piglit;
