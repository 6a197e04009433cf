//! The cargo features that a function is compiled under.

use crate::base::Scalar;
use crate::model::{Entry, Instance};
use std::collections::BTreeSet;
use std::sync::LazyLock;

pub const MANIFEST: &str = include_str!("../../../templates/rust/manifest.toml");
pub const HALF: &str = "half";
const FORMATS: &str = "formats";

/// Holds if all features of any one set are on. No set includes another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cfg(BTreeSet<BTreeSet<&'static str>>);

impl Cfg {
    pub fn always() -> Self {
        Self([BTreeSet::new()].into())
    }

    /// The manifest says which families are features.
    pub fn of(entry: &Entry, instance: &Instance) -> Self {
        static PARSED: LazyLock<toml::Table> = LazyLock::new(|| MANIFEST.parse().expect("the manifest is TOML"));
        let features = PARSED["features"].as_table().into_iter().flat_map(|table| table.keys());
        let family = features.map(String::as_str).find(|&feature| feature == &*entry.family);
        let types = instance.params.iter().chain(&instance.results).map(|ty| ty.scalar).filter(|ty| ty.is_narrow());
        let feature = |ty: Scalar| match ty.format().half_crate {
            Some(_) => Some(HALF),
            None => instance.is_opt_in.then_some(FORMATS),
        };
        Self([family.into_iter().chain(types.chain(instance.bindings.formats()).filter_map(feature)).collect()].into())
    }

    pub fn is_always(&self) -> bool {
        self.0.first().is_some_and(BTreeSet::is_empty)
    }

    /// Whether any set of features makes it hold.
    pub fn is_possible(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether `other` holds wherever it does.
    pub fn implies(&self, other: &Self) -> bool {
        !other.clone().widen(self)
    }

    /// Makes it hold wherever `other` does, too. Tells whether that changed it.
    pub fn widen(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for new in &other.0 {
            if !self.0.iter().any(|old| old.is_subset(new)) {
                self.0.retain(|old| !new.is_subset(old));
                changed |= self.0.insert(new.clone());
            }
        }
        changed
    }

    pub fn union<'a>(conditions: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        conditions.into_iter().for_each(|cfg| _ = union.widen(cfg));
        union
    }

    /// The line that goes before an item, if it needs one.
    pub fn attribute(&self) -> String {
        let combine = |how: &str, parts: Vec<String>| match &parts[..] {
            [only] => only.clone(),
            _ => format!("{how}({})", parts.join(", ")),
        };
        let all = |set: &BTreeSet<_>| combine("all", set.iter().map(|name| format!("feature = {name:?}")).collect());
        if self.is_always() {
            String::new()
        } else {
            format!("#[cfg({})]\n", combine("any", self.0.iter().map(all).collect()))
        }
    }
}
