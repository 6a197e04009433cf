//! The symbols of the vector function ABI, such as `_ZGVdN8v_expf`, which C compilers call from vectorised loops.

use super::header;
use crate::diagnostic::{Error, Result};
use crate::library::{Export, Library};
use crate::overload::{Overload, overloads};
use crate::target::VectorClass;
use crate::types::{Scalar, Space, Type};
use serde::Serialize;

/// One builtin, for one type and one class of registers.
pub struct Symbol<'a> {
    pub name: String,
    pub export: &'a Export,
    /// The OpenCL overload that does the work.
    pub overload: Overload,
    /// The scalar function's name in C.
    scalar: String,
    class: &'a VectorClass,
    pub vector: Type,
    pub inputs: usize,
    /// As C's `sincos` does, a function of several results stores them all through pointers.
    pub stored: usize,
}

/// Those of each builtin that has the key `libm`, in float and double, for each class that the variant has registers for.
pub fn symbols<'a>(library: &'a Library) -> Result<Vec<Symbol<'a>>> {
    let (variant, mut symbols) = (library.variant, Vec::new());
    for export in library.exports.iter().filter(|export| library.describe(export).0.libm) {
        let (entry, instance) = library.describe(export);
        let (ty, inputs) = (instance.params[0].scalar, instance.params.len());
        let stored = if instance.results.len() > 1 { instance.results.len() } else { 0 };
        let scalar = instance.name.at(1) + if ty == Scalar::F32 { "f" } else { "" };
        for (letter, class) in &variant.target.file.abi.vector {
            let vector = Type::vector(ty, class.bits.0 / ty.bits());
            let fits = |it: &Overload| {
                it.width == vector.lanes && !it.has_scalars() && it.form.space.is_none_or(|it| it == Space::Private)
            };
            let overload = overloads(entry, instance, variant).into_iter().find(fits);
            if let Some(overload) =
                overload.filter(|_| ty != Scalar::F16 && variant.table.registers.contains(&class.bits))
            {
                let name = format!("_ZGV{letter}N{}{}_{scalar}", vector.lanes, "v".repeat(inputs + stored));
                symbols.push(Symbol { name, export, overload, scalar: scalar.clone(), class, vector, inputs, stored });
            }
        }
    }
    if symbols.is_empty() {
        let error = Error::new(format!("no chosen builtin has a symbol of the vector function ABI on {variant}"));
        return Err(error.help("the target needs `[abi.vector]` and registers, and the builtin `libm = true`"));
    }
    Ok(symbols)
}

impl Symbol<'_> {
    /// The pointers in one register, and the registers that one result's pointers take.
    pub fn pointers(&self) -> (u32, u32) {
        let each = self.class.pointer_bits.0 / 64;
        (each, self.vector.lanes / each)
    }

    fn definition(&self, library: &Library) -> String {
        let (element, lanes, (each, registers)) = (self.vector.scalar.llvm(), self.vector.lanes, self.pointers());
        let vector = format!("<{lanes} x {element}>");
        let mut args: Vec<_> = (0..self.inputs).map(|at| format!("{vector} %x{at}")).collect();
        let (mut params, mut lines) = (args.clone(), Vec::new());
        for result in 1..self.stored {
            lines.push(format!("%room{result} = alloca {vector}"));
            args.push(format!("ptr %room{result}"));
        }
        let callee = self.overload.symbol(library.variant);
        lines.push(format!("%result0 = call {vector} @{callee}({})", args.join(", ")));
        for result in 0..self.stored {
            params.extend((0..registers).map(|register| format!("<{each} x ptr> %to{result}.{register}")));
            lines.extend((result > 0).then(|| format!("%result{result} = load {vector}, ptr %room{result}")));
        }
        for (lane, result) in (0..lanes).flat_map(|lane| (0..self.stored).map(move |result| (lane, result))) {
            let (name, register, place) = (format!("{result}.{lane}"), lane / each, lane % each);
            lines.extend([
                format!("%value{name} = extractelement {vector} %result{result}, i32 {lane}"),
                format!("%address{name} = extractelement <{each} x ptr> %to{result}.{register}, i32 {place}"),
                format!("store {element} %value{name}, ptr %address{name}"),
            ]);
        }
        let (returns, value) = if self.stored == 0 { (vector.as_str(), " %result0") } else { ("void", "") };
        format!(
            "\ndefine {returns} @{}({}) #0 {{\n  {}\n  ret {returns}{value}\n}}\n",
            self.name,
            params.join(", "),
            lines.join("\n  ")
        )
    }

    fn declaration(&self, library: &Library) -> String {
        let vector = format!("<{} x {}>", self.vector.lanes, self.vector.scalar.llvm());
        let params = [vec![vector.as_str(); self.inputs], vec!["ptr"; self.stored.saturating_sub(1)]].concat();
        format!("declare {vector} @{}({})\n", self.overload.symbol(library.variant), params.join(", "))
    }

    fn scalar_prototype(&self) -> Prototype {
        let element = self.vector.scalar.opencl();
        let params = [vec![element.to_owned(); self.inputs], vec![format!("{element} *"); self.stored]].concat();
        Prototype { result: if self.stored == 0 { element } else { "void" }.into(), name: self.scalar.clone(), params }
    }

    fn prototype(&self) -> Prototype {
        let (vector, (each, registers)) =
            (format!("lanesmith_{}{}", self.vector.scalar.opencl(), self.vector.lanes), self.pointers());
        let pointers = vec![format!("lanesmith_addresses{each}"); self.stored * registers as usize];
        let params = [vec![vector.clone(); self.inputs], pointers].concat();
        Prototype { result: if self.stored == 0 { vector } else { "void".into() }, name: self.name.clone(), params }
    }
}

/// LLVM IR that defines the symbols by calls of their overloads.
pub fn module(library: &Library, symbols: &[Symbol]) -> String {
    let declarations: std::collections::BTreeSet<_> = symbols.iter().map(|it| it.declaration(library)).collect();
    let definitions = symbols.iter().map(|it| it.definition(library));
    let attributes = super::llvm::attributes(library.variant);
    let text: String = declarations.into_iter().chain(definitions).collect();
    format!("; {}\n\n{text}\nattributes #0 = {{ {attributes} }}\n", header(library, "the specs"))
}

#[derive(PartialEq, Serialize)]
struct Prototype {
    result: String,
    name: String,
    params: Vec<String>,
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
}

/// The C header, which declares the symbols and tells GCC that they exist.
pub fn c_header(library: &Library, symbols: &[Symbol]) -> Result<String> {
    let mut scalars: Vec<_> = symbols.iter().map(Symbol::scalar_prototype).collect();
    scalars.dedup();
    let class = |class: &'_ VectorClass| {
        symbols.iter().filter(|it| std::ptr::eq(it.class, class)).map(Symbol::prototype).collect()
    };
    let classes = library
        .variant
        .target
        .file
        .abi
        .vector
        .values()
        .map(|it| Class { defined: &it.defined, functions: class(it) })
        .collect();
    library.project.templates.render("vector.h", &Header { header: header(library, "the specs"), scalars, classes })
}
