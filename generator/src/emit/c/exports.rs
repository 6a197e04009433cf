//! Gives a compiled library C's names: each function on single values and on arrays, as OpenCL C that calls its overloads.

use super::Prototype;
use crate::base::{Result, Scalar, Space, Type};
use crate::emit::clc::{type_definitions, type_name};
use crate::emit::header;
use crate::ir::{Export, Library};
use crate::model::{InstanceId, Overload, overloads};
use serde::Serialize;
use std::collections::BTreeSet;

/// The overloads that the two forms call: the scalar one, and the widest that fits a register.
fn callees(library: &Library, export: &Export) -> Option<[Overload; 2]> {
    let (entry, instance) = library.describe(export);
    let mut all = overloads(entry, instance, library.variant);
    all.retain(|it| !it.has_scalars() && it.form.space.is_none_or(|it| it == Space::Private));
    let widest = all.iter().rfind(|it| it.width <= library.native_width(export))?;
    Some([all.iter().find(|it| it.width == 1)?.clone(), widest.clone()])
}

/// Whether the library has the overloads that the two forms of a builtin call.
pub fn can_export(library: &Library, id: InstanceId) -> bool {
    library.exports.iter().any(|it| it.id == id && callees(library, it).is_some())
}

pub fn is_called(library: &Library, export: &Export, overload: &Overload) -> bool {
    callees(library, export).into_iter().flatten().any(|it| it.width == overload.width && it.form == overload.form)
}

/// How OpenCL C holds what C passes.
fn element(ty: Scalar) -> Scalar {
    match ty {
        Scalar::Bool => Scalar::I32,
        _ if ty.is_narrow() => ty.unsigned(),
        _ => ty,
    }
}

/// Computes `r0`, `r1` and so on from `a0`, `a1` and so on, which have the types that C passes.
fn call(prototype: &Prototype, overload: &Overload) -> String {
    let held = |ty: Scalar| type_name(Type::vector(element(ty), overload.width));
    let (inputs, outputs) = overload.params.split_at(prototype.inputs.len());
    let args = inputs.iter().enumerate().map(|(at, &ty)| format!("__builtin_astype(a{at}, {})", type_name(ty)));
    let args = Vec::from_iter(args.chain((1..=outputs.len()).map(|at| format!("&y{at}")))).join(", ");
    let spare =
        outputs.iter().zip(1..).map(|(&ty, at)| format!("{} y{at};\n", type_name(Type { pointer: None, ..ty })));
    let result = |(at, &ty): (usize, &Scalar)| match ty {
        Scalar::Bool if overload.width > 1 => {
            format!("{} r{at} = __builtin_convertvector(y{at}, {0}) & 1;\n", held(ty))
        }
        _ => format!("{} r{at} = __builtin_astype(y{at}, {0});\n", held(ty)),
    };
    let first = format!("{} y0 = {}({args});\n", overload.result.map(type_name).unwrap_or_default(), callee(overload));
    spare.chain([first]).chain(prototype.results.iter().enumerate().map(result)).collect()
}

fn callee(overload: &Overload) -> String {
    format!("lanesmith_callee_{}", overload.name)
}

fn scalar(prototype: &Prototype, overload: &Overload, symbol: &str) -> String {
    let inputs = prototype.inputs.iter().enumerate().map(|(at, it)| format!("{} a{at}", element(it.1).opencl()));
    let outputs = prototype.stored().map(|(at, ty)| format!("global {} *out{at}", element(ty).opencl()));
    let stores = String::from_iter(prototype.stored().map(|(at, _)| format!("*out{at} = r{at};\n")));
    let (result, end) = prototype.returned().map_or(("void", ""), |ty| (element(ty).opencl(), "return r0;\n"));
    let head = format!("{result} lanesmith_own_{symbol}({})", Vec::from_iter(inputs.chain(outputs)).join(", "));
    format!("{head} SYMBOL({symbol});\n{head} {{\n{}{stores}{end}}}\n", call(prototype, overload))
}

