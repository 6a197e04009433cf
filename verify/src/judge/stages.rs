//! Holds the stages of a correctly rounded builtin to their bounds, before anything is rounded.
//!
//! A stage that errs by too much misrounds only the rare inputs that are that near a tie. Its own error shows at any input.

use super::Expected;
use super::batch::{Batch, Peak};
use crate::backend::stages::StageCode;
use crate::inputs::{self, edges, samples};
use crate::judge::FloatMode;
use crate::report::stages::{Greatest, StageErrors, power_of_two};
use crate::report::{BANDS, Outcome};
use crate::subject::{Column, Reals, Subject, value};
use crate::sweep::{Piece, progress};
use anyhow::Result;
use fastrand::Rng;
use indexmap::IndexMap;
use lanesmith::float::{hex, pow2};
use lanesmith::ir::Stage;
use lanesmith::types::{Scalar, Wide};
use rug::integer::Order;
use rug::{Float, Integer};
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

/// The part of its own bound that an estimate's error may reach.
const MARGIN: f64 = 0.5;
/// The accurate stage has at least so many good bits.
const ACCURATE_BITS: i32 = 160;
/// It promises nothing of a value whose exponent is beyond this.
const ACCURATE_RANGE: i32 = 1100;
/// Enough to show an error in the last bit of a `BigFloat`.
const REFERENCE_BITS: u32 = 288;
/// The accurate stage is slow to interpret. It gets so many cases of each kind in the first batch, and in a later one.
const ACCURATE_CASES: [usize; 2] = [160, 40];
/// The inputs of each batch on which the cold path's share is counted.
const ORDINARY_CASES: usize = 9600;
/// The columns of a float's estimate: high, low, error and scale.
const ESTIMATE_WORDS: usize = 4;

/// Each different code, with the back ends that have it.
type Codes<'p> = Vec<(StageCode<'p>, Vec<usize>)>;

pub(crate) struct Stages<'p> {
    piece: &'p Piece<'p, 'p>,
    estimates: Codes<'p>,
    accurates: Codes<'p>,
}

/// The exact values of a batch's cases, each computed once for a number of bits.
struct Truth<'b> {
    batch: &'b Batch<'b>,
    known: HashMap<(usize, u32), Reals>,
}

impl Truth<'_> {
    /// `None` unless it is finite.
    fn of(&mut self, case: usize, output: usize, bits: u32) -> Result<Option<&Float>> {
        let Batch { subject, inputs, .. } = self.batch;
        let reals = match self.known.entry((case, bits)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(subject.accurately(&subject.case(inputs, case), bits)?),
        };
        Ok(reals[output].as_ref().filter(|it| it.is_finite()))
    }
}

/// The claim that the exact value over `scale` is within |`error`| of `high` + `low`, with half a ULP of `low` to spare.
#[derive(Clone, Copy)]
struct Estimate {
    high: f64,
    low: f64,
    error: f64,
    scale: f64,
}

impl Estimate {
    /// `None` if the words claim nothing.
    fn read(words: &[Column], case: usize) -> Option<Self> {
        let all @ [high, low, error, scale] = [0, 1, 2, 3].map(|word| f64::from_bits(words[word][case]));
        (all.iter().all(|it| it.is_finite()) && scale != 0.0).then_some(Self { high, low, error: error.abs(), scale })
    }

    /// What the rounding test may lose when it adds the error to `low`, times 2.
    fn ulp_of_low(self) -> f64 {
        if self.low == 0.0 { 0.0 } else { self.low.abs().next_up() - self.low.abs() }
    }

