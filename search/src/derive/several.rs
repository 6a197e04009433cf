//! Derives a function of several arguments. It has no regions: one form of the formula serves all arguments, and tests
//! at run time send those that leave its range, or cancel in it, to a wider arithmetic.

use super::Part;
use super::arithmetic::{Arithmetic, Fragile, Known, Writer};
use super::design::{Method, function};
use super::file::comment;
use super::formula::{Formula, Origin};
use super::header::Section;
use super::report::{cut, error_text};
use super::rewrite::{self, contracted, fused};
use super::study::{Sample, facts, grid};
use super::task::Goal;
use super::term::{Node, Point, Term, pattern};
use super::workbench::Workbench;
use anyhow::Result;
use indexmap::IndexMap;
use lanesmith::float::pow2;
use lanesmith::syntax::BinaryOp;
use lanesmith::types::{Scalar, Tier};
use lanesmith_verify::inputs::edges;
use lanesmith_verify::report::{table, ulps};
use rayon::prelude::*;
use rug::Float;

/// The cases on which each design is analysed and run, before the best is verified.
const CASES: usize = 3000;
/// The formula is rewritten for arguments of these sizes, all alike, and with each in turn beside others near 1.
const SIZES: [f64; 2] = [1.0 / 1024.0, 12.0];
/// The sizes of the operands of double words stay within 2 to ± this power.
const RANGE: i32 = 800;
/// So many designs that lost are shown.
const SHOWN: usize = 8;

#[derive(Clone)]
struct Candidate {
    formula: Formula,
    /// The test for the arguments that it takes, and the design for the others.
    limits: Option<(Term, Box<Candidate>)>,
}

/// The arguments of each case, one case after the other. Many are special, or nearly equal.
fn cases(bench: &Workbench) -> Vec<f64> {
    let (format, mut rng, mut all) = (bench.format, fastrand::Rng::with_seed(0), Vec::<f64>::new());
    let special = edges::few(format);
    for at in 0..CASES * bench.arguments.len() {
        let (case, is_first) = (at / bench.arguments.len(), at % bench.arguments.len() == 0);
        let sign = if rng.u8(..4) == 0 { -1.0 } else { 1.0 };
        let value = match if case % 3 == 0 { rng.u8(..6) } else { (case % 6) as u8 } {
            0 | 3 => format.decode(special[rng.usize(..special.len())]),
            1 => sign * (rng.f64() * 16.0 - 10.0).exp2(),
            2 if !is_first && all[at - 1].is_finite() => {
                sign * grid::step(format, all[at - 1], 1 << rng.u32(..format.mantissa_bits()))
            }
            2 | 4 => sign * (rng.f64() * 80.0 - 60.0).exp2(),
            _ => format.decode(rng.u64(..) & format.mask()),
        };
        all.push(format.decode(format.encode(value)));
    }
    all
}

fn point_at(bench: &Workbench, values: impl IntoIterator<Item = f64>) -> Point {
    let mut point = Point::default();
    bench.arguments.iter().zip(values).for_each(|(&argument, value)| point.set(argument, Float::with_val(53, value)));
    point
}

fn variants(bench: &Workbench) -> IndexMap<Term, Origin> {
    let (reference, count) = (bench.reference, bench.arguments.len());
    let near = |size: f64, only: usize| {
        let values =
            (0..count).map(|at| (1.0 + at as f64 / 7.0) * if only == count || only == at { size } else { 1.0 });
        rewrite::near(reference, point_at(bench, values))
    };
    let rewritten = SIZES
        .into_iter()
        .flat_map(|size| (0..=count).map(move |only| (size, only)))
        .map(|it| contracted(near(it.0, it.1)[0]));
    let mut all = IndexMap::from([(reference, Origin::Written)]);
    for term in [contracted(reference), fused(reference), fused(contracted(reference))].into_iter().chain(rewritten) {
        all.entry(term).or_insert(Origin::Rewritten);
    }
    all
}

