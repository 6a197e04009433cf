//! The functions that make far numbers, and those that take them. Any other takes an ordinary interval.

use super::{Arithmetic, NEAR, Term, binades, bounds, number, sign};
use crate::formula::Value;
use crate::functions::{Extrema, Function, Mpfr, scaled_modified};
use lanesmith::Result;
use lanesmith::syntax::BinaryOp::{Add, Div, Lt, Mul, Sub};
use rug::Float;

/// A power of a greater logarithm is far. Any lesser one is left to MPFR, which knows when it is exact.
const LARGE: f64 = (1 << 20) as f64;
/// Each is cx(1 + O(x)) at 0.
const LINEAR: &str = "sin tan asin atan sinpi tanpi asinpi atanpi sinh tanh asinh atanh expm1 ln1p erf erfinv j1 i1";

/// The least size of an ordinary number. 0 for an infinity or a NaN, which need no far number.
fn least_size(x: &Value) -> f64 {
    let is_finite = |ends: &[&Float; 2]| sign(x).is_some() && ends.iter().any(|it| it.is_finite());
    bounds(x).filter(is_finite).map_or(0.0, |[low, high]| low.to_f64().abs().min(high.to_f64().abs()))
}

impl Arithmetic<'_, '_> {
    /// A function of the table, of an ordinary number.
    fn by_mpfr(&mut self, name: &str, x: Value) -> Result<Value> {
        let function = Function::named(name, 1).expect("the table has it");
        self.of_ordinary(function, x)
    }

    fn of_ordinary(&mut self, function: &Function, x: Value) -> Result<Value> {
        let Mpfr::Unary(unary) = function.mpfr else {
            unreachable!("`{}` is no function of one number", function.name)
        };
        let rises = matches!(function.name, "gamma" | "lgamma" | "digamma") && bounds(&x).is_some_and(|it| *it[0] >= 2);
        self.evaluator.apply_unary(x, if rises { Extrema::AtEndsOrZero } else { function.extrema }, self.at, unary)
    }

    /// log₂ of the size of its greatest term, within 1.
    fn size(x: &Value) -> f64 {
        match x {
            Value::Far(terms) => terms[0].binades_above(&Term::ordinary(number(0.5))),
            _ => binades(x),
        }
    }

    fn is_tiny(&self, x: &Value) -> bool {
        Self::size(x) < self.negligible() && sign(x).is_some()
    }

    fn is_huge(&mut self, x: &Value) -> Result<bool> {
        let reciprocal = self.binary(Div, number(1.0), x.clone())?;
        Ok(self.is_tiny(&reciprocal))
    }

    /// c·x·(1 + O(ε)).
    fn about(&mut self, c: Value, x: Value) -> Result<Value> {
        let slope = self.ordinary(Mul, c, self.about_one())?;
        self.binary(Mul, x, slope)
    }

    /// `head` + `factor` · e^`exponent`.
    fn beside(&mut self, head: f64, factor: Value, exponent: Value) -> Result<Value> {
        self.sum([Term::ordinary(number(head)), Term { factor, exponent }])
    }

    fn exp(&mut self, x: Value) -> Result<Value> {
        if self.is_tiny(&x) {
            let tail = self.about(number(1.0), x)?;
            return self.binary(Add, number(1.0), tail);
        }
        let x = self.collapsed(x)?;
        if least_size(&x) > NEAR { self.beside(0.0, number(1.0), x) } else { self.by_mpfr("exp", x) }
    }

    /// ln(m·eᴸ·(1 + ε)) = L + ln m + ε(1 + O(ε)).
    fn ln(&mut self, x: Value) -> Result<Value> {
        match (&x, sign(&x)) {
            (Value::Far(terms), Some(1.0)) => {
                let own = [terms[0].exponent.clone(), self.by_mpfr("ln", terms[0].factor.clone())?];
                let tail = self.first_order(terms, number(1.0))?;
                self.sum(own.map(Term::ordinary).into_iter().chain(tail))
            }
            (_, Some(_)) => self.by_mpfr("ln", x.stand_in().clone()),
            _ => self.collapsed(x).and_then(|x| self.by_mpfr("ln", x)),
        }
    }

    /// ⁿ√(m·eᴸ·(1 + ε)) = ⁿ√m · e^(L/n) · (1 + ε/n (1 + O(ε))), where the function is that root.
    fn root(&mut self, function: &Function, n: f64, terms: &[Term]) -> Result<Value> {
        let factor = self.of_ordinary(function, terms[0].factor.clone())?;
        if sign(&factor).is_none() {
            return Ok(factor);
        }
        let exponent = self.ordinary(Div, terms[0].exponent.clone(), number(n))?;
        let slope = self.ordinary(Div, number(1.0), number(n))?;
        let tail = self.first_order(terms, slope)?;
        self.corrected(vec![Term { factor, exponent }], tail)
    }

