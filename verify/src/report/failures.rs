//! Tells each wrong input once, with the back ends that share it.

use super::{Failure, Outcome, Report};
use std::fmt::Write;

/// A failure, and the name of the back end that has it.
pub struct Failed<'f> {
    pub backend: String,
    pub failure: &'f Failure,
}

/// Runs of the items that have the same key, in the order of their first.
fn grouped<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(&group[0]) == key(&item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

impl Failed<'_> {
    /// Its back end's variant, the way in which that is run, and the tier, in brackets.
    fn parts(&self) -> (&str, &str, &str) {
        let (variant, rest) = self.backend.split_once(' ').unwrap_or((&self.backend, ""));
        let (way, tier) = rest.split_at(rest.rfind(" (").unwrap_or(rest.len()));
        (variant, way, tier)
    }

    /// The call, unless the failure is not of one input.
    fn input(&self) -> &str {
        self.failure.text.split(" gave ").next().unwrap_or_default()
    }
}

/// `generic:x86-64 clc, llvm; nvptx:sm_90 interp (fast)`.
fn backends(failed: &[&Failed]) -> String {
    let of_variant = |own: Vec<&&Failed>| {
        format!("{} {}", own[0].parts().0, Vec::from_iter(own.iter().map(|it| it.parts().1)).join(", "))
    };
    Vec::from_iter(grouped(failed, |it| it.parts().0).into_iter().map(of_variant)).join("; ") + failed[0].parts().2
}

/// A paragraph for each input.
pub fn describe(builtin: &str, failed: &[Failed]) -> String {
    let mut text = String::new();
    for of_input in grouped(failed, |it| it.input()) {
        for (nth, alike) in grouped(of_input, |it| (&it.failure.text, it.parts().2)).iter().enumerate() {
            let (Failure { text: exact, decimal, .. }, backends) = (alike[0].failure, backends(alike));
            let _ = match exact.strip_prefix(alike[0].input()).filter(|rest| nth > 0 && !rest.is_empty()) {
                Some(rest) => writeln!(text, "    on {backends} it{rest}"),
                None if nth > 0 => writeln!(text, "    and on {backends}"),
                None if decimal.is_empty() => writeln!(text, "FAILED {builtin} on {backends}: {exact}"),
                None => writeln!(text, "FAILED {builtin} on {backends}: {exact}\n    in decimal: {decimal}"),
            };
        }
    }
    text
}

impl Report<'_> {
    /// Of one subject. Empty if it has not failed.
    pub fn describe_failures(&self, builtin: &str, outcomes: &[Outcome]) -> String {
        let failed = Vec::from_iter(self.backends.iter().zip(outcomes).filter_map(|(backend, outcome)| {
            let (forms, name) = (Vec::from_iter(outcome.wrong_forms.iter().map(String::as_str)), backend.to_string());
            let (way, tier) = name.split_at(name.rfind(" (").unwrap_or(name.len()));
            let some = (1..outcome.calls).contains(&forms.len()).then(|| match forms.len() {
                ..=2 => format!(" at {}", forms.join(" and ")),
                many => format!(" in {many} of {} overloads", outcome.calls),
            });
            Some(Failed {
                backend: format!("{way}{}{tier}", some.unwrap_or_default()),
                failure: outcome.failure.as_ref()?,
            })
        }));
        let (text, specials) = (describe(builtin, &failed), outcomes.iter().flat_map(|it| &it.special_failures));
        let others = grouped(specials.filter(|it| !text.contains(*it)), |it| it.split(" gave ").next());
        others.iter().take(5).fold(text.clone(), |text, alike| text + &format!("    also: {}\n", alike[0]))
    }
}
