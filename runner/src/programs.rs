//! Programs of OpenCL C that call a library, built in the ways that its users build them.

use crate::compile::{OBJECT, Recipe, clang, llc, words};
use anyhow::Result;
use lanesmith::Library;
use lanesmith::emit::{File, clc};
use lanesmith::target::Variant;

impl Recipe {
    /// The library's OpenCL C, for a program that includes it.
    pub fn included(library: &Library) -> Result<Self> {
        Ok(Self { sources: clc::files(library)?, steps: Vec::new(), product: clc::MAIN_FILE, ..Self::default() })
    }

    pub(crate) fn with_caller(mut self, text: String) -> Self {
        self.sources.push(File { path: "caller.cl".into(), text });
        self
    }

    /// An object file of the bitcode and its caller. The two are compiled apart, so they meet by the calling convention.
    pub fn object_beside(self, variant: Variant, caller: String) -> Self {
        let steps = [
            llc(variant, OBJECT),
            clang(variant, "-O1 -c caller.cl -o caller.o"),
            words("ld.lld -r library.o caller.o -o program.o"),
        ];
        self.with_caller(caller).then(steps, "program.o")
    }

    /// clang links the bitcode into the caller, or includes the sources, so these flags reach the library's code too.
    fn compiled_into(self, variant: Variant, caller: String, flags: &[String], product: &'static str) -> Self {
        let library = match self.product {
            clc::MAIN_FILE => vec!["-DCLC_LINKAGE=static inline".into(), "-include".into(), clc::MAIN_FILE.into()],
            bitcode => words(&format!("-Xclang -mlink-builtin-bitcode -Xclang {bitcode}")),
        };
        let stage = if product.ends_with(".s") { "-S" } else { "-c" };
        let compile = [clang(variant, &format!("-O2 {stage} caller.cl -o {product}")), library, flags.into()].concat();
        self.with_caller(caller).then([compile], product)
    }

    /// An object file of the caller, with the library compiled into it.
    pub fn object(self, variant: Variant, caller: String, flags: &[String]) -> Self {
        self.compiled_into(variant, caller, flags, "program.o")
    }

    /// The same as assembly text, such as PTX.
    pub fn device_program(self, variant: Variant, caller: String, flags: &[String]) -> Self {
        self.compiled_into(variant, caller, flags, "program.s")
    }

    /// The object file as a shared object for this machine. There is no libm to fall back on, unless `libraries` names it.
    pub fn shared_object(self, libraries: &str) -> Self {
        let link =
            format!("clang -shared -fuse-ld=lld -Wl,--no-undefined -Wl,-Bsymbolic program.o {libraries} -o program.so");
        self.then([words(&link)], "program.so")
    }

    /// A shared object for this machine, of an archive of the vector function ABI and C that includes its header.
    pub fn called_from_c(mut self, header: String, caller: &str, flags: Vec<String>) -> Self {
        let text = format!("#include \"library.h\"\n{caller}");
        self.sources.extend([File { path: "library.h".into(), text: header }, File { path: "caller.c".into(), text }]);
        let link = "clang -O1 -fPIC -fno-builtin -shared -fuse-ld=lld -Wl,--no-undefined -Wl,-Bsymbolic caller.c library.a -o program.so";
        self.then([[words(link), flags].concat()], "program.so")
    }

    /// The object file as the code object that AMD's drivers load.
    pub fn code_object(self) -> Self {
        self.then([words("ld.lld -shared --no-undefined program.o -o program.hsaco")], "program.hsaco")
    }
}
