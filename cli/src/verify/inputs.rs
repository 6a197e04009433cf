//! The inputs that `verify` takes from a file: a table of cases, or the samples of a report.

use super::Verify;
use crate::args::Common;
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith::types::Tier;
use lanesmith_verify::cases::{self, Listed};
use lanesmith_verify::report::{JudgedSamples, ReportFile};
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Default)]
pub struct Inputs<'a> {
    pub listed: Vec<Listed<'a>>,
    pub judged: Option<JudgedSamples>,
    /// What will not run, and why.
    pub left_out: Vec<(String, String)>,
}

impl<'a> Inputs<'a> {
    /// Narrows `chosen` to the builtins that the file has. Without `--only` it is all of those, in any format.
    pub fn read(common: &Common, args: &Verify, project: &'a Project, chosen: &mut Vec<InstanceId>) -> Result<Self> {
        if common.only.is_empty() && (args.same_as.is_some() || !args.cases.is_empty()) {
            *chosen = project.catalog.select_in_all_formats(&[])?;
        }
        match &args.same_as {
            Some(path) => Self::of_report(common, path, project, chosen),
            None if args.cases.is_empty() => Ok(Self::default()),
            None => Self::of_tables(args, project, chosen),
        }
    }

    fn of_tables(args: &Verify, project: &'a Project, chosen: &mut Vec<InstanceId>) -> Result<Self> {
        let (wanted, mut listed) = (BTreeSet::from_iter(chosen.drain(..)), Vec::new());
        for path in &args.cases {
            listed.extend(cases::read(project, path)?);
        }
        let (listed, others): (Vec<_>, Vec<_>) = listed.into_iter().partition(|it| wanted.contains(&it.subject.id));
        ensure!(!listed.is_empty(), "--only matches none of the builtins that --cases lists");
        let (teams, listed): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|it| it.subject.entry.contract.team.is_some());
        ensure!(
            !listed.is_empty(),
            "--cases lists only builtins that work-items call together, which take no given inputs"
        );
        chosen.extend(BTreeSet::from_iter(listed.iter().map(|it| it.subject.id)));
        let reasons =
            [(others, "--only leaves their builtins out"), (teams, "work-items call their builtins together")];
        let left_out = reasons.iter().filter(|it| !it.0.is_empty());
        let left_out = left_out.map(|(cases, why)| (format!("{} of the listed inputs", cases.len()), (*why).into()));
        Ok(Self { listed, judged: None, left_out: left_out.collect() })
    }

    fn of_report(common: &Common, path: &Path, project: &Project, chosen: &mut Vec<InstanceId>) -> Result<Self> {
        let name = path.display();
        ensure!(common.tier.iter().all(|&it| it == Tier::Rounded), "--same-as compares the rounded tier only");
        let judged = ReportFile::read(path)?.judged_samples().with_context(|| format!("cannot compare with {name}"))?;
        let label = |id: &InstanceId| project.catalog.get(*id).1.label();
        let others = Vec::from_iter(chosen.extract_if(.., |id| !judged.digests.contains_key(&label(id))));
        ensure!(
            !chosen.is_empty(),
            "{name} has no digest of samples that passed in the rounded tier for a chosen builtin"
        );
        let mut left_out = Vec::new();
        if !common.only.is_empty() && !others.is_empty() {
            let labels = Vec::from_iter(others.iter().map(label)).join(", ");
            left_out.push((labels, format!("{name} has no digest of samples that passed")));
        }
        let present = BTreeSet::from_iter(chosen.iter().map(label));
        let absent = judged.digests.keys().filter(|it| !present.contains(*it)).count();
        left_out.extend((absent > 0).then(|| (format!("{absent} signatures of {name}"), "they are not chosen".into())));
        Ok(Self { listed: Vec::new(), judged: Some(judged), left_out })
    }

    /// A sentence for each listed result that is not the reference's.
    pub fn disagreements(&self) -> Result<Vec<String>> {
        self.listed.iter().filter_map(|it| it.disagreement().transpose()).collect()
    }
}
