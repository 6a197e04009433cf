//! The values of a request's formula, with as much precision as it needs and at as few places as will do.

use super::Row;
use super::remez::PRECISION;
use crate::accuracy::{GREATEST_PRECISION, narrowed, reach, value_between};
use crate::{Evaluator, Value, is_slow};
use lanesmith::Result;
use lanesmith::syntax::{Expr, ExprKind, Stmt};
use rug::Float;
use rug::float::Constant;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The bits to which a node's value is right, for coefficients of one or two doubles.
const BITS: u32 = 160;
/// The numbers of nodes of an interpolant. Each set of nodes has the one before it.
const COUNTS: [usize; 3] = [15, 45, 135];

/// Chebyshev's nodes on 0..1, in order: dense at the ends, and never at one.
pub fn unit_nodes(count: usize) -> Arc<[Float]> {
    static KNOWN: LazyLock<Mutex<HashMap<usize, Arc<[Float]>>>> = LazyLock::new(Mutex::default);
    let node = |at: usize| (Float::with_val(PRECISION, Constant::Pi) * (2 * at + 1) / (4 * count)).sin().square();
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry(count).or_insert_with(|| (0..count).map(node).collect()).clone()
}

/// A formula of one variable in one row. Its first `let`s are evaluated once for each precision, unless they need the
/// variable.
pub(super) struct Function<'r, 'a> {
    row: &'r Row<'a>,
    formula: &'a Expr,
    variable: &'a str,
    constant: &'a [Stmt],
    varying: &'a [Stmt],
    tail: &'a Expr,
    /// By their precision and whether they use intervals, with the number of their constant variables.
    evaluators: HashMap<(u32, bool), (Evaluator<'a>, usize)>,
    /// That of the last value. `None` if intervals are not used.
    precision: Option<u32>,
}

impl<'r, 'a> Function<'r, 'a> {
    pub fn new(row: &'r Row<'a>, formula: &'a Expr, variable: &'a str) -> Self {
        let (stmts, tail) = match &formula.kind {
            ExprKind::Block(stmts, Some(tail)) => (&stmts[..], &**tail),
            _ => (&[][..], formula),
        };
        let (constant, varying) = stmts.split_at(stmts.iter().take_while(|it| !it.mentions(variable)).count());
        // The standard formulas are written to need no more than the fitter's own precision.
        let precision = (row.request.lock != 0).then_some(0);
        Self { row, formula, variable, constant, varying, tail, evaluators: HashMap::new(), precision }
    }

    fn evaluate(&mut self, x: &Float, precision: u32, encloses: bool) -> Result<Value> {
        let (key, at) = ((precision, encloses), &self.formula.span);
        if !self.evaluators.contains_key(&key) {
            let evaluator = self.row.evaluator(precision);
            let mut evaluator = if encloses { evaluator.enclosing() } else { evaluator };
            self.constant.iter().try_for_each(|stmt| evaluator.stmt(stmt, at))?;
            let outer = evaluator.variables.len();
            self.evaluators.insert(key, (evaluator, outer));
        }
        let (evaluator, outer) = self.evaluators.get_mut(&key).expect("it was just inserted");
        evaluator.steps = 0;
        evaluator.variables.truncate(*outer);
        evaluator.variables.push((self.variable, Value::Number(x.clone())));
        self.varying.iter().try_for_each(|stmt| evaluator.stmt(stmt, at))?;
        evaluator.expr(self.tail)
    }

    fn bits(&self) -> u32 {
        if self.row.request.wide.is_some() { PRECISION - 32 } else { BITS }
    }

    /// `None` from the first value on that intervals do not decide, such as that of `floor(j / 3 * 3)`.
    fn enclosed(&mut self, x: &Float) -> Option<Float> {
        let mut precision = self.precision.take()?;
        let ends = narrowed(self.formula, self.bits(), (&mut precision, reach([x])), |it| self.evaluate(x, it, true));
        let value = value_between(ends.ok()?);
        // The next node mostly needs as much, unless this one was a zero.
        self.precision = Some(if precision < GREATEST_PRECISION { precision } else { 0 });
        Some(value)
    }

    fn at(&mut self, x: &Float) -> Result<Float> {
        let value = match self.enclosed(x) {
            Some(value) => value,
            None => self.evaluate(x, PRECISION, false)?.into_number(&self.tail.span)?,
        };
        match Float::with_val(PRECISION, value) {
            value if value.is_finite() => Ok(value),
            value => Err(self.formula.span.error(format!("this is {value} at {} = {}", self.variable, x.to_f64()))),
        }
    }

