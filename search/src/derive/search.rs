//! Finds the plan for a function of one argument in one format: proposes designs, the cheap kinds first, and tests
//! those that the plan wants until all of its designs have passed.

use super::arithmetic::Arithmetic;
use super::design::{Design, Method, Progress};
use super::formula::{self, Formula, Origin};
use super::plan::{Plan, Region, chance};
use super::polynomial::{single, tables};
use super::study::{Anchor, Approach, Cell, Study, grid};
use super::workbench::Workbench;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// The random arguments on which each region is tested, beside its samples.
const TESTS: usize = 400;
/// So many cells on each side of a failure are tested again.
const SUSPECTED: usize = 24;
/// Polynomials are proposed around so many marks at most.
const MOST_MARKS: usize = 12;
/// A polynomial in 1 / (|x| + a) is a rational function that may serve a whole half line. These are tried for a.
const OFFSETS: [f64; 3] = [1.0, 2.0, 4.0];
/// Tables are proposed for a region that costs more than this on average.
const DEAR: f64 = 120.0;
/// After so many kinds of them, more are tried only where no other design will do.
const MOST_TABLES: usize = 6;
/// So many more may follow one another through a stretch that has no mark.
const MOST_FILLS: usize = 4;
/// They need not reach the cells that have less than this part of the arguments.
const SELDOM: f64 = 1e-4;

pub struct Search {
    pub bench: Workbench,
    pub study: Study,
    pub designs: Vec<Design>,
    /// The bounds to meet, in ULP.
    bounds: Vec<f64>,
    /// The greatest error of a design on the random arguments of some cells.
    pub tested: HashMap<(usize, Range<usize>), f64>,
}

impl Search {
    pub fn new(mut bench: Workbench, bounds: &[f64], progress: &dyn Fn(&str)) -> Result<Self> {
        progress("studying the function");
        let study = Study::new(&mut bench)?;
        let mut search = Self { bench, study, designs: Vec::new(), bounds: bounds.into(), tested: HashMap::new() };
        progress("trying formulas");
        search.propose_constants();
        search.propose_formulas();
        progress("trying polynomials");
        let anchors = search.study.anchors.clone();
        search.propose_polynomials(&anchors)?;
        search.propose_in_the_middle();
        search.propose_tables(&anchors, progress)?;
        search.fill_gaps(progress)?;
        Ok(search)
    }

    fn add(&mut self, methods: impl IntoIterator<Item = Method>) {
        let new = Design::all(methods.into_iter().collect(), &self.bench, &mut self.study);
        self.designs.extend(new);
    }

    fn propose_constants(&mut self) {
        let (samples, bench) = (&self.study.samples, &self.bench);
        let value = |at: usize| bench.rounded(&samples[at].expected);
        let is_special = |at: &usize| {
            let is_mark = self.study.anchors.iter().any(|it| it.mark.x == samples[*at].x);
            is_mark || !value(*at).is_normal() && !value(*at).is_subnormal() || *at == 0 || *at + 1 == samples.len()
        };
        let values =
            BTreeSet::from_iter((0..samples.len()).filter(is_special).map(value).chain([f64::NAN]).map(f64::to_bits));
        let zero = self
            .study
            .cells
            .iter()
            .find(|it| it.ends == [0.0; 2])
            .map(|it| [it.samples.end - 1, it.samples.start].map(value));
        let all = Vec::from_iter(values.into_iter().map(|bits| [f64::from_bits(bits); 2]).chain(zero));
        self.add(all.into_iter().map(Method::Constant));
    }

    fn propose_formulas(&mut self) {
        let (bench, mut seen, mut methods) = (&self.bench, BTreeSet::new(), Vec::new());
        for (term, origin) in formula::variants(bench, &mut self.study) {
            let formulas =
                Arithmetic::all_for(bench.format).iter().filter_map(|&it| Formula::new(bench, term, origin, it));
            for formula in formulas.filter(|it| seen.insert((it.lowered, it.arithmetic))) {
                methods.extend(formula.with_guards(bench, &mut self.study).into_iter().map(Method::Formula));
            }
        }
        self.add(methods);
    }

    /// The samples of those cells of any bound's plan that pass a test.
    fn samples_where(&mut self, test: impl Fn(&Plan, &Region, Option<&Design>, &Cell) -> bool) -> Result<Vec<usize>> {
        let mut all = Vec::new();
        for bound in self.bounds.clone() {
            let plan = self.priced_plan(bound)?;
            for region in &plan.regions {
                let passes = |cell: &&Cell| test(&plan, region, region.design.map(|at| &self.designs[at]), cell);
                all.extend(
                    self.study.cells[region.cells.clone()].iter().filter(passes).flat_map(|it| it.samples.clone()),
                );
            }
        }
        Ok(all)
    }

    /// The least and the greatest argument at which the function has a value.
    fn hull(&self) -> [f64; 2] {
        let has_values =
            Vec::from_iter(self.study.samples.iter().filter(|it| !self.bench.rounded(&it.expected).is_nan()));
        [has_values[0].x, has_values[has_values.len() - 1].x]
    }

