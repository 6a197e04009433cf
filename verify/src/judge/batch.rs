//! Runs a batch of inputs on the back ends, and holds each result to what is expected of it.

use super::checksum::{self, Sampler};
use crate::backend::{Backend, Call, Engine, Program};
use crate::inputs;
use crate::inputs::search::Case;
use crate::judge::Expected;
use crate::judge::FloatMode;
use crate::report::{BANDS, Failure, Outcome, UNBOUNDED, band, ulps};
use crate::subject::{Column, Subject, case_of, elements, value};
use crate::sweep::Piece;
use crate::sweep::progress;
use anyhow::Result;
use lanesmith::types::{Scalar, Tier, Type};
use std::cell::{LazyCell, OnceCell};
use std::collections::{HashMap, HashSet};

/// Each is a function for the compiler.
const FOLDED_CASES: usize = 400;

/// Writes a number: in hexadecimal, which is exact, or in decimal.
type Notation = fn(Scalar, u64) -> String;

/// The worst case of one back end in one band of the first argument.
pub struct Peak {
    pub backend: usize,
    pub band: usize,
    /// Its error, as a part of the bound.
    pub height: f64,
    pub case: Case,
}

/// What each output column should hold.
pub(crate) type Expectation = Vec<Vec<Expected>>;

pub struct Batch<'s> {
    pub(super) subject: &'s Subject<'s>,
    pub inputs: Vec<Column>,
    pub(super) expected: Expectation,
    pub(super) outputs: Vec<Type>,
    /// When subnormals are flushed: for each case, what it gives with its subnormal inputs flushed in each way.
    pub(super) flushed: OnceCell<Vec<OnceCell<Vec<Expectation>>>>,
    /// For each case, its place in a profile.
    bands: OnceCell<Vec<Option<usize>>>,
    /// For each case, whether it is met here for the first time. Empty if all are.
    pub is_new: Vec<bool>,
    /// So many of the first cases are the same on every machine, and their results go into a digest.
    pub digested: usize,
}

/// Bands of the first argument, each with its greatest error and the case that has it.
type Worst = Vec<(usize, f64, usize)>;

/// Keeps the greater error, with its place.
fn raise(greatest: &mut (f64, usize), error: f64, place: usize) {
    if error > greatest.0 {
        *greatest = (error, place);
    }
}

/// `1 in element 2, not 0`.
fn mismatch(ty: Scalar, got: u64, expected: &Expected, which: &str, notation: Notation) -> String {
    let show = |bits| match notation(ty, bits) {
        text if text.eq_ignore_ascii_case("nan") && expected.strict => format!("the NaN {bits:#x}"),
        text => text,
    };
    format!("{}{which}, not {}", show(got), show(expected.bits.unwrap_or(0)))
}

impl<'s> Batch<'s> {
    pub fn new(subject: &'s Subject, expected: Expectation, inputs: Vec<Column>) -> Self {
        let (flushed, bands, is_new, digested) = Default::default();
        Self { subject, inputs, expected, outputs: subject.outputs(), flushed, bands, is_new, digested }
    }

    /// For cases that depend on each other: what the whole batch gives in each way of flushing that is allowed.
    pub(crate) fn flushing_as(self, ways: &[Expectation]) -> Self {
        let part = |way: &Expectation, case| {
            way.iter().zip(&self.outputs).map(|(all, &ty)| case_of(all, ty, case).to_vec()).collect()
        };
        let of_case = |case| Vec::from_iter(ways.iter().map(|way| part(way, case))).into();
        Self { flushed: Vec::from_iter((0..self.subject.cases(&self.inputs)).map(of_case)).into(), ..self }
    }

    /// That of the first element of the first argument.
    pub(super) fn band(&self, case: usize) -> Option<usize> {
        let (column, &ty) = self.inputs.first().zip(self.subject.inputs().first())?;
        self.bands.get_or_init(|| column.chunks(elements(ty)).map(|case| band(value(ty.scalar, case[0]))).collect())
            [case]
    }

    /// Whether any result of a case is specified. A builtin that gives nothing is judged by its return.
    pub fn is_judged(&self, case: usize) -> bool {
        let is_specified =
            |(column, &ty): (&Vec<Expected>, _)| case_of(column, ty, case).iter().any(|it| it.bits.is_some());
        self.expected.is_empty() || self.expected.iter().zip(&self.outputs).any(is_specified)
    }

