//! Rewrites a formula so that it neither cancels nor overflows near a given point.
//!
//! The values at that point say which part of a sum is the greatest. Where a sum cancels, each of its terms is split
//! into its greatest part and the rest, and the greatest parts cancel as symbols. Exponentials are taken out of sums
//! and products, and merged. A rewrite may hold only on one side of a point, or drop what is negligible there, since
//! each result is compared with the reference before it is used.

mod contract;
mod group;
pub mod identities;
mod split;

pub use contract::{contracted, fused};
pub use group::grouped;

use super::term::algebra::{Product, Sum, collected, small_integer};
use super::term::{Node, Point, Term};
use identities::{NEGLIGIBLE, asymptote, definition, is_among, replacement};
use lanesmith::constant::NamedNumber;
use lanesmith::syntax::BinaryOp;
use rustc_hash::FxHashMap;

/// A sum cancels if it has lost so many bits.
const LOST_BITS: f64 = 2.0;
/// Rewriting stops at this depth, and at terms of this size.
const DEEPEST: usize = 40;
const LONGEST: usize = 400;
/// The functions that are always replaced by their definitions, so that the rules need not know them.
const DEFINED: &str = "exp2 exp10 log2 log10 rsqrt hypot normcdf asinpi acospi atanpi";

pub struct Rewriter {
    point: Point,
    done: FxHashMap<Term, Term>,
    depth: usize,
    /// What is negligible is dropped. That must wait until nothing cancels any more.
    prunes: bool,
}

/// With all functions that have one replaced by their definitions.
pub fn expanded(term: Term) -> Term {
    term.transform(&mut |part| match part.node() {
        Node::Call(name, args) if !is_among(name, "pow erfc erfcx") => definition(name, args).map_or(part, expanded),
        _ => part,
    })
}

/// The form of a term that suits a point, and the same without what is negligible there.
pub fn near(term: Term, point: Point) -> [Term; 2] {
    let mut rewriter = Rewriter { point, done: FxHashMap::default(), depth: 0, prunes: false };
    let branch = rewriter.point.branch(term);
    let stable = rewriter.stable(branch);
    [stable, Rewriter { done: FxHashMap::default(), prunes: true, ..rewriter }.stable(stable)]
}

impl Rewriter {
    fn stable(&mut self, term: Term) -> Term {
        if let Some(&known) = self.done.get(&term) {
            return known;
        } else if term.is_constant() || self.depth > DEEPEST || !term.is_shorter_than(LONGEST) {
            return term;
        }
        // A rule that comes back to this term leaves it as it is.
        self.done.insert(term, term);
        self.depth += 1;
        let result = match *term.node() {
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => {
                let terms = Sum::of(term).terms().into_iter().map(|it| self.stable(it));
                let sum = terms.fold(0.into(), |sum, it| sum + it);
                self.sum(sum)
            }
            Node::Neg(_) | Node::Binary(BinaryOp::Mul | BinaryOp::Div, ..) => {
                let Product { coefficient, factors } = Product::of(term);
                let mut product = Product::of(coefficient.into());
                factors.into_iter().for_each(|(factor, exponent)| product.multiply(self.stable(factor), exponent));
                self.product(product)
            }
            Node::Call(name, ref args) => {
                let args = Vec::from_iter(args.iter().map(|&it| self.stable(it)));
                self.call(name, &args)
            }
            _ => term,
        };
        self.depth -= 1;
        self.done.insert(term, result);
        result
    }

    fn greatest(&mut self, terms: &[Term]) -> Option<Term> {
        terms.iter().map(|&it| (it, self.point.log2(it))).max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }

    fn cancels(&mut self, sum: Term) -> bool {
        let terms = Sum::of(sum).terms();
        let greatest = self.greatest(&terms).filter(|_| terms.len() > 1 && !sum.is_constant());
        greatest.is_some_and(|it| self.point.log2(sum) < self.point.log2(it) - LOST_BITS)
    }

