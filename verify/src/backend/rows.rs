//! Which of a target's rows have been executed. The interpreter never runs one: it runs the body of its primitive.
//!
//! A row that is spelt with LLVM's own instructions and generic intrinsics means the same on any processor, so it can be
//! checked on this one.

use super::{Backend, Engine, Program};
use anyhow::{Context, Result};
use lanesmith::ir::{Form, FunctionId};
use lanesmith::spec::InstanceId;
use lanesmith::target::{Row, Variant};
use lanesmith::types::{Language, Tier};
use lanesmith::{Library, Project};
use lanesmith_runner::host;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

/// The least variant of this processor that fuses a multiply and an add, as a GPU does.
pub fn host(project: &Project) -> Result<Variant<'_>> {
    project
        .variants()
        .find(|&it| it.has("fma") && host::check(it).is_ok())
        .context("this processor has no fused multiply-add")
}

/// Whether it names nothing but LLVM's and clang's operations for all targets.
fn is_portable(form: &Form) -> bool {
    const TARGETS: &str = "aarch64|amdgcn|arm|bpf|dx|hexagon|ia32|loongarch|mips|neon|nvvm|ppc|r600|riscv|s390|spirv|spv|ve|wasm|x86|xcore";
    static OF_A_TARGET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(llvm\.|__builtin_|__)({TARGETS})[._]|\basm\b|__asm__\(.[^l]|addrspace"))
            .expect("the pattern is valid")
    });
    static CALLED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\s*([\w.]+)(\(|\{type|$)").expect("the pattern is valid"));
    let text = format!("{}\n{}", form.spelling, form.preamble.as_deref().unwrap_or_default());
    let is_generic = |name: &str| ["llvm.", "__builtin_", "CLC_"].iter().any(|start| name.starts_with(start));
    let is_named_well =
        |name: &str| is_generic(name) || form.preamble.as_ref().is_some_and(|it| it.contains("(\"llvm."));
    !OF_A_TARGET.is_match(&text) && CALLED.captures_iter(&form.spelling).all(|found| is_named_well(&found[1]))
}

/// Makes a library one for this processor. An operation whose row cannot go there gets its generic body back.
pub fn retarget<'a>(library: &mut Library<'a>) -> Result<()> {
    for function in library.program.functions.iter_mut().filter(|it| !it.forms.iter().all(is_portable)) {
        function.forms.clear();
    }
    library.variant = host(library.project)?;
    Ok(())
}

fn function_of(library: &Library, id: InstanceId) -> Option<FunctionId> {
    library.exports.iter().find(|export| export.id == id).map(|export| export.function)
}

/// Whether a builtin has an instruction, and no effect that only its own target has.
pub fn has_any(library: &Library, id: InstanceId) -> bool {
    let functions = || library.program.reachable(function_of(library, id)).into_iter().map(|it| &library.program[it]);
    functions().any(|it| !it.forms.is_empty())
        && functions().all(|it| it.traits.effect == lanesmith::spec::Effect::None)
}

/// A row that no back end has executed in these languages.
pub struct Unchecked<'a> {
    pub target: &'a str,
    row: &'a Row,
    languages: BTreeSet<Language>,
}

impl Unchecked<'_> {
    /// Its operation, and the languages if it has others.
    pub fn name(&self) -> String {
        let languages = Vec::from_iter(self.languages.iter().map(Language::to_string));
        let is_all = languages.len() == self.row.spellings.len();
        if is_all { self.row.op.text.clone() } else { format!("{} in {}", self.row.op.text, languages.join(" and ")) }
    }
}

/// Among the rows of these back ends: those that their code has, or with `all`, each that their variants have.
pub fn unchecked<'a>(backends: &[Backend<'a>], programs: &[Vec<Program>], all: bool) -> Vec<Unchecked<'a>> {
    let key = |target: &'a str, span: &lanesmith::Span| (target, span.source.path.clone(), span.range.start);
    let (mut used, mut executed) = (HashSet::new(), HashSet::new());
    for (backend, program) in programs.iter().flat_map(|chunk| backends.iter().zip(chunk)) {
        let (library, target) = (&program.library, backend.variant.target.name.as_str());
        used.extend(library.rows_used.iter().map(|span| key(target, span)));
        let roots = program.calls.iter().filter_map(|call| function_of(library, call.subject));
        for function in library.program.reachable(roots).into_iter().map(|it| &library.program[it]) {
            let entry = function.origin.map(|id| library.project.catalog.get(id));
            let is_exact = entry.is_none_or(|(entry, it)| entry.bound.ulp(&it.bindings, Tier::Precise) == 0.0);
            let language = match backend.engine {
                Engine::Interpreter(_) => None,
                // Another processor's sine says nothing of the error of this one's.
                Engine::Rows(_) if !is_exact => None,
                engine => engine.language(),
            };
            executed.extend(function.forms.iter().map(|form| (key(target, &form.row), language)));
        }
    }
    let mut unchecked = BTreeMap::new();
    for variant in backends.iter().map(|it| it.variant) {
        for (row, key) in variant.rows().map(|row| (row, key(&variant.target.name, &row.span))) {
            let is_lacking = |language: &Language| !executed.contains(&(key.clone(), Some(*language)));
            let languages = BTreeSet::from_iter(row.spellings.iter().map(|it| it.0).filter(is_lacking));
            if if used.contains(&key) { !languages.is_empty() } else { all } {
                unchecked.insert(key, Unchecked { target: &variant.target.name, row, languages });
            }
        }
    }
    unchecked.into_values().collect()
}
