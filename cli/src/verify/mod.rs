//! `verify`: runs the verifier, and prints what it found.

mod inputs;

use crate::Verdict;
use crate::args::{Common, command_line, one_of};
use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use inputs::Inputs;
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::Store;
use lanesmith_verify::backend::foreign::{self, Foreign, Gaps};
use lanesmith_verify::backend::{Kind, Widths};
use lanesmith_verify::inputs::Effort;
use lanesmith_verify::record::Record;
use lanesmith_verify::report::{replaceable_files, table};
use lanesmith_verify::subject::Subject;
use lanesmith_verify::{Options, Shard, cases, primitives, verify};
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::PathBuf;
use strum::VariantArray;

#[derive(Args)]
pub struct Verify {
    /// The back ends to use [default: all that can run here, but opencl]
    #[arg(long, value_delimiter = ',', value_parser = one_of(Kind::VARIANTS))]
    pub backend: Vec<Kind>,
    /// Leave these targets, or these variants, out of the default ones
    #[arg(long, value_name = "NAME[:VARIANT]", value_delimiter = ',', conflicts_with = "target")]
    pub except: Vec<String>,
    /// How many inputs to try
    #[arg(long, default_value_t, value_parser = one_of(Effort::VARIANTS))]
    pub effort: Effort,
    /// Judge the inputs that this table lists, in place of chosen ones
    #[arg(long, value_name = "FILE", conflicts_with_all = ["effort", "lacking", "primitives", "require_reached"])]
    pub cases: Vec<PathBuf>,
    /// After the quick inputs, judge so many random ones, nearly all with a result that has to be rounded
    #[arg(long, value_name = "N", conflicts_with_all = ["effort", "cases", "lacking"], value_parser = sample_count())]
    pub samples: Option<usize>,
    /// Judge nothing, but run the --samples of this report in the rounded tier, and compare the digests of the results
    #[arg(long, value_name = "REPORT.json", conflicts_with_all = NOT_WITH_SAME_AS)]
    pub same_as: Option<PathBuf>,
    /// The language that a GPU's code is compiled from [default: both]
    #[arg(long, value_parser = one_of(&[Language::Llvm, Language::Clc]))]
    pub from: Option<Language>,
    /// The vector widths to call [default: when quick, all for up to 100 signatures and else a sample; otherwise native]
    #[arg(long, value_parser = one_of(Widths::VARIANTS))]
    pub widths: Option<Widths>,
    /// The seed of the random inputs
    #[arg(long, default_value_t)]
    pub seed: u64,
    /// Flush subnormals to zero, and accept the results that OpenCL then allows
    #[arg(long)]
    pub flush: bool,
    /// Compile the library into a caller that has these flags. Unless they ask for less accuracy, no bit may change
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub cflags: Option<String>,
    /// Do only the I-th of N equal parts of the work, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Write report.json and report.html to this folder. It also logs each finished piece of work, which a second run skips
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Judge everything again, and keep no verdict in the cache. Compiled code is still cached
    #[arg(long)]
    pub no_cache: bool,
    /// Only the builtins that this accuracy record lacks: it has nothing on their present code, or less than --effort
    #[arg(long, value_name = "FILE", conflicts_with_all = ["flush", "primitives", "library"])]
    pub lacking: Option<PathBuf>,
    /// Call the builtins by the symbols of this ABI, such as libdevice or ocml, and leave out those that have none
    #[arg(long, value_name = "NAME", conflicts_with_all = ["from", "primitives", "lacking", "widths"])]
    pub abi: Option<String>,
    /// Verify the primitives, and so the targets' rows, in place of the builtins
    #[arg(long)]
    pub primitives: bool,
    /// Fail if an arm, a loop or a table entry is not reached, and no `// unreached:` comment says why
    #[arg(long, conflicts_with_all = ["library", "shard"])]
    pub require_reached: bool,
    /// Only compile, and leave the result in this folder for --load on another machine
    #[arg(long, value_name = "DIR", conflicts_with = "load")]
    pub save: Option<PathBuf>,
    /// Run what --save left in this folder. Needs no compiler
    #[arg(long, value_name = "DIR")]
    pub load: Option<PathBuf>,
    /// Judge this LLVM bitcode, or this .spv under Mesa, in place of the generated code, by each builtin's own bound unless --tier is given
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "flush", "cflags", "report", "primitives"])]
    pub library: Option<PathBuf>,
}

