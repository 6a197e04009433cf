//! The complex functions of formulas, by MPC. A complex number is a pair of exact real ones.

use super::{Evaluator, Value};
use crate::number;
use lanesmith::Result;
use lanesmith::syntax::{Call, Expr};
use rug::Complex;
use rug::float::Round::{self, Nearest};
use rug::ops::DivAssignRound;
use std::cmp::Ordering;

const NEAREST: (Round, Round) = (Nearest, Nearest);

/// Replaces the first argument by the result, and says which way each part was rounded.
type Mpc = fn(&mut Complex, &Complex) -> (Ordering, Ordering);

/// Each with its number of arguments.
pub const FUNCTIONS: [(&str, usize, Mpc); 16] = [
    ("cacos", 1, |z, _| z.acos_round(NEAREST)),
    ("cacosh", 1, |z, _| z.acosh_round(NEAREST)),
    ("casin", 1, |z, _| z.asin_round(NEAREST)),
    ("casinh", 1, |z, _| z.asinh_round(NEAREST)),
    ("catan", 1, |z, _| z.atan_round(NEAREST)),
    ("catanh", 1, |z, _| z.atanh_round(NEAREST)),
    ("ccos", 1, |z, _| z.cos_round(NEAREST)),
    ("ccosh", 1, |z, _| z.cosh_round(NEAREST)),
    ("cdiv", 2, |z, w| z.div_assign_round(w, NEAREST)),
    ("cexp", 1, |z, _| z.exp_round(NEAREST)),
    ("clog", 1, |z, _| z.ln_round(NEAREST)),
    ("csin", 1, |z, _| z.sin_round(NEAREST)),
    ("csinh", 1, |z, _| z.sinh_round(NEAREST)),
    ("csqrt", 1, |z, _| z.sqrt_round(NEAREST)),
    ("ctan", 1, |z, _| z.tan_round(NEAREST)),
    ("ctanh", 1, |z, _| z.tanh_round(NEAREST)),
];

impl<'a> Evaluator<'a> {
    fn complex(&mut self, expr: &'a Expr) -> Result<Complex> {
        let parts = <[_; 2]>::try_from(self.expr(expr)?.into_parts());
        let [re, im] = parts.map_err(|_| expr.span.error("expected a complex number, which is a pair"))?;
        let (re, im) = (re.into_number(&expr.span)?, im.into_number(&expr.span)?);
        Ok(Complex::with_val(self.precision.max(re.prec()).max(im.prec()), (re, im)))
    }

    /// `None` if it is of no complex function.
    pub(super) fn complex_call(&mut self, call: &'a Call) -> Result<Option<Value>> {
        let Some(&(.., function)) = FUNCTIONS.iter().find(|it| it.0 == call.name && it.1 == call.args.len()) else {
            return Ok(None);
        };
        let (mut z, w) = (self.complex(&call.args[0])?, self.complex(&call.args[call.args.len() - 1])?);
        self.compounded |= self.rounded;
        let (sides, (re, im)) = (function(&mut z, &w), z.into_real_imag());
        let part = |(mut value, side): (rug::Float, Ordering)| {
            if side == Ordering::Equal {
                return Value::Number(value);
            }
            self.rounded = true;
            let mut other = value.clone();
            if side == Ordering::Less {
                other.next_up()
            } else {
                other.next_down()
            }
            match self.uses_intervals {
                true if side == Ordering::Less => Value::Interval([value, other].into()),
                true => Value::Interval([other, value].into()),
                false => {
                    number::mark_inexact(&mut value, side);
                    Value::Number(value)
                }
            }
        };
        Ok(Some(Value::Parts([(re, sides.0), (im, sides.1)].map(part).into())))
    }
}
