//! `show`: what a builtin promises, what was measured, and its code.

use crate::args::{Common, one_of};
use anyhow::{Context, Result, ensure};
use clap::Args;
use lanesmith::emit::{File, c, clc, llvm, rust};
use lanesmith::spec::InstanceId;
use lanesmith::syntax::Expr;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Scalar, Tier};
use lanesmith::{Library, Project, provides};
use lanesmith_runner::host;
use lanesmith_verify::backend::Kind;
use lanesmith_verify::record::{Coverage, Record, digest::Digests};
use lanesmith_verify::report::UNBOUNDED;
use lanesmith_verify::subject::Subject;
use lanesmith_verify::{Options, verify};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use strum::VariantArray;

#[derive(Args)]
pub struct Show {
    /// The builtin
    pub name: String,
    /// The type of its first argument [default: float if it takes that, or else int, or else its first]
    #[arg(long = "type", value_name = "TYPE")]
    pub ty: Option<String>,
    /// The language of the code
    #[arg(long, default_value = "clc", value_parser = one_of(Language::VARIANTS))]
    pub emit: Language,
    /// Look for its error in this accuracy record [default: that of the standard builtins]
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

fn choose<'a>(project: &'a Project, args: &Show) -> Result<Subject<'a>> {
    let all = project
        .catalog
        .select_in_all_formats(std::slice::from_ref(&args.name))?
        .into_iter()
        .map(|id| Subject::new(project, id));
    let is_named = |it: &Subject| {
        let names = [&it.instance.name, &it.instance.opencl_name()];
        it.entry.interface.widths.iter().any(|&width| names.iter().any(|name| name.at(width) == args.name))
            || it.instance.label() == args.name
    };
    let forms = Vec::from_iter(all.filter(is_named));
    ensure!(
        !forms.is_empty(),
        "`{0}` is not the name of one builtin; `lanesmith list --only '{0}'` shows what it matches",
        args.name
    );
    let first = |it: &Subject| it.instance.bindings.ty().or(it.inputs().first().map(|ty| ty.scalar));
    let of = |ty| forms.iter().copied().find(|it| first(it) == Some(ty));
    let Some(name) = &args.ty else { return Ok(of(Scalar::F32).or(of(Scalar::I32)).unwrap_or(forms[0])) };
    name.parse().ok().and_then(of).with_context(|| {
        let known = std::collections::BTreeSet::from_iter(forms.iter().filter_map(first));
        let known = Vec::from_iter(known.iter().map(Scalar::to_string)).join(", ");
        format!("`{}` has no form for `{name}`; its types are: {known}", args.name)
    })
}

/// Without a target: the best that this processor runs, if it has the builtin, or else the first that has.
fn variant<'a>(common: &Common, project: &'a Project, subject: &Subject, language: Language) -> Result<Variant<'a>> {
    let (given, has_it) = (common.variants(project)?, |it: &Variant| provides(*it, (subject.entry, subject.instance)));
    let fits = |it: &Variant| has_it(it) && it.is_of_header() == (language == Language::C);
    ensure!(given.len() < 2, "`show` takes one --target at most");
    let best =
        project.variants().filter(fits).filter(|&it| host::check(it).is_ok()).max_by_key(|it| it.register_bits());
    let usual = best.or_else(|| project.targets.iter().map(|it| it.default_variant()).find(fits));
    let variant = given.first().copied().or(usual).filter(has_it);
    variant.with_context(|| format!("the target leaves {} to its runtime", subject.instance.label()))
}

/// From the record if that is of this code, or else from a quick sample now.
fn measured(project: &Project, subject: &Subject, variant: Variant, tier: Tier, record: &Record) -> Result<String> {
    let describe = |ulp: f64, input: &str| match ulp {
        0.0 => "no error".into(),
        UNBOUNDED => format!("a wrong special value at {input}"),
        _ => format!("{ulp:.3} ULP at {input}"),
    };
    let (digests, own_tier) = (Digests::new(project, &[subject.id], variant, tier)?, subject.tier(tier));
    let row = record.get(&subject.instance.label(), &own_tier.to_string(), &variant.to_string());
    if let Some(row) = row.filter(|row| Some(row.code.as_str()) == digests.of(subject.id)) {
        let coverage = if row.coverage == Coverage::All { "all" } else { "a sample of" };
        return Ok(format!(
            "{}, in {coverage} {} inputs ({})",
            describe(row.ulp, &row.worst_input),
            row.inputs,
            row.backends
        ));
    } else if subject.entry.contract.reference.is_none() {
        return Ok("nothing, since it has no reference".into());
    }
    let options =
        Options { variants: vec![variant], kinds: vec![Kind::Interp], tiers: vec![tier], ..Default::default() };
    let outcome = verify(project, &[subject.id], &options)?.results.swap_remove(0).1.swap_remove(0);
    let verdict = if outcome.wrong > 0 { format!(": {} WRONG", outcome.wrong) } else { String::new() };
    Ok(format!(
        "{}, in {} inputs that were interpreted just now{verdict}",
        describe(outcome.error, &outcome.worst),
        outcome.cases
    ))
}

