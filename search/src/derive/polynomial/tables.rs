//! Proposes tables of polynomials. The first bits of v + shift choose the piece, so the pieces grow with their
//! distance from -shift. That is a singularity, or lies so far off that they are all alike.

use super::chebyshev::Series;
use super::{Approximation, Layout, Target, degree_of, greatest_degree};
use crate::derive::study::{Anchor, Study};
use crate::derive::term::Term;
use crate::derive::workbench::Workbench;
use lanesmith::float::pow2;
use std::collections::BTreeSet;

/// The most pieces, and the most roots and poles that one table has for factors.
const MOST_PIECES: usize = 64;
const MOST_FACTORS: usize = 4;
/// A piece reaches so much beyond its edges, for the rounding of v + shift.
pub const OVERLAP: f64 = 1.0001;

#[derive(Clone, Copy)]
pub struct Table {
    pub shift: f64,
    /// The first centre, plus the shift. It is a power of two.
    pub first: f64,
    /// Each binade has 2 to this power of pieces.
    pub bits: u32,
    pub count: usize,
    /// Where the last piece ends, if the function has no values up to its usual edge.
    pub end: Option<f64>,
}

impl Table {
    /// As `piece_node` in pieces.lane.
    fn node(&self, piece: i32) -> f64 {
        let (binade, place) = (piece >> self.bits, piece & ((1 << self.bits) - 1));
        self.first * pow2(binade) * (1.0 + f64::from(place) / f64::from(1 << self.bits))
    }

    /// Its centre, and its edges from there.
    pub fn piece(&self, piece: i32) -> (f64, [f64; 2]) {
        let [below, above] = [piece - 1, piece + 1].map(|other| (self.node(other) - self.node(piece)) / 2.0 * OVERLAP);
        let centre = self.node(piece) - self.shift;
        (centre, [below, self.end.filter(|_| piece + 1 == self.count as i32).map_or(above, |end| end - centre)])
    }

    /// The values of v that it takes.
    pub fn interval(&self) -> [f64; 2] {
        let ((first, [below, _]), (last, [_, above])) = (self.piece(0), self.piece(self.count as i32 - 1));
        [first + 0.99 * below, self.end.unwrap_or(last + 0.99 * above)]
    }

    /// Whether v less the centre is always exact.
    pub fn is_exact(&self) -> bool {
        self.shift <= 0.0
    }
}

/// Tables that start at one place, and differ in their lengths.
pub struct Family {
    target: Target,
    table: Table,
    /// The roots and the poles that it may come to, each with its v.
    factors: Vec<(f64, Anchor)>,
}

/// All that are worth trying, those that start nearest to 0 first.
pub fn families(bench: &Workbench, study: &Study, anchors: &[Anchor]) -> Vec<Family> {
    let mut anchors = Vec::from_iter(anchors);
    anchors.sort_by(|a, b| a.mark.x.abs().total_cmp(&b.mark.x.abs()));
    anchors.into_iter().flat_map(|anchor| from_anchor(bench, study, anchor)).collect()
}

fn from_anchor(bench: &Workbench, study: &Study, anchor: &Anchor) -> Vec<Family> {
    let (x, name, scale) = (bench.x(), Term::variable(&bench.names().fresh("v")), anchor.scale());
    let family = |target: &Target, shift, first, bits, factors: &[(f64, Anchor)]| Family {
        target: target.clone(),
        table: Table { shift, first, bits, count: 0, end: None },
        factors: factors.into(),
    };
    // Toward an infinity, the pieces grow with the distance from 0.
    let (side, origin) = if anchor.is_infinite() {
        (-anchor.side, 0.0)
    } else {
        (anchor.side, (anchor.mark.x / scale * 1024.0).round() / 1024.0 * scale)
    };
    let (sign, layout) = (Term::from(side), Layout::Single { interval: [0.0; 2], distance: x });
    let direct = Target {
        variable: sign * x,
        name,
        argument: sign * name,
        quotient: anchor.branch,
        factor: 1.into(),
        branch: anchor.branch,
        places: Vec::new(),
        layout,
    };
    let is_factor = |it: &&Anchor| {
        it.is_meromorphic() && it.half_powers != Some(0) && !it.is_infinite() && it.branch == anchor.branch
    };
    let mut factors = Vec::from_iter(study.anchors.iter().filter(is_factor).map(|it| (side * it.mark.x, *it)));
    factors.dedup_by(|a, b| a.0 == b.0);

    let mut all = Vec::new();
    if anchor.is_infinite() {
        all.extend([(0.5, 2), (4.0, 2), (4.0, 3)].map(|(first, bits)| family(&direct, 0.0, first, bits, &factors)));
    } else if anchor.is_meromorphic() {
        let shapes = [(1.0, 2), (4.0, 3), (0.25, 2), (8.0, 5), (0.25, 4)];
        all.extend(shapes.map(|(first, bits)| family(&direct, first - side * origin, first, bits, &factors)));
    } else {
        let shapes = [(-9, 2), (-5, 2), (-7, 3)].map(|(depth, bits)| (scale * pow2(depth), bits));
        all.extend(
            shapes
                .iter()
                .filter(|it| origin == anchor.mark.x || it.0 > scale / 256.0)
                .map(|&(first, bits)| family(&direct, -side * origin, first, bits, &factors)),
        );
    }
    if anchor.half_powers.is_some() && (anchor.is_infinite() || !anchor.is_meromorphic()) {
        let distance = anchor.computed_distance(x);
        let (variable, argument) = match anchor.is_infinite() {
            true => ((sign * x).through("ln"), sign * name.through("exp")),
            false => (-distance.through("ln"), anchor.argument((-name).through("exp"), anchor.mark.place)),
        };
        let places = Vec::from_iter(Some(anchor.mark.place).filter(|_| !anchor.is_infinite()));
        let logarithmic = Target {
            variable,
            argument,
            quotient: anchor.quotient(x),
            factor: anchor.factor(distance),
            places,
            ..direct
        };
        all.extend([(4.0, 2), (2.0, 2), (4.0, 3)].map(|(first, bits)| family(&logarithmic, 0.0, first, bits, &[])));
    }
    all
}