    /// Adds to each back end's outcome.
    pub fn run(&self, piece: &Piece, outcomes: &mut [Outcome]) -> Result<Vec<Peak>> {
        let subject = self.subject;
        let mut order = Vec::from_iter(0..subject.cases(&self.inputs));
        fastrand::Rng::with_seed(piece.options.seed).shuffle(&mut order);
        let shuffle = |(column, &ty): (&Column, &Type)| {
            order.iter().flat_map(|&case| case_of(column, ty, case)).copied().collect()
        };
        let shuffled = LazyCell::new(|| Vec::from_iter(self.inputs.iter().zip(subject.inputs()).map(shuffle)));

        let count = self.new_cases().count();
        let (mut peaks, mut unflagged, mut known) = (Vec::new(), Unflagged::default(), Known::default());
        let (sampler, mut first) = (LazyCell::new(|| Sampler::new(&self.inputs, order.len(), self.digested)), None);
        for (index, (program @ Program { backend, .. }, total)) in piece.programs.iter().zip(outcomes).enumerate() {
            if let Engine::Folded(_) = backend.engine {
                continue;
            }
            let (calls, bound, before) =
                (Vec::from_iter(program.calls_of(subject.id)), subject.bound(backend.tier), total.wrong);
            (total.calls, total.cases) = (calls.len(), total.cases + count * calls.len().min(1));
            for (nth, call) in calls.into_iter().enumerate() {
                progress::stage(backend, order.len());
                let Some(judged) = total.unless_crashed(known.judged(self, program, call))? else { break };
                let (outputs, mut outcome) = (&judged.outputs, judged.outcome.as_of(call));
                // Where only the correctly rounded result passes, no error tells of a worse one near it.
                for &(band, error, case) in judged.worst.iter().filter(|_| nth == 0 && bound > 0.0 && bound.is_finite())
                {
                    let case = subject.case(&self.inputs, case);
                    peaks.push(Peak { backend: index, band, height: error / bound, case });
                }
                if piece.options.compares_flags() {
                    outcome.merge(unflagged.hold(self, backend, nth, outputs).as_of(call));
                }
                if nth == 0 && subject.is_reproducible(backend.tier) && piece.meets_each_input_once() {
                    outcome.add_results(checksum::of_columns(outputs, 1 << inputs::input_bits(subject)));
                }
                if subject.is_reproducible(backend.tier) && backend.float_mode == FloatMode::Strict {
                    outcome.sample = (nth == 0 && self.digested > 0).then(|| sampler.digest(outputs));
                    if outcome.failure.is_none() {
                        let (other, theirs) = first.get_or_insert_with(|| (backend, outputs.clone()));
                        outcome.merge(self.hold_to_same_bits(outputs, theirs, other).as_of(call));
                    }
                }
                let is_repeatable = subject.instance.is_lanewise() && backend.float_mode != FloatMode::Relaxed;
                if call.has_neighbours
                    && is_repeatable
                    && outcome.failure.is_none()
                    && let Some(again) = outcome.unless_crashed(program.run(call, &shuffled))?
                {
                    outcome.merge(self.compare(outputs, &again, "beside other lanes", |at| order[at]).as_of(call));
                }
                // The calls have the same inputs.
                let wrong = total.wrong.max(before + outcome.wrong);
                total.merge(outcome);
                total.wrong = wrong.max(total.failure.is_some().into());
            }
        }
        Ok(peaks)
    }

    /// The cases that count as inputs.
    pub(super) fn new_cases(&self) -> impl Iterator<Item = usize> {
        (0..self.is_new.len()).filter(|&case| self.is_new[case] && self.is_judged(case))
    }

    /// Judges what LLVM folds of a part of the cases. Unless that is enough, the back end has not run.
    pub fn fold(&self, program: &Program) -> Result<Outcome> {
        let (subject, mut outcome) = (self.subject, Outcome::default());
        let Some(call) = program.calls_of(subject.id).next() else { return Ok(outcome) };
        let judged = Vec::from_iter(self.new_cases());
        let chosen = Vec::from_iter(judged.iter().copied().step_by(judged.len().div_ceil(FOLDED_CASES).max(1) | 1));
        let results =
            program.fold(call, &Vec::from_iter(chosen.iter().map(|&case| subject.case(&self.inputs, case))))?;
        let (cases, results): (Vec<_>, Column) =
            chosen.iter().zip(results).filter_map(|(&case, it)| Some((case, it?))).unzip();
        let inputs = self.inputs.iter().map(|column| cases.iter().map(|&case| column[case]).collect()).collect();
        let expected = vec![cases.iter().map(|&case| self.expected[0][case]).collect()];
        Batch::new(subject, expected, inputs).judge(call, &[results], &program.backend, &mut outcome)?;
        if cases.len() >= inputs::ENOUGH || outcome.failure.is_some() {
            (outcome.calls, outcome.cases) = (1, cases.len());
        }
        Ok(outcome)
    }

