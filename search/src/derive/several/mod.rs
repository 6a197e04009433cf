//! Derives a function of several arguments. It has no regions, but a cascade of stages. Each computes a form of the
//! formula, and tests at run time send the arguments that leave its range, or cancel in it, to the next.

mod cascade;
mod cases;
mod stage;

use super::Part;
use super::arithmetic::{Arithmetic, literal};
use super::file::comment;
use super::formula::Origin;
use super::header::Section;
use super::report::{cut, error_text};
use super::rewrite::contracted;
use super::study::facts;
use super::task::Goal;
use super::term::Term;
use super::workbench::Workbench;
use anyhow::{Result, ensure};
use cascade::Row;
use cases::Case;
use indexmap::IndexMap;
use lanesmith_verify::report::{table, ulps};
use rayon::prelude::*;
use stage::{Stage, Taken};

/// So many designs that lost are shown.
const SHOWN: usize = 6;
/// A case with moderate arguments counts so many times.
const WEIGHT: f64 = 20.0;
/// So many cascades are run at most for a goal.
const TRIALS: usize = 24;

pub struct Several {
    pub bench: Workbench,
    /// After so many that were drawn come those in which the whole has failed.
    drawn: usize,
    cases: Vec<Case>,
    forms: IndexMap<Term, Origin>,
    /// From the cheapest on.
    stages: Vec<Stage>,
    rows: Vec<Row>,
}

/// The greatest error of some code, and the arguments at which it has it.
struct Worst(f64, String);

enum Outcome {
    /// The stages of a cascade, which is installed.
    Found(Vec<usize>, Worst),
    /// The cases that no stage takes.
    Defeated(Vec<usize>),
}

impl Several {
    pub fn new(bench: Workbench) -> Result<Self> {
        let can_be_computed = |&it: &Arithmetic| bench.routines.lower(bench.reference, it).is_some();
        ensure!(
            Arithmetic::all_for(bench.format).iter().any(can_be_computed),
            "the formula of {} has a part that no builtin computes, and `derive` fits polynomials only in one argument",
            bench.label()
        );
        let mut cases =
            cases::draw(&bench).into_par_iter().map(|it| Case::new(&bench, it)).collect::<Result<Vec<_>>>()?;
        cases.retain(|it| it.expected.bits.is_some());
        ensure!(!cases.is_empty(), "no arguments were found in the `domain` of {}", bench.label());
        let forms = cases::forms(&bench, &mut cases);
        Ok(Self { bench, drawn: cases.len(), cases, forms, stages: Vec::new(), rows: Vec::new() })
    }

    /// Adds a case in which the whole has failed.
    pub fn suspect(&mut self, arguments: &[f64]) -> Result<()> {
        self.cases.push(Case::new(&self.bench, arguments.into())?);
        Ok(())
    }

    /// Makes each stage that the cases call for, and judges it on all.
    fn propose(&mut self) {
        let Self { bench, cases, forms, stages, rows, .. } = self;
        let pairs = forms.iter().flat_map(|form| Arithmetic::all_for(bench.format).iter().map(move |&it| (form, it)));
        *stages = pairs.flat_map(|((&term, &origin), it)| Stage::all(bench, term, origin, it, cases)).collect();
        stages.sort_by(|a, b| a.price(bench).total_cmp(&b.price(bench)));
        let row = |it: &Stage| Row {
            price: it.price(bench),
            is_total: it.is_total(),
            is_unbounded: it.formula.arithmetic == Arithmetic::Scaled,
            taken: cases.par_iter_mut().map(|case| it.judge(bench, case)).collect(),
        };
        *rows = stages.iter().map(row).collect();
    }

    fn plan(&self, bound: f64) -> Result<Vec<usize>, Vec<usize>> {
        let weights = Vec::from_iter(self.cases.iter().map(|it| if it.is_moderate() { WEIGHT } else { 1.0 }));
        cascade::plan(&self.rows, &weights, bound)
    }

    fn helpers(&self, chosen: &[usize], name: &str) -> String {
        let name_at = |at: usize| if at == 0 { name.into() } else { format!("{name}_stage_{}", at + 1) };
        let helper = |(at, &it): (usize, &usize)| {
            let (stage, is_first) = (&self.stages[it], at == 0);
            let about = if is_first { "This is" } else { "For what the stage before passes on, this is" };
            comment("///", &format!("{about} {}.", stage.describe(&self.bench)))
                + if is_first { "" } else { "#[cold]\n" }
                + &stage.helper(&self.bench, &name_at(at), &name_at(at + 1))
        };
        Vec::from_iter(chosen.iter().enumerate().map(helper)).join("\n")
    }

    /// Makes a cascade the builtin's code, and gives its error in each case.
    fn run(&mut self, chosen: &[usize]) -> Result<Vec<f64>> {
        let name = format!("{}_trial", self.bench.entry().key.text);
        for request in self.bench.install(&name, &self.helpers(chosen, &name))? {
            self.bench.fit(&request)?;
        }
        let arguments = Vec::from_iter(self.cases.iter().flat_map(|it| it.arguments.iter().copied()));
        self.bench.errors(&arguments, &Vec::from_iter(self.cases.iter().map(|it| it.expected)))
    }

    fn spell(&self, case: usize) -> String {
        Vec::from_iter(self.cases[case].arguments.iter().map(|&it| facts::short(it))).join(", ")
    }

