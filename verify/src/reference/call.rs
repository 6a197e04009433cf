//! The calls of a formula: real functions, and the few that know about types and memory.

use super::functions::{BINARY, TESTS, UNARY, find};
use super::{Evaluator, Value, number};
use lanesmith::Result;
use lanesmith::constant::Const;
use lanesmith::syntax::{Call, Expr};
use lanesmith::types::{Rounding, Scalar};
use rug::Float;

const OTHERS: [&str; 14] = [
    "fold",
    "saturate",
    "wrap",
    "nearest",
    "above",
    "below",
    "to_bits",
    "from_bits",
    "popcount",
    "sum",
    "largest",
    "either",
    "store",
    "round_integer",
];

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, call: &'a Call) -> Result<Value> {
        let (name, at) = (call.name.as_str(), &call.name_span);
        let ty = call.generics.first().map_or(Ok(self.result), |ty| self.bindings.element(ty))?;
        let needs = |float: bool| match ty.is_float() == float {
            true => Ok(()),
            false => Err(at
                .error(format!("`{name}` does not work on `{ty}`"))
                .help(format!("name another type: `{name}::<T>(…)`"))),
        };
        let number = match (name, &call.args[..]) {
            (_, [x]) if let Some(function) = find(UNARY, name) => {
                let x = self.number(x)?;
                self.compute(x, function)
            }
            (_, [x, y]) if let Some(function) = find(BINARY, name) => {
                let (x, y) = (self.number(x)?, self.number(y)?);
                self.compute(x, |x| function(x, &y))
            }
            (_, [x]) if let Some(test) = find(TESTS, name) => return Ok(Value::Bool(test(&self.number(x)?))),
            ("saturate", [x]) => {
                needs(false)?;
                let (x, (min, max)) = (self.number(x)?, ty.range());
                if x.is_nan() { Float::new(2) } else { Float::with_val(x.prec().max(64), x).clamp(&min, &max) }
            }
            ("wrap", [x]) => needs(false).and_then(|()| self.convert(x, ty))?,
            ("nearest" | "above" | "below", [x]) => {
                needs(true)?;
                let mode = [("above", Rounding::Rtp), ("below", Rounding::Rtn)]
                    .into_iter()
                    .find(|it| it.0 == name)
                    .map_or(Rounding::Rte, |it| it.1);
                number::from_bits(ty, number::round(ty, &self.number(x)?, mode))
            }
            ("round_integer", [x]) => match self.bindings.get("ROUNDING") {
                Some(Const::Rounding(Rounding::Rte)) => self.number(x)?.round_even(),
                Some(Const::Rounding(Rounding::Rtp)) => self.number(x)?.ceil(),
                Some(Const::Rounding(Rounding::Rtn)) => self.number(x)?.floor(),
                _ => self.number(x)?.trunc(),
            },
            ("to_bits", [x]) => match self.expr(x)? {
                Value::Bits(_, bits) => number::from_bits(Scalar::U64, bits),
                _ => return Err(x.span.error("only an argument has bits")),
            },
            ("from_bits", [x]) => return Ok(Value::Bits(ty, self.integer(x)?.to_u64_wrapping() & ty.mask())),
            ("popcount", [x]) => {
                number::from_integer(self.integer(x)?.keep_bits(ty.bits()).count_ones().unwrap_or(0).into())
            }
            ("sum" | "largest", [lanes]) => {
                let mut lanes = self.expr(lanes)?.into_parts().into_iter().map(|lane| lane.into_number(at));
                let first = lanes.next().unwrap_or_else(|| Ok(Float::new(2)))?;
                let step = |total: &mut Float, lane: &Float| match name {
                    "sum" => rug::ops::AddAssignRound::add_assign_round(total, lane, rug::float::Round::Nearest),
                    _ => total.max_round(lane, rug::float::Round::Nearest),
                };
                lanes.try_fold(first, |total, lane| lane.map(|lane| self.compute(total, |total| step(total, &lane))))?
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
                let known = UNARY
                    .iter()
                    .map(|it| it.0)
                    .chain(BINARY.iter().map(|it| it.0))
                    .chain(TESTS.iter().map(|it| it.0))
                    .chain(OTHERS);
                let error = at.error(format!("formulas have no function `{name}` with this number of arguments"));
                return Err(error.suggest(name, known.filter(|known| *known != name)));
            }
        };
        Ok(Value::Number(number))
    }

    /// `x as T`: an integer wraps, and a float rounds to nearest.
    pub(super) fn convert(&mut self, x: &'a Expr, ty: Scalar) -> Result<Float> {
        let bits = if ty.is_float() {
            number::round(ty, &self.number(x)?, Rounding::Rte)
        } else {
            self.integer(x)?.to_u64_wrapping() & ty.mask()
        };
        Ok(number::from_bits(ty, bits))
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
