//! Turns a formula into a list of steps on Taylor models, in which each constant is already enclosed.

use super::interval::Interval;
use super::model::{Model, Models};
use super::{root, series};
use crate::functions::is_slow_function;
use crate::{Evaluator, Value};
use lanesmith::syntax::{BinaryOp, Call, Expr, ExprKind, Macro, Pattern, Stmt};
use lanesmith::{Error, Result, Span};

/// The search for a root at one point takes about as long as so many products of intervals.
const WORK_OF_A_ROOT: usize = 4000;

/// MPFR takes as long for one such as `erfc` as for so many products of intervals.
const WORK_OF_A_SLOW_FUNCTION: usize = 40_000;

/// The place of a step in the list.
#[derive(Clone, Copy, PartialEq)]
pub struct Node(usize);

#[derive(PartialEq)]
pub enum Step {
    Variable,
    Constant(Interval),
    Negation(Node),
    Sum(Node, Node),
    Product(Node, Node),
    Quotient(Node, Node),
    SquareRoot(Node),
    /// A function that has a series.
    Call(String, Node),
    /// The unknown of the equation at this place in their list.
    Unknown(usize),
    /// The root of that equation.
    Root(usize),
}

/// How to find a root at one point.
enum Solver<'a> {
    /// A function of formulas, of the one operand.
    Inverse(&'a str),
    /// A `solve!`, with the constant variables and the names of the operands.
    Search(&'a Expr, Vec<(&'a str, Value)>, Vec<&'a str>),
}

struct Equation<'a> {
    unknown: Node,
    /// Of its sides.
    difference: Node,
    /// All else that varies in it.
    operands: Vec<Node>,
    range: Interval,
    solver: Solver<'a>,
}

pub struct Graph<'a> {
    steps: Vec<(Step, Span)>,
    /// It has the variables that are constant.
    evaluator: Evaluator<'a>,
    /// The other variables. The checker has renamed any that would hide another.
    varying: Vec<(&'a str, Node)>,
    /// `None` while its sides are being read.
    equations: Vec<Option<Equation<'a>>>,
    one: Interval,
}

fn refusal(at: &Span, what: &str) -> Error {
    at.error(format!("`bound` cannot be proved, since there is no enclosure of {what}"))
        .help("only a part of the formula that does not depend on the polynomial's variable may have it")
}

impl<'a> Graph<'a> {
    pub const VARIABLE: Node = Node(0);

    pub fn new(evaluator: Evaluator<'a>, precision: u32, variable: &'a str, at: &Span) -> Self {
        let (steps, varying) = (vec![(Step::Variable, at.clone())], vec![(variable, Self::VARIABLE)]);
        Self {
            steps,
            evaluator: evaluator.enclosing(),
            varying,
            equations: Vec::new(),
            one: Interval::new(precision, 1, 1),
        }
    }

    /// A step that is there already is not taken again.
    pub fn push(&mut self, step: Step, at: &Span) -> Node {
        Node(self.steps.iter().position(|it| it.0 == step).unwrap_or_else(|| {
            self.steps.push((step, at.clone()));
            self.steps.len() - 1
        }))
    }

    pub fn has_square_root(&self) -> bool {
        self.steps.iter().any(|it| matches!(it.0, Step::SquareRoot(_)))
    }

    /// The model of a node, or else the place of the first step that may be undefined on the piece.
    pub fn model(&self, node: Node, models: &Models, variable: &Model) -> Result<Model, &Span> {
        self.model_from(node, models, &[(Self::VARIABLE, variable)])
    }