/// The report chooses the inputs, and what is not judged leaves no report of its own.
const NOT_WITH_SAME_AS: [&str; 12] = [
    "effort",
    "cases",
    "samples",
    "seed",
    "flush",
    "cflags",
    "shard",
    "report",
    "lacking",
    "primitives",
    "require_reached",
    "library",
];

fn sample_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=10_000_000_000)
}

/// More signatures of one entry than this that fail are only counted.
const FAILURES_SHOWN: usize = 12;

/// Up to so many signatures are called at all widths by default.
const FEW_SIGNATURES: usize = 100;

/// A project's `only` says what to generate. An override is in the code of whatever calls its builtin, and so is verified too.
fn select(common: &Common, project: &Project) -> Result<Vec<InstanceId>> {
    let specs = if common.is_only_configured { &["*".into()][..] } else { &common.only };
    let mut chosen = BTreeSet::from_iter(project.catalog.overridden_in(specs));
    // A spec that has nothing but overrides has no builtin to match.
    let is_of_overrides = |glob: &String| !project.catalog.overridden_in(std::slice::from_ref(glob)).is_empty();
    let (lenient, strict): (Vec<_>, Vec<_>) = common.only.iter().cloned().partition(is_of_overrides);
    chosen.extend(lenient.chunks(1).flat_map(|glob| project.catalog.select(glob).unwrap_or_default()));
    if lenient.is_empty() || !strict.is_empty() {
        chosen.extend(project.catalog.select(&strict)?);
    }
    Ok(Vec::from_iter(chosen))
}

fn usual_widths(args: &Verify, signatures: usize) -> Widths {
    match args.effort {
        _ if args.abi.is_some() => Widths::All,
        _ if args.samples.is_some() || args.same_as.is_some() => Widths::Native,
        Effort::Quick if signatures <= FEW_SIGNATURES && args.library.is_none() => Widths::All,
        Effort::Quick => Widths::Sample,
        Effort::Thorough | Effort::Exhaustive => Widths::Native,
    }
}