/// The last few elements are padded with copies of the first of them.
fn array(prototype: &Prototype, overload: &Overload, symbol: &str) -> String {
    let (width, inputs) = (overload.width, prototype.inputs.iter().map(|it| element(it.1)).enumerate());
    let results = prototype.results.iter().map(|&ty| element(ty)).enumerate();
    let params = inputs.clone().map(|(at, ty)| format!("global const {} *x{at}, ", ty.opencl()));
    let params =
        String::from_iter(params.chain(results.clone().map(|(at, ty)| format!("global {} *out{at}, ", ty.opencl()))));
    let load = |(at, ty)| {
        format!("{} a{at};\nLOAD(a{at}, {}, x{at}, {width});\n", type_name(Type::vector(ty, width)), ty.opencl())
    };
    let stores =
        String::from_iter(results.map(|(at, ty)| format!("STORE(r{at}, {}, out{at}, {width});\n", ty.opencl())));
    let head = format!("void lanesmith_own_{symbol}({params}ulong length)");
    format!(
        "{head} SYMBOL({symbol});\n{head} {{\n#pragma nounroll\nfor (ulong i = 0; i < length; i += {width}) {{\n{}{}{stores}}}\n}}\n",
        String::from_iter(inputs.map(load)),
        call(prototype, overload),
    )
}

const MACROS: &str = r#"#define SYMBOL(name) __asm__(#name) __attribute__((weak))
#define EACH_LANE(width) _Pragma("nounroll") for (int lane = 0; lane < width; ++lane)
#define LOAD(a, T, x, width) \
  if (length - i >= width) __builtin_memcpy(&a, x + i, width * sizeof(T)); \
  else { T part[width]; EACH_LANE(width) part[lane] = x[lane < length - i ? i + lane : i]; __builtin_memcpy(&a, part, sizeof part); }
#define STORE(r, T, out, width) \
  if (length - i >= width) __builtin_memcpy(out + i, &r, width * sizeof(T)); \
  else { T part[width]; __builtin_memcpy(part, &r, sizeof part); EACH_LANE(width) if (lane < length - i) out[i + lane] = part[lane]; }
"#;

/// OpenCL C. `symbol` gives the symbol of a name, or `None` to leave that form out.
pub fn exports(library: &Library, prototypes: &[Prototype], symbol: impl Fn(&str) -> Option<String>) -> String {
    let (mut declared, mut text) = (BTreeSet::new(), String::new());
    for (prototype, [one, widest]) in prototypes.iter().filter_map(|it| Some((it, callees(library, &it.export)?))) {
        for it in [&one, &widest] {
            declared.insert(
                Overload { name: callee(it), link_name: Some(it.symbol(library.variant)), ..it.clone() }.prototype(),
            );
        }
        text.extend(symbol(&prototype.name).map(|symbol| scalar(prototype, &one, &symbol)));
        text.extend(symbol(&prototype.array_name()).map(|symbol| array(prototype, &widest, &symbol)));
    }
    format!("{}{MACROS}{}\n{text}", type_definitions(), Vec::from_iter(declared).join("\n"))
}

#[derive(Serialize)]
struct Declarations {
    header: String,
    guard: String,
    is_optional: bool,
    declarations: Vec<String>,
}

/// The C header of a library that has these names. If it `is_optional`, a program gets them only by asking.
pub fn declarations(
    library: &Library,
    prototypes: &[Prototype],
    names: &[String],
    is_optional: bool,
) -> Result<String> {
    let both = |it: &Prototype| {
        let inputs = it.inputs.iter().map(|it| format!("const {} *, ", it.1.c()));
        let arrays = String::from_iter(inputs.chain(it.results.iter().map(|&ty| format!("{} *, ", ty.c()))));
        let scalar = format!("{} ({})({})", it.result_type(), it.name, it.param_types().join(", "));
        let array = format!("void {}({arrays}__SIZE_TYPE__)", it.array_name());
        names.contains(&it.name).then_some(scalar).into_iter().chain([array])
    };
    let ends =
        String::from_iter(prototypes.first().into_iter().chain(prototypes.last()).map(|it| format!("{}_", it.name)));
    let (guard, declarations) = (format!("LANESMITH_{ends}DECLARED"), prototypes.iter().flat_map(both).collect());
    let context = Declarations { header: header(library, "the specs"), guard, is_optional, declarations };
    library.project.templates.render("declarations.h", &context)
}
