//! Judges a batch of chosen inputs, each against MPFR.

use crate::backend::{Backend, Call, Engine, Program};
use crate::fingerprint;
use crate::flags::Leeway;
use crate::inputs::{self, Effort};
use crate::judge::Expected;
use crate::report::{BANDS, Failure, Outcome, UNBOUNDED, band};
use crate::subject::{Column, Subject, case_of, elements};
use crate::sweep::{Options, Piece};
use anyhow::{Result, anyhow};
use lanesmith::types::{Language, Scalar, Tier, Type};
use std::cell::OnceCell;
use std::collections::HashMap;

/// Rounds of searching around the worst inputs, after each batch of a thorough sweep.
const SEARCH_ROUNDS: u64 = 2;

pub fn run(piece: &Piece) -> Result<Vec<Outcome>> {
    let Piece { subject, options, .. } = *piece;
    let mut inputs = match options.cases.get(&subject.id) {
        Some(cases) => inputs::columns(subject, cases),
        None => inputs::batch(subject, piece.number, options.seed)?,
    };
    let searches = options.effort != Effort::Quick && piece.count > 1 && subject.instance.is_lanewise();
    let mut outcomes = vec![Outcome::default(); piece.backends.len()];
    for round in 0..=if searches { SEARCH_ROUNDS } else { 0 } {
        let batch = Batch::new(subject, expected(piece, &inputs)?, inputs);
        let worst = batch.run(piece, &mut outcomes)?;
        if worst.is_empty() {
            break;
        }
        let centre = |&case: &usize| batch.inputs.iter().map(|column| column[case]).collect();
        inputs = if searches {
            inputs::around(subject, &Vec::from_iter(worst.iter().map(centre)), options.seed ^ round)
        } else {
            Vec::new()
        };
    }
    Ok(outcomes)
}

