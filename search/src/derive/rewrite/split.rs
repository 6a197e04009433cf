//! Takes a stable term apart: into its greatest part and the rest, or into an exponential and a moderate factor.

use super::identities::{definition, expansion};
use super::{DEEPEST, Rewriter, logarithm};
use crate::derive::term::algebra::{Product, Sum, collected};
use crate::derive::term::{Node, Term};
use lanesmith::syntax::BinaryOp;

/// An exponential is taken out of a product if its exponent is larger than this.
const LARGE_EXPONENT: f64 = 4.0;

impl Rewriter {
    /// Two terms whose sum it is. The second is smaller, and may be 0.
    pub(super) fn split(&mut self, term: Term) -> (Term, Term) {
        let whole = (term, 0.into());
        if term.is_constant() || self.depth > DEEPEST {
            return whole;
        }
        self.depth += 1;
        let (head, tail) = match *term.node() {
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, ..) if !self.cancels(term) => self.split_sum(term),
            Node::Neg(_) | Node::Binary(BinaryOp::Mul | BinaryOp::Div, ..) => self.split_product(term),
            Node::Call(name, ref args) => self.split_call(name, args).unwrap_or(whole),
            _ => whole,
        };
        self.depth -= 1;
        (collected(head), collected(tail))
    }

    /// The terms that are nearly as large as the greatest belong to the first part.
    fn split_sum(&mut self, sum: Term) -> (Term, Term) {
        let least = self.point.log2(sum) - 2.0;
        Sum::of(sum).terms().into_iter().fold((0.into(), 0.into()), |(heads, tails), term| {
            let (head, tail) = if self.point.log2(term) < least { (0.into(), term) } else { self.split(term) };
            (heads + head, tails + tail)
        })
    }

    /// (a + s)·(b + t) = a·b + (s·(b + t) + a·t), and (a + s) / (b + t) = a/b + (s - t·a/b) / (b + t).
    fn split_product(&mut self, product: Term) -> (Term, Term) {
        let Product { coefficient, factors } = Product::of(product);
        let (mut a, mut s) = (Term::from(coefficient), Term::from(0));
        for (factor, exponent) in factors {
            let (b, t) = self.split(factor);
            for _ in 0..exponent.abs() {
                (a, s) =
                    if exponent > 0 { (a * b, s * factor + a * t) } else { (a / b, collected(s - t * a / b) / factor) };
                s = collected(s);
            }
        }
        (a, s)
    }

    fn split_call(&mut self, name: &'static str, args: &[Term]) -> Option<(Term, Term)> {
        let (u, place) = (args[0], self.place_of(args[0]));
        if let Some(sum) = expansion(name, u, place) {
            return Some(self.split(sum));
        }
        let (head, tail) = Some(self.split(u)).filter(|it| !it.1.is(0) || name == "ln")?;
        Some(match name {
            "sqrt" => {
                let root = if head.is(1) { head } else { self.root(head).unwrap_or(head.through("sqrt")) };
                (root, tail / (u.through("sqrt") + root))
            }
            "exp" if self.point.log2(tail) < -1.0 => (head.through("exp"), head.through("exp") * tail.through("expm1")),
            "pow" => {
                let power = if head.is(1) { head } else { Term::call(name, &[head, args[1]]) };
                (power, power * (args[1] * (tail / head).through("ln1p")).through("expm1"))
            }
            "ln" => (self.logarithms(head), if tail.is(0) { tail } else { (tail / head).through("ln1p") }),
            _ => return None,
        })
    }

    /// The logarithm of a product, as a sum.
    fn logarithms(&mut self, product: Term) -> Term {
        let Product { coefficient, factors } = Product::of(product);
        factors.into_iter().fold(logarithm(coefficient.abs().into()), |sum, (factor, exponent)| {
            let size = if *self.point.value(factor) < 0 { -factor } else { factor };
            sum + Term::from(exponent) * logarithm(size)
        })
    }

    /// An exponent and a factor. The factor is the term itself if there is no exponential to take out.
    pub(super) fn exponential(&mut self, term: Term) -> (Term, Term) {
        let plain = (0.into(), term);
        if term.is_constant() || self.depth > DEEPEST {
            return plain;
        }
        self.depth += 1;
        let parts = self.exponential_of_node(term);
        self.depth -= 1;
        parts.map_or(plain, |(exponent, rest)| (collected(exponent), collected(rest)))
    }

    fn exponential_of_node(&mut self, term: Term) -> Option<(Term, Term)> {
        let of = |this: &mut Self, part| Some(this.exponential(part)).filter(|it| it.1 != part);
        match *term.node() {
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => {
                let terms = Sum::of(term).terms();
                let greatest = self.greatest(&terms)?;
                let (exponent, _) = of(self, greatest)?;
                let scaled = terms.into_iter().map(|it| match self.exponential(it) {
                    (own, rest) if own == exponent => rest,
                    (own, rest) => collected(own - exponent).through("exp") * rest,
                });
                Some((exponent, scaled.fold(0.into(), |sum, it| sum + it)))
            }
            Node::Neg(_) | Node::Binary(BinaryOp::Mul | BinaryOp::Div, ..) => {
                let Product { coefficient, factors } = Product::of(term);
                let (mut exponents, mut rests, mut has_any) = (Term::from(0), Product::of(coefficient.into()), false);
                for (factor, times) in factors {
                    let (exponent, rest) = self.exponential(factor);
                    (exponents, has_any) = (exponents + Term::from(times) * exponent, has_any || rest != factor);
                    rests.multiply(rest, times);
                }
                has_any.then(|| (exponents, rests.term()))
            }
            Node::Call("exp", ref args) => {
                (self.point.double(args[0]).abs() > LARGE_EXPONENT).then(|| (args[0], 1.into()))
            }
            Node::Call("sqrt", ref args) => of(self, args[0]).map(|it| (it.0 / 2.into(), it.1.through("sqrt"))),
            Node::Call("pow", ref args) => of(self, args[0]).and(definition("pow", args)).and_then(|power| {
                let power = self.stable(power);
                of(self, power)
            }),
            Node::Call(name, ref args) => {
                let sum = expansion(name, args[0], self.place_of(args[0]))?;
                of(self, sum)
            }
            _ => None,
        }
    }
}
