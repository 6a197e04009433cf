//! Digests all that a verdict depends on.

use crate::Options;
use crate::backend::{Backend, Program, function_of};
use crate::inputs::coverage::Reached;
use crate::record::digest::contract;
use crate::subject::{Subject, formulas};
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::syntax::ExprKind;
use lanesmith::types::Tier;
use lanesmith_runner::{Llvm, Rustc, Store, cache::digest, host};
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

pub struct Keys<'o> {
    options: &'o Options<'o>,
    /// The folder of the cache, if that is used. Each build of the verifier has its own.
    pub cache: Option<String>,
    /// What all pieces of a run have in common.
    run: String,
}

/// All that a builtin or a primitive is held to.
fn specification(subject: &Subject) -> String {
    let Subject { entry, instance, .. } = subject;
    let bounds =
        Vec::from_iter(Tier::VARIANTS.iter().map(|&it| (subject.tier(it), subject.bound(it), subject.is_rounded(it))));
    let texts = formulas(entry, instance).map(|formula| formula.map(|it| it.span.text()));
    // Another entry's `formula_name` can change which function a call means.
    let mut called = Vec::new();
    for formula in formulas(entry, instance).into_iter().flatten() {
        _ = formula.clone().visit_mut(&mut |part| {
            called.extend(if let ExprKind::Call(call) = &part.kind { Some(call.name.clone()) } else { None });
            Ok(())
        });
    }
    let signature = (instance.label(), &instance.results, instance.result_alias, subject.is_standard());
    format!(
        "{signature:?} {} {texts:?} {called:?} {bounds:?} {}",
        contract(subject),
        entry.contract.bound.ignores_tiers
    )
}

/// Its target, and the device or the emulator that runs it.
fn surroundings(backend: &Backend) -> String {
    let (variant, words) = (backend.variant, backend.runner().into_iter().flat_map(|it| &it.command));
    let files = words.filter_map(|word| which::which(word).unwrap_or(word.into()).metadata().ok());
    let runner = Vec::from_iter(files.filter(|it| it.is_file()).map(|it| (it.len(), it.modified().ok())));
    let target = (BTreeSet::from_iter(variant.capabilities()), variant.target.file.runs_on, variant.target.text());
    format!("{backend} {:?} {} {runner:?} {target:?}", (backend.float_mode, backend.is_supplement), backend.how())
}

impl<'o> Keys<'o> {
    pub fn new(project: &Project, backends: &[Backend], options: &'o Options) -> Result<Self> {
        let verifier = match option_env!("VERIFIER_FINGERPRINT") {
            Some(fingerprint) => fingerprint.into(),
            None => digest([std::env::current_exe().and_then(std::fs::read).context("cannot read this program")?]),
        };
        let compilers = [Llvm::find().ok().map(|it| &it.version), Rustc::find().ok().map(|it| &it.version)];
        // NVIDIA's driver compiles the PTX.
        let machine = (host::model(), std::fs::read_to_string("/proc/driver/nvidia/version").ok());
        let Options { tiers, effort, widths, flush, cflags, seed, samples, only_digests, .. } = options;
        let asked = (tiers, effort, widths, flush, cflags, seed, samples, only_digests);
        // A formula may name a format that is in no signature.
        let formats = Vec::from_iter(project.catalog.formats.iter().map(|it| (it.to_string(), it.format().encoding())));
        let run = format!("{verifier} {compilers:?} {machine:?} {asked:?} {formats:?}");
        // No key says what somebody else's library is, or what was saved.
        let is_cached = options.caches_verdicts && !options.is_foreign() && matches!(options.store, Store::Cache);
        let cache = is_cached.then(|| format!("verdicts/{verifier}"));
        Ok(Self { options, run: digest(backends.iter().map(surroundings).chain([run])), cache })
    }

    /// For subjects that are compiled together: all of that text, and the errors that the interpreter gives instructions.
    pub fn of_programs(&self, project: &Project, programs: &[&Program]) -> String {
        let functions = programs.iter().flat_map(|it| &it.library.program.functions);
        let instructions = BTreeSet::from_iter(functions.filter(|it| !it.forms.is_empty()).filter_map(|it| it.origin));
        let instructions = instructions.into_iter().map(|id| Subject::new(project, id));
        let approximate = instructions.filter(|it| it.entry.contract.reference.is_some()).map(|it| specification(&it));
        digest(programs.iter().map(|it| it.digest.clone()).chain(approximate).chain([self.run.clone()]))
    }

    /// One for each of a subject's pieces. Outcomes name the lines of the branches that were not reached, so those count too.
    pub fn of_pieces(&self, subject: &Subject, programs: &[&Program], of_programs: &str) -> Vec<String> {
        let codes = Vec::from_iter(programs.iter().map(|it| it.semantic_hashes.get(&subject.id)));
        let mut choices = BTreeMap::new();
        for (code, Program { library, .. }) in codes.iter().zip(programs).filter(|it| it.1.is_explored(subject.id)) {
            let of_root = |root| Reached::new(&library.program, root, self.options.ownership()).choices();
            choices.entry(code).or_insert_with(|| function_of(library, subject.id).map(of_root));
        }
        let (given, count) = (self.options.cases.get(&subject.id), self.options.pieces(subject));
        let whole = digest([format!("{of_programs} {} {codes:?} {choices:?} {given:?}", specification(subject))]);
        (0..count).map(|number| digest([format!("{whole} {number}/{count}")])).collect()
    }
}
