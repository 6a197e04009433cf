//! Bounds the rounding error of a lowered term at one point, to first order. Each operation is taken at its worst, so
//! the bound varies smoothly, and holds for the neighbours of the point as well.
//!
//! All sizes and errors are logarithms to the base 2. An error of ∞ says that the arithmetic cannot compute the term.

use super::{Arithmetic, Routines, exact_bits, is_one_double, precision};
use crate::derive::rewrite::identities::{STEPS, is_among};
use crate::derive::term::algebra::Product;
use crate::derive::term::{Node, PRECISION, Point, Term, log2};
use lanesmith::syntax::BinaryOp;
use lanesmith::types::Rounding;
use lanesmith_oracle::{apply, number};
use lanesmith_verify::judge::Expected;
use rug::Float;
use rustc_hash::FxHashMap;

/// Starts the name of a variable whose value and error are given from outside.
pub(super) const GIVEN: &str = "@";
const EXACT: f64 = f64::NEG_INFINITY;
const IMPOSSIBLE: f64 = f64::INFINITY;
/// Inherited errors count so much more, for what happens between two points.
const MARGIN: f64 = 1.1;
/// The reference is known to so many ULP, so less counts as no error.
const RESOLUTION: f64 = 1.0 / 2048.0;

/// A point, and the errors that are known there.
#[derive(Clone, Default)]
pub struct Known {
    pub point: Point,
    errors: FxHashMap<(Term, Arithmetic), f64>,
    slopes: FxHashMap<(Term, usize), f64>,
}

/// A factor that may be any number of times smaller than its scale, and so loses that many times its accuracy.
#[derive(Clone, Copy, PartialEq)]
pub struct Fragile {
    pub factor: Term,
    pub scale: Term,
}

pub struct Analysis<'a> {
    pub routines: &'a Routines,
    pub arithmetic: Arithmetic,
    pub known: &'a mut Known,
}

pub fn sum_of_sizes(a: f64, b: f64) -> f64 {
    let (least, greatest) = (a.min(b), a.max(b));
    if greatest.is_infinite() {
        greatest
    } else {
        greatest + (least - greatest).exp2().ln_1p() / std::f64::consts::LN_2
    }
}

/// An error times a factor.
fn times(error: f64, factor: f64) -> f64 {
    if error.is_infinite() { error } else { error + factor }
}

impl From<Point> for Known {
    fn from(point: Point) -> Self {
        Self { point, ..Default::default() }
    }
}

impl Fragile {
    /// The sums and the calls that a term is the product of, and those under its roots and logarithms.
    pub fn factors(term: Term) -> Vec<Self> {
        let of_factor = |factor: Term| match *factor.node() {
            _ if factor.is_constant() => Vec::new(),
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, scale, _) => vec![Self { factor, scale }],
            Node::Call("sqrt" | "abs" | "expm1" | "ln1p" | "atan" | "erf", ref args) => Self::factors(args[0]),
            Node::Call("ln", ref args) => [vec![Self { factor, scale: 1.into() }], Self::factors(args[0])].concat(),
            Node::Call("exp" | "erfcx", _) => Vec::new(),
            Node::Call(..) => vec![Self { factor, scale: 1.into() }],
            Node::If(_, then, otherwise) => [then, otherwise].map(Self::factors).concat(),
            _ => Vec::new(),
        };
        let mut all = Vec::from_iter(Product::of(term).factors.into_keys().flat_map(of_factor));
        all.dedup();
        all
    }

    /// Whether its error stays relative, since its operands are exact.
    pub fn is_safe(&self, routines: &Routines, arithmetic: Arithmetic) -> bool {
        let word = arithmetic.word(routines.format);
        let is_exact =
            |it: &Term| exact_bits(*it, routines.format).is_some_and(|bits| bits <= word.mantissa_bits() + 1);
        self.factor.children().iter().all(is_exact) && self.factor.argument_of("lgamma").is_none()
    }

    /// log₂ of its size over that of its scale.
    pub fn depth(&self, point: &mut Point) -> f64 {
        point.log2(self.factor) - point.log2(self.scale)
    }
}

