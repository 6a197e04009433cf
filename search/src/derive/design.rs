//! A way to compute the function somewhere, and what is known of its errors and its cost.

use super::arithmetic::{Arithmetic, literal};
use super::formula::{Formula, Origin};
use super::plan::LANES;
use super::polynomial::{Approximation, Layout};
use super::study::{Cell, Sample, Study, is_oscillating};
use super::term::Point;
use super::workbench::Workbench;
use anyhow::Result;
use lanesmith::spec::Shape;
use lanesmith::types::Scalar;
use rayon::prelude::*;
use std::ops::Range;

/// What each piece of a table costs, for the room that it takes in the cache.
const OF_PIECE: f64 = 0.2;
/// On each side of a sample.
const NEIGHBOURS: usize = 10;

#[derive(Clone)]
pub enum Method {
    /// The results for an argument without and with the sign bit.
    Constant([f64; 2]),
    Formula(Formula),
    Polynomial(Box<Approximation>),
}

/// Each step takes longer than the one before, so only a design that is still the best takes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Proposed,
    Priced,
    Fitted,
}

#[derive(Clone)]
pub struct Design {
    pub method: Method,
    pub progress: Progress,
    /// In multiply-adds of the format. Until it is priced, this is a low estimate.
    pub cost: f64,
    /// For each sample, the bound on its error in ULP, and the error that it had, if it has run.
    pub bounds: Vec<f64>,
    pub errors: Vec<Option<f64>>,
}

/// Where the function oscillates, code that does not may be right at one sample by chance. So each sample there takes
/// the worst bound of its neighbours.
fn with_neighbours(bounds: &[f64], study: &Study) -> Vec<f64> {
    let is_chancy = |at: usize| {
        !(study.resolved[0]..=study.resolved[1]).contains(&study.samples[at].x) && study.samples[at].x.is_finite()
    };
    let counts = |at: &usize| is_chancy(*at) && study.samples[*at].expected.bits.is_some();
    let worst = |at: usize| {
        (at.saturating_sub(NEIGHBOURS)..bounds.len().min(at + NEIGHBOURS + 1))
            .filter(counts)
            .map(|it| bounds[it])
            .fold(0.0, f64::max)
    };
    (0..bounds.len()).map(|at| if counts(&at) { worst(at) } else { bounds[at] }).collect()
}

pub fn function(head: &str, lines: &[String]) -> String {
    format!("{head} {{\n    {}\n}}\n", lines.join("\n").replace('\n', "\n    "))
}

impl From<Approximation> for Method {
    fn from(approximation: Approximation) -> Self {
        Self::Polynomial(approximation.into())
    }
}

impl Method {
    pub fn arithmetic(&self) -> Arithmetic {
        match self {
            Self::Constant(_) => Arithmetic::Native,
            Self::Formula(it) => it.arithmetic,
            Self::Polynomial(it) => it.arithmetic,
        }
    }

    fn follows_oscillations(&self, bench: &Workbench) -> bool {
        match self {
            Self::Constant(_) => false,
            Self::Formula(it) => [1e9, -1e9].into_iter().any(|x| is_oscillating(it.term, &mut Point::at(bench.x(), x))),
            Self::Polynomial(_) => true,
        }
    }

    /// The statements of the helper with this name.
    pub fn lines(&self, bench: &Workbench, name: &str) -> Vec<String> {
        match self {
            Self::Constant(values) => vec![match values.map(|it| literal(bench.format, it)) {
                [a, b] if a == b => a,
                [a, b] => format!("if signbit({}) {{ {b} }} else {{ {a} }}", bench.x()),
            }],
            Self::Formula(it) => it.lines(bench, &bench.call(&format!("{name}_in_doubt"))),
            Self::Polynomial(it) => it.lines(bench),
        }
    }

    /// That helper, and those that it calls.
    pub fn helpers(&self, bench: &Workbench, name: &str) -> String {
        let own = function(&bench.helper_head(name), &self.lines(bench, name));
        let Self::Formula(Formula { guard: Some(guard), .. }) = self else { return own };
        let fallback = function(&bench.helper_head(&format!("{name}_in_doubt")), &guard.fallback.lines(bench, ""));
        format!("{own}\n/// The same next to a root, where more than {} bits cancel.\n#[cold]\n{fallback}", guard.bits)
    }

    pub fn describe(&self, bench: &Workbench) -> String {
        let (what, arithmetic) = match self {
            Self::Constant(_) => return "a constant".into(),
            Self::Formula(it) if it.term.is_constant() => return "a constant".into(),
            Self::Formula(it) if it.term == bench.x() => return format!("{} itself", it.term),
            Self::Formula(it) => (it.describe(), it.arithmetic),
            Self::Polynomial(it) => (it.describe(bench.x()), it.arithmetic),
        };
        let is_guarded = matches!(self, Self::Formula(it) if it.guard.is_some());
        format!(
            "{what}, {}{}",
            arithmetic.describe(bench.format),
            if is_guarded { ", or wider next to a root" } else { "" }
        )
    }

    /// The same beside its code, which shows the rest.
    pub fn kind(&self, bench: &Workbench) -> String {
        match self {
            Self::Formula(it) if it.origin == Origin::Rewritten && it.arithmetic == Arithmetic::Native => {
                "what the formula comes to".into()
            }
            Self::Formula(it) if it.origin == Origin::Rewritten => {
                format!("the formula, rewritten, {}", it.arithmetic.describe(bench.format))
            }
            _ => self.describe(bench),
        }
    }

    /// Outside the domain nothing is promised, and the formula as it is written is what a caller would expect.
    fn is_for_outside(&self, has_native_formula: bool) -> bool {
        match self {
            Self::Constant([value, _]) => value.is_nan() && !has_native_formula,
            Self::Formula(it) => it.arithmetic == Arithmetic::Native && it.origin != Origin::Rewritten,
            Self::Polynomial(_) => false,
        }
    }

