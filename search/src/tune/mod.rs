//! Tries the free choices of builtins on this processor, and keeps the fastest that verify.
//!
//! | module | job |
//! |---|---|
//! | `bodies` | Lists the ways in which the choices of a body can go, and fits their constants. |
//! | `inputs` | Draws the ordinary arguments that are timed. |
//! | `clock` | Compiles each body with each number of registers in flight, and times it. |
//! | `ranking` | Orders the candidates by the clock and by the models of other processors. |
//! | `verdict` | Verifies the best, and strikes out those that fail. |
//! | `report` | Prints what was kept. |

mod bodies;
mod clock;
mod inputs;
mod ranking;
mod report;
mod verdict;

use anyhow::{Result, bail, ensure};
use lanesmith::Project;
use lanesmith::emit::rust::exports;
use lanesmith::spec::{InstanceId, Tuned};
use lanesmith::types::{Language, Tier};
use lanesmith_runner::{Compiled, host};
use lanesmith_verify::inputs::Effort;
use std::path::PathBuf;

pub struct Order<'a> {
    pub chosen: &'a [InstanceId],
    /// Variants that this processor runs. Without any, those of them that have `models`, or else the best one.
    pub targets: &'a [String],
    pub tiers: &'a [Tier],
    /// How a body is verified before it is kept.
    pub effort: Effort,
    pub progress: &'a dyn Fn(&str),
}

pub struct Outcome {
    pub report: String,
    /// The tuning files and the lock files that change, with their texts.
    pub files: Vec<(PathBuf, String)>,
    /// The specs that get their first tuning file.
    pub first_tuned: Vec<PathBuf>,
}

/// One variant and one tier.
#[derive(Clone, Copy)]
struct Place<'a> {
    target: &'a str,
    tier: Tier,
}

/// All that is tried for one signature in one place.
struct Trial {
    id: InstanceId,
    /// The default is the first.
    candidates: Vec<Candidate>,
    /// Their indices, from the best on. The last is the default, which is never struck out.
    ranking: Vec<usize>,
    /// Why faster ones were passed over.
    objections: Vec<String>,
}

struct Candidate {
    /// With its loop, even where that is the default.
    tuned: Tuned,
    code: Compiled,
    /// For an element.
    seconds: f64,
    /// What each model of the variant makes of it, once it has been asked.
    cycles: Option<Vec<f64>>,
}

impl Place<'_> {
    /// Makes the project generate a builtin with these choices.
    fn set(self, project: &mut Project, id: InstanceId, tuned: &Tuned) -> Result<()> {
        let (file, key) = project.catalog.tuning_of(id, project.variant(self.target)?, self.tier);
        let all = &mut project.catalog.tunings[file].tuned;
        _ = if *tuned == Tuned::default() { all.remove(&key) } else { all.insert(key, tuned.clone()) };
        Ok(())
    }
}

impl Trial {
    fn best(&self) -> &Candidate {
        &self.candidates[self.ranking[0]]
    }

    /// What the file gets: the best, less what is the default anyway.
    fn to_store(&self) -> Tuned {
        let Tuned { in_flight, choices } = self.best().tuned.clone();
        Tuned { in_flight: in_flight.filter(|&it| Some(it) != self.candidates[0].tuned.in_flight), choices }
    }
}

fn targets(project: &Project, named: &[String]) -> Result<Vec<String>> {
    let mut variants = named.iter().map(|it| project.variant(it)).collect::<Result<Vec<_>, _>>()?;
    for &variant in &variants {
        ensure!(variant.table.rust.is_some(), "`tune` times the Rust slices, and {variant} has no Rust");
        host::check(variant)?;
    }
    if named.is_empty() {
        variants.extend(project.variants().filter(|&it| it.table.rust.is_some() && host::check(it).is_ok()));
        let widest = variants.iter().copied().max_by_key(|it| it.register_bits());
        variants.retain(|it| !it.table.models.is_empty());
        variants.extend(widest.filter(|_| variants.is_empty()));
    }
    ensure!(!variants.is_empty(), "this processor runs no target that has Rust");
    Ok(variants.iter().map(ToString::to_string).collect())
}

/// Those of the chosen that have slices and code of their own in a place. What was stored for them is forgotten.
fn subjects(project: &mut Project, chosen: &[InstanceId], place: Place) -> Result<Vec<InstanceId>> {
    let (variant, mut subjects) = (project.variant(place.target)?, Vec::new());
    for &id in chosen {
        let ((entry, instance), (file, key)) =
            (project.catalog.get(id), project.catalog.tuning_of(id, variant, place.tier));
        if key.1 != place.tier || !instance.is_lanewise() {
            continue;
        } else if project.catalog.tunings[file].path.is_none() {
            bail!("`{}` is a standard builtin, and only --root makes the choices of those writable", entry.key.text);
        }
        ensure!(
            file > 0 || !variant.table.is_users,
            "{variant} is your own, so the standard builtins keep their defaults on it"
        );
        subjects.push(id);
    }
    subjects.iter().try_for_each(|&id| place.set(project, id, &Tuned::default()))?;
    subjects.iter().try_for_each(|&id| bodies::fit(project, id, place).map(drop))?;
    let library = project.library(&subjects, project.variant(place.target)?, Some(Language::Rust), &[place.tier])?;
    Ok(exports(&library).iter().map(|it| it.id).collect())
}

pub fn tune(mut project: Project, order: &Order) -> Result<Outcome> {
    let (locks, tunings) = (project.catalog.locks.clone(), project.catalog.tunings.clone());
    let mut report = String::new();
    for target in &targets(&project, order.targets)? {
        for place in order.tiers.iter().map(|&tier| Place { target, tier }) {
            let subjects = subjects(&mut project, order.chosen, place)?;
            if subjects.is_empty() {
                continue;
            }
            let progress = |step: &str| (order.progress)(&format!("{target}, {}: {step}", place.tier));
            let mut trials = clock::trials(&mut project, &subjects, place, &progress)?;
            progress("asking the models of other processors");
            ranking::rank(&project, &mut trials, place)?;
            progress("verifying");
            verdict::keep_the_best(&mut project, &mut trials, place, order.effort)?;
            report += &report::of(&project, &trials, place)?;
        }
    }
    ensure!(!report.is_empty(), "none of these builtins has a function on slices in these tiers");

    let (mut files, mut first_tuned) = (Vec::new(), Vec::new());
    for (old, new) in tunings.iter().zip(&project.catalog.tunings).filter(|(old, new)| old.tuned != new.tuned) {
        first_tuned.extend(old.spec.clone().filter(|_| old.path.as_ref().is_some_and(|it| !it.exists())));
        files.extend(new.path.clone().map(|path| (path, new.to_string())));
    }
    if locks.iter().zip(&project.catalog.locks).any(|(old, new)| old.fits != new.fits) || !files.is_empty() {
        for (old, new) in locks.iter().zip(lanesmith_verify::fit::locks(&project, false)?) {
            if let Some(path) = new.path.clone().filter(|_| old.fits != new.fits) {
                files.push((path, new.text()?));
            }
        }
    }
    Ok(Outcome { report, files, first_tuned })
}