    /// For a sum whose terms are stable.
    fn sum(&mut self, term: Term) -> Term {
        let sum = collected(term);
        let terms = Sum::of(sum).terms();
        if !self.cancels(sum) {
            let least = self.point.log2(sum) + NEGLIGIBLE;
            let is_negligible = |this: &mut Self, it| this.prunes && least.is_finite() && this.point.log2(it) < least;
            return collected(terms.into_iter().filter(|&it| !is_negligible(self, it)).fold(0.into(), |a, b| a + b));
        }
        let zero = Term::from(0);
        let parts = Vec::from_iter(terms.iter().map(|&it| self.split(it)));
        let (head, tail) = parts.into_iter().fold((zero, zero), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        let head = self.without_vanishing_constants(head);
        if !self.cancels(head) && !tail.is(0) {
            return self.stable(collected(head + tail));
        }
        match common_denominator(&terms) {
            Some((above, below))
                if let above = self.stable(above)
                    && (!self.cancels(above) || Sum::of(above).0.keys().all(|it| it.children().is_empty())) =>
            {
                self.stable(above / below)
            }
            _ => sum,
        }
    }

    /// Constants such as ln 4 - 2·ln 2 cancel only by their values.
    fn without_vanishing_constants(&mut self, term: Term) -> Term {
        let constants = Vec::from_iter(Sum::of(term).terms().into_iter().filter(|it| it.is_constant()));
        let all = constants.iter().fold(Term::from(0), |sum, &it| sum + it);
        let vanish = self.greatest(&constants).is_some_and(|it| self.point.log2(all) < self.point.log2(it) - 200.0);
        collected(if vanish { term - all } else { term })
    }

    /// Its exponentials become one, and what is left of the other factors is of a moderate size.
    fn product(&mut self, product: Product) -> Term {
        let plain = product.term();
        let varying = product.factors.iter().filter(|it| !it.0.is_constant());
        match self.exponential(plain) {
            (exponent, rest) if Vec::from_iter(varying.map(|it| *it.1)) != [1] && rest != plain => {
                let (exponent, rest) = (self.stable(exponent), self.stable(rest));
                Product::of(if exponent.is(0) { rest } else { exponent.through("exp") * rest }).term()
            }
            _ => plain,
        }
    }

    fn place_of(&mut self, term: Term) -> (f64, f64) {
        (self.point.double(term), self.point.log2(term))
    }

    fn call(&mut self, name: &'static str, args: &[Term]) -> Term {
        let (u, plain, one) = (args[0], Term::call(name, args), Term::from(1));
        let (place, pi) = (self.place_of(u), Term::from(Node::Named(NamedNumber::Pi)));
        let has_pi = |it: &Term| Product::of(*it).factors.get(&pi) == Some(&1);
        let other = match name {
            _ if plain.is_constant() => return plain,
            _ if is_among(name, DEFINED) => definition(name, args),
            _ if let Some(rest) = asymptote(name, u, place).filter(|_| self.prunes) => Some(rest),
            _ if let Some(better) = replacement(name, u, place) => Some(better),
            "abs" => Some(self.point.branch(plain)),
            "sin" | "cos" | "tan" if Sum::of(u).0.keys().all(has_pi) => {
                let turns = Sum::of(u).terms().into_iter().fold(0.into(), |sum: Term, it| sum + it / pi);
                Some(collected(turns).through(super::term::interned(&format!("{name}pi"))))
            }
            "pow" if let Some(exponent) = small_integer(args[1]) => Some(u.power(exponent)),
            "pow" if u.is_constant() || !args[1].is_constant() || (place.0 - 1.0).abs() < 0.25 => {
                definition(name, args)
            }
            "sqrt" => self.root(u),
            "exp" | "expm1" => powers_of_logarithms(u).map(|it| if name == "exp" { it } else { it - one }),
            "ln" if (place.0 - 1.0).abs() < 0.25 && !u.children().is_empty() => Some((u - one).through("ln1p")),
            "ln" => Some(self.exponential(u)).filter(|it| it.1 != u).map(|it| it.0 + logarithm(it.1)),
            "ln1p" if place.0 > 2.0 => Some((one + u).through("ln")).filter(|_| self.exponential(u).1 != u),
            _ => None,
        };
        other.map_or(plain, |it| self.stable(it))
    }

    /// Takes the squares out of the root of a product.
    fn root(&mut self, radicand: Term) -> Option<Term> {
        let (mut inside, mut outside) = (Product::of(radicand), Term::from(1));
        for (&factor, exponent) in &mut inside.factors {
            outside = outside * self.point.branch(factor.through("abs")).power(*exponent / 2);
            *exponent %= 2;
        }
        let inside = inside.term();
        (!outside.is(1)).then(|| if inside.is(1) { outside } else { outside * inside.through("sqrt") })
    }
}

fn logarithm(term: Term) -> Term {
    if term.is(1) { 0.into() } else { term.argument_of("exp").unwrap_or(term.through("ln")) }
}

/// The exponential of a sum, if that has whole multiples of logarithms.
fn powers_of_logarithms(exponent: Term) -> Option<Term> {
    let (mut rest, mut product) = (Sum::of(exponent), Term::from(1));
    rest.0.retain(|term, times| {
        let base = term.argument_of("ln").or(term.argument_of("ln1p").map(|it| Term::from(1) + it));
        let power = base.filter(|it| !it.is_constant()).zip(small_integer(times.clone().into()));
        power.inspect(|(base, times)| product = product * base.power(*times)).is_none()
    });
    (!product.is(1)).then(|| if rest.0.is_empty() { product } else { product * rest.term().through("exp") })
}

/// The numerator and the denominator of a sum that has quotients.
fn common_denominator(terms: &[Term]) -> Option<(Term, Term)> {
    let mut below = Product::of(1.into());
    for (factor, exponent) in terms.iter().flat_map(|&it| Product::of(it).factors) {
        let missing = -exponent - below.factors.get(&factor).unwrap_or(&0);
        if missing > 0 && !factor.is_constant() {
            below.multiply(factor, missing);
        }
    }
    let below = Some(below.term()).filter(|it| !it.is(1))?;
    Some((collected(terms.iter().fold(0.into(), |sum: Term, &it| sum + it * below)), below))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::derive::term::pattern;

    #[test]
    fn a_formula_loses_its_cancellation_and_its_overflow() {
        let x = Term::variable("x");
        for (formula, at, rewritten) in [
            ("ln(1 - exp(-u))", 1e-3, "ln(-expm1(-x))"),
            ("ln(1 - exp(-u))", 12.0, "ln1p(-exp(-x))"),
            ("ln(1 - exp(-u))", 100.0, "-exp(-x)"),
            ("ln(u + 1) - ln(u)", 1e6, "ln1p(1 / x)"),
            ("sqrt(u * u + 1) - u", 1e6, "1 / (x + sqrt(x * x + 1))"),
            ("exp(u * u) * erfc(u)", 12.0, "erfcx(x)"),
            ("ln(cosh(u))", -100.0, "ln(0.5) - x"),
            ("sin(pi * u) / u", 0.3, "sinpi(x) / x"),
        ] {
            assert_eq!(near(pattern(formula, &[x]), Point::at(x, at))[1].to_string(), rewritten, "{formula} at {at}");
        }
    }
}
