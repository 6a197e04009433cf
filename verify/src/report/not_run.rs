//! Says what of a project's generated code a run has left out.

use crate::Options;
use crate::backend::{Choice, Engine, Kind, Program, function_of, machine_code, rows};
use crate::inputs::hard;
use crate::report::Outcomes;
use crate::subject::Subject;
use lanesmith::ir::Stage;
use lanesmith::spec::{InstanceId, Override};
use lanesmith::target::Variant;
use lanesmith::{Library, Project};
use lanesmith_runner::host;
use std::collections::BTreeSet;

/// Whether the code of a builtin has an override that names the library's variant.
pub fn has_own_override(library: &Library, id: InstanceId) -> bool {
    let roots = function_of(library, id);
    let mut origins = library.program.reachable(roots).into_iter().filter_map(|it| library.program[it].origin);
    origins
        .any(|id| library.project.catalog.override_of(id, library.variant).is_some_and(|it| it.names(library.variant)))
}

/// What was not run, each with the reason or the way to run it.
pub fn not_run(
    project: &Project,
    subjects: &[Subject],
    choice: &Choice,
    (programs, outcomes): (&[Program], &Outcomes),
    compiled: &machine_code::Products,
    options: &Options,
) -> Vec<(String, String)> {
    let (backends, mut all) = (&choice.usable, Vec::new());
    if options.is_foreign() {
        return all;
    }
    let mut list = |what: String, why: &str| all.extend((!what.is_empty()).then(|| (what, why.to_owned())));
    let names = |variants: Vec<Variant>| Vec::from_iter(variants.iter().map(Variant::to_string)).join(", ");
    let has = |variant: &Variant, holds: &dyn Fn(Engine) -> bool| {
        backends.iter().any(|it| it.variant.to_string() == variant.to_string() && holds(it.engine))
    };
    let is_skipped =
        |variant: &Variant| choice.skipped.iter().any(|(name, _)| name.starts_with(&format!("{variant} ")));

    let (present, absent): (Vec<_>, Vec<_>) = project.variants().partition(|it| has(it, &|_| true) || is_skipped(it));
    // A chip is not named if one that has its code is.
    let absent = project.distinct(present.iter().copied().chain(absent)).into_iter();
    let absent = absent.filter(|it| !has(it, &|_| true) && !is_skipped(it));
    for target in
        Vec::from_iter(absent.filter(|_| options.variants.is_empty())).chunk_by(|a, b| a.target.name == b.target.name)
    {
        list(names(target.into()), "`--target` names them");
    }
    let is_compiled = |it: &Variant| compiled.contains_key(&it.to_string());
    let supplements =
        present.into_iter().filter(|it| !has(it, &Engine::is_native) && !is_skipped(it) && !is_compiled(it));
    for target in
        Vec::from_iter(supplements.filter(|_| options.kinds.is_empty())).chunk_by(|a, b| a.target.name == b.target.name)
    {
        list(
            format!("the compiled code of {}", names(target.into())),
            "`--target` runs it where there is such a device",
        );
    }
    for product in BTreeSet::from_iter(compiled.values()) {
        let chips = Vec::from_iter(compiled.iter().filter(|it| it.1 == product).map(|it| it.0.as_str()));
        list(format!("the code of {}", chips.join(", ")), &format!("it was only compiled, to {product}"));
    }
    let is_idle = |own: &&Override| {
        subjects.iter().any(|it| own.instances.contains(&it.id)) && !backends.iter().any(|it| own.holds_on(it.variant))
    };
    for own in project.catalog.overrides.iter().filter(is_idle) {
        list(format!("the override of {} at {:?}", own.name.text, own.span), "it holds on no target that ran");
    }
    let origins = programs
        .iter()
        .filter(|_| project.catalog.has_overrides())
        .flat_map(|it| it.library.program.functions.iter().map(|own| (own.origin, it.library.variant)));
    let called = origins.filter_map(|(id, variant)| {
        project.catalog.override_of(id.filter(|&id| subjects.iter().all(|it| it.id != id))?, variant)
    });
    for name in BTreeSet::from_iter(called.map(|it| &it.name.text)) {
        list(format!("the override of {name} on its own"), "only its callers ran; `--only` names it");
    }
    let has_library = backends.iter().any(|it| !it.variant.target.file.abi.vector.is_empty());
    let ran_library = backends.iter().any(|it| it.engine.kind() == Kind::Vector);
    if subjects.iter().any(|it| it.entry.interface.libm) && has_library && !ran_library && options.kinds.is_empty() {
        list("the library of the vector ABI".into(), "`--backend vector` runs it, without flags or flushing");
    }
    let libraries = backends.iter().filter(|it| it.engine.kind() == Kind::Vector);
    let classes = libraries.flat_map(|it| &it.variant.target.file.abi.vector);
    let lacking = classes.filter_map(|(letter, it)| Some((letter, it.feature.as_ref().filter(|it| !host::has(it))?)));
    for (letter, feature) in BTreeSet::from_iter(lacking) {
        list(format!("the class `{letter}` of the vector ABI"), &format!("this processor lacks {feature}"));
    }
    let lacks_stages = |subject: &&Subject| {
        let lacks = |it: &Program| {
            subject.is_rounded(it.backend.tier)
                && it.is_explored(subject.id)
                && it.stage(subject, Stage::Accurate).is_none()
        };
        subject.entry.contract.bound.tiered && hard::are_needed(subject) && programs.iter().any(lacks)
    };
    for subject in subjects.iter().filter(lacks_stages) {
        list(format!("the stages of {}", subject.instance.label()), "some back end's code has none to measure");
    }
    let left_out = programs.iter().map(|it| it.left_out).sum::<usize>();
    if left_out > 0 {
        list(format!("{left_out} overloads of other widths"), "`--widths all` runs them");
    }

    let are_primitives = options.arbiter.is_some();
    let is_whole = are_primitives && crate::primitives::are_all(project, subjects);
    let unchecked = rows::unchecked(backends, programs, outcomes, is_whole);
    for own in unchecked.chunk_by(|a, b| a.target == b.target) {
        let target = own[0].target;
        let is_executed = backends.iter().any(|it| it.variant.target.name == target && it.engine.is_native());
        if are_primitives {
            let ops = Vec::from_iter(BTreeSet::from_iter(own.iter().map(rows::Unchecked::name))).join(", ");
            let total = project.targets.iter().find(|it| it.name == target).map_or(0, |it| it.rows.len());
            let why =
                if is_executed { "not checked, unless `verify` runs a builtin that has them" } else { "not checked" };
            list(format!("{} of the {total} rows of {target}", own.len()), &format!("{why}: {ops}"));
        } else if !is_executed {
            let why = "the interpreter runs the bodies of their primitives; `--primitives` checks those that it can";
            list(format!("{} rows of {target}", own.len()), why);
        }
    }
    all
}
