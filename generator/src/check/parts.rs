//! Does a primitive of whole vectors with an instruction of another width.

use super::body::Checker;
use super::value::Val;
use crate::base::diagnostic::{Result, Span};
use crate::base::types::{Scalar, Tier, Type};
use crate::ir::{Inst, Op, Value};
use crate::model::constant::{Bindings, Const};
use std::ops::Range;

impl Checker<'_, '_> {
    /// Calls the primitive `name` at `lanes` for each of `parts`, in order. Scalars and pointers go to each call.
    /// Zeros fill up a short part, so that a lane which is not there is not active.
    pub(super) fn in_parts(&mut self, name: &str, lanes: u32, parts: &[Range<u32>], at: &Span) -> Result<Val> {
        let catalog = &self.specialiser.project.catalog;
        let resize = |(name, value): &(String, Const)| {
            (name.clone(), if name == "N" { Const::Int(lanes.into()) } else { *value })
        };
        let bindings = Bindings(self.header.bindings.0.iter().map(resize).collect());
        let id = catalog.primitives[name].iter().find(|&&id| catalog.get(id).1.bindings == bindings);
        let id = *id.ok_or_else(|| {
            at.error(format!("this row has {lanes} lanes, which is not among the widths of `{name}`"))
        })?;
        if !catalog.get(id).1.results.iter().map(|ty| ty.lanes).eq(self.header.result.flatten().iter().map(|_| lanes)) {
            return Err(at.error(format!("`{name}` cannot be done in parts, since its result is not of N lanes")));
        }
        let mut results = Vec::new();
        for part in parts {
            let argument = |(index, ty): (usize, &Type)| match Value(index) {
                value if *ty == self.ty(value) => Val::Ir(value),
                value => {
                    let zero = self.builder.constant(ty.scalar.into(), 0, None);
                    let own = part.clone().map(|lane| self.lane(value, lane)).chain(std::iter::repeat(zero));
                    let own = own.take(lanes as usize).collect();
                    self.gathered(own)
                }
            };
            let args = catalog.get(id).1.params.iter().enumerate().map(argument).collect();
            if let Val::Ir(result) = self.call_entry(id, Tier::Precise, args, at)? {
                results.extend((0..part.len() as u32).map(|lane| self.lane(result, lane)));
            }
        }
        Ok(if results.is_empty() { Val::UNIT } else { self.gathered(results) })
    }

    fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let args = vec![vector, self.builder.constant(Scalar::U32.into(), lane.into(), None)];
        self.builder.emit(Inst { op: Op::Extract, args }, &[self.ty(vector).scalar.into()], false)[0]
    }

    fn gathered(&mut self, args: Vec<Value>) -> Val {
        let ty = Type::vector(self.ty(args[0]).scalar, args.len() as u32);
        Val::Ir(self.builder.emit(Inst { op: Op::Build, args }, &[ty], false)[0])
    }
}