    /// Its finite values at nodes that are in order.
    pub fn values(&mut self, nodes: &[Float]) -> Result<Vec<Float>> {
        let may_interpolate = self.precision.is_some() && self.bits() == BITS && is_costly(self.formula);
        match may_interpolate.then(|| self.interpolated(nodes)).flatten() {
            Some(values) => Ok(values),
            None => nodes.iter().map(|x| self.at(x)).collect(),
        }
    }

    /// From a Chebyshev series that has converged, and that agrees with the formula at both ends and at three more nodes.
    fn interpolated(&mut self, nodes: &[Float]) -> Option<Vec<Float>> {
        let (start, last) = (nodes.first()?, nodes.len() - 1);
        let length = nodes[last].clone() - start;
        let mut evaluator = self.row.evaluator(PRECISION).enclosing();
        evaluator.variables.push((self.variable, Value::Interval([start.clone(), nodes[last].clone()].into())));
        if !evaluator.is_unbroken(self.formula) {
            return None;
        }
        let mut known = Vec::<Float>::new();
        for count in COUNTS.into_iter().take_while(|count| 2 * count < nodes.len()) {
            let units = unit_nodes(count);
            let value = |(at, unit): (usize, &Float)| match known.get(at / 3) {
                Some(value) if at % 3 == 1 => Some(value.clone()),
                // The middle of an interval may be a removable singularity, which no node of the fit meets.
                _ => self.at(&(unit.clone() * &length + start + (length.clone() >> (BITS + 32)))).ok(),
            };
            known = units.iter().enumerate().map(value).collect::<Option<_>>()?;
            let tolerance = known.iter().map(|it| it.clone().abs()).min_by(Float::total_cmp)? >> (BITS - 16);
            let mut series = chebyshev_series(&units, &known);
            let kept = series.iter().rposition(|it| *it.as_abs() > tolerance).map_or(1, |at| at + 1);
            if kept + 3 <= count {
                series.truncate(kept + 3);
                let values = Vec::from_iter(nodes.iter().map(|x| clenshaw(&series, &((x.clone() - start) / &length))));
                let agrees =
                    |at: usize| self.at(&nodes[at]).is_ok_and(|it| (it - &values[at]).abs() >> 4u32 <= tolerance);
                return [0, last / 7, last / 2, last - last / 5, last].into_iter().all(agrees).then_some(values);
            }
        }
        None
    }
}

/// Whether its value takes longer than that of an interpolant. Each part keeps its text when a named formula is expanded.
fn is_costly(formula: &Expr) -> bool {
    match &formula.kind {
        ExprKind::Macro(_) => true,
        ExprKind::Neg(inner) => is_costly(inner),
        ExprKind::Binary(_, left, right) => is_costly(left) || is_costly(right),
        ExprKind::Call(call) => is_slow(formula) || call.args.iter().any(is_costly),
        ExprKind::If(_, then, otherwise) => is_costly(then) || otherwise.as_deref().is_some_and(is_costly),
        ExprKind::Block(stmts, tail) => {
            stmts.iter().any(|it| matches!(it, Stmt::Let { value, .. } if is_costly(value)))
                || tail.as_deref().is_some_and(is_costly)
        }
        _ => false,
    }
}

/// The coefficients of the polynomial through values at `unit_nodes`, in Tₖ(2u - 1).
fn chebyshev_series(units: &[Float], values: &[Float]) -> Vec<Float> {
    let mut sums = vec![Float::new(PRECISION); values.len()];
    for (unit, value) in units.iter().zip(values) {
        let twice = (unit.clone() * 2u8 - 1u8) * 2u8;
        let (mut last, mut this) = (twice.clone() / 2u8 * value, value.clone());
        for sum in &mut sums {
            *sum += &this;
            (last, this) = (this.clone(), this * &twice - last);
        }
    }
    sums[0] /= 2;
    sums.into_iter().map(|sum| sum * 2u8 / values.len()).collect()
}

fn clenshaw(series: &[Float], unit: &Float) -> Float {
    let t = unit.clone() * 2u8 - 1u8;
    let (twice, mut last, mut this) = (t.clone() * 2u8, Float::new(PRECISION), Float::new(PRECISION));
    for coefficient in series[1..].iter().rev() {
        (last, this) = (this.clone(), this * &twice - last + coefficient);
    }
    this * t - last + &series[0]
}
