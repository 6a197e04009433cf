//! `derive`: from the formula of a builtin to its code.
//!
//! | module | job |
//! |---|---|
//! | `term` | Holds formulas as graphs, and computes their values. |
//! | `workbench` | Asks the reference, and compiles and runs trial code. |
//! | `study` | Finds symmetries, roots, singularities and plateaus, and cuts the line into cells. |
//! | `rewrite` | Makes forms of the formula that neither cancel nor overflow near a point. |
//! | `arithmetic` | Lowers a term to an arithmetic, bounds its errors there, and writes its code. |
//! | `formula`, `polynomial` | Propose the two kinds of `design`. |
//! | `plan`, `search` | Cover the cells at the least cost, and test what was chosen. |
//! | `several` | Does for several arguments what `search` does for one. |
//! | `file`, `header`, `report` | Write the outcome. |

mod arithmetic;
mod design;
mod file;
mod formula;
mod header;
mod plan;
mod polynomial;
mod report;
mod rewrite;
mod search;
mod several;
mod study;
mod task;
mod term;
mod workbench;

pub use header::evidence;

use anyhow::Result;
use header::Section;
use lanesmith::Project;
use lanesmith::spec::{Fit, InstanceId};
use lanesmith::types::{Scalar, Tier};
use lanesmith_verify::backend::Kind;
use lanesmith_verify::report::Report;
use lanesmith_verify::{Options, fit, verify};
use rayon::prelude::*;
use search::Search;
use std::collections::BTreeMap;
use std::path::PathBuf;
use task::{Goal, Task};
use workbench::{UNFUSED, Workbench};

/// The variants whose costs count, unless others are chosen. They are the same on each machine, and so is the code.
const USUAL_TARGETS: [&str; 2] = ["x86-simd:avx2", "nvptx"];

pub struct Order<'a> {
    /// That of the entry.
    pub key: &'a str,
    /// Loads the project, without the entry's source.
    pub open: &'a (dyn Fn() -> Result<Project> + Sync),
    pub targets: &'a [String],
    /// A file that `derive` did not write, or that was edited since, may be replaced.
    pub replaces_any_file: bool,
    /// Is told of each step as it begins.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

pub struct Outcome {
    pub report: String,
    /// The source and the lock files to write. There are none if no code has met the bound.
    pub files: Vec<(PathBuf, String)>,
}

/// What came of one format.
#[derive(Default)]
struct Part {
    report: String,
    /// The helper of each goal, and the text of all.
    names: Vec<String>,
    helpers: Vec<String>,
    sections: Vec<Section>,
    fits: BTreeMap<String, Fit>,
    is_defeated: bool,
}

pub fn derive(order: &Order) -> Result<Outcome> {
    let mut project = (order.open)()?;
    let task = Task::new(&project, order.key, order.replaces_any_file)?;
    let targets =
        if order.targets.is_empty() { USUAL_TARGETS.map(String::from).into() } else { order.targets.to_vec() };
    targets.iter().try_for_each(|it| project.variant(it).map(drop))?;

    let of_format = |(&format, goals): (&Scalar, &Vec<Goal>)| {
        let bench = Workbench::new((order.open)()?, task.entry, format, &targets)?;
        let progress = |step: &str| (order.progress)(&format!("{}({format}): {step}", order.key));
        if bench.arguments.len() == 1 {
            of_one_argument(bench, goals, &progress)
        } else {
            several::derive(bench, goals, &progress)
        }
    };
    let parts = Vec::from_iter(&task.goals).into_par_iter().map(of_format).collect::<Result<Vec<_>>>()?;
    let mut report = String::from_iter(parts.iter().map(|it| it.report.as_str()));
    if parts.iter().any(|it| it.is_defeated) {
        return Ok(Outcome { report, files: Vec::new() });
    }

    (order.progress)(&format!("{}: verifying the whole", order.key));
    let entry = &project.catalog.entries[task.entry];
    let (lock, body) = (entry.unit.lock, task.body(entry, &Vec::from_iter(parts.iter().map(|it| &it.names[..]))));
    let (mut code, mut sections, old_locks) = (vec![body], Vec::new(), project.catalog.locks.clone());
    for part in parts {
        code.extend(part.helpers);
        sections.extend(part.sections);
        project.catalog.locks[lock].fits.extend(part.fits);
    }
    let text = header::before(&code.join("\n"), &project.catalog.entries[task.entry], &sections);
    if let Ok(p) = std::env::var("DBG") {
        std::fs::write(format!("{p}/{}.dbg", order.key), &text)?;
    }
    project.catalog.replace_source(task.entry, &text)?;
    project.catalog.locks = fit::locks(&project, false)?;

    let (verdicts, has_passed) = verified(&project, task.entry, &targets)?;
    report += &verdicts;
    let changed = project.catalog.locks.iter().zip(old_locks).filter(|(new, old)| new.fits != old.fits);
    let locks = changed.filter_map(|(lock, _)| {
        Some(lock.text().map(|text| (lock.path.clone().unwrap_or_default(), text))).filter(|_| lock.path.is_some())
    });
    let files =
        [Ok((task.path, text))].into_iter().chain(locks).filter(|_| has_passed).collect::<lanesmith::Result<_>>()?;
    Ok(Outcome { report, files })
}

