//! A builtin for one set of types, as the verifier sees it: columns in, columns out, and what they should hold.

use crate::judge::Expected;
use crate::reference::{Evaluator, Value, number};
use lanesmith::constant::Const;
use lanesmith::spec::{Entry, Instance, InstanceId};
use lanesmith::syntax::Expr;
use lanesmith::types::{Rounding, Scalar, Tier, Type};
use lanesmith::{Project, Result};
use rug::Float;

/// The elements behind a pointer in each case: four of the widest vectors.
pub const MEMORY_ELEMENTS: usize = 64;
/// A formula whose value has not settled at this precision is taken as it then is.
const GREATEST_PRECISION: u32 = 1 << 13;

/// The bits of one argument or result: case by case, and element by element within a case.
pub type Column = Vec<u64>;

/// What a formula knows beside the arguments.
pub type Context = Vec<(&'static str, Value)>;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub id: InstanceId,
    pub entry: &'a Entry,
    pub instance: &'a Instance,
}

/// How many elements a column of this type has in each case.
pub fn elements(ty: Type) -> usize {
    if ty.pointer.is_some() { MEMORY_ELEMENTS } else { ty.lanes as usize }
}

pub fn is_written(ty: &Type) -> bool {
    ty.pointer.is_some_and(|pointer| pointer.mutable)
}

/// The elements of one case.
pub fn case_of(column: &[u64], ty: Type, case: usize) -> &[u64] {
    &column[case * elements(ty)..][..elements(ty)]
}

/// One case of a column, as a formula sees it.
pub fn argument(column: &[u64], ty: Type, case: usize) -> Value {
    value_of(case_of(column, ty, case), ty)
}

fn value_of(elements: &[u64], ty: Type) -> Value {
    match elements {
        [one] => Value::Bits(ty.scalar, *one),
        several => Value::Parts(several.iter().map(|&bits| Value::Bits(ty.scalar, bits)).collect()),
    }
}

impl<'a> Subject<'a> {
    pub fn new(project: &'a Project, id: InstanceId) -> Self {
        let (entry, instance) = project.catalog.get(id);
        Self { id, entry, instance }
    }

    pub fn is_only_probed(&self) -> bool {
        self.entry.reference.is_none() && self.entry.probe.is_some()
    }

    /// In ULP.
    pub fn bound(&self, tier: Tier) -> f64 {
        self.entry.bound.ulp(&self.instance.bindings, tier)
    }

    /// From an absolute bound and a ULP, the unit of error that the bound makes if that is the wider.
    /// It is the same in each tier, so a tier's wider bound widens the absolute one too.
    pub fn absolute_units(&self) -> impl Fn(f64, f64) -> Option<f64> + use<> {
        let bound = self.bound(Tier::Precise);
        move |absolute, ulp| Some(absolute / bound.max(1.0)).filter(|&unit| unit > if bound == 0.0 { 0.0 } else { ulp })
    }

