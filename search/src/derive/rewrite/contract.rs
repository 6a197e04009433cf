//! The rewrites that hold everywhere, and put one call in place of operations that would cancel or overflow.

use crate::derive::term::algebra::{Product, Sum, collected};
use crate::derive::term::{Node, Term, pattern};
use lanesmith::syntax::BinaryOp;

/// With `expm1`, `ln1p` and `hypot` wherever they fit, and with sums of logarithms and of exponentials made safe.
pub fn contracted(term: Term) -> Term {
    term.transform(&mut |part| logarithm_of_exponentials(part).unwrap_or(part))
        .transform(&mut |part| rule(part).unwrap_or(part))
}

/// With `fma` for each sum that has a product, if all three operands are exact.
pub fn fused(term: Term) -> Term {
    let is_exact = |it: &Term| {
        matches!(it.node(), Node::Variable(_)) || it.number().is_some_and(|it| f64::from(it.to_f32()) == *it)
    };
    let of = |product: Term, sign: i32, addend: Term, its_sign: i32| match *product.node() {
        Node::Binary(BinaryOp::Mul, a, b) if [a, b, addend].iter().all(is_exact) && !product.is_constant() => {
            Some(Term::call("fma", &[Term::from(sign) * a, b, Term::from(its_sign) * addend]))
        }
        _ => None,
    };
    term.transform(&mut |part| match *part.node() {
        Node::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
            let sign = if op == BinaryOp::Add { 1 } else { -1 };
            of(a, 1, b, sign).or(of(b, sign, a, 1)).unwrap_or(part)
        }
        _ => part,
    })
}

fn logarithm_of_exponentials(term: Term) -> Option<Term> {
    let Node::Binary(op, a, b) = *term.argument_of("ln")?.node() else { return None };
    let safe = match op {
        BinaryOp::Add => "max(u, v) + ln1p(exp(-abs(u - v)))",
        BinaryOp::Sub => "u + if v - u < -1 { ln1p(-exp(v - u)) } else { ln(-expm1(v - u)) }",
        _ => return None,
    };
    Some(pattern(safe, &[a.argument_of("exp")?, b.argument_of("exp")?]))
}

fn rule(term: Term) -> Option<Term> {
    match *term.node() {
        Node::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => difference(term),
        Node::Call("ln", ref args) => {
            Sum::of(args[0]).terms().iter().any(|it| it.is(1)).then(|| collected(args[0] - 1.into()).through("ln1p"))
        }
        Node::Call("sqrt", ref args) => {
            let roots: Vec<_> = Sum::of(args[0]).terms().into_iter().map(square_root).collect::<Option<_>>()?;
            (roots.len() == 2).then(|| Term::call("hypot", &roots))
        }
        _ => None,
    }
}

fn square_root(square: Term) -> Option<Term> {
    let mut root = Product::of(square);
    let is_square = root.coefficient == 1 && root.factors.values().all(|exponent| exponent % 2 == 0);
    root.factors.values_mut().for_each(|exponent| *exponent /= 2);
    is_square.then(|| root.term())
}

/// Rewrites the first two terms of a sum that have opposite coefficients, and a rule.
fn difference(term: Term) -> Option<Term> {
    let sum = Sum::of(term);
    let pairs = sum.0.iter().flat_map(|a| sum.0.iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a.1.clone() + b.1 == 0).find_map(|((&a, times), (&b, _))| {
        let both = |name| a.argument_of(name).zip(b.argument_of(name)).map(<[Term; 2]>::from);
        let better = match () {
            () if let Some(u) = a.argument_of("exp").filter(|_| b.is(1)) => u.through("expm1"),
            () if let Some(u) = a.argument_of("cos").filter(|_| b.is(1)) => pattern("-2 * pow(sin(u / 2), 2)", &[u]),
            () if let Some(args) = both("exp") => {
                pattern("exp(max(u, v)) * copysign(expm1(-abs(u - v)), u - v)", &args)
            }
            () if let Some(args) = both("ln") => pattern("copysign(ln1p(abs(u - v) / min(u, v)), u - v)", &args),
            () if let Some(args) = both("sqrt") => pattern("(u - v) / (sqrt(u) + sqrt(v))", &args),
            () if let Some(u) =
                a.argument_of("sqrt").filter(|&u| Sum::of(u).0.get(&(b * b)).is_some_and(|it| *it == 1)) =>
            {
                Node::If(Term::binary(BinaryOp::Gt, b, 0.into()), collected(u - b * b) / (a + b), a - b).into()
            }
            () if let Some(roots) = square_root(a).zip(square_root(b)) => {
                pattern("(u - v) * (u + v)", &<[_; 2]>::from(roots))
            }
            () => return None,
        };
        let mut rest = sum.clone();
        rest.0.retain(|&it, _| it != a && it != b);
        Some(rest.term() + Term::from(times.clone()) * better)
    })
}