fn of_one_argument(bench: Workbench, goals: &[Goal], progress: &(dyn Fn(&str) + Sync)) -> Result<Part> {
    let (format, label) = (bench.format, format!("{}({})", bench.entry().key.text, bench.format));
    let mut search = Search::new(bench, &Vec::from_iter(goals.iter().map(|it| it.bound)), progress)?;
    let (mut part, mut facts) = (Part::default(), search.study.facts.clone());
    part.report = format!("{label}\n{}", file::comment(" ", &facts.join(" ")));
    for &Goal { tier, bound, ref name } in goals {
        let plan = search.plan(bound)?;
        if plan.gaps().next().is_some() {
            part.report += &format!("\n{}\n\n", search.defeat(&plan, bound));
            part.is_defeated = true;
            continue;
        }
        part.report += &format!("\n{label}, {tier}, within {bound} ULP, at an expected cost of {:.0}:\n", plan.cost);
        part.report += &format!("{}\n\n", search.regions_table(&plan, bound));
        part.report.extend(search.others_table(&plan, bound)?.map(|it| it + "\n\n"));
        let regions = plan.regions.iter().map(|it| [search.extent(&it.cells), search.evidence(it, bound)]).collect();
        part.sections.push(Section { format, tier, bound, facts: std::mem::take(&mut facts), regions });
        part.helpers.push(search.helpers(&plan, bound, name));
        part.names.push(name.clone());
    }
    Ok(Part { fits: search.bench.into_fits(), ..part })
}

/// What `verify` finds by default in the interpreter, on these targets and without a fused multiply-add.
fn quick_verification<'a>(
    project: &'a Project,
    chosen: &[InstanceId],
    targets: &[String],
    tiers: Vec<Tier>,
) -> Result<Report<'a>> {
    let variants = targets
        .iter()
        .map(String::as_str)
        .chain([UNFUSED])
        .map(|it| project.variant(it))
        .collect::<Result<Vec<_>, _>>()?;
    verify(
        project,
        chosen,
        &Options { variants: project.distinct(variants), kinds: vec![Kind::Interp], tiers, ..Default::default() },
    )
}

/// The tables of that for all types and tiers of an entry, and whether it has passed.
fn verified(project: &Project, entry: usize, targets: &[String]) -> Result<(String, bool)> {
    let own = &project.catalog.entries[entry];
    let chosen = Vec::from_iter((0..own.instances.len()).map(|instance| InstanceId { entry, instance }));
    let report = quick_verification(project, &chosen, targets, task::tiers_of(own).into())?;
    let failures = Vec::from_iter(
        report
            .results
            .iter()
            .flat_map(|it| &it.1)
            .filter_map(|it| Some(format!("FAILED: {}\n", it.failure.as_ref()?.text))),
    );
    let tables = String::from_iter(task::tiers_of(own).iter().map(|&tier| report.builtins_table(tier) + "\n"));
    Ok((format!("The whole, in the interpreter:\n{tables}{}", failures.concat()), failures.is_empty()))
}