    pub fn inputs(&self) -> &'a [Type] {
        &self.instance.params
    }

    /// The results, then the memory behind each pointer that can be written.
    pub fn outputs(&self) -> Vec<Type> {
        self.instance.results.iter().copied().chain(self.inputs().iter().copied().filter(is_written)).collect()
    }

    pub fn cases(&self, inputs: &[Column]) -> usize {
        inputs.first().map_or(1, |column| column.len() / elements(self.inputs()[0]))
    }

    /// The arguments of a case, without loss.
    pub fn show(&self, inputs: &[Column], case: usize) -> String {
        let argument = |(column, ty): (&Column, &Type)| {
            let lanes: Vec<_> = case_of(column, *ty, case).iter().map(|&bits| ty.scalar.show(bits)).collect();
            if ty.pointer.is_some() { "memory".into() } else { lanes.join(" ") }
        };
        inputs.iter().zip(self.inputs()).map(argument).collect::<Vec<_>>().join(", ")
    }

    pub fn reference(&self) -> Result<&'a Expr> {
        let missing = || {
            self.entry.key.span.error(format!("`{}` has no `reference`, so it cannot be verified", self.entry.key.text))
        };
        self.entry.reference.as_ref().ok_or_else(missing)
    }

    /// What each output column should hold.
    pub fn expected(&self, inputs: &[Column]) -> Result<Vec<Vec<Expected>>> {
        let outputs = self.outputs();
        let mut columns = vec![Vec::new(); outputs.len()];
        for case in 0..self.cases(inputs) {
            let mut all = self.expected_of(inputs, case, &Vec::new())?.into_iter();
            columns.iter_mut().zip(&outputs).for_each(|(column, &ty)| column.extend(all.by_ref().take(elements(ty))));
        }
        Ok(columns)
    }

    /// All elements of all outputs of one case.
    pub fn expected_of(&self, inputs: &[Column], case: usize, context: &Context) -> Result<Vec<Expected>> {
        let settled = self.settled(&self.arguments(inputs, case), &self.outputs(), context);
        settled.map_err(|error| error.note(|| format!("in {} at {}", self.instance.label(), self.show(inputs, case))))
    }

    /// Whether a case is in the domain.
    pub fn is_specified(&self, inputs: &[Column], case: usize, context: &Context) -> Result<bool> {
        let inside = |domain| self.evaluator(&self.arguments(inputs, case), 191, context).truth(domain);
        self.entry.domain.as_ref().map_or(Ok(true), inside)
    }

    fn arguments<'c>(&self, inputs: &'c [Column], case: usize) -> Vec<&'c [u64]> {
        inputs.iter().zip(self.inputs()).map(|(column, &ty)| case_of(column, ty, case)).collect()
    }

    /// Its first variables are the arguments. A parameter hides a name of the context.
    fn evaluator(&self, arguments: &[&[u64]], precision: u32, context: &Context) -> Evaluator<'a> {
        let names = || self.entry.signature.params.iter().map(|param| param.name.text.as_str());
        let values = arguments.iter().zip(self.inputs()).map(|(bits, &ty)| value_of(bits, ty));
        let context = context
            .iter()
            .filter(|(name, _)| names().all(|param| param != *name))
            .map(|(name, value)| (*name, value.clone()));
        let result = self.instance.results.iter().chain(self.inputs().iter().filter(|ty| is_written(ty))).next();
        Evaluator::new(
            &self.instance.bindings,
            result.map_or(Scalar::Bool, |ty| ty.scalar),
            precision,
            names().zip(values).chain(context).collect(),
        )
    }

    /// Doubles the precision until two evaluations agree, so that cancellation in a formula misleads nobody.
    fn settled(&self, arguments: &[&[u64]], outputs: &[Type], context: &Context) -> Result<Vec<Expected>> {
        let widest =
            self.inputs().iter().chain(outputs).map(|ty| ty.scalar).max_by_key(|ty| (ty.bits(), ty.is_integer()));
        let mut precision = match widest {
            Some(Scalar::I64 | Scalar::U64) => 191,
            Some(Scalar::F16 | Scalar::F32) => 63,
            _ => 127,
        };
        let (mut known, mut doubtful) = self.evaluate(arguments, outputs, precision, context)?;
        while doubtful && precision < GREATEST_PRECISION {
            precision = 2 * precision + 1;
            let (finer, compounded) = self.evaluate(arguments, outputs, precision, context)?;
            let agree = |(a, b): (&Expected, &Expected)| {
                (a.bits, a.other) == (b.bits, b.other) && (a.offset - b.offset).abs() < 1e-4
            };
            doubtful = compounded && !known.iter().zip(&finer).all(agree);
            known = finer;
        }
        Ok(known)
    }

    /// All elements of all outputs, and whether rounding errors could have added up.
    fn evaluate(
        &self,
        arguments: &[&[u64]],
        outputs: &[Type],
        precision: u32,
        context: &Context,
    ) -> Result<(Vec<Expected>, bool)> {
        let (Entry { domain, bound, .. }, bindings) = (self.entry, &self.instance.bindings);
        let mut evaluator = self.evaluator(arguments, precision, context);
        if !domain.as_ref().map_or(Ok(true), |domain| evaluator.truth(domain))? {
            return Ok((vec![Expected::ANY; outputs.iter().map(|&ty| elements(ty)).sum()], false));
        }

        let reference = self.reference()?;
        let result = evaluator.expr(reference)?;
        let compounded = evaluator.compounded;
        let mut values = if self.instance.results.len() == 1 { vec![result] } else { result.into_parts() };
        values.extend(
            evaluator
                .variables
                .iter()
                .zip(self.inputs())
                .filter(|(_, ty)| is_written(ty))
                .map(|((_, memory), _)| memory.clone()),
        );
        let lanes: Vec<_> = values.into_iter().map(Value::into_parts).collect();
        if !lanes.iter().map(Vec::len).eq(outputs.iter().map(|&ty| elements(ty))) {
            return Err(reference.span.error("this does not have the shape of the result"));
        }
        let all = lanes
            .into_iter()
            .zip(outputs)
            .flat_map(|(lanes, ty)| lanes.into_iter().map(|lane| self.element(lane, ty.scalar, reference)));
        let mut all = all.collect::<Result<Vec<_>>>()?;

        if bound.tiered && self.is_special(arguments, &all) {
            for (expected, ty) in all.iter_mut().zip(outputs) {
                expected.strict |= expected.offset == 0.0
                    && expected.bits.is_some_and(|bits| !ty.scalar.is_float() || !ty.scalar.decode(bits).is_nan());
            }
        }
        if let Some(absolute) = bound.absolute(bindings) {
            evaluator.variables.push(("ULP", Value::Number(Float::with_val(53, self.bound(Tier::Precise)))));
            let (unit, absolute) = (self.absolute_units(), evaluator.number(absolute)?.to_f64());
            for expected in all.iter_mut().take(elements(outputs[0])) {
                *expected = unit(absolute, expected.unit).map_or(*expected, |unit| expected.with_unit(unit));
            }
        }
        Ok((all, compounded))
    }

    /// Whether a result that is a float must be given exactly, as C and OpenCL demand of cos(0), tanh(∞) and pow(1, y).
    fn is_special(&self, arguments: &[&[u64]], expected: &[Expected]) -> bool {
        let value = |ty: Scalar, bits: u64| if ty.is_float() { ty.decode(bits) } else { bits as f64 };
        let values = || arguments.iter().zip(self.inputs()).map(|(bits, ty)| value(ty.scalar, bits[0]));
        let gives_one = || expected[0].bits.is_some_and(|bits| value(self.instance.results[0].scalar, bits) == 1.0);
        self.instance.is_lanewise()
            && !expected.is_empty()
            && (values().any(|x| x == 0.0 || !x.is_finite())
                || arguments.len() > 1 && values().next() == Some(1.0) && gives_one())
    }

    fn element(&self, value: Value, ty: Scalar, reference: &Expr) -> Result<Expected> {
        let number = match value {
            Value::Unspecified => return Ok(Expected::ANY),
            Value::Bits(own, bits) if own == ty => {
                return Ok(Expected { strict: self.entry.bound.keeps_nans, ..Expected::bits(ty, bits) });
            }
            Value::Either(both) => {
                let [first, second] = both.map(|value| self.element(value, ty, reference));
                return Ok(Expected { other: second?.bits, ..first? });
            }
            other => other.into_number(&reference.span)?,
        };
        if ty.is_float() {
            let rounding = if let Some(Const::Rounding(mode)) = self.instance.bindings.get("ROUNDING") {
                mode
            } else {
                Rounding::Rte
            };
            return Ok(Expected::real(ty, &number, rounding));
        }
        let out_of_range = || {
            reference
                .span
                .error(format!("{} is not a value of `{ty}`", number.to_f64()))
                .help("use `saturate(…)` or `wrap(…)`")
        };
        Ok(Expected::bits(ty, number::exactly(ty, &number).ok_or_else(out_of_range)?))
    }
}
