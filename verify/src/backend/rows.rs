//! Which of a target's rows have been executed. The interpreter never runs one: it runs the body of its primitive.
//!
//! A row that is spelt with LLVM's own instructions and generic intrinsics means the same on any processor, so it can be
//! checked on this one.

use super::{Backend, Engine, Program, function_of};
use crate::report::Outcomes;
use crate::subject::Subject;
use anyhow::{Context, Result};
use lanesmith::ir::Form;
use lanesmith::spec::{Effect, InstanceId};
use lanesmith::target::{Row, Variant};
use lanesmith::types::{Language, Tier};
use lanesmith::{Library, Project};
use lanesmith_runner::host;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

/// OpenCL C for what a GPU has an instruction for, and libm no function. The double is exact.
pub const NOT_IN_LIBM: &str =
    "half ldexpf16(half x, int n) { return __builtin_ldexp((double)x, n < -99 ? -99 : n > 99 ? 99 : n); }\n";

/// The least variant of this processor that fuses a multiply and an add, as a GPU does.
pub fn host(project: &Project) -> Result<Variant<'_>> {
    project
        .variants()
        .find(|&it| it.has("fma") && !it.is_of_header() && host::check(it).is_ok())
        .context("this processor has no fused multiply-add")
}

/// Whether it names nothing but LLVM's and clang's operations for all targets. `canonicalize` is there for a mode of its own target.
fn is_portable(form: &Form) -> bool {
    const TARGETS: &str = "aarch64|amdgcn|arm|bpf|dx|hexagon|ia32|loongarch|mips|neon|nvvm|ppc|r600|riscv|s390|spirv|spv|ve|wasm|x86|xcore";
    static OF_A_TARGET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(llvm\.|__builtin_|__)({TARGETS})[._]|\basm\b|__asm__\(.[^l]|addrspace|canonicalize"))
            .expect("the pattern is valid")
    });
    static CALLED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\s*([\w.]+)(\(|\{type|$)").expect("the pattern is valid"));
    let text = format!("{}\n{}", &*form.spelling, form.preamble.as_deref().unwrap_or_default());
    let is_generic = |name: &str| ["llvm.", "__builtin_", "CLC_"].iter().any(|start| name.starts_with(start));
    let is_named_well =
        |name: &str| is_generic(name) || form.preamble.as_ref().is_some_and(|it| it.contains("(\"llvm."));
    !OF_A_TARGET.is_match(&text) && CALLED.captures_iter(&form.spelling).all(|found| is_named_well(&found[1]))
}

/// A variant's code, as a library for this processor. An operation whose row cannot go there keeps its generic body.
pub fn library<'a>(project: &'a Project, chosen: &[InstanceId], backend: &Backend<'a>) -> Result<Library<'a>> {
    let Backend { variant, engine, tier, .. } = *backend;
    let meaning = project.library(chosen, variant, None, &[tier])?;
    let pure = meaning.exports.iter().filter(|it| meaning.program[it.function].traits.effect == Effect::None);
    let chosen = Vec::from_iter(pure.map(|it| it.id));
    let mut library = project.library_of_some_rows(&chosen, variant, engine.language(), &[tier], is_portable)?;
    // This processor has no version of a chip to test, so it stands for the oldest.
    library.program.functions.iter_mut().for_each(|it| it.on_newer_chips.clear());
    library.variant = host(project)?;
    Ok(library)
}

fn is_exact(subject: &Subject) -> bool {
    subject.bound(Tier::Precise) == 0.0 && subject.entry.contract.bound.absolute(&subject.instance.bindings).is_none()
}

/// Whether a builtin has a row for this engine to check: a portable one, or for folding an exact one that is not.
pub fn has_any(engine: Engine, library: &Library, subject: &Subject) -> bool {
    let functions = library.program.reachable(function_of(library, subject.id));
    let mut forms = functions.iter().flat_map(|&it| &library.program[it].forms);
    match engine {
        Engine::Folded(_) => {
            let is_plain = subject.outputs().len() == 1 && is_exact(subject);
            is_plain && subject.instance.is_lanewise() && forms.any(|form| !is_portable(form))
        }
        _ => forms.next().is_some(),
    }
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
pub fn unchecked<'a>(
    backends: &[Backend<'a>],
    programs: &[Program],
    outcomes: &Outcomes,
    all: bool,
) -> Vec<Unchecked<'a>> {
    let key = |target: &'a str, span: &lanesmith::Span| (target, span.source.path.clone(), span.range.start);
    let (mut used, mut executed) = (HashSet::new(), HashSet::new());
    for ((at, backend), program) in backends.iter().enumerate().cycle().zip(programs) {
        let (library, target) = (&program.library, backend.variant.target.name.as_str());
        used.extend(library.rows_used.iter().map(|span| key(target, span)));
        let has_run = |id: &InstanceId| outcomes.get(id).is_some_and(|all| all[at].calls > 0);
        let roots =
            program.calls.iter().map(|call| call.subject.id).filter(has_run).filter_map(|id| function_of(library, id));
        let mut functions = library.program.reachable(roots);
        if functions.iter().any(|&it| library.program[it].traits.branches) {
            functions.extend(library.program.reachable([library.any]));
        }
        for function in functions.into_iter().map(|it| &library.program[it]) {
            let is_exact = function.origin.is_none_or(|id| is_exact(&Subject::new(library.project, id)));
            let language = match backend.engine {
                Engine::Interpreter(_) => None,
                // Another processor's sine says nothing of the error of this one's.
                Engine::Rows(_) if !is_exact => None,
                engine => engine.language().map(Language::of_rows),
            };
            executed.extend(function.forms.iter().map(|form| (key(target, &form.row), language)));
        }
    }
    let mut unchecked = BTreeMap::new();
    for variant in backends.iter().map(|it| it.variant) {
        for (row, key) in variant.rows().map(|row| (row, key(&variant.target.name, &row.span))) {
            let is_lacking = |language: &Language| !executed.contains(&(key.clone(), Some(*language)));
            let languages = BTreeSet::from_iter(row.spellings.iter().map(|it| it.0).filter(is_lacking));
            let languages = &languages & &BTreeSet::from_iter(variant.languages().map(Language::of_rows));
            if if used.contains(&key) { !languages.is_empty() } else { all } {
                unchecked.insert(key, Unchecked { target: &variant.target.name, row, languages });
            }
        }
    }
    unchecked.into_values().collect()
}
