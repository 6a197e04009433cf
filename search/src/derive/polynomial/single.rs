//! Proposes single polynomials and rational functions around a mark, for ever greater distances from it.

use super::chebyshev::Series;
use super::{Approximation, Layout, Target, degree_of, greatest_degree, rational};
use crate::derive::study::Anchor;
use crate::derive::term::Term;
use crate::derive::workbench::Workbench;
use lanesmith::float::pow2;
use rug::Float;
use std::cell::LazyCell;

/// The distances that are tried, in units of the mark's scale. The first that is too great ends the search.
const RADII: [f64; 19] = [
    1. / 256.,
    1. / 64.,
    1. / 32.,
    1. / 16.,
    0.125,
    0.1875,
    0.25,
    0.375,
    0.5,
    0.75,
    1.,
    1.5,
    2.,
    3.,
    4.,
    8.,
    16.,
    32.,
    64.,
];
/// Rational functions are tried where a polynomial needs this part of the greatest degree.
const HIGH_DEGREE: f64 = 0.7;
/// If even the least is too great, they all shrink by 2 to this power, up to so many times.
const SHRINKING: (i32, i32) = (-10, 5);

/// How the variable is made of the distance d.
#[derive(Clone, Copy, PartialEq)]
enum Variable {
    Distance,
    Square,
    Root,
}

fn target(bench: &Workbench, anchor: &Anchor, kind: Variable) -> Target {
    let (x, place, mut names) = (bench.x(), anchor.mark.place, bench.names());
    let distance = anchor.computed_distance(x);
    let (variable, name) = match kind {
        Variable::Distance if distance == x => (x, x),
        Variable::Distance => (distance, Term::variable(&names.fresh("d"))),
        Variable::Square => (distance * distance, Term::variable(&names.fresh("z"))),
        Variable::Root => (distance.through("sqrt"), Term::variable(&names.fresh("s"))),
    };
    let of_name = match kind {
        Variable::Distance => name,
        Variable::Square => name.through("sqrt"),
        Variable::Root => name * name,
    };
    Target {
        variable,
        name,
        argument: anchor.argument(of_name, place),
        quotient: anchor.quotient(x),
        factor: anchor.factor(distance),
        branch: anchor.branch,
        places: Vec::from_iter(Some(place).filter(|_| !anchor.is_infinite())),
        layout: Layout::Single { interval: [0.0; 2], distance },
    }
}

/// For each of these bounds. `room` has the greatest distances that are of use on the anchor's side, and on the other.
pub fn around(bench: &Workbench, anchor: &Anchor, room: [f64; 2], bounds: &[f64]) -> Vec<Approximation> {
    let Some(half_order) = anchor.half_order else { return Vec::new() };
    let is_even = || {
        let function = target(bench, anchor, Variable::Distance).function(bench.x());
        let [above, below] = [1.0, -1.0].map(|side| function(&Float::with_val(53, side * 0.013 * anchor.scale())));
        anchor.is_meromorphic() && (above / below - 1u8).abs() < 1e-24
    };
    let kind = match half_order % 4 {
        1 | 3 => Variable::Root,
        0 if is_even() => Variable::Square,
        _ => Variable::Distance,
    };
    let kinds = if kind == Variable::Distance && room[1] == 0.0 && anchor.offset() == 0.0 {
        &[kind, Variable::Root][..]
    } else {
        &[kind]
    };
    let scales = (0..if anchor.offset() == 0.0 { SHRINKING.1 } else { 1 })
        .map(|times| anchor.scale() * pow2(SHRINKING.0 * times));
    let mut attempts = scales.flat_map(|scale| kinds.iter().map(move |&kind| (kind, scale)));
    attempts
        .find_map(|(kind, scale)| Some(ladder(bench, anchor, kind, scale, room, bounds)).filter(|it| !it.is_empty()))
        .unwrap_or_default()
}

fn ladder(
    bench: &Workbench,
    anchor: &Anchor,
    kind: Variable,
    scale: f64,
    room: [f64; 2],
    bounds: &[f64],
) -> Vec<Approximation> {
    let (mut target, mut all) = (target(bench, anchor, kind), Vec::new());
    let (function, Layout::Single { distance, .. }) = (target.function(bench.x()), target.layout.clone()) else {
        return all;
    };
    // The sum of the degrees that each bound has come to need. A rational function gains nothing by an offset.
    let mut totals = vec![Some(rational::LEAST_TOTAL).filter(|_| anchor.offset() == 0.0); bounds.len()];
    let mut has_polynomials = true;
    // An offset is of use only for the great distances.
    for radius in
        RADII.map(|it| it * scale).into_iter().filter(|it| it * anchor.offset() >= 0.25 || anchor.offset() == 0.0)
    {
        // A little more, for the rounding of the variable, and since a mark need not be a short number.
        let [ahead, behind] = room.map(|most| radius.min((most * 64.0 / scale).ceil() * scale / 64.0));
        let interval = match kind {
            Variable::Distance => [-behind, ahead],
            Variable::Square => [0.0, ahead.max(behind).powi(2)],
            Variable::Root => [0.0, (ahead.sqrt() * 256.0).ceil() / 256.0],
        };
        target.layout = Layout::Single { interval, distance };
        let greatest = greatest_degree(bench.format);
        let series = has_polynomials.then(|| Series::new(&function, 0.0, interval, greatest)).flatten();
        let degrees = Vec::from_iter(bounds.iter().map(|&ulps| degree_of(series.as_ref()?, bench.format, ulps)));
        has_polynomials = degrees.iter().any(Option::is_some);
        if let Some(series) = series.filter(|_| has_polynomials) {
            let rows = [(0.0, series)];
            all.extend(bounds.iter().flat_map(|&ulps| target.approximations(bench, &rows, ulps)));
        }

        let points = LazyCell::new(|| rational::points(&function, interval));
        for ((total, &ulps), degree) in totals.iter_mut().zip(bounds).zip(degrees) {
            if let Some(least) = total
                && degree.is_none_or(|it| it as f64 >= HIGH_DEGREE * greatest as f64)
            {
                let points = (!all.is_empty()).then(|| points.as_ref()).flatten();
                match points.and_then(|it| target.rationals(bench, (it, interval), least, ulps)) {
                    Some(designs) => all.extend(designs),
                    None => *total = None,
                }
            }
        }
        if radius >= room[0].max(room[1]) || !has_polynomials && totals.iter().all(Option::is_none) {
            break;
        }
    }
    all
}