impl Family {
    /// The tables that reach into these samples, for each bound.
    pub fn toward(&self, bench: &Workbench, study: &mut Study, wanted: &[usize], bounds: &[f64]) -> Vec<Approximation> {
        let (x, mut target) = (bench.x(), self.target.clone());
        let [start, end] = Table { count: MOST_PIECES, ..self.table }.interval();
        let values = wanted.iter().map(|&at| study.samples[at].known.point.double(target.variable));
        let values = Vec::from_iter(values.filter(|it| (start..=end).contains(it)));
        let Some(last) = values.iter().copied().reduce(f64::max) else { return Vec::new() };
        let needed = (1..=MOST_PIECES)
            .find(|&count| Table { count, ..self.table }.interval()[1] >= last)
            .unwrap_or(MOST_PIECES)
            .max(2);

        let margin = self.table.first / f64::from(1 << self.table.bits);
        let mut factors = Vec::from_iter(
            self.factors.iter().filter(|it| it.0 > start - margin && it.0 < last + (last + self.table.shift) / 4.0),
        );
        factors.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, anchor) in factors.into_iter().take(MOST_FACTORS) {
            let anchor = Anchor { side: 1.0, branch: target.quotient, ..*anchor };
            (target.quotient, target.factor) =
                (anchor.quotient(x), target.factor * anchor.factor(anchor.computed_distance(x)));
            target.places.push(anchor.mark.place);
        }

        let (function, loosest) = (target.function(x), bounds.iter().copied().fold(0.0, f64::max));
        let row = |table: Table, piece: usize| {
            let (centre, interval) = table.piece(piece as i32);
            let series = Series::new(&function, centre, interval, greatest_degree(bench.format))?;
            degree_of(&series, bench.format, loosest).map(|_| (centre, series))
        };
        let designs = |table: Table, rows: &[(f64, Series)]| {
            let target = Target { layout: Layout::Table(table), ..target.clone() };
            Vec::from_iter(bounds.iter().flat_map(|&ulps| target.approximations(bench, rows, ulps)))
        };
        let mut rows = Vec::from_iter((0..needed).map_while(|piece| row(self.table, piece)));
        // The last pieces may be near a singularity, and need a higher degree.
        let counts =
            BTreeSet::from([8, 16, 32, rows.len().saturating_sub(2), rows.len().saturating_sub(1), rows.len()]);
        let tables = counts
            .range(2..=rows.len().max(2))
            .filter(|&&count| count <= rows.len())
            .map(|&count| Table { count, ..self.table });
        let useful = tables.filter(|table| values.iter().any(|&it| it <= table.interval()[1]));
        let mut all = Vec::from_iter(useful.flat_map(|table| designs(table, &rows[..table.count])));

        if rows.len() + 1 == needed && needed > 2 {
            let count = if self.table.piece(rows.len() as i32).0 <= last { needed } else { needed - 1 };
            let unit = margin / 1024.0;
            let table = Table { count, end: Some(((last / unit).floor() + 1.0) * unit), ..self.table };
            rows.truncate(count - 1);
            rows.extend(row(table, count - 1));
            all.extend(if rows.len() == count { designs(table, &rows) } else { Vec::new() });
        }
        all
    }
}
