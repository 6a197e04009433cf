//! Builds a library's generated text into bitcode, machine code or PTX.

use super::toolchain::{Llvm, Ptxas};
use super::{Binary, Format, Machine, Passes, Recipe, Step};
use anyhow::{Context, Result, ensure};
use lanesmith::emit::{self, File, clc, llvm};
use lanesmith::overload::{Overload, overloads};
use lanesmith::spec::Home;
use lanesmith::target::{Device, NeverFlushed, Variant};
use lanesmith::types::Language;
use lanesmith::{Export, Library};

/// Says which overloads are to be built.
pub(super) type Wanted<'a> = &'a dyn Fn(&Export, &Overload) -> bool;

pub(crate) fn flags(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

pub(super) fn symbols(library: &Library, wanted: Wanted) -> Vec<String> {
    let mut symbols = Vec::new();
    for export in &library.exports {
        let (entry, instance) = library.describe(export);
        let all = overloads(entry, instance, library.variant);
        symbols.extend(all.iter().filter(|it| wanted(export, it)).map(|it| it.symbol(library.variant)));
    }
    symbols
}

fn home<'a>(library: &Library<'a>) -> Option<&'a Home> {
    library.project.catalog.abi()?.home_on(library.variant.target)
}

impl Recipe {
    /// The bitcode that programs link. It exports the overloads that `wanted` accepts, and nothing else.
    pub fn bitcode(library: &Library, from: Language, wanted: Wanted) -> Result<Self> {
        if home(library).is_some() {
            return Self::linked(library, from, wanted);
        }
        // A builtin keeps subnormals only in the code that is inlined into it by now.
        if !library.variant.target.never_flushed.builtins.is_empty() {
            return Self::optimised(library, from, wanted);
        }
        Self::exporting(library, from, wanted, Passes::Library)
    }

    /// The same, fully optimised and so ready for the code generator.
    pub fn optimised(library: &Library, from: Language, wanted: Wanted) -> Result<Self> {
        Self::exporting(library, from, wanted, Passes::Full)
    }

    fn exporting(library: &Library, from: Language, wanted: Wanted, passes: Passes) -> Result<Self> {
        let bitcode = Self::linked(library, from, wanted)?.after(passes, library.variant, &symbols(library, wanted));
        Ok(bitcode.keeping_subnormals(library, from))
    }

    /// A function takes the mode of the program that it is linked into unless it states its own, and LLVM inlines only
    /// where the two agree.
    fn keeping_subnormals(self, library: &Library, from: Language) -> Self {
        let NeverFlushed { builtins, types } = &library.variant.target.never_flushed;
        if builtins.is_empty() && types.is_empty() {
            return self;
        }
        let public = symbols(library, &|export, overload| {
            builtins.iter().any(|it| it.text == library.describe(export).0.key.text)
                || overload.params.iter().chain(&overload.result).any(|ty| types.contains(&ty.scalar))
        });
        let symbols = public.into_iter().chain(emit::internal_symbols(library, from, types));
        let table = String::from_iter(symbols.map(|symbol| format!("{symbol},denormal-fp-math-f32=ieee\n")));
        Self::of(Step::ForceAttributes, [self, Self::source("attributes.csv", table)])
    }

    /// Bitcode as the sources have it, with at least the overloads that `wanted` accepts.
    pub fn linked(library: &Library, from: Language, wanted: Wanted) -> Result<Self> {
        let variant = library.variant;
        ensure!(matches!(from, Language::Llvm | Language::Clc), "bitcode is built from `llvm` or `clc`");
        ensure!(!symbols(library, wanted).is_empty(), "{variant} leaves all of the chosen builtins to its runtime");
        ensure!(from == Language::Llvm || library.project.catalog.abi().is_none(), "that ABI is built from `llvm`");
        if let Some(home) = home(library) {
            return Self::for_older_llvm(library, home, wanted);
        } else if from == Language::Clc {
            let mut machine = Machine::from(variant);
            machine.cpu = variant.table.library_cpu().cloned();
            let flags = flags("-O2 -Xclang -disable-llvm-passes");
            return Ok(Self::opencl(library)?.then(Step::CompileOpenCl { machine, flags, to: Format::Bitcode }));
        }
        // The IR names no data layout, since that differs between versions of LLVM. An empty module brings it.
        let empty = Self::source("layout.ll", format!("target triple = {:?}\n", variant.triple()));
        let modules = Self::modules(library, wanted)?;
        Ok(Self::of(Step::LinkModules, [empty.then(Step::Assemble)].into_iter().chain(modules)))
    }