pub fn run(common: &Common, args: &Verify, out: &mut dyn Write) -> Result<Verdict> {
    ensure!(
        !args.require_reached || args.effort != Effort::Exhaustive,
        "--require-reached needs coverage, which an exhaustive sweep does not measure"
    );
    let (mut project, wrappers) = match args.primitives {
        true => primitives::wrapped(&common.files()).map(|(project, wrappers)| (project, Some(wrappers)))?,
        false => (common.project()?, None),
    };
    common.adapt_targets(&mut project)?;
    args.abi.iter().try_for_each(|name| project.use_abi(name))?;
    let mut chosen = select(common, &project)?;
    ensure!(!chosen.is_empty(), "--only matches only kernels, which have no reference; `lanesmith run` runs one");
    chosen.retain(|id| wrappers.as_ref().is_none_or(|wrappers| wrappers.contains(id)));
    ensure!(!chosen.is_empty(), "--only matches no primitive; their names start with `prim_` here");
    if args.library.is_some() {
        let tier = common.one_tier()?;
        project.catalog.entries.iter_mut().for_each(|entry| entry.contract.bound.ignores_tiers = tier.is_none());
    }
    let inputs = Inputs::read(common, args, &project, &mut chosen)?;
    let (mut variants, mut kinds) = (common.variants(&project)?, args.backend.clone());
    if let Some(abi) = project.catalog.abi() {
        let is_of_llvm = |kind: &Kind| matches!(kind, Kind::Interp | Kind::Llvm | Kind::Cuda);
        ensure!(kinds.iter().all(is_of_llvm), "the symbols of an ABI run on the back ends interp, llvm and cuda");
        // Its symbols are the same on any target, so this processor can execute them too.
        let usual =
            abi.table.home.iter().map(|it| it.target.as_str()).chain(args.library.is_none().then_some("generic"));
        variants.extend(
            usual.filter(|_| common.target.is_empty()).map(|it| project.variant(it)).collect::<Result<Vec<_>, _>>()?,
        );
    }
    let store = args.save.clone().map(Store::Save).or(args.load.clone().map(Store::Load)).unwrap_or(Store::Cache);
    let (mut library, mut spirv_library) = (None, None);
    if let Some(path) = &args.library {
        ensure!(variants.len() < 2, "--library takes one --target at most");
        if path.extension().is_some_and(|it| it == "spv") {
            ensure!(
                kinds.iter().all(|&it| it == Kind::Opencl),
                "a library in SPIR-V runs on the back end `opencl` only"
            );
            variants = vec![foreign::spirv_variant(path, &project, variants.first().copied())?];
            (kinds, spirv_library) = (vec![Kind::Opencl], Some(path.clone()));
        } else {
            let tier = common.one_tier()?.unwrap_or_default();
            library = Some(Foreign::open(path, &project, variants.first().copied(), &kinds, (tier, &store))?);
        }
    }
    let cflags = shlex::split(args.cflags.as_deref().unwrap_or_default());
    let options = Options {
        library: library.as_ref(),
        spirv_library,
        variants,
        except: args.except.clone(),
        kinds,
        cflags: cflags.context("--cflags is a list of flags, quoted as in a shell")?,
        from: args.from.or(args.abi.as_ref().map(|_| Language::Llvm)),
        covers_all: true,
        tiers: common.tiers_or(match (&args.library, &inputs.judged) {
            (Some(_), _) => &[Tier::Precise],
            (_, Some(_)) => &[Tier::Rounded],
            // In the rounded tier, no row stands for an approximate primitive.
            _ if args.primitives => &[Tier::Precise],
            _ => Tier::VARIANTS,
        }),
        flush: args.flush,
        shard: args.shard.unwrap_or_default(),
        caches_verdicts: !args.no_cache && inputs.judged.is_none(),
        journal: args.report.clone(),
        effort: args.effort,
        widths: args.widths.unwrap_or(usual_widths(args, chosen.len())),
        seed: inputs.judged.as_ref().map_or(args.seed, |it| it.seed),
        samples: inputs.judged.as_ref().map(|it| it.count).or(args.samples),
        only_digests: inputs.judged.is_some(),
        cases: cases::by_subject(&inputs.listed),
        store,
        arbiter: args.primitives.then(|| primitives::arbiter(&project)).transpose()?,
    };
    if let Some(path) = &args.lacking {
        ensure!(path.is_file(), "there is no record at {}", path.display());
        chosen = Record::read(path)?.lacking(&project, &chosen, &options)?;
        if chosen.is_empty() {
            writeln!(out, "ran nothing: {} lacks nothing that can run here", path.display())?;
            return Ok(Verdict::Fine);
        }
    }
    args.report.iter().try_for_each(|folder| replaceable_files(folder, &options).map(drop))?;
    let mut report = verify(&project, &chosen, &options)?;
    let all = project.catalog.select_with_kernels(&common.only).unwrap_or_default();
    let kernels = project.catalog.kernels.iter().filter(|it| all.contains(&it.entries[0]) && !args.primitives);
    for name in BTreeSet::from_iter(kernels.map(|it| &it.name)) {
        report.not_run.push((format!("the kernel {name}"), "it has no reference; `lanesmith run` runs it".into()));
    }
    report.not_run.extend(inputs.left_out.iter().cloned());
    if let Some(folder) = &args.save {
        writeln!(
            out,
            "compiled into {}, and ran nothing. Run the same command with --load in place of --save.",
            folder.display()
        )?;
        return Ok(Verdict::Fine);
    }

    if let Some(judged) = &inputs.judged {
        let comparison = report.compare(judged);
        ensure!(comparison.equal + comparison.different > 0, "no chosen builtin can run on any chosen back end");
        writeln!(out, "{}", comparison.text)?;
        return Ok(if comparison.different == 0 { Verdict::Fine } else { Verdict::Failed });
    }
    if report.results.is_empty() {
        writeln!(out, "shard {} has no work: there are fewer pieces than shards", options.shard)?;
        return Ok(Verdict::Fine);
    }
    for tier in report.tiers() {
        writeln!(out, "{}\n", report.builtins_table(tier))?;
    }
    report.stages_table().iter().try_for_each(|table| writeln!(out, "{table}\n"))?;
    writeln!(out, "{}\n", report.backends_table())?;
    let gaps = library.as_ref().map(|library| library.gaps(&project, &chosen));
    gaps.iter().try_for_each(|gaps| describe(gaps, out))?;
    report.omissions().iter().try_for_each(|line| writeln!(out, "{line}"))?;
    let mut shown = HashMap::new();
    for (subject, outcomes) in report.results.iter().filter(|it| it.1.iter().any(|outcome| outcome.failure.is_some())) {
        if *shown.entry(subject.id.entry).and_modify(|count| *count += 1).or_insert(1) <= FAILURES_SHOWN {
            let failures = report.describe_failures(&subject.instance.label(), outcomes);
            writeln!(out, "{failures}    repeat: {}", repeat(common, args, &options, subject))?;
        }
    }
    let (passed, failed) = report.counts();
    let lacks = gaps.is_some_and(|gaps| !gaps.missing.is_empty());
    ensure!(passed + failed > 0 || lacks, "no chosen builtin can run on any chosen back end");
    if let Some(folder) = &args.report {
        writeln!(out, "wrote {}", report.write(folder, &options)?.display())?;
    }
    let mut unexplained = if args.require_reached { report.coverage() } else { Vec::new() };
    unexplained.retain(|it| !it.unreached.is_empty() && it.reason.is_none());
    for choice in &unexplained {
        writeln!(out, "FAILED {}: no input reaches {}, and no comment says why", choice.place(), choice.lack())?;
    }
    let disagreements = inputs.disagreements()?;
    disagreements.iter().try_for_each(|text| writeln!(out, "FAILED {text}"))?;
    writeln!(out, "{}", report.totals())?;
    let is_fine = failed == 0 && !lacks && unexplained.is_empty() && disagreements.is_empty();
    Ok(if is_fine { Verdict::Fine } else { Verdict::Failed })
}

