//! Designs of the form factor(x) · p(v(x)), where p is one polynomial, a table of them, or a rational function. The factor
//! has the roots and the poles, and the variable v takes out a symmetry or a singularity.

mod chebyshev;
mod code;
mod proof;
mod rational;
mod rounding;
pub mod single;
pub mod tables;

use super::arithmetic::{Analysis, Arithmetic, is_one_double, precision, sum_of_sizes};
use super::study::Sample;
use super::study::facts::rough;
use super::term::{Point, Term, accurate, interned};
use super::workbench::Workbench;
use chebyshev::Series;
use lanesmith::float::pow2;
use lanesmith::spec::Fit;
use lanesmith::types::Scalar;
use rounding::{Bounds, Scheme};
use rug::Float;
use std::sync::atomic::{AtomicUsize, Ordering};
use tables::Table;

/// The parts of an interval on which the rounding errors are first estimated.
const PARTS: u32 = 16;

#[derive(Clone)]
pub enum Layout {
    /// With the distance from the mark that the variable and the factor are made of.
    Single {
        interval: [f64; 2],
        distance: Term,
    },
    Table(Table),
}

/// What is approximated, and where.
#[derive(Clone)]
pub struct Target {
    /// v as the code computes it, and its name.
    pub variable: Term,
    pub name: Term,
    /// x as a formula of that name.
    pub argument: Term,
    /// The function over the factor, as a formula of x.
    pub quotient: Term,
    /// The factor as the code computes it.
    pub factor: Term,
    /// The formula without its choices, which must be the same wherever this is used.
    pub branch: Term,
    /// The marks that those formulas have, as constants.
    pub places: Vec<Term>,
    pub layout: Layout,
}

#[derive(Clone)]
pub struct Approximation {
    pub target: Target,
    pub arithmetic: Arithmetic,
    /// The variable and the factor, lowered.
    lowered: [Term; 2],
    pub degree: usize,
    /// Its degree, for a rational function.
    pub denominator: Option<usize>,
    scheme: Scheme,
    /// log₂ of the bound on the relative error of the polynomial.
    pub bound: i32,
    estimate: Bounds,
    /// Stands for the value of the polynomial.
    given: Term,
    /// The request asks for a proof of the bound.
    pub has_proof: bool,
    /// It has more terms than the estimate asked for.
    is_second: bool,
    /// Of one polynomial and of its denominator, once it is fitted.
    coefficients: [Vec<f64>; 2],
}

fn greatest_degree(format: Scalar) -> usize {
    if format == Scalar::F64 { 22 } else { 12 }
}

/// The relative error that a bound in ULP leaves before the last rounding.
fn budget(format: Scalar, ulps: f64) -> f64 {
    0.85 * (ulps - 0.5) * (-precision(format)).exp2()
}

/// log₂ of the part of that which the polynomial itself may take.
fn bound_for(format: Scalar, ulps: f64) -> i32 {
    (budget(format, ulps) / 3.0).log2().floor() as i32
}

fn degree_of(series: &Series, format: Scalar, ulps: f64) -> Option<usize> {
    series.degree_for(0.6 * pow2(bound_for(format, ulps)))
}

impl Target {
    /// The quotient as a function of v.
    fn function(&self, x: Term) -> impl Fn(&Float) -> Float + Sync + use<> {
        let number = |place: Term| Point::default().value(place).to_rational().map_or(place, Term::from);
        let whole = self.quotient.substitute(x, self.argument);
        let whole = self.places.iter().fold(whole, |term, &place| term.substitute(place, number(place)));
        accurate(whole, interned(&self.name.to_string()), chebyshev::BITS - 32)
    }

