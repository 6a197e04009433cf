//! Lets bodies and formulas use each other's names for a function, such as `log` and `ln`.

use super::Catalog;
use crate::base::Result;
use crate::syntax::ExprKind;
use std::collections::HashMap;

impl Catalog {
    /// What formulas call the function of this name.
    pub(crate) fn formula_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.builtins
            .get(name)
            .and_then(|ids| self.entries[ids[0].entry].contract.formula_name.as_deref())
            .unwrap_or(name)
    }

    /// Indexes the builtins by their names in formulas, and puts those names into the entries' formulas.
    pub(super) fn share_formula_names(&mut self) -> Result<()> {
        let mut renamed = HashMap::new();
        for (name, ids) in &self.builtins {
            if let Some(other) = &self.entries[ids[0].entry].contract.formula_name {
                self.by_formula_name.entry(other.clone()).or_default().extend(ids);
                renamed.insert(name, other.clone());
            }
        }
        let entries = self.entries.iter_mut();
        let mut formulas = entries.flat_map(|it| {
            it.contract.reference.iter_mut().chain(&mut it.contract.domain).chain(it.contract.bound.absolute_formulas())
        });
        formulas.try_for_each(|formula| {
            formula.visit_mut(&mut |part| {
                if let ExprKind::Call(call) = &mut part.kind
                    && let Some(other) = renamed.get(&call.name)
                {
                    call.name.clone_from(other);
                }
                Ok(())
            })
        })
    }
}