impl Analysis<'_> {
    /// A variable that stands for what other code computes.
    pub fn given(name: usize) -> Term {
        Term::variable(&format!("{GIVEN}{name}"))
    }

    pub fn give(&mut self, variable: Term, value: Float, relative_error: f64) {
        self.known.errors.insert((variable, self.arithmetic), times(relative_error, log2(&value)));
        self.known.point.set(variable, value);
    }

    pub fn relative_error(&mut self, term: Term) -> f64 {
        times(self.error(term), -self.size(term))
    }

    /// The error that comes of its operands, and that of a sum itself.
    pub fn inherited_error(&mut self, term: Term) -> f64 {
        self.operation(term).1
    }

    /// The error in ULP of the term as a result, if it also has this relative error.
    pub fn ulps(&mut self, term: Term, expected: &Expected, relative: f64) -> f64 {
        let (format, arithmetic) = (self.routines.format, self.arithmetic);
        let (rounded, value) =
            (expected.bits.map_or(f64::NAN, |bits| format.decode(bits)), self.known.point.value(term).clone());
        let (own, inherited) = match arithmetic {
            Arithmetic::Native => self.last_operation(term),
            _ => (0.5, self.error(term)),
        };
        let inherited = sum_of_sizes(inherited, times(relative, log2(&value)));
        if !rounded.is_finite() || rounded == 0.0 && expected.offset == 0.0 && value.is_zero() {
            let got = format.decode(number::round(format, &value, Rounding::Rte));
            let bits = if log2(&value) > f64::from(format.max_exponent() + 2) { 4.0 } else { precision(format) };
            let is_sure = inherited < IMPOSSIBLE && (!value.is_normal() || inherited < log2(&value) - bits);
            return if is_sure && (got == rounded || got.is_nan() && rounded.is_nan()) { 0.0 } else { f64::INFINITY };
        }
        let distance = ((value - rounded) / expected.unit - expected.offset).to_f64().abs();
        // The last bit is least, for the size of a number, just under a power of two.
        let least_unit = rounded.abs().log2().max(f64::from(format.min_exponent() + 1)) - precision(format);
        let unit = if expected.absolute { expected.unit.log2() } else { least_unit };
        let excess = (inherited - unit).exp2() + distance * (expected.unit.log2() - unit).exp2();
        if excess.is_nan() { f64::INFINITY } else { own + if excess < RESOLUTION { 0.0 } else { MARGIN * excess } }
    }

    /// The error in ULP of the operation that gives the result, and the error that it inherits.
    fn last_operation(&mut self, term: Term) -> (f64, f64) {
        match *term.node() {
            _ if term.is_constant() => (0.5, EXACT),
            Node::Neg(size) => self.last_operation(size),
            Node::If(condition, then, otherwise) if self.error(condition) < IMPOSSIBLE => {
                let arm = if self.known.point.holds(condition) { then } else { otherwise };
                self.last_operation(arm)
            }
            Node::Variable(_) => {
                (0.5, if exact_bits(term, self.routines.format).is_some() { EXACT } else { self.error(term) })
            }
            _ => {
                let (own, inherited) = self.operation(term);
                (if own == EXACT { 0.5 } else { (own + precision(self.routines.format) - 1.0).exp2() }, inherited)
            }
        }
    }

    fn size(&mut self, term: Term) -> f64 {
        self.known.point.log2(term)
    }

    pub fn error(&mut self, term: Term) -> f64 {
        if let Some(&known) = self.known.errors.get(&(term, self.arithmetic)) {
            return known;
        }
        let ((least, greatest), size) = (self.arithmetic.range(self.routines.format), self.size(term));
        let (own, inherited) = self.operation(term);
        let is_argument = matches!(term.node(), Node::Variable(_)) && !self.arithmetic.is_of_pairs();
        let error = match self.known.point.value(term).is_finite() {
            false if self.arithmetic.has_special_values() && inherited < IMPOSSIBLE => EXACT,
            true if size <= greatest && !inherited.is_nan() => {
                let may_underflow = !is_argument && size.is_finite() && size < least + 120.0;
                sum_of_sizes(sum_of_sizes(times(own, size), inherited), if may_underflow { least } else { EXACT })
            }
            _ => IMPOSSIBLE,
        };
        self.known.errors.insert((term, self.arithmetic), error);
        error
    }

    /// The relative error of a term's own operation, and the absolute error that comes of its operands.
    fn operation(&mut self, term: Term) -> (f64, f64) {
        let (format, arithmetic) = (self.routines.format, self.arithmetic);
        let (rounding, word) = (arithmetic.rounding(format), arithmetic.word(format));
        let capacity = if arithmetic.wide_type().is_some() { -rounding } else { precision(word) };
        let fits = exact_bits(term, format)
            .is_some_and(|bits| f64::from(bits) <= capacity.max(if arithmetic.is_of_pairs() { 106.0 } else { 0.0 }));
        let own = if fits { EXACT } else { rounding };
        match *term.node() {
            _ if term.is_constant() && arithmetic.wide_type().is_none() => {
                let value = self.known.point.value(term).clone();
                (
                    EXACT,
                    if value.is_finite() {
                        log2(&(value.clone() - word.decode(number::round(word, &value, Rounding::Rte))))
                    } else {
                        EXACT
                    },
                )
            }
            _ if term.is_constant() => (own, EXACT),
            Node::Neg(only) | Node::Not(only) => (EXACT, self.error(only)),
            Node::If(condition, then, otherwise) => {
                let arm = if self.known.point.holds(condition) { then } else { otherwise };
                (EXACT, self.error(arm).max(self.error(condition)))
            }
            Node::Binary(op, a, b) => self.binary(term, op, [a, b], own),
            Node::Call("abs", ref args) => (EXACT, self.error(args[0])),
            Node::Call("fma", ref args) => {
                let of_product = self.binary(args[0] * args[1], BinaryOp::Mul, [args[0], args[1]], EXACT).1;
                (rounding, sum_of_sizes(of_product, self.error(args[2])))
            }
            Node::Call(name, ref args) => self.call(term, name, args),
            _ => (EXACT, EXACT),
        }
    }

    fn binary(&mut self, term: Term, op: BinaryOp, operands: [Term; 2], own: f64) -> (f64, f64) {
        let (format, size) = (self.routines.format, self.size(term));
        let ([a, b], [of_a, of_b]) = (operands.map(|it| self.size(it)), operands.map(|it| self.error(it)));
        if of_a == IMPOSSIBLE || of_b == IMPOSSIBLE {
            return (own, IMPOSSIBLE);
        } else if a == f64::INFINITY || b == f64::INFINITY {
            return (EXACT, EXACT);
        }
        let scales = |it: Term| exact_bits(it, format) == Some(0);
        match op {
            BinaryOp::Add | BinaryOp::Sub => {
                let (inherited, doubles) = (sum_of_sizes(of_a, of_b), operands.map(|it| is_one_double(it, format)));
                match self.arithmetic {
                    // Sterbenz's lemma.
                    _ if inherited == EXACT && size <= a.min(b) => (EXACT, EXACT),
                    it if it.wide_type().is_none() => (own, inherited),
                    Arithmetic::BigFloat => (EXACT, sum_of_sizes(inherited, own + a.max(b))),
                    _ if doubles == [true; 2] => (EXACT, inherited),
                    _ if doubles.contains(&true) => (own, inherited),
                    _ => (EXACT, sum_of_sizes(inherited, own + a.max(b))),
                }
            }
            BinaryOp::Mul => (
                if operands.into_iter().any(scales) { EXACT } else { own },
                sum_of_sizes(times(of_a, b), times(of_b, a)),
            ),
            BinaryOp::Div if of_b > b - 4.0 => (own, IMPOSSIBLE),
            BinaryOp::Div => (own, times(sum_of_sizes(of_a, times(of_b, size)), -b)),
            BinaryOp::Rem if of_a.max(of_b) > EXACT => (own, IMPOSSIBLE),
            _ => (EXACT, EXACT),
        }
    }

    fn call(&mut self, term: Term, name: &str, args: &[Term]) -> (f64, f64) {
        let (format, arithmetic, u) = (self.routines.format, self.arithmetic, self.known.point.double(args[0]));
        let routine = self.routines.get(arithmetic, name).filter(|_| name != "sqrt");
        let is_pair = !is_one_double(args[0], format);
        let has_no_value = arithmetic.has_special_values() && self.known.point.value(term).is_nan();
        if !has_no_value
            && routine.is_some_and(|it| {
                u < it.range[0] || u > it.range[1] || is_pair && it.pairs_up_to.is_some_and(|most| u.abs() > most)
            })
        {
            return (EXACT, IMPOSSIBLE);
        }
        let own = routine.map_or(arithmetic.rounding_of_roots(format), |it| it.error);
        let mut inherited = routine.and_then(|it| it.floor).map_or(EXACT, |floor| floor.log2() + own);
        for (at, &arg) in args.iter().enumerate() {
            let mut error = self.error(arg);
            if is_pair
                && self.size(arg).is_finite()
                && arithmetic.wide_type().is_some()
                && arithmetic != Arithmetic::BigFloat
            {
                error = sum_of_sizes(error, self.size(arg) - 100.0);
            }
            let effect = match () {
                () if error.is_infinite() => error,
                () if is_among(name, STEPS) && arithmetic != Arithmetic::BigFloat => IMPOSSIBLE,
                () => error + self.slope(term, at),
            };
            inherited = sum_of_sizes(inherited, effect);
        }
        (if is_among(name, STEPS) || is_among(name, "min max copysign") { EXACT } else { own }, inherited)
    }

    /// The derivative of a call by one of its arguments, from a difference.
    fn slope(&mut self, term: Term, at: usize) -> f64 {
        let (Node::Call(name, args), Known { point, slopes, .. }) = (term.node(), &mut *self.known) else {
            return IMPOSSIBLE;
        };
        *slopes.entry((term, at)).or_insert_with(|| {
            let (value, mut args) =
                (point.value(term).clone(), Vec::from_iter(args.iter().map(|&it| point.value(it).clone())));
            let step = if args[at].is_normal() { args[at].clone() } else { Float::with_val(2, 1) } >> (PRECISION / 2);
            args[at] = Float::with_val(PRECISION, &args[at] - &step);
            let moved = apply(name, &Vec::from_iter(&args), PRECISION).expect("the oracle has it");
            match log2(&(moved - &value)) - log2(&step) {
                slope if slope.is_nan() && !value.is_normal() => EXACT,
                slope if slope.is_nan() => IMPOSSIBLE,
                slope => slope,
            }
        })
    }
}
