//! The symbols of the vector function ABI, such as `_ZGVdN8v_expf`, which C compilers call from vectorised loops.

mod definitions;
mod dispatch;
mod header;
mod libm;

pub use definitions::module;
#[doc(hidden)]
pub use dispatch::{dispatcher, is_dispatched, private_name, variants};
pub use header::c_header;

use crate::base::{Error, Result, Scalar, Space, Type};
use crate::ir::{Export, Library};
use crate::model::{Masks, Overload, Variant, VectorClass, overloads};

/// One builtin, for one type and one class of registers.
#[derive(Clone)]
pub struct Symbol<'a> {
    pub name: String,
    pub export: &'a Export,
    /// The OpenCL overload that does the work, in parts if it is narrower.
    pub overload: Overload,
    /// The scalar function's name in C.
    scalar: String,
    /// `None` for the scalar function itself.
    #[doc(hidden)]
    pub class: Option<&'a VectorClass>,
    /// Its last argument says which lanes are active.
    pub is_masked: bool,
    pub vector: Type,
    pub inputs: usize,
    /// As C's `sincos` does, a function of several results stores them all through pointers.
    pub stored: usize,
}

/// Those of each builtin that has the key `libm`, in float and double, for each class, without and with a mask.
pub fn symbols<'a>(library: &'a Library) -> Result<Vec<Symbol<'a>>> {
    let (variant, mut symbols) = (library.variant, Vec::new());
    for export in &library.exports {
        let classes = variant.target.file.abi.vector.iter();
        let sizes = |(letter, class): (_, &'a VectorClass)| {
            class.short_bits.into_iter().chain([class.bits]).map(move |bits| (letter, class, bits.0))
        };
        for (letter, class, bits) in classes.flat_map(sizes) {
            let symbol =
                register_for(variant, class).and_then(|own| Symbol::new(library, export, Some((class, bits, own))));
            let Some(symbol) = symbol.filter(|it| it.vector.lanes > 1) else { continue };
            let rest =
                format!("{}{}_{}", symbol.vector.lanes, "v".repeat(symbol.inputs + symbol.stored), symbol.scalar);
            let form =
                |(kind, is_masked)| Symbol { name: format!("_ZGV{letter}{kind}{rest}"), is_masked, ..symbol.clone() };
            symbols.extend([('N', false)].into_iter().chain(class.masks.map(|_| ('M', true))).map(form));
        }
    }
    if symbols.is_empty() {
        let error = Error::new(format!("no chosen builtin has a symbol of the vector function ABI on {variant}"));
        return Err(error.help("the target needs `[abi.vector]`, and the builtin `libm = true`"));
    }
    Ok(symbols)
}

/// The scalar functions that libm lacks, which a loop calls for the elements that are left over.
pub fn scalars<'a>(library: &'a Library) -> Vec<Symbol<'a>> {
    let all = library.exports.iter().filter_map(|export| Symbol::new(library, export, None));
    all.filter(|it| libm::origin(&it.scalar).is_none()).collect()
}

/// Those of C's names that a library of this ABI must leave to libm, or has among its [`scalars`].
pub fn taken<'n>(library: &Library, names: impl Iterator<Item = &'n str>) -> Vec<&'n str> {
    let scalars = scalars(library);
    names.filter(|name| libm::origin(name).is_some() || scalars.iter().any(|it| it.name == *name)).collect()
}

/// The bits of the registers in which a variant computes a class. Portable code takes those of the smallest class.
fn register_for(variant: Variant, class: &VectorClass) -> Option<u32> {
    let own = variant.table.registers.iter().filter(|&&bits| bits <= class.bits).max();
    let bits = own.or(variant.target.file.abi.vector.values().map(|it| &it.bits).min())?;
    (*bits == class.bits || class.feature.is_some()).then_some(bits.0)
}

impl<'a> Symbol<'a> {
    /// It has the scalar's name. A class comes with the bits of its vectors, and of the variant's registers for them.
    fn new(library: &Library, export: &'a Export, class: Option<(&'a VectorClass, u32, u32)>) -> Option<Self> {
        let (entry, instance) = library.describe(export);
        let ty = instance.params.first().map(|ty| ty.scalar).filter(|&ty| entry.interface.libm && !ty.is_narrow())?;
        let (lanes, width) = class.map_or((1, 1), |(_, bits, own)| (bits / ty.bits(), bits.min(own) / ty.bits()));
        let is_plain = |it: &Overload| !it.has_scalars() && it.form.space.is_none_or(|it| it == Space::Private);
        let fitting = overloads(entry, instance, library.variant).into_iter().filter(is_plain);
        let overload = fitting.filter(|it| it.width == width || it.width == 1).max_by_key(|it| it.width)?;
        let scalar = instance.name.at(1) + if ty == Scalar::F32 { "f" } else { "" };
        Some(Self {
            name: scalar.clone(),
            export,
            overload,
            scalar,
            class: class.map(|(class, ..)| class),
            is_masked: false,
            vector: Type::vector(ty, lanes),
            inputs: instance.params.len(),
            stored: if instance.results.len() > 1 { instance.results.len() } else { 0 },
        })
    }

    /// The same under another name.
    pub fn named(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    /// The pointers in one register, and the registers that one result's pointers take.
    pub fn pointers(&self) -> (u32, u32) {
        let each = self.class.map_or(1, |class| class.pointer_bits.0 / 64);
        (each, self.vector.lanes / each)
    }

    fn convention(&self) -> Option<&'a str> {
        self.class?.convention.as_deref()
    }

    /// Whether its mask is an `unsigned` with a bit for each lane. Any other is a vector, whose active lanes are not zero.
    pub fn has_mask_of_bits(&self) -> bool {
        self.class.is_some_and(|class| class.masks == Some(Masks::Bits))
    }
}
