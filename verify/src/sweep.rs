//! Runs each subject's inputs through each back end, and judges what comes out.

use crate::backend::{self, Backend, Call, Engine, Kind, Program, Widths};
use crate::inputs::{self, Effort};
use crate::judge::Expected;
use crate::report::{Failure, Outcome, Report};
use crate::subject::{Column, Subject, case_of, elements};
use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use lanesmith::spec::InstanceId;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier, Type};
use lanesmith::{Errors, Project};
use lanesmith_runner::Store;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Subjects that are compiled together. Fewer would repeat their helpers; more would make an edit cost more.
const CHUNK: usize = 64;

#[derive(Clone)]
pub struct Options<'a> {
    /// Empty for the usual ones.
    pub variants: Vec<Variant<'a>>,
    /// Empty for all that can run.
    pub kinds: Vec<Kind>,
    pub from: Option<Language>,
    pub tier: Tier,
    pub effort: Effort,
    pub widths: Widths,
    pub seed: u64,
    pub store: Store,
    /// Where a builtin has no reference, holds it to what its body means on this variant before lowering.
    pub meaning: Option<Variant<'a>>,
    /// Cases to use in place of the chosen inputs, each with all its elements.
    pub cases: BTreeMap<InstanceId, Vec<Vec<u64>>>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let (variants, kinds, from, tier, effort, seed, meaning, cases) = Default::default();
        Self { variants, kinds, from, tier, effort, widths: Widths::Sample, seed, store: Store::Cache, meaning, cases }
    }
}

fn progress(message: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {pos}/{len} {eta}").expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_message(message)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

pub fn verify<'a>(project: &'a Project, chosen: &[InstanceId], options: &Options<'a>) -> Result<Report<'a>> {
    let subjects: Vec<_> = chosen.iter().map(|&id| Subject::new(project, id, options.tier)).collect();
    let mut errors = Errors::default();
    for subject in subjects.iter().filter(|subject| subject.entry.needs.is_none() && options.meaning.is_none()) {
        errors.keep(subject.reference());
    }
    errors.finish(())?;
    let choice = backend::choose(project, &options.variants, &options.kinds, options.from, &options.store)?;

    let chunks: Vec<_> =
        subjects.chunk_by(|a, b| a.entry.family == b.entry.family).flat_map(|family| family.chunks(CHUNK)).collect();
    let bar = progress("compiling", chunks.len() * choice.usable.len());
    let prepare = |chunk: &&[Subject]| {
        let one = |&backend: &Backend<'a>| {
            Program::new(project, backend, chunk, options.tier, options.widths, &options.store).inspect(|_| bar.inc(1))
        };
        choice.usable.par_iter().with_max_len(1).map(one).collect::<Result<Vec<_>>>()
    };
    let programs = chunks.par_iter().with_max_len(1).map(prepare).collect::<Result<Vec<_>>>()?;
    drop(bar);

    let mut jobs = Vec::new();
    for (chunk, programs) in chunks.iter().zip(&programs).filter(|_| !matches!(options.store, Store::Save(_))) {
        for subject in *chunk {
            let given = subject.entry.needs.is_some() || options.cases.contains_key(&subject.id);
            jobs.extend(
                (0..if given { 1 } else { inputs::batch_count(subject, options.effort) })
                    .map(|batch| (subject, programs, batch)),
            );
        }
    }
    let bar = progress("running", jobs.len());
    let sweep = Sweep { project, options, backends: &choice.usable };
    let run = |&(subject, programs, batch): &(&Subject, &Vec<Program>, usize)| {
        Ok((subject.id, sweep.batch(subject, programs, batch).inspect(|_| bar.inc(1))?))
    };
    let mut outcomes: BTreeMap<InstanceId, Vec<Outcome>> = BTreeMap::new();
    for (id, batch) in jobs.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()? {
        let totals = outcomes.entry(id).or_insert_with(|| vec![Outcome::default(); batch.len()]);
        totals.iter_mut().zip(batch).for_each(|(total, outcome)| total.merge(outcome));
    }
    let results = subjects.into_iter().filter_map(|subject| Some((subject, outcomes.remove(&subject.id)?))).collect();
    Ok(Report { backends: choice.usable, skipped: choice.skipped, results })
}

struct Sweep<'s, 'a> {
    project: &'a Project,
    options: &'s Options<'a>,
    backends: &'s [Backend<'a>],
}

/// Inputs, what should come of them, and the same inputs in another order.
struct Batch {
    inputs: Vec<Column>,
    expected: Vec<Vec<Expected>>,
    /// The case at each place of `shuffled`.
    order: Vec<usize>,
    shuffled: Vec<Column>,
}

