//! Tells each wrong input once, with the back ends that share it.

use super::{Outcome, Report};
use crate::backend::Backend;
use indexmap::IndexMap;
use std::fmt::Write;
use std::hash::Hash;

/// A failure, and the back end that has it.
pub struct Failed<'f> {
    pub variant: String,
    /// How the variant is run, and which of its calls fail.
    pub way: String,
    pub tier: String,
    pub text: &'f str,
    pub decimal: &'f str,
}

/// The items that have the same key, in the order of their first.
fn grouped<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

/// Logs and reports store a failure as one sentence. It starts with the call, unless it is not of one input.
fn call_in(failure: &str) -> &str {
    failure.split(" gave ").next().unwrap_or_default()
}

/// `generic:x86-64 clc, llvm; nvptx:sm_90 interp`.
fn backends(failed: &[&Failed]) -> String {
    let ways = |own: Vec<&&Failed>| Vec::from_iter(own.iter().map(|it| it.way.as_str())).join(", ");
    let variants = grouped(failed, |it| &it.variant).into_iter();
    Vec::from_iter(variants.map(|(variant, own)| format!("{variant} {}", ways(own)))).join("; ")
}

/// A paragraph for each input.
pub fn describe(builtin: &str, failed: &[Failed]) -> String {
    let mut text = String::new();
    for (call, of_call) in grouped(failed, |it| call_in(it.text)) {
        for (nth, ((exact, tier), alike)) in grouped(of_call, |it| (it.text, &it.tier)).into_iter().enumerate() {
            let (decimal, backends) = (alike[0].decimal, backends(&alike) + &Backend::tier_suffix(tier));
            let _ = match &exact[call.len()..] {
                "" if nth > 0 => writeln!(text, "    and on {backends}"),
                rest if nth > 0 => writeln!(text, "    on {backends} it{rest}"),
                _ if decimal.is_empty() => writeln!(text, "FAILED {builtin} on {backends}: {exact}"),
                _ => writeln!(text, "FAILED {builtin} on {backends}: {exact}\n    in decimal: {decimal}"),
            };
        }
    }
    text
}

impl Report<'_> {
    /// Of one subject. Empty if it has not failed.
    pub fn describe_failures(&self, builtin: &str, outcomes: &[Outcome]) -> String {
        let failed = Vec::from_iter(self.backends.iter().zip(outcomes).filter_map(|(backend, outcome)| {
            let (failure, forms) = (outcome.failure.as_ref()?, Vec::from_iter(outcome.wrong_forms.iter().cloned()));
            let way = match forms.len() {
                some if !(1..outcome.calls).contains(&some) => backend.way(),
                ..=2 => format!("{} at {}", backend.way(), forms.join(" and ")),
                many => format!("{} in {many} of {} overloads", backend.way(), outcome.calls),
            };
            let (variant, tier) = (backend.variant.to_string(), backend.tier.to_string());
            Some(Failed { variant, way, tier, text: &failure.text, decimal: &failure.decimal })
        }));
        let (text, specials) = (describe(builtin, &failed), outcomes.iter().flat_map(|it| &it.special_failures));
        let others = grouped(specials.filter(|it| !text.contains(*it)), |it| call_in(it));
        others.values().take(5).fold(text.clone(), |text, alike| text + &format!("    also: {}\n", alike[0]))
    }
}
