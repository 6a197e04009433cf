//! The calls of a formula: real functions, and the few that know about types and memory.

use super::{Evaluator, NanCause, Value, ratio};
use crate::functions::{Extrema, Function, Mpfr};
use crate::number;
use lanesmith::Result;
use lanesmith::constant::Const;
use lanesmith::syntax::{BinaryOp, Call, Expr, ExprKind};
use lanesmith::types::{Rounding, Scalar};
use rug::Float;

/// The functions that are not in the table, since they are not functions of real numbers.
const OTHERS: &str = "fold saturate wrap nearest above below to_bits from_bits popcount sum largest either store";

/// No precision tells the phase of a rounded angle with a greater exponent, and MPFR could take hours to reduce it.
const GREATEST_ANGLE: i32 = 1 << 14;

/// Whether `pi` is a factor of a product, and stands nowhere else in it.
fn is_multiple_of_pi(expr: &Expr) -> bool {
    let has_it_alone = |a, b: &Expr| is_multiple_of_pi(a) && !b.mentions(&|name| name == "pi");
    match &expr.kind {
        ExprKind::Neg(size) => is_multiple_of_pi(size),
        ExprKind::Binary(BinaryOp::Mul, a, b) => has_it_alone(a, b) || has_it_alone(b, a),
        ExprKind::Binary(BinaryOp::Div, a, b) => has_it_alone(a, b),
        _ => expr.as_name() == Some("pi"),
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, call: &'a Call) -> Result<Value> {
        let Some(function) = Function::of(call, self.bindings) else {
            return self.complex_call(call)?.map_or_else(|| self.other_call(call), Ok);
        };
        let (name, x) = (function.name, &call.args[0]);
        // No precision tells sin(π·n) from 0, or its sign, but in half turns it is exact.
        if self.reaches_far
            && matches!(name, "sin" | "cos" | "tan")
            && self.variable("pi").is_none()
            && is_multiple_of_pi(x)
            && let Some(in_turns) = Function::named(&format!("{name}pi"), 1)
        {
            self.variables.push(("pi", Value::Number(Float::with_val(2, 1))));
            let result = self.call_of(in_turns, call);
            self.variables.pop();
            return result;
        }
        self.call_of(function, call)
    }

    fn call_of(&mut self, function: &'static Function, call: &'a Call) -> Result<Value> {
        let (name, x) = (function.name, &call.args[0]);
        match function.mpfr {
            Mpfr::Test(test) => {
                let value = match self.unrounded(x)? {
                    value if value.is_far() && name != "is_integer" => value.stand_in().clone(),
                    value => self.collapsed(value, &x.span)?,
                };
                value.passes(&x.span, test).map(Value::Bool)
            }
            Mpfr::Unary(unary) => {
                let value = match self.unrounded(x)? {
                    Value::Ratio(ratio) if name == "abs" => return Ok(Value::Ratio(ratio.abs().into())),
                    value => self.operand(value, &x.span)?,
                };
                let is_periodic = matches!(name, "sin" | "cos" | "tan" | "j0" | "j1" | "y0" | "y1");
                if is_periodic
                    && self.rounded
                    && matches!(&value, Value::Number(it) if it.get_exp() > Some(GREATEST_ANGLE))
                {
                    return Err(super::undecided(&x.span));
                }
                let had_nan = value.is_nan();
                let result = match self.makes_far_numbers() {
                    true => self.far(&x.span).unary(function, value)?,
                    false => self.apply_unary(value, function.extrema, &x.span, unary)?,
                };
                if function.is_step {
                    self.trace_step(x, &result);
                }
                Ok(self.noting_nan(had_nan, NanCause::OutsideDomain, result))
            }
            Mpfr::Binary(binary) => {
                let y = &call.args[1];
                let [a, b] = [self.unrounded(x)?, self.unrounded(y)?];
                if let "min" | "max" = name {
                    self.trace_operator(BinaryOp::Lt, x, &a, &b);
                    if let Some(Value::Bool(is_less)) = ratio::binary(BinaryOp::Lt, &a, &b) {
                        self.compounded |= self.rounded;
                        return Ok(if is_less == (name == "min") { a } else { b });
                    }
                }
                let (a, b) = (self.operand(a, &x.span)?, self.operand(b, &y.span)?);
                let had_nan = a.is_nan() || b.is_nan();
                let result = match self.makes_far_numbers() {
                    true => self.far(&x.span).of_pair(name, a, b)?,
                    false => self.apply_binary([a, b], function.extrema, [&x.span, &y.span], binary)?,
                };
                Ok(self.noting_nan(had_nan, NanCause::OutsideDomain, result))
            }
        }
    }

    fn other_call(&mut self, call: &'a Call) -> Result<Value> {
        let (name, at) = (call.name.as_str(), &call.name_span);
        let ty = call.generics.first().map_or(Ok(self.result), |ty| self.bindings.element(ty))?;
        let needs = |float: bool| match ty.is_float() == float {
            true => Ok(()),
            false => Err(at
                .error(format!("`{name}` does not work on `{ty}`"))
                .help(format!("name another type: `{name}::<T>(…)`"))),
        };
        let rounds = ty.is_stored() && !call.generics.is_empty();
        let number = match (name, &call.args[..]) {
            ("saturate", [x]) if ty.is_float() => return self.expr(x)?.mapped(&x.span, |x| number::saturated(ty, x)),
            ("saturate", [x]) => {
                let (min, max) = ty.range();
                let clamp = |x: Float| {
                    if x.is_nan() { Float::new(2) } else { Float::with_val(x.prec().max(64), x).clamp(&min, &max) }
                };
                return self.expr(x)?.mapped(&x.span, clamp);
            }
            ("wrap", [x]) => return needs(false).and_then(|()| self.convert(x, ty)),
            ("nearest", [x]) => return needs(true).and_then(|()| self.rounded(x, ty, Rounding::Rte)),
            ("above", [x]) => return needs(true).and_then(|()| self.rounded(x, ty, Rounding::Rtp)),
            ("below", [x]) => return needs(true).and_then(|()| self.rounded(x, ty, Rounding::Rtn)),
            ("to_bits", [x]) => match self.expr(x)? {
                Value::Bits(own, bits) if own == ty || !rounds => number::from_bits(Scalar::U64, bits),
                value if rounds => {
                    let bits = |x: Float| if x.is_nan() { ty.nan_bits() } else { number::round(ty, &x, Rounding::Rte) };
                    return value.mapped(&x.span, |x| number::from_bits(Scalar::U64, bits(x)));
                }
                _ => return Err(x.span.error("only an argument has bits")),
            },
            ("from_bits", [x]) => return Ok(Value::Bits(ty, self.integer(x)?.to_u64_wrapping() & ty.mask())),
            ("popcount", [x]) => {
                number::from_integer(self.integer(x)?.keep_bits(ty.bits()).count_ones().unwrap_or(0).into())
            }
            ("sum" | "largest", [lanes]) => {
                let mut lanes = self.expr(lanes)?.into_parts().into_iter();
                let first = lanes.next().unwrap_or(Value::Bool(false)).mapped(at, |first| first)?;
                let step = |total: &mut Float, lane: &Float| match name {
                    "sum" => rug::ops::AddAssignRound::add_assign_round(total, lane, rug::float::Round::Nearest),
                    _ => total.max_round(lane, rug::float::Round::Nearest),
                };
                return lanes.try_fold(first, |total, lane| {
                    self.apply_binary([total, lane], Extrema::AtEndsOrZero, [at, at], step)
                });
            }
            ("fold", [op, values]) => {
                let Value::Const(Const::Word(word)) = self.expr(op)? else {
                    return Err(op.span.error("expected a word, such as `word::add`"));
                };
                return super::fold::fold(word.as_str(), self.expr(values)?.into_parts(), ty, &op.span);
            }
            ("either", [first, second]) => return Ok(Value::Either(Box::new([self.expr(first)?, self.expr(second)?]))),
            ("store", [pointer, index, value]) => return self.store(pointer, index, value),
            _ => {
                let known = Function::names().chain(OTHERS.split(' ')).chain(super::complex::FUNCTIONS.map(|it| it.0));
                let error = at.error(format!("formulas have no function `{name}` with this number of arguments"));
                let builtin = self.catalog.and_then(|it| Some(it.get(*it.builtins.get(name)?.first()?).0));
                return Err(match builtin.map(|entry| &entry.contract.reference) {
                    _ if known.clone().any(|it| it == name) => error,
                    Some(Some(reference)) => {
                        let text = Vec::from_iter(reference.span.text().trim_matches('"').split_whitespace()).join(" ");
                        error.help(format!("it is a builtin, whose own formula is `{text}`"))
                    }
                    Some(None) => error.help("it is a builtin, which only a body can call"),
                    None => error.suggest(name, known),
                });
            }
        };
        Ok(Value::Number(number))
    }

    /// `x as T`: an integer wraps, and a float rounds to nearest.
    pub(super) fn convert(&mut self, x: &'a Expr, ty: Scalar) -> Result<Value> {
        if ty.is_float() {
            return self.rounded(x, ty, Rounding::Rte);
        }
        Ok(Value::Number(number::from_bits(ty, self.integer(x)?.to_u64_wrapping() & ty.mask())))
    }

    fn rounded(&mut self, x: &'a Expr, ty: Scalar, mode: Rounding) -> Result<Value> {
        self.expr(x)?.mapped(&x.span, |x| number::from_bits(ty, number::round(ty, &x, mode)))
    }

    fn store(&mut self, pointer: &'a Expr, index: &'a Expr, value: &'a Expr) -> Result<Value> {
        let (position, value) = (self.integer(index)?.to_usize(), self.expr(value)?);
        let memory = self.variables.iter_mut().find(|(name, _)| Some(*name) == pointer.as_name());
        let Some((_, Value::Parts(memory))) = memory else {
            return Err(pointer.span.error("expected a pointer parameter"));
        };
        *position.and_then(|at| memory.get_mut(at)).ok_or_else(|| index.span.error("the index is out of range"))? =
            value;
        Ok(Value::Parts(Vec::new()))
    }
}
