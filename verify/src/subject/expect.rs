//! What a subject's outputs should hold: its reference, evaluated with growing precision until that is decided.

use crate::judge::Expected;
use crate::subject::{Column, Context, Subject, case_of, elements, is_written, value, value_of};
use lanesmith::Result;
use lanesmith::syntax::Expr;
use lanesmith::types::{Scalar, Tier, Type};
use lanesmith_oracle::accuracy::{self, GREATEST_PRECISION};
use lanesmith_oracle::formula::{NanCause, is_undecided};
use lanesmith_oracle::limit::Limit;
use lanesmith_oracle::{Evaluator, Value, number};
use rug::Float;

const DOMAIN_PRECISION: u32 = 191;
/// How well an error must be known, in ULP.
const RESOLUTION: f64 = 1e-4;

/// The arguments of one case, and what else its formulas see.
#[derive(Clone, Copy)]
pub(super) struct Case<'c> {
    pub arguments: &'c [&'c [u64]],
    pub outputs: &'c [Type],
    pub context: &'c Context,
}

impl Case<'_> {
    /// The type of each element of each output.
    fn types(self) -> impl Iterator<Item = Scalar> {
        self.outputs.iter().flat_map(|&ty| std::iter::repeat_n(ty.scalar, elements(ty)))
    }
}

/// One evaluation of a reference.
pub(super) struct Evaluation {
    /// Of all elements of all outputs.
    pub values: Vec<Value>,
    /// Rounding errors could have added up.
    pub compounded: bool,
    nan_cause: Option<NanCause>,
}

/// The evaluation that decided a case.
struct Settled {
    values: Vec<Value>,
    expected: Vec<Expected>,
    precision: u32,
    nan_cause: Option<NanCause>,
}

/// How far the exact value of `b` is from that of `a`, in ULP. Infinite between special values that differ.
fn distance(ty: Scalar, a: &Expected, b: &Expected) -> f64 {
    match a.bits.zip(b.bits).filter(|_| ty.is_float()).map(|(a, b)| (ty.decode(a), ty.decode(b))) {
        Some((x, y)) if x.is_finite() && y.is_finite() => {
            ((y - x) / a.unit + b.offset * (b.unit / a.unit) - a.offset).abs()
        }
        Some((x, y)) if x.is_nan() && y.is_nan() => 0.0,
        _ if a.bits == b.bits => 0.0,
        _ => f64::INFINITY,
    }
}

/// How many more bits would bring the ends of an interval near enough. `None` if they do not even agree in size.
fn lacking_bits(ty: Scalar, low: &Expected, high: &Expected) -> Option<u32> {
    let distance = distance(ty, low, high);
    let agree = distance < RESOLUTION || ty.is_float() && distance < f64::from(ty.mantissa_bits()).exp2();
    agree.then(|| (distance / RESOLUTION).log2().ceil() as u32)
}

impl<'a> Subject<'a> {
    /// What each output column should hold.
    pub fn expected(&self, inputs: &[Column]) -> Result<Vec<Vec<Expected>>> {
        self.expected_with(inputs, || ())
    }

    pub(crate) fn expected_with(&self, inputs: &[Column], on_each: impl Fn()) -> Result<Vec<Vec<Expected>>> {
        let (outputs, cases) = (self.outputs(), self.cases(inputs));
        let mut columns = Vec::from_iter(outputs.iter().map(|&ty| Vec::with_capacity(cases * elements(ty))));
        for case in 0..cases {
            on_each();
            let mut all = self.expected_of(inputs, case, &outputs, &Vec::new())?.into_iter();
            columns.iter_mut().zip(&outputs).for_each(|(column, &ty)| column.extend(all.by_ref().take(elements(ty))));
        }
        Ok(columns)
    }

    /// All elements of all `outputs` of one case.
    pub(crate) fn expected_of(
        &self,
        inputs: &[Column],
        case: usize,
        outputs: &[Type],
        context: &Context,
    ) -> Result<Vec<Expected>> {
        if !self.is_specified(inputs, case, context)? {
            return Ok(vec![Expected::ANY; outputs.iter().copied().map(elements).sum()]);
        }
        let own = Case { arguments: &self.arguments(inputs, case), outputs, context };
        let settled = self.settled(own, 0).and_then(|Settled { expected, precision, nan_cause, .. }| {
            let limit = self
                .limit(own, &expected, nan_cause)
                .map(|it| Expected::limit(outputs[0].scalar, &it, self.rounding()));
            self.bounded(own, limit.map_or(expected, |it| vec![it]), precision)
        });
        settled.map_err(|error| error.note(|| format!("in {} at {}", self.instance.label(), self.show(inputs, case))))
    }

