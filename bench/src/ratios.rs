//! A table of ratios, with a row for each function and a column for each kind of code.

use comfy_table::{CellAlignment, Table, presets};
use std::fmt;

pub struct Ratios {
    pub title: String,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    pub goal: Option<Goal>,
    /// For each function that has a peer.
    pub cells: Vec<(String, f64)>,
}

/// The functions that most programs call.
pub const COMMON: [&str; 7] = ["exp", "log", "sin", "cos", "pow", "tanh", "erf"];

/// The least that each figure of a column should be.
#[derive(Clone, Copy)]
pub struct Goal {
    /// The geometric mean.
    pub mean: f64,
    pub median: f64,
    /// Each of [`COMMON`].
    pub common: f64,
    /// Any function.
    pub worst: f64,
}

impl Goal {
    pub const NONE: Self = Self { mean: 0.0, median: 0.0, common: 0.0, worst: 0.0 };

    pub const fn of_mean(mean: f64) -> Self {
        Self { mean, ..Self::NONE }
    }

    pub const fn of_median(median: f64, common: f64, worst: f64) -> Self {
        Self { median, common, worst, ..Self::NONE }
    }

    fn of_function(self, name: &str) -> f64 {
        if COMMON.contains(&name) { self.common.max(self.worst) } else { self.worst }
    }
}

impl Ratios {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), columns: Vec::new() }
    }

    pub fn add(&mut self, function: &str, column: &str, goal: Option<Goal>, ratio: f64) {
        let at = self.columns.iter().position(|it| it.name == column).unwrap_or_else(|| {
            self.columns.push(Column { name: column.into(), goal, cells: Vec::new() });
            self.columns.len() - 1
        });
        self.columns[at].cells.push((function.into(), ratio));
    }

    pub fn functions(&self) -> Vec<&str> {
        let mut longest_first = Vec::from_iter(&self.columns);
        longest_first.sort_by_key(|it| std::cmp::Reverse(it.cells.len()));
        let mut names = Vec::new();
        for (name, _) in longest_first.into_iter().flat_map(|it| &it.cells) {
            names.extend(Some(name.as_str()).filter(|it| !names.contains(it)));
        }
        names
    }
}

impl Column {
    pub fn of(&self, function: &str) -> Option<f64> {
        self.cells.iter().find(|it| it.0 == function).map(|it| it.1)
    }

    pub fn mean(&self) -> f64 {
        (self.cells.iter().map(|it| it.1.ln()).sum::<f64>() / self.cells.len() as f64).exp()
    }

    pub fn median(&self) -> f64 {
        let mut sorted = Vec::from_iter(self.cells.iter().map(|it| it.1));
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
    }

    fn worst(&self) -> f64 {
        self.cells.iter().map(|it| it.1).fold(f64::INFINITY, f64::min)
    }
}

/// Rounded down, so that a miss never reads as its goal.
pub fn figure(ratio: f64) -> String {
    format!("{:.2}", (ratio * 100.0).floor() / 100.0)
}

/// Markdown, in which a figure that misses its goal is bold.
impl fmt::Display for Ratios {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let show = |ratio: f64, least: Option<f64>| match least {
            Some(least) if ratio < least => format!("**{}**", figure(ratio)),
            _ => figure(ratio),
        };
        let row = |name: &str, cell: &dyn Fn(&Column) -> String| {
            Vec::from_iter([name.to_owned()].into_iter().chain(self.columns.iter().map(cell)))
        };
        let mut table = Table::new();
        table.load_style(presets::ASCII_MARKDOWN).set_header(row("", &|it| it.name.clone()));
        for name in self.functions() {
            table.add_row(row(name, &|it| {
                it.of(name).map_or("-".into(), |ratio| show(ratio, it.goal.map(|it| it.of_function(name))))
            }));
        }
        table.add_row(row("median", &|it| show(it.median(), it.goal.map(|it| it.median))));
        table.add_row(row("mean", &|it| show(it.mean(), it.goal.map(|it| it.mean))));
        table.add_row(row("worst", &|it| show(it.worst(), it.goal.map(|it| it.worst))));
        table.column_iter_mut().skip(1).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
        write!(out, "{}\n\n{table}", self.title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_is_marked_and_never_rounded_up_to_its_goal() {
        let (mut table, goal) = (Ratios::new("t"), Some(Goal::of_median(1.3, 1.1, 0.85)));
        for (function, ratio) in [("tan", 4.0), ("exp", 1.05), ("cbrt", 1.05), ("asin", 0.849)] {
            table.add(function, "a", goal, ratio);
        }
        table.add("exp", "b", None, 0.5);
        let rows: Vec<String> = table.to_string().lines().skip(4).map(|it| it.replace(' ', "")).collect();
        assert_eq!(rows[..4], ["|tan|4.00|-|", "|exp|**1.05**|0.50|", "|cbrt|1.05|-|", "|asin|**0.84**|-|"]);
        assert_eq!(rows[4..], ["|median|**1.05**|0.50|", "|mean|1.39|0.50|", "|worst|**0.84**|0.50|"]);
    }
}
