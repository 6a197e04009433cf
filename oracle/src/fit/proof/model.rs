//! Arithmetic on Taylor models with relative remainders, which can be divided through a common zero.

use super::interval::Interval;
use super::series::Series;
use rug::Float;
use std::cell::Cell;

/// The functions of MPFR that a series starts from take about as long as so many products.
const WORK_OF_A_SERIES: usize = 400;

/// Encloses a function of δ, the offset from the centre of a piece. For each δ of the piece there are numbers cₖ in the
/// terms for which δ^pole times the function is Σ cₖ δᵏ.
#[derive(Clone)]
pub struct Model {
    /// Never empty.
    terms: Vec<Interval>,
    /// The term of this degree is the remainder, and none comes after it. Those before it are Taylor coefficients.
    order: usize,
    pole: usize,
}

/// The arithmetic on one piece of an interval.
pub struct Models<'w> {
    /// The values of δ, which include 0.
    pub offsets: Interval,
    pub order: usize,
    /// Set where the centre may be a removable singularity. A coefficient there counts as 0 if its enclosure holds 0
    /// and is smaller than this. That is all that arithmetic can tell of one such as ln 2 - ln 2.
    pub negligible: Option<Float>,
    /// Counts the products of intervals.
    pub work: &'w Cell<usize>,
}

/// Encloses the values of a polynomial by Horner's rule. Entry k is for Σ cᵢ δⁱ⁻ᵏ, over i from k on.
pub fn tails(terms: &[Interval], offsets: &Interval) -> Vec<Interval> {
    let mut tails = terms.to_vec();
    for k in (1..tails.len()).rev() {
        let (lower, higher) = tails.split_at_mut(k);
        lower[k - 1].add_product(&higher[0], offsets);
    }
    tails
}

impl Model {
    /// From Taylor coefficients and a remainder.
    pub fn new(terms: Vec<Interval>, order: usize) -> Self {
        Self { terms, order, pole: 0 }
    }

    pub fn terms(&self) -> &[Interval] {
        &self.terms
    }

    pub fn order(&self) -> usize {
        self.order
    }

    /// False if the function may be undefined somewhere on the piece, but for a pole at the centre.
    pub fn is_finite(&self) -> bool {
        self.terms.iter().all(Interval::is_finite)
    }

    pub fn has_pole(&self) -> bool {
        self.pole > 0
    }

    pub fn negated(&self) -> Self {
        Self { terms: self.terms.iter().map(|term| -term).collect(), ..*self }
    }

    /// The same function, with a pole of at least its own order.
    fn with_pole(&self, pole: usize) -> Self {
        let zeros = vec![self.terms[0].number(0); pole - self.pole];
        Self { order: self.order + zeros.len(), terms: [zeros, self.terms.clone()].concat(), pole }
    }

    /// Takes a factor δ out of the terms, of which the first is 0.
    fn lower(&mut self) {
        self.terms.remove(0);
        self.order -= 1;
    }
}