fn expected(piece: &Piece, inputs: &[Column]) -> Result<Vec<Vec<Expected>>> {
    let subject = piece.subject;
    let Some(variant) = piece.options.meaning.filter(|_| subject.entry.reference.is_none()) else {
        return Ok(subject.expected(inputs)?);
    };
    let backend = Backend::new(variant, Engine::Interpreter(None), Tier::default());
    let program = Program::new(piece.project, backend, &[*subject], &Options::default())?;
    let call =
        program.calls_of(subject.id).next().ok_or_else(|| anyhow!("{variant} lacks {}", subject.instance.label()))?;
    let column = |(column, ty): (&Column, Type)| column.iter().map(|&bits| Expected::bits(ty.scalar, bits)).collect();
    Ok(program.run(call, subject, inputs)?.iter().zip(subject.outputs()).map(column).collect())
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
fn mismatch(ty: Scalar, got: u64, expected: &Expected, which: &str) -> String {
    let show = |bits| match ty.show(bits) {
        text if text == "nan" && expected.strict => format!("the NaN {bits:#x}"),
        text => text,
    };
    format!("{}{which}, not {}", show(got), show(expected.bits.unwrap_or(0)))
}

impl<'s> Batch<'s> {
    pub fn new(subject: &'s Subject, expected: Expectation, inputs: Vec<Column>) -> Self {
        Self { subject, inputs, expected, flushed: OnceCell::new(), bands: OnceCell::new() }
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
        let value = |bits| if ty.scalar.is_float() { ty.scalar.decode(bits) } else { ty.scalar.integer(bits) as f64 };
        self.bands.get_or_init(|| column.chunks(elements(ty)).map(|case| band(value(case[0]))).collect())[case]
    }

    /// Adds to each back end's outcome, and gives the cases that were worst.
    fn run(&self, piece: &Piece, outcomes: &mut [Outcome]) -> Result<Vec<usize>> {
        let subject = self.subject;
        let mut order = Vec::from_iter(0..subject.cases(&self.inputs));
        fastrand::Rng::with_seed(piece.options.seed).shuffle(&mut order);
        let shuffle = |(column, &ty): (&Column, &Type)| {
            order.iter().flat_map(|&case| case_of(column, ty, case)).copied().collect()
        };
        let shuffled: Vec<Column> = self.inputs.iter().zip(subject.inputs()).map(shuffle).collect();

        let (mut worst, mut unflagged) = (Vec::new(), Unflagged::default());
        for ((program, backend), outcome) in piece.programs.iter().zip(piece.backends).zip(outcomes) {
            let calls: Vec<_> = program.calls_of(subject.id).collect();
            (outcome.calls, outcome.cases) = (calls.len(), outcome.cases + order.len() * calls.len().min(1));
            for (nth, call) in calls.into_iter().enumerate() {
                let Some(outputs) = outcome.unless_crashed(program.run(call, subject, &self.inputs))? else { break };
                worst.extend(self.judge(call, &outputs, backend, outcome)?);
                if piece.options.compares_flags() {
                    unflagged.hold(self, backend, nth, call, &outputs, outcome);
                }
                if nth == 0 && subject.is_rounded(backend.tier) && piece.meets_each_input_once() {
                    outcome.add_results(fingerprint::of_columns(&outputs, 1 << inputs::input_bits(subject)));
                }
                let has_neighbours = call
                    .overload
                    .as_ref()
                    .map_or(backend.engine == Engine::Host(Language::Rust), |overload| overload.width > 1);
                let is_repeatable = subject.instance.is_lanewise() && backend.leeway != Leeway::Relaxed;
                if has_neighbours && is_repeatable && outcome.failure.is_none() {
                    let Some(again) = outcome.unless_crashed(program.run(call, subject, &shuffled))? else { break };
                    self.compare(call, &outputs, (&again, "beside other lanes"), |place| order[place], outcome);
                }
            }
        }
        worst.sort();
        worst.dedup();
        Ok(worst)
    }

    fn is_special(&self, case: usize) -> bool {
        let is_special = |(column, ty): (&Column, &Type)| match (ty.scalar, column[case]) {
            (ty, bits) if ty.is_float() => ty.decode(bits) == 0.0 || !ty.decode(bits).is_finite(),
            (ty, bits) => [0, ty.range().0, ty.range().1].contains(&ty.integer(bits)),
        };
        self.subject.instance.is_lanewise() && self.inputs.iter().zip(self.subject.inputs()).all(is_special)
    }

    fn call_text(&self, call: &Call, case: usize) -> String {
        let width = call
            .overload
            .as_ref()
            .filter(|it| it.width > 1)
            .map_or(String::new(), |it| format!(" at width {}", it.width));
        format!("{}({}){width}", self.subject.instance.name.at(1), self.subject.show(&self.inputs, case))
    }

    /// Gives the case with the greatest error, if any has one.
    pub fn judge(
        &self,
        call: &Call,
        outputs: &[Column],
        backend: &Backend,
        outcome: &mut Outcome,
    ) -> Result<Option<usize>> {
        let (bound, is_rounded) = (self.subject.bound(backend.tier), self.subject.is_rounded(backend.tier));
        let (mut worst, mut by_band) = ((0.0, None), [0.0; BANDS]);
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
                outcome.wrong += usize::from(!passes);
                if !passes && self.is_special(at / elements(ty)) {
                    let (name, arguments) = (self.subject.instance.name.at(1), self.subject.show(&self.inputs, at));
                    outcome
                        .fail_special(format!("{name}({arguments}) gave {}", mismatch(ty.scalar, got, expected, "")));
                }
                if error > 0.0
                    && let Some(band) = self.band(at / elements(ty))
                {
                    by_band[band] = error.max(by_band[band]);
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

                let size = if error.is_finite() {
                    format!(": {error:.3} ULP off, and the bound is {bound}")
                } else {
                    String::new()
                };
                let text = format!(
                    "{} gave {}{size}",
                    self.call_text(call, at / elements(ty)),
                    mismatch(ty.scalar, column[at], &expected[at], &which)
                );
                outcome.fail(Failure { error: error.min(UNBOUNDED), text });
            }
        }
        by_band
            .into_iter()
            .enumerate()
            .filter(|it| it.1 > 0.0)
            .for_each(|(band, error)| outcome.profile.observe_in(band, error));
        worst.1.into_iter().for_each(|case| outcome.observe(worst.0, || self.subject.show(&self.inputs, case)));
        Ok(worst.1)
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
                let call = self.call_text(call, at / elements(ty));
                let text = format!("{call} gave {}, but {} {setting}", show(column[at]), show(bits));
                outcome.wrong += 1;
                outcome.fail(Failure { error: UNBOUNDED, text });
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
