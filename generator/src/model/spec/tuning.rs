//! The choices that `lanesmith tune` has made, and the file that holds them.

use super::{Catalog, InstanceId};
use crate::base::{FORMAT_VERSION, Folder, Result, Source, Span, Spanned, Tier, parse_toml};
use crate::model::{Scheme, Variant};
use serde::Deserialize;
use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc};

/// The names under which a file has the choices of the loop. No choice of a body may take them.
pub const OF_THE_LOOP: [&str; 2] = ["registers", "in_step"];

/// How a loop over slices takes its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InFlight {
    /// At a time.
    pub registers: u32,
    /// Each product is taken of all of them before the next of any. Otherwise the compiler orders the operations.
    pub in_step: bool,
}

impl InFlight {
    pub const COUNTS: [u32; 5] = [1, 2, 3, 4, 6];
}

/// One of the ways in which a choice can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(untagged, expecting = "expected an integer, a boolean, \"horner\", \"pairs\" or \"estrin\"")]
pub enum Alternative {
    Int(i64),
    Bool(bool),
    Scheme(Scheme),
}

/// What was chosen for one signature, in one tier and on one variant. Any other choice takes its default.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tuned {
    pub in_flight: Option<InFlight>,
    pub choices: BTreeMap<String, Alternative>,
}

/// The variant, the tier, and the signature without any prefix.
pub type TuningKey = (String, Tier, String);

#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// `None` for the embedded one.
    pub path: Option<PathBuf>,
    /// A spec that it belongs to.
    pub spec: Option<PathBuf>,
    pub tuned: BTreeMap<TuningKey, Tuned>,
}

type Line = BTreeMap<String, Spanned<Alternative>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TuningFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    target: BTreeMap<String, BTreeMap<Tier, BTreeMap<String, Line>>>,
}

fn take_in_flight(line: &mut Line, source: &Arc<Source>) -> Result<Option<InFlight>> {
    let [registers, in_step] =
        OF_THE_LOOP.map(|name| line.remove(name).map(|it| (*it.get_ref(), Span::new(source, it.span()))));
    let in_step = match in_step {
        None => false,
        Some((Alternative::Bool(it), _)) if registers.is_some() => it,
        Some((_, at)) => return Err(at.error("`in_step` is a boolean, and needs `registers`")),
    };
    let Some((count, at)) = registers else { return Ok(None) };
    let found = InFlight::COUNTS.into_iter().find(|&it| Alternative::Int(it.into()) == count);
    let registers = found.ok_or_else(|| at.error(format!("`registers` must be one of {:?}", InFlight::COUNTS)))?;
    Ok(Some(InFlight { registers, in_step }))
}

impl Tuning {
    /// A file that does not exist yet is empty.
    pub(super) fn load(folder: &Folder, name: &str, spec: &str) -> Result<Self> {
        let mut tuning = Self { path: folder.writable(name), spec: folder.writable(spec), tuned: BTreeMap::new() };
        if !folder.has(name) {
            return Ok(tuning);
        }
        let source = folder.read(name, None)?;
        for (variant, tiers) in parse_toml::<TuningFile>(&source)?.target {
            for (tier, lines) in tiers {
                for (signature, mut line) in lines {
                    let in_flight = take_in_flight(&mut line, &source)?;
                    let choices = line.into_iter().map(|(name, it)| (name, *it.get_ref())).collect();
                    tuning.tuned.insert((variant.clone(), tier, signature), Tuned { in_flight, choices });
                }
            }
        }
        Ok(tuning)
    }
}

impl Catalog {
    /// The index of the tuning that has a builtin's choices, which is that of the spec with its body, and their key.
    pub fn tuning_of(&self, id: InstanceId, variant: Variant, tier: Tier) -> (usize, TuningKey) {
        let (entry, instance) = self.get(id);
        let unit = self.override_of(id, variant).map_or(&entry.unit, |it| &it.unit);
        let (tier, label) = (entry.contract.bound.tier(&instance.bindings, tier), instance.label());
        (unit.lock, (variant.to_string(), tier, label[self.prefix.len()..].into()))
    }

    /// The standard choices were verified on the standard variants, and not on a user's of the same name.
    pub fn tuned(&self, id: InstanceId, variant: Variant, tier: Tier) -> Option<&Tuned> {
        if self.entries[id.entry].kind.is_primitive() {
            return None;
        }
        let (file, key) = self.tuning_of(id, variant, tier);
        self.tunings.get(file).filter(|_| file > 0 || !variant.table.is_users)?.tuned.get(&key)
    }

    /// Whether anything was chosen for a variant.
    pub(crate) fn has_tuned(&self, variant: Variant) -> bool {
        let name = variant.to_string();
        self.tunings.iter().flat_map(|it| it.tuned.keys()).any(|key| key.0 == name)
    }
}

/// As a value of TOML.
impl fmt::Display for Alternative {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(it) => write!(f, "{it}"),
            Self::Bool(it) => write!(f, "{it}"),
            Self::Scheme(it) => write!(f, "\"{it}\""),
        }
    }
}

/// As the inside of a table of TOML.
impl fmt::Display for Tuned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let registers = self
            .in_flight
            .map(|it| format!("registers = {}{}", it.registers, if it.in_step { ", in_step = true" } else { "" }));
        let choices = self.choices.iter().map(|(name, it)| format!("{name} = {it}"));
        f.write_str(&Vec::from_iter(registers.into_iter().chain(choices)).join(", "))
    }
}

/// The text of the file.
impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "# Written by `lanesmith tune`: each choice that is faster on a target than its default.")?;
        writeln!(f, "version = {FORMAT_VERSION}")?;
        let (mut section, quoted) = (None, |text: &str| toml::Value::from(text));
        for ((variant, tier, signature), tuned) in &self.tuned {
            if section.replace((variant, tier)) != Some((variant, tier)) {
                writeln!(f, "\n[target.{}.{tier}]", quoted(variant))?;
            }
            writeln!(f, "{} = {{ {tuned} }}", quoted(signature))?;
        }
        Ok(())
    }
}
