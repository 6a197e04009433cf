//! Builds programs that call a library, in the ways that its users build them.

use super::{Binary, Format, Recipe, Step, flags};
use lanesmith::emit::File;
use lanesmith::target::Variant;

impl Recipe {
    /// An object file of the bitcode and its caller. The two are compiled separately, so they meet by the calling convention.
    pub fn object_beside(self, variant: Variant, caller: String) -> Self {
        let compile = Step::CompileOpenCl { machine: variant.into(), flags: flags("-O1"), to: Format::Object };
        let objects = [self.object_file(variant), Self::source("caller.cl", caller).then(compile)];
        // Both languages have the same caller, and a library has the same code whether or not its caller flushes.
        Self::of(Step::Link(Binary::Relocatable(variant.into())), objects.map(|object| Self::Cached(object.into())))
    }

    /// clang links the bitcode into the caller, or includes the sources, so these flags reach the library's code too.
    pub fn compiled_into(self, variant: Variant, caller: String, own_flags: &[String], to: Format) -> Self {
        let flags = [&flags("-O2"), own_flags].concat();
        Self::of(Step::CompileOpenCl { machine: variant.into(), flags, to }, [Self::source("caller.cl", caller), self])
    }

    /// The object file as a shared object for this machine.
    pub fn shared_object(self, libm: bool) -> Self {
        self.then(Step::Link(Binary::Hosted { libm }))
    }

    /// An object file of an archive of the vector function ABI, and of C that includes its header.
    pub fn called_from_c(self, variant: Variant, header: String, caller: &str, own_flags: Vec<String>) -> Self {
        let caller = Self::Source {
            main: File { path: "caller.c".into(), text: format!("#include \"library.h\"\n{caller}") },
            headers: vec![File { path: "library.h".into(), text: header }],
        };
        let common = flags(&format!("-target {} -O1 -fPIC -fno-builtin", variant.triple()));
        let compile = Step::CompileC { flags: [common, own_flags].concat() };
        Self::of(Step::Link(Binary::Relocatable(variant.into())), [caller.then(compile), self])
    }

    /// A shared object for this machine, of one C file. The compiler has the variant's features and these flags.
    pub fn c_program(text: String, variant: Variant, own_flags: &[String]) -> Self {
        let features = variant.table.llvm_features.iter().map(|it| it.replace('+', "-m"));
        Self::source("program.c", text)
            .then(Step::CompileWithCc { flags: features.chain(own_flags.iter().cloned()).collect() })
    }

    /// A shared object for this machine, of one Rust file.
    pub fn rust_program(text: String) -> Self {
        Self::source("program.rs", text).then(Step::CompileRust)
    }
}
