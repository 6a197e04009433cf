//! Runs a batch of inputs on the back ends, and holds each result to what is expected of it.

use super::checksum;
use crate::backend::{Backend, Call, Engine, Program};
use crate::inputs;
use crate::inputs::search::Case;
use crate::judge::Expected;
use crate::judge::Leeway;
use crate::report::{BANDS, Failure, Outcome, UNBOUNDED, band, ulps};
use crate::subject::{Column, Subject, case_of, elements, value};
use crate::sweep::Piece;
use crate::sweep::progress;
use anyhow::Result;
use lanesmith::types::{Scalar, Type};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

/// Each is a function for the compiler.
const FOLDED_CASES: usize = 400;

/// Writes a number: in hexadecimal, which is exact, or in decimal.
type Notation = fn(Scalar, u64) -> String;

/// The worst case of one back end in one band of the first argument.
#[derive(Clone)]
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
    subject: &'s Subject<'s>,
    pub inputs: Vec<Column>,
    expected: Expectation,
    /// When subnormals are flushed: for each case, what it gives with its subnormal inputs flushed in each way.
    flushed: OnceCell<Vec<OnceCell<Vec<Expectation>>>>,
    /// For each case, its place in a profile.
    bands: OnceCell<Vec<Option<usize>>>,
    /// For each case, whether it is met here for the first time. Empty if all are.
    pub is_new: Vec<bool>,
}

/// Half is never flushed.
pub(crate) fn flushes(ty: Scalar) -> bool {
    ty.is_float() && ty != Scalar::F16
}

fn is_subnormal(ty: Scalar, bits: u64) -> bool {
    flushes(ty) && bits & ty.exponent_mask() == 0 && bits & ty.mantissa_mask() != 0
}

