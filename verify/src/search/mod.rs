//! Searches for the inputs at which code or a formula changes its mind: the two sides of each comparison, each entry of
//! a table, and the roots and poles.
//!
//! An [`Instrument`] runs cases and reads a gauge at each such place. Where two cases read differently, bisection
//! between them finds the edge. Where a reading has not been seen, a descent from the nearest case looks for it.

mod bisection;
pub mod code;
mod descent;
pub mod formula;
pub mod lattice;
mod tape;

use anyhow::Result;
use bisection::Bisection;
pub use bisection::between;
use descent::Descent;
use fastrand::Rng;
use lanesmith::types::Scalar;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Each reaches the gauges behind the edges that the one before has crossed.
const GENERATIONS: usize = 8;
const MOST_GAUGES: usize = 256;

/// The bits of all elements of all arguments.
pub type Case = Vec<u64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gauge {
    /// Its level is -1, 0 or 1.
    Comparison,
    /// The comparison of a result with zero.
    Sign,
    /// Its level is an integer that a value was rounded to.
    Steps,
    /// Its level is the index in a table of so many entries.
    Table(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub level: i64,
    /// Between the operands of a comparison.
    pub distance: f64,
    /// The case is in the domain, and its result depends on this.
    pub counts: bool,
}

impl Reading {
    /// Beside a NaN there is none.
    pub fn comparison(order: Option<Ordering>, distance: impl FnOnce() -> f64) -> Option<Self> {
        order.map(|order| Self {
            level: order as i64,
            distance: if order.is_eq() { 0.0 } else { distance() },
            counts: true,
        })
    }

    pub fn step(value: f64) -> Option<Self> {
        (value.abs() < 1e18).then_some(Self { level: value as i64, distance: 0.0, counts: true })
    }
}

/// One gauge on some cases. `id` tells it from the instrument's others.
pub struct Readings {
    pub id: u64,
    pub gauge: Gauge,
    pub by_case: Vec<Option<Reading>>,
}

pub trait Instrument {
    /// The gauges that any of the cases reaches, in the order of the code.
    fn read(&mut self, cases: &[Case]) -> Result<Vec<Readings>>;
    /// Whether the search has had its share of work. That is counted, not timed, so that the inputs can be repeated.
    fn is_spent(&self) -> bool;
    /// The cases of the last `read` that reached a part of the code for the first time.
    fn pioneers(&mut self) -> Vec<usize> {
        Vec::new()
    }
}

/// What is known of one gauge.
struct Known {
    id: u64,
    gauge: Gauge,
    /// Cases that count, by their place in the pool.
    samples: Vec<(usize, Reading)>,
    /// A sample of each level.
    levels: BTreeMap<i64, usize>,
    /// How many levels were known when it was last bisected.
    bisected_at: usize,
    is_descended: bool,
}

/// One way forward, which proposes cases round by round. `None` stands for a case that does not reach its gauge.
trait Job {
    fn gauge(&self) -> u64;
    /// Nothing, once it has ended.
    fn propose(&mut self, types: &[Scalar], rng: &mut Rng) -> Vec<Case>;
    fn learn(&mut self, cases: &[Case], readings: &[Option<Reading>]);
    fn finds(&self, types: &[Scalar], rng: &mut Rng) -> Vec<Case>;
}

/// The searches for one subject.
pub struct Search<'s> {
    types: &'s [Scalar],
    rng: Rng,
    pub found: Vec<Case>,
    /// Digests of what gauges read on the first seeds. One that reads the same as another has the same edges.
    searched: HashSet<u64>,
    pool: Vec<Case>,
    gauges: Vec<Known>,
    places: HashMap<u64, usize>,
}

impl<'s> Search<'s> {
    pub fn new(types: &'s [Scalar], rng: Rng) -> Self {
        let (found, searched, pool, gauges, places) = Default::default();
        Self { types, rng, found, searched, pool, gauges, places }
    }

    /// Starts on an instrument, with these seeds and what the searches so far have found.
    pub fn start(&mut self, instrument: &mut dyn Instrument, seeds: &[Case]) -> Result<()> {
        (self.pool, self.gauges, self.places) = Default::default();
        self.take(instrument, seeds, true)?;
        for known in &mut self.gauges {
            let mut hasher = DefaultHasher::new();
            known.samples.iter().for_each(|(at, it)| (at, it.level, it.distance.to_bits()).hash(&mut hasher));
            known.gauge.hash(&mut hasher);
            if known.samples.len() > seeds.len() / 16 && !self.searched.insert(hasher.finish()) {
                (known.bisected_at, known.is_descended) = (usize::MAX, true);
            }
        }
        self.take(instrument, &self.found.clone(), true).map(drop)
    }