impl Models<'_> {
    /// The arithmetic of Taylor coefficients alone, with no singularity.
    pub fn at_centre(&self, order: usize) -> Self {
        Self { offsets: self.zero(), order, negligible: None, work: self.work }
    }

    /// Σ aᵢ bⱼ, over all i + j = k that both have.
    fn convolution(&self, a: &[Interval], b: &[Interval], k: usize) -> Interval {
        let mut sum = self.zero();
        for (i, a) in a.iter().enumerate().take(k + 1).skip((k + 1).saturating_sub(b.len())) {
            sum.add_product(a, &b[k - i]);
            self.work.update(|it| it + 1);
        }
        sum
    }

    pub fn polynomial(&self, terms: &[Interval]) -> Model {
        Model { terms: self.truncated(terms, self.order), order: self.order, pole: 0 }
    }

    /// Its terms, with the remainder added to the first. They enclose the function about any other centre too.
    pub fn absolute(&self, model: Model) -> Vec<Interval> {
        let mut terms = model.terms;
        if terms.len() > model.order {
            let remainder = terms.remove(model.order);
            terms[0].add_product(&remainder, &self.offsets.power(model.order));
        }
        terms
    }

    fn zero(&self) -> Interval {
        self.offsets.number(0)
    }

    fn undefined(&self) -> Model {
        self.polynomial(&[self.offsets.whole_line()])
    }

    pub fn range(&self, terms: &[Interval]) -> Interval {
        tails(terms, &self.offsets).swap_remove(0)
    }

    fn truncated(&self, terms: &[Interval], order: usize) -> Vec<Interval> {
        let (kept, rest) = terms.split_at(order.min(terms.len()));
        kept.iter().cloned().chain((!rest.is_empty()).then(|| self.range(rest))).collect()
    }

    /// Whether a factor δ can be taken out so many times, which leaves a Taylor coefficient.
    fn vanishes(&self, model: &Model, times: usize) -> bool {
        let is_zero =
            |term: &Interval| self.negligible.as_ref().is_some_and(|it| term.has_zero() && term.magnitude() < *it);
        model.order > times && model.terms.len() > times && model.terms[..times].iter().all(is_zero)
    }

    /// Cancels the pole against a zero.
    fn reduced(&self, mut model: Model) -> Model {
        while model.has_pole() {
            model.terms.resize(model.terms.len().max(2), self.zero());
            if !self.vanishes(&model, 1) {
                break;
            }
            model.lower();
            model.pole -= 1;
        }
        model
    }

    pub fn sum(&self, a: &Model, b: &Model) -> Model {
        let pole = a.pole.max(b.pole);
        let (a, b) = (a.with_pole(pole), b.with_pole(pole));
        let order = a.order.min(b.order);
        let (mut terms, shorter) = if a.terms.len() < b.terms.len() { (b.terms, a.terms) } else { (a.terms, b.terms) };
        terms.iter_mut().zip(&shorter).for_each(|(term, other)| *term = &*term + other);
        self.reduced(Model { terms: self.truncated(&terms, order), order, pole })
    }

    /// Encloses the terms of a product from the degree `order` on, divided by δ^order.
    fn product_remainder(&self, a: &[Interval], b: &[Interval], order: usize) -> Interval {
        self.convolution(&self.truncated(a, order), &tails(b, &self.offsets), order)
    }

    fn product_terms(&self, a: &[Interval], b: &[Interval], order: usize) -> Vec<Interval> {
        let count = a.len() + b.len() - 1;
        let terms = (0..count.min(order)).map(|k| self.convolution(a, b, k));
        terms.chain((count > order).then(|| self.product_remainder(a, b, order))).collect()
    }

    pub fn product(&self, a: &Model, b: &Model) -> Model {
        let order = a.order.min(b.order);
        self.reduced(Model { terms: self.product_terms(&a.terms, &b.terms, order), order, pole: a.pole + b.pole })
    }

    /// Encloses (a - b c) / δ^order, where the terms of a lower degree cancel.
    fn residual(&self, a: &[Interval], b: &[Interval], c: &[Interval], order: usize) -> Interval {
        let own = if a.len() > order { self.range(&a[order..]) } else { self.zero() };
        &own - &self.product_remainder(b, c, order)
    }

    /// By long division: a / b = q + (a - q b) / b.
    pub fn quotient(&self, a: &Model, b: &Model) -> Model {
        let mut b = b.clone();
        let mut a = a.with_pole(a.pole.max(b.pole));
        a.pole -= b.pole;
        while self.vanishes(&b, 1) {
            b.lower();
            a.pole += 1;
        }
        let order = a.order.min(b.order);
        if let [divisor] = &b.terms[..] {
            let terms = self.truncated(&a.terms, order).iter().map(|term| term / divisor).collect();
            return self.reduced(Model { terms, order, pole: a.pole });
        }
        let mut q = Vec::new();
        for k in 0..order {
            let known = self.convolution(&q, &b.terms, k);
            q.push(&(a.terms.get(k).unwrap_or(&self.zero()) - &known) / &b.terms[0]);
        }
        q.push(&self.residual(&a.terms, &q, &b.terms, order) / &self.range(&b.terms));
        self.reduced(Model { terms: q, order, pole: a.pole })
    }

    /// √u = y + (u - y²) / (√u + y), for the Taylor polynomial y. A factor δ² leaves as δ, if that is not negative.
    pub fn square_root(&self, u: &Model) -> Model {
        if u.has_pole() {
            return self.undefined();
        } else if self.offsets.low >= 0 && self.vanishes(u, 2) {
            let rest = Model { terms: u.terms[2..].to_vec(), order: u.order - 2, pole: 0 };
            return Model { pole: 0, ..self.square_root(&rest).with_pole(1) };
        }
        let mut y = vec![u.terms[0].monotone(Float::sqrt_round)];
        for k in 1..u.order {
            let known = self.convolution(&y, &y, k);
            y.push(&(u.terms.get(k).unwrap_or(&self.zero()) - &known) / &(&y[0] + &y[0]));
        }
        let divisor = &self.range(&u.terms).monotone(Float::sqrt_round) + &self.range(&y);
        y.push(&self.residual(&u.terms, &y, &y, u.order) / &divisor);
        Model { terms: y, ..*u }
    }

    /// g(u₀ + δ v) = Σ gₖ(u₀) (δ v)ᵏ + gₙ(ξ) (δ v)ⁿ for some ξ in the range of u, by Horner's rule.
    pub fn composed(&self, series: Series, u: &Model) -> Model {
        self.work.update(|it| it + 2 * WORK_OF_A_SERIES);
        let mut over_range = series(&self.range(&u.terms), u.order);
        if u.has_pole() || !over_range.iter().all(Interval::is_finite) {
            return self.undefined();
        } else if u.terms.len() == 1 {
            return self.polynomial(&over_range[..1]);
        }
        let mut terms = over_range.split_off(u.order);
        for (order, coefficient) in series(&u.terms[0], u.order).into_iter().rev().skip(1).enumerate() {
            terms = self.product_terms(&u.terms[1..], &terms, order);
            terms.insert(0, coefficient);
        }
        Model { terms, ..*u }
    }
}
