//! Runs a verification: chooses the back ends, cuts the work into pieces, and sums up their outcomes.

mod chunk;
pub mod exhaustive;
mod piece;
pub(crate) mod progress;
mod sampled;
pub mod team;
mod unjudged;

pub(crate) use piece::Piece;

use crate::Options;
use crate::backend::{self, Backend, Kind, machine_code, probe};
use crate::report::not_run::not_run;
use crate::report::{Outcome, Outcomes, Report};
use crate::subject::Subject;
use crate::verdicts::Keys;
use crate::verdicts::journal::Journal;
use anyhow::{Result, ensure};
use chunk::{Chunk, Job};
use lanesmith::spec::InstanceId;
use lanesmith::{Errors, Project};
use lanesmith_runner::{Store, cache};
use progress::Progress;
use rayon::prelude::*;
use std::collections::HashSet;

/// Subjects that are compiled together. Fewer would repeat their helpers; more would make an edit cost more.
const CHUNK: usize = 96;

/// What all pieces of a run share.
struct Run<'s, 'a> {
    project: &'a Project,
    options: &'s Options<'a>,
    backends: &'s [Backend<'a>],
    /// The pieces of this shard.
    wanted: HashSet<(InstanceId, usize)>,
    keys: Keys<'s>,
    journal: Option<Journal>,
}

pub fn verify<'a>(project: &'a Project, chosen: &[InstanceId], options: &Options<'a>) -> Result<Report<'a>> {
    let subjects: Vec<_> = chosen.iter().map(|&id| Subject::new(project, id)).collect();
    let mut errors = Errors::default();
    for subject in subjects.iter().filter(|_| options.arbiter.is_none()) {
        if errors.keep(probe::template(subject)).is_some_and(|probe| probe.is_none()) {
            errors.keep(subject.reference());
        }
    }
    errors.finish(())?;
    let mut choice = backend::choose(project, options)?;
    let has_code = |tier| tier == options.tiers[0] || subjects.iter().any(|it| it.runs_in(tier, &options.tiers));
    choice.usable.retain(|it| has_code(it.tier));
    if !subjects.iter().any(|it| it.entry.interface.libm) {
        choice.forget(Kind::Vector);
    }
    let backends = &choice.usable[..];
    ensure!(!backends.is_empty(), "no chosen back end can run here");

    let runs = !matches!(options.store, Store::Save(_));
    let pieces = subjects.iter().filter(|_| runs).flat_map(|it| (0..options.pieces(it)).map(|number| (it.id, number)));
    let wanted = pieces.skip(options.shard.number - 1).step_by(options.shard.count).collect();
    let journal = options.journal.as_deref().map(|folder| Journal::open(folder, project, &subjects, backends, options));
    let (journal, keys) = (journal.transpose()?, Keys::new(project, backends, options)?);
    let run = Run { project, options, backends, wanted, keys, journal };

    let families = subjects.chunk_by(|a, b| a.entry.family == b.entry.family);
    let parts = Vec::from_iter(families.flat_map(|family| family.chunks(CHUNK)));
    let mut chunks = run.compile(&parts)?;
    let compiled = machine_code::compile(project, &parts, backends, options)?;
    let (mut totals, cached) = run.judge(&mut chunks)?;
    let programs = Vec::from_iter(chunks.into_iter().flat_map(|chunk| chunk.programs));
    let not_run = not_run(project, &subjects, &choice, (&programs, &totals), &compiled, options);
    let results = subjects.iter().filter_map(|subject| Some((*subject, totals.remove(&subject.id)?))).collect();
    let listed = options.cases.keys().copied().collect();
    Ok(Report { backends: backends.to_vec(), skipped: choice.skipped.clone(), not_run, results, cached, listed })
}

impl<'s, 'a> Run<'s, 'a> {
    fn compile(&self, chunks: &[&'s [Subject<'a>]]) -> Result<Vec<Chunk<'s, 'a>>> {
        let progress = Progress::start("compiling", chunks.len() * self.backends.len());
        chunks.par_iter().with_max_len(1).map(|subjects| Chunk::new(self, subjects, &progress)).collect()
    }

    /// The sums of each subject's pieces, and how many of those verdicts the cache had.
    fn judge(&self, chunks: &mut [Chunk<'s, 'a>]) -> Result<(Outcomes, usize)> {
        let Self { options, backends, .. } = *self;
        let progress = Progress::start("running", self.wanted.len());
        let jobs = chunks.iter_mut().flat_map(|Chunk { programs, arbiter, jobs }| {
            let (programs, arbiter) = (&programs[..], arbiter.as_ref());
            jobs.iter_mut()
                .map(move |job| (Piece { subject: job.subject, number: job.number, options, programs, arbiter }, job))
        });
        // In order, so that an interrupted sweep has finished whole subjects.
        jobs.par_bridge()
            .try_for_each(|(piece, job)| progress.of(piece.subject.instance.label(), || self.finish(&piece, job)))?;

        let (mut totals, mut cached) = (Outcomes::new(), 0);
        for jobs in chunks.iter().flat_map(|chunk| chunk.jobs.chunk_by(|a, b| a.subject.id == b.subject.id)) {
            let (subject, mut outcomes) = (jobs[0].subject, vec![Outcome::default(); backends.len()]);
            for piece in jobs.iter().flat_map(|job| &job.outcomes) {
                outcomes.iter_mut().zip(piece).for_each(|(total, outcome)| total.merge(outcome.clone()));
            }
            if options.cases.contains_key(&subject.id) {
                outcomes.iter_mut().filter(|it| it.cases == 0).for_each(Outcome::conclude);
            } else if jobs.len() == options.pieces(subject) && !options.only_digests {
                outcomes.iter_mut().for_each(Outcome::conclude);
            }
            if jobs.iter().all(|job| job.is_cached) {
                cached += outcomes.iter().filter(|it| it.calls > 0).count();
            }
            totals.insert(subject.id, outcomes);
        }
        Ok((totals, cached))
    }

    fn finish(&self, piece: &Piece, job: &mut Job) -> Result<()> {
        let outcomes = match &job.outcomes {
            Some(known) => known,
            None => {
                let outcomes = job.outcomes.insert(piece.run()?);
                let folder = self.keys.cache.iter().filter(|_| outcomes.iter().all(Outcome::is_pass));
                folder.for_each(|folder| cache::put(folder, &job.key, outcomes));
                outcomes
            }
        };
        self.journal.iter().try_for_each(|journal| journal.log(job.subject.id, job.number, &job.key, outcomes))
    }
}