    /// Of a far number whose sign is known. `None` if its ordinary interval will do.
    fn of_far(&mut self, function: &Function, x: &Value) -> Result<Option<Value>> {
        let (Value::Far(terms), Some(sign)) = (x, sign(x)) else { return Ok(None) };
        let x = x.clone();
        Ok(Some(match function.name {
            name if self.is_tiny(&x) && LINEAR.split(' ').any(|it| it == name) => {
                let probe = Value::Number(Float::with_val(2, 1) << self.negligible() as i32);
                let image = self.of_ordinary(function, probe.clone())?;
                let slope = self.ordinary(Div, image, probe)?;
                self.about(slope, x)?
            }
            "abs" => self.binary(Mul, x, number(sign))?,
            "sqrt" => self.root(function, 2.0, terms)?,
            "cbrt" => self.root(function, 3.0, terms)?,
            "rsqrt" => self.root(function, -2.0, terms)?,
            "rcbrt" => self.root(function, -3.0, terms)?,
            "ln" | "log" => self.ln(x)?,
            "log2" | "log10" => {
                let base = self.by_mpfr("ln", number(if function.name == "log2" { 2.0 } else { 10.0 }))?;
                self.ln(x).and_then(|it| self.binary(Div, it, base))?
            }
            "ln1p" if Self::size(&x) >= 0.0 => self.binary(Add, number(1.0), x).and_then(|it| self.ln(it))?,
            "atanh" if Self::size(&x) >= 0.0 => {
                let (more, less) = (self.binary(Add, number(1.0), x.clone())?, self.binary(Sub, number(1.0), x)?);
                let twice = self.binary(Div, more, less).and_then(|it| self.ln(it))?;
                self.binary(Mul, twice, number(0.5))?
            }
            name @ ("asinh" | "acosh") if (name == "asinh" || sign > 0.0) && self.is_huge(&x)? => {
                let size = self.about(number(2.0 * sign), x).and_then(|it| self.ln(it))?;
                self.binary(Mul, size, number(sign))?
            }
            _ => return Ok(None),
        }))
    }

    /// A function of one argument.
    pub fn unary(&mut self, function: &Function, x: Value) -> Result<Value> {
        if let Some(result) = self.of_far(function, &x)? {
            return Ok(result);
        }
        match function.name {
            "exp" => self.exp(x),
            "exp2" => self.pow(number(2.0), x),
            "exp10" => self.pow(number(10.0), x),
            name @ ("cos" | "cosh") if self.is_tiny(&x) => {
                let square = self.binary(Mul, x.clone(), x)?;
                let tail = self.about(number(if name == "cos" { -0.5 } else { 0.5 }), square)?;
                self.binary(Add, number(1.0), tail)
            }
            _ => self.collapsed(x).and_then(|x| self.asymptotic(function, x)),
        }
    }

    /// Of an ordinary number: as a constant and an exponential if that is large.
    fn asymptotic(&mut self, function: &Function, x: Value) -> Result<Value> {
        // From here on, e^-size is negligible.
        let (size, far, Some(sign)) = (least_size(&x), -self.negligible(), sign(&x)) else {
            return self.of_ordinary(function, x);
        };
        match function.name {
            "expm1" if size > far => self.beside(-1.0, number(1.0), x),
            name @ ("sinh" | "cosh") if size > NEAR => {
                let factor = number(if name == "sinh" { -0.5 } else { 0.5 });
                let falling = Term { factor, exponent: x.clone().negated(self.at)? };
                self.sum([Term { factor: number(0.5), exponent: x }, falling])
            }
            "tanh" if size > far / 2.0 => {
                let factor = self.about(number(-2.0), number(sign))?;
                self.ordinary(Mul, x, number(-2.0 * sign)).and_then(|it| self.beside(sign, factor, it))
            }
            "erf" if size * size > far => self.normal_tail(sign, -sign, x, 1.0),
            "erfc" if size * size > far => self.normal_tail(1.0 - sign, sign, x, 1.0),
            "normcdf" if size * size > 2.0 * far => self.normal_tail(0.5 + 0.5 * sign, -0.5 * sign, x, 0.5),
            "erfcx" if sign < 0.0 && size * size > NEAR => {
                let factor = self.normal_tail(2.0, -1.0, x.clone(), 1.0)?;
                let power = self.ordinary(Mul, x.clone(), x).and_then(|it| self.exp(it))?;
                self.binary(Mul, factor, power)
            }
            "gamma" if sign > 0.0 && size > LARGE / 16.0 => self.by_mpfr("lgamma", x).and_then(|it| self.exp(it)),
            name @ ("i0" | "i1") if size > LARGE => {
                let (order, size) = (u32::from(name == "i1"), self.ordinary(Mul, x, number(sign))?);
                let scaled = |x: &mut Float| scaled_modified(order, x);
                let factor = self.evaluator.apply_unary(size.clone(), Extrema::AtEndsOrZero, self.at, scaled)?;
                self.ordinary(Mul, factor, number(sign.powi(order as i32))).and_then(|it| self.beside(0.0, it, size))
            }
            _ => self.of_ordinary(function, x),
        }
    }

