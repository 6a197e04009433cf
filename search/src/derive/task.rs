//! What an entry asks of `derive`, and whether its file may be written.

use super::design::function;
use super::header::is_derived;
use super::workbench::head_of;
use anyhow::{Context, Result};
use lanesmith::Project;
use lanesmith::spec::{Entry, Instance, InstanceId, Kind};
use lanesmith::types::{Scalar, Tier};
use lanesmith_runner::checksum;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// No bound counts as looser than this many ULP, so that a result still overflows where it should.
const LOOSEST: f64 = 1024.0;
/// A float that is rounded to a narrower format may err by so many of its own ULP at most, for the same reason.
const LOOSEST_FOR_NARROW: f64 = 16.0;

pub struct Goal {
    pub tier: Tier,
    /// In ULP.
    pub bound: f64,
    /// That of its helper.
    pub name: String,
}

pub struct Task {
    pub entry: usize,
    pub path: PathBuf,
    /// For floats and for doubles. A narrower format rounds the result of the floats.
    pub goals: BTreeMap<Scalar, Vec<Goal>>,
}

/// Those in which an entry has code of its own.
pub fn tiers_of(entry: &Entry) -> &'static [Tier] {
    if entry.contract.bound.tiered { &[Tier::Precise, Tier::Fast] } else { &[Tier::Precise] }
}

/// The format whose code gives the results of another.
pub fn computing_format(format: Scalar) -> Scalar {
    if format == Scalar::F64 { format } else { Scalar::F32 }
}

fn format_of(instance: &Instance) -> Option<Scalar> {
    let [result] = instance.results[..] else { return None };
    (instance.is_lanewise() && result.scalar.is_float() && instance.params.iter().all(|&it| it == result))
        .then_some(result.scalar)
}

impl Task {
    pub fn new(project: &Project, key: &str, replaces_any_file: bool) -> Result<Self> {
        let entries = || {
            project
                .catalog
                .entries
                .iter()
                .enumerate()
                .filter(|it| it.1.kind == Kind::Builtin && !it.1.unit.is_shipped())
        };
        let Some((at, entry)) = entries().find(|it| it.1.key.text == key) else {
            let error = lanesmith::Error::new(format!("your specs have no builtin `{}`", key.escape_debug()));
            let error = error.help("name the file that declares it with --spec");
            return Err(error.suggest(key, entries().map(|it| &it.1.key.text)).into());
        };
        let refuse = |message: &str, help: &str| Err(entry.key.span.error(message).help(help).into());
        let Some((file, path)) =
            entry.source.as_ref().filter(|it| it.has_body).and_then(|it| Some((it, it.path.clone()?)))
        else {
            return refuse(
                &format!("`{key}` has a `body`, which `derive` would not replace"),
                &format!("give it `source = \"{key}.lane\"` instead"),
            );
        };
        if let Some((_, other)) = entries().find(|it| it.0 != at && it.1.unit == entry.unit && it.1.source.is_some()) {
            let error = file
                .span
                .error(format!("`{}` has the same `source`, and `derive` writes a whole file", other.key.text));
            return Err(error.help("give each its own").into());
        }
        let formats = Vec::from_iter(entry.instances.iter().filter_map(format_of));
        if formats.len() < entry.instances.len() {
            return refuse(
                "`derive` takes a function whose arguments and result are all of one float type",
                "such as `(x: T) -> T`",
            );
        } else if (1..formats.len()).any(|at| formats[..at].contains(&formats[at]))
            || formats.len() > 1 && entry.signature.result.as_name() != Some("T")
        {
            return refuse(
                "`derive` takes an entry whose only parameter is `T`",
                "write an entry for each value of the others",
            );
        } else if entry.contract.reference.is_none() {
            return refuse(
                &format!("`{key}` has no `reference` to derive its code from"),
                "give its formula, such as `reference = \"sin(x) / x\"`",
            );
        }

        let mut goals = BTreeMap::<Scalar, Vec<Goal>>::new();
        let tiers = tiers_of(entry);
        for ((instance, own), &tier) in
            entry.instances.iter().zip(formats).flat_map(|it| tiers.iter().map(move |tier| (it, tier)))
        {
            let ulps = entry.contract.bound.ulp(&instance.bindings, tier).min(LOOSEST);
            if ulps <= 0.5 {
                let help = "give it `ulp = 1`. For correct rounding, add `tiered = true` and `rounded`";
                return refuse(
                    &format!("`derive` needs a bound above half an ULP, and that of {} is {ulps}", instance.label()),
                    help,
                );
            }
            let format = computing_format(own);
            let spare_bits = f64::from(format.mantissa_bits() - own.mantissa_bits());
            let bound =
                if own == format { ulps } else { ((ulps - 0.5) * spare_bits.exp2()).clamp(0.75, LOOSEST_FOR_NARROW) };
            let (all, name) = (
                goals.entry(format).or_default(),
                format!("{key}_{format}{}", if tier == Tier::Fast { "_fast" } else { "" }),
            );
            match all.iter_mut().find(|it| it.tier == tier) {
                Some(known) => known.bound = known.bound.min(bound),
                None => all.push(Goal { tier, bound, name }),
            }
        }
        goals.values_mut().for_each(|all| all.dedup_by(|a, b| a.bound == b.bound));
        if !replaces_any_file && let Some(why) = why_to_keep(&path, entry)? {
            let error = file.span.error(format!("{} {why}, so it is left alone", file.name));
            return Err(error.help("move it away, or pass --force to replace it").into());
        }
        Ok(Self { entry: at, path, goals })
    }

    pub fn instances(&self, project: &Project) -> Vec<InstanceId> {
        (0..project.catalog.entries[self.entry].instances.len())
            .map(|instance| InstanceId { entry: self.entry, instance })
            .collect()
    }

    /// The entry's own function, which calls one of these helpers of each format.
    pub fn body(&self, entry: &Entry, names: &[&[String]]) -> String {
        let (result, is_alone) = (&entry.signature.result, entry.instances.len() == 1);
        let of_format = |(&format, names): (&Scalar, &&[String])| {
            let mut own = entry.instances.iter().filter_map(format_of).filter(|&it| computing_format(it) == format);
            let is_exactly = own.all(|it| it == format);
            let args = entry
                .signature
                .params
                .iter()
                .map(|it| if is_exactly { it.name.text.clone() } else { format!("{} as {format}", it.name.text) });
            let args = Vec::from_iter(args).join(", ");
            let calls = Vec::from_iter(names.iter().map(|name| {
                if is_exactly { format!("{name}({args})") } else { format!("{name}({args}) as {result}") }
            }));
            if let [precise, fast] = &calls[..] {
                format!("if tier(fast) {{ {fast} }} else {{ {precise} }}")
            } else {
                calls.concat()
            }
        };
        let code = match &Vec::from_iter(self.goals.keys().zip(names).map(of_format))[..] {
            [float, double] if !is_alone => format!("if T == f64 {{\n    {double}\n}} else {{\n    {float}\n}}"),
            only => only.concat(),
        };
        function(&head_of(entry), &[code])
    }
}

fn why_to_keep(path: &Path, entry: &Entry) -> Result<Option<&'static str>> {
    let text = match std::fs::read(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        bytes => {
            String::from_utf8_lossy(&bytes.with_context(|| format!("cannot read {}", path.display()))?).into_owned()
        }
    };
    Ok(match is_derived(&text, entry) {
        _ if text.trim().is_empty() => None,
        true => (checksum::is_intact(&text) != Some(true)).then_some("was edited after `derive` wrote it"),
        false => Some("was not written by `derive` for this builtin"),
    })
}