/// The test that no operand of a term in double words overflows, underflows, or leaves the range of its function.
fn in_range(bench: &Workbench, formula: &Formula) -> Term {
    let parts = Vec::from_iter(formula.lowered.parts().into_iter().filter(|it| !it.is_constant()));
    let is_factor = |it: &&Term| {
        matches!(it.node(), Node::Binary(BinaryOp::Mul | BinaryOp::Div, ..) | Node::Call("exp" | "expm1", _))
    };
    let bits = RANGE / (1 + parts.iter().filter(is_factor).count() as i32);
    let of_arguments =
        bench.arguments.iter().map(|&it| pattern("abs(u) < v && abs(u) > 1 / v", &[it, pow2(bits).into()]));
    let of_call = |part: &Term| match *part.node() {
        Node::Call("exp" | "expm1", ref args) => Some(pattern("abs(u) < v", &[args[0], (bits * 2 / 3).into()])),
        Node::Call("ln" | "sqrt", ref args) => Some(pattern("u > 0", args)),
        Node::Call("ln1p", ref args) => Some(pattern("u > -1", args)),
        Node::Call("erfcx", ref args) => Some(pattern("u >= 0 && u < 25", args)),
        Node::Call("sin" | "cos" | "lgamma", ref args) => Some(pattern("abs(u) < 1e9", args)),
        _ => None,
    };
    let tests = of_arguments.chain(parts.iter().filter_map(of_call)).chain([pattern("abs(u) > 0", &[formula.lowered])]);
    tests.reduce(|a, b| Term::binary(BinaryOp::And, a, b)).expect("there is an argument")
}

impl Candidate {
    fn all(bench: &Workbench, samples: &mut [Sample]) -> Vec<Self> {
        let mut with_guards = |term, origin, arithmetic| {
            let Some(mut formula) = Formula::new(bench, term, origin, arithmetic) else { return Vec::new() };
            formula.fragile = Fragile::factors(formula.lowered);
            formula.fragile.retain(|it| {
                let vanishes =
                    |sample: &mut Sample| sample.expected.bits.is_some() && it.depth(&mut sample.known.point) < -3.0;
                !it.is_safe(&bench.routines, arithmetic)
                    && (it.factor.is_sum() || !it.factor.children()[0].children().is_empty())
                    && samples.iter_mut().any(vanishes)
            });
            let guarded = formula.guarded(bench).filter(|_| !formula.fragile.is_empty());
            Vec::from_iter([formula].into_iter().chain(guarded))
        };
        let written = Formula::new(bench, bench.reference, Origin::Written, Arithmetic::Scaled);
        // A rewrite may not hold for infinities and NaN.
        let with_special_values = |formula: Formula| {
            let are_numbers =
                bench.arguments.iter().chain([&formula.lowered]).map(|&it| Term::binary(BinaryOp::Eq, it, it));
            let test = are_numbers
                .reduce(|a, b| Term::binary(BinaryOp::And, a, b))
                .filter(|_| formula.origin == Origin::Rewritten);
            let other = written.clone().map(|formula| Box::new(Self { formula, limits: None }));
            let limited = test.zip(other).map(|limits| Self { formula: formula.clone(), limits: Some(limits) });
            [Self { formula, limits: None }].into_iter().chain(limited)
        };
        let mut all = Vec::new();
        for (term, origin) in variants(bench) {
            let wide =
                Vec::from_iter(with_guards(term, origin, Arithmetic::Scaled).into_iter().flat_map(with_special_values));
            let plain = [Arithmetic::Native, Arithmetic::Doubles]
                .into_iter()
                .filter(|it| Arithmetic::all_for(bench.format).contains(it));
            all.extend(
                plain.flat_map(|it| with_guards(term, origin, it)).flat_map(with_special_values).chain(wide.clone()),
            );
            for formula in [Arithmetic::ForDoubles, Arithmetic::DoubleDouble]
                .into_iter()
                .flat_map(|it| with_guards(term, origin, it))
            {
                let others = wide.iter().filter(|it| it.formula.guard.is_some() || formula.guard.is_none());
                all.extend(others.map(|other| Self {
                    limits: Some((in_range(bench, &formula), other.clone().into())),
                    formula: formula.clone(),
                }));
            }
        }
        all
    }

