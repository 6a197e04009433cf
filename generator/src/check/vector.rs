//! Checks what only functions of whole vectors do: reach single lanes, and touch memory.

use super::body::Checker;
use super::value::Val;
use crate::base::{Result, Scalar, Span, Type, WIDTHS};
use crate::ir::{Inst, Op, Value};
use crate::model::{Const, Effect};
use crate::syntax::{Expr, Macro};

impl Checker<'_, '_> {
    /// Copies a scalar into each of `lanes`. Anything else stays as it is.
    pub fn spread(&mut self, value: Value, lanes: u32) -> Value {
        let info = &self.builder.values[value.0];
        let ty = info.ty.widen(lanes);
        match info.constant {
            _ if lanes == 1 || !info.ty.is_scalar() => value,
            Some(bits) => self.builder.constant(ty, bits, info.name.clone()),
            None => self.builder.emit(Inst { op: Op::Splat(lanes), args: vec![value] }, &[ty], false)[0],
        }
    }

    /// `vector!(lane, i in 0..N)`.
    pub fn vector(&mut self, call: &Macro, at: &Span) -> Result<Val> {
        let ([range], []) = (&call.ranges[..], &call.options[..]) else {
            return Err(at.error("expected `vector!(lane, i in 0..N)`"));
        };
        let lanes = self.unroll(range, &call.subject)?;
        if !WIDTHS.contains(&(lanes.len() as u32)) {
            return Err(range.end.span.error(format!("no vector has {} lanes", lanes.len())));
        }
        let known = lanes.iter().find(|lane| self.type_of(lane).is_some()).unwrap_or(&lanes[0]);
        let known = self.typed(known, &call.subject.span)?;
        let scalar = self.ty(known).scalar;
        let args = lanes
            .iter()
            .map(|lane| self.convert(lane, scalar.into(), &call.subject.span))
            .collect::<Result<Vec<_>>>()?;
        let ty = Type::vector(scalar, args.len() as u32);
        Ok(Val::Ir(if ty.is_scalar() {
            args[0]
        } else {
            self.builder.emit(Inst { op: Op::Build, args }, &[ty], false)[0]
        }))
    }

    /// A field of a tuple, a lane of a vector (the index counts modulo the width), or an element in memory.
    pub fn index(&mut self, base: &Expr, index: &Expr) -> Result<Val> {
        let value = match self.expr(base)? {
            Val::Tuple(mut parts) => {
                return Ok(parts.swap_remove(self.count(index, "the index", 0..=parts.len() as i128 - 1)? as usize));
            }
            Val::Table(table) => return self.expr(index).and_then(|it| self.look_up(table, it, &index.span)),
            val => self.typed(&val, &base.span)?,
        };
        let ty = self.ty(value);
        if ty.pointer.is_some() {
            let args = vec![value, self.offset(index)?];
            return Ok(Val::Ir(self.memory(Op::Load, args, &[ty.scalar.into()])[0]));
        }
        let lane = self.expr(index)?;
        let lane = match lane.constant().map_or(lane, Val::Const) {
            Val::Const(Const::Int(lane)) if !(0..ty.lanes.into()).contains(&lane) => {
                return Err(index.span.error(format!("`{ty}` has no lane {lane}")));
            }
            lane @ Val::Const(_) => lane,
            lane => {
                let lane = self.cast(lane, Scalar::U32, &index.span)?;
                let (op, operand) = if ty.lanes.is_power_of_two() { ("and", ty.lanes - 1) } else { ("rem", ty.lanes) };
                self.primitive(op, &[], vec![lane, Val::Const(Const::Int(operand.into()))], &index.span)?
            }
        };
        let args = vec![value, self.convert(&lane, Scalar::U32.into(), &index.span)?];
        Ok(Val::Ir(if ty.is_scalar() {
            value
        } else {
            self.builder.emit(Inst { op: Op::Extract, args }, &[ty.scalar.into()], false)[0]
        }))
    }

    /// `store(pointer, index, value)`.
    pub fn store(&mut self, pointer: &Expr, index: &Expr, value: &Expr) -> Result<Val> {
        let address = self.expr(pointer)?;
        let Some(ty) = self.type_of(&address).filter(|ty| ty.pointer.is_some_and(|it| it.mutable)) else {
            return Err(self.mismatch("a `Ptr`", &address, &pointer.span));
        };
        let (offset, stored) = (self.offset(index)?, self.expr(value)?);
        let args =
            vec![self.typed(&address, &pointer.span)?, offset, self.convert(&stored, ty.scalar.into(), &value.span)?];
        self.memory(Op::Store, args, &[]);
        Ok(Val::UNIT)
    }

    /// `offset(pointer, distance)`.
    pub fn moved(&mut self, pointer: &Expr, distance: &Expr) -> Result<Val> {
        let (address, steps) = (self.expr(pointer)?, self.expr(distance)?);
        let Some(ty) = self.type_of(&address).filter(|ty| ty.pointer.is_some()) else {
            return Err(self.mismatch("a pointer", &address, &pointer.span));
        };
        let args =
            vec![self.typed(&address, &pointer.span)?, self.convert(&steps, Scalar::I64.into(), &distance.span)?];
        Ok(Val::Ir(self.builder.emit(Inst { op: Op::Offset, args }, &[ty], false)[0]))
    }

    fn offset(&mut self, index: &Expr) -> Result<Value> {
        let offset = self.expr(index)?;
        self.convert(&offset, Scalar::U64.into(), &index.span)
    }

    fn memory(&mut self, op: Op, args: Vec<Value>, results: &[Type]) -> Vec<Value> {
        self.traits.effect = self.traits.effect.max(Effect::Ordered);
        self.builder.emit(Inst { op, args }, results, true)
    }
}
