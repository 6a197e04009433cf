//! Writes files so that nothing of the user's is lost.

pub mod atomic;
pub mod checksum;
