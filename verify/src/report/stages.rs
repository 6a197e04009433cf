//! The measured errors of the stages of correctly rounded builtins, and their table.

use super::{table, ulps};
use rug::Float;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageErrors {
    /// As a part of the bound that the estimate claims at that input.
    pub estimate: Greatest,
    /// Relative to the exact value.
    pub accurate: Greatest,
    /// Random inputs of everyday size, and how many of them took the cold path to the accurate stage.
    pub ordinary: usize,
    pub cold: usize,
}

/// The greatest error at so many inputs, and the input that has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Greatest {
    pub inputs: usize,
    pub error: f64,
    pub at: String,
}

/// `2^-67.3`.
pub(crate) fn power_of_two(size: &Float) -> String {
    if size.is_zero() { "0".into() } else { format!("2^{:.1}", Float::with_val(53, size).log2().to_f64()) }
}

impl Greatest {
    fn merge(&mut self, other: Self, count: fn(usize, usize) -> usize) {
        let inputs = count(self.inputs, other.inputs);
        if other.error > self.error {
            *self = other;
        }
        self.inputs = inputs;
    }

    fn cells(&self, show: impl Fn(f64) -> String) -> [String; 3] {
        match self.inputs {
            0 => ["not measured".into(), String::new(), String::new()],
            inputs => [show(self.error), self.at.clone(), inputs.to_string()],
        }
    }
}

impl StageErrors {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds those at other inputs.
    pub(crate) fn merge(&mut self, other: Self) {
        self.estimate.merge(other.estimate, |a, b| a + b);
        self.accurate.merge(other.accurate, |a, b| a + b);
        (self.ordinary, self.cold) = (self.ordinary + other.ordinary, self.cold + other.cold);
    }

    /// Of several back ends, which had the same inputs.
    pub fn worst<'s>(all: impl IntoIterator<Item = &'s Self>) -> Self {
        let mut worst = Self::default();
        for other in all {
            worst.estimate.merge(other.estimate.clone(), usize::max);
            worst.accurate.merge(other.accurate.clone(), usize::max);
            (worst.ordinary, worst.cold) = (worst.ordinary.max(other.ordinary), worst.cold.max(other.cold));
        }
        worst
    }
}

/// A row for each builtin that has stages. `None` if there is no such builtin.
pub(super) fn stages_table(builtins: impl IntoIterator<Item = (String, StageErrors)>) -> Option<String> {
    let row = |(builtin, it): (String, StageErrors)| {
        let [ratio, estimate_at, estimates] =
            it.estimate.cells(|ratio| if ratio < 0.01 { format!("{ratio:.1e}") } else { ulps(ratio) });
        let [error, accurate_at, accurates] = it.accurate.cells(|error| power_of_two(&Float::with_val(53, error)));
        let cold = if it.ordinary == 0 { String::new() } else { format!("{} of {}", it.cold, it.ordinary) };
        [builtin, ratio, estimate_at, estimates, error, accurate_at, accurates, cold]
    };
    let rows = Vec::from_iter(builtins.into_iter().filter(|it| !it.1.is_empty()).map(row));
    let header = ["stages (interpreted)", "estimate/bound", "at", "inputs", "accurate", "at", "inputs", "cold path"];
    (!rows.is_empty()).then(|| table(header, rows))
}