fn describe(Gaps { declared, missing, stuck }: &Gaps, out: &mut dyn Write) -> Result<()> {
    if !stuck.is_empty() {
        let rows = stuck.iter().map(|(name, (count, obstacle))| [name.clone(), count.to_string(), obstacle.clone()]);
        writeln!(out, "{}\n", table(["not run", "overloads", "because it uses"], rows))?;
    }
    if !missing.is_empty() {
        let rows = missing.iter().map(|(name, count)| [name.clone(), count.to_string()]);
        writeln!(out, "{}\n", table(["missing", "overloads"], rows))?;
    }
    let (missing, stuck) = (missing.values().sum::<usize>(), stuck.values().map(|it| it.0).sum::<usize>());
    Ok(writeln!(out, "of {declared} overloads, the library lacks {missing}, and {stuck} cannot run here\n")?)
}

/// The command that makes the same calls of one builtin. It has the same back ends, since their code and their errors guide
/// the search. What was saved is loaded whole.
fn repeat(common: &Common, args: &Verify, options: &Options, subject: &Subject) -> String {
    fn list<T: ToString>(items: &[T]) -> Option<String> {
        (!items.is_empty()).then(|| Vec::from_iter(items.iter().map(T::to_string)).join(","))
    }
    let name = if subject.instance.is_opt_in { subject.instance.opencl_name() } else { subject.instance.name.clone() };
    let only = if args.load.is_some() { common.only.clone() } else { vec![name.at(1)] };
    let namesakes = subject.entry.instances.iter().filter(|it| it.name == subject.instance.name).count();
    let pairs = [
        ("--only", list(&only)),
        ("--target", list(&common.target)),
        ("--except", list(&args.except)),
        ("--backend", list(&args.backend)),
        ("--abi", args.abi.clone()),
        ("--from", args.from.map(|from| from.to_string())),
        ("--library", args.library.as_ref().map(|path| path.display().to_string())),
        ("--tier", list(&common.tier)),
        ("--shard", args.shard.filter(|_| common.only == [name.at(1)]).map(|shard| shard.to_string())),
        ("--effort", (options.effort != Effort::Quick).then(|| options.effort.to_string())),
        ("--samples", args.samples.map(|count| count.to_string())),
        ("--widths", (options.widths != usual_widths(args, namesakes)).then(|| options.widths.to_string())),
        ("--cflags", args.cflags.clone()),
        ("--seed", (options.seed != 0).then(|| options.seed.to_string())),
        ("--lacking", args.load.as_ref().and(args.lacking.as_ref()).map(|path| path.display().to_string())),
        ("--load", args.load.as_ref().map(|folder| folder.display().to_string())),
    ];
    let switches = [("--primitives", args.primitives), ("--flush", args.flush)]
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0.into());
    let pairs = pairs.into_iter().chain(args.cases.iter().map(|path| ("--cases", Some(path.display().to_string()))));
    let options = pairs.filter_map(|(option, value)| Some([option.into(), value?])).flatten();
    command_line(["verify".into()].into_iter().chain(common.sources()).chain(options).chain(switches))
}
