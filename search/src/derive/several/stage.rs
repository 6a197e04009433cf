//! One form of the formula in one arithmetic, with the tests by which it passes a case on to the next stage.

use super::cases::Case;
use crate::derive::arithmetic::{Arithmetic, Fragile, Writer, literal, precision};
use crate::derive::design::{Method, function};
use crate::derive::formula::{Formula, Origin};
use crate::derive::plan::LANES;
use crate::derive::term::{Node, Term, pattern};
use crate::derive::workbench::Workbench;
use indexmap::IndexSet;
use lanesmith::float::pow2;
use lanesmith::syntax::BinaryOp;
use rayon::prelude::*;

/// Where a number has no exponent of its own, the sizes of all operands stay within 2 to ± this power.
const RANGE: i32 = 800;
/// A factor is near a root if it has lost so many bits.
const NEAR_ROOT: f64 = 1.0;
/// A guard that lets it lose fewer is of no use.
const LEAST_GUARD: f64 = 4.0;
/// A sum within a factor may lose so many.
const INNER_LOSS: i32 = 8;
/// A typical price.
const OF_NEXT_STAGE: f64 = 500.0;
/// What a guard leaves of the accuracy, beyond the bits of the format.
const SPARE_BITS: f64 = 4.0;

#[derive(Clone)]
pub struct Stage {
    pub formula: Formula,
    /// Each argument must be 0, or of a size within 2 to ± this power.
    range: Option<i32>,
    /// What must hold of the parts of the formula.
    test: Option<Term>,
    /// A fragile factor may lose so many bits.
    guard: Option<f64>,
    /// The share of the usual arguments that it passes on since they cancel, roughly.
    doubt: f64,
}

/// What a stage does with a case that it takes.
#[derive(Clone, Copy)]
pub struct Taken {
    /// The bound on its error.
    pub ulps: f64,
    /// It also takes the neighbours that lie nearer to a root.
    pub settles: bool,
}

/// Only numbers that are made for it, such as powers of two, cancel by more bits than this.
fn deepest_loss(bench: &Workbench) -> f64 {
    2.0 * precision(bench.format) + 10.0
}

/// Those that are near a root in some case.
fn vanishing(bench: &Workbench, arithmetic: Arithmetic, mut all: Vec<Fragile>, cases: &mut [Case]) -> Vec<Fragile> {
    all.retain(|it| {
        !it.is_safe(&bench.routines, arithmetic)
            && cases.iter_mut().any(|case| it.depth(&mut case.known.point) < -NEAR_ROOT)
    });
    all
}

fn varying_parts(formula: &Formula) -> impl Iterator<Item = Term> {
    formula.lowered.parts().into_iter().filter(|it| !it.is_constant())
}

fn all_of(tests: impl IntoIterator<Item = Term>) -> Option<Term> {
    IndexSet::<Term>::from_iter(tests).into_iter().reduce(|a, b| Term::binary(BinaryOp::And, a, b))
}

/// The tests of all parts of a term. Those in an arm of an `if` count only where it is taken.
fn tests_of(term: Term, of_part: &impl Fn(Term) -> Vec<Term>) -> Vec<Term> {
    let of_arm = |(is_skipped, arm)| Some(Term::binary(BinaryOp::Or, is_skipped, all_of(tests_of(arm, of_part))?));
    match *term.node() {
        _ if term.is_constant() => Vec::new(),
        Node::If(condition, then, otherwise) => {
            let arms = [(Node::Not(condition).into(), then), (condition, otherwise)].into_iter().filter_map(of_arm);
            tests_of(condition, of_part).into_iter().chain(arms).collect()
        }
        _ => term.children().into_iter().flat_map(|it| tests_of(it, of_part)).chain(of_part(term)).collect(),
    }
}

impl Stage {
    /// With each set of tests that makes sense.
    pub fn all(bench: &Workbench, term: Term, origin: Origin, arithmetic: Arithmetic, cases: &mut [Case]) -> Vec<Self> {
        let Some(mut formula) = Formula::new(bench, term, origin, arithmetic) else { return Vec::new() };
        formula.fragile = vanishing(bench, arithmetic, Fragile::factors(formula.lowered), cases);

        let plain = Self { formula, range: None, test: None, guard: None, doubt: 0.0 };
        let mut all = vec![plain.clone()];
        if arithmetic.has_special_values() {
            all.extend(["u == u", "abs(u) > 0"].map(|it| plain.and([pattern(it, &[plain.formula.lowered])])));
            all.push(plain.and(bench.arguments.iter().map(|&it| pattern("u != 0", &[it]))));
        }
        let finite = (arithmetic == Arithmetic::BigFloat).then(|| Self { range: Some(i32::MAX), ..plain.clone() });
        let in_range = (arithmetic != Arithmetic::Native).then(|| plain.in_range(bench));
        let without_inner_loss = in_range.as_ref().and_then(|it| it.without_inner_loss(bench, cases));
        for stage in [finite, in_range, without_inner_loss].into_iter().flatten() {
            all.extend(stage.guarded(bench, cases).into_iter().chain([stage]));
        }
        all
    }