/// The files that have its functions, without those that every library has.
fn code(library: &Library, id: InstanceId, language: Language, tier: Tier) -> Result<Vec<File>> {
    let mut files = match language {
        Language::Clc => clc::files(library)?,
        Language::Llvm => llvm::kernels(library)?,
        Language::C => {
            return Ok(vec![File { path: "lanesmith.h".into(), text: c::header(std::slice::from_ref(library))? }]);
        }
        Language::Rust => {
            ensure!(rust::has_form(library.project.catalog.get(id)), "it has no form in Rust");
            let options = rust::Options { layout: rust::Layout::Crate, tiers: &[tier], registers: Some(&[]) };
            rust::files(library.project, &[id], &[library.variant], &options)?
        }
    };
    files.retain(|file| match language {
        Language::Rust => file.path.contains("/kernels/") && !file.path.ends_with("/mod.rs"),
        _ => file.path != clc::MAIN_FILE && (file.path.ends_with(".cl") || file.path.ends_with(".ll")),
    });
    let own = &*library.program[library.exports[0].function].unit.stem;
    files.sort_by_key(|file| !file.path.replace('/', "_").contains(&format!("{}.", own.replace('/', "_"))));
    Ok(files)
}

fn counts(by_name: &BTreeMap<&str, usize>) -> String {
    let mut counts = Vec::from_iter(by_name);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let each = Vec::from_iter(counts.iter().map(|(name, count)| format!("{count} {name}")));
    format!("{}: {}", by_name.values().sum::<usize>(), each.join(", ")).trim_end_matches([':', ' ']).into()
}

pub fn run(common: &Common, args: &Show, out: &mut dyn Write) -> Result<()> {
    let (project, tier) = (common.project()?, common.one_tier()?.unwrap_or_default());
    let subject @ Subject { id, entry, instance, .. } = choose(&project, args)?;
    let variant = variant(common, &project, &subject, args.emit)?;
    let library = project.library(&[id], variant, Some(args.emit), &[tier])?;
    let (files, cost) = (code(&library, id, args.emit, tier)?, library.program.cost(library.exports[0].function));
    if let Some(path) = &args.record {
        ensure!(path.exists(), "there is no {}", path.display());
    }
    let record = args.record.as_deref().map_or_else(Record::standard, Record::read)?;

    let params =
        entry.signature.params.iter().zip(&instance.params).map(|(param, ty)| format!("{}: {ty}", param.name.text));
    let results = Vec::from_iter(instance.results.iter().map(ToString::to_string)).join(", ");
    let results = if instance.results.len() == 1 { results } else { format!("({results})") };
    writeln!(out, "{}({}) -> {results}", instance.name.at(1), Vec::from_iter(params).join(", "))?;
    entry.doc.lines().try_for_each(|line| writeln!(out, "    {}", line.replace(char::is_control, " ")))?;
    let formula = |formula: &Expr| Vec::from_iter(formula.span.text().trim_matches('"').split_whitespace()).join(" ");
    let bound = match subject.bound(tier) {
        0.0 => "exact, or correctly rounded".into(),
        f64::INFINITY => "open".into(),
        ulp => format!("{ulp} ULP"),
    };
    let caveat = match subject.is_reproducible(tier) {
        _ if subject.is_rounded(tier) => "",
        true => ": the same bits on every machine, but not correctly rounded",
        false if tier == Tier::Rounded && entry.contract.bound.tiered => ", as in precise",
        false => "",
    };
    let regions =
        instance.results.first().map_or(Vec::new(), |ty| lanesmith_search::derive::evidence(entry, ty.scalar, tier));
    let facts = [
        ("target", Some(format!("{variant}, {tier}{caveat}"))),
        ("reference", entry.contract.reference.as_ref().map(formula)),
        ("domain", entry.contract.domain.as_ref().map(formula)),
        ("bound", entry.contract.reference.as_ref().map(|_| bound)),
        (
            "or absolute",
            entry.contract.bound.absolute(&instance.bindings).filter(|_| !subject.is_rounded(tier)).map(formula),
        ),
        ("measured", Some(measured(&project, &subject, variant, tier, &record)?)),
        ("regions", Some(regions.join(&format!("\n{:14}", ""))).filter(|_| !regions.is_empty())),
        ("operations", Some(counts(&cost.usual))),
        ("on cold paths", Some(counts(&cost.cold)).filter(|_| !cost.cold.is_empty())),
    ];
    writeln!(out)?;
    facts
        .iter()
        .filter_map(|(name, fact)| Some((name, fact.as_ref()?)))
        .try_for_each(|(name, fact)| writeln!(out, "{name:14}{fact}"))?;
    Ok(files.iter().try_for_each(|file| write!(out, "\n{}", file.text))?)
}
