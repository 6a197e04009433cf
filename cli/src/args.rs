//! The command line.

use crate::{build::Build, generate::Generate, init::Init, libclc::Libclc, run::Run};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use lanesmith::schema::FileKind;
use lanesmith::target::Variant;
use lanesmith::types::Tier;
use lanesmith::{Config, Project, Sources, Without};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use strum::VariantArray;

/// Generates builtins in OpenCL C, LLVM IR and Rust SIMD from specs, and checks them against MPFR.
#[derive(Parser)]
#[command(
    name = "lanesmith",
    version,
    after_help = "Example: lanesmith init activations && cd activations && lanesmith verify\n\nExit status: 0 fine, 1 a check failed, 2 bad input or a missing tool."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Add a spec file, or a folder of them, to the standard specs
    #[arg(long, global = true, value_name = "FILE_OR_DIR")]
    pub spec: Vec<PathBuf>,
    /// A target, or one variant of it: nvptx, x86-simd:avx2
    #[arg(long, global = true, value_name = "NAME[:VARIANT]", value_delimiter = ',')]
    pub target: Vec<String>,
    /// Only the builtins whose name or family (math, integer) matches, and what they call
    #[arg(long, global = true, value_name = "GLOB,GLOB", value_delimiter = ',')]
    pub only: Vec<String>,
    /// The accuracy tier; `verify` takes several [default: precise, and for `verify` all]
    #[arg(long, global = true, value_delimiter = ',', value_parser = one_of(Tier::VARIANTS))]
    pub tier: Vec<Tier>,
    /// Generate for a device that lacks this: no function then has a double in it
    #[arg(long, global = true, value_name = "FEATURE", value_parser = one_of(Without::VARIANTS))]
    pub without: Option<Without>,
    /// Take the standard specs/ and targets/ from this folder, not from the program
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Add a target's folder, or a folder of those, to the standard targets. One may also add chips to a standard target
    #[arg(long, global = true, value_name = "DIR")]
    pub target_dir: Vec<PathBuf>,
    /// Replace the tera templates by those of the same names in this folder
    #[arg(long, global = true, value_name = "DIR")]
    pub templates: Option<PathBuf>,
    /// Put this before the name of each builtin
    #[arg(long, global = true)]
    pub prefix: Option<String>,
    /// The command that runs a named target's code where this processor cannot [default: the target's own]
    #[arg(long, global = true, value_name = "COMMAND")]
    pub runner: Option<String>,
    /// Take the options that are not given from this file [default: lanesmith.toml, here or in a folder above]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Read no such file
    #[arg(long, global = true, conflicts_with = "config")]
    pub no_config: bool,
    /// Where `generate` writes, by that file.
    #[arg(skip)]
    pub configured_out: Option<PathBuf>,
    /// `only` is from that file.
    #[arg(skip)]
    pub is_only_configured: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a project of your own builtins
    #[command(after_help = "Example: lanesmith init activations")]
    Init(Init),
    /// Write the code of a builtin, and its constants, from its formula alone
    #[command(after_help = "Example: lanesmith derive log1mexp --spec mine.toml")]
    #[cfg(feature = "verify")]
    Derive(crate::derive::Derive),
    /// Try the free choices of builtins on this processor, and store the fastest that verify
    #[command(after_help = "Example: lanesmith tune --spec mine.toml --target x86-simd:avx2")]
    #[cfg(feature = "verify")]
    Tune(crate::tune::Tune),
    /// Write the generated code
    #[command(after_help = "Example: lanesmith generate --target nvptx --emit clc --only 'exp*' --out lib")]
    Generate(Generate),
    /// Make the library of one target into one file
    #[command(after_help = "Example: lanesmith build --target amdgcn:gfx90a -o amdgcn-amd-amdhsa.bc")]
    Build(Build),
    /// Build the files of an installed libclc, and a folder for each chip
    #[command(after_help = "Example: lanesmith libclc --target nvptx,amdgcn:gfx90a --out clc")]
    Libclc(Libclc),
    /// Run the generated code, and compare its results with MPFR's
    #[command(after_help = "Example: lanesmith verify --only sin,cos --backend llvm --effort thorough")]
    #[cfg(feature = "verify")]
    Verify(crate::verify::Verify),
    /// Check the specs and targets, and write nothing
    #[command(after_help = "Example: lanesmith check --spec mine.toml")]
    Check,
    /// Compute the constants that the specs request, and write them to the lock files
    #[command(after_help = "Example: lanesmith fit --spec mine.toml")]
    #[cfg(feature = "verify")]
    Fit,
    /// Merge the logs of `verify --report` into the accuracy record, and write its page
    #[command(
        after_help = "Example: lanesmith record shard-1 shard-2 --record verify/accuracy.tsv --page docs/accuracy.md"
    )]
    #[cfg(feature = "verify")]
    Record(Record),
    /// Print a stored report of `verify`, and exit as that did
    #[command(after_help = "Example: lanesmith report logs/report.json --page report.html")]
    #[cfg(feature = "verify")]
    Report(crate::report::Report),
    /// Print a Markdown reference of the builtins and the primitives
    #[command(after_help = "Example: lanesmith reference --spec mine.toml --only 'user/*' > reference.md")]
    Reference,
    /// List the builtins
    #[command(after_help = "Example: lanesmith list --only 'convert_*'")]
    List,
    /// Print a builtin's contract, its measured error and its code
    #[command(after_help = "Example: lanesmith show exp --type double --target nvptx --emit llvm")]
    #[cfg(feature = "verify")]
    Show(crate::show::Show),
    /// Make one call on each back end, and print the results beside the exact value
    #[command(after_help = "Example: lanesmith eval 'convert_half_rtz(65519.0f)'")]
    #[cfg(feature = "verify")]
    Eval(crate::eval::Eval),
    /// Compile an expression into one loop, and run it on .npy arrays
    #[command(after_help = "Example: lanesmith run 'if c { a } else { exp(b) }' c=c.npy a=0 b=b.npy -o out.npy")]
    Run(Run),
    /// Print the JSON Schema of a kind of file, for an editor
    #[command(after_help = "Example: lanesmith schema spec > spec.schema.json")]
    Schema {
        /// A file of builtins, a target.toml, any other .toml file of a target, or lanesmith.toml
        #[arg(value_parser = one_of(FileKind::VARIANTS))]
        file: FileKind,
    },
    /// Print a shell's completions
    #[command(
        after_help = "Example: lanesmith completions bash > ~/.local/share/bash-completion/completions/lanesmith"
    )]
    Completions { shell: clap_complete::Shell },
    /// Hold an OpenCL driver for `verify`
    #[command(name = lanesmith_runner::opencl::WORKER_COMMAND, hide = true)]
    OpenclWorker,
    #[cfg(not(feature = "verify"))]
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[cfg(feature = "verify")]
#[derive(Args)]
pub struct Record {
    /// Folders of logs. Together they must hold every piece of each sweep
    #[arg(value_name = "DIR")]
    pub reports: Vec<PathBuf>,
    /// The record to update
    #[arg(long, value_name = "FILE")]
    pub record: PathBuf,
    /// The Markdown page to write from it
    #[arg(long, value_name = "FILE")]
    pub page: Option<PathBuf>,
}

