//! What was loaded: formats, entries, kernels, targets, lock files and templates. It knows no IR.

mod bindings;
pub mod config;
pub mod constant;
pub mod declarator;
mod inheritance;
pub mod kernel;
pub mod overload;
pub mod project;
pub mod refit;
pub mod schema;
pub mod spec;
pub mod target;
pub mod templates;

pub use self::{constant::*, declarator::*, kernel::*, overload::*, project::*, spec::*, target::*};
