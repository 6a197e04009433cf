//! Plans a verification: compiles the back ends, cuts the work into pieces, and sums up their outcomes.

pub mod exhaustive;
pub(crate) mod progress;
mod sampled;
pub mod team;

use crate::backend::{self, Backend, Had, Kind, Program, probe};
use crate::inputs::coverage::{Choice, Ownership};
use crate::inputs::search::code::Code;
use crate::report::{Failure, Outcome, Report};
use crate::subject::Subject;
use crate::verdicts::journal::Journal;
use crate::{Options, inputs};
use anyhow::{Result, ensure};
use lanesmith::spec::InstanceId;
use lanesmith::{Errors, Project};
use lanesmith_runner::{Crash, Store};
use progress::Progress;
use rayon::prelude::*;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

/// Subjects that are compiled together. Fewer would repeat their helpers; more would make an edit cost more.
const CHUNK: usize = 96;

/// One of a subject's pieces of work, on all back ends.
pub(crate) struct Piece<'s, 'a> {
    pub subject: &'s Subject<'a>,
    pub number: usize,
    pub count: usize,
    pub project: &'a Project,
    pub options: &'s Options<'a>,
    pub backends: &'s [Backend<'a>],
    pub programs: &'s [Program<'a>],
}

pub fn verify<'a>(project: &'a Project, chosen: &[InstanceId], options: &Options<'a>) -> Result<Report<'a>> {
    let subjects: Vec<_> = chosen.iter().map(|&id| Subject::new(project, id)).collect();
    let mut errors = Errors::default();
    for subject in subjects.iter().filter(|_| options.meaning.is_none()) {
        if errors.keep(probe::template(subject)).is_some_and(|probe| probe.is_none()) {
            errors.keep(subject.reference());
        }
    }
    errors.finish(())?;
    let mut choice = backend::choose(project, options)?;
    choice
        .usable
        .retain(|it| it.tier == options.tiers[0] || subjects.iter().any(|own| own.runs_in(it.tier, &options.tiers)));
    if !subjects.iter().any(|it| it.entry.libm) {
        choice.forget(Kind::Vector);
    }
    let backends = &choice.usable[..];
    ensure!(!backends.is_empty(), "no chosen back end can run here");

    let chunks: Vec<_> =
        subjects.chunk_by(|a, b| a.entry.family == b.entry.family).flat_map(|family| family.chunks(CHUNK)).collect();
    let progress = Progress::start("compiling", chunks.len() * backends.len());
    let prepare = |chunk: &&[Subject]| programs(project, backends, chunk, options, &progress);
    let programs = chunks.par_iter().with_max_len(1).map(prepare).collect::<Result<Vec<_>>>()?;
    drop(progress);

    let mut pieces = Vec::new();
    for (chunk, programs) in chunks.iter().zip(&programs).filter(|_| !matches!(options.store, Store::Save(_))) {
        for subject in *chunk {
            let is_given = options.cases.contains_key(&subject.id);
            let count = if is_given { 1 } else { inputs::batch_count(subject, options.effort) };
            pieces.extend((0..count).map(|number| Piece {
                subject,
                number,
                count,
                project,
                options,
                backends,
                programs,
            }));
        }
    }
    let journal =
        options.journal.as_deref().map(|folder| Journal::open(folder, project, chosen, backends, &pieces, options));
    let journal = journal.transpose()?;
    let pieces: Vec<_> = pieces.iter().skip(options.shard.number - 1).step_by(options.shard.count).collect();
    let progress = Progress::start("running", pieces.len());
    let run = |&piece: &&'_ Piece| {
        let work = || journal.as_ref().map_or_else(|| piece.run(), |journal| journal.once(piece, || piece.run()));
        Ok((piece.subject.id, piece.number, piece.count, progress.of(piece.subject.instance.label(), work)?))
    };
    // In order, so that an interrupted sweep has finished whole subjects.
    let mut finished = pieces.iter().par_bridge().map(run).collect::<Result<Vec<_>>>()?;
    finished.sort_by_key(|&(id, number, ..)| (id, number));

    let mut totals = BTreeMap::new();
    for own in finished.chunk_by(|a, b| a.0 == b.0) {
        let (subject, mut outcomes) = (Subject::new(project, own[0].0), vec![Outcome::default(); backends.len()]);
        for (.., piece) in own {
            outcomes.iter_mut().zip(piece).for_each(|(total, outcome)| total.merge(outcome.clone()));
        }
        if own.len() == own[0].2 && !options.cases.contains_key(&subject.id) {
            outcomes.iter_mut().for_each(|outcome| outcome.conclude());
        }
        totals.insert(subject.id, outcomes);
    }
    let not_run = crate::report::not_run::not_run(project, &subjects, &choice, (&programs, &totals), options);
    let results = subjects.iter().filter_map(|subject| Some((*subject, totals.remove(&subject.id)?))).collect();
    Ok(Report { backends: backends.to_vec(), skipped: choice.skipped.clone(), not_run, results })
}