pub fn one_of<T>(values: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: ToString + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.iter().map(T::to_string)).try_map(|name| name.parse::<T>())
}

impl Common {
    /// Fills in what the project's file says. Its specs and targets come before those of the command line.
    pub fn configure(&mut self) -> anyhow::Result<()> {
        let path = match &self.config {
            _ if self.no_config => None,
            None => crate::config::find()?,
            named => named.clone(),
        };
        let Some(path) = path else { return Ok(()) };
        let config = Config::read(&path)?;
        let is_same =
            |a: &Path, b: &Path| a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b));
        let covers = |known: &PathBuf, given: &PathBuf| {
            is_same(known, given) || is_same(known, &Path::new(".").join(given).with_file_name(""))
        };
        for (given, mut known) in [(&mut self.spec, config.spec), (&mut self.target_dir, config.target_dir)] {
            given.retain(|given| !known.iter().any(|known| covers(known, given)));
            known.append(given);
            *given = known;
        }
        self.is_only_configured = self.only.is_empty();
        for (given, known) in [(&mut self.only, config.only), (&mut self.target, config.target)] {
            given.extend(given.is_empty().then_some(known).into_iter().flatten());
        }
        self.tier.extend(self.tier.is_empty().then_some(config.tier).into_iter().flatten());
        self.without = self.without.or(config.without);
        self.root = self.root.take().or(config.root);
        self.templates = self.templates.take().or(config.templates);
        self.prefix = self.prefix.take().or(config.prefix);
        self.runner = self.runner.take().or(config.runner);
        self.configured_out = config.out;
        Ok(())
    }

    pub fn project(&self) -> anyhow::Result<Project> {
        self.project_to_derive(&[])
    }

    /// Without the sources of the entries that have these keys.
    pub fn project_to_derive(&self, keys: &[String]) -> anyhow::Result<Project> {
        let mut project = Project::open_to_derive(&self.files(), keys)?;
        #[cfg(feature = "verify")]
        project.refitter.fit.replace(lanesmith_verify::fit::fit_in);
        self.prefix.iter().try_for_each(|prefix| project.add_prefix(prefix))?;
        self.adapt_targets(&mut project)?;
        Ok(project)
    }

    /// Applies `--without` and `--runner`.
    pub fn adapt_targets(&self, project: &mut Project) -> anyhow::Result<()> {
        if let Some(Without::Fp64) = self.without {
            project.remove_doubles();
        }
        let Some(text) = &self.runner else { return Ok(()) };
        let command = shlex::split(text).filter(|words| !words.is_empty());
        let command =
            command.ok_or_else(|| anyhow::anyhow!("--runner is a program and its arguments, quoted as in a shell"))?;
        // The standard targets have runners of different kinds, so only one that is named gets this one.
        let is_named = |target: &str| self.target.iter().any(|it| it.split(':').next() == Some(target));
        let targets = project.targets.iter_mut().filter(|it| !it.is_standard || is_named(&it.name));
        let runners = targets.flat_map(|target| &mut target.file.runner);
        runners.for_each(|it| it.command = command.clone());
        Ok(())
    }

    /// Those that are chosen, in their order, or else these.
    #[cfg(feature = "verify")]
    pub fn tiers_or(&self, default: &[Tier]) -> Vec<Tier> {
        let is_chosen = |tier: &Tier| if self.tier.is_empty() { default } else { &self.tier }.contains(tier);
        Tier::VARIANTS.iter().copied().filter(is_chosen).collect()
    }

    pub fn files(&self) -> Sources {
        let Self { root, spec, target_dir, templates, .. } = self;
        Sources { root: root.clone(), specs: spec.clone(), targets: target_dir.clone(), templates: templates.clone() }
    }

    pub fn variants<'a>(&self, project: &'a Project) -> lanesmith::Result<Vec<Variant<'a>>> {
        self.target.iter().map(|name| project.variant(name)).collect()
    }

    pub fn one_tier(&self) -> anyhow::Result<Option<Tier>> {
        anyhow::ensure!(self.tier.len() < 2, "this command takes one --tier at most");
        Ok(self.tier.first().copied())
    }

    /// The options that choose the specs, for a command that a message suggests.
    #[cfg(feature = "verify")]
    pub fn sources(&self) -> Vec<String> {
        let root = self.root.iter().map(|root| ("--root", root));
        root.chain(self.spec.iter().map(|spec| ("--spec", spec)))
            .chain(self.target_dir.iter().map(|folder| ("--target-dir", folder)))
            .chain(self.templates.iter().map(|folder| ("--templates", folder)))
            .flat_map(|(option, path)| [option.into(), path.display().to_string()])
            .chain(self.prefix.iter().flat_map(|prefix| ["--prefix".into(), prefix.clone()]))
            .chain(self.without.iter().flat_map(|it| ["--without".into(), it.to_string()]))
            .chain(self.runner.iter().flat_map(|runner| ["--runner".into(), runner.clone()]))
            .chain(self.no_config.then(|| "--no-config".into()))
            .collect()
    }
}

/// A command line that a shell reads back as these arguments.
pub fn command_line(args: impl IntoIterator<Item = String>) -> String {
    let args: Vec<_> = args.into_iter().collect();
    format!("lanesmith {}", shlex::try_join(args.iter().map(String::as_str)).unwrap_or_default())
}
