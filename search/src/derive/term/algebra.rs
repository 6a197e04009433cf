//! Sums and products as lists, in which equal parts cancel.

use super::{Node, Term};
use indexmap::IndexMap;
use lanesmith::syntax::BinaryOp;
use rug::Rational;
use rug::ops::Pow;

/// A power with a greater exponent stays a call.
const GREATEST_POWER: i32 = 64;

/// The coefficient of each term. A number is a multiple of the term 1.
#[derive(Clone, Default)]
pub struct Sum(pub IndexMap<Term, Rational>);

/// A number, and the exponent of each other factor.
#[derive(Clone)]
pub struct Product {
    pub coefficient: Rational,
    pub factors: IndexMap<Term, i32>,
}

/// The exponent of a `pow` that products can stand for.
pub fn small_integer(term: Term) -> Option<i32> {
    term.number().filter(|it| it.is_integer())?.numer().to_i32().filter(|it| it.abs() <= GREATEST_POWER)
}

impl Sum {
    pub fn of(term: Term) -> Self {
        let mut sum = Self::default();
        sum.add(term, &1.into());
        sum
    }

    pub fn add(&mut self, term: Term, times: &Rational) {
        if let Node::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) = *term.node() {
            self.add(a, times);
            return self.add(b, &(times.clone() * if op == BinaryOp::Add { 1 } else { -1 }));
        }
        let Product { coefficient, factors } = Product::of(term);
        let (rest, times) = (Product { coefficient: 1.into(), factors }.term(), coefficient * times);
        if rest.is_sum() {
            return self.add(rest, &times);
        }
        *self.0.entry(rest).or_default() += times;
        self.0.retain(|_, coefficient| *coefficient != 0);
    }

    /// Each term with its coefficient.
    pub fn terms(&self) -> Vec<Term> {
        let whole =
            |(&term, times): (&Term, &Rational)| Product { coefficient: times.clone(), ..Product::of(term) }.term();
        self.0.iter().map(whole).collect()
    }

    /// The constants make one term. A positive one comes first.
    pub fn term(&self) -> Term {
        let (constants, mut others): (Vec<_>, Vec<_>) = self.terms().into_iter().partition(|it| it.is_constant());
        others.sort();
        others.extend(constants.into_iter().reduce(plus));
        others.sort_by_key(|&it| Product::of(it).coefficient < 0);
        others.into_iter().fold(0.into(), plus)
    }
}

fn plus(sum: Term, term: Term) -> Term {
    match Product::of(term) {
        Product { coefficient, factors } if coefficient < 0 && !sum.is(0) => {
            sum - Product { coefficient: -coefficient, factors }.term()
        }
        _ => sum + term,
    }
}

impl Product {
    pub fn of(term: Term) -> Self {
        let mut product = Self { coefficient: 1.into(), factors: IndexMap::new() };
        product.multiply(term, 1);
        product
    }

    pub fn multiply(&mut self, term: Term, exponent: i32) {
        match *term.node() {
            Node::Number(ref number) if *number != 0 || exponent > 0 => {
                self.coefficient *= number.clone().pow(exponent)
            }
            Node::Neg(size) => [size, (-1).into()].into_iter().for_each(|it| self.multiply(it, exponent)),
            Node::Binary(op @ (BinaryOp::Mul | BinaryOp::Div), a, b) => {
                self.multiply(a, exponent);
                self.multiply(b, if op == BinaryOp::Mul { exponent } else { -exponent });
            }
            Node::Call("pow", ref args)
                if let Some(power) = small_integer(args[1]).and_then(|it| small_integer((it * exponent).into())) =>
            {
                self.multiply(args[0], power)
            }
            _ => {
                let total = self.factors.get(&term).unwrap_or(&0) + exponent;
                let radicand = term.argument_of("sqrt");
                self.factors.insert(term, if radicand.is_some() { total % 2 } else { total });
                self.factors.retain(|_, exponent| *exponent != 0);
                radicand.filter(|_| total / 2 != 0).into_iter().for_each(|it| self.multiply(it, total / 2));
            }
        }
    }

    /// The constants make one factor, and there is one division at most.
    pub fn term(&self) -> Term {
        let mut factors = Vec::from_iter(self.factors.iter().map(|(&factor, &exponent)| (factor, exponent)));
        factors.sort();
        let of = |is_constant: bool, sign: i32| {
            let own = factors.iter().filter(|it| it.0.is_constant() == is_constant && it.1.signum() == sign);
            own.fold(Term::from(1), |product, it| product * it.0.power(it.1.abs()))
        };
        let constant = Term::from(self.coefficient.clone()) * of(true, 1) / of(true, -1);
        if self.coefficient == 0 { 0.into() } else { constant * of(false, 1) / of(false, -1) }
    }
}

/// With equal terms and factors collected.
pub fn collected(term: Term) -> Term {
    Sum::of(term).term()
}
