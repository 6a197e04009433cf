//! Plans a verification: compiles the back ends, cuts the work into pieces, and sums up their outcomes.

use crate::backend::{self, Backend, Kind, Program, Widths, probe};
use crate::flags::Leeway;
use crate::foreign::Foreign;
use crate::inputs::{self, Effort};
use crate::journal::Journal;
use crate::report::{Failure, Outcome, Report, UNBOUNDED};
use crate::subject::Subject;
use crate::{exhaustive, sampled, team};
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use lanesmith::spec::InstanceId;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith::{Errors, Project};
use lanesmith_runner::{Crash, Store};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::{fmt, path::PathBuf, str::FromStr};

/// Subjects that are compiled together. Fewer would repeat their helpers; more would make an edit cost more.
const CHUNK: usize = 96;

#[derive(Clone)]
pub struct Options<'a> {
    /// Empty for the usual ones.
    pub variants: Vec<Variant<'a>>,
    /// Empty for all that can run.
    pub kinds: Vec<Kind>,
    pub from: Option<Language>,
    /// One or more. They share one pass of the reference.
    pub tiers: Vec<Tier>,
    pub effort: Effort,
    pub widths: Widths,
    pub flush: bool,
    /// The flags of a caller that compiles the library into its own code.
    pub cflags: Vec<String>,
    pub seed: u64,
    pub shard: Shard,
    pub store: Store,
    /// The folder in which finished pieces are logged.
    pub journal: Option<PathBuf>,
    /// Where a builtin has no reference, holds it to what its body means on this variant before lowering.
    pub meaning: Option<Variant<'a>>,
    /// Cases to use in place of the chosen inputs, each with all its elements.
    pub cases: BTreeMap<InstanceId, Vec<Vec<u64>>>,
    /// Judged in place of the generated code, on its own back end.
    pub library: Option<&'a Foreign<'a>>,
    /// A SPIR-V library that Mesa gets in place of the generated one.
    pub spirv_library: Option<PathBuf>,
}

impl Options<'_> {
    pub(crate) fn leeway(&self) -> Leeway {
        Leeway::of_flags(&self.cflags).max(if self.flush { Leeway::Flushing } else { Leeway::None })
    }

    /// Whether each back end runs without the flags too, and must give the same bits with them.
    pub fn compares_flags(&self) -> bool {
        !self.cflags.is_empty() && self.leeway() == Leeway::None
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        let (variants, kinds, from, effort, flush, seed, shard, journal, meaning, cases, library) = Default::default();
        let (tiers, widths, store) = (vec![Tier::default()], Widths::Sample, Store::Cache);
        Self {
            variants,
            kinds,
            from,
            tiers,
            effort,
            widths,
            flush,
            seed,
            shard,
            store,
            journal,
            meaning,
            cases,
            library,
            cflags: Vec::new(),
            spirv_library: None,
        }
    }
}

/// Every `count`-th piece of work, from the `number`-th on.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text
            .split_once('/')
            .and_then(|(number, count)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? }));
        shard.filter(|it| (1..=it.count).contains(&it.number)).ok_or("a shard is I/N, with I from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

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

fn progress(message: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {pos}/{len} {eta}").expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_message(message)
        .with_finish(indicatif::ProgressFinish::AndClear)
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
    let choice = backend::choose(project, options)?;
    let backends = &choice.usable[..];
    ensure!(!backends.is_empty(), "no chosen back end can run here");

    let chunks: Vec<_> =
        subjects.chunk_by(|a, b| a.entry.family == b.entry.family).flat_map(|family| family.chunks(CHUNK)).collect();
    let bar = progress("compiling", chunks.len() * backends.len());
    let prepare = |chunk: &&[Subject]| {
        let one = |&backend: &Backend<'a>| Program::new(project, backend, chunk, options).inspect(|_| bar.inc(1));
        backends.par_iter().with_max_len(1).map(one).collect::<Result<Vec<_>>>()
    };
    let programs = chunks.par_iter().with_max_len(1).map(prepare).collect::<Result<Vec<_>>>()?;
    drop(bar);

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
    let pieces: Vec<_> = pieces.iter().skip(options.shard.number - 1).step_by(options.shard.count).collect();
    let journal = options
        .journal
        .as_deref()
        .map(|folder| Journal::open(folder, project, chosen, backends, options))
        .transpose()?;
    let bar = progress("running", pieces.len());
    let run = |piece: &&Piece| {
        let outcomes = journal.as_ref().map_or_else(|| piece.run(), |journal| journal.once(piece, || piece.run()))?;
        bar.inc(1);
        Ok((piece.subject.id, piece.number, outcomes))
    };
    // In order, so that an interrupted sweep has finished whole subjects.
    let mut finished = pieces.iter().par_bridge().map(run).collect::<Result<Vec<_>>>()?;
    finished.sort_by_key(|&(id, number, _)| (id, number));

    let mut totals: BTreeMap<InstanceId, Vec<Outcome>> = BTreeMap::new();
    for (id, _, outcomes) in finished {
        let totals = totals.entry(id).or_insert_with(|| vec![Outcome::default(); outcomes.len()]);
        totals.iter_mut().zip(outcomes).for_each(|(total, outcome)| total.merge(outcome));
    }
    let results = subjects.iter().filter_map(|subject| Some((*subject, totals.remove(&subject.id)?))).collect();
    Ok(Report { backends: backends.to_vec(), skipped: choice.skipped.clone(), results })
}

impl Piece<'_, '_> {
    /// Whether its one batch is all inputs, in the order of their bits.
    pub fn meets_each_input_once(&self) -> bool {
        inputs::is_exhaustive(self.subject) && !self.options.cases.contains_key(&self.subject.id)
    }

    fn judge(&self) -> Result<Vec<Outcome>> {
        match self.subject.entry.team {
            _ if self.subject.is_only_probed() => Ok(vec![Outcome::default(); self.backends.len()]),
            Some(kind) => team::run(self, kind),
            None if self.count > 1 && inputs::takes_all_floats(self.subject, self.options.effort) => {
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
                let failure = (wrong > 0).then_some(Failure { error: UNBOUNDED, text });
                outcome.merge(Outcome { calls: 1, cases, wrong, failure, ..Default::default() });
            }
        }
        for flagged in (0..outcomes.len()).filter(|&at| self.backends[at].is_flagged && self.options.compares_flags()) {
            if outcomes[flagged].bits != outcomes[flagged - 1].bits {
                let text = format!("the flags change the digest of the results in piece {}", self.number + 1);
                outcomes[flagged].wrong += 1;
                outcomes[flagged].fail(Failure { error: 0.0, text });
            }
        }
        Ok(outcomes)
    }
}
