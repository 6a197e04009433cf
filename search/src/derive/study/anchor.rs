//! How the function behaves on one side of a mark, or toward an infinity.

use super::marks::Mark;
use crate::derive::term::algebra::Product;
use crate::derive::term::{Node, Point, Term, accurate, interned, log2};
use crate::derive::workbench::Workbench;
use lanesmith::float::pow2;
use lanesmith::syntax::BinaryOp;
use rug::Float;
use rug::float::Constant;

const BITS: u32 = 200;
/// A greater power is taken for an exponential.
const GREATEST_POWER: f64 = 32.0;

/// With d for the distance from the mark, or for what tends to 0 toward an infinity, the function is d^power · g(d).
#[derive(Clone, Copy)]
pub struct Anchor {
    pub mark: Mark,
    /// 1 if the function is looked at above the mark, and -1 if below.
    pub side: f64,
    /// The formula there, without its choices.
    pub branch: Term,
    /// Twice the power, if g varies no faster than a logarithm.
    pub half_powers: Option<i32>,
    /// If g has a limit, twice the power of d by which it differs from that, where that is whole.
    pub half_order: Option<i32>,
    /// g at a tiny distance.
    pub limit: f64,
    pub approach: Approach,
}

/// What d is toward an infinity.
#[derive(Clone, Copy, PartialEq)]
pub enum Approach {
    /// 1 / (|x| + offset)
    Reciprocal { offset: f64 },
    /// exp(-|x|)
    Exponential,
}

impl Approach {
    pub const USUAL: Self = Self::Reciprocal { offset: 0.0 };
}

impl Anchor {
    pub fn new(bench: &Workbench, mark: Mark, side: f64, approach: Approach) -> Self {
        let mut anchor = Self {
            mark,
            side,
            branch: bench.reference,
            half_powers: None,
            half_order: None,
            limit: f64::NAN,
            approach,
        };
        let mut point = Point::default();
        point.set(bench.x(), anchor.at_depth(64));
        anchor.branch = point.branch(bench.reference);

        let function = accurate(anchor.branch, interned(&bench.x().to_string()), BITS);
        let depths = [20, 22, 64, 128];
        let values = depths.map(|depth| function(&anchor.at_depth(depth)));
        let twice_the_power = (log2(&values[2]) - log2(&values[3])) / 32.0;
        let half_powers = twice_the_power.round();
        if (twice_the_power - half_powers).abs() < 0.2 && half_powers.abs() <= 2.0 * GREATEST_POWER {
            let g = |at: usize| Float::with_val(BITS, &values[at]) << (half_powers as i32 * depths[at] / 2);
            let twice_the_order = log2(&(g(0) - g(3))) - log2(&(g(1) - g(3)));
            let has_limit = (twice_the_power - half_powers).abs() < 1e-6
                && (twice_the_order - twice_the_order.round()).abs() < 0.02;
            anchor.half_order = Some(twice_the_order.round() as i32).filter(|&it| has_limit && it > 0);
            (anchor.half_powers, anchor.limit) =
                (Some(half_powers as i32), g(3).to_f64() / anchor.scale().powf(half_powers / 2.0));
        }
        anchor
    }

    /// At a short number near the middle of a bounded domain.
    pub fn in_the_middle(bench: &Workbench, [low, high]: [f64; 2]) -> Option<Self> {
        let unit = (high - low).log2().floor().exp2() / 16.0;
        let x = (low.midpoint(high) / unit).round() * unit;
        (x.is_normal() && high - low < 1e6).then(|| Self::new(bench, Mark::at(x), 1.0, Approach::USUAL))
    }

    /// At a short number between 0 and this one, and facing it.
    pub fn inside_of(bench: &Workbench, x: f64) -> Self {
        let unit = x.abs().log2().floor().exp2() / 16.0;
        Self::new(bench, Mark::at((x / unit).trunc() * unit), x.signum(), Approach::USUAL)
    }

    pub fn is_infinite(&self) -> bool {
        self.mark.x.is_infinite()
    }

    /// The power of two at or below the size of the mark, or 1.
    pub fn scale(&self) -> f64 {
        if self.mark.x.is_normal() { pow2(self.mark.x.abs().log2().floor() as i32) } else { 1.0 }
    }

    /// The x whose d is 2^-depth of the scale.
    pub fn at_depth(&self, depth: i32) -> Float {
        match Float::with_val(300, self.side * self.scale()) {
            unit if self.approach == Approach::Exponential => -unit * depth * Float::with_val(300, Constant::Log2),
            unit if self.is_infinite() => -unit << depth,
            unit => (unit >> depth) + Point::default().value(self.mark.place),
        }
    }

    /// Whether the function has a Laurent series here.
    pub fn is_meromorphic(&self) -> bool {
        self.half_powers.is_some_and(|it| it % 2 == 0) && self.half_order.is_some_and(|it| it % 2 == 0)
    }

    /// Whether one series serves this side and the other.
    pub fn continues(&self, other: &Self) -> bool {
        let sign = if self.half_powers.is_some_and(|it| it % 4 == 0) { 1.0 } else { -1.0 };
        self.is_meromorphic()
            && other.is_meromorphic()
            && (self.branch, self.half_powers) == (other.branch, other.half_powers)
            && (sign * self.limit / other.limit - 1.0).abs() < 1e-9
    }

    /// d as a formula of x, with this term for the place of the mark.
    pub fn distance(&self, x: Term, place: Term) -> Term {
        let inward = Term::from(self.side) * x;
        match self.approach {
            Approach::Exponential => inward.through("exp"),
            Approach::Reciprocal { offset } if self.is_infinite() => Term::from(1) / (Term::from(offset) - inward),
            _ if self.side > 0.0 => x - place,
            _ => place - x,
        }
    }

    /// d as code should compute it. The first difference is exact near the mark.
    pub fn computed_distance(&self, x: Term) -> Term {
        match self.distance(x, self.mark.x.into()) {
            near if self.is_infinite() || self.mark.place == self.mark.x.into() => near,
            near => near - Term::from(self.side) * (self.mark.place - self.mark.x.into()),
        }
    }

    /// x as a formula of d.
    pub fn argument(&self, distance: Term, place: Term) -> Term {
        match self.approach {
            Approach::Exponential => Term::from(self.side) * distance.through("ln"),
            Approach::Reciprocal { offset } if self.is_infinite() => {
                Term::from(-self.side) / distance + Term::from(self.side * offset)
            }
            _ => place + Term::from(self.side) * distance,
        }
    }

    /// The greatest d on the way to this x.
    pub fn reach(&self, x: f64) -> f64 {
        match self.approach {
            Approach::Exponential => (self.side * x).exp(),
            Approach::Reciprocal { offset } if self.is_infinite() => 1.0 / (offset + (-self.side * x).max(0.0)),
            _ => (x - self.mark.x).abs(),
        }
    }

    pub fn offset(&self) -> f64 {
        if let Approach::Reciprocal { offset } = self.approach { offset } else { 0.0 }
    }

    /// g as a formula of x.
    pub fn quotient(&self, x: Term) -> Term {
        let factor = self.factor(self.distance(x, self.mark.place));
        if let Node::Binary(BinaryOp::Div, above, below) = *factor.node() {
            self.branch * below / above
        } else {
            self.branch / factor
        }
    }

    /// d^power.
    pub fn factor(&self, distance: Term) -> Term {
        let halves = self.half_powers.unwrap_or(0);
        Product::of(distance.power(halves.div_euclid(2))).term() * distance.through("sqrt").power(halves.rem_euclid(2))
    }
}