    fn ulps(&self, bench: &Workbench, sample: &mut Sample, is_resolved: bool) -> f64 {
        match self {
            Self::Constant(values) => {
                let bits = bench.format.encode(values[usize::from(sample.x.is_sign_negative())]);
                let is_right = sample.expected.judge(bench.format, bits, 0.0).1
                    && (sample.x == 0.0 || values[0].to_bits() == values[1].to_bits());
                if is_right { 0.5 } else { f64::INFINITY }
            }
            Self::Formula(it) => it.ulps(bench, sample, is_resolved),
            Self::Polynomial(it) => it.ulps(bench, sample),
        }
    }

    /// What it costs beside the operations of its usual path.
    fn overhead(&self) -> f64 {
        match self {
            Self::Formula(it) => it.price_of_fallback(LANES),
            Self::Polynomial(it) if let Layout::Table(table) = it.target.layout => {
                OF_PIECE * table.count.next_power_of_two() as f64
            }
            _ => 0.0,
        }
    }

    fn price(&self, format: Scalar) -> f64 {
        let width = self.arithmetic().width(format);
        match self {
            // Digits are the last choice.
            Self::Constant(values) => {
                0.001
                    * values.iter().map(|&it| literal(format, it).matches(char::is_numeric).count()).sum::<usize>()
                        as f64
            }
            Self::Formula(it) => width * it.price() + self.overhead() + 0.01,
            Self::Polynomial(it) => width * it.price() + self.overhead(),
        }
    }
}

impl Design {
    /// Analyses each of these at each sample.
    pub fn all(methods: Vec<Method>, bench: &Workbench, study: &mut Study) -> Vec<Self> {
        let (resolved, has_native_formula) =
            (study.resolved, bench.routines.lower(bench.reference, Arithmetic::Native).is_some());
        let at_sample = |sample: &mut Sample| {
            let is_resolved = (resolved[0]..=resolved[1]).contains(&sample.x);
            let ulps = |it: &Method| match sample.expected.bits {
                Some(_) => it.ulps(bench, sample, is_resolved),
                None if it.is_for_outside(has_native_formula) => 0.0,
                None => f64::INFINITY,
            };
            Vec::from_iter(methods.iter().map(ulps))
        };
        let by_sample = Vec::from_par_iter(study.samples.par_iter_mut().map(at_sample));
        let design = |(at, method): (usize, Method)| {
            let (bounds, cost) = (Vec::from_iter(by_sample.iter().map(|it| it[at])), method.price(bench.format));
            let is_constant = matches!(method, Method::Constant(_));
            let bounds = if method.follows_oscillations(bench) { bounds } else { with_neighbours(&bounds, study) };
            let error = |(&bound, sample): (&f64, &Sample)| {
                if bound.is_finite() { sample.expected.offset.abs() } else { bound }
            };
            let errors = bounds.iter().zip(&study.samples).map(|it| is_constant.then(|| error(it))).collect();
            Self {
                method,
                progress: if is_constant { Progress::Fitted } else { Progress::Proposed },
                cost,
                bounds,
                errors,
            }
        };
        methods.into_iter().enumerate().map(design).filter(|it| it.bounds.iter().any(|it| it.is_finite())).collect()
    }

    /// It costs less than a branch around it would.
    pub fn is_trivial(&self) -> bool {
        self.cost < 2.0
    }

    /// The greatest error that it may have in a cell, as far as is known.
    pub fn worst(&self, cell: &Cell) -> f64 {
        cell.samples.clone().map(|at| self.bounds[at].max(self.errors[at].unwrap_or(0.0))).fold(0.0, f64::max)
    }

    pub fn install(&self, bench: &mut Workbench) -> Result<Vec<lanesmith::spec::Request>> {
        let name = format!("{}_trial", bench.entry().key.text);
        bench.install(&name, &self.method.helpers(bench, &name))
    }

    pub fn reject(&mut self) {
        self.bounds.fill(f64::INFINITY);
    }

    pub fn price(&mut self, bench: &mut Workbench) -> Result<()> {
        self.install(bench)?;
        (self.cost, self.progress) = (bench.cost()? + self.method.overhead() + 0.001 * self.cost, Progress::Priced);
        Ok(())
    }

    /// Computes its constants, and tells whether they are as good as its analysis has taken them to be.
    pub fn fit(&mut self, bench: &mut Workbench) -> Result<bool> {
        self.progress = Progress::Fitted;
        for request in self.install(bench)? {
            let (Method::Polynomial(own), Shape::Polynomial(_)) = (&mut self.method, &request.shape) else {
                bench.fit(&request)?;
                continue;
            };
            match bench.fit(&request) {
                Ok(fit) if fit.log2_error.is_some_and(|it| it <= f64::from(own.bound)) => own.take_coefficients(&fit),
                Err(_) if std::mem::take(&mut own.has_proof) => return self.fit(bench),
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Runs it on those of these samples that it has not seen, and tells whether there were any.
    pub fn run(&mut self, bench: &mut Workbench, study: &Study, samples: Range<usize>) -> Result<bool> {
        let new = Vec::from_iter(samples.filter(|&at| self.errors[at].is_none()));
        if !new.is_empty() {
            let (cases, expected): (Vec<_>, Vec<_>) =
                new.iter().map(|&at| (study.samples[at].x, study.samples[at].expected)).unzip();
            self.install(bench)?;
            new.iter().zip(bench.errors(&cases, &expected)?).for_each(|(&at, error)| self.errors[at] = Some(error));
        }
        Ok(!new.is_empty())
    }
}
