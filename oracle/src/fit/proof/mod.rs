//! Proves a polynomial's `bound`: encloses its error in Taylor models, on pieces of the interval found by bisection.

mod bessel;
mod graph;
mod interval;
mod model;
mod root;
mod series;
#[cfg(test)]
mod tests;

use super::Row;
use graph::{Graph, Node, Step};
use interval::Interval;
use lanesmith::spec::{Polynomial, Request};
use lanesmith::{Result, Span};
use model::{Models, tails};
use rug::Float;
use std::cell::Cell;

/// The arithmetic has so many more bits than the bound has leading zeros.
const GUARD_BITS: u32 = 256;
/// Cancelling a zero costs twice its multiplicity in terms, so the models at 0 have so many more.
const SPARE_TERMS: usize = 16;
/// A piece is halved so many times at most.
const DEEPEST: u32 = 80;
/// The most products of intervals in the proof of one row.
const MOST_WORK: usize = 7_000_000;
/// Once the bound is exceeded, the search goes on until it has the greatest error within this factor.
const REPORTED_WITHIN: f64 = 1.005;
const SINGULARITIES: &str = "keep poles, branch points and the zeros of a relative error's formula out of the interval, \
    and the arguments of gamma functions positive; a removable singularity must lie at 0";

/// Proves that a polynomial keeps its `bound` for one row of the request. It has the first of these coefficients, lowest
/// first, and its denominator has the others, if any.
pub fn prove(request: &Request, row: usize, polynomial: &Polynomial, coefficients: [&[Float]; 2]) -> Result<()> {
    let Some(bound) = polynomial.bound else { return Ok(()) };
    let bits = (-bound.log2()).max(0.0) as u32;
    let (precision, at) = (bits + GUARD_BITS, &request.span);
    let mut graph = Graph::new(Row { request, index: row }.evaluator(precision), precision, &polynomial.variable, at);
    let whole = Interval { low: graph.constant(&polynomial.start)?.low, high: graph.constant(&polynomial.end)?.high };
    let error = weighted_error(&mut graph, request, polynomial, coefficients, precision)?;

    // A function of √z has no Taylor series in z at 0, but it has one in t = √z.
    let is_squared = whole.low.is_zero() && graph.has_square_root();
    let whole = if is_squared { whole.monotone(Float::sqrt_round) } else { whole };
    let order = (coefficients[0].len() + coefficients[1].len() + 8).max(bits as usize / 3).clamp(24, 96);
    let (bound, negligible) = (Float::with_val(53, bound), Float::with_val(2, 1) >> (bits + GUARD_BITS / 2));
    let work = &Cell::new(0);
    let mut search = Search { graph: &graph, error, is_squared, order, negligible, bound, excess: None, work };

    let zero = Float::new(precision);
    let sides = [Interval { high: zero.clone(), ..whole.clone() }, Interval { low: zero, ..whole.clone() }];
    let pieces = if whole.low < 0 && whole.high > 0 { &sides[..] } else { std::slice::from_ref(&whole) };
    let outcome = pieces.iter().try_for_each(|piece| search.piece(piece, None, 0));
    search.verdict(outcome.err(), request, row, polynomial)
}

fn weighted_error<'a>(
    graph: &mut Graph<'a>,
    request: &'a Request,
    polynomial: &'a Polynomial,
    coefficients: [&[Float]; 2],
    precision: u32,
) -> Result<Node> {
    let (function, at) = (graph.formula(&request.formula)?, &request.span);
    let weight = polynomial.weight.as_ref().map(|weight| graph.formula(weight)).transpose()?;
    let mut horner = |coefficients: &[Float]| {
        let zero = graph.push(Step::Constant(Interval::new(precision, 0, 0)), at);
        coefficients.iter().rev().fold(zero, |value, coefficient| {
            let product = graph.push(Step::Product(value, Graph::VARIABLE), at);
            let coefficient = graph.push(Step::Constant(Interval::new(precision, coefficient, coefficient)), at);
            graph.push(Step::Sum(product, coefficient), at)
        })
    };
    let (above, below) = (horner(coefficients[0]), polynomial.denominator.map(|_| horner(coefficients[1])));
    let value = below.map_or(above, |below| graph.push(Step::Quotient(above, below), at));
    let negation = graph.push(Step::Negation(function), at);
    let difference = graph.push(Step::Sum(value, negation), at);
    Ok(graph.push(weight.map_or(Step::Quotient(difference, function), |it| Step::Product(difference, it)), at))
}

/// Encloses the error on a piece by a polynomial in the offset from its centre.
struct Enclosure {
    centre: Interval,
    terms: Vec<Interval>,
}

impl Enclosure {
    fn about(&self, centre: Interval) -> Self {
        let (shift, mut terms) = (&centre - &self.centre, self.terms.clone());
        for done in 0..terms.len() {
            for k in (done + 1..terms.len()).rev() {
                let (lower, higher) = terms.split_at_mut(k);
                lower[k - 1].add_product(&higher[0], &shift);
            }
        }
        Self { centre, terms }
    }
}

/// The error is at least `size` at this place.
struct Excess {
    size: Float,
    place: Float,
}