    /// A design in each arithmetic that can meet a bound. Each row is its centre and its series.
    fn approximations(&self, bench: &Workbench, rows: &[(f64, Series)], ulps: f64) -> Vec<Approximation> {
        let (format, bound) = (bench.format, bound_for(bench.format, ulps));
        let Some(degree) = rows.iter().try_fold(0, |most, it| Some(degree_of(&it.1, format, ulps)?.max(most))) else {
            return Vec::new();
        };
        let polynomials = Vec::from_iter(rows.iter().map(|it| it.1.coefficients(degree)));
        let arithmetics: &[_] = match format {
            Scalar::F64 => &[Arithmetic::Native, Arithmetic::DoubleDouble, Arithmetic::Scaled],
            _ => &[Arithmetic::Native, Arithmetic::Doubles],
        };
        let design = |&arithmetic: &Arithmetic| {
            let blank = self.blank(bench, arithmetic, ulps)?;
            let (word, is_wide) = (blank.scheme.word, arithmetic.wide_type().is_some());
            let in_range = polynomials.iter().all(|it| are_in_range(it, word));
            let with_wide_steps = |wide: usize| {
                let scheme = Scheme { wide, ..blank.scheme };
                let rows = || rows.iter().zip(&polynomials);
                let estimate = rows()
                    .map(|((centre, series), it)| scheme.bounds(it, *centre, series.interval, PARTS))
                    .fold(Bounds::default(), Bounds::max);
                // The fitter makes up for most of the rounding of each coefficient but the first.
                let first_rounded = rows().map(|((_, series), it)| {
                    let reach = series.interval[0].abs().max(series.interval[1].abs());
                    it[wide].abs() * reach.powi(wide as i32) / series.least * if wide == 0 { 0.3 } else { 0.1 }
                });
                let can_be_rounded = first_rounded.fold(0.0, f64::max) * (-precision(word)).exp2() <= 0.4 * pow2(bound);
                (can_be_rounded && estimate.rounding + pow2(bound) <= budget(format, ulps))
                    .then_some((scheme, estimate))
            };
            let (scheme, estimate) =
                (usize::from(is_wide)..degree.clamp(2, 8)).filter(|_| in_range).find_map(with_wide_steps)?;
            Some(Approximation { degree, scheme, estimate, ..blank })
        };
        arithmetics.iter().filter_map(design).collect()
    }

    /// A design that lacks its degree, its wide steps and its estimate.
    fn blank(&self, bench: &Workbench, arithmetic: Arithmetic, ulps: f64) -> Option<Approximation> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let lowered =
            [bench.routines.lower(self.variable, arithmetic)?, bench.routines.lower(self.factor, arithmetic)?];
        let (format, word) = (bench.format, arithmetic.word(bench.format));
        let has_low_word = arithmetic.wide_type().is_some() && !is_one_double(lowered[0], format)
            || matches!(&self.layout, Layout::Table(it) if !it.is_exact() && word == format);
        Some(Approximation {
            target: self.clone(),
            arithmetic,
            lowered,
            degree: 0,
            denominator: None,
            scheme: Scheme { word, wide: 0, has_low_word },
            bound: bound_for(format, ulps),
            estimate: Bounds::default(),
            given: Analysis::given(COUNT.fetch_add(1, Ordering::Relaxed)),
            has_proof: true,
            is_second: false,
            coefficients: Default::default(),
        })
    }
}

/// Whether the coefficients lie well within the range of a word.
fn are_in_range(coefficients: &[f64], word: Scalar) -> bool {
    coefficients.iter().all(|it| it.abs() < pow2(word.max_exponent() - 30))
        && coefficients[0].abs() > pow2(word.min_exponent() + 3 * word.mantissa_bits() as i32)
}

impl Approximation {
    /// The next best, if its coefficients cannot be rounded well enough.
    pub fn with_more_terms(&self) -> Option<Self> {
        let can_widen = self.denominator.map_or(self.arithmetic != Arithmetic::Doubles, |_| self.scheme.wide > 0);
        let wide = self.scheme.wide + usize::from(can_widen);
        let scheme = Scheme { wide, ..self.scheme };
        (!self.is_second).then(|| Self {
            degree: self.degree + 1,
            scheme,
            has_proof: true,
            is_second: true,
            ..self.clone()
        })
    }

    pub fn take_coefficients(&mut self, fit: &Fit) {
        let numbers =
            |first: usize, degree| fit.values[first..=first + degree].iter().map(|&it| fit.ty.decode(it)).collect();
        let below = self.denominator.map(|degree| numbers(self.degree + 1 + self.scheme.wide, degree));
        self.coefficients = [numbers(0, self.degree), below.unwrap_or_default()];
    }

