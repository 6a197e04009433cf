//! Keeps the outcomes of each piece under a key of all that they depend on: those that pass in the cache, and all in the
//! log of `--report`.

pub mod journal;
mod key;

pub(crate) use key::Keys;

use crate::Options;
use crate::report::Outcome;
use lanesmith_runner::{Store, cache};

/// The folder of the cache, if it is used. Each build of the verifier has its own.
pub(crate) struct Cache(Option<String>);

impl Cache {
    /// No key says what somebody else's library is, or what was saved.
    pub fn new(options: &Options, keys: &Keys) -> Self {
        let is_used = options.caches_verdicts && !options.is_foreign() && matches!(options.store, Store::Cache);
        Self(is_used.then(|| format!("verdicts/{}", keys.verifier)))
    }

    pub fn get(&self, key: &str) -> Option<Vec<Outcome>> {
        cache::get(self.0.as_ref()?, key)
    }

    pub fn keep_if_passed(&self, key: &str, outcomes: &[Outcome]) {
        if let Some(folder) = self.0.as_ref().filter(|_| outcomes.iter().all(Outcome::is_pass)) {
            cache::put(folder, key, &outcomes);
        }
    }
}