    /// Its error as a part of its bound, if the 106 bits that are known of each result tell that.
    fn rough_ratio(self, expected: &Expected) -> Option<f64> {
        let (nearest, unit) = (f64::from_bits(expected.bits?) / self.scale, expected.unit / self.scale);
        let (gap, rest) = (nearest - self.high, expected.offset * unit);
        let is_scaled_exactly = self.scale.to_bits() & Scalar::F64.mantissa_mask() == 0 && nearest.is_normal();
        let doubt = (gap.abs() + rest.abs()) * pow2(-50) + nearest.abs() * pow2(-120) + pow2(-1070);
        (is_scaled_exactly && unit.is_normal() && doubt < self.error * pow2(-10))
            .then(|| ((gap - self.low + rest).abs() + self.ulp_of_low() / 2.0) / self.error)
    }

    /// A bound that is 0 may have underflowed, so it stands for the greatest number that does.
    fn bound(self) -> Float {
        if self.error == 0.0 { Float::with_val(53, 1) >> 1075 } else { Float::with_val(53, self.error) }
    }

    /// How many bits of the exact value tell its error to a small part of its bound.
    fn bits(self) -> u32 {
        let exponent = |size: Float| size.get_exp().unwrap_or(-1074);
        let above = exponent(Float::with_val(53, self.high + self.low)) - exponent(self.bound());
        (above.max(0) as u32 + 20).next_multiple_of(128)
    }

    fn distance(self, exact: &Float) -> Float {
        let distance = (Float::with_val(exact.prec() + 64, exact) / self.scale - self.high - self.low).abs();
        let is_exact = distance.is_zero() && self.error == 0.0;
        if is_exact { distance } else { distance + (Float::with_val(53, self.ulp_of_low()) >> 1) }
    }
}

fn big_float(words: &[Column], case: usize) -> Float {
    let (head, digits) = (words[0][case] as i64, Vec::from_iter(words[1..].iter().map(|it| it[case])));
    let (bits, exponent) = (64 * digits.len() as u32, (head >> 1).clamp(-1 << 20, 1 << 20) as i32);
    let size = Float::with_val(bits, Integer::from_digits(&digits, Order::Msf)) >> bits << exponent;
    if head & 1 == 1 { -size } else { size }
}

/// For each float result, its place among the outputs and the columns that a stage has for it.
fn float_results<'c>(subject: &Subject, mut columns: &'c [Column], words: usize) -> Vec<(usize, &'c [Column])> {
    let results = subject.instance.results.iter().enumerate().filter_map(|(output, ty)| {
        let own = columns.split_off(..if ty.scalar.is_float() { words } else { 1 })?;
        ty.scalar.is_float().then_some((output, own))
    });
    results.collect()
}

impl<'p> Stages<'p> {
    pub fn of(piece: &'p Piece) -> Self {
        let is_measured = !piece.options.is_foreign() && piece.options.float_mode() == FloatMode::Strict;
        let [estimates, accurates] = [Stage::Estimate, Stage::Accurate].map(|stage| {
            let mut codes = IndexMap::new();
            for (backend, program) in piece.programs.iter().enumerate().filter(|_| is_measured) {
                let Some(code) = program.stage(piece.subject, stage) else { continue };
                codes.entry(code.identity).or_insert((code, Vec::new())).1.push(backend);
            }
            codes.into_values().collect()
        });
        Self { piece, estimates, accurates }
    }

    /// The cases of which a stage must know the value.
    fn measurable(&self, batch: &Batch) -> Vec<usize> {
        let types = batch.subject.inputs();
        let has_nan =
            |case: usize| batch.inputs.iter().zip(types).any(|(all, ty)| value(ty.scalar, all[case]).is_nan());
        batch.new_cases().filter(|&case| !has_nan(case)).collect()
    }