    fn propose_polynomials(&mut self, anchors: &[Anchor]) -> Result<()> {
        let mut marks = Vec::from_iter(anchors.chunk_by(|a, b| a.mark.x == b.mark.x && a.continues(b)));
        marks.sort_by(|a, b| {
            (!a[0].is_infinite()).cmp(&!b[0].is_infinite()).then(a[0].mark.x.abs().total_cmp(&b[0].mark.x.abs()))
        });
        let dear = self.samples_where(|plan, region, design, _| {
            design.is_none_or(|it| region.design != plan.main && it.method.arithmetic() != Arithmetic::Native)
        })?;
        let hull = self.hull();
        let is_wanted = |anchor: &Anchor| {
            let is_near = |x: f64| (x - anchor.mark.x).abs() < anchor.scale() / 256.0;
            anchor.mark.x == 0.0
                || anchor.is_infinite()
                || hull.contains(&anchor.mark.x)
                || dear.iter().any(|&at| is_near(self.study.samples[at].x))
        };
        let mut methods = Vec::new();
        for sides in marks.into_iter().filter(|it| is_wanted(&it[0])).take(MOST_MARKS) {
            let anchor = &sides[sides.len() - 1];
            let behind = if sides.len() == 2 { anchor.reach(hull[usize::from(anchor.side < 0.0)]) } else { 0.0 };
            let others = match anchor.is_infinite() {
                true if anchor.is_meromorphic() => {
                    OFFSETS.map(|offset| Anchor { approach: Approach::Reciprocal { offset }, ..*anchor }).into()
                }
                true => vec![Anchor::new(&self.bench, anchor.mark, anchor.side, Approach::Exponential)],
                false => Vec::new(),
            };
            for anchor in [anchor].into_iter().chain(&others) {
                let room = [anchor.reach(hull[usize::from(anchor.side > 0.0)]), behind];
                methods.extend(single::around(&self.bench, anchor, room, &self.bounds));
            }
        }
        self.add(methods.into_iter().map(Method::from));
        Ok(())
    }

    fn propose_in_the_middle(&mut self) {
        let hull = self.hull();
        let around =
            |it: Anchor| single::around(&self.bench, &it, [hull[1], hull[0]].map(|x| it.reach(x)), &self.bounds);
        self.add(Anchor::in_the_middle(&self.bench, hull).map(around).into_iter().flatten().map(Method::from));
    }

    /// Where no design will do, starts from the points outside the domain, and then from the gap's own edge.
    fn fill_gaps(&mut self, progress: &dyn Fn(&str)) -> Result<()> {
        let gaps = |this: &mut Self| this.samples_where(|_, _, design, _| design.is_none());
        if !gaps(self)?.is_empty() {
            let anchors = self.study.outer_anchors(&self.bench);
            self.propose_polynomials(&anchors)?;
            self.propose_tables(&anchors, progress)?;
        }
        let mut before = usize::MAX;
        for _ in 0..MOST_FILLS {
            let open = gaps(self)?;
            let nearest = open.iter().map(|&at| self.study.samples[at].x).min_by(|a, b| a.abs().total_cmp(&b.abs()));
            let Some(x) = nearest.filter(|it| it.is_normal() && open.len() < before) else { break };
            before = open.len();
            self.propose_tables(&[Anchor::inside_of(&self.bench, x)], progress)?;
        }
        Ok(())
    }

    fn propose_tables(&mut self, anchors: &[Anchor], progress: &dyn Fn(&str)) -> Result<()> {
        let is_dear = |plan: &Plan, region: &Region, design: Option<&Design>, cell: &Cell| {
            let is_formula = |it: &Design| matches!(&it.method, Method::Formula(it) if it.origin != Origin::Builtin);
            let share = if plan.is_usual(region) { 1.0 } else { chance(region.weight) };
            design.is_none_or(|it| {
                is_formula(it)
                    && it.cost * share > DEAR
                    && (cell.weight > SELDOM
                        || it.method.arithmetic() == Arithmetic::BigFloat && cell.ends[0].abs() < 64.0)
            })
        };
        let (mut dear, mut has_begun, mut added) = (self.samples_where(is_dear)?, false, 0);
        for family in tables::families(&self.bench, &self.study, anchors) {
            if !dear.is_empty() && !std::mem::replace(&mut has_begun, true) {
                progress("trying tables");
            }
            let new = family.toward(&self.bench, &mut self.study, &dear, &self.bounds);
            if !new.is_empty() {
                self.add(new.into_iter().map(Method::from));
                added += 1;
                dear = self.samples_where(|plan, region, design, cell| {
                    design.is_none() || added < MOST_TABLES && is_dear(plan, region, design, cell)
                })?;
            }
        }
        Ok(())
    }

    /// The cheapest plan, by the real costs of its designs.
    fn priced_plan(&mut self, bound: f64) -> Result<Plan> {
        loop {
            let plan = Plan::cheapest(&self.designs, &self.study, bound);
            let unpriced = BTreeSet::from_iter(
                plan.regions
                    .iter()
                    .filter_map(|it| it.design)
                    .filter(|&at| self.designs[at].progress == Progress::Proposed),
            );
            if unpriced.is_empty() {
                return Ok(plan);
            }
            for at in unpriced {
                self.attempt(at, Design::price);
            }
        }
    }

