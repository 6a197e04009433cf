//! Brings lock files up to date. The oracle answers each request but those for hard cases, which take a sweep.

mod hard_cases;

pub use lanesmith_oracle::fit::fit;

use lanesmith::spec::{Fit, Lock, Request, Shape};
use lanesmith::{Errors, Project, Result};
use rayon::prelude::*;

/// Each writable lock file as it should be: with the digits that are requested, and no others.
/// `again` computes those too that it already has, but for hard cases, which take a sweep each.
pub fn locks(project: &Project, again: bool) -> Result<Vec<Lock>> {
    let old = &project.catalog.locks;
    let mut chosen = project.catalog.everything()?;
    chosen.retain(|&id| !project.catalog.is_embedded(id));
    chosen.retain(|id| project.catalog.entries[id.entry].source.as_ref().is_none_or(|it| it.is_read()));
    let requests = project.requests(&chosen)?;
    let answer = |((lock, key), request): (&(usize, String), &Request)| {
        let known = old[*lock].fits.get(key).filter(|fit| request.is_answered_by(fit));
        let is_kept = !again || old[*lock].path.is_none() || matches!(request.shape, Shape::HardCases(_));
        let fit = known.filter(|_| is_kept).map_or_else(|| fit_in(project, request), |known| Ok(known.clone()))?;
        Ok((*lock, key.clone(), fit))
    };
    let mut new: Vec<_> = old.iter().map(|lock| Lock { fits: Default::default(), ..lock.clone() }).collect();
    // An override hides requests that the standard specs still make without it.
    if old[0].path.is_none() || project.catalog.has_overrides() {
        new[0] = old[0].clone();
    }
    let mut errors = Errors::default();
    for (lock, key, fit) in
        requests.par_iter().map(answer).collect::<Vec<_>>().into_iter().filter_map(|answer| errors.keep(answer))
    {
        new[lock].fits.insert(key, fit);
    }
    errors.finish(new)
}

/// Answers any request of this project.
pub fn fit_in(project: &Project, request: &Request) -> Result<Fit> {
    match &request.shape {
        Shape::HardCases(cases) => hard_cases::find(project, request, cases),
        _ => fit(request),
    }
}