    /// Measures each estimate on all of a batch, and gives the cases at which they come nearest to failing.
    pub fn measure_estimates(&self, batch: &Batch, outcomes: &mut [Outcome]) -> Result<Vec<Peak>> {
        if self.estimates.is_empty() {
            return Ok(Vec::new());
        }
        let (cases, mut truth, mut peaks) =
            (self.measurable(batch), Truth { batch, known: HashMap::new() }, Vec::new());
        for (code, backends) in &self.estimates {
            progress::stage("its estimate", cases.len());
            let (columns, mut tally, mut by_band) = (code.run(&batch.inputs)?, Tally::default(), [(0.0, 0); BANDS]);
            for (output, words) in float_results(batch.subject, &columns, ESTIMATE_WORDS) {
                for &case in &cases {
                    let expected = &batch.expected[output][case];
                    let is_number = expected.bits.is_some_and(|bits| !f64::from_bits(bits).is_nan());
                    let Some(estimate) = Estimate::read(words, case).filter(|_| is_number) else { continue };
                    // Whatever is reported comes from the exact value.
                    let ratio = match estimate.rough_ratio(expected) {
                        Some(ratio) if ratio <= tally.greatest.error.min(0.99 * MARGIN) => ratio,
                        _ => {
                            let Some(exact) = truth.of(case, output, estimate.bits())? else { continue };
                            let distance = estimate.distance(exact);
                            let ratio = (distance.clone() / estimate.bound()).to_f64();
                            tally.observe(case, ratio, ratio > MARGIN, || {
                                let (off, bound) = (power_of_two(&distance), hex(estimate.error));
                                format!("an estimate that is {off} off, which is more than half of its bound {bound}")
                            });
                            ratio
                        }
                    };
                    tally.cases.insert(case);
                    if let Some(band) = batch.band(case).filter(|&band| ratio > by_band[band].0) {
                        by_band[band] = (ratio, case);
                    }
                }
            }
            tally.add_to(batch, backends, outcomes, |it| &mut it.estimate);
            for (band, (ratio, case)) in by_band.into_iter().enumerate().filter(|(_, it)| it.0 > 0.0) {
                let case = batch.subject.case(&batch.inputs, case);
                peaks.push(Peak { backend: backends[0], band, height: ratio / MARGIN, case });
            }
        }
        Ok(peaks)
    }

    /// All cases that were given. Of others: some edges, those that are nearest to a tie, and some more.
    fn for_accurate_stage(&self, batch: &Batch, rng: &mut Rng) -> Vec<usize> {
        let mut cases = self.measurable(batch);
        if self.piece.given().is_some() {
            return cases;
        }
        rng.shuffle(&mut cases);
        let (count, edges) = (ACCURATE_CASES[self.piece.number.min(1)], batch.subject.inputs().iter());
        let edges = Vec::from_iter(edges.map(|ty| edges::few(ty.scalar)));
        let is_edge = |&&case: &&usize| batch.inputs.iter().zip(&edges).all(|(all, few)| few.contains(&all[case]));
        let mut chosen = BTreeSet::from_iter(cases.iter().filter(is_edge).take(count).copied());

        let results =
            |case: usize| batch.expected.iter().zip(&batch.outputs).map(move |(all, ty)| (all[case], ty.scalar));
        let size = |(it, ty): (Expected, Scalar)| it.bits.map_or(0.0, |bits| value(ty, bits).abs());
        cases.retain(|&case| results(case).map(size).any(|size| size > 0.0 && size.is_finite()));
        chosen.extend(cases.iter().take(count));
        // Exact ties abound for some functions, and would leave no room for the inputs that are only near one.
        let nearness = |case| results(case).map(|it| it.0.offset.abs()).fold(0.0, f64::max).to_bits();
        let (mut near, tied): (Vec<_>, Vec<_>) = cases.into_iter().partition(|&it| nearness(it) != 0.5f64.to_bits());
        near.sort_by_cached_key(|&case| !nearness(case));
        chosen.extend(tied.into_iter().take(count / 2).chain(near).take(count));
        chosen.into_iter().collect()
    }