/// What an argument may count as where subnormals are flushed: itself, or for a subnormal, a zero of either sign.
pub(crate) fn readings(ty: Scalar, bits: u64) -> [u64; 3] {
    if is_subnormal(ty, bits) { [bits, bits & ty.sign_mask(), !bits & ty.sign_mask()] } else { [bits; 3] }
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
        Self { subject, inputs, expected, flushed: OnceCell::new(), bands: OnceCell::new(), is_new: Vec::new() }
    }

    /// For cases that depend on each other: what the whole batch gives in each way of flushing that is allowed.
    pub(crate) fn flushing_as(self, ways: &[Expectation]) -> Self {
        let outputs = self.subject.outputs();
        let part = |way: &Expectation, case: usize| {
            way.iter().zip(&outputs).map(|(all, &ty)| all[case * elements(ty)..][..elements(ty)].to_vec()).collect()
        };
        let of_case = |case| Vec::from_iter(ways.iter().map(|way| part(way, case))).into();
        Self { flushed: Vec::from_iter((0..self.subject.cases(&self.inputs)).map(of_case)).into(), ..self }
    }

    /// That of the first element of the first argument.
    fn band(&self, case: usize) -> Option<usize> {
        let (column, &ty) = self.inputs.first().zip(self.subject.inputs().first())?;
        self.bands.get_or_init(|| column.chunks(elements(ty)).map(|case| band(value(ty.scalar, case[0]))).collect())
            [case]
    }

    /// Whether any result of a case is specified. A builtin that gives nothing is judged by its return.
    pub fn is_judged(&self, case: usize) -> bool {
        let is_specified = |(column, ty): (&Vec<Expected>, Type)| {
            column[case * elements(ty)..][..elements(ty)].iter().any(|it| it.bits.is_some())
        };
        self.expected.is_empty() || self.expected.iter().zip(self.subject.outputs()).any(is_specified)
    }

    /// Adds to each back end's outcome.
    pub fn run(&self, piece: &Piece, outcomes: &mut [Outcome]) -> Result<Vec<Peak>> {
        let subject = self.subject;
        let mut order = Vec::from_iter(0..subject.cases(&self.inputs));
        fastrand::Rng::with_seed(piece.options.seed).shuffle(&mut order);
        let shuffle = |(column, &ty): (&Column, &Type)| {
            order.iter().flat_map(|&case| case_of(column, ty, case)).copied().collect()
        };
        let shuffled: Vec<Column> = self.inputs.iter().zip(subject.inputs()).map(shuffle).collect();

        let count = (0..order.len()).filter(|&case| self.is_new[case] && self.is_judged(case)).count();
        let (mut peaks, mut unflagged) = (Vec::new(), Unflagged::default());
        for (index, ((program, backend), total)) in piece.programs.iter().zip(piece.backends).zip(outcomes).enumerate()
        {
            if let Engine::Folded(_) = backend.engine {
                continue;
            }
            let (calls, bound, before) =
                (Vec::from_iter(program.calls_of(subject.id)), subject.bound(backend.tier), total.wrong);
            (total.calls, total.cases) = (calls.len(), total.cases + count * calls.len().min(1));
            for (nth, call) in calls.into_iter().enumerate() {
                progress::stage(backend, order.len());
                let Some(outputs) = total.unless_crashed(program.run(call, subject, &self.inputs))? else { break };
                let mut outcome = Outcome::default();
                let worst = self.judge(call, &outputs, backend, &mut outcome)?;
                // Where only the correctly rounded result passes, no error tells of a worse one near it.
                for (band, error, case) in worst.into_iter().filter(|_| nth == 0 && bound > 0.0 && bound.is_finite()) {
                    peaks.push(Peak {
                        backend: index,
                        band,
                        height: error / bound,
                        case: subject.case(&self.inputs, case),
                    });
                }
                if piece.options.compares_flags() {
                    unflagged.hold(self, backend, nth, call, &outputs, &mut outcome);
                }
                if nth == 0 && subject.is_rounded(backend.tier) && piece.meets_each_input_once() {
                    outcome.add_results(checksum::of_columns(&outputs, 1 << inputs::input_bits(subject)));
                }
                let is_repeatable = subject.instance.is_lanewise() && backend.leeway != Leeway::Relaxed;
                if call.has_neighbours
                    && is_repeatable
                    && outcome.failure.is_none()
                    && let Some(again) = outcome.unless_crashed(program.run(call, subject, &shuffled))?
                {
                    self.compare(call, &outputs, (&again, "beside other lanes"), |place| order[place], &mut outcome);
                }
                // The calls have the same inputs.
                let wrong = total.wrong.max(before + outcome.wrong);
                total.merge(outcome);
                total.wrong = wrong.max(total.failure.is_some().into());
            }
        }
        Ok(peaks)
    }

    /// Judges what LLVM folds of a part of the cases. Unless that is enough, the back end has not run.
    pub fn fold(&self, program: &Program, backend: &Backend) -> Result<Outcome> {
        let (subject, mut outcome) = (self.subject, Outcome::default());
        let Some(call) = program.calls_of(subject.id).next() else { return Ok(outcome) };
        let judged = Vec::from_iter((0..self.is_new.len()).filter(|&case| self.is_new[case] && self.is_judged(case)));
        let chosen = Vec::from_iter(judged.iter().copied().step_by(judged.len().div_ceil(FOLDED_CASES).max(1) | 1));
        let results =
            program.fold(call, &Vec::from_iter(chosen.iter().map(|&case| subject.case(&self.inputs, case))))?;
        let (cases, results): (Vec<_>, Column) =
            chosen.iter().zip(results).filter_map(|(&case, it)| Some((case, it?))).unzip();
        let inputs = self.inputs.iter().map(|column| cases.iter().map(|&case| column[case]).collect()).collect();
        let expected = vec![cases.iter().map(|&case| self.expected[0][case]).collect()];
        Batch::new(subject, expected, inputs).judge(call, &[results], backend, &mut outcome)?;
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
    fn failure(&self, case: usize, error: f64, outcome: impl Fn(Notation) -> String) -> Failure {
        let name = self.subject.instance.name.at(1);
        let call = |notation: Notation| format!("{name}({})", self.subject.show_as(&self.inputs, case, notation));
        let [text, decimal] =
            [Scalar::show, Scalar::decimal].map(|it: Notation| format!("{} gave {}", call(it), outcome(it)));
        let decimal = if decimal == text { String::new() } else { decimal };
        Failure { error: error.min(UNBOUNDED), text, decimal }
    }

    /// Gives each band that has an error, with the greatest and its case.
    pub fn judge(
        &self,
        call: &Call,
        outputs: &[Column],
        backend: &Backend,
        outcome: &mut Outcome,
    ) -> Result<Vec<(usize, f64, usize)>> {
        let (bound, is_rounded) = (self.subject.bound(backend.tier), self.subject.is_rounded(backend.tier));
        let (mut worst, mut by_band) = ((0.0, None), [(0.0, 0); BANDS]);
        let mut wrong = HashSet::new();
        for (index, ((column, expected), ty)) in
            outputs.iter().zip(&self.expected).zip(self.subject.outputs()).enumerate()
        {
            let mut worst_wrong = (-1.0, None);
            for (at, (&got, expected)) in column.iter().zip(expected).enumerate() {
                let expected = if is_rounded {
                    &expected.exactly(ty.scalar)
                } else if call.quiets_nans && index == 0 && at % 3 == 2 {
                    &expected.or_quieted(ty.scalar)
                } else {
                    expected
                };
                let (error, passes) = expected.judge(ty.scalar, got, bound);
                if !passes && self.allows(backend.leeway, outputs, at / elements(ty), bound)? {
                    continue;
                }
                if !passes && self.is_new.get(at / elements(ty)) != Some(&false) {
                    wrong.insert(at / elements(ty));
                }
                if !passes && self.is_special(at / elements(ty)) {
                    let (name, arguments) = (self.subject.instance.name.at(1), self.subject.show(&self.inputs, at));
                    outcome.fail_special(format!(
                        "{name}({arguments}) gave {}",
                        mismatch(ty.scalar, got, expected, "", Scalar::show)
                    ));
                }
                if error > 0.0
                    && let Some(band) = self.band(at / elements(ty))
                    && error > by_band[band].0
                {
                    by_band[band] = (error, at / elements(ty));
                }
                if error > worst.0 {
                    worst = (error, Some(at / elements(ty)));
                }
                if !passes && error > worst_wrong.0 {
                    worst_wrong = (error, Some(at));
                }
            }
            if let (error, Some(at)) = worst_wrong {
                let is_alone = outputs.len() == 1 && elements(ty) == 1;
                let which = if is_alone {
                    String::new()
                } else {
                    format!(" in element {} of output {index}", at % elements(ty))
                };

                let wrong = |notation| mismatch(ty.scalar, column[at], &expected[at], &which, notation);
                let mut failure = self.failure(at / elements(ty), error, wrong);
                failure
                    .text
                    .extend(error.is_finite().then(|| format!(": {} ULP off, and the bound is {bound}", ulps(error))));
                outcome.fail_in(call, failure);
            }
        }
        outcome.wrong += wrong.len();
        worst.1.into_iter().for_each(|case| outcome.observe(worst.0, || self.subject.show(&self.inputs, case)));
        let bands = by_band.into_iter().enumerate().filter(|(_, it)| it.0 > 0.0);
        bands.clone().for_each(|(band, (error, _))| outcome.profile.observe_in(band, error));
        Ok(bands.map(|(band, (error, case))| (band, error, case)).collect())
    }

    /// Whether a case whose results are not as they should be passes all the same.
    fn allows(&self, leeway: Leeway, outputs: &[Column], case: usize, bound: f64) -> Result<bool> {
        let is_finite = |ty: Scalar, bits: u64| !ty.is_float() || ty.decode(bits).is_finite();
        let is_relaxed = leeway == Leeway::Relaxed;
        let mut arguments = self.inputs.iter().zip(self.subject.inputs());
        if leeway == Leeway::None {
            return Ok(false);
        } else if is_relaxed
            && arguments.any(|(column, &ty)| case_of(column, ty, case).iter().any(|&it| !is_finite(ty.scalar, it)))
        {
            return Ok(true);
        }
        let flushed = self.flushed.get_or_init(|| vec![OnceCell::new(); self.subject.cases(&self.inputs)]);
        let ways = match flushed[case].get() {
            Some(ways) => ways,
            None => {
                let ways = self
                    .ways_to_flush(case)
                    .iter()
                    .map(|inputs| self.subject.expected(inputs))
                    .collect::<Result<_, _>>()?;
                flushed[case].get_or_init(|| ways)
            }
        };
        let allows = |((expected, column), ty): ((&Vec<Expected>, &Column), Type)| {
            let is_zero = |bits: u64| flushes(ty.scalar) && bits & !ty.scalar.sign_mask() == 0;
            let passes = |(expected, &got): (&Expected, &u64)| {
                let size = got & !ty.scalar.sign_mask();
                let counts_as_zero =
                    ty.scalar.is_float() && size <= if flushes(ty.scalar) { ty.scalar.mantissa_mask() } else { 0 };
                let passes_as = |bits| expected.judge(ty.scalar, bits, bound).1;
                expected.judge(ty.scalar, got, bound).1
                    || is_zero(got) && expected.may_flush(ty.scalar, bound)
                    || is_relaxed && counts_as_zero && [0, ty.scalar.sign_mask()].into_iter().any(passes_as)
            };
            expected.iter().zip(case_of(column, ty, case)).all(passes)
        };
        let is_open = |(expected, ty): (&Vec<Expected>, Type)| {
            is_relaxed && expected.iter().filter_map(|it| it.bits).any(|bits| !is_finite(ty.scalar, bits))
        };
        Ok(ways.iter().any(|way| {
            way.iter().zip(self.subject.outputs()).any(is_open)
                || way.iter().zip(outputs).zip(self.subject.outputs()).all(allows)
        }))
    }

    /// The case itself, then with its subnormals flushed: each in every way if they are few, or else all alike.
    fn ways_to_flush(&self, case: usize) -> Vec<Vec<Column>> {
        let types = self.subject.inputs();
        let plain: Vec<Column> =
            self.inputs.iter().zip(types).map(|(column, &ty)| case_of(column, ty, case).to_vec()).collect();
        let places = plain.iter().enumerate().flat_map(|(input, column)| (0..column.len()).map(move |at| (input, at)));
        let places: Vec<_> =
            places.filter(|&(input, at)| is_subnormal(types[input].scalar, plain[input][at])).collect();
        let separate = if places.len() <= 4 { places.len() as u32 } else { 1 };
        let way = |choices: usize| {
            let mut inputs = plain.clone();
            for (nth, &(input, at)) in (0..separate).cycle().zip(&places) {
                inputs[input][at] = readings(types[input].scalar, plain[input][at])[choices / 3usize.pow(nth) % 3];
            }
            inputs
        };
        (0..3usize.pow(separate)).map(way).collect()
    }

    /// A call must give the same bits in another setting. `origin` gives the place in `outputs` of each element there.
    fn compare(
        &self,
        call: &Call,
        outputs: &[Column],
        (others, setting): (&[Column], &str),
        origin: impl Fn(usize) -> usize,
        outcome: &mut Outcome,
    ) {
        for (((column, other), expected), ty) in
            outputs.iter().zip(others).zip(&self.expected).zip(self.subject.outputs())
        {
            let show = |bits| ty.scalar.show(bits);
            let differs = |&(at, &bits): &(usize, &u64)| {
                column[at] != bits && expected[at].bits.is_some() && show(column[at]) != show(bits)
            };
            if let Some((at, &bits)) = other.iter().enumerate().map(|(place, bits)| (origin(place), bits)).find(differs)
            {
                let both = |show: Notation| {
                    format!("{}, but {} {setting}", show(ty.scalar, column[at]), show(ty.scalar, bits))
                };
                outcome.wrong += 1;
                outcome.fail_in(call, self.failure(at / elements(ty), UNBOUNDED, both));
            }
        }
    }
}

/// The outputs of the last back end that was built without the caller's flags. Its twin with them runs next.
#[derive(Default)]
pub(crate) struct Unflagged(HashMap<usize, Vec<Column>>);

impl Unflagged {
    /// Keeps the outputs of a back end's `nth` run, or holds them to those that were kept.
    pub fn hold(
        &mut self,
        batch: &Batch,
        backend: &Backend,
        nth: usize,
        call: &Call,
        outputs: &[Column],
        outcome: &mut Outcome,
    ) {
        if !backend.is_flagged {
            self.0.insert(nth, outputs.into());
        } else if let Some(plain) = self.0.remove(&nth) {
            batch.compare(call, outputs, (&plain, "without the flags"), |place| place, outcome);
        }
    }
}