    fn and(&self, tests: impl IntoIterator<Item = Term>) -> Self {
        Self { test: all_of(self.test.into_iter().chain(tests)), ..self.clone() }
    }

    /// No operand overflows, underflows or leaves the range of its function, and the result is not 0.
    fn in_range(&self, bench: &Workbench) -> Self {
        let (formula, arithmetic) = (&self.formula, self.formula.arithmetic);
        let is_factor = |it: &Term| {
            matches!(it.node(), Node::Binary(BinaryOp::Mul | BinaryOp::Div, ..) | Node::Call("exp" | "expm1", _))
        };
        let is_unbounded = arithmetic.range(bench.format).1 == f64::INFINITY;
        let bits =
            if is_unbounded { i32::MAX } else { RANGE / (1 + varying_parts(formula).filter(is_factor).count() as i32) };
        let of_part = |part: Term| match *part.node() {
            Node::Binary(BinaryOp::Div, _, divisor) if !divisor.is_constant() => {
                vec![pattern("abs(u) > 0", &[divisor])]
            }
            Node::Call("exp" | "expm1", ref args) if !is_unbounded => {
                vec![pattern("abs(u) < v", &[args[0], (bits * 2 / 3).into()])]
            }
            Node::Call("ln" | "sqrt", ref args) => vec![pattern("u > 0", args)],
            Node::Call("ln1p", ref args) => vec![pattern("u > -1", args)],
            Node::Call(name, ref args) if let Some(routine) = bench.routines.get(arithmetic, name) => {
                let most = routine.pairs_up_to.unwrap_or(f64::INFINITY);
                let ends = [("u >= v", routine.range[0].max(-most)), ("u <= v", routine.range[1].min(most))];
                ends.iter().filter(|it| it.1.abs() < 1e20).map(|it| pattern(it.0, &[args[0], it.1.into()])).collect()
            }
            _ => Vec::new(),
        };
        let tests = tests_of(formula.lowered, &of_part).into_iter().chain([pattern("abs(u) > 0", &[formula.lowered])]);
        Self { range: Some(bits), ..self.and(tests) }
    }

