//! What a verification is asked to do.

use crate::backend::foreign::Foreign;
use crate::backend::{Kind, Widths};
use crate::inputs::coverage::Ownership;
use crate::inputs::{Effort, RANDOM_CASES_PER_BATCH, batch_count, is_exhaustive, sweeps_32_bits};
use crate::judge::FloatMode;
use crate::subject::Subject;
use lanesmith::spec::InstanceId;
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::Store;
use smart_default::SmartDefault;
use std::collections::BTreeMap;
use std::{fmt, path::PathBuf, str::FromStr};

#[derive(Clone, SmartDefault)]
pub struct Options<'a> {
    /// Empty for the usual ones.
    pub variants: Vec<Variant<'a>>,
    /// Left out of the usual ones, by the name of the variant or of its target.
    pub except: Vec<String>,
    /// Empty for all that can run.
    pub kinds: Vec<Kind>,
    /// Unless the variants or kinds say otherwise, it also runs the other chips of each target, their rows, and the vector library.
    pub covers_all: bool,
    pub from: Option<Language>,
    /// One or more. They share one pass of the reference.
    #[default(vec![Tier::default()])]
    pub tiers: Vec<Tier>,
    pub effort: Effort,
    #[default(Widths::Sample)]
    pub widths: Widths,
    pub flush: bool,
    /// The flags of a caller that compiles the library into its own code.
    pub cflags: Vec<String>,
    pub seed: u64,
    /// So many random inputs follow those of a quick sweep, and they alone go into a digest.
    pub samples: Option<usize>,
    /// Only those run, and nothing judges their results. All that comes of it is their digest.
    pub only_digests: bool,
    pub shard: Shard,
    #[default(Store::Cache)]
    pub store: Store,
    /// Verdicts that pass are kept in the cache, and taken from it.
    pub caches_verdicts: bool,
    /// The folder in which finished pieces are logged.
    pub journal: Option<PathBuf>,
    /// Where a builtin has no reference, holds it to what its body means on this variant before lowering.
    pub arbiter: Option<Variant<'a>>,
    /// Cases to use in place of the chosen inputs, each with all its elements.
    pub cases: BTreeMap<InstanceId, Vec<Vec<u64>>>,
    /// Judged in place of the generated code, on its own back end.
    pub library: Option<&'a Foreign<'a>>,
    /// A SPIR-V library that Mesa gets in place of the generated one.
    pub spirv_library: Option<PathBuf>,
}

impl Options<'_> {
    pub(crate) fn float_mode(&self) -> FloatMode {
        FloatMode::of_flags(&self.cflags).max(if self.flush { FloatMode::Flushing } else { FloatMode::Strict })
    }

    /// Whether somebody else's library is judged.
    pub(crate) fn is_foreign(&self) -> bool {
        self.library.is_some() || self.spirv_library.is_some()
    }

    pub(crate) fn ownership(&self) -> Ownership {
        if self.arbiter.is_some() { Ownership::Wrapper } else { Ownership::Builtin }
    }

    /// Into how many pieces a subject's work is cut.
    pub(crate) fn pieces(&self, subject: &Subject) -> usize {
        match self.samples_of(subject) {
            _ if self.cases.contains_key(&subject.id) => 1,
            Some(count) => 1 + count.div_ceil(RANDOM_CASES_PER_BATCH),
            None => batch_count(subject, self.effort),
        }
    }

    /// Only a function of single values gets them, unless it is tried on all its inputs anyway.
    pub(crate) fn samples_of(&self, subject: &Subject) -> Option<usize> {
        let contract = &subject.entry.contract;
        let is_plain = subject.instance.is_lanewise() && contract.reference.is_some() && contract.team.is_none();
        self.samples.filter(|_| is_plain && !is_exhaustive(subject) && !sweeps_32_bits(subject, self.effort))
    }

    /// Whether each back end runs without the flags too, and must give the same bits with them.
    pub fn compares_flags(&self) -> bool {
        !self.cflags.is_empty() && self.float_mode() == FloatMode::Strict
    }
}

/// Every `count`-th piece of work, from the `number`-th on.
#[derive(Clone, Copy, Debug, SmartDefault)]
pub struct Shard {
    #[default(1)]
    pub(crate) number: usize,
    #[default(1)]
    pub(crate) count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text
            .split_once('/')
            .and_then(|(number, count)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? }));
        shard.filter(|it| (1..=it.count).contains(&it.number)).ok_or("a shard is I/N, with I from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
