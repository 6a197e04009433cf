//! The values of terms, by MPFR.

use super::read::parse;
use super::{Node, Term};
use lanesmith::constant::Bindings;
use lanesmith::syntax::BinaryOp;
use lanesmith::types::Scalar;
use lanesmith_oracle::{accurate_value, apply};
use rug::Float;
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Each operation of a `Point` is rounded to so many bits.
pub const PRECISION: u32 = 256;

/// A term as a function of one variable, within 2^-bits however it cancels. It is NaN where the oracle has no value.
pub fn accurate(term: Term, variable: &'static str, bits: u32) -> impl Fn(&Float) -> Float + Sync {
    let formula = parse(&term.to_string());
    move |x| {
        let variables = [(variable, x.clone())];
        let value = |formula| accurate_value(formula, &Bindings::default(), Scalar::F64, &variables, bits).ok();
        formula.as_ref().ok().and_then(value).unwrap_or_else(|| Float::with_val(2, f64::NAN))
    }
}

fn of_constant(term: Term) -> Float {
    static KNOWN: LazyLock<Mutex<FxHashMap<Term, Float>>> = LazyLock::new(Mutex::default);
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let found = known().get(&term).cloned();
    found.unwrap_or_else(|| {
        let value = accurate(term, "x", PRECISION)(&Float::new(2));
        known().entry(term).or_insert(value).clone()
    })
}

/// Values of the variables, and what is known of terms there. A condition is 1 or 0.
#[derive(Clone, Default)]
pub struct Point(FxHashMap<Term, Float>);

impl Point {
    pub fn at(variable: Term, value: f64) -> Self {
        let mut point = Self::default();
        point.set(variable, Float::with_val(53, value));
        point
    }

    pub fn set(&mut self, variable: Term, value: Float) {
        self.0.insert(variable, value);
    }

    pub fn holds(&mut self, condition: Term) -> bool {
        *self.value(condition) == 1
    }

    /// The nearest double.
    pub fn double(&mut self, term: Term) -> f64 {
        self.value(term).to_f64()
    }

    /// log₂ of its size, which may be far beyond the doubles.
    pub fn log2(&mut self, term: Term) -> f64 {
        log2(self.value(term))
    }

    pub fn value(&mut self, term: Term) -> &Float {
        if !self.0.contains_key(&term) {
            let value = self.compute(term);
            self.0.insert(term, value);
        }
        &self.0[&term]
    }

    /// A macro that has a variable is NaN. No code computes one, and it would take long.
    fn compute(&mut self, term: Term) -> Float {
        let truth = |holds: bool| Float::with_val(2, u8::from(holds));
        match *term.node() {
            Node::Number(ref number) => Float::with_val(PRECISION, number),
            Node::Named(_) | Node::Macro(..) if term.is_constant() => of_constant(term),
            Node::Named(_) | Node::Variable(_) | Node::Macro(..) => Float::with_val(2, f64::NAN),
            Node::Neg(size) => -self.value(size).clone(),
            Node::Not(inner) => truth(!self.holds(inner)),
            Node::If(condition, then, otherwise) => {
                let arm = if self.holds(condition) { then } else { otherwise };
                self.value(arm).clone()
            }
            Node::Binary(BinaryOp::And, a, b) => truth(self.holds(a) && self.holds(b)),
            Node::Binary(BinaryOp::Or, a, b) => truth(self.holds(a) || self.holds(b)),
            Node::Binary(op, a, b) => {
                [a, b].into_iter().for_each(|it| _ = self.value(it));
                let (a, b) = (&self.0[&a], &self.0[&b]);
                match op {
                    BinaryOp::Add => Float::with_val(PRECISION, a + b),
                    BinaryOp::Sub => Float::with_val(PRECISION, a - b),
                    BinaryOp::Mul => Float::with_val(PRECISION, a * b),
                    BinaryOp::Div => Float::with_val(PRECISION, a / b),
                    BinaryOp::Rem => Float::with_val(PRECISION, a % b),
                    _ => truth(op.compare(a.partial_cmp(b)) == Some(true)),
                }
            }
            Node::Call("fma", ref args) => self.value(args[0] * args[1] + args[2]).clone(),
            Node::Call(name, ref args) => {
                args.iter().for_each(|&it| _ = self.value(it));
                apply(name, &Vec::from_iter(args.iter().map(|it| &self.0[it])), PRECISION).expect("the oracle has it")
            }
        }
    }

    /// With the arm of each `if` that is taken here, and with each `abs`, `min`, `max` and `copysign` decided likewise.
    pub fn branch(&mut self, term: Term) -> Term {
        let chosen = match *term.node() {
            _ if term.is_constant() => return term,
            Node::Macro(..) => return term,
            Node::If(condition, then, otherwise) => [otherwise, then][usize::from(self.holds(condition))],
            Node::Call("abs", ref args) => [args[0], -args[0]][usize::from(*self.value(args[0]) < 0)],
            Node::Call(name @ ("min" | "max"), ref args) => {
                args[usize::from((*self.value(args[0] - args[1]) < 0) == (name == "max"))]
            }
            Node::Call("copysign", ref args) => {
                args[0].through("abs") * Term::from(if self.value(args[1]).is_sign_negative() { -1 } else { 1 })
            }
            _ => return term.map(|child| self.branch(child)),
        };
        self.branch(chosen)
    }
}

/// Of the size of a number.
pub fn log2(value: &Float) -> f64 {
    let (significand, exponent) = value.to_f64_exp();
    significand.abs().log2() + f64::from(exponent)
}