    /// With tests of the parts that cancel and are not factors, if there are any.
    fn without_inner_loss(&self, bench: &Workbench, cases: &mut [Case]) -> Option<Self> {
        let of_part = |factor: Term| match *factor.node() {
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, scale, _) => Some(Fragile { factor, scale }),
            Node::Call("ln1p", ref args) => Some(Fragile { factor: args[0] + 1.into(), scale: 1.into() }),
            Node::Call("ln", _) => Some(Fragile { factor, scale: 1.into() }),
            _ => None,
        };
        let inner = varying_parts(&self.formula).filter_map(of_part).filter(|it| !self.formula.fragile.contains(it));
        let inner = vanishing(bench, self.formula.arithmetic, inner.collect(), cases);
        let test =
            |it: Fragile| pattern("abs(u) >= v", &[it.factor, it.scale.through("abs") * pow2(-INNER_LOSS).into()]);
        let tests = |part: Term| Vec::from_iter(of_part(part).filter(|it| inner.contains(it)).map(test));
        (!inner.is_empty())
            .then(|| Self { doubt: pow2(-INNER_LOSS), ..self.and(tests_of(self.formula.lowered, &tests)) })
    }

    /// With a guard that lets its factors lose all the bits that they can spare.
    fn guarded(&self, bench: &Workbench, cases: &mut [Case]) -> Option<Self> {
        let of_case = |case: &mut Case| {
            let counts = bench.rounded(&case.expected).is_normal() && self.passes_tests(case);
            counts.then(|| self.formula.loss(&mut self.formula.analysis(bench, &mut case.known)))
        };
        let worst = cases.par_iter_mut().filter_map(of_case).reduce(|| f64::NEG_INFINITY, f64::max);
        let bits = (-worst - precision(bench.format) - SPARE_BITS).floor();
        (bits.is_finite() && bits >= LEAST_GUARD).then(|| Self {
            guard: Some(bits.min(f64::from(RANGE))),
            doubt: self.doubt + (-bits).exp2(),
            ..self.clone()
        })
    }

    /// Whether it takes all cases, and so can be the last.
    pub fn is_total(&self) -> bool {
        self.range.is_none() && self.test.is_none()
    }

    fn passes_tests(&self, case: &mut Case) -> bool {
        let is_in_range =
            |bits: i32| case.arguments.iter().all(|&it| it == 0.0 || it.abs().log2().abs() < f64::from(bits));
        self.range.is_none_or(is_in_range) && self.test.is_none_or(|it| case.known.point.holds(it))
    }

    /// None if it passes the case on.
    pub fn judge(&self, bench: &Workbench, case: &mut Case) -> Option<Taken> {
        let Formula { lowered, arithmetic, origin, ref fragile, .. } = self.formula;
        if !self.passes_tests(case) {
            return None;
        }
        let lost = fragile.iter().map(|it| -it.depth(&mut case.known.point)).fold(0.0, f64::max);
        let most = self.guard.unwrap_or(deepest_loss(bench));
        if self.guard.is_some() && lost > most {
            return None;
        }
        let (rounded, value) = (bench.rounded(&case.expected), case.known.point.double(lowered));
        let is_special = rounded == 0.0 || !rounded.is_finite() || case.arguments.iter().any(|it| !it.is_finite());
        let ulps = match () {
            // Infinities and exact zeros come out of the formula as they come out of the reference, or a run tells.
            () if is_special && self.is_total() && origin == Origin::Written && arithmetic.has_special_values() => 0.0,
            () if value == 0.0
                && case.expected.judge(bench.format, bench.format.encode(value), 1.0).0.is_infinite() =>
            {
                f64::INFINITY
            }
            () => {
                let mut analysis = self.formula.analysis(bench, &mut case.known);
                let near_root =
                    if lost < NEAR_ROOT { f64::NEG_INFINITY } else { self.formula.loss(&mut analysis) + most };
                analysis.ulps(lowered, &case.expected, near_root)
            }
        };
        Some(Taken { ulps, settles: lost < NEAR_ROOT || most >= deepest_loss(bench) })
    }

    /// Somewhat less than it costs, in operations of the format.
    pub fn price(&self, bench: &Workbench) -> f64 {
        let tests = self.test.map_or(0, |it| {
            it.parts().iter().filter(|it| matches!(it.node(), Node::Binary(BinaryOp::And, ..))).count() + 1
        });
        self.formula.price() * self.formula.arithmetic.width(bench.format)
            + (tests + usize::from(self.guard.is_some())) as f64
            + LANES * self.doubt * OF_NEXT_STAGE
    }

    pub fn describe(&self, bench: &Workbench) -> String {
        Method::Formula(self.formula.clone()).describe(bench)
    }

    /// The helper with this name, which calls the one named `next` unless it is total.
    pub fn helper(&self, bench: &Workbench, name: &str, next: &str) -> String {
        let (formula, format) = (&self.formula, bench.format);
        let terms = Vec::from_iter(formula.terms(self.guard.is_some()).into_iter().chain(self.test));
        let mut writer = Writer::new(&bench.routines, formula.arithmetic, bench.names(), &terms);
        let result = writer.result(formula.lowered).text;
        if self.is_total() {
            return function(&bench.helper_head(name), &writer.finish(result));
        }

        let mut doubts = Vec::new();
        if let Some(bits) = self.range {
            let of_argument = |it: &Term| match bits > format.mantissa_bits() as i32 - format.min_exponent() {
                true => format!("fabs({it}) < {format}::INFINITY"),
                false => {
                    let [least, most] = [-bits, bits].map(|it| literal(format, format.decode(format.encode(pow2(it)))));
                    format!("fabs({it}) < {most} && (fabs({it}) > {least} || {it} == 0)")
                }
            };
            let (name, tests) =
                (writer.names.fresh("is_in_range"), Vec::from_iter(bench.arguments.iter().map(of_argument)));
            writer.line(format!("let {name} = {};", tests.join("\n    && ")));
            doubts.push(format!("!{name}"));
        }
        doubts.extend(self.test.map(|it| format!("!{}", writer.variable(it, "is_ordinary").text)));
        doubts.extend(self.guard.into_iter().flat_map(|bits| formula.doubts(&mut writer, bits)));
        let last =
            format!("if unlikely({}) {{\n    {}\n}} else {{\n    {result}\n}}", doubts.join(" || "), bench.call(next));
        function(&bench.helper_head(name), &writer.finish(last))
    }
}
