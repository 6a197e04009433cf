//! Folds the arguments of a symmetric function onto one side.

use super::Sample;
use crate::derive::workbench::Workbench;
use anyhow::Result;
use lanesmith_verify::judge::Expected;

#[derive(Clone, Copy, PartialEq)]
pub enum Symmetry {
    Even,
    /// It says whether -0 gives the negative of what 0 gives.
    Odd {
        at_zero_too: bool,
    },
    /// f(1 - x) = ±f(x), and there are no values below 0, as for a function of a probability.
    Complement {
        is_odd: bool,
    },
}

impl Symmetry {
    pub fn find(bench: &Workbench, samples: &[Sample]) -> Result<Option<Self>> {
        let mirrors = |a: &Expected, b: &Expected, sign: f64| {
            let (y, mirrored) = (bench.rounded(a), sign * bench.rounded(b));
            let is_alike =
                y.to_bits() == mirrored.to_bits() || y == mirrored && (a.other.is_some() || b.other.is_some());
            a.bits.is_some() == b.bits.is_some()
                && (y.is_nan() && mirrored.is_nan() || is_alike && (a.offset - sign * b.offset).abs() < 1e-3)
        };
        let at = |x: f64| samples.binary_search_by(|it| it.x.total_cmp(&x)).ok().map(|at| &samples[at].expected);
        let opposite = |sample: &Sample| at(-sample.x).map_or_else(|| bench.expected(&[-sample.x]), |&it| Ok(it));
        let holds = |sign| {
            let mut others = samples.iter().filter(|it| it.x != 0.0);
            others.try_fold(true, |all, it| Ok::<_, anyhow::Error>(all && mirrors(&it.expected, &opposite(it)?, sign)))
        };
        let at_zero = |sign| at(0.0).zip(at(-0.0)).is_some_and(|(a, b)| mirrors(a, b, sign));
        if at_zero(1.0) && holds(1.0)? {
            return Ok(Some(Self::Even));
        } else if (at_zero(-1.0) || at_zero(1.0)) && holds(-1.0)? {
            return Ok(Some(Self::Odd { at_zero_too: at_zero(-1.0) }));
        }

        let has_value = |it: &&Sample| !bench.rounded(&it.expected).is_nan();
        let upper = Vec::from_iter(samples.iter().filter(|it| it.x > 0.5 && it.x < 1.0));
        let is_of_probabilities = samples.iter().filter(has_value).all(|it| (0.0..=1.0).contains(&it.x));
        if !is_of_probabilities || !upper.iter().any(has_value) {
            return Ok(None);
        }
        let lower = bench.all_expected(&Vec::from_iter(upper.iter().map(|it| 1.0 - it.x)))?;
        let holds = |sign| {
            at(1.0).zip(at(0.0)).is_some_and(|(a, b)| mirrors(a, b, sign))
                && upper.iter().zip(&lower).all(|(a, b)| mirrors(&a.expected, b, sign))
        };
        Ok([false, true]
            .into_iter()
            .find(|&is_odd| holds(if is_odd { -1.0 } else { 1.0 }))
            .map(|is_odd| Self::Complement { is_odd }))
    }

    /// Whether x is on the side that the code computes.
    pub fn keeps(self, x: f64) -> bool {
        if let Self::Complement { .. } = self { x <= 0.5 } else { x.is_sign_positive() }
    }

    pub fn fold(self, x: f64) -> f64 {
        if let Self::Complement { .. } = self { x.min(1.0 - x) } else { x.abs() }
    }

    /// The code of the argument on that side.
    pub fn folded(self, x: &str) -> String {
        if let Self::Complement { .. } = self {
            format!("if {x} > 0.5 {{ 1.0 - {x} }} else {{ {x} }}")
        } else {
            format!("fabs({x})")
        }
    }

    /// The code of the result at x, from the result y on that side. `None` if they are the same.
    pub fn unfolded(self, x: &str, y: &str) -> Option<String> {
        match self {
            Self::Even | Self::Complement { is_odd: false } => None,
            Self::Odd { at_zero_too: true } => Some(format!("times_sign_of({y}, {x})")),
            Self::Odd { at_zero_too: false } => Some(format!("if {x} < 0.0 {{ -{y} }} else {{ {y} }}")),
            Self::Complement { is_odd: true } => Some(format!("if {x} > 0.5 {{ -{y} }} else {{ {y} }}")),
        }
    }

    pub fn describe(self, x: &str) -> String {
        match self {
            Self::Even => "It is even.".into(),
            Self::Odd { .. } => "It is odd.".into(),
            Self::Complement { is_odd } => {
                format!("It is symmetric: f(1 - {x}) = {}f({x}).", if is_odd { "-" } else { "" })
            }
        }
    }
}