    fn ulps(&self, bench: &Workbench, sample: &mut Sample) -> f64 {
        match &self.limits {
            _ if sample.expected.bits.is_none() => 0.0,
            Some((test, other)) if !sample.known.point.holds(*test) => other.ulps(bench, sample),
            _ => self.formula.ulps(bench, sample, false),
        }
    }

    fn price(&self, format: Scalar) -> f64 {
        let own = self.formula.price() * f64::from(self.formula.arithmetic.word(format).bits() / format.bits());
        let tests = f64::from(u8::from(self.formula.guard.is_some()));
        own + tests + self.limits.as_ref().map_or(0.0, |it| 4.0 + it.1.price(format) / 1000.0)
    }

    fn describe(&self, bench: &Workbench) -> String {
        Method::Formula(self.formula.clone()).describe(bench)
    }

    fn helpers(&self, bench: &Workbench, name: &str) -> String {
        let (formula, method) = (&self.formula, Method::Formula(self.formula.clone()));
        let Some((test, other)) = &self.limits else { return method.helpers(bench, name) };
        let mut writer =
            Writer::new(&bench.routines, formula.arithmetic, bench.names(), &[formula.terms(), vec![*test]].concat());
        let (result, rare) = (writer.result(formula.lowered).text, format!("{name}_rare"));
        let (holds, doubts) = (writer.variable(*test, "is_ordinary").text, formula.doubts(&mut writer).join(" || "));
        // Wider double words have their own guard.
        let (is_guarded_here, call) = (formula.guard.is_some() && !formula.arithmetic.is_of_pairs(), bench.call(&rare));
        let last = match () {
            () if doubts.is_empty() => format!("if unlikely(!{holds}) {{ {call} }} else {{ {result} }}"),
            () if is_guarded_here => {
                let in_doubt = bench.call(&format!("{name}_in_doubt"));
                format!(
                    "if unlikely(!{holds}) {{\n    {call}\n}} else if unlikely({doubts}) {{\n    {in_doubt}\n}} else {{\n    {result}\n}}"
                )
            }
            () => format!("if unlikely(!{holds} || {doubts}) {{ {call} }} else {{ {result} }}"),
        };
        let fallback = if is_guarded_here { method.fallback(bench, name) } else { String::new() };
        let about = comment("///", &format!("For the other arguments: {}.", other.describe(bench)));
        format!(
            "{}{fallback}\n{about}#[cold]\n{}",
            function(&bench.helper_head(name), &writer.finish(last)),
            other.helpers(bench, &rare)
        )
    }

    /// Makes it the builtin's code, with its constants.
    fn install(&self, bench: &mut Workbench) -> Result<()> {
        let name = format!("{}_trial", bench.entry().key.text);
        bench.install(&name, &self.helpers(bench, &name))?.iter().try_for_each(|request| bench.fit(request).map(drop))
    }
}

/// The greatest of the errors of all cases, and its arguments.
fn worst(bench: &Workbench, cases: &[f64], errors: &[f64]) -> (f64, String) {
    let (error, case) = errors
        .iter()
        .zip(cases.chunks(bench.arguments.len()))
        .max_by(|a, b| a.0.total_cmp(b.0))
        .expect("there are cases");
    (*error, Vec::from_iter(case.iter().map(|&it| facts::short(it))).join(", "))
}

/// The greatest error that a quick `verify` finds in the installed code, and its input.
fn verified(bench: &Workbench) -> Result<(f64, String)> {
    let report = super::verdict::quick(&bench.project, &[bench.id], &bench.targets, &[Tier::Precise])?;
    let worst = report.results.iter().flat_map(|it| &it.1).max_by(|a, b| a.error.total_cmp(&b.error));
    Ok(worst.map_or((f64::INFINITY, String::new()), |it| (it.error, it.worst.clone())))
}