/// Bisection has given up at this place.
struct Undecided<'a> {
    place: Float,
    /// The part of the formula that may be undefined there.
    singular: Option<&'a Span>,
}

struct Search<'a> {
    graph: &'a Graph<'a>,
    error: Node,
    /// The pieces are those of the variable's square root.
    is_squared: bool,
    order: usize,
    negligible: Float,
    bound: Float,
    /// The greatest error above the bound that was found.
    excess: Option<Excess>,
    work: &'a Cell<usize>,
}

impl<'a> Search<'a> {
    fn enclose(&mut self, piece: &Interval) -> Result<Enclosure, &'a Span> {
        let centre = if piece.has_zero() { piece.number(0) } else { piece.number(&piece.middle()) };
        let negligible = piece.has_zero().then(|| self.negligible.clone());
        let order = self.order + if piece.has_zero() { SPARE_TERMS } else { 0 };
        let models = Models { offsets: piece - &centre, order, negligible, work: self.work };
        let t = models.polynomial(&[centre.clone(), centre.number(1)]);
        let variable = if self.is_squared { models.product(&t, &t) } else { t };
        Ok(Enclosure { centre, terms: models.absolute(self.graph.model(self.error, &models, &variable)?) })
    }

    /// Shows that the error on the piece is within the bound, or else finds its maximum.
    fn piece(&mut self, piece: &Interval, outer: Option<&Enclosure>, depth: u32) -> Result<(), Undecided<'a>> {
        let middle = piece.middle();
        self.work.update(|it| it + outer.map_or(0, |it| it.terms.len().pow(2) / 2));
        let enclosure = outer.map_or_else(|| self.enclose(piece), |it| Ok(it.about(piece.number(&middle))));
        let mut inherited = None;
        if let Ok(enclosure @ Enclosure { centre, terms }) = &enclosure {
            let size = terms[0].mignitude();
            if size > *self.excess.as_ref().map_or(&self.bound, |it| &it.size) {
                self.excess = Some(Excess { size, place: centre.low.clone() });
            }
            let goal = self.excess.as_ref().map_or(self.bound.clone(), |it| it.size.clone() * REPORTED_WITHIN);
            if tails(terms, &(piece - centre))[0].magnitude() <= goal {
                return Ok(());
            }
            // Moving the centre costs far less than a new model, and will do while the remainder leaves room.
            inherited = Some(enclosure).filter(|_| terms[0].width() * 4 < goal - terms[0].magnitude());
        }
        let place = if piece.has_zero() { Float::new(2) } else { middle.clone() };
        // No piece has an enclosure if its centre alone has none.
        let singular = enclosure.is_err().then(|| self.enclose(&piece.number(&place)).err()).flatten();
        if depth == DEEPEST || self.work.get() > MOST_WORK || singular.is_some() {
            let singular = singular.or(enclosure.err().filter(|_| depth > DEEPEST / 2));
            return Err(Undecided { place, singular });
        }
        let mut halves =
            [Interval { high: middle.clone(), ..piece.clone() }, Interval { low: middle, ..piece.clone() }];
        halves.sort_by_key(|half| !half.has_zero());
        // Beside a singularity, bisection may give up on a piece that has an enclosure.
        let nearby = enclosure.as_ref().err().copied().filter(|_| depth > DEEPEST / 2);
        let outcome = halves.iter().try_for_each(|half| self.piece(half, inherited, depth + 1));
        outcome.map_err(|it| Undecided { singular: it.singular.or(nearby), ..it })
    }

    fn verdict(
        &self,
        undecided: Option<Undecided>,
        request: &Request,
        row: usize,
        polynomial: &Polynomial,
    ) -> Result<()> {
        let place = |t: &Float| {
            let x = if self.is_squared { t.clone().square() } else { t.clone() };
            let index = request.index.iter().map(|(name, _)| format!(" and {name} = {row}"));
            format!("{} = {}{}", polynomial.variable, shortened(&x, 7), String::from_iter(index))
        };
        let size = |size: &Float| format!("{:e} (2^{:.2})", shortened(size, 4), size.clone().log2().to_f64());
        let (bound, at) = (size(&self.bound), &request.span);
        let error = match (undecided, &self.excess) {
            (None, None) => return Ok(()),
            (Some(Undecided { place: t, singular: Some(part) }), _) => part
                .error(format!("`bound` cannot be proved, since this has no enclosure near {}", place(&t)))
                .help(SINGULARITIES),
            (_, Some(excess)) => {
                let (found, place) = (size(&excess.size), place(&excess.place));
                at.error(format!("the error is {found} at {place}, which exceeds the bound {bound}"))
                    .help("raise the degree, make more coefficients `wide`, or narrow the interval")
            }
            (Some(Undecided { place: t, .. }), None) => at
                .error(format!("the bound {bound} can be neither proved nor refuted near {}", place(&t)))
                .help("the error is too near the bound there, or the formula varies too fast: split the interval"),
        };
        Err(error)
    }
}

/// Rounded to so many decimal digits.
fn shortened(number: &Float, digits: usize) -> f64 {
    format!("{:.*e}", digits - 1, number.to_f64()).parse().unwrap_or(f64::NAN)
}
