//! Prepares subjects that are compiled together. They are not compiled if each of their pieces has its outcomes already.

use super::Run;
use super::progress::Progress;
use crate::Options;
use crate::backend::{Backend, Engine, Program, Seen};
use crate::report::Outcome;
use crate::subject::Subject;
use anyhow::Result;
use lanesmith::types::Tier;
use lanesmith_runner::{Store, cache};
use rayon::prelude::*;

pub struct Chunk<'s, 'a> {
    /// One for each back end.
    pub programs: Vec<Program<'a>>,
    /// The interpreter before lowering, which stands in for a missing reference.
    pub arbiter: Option<Program<'a>>,
    pub jobs: Vec<Job<'s, 'a>>,
}

/// A piece of this shard.
pub struct Job<'s, 'a> {
    pub subject: &'s Subject<'a>,
    pub number: usize,
    pub key: String,
    pub outcomes: Option<Vec<Outcome>>,
    pub is_cached: bool,
}

impl<'s, 'a> Chunk<'s, 'a> {
    pub(super) fn new(run: &Run<'s, 'a>, subjects: &'s [Subject<'a>], progress: &Progress) -> Result<Self> {
        let Run { project, options, keys, .. } = run;
        let mut programs = plan(run, subjects)?;
        let arbiter = options.arbiter.map(|variant| Backend::new(variant, Engine::Interpreter(None), Tier::default()));
        let arbiter = arbiter.map(|it| Program::new(project, it, subjects, &Options::default())).transpose()?;

        let all = Vec::from_iter(programs.iter().chain(&arbiter));
        let (of_programs, mut jobs) = (keys.of_programs(project, &all), Vec::new());
        for subject in subjects {
            let pieces = keys.of_pieces(subject, &all, &of_programs).into_iter().enumerate();
            for (number, key) in pieces.filter(|it| run.wanted.contains(&(subject.id, it.0))) {
                let logged = run.journal.as_ref().and_then(|it| it.get(subject.id, &key)).cloned();
                let cached =
                    keys.cache.as_ref().filter(|_| logged.is_none()).and_then(|folder| cache::get(folder, &key));
                jobs.push(Job { subject, number, key, is_cached: cached.is_some(), outcomes: logged.or(cached) });
            }
        }

        let is_needed = !matches!(options.store, Store::Cache) || jobs.iter().any(|job| job.outcomes.is_none());
        programs.par_iter_mut().with_max_len(1).try_for_each(|program| {
            let name = format!("{} for {}", subjects[0].entry.family, program.backend);
            progress.of(name, || program.load_if(is_needed, options))
        })?;
        Ok(Self { programs, arbiter, jobs })
    }
}

/// The supplements come last, and each must know what code those before it have.
fn plan<'a>(Run { project, options, backends, .. }: &Run<'_, 'a>, subjects: &[Subject]) -> Result<Vec<Program<'a>>> {
    let (first, supplements) = backends.split_at(backends.iter().take_while(|it| !it.is_supplement).count());
    let seen = Seen::default();
    let plan = |backend: &Backend<'a>| Program::plan(&seen, project, *backend, subjects, options);
    let first = first.par_iter().with_max_len(1).map(plan).collect::<Result<Vec<_>>>()?;
    first.into_iter().map(Ok).chain(supplements.iter().map(plan)).collect()
}
