//! Checks the values of the wide types. Each operation on them is a helper of the specs, which its type finds.

use super::Specialiser;
use super::body::Checker;
use super::untyped::Untyped;
use super::value::Val;
use crate::base::{Errors, Result, Scalar, Span, Wide};
use crate::ir::Value;
use crate::model::{Bindings, Callee, Const, Entry, HelperId, Request, Unit};
use crate::syntax::{BinaryOp, Call};

/// A number with more significant bits is taken for a rounded one, such as `0.1` or `pi`.
const EXACT_BITS: u32 = 40;

pub(super) fn is_surely_exact(value: f64) -> bool {
    !value.is_finite() || value.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - EXACT_BITS
}

impl Val {
    /// The wide type with the most words among them.
    pub fn widest<'v>(vals: impl IntoIterator<Item = &'v Self>) -> Option<Wide> {
        let types = vals.into_iter().filter_map(|it| if let Self::Wide(wide, _) = it { Some(*wide) } else { None });
        types.max_by_key(|wide| wide.words())
    }
}

impl Specialiser<'_> {
    /// Checks the wide functions that only users call, so that the standard lock file has their constants.
    pub fn wide_functions(&mut self) -> Result<()> {
        let helpers = self.project.catalog.helpers.iter().enumerate();
        let roots = helpers.filter(|(_, it)| it.unit.is_for_users() && it.function.generics.is_empty());
        let checked = roots.map(|(id, it)| {
            self.helper(HelperId(id), Bindings::default(), Default::default(), None, &it.function.name.span)
        });
        Errors::collect(checked).map(drop)
    }
}

impl Checker<'_, '_> {
    /// Any number as one of this type. A tuple is taken as its words.
    pub fn widened(&mut self, val: &Val, wide: Wide, at: &Span) -> Result<Val> {
        Ok(Val::Wide(wide, self.words(val, wide, at)?.into_iter().map(Val::Ir).collect()))
    }

    pub(super) fn words(&mut self, val: &Val, wide: Wide, at: &Span) -> Result<Vec<Value>> {
        let word = wide.word();
        let inexact = || {
            let error = at.error(format!("this number is rounded to a double, and meets a `{wide}`"));
            Err(error
                .help("request all its digits, as in `real!(pi / 3)`, or say that you mean the double: `… as f64`"))
        };
        let converted = match val {
            Val::Tuple(words) if words.len() == wide.words() => words.clone(),
            Val::Wide(own, words) if *own == wide => words.clone(),
            Val::Wide(own, _) => {
                self.wide_operation(wide, &format!("from_{}", own.module()), &[], vec![val.clone()], at)?.leaves()
            }
            Val::Ir(_) => self.wide_operation(wide, "from", &[], vec![val.clone()], at)?.leaves(),
            Val::Untyped(untyped) => match &**untyped {
                Untyped::Fitted { request, column, index, name } => {
                    let request = Request { ty: word, wide: Some(wide), ..Request::clone(request) };
                    let name = |at| name.as_ref().map(|name| format!("{name}{at}"));
                    let fitted = |at| self.fitted(&request, column * wide.words() + at, *index, name(at));
                    return (0..wide.words()).map(fitted).collect();
                }
                Untyped::Choice { condition, arms: [then, otherwise], at: place, .. } => {
                    let arms = self.words(then, wide, at)?.into_iter().zip(self.words(otherwise, wide, at)?);
                    arms.map(|(a, b)| self.choose(*condition, Val::Ir(a), Val::Ir(b), place)).collect::<Result<_>>()?
                }
                _ => return inexact(),
            },
            Val::Const(number @ (Const::Int(_) | Const::Float(_))) => {
                let double = self.coerce(val, Scalar::F64, at)?;
                let value = f64::from_bits(self.builder.values[double.0].constant.expect("it is a constant"));
                if matches!(number, Const::Float(_)) && !is_surely_exact(value) {
                    return inexact();
                }
                return Ok(wide
                    .encode(value)
                    .into_iter()
                    .map(|it| self.builder.constant(word.into(), it, None))
                    .collect());
            }
            _ => return Err(self.mismatch(format!("`{wide}`"), val, at)),
        };
        converted.iter().map(|it| self.coerce(it, word, at)).collect()
    }