    /// A design that exceeds a limit of bodies, or whose constants cannot be computed, drops out.
    fn attempt<T>(&mut self, at: usize, step: impl FnOnce(&mut Design, &mut Workbench) -> Result<T>) -> Option<T> {
        let design = &mut self.designs[at];
        step(design, &mut self.bench).inspect_err(|_| design.reject()).ok()
    }

    /// Takes a design through the steps before it can run, and tells whether it has come through.
    pub fn prepare(&mut self, at: usize) -> bool {
        if self.designs[at].progress == Progress::Proposed && self.attempt(at, Design::price).is_none() {
            return false;
        } else if self.designs[at].progress == Progress::Fitted {
            return true;
        }
        let is_good = self.attempt(at, Design::fit) == Some(true);
        if let Method::Polynomial(it) = &self.designs[at].method
            && !is_good
        {
            let better = it.with_more_terms().map(Method::from);
            self.designs[at].reject();
            self.add(better);
        }
        is_good
    }

    /// The cheapest plan whose designs have all met the bound on their regions.
    pub fn plan(&mut self, bound: f64) -> Result<Plan> {
        'plans: loop {
            let plan = self.priced_plan(bound)?;
            let regions = Vec::from_iter(plan.regions.iter().filter_map(|it| Some((it.design?, it.cells.clone()))));
            if plan.gaps().next().is_some() {
                return Ok(plan);
            }
            for (at, cells) in &regions {
                let samples = self.study.samples_of(cells);
                if !self.prepare(*at) {
                    continue 'plans;
                }
                self.designs[*at].run(&mut self.bench, &self.study, samples)?;
                if self.study.cells[cells.clone()].iter().any(|it| self.designs[*at].worst(it) > bound) {
                    continue 'plans;
                }
            }
            for (at, cells) in regions {
                if self.test(at, cells)? > bound {
                    continue 'plans;
                }
            }
            return Ok(plan);
        }
    }

    /// The code has failed at this argument. Its design is tested again around there, cell by cell, and loses that cell.
    pub fn suspect(&mut self, x: f64, bound: f64) -> Result<()> {
        let (x, cells) = (self.study.symmetry.map_or(x, |it| it.fold(x)), &self.study.cells);
        let Some(cell) = cells.iter().position(|it| it.ends == [x; 2] || it.ends[0] < x && x < it.ends[1]) else {
            return Ok(());
        };
        let (sample, count) = (cells[cell].samples.start.midpoint(cells[cell].samples.end - 1), cells.len());
        let Some(at) = self.plan(bound)?.regions.iter().find(|it| it.cells.contains(&cell)).and_then(|it| it.design)
        else {
            return Ok(());
        };
        for near in cell.saturating_sub(SUSPECTED)..count.min(cell + SUSPECTED) {
            self.test(at, near..near + 1)?;
        }
        self.designs[at].errors[sample] = Some(f64::INFINITY);
        Ok(())
    }

    /// Runs a design on random arguments: half of them as they are taken to come, and the others from all cells alike.
    fn test(&mut self, at: usize, cells: Range<usize>) -> Result<f64> {
        if let Some(&known) = self.tested.get(&(at, cells.clone())) {
            return Ok(known);
        }
        let (format, mut rng, total) =
            (self.bench.format, fastrand::Rng::with_seed(cells.start as u64), self.study.weight(cells.clone()));
        let open = Vec::from_iter(self.study.cells[cells.clone()].iter().filter(|it| it.ends[0] < it.ends[1]));
        let is_constant = matches!(self.designs[at].method, Method::Constant(_));
        let count = if is_constant { TESTS / 8 } else { TESTS }.min(32 * open.len());
        let mut draw = |number: usize| {
            let mut rest = rng.f64() * total;
            let by_weight = open.iter().find(|it| {
                rest -= it.weight;
                rest < 0.0
            });
            let cell = by_weight.filter(|_| number.is_multiple_of(2)).unwrap_or(&open[rng.usize(..open.len())]);
            let [low, high] = cell.ends.map(|it| grid::rank(format, it));
            (grid::at_rank(format, rng.i128(low + 1..high)), cell.samples.start + 1)
        };
        let (cases, probes): (Vec<_>, Vec<_>) = (0..count).map(&mut draw).unzip();
        let design = &mut self.designs[at];
        if count > 0 {
            design.install(&mut self.bench)?;
            for (probe, error) in probes.into_iter().zip(self.bench.errors(&cases, &self.bench.all_expected(&cases)?)?)
            {
                design.errors[probe] = Some(design.errors[probe].map_or(error, |it| it.max(error)));
            }
        }
        let worst = design.errors[self.study.samples_of(&cells)].iter().flatten().fold(0.0, |a: f64, &b| a.max(b));
        Ok(*self.tested.entry((at, cells)).or_insert(worst))
    }
}
