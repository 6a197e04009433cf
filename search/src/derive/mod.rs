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
//! | `task`, `verdict` | Say what an entry asks for, and whether the whole code meets it. |
//! | `file`, `header`, `report`, `plot` | Write the outcome. |

mod arithmetic;
mod design;
mod file;
mod formula;
mod header;
mod plan;
mod plot;
mod polynomial;
mod report;
mod rewrite;
mod search;
mod several;
mod study;
mod task;
mod term;
mod verdict;
mod workbench;

pub use header::evidence;

use anyhow::Result;
use header::Section;
use lanesmith::Project;
use lanesmith::spec::{Fit, Lock, Shape};
use lanesmith::types::Scalar;
use lanesmith_verify::fit;
use rayon::prelude::*;
use search::Search;
use several::Several;
use std::collections::BTreeMap;
use std::path::PathBuf;
use task::{Goal, Task};
use verdict::Failure;
use workbench::Workbench;

/// The variants whose costs count, unless others are chosen. They are the same on each machine, and so is the code.
const USUAL_TARGETS: [&str; 2] = ["x86-simd:avx2", "nvptx"];

/// The whole is verified so often at most. After a failure, the search goes on without the design that failed.
const ROUNDS: usize = 5;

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

enum Designer {
    OneArgument(Box<Search>),
    Several(Box<Several>),
}

/// The work on one format.
struct Job<'a> {
    format: Scalar,
    designer: Designer,
    goals: &'a [Goal],
    part: Part,
}

impl Designer {
    fn part(&mut self, goals: &[Goal]) -> Result<Part> {
        match self {
            Self::OneArgument(it) => it.part(goals),
            Self::Several(it) => it.part(goals),
        }
    }
}

impl<'a> Job<'a> {
    fn new(bench: Workbench, goals: &'a [Goal], order: &Order) -> Result<Self> {
        let (format, label) = (bench.format, bench.label());
        let progress = |step: &str| (order.progress)(&format!("{label}: {step}"));
        let mut designer = if bench.arguments.len() == 1 {
            Designer::OneArgument(
                Search::new(bench, &Vec::from_iter(goals.iter().map(|it| it.bound)), &progress)?.into(),
            )
        } else {
            progress("trying formulas");
            Designer::Several(Several::new(bench)?.into())
        };
        progress("fitting and testing the best designs");
        Ok(Self { part: designer.part(goals)?, format, designer, goals })
    }

    /// Plans again without what has failed, and tells whether that was of this format.
    fn learn(&mut self, failures: &[Failure]) -> Result<bool> {
        let own = Vec::from_iter(failures.iter().filter(|it| it.format == self.format));
        for Failure { arguments, .. } in &own {
            match &mut self.designer {
                Designer::OneArgument(it) => {
                    self.goals.iter().try_for_each(|goal| it.suspect(arguments[0], goal.bound))?
                }
                Designer::Several(it) => it.suspect(arguments)?,
            }
        }
        if !own.is_empty() {
            self.part = self.designer.part(self.goals)?;
        }
        Ok(!own.is_empty())
    }
}

pub fn derive(order: &Order) -> Result<Outcome> {
    let mut project = (order.open)()?;
    let (task, old_locks) = (Task::new(&project, order.key, order.replaces_any_file)?, project.catalog.locks.clone());
    let targets =
        if order.targets.is_empty() { USUAL_TARGETS.map(String::from).into() } else { order.targets.to_vec() };
    targets.iter().try_for_each(|it| project.variant(it).map(drop))?;

    let start = |(&format, goals): (&Scalar, _)| {
        Job::new(Workbench::new((order.open)()?, task.entry, format, &targets)?, goals, order)
    };
    let goals = Vec::from_iter(task.goals.iter().map(|(format, goals)| (format, &goals[..])));
    let mut jobs = goals.into_par_iter().map(start).collect::<Result<Vec<_>>>()?;
    let mut round = 0;
    loop {
        round += 1;
        let mut report = String::from_iter(jobs.iter().map(|it| it.part.report.as_str()));
        if jobs.iter().any(|it| it.part.is_defeated) {
            return Ok(Outcome { report, files: Vec::new() });
        }
        (order.progress)(&format!("{}: verifying the whole", order.key));
        let text = install(&mut project, &task, &old_locks, &jobs, order)?;
        let (verdicts, failures) = verdict::of_entry(&project, &task.instances(&project), &targets)?;
        report += &verdicts;
        let Some(failures) = failures else {
            let changed = project.catalog.locks.iter().zip(&old_locks).filter(|(new, old)| new.fits != old.fits);
            let locks = changed.filter_map(|(lock, _)| Some((lock.path.clone()?, lock)));
            let locks = locks.map(|(path, lock)| Ok((path, lock.text()?)));
            return Ok(Outcome {
                report,
                files: [Ok((task.path, text))].into_iter().chain(locks).collect::<Result<_>>()?,
            });
        };
        let has_learnt = |jobs: &mut [Job]| {
            jobs.par_iter_mut().map(|it| it.learn(&failures)).try_reduce(|| false, |a, b| Ok(a || b))
        };
        if round == ROUNDS || !has_learnt(&mut jobs)? {
            return Ok(Outcome { report, files: Vec::new() });
        }
    }
}

/// Gives the project the code of these jobs with all its constants, and gives the text of the file.
fn install(project: &mut Project, task: &Task, old_locks: &[Lock], jobs: &[Job], order: &Order) -> Result<String> {
    let parts = Vec::from_iter(jobs.iter().map(|it| &it.part));
    let entry = &project.catalog.entries[task.entry];
    let (lock, body) = (entry.unit.lock, task.body(entry, &Vec::from_iter(parts.iter().map(|it| &it.names[..]))));
    let code =
        Vec::from_iter([body.as_str()].into_iter().chain(parts.iter().flat_map(|it| &it.helpers).map(String::as_str)));
    let text = header::before(&code.join("\n"), entry, parts.iter().flat_map(|it| &it.sections));
    let tried = BTreeMap::from_iter(parts.iter().flat_map(|it| &it.fits));
    project.catalog.replace_source(task.entry, &text)?;
    project.catalog.locks = old_locks.into();
    for ((_, key), request) in project.requests(&task.instances(project))?.into_iter().filter(|it| it.0.0 == lock) {
        if matches!(request.shape, Shape::HardCases(_)) && !tried.contains_key(&key) {
            (order.progress)(&format!(
                "{}: seeking the hard cases among all floats, which may take minutes",
                order.key
            ));
        }
        let fit = tried.get(&key).map_or_else(|| fit::fit_in(project, &request), |&fit| Ok(fit.clone()))?;
        project.catalog.locks[lock].fits.insert(key, fit);
    }
    // Only a look at all builtins tells which constants were those of the old code alone.
    if task.path.exists() {
        project.catalog.locks = fit::locks(project, false)?;
    }
    Ok(text)
}
