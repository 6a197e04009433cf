//! Makes one call on each back end, for `lanesmith eval`.

pub(crate) mod literal;

use crate::Options;
use crate::backend::{self, Backend, Program};
use crate::inputs;
use crate::judge::Expected;
use crate::subject::{Subject, case_of, elements};
use anyhow::{Result, ensure};
use lanesmith::Project;
use lanesmith::types::Scalar;
use lanesmith_oracle::{Value, number};
use rayon::prelude::*;

pub struct Evaluation<'a> {
    pub subject: Subject<'a>,
    /// The arguments as they were taken, without loss.
    pub arguments: String,
    /// The type of each element of the results.
    pub types: Vec<Scalar>,
    /// For each element, its value in decimal and its correctly rounded bits. Empty without a reference.
    pub exact: Vec<(String, Option<u64>)>,
    pub runs: Vec<Run<'a>>,
    pub skipped: Vec<(String, String)>,
}

pub struct Run<'a> {
    pub backend: Backend<'a>,
    pub results: Vec<u64>,
    /// The greatest of the results', in ULP.
    pub error: f64,
    pub passes: bool,
}

fn decimal(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_integer() && number.clone().abs() < u128::MAX && !number.is_zero() => {
            number.to_integer().unwrap_or_default().to_string()
        }
        Value::Number(number) => format!("{number:.25}"),
        Value::Bits(ty, bits) => decimal(&Value::Number(number::from_bits(*ty, *bits))),
        Value::Bool(truth) => truth.to_string(),
        Value::Either(both) => format!("{} or {}", decimal(&both[0]), decimal(&both[1])),
        _ => "unspecified".into(),
    }
}

/// `call` is a builtin with literals for arguments: `ldexp(1.5f, 3)`.
pub fn evaluate<'a>(project: &'a Project, call: &str, options: &Options<'a>) -> Result<Evaluation<'a>> {
    let (subject, case) = literal::resolve(project, call)?;
    let (inputs, outputs) = (inputs::columns(&subject, &[case]), subject.outputs());
    let types = Vec::from_iter(outputs.iter().flat_map(|&ty| vec![ty.scalar; elements(ty)]));
    let (expected, exact) = match subject.entry.contract.reference {
        None => (vec![Expected::ANY; types.len()], Vec::new()),
        Some(_) => {
            let expected = subject.expected_of(&inputs, 0, &outputs, &Vec::new())?;
            let values = match subject.is_specified(&inputs, 0, &Vec::new())? {
                true => subject.exact(&inputs, 0)?,
                false => vec![Value::Unspecified; types.len()],
            };
            let exact = values.iter().zip(&expected).map(|(value, it)| (decimal(value), it.bits)).collect();
            (expected, exact)
        }
    };

    let choice = backend::choose(project, options)?;
    let run = |&backend: &Backend<'a>| -> Result<Option<Run<'a>>> {
        let program = Program::new(project, backend, &[subject], options)?;
        let Some(call) = program.calls_of(subject.id).next() else { return Ok(None) };
        let columns = program.run(call, &inputs)?;
        let results =
            Vec::from_iter(columns.iter().zip(&outputs).flat_map(|(column, &ty)| case_of(column, ty, 0)).copied());
        let demand = |at: usize| match expected[at] {
            it if subject.is_rounded(backend.tier) => it.exactly(types[at]),
            it if subject.is_reproducible(backend.tier) => it.with_canonical_nan(types[at]),
            it => it,
        };
        let judge = |at: usize| demand(at).judge(types[at], results[at], subject.bound(backend.tier));
        let (error, passes) = (0..results.len()).map(judge).fold((0.0, true), |a, b| (b.0.max(a.0), a.1 && b.1));
        Ok(Some(Run { backend, results, error, passes }))
    };
    let runs: Vec<_> = choice.usable.par_iter().filter_map(|it| run(it).transpose()).collect::<Result<_>>()?;
    ensure!(!runs.is_empty(), "no chosen back end that can run here has {}", subject.instance.label());
    Ok(Evaluation { subject, arguments: subject.show(&inputs, 0), types, exact, runs, skipped: choice.skipped })
}