    fn is_special(&self, case: usize) -> bool {
        let is_special = |(column, ty): (&Column, &Type)| match (ty.scalar, column[case]) {
            (ty, bits) if ty.is_float() => ty.decode(bits) == 0.0 || !ty.decode(bits).is_finite(),
            (ty, bits) => [0, ty.range().0, ty.range().1].contains(&ty.integer(bits)),
        };
        self.subject.instance.is_lanewise() && self.inputs.iter().zip(self.subject.inputs()).all(is_special)
    }

    /// `outcome` writes what came of the call.
    pub(super) fn failure(&self, case: usize, error: f64, outcome: impl Fn(Notation) -> String) -> Failure {
        let name = self.subject.instance.name.at(1);
        let call = |notation: Notation| format!("{name}({})", self.subject.show_as(&self.inputs, case, notation));
        let [text, decimal] =
            [Scalar::show, Scalar::decimal].map(|it: Notation| format!("{} gave {}", call(it), outcome(it)));
        let decimal = if decimal == text { String::new() } else { decimal };
        Failure { error: error.min(UNBOUNDED), text, decimal }
    }

    /// Gives each band that has an error, with the greatest and its case.
    pub fn judge(&self, call: &Call, outputs: &[Column], backend: &Backend, outcome: &mut Outcome) -> Result<Worst> {
        let (bound, is_rounded) = (self.subject.bound(backend.tier), self.subject.is_rounded(backend.tier));
        let has_one_nan = self.subject.is_reproducible(backend.tier);
        let (mut worst, mut by_band, mut wrong) = ((0.0, 0), [(0.0, 0); BANDS], HashSet::new());
        for (index, ((column, expected), &ty)) in outputs.iter().zip(&self.expected).zip(&self.outputs).enumerate() {
            let mut worst_wrong = (-1.0, 0);
            for (at, (&got, expected)) in column.iter().zip(expected).enumerate() {
                let expected = match call.quiets_nans && index == 0 && at % 3 == 2 {
                    _ if is_rounded => &expected.exactly(ty.scalar),
                    _ if has_one_nan => &expected.with_canonical_nan(ty.scalar),
                    true => &expected.or_quieted(ty.scalar),
                    false => expected,
                };
                let (error, passes) = expected.judge(ty.scalar, got, bound);
                if passes && error == 0.0
                    || !passes && self.allows(backend.float_mode, outputs, at / elements(ty), bound)?
                {
                    continue;
                }
                let case = at / elements(ty);
                raise(&mut worst, error, case);
                self.band(case).into_iter().for_each(|band| raise(&mut by_band[band], error, case));
                if !passes {
                    raise(&mut worst_wrong, error, at);
                    wrong.extend(Some(case).filter(|&case| self.is_new.get(case) != Some(&false)));
                }
                if !passes && self.is_special(case) {
                    outcome
                        .fail_special(self.failure(case, error, |it| mismatch(ty.scalar, got, expected, "", it)).text);
                }
            }
            if let (error @ 0.0.., at) = worst_wrong {
                outcome.fail_in(call, self.wrong_element(index, at, column[at], error, bound));
            }
        }
        outcome.wrong += wrong.len();
        outcome.observe(worst.0, || self.subject.show(&self.inputs, worst.1));
        let bands = by_band.into_iter().enumerate().filter(|(_, it)| it.0 > 0.0);
        bands.clone().for_each(|(band, (error, _))| outcome.profile.observe_in(band, error));
        Ok(bands.map(|(band, (error, case))| (band, error, case)).collect())
    }

    fn wrong_element(&self, output: usize, at: usize, got: u64, error: f64, bound: f64) -> Failure {
        let (ty, expected) = (self.outputs[output], &self.expected[output][at]);
        let is_alone = self.outputs.len() == 1 && elements(ty) == 1;
        let which =
            if is_alone { String::new() } else { format!(" in element {} of output {output}", at % elements(ty)) };
        let mut failure = self.failure(at / elements(ty), error, |it| mismatch(ty.scalar, got, expected, &which, it));
        failure.text.extend(error.is_finite().then(|| format!(": {} ULP off, and the bound is {bound}", ulps(error))));
        failure
    }