impl Sweep<'_, '_> {
    /// An outcome for each back end.
    fn batch(&self, subject: &Subject, programs: &[Program], number: usize) -> Result<Vec<Outcome>> {
        let calls = |program| Program::calls_of(program, subject.id);
        if subject.entry.needs.is_some() {
            return programs
                .iter()
                .map(|program| calls(program).next().map_or(Ok(Outcome::default()), |_| probe(subject, program)))
                .collect();
        }
        let inputs = match self.options.cases.get(&subject.id) {
            Some(cases) => inputs::columns(subject, cases),
            None => inputs::batch(subject, number, self.options.seed)?,
        };
        let mut order = Vec::from_iter(0..subject.cases(&inputs));
        fastrand::Rng::with_seed(self.options.seed).shuffle(&mut order);
        let shuffle = |(column, &ty): (&Column, &Type)| {
            order.iter().flat_map(|&case| case_of(column, ty, case)).copied().collect()
        };
        let shuffled = inputs.iter().zip(subject.inputs()).map(shuffle).collect();
        let batch = Batch { expected: self.expected(subject, &inputs)?, inputs, order, shuffled };

        let outcome = |(program, backend): (_, &Backend)| {
            let mut outcome = Outcome::default();
            for call in calls(program) {
                outcome.calls += 1;
                outcome.cases = batch.order.len();
                let outputs = program.run(call, subject, &batch.inputs)?;
                batch.judge(subject, call, &outputs, &mut outcome);
                let has_neighbours = call
                    .overload
                    .as_ref()
                    .map_or(backend.engine == Engine::Host(Language::Rust), |overload| overload.width > 1);
                if has_neighbours && outcome.failure.is_none() {
                    batch.compare(subject, call, &outputs, &program.run(call, subject, &batch.shuffled)?, &mut outcome);
                }
            }
            Ok(outcome)
        };
        programs.iter().zip(self.backends).map(outcome).collect()
    }

    fn expected(&self, subject: &Subject, inputs: &[Column]) -> Result<Vec<Vec<Expected>>> {
        let Some(variant) = self.options.meaning.filter(|_| subject.entry.reference.is_none()) else {
            return Ok(subject.expected(inputs)?);
        };
        let backend = Backend { variant, engine: Engine::Interpreter(None) };
        let program =
            Program::new(self.project, backend, &[*subject], self.options.tier, Widths::Native, &Store::Cache)?;
        let outputs = program.run(
            program.calls.first().ok_or_else(|| anyhow!("{variant} lacks {}", subject.instance.label()))?,
            subject,
            inputs,
        )?;
        Ok(outputs
            .iter()
            .zip(subject.outputs())
            .map(|(column, ty)| column.iter().map(|&bits| Expected::bits(ty.scalar, bits)).collect())
            .collect())
    }
}

fn probe(subject: &Subject, program: &Program) -> Result<Outcome> {
    let (cases, wrong) = program.probe(subject)?;
    let failure = (wrong > 0).then(|| Failure {
        error: f64::INFINITY,
        text: format!("{wrong} of {cases} work-items of its probe saw something wrong"),
    });
    Ok(Outcome { calls: 1, cases, wrong, failure, ..Default::default() })
}

impl Batch {
    fn call_text(&self, subject: &Subject, call: &Call, case: usize) -> String {
        let width = call
            .overload
            .as_ref()
            .filter(|it| it.width > 1)
            .map_or(String::new(), |it| format!(" at width {}", it.width));
        format!("{}({}){width}", subject.instance.name.at(1), subject.show(&self.inputs, case))
    }

    fn judge(&self, subject: &Subject, call: &Call, outputs: &[Column], outcome: &mut Outcome) {
        for (index, ((column, expected), ty)) in outputs.iter().zip(&self.expected).zip(subject.outputs()).enumerate() {
            let (mut worst, mut worst_wrong) = ((outcome.error, None), (-1.0, None));
            for (at, (&got, expected)) in column.iter().zip(expected).enumerate() {
                let (error, passes) = expected.judge(ty.scalar, got, subject.bound);
                outcome.wrong += usize::from(!passes);
                if error > worst.0 {
                    worst = (error, Some(at));
                }
                if !passes && error > worst_wrong.0 {
                    worst_wrong = (error, Some(at));
                }
            }
            if let (error, Some(at)) = worst {
                (outcome.error, outcome.worst) = (error, subject.show(&self.inputs, at / elements(ty)));
            }
            if let (error, Some(at)) = worst_wrong {
                let which = if outputs.len() > 1 || elements(ty) > 1 {
                    format!(" in element {} of output {index}", at % elements(ty))
                } else {
                    String::new()
                };
                let (got, right) = (ty.scalar.show(column[at]), ty.scalar.show(expected[at].bits.unwrap_or(0)));
                let size = if error.is_finite() {
                    format!(": {error:.3} ULP off, and the bound is {}", subject.bound)
                } else {
                    String::new()
                };
                outcome.fail(Failure {
                    error,
                    text: format!(
                        "{} gave {got}{which}, not {right}{size}",
                        self.call_text(subject, call, at / elements(ty))
                    ),
                });
            }
        }
    }

    /// A lane must give the same bits whatever its neighbours are.
    fn compare(&self, subject: &Subject, call: &Call, outputs: &[Column], shuffled: &[Column], outcome: &mut Outcome) {
        for (((column, other), expected), ty) in outputs.iter().zip(shuffled).zip(&self.expected).zip(subject.outputs())
        {
            let show = |bits| ty.scalar.show(bits);
            let differs = |&(place, &case): &(usize, &usize)| {
                column[case] != other[place]
                    && expected[case].bits.is_some()
                    && show(column[case]) != show(other[place])
            };
            if let Some((place, &case)) = self.order.iter().enumerate().find(differs) {
                let text = format!(
                    "{} gave {}, but {} beside other lanes",
                    self.call_text(subject, call, case),
                    show(column[case]),
                    show(other[place])
                );
                outcome.wrong += 1;
                outcome.fail(Failure { error: f64::INFINITY, text });
            }
        }
    }
}
