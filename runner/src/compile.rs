//! The compilers' command lines: from generated text to a library in bitcode, machine code or PTX.

use crate::toolchain::{Llvm, Rustc, run};
use crate::{constants, spirv, subnormals};
use anyhow::{Result, ensure};
use lanesmith::emit::{File, clc, llvm};
use lanesmith::overload::{Overload, overloads};
use lanesmith::target::Variant;
use lanesmith::types::Language;
use lanesmith::{Export, Library};
use rayon::prelude::*;
use std::fs;

/// Everything that a compiled file depends on, but for the compiler's version.
#[derive(Default)]
pub struct Recipe {
    /// Compiled first, side by side. Each product joins the sources under its name.
    pub(crate) parts: Vec<(String, Recipe)>,
    pub(crate) sources: Vec<File>,
    /// Each is a tool and its arguments, run in a folder that has the sources.
    pub(crate) steps: Vec<Vec<String>>,
    pub(crate) product: &'static str,
}

pub(crate) fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

/// clang, set up for a variant's OpenCL C.
pub(crate) fn clang(variant: Variant, rest: &str) -> Vec<String> {
    clang_for(variant, variant.table.cpu.as_ref(), rest)
}

pub(crate) fn clang_for(variant: Variant, cpu: Option<&String>, rest: &str) -> Vec<String> {
    let file = &variant.target.file;
    let mut step =
        words("clang -x cl -cl-std=CL3.0 -cl-no-stdinc -Wall -Werror -Wno-psabi -Wno-tautological-compare -fPIC");
    step.extend(["-target".into(), file.triple.clone()]);
    let generic = if file.spaces.contains_key(&lanesmith::types::Space::Generic) { '+' } else { '-' };
    let mut frontend = vec![format!(
        "-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,+__opencl_c_fp64,+__opencl_c_int64,\
         +cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,{generic}__opencl_c_generic_address_space"
    )];
    frontend.extend(cpu.into_iter().flat_map(|cpu| ["-target-cpu".into(), cpu.clone()]));
    frontend.extend(variant.table.llvm_features.iter().flat_map(|feature| ["-target-feature".into(), feature.clone()]));
    step.extend(frontend.into_iter().flat_map(|option| ["-Xclang".into(), option]));
    step.extend(file.clang_flags.iter().cloned().chain(words(rest)));
    step
}

/// llc, set up for a variant. NVPTX takes its processor from the command line only.
pub(crate) fn llc(variant: Variant, rest: &str) -> Vec<String> {
    let cpu = variant.table.cpu.iter().map(|cpu| format!("-mcpu={cpu}"));
    let features = variant.table.llvm_features.iter().map(|feature| format!("-mattr={feature}"));
    words("llc -O2 library.bc").into_iter().chain(cpu).chain(features).chain(words(rest)).collect()
}

/// Keeps the functions that `symbols` lists and what they call, and runs these passes on them.
pub(crate) fn optimise(variant: Variant, passes: &str) -> Vec<String> {
    opt(variant, &format!("-passes=internalize,globaldce,{passes} -internalize-public-api-file=symbols"))
}

/// opt, from `all.bc` to `library.bc`.
pub(crate) fn opt(variant: Variant, rest: &str) -> Vec<String> {
    // Otherwise it turns loops into calls of these, and the code must need no libc.
    let no_libc = "-disable-builtin=memset -disable-builtin=memcpy -disable-builtin=memmove";
    [words(&format!("opt {no_libc} {rest} all.bc -o library.bc")), variant.target.file.opt_flags.clone()].concat()
}

/// Those of the overloads that `wanted` accepts.
fn symbols(library: &Library, wanted: &dyn Fn(&Export, &Overload) -> bool) -> Vec<String> {
    let mut symbols = Vec::new();
    for export in &library.exports {
        let (entry, instance) = library.describe(export);
        let all = overloads(entry, instance, library.variant);
        symbols.extend(all.iter().filter(|it| wanted(export, it)).map(|it| it.symbol(library.variant)));
    }
    symbols
}

pub(crate) const OBJECT: &str = "-filetype=obj -relocation-model=pic -o library.o";

impl Recipe {
    /// Optimised bitcode that exports the overloads that `wanted` accepts, and nothing else.
    pub fn bitcode(library: &Library, from: Language, wanted: &dyn Fn(&Export, &Overload) -> bool) -> Result<Self> {
        let unflushed = &library.variant.target.never_flushed;
        let is_unflushed = |export: &Export, overload: &Overload| {
            unflushed.builtins.iter().any(|it| it.text == library.describe(export).0.key.text)
                && wanted(export, overload)
        };
        let recipe =
            Self::linked(library, from, wanted)?.then([optimise(library.variant, "default<O2>")], "library.bc");
        Ok(recipe.keeping_subnormals(&symbols(library, &is_unflushed), &unflushed.types))
    }