    fn worst(&self, errors: &[f64]) -> Worst {
        let (case, &error) = errors.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).expect("there are cases");
        Worst(error, self.spell(case))
    }

    /// For the best cascade that meets a bound when it runs.
    fn search(&mut self, bound: f64) -> Result<Outcome> {
        let mut failed = Vec::new();
        for _ in 0..TRIALS {
            let chosen = match self.plan(bound) {
                Ok(chosen) => chosen,
                Err(open) => return Ok(Outcome::Defeated(open)),
            };
            let errors = self.run(&chosen)?;
            failed = Vec::from_iter((0..errors.len()).filter(|&it| errors[it] > bound));
            if failed.is_empty() {
                return Ok(Outcome::Found(chosen, self.worst(&errors)));
            }
            for &case in &failed {
                let taker = chosen.iter().find(|&&it| self.rows[it].taken[case].is_some()).expect("the last is total");
                self.rows[*taker].taken[case] = Some(Taken { ulps: errors[case], settles: true });
            }
        }
        Ok(Outcome::Defeated(failed))
    }

    fn line(&self, design: String, Worst(error, at): Worst, verdict: &str) -> Result<[String; 5]> {
        Ok([design, format!("{:.0}", self.bench.cost()?), error_text(error), at, verdict.into()])
    }

    /// The designs of one stage that cost less than this, as they have run.
    fn others(&mut self, price: f64, bound: f64) -> Result<Vec<[String; 5]>> {
        let cheaper = (0..self.rows.len()).filter(|&it| self.rows[it].is_total && self.rows[it].price < price);
        let mut cheaper = Vec::from_iter(cheaper);
        cheaper.dedup_by_key(|&mut it| self.stages[it].formula.arithmetic);
        let line = |at: usize| {
            let errors = self.run(&[at])?;
            let worst = self.worst(&errors);
            let verdict = if worst.0 <= bound { "could exceed the bound" } else { "" };
            self.line(cut(self.stages[at].describe(&self.bench)), worst, verdict)
        };
        cheaper.into_iter().take(SHOWN).map(line).collect()
    }

    fn defeat(&self, bound: f64, open: &[usize]) -> String {
        let least = |case: usize| {
            self.rows.iter().filter_map(|it| it.taken[case]).map(|it| it.ulps).fold(f64::INFINITY, f64::min)
        };
        // Until the latest failure there was a plan, so that is the cause.
        let suspects = if self.cases.len() > self.drawn { &[self.cases.len() - 1] } else { open };
        let hardest = suspects.iter().copied().max_by(|&a, &b| least(a).total_cmp(&least(b))).expect("one is open");
        let Case { arguments, expected, .. } = &self.cases[hardest];
        let (format, rounded) = (self.bench.format, self.bench.rounded(expected).abs());
        let is_at_overflow = rounded >= format.decode(format.max_bits()) && arguments.iter().all(|it| it.is_finite());
        let mut looser = (1..=10).map(|it| bound * f64::from(1 << it));
        let advice = match () {
            () if is_at_overflow => format!(
                "No arithmetic tells whether the result overflows there. This `domain` leaves that out:\n    abs({}) < exp2({})",
                contracted(self.bench.reference),
                format.max_exponent()
            ),
            () if let Some(bound) = looser.find(|&it| self.plan(it).is_ok()) => format!("`ulp = {bound}` can be had."),
            () => "No bound in ULP holds at all arguments. A narrower `domain` or an `absolute` bound may do.".into(),
        };
        let at = Vec::from_iter(arguments.iter().map(|&it| literal(format, it))).join(", ");
        format!("No design is sure to stay within {bound} ULP at ({at}).\n{advice}\n\n")
    }

    /// The cascade for each goal, as code and as a report.
    pub(super) fn part(&mut self, goals: &[Goal]) -> Result<Part> {
        let (mut part, format, label) = (Part::default(), self.bench.format, self.bench.label());
        self.propose();
        let head = ["design", "cost", "worst ULP", "at", ""];
        for &Goal { tier, bound, ref name } in goals {
            part.report += &format!("{label}, {tier}, within {bound} ULP:\n");
            let (chosen, worst) = match self.search(bound)? {
                Outcome::Found(chosen, worst) => (chosen, worst),
                Outcome::Defeated(open) => {
                    let others = self.others(Arithmetic::BigFloat.prices().0, bound)?;
                    part.report += &format!("{}\n\n{}", table(head, others), self.defeat(bound, &open));
                    part.is_defeated = true;
                    continue;
                }
            };
            let regions = vec![["all arguments".into(), format!("tested: {} ULP", ulps(worst.0))]];
            let designs = Vec::from_iter(chosen.iter().map(|&it| cut(self.stages[it].describe(&self.bench))));
            let kept = self.line(designs[0].clone(), worst, "kept")?;
            let later = designs[1..].iter().map(|it| [&format!("  or else {it}"), "", "", "", ""].map(String::from));
            let others = self.others(self.rows[chosen[0]].price, bound)?;
            part.report +=
                &format!("{}\n\n", table(head, Vec::from_iter(others.into_iter().chain([kept]).chain(later))));
            part.sections.push(Section { format, tier, bound, facts: Vec::new(), regions });
            part.helpers.push(self.helpers(&chosen, name));
            part.names.push(name.clone());
        }
        Ok(Part { fits: self.bench.fits(), ..part })
    }
}