    /// The same, from the models of some steps.
    fn model_from(&self, node: Node, models: &Models, given: &[(Node, &Model)]) -> Result<Model, &Span> {
        let mut values = vec![None; node.0 + 1];
        let given = |index: usize| given.iter().find(|it| it.0 == Node(index)).map(|it| it.1);
        let needed = self.needed_for(node, |index| given(index).is_some());
        for (index, (step, at)) in self.steps.iter().enumerate().take(node.0 + 1).filter(|it| needed[it.0]) {
            let of = |node: &Node| values[node.0].as_ref().ok_or(at);
            let value = match step {
                _ if let Some(model) = given(index) => model.clone(),
                Step::Variable | Step::Unknown(_) => return Err(at),
                Step::Root(number) => {
                    let equation = self.equations[*number].as_ref().ok_or(at)?;
                    let operands = equation.operands.iter().map(|it| of(it).cloned()).collect::<Result<Vec<_>, _>>()?;
                    self.root(equation, models, &operands).ok_or(at)?
                }
                Step::Constant(number) => models.polynomial(std::slice::from_ref(number)),
                Step::Negation(a) => Model::negated(of(a)?),
                Step::Sum(a, b) => models.sum(of(a)?, of(b)?),
                Step::Product(a, b) => models.product(of(a)?, of(b)?),
                Step::Quotient(a, b) => models.quotient(of(a)?, of(b)?),
                Step::SquareRoot(a) => models.square_root(of(a)?),
                Step::Call(name, a) => {
                    models.work.update(|it| it + if is_slow_function(name) { WORK_OF_A_SLOW_FUNCTION } else { 0 });
                    models.composed(series::named(name).ok_or(at)?, of(a)?)
                }
            };
            values[index] = Some(Some(value).filter(Model::is_finite).ok_or(at)?);
        }
        values.pop().flatten().filter(|it| !it.has_pole()).ok_or(&self.steps[node.0].1)
    }

    fn root(&self, equation: &Equation<'a>, models: &Models, operands: &[Model]) -> Option<Model> {
        let centres = operands.iter().map(|it| (!it.has_pole()).then(|| &it.terms()[0])).collect::<Option<Vec<_>>>()?;
        models.work.update(|it| it + WORK_OF_A_ROOT);
        let centre = match &equation.solver {
            Solver::Inverse(name) => centres[0].of_function(name),
            Solver::Search(search, constants, names) => {
                let value = |it: &&Interval| Value::Interval([it.low.clone(), it.high.clone()].into());
                let variables = constants.iter().cloned().chain(names.iter().copied().zip(centres.iter().map(value)));
                let found = self.evaluator.with_variables(variables.collect()).expr(search).ok()?;
                let [low, high] = found.ends(&search.span).ok()?;
                Interval::new(self.one.precision(), low, high)
            }
        };
        let difference = |models: &Models, y: &Model, operands: &[Model]| {
            let given = [(equation.unknown, y)].into_iter().chain(equation.operands.iter().copied().zip(operands));
            self.model_from(equation.difference, models, &Vec::from_iter(given)).ok()
        };
        root::model(models, &difference, operands, Some(centre).filter(Interval::is_finite)?, &equation.range)
    }

    /// For each step, whether the node depends on it other than through a step that is given.
    fn needed_for(&self, node: Node, is_given: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut needed = Vec::from_iter((0..=node.0).map(|index| index == node.0));
        for index in (0..=node.0).rev() {
            match self.steps[index].0 {
                _ if !needed[index] || is_given(index) => {}
                Step::Variable | Step::Constant(_) | Step::Unknown(_) => {}
                Step::Root(number) => {
                    self.equations[number].iter().flat_map(|it| &it.operands).for_each(|it| needed[it.0] = true)
                }
                Step::Negation(a) | Step::SquareRoot(a) | Step::Call(_, a) => needed[a.0] = true,
                Step::Sum(a, b) | Step::Product(a, b) | Step::Quotient(a, b) => {
                    (needed[a.0], needed[b.0]) = (true, true)
                }
            }
        }
        needed
    }

    pub fn constant(&mut self, expr: &'a Expr) -> Result<Interval> {
        let value = self.evaluator.expr(expr)?;
        let [low, high] = [0, 1].map(|side| value.end(side).into_number(&expr.span));
        Ok(Interval::new(self.one.precision(), low?, high?))
    }

    fn varies(&self, expr: &Expr) -> bool {
        let stmt = Stmt::Expr(expr.clone());
        self.varying.iter().any(|(name, _)| stmt.mentions(name))
    }

