//! What every phase shares: diagnostics, limits, names, files and types. It knows no spec and no target.

pub mod diagnostic;
pub mod files;
#[doc(hidden)]
pub mod float;
mod format;
pub mod limits;
pub mod names;
mod scalar;
pub mod threads;
pub mod toml_file;
pub mod types;
pub mod word;
