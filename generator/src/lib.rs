//! Generates builtins for GPU and SIMD compilers, in OpenCL C, LLVM IR and Rust, from declarative specs.
//!
//! A build script uses [`Builder`]. The phases under it are public too:
//!
//! ```
//! use lanesmith::{Project, emit, types::{Language, Tier}};
//!
//! let project = Project::load(None, &[])?;
//! let chosen = project.catalog.select(&["exp".into()])?;
//! let library = project.library(&chosen, project.variant("nvptx")?, Some(Language::Clc), &[Tier::Precise])?;
//! let files = emit::clc::files(&library)?;
//! assert!(files.iter().any(|file| file.text.contains("floatN exp(floatN x)")));
//! # Ok::<(), lanesmith::Error>(())
//! ```
//!
//! | phase | module | from | to |
//! |---|---|---|---|
//! | load | `spec`, `target`, `syntax` | TOML and `.lane` files | [`Project`] |
//! | check and specialise | `check` | a body, its types, a tier, capabilities | `ir::Function` |
//! | lower | `lower` | an operation, a target's rows | an instruction or an expansion |
//! | emit | [`emit`] | [`Library`] | text |
//!
//! What is documented here stays from release to release. The hidden modules serve lanesmith's other crates, which are
//! released together with this one, and may change.

mod builder;
mod check;
mod config;
#[doc(hidden)]
pub mod constant;
mod diagnostic;
#[doc(hidden)]
pub mod dress;
pub mod emit;
mod files;
#[doc(hidden)]
pub mod float;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod kernel;
mod keywords;
mod library;
mod limits;
mod lower;
#[doc(hidden)]
pub mod overload;
mod project;
mod refit;
#[doc(hidden)]
pub mod spec;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod target;
mod templates;
mod threads;
mod toml_file;
pub mod types;
mod word;

pub use builder::Builder;
pub use config::Config;
pub use diagnostic::{Error, Errors, Result, Source, Span};
pub use library::{Export, Library};
pub use project::{Project, Sources, provides};
#[doc(hidden)]
pub use word::Word;

/// Changes with the generator's code and its embedded specs and targets, and so can key a cache of what it writes.
pub const FINGERPRINT: &str = env!("LANESMITH_FINGERPRINT");
