//! Says what a search has found: the regions with their evidence, the designs that lost, or where the function defeats it.

use super::Part;
use super::arithmetic::Arithmetic;
use super::design::{Design, Method, Progress};
use super::file::comment;
use super::formula::Origin;
use super::header::Section;
use super::plan::{Plan, Region};
use super::polynomial::Layout;
use super::search::Search;
use super::task::Goal;
use anyhow::Result;
use indexmap::IndexMap;
use lanesmith::float::pow2;
use lanesmith::types::Scalar;
use lanesmith_verify::report::{table, ulps};

/// A longer description of a design is cut in a table.
const LONGEST: usize = 84;

pub fn cut(text: String) -> String {
    let (what, arithmetic) =
        text.rsplit_once(", in ").map_or((text.as_str(), String::new()), |it| (it.0, format!(", in {}", it.1)));
    match what.char_indices().nth(LONGEST.saturating_sub(arithmetic.len())) {
        Some((end, _)) => format!("{}…{arithmetic}", &what[..end]),
        None => text.clone(),
    }
}

pub fn error_text(error: f64) -> String {
    if error < 1e300 { ulps(error) } else { "inf".into() }
}

impl Search {
    /// The plan for each goal, as code and as a report.
    pub(super) fn part(&mut self, goals: &[Goal]) -> Result<Part> {
        let (format, label, mut facts) = (self.bench.format, self.bench.label(), self.study.facts.clone());
        let mut part = Part { report: format!("{label}\n{}", comment(" ", &facts.join(" "))), ..Default::default() };
        for &Goal { tier, bound, ref name } in goals {
            let plan = self.plan(bound)?;
            if plan.gaps().next().is_some() {
                part.report += &format!("\n{}\n\n", self.defeat(&plan, bound));
                part.is_defeated = true;
                continue;
            }
            part.report +=
                &format!("\n{label}, {tier}, within {bound} ULP, at an expected cost of {:.0}:\n", plan.cost);
            part.report += &format!("{}\n\n{}\n", self.regions_table(&plan, bound), self.plot(&plan, bound));
            let regions = plan.regions.iter().map(|it| [self.extent(&it.cells), self.evidence(it, bound)]).collect();
            part.sections.push(Section { format, tier, bound, facts: std::mem::take(&mut facts), regions });
            part.helpers.push(self.helpers(&plan, bound, name));
            part.names.push(name.clone());
            part.report.extend(self.others_table(&plan, bound)?.map(|it| it + "\n\n"));
        }
        Ok(Part { fits: self.bench.fits(), ..part })
    }

    /// What is known of the error in a region.
    pub fn evidence(&mut self, region: &Region, bound: f64) -> String {
        let (at, samples) = (region.design.expect("the plan has no gap"), self.study.samples_of(&region.cells));
        let (samples, tested) = (&mut self.study.samples[samples], self.tested[&(at, region.cells.clone())]);
        match &self.designs[at].method {
            _ if samples.iter().all(|it| it.expected.bits.is_none()) => "outside the domain".into(),
            Method::Polynomial(it)
                if let Some(proved) =
                    it.proved_error(&self.bench, samples).filter(|it| (tested..=bound).contains(it)) =>
            {
                format!("proved within {:.3} ULP", (proved * 1000.0).ceil() / 1000.0)
            }
            Method::Polynomial(it) if it.has_proof => {
                format!("polynomials proved within 2^{}, roundings tested: {} ULP", it.bound, ulps(tested))
            }
            Method::Constant(_) => "tested: correctly rounded".into(),
            _ => format!("tested: {} ULP", ulps(tested)),
        }
    }

    pub fn regions_table(&mut self, plan: &Plan, bound: f64) -> String {
        let row = |region: &Region| {
            let (evidence, design) =
                (self.evidence(region, bound), &self.designs[region.design.expect("the plan has no gap")]);
            let cost = format!("{:.0}{}", design.cost, if plan.is_usual(region) { "" } else { ", rare" });
            [self.extent(&region.cells), cut(design.method.describe(&self.bench)), cost, evidence]
        };
        table(["region", "design", "cost", "error"], Vec::from_iter(plan.regions.iter().map(row)))
    }