    pub fn formula(&mut self, expr: &'a Expr) -> Result<Node> {
        let at = &expr.span;
        let step = match &expr.kind {
            _ if !self.varies(expr) => Step::Constant(self.constant(expr)?),
            _ if let Some(&(_, node)) = self.varying.iter().rfind(|it| Some(it.0) == expr.as_name()) => {
                return Ok(node);
            }
            ExprKind::Neg(inner) => Step::Negation(self.formula(inner)?),
            ExprKind::Binary(op, left, right) => match (op, self.formula(left)?, self.formula(right)?) {
                (BinaryOp::Add, a, b) => Step::Sum(a, b),
                (BinaryOp::Sub, a, b) => Step::Sum(a, self.push(Step::Negation(b), at)),
                (BinaryOp::Mul, a, b) => self.product(a, b, at),
                (BinaryOp::Div, a, b) => Step::Quotient(a, b),
                _ => return Err(refusal(at, &format!("`{op}`"))),
            },
            ExprKind::Call(call) => return self.call(call, at),
            ExprKind::If(condition, ..) if self.varies(condition) => return Err(refusal(&condition.span, "`if`")),
            ExprKind::If(condition, then, Some(otherwise)) => {
                let arm = if self.evaluator.truth(condition)? { then } else { otherwise };
                return self.formula(arm);
            }
            ExprKind::Block(stmts, Some(tail)) => {
                let outer = (self.evaluator.variables.len(), self.varying.len());
                stmts.iter().try_for_each(|stmt| self.stmt(stmt, at))?;
                let node = self.formula(tail);
                self.evaluator.variables.truncate(outer.0);
                self.varying.truncate(outer.1);
                return node;
            }
            ExprKind::Macro(call) => return self.solve(expr, call),
            _ => return Err(refusal(at, "this kind of expression")),
        };
        Ok(self.push(step, at))
    }

