//! Builds a library of the vector function ABI: an object file for each variant, and the code that chooses among them.

use super::{Binary, Passes, Recipe, Step, flags};
use anyhow::Result;
use lanesmith::emit::vector_abi::{self, Symbol, is_dispatched, private_name};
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
        let (mut candidates, mut objects, has_dispatcher) =
            (Vec::new(), Vec::new(), is_dispatched(libraries[0].variant));
        for (place, &library) in libraries.iter().enumerate() {
            let mut symbols = [vector_abi::symbols(library)?, vector_abi::scalars(library)].concat();
            symbols.retain(wanted);
            objects.push(Self::vector_object(library, from, &symbols, has_dispatcher.then_some(place))?);
            candidates.push((library, symbols));
        }
        if has_dispatcher {
            let triple = libraries[0].variant.triple();
            let flags =
                flags(&format!("-target {triple} -O2 -fPIC -ffreestanding -fno-stack-protector -ffunction-sections"));
            let dispatcher = Self::source("dispatch.c", vector_abi::dispatcher(&candidates)?);
            objects.insert(0, dispatcher.then(Step::CompileC { flags }));
        }
        let link = shared.map_or(Step::Archive, |name| Step::Link(Binary::Standalone { soname: Some(name.into()) }));
        Ok(Self::of(link, objects))
    }

    /// One variant's code, under its private names if it has a place among those of a dispatcher.
    fn vector_object(library: &Library, from: Language, symbols: &[Symbol], place: Option<usize>) -> Result<Self> {
        let is_called = |export: &Export, overload: &Overload| {
            symbols.iter().any(|it| {
                it.export.id == export.id && it.overload.width == overload.width && it.overload.form == overload.form
            })
        };
        let mut symbols = symbols.to_vec();
        if let Some(place) = place {
            symbols.iter_mut().for_each(|it| it.name = private_name(place, &it.name));
        }
        let wrappers = Self::source("vector-abi.ll", vector_abi::module(library, &symbols));
        let module =
            Self::of(Step::LinkModules, [Self::linked(&library.for_vector_abi(), from, &is_called)?, wrappers]);
        let exports = Vec::from_iter(symbols.into_iter().map(|it| it.name));
        Ok(module.after(Passes::Full, library.variant, &exports).object_file(library.variant))
    }
}