    /// Bitcode as the sources have it, with at least the overloads that `wanted` accepts.
    pub fn linked(library: &Library, from: Language, wanted: &dyn Fn(&Export, &Overload) -> bool) -> Result<Self> {
        ensure!(from != Language::Rust, "bitcode is built from `llvm` or `clc`");
        let variant = library.variant;
        let symbols = String::from_iter(symbols(library, wanted).into_iter().map(|it| it + "\n"));
        ensure!(!symbols.is_empty(), "{variant} leaves all of the chosen builtins to its runtime");
        let (mut sources, steps) = match from {
            Language::Clc => (
                clc::files(library)?,
                vec![clang_for(
                    variant,
                    variant.table.library_cpu(),
                    &format!("-O2 -Xclang -disable-llvm-passes -emit-llvm -c {} -o all.bc", clc::MAIN_FILE),
                )],
            ),
            _ => {
                let files = llvm::files(library, wanted)?;
                let link = words("llvm-link -o all.bc layout.bc")
                    .into_iter()
                    .chain(files.iter().map(|file| file.path.clone()))
                    .collect();
                // The IR names no data layout, since that differs between versions of LLVM. An empty module brings it.
                let layout = words(&format!("opt -mtriple={} /dev/null -o layout.bc", variant.target.file.triple));
                (files, vec![layout, link])
            }
        };
        sources.push(File { path: "symbols".into(), text: symbols });
        Ok(Self { sources, steps, product: "all.bc", ..Self::default() })
    }

    pub(crate) fn then(mut self, steps: impl IntoIterator<Item = Vec<String>>, product: &'static str) -> Self {
        self.steps.extend(steps);
        Self { product, ..self }
    }

    /// The bitcode as assembly text.
    pub fn assembly(self, variant: Variant) -> Self {
        self.then([llc(variant, "-o library.s")], "library.s")
    }

    /// The bitcode as a shared object of its own target. Any undefined symbol is an error.
    pub fn machine_code(self, variant: Variant) -> Self {
        self.then([llc(variant, OBJECT), words("ld.lld -shared --no-undefined library.o -o library.so")], "library.so")
    }

    /// A shared object for this machine, of one Rust file.
    pub fn rust_program(text: String) -> Self {
        let compile = words(
            "rustc --edition 2024 --crate-type cdylib -C opt-level=3 -C codegen-units=1 -C overflow-checks -C strip=symbols -D warnings program.rs -o program.so",
        );
        Self {
            sources: vec![File { path: "program.rs".into(), text }],
            steps: vec![compile],
            product: "program.so",
            ..Self::default()
        }
    }

    pub(crate) fn extension(&self) -> &str {
        self.product.rsplit('.').next().unwrap_or_default()
    }

    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for text in self.sources.iter().flat_map(|file| [&file.path, &file.text]).chain(self.steps.iter().flatten()) {
            hasher.update(&text.len().to_le_bytes()).update(text.as_bytes());
        }
        self.parts.iter().for_each(|(_, part)| _ = hasher.update(part.digest().as_bytes()));
        hasher.finalize().to_hex()[..32].into()
    }

    pub(crate) fn compiler(&self) -> Result<String> {
        Ok(if self.steps[0][0] == "rustc" {
            Rustc::find()?.version.clone()
        } else {
            format!("llvm {}", Llvm::find()?.version)
        })
    }

    /// Runs the steps, and gives the bytes of the product.
    pub fn compile(&self) -> Result<Vec<u8>> {
        let mut folder = tempfile::Builder::new().prefix("lanesmith-").tempdir()?;
        let inside = folder.path();
        self.parts
            .par_iter()
            .try_for_each(|(name, part)| anyhow::Ok(fs::write(inside.join(name), part.compile()?)?))?;
        for File { path, text } in &self.sources {
            let text = if path.ends_with(".ll") { &Llvm::find()?.dialect(text) } else { text };
            let path = folder.path().join(path);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, text)?;
        }
        for step in &self.steps {
            if step[0] == subnormals::BY_TYPE {
                subnormals::add_by_type(folder.path(), &step[1..])?;
                continue;
            } else if step[0] == constants::STEP {
                let path = folder.path().join(&step[1]);
                fs::write(&path, constants::as_whole_vectors(&fs::read_to_string(&path)?))?;
                continue;
            } else if step[0] == spirv::STEP {
                spirv::finish(folder.path(), step[1].parse()?)?;
                continue;
            }
            let mut tool = if step[0] == "rustc" { Rustc::find()?.command() } else { Llvm::find()?.tool(&step[0]) };
            if let Err(error) = run(tool.args(&step[1..]), folder.path()) {
                folder.disable_cleanup(true);
                return Err(error.context(format!(
                    "the generated code did not compile; it is kept in {}",
                    folder.path().display()
                )));
            }
        }
        Ok(fs::read(folder.path().join(self.product))?)
    }
}