    /// Runs the best design of each other kind where most arguments lie.
    pub fn others_table(&mut self, plan: &Plan, bound: f64) -> Result<Option<String>> {
        let greatest = self.study.cells.iter().map(|it| it.weight).fold(0.0, f64::max);
        let usual =
            Vec::from_iter((0..self.study.cells.len()).filter(|&at| self.study.cells[at].weight >= greatest / 100.0));
        let (cells, widest) =
            (usual[0]..usual[usual.len() - 1] + 1, plan.main.map(|it| self.designs[it].method.arithmetic()));
        let widest = widest.max(Some(if self.bench.format == Scalar::F64 {
            Arithmetic::DoubleDouble
        } else {
            Arithmetic::Doubles
        }));

        let mut best = IndexMap::<(u8, Arithmetic), (usize, f64, f64)>::new();
        for (at, design) in self.designs.iter().enumerate().filter(|it| Some(it.0) != plan.main) {
            let kind = match &design.method {
                method if Some(method.arithmetic()) > widest => continue,
                Method::Formula(it) if !design.is_trivial() => u8::from(it.origin == Origin::Rewritten),
                Method::Polynomial(it) if matches!(it.target.layout, Layout::Single { .. }) => {
                    2 + u8::from(it.denominator.is_some())
                }
                _ => continue,
            };
            let served = |limit: f64| {
                self.study.cells[cells.clone()]
                    .iter()
                    .filter(|it| design.worst(it) <= limit)
                    .map(|it| it.weight)
                    .sum::<f64>()
                    / self.study.weight(cells.clone())
            };
            let (own, key) = (
                (at, served(bound), served(1e3) + 10.0 * served(bound) - design.cost / 1e3),
                (kind, design.method.arithmetic()),
            );
            best.entry(key).and_modify(|it| *it = if own.2 > it.2 { own } else { *it }).or_insert(own);
        }
        best.sort_keys();
        let (mut rows, samples) = (Vec::new(), self.study.samples_of(&cells));
        let count = self.designs.len();
        for (mut at, share, _) in best.into_values().filter(|it| it.2 > 0.0) {
            if let Design { method: Method::Polynomial(it), progress: Progress::Proposed | Progress::Priced, .. } =
                &self.designs[at]
            {
                // It is only shown, so a copy will do, which needs no proof.
                let method = it.without_proof().into();
                self.designs.push(Design { method, ..self.designs[at].clone() });
                at = self.designs.len() - 1;
            }
            if !self.prepare(at) {
                continue;
            }
            let design = &mut self.designs[at];
            design.run(&mut self.bench, &self.study, samples.clone())?;
            // Outside its range, or where an underflow loses the sign, a design is not meant to run.
            let least = pow2(self.bench.format.min_exponent() + 1);
            let counts = |at: &usize| {
                design.bounds[*at].is_finite() && self.bench.rounded(&self.study.samples[*at].expected).abs() >= least
            };
            let error = samples.clone().filter(counts).filter_map(|at| design.errors[at]).fold(0.0, f64::max);
            rows.push([
                cut(design.method.describe(&self.bench)),
                format!("{:.0}", design.cost),
                error_text(error),
                format!("{:.0}%", 100.0 * share + 0.0),
            ]);
        }
        self.designs.truncate(count);
        let header = format!("also tried for {}", self.extent(&cells));
        Ok((!rows.is_empty()).then(|| table([&header, "cost", "worst ULP", "sure to pass"], rows)))
    }

    /// For a plan with gaps: where they are, and the least bound that all cells allow.
    pub fn defeat(&self, plan: &Plan, bound: f64) -> String {
        let (mut rows, mut reachable) = (Vec::new(), 0f64);
        for gap in plan.gaps() {
            let best = |cell| self.designs.iter().map(|it| (it.worst(cell), it)).min_by(|a, b| a.0.total_cmp(&b.0));
            let worst = self.study.cells[gap.cells.clone()].iter().filter_map(best).max_by(|a, b| a.0.total_cmp(&b.0));
            let (error, design) = worst
                .filter(|it| it.0 < 1e15)
                .map_or((f64::INFINITY, "none".into()), |it| (it.0, cut(it.1.method.describe(&self.bench))));
            reachable = reachable.max(error);
            rows.push([self.extent(&gap.cells), error_text(error), design]);
        }
        let count = rows.len();
        let gaps = table(["where", "least bound in ULP", "design"], rows.into_iter().take(12));
        let more = if count > 12 { format!("\nand in {} more places", count - 12) } else { String::new() };
        let widest = plan
            .regions
            .split(|it| it.design.is_none())
            .filter(|it| !it.is_empty())
            .map(|it| it[0].cells.start..it[it.len() - 1].cells.end);
        let widest = widest.max_by(|a, b| self.study.weight(a.clone()).total_cmp(&self.study.weight(b.clone())));
        let folded = if self.study.symmetry.is_some() { ", and its mirror image" } else { "" };
        let narrower = widest.map_or(String::new(), |it| {
            format!("\n{bound} ULP can be had with a `domain` of {}{folded}.", self.extent(&it))
        });
        let looser = match reachable {
            f64::INFINITY => "No bound in ULP can be had there. An `absolute` one may do.".into(),
            _ => format!("`ulp = {}` can be had everywhere.", reachable.ceil()),
        };
        format!("No design is sure to stay within {bound} ULP here:\n{gaps}{more}\n{looser}{narrower}")
    }
}
