//! Plots the errors of a plan in characters.

use super::plan::Plan;
use super::search::Search;
use super::study::facts::short;

const COLUMNS: usize = 90;
const ROWS: usize = 4;
/// Each column that has a label starts with a tick.
const BETWEEN_LABELS: usize = 15;
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

impl Search {
    /// The greatest error that was met, along the samples that have a value. They are densest where most happens.
    pub fn plot(&self, plan: &Plan, bound: f64) -> String {
        let of_region =
            |cells, design: usize| self.study.samples_of(cells).map(move |at| (at, self.designs[design].errors[at]));
        let all = plan.regions.iter().filter_map(|it| Some(of_region(&it.cells, it.design?))).flatten();
        let points = Vec::from_iter(all.filter(|it| !self.bench.rounded(&self.study.samples[it.0].expected).is_nan()));
        let columns = Vec::from_iter(points.chunks(points.len().div_ceil(COLUMNS).max(1)));
        let height = |column: &[(usize, Option<f64>)]| {
            let worst = column.iter().filter_map(|it| it.1).fold(0.0, f64::max);
            (worst / bound * (8 * ROWS) as f64).round() as usize
        };
        let row = |from_below: usize| {
            let label = if from_below % 2 == 1 {
                format!("{} ULP", short(bound * (from_below + 1) as f64 / ROWS as f64))
            } else {
                String::new()
            };
            let bars =
                String::from_iter(columns.iter().map(|it| BARS[height(it).saturating_sub(8 * from_below).min(8)]));
            format!("{label:>9} │{bars}").trim_end().to_owned() + "\n"
        };
        let label = |column: &&[(usize, _)]| {
            let x = self.study.samples[column[0].0].x;
            format!("{:BETWEEN_LABELS$}", format!("╵{}", short(format!("{x:.1e}").parse().unwrap_or(x))))
        };
        let axis = String::from_iter(columns.iter().step_by(BETWEEN_LABELS).map(label));
        format!(
            "{}{:>9}  {}\n",
            String::from_iter((0..ROWS).rev().map(row)),
            self.bench.x().to_string(),
            axis.trim_end()
        )
    }
}
