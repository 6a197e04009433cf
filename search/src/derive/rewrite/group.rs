//! Multiplies sums out, and collects their terms by the powers of one argument.

use crate::derive::term::Term;
use crate::derive::term::algebra::{Product, Sum, collected};
use std::collections::BTreeMap;

/// A product is multiplied out only into so many terms.
const MOST_TERMS: usize = 8;

/// With each sum as a polynomial in an argument, or else only multiplied out. So `a + t·(b - a)` becomes `a·(1 - t) + t·b`.
pub fn grouped(term: Term, argument: Option<Term>) -> Term {
    let group = |sum: Term| {
        let mut by_power = BTreeMap::<i32, Term>::new();
        for mut product in Sum::of(sum).terms().into_iter().flat_map(multiplied_out).map(Product::of) {
            let power = argument.and_then(|it| product.factors.shift_remove(&it)).unwrap_or(0);
            let others = by_power.entry(power).or_insert(0.into());
            *others = *others + product.term();
        }
        by_power.into_iter().fold(0.into(), |all: Term, (power, it)| {
            all + collected(it) * argument.map_or(1.into(), |it| it.power(power))
        })
    };
    term.transform(&mut |part| if part.is_sum() && !part.is_constant() { group(part) } else { part })
}

fn multiplied_out(product: Term) -> Vec<Term> {
    let Product { coefficient, factors } = Product::of(product);
    let mut terms = vec![Term::from(coefficient)];
    for (factor, exponent) in factors {
        let parts = if exponent == 1 { Sum::of(factor).terms() } else { vec![factor.power(exponent)] };
        terms = terms.iter().flat_map(|&a| parts.iter().map(move |&b| a * b)).collect();
        if terms.len() > MOST_TERMS {
            return vec![product];
        }
    }
    terms
}