    /// In the `rounded` tier all back ends give the same bits, of a NaN too, and outside the domain too.
    fn hold_to_same_bits(&self, outputs: &[Column], theirs: &[Column], other: &Backend) -> Outcome {
        let (mut outcome, mut wrong) = (Outcome::default(), HashSet::new());
        for ((own, theirs), &ty) in outputs.iter().zip(theirs).zip(&self.outputs).filter(|(it, _)| it.0 != it.1) {
            for at in (0..own.len()).filter(|&at| own[at] != theirs[at]) {
                let show = |bits: u64, notation: Notation| match notation(ty.scalar, bits) {
                    text if text.eq_ignore_ascii_case("nan") => format!("the NaN {bits:#x}"),
                    text => text,
                };
                let both = |it: Notation| format!("{}, but {} on {other}", show(own[at], it), show(theirs[at], it));
                outcome.failure.get_or_insert_with(|| self.failure(at / elements(ty), UNBOUNDED, both));
                wrong.insert(at / elements(ty));
            }
        }
        Outcome { wrong: wrong.len(), ..outcome }
    }

    /// A call must give the same bits in another setting. `origin` gives the place in `outputs` of each element there.
    fn compare(
        &self,
        outputs: &[Column],
        others: &[Column],
        setting: &str,
        origin: impl Fn(usize) -> usize,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        for (((column, other), expected), &ty) in outputs.iter().zip(others).zip(&self.expected).zip(&self.outputs) {
            let show = |bits| ty.scalar.show(bits);
            let differs = |&(at, bits): &(usize, u64)| {
                column[at] != bits && expected[at].bits.is_some() && show(column[at]) != show(bits)
            };
            if let Some((at, bits)) = (0..other.len()).map(|at| (origin(at), other[at])).find(differs) {
                let both =
                    |it: Notation| format!("{}, but {} {setting}", it(ty.scalar, column[at]), it(ty.scalar, bits));
                outcome.wrong += 1;
                outcome.fail(self.failure(at / elements(ty), UNBOUNDED, both));
            }
        }
        outcome
    }
}

/// What came of some outputs, by the terms of a tier, a float mode, and a calling convention that quiets NaNs or not.
struct Judged {
    terms: (Tier, FloatMode, bool),
    outputs: Vec<Column>,
    outcome: Outcome,
    worst: Worst,
}

/// Calls mostly agree to the bit, and are then judged once. Code that several chips share is interpreted once.
#[derive(Default)]
struct Known {
    judged: Vec<Judged>,
    interpreted: HashMap<(u64, bool), usize>,
}

impl Known {
    fn judged(&mut self, batch: &Batch, program: &Program, call: &Call) -> Result<&Judged> {
        let (backend, code) = (&program.backend, program.interpretation(batch.subject.id));
        let outputs = match code.and_then(|code| self.interpreted.get(&code)) {
            Some(&at) => self.judged[at].outputs.clone(),
            None => program.run(call, &batch.inputs)?,
        };
        let terms = (backend.tier, backend.float_mode, call.quiets_nans);
        let at =
            self.judged.iter().position(|it| it.terms == terms && it.outputs == outputs).unwrap_or(self.judged.len());
        if at == self.judged.len() {
            let mut outcome = Outcome::default();
            let worst = batch.judge(call, &outputs, backend, &mut outcome)?;
            self.judged.push(Judged { terms, outputs, outcome, worst });
        }
        self.interpreted.extend(code.map(|code| (code, at)));
        Ok(&self.judged[at])
    }
}

/// The outputs of the last back end that was built without the caller's flags. Its twin with them runs next.
#[derive(Default)]
pub(crate) struct Unflagged(HashMap<usize, Vec<Column>>);

impl Unflagged {
    /// Keeps the outputs of a back end's `nth` run, or holds them to those that were kept.
    pub fn hold(&mut self, batch: &Batch, backend: &Backend, nth: usize, outputs: &[Column]) -> Outcome {
        if !backend.is_flagged {
            self.0.insert(nth, outputs.into());
        }
        let plain = backend.is_flagged.then(|| self.0.remove(&nth)).flatten();
        batch.compare(outputs, &plain.unwrap_or_default(), "without the flags", |place| place)
    }
}
