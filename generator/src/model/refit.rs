//! Tells whether digits that were computed with doubles for decimals are still the right ones.

use crate::base::Result;
use crate::model::{Fit, Project, Request};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub struct Refitter {
    /// Computes the answer to a request. That takes MPFR, so only the command has one.
    pub fit: Option<fn(&Project, &Request) -> Result<Fit>>,
    /// By lock file and key. Without `fit`, each is taken on trust.
    verdicts: Mutex<BTreeMap<(usize, String), bool>>,
}

impl Refitter {
    fn verdicts(&self) -> MutexGuard<'_, BTreeMap<(usize, String), bool>> {
        self.verdicts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn confirms(&self, project: &Project, request: &Request, stored: &Fit) -> Result<bool> {
        let key = (request.lock, request.to_string());
        if let Some(&known) = self.verdicts().get(&key) {
            return Ok(known);
        }
        let holds = self.fit.map_or(Ok(true), |fit| fit(project, request).map(|new| new.values == stored.values))?;
        self.verdicts().insert(key, holds);
        Ok(holds)
    }

    /// The lock file and the key of each entry that was taken on trust.
    pub(crate) fn trusted(&self) -> Vec<(usize, String)> {
        self.verdicts().keys().filter(|_| self.fit.is_none()).cloned().collect()
    }
}
