//! The C header, which declares the symbols and tells GCC that they exist.

use super::Symbol;
use super::libm::{self, Origin};
use crate::base::Result;
use crate::emit::header;
use crate::ir::Library;
use crate::model::VectorClass;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Prototype {
    pub result: String,
    pub name: String,
    pub params: Vec<String>,
    convention: Option<String>,
    /// Of a scalar function that libm has.
    origin: Option<Origin>,
}

#[derive(Serialize)]
struct Class<'a> {
    defined: &'a str,
    functions: Vec<Prototype>,
}

#[derive(Serialize)]
struct Header<'a> {
    header: String,
    scalars: Vec<Prototype>,
    classes: Vec<Class<'a>>,
    has_masks: bool,
}

impl Symbol<'_> {
    pub(super) fn scalar_prototype(&self) -> Prototype {
        let element = self.vector.scalar.opencl();
        let params = [vec![element.to_owned(); self.inputs], vec![format!("{element} *"); self.stored]].concat();
        let result = if self.stored == 0 { element } else { "void" }.into();
        Prototype { result, name: self.scalar.clone(), params, convention: None, origin: libm::origin(&self.scalar) }
    }

    fn prototype(&self) -> Prototype {
        let (vector, (each, registers)) =
            (format!("lanesmith_{}{}", self.vector.scalar.opencl(), self.vector.lanes), self.pointers());
        let pointers = vec![format!("lanesmith_addresses{each}"); self.stored * registers as usize];
        let mut params = [vec![vector.clone(); self.inputs], pointers].concat();
        params.extend(self.is_masked.then(|| if self.has_mask_of_bits() { "unsigned".into() } else { vector.clone() }));
        let result = if self.stored == 0 { vector } else { "void".into() };
        Prototype {
            result,
            name: self.name.clone(),
            params,
            convention: self.convention().map(String::from),
            origin: None,
        }
    }
}

/// The C header, which declares the symbols and tells GCC that they exist.
pub fn c_header(library: &Library, symbols: &[Symbol]) -> Result<String> {
    let mut scalars: Vec<_> = symbols.iter().map(Symbol::scalar_prototype).collect();
    scalars.dedup_by(|a, b| a.name == b.name);
    let of_class = |class: &VectorClass| {
        symbols
            .iter()
            .filter(|it| it.class.is_some_and(|own| std::ptr::eq(own, class)))
            .map(Symbol::prototype)
            .collect()
    };
    let classes = library.variant.target.file.abi.vector.values();
    let classes = classes.map(|it| Class { defined: &it.defined, functions: of_class(it) }).collect();
    let has_masks = symbols.iter().any(|it| it.is_masked);
    library
        .project
        .templates
        .render("vector.h", &Header { header: header(library, "the specs"), scalars, classes, has_masks })
}