    /// The root of an equation, whose sides `sides` reads from its unknown.
    fn root_of(
        &mut self,
        (solver, operands, range): (Solver<'a>, Vec<Node>, Interval),
        at: &Span,
        sides: impl FnOnce(&mut Self, Node) -> Result<[Node; 2]>,
    ) -> Result<Node> {
        let number = self.equations.len();
        self.equations.push(None);
        let unknown = self.push(Step::Unknown(number), at);
        let [left, right] = sides(self, unknown)?;
        let negation = self.push(Step::Negation(right), at);
        let difference = self.push(Step::Sum(left, negation), at);
        self.equations[number] = Some(Equation { unknown, difference, operands, range, solver });
        Ok(self.push(Step::Root(number), at))
    }

    fn solve(&mut self, search: &'a Expr, call: &'a Macro) -> Result<Node> {
        let ("solve", ExprKind::Binary(BinaryOp::Eq, left, right), [range]) =
            (call.name.as_str(), &call.subject.kind, &call.ranges[..])
        else {
            return Err(refusal(&search.span, &format!("`{}!`", call.name)));
        };
        if let Some(end) = [&range.start, &range.end].into_iter().find(|it| self.varies(it)) {
            return Err(refusal(&end.span, "a range that varies"));
        }
        let [low, high] = [&range.start, &range.end].map(|end| self.evaluator.expr(end)?.ends(&end.span));
        let ([_, low], [high, _], whole) = (low?, high?, Stmt::Expr(search.clone()));
        let (names, operands) = self.varying.iter().copied().filter(|(name, _)| whole.mentions(name)).unzip();
        let solver = Solver::Search(search, self.evaluator.variables.clone(), names);
        self.root_of((solver, operands, Interval { low, high }), &search.span, |graph, unknown| {
            graph.varying.push((&range.variable.text, unknown));
            let sides = [graph.formula(left)?, graph.formula(right)?];
            graph.varying.pop();
            Ok(sides)
        })
    }

    /// Takes erfc(x) exp(x²) as one function, which varies far more slowly than its factors.
    fn product(&mut self, a: Node, b: Node, at: &Span) -> Step {
        let argument = |node: Node, function: &str| match &self.steps[node.0].0 {
            Step::Call(name, x) if name == function => Some(*x),
            _ => None,
        };
        let scaled = |a, b| {
            let (x, square) = argument(a, "erfc").zip(argument(b, "exp"))?;
            (self.steps[square.0].0 == Step::Product(x, x)).then(|| Step::Call("erfcx".into(), x))
        };
        match self.steps[a.0].0 {
            Step::Product(first, last) if let Some(step) = scaled(last, b) => Step::Product(first, self.push(step, at)),
            _ => scaled(a, b).or(scaled(b, a)).unwrap_or(Step::Product(a, b)),
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt, at: &Span) -> Result<()> {
        match stmt {
            _ if !self.varying.iter().any(|(name, _)| stmt.mentions(name)) => self.evaluator.stmt(stmt, at),
            Stmt::Let { pattern: Pattern::Name { name, .. }, value, .. } => {
                self.formula(value).map(|node| self.varying.push((&name.text, node)))
            }
            _ => Err(refusal(at, "any statement but a `let` of one name")),
        }
    }

    fn call(&mut self, call: &'a Call, at: &Span) -> Result<Node> {
        let node = match (call.name.as_str(), &call.args[..]) {
            ("pow", [base, exponent]) => {
                let [base, exponent] = [self.formula(base)?, self.formula(exponent)?];
                self.power(base, exponent, at)
            }
            ("hypot", [a, b]) => {
                let [a, b] = [self.formula(a)?, self.formula(b)?].map(|it| self.push(Step::Product(it, it), at));
                let sum = self.push(Step::Sum(a, b), at);
                self.function("sqrt", sum, at)
            }
            (name @ ("erfinv" | "erfcinv" | "normcdfinv"), [x]) => {
                let x = self.formula(x)?;
                return self.root_of((Solver::Inverse(name), vec![x], self.one.whole_line()), at, |graph, y| {
                    let image = graph.function(name.trim_end_matches("inv"), y, at);
                    Ok([image.ok_or_else(|| refusal(at, name))?, x])
                });
            }
            (name, [x]) => self.formula(x).map(|x| self.function(name, x, at))?,
            _ => None,
        };
        node.ok_or_else(|| refusal(&call.name_span, &format!("`{}`", call.name)))
    }

    fn function(&mut self, name: &str, x: Node, at: &Span) -> Option<Node> {
        let step = match name {
            "sqrt" => Step::SquareRoot(x),
            "rsqrt" | "rcbrt" => {
                Step::Quotient(self.push(Step::Constant(self.one.clone()), at), self.function(&name[1..], x, at)?)
            }
            "tan" => Step::Quotient(self.function("sin", x, at)?, self.function("cos", x, at)?),
            "tanpi" => Step::Quotient(self.function("sinpi", x, at)?, self.function("cospi", x, at)?),
            "tanh" => Step::Quotient(self.function("sinh", x, at)?, self.function("cosh", x, at)?),
            "asinpi" | "acospi" | "atanpi" => {
                Step::Quotient(self.function(&name[..4], x, at)?, self.push(Step::Constant(series::pi(&self.one)), at))
            }
            "normcdf" => {
                let half = self.one.number(0.5);
                let [scale, half] =
                    [-&half.monotone(rug::Float::sqrt_round), half].map(|it| self.push(Step::Constant(it), at));
                let scaled = self.push(Step::Product(x, scale), at);
                Step::Product(self.function("erfc", scaled, at)?, half)
            }
            "gamma" => Step::Call("exp".into(), self.function("lgamma", x, at)?),
            _ => series::named(name).map(|_| Step::Call(name.into(), x))?,
        };
        Some(self.push(step, at))
    }

    /// By squaring for an integer exponent, and else through the logarithm.
    fn power(&mut self, base: Node, exponent: Node, at: &Span) -> Option<Node> {
        let integer = match &self.steps[exponent.0].0 {
            Step::Constant(Interval { low, high }) if low == high => crate::number::to_integer(low),
            _ => None,
        };
        let Some(n) = integer.and_then(|it| it.to_i8()) else {
            let logarithm = self.function("ln", base, at)?;
            let product = self.push(Step::Product(exponent, logarithm), at);
            return self.function("exp", product, at);
        };
        let one = self.push(Step::Constant(self.one.clone()), at);
        let mut power = if n == 0 { one } else { base };
        for bit in (0..n.unsigned_abs().max(1).ilog2()).rev() {
            power = self.push(Step::Product(power, power), at);
            if n.unsigned_abs() >> bit & 1 == 1 {
                power = self.push(Step::Product(power, base), at);
            }
        }
        Some(if n < 0 { self.push(Step::Quotient(one, power), at) } else { power })
    }
}