/// One for each back end. The supplements come last, and each must know what those before it have.
fn programs<'a>(
    project: &'a Project,
    backends: &[Backend<'a>],
    chunk: &[Subject],
    options: &Options,
    progress: &Progress,
) -> Result<Vec<Program<'a>>> {
    let one = |had: &mut Had, backend: &Backend<'a>| {
        progress.of(format!("{} for {backend}", chunk[0].entry.family), || {
            Program::after(had, project, *backend, chunk, options)
        })
    };
    let (first, supplements) = backends.split_at(backends.iter().take_while(|it| !it.is_supplement).count());
    let alone = |backend| {
        let mut had = Had::default();
        Ok((one(&mut had, backend)?, had))
    };
    let (mut programs, mut had) = (Vec::new(), Had::default());
    for (program, own) in first.par_iter().with_max_len(1).map(alone).collect::<Result<Vec<_>>>()? {
        programs.push(program);
        had.add(own);
    }
    for backend in supplements {
        programs.push(one(&mut had, backend)?);
    }
    Ok(programs)
}

impl Piece<'_, '_> {
    /// Whether its one batch is all inputs, in the order of their bits.
    pub fn meets_each_input_once(&self) -> bool {
        inputs::is_exhaustive(self.subject) && !self.options.cases.contains_key(&self.subject.id)
    }

    /// Lets `explore` run each different code that the back ends have. Gives what that reached, for the first back end
    /// of each tier that has the code.
    pub fn for_each_code(
        &self,
        mut explore: impl FnMut(&Backend, &mut Code) -> Result<()>,
    ) -> Result<Vec<Vec<Choice>>> {
        let (subject, Options { meaning, library, spirv_library, .. }) = (self.subject, self.options);
        let ownership = if meaning.is_some() { Ownership::Wrapper } else { Ownership::Builtin };
        let (mut explored, mut given) = (HashMap::new(), Vec::new());
        let of_backend = |(backend, program): (&Backend, &Program)| {
            let is_ours = library.is_none() && spirv_library.is_none();
            let runs = program.calls_of(subject.id).next().is_some() && !backend.engine.checks_rows();
            // The launches of a team differ between chips that share its code.
            let launches = subject.entry.team.map(|_| team::Launcher::of(backend, self.options));
            let key = program.meanings.get(&subject.id).map(|&meaning| (meaning, launches));
            let Some(key) = key.filter(|key| runs && !given.contains(&(*key, backend.tier))) else {
                return Ok(Vec::new());
            };
            given.push((key, backend.tier));
            if let (Entry::Vacant(new), Some(mut code)) = (explored.entry(key), Code::new(program, subject, ownership))
            {
                explore(backend, &mut code)?;
                new.insert(code.reached.choices());
            }
            Ok(explored.get(&key).filter(|_| is_ours).cloned().unwrap_or_default())
        };
        self.backends.iter().zip(self.programs).map(of_backend).collect()
    }

    fn judge(&self) -> Result<Vec<Outcome>> {
        match self.subject.entry.team {
            _ if self.subject.is_only_probed() => Ok(vec![Outcome::default(); self.backends.len()]),
            Some(kind) => team::run(self, kind),
            None if self.count > 1 && inputs::sweeps_32_bits(self.subject, self.options.effort) => {
                exhaustive::run(self)
            }
            None => sampled::run(self),
        }
    }

    /// An outcome for each back end.
    fn run(&self) -> Result<Vec<Outcome>> {
        let mut outcomes = match self.judge() {
            // A sweep of all inputs does not go on after one.
            Err(error) if error.is::<Crash>() => {
                let mut outcome = Outcome { calls: 1, cases: 1, ..Default::default() };
                outcome.unless_crashed::<()>(Err(error))?;
                vec![outcome; self.backends.len()]
            }
            outcomes => outcomes?,
        };
        for (program, outcome) in self.programs.iter().zip(&mut outcomes).filter(|_| self.number == 0) {
            for (cases, wrong) in outcome.unless_crashed(program.probe(self.subject.id))?.unwrap_or_default() {
                let text = format!("{wrong} of {cases} work-items of its probe saw something wrong");
                let failure = (wrong > 0).then_some(Failure::of(text));
                outcome.merge(Outcome { calls: 1, cases, wrong, failure, ..Default::default() });
            }
        }
        for flagged in (0..outcomes.len()).filter(|&at| self.backends[at].is_flagged && self.options.compares_flags()) {
            if outcomes[flagged].bits != outcomes[flagged - 1].bits {
                let text = format!("the flags change the digest of the results in piece {}", self.number + 1);
                outcomes[flagged].wrong += 1;
                outcomes[flagged].fail(Failure { error: 0.0, ..Failure::of(text) });
            }
        }
        Ok(outcomes)
    }
}
