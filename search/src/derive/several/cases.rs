//! The arguments on which designs are judged, and the forms of the formula that are made for them.

use crate::derive::arithmetic::{Analysis, Arithmetic, Known};
use crate::derive::formula::Origin;
use crate::derive::rewrite::{self, contracted, fused, grouped};
use crate::derive::study::grid;
use crate::derive::term::{Point, Term};
use crate::derive::workbench::Workbench;
use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use lanesmith::float::pow2;
use lanesmith_verify::inputs::edges;
use lanesmith_verify::judge::Expected;
use rug::Float;

const CASES: usize = 4000;
/// So many are drawn at most for each that the domain takes.
const DRAWS: usize = 200;
/// The formula is rewritten for arguments of these sizes, all alike, and with each in turn beside others near 1.
const SIZES: [f64; 2] = [1.0 / 1024.0, 12.0];
/// It is also rewritten for so many cases in which it loses bits, and so many forms are kept.
const HARD_CASES: usize = 24;
const MOST_FORMS: usize = 20;

pub struct Case {
    pub arguments: Vec<f64>,
    pub expected: Expected,
    pub known: Known,
}

fn point_at(bench: &Workbench, values: &[f64]) -> Point {
    let mut point = Point::default();
    bench.arguments.iter().zip(values).for_each(|(&argument, &value)| point.set(argument, Float::with_val(53, value)));
    point
}

fn is_in_domain(bench: &Workbench, values: &[f64]) -> bool {
    bench.domain.is_none_or(|it| point_at(bench, values).holds(it))
}

impl Case {
    pub fn new(bench: &Workbench, arguments: Vec<f64>) -> Result<Self> {
        Ok(Self { expected: bench.expected(&arguments)?, known: point_at(bench, &arguments).into(), arguments })
    }

    /// Whether it is like those that programs mostly have.
    pub fn is_moderate(&self) -> bool {
        self.arguments.iter().all(|it| (pow2(-10)..pow2(6)).contains(&it.abs()))
    }
}

/// Each argument is 0, 1, infinite, NaN or of the least or the greatest size.
fn corners(bench: &Workbench) -> impl Iterator<Item = Vec<f64>> {
    let sizes = [0.0, bench.format.decode(1), 1.0, bench.format.decode(bench.format.max_bits()), f64::INFINITY];
    let values = Vec::from_iter(sizes.into_iter().flat_map(|it| [it, -it]).chain([f64::NAN]));
    vec![values; bench.arguments.len()].into_iter().multi_cartesian_product()
}

/// Many are special, nearly equal, or powers of two whose products are equal.
pub fn draw(bench: &Workbench) -> Vec<Vec<f64>> {
    let (format, special, mut rng) = (bench.format, edges::few(bench.format), fastrand::Rng::with_seed(0));
    let mut one = |number: usize| {
        let (mut case, exponent) = (Vec::<f64>::new(), rng.i32(1..format.max_exponent() / 2));
        while case.len() < bench.arguments.len() {
            let sign = if rng.u8(..4) == 0 { -1.0 } else { 1.0 };
            let value = match (if number % 8 < 6 { number % 8 } else { rng.usize(..6) }, case.last()) {
                (0, _) => format.decode(special[rng.usize(..special.len())]),
                (1, _) => sign * (rng.f64() * 16.0 - 10.0).exp2(),
                (2, Some(&last)) if last.is_finite() => {
                    sign * grid::step(format, last, 1 << rng.u32(..format.mantissa_bits()))
                }
                (2 | 3, _) => sign * (rng.f64() * 80.0 - 60.0).exp2(),
                (4, _) => sign * pow2(exponent * rng.i32(-2..=2)),
                _ => format.decode(rng.u64(..) & format.mask()),
            };
            case.push(format.decode(format.encode(value)));
        }
        case
    };
    let drawn = (0..CASES * DRAWS).map(&mut one);
    corners(bench).take(CASES / 2).chain(drawn).filter(|it| is_in_domain(bench, it)).take(CASES).collect()
}

pub fn forms(bench: &Workbench, cases: &mut [Case]) -> IndexMap<Term, Origin> {
    let (reference, count) = (bench.reference, bench.arguments.len());
    let of_size = |(size, only): (f64, usize)| {
        Vec::from_iter(
            (0..count).map(|at| (1.0 + at as f64 / 7.0) * if only == count || only == at { size } else { 1.0 }),
        )
    };
    let mut points =
        Vec::from_iter(SIZES.into_iter().flat_map(|it| (0..=count).map(move |only| (it, only))).map(of_size));
    points.retain(|it| is_in_domain(bench, it));
    if let Some(lowered) = bench.routines.lower(reference, Arithmetic::Scaled) {
        let is_hard = |it: &mut Case| {
            let has_value = it.known.point.value(lowered).is_normal() && it.arguments.iter().all(|it| it.is_normal());
            let mut analysis =
                Analysis { routines: &bench.routines, arithmetic: Arithmetic::Scaled, known: &mut it.known };
            (has_value && analysis.relative_error(lowered) > -60.0).then(|| it.arguments.clone())
        };
        points.extend(cases.iter_mut().filter_map(is_hard).take(HARD_CASES));
    }

    let everywhere = [contracted(reference), fused(reference), fused(contracted(reference))];
    let by_argument =
        bench.arguments.iter().copied().map(Some).chain([None]).map(|it| contracted(grouped(reference, it)));
    let near = points.iter().map(|it| rewrite::near(reference, point_at(bench, it))[0]);
    let mut all = IndexMap::from([(reference, Origin::Written)]);
    for term in everywhere.into_iter().chain(by_argument).chain(near.flat_map(|it| [contracted(it), it])) {
        all.entry(term).or_insert(Origin::Rewritten);
    }
    all.truncate(MOST_FORMS);
    all
}
