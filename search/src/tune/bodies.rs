//! Lists the ways in which the choices of a body can go, and fits their constants.

use super::Place;
use anyhow::{Result, ensure};
use lanesmith::Project;
use lanesmith::ir::Choice;
use lanesmith::spec::{InstanceId, Tuned};
use lanesmith::types::Tier;
use lanesmith_verify::record::digest::Digests;
use std::collections::{BTreeSet, VecDeque};

/// The combinations of one body, at most.
const MOST: usize = 64;

/// Gives the project all digits that a builtin now requests, and gives the choices that it meets.
pub fn fit(project: &mut Project, id: InstanceId, place: Place) -> Result<Vec<Choice>> {
    let (library, requests) = project.draft_in(id, project.variant(place.target)?, place.tier)?;
    let choices = library.exports.first().map(|it| library.program[it.function].choices.clone()).unwrap_or_default();
    for request in requests {
        if project.catalog.locks[request.lock].find(&request).is_none_or(|it| !request.is_answered_by(it.0)) {
            let fit = lanesmith_verify::fit::fit_in(project, &request)?;
            project.catalog.locks[request.lock].fits.insert(request.to_string(), fit);
        }
    }
    Ok(choices)
}

/// Those that give different code, with the default first. An alternative may lead to choices that the others do not meet.
pub fn all(project: &mut Project, id: InstanceId, place: Place) -> Result<Vec<Tuned>> {
    let (mut pending, mut seen) = (VecDeque::from([Tuned::default()]), BTreeSet::from([Tuned::default()]));
    let (mut bodies, mut codes) = (Vec::new(), BTreeSet::new());
    while let Some(mut body) = pending.pop_front() {
        place.set(project, id, &body)?;
        let choices = fit(project, id, place)?;
        body.choices.retain(|name, _| choices.iter().any(|it| it.name == *name));
        for Choice { name, alternatives, .. } in choices.iter().filter(|_| place.tier != Tier::Rounded) {
            for &alternative in alternatives[1..].iter().filter(|_| !body.choices.contains_key(name)) {
                let mut other = body.clone();
                other.choices.insert(name.clone(), alternative);
                pending.extend(seen.insert(other.clone()).then_some(other));
            }
        }
        let label = project.catalog.get(id).1.label();
        ensure!(
            seen.len() <= MOST,
            "the choices of `{label}` have more than the {MOST} combinations that `tune` tries"
        );
        let code = Digests::new(project, &[id], project.variant(place.target)?, place.tier)?.of(id).map(String::from);
        bodies.extend(codes.insert(code).then_some(body));
    }
    place.set(project, id, &Tuned::default())?;
    Ok(bodies)
}
