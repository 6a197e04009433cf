//! Formulas as interned graphs, which can be compared, rewritten and printed.

pub mod algebra;
mod print;
mod read;
mod value;

pub use print::{Binding, decimal};
pub use read::{Reader, pattern};
pub use value::{PRECISION, Point, accurate, log2};

use internment::Intern;
use lanesmith::constant::NamedNumber;
use lanesmith::syntax::BinaryOp;
use rug::Rational;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Equal terms are one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(Intern<(Node, IsConstant)>);

type IsConstant = bool;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Node {
    Number(Rational),
    Named(NamedNumber),
    /// An argument of the builtin, or the variable of a request or a macro.
    Variable(&'static str),
    Neg(Term),
    /// Arithmetic, a comparison or a connective.
    Binary(BinaryOp, Term, Term),
    Not(Term),
    /// A function of formulas, by its name there.
    Call(&'static str, Vec<Term>),
    If(Term, Term, Term),
    /// `solve!` or `series!`, with its subject, its variable and the ends of its range.
    Macro(&'static str, Term, &'static str, [Term; 2]),
}

pub fn interned(name: &str) -> &'static str {
    lanesmith::Word::new(name).as_str()
}

impl Node {
    fn children(&self) -> Vec<Term> {
        match self {
            Self::Number(_) | Self::Named(_) | Self::Variable(_) => Vec::new(),
            Self::Neg(only) | Self::Not(only) => vec![*only],
            Self::Binary(_, a, b) => vec![*a, *b],
            Self::Call(_, args) => args.clone(),
            Self::If(condition, then, otherwise) => vec![*condition, *then, *otherwise],
            Self::Macro(_, subject, _, [start, end]) => vec![*subject, *start, *end],
        }
    }

    /// Whether it has a variable that passes the test, and that no macro of its own binds.
    fn has_free(&self, test: &dyn Fn(&str) -> bool) -> bool {
        let has = |term: &Term, test: &dyn Fn(&str) -> bool| !term.is_constant() && term.node().has_free(test);
        match self {
            Self::Variable(name) => test(name),
            Self::Macro(_, subject, bound, ends) => {
                has(subject, &|name| name != *bound && test(name)) || ends.iter().any(|it| has(it, test))
            }
            _ => self.children().iter().any(|child| has(child, test)),
        }
    }
}

impl From<Node> for Term {
    fn from(node: Node) -> Self {
        let is_constant = !node.has_free(&|_| true);
        Self(Intern::new((node, is_constant)))
    }
}

impl From<Rational> for Term {
    fn from(number: Rational) -> Self {
        Node::Number(number).into()
    }
}

impl From<i32> for Term {
    fn from(number: i32) -> Self {
        Rational::from(number).into()
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        match Rational::from_f64(number) {
            Some(exact) => exact.into(),
            None if number.is_nan() => Node::Named(NamedNumber::Nan).into(),
            None => Self::from(Node::Named(NamedNumber::Inf)) * Self::from(number.signum()),
        }
    }
}

impl Term {
    pub fn node(self) -> &'static Node {
        &self.0.as_ref().0
    }

    pub fn variable(name: &str) -> Self {
        Node::Variable(interned(name)).into()
    }

    pub fn call(name: &'static str, args: &[Self]) -> Self {
        Node::Call(name, args.into()).into()
    }

    /// A function of it alone.
    pub fn through(self, name: &'static str) -> Self {
        Self::call(name, &[self])
    }

    pub fn number(self) -> Option<&'static Rational> {
        if let Node::Number(number) = self.node() { Some(number) } else { None }
    }

    pub fn is(self, number: i32) -> bool {
        self.number().is_some_and(|it| *it == number)
    }

    /// Its argument, if it is a call of this function.
    pub fn argument_of(self, function: &str) -> Option<Self> {
        if let Node::Call(name, args) = self.node() { (*name == function).then(|| args[0]) } else { None }
    }

    pub fn binary(op: BinaryOp, a: Self, b: Self) -> Self {
        use BinaryOp::*;
        match (op, a.number(), b.number()) {
            (Add, Some(a), Some(b)) => Rational::from(a + b).into(),
            (Sub, Some(a), Some(b)) => Rational::from(a - b).into(),
            (Mul, Some(a), Some(b)) => Rational::from(a * b).into(),
            (Div, Some(a), Some(b)) if *b != 0 => Rational::from(a / b).into(),
            (Add | Sub, ..) if b.is(0) => a,
            (Mul | Div, ..) if b.is(1) => a,
            (Add, ..) if a.is(0) => b,
            (Mul, ..) if a.is(1) => b,
            (Sub, ..) if a.is(0) => -b,
            (Mul, ..) if a.is(-1) => -b,
            (Mul, ..) if b.is(-1) => -a,
            (Add, _, Some(number)) if *number < 0 => a - -b,
            (Sub, _, Some(number)) if *number < 0 => a + -b,
            (Add, ..) if let Node::Neg(size) = b.node() => a - *size,
            (Sub, ..) if let Node::Neg(size) = b.node() => a + *size,
            _ => Node::Binary(op, a, b).into(),
        }
    }

    pub fn children(self) -> Vec<Self> {
        self.node().children()
    }

    /// With another term for each child.
    pub fn map(self, change: impl FnMut(Self) -> Self) -> Self {
        let new = Vec::from_iter(self.children().into_iter().map(change));
        match self.node() {
            Node::Number(_) | Node::Named(_) | Node::Variable(_) => self,
            Node::Neg(_) => -new[0],
            Node::Not(_) => Node::Not(new[0]).into(),
            Node::Binary(op, ..) => Self::binary(*op, new[0], new[1]),
            Node::Call(name, _) => Self::call(name, &new),
            Node::If(..) => Node::If(new[0], new[1], new[2]).into(),
            Node::Macro(name, _, variable, _) => Node::Macro(name, new[0], variable, [new[1], new[2]]).into(),
        }
    }

    /// Applies a rule to each part that is no constant, from the leaves up.
    pub fn transform(self, rule: &mut impl FnMut(Self) -> Self) -> Self {
        self.transform_unless(&Self::is_constant, rule, &mut FxHashMap::default())
    }

    fn transform_unless(
        self,
        stays: &dyn Fn(Self) -> bool,
        rule: &mut dyn FnMut(Self) -> Self,
        done: &mut FxHashMap<Self, Self>,
    ) -> Self {
        done.get(&self).copied().or(stays(self).then_some(self)).unwrap_or_else(|| {
            let with_new_children = self.map(|child| child.transform_unless(stays, rule, done));
            *done.entry(self).or_insert(rule(with_new_children))
        })
    }

    pub fn substitute(self, old: Self, new: Self) -> Self {
        self.transform_unless(&|_| false, &mut |part| part, &mut FxHashMap::from_iter([(old, new)]))
    }

    /// Each of its parts once, children first, but for those inside a macro.
    pub fn parts(self) -> Vec<Self> {
        fn visit(term: Term, seen: &mut FxHashSet<Term>, all: &mut Vec<Term>) {
            if seen.insert(term) {
                if !matches!(term.node(), Node::Macro(..)) {
                    term.children().into_iter().for_each(|child| visit(child, seen, all));
                }
                all.push(term);
            }
        }
        let mut all = Vec::new();
        visit(self, &mut FxHashSet::default(), &mut all);
        all
    }

    pub fn is_constant(self) -> bool {
        self.0.1
    }

    /// Whether it has no more than so many nodes when it is written out as a tree.
    pub fn is_shorter_than(self, most: usize) -> bool {
        fn fits(term: Term, room: &mut usize) -> bool {
            room.checked_sub(1).map(|rest| *room = rest).is_some()
                && term.children().into_iter().all(|it| fits(it, room))
        }
        fits(self, &mut { most })
    }

    pub fn is_sum(self) -> bool {
        matches!(self.node(), Node::Binary(BinaryOp::Add | BinaryOp::Sub, ..))
    }

    /// By squaring.
    pub fn power(self, exponent: i32) -> Self {
        match exponent {
            ..0 => Self::from(1) / self.power(-exponent),
            0 => 1.into(),
            _ if exponent % 2 == 1 => self.power(exponent - 1) * self,
            _ => self.power(exponent / 2) * self.power(exponent / 2),
        }
    }
}

impl Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        match self.node() {
            Node::Number(number) => Rational::from(-number).into(),
            Node::Neg(size) => *size,
            _ => Node::Neg(self).into(),
        }
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl $op for Term {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::binary(BinaryOp::$op, self, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
