//! Builds a library of the vector function ABI: an object file for each variant, and the code that chooses among them.

use crate::compile::{OBJECT, Recipe, llc, optimise, words};
use crate::constants;
use anyhow::Result;
use lanesmith::emit::File;
use lanesmith::emit::vector_abi::{self, Symbol, private_name};
use lanesmith::overload::Overload;
use lanesmith::types::Language;
use lanesmith::{Export, Library};

impl Recipe {
    /// An archive, or a shared object of this name, with the symbols that `wanted` accepts. The libraries come best first.
    pub fn vector_abi(
        libraries: &[&Library],
        from: Language,
        wanted: &dyn Fn(&Symbol) -> bool,
        shared: Option<&str>,
    ) -> Result<Self> {
        let (mut candidates, mut parts) = (Vec::new(), Vec::new());
        for (place, &library) in libraries.iter().enumerate() {
            let mut symbols = [vector_abi::symbols(library)?, vector_abi::scalars(library)].concat();
            symbols.retain(wanted);
            parts.push((format!("variant{place}.o"), Self::vector_object(library, from, &symbols, place)?));
            candidates.push((library, symbols));
        }
        let sources = vec![File { path: "dispatch.c".into(), text: vector_abi::dispatcher(&candidates)? }];
        let triple = &libraries[0].variant.target.file.triple;
        let flags = "-O2 -fPIC -ffreestanding -fno-stack-protector -ffunction-sections";
        let compile = words(&format!("clang -target {triple} {flags} -c dispatch.c -o dispatch.o"));
        let objects = String::from_iter(parts.iter().map(|(name, _)| format!(" {name}")));
        let (link, product) = match shared {
            Some(name) => {
                let link = format!("ld.lld -shared --no-undefined dispatch.o{objects} -o library.so -soname");
                ([words(&link), vec![name.into()]].concat(), "library.so")
            }
            None => (words(&format!("llvm-ar rcs library.a dispatch.o{objects}")), "library.a"),
        };
        Ok(Self { parts, sources, steps: vec![compile, link], product })
    }

    /// One variant's code, under its private names.
    fn vector_object(library: &Library, from: Language, symbols: &[Symbol], place: usize) -> Result<Self> {
        let is_called = |export: &Export, overload: &Overload| {
            symbols.iter().any(|it| {
                it.export.id == export.id && it.overload.width == overload.width && it.overload.form == overload.form
            })
        };
        let mut symbols = symbols.to_vec();
        symbols.iter_mut().for_each(|it| it.name = private_name(place, &it.name));
        let mut recipe = Self::linked(library, from, &is_called)?;
        recipe.sources.retain(|file| file.path != "symbols");
        recipe.sources.extend([
            File { path: "symbols".into(), text: symbols.iter().map(|it| format!("{}\n", it.name)).collect() },
            File { path: "vector-abi.ll".into(), text: vector_abi::module(library, &symbols) },
        ]);
        let link = words("llvm-link all.bc vector-abi.ll -o all.bc");
        let recipe = recipe.then([link, optimise(library.variant, "default<O2>")], "library.bc");
        let recipe = if library.variant.table.whole_constants { recipe.with_whole_constants() } else { recipe };
        Ok(recipe.then([llc(library.variant, &format!("-function-sections {OBJECT}"))], "library.o"))
    }

    fn with_whole_constants(self) -> Self {
        let rewrite = format!("{} library.ll", constants::STEP);
        let steps = ["opt -S library.bc -o library.ll", &rewrite, "llvm-link library.ll -o library.bc"];
        self.then(steps.map(words), "library.bc")
    }
}
