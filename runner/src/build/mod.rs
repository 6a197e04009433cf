//! Compiles text. A [`Recipe`] is a tree of [`Step`]s, and the other modules each make the recipes of one kind of product.

mod c_library;
mod distribution;
pub mod foreign;
mod library;
mod program;
mod slices;
mod spirv;
mod step;
mod store;
mod toolchain;

pub use distribution::{Product, distribution};
pub(crate) use library::flags;
pub use spirv::{Exactness, SPIRV_MAGIC};
pub use step::Format;
pub(crate) use step::{Binary, Machine, Passes, Step};
pub use store::{Compiled, Store};
pub(crate) use toolchain::run;
pub use toolchain::{Cc, Llvm, Rustc};

use crate::cache;
use anyhow::Result;
use lanesmith::emit::File;
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Changes with the code that runs the steps, and with that which chooses the steps of a library.
pub(crate) static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
    cache::digest([
        include_str!("library.rs"),
        include_str!("spirv.rs"),
        include_str!("step.rs"),
        include_str!("toolchain.rs"),
    ])
});

/// Everything that a compiled file depends on, but for the compiler's version.
pub enum Recipe {
    /// A text, and others that it may include.
    Source { main: File, headers: Vec<File> },
    /// IR for the newest LLVM, and the same for the older one that is installed. The first names it, since saved code is
    /// loaded on machines that have no LLVM.
    Dialects { newest: Box<Recipe>, installed: Box<Recipe> },
    /// An input that other recipes share, and that is therefore cached by itself.
    Cached(Box<Recipe>),
    /// The inputs are made side by side.
    Step { step: Step, inputs: Vec<Recipe> },
}

/// The folder that is kept after a step has failed in it.
#[derive(Debug, thiserror::Error)]
#[error("the generated code did not compile; it is kept in {0}")]
struct Rejected(PathBuf);

impl Recipe {
    pub(crate) fn source(path: &str, text: impl Into<String>) -> Self {
        Self::Source { main: File { path: path.into(), text: text.into() }, headers: Vec::new() }
    }

    pub(crate) fn of(step: Step, inputs: impl IntoIterator<Item = Self>) -> Self {
        Self::Step { step, inputs: inputs.into_iter().collect() }
    }

    pub(crate) fn then(self, step: Step) -> Self {
        Self::of(step, [self])
    }

    pub fn digest(&self) -> String {
        match self {
            Self::Source { main, headers } => {
                cache::digest(headers.iter().chain([main]).flat_map(|file| [&file.path, &file.text]))
            }
            Self::Dialects { newest: inner, .. } | Self::Cached(inner) => inner.digest(),
            Self::Step { step, inputs } => {
                cache::digest([format!("{step:?}{}", *FINGERPRINT)].into_iter().chain(inputs.iter().map(Self::digest)))
            }
        }
    }

    fn extension(&self) -> &str {
        match self {
            Self::Source { main, .. } => main.path.rsplit('.').next().unwrap_or_default(),
            Self::Dialects { newest: inner, .. } | Self::Cached(inner) => inner.extension(),
            Self::Step { step, .. } => step.format().into(),
        }
    }

    /// The name and version of the compiler, or why there is none.
    fn compiler(&self) -> Result<String> {
        Ok(match self {
            Self::Step { step: Step::CompileRust | Step::CrossCompileRust { .. }, .. } => {
                Rustc::find()?.version.clone()
            }
            Self::Step { step: Step::CompileWithCc { .. }, .. } => Cc::find()?.version.clone(),
            _ => format!("llvm {}", Llvm::find()?.version),
        })
    }

    /// Runs the steps, and gives the bytes of the product.
    pub fn compile(&self) -> Result<Vec<u8>> {
        self.compiler()?;
        let mut folder = tempfile::Builder::new().prefix("lanesmith-").tempdir()?;
        let product = self.make(folder.path(), "library");
        let rejected = product.as_ref().err().and_then(|error| error.downcast_ref::<Rejected>());
        folder.disable_cleanup(rejected.is_some_and(|it| it.0 == folder.path()));
        Ok(fs::read(folder.path().join(product?))?)
    }

    /// Gives the product's path in the folder. It is named for its place in the tree, so the same recipe gives the same bytes.
    fn make(&self, folder: &Path, name: &str) -> Result<String> {
        match self {
            Self::Source { main, headers } => {
                for File { path, text } in headers.iter().chain([main]) {
                    let path = folder.join(name).join(path);
                    fs::create_dir_all(path.with_file_name(""))?;
                    fs::write(path, text)?;
                }
                Ok(format!("{name}/{}", main.path))
            }
            Self::Dialects { installed, .. } => installed.make(folder, name),
            Self::Cached(inner) => {
                let output = format!("{name}.{}", self.extension());
                Ok(fs::copy(Store::Cache.get(inner)?, folder.join(&output)).map(|_| output)?)
            }
            Self::Step { step, inputs } => {
                let inputs = inputs.par_iter().enumerate().map(|(at, it)| it.make(folder, &format!("{name}-{at}")));
                let (inputs, output) = (inputs.collect::<Result<Vec<_>>>()?, format!("{name}.{}", self.extension()));
                step.run(folder, &inputs, &output).map_err(|error| error.context(Rejected(folder.into())))?;
                Ok(output)
            }
        }
    }
}