    pub fn measure_accurate_stages(&self, batch: &Batch, rng: &mut Rng, outcomes: &mut [Outcome]) -> Result<()> {
        if self.accurates.is_empty() {
            return Ok(());
        }
        let (cases, mut truth) = (self.for_accurate_stage(batch, rng), Truth { batch, known: HashMap::new() });
        let inputs = Vec::from_iter(batch.inputs.iter().map(|all| Column::from_iter(cases.iter().map(|&it| all[it]))));
        let is_in_range =
            |exact: &&Float| exact.get_exp().is_some_and(|it| (1 - ACCURATE_RANGE..=ACCURATE_RANGE).contains(&it));
        for (code, backends) in &self.accurates {
            progress::stage("its accurate stage", cases.len());
            let (columns, mut tally) = (code.run(&inputs)?, Tally::default());
            for (output, words) in float_results(batch.subject, &columns, Wide::BigFloat.words()) {
                for (at, &case) in cases.iter().enumerate() {
                    let Some(exact) = truth.of(case, output, REFERENCE_BITS)?.filter(is_in_range) else { continue };
                    let error = (Float::with_val(64, &big_float(words, at) - exact) / exact).abs();
                    tally.cases.insert(case);
                    tally.observe(case, error.to_f64(), error > pow2(-ACCURATE_BITS), || {
                        let off = power_of_two(&error);
                        format!("a relative error of {off} in its accurate stage, and the bound is 2^-{ACCURATE_BITS}")
                    });
                }
            }
            tally.add_to(batch, backends, outcomes, |it| &mut it.accurate);
        }
        Ok(())
    }

    /// Counts how many random inputs of everyday size need the accurate stage.
    pub fn count_cold_calls(&self, rng: &mut Rng, outcomes: &mut [Outcome]) -> Result<()> {
        let Piece { subject, programs, .. } = *self.piece;
        let is_counted = !self.accurates.is_empty() && self.piece.given().is_none();
        let cases = if is_counted { samples::ordinary(subject, ORDINARY_CASES, rng)? } else { Vec::new() };
        let (inputs, mut known) = (inputs::columns(subject, &cases), HashMap::new());
        for &backend in self.accurates.iter().flat_map(|it| &it.1).filter(|_| !cases.is_empty()) {
            let cold = match known.entry(programs[backend].semantic_hashes[&subject.id]) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(programs[backend].cold_cases(subject, &inputs, cases.len())?.len()),
            };
            outcomes[backend].stages.merge(StageErrors { ordinary: cases.len(), cold, ..Default::default() });
        }
        Ok(())
    }
}

/// What one code of a stage has shown on one batch.
#[derive(Default)]
struct Tally {
    cases: rustc_hash::FxHashSet<usize>,
    wrong: BTreeSet<usize>,
    greatest: Greatest,
    worst_case: usize,
    /// What the worst case gave, if that fails.
    complaint: Option<String>,
}

impl Tally {
    fn observe(&mut self, case: usize, error: f64, fails: bool, complaint: impl FnOnce() -> String) {
        self.wrong.extend(fails.then_some(case));
        if error > self.greatest.error {
            (self.greatest.error, self.worst_case) = (error.min(f64::MAX), case);
            self.complaint = fails.then(complaint);
        }
    }

    fn add_to(
        self,
        batch: &Batch,
        backends: &[usize],
        outcomes: &mut [Outcome],
        field: impl Fn(&mut StageErrors) -> &mut Greatest,
    ) {
        let at =
            if self.greatest.error > 0.0 { batch.subject.show(&batch.inputs, self.worst_case) } else { String::new() };
        let mut outcome = Outcome { wrong: self.wrong.len(), ..Default::default() };
        *field(&mut outcome.stages) = Greatest { inputs: self.cases.len(), at, ..self.greatest };
        // A wrong result has an error of half a ULP or more, and is told first.
        let rank = 0.25 - 0.25 / (1.0 + self.greatest.error);
        outcome.failure = self.complaint.map(|text| batch.failure(self.worst_case, rank, |_| text.clone()));
        backends.iter().for_each(|&backend| outcomes[backend].merge(outcome.clone()));
    }
}
