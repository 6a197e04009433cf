//! Interval arithmetic with outward rounding.

use rug::Float;
use rug::float::Round::{self, Down, Up};
use rug::float::Special;
use rug::ops::{AddAssignRound, AssignRound};
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// One of MPFR's functions, which replaces its argument.
pub type Rounded = fn(&mut Float, Round) -> Ordering;

/// A closed interval, whose ends are never NaN. What is undefined for some of its operands gives the whole line, and so
/// does all that is computed from that.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    pub low: Float,
    pub high: Float,
}

fn rounded<T>(precision: u32, value: T, direction: Round) -> Float
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    Float::with_val_round(precision, value, direction).0
}

impl Interval {
    pub fn new<T>(precision: u32, low: T, high: T) -> Self
    where
        Float: AssignRound<T, Round = Round, Ordering = Ordering>,
    {
        let new = Self { low: rounded(precision, low, Down), high: rounded(precision, high, Up) };
        if new.is_finite() { new } else { new.whole_line() }
    }

    /// A number, at the precision of this interval.
    pub fn number<T: Copy>(&self, value: T) -> Self
    where
        Float: AssignRound<T, Round = Round, Ordering = Ordering>,
    {
        Self::new(self.precision(), value, value)
    }

    pub fn whole_line(&self) -> Self {
        let end = |infinity| Float::with_val(self.precision(), infinity);
        Self { low: end(Special::NegInfinity), high: end(Special::Infinity) }
    }

    pub fn precision(&self) -> u32 {
        self.low.prec()
    }

    pub fn is_finite(&self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn has_zero(&self) -> bool {
        self.low <= 0 && self.high >= 0
    }

    fn is_zero(&self) -> bool {
        self.low.is_zero() && self.high.is_zero()
    }

    /// The greatest absolute value.
    pub fn magnitude(&self) -> Float {
        self.low.clone().abs().max(&self.high.as_abs())
    }

    /// The least absolute value.
    pub fn mignitude(&self) -> Float {
        if self.has_zero() { Float::new(2) } else { self.low.clone().abs().min(&self.high.as_abs()) }
    }

    pub fn width(&self) -> Float {
        rounded(self.precision(), &self.high - &self.low, Up)
    }

    pub fn middle(&self) -> Float {
        Float::with_val(self.precision(), &self.low + &self.high) >> 1
    }

    pub fn hull(self, other: &Self) -> Self {
        Self { low: self.low.min(&other.low), high: self.high.max(&other.high) }
    }

    pub fn square(&self) -> Self {
        let (least, greatest) = (self.mignitude(), self.magnitude());
        Self::new(self.precision(), least.square_ref(), greatest.square_ref())
    }

    pub fn power(&self, exponent: usize) -> Self {
        (0..exponent).fold(self.number(1), |product, _| &product * self)
    }

    pub fn reciprocal(&self) -> Self {
        &self.number(1) / self
    }

    fn image_of(x: &Float, function: Rounded) -> Self {
        let mut low = x.clone();
        let is_exact = function(&mut low, Down) == Ordering::Equal;
        let mut high = low.clone();
        if !is_exact {
            high.next_up();
        }
        Self::new(x.prec(), low, high)
    }

    /// The image under a function that is monotone, and whose domain is an interval.
    pub fn monotone(&self, function: Rounded) -> Self {
        if !self.is_finite() {
            return self.whole_line();
        }
        let first = Self::image_of(&self.low, function);
        if self.low == self.high { first } else { first.hull(&Self::image_of(&self.high, function)) }
    }

    /// The image of its ends under a function of formulas, and so its own if that is monotone.
    pub fn of_function(&self, name: &str) -> Self {
        let of_end = |end| {
            let Some(mut low) = crate::apply(name, &[end], self.precision()) else { return self.whole_line() };
            let mut high = low.clone();
            if !end.is_zero() || !low.is_integer() {
                low.next_down();
                high.next_up();
            }
            Self::new(self.precision(), low, high)
        };
        if self.low == self.high { of_end(&self.low) } else { of_end(&self.low).hull(&of_end(&self.high)) }
    }

    /// The image under a function whose derivative stays within `slope` here, by the mean value theorem.
    pub fn mean_value(&self, function: Rounded, slope: &Self) -> Self {
        if !self.is_finite() {
            return self.whole_line();
        }
        let middle = self.middle();
        &Self::image_of(&middle, function) + &(slope * &(self - &self.number(&middle)))
    }

    pub fn add_product(&mut self, a: &Self, b: &Self) {
        if !(a.is_zero() && b.is_finite() || b.is_zero() && a.is_finite()) {
            let product = a * b;
            self.low.add_assign_round(&product.low, Down);
            self.high.add_assign_round(&product.high, Up);
        }
    }
}

impl Neg for &Interval {
    type Output = Interval;
    fn neg(self) -> Interval {
        Interval { low: -self.high.clone(), high: -self.low.clone() }
    }
}

impl Add for &Interval {
    type Output = Interval;
    fn add(self, other: Self) -> Interval {
        Interval::new(self.precision(), &self.low + &other.low, &self.high + &other.high)
    }
}

impl Sub for &Interval {
    type Output = Interval;
    fn sub(self, other: Self) -> Interval {
        Interval::new(self.precision(), &self.low - &other.high, &self.high - &other.low)
    }
}

impl Mul for &Interval {
    type Output = Interval;
    fn mul(self, other: Self) -> Interval {
        if !(self.is_finite() && other.is_finite()) {
            return self.whole_line();
        }
        let (Interval { low: a, high: b }, Interval { low: c, high: d }) = (self, other);
        let between = |low, high| Interval::new(self.precision(), low, high);
        let sign = |x: &Interval| (x.low.is_sign_negative(), x.high.is_sign_negative());
        match (sign(self), sign(other)) {
            ((false, _), (false, _)) => between(a * c, b * d),
            ((false, _), (_, true)) => between(b * c, a * d),
            ((false, _), _) => between(b * c, b * d),
            ((_, true), (false, _)) => between(a * d, b * c),
            ((_, true), (_, true)) => between(b * d, a * c),
            ((_, true), _) => between(a * d, a * c),
            (_, (false, _)) => between(a * d, b * d),
            (_, (_, true)) => between(b * c, a * c),
            _ => between(a * d, b * d).hull(&between(b * c, a * c)),
        }
    }
}

impl Div for &Interval {
    type Output = Interval;
    fn div(self, other: Self) -> Interval {
        if other.has_zero() || !(self.is_finite() && other.is_finite()) {
            return self.whole_line();
        } else if other.high < 0 {
            return &-self / &-other;
        }
        let for_low = if self.low < 0 { &other.low } else { &other.high };
        let for_high = if self.high < 0 { &other.high } else { &other.low };
        Interval::new(self.precision(), &self.low / for_low, &self.high / for_high)
    }
}
