//! The short commands: `check` and `list`.

use crate::args::Common;
use anyhow::Result;
use comfy_table::{Table, presets};
use lanesmith::spec::InstanceId;
#[cfg(feature = "verify")]
use lanesmith_verify::{inputs, subject::Subject, sweep::team};
use std::io::Write;

pub fn check(common: &Common, out: &mut dyn Write) -> Result<()> {
    let project = common.project()?;
    let chosen = project.catalog.select_with_kernels(&common.only)?;
    let variants = if common.target.is_empty() { project.variants().collect() } else { common.variants(&project)? };
    let mut errors = lanesmith::Errors::default();
    let with_hidden = if common.only.is_empty() { project.catalog.everything()? } else { chosen.clone() };
    errors.keep(project.check(&with_hidden, &variants));
    // A reference is tried on one case, which finds a misspelt name without a whole verification.
    #[cfg(feature = "verify")]
    for subject in
        chosen.iter().map(|&id| Subject::new(&project, id)).filter(|subject| subject.entry.contract.reference.is_some())
    {
        errors.keep(match subject.entry.contract.team {
            Some(_) => team::expected_of_a_pair(&subject, &inputs::plain_case(&subject)).map(drop),
            None => subject.expected(&inputs::plain_case(&subject)).map(drop),
        });
    }
    errors.finish(())?;
    Ok(writeln!(out, "{} signatures are fine on {} variants", chosen.len(), variants.len())?)
}

pub fn list(common: &Common, out: &mut dyn Write) -> Result<()> {
    let project = common.project()?;
    let (chosen, variants) = (project.catalog.select(&common.only)?, common.variants(&project)?);
    let tier = common.one_tier()?.unwrap_or_default();
    let row = |ids: &[InstanceId]| {
        let instances: Vec<_> = ids.iter().map(|&id| project.catalog.get(id).1).collect();
        let entry = &project.catalog.entries[ids[0].entry];
        let distinct = |mut words: Vec<String>| {
            words.dedup();
            words.join(" ")
        };
        let types = distinct(instances.iter().filter_map(|it| Some(it.bindings.ty()?.to_string())).collect());
        let bound = instances.iter().map(|it| entry.contract.bound.ulp(&it.bindings, tier)).fold(0.0, f64::max);
        let name = &instances[0].name;
        let name =
            if instances.iter().all(|it| it.name == *name) { name.at(1) } else { format!("{}*", entry.key.text) };
        let doc = summary(&entry.doc);
        variants
            .iter()
            .all(|&variant| ids.iter().any(|&id| lanesmith::provides(variant, project.catalog.get(id))))
            .then(|| [name, types, bound.to_string(), doc])
    };
    let all = project.catalog.select_with_kernels(&common.only)?;
    let kernels = project.catalog.kernels.iter().filter(|it| all.contains(&it.entries[0])).map(|it| {
        let types = Vec::from_iter(it.inputs.iter().map(|(_, ty)| ty.to_string())).join(", ");
        [it.name.clone(), format!("arrays of ({types})"), String::new(), summary(&it.doc)]
    });
    let (header, rows) =
        (["builtin", "types", "ULP", ""], chosen.chunk_by(|a, b| a.entry == b.entry).filter_map(row).chain(kernels));
    Ok(writeln!(out, "{}", Table::new().load_style(presets::NOTHING).set_header(header).add_rows(rows).trim_fmt())?)
}

fn summary(doc: &str) -> String {
    doc.lines().next().unwrap_or_default().replace(char::is_control, " ")
}
