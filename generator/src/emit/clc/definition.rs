//! Declares and defines one function of the internal layer.

use super::syntax::{Style, literal};
use super::{body, instruction};
use crate::base::{Scalar, Space, Type};
use crate::emit::{internal_prefix, names::param_names};
use crate::ir::{Body, Core, Function, FunctionId, Library, Program, Role, Stmt};
use crate::syntax::Inlining;
use serde::Serialize;

pub const GENERIC_GUARD: &str = "defined(__opencl_c_generic_address_space)";
pub const FP64_GUARD: &str = "defined(cl_khr_fp64)";

#[derive(Clone, PartialEq, Serialize)]
pub struct Definition {
    pub doc: Vec<String>,
    /// The condition of an `#if` around it.
    pub guard: Option<String>,
    pub attributes: &'static str,
    pub signature: String,
    pub lines: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Table {
    pub guard: Option<String>,
    pub element: &'static str,
    pub name: String,
    pub rows: Vec<String>,
}

impl Definition {
    /// Adds a condition, if there is one.
    pub fn guard_by(&mut self, condition: Option<&str>) {
        let all = Vec::from_iter(self.guard.as_deref().into_iter().chain(condition));
        self.guard = (!all.is_empty()).then(|| all.join(" && "));
    }
}

pub fn symbol(function: &Function) -> String {
    format!("{}{}", internal_prefix(function), function.name)
}

/// The macro with which an override switches it off.
pub fn switch(function: &Function) -> String {
    format!("CLC_OVERRIDE_{}{}", if function.role == Role::Operation { "op_" } else { "" }, function.full_name())
}

/// Its symbol, which is the same in the IR.
pub fn table_name(function: &Function) -> String {
    format!("__clc_table_{}", function.name)
}

/// Most core operations are written in place.
pub fn is_defined(function: &Function) -> bool {
    Style::Fixed.defines(function)
}

/// The function that a call names. It passes over a builtin that only calls an emulation, as over one that only calls
/// the operation itself.
pub fn callee(program: &Program, id: FunctionId) -> FunctionId {
    program[id].forwards_to().filter(|&inner| program[inner].emulates.is_some()).unwrap_or(id)
}

pub fn callees(program: &Program, id: FunctionId) -> impl Iterator<Item = FunctionId> {
    program.calls(id).into_iter().map(|(id, _)| callee(program, id)).filter(|&id| is_defined(&program[id]))
}

/// An emulation for floats may compute in doubles. A device without those has the compiler's own operation.
fn fallback(function: &Function) -> Option<Core> {
    let has_doubles = function.code()?.values.iter().any(|it| it.ty.scalar == Scalar::F64);
    function.emulates.filter(|&op| op == Core::Fma && function.results == [Scalar::F32.into()] && has_doubles)
}

/// For each function, whether it exists only on a device with doubles.
pub fn needing_doubles(program: &Program) -> Vec<bool> {
    let mut needs: Vec<bool> = Vec::new();
    for (at, function) in program.functions.iter().enumerate() {
        let mut types = Vec::from_iter(function.params.iter().map(|it| it.1).chain(function.results.clone()));
        if let Some(code) = function.code() {
            code.block.walk(&mut |stmt: &Stmt| types.extend(stmt.operands().iter().map(|&it| code[it].ty)));
        }
        let is_spelt = function.forms.iter().any(|form| form.spelling.contains(Scalar::F64.opencl()));
        let calls_any = program.calls(FunctionId(at)).iter().any(|(callee, _)| needs[callee.0]);
        needs.push(
            fallback(function).is_none() && (is_spelt || calls_any || types.iter().any(|ty| ty.scalar == Scalar::F64)),
        );
    }
    needs
}

/// The first result is returned, and the others are stored through `out1`, `out2` and so on.
fn names_with_outputs(function: &Function) -> impl Iterator<Item = String> {
    let outputs = (1..function.results.len()).map(|index| format!("out{index}"));
    param_names(function).into_iter().chain(outputs)
}

pub fn head(function: &Function, needs_doubles: bool) -> Definition {
    declaration(function, needs_doubles, names_with_outputs(function))
}

/// What each file that calls the function repeats. It leaves the names of the parameters to the definition.
pub fn prototype(function: &Function, needs_doubles: bool) -> Definition {
    declaration(function, needs_doubles, std::iter::repeat(String::new()))
}

fn declaration(function: &Function, needs_doubles: bool, mut names: impl Iterator<Item = String>) -> Definition {
    let style = Style::of(function);
    let mut params =
        Vec::from_iter(function.params.iter().zip(&mut names).map(|((_, ty), name)| style.declare(*ty, &name)));
    let outputs = function.results.iter().skip(1).zip(names);
    params.extend(outputs.map(|(ty, name)| format!("private {} *{name}", style.ty(*ty))));
    let params = Vec::from_iter(params.iter().map(|it| it.trim_end())).join(", ");
    let result = function.results.first().map_or("void".into(), |ty| style.ty(*ty));
    let is_generic = function.params.iter().any(|(_, ty)| ty.pointer.is_some_and(|it| it.space == Space::Generic));
    let mut declaration = Definition {
        doc: Vec::new(),
        guard: is_generic.then(|| GENERIC_GUARD.into()),
        attributes: match function.inlining {
            Inlining::Expand | Inlining::Always => "CLC_INLINE",
            Inlining::Free => "CLC_INTERNAL",
            Inlining::Never => "CLC_OUTLINE",
            Inlining::Cold => "CLC_COLD",
        },
        signature: format!("{result} {}({})", symbol(function), if params.is_empty() { "void" } else { &params }),
        lines: Vec::new(),
    };
    declaration.guard_by(needs_doubles.then_some(FP64_GUARD));
    declaration
}

pub fn table(function: &Function) -> Option<Table> {
    let (Body::Table(entries), []) = (&function.body, &function.forms[..]) else { return None };
    let ty = function.results[0].scalar;
    let row = |row: &[u64]| Vec::from_iter(row.iter().map(|&bits| literal(ty, bits))).join(", ");
    Some(Table {
        guard: None,
        element: ty.opencl(),
        name: table_name(function),
        rows: entries.chunks(4).map(row).collect(),
    })
}

pub fn lines(library: &Library, function: &Function) -> Vec<String> {
    let builtin =
        |op: Core| vec![format!("  return __builtin_elementwise_{op}({});", param_names(function).join(", "))];
    match &function.body {
        _ if !function.forms.is_empty() => instruction::lines(function),
        Body::Code(code) => {
            let mut lines = on_newer_chips(&library.program, function);
            lines.extend(body::lines(library, function, code, Style::of(function)));
            if function.goes_by_lane && !library.variant.target.file.simt {
                lines = by_lane(function, "", lines);
            } else if function.traits.branches {
                lines = by_lane(function, "CLC_SIMT && ", lines);
            }
            fallback(function).into_iter().fold(lines, |lines, op| either(FP64_GUARD, lines, builtin(op)))
        }
        Body::Table(entries) => {
            by_lane(function, "", vec![format!("  return {}[i & {}];", table_name(function), entries.len() - 1)])
        }
        Body::Core(op) => builtin(*op),
        Body::Opaque | Body::Declared => unreachable!("the passes give each function code or a row"),
    }
}

fn on_newer_chips(program: &Program, function: &Function) -> Vec<String> {
    let args = Vec::from_iter(names_with_outputs(function)).join(", ");
    let line =
        |(test, callee): &(String, FunctionId)| format!("  if ({test}) return {}({args});", symbol(&program[*callee]));
    function.on_newer_chips.iter().map(line).collect()
}

fn either(condition: &str, then: Vec<String>, otherwise: Vec<String>) -> Vec<String> {
    [vec![format!("#if {condition}")], then, vec!["#else".into()], otherwise, vec!["#endif".into()]].concat()
}

/// Has the vector forms call the scalar one for each lane, under a condition that ends in `&&` or is empty.
pub fn by_lane(function: &Function, condition: &str, otherwise: Vec<String>) -> Vec<String> {
    if function.traits.whole {
        return otherwise;
    }
    let is_bool = |ty: Type| ty.scalar == Scalar::Bool;
    let input =
        |(name, (_, ty)): (String, &(String, Type))| format!("{name}[lane]{}", if is_bool(*ty) { " != 0" } else { "" });
    let others = || function.results.iter().enumerate().skip(1);
    let inputs = param_names(function).into_iter().zip(&function.params).map(input);
    let args = Vec::from_iter(inputs.chain(others().map(|(index, _)| format!("&lane{index}")))).join(", ");
    let sign = |ty| if is_bool(ty) { "-" } else { "" };
    let mut steps = Vec::from_iter(others().map(|(index, ty)| format!("{} lane{index};", Style::Fixed.ty(*ty))));
    steps.push(format!("result[lane] = {}{}({args});", sign(function.results[0]), symbol(function)));
    steps.extend(others().map(|(index, ty)| format!("(*out{index})[lane] = {}lane{index};", sign(*ty))));
    let result = format!("  {};", Style::Stamped.declare(function.results[0], "result"));
    let lanes = vec![result, format!("  CLC_EACH_LANE {{ {} }}", steps.join(" ")), "  return result;".into()];
    either(&format!("{condition}CLC_WIDTH > 1"), lanes, otherwise)
}