    /// `val`, with a wide number wherever the value of another path has a wider one.
    pub(super) fn as_wide_as(&mut self, val: &Val, other: &Val, at: &Span) -> Result<Val> {
        match (val, other) {
            (Val::Tuple(own), Val::Tuple(others)) if own.len() == others.len() => {
                own.iter().zip(others).map(|(a, b)| self.as_wide_as(a, b, at)).collect::<Result<_>>().map(Val::Tuple)
            }
            (Val::Wide(..), _) if Val::widest([val, other]) == Val::widest([val]) => Ok(val.clone()),
            (_, Val::Wide(wide, _)) => self.widened(val, *wide, at),
            _ => Ok(val.clone()),
        }
    }

    pub fn wide_operation(
        &mut self,
        wide: Wide,
        name: &str,
        generics: &[Const],
        args: Vec<Val>,
        at: &Span,
    ) -> Result<Val> {
        let id = self.specialiser.project.catalog.operation_of(wide, name);
        self.call_helper(id.ok_or_else(|| at.error(format!("`{wide}` has no `{name}`")))?, generics, args, at)
    }

    /// A type may have a cheaper operation, such as `mul_double`, for a second operand that is not wide.
    pub(super) fn wide_binary(&mut self, wide: Wide, op: BinaryOp, mut operands: [Val; 2], at: &Span) -> Result<Val> {
        let (name, catalog) = (format!("{op:?}").to_lowercase(), &self.specialiser.project.catalog);
        if catalog.operation_of(wide, &name).is_none() {
            return Err(at.error(format!("`{op}` does not take a `{wide}`")));
        }
        let is_double = |this: &Self, val: &Val| match val {
            Val::Const(Const::Float(value)) => is_surely_exact(*value),
            _ => matches!(val, Val::Const(Const::Int(_))) || this.type_of(val) == Some(Scalar::F64.into()),
        };
        if matches!(op, BinaryOp::Add | BinaryOp::Mul) && is_double(self, &operands[0]) {
            operands.reverse();
        }
        let cheaper = Some(format!("{name}_double")).filter(|it| catalog.operation_of(wide, it).is_some());
        let name = cheaper.filter(|_| is_double(self, &operands[1])).unwrap_or(name);
        self.wide_operation(wide, &name, &[], operands.into(), at)
    }

    /// A call by a bare name with a wide argument. `None` leaves it to the helper that the name means.
    pub(super) fn wide_call(
        &mut self,
        wide: Wide,
        call: &Call,
        generics: &[Const],
        args: &[Val],
        at: &Span,
    ) -> Result<Option<Val>> {
        let (catalog, name) = (&self.specialiser.project.catalog, call.name.as_str());
        let callee = catalog.callee(call, self.scope.unit);
        // No name of a user's changes what standard code calls.
        let is_of_user = |unit: &Unit| !unit.is_standard() && !self.scope.unit.is_standard();
        if let Ok(Some(Callee::Helper(id))) = callee
            && let unit = &catalog.helpers[id.0].unit
            && (unit == self.scope.unit || is_of_user(unit))
        {
            return Ok(None);
        }
        let overloads = catalog.builtins.get(name).filter(|_| matches!(callee, Ok(Some(Callee::Builtin))));
        // A reference that has its own builtin's name means the function of formulas.
        let names_itself =
            |entry: &Entry| entry.contract.reference.iter().any(|it| it.span.text().contains(&format!("{name}(")));
        let overloads = overloads.filter(|ids| {
            let entry = &catalog.entries[ids[0].entry];
            entry.stages.accurate.is_some() || !names_itself(entry)
        });
        let is_staged = |id: &&_| {
            let (entry, instance) = catalog.get(**id);
            let bound = &entry.contract.bound;
            instance.bindings.ty() == Some(Scalar::F64)
                && bound.tiered
                && bound.is_rounded(&instance.bindings)
                && instance.params.len() == args.len()
        };
        let is_users = overloads.is_some_and(|ids| is_of_user(&catalog.entries[ids[0].entry].unit));
        let operation = catalog.operation_of(wide, catalog.formula_name(name)).filter(|_| !is_users);
        match (operation, overloads.and_then(|ids| ids.iter().find(is_staged))) {
            (Some(id), _) => self.call_helper(id, generics, args.into(), at).map(Some),
            _ if matches!(callee?, Some(Callee::Helper(_))) => Ok(None),
            (_, Some(&id)) if wide == Wide::BigFloat => {
                let args = args.iter().map(|it| self.widened(it, wide, at)).collect::<Result<_>>()?;
                self.accurate_value(id, args, at).map(Some)
            }
            _ => Err(at.error(format!("`{name}` has no form that takes a `{wide}`")).help(
                "write it with the functions that do, in the entry's `accurate` body if this is its `reference`",
            )),
        }
    }
}
