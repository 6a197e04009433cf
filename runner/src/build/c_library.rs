//! Builds a library for C: an object file for each variant, and the code that chooses among them.

use super::{Binary, Format, Passes, Recipe, Step, flags};
use anyhow::Result;
use lanesmith::emit::c;
use lanesmith::emit::vector_abi::{self, Symbol, is_dispatched, private_name};
use lanesmith::overload::Overload;
use lanesmith::types::Language;
use lanesmith::{Export, Library};

impl Recipe {
    /// An archive, or a shared object of this name. The libraries come best first.
    /// It has the symbols of the vector function ABI that `wanted` accepts, and the `plain` names of C.
    pub fn c_library(
        libraries: &[&Library],
        from: Language,
        wanted: Option<&dyn Fn(&Symbol) -> bool>,
        plain: &[String],
        shared: Option<&str>,
    ) -> Result<Self> {
        let (mut candidates, mut objects, has_dispatcher) =
            (Vec::new(), Vec::new(), is_dispatched(libraries[0].variant));
        for (place, &library) in libraries.iter().enumerate() {
            let mut symbols = Vec::new();
            if let Some(wanted) = wanted {
                symbols = [vector_abi::symbols(library)?, vector_abi::scalars(library)].concat();
                symbols.retain(wanted);
            }
            objects.push(Self::c_object(library, from, &symbols, plain, has_dispatcher.then_some(place))?);
            candidates.push((library, symbols));
        }
        if has_dispatcher {
            let triple = libraries[0].variant.triple();
            let flags =
                flags(&format!("-target {triple} -O2 -fPIC -ffreestanding -fno-stack-protector -ffunction-sections"));
            let dispatcher = Self::source("dispatch.c", vector_abi::dispatcher(&candidates, plain)?);
            objects.insert(0, dispatcher.then(Step::CompileC { flags }));
        }
        let link = shared.map_or(Step::Archive, |name| Step::Link(Binary::Standalone { soname: Some(name.into()) }));
        Ok(Self::of(link, objects))
    }

    /// One variant's code, under its private names if it has a place among those of a dispatcher.
    fn c_object(
        library: &Library,
        from: Language,
        symbols: &[Symbol],
        plain: &[String],
        place: Option<usize>,
    ) -> Result<Self> {
        let own_name = |name: &str| place.map_or(name.into(), |place| private_name(place, name));
        let mut prototypes = if plain.is_empty() { Vec::new() } else { c::prototypes(library)? };
        prototypes.retain(|it| plain.contains(&it.array_name()));
        let is_called = |export: &Export, overload: &Overload| {
            let is_own = |it: &Overload| it.width == overload.width && it.form == overload.form;
            symbols.iter().any(|it| it.export.id == export.id && is_own(&it.overload))
                || prototypes.iter().any(|it| it.export.id == export.id) && c::is_called(library, export, overload)
        };
        let symbols = Vec::from_iter(symbols.iter().map(|it| it.named(own_name(&it.name))));
        let wrappers = Self::source("vector-abi.ll", vector_abi::module(library, &symbols));
        let mut modules = vec![Self::linked(&library.for_vector_abi(), from, &is_called)?, wrappers];
        if !prototypes.is_empty() {
            let text =
                c::exports(library, &prototypes, |name| plain.iter().any(|it| it == name).then(|| own_name(name)));
            let (machine, flags) = (library.variant.into(), flags("-O2 -Xclang -disable-llvm-passes"));
            modules.push(Self::source("plain.cl", text).then(Step::CompileOpenCl {
                machine,
                flags,
                to: Format::Bitcode,
            }));
        }
        let exports = Vec::from_iter(symbols.into_iter().map(|it| it.name).chain(plain.iter().map(|it| own_name(it))));
        let module = Self::of(Step::LinkModules, modules);
        Ok(module.after(Passes::Full, library.variant, &exports).object_file(library.variant))
    }
}
