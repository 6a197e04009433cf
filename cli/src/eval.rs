//! `eval`: one call, on each back end.

use crate::Verdict;
use crate::args::{Common, one_of};
use anyhow::Result;
use clap::Args;
use lanesmith_verify::Options;
use lanesmith_verify::backend::{Kind, Widths};
use lanesmith_verify::eval::{Evaluation, Run, evaluate};
use lanesmith_verify::report::table;
use std::io::Write;
use strum::VariantArray;

#[derive(Args)]
pub struct Eval {
    /// A builtin, with literals of OpenCL C or Rust for arguments: 1.5f, 0x1p-3h, 7u, 200u8, (uchar)200, (float2)(1, 2)
    pub call: String,
    /// The back ends to use [default: all that can run here]
    #[arg(long, value_delimiter = ',', value_parser = one_of(Kind::VARIANTS))]
    pub backend: Vec<Kind>,
}

pub fn run(common: &Common, args: &Eval, out: &mut dyn Write) -> Result<Verdict> {
    let project = common.project()?;
    let (variants, kinds) = (common.variants(&project)?, args.backend.clone());
    let tiers = common.tiers_or(&[Default::default()]);
    let options = Options { variants, kinds, tiers, widths: Widths::Native, ..Default::default() };
    let Evaluation { subject, arguments, types, exact, runs, skipped } = evaluate(&project, &args.call, &options)?;
    let each = |bits: &[u64]| {
        let pairs = || types.iter().copied().zip(bits.iter().copied());
        let in_hex = pairs().filter(|(ty, _)| ty.is_float()).map(|(ty, bits)| ty.show(bits));
        [Vec::from_iter(pairs().map(|(ty, bits)| ty.decimal(bits))).join(", "), Vec::from_iter(in_hex).join(", ")]
    };
    writeln!(out, "{} at ({arguments})", subject.instance.label())?;
    let rounded = exact.iter().map(|it| it.1).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty());
    match Vec::from_iter(exact.iter().map(|it| it.0.as_str())).join(", ") {
        text if text.is_empty() => writeln!(out, "it has no reference, so nothing is judged\n")?,
        text => writeln!(out, "exact value: {text}\n")?,
    }
    let ideal = rounded
        .as_deref()
        .map(each)
        .map(|[plain, hex]| ["correctly rounded".into(), plain, hex, String::new(), String::new()]);
    let row = |Run { backend, results, error, passes }: &Run| {
        let ([plain, hex], bound) = (each(results), subject.bound(backend.tier));
        let verdict = match passes {
            _ if exact.iter().all(|it| it.1.is_none()) => "not judged".into(),
            true => "ok".into(),
            false => format!("WRONG, the bound is {bound}"),
        };
        [backend.to_string(), plain, hex, format!("{error:.3}"), format!("{verdict}, {}", backend.how())]
    };
    writeln!(out, "{}", table(["back end", "result", "", "ULP", ""], ideal.into_iter().chain(runs.iter().map(row))))?;
    skipped.iter().try_for_each(|(name, reason)| writeln!(out, "skipped {name}: {reason}"))?;
    Ok(if runs.iter().all(|run| run.passes) { Verdict::Fine } else { Verdict::Failed })
}