    /// The value of each of those elements, to at least twice the precision that decides it.
    pub fn exact(&self, inputs: &[Column], case: usize) -> Result<Vec<Value>> {
        let own = Case { arguments: &self.arguments(inputs, case), outputs: &self.outputs(), context: &Vec::new() };
        let Settled { expected, precision, nan_cause, .. } = self.settled(own, 127)?;
        Ok(match self.limit(own, &expected, nan_cause) {
            Some(Limit::Number(limit)) => vec![Value::Number(limit)],
            Some(Limit::EitherZero) => vec![Value::Number(Float::new(2))],
            None => self.settled(own, 2 * precision + 1)?.values,
        })
    }

    /// Whether a case is in the domain.
    pub(crate) fn is_specified(&self, inputs: &[Column], case: usize, context: &Context) -> Result<bool> {
        let inside = |domain| self.evaluator(&self.arguments(inputs, case), DOMAIN_PRECISION, context).truth(domain);
        self.entry.contract.domain.as_ref().map_or(Ok(true), inside)
    }

    /// The same for all elements of one case, outside a team.
    pub(crate) fn is_in_domain(&self, case: &[u64]) -> Result<bool> {
        self.entry.contract.domain.as_ref().map_or(Ok(true), |domain| self.evaluator_of(case).truth(domain))
    }

    /// Whether such a case has any result to be judged by.
    pub(crate) fn is_judged(&self, case: &[u64]) -> Result<bool> {
        let is_open = |value: Value| value.into_parts().iter().all(|it| matches!(it, Value::Unspecified));
        let gives_results = !self.instance.results.is_empty() && !self.inputs().iter().any(is_written);
        let has_none = || self.reference().and_then(|it| self.evaluator_of(case).expr(it)).is_ok_and(is_open);
        Ok(self.is_in_domain(case)? && !(self.may_be_unspecified() && gives_results && has_none()))
    }