    /// `head` + c·erfc(√r·|x|), as erfcx(√r·|x|)·e^(-r·x²), whose exponent is exact if x is.
    fn normal_tail(&mut self, head: f64, c: f64, x: Value, r: f64) -> Result<Value> {
        let (size, root) = (self.by_mpfr("abs", x)?, self.by_mpfr("sqrt", number(r))?);
        let scaled = self.ordinary(Mul, size.clone(), root).and_then(|it| self.by_mpfr("erfcx", it))?;
        let exponent = self.ordinary(Mul, size.clone(), size).and_then(|it| self.ordinary(Mul, it, number(-r)))?;
        self.ordinary(Mul, scaled, number(c)).and_then(|factor| self.beside(head, factor, exponent))
    }

    /// By the logarithm, if anything about it is far.
    fn pow(&mut self, base: Value, exponent: Value) -> Result<Value> {
        let is_ordinary = |it: &Value| !it.is_far() && binades(it).is_finite();
        let is_large = |[low, _]: [&Float; 2]| {
            let (fraction, binades) = low.to_f64_exp();
            // A base that is nearer to 1 than a double can be has its logarithm in its distance from 1.
            let distance = (low.clone().abs() - 1u8).to_f64().abs().min(1.0);
            (fraction.abs().log2() + f64::from(binades)).abs().max(distance) * least_size(&exponent) > LARGE
        };
        let is_far = [&base, &exponent].iter().all(|it| it.is_far() || is_ordinary(it))
            && (base.is_far() || self.is_tiny(&exponent) || exponent.is_far() || bounds(&base).is_some_and(is_large));
        let result_sign = match (sign(&base).filter(|_| is_far), &exponent) {
            (Some(1.0), _) => 1.0,
            (Some(_), Value::Number(n)) if !n.is_integer() => return Ok(number(f64::NAN)),
            (Some(_), Value::Number(n)) if (n.clone() >> 1u32).is_integer() => 1.0,
            (Some(_), Value::Number(_)) => -1.0,
            _ => return self.of_ordinary_pair("pow", base, exponent),
        };
        let size = if sign(&base) == Some(1.0) { base } else { base.negated(self.at)? };
        let power = self.ln(size).and_then(|it| self.binary(Mul, it, exponent)).and_then(|it| self.exp(it))?;
        if result_sign < 0.0 { power.negated(self.at) } else { Ok(power) }
    }

    fn of_ordinary_pair(&mut self, name: &str, a: Value, b: Value) -> Result<Value> {
        let Some(&Function { mpfr: Mpfr::Binary(binary), extrema, .. }) = Function::named(name, 2) else {
            unreachable!("`{name}` is no function of two numbers")
        };
        let both = [self.collapsed(a)?, self.collapsed(b)?];
        self.evaluator.apply_binary(both, extrema, [self.at; 2], binary)
    }

    /// A function of two arguments.
    pub fn of_pair(&mut self, name: &str, a: Value, b: Value) -> Result<Value> {
        let is_far = (a.is_far() || b.is_far()) && [&a, &b].iter().all(|it| binades(it.stand_in()) < f64::INFINITY);
        match name {
            "pow" => self.pow(a, b),
            "min" | "max" if is_far && let Ok(is_less) = self.compare(Lt, a.clone(), b.clone()) => {
                Ok(if is_less == (name == "min") { a } else { b })
            }
            "copysign"
                if a.is_far()
                    && let Some((own, wanted)) = sign(&a).zip(sign(&b)) =>
            {
                self.binary(Mul, a, number(own * wanted))
            }
            "hypot" if is_far && sign(&a).and(sign(&b)).is_some() => {
                let (a, b) = (self.binary(Mul, a.clone(), a)?, self.binary(Mul, b.clone(), b)?);
                let sum = self.binary(Add, a, b)?;
                self.unary(Function::named("sqrt", 1).expect("the table has it"), sum)
            }
            _ => self.of_ordinary_pair(name, a, b),
        }
    }
}