    /// Shows the instrument more cases that will be judged anyway.
    pub fn show(&mut self, instrument: &mut dyn Instrument, cases: &[Case]) -> Result<()> {
        self.take(instrument, cases, false).map(drop)
    }

    /// Keeps those of some new cases that show something new.
    pub fn try_out(&mut self, instrument: &mut dyn Instrument, cases: &[Case]) -> Result<Vec<Readings>> {
        let (readings, new) = self.take(instrument, cases, false)?;
        self.found.extend(new.into_iter().map(|at| cases[at].clone()));
        Ok(readings)
    }

    /// Reads cases into the pool: all, or only those that show something new. Gives the readings, and those new cases.
    fn take(
        &mut self,
        instrument: &mut dyn Instrument,
        cases: &[Case],
        all: bool,
    ) -> Result<(Vec<Readings>, BTreeSet<usize>)> {
        if cases.is_empty() {
            return Ok(Default::default());
        }
        let readings = instrument.read(cases)?;
        let mut new = BTreeSet::from_iter(instrument.pioneers());
        let counted = |it: &Readings| {
            Vec::from_iter(it.by_case.iter().enumerate().filter_map(|(at, it)| Some((at, it.filter(|it| it.counts)?))))
        };
        let mut by_gauge = Vec::new();
        for it in &readings {
            if self.gauges.len() < MOST_GAUGES && !self.places.contains_key(&it.id) {
                self.places.insert(it.id, self.gauges.len());
                let (samples, levels, bisected_at, is_descended) = Default::default();
                self.gauges.push(Known { id: it.id, gauge: it.gauge, samples, levels, bisected_at, is_descended });
            }
            let Some(&place) = self.places.get(&it.id) else { continue };
            let (known, counted) = (&self.gauges[place], counted(it));
            let is_new = |it: &&(usize, Reading)| !known.levels.contains_key(&it.1.level);
            if known.gauge != Gauge::Steps {
                new.extend(
                    BTreeMap::from_iter(counted.iter().filter(is_new).map(|(at, it)| (it.level, *at))).into_values(),
                );
            }
            by_gauge.push((place, counted));
        }
        let mut places = vec![None; cases.len()];
        for at in (0..cases.len()).filter(|at| all || new.contains(at)) {
            places[at] = Some(self.pool.len());
            self.pool.push(cases[at].clone());
        }
        for (gauge, counted) in by_gauge {
            let known = &mut self.gauges[gauge];
            for (place, reading) in counted.into_iter().filter_map(|(at, reading)| Some((places[at]?, reading))) {
                known.levels.entry(reading.level).or_insert(place);
                known.samples.push((place, reading));
            }
        }
        Ok((readings, new))
    }

    pub fn run(&mut self, instrument: &mut dyn Instrument) -> Result<()> {
        for _ in 0..GENERATIONS {
            let (pool, types, rng) = (&self.pool, self.types, &mut self.rng);
            let bisections = self.gauges.iter_mut().flat_map(|known| Bisection::all(known, pool, types, rng)).collect();
            let has_bisected = self.work::<Bisection>(instrument, bisections)?;
            let descents = self
                .gauges
                .iter_mut()
                .flat_map(|known| Descent::all(known, &self.pool, self.types, &mut self.rng))
                .collect();
            if !self.work::<Descent>(instrument, descents)? && !has_bisected {
                break;
            }
        }
        Ok(())
    }

    /// Runs jobs in step, since an interpreter is fast only on many cases at once. Says whether there were any.
    fn work<J: Job>(&mut self, instrument: &mut dyn Instrument, mut jobs: Vec<J>) -> Result<bool> {
        while !instrument.is_spent() {
            let proposed = Vec::from_iter(jobs.iter_mut().map(|job| job.propose(self.types, &mut self.rng)));
            let cases = proposed.concat();
            if cases.is_empty() {
                break;
            }
            let readings = self.try_out(instrument, &cases)?;
            let (by_id, nothing) =
                (HashMap::<_, _>::from_iter(readings.iter().map(|it| (it.id, &it.by_case))), vec![None; cases.len()]);
            let mut first = 0;
            for (job, own) in jobs.iter_mut().zip(&proposed).filter(|(_, own)| !own.is_empty()) {
                job.learn(own, &by_id.get(&job.gauge()).unwrap_or(&&nothing)[first..][..own.len()]);
                first += own.len();
            }
        }
        let finds = BTreeSet::from_iter(jobs.iter().flat_map(|job| job.finds(self.types, &mut self.rng)));
        let finds = Vec::from_iter(finds);
        self.take(instrument, &finds, true)?;
        self.found.extend(finds);
        Ok(!jobs.is_empty() && !instrument.is_spent())
    }
}
