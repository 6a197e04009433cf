//! Makes the `rounded` form of a builtin with the helpers of specs/math/rounded.lane.

use super::body::Checker;
use super::value::Val;
use crate::base::diagnostic::{Result, Span};
use crate::base::types::{Scalar, Tier};
use crate::model::constant::{Bindings, Const};
use crate::model::spec::{HardCases, HelperId, Instance, InstanceId, Request, Shape};
use crate::syntax::ExprKind;

const OF_HALVES: &str = "rounded_half";
const OF_FLOATS: &str = "rounded_float";
const OF_NANS: &str = "rounded_nan";

impl<'a> Checker<'_, 'a> {
    /// That of a `tiered` builtin, from its form in doubles.
    pub fn rounded(&mut self, own: InstanceId, wide: InstanceId, at: &Span) -> Result<Val> {
        let (types, args) = (&self.specialiser.project.catalog.get(own).1.results, self.widened(wide, at)?);
        let is_half = self.header.bindings.scalar("T") == Some(Scalar::F16);
        let doubles = self.call_entry(wide, if is_half { Tier::Precise } else { Tier::Fast }, args.clone(), at)?;
        let mut results = Vec::new();
        for (result, (y, ty)) in doubles.leaves().into_iter().zip(types).enumerate() {
            results.push(match ty.scalar {
                Scalar::F16 => self.call_helper(self.standard(OF_HALVES, at)?, &[], vec![y], at)?,
                Scalar::F32 => self.rounded_float(own, wide, result, &args, y, at)?,
                _ => y,
            });
        }
        self.traits.reads_tier = true;
        Ok(doubles.with_leaves(&mut results.into_iter()))
    }

    /// That of an exact builtin, from the value of its own body.
    pub fn with_one_nan(&mut self, exact: &Val, at: &Span) -> Result<Val> {
        let (declared, mut results) = (&self.header.result, Vec::new());
        let values = self.conform(exact, declared, at)?;
        for (&value, ty) in values.iter().zip(declared.flatten()) {
            let y = self.name(Val::Ir(value), "y");
            results.push(if ty.scalar.is_float() {
                self.call_helper(self.standard(OF_NANS, at)?, &[], vec![y], at)?
            } else {
                y
            });
        }
        self.traits.reads_tier = true;
        Ok(Val::from_flat(declared, &mut values.into_iter()).with_leaves(&mut results.into_iter()))
    }

    fn standard(&self, name: &str, at: &Span) -> Result<HelperId> {
        let helper =
            self.specialiser.project.catalog.helpers_named(name).find(|(_, it)| it.unit.is_standard()).map(|it| it.0);
        helper.ok_or_else(|| at.error(format!("`rounded` needs the helper `{name}`, which the specs do not define")))
    }

    fn rounded_float(
        &mut self,
        own: InstanceId,
        wide: InstanceId,
        result: usize,
        args: &[Val],
        y: Val,
        at: &Span,
    ) -> Result<Val> {
        let (entry, Instance { bindings, .. }) = self.specialiser.project.catalog.get(wide);
        let absolute = entry.bound.absolute(bindings).filter(|_| result == 0);
        let slack = match absolute {
            Some(formula) => {
                let mut bindings = bindings.clone();
                bindings.0.push(("ULP".into(), Const::Float(entry.bound.ulp(&bindings, Tier::Precise))));
                self.inline(&entry.signature, formula, bindings, &entry.unit, false, args.into(), at)?
            }
            None => Val::Const(Const::Float(0.0)),
        };
        let slack = self.cast(slack, Scalar::F64, at)?;

        let mut formula = entry.reference.as_ref().expect("a rounded entry has a reference");
        let mut terms =
            format!("{}, within {} ULP", entry.signature.params[0].name.text, entry.bound.ulp(bindings, Tier::Fast));
        terms.extend(absolute.map(|formula| format!(" or {formula}")));
        terms.extend(entry.domain.iter().map(|formula| format!(", where {formula}")));
        terms.extend(bindings.0.iter().filter(|it| it.0 != "T").map(|(name, value)| format!(", {name} = {value}")));
        match &formula.kind {
            ExprKind::Tuple(parts) if result < parts.len() => formula = &parts[result],
            _ => terms.extend((result > 0).then(|| format!(", result {result}"))),
        }
        let fit = self.digits(&Request {
            ty: Scalar::F32,
            formula: formula.clone(),
            shape: Shape::HardCases(HardCases { instance: own, result, terms }.into()),
            index: None,
            lock: entry.unit.lock,
            span: at.clone(),
        })?;

        let cases = fit.map_or(&[][..], |fit| fit.values.as_chunks::<2>().0);
        let length = if cases.is_empty() { 0 } else { cases.len().next_power_of_two().max(2) };
        let mut args = vec![self.scope.variables[0].val.clone(), self.name(y, "y"), slack];
        for (column, what) in ["inputs", "results"].into_iter().enumerate() {
            let entries = Vec::from_iter((0..length).map(|row| cases[row.min(cases.len() - 1)][column]));
            let name = format!(
                "{}_hard_{what}{}",
                self.header.name,
                if result > 0 { result.to_string() } else { String::new() }
            );
            args.push(if length == 0 {
                Val::UNIT
            } else {
                Val::Table(self.specialiser.table(self.header, name, Scalar::F32, entries, at)?)
            });
        }
        let generics = [("N", Const::Int(length as i128)), ("ABSOLUTE", Const::Bool(absolute.is_some()))];
        let (generics, helper) = (
            Bindings(generics.map(|(name, value)| (name.into(), value)).into()),
            &self.specialiser.project.catalog.helpers[self.standard(OF_FLOATS, at)?.0],
        );
        self.inline(&helper.function.signature, &helper.function.body, generics, &helper.unit, false, args, at)
    }
}