    /// The library of an ABI as it ships, which the oldest LLVM among its users writes.
    fn for_older_llvm(library: &Library, home: &Home, wanted: Wanted) -> Result<Self> {
        let (Home { llvm: major, triple, data_layout, .. }, source) =
            (home, |it: File| Self::source(&it.path, it.text));
        let first =
            Self::source("layout.ll", format!("target datalayout = {data_layout:?}\ntarget triple = {triple:?}\n"));
        let modules = llvm::files_for_version(library, wanted, *major)?.into_iter().map(source);
        let linked = Self::of(Step::LinkForOlder { major: *major }, [first].into_iter().chain(modules));
        let exports = Self::source("symbols", symbols(library, wanted).join("\n"));
        Ok(Self::of(Step::InlineForOlder { major: *major }, [linked, exports]))
    }

    /// The library's OpenCL C.
    pub fn opencl(library: &Library) -> Result<Self> {
        let mut headers = clc::files(library)?;
        let main = headers.iter().position(|it| it.path == clc::MAIN_FILE).context("the OpenCL C has no main file")?;
        Ok(Self::Source { main: headers.remove(main), headers })
    }

    /// The modules of the library's IR.
    pub(crate) fn modules(library: &Library, wanted: Wanted) -> Result<Vec<Self>> {
        let source = |file: File| Self::source(&file.path, file.text);
        let newest = llvm::files(library, wanted)?.into_iter().map(source);
        let Some(old) = Llvm::find().ok().filter(|it| it.major < llvm::NEWEST_DIALECT) else {
            return Ok(newest.collect());
        };
        let both = newest.zip(llvm::files_for_version(library, wanted, old.major)?.into_iter().map(source));
        Ok(both
            .map(|(newest, installed)| Self::Dialects { newest: newest.into(), installed: installed.into() })
            .collect())
    }

    /// Keeps these functions of a module and what they call, and runs the passes on them.
    pub(crate) fn after(self, passes: Passes, variant: Variant, exports: &[String]) -> Self {
        let exports = Self::source("symbols", exports.join("\n"));
        Self::of(Step::Optimise { machine: variant.into(), passes }, [self, exports])
    }

    /// The module as assembly text.
    pub fn assembly(self, variant: Variant) -> Self {
        self.then(Step::Codegen { machine: variant.into(), to: Format::Assembly })
    }

    pub(super) fn object_file(self, variant: Variant) -> Self {
        self.then(Step::Codegen { machine: variant.into(), to: Format::Object })
    }

    /// The module as a shared object of its own target. Any undefined symbol is an error.
    pub fn machine_code(self, variant: Variant) -> Self {
        self.object_file(variant).code_object()
    }

    /// The module as far towards its chip's instructions as the installed tools take it, and what that product is called.
    pub fn for_chip(self, variant: Variant) -> (Self, &'static str) {
        if variant.target.file.runs_on != Some(Device::Cuda) {
            return (self.object_file(variant), "machine code");
        }
        let (ptx, chip) = (self.assembly(variant), variant.table.cpu.clone().unwrap_or_default());
        match Ptxas::for_chip(&chip) {
            Some(ptxas) => (ptx.then(Step::AssemblePtx { chip, ptxas }), "machine code"),
            None => (ptx, "PTX, for want of a ptxas"),
        }
    }

    /// The object file as a shared object that needs no other, which is what AMD's drivers load.
    pub fn code_object(self) -> Self {
        self.then(Step::Link(Binary::Standalone { soname: None }))
    }
}