pub(super) fn derive(mut bench: Workbench, goals: &[Goal], progress: &(dyn Fn(&str) + Sync)) -> Result<Part> {
    progress("trying formulas");
    let (format, mut cases, label) = (bench.format, cases(&bench), bench.label());
    let mut expected = bench.all_expected(&cases)?;
    let sample = |(case, &expected): (&[f64], _)| Sample {
        x: case[0],
        expected,
        known: Known::from(point_at(&bench, case.iter().copied())),
    };
    let mut samples = Vec::from_iter(cases.chunks(bench.arguments.len()).zip(&expected).map(sample));
    let mut candidates = Candidate::all(&bench, &mut samples);
    candidates.sort_by(|a, b| a.price(format).total_cmp(&b.price(format)));

    let mut part = Part::default();
    for &Goal { tier, bound, ref name } in goals {
        progress("testing the best designs");
        let (mut rows, mut chosen, mut least) = (Vec::new(), None, (f64::INFINITY, String::new()));
        for candidate in &candidates {
            let bounds = Vec::from_par_iter(samples.par_iter_mut().map(|it| candidate.ulps(&bench, it)));
            let (possible, description) = (worst(&bench, &cases, &bounds), cut(candidate.describe(&bench)));
            let is_shown = rows.len() < SHOWN && !rows.iter().any(|it: &[String; 5]| it[0] == description);
            if possible.0 > bound && possible.0 >= least.0 && !is_shown || candidate.install(&mut bench).is_err() {
                continue;
            }
            let measured = worst(&bench, &cases, &bench.errors(&cases, &expected)?);
            let is_promising = possible.0.max(measured.0) <= bound;
            let measured = if is_promising { verified(&bench)? } else { measured };
            let case: Option<Vec<_>> =
                measured.1.split(", ").map(|it| format.read(it).map(|bits| format.decode(bits))).collect();
            if let Some(case) = case.filter(|_| is_promising && measured.0 > bound) {
                // The next design meets it before it is verified.
                expected.push(bench.expected(&case)?);
                cases.extend(case);
            }
            let is_kept = possible.0.max(measured.0) <= bound;
            if is_shown || is_kept {
                let verdict = if is_kept {
                    "kept"
                } else if measured.0 <= bound {
                    "could exceed the bound"
                } else {
                    ""
                };
                rows.retain(|it| it[0] != description);
                rows.push([
                    description,
                    format!("{:.0}", bench.cost()?),
                    error_text(measured.0),
                    measured.1.clone(),
                    verdict.into(),
                ]);
            }
            if is_kept {
                chosen = Some((candidate, measured.0));
                break;
            }
            let own = if measured.0 > possible.0 { measured } else { possible };
            least = if own.0 < least.0 || least.1.is_empty() { own } else { least };
        }
        part.report += &format!(
            "{label}, {tier}, within {bound} ULP:\n{}\n\n",
            table(["design", "cost", "worst ULP", "at", ""], rows)
        );
        let Some((candidate, error)) = chosen else {
            let (error, at) = least;
            part.report += &match error < 1e15 {
                true => format!("No design is sure to stay within {bound} ULP. The best may err by {} ULP, at {at}.\n\n", ulps(error)),
                false => "No design has a bound in ULP at all arguments. A narrower `domain` or an `absolute` bound may do.\n\n".into(),
            };
            part.is_defeated = true;
            continue;
        };
        let regions = vec![["all arguments".into(), format!("tested: {} ULP", ulps(error))]];
        part.sections.push(Section { format, tier, bound, facts: Vec::new(), regions });
        part.helpers.push(
            comment("///", &format!("This is {}.", candidate.describe(&bench))) + &candidate.helpers(&bench, name),
        );
        part.names.push(name.clone());
    }
    Ok(Part { fits: bench.fits(), ..part })
}
