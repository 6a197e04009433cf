//! What every phase shares: diagnostics, limits, names, files and types. It knows no spec and no target.

mod diagnostic;
mod files;
pub mod float;
mod format;
pub mod limits;
mod names;
mod scalar;
mod threads;
mod toml_file;
pub mod types;
mod wide;
mod word;

pub use self::{diagnostic::*, files::*, names::*, threads::*, toml_file::*, types::*, word::*};