    /// Of evaluating these coefficients and those of the denominator, on so many parts of an interval.
    fn bounds(&self, format: Scalar, [above, below]: &[Vec<f64>; 2], interval: [f64; 2], parts: u32) -> Bounds {
        let of = |coefficients| self.scheme.bounds(coefficients, 0.0, interval, parts);
        self.denominator
            .map_or_else(|| of(above), |_| of(above).over(of(below), self.arithmetic.rounding(format).exp2()))
    }

    pub fn without_proof(&self) -> Self {
        Self { has_proof: false, ..self.clone() }
    }

    /// Somewhat less than it costs, in operations on its words.
    pub fn price(&self) -> f64 {
        let lookups = if let Layout::Table(_) = self.target.layout { self.degree + self.scheme.wide } else { 0 };
        let of_denominator = self.denominator.map_or(0, |degree| degree + 8 * self.scheme.wide + 5);
        (self.degree + lookups + 8 * self.scheme.wide + of_denominator) as f64
            + if self.arithmetic == Arithmetic::Scaled { self.arithmetic.prices().0 } else { 0.0 }
    }

    /// Whether anything but the last operation can.
    fn may_underflow(&self) -> bool {
        let factor = self.lowered[1];
        !(factor.is(1)
            || self.arithmetic == Arithmetic::Native && self.scheme.wide == 0 && factor.children().is_empty())
    }

    /// The bound on its error at a sample, in ULP.
    pub fn ulps(&self, bench: &Workbench, sample: &mut Sample) -> f64 {
        let (Target { variable, branch, layout, .. }, [lowered, factor]) = (&self.target, self.lowered);
        let [start, end] = match layout {
            Layout::Single { interval, .. } => *interval,
            Layout::Table(table) => table.interval(),
        };
        let (point, y) = (&mut sample.known.point, bench.rounded(&sample.expected));
        if !(start..=end).contains(&point.double(*variable))
            || y.is_nan()
            || *branch != bench.reference && point.branch(bench.reference) != *branch
        {
            return f64::INFINITY;
        }
        let truth = Float::with_val(128, sample.expected.offset) * sample.expected.unit + y;
        let quotient =
            Some(truth / point.value(factor)).filter(Float::is_normal).unwrap_or_else(|| Float::with_val(2, 1));

        let mut analysis =
            Analysis { routines: &bench.routines, arithmetic: self.arithmetic, known: &mut sample.known };
        let of_variable = match layout {
            Layout::Single { .. } if analysis.known.point.log2(lowered) < -60.0 => {
                analysis.error(lowered).max(-200.0) + 8.0
            }
            _ => analysis.relative_error(lowered) + self.estimate.condition.log2(),
        };
        let own = (self.estimate.rounding + pow2(self.bound)).log2();
        analysis.give(
            self.given,
            quotient,
            sum_of_sizes(own, if of_variable.is_nan() { f64::INFINITY } else { of_variable }),
        );
        // This is four times what the proof takes for an underflow.
        let least = y.abs().log2().min(analysis.known.point.log2(factor));
        let underflow = if self.may_underflow() && y != 0.0 {
            self.arithmetic.range(bench.format).0 + 5.0 - least
        } else {
            f64::NEG_INFINITY
        };
        analysis.ulps(factor * self.given, &sample.expected, underflow)
    }

    pub fn describe(&self, x: Term) -> String {
        let Target { variable, factor, layout, .. } = &self.target;
        let what = match (layout, self.denominator) {
            (Layout::Table(table), _) => format!("a table of {} polynomials of degree {}", table.count, self.degree),
            (_, Some(below)) => format!("a rational function of degrees {} and {below}", self.degree),
            (_, None) => format!("a polynomial of degree {}", self.degree),
        };
        let of = if *variable == x { String::new() } else { format!(" in {}", rough(*variable)) };
        let times = if factor.is(1) { String::new() } else { format!(", times {}", rough(*factor)) };
        format!("{what}{of}{times}")
    }
}
