//! Finds what a verification would add to a record.

use super::digest::Digests;
use super::{Coverage, Record};
use crate::inputs::{self, Effort};
use crate::subject::Subject;
use crate::{Options, backend};
use anyhow::Result;
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use std::collections::{BTreeMap, BTreeSet};

impl Record {
    /// Those of `chosen` whose present code, in some tier and on some target that would run, is measured on fewer
    /// inputs than the effort takes. Any one back end of a target counts.
    pub fn lacking(&self, project: &Project, chosen: &[InstanceId], options: &Options) -> Result<Vec<InstanceId>> {
        let backends = backend::choose(project, options)?.usable;
        let backends = backends.iter().filter(|it| !it.is_supplement);
        let places = BTreeMap::from_iter(backends.map(|it| ((it.tier.to_string(), it.variant.to_string()), it)));
        let mut lacking = BTreeSet::new();
        for ((tier, target), backend) in places {
            let digests = Digests::new(project, chosen, backend.variant, backend.tier)?;
            for (subject, code) in chosen.iter().filter_map(|&id| Some((Subject::new(project, id), digests.of(id)?))) {
                let has_tier = subject.tier(backend.tier) == backend.tier;
                let row = self.get(&subject.instance.label(), &tier, &target).filter(|row| row.code == code);
                if has_tier && row.is_none_or(|row| row.coverage < coverage(&subject, options.effort)) {
                    lacking.insert(subject.id);
                }
            }
        }
        Ok(chosen.iter().copied().filter(|id| lacking.contains(id)).collect())
    }
}

fn coverage(subject: &Subject, effort: Effort) -> Coverage {
    match effort {
        _ if inputs::is_exhaustive(subject) || inputs::sweeps_32_bits(subject, effort) => Coverage::All,
        Effort::Quick => Coverage::Quick,
        Effort::Thorough | Effort::Exhaustive => Coverage::Thorough,
    }
}
