//! Says in sentences what the study has found.

use super::{Anchor, Sample, Study, grid};
use crate::derive::term::{Node, Point, Term};
use crate::derive::workbench::Workbench;
use anyhow::Result;
use lanesmith_verify::judge::Expected;

/// So many numbers of the grid in a row make a plateau.
const PLATEAU: usize = 4;
/// No more marks of one kind are listed.
const LISTED: usize = 6;

/// What a function rounds to on a whole interval.
#[derive(Clone, Copy, PartialEq)]
enum Plateau {
    Constant(u64),
    Argument,
}

impl Plateau {
    fn holds(self, bench: &Workbench, x: f64, expected: &Expected) -> bool {
        match self {
            Self::Constant(bits) => expected.bits == Some(bits) || expected.other == Some(bits),
            Self::Argument => bench.rounded(expected) == x,
        }
    }

    /// Each with its first and its last place among these.
    fn all(bench: &Workbench, values: &[(f64, Expected)]) -> Vec<(Self, [usize; 2])> {
        let (mut found, mut first) = (Vec::new(), 0);
        while let Some((_, expected)) = values.get(first) {
            let constant = expected.bits.filter(|_| !bench.rounded(expected).is_nan()).map(Self::Constant);
            let length = |it: Self| values[first..].iter().take_while(|(x, y)| it.holds(bench, *x, y)).count();
            let longest = constant.into_iter().chain([Self::Argument]).map(|it| (it, length(it))).max_by_key(|it| it.1);
            let longest = longest.filter(|it| it.1 >= PLATEAU);
            let ends = longest.map(|(it, length)| (it, [first, first + length - 1]));
            found.extend(ends.filter(|it| is_wide(bench, it.1.map(|at| values[at].0))));
            first += longest.map_or(1, |it| it.1);
        }
        found
    }
}

/// Any smooth function keeps its rounded value for a while.
fn is_wide(bench: &Workbench, [low, high]: [f64; 2]) -> bool {
    high - low > 16.0 * low.abs().min(high.abs()) && high - low > lanesmith::float::pow2(bench.format.min_exponent())
}

/// The neighbours between which each plateau starts or ends.
pub fn plateau_edges(bench: &Workbench, grid: &[f64], expected: &[Expected]) -> Result<Vec<f64>> {
    let (values, mut edges) = (Vec::from_iter(grid.iter().copied().zip(expected.iter().copied())), Vec::new());
    for (plateau, [first, last]) in Plateau::all(bench, &values).into_iter().take(2 * LISTED) {
        for (inside, outside) in
            [(first, first.wrapping_sub(1)), (last, last + 1)].into_iter().filter(|it| it.1 < grid.len())
        {
            let holds = |x| Ok(plateau.holds(bench, x, &bench.expected(&[x])?));
            edges.extend(grid::boundary(bench.format, grid[inside], grid[outside], holds)?);
        }
    }
    Ok(edges)
}

/// To six digits.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match rounded.abs() {
        f64::INFINITY => rounded.to_string().replace("inf", "∞"),
        size if size == 0.0 || (1e-4..1e7).contains(&size) || size.is_nan() => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// For a reader: with each long constant to six digits, and without one that is tiny beside the rest of its sum.
pub fn rough(term: Term) -> Term {
    match *term.node() {
        _ if term.is_constant() && term.to_string().len() >= 12 => {
            Term::variable(&short(Point::default().double(term)))
        }
        Node::Binary(_, near, rest) if term.is_sum() && near.is_sum() && rest.is_constant() => rough(near),
        _ => term.map(rough),
    }
}

fn listed(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        items.splice(LISTED.., ["elsewhere".into()]);
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

pub fn special_values(bench: &Workbench, samples: &[Sample], at_nan: &Expected) -> String {
    let special = samples.iter().filter(|it| it.x == 0.0 || it.x.is_infinite()).map(|it| (it.x, &it.expected));
    let specified = special.chain([(f64::NAN, at_nan)]).filter(|it| it.1.bits.is_some());
    match Vec::from_iter(specified.map(|(x, y)| format!("f({}) = {}", short(x), short(bench.rounded(y))))) {
        all if all.is_empty() => "The domain has no zero, infinity or NaN.".into(),
        all => format!("{}.", listed(all)),
    }
}

/// What a mark is, seen from the sides that have values.
fn kind(bench: &Workbench, sides: &[Anchor], samples: &mut [Sample]) -> Option<&'static str> {
    let (first, last) = (&sides[0], &sides[sides.len() - 1]);
    let is_regular = first.is_meromorphic() && (sides.len() == 1 || first.continues(last));
    let sample = samples.iter_mut().find(|it| first.mark.place == it.x.into());
    let is_indeterminate = sample.is_some_and(|it| {
        let parts = bench.reference.parts().into_iter().filter(|it| !matches!(it.node(), Node::Macro(..)));
        parts.count() == bench.reference.parts().len() && it.known.point.value(bench.reference).is_nan()
    });
    match first.half_powers {
        _ if first.mark.is_dip => Some("dips toward 0"),
        _ if first.branch != last.branch => Some("changes its formula"),
        Some(..=-1) if is_regular => Some("has a pole"),
        _ if is_regular && is_indeterminate => Some("has a removable singularity"),
        Some(1..) if is_regular => Some("has a root"),
        _ if is_regular => None,
        Some(_) if first.half_order.is_some() => Some("has a branch point"),
        _ => Some("has a singularity"),
    }
}

pub fn of(bench: &Workbench, Study { samples, anchors, symmetry, resolved, .. }: &mut Study) -> Vec<String> {
    let x = bench.x().to_string();
    let mut facts = Vec::from_iter(symmetry.map(|it| it.describe(&x)));
    let mut kinds = indexmap::IndexMap::<_, Vec<_>>::new();
    for sides in anchors.chunk_by(|a, b| a.mark.x == b.mark.x).filter(|it| !it[0].is_infinite()) {
        kind(bench, sides, samples)
            .into_iter()
            .for_each(|kind| kinds.entry(kind).or_default().push(short(sides[0].mark.x)));
    }
    facts.extend(kinds.into_iter().map(|(kind, places)| format!("It {kind} at {}.", listed(places))));
    let kept = |it: &&f64| it.is_finite() && symmetry.is_none_or(|symmetry| symmetry.keeps(**it));
    facts.extend(resolved.iter().filter(kept).map(|&end| format!("It goes on oscillating beyond {}.", short(end))));

    let values = Vec::from_iter(samples.iter().map(|it| (it.x, it.expected)));
    let plateaus = Plateau::all(bench, &values).into_iter().map(|(it, ends)| (it, ends.map(|at| values[at].0)));
    for (plateau, [low, high]) in plateaus.take(LISTED) {
        let what = match plateau {
            Plateau::Argument => format!("rounds to {x}"),
            Plateau::Constant(bits) => match bench.format.decode(bits) {
                0.0 => "underflows".into(),
                y if y.is_infinite() => "overflows".into(),
                y => format!("rounds to {}", short(y)),
            },
        };
        facts.push(match [low, high].map(|it| it.abs() >= bench.format.decode(bench.format.max_bits())) {
            [false, true] => format!("It {what} from {} on.", short(low)),
            [true, false] => format!("It {what} up to {}.", short(high)),
            _ => format!("It {what} from {} to {}.", short(low), short(high)),
        });
    }
    facts
}