    pub(crate) fn evaluator_of(&self, case: &[u64]) -> Evaluator<'a> {
        self.evaluator(&Vec::from_iter(self.split(case)), DOMAIN_PRECISION, &Vec::new())
    }

    fn arguments<'c>(&self, inputs: &'c [Column], case: usize) -> Vec<&'c [u64]> {
        inputs.iter().zip(self.inputs()).map(|(column, &ty)| case_of(column, ty, case)).collect()
    }

    /// Its first variables are the arguments. A parameter hides a name of the context.
    fn evaluator(&self, arguments: &[&[u64]], precision: u32, context: &Context) -> Evaluator<'a> {
        let names = || self.entry.signature.params.iter().map(|param| param.name.text.as_str());
        let values = arguments.iter().zip(self.inputs()).map(|(bits, &ty)| value_of(bits, ty));
        let context = context.iter().filter(|it| names().all(|param| param != it.0)).cloned();
        let written = self.inputs().iter().filter(|ty| is_written(ty));
        let result = self.instance.results.iter().chain(written).next().map_or(Scalar::Bool, |ty| ty.scalar);
        let variables = names().zip(values).chain(context).collect();
        let mut evaluator = Evaluator::new(&self.instance.bindings, result, precision, variables);
        evaluator.catalog = Some(self.catalog);
        evaluator
    }

    /// A formula that rounds once is decided at once. Any other is evaluated in intervals, with more precision until
    /// their ends round alike, so that cancellation misleads nobody.
    fn settled(&self, case: Case, least_precision: u32) -> Result<Settled> {
        let first = least_precision.max(match self.scalars().max_by_key(|ty| (ty.bits(), ty.is_integer())) {
            Some(ty) if ty.is_integer() && ty.bits() > 32 => 191,
            Some(ty) if ty.is_float() && ty.bits() <= 32 => 63,
            _ => 127,
        });
        let reference = self.reference()?;
        let rounded = |values: &mut dyn Iterator<Item = Value>| -> Result<Vec<_>> {
            values.zip(case.types()).map(|(value, ty)| self.element(value, ty, reference)).collect()
        };
        let settled = |Evaluation { values, nan_cause, .. }, precision| {
            Ok(Settled { expected: rounded(&mut values.iter().cloned())?, values, precision, nan_cause })
        };
        // Nearly all standard references round once, and few of the users' do.
        let mut plain = self.is_standard().then(|| self.evaluate(case, first, false)).transpose()?;
        if let Some(once) = plain.take_if(|it| !it.compounded) {
            return settled(once, first);
        }
        let mut precision = first;
        loop {
            let enclosed = self.evaluate(case, precision, true).and_then(|intervals| {
                let end = |side| rounded(&mut intervals.values.iter().map(|it| it.end(side)));
                let ends = Vec::from_iter(end(0)?.into_iter().zip(end(1)?).zip(case.types()));
                Ok((Evaluation { values: intervals.values.iter().map(Value::middle).collect(), ..intervals }, ends))
            });
            let mut lacking = None;
            if let Ok((middle, ends)) = enclosed {
                let is_narrow = ends.iter().all(|((low, high), ty)| distance(*ty, low, high) < RESOLUTION);
                if is_narrow && ends.iter().all(|((low, high), _)| (low.bits, low.other) == (high.bits, high.other)) {
                    return settled(plain.unwrap_or(middle), precision);
                } else if is_narrow && precision >= GREATEST_PRECISION {
                    // As far as can be told it is a tie, or a zero of no known sign: both neighbours are right.
                    let expected =
                        ends.into_iter().map(|((low, high), _)| Expected { other: low.bits, ..high }).collect();
                    return Ok(Settled { values: middle.values, expected, precision, nan_cause: None });
                }
                lacking =
                    ends.iter().try_fold(0, |most, ((low, high), ty)| Some(lacking_bits(*ty, low, high)?.max(most)));
            }
            if plain.take().is_none() && (precision == first || precision >= GREATEST_PRECISION) {
                match self.evaluate(case, precision, false) {
                    Ok(once) if !once.compounded => return settled(once, precision),
                    Err(error) if !is_undecided(&error) => return Err(error),
                    _ => {}
                }
            }
            if precision >= GREATEST_PRECISION {
                return Err(accuracy::undecidable(reference));
            }
            precision = accuracy::next_precision(precision, lacking.filter(|&it| it > 0), self.reach(case.arguments));
        }
    }

    /// The size of the greatest exponent of an argument.
    pub(super) fn reach(&self, arguments: &[&[u64]]) -> u32 {
        let scalars = arguments.iter().zip(self.inputs()).filter(|(_, ty)| ty.is_scalar());
        accuracy::reach(&Vec::from_iter(scalars.map(|(bits, ty)| number::from_bits(ty.scalar, bits[0]))))
    }

    pub(super) fn evaluate(&self, case: Case, precision: u32, uses_intervals: bool) -> Result<Evaluation> {
        let (reference, mut evaluator) = (self.reference()?, self.evaluator(case.arguments, precision, case.context));
        (evaluator.uses_intervals, evaluator.reaches_far) = (uses_intervals, !self.is_standard());
        let result = evaluator.expr(reference)?;
        let Evaluator { compounded, nan_cause, .. } = evaluator;
        if matches!(case.outputs, [only] if only.is_scalar()) && !matches!(result, Value::Parts(_)) {
            return Ok(Evaluation { values: vec![result], compounded, nan_cause });
        }
        let results = if self.instance.results.len() == 1 { vec![result] } else { result.into_parts() };
        let written = evaluator.variables.into_iter().zip(self.inputs()).filter(|(_, ty)| is_written(ty));
        let lanes =
            Vec::from_iter(results.into_iter().chain(written.map(|((_, memory), _)| memory)).map(Value::into_parts));
        if !lanes.iter().map(Vec::len).eq(case.outputs.iter().map(|&ty| elements(ty))) {
            return Err(reference.span.error("this does not have the shape of the result"));
        }
        Ok(Evaluation { values: lanes.into_iter().flatten().collect(), compounded, nan_cause })
    }

    /// Says of each element how strictly it is judged, and in which unit.
    fn bounded(&self, case: Case, mut all: Vec<Expected>, precision: u32) -> Result<Vec<Expected>> {
        let (Case { arguments, outputs, context }, bound, bindings) =
            (case, &self.entry.contract.bound, &self.instance.bindings);

        if bound.tiered && self.is_special(arguments, &all) {
            for (expected, ty) in all.iter_mut().zip(outputs) {
                expected.strict |= expected.offset == 0.0
                    && expected.bits.is_some_and(|bits| !ty.scalar.is_float() || !ty.scalar.decode(bits).is_nan());
            }
        }
        if let Some(absolute) = bound.absolute(bindings) {
            let mut evaluator = self.evaluator(arguments, precision, context);
            evaluator.variables.push(("ULP", Value::Number(Float::with_val(53, self.bound(Tier::Precise)))));
            let (unit, mut rest) = (self.absolute_units(), all.iter_mut());
            for (bound, &ty) in evaluator.expr(absolute)?.into_parts().into_iter().zip(outputs) {
                let bound = bound.into_number(&absolute.span)?.to_f64();
                for expected in rest.by_ref().take(elements(ty)) {
                    *expected = unit(bound, expected.unit).map_or(*expected, |unit| expected.with_unit(unit));
                }
            }
        }
        Ok(all)
    }

    /// Whether a result that is a float must be given exactly, as C and OpenCL demand of cos(0), tanh(∞) and pow(1, y).
    fn is_special(&self, arguments: &[&[u64]], expected: &[Expected]) -> bool {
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
                return Ok(Expected { strict: self.entry.contract.bound.keeps_nans, ..Expected::bits(ty, bits) });
            }
            Value::Either(both) => {
                let [first, second] = both.map(|value| self.element(value, ty, reference));
                return Ok(Expected { other: second?.bits, ..first? });
            }
            other => other.into_number(&reference.span)?,
        };
        if ty.is_float() {
            return Ok(Expected::real(ty, &number, self.rounding()));
        }
        let out_of_range = || {
            let error = reference.span.error(format!("{} is not a value of `{ty}`", number.to_f64()));
            error.help("use `saturate(…)` or `wrap(…)`")
        };
        Ok(Expected::bits(ty, number::exactly(ty, &number).ok_or_else(out_of_range)?))
    }
}
