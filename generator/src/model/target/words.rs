//! Fills in the `{words}` of a spelling.

use super::Variant;
use crate::base::diagnostic::Result;
use crate::base::names::is_identifier;
use crate::base::types::{Language, Scalar};
use crate::model::constant::{Bindings, Const};
use crate::syntax::Name;

/// The case that a spelling is filled in for.
pub(crate) struct Case<'a> {
    pub variant: Variant<'a>,
    pub language: Language,
    pub bindings: &'a Bindings,
    pub bits: Option<u32>,
    pub lanes: Option<u32>,
}

impl Case<'_> {
    /// Replaces each `{word}`, `{word:PARAMETER}` and `{PARAMETER}`. Those in `kept` are left to the emitter.
    pub fn fill_in(&self, spelling: &Name, kept: &[&str]) -> Result<String> {
        let (mut filled, mut rest) = (String::new(), spelling.text.trim());
        while let Some((inside, after)) = rest.split_once('}') {
            rest = after;
            // Braces around anything but a word belong to the language, as do those of LLVM's `~{memory}`.
            let is_word = |&(before, word): &(&str, &str)| {
                word.splitn(2, ':').all(is_identifier) && !kept.contains(&word) && !before.ends_with('~')
            };
            filled += &match inside.rsplit_once('{').filter(is_word) {
                Some((before, word)) => format!("{before}{}", self.word(word, spelling)?),
                None => format!("{inside}}}"),
            };
        }
        Ok(filled + rest)
    }

    fn word(&self, word: &str, spelling: &Name) -> Result<String> {
        let (name, parameter) = word.split_once(':').map_or((word, None), |(name, parameter)| (name, Some(parameter)));
        let (words, keys) = (&self.variant.target.words, self.keys(parameter));
        let text = match (name, self.bindings.get(word)) {
            ("bits", _) => self.bits.map(|it| it.to_string()),
            ("lanes", _) => self.lanes.map(|it| it.to_string()),
            (_, Some(value)) => Some(self.spelt(value)),
            _ => words.get(name).and_then(|table| keys.iter().find_map(|key| table.get(key)).cloned()),
        };
        text.ok_or_else(|| {
            let error = spelling.span.error(format!("`{{{word}}}` has no value for {}", keys.join(" or ")));
            if words.contains_key(name) { error } else { error.suggest(name, words.keys()) }
        })
    }

    /// What a word is looked up by, the most specific first.
    fn keys(&self, parameter: Option<&str>) -> Vec<String> {
        let by_type = |ty: Option<Scalar>| {
            let own_bits = ty.zip(self.lanes).map(|(ty, lanes)| ty.bits() * lanes);
            vec![
                ty.zip(self.lanes).map(|(ty, lanes)| format!("{ty}x{lanes}")),
                ty.map(|ty| ty.to_string()),
                if parameter.is_none() { self.bits } else { own_bits }.map(|bits| bits.to_string()),
            ]
        };
        let keys = match self.bindings.get(parameter.unwrap_or("T")) {
            Some(Const::Type(ty)) => by_type(Some(ty)),
            None => by_type(None),
            Some(value) => vec![self.bindings.scalar("T").map(|ty| format!("{value}_{ty}")), Some(value.to_string())],
        };
        keys.into_iter().flatten().chain(["default".into()]).collect()
    }

    /// A parameter's value as the language writes it.
    fn spelt(&self, value: Const) -> String {
        match (value, self.language) {
            (Const::Type(ty), Language::Clc) => ty.opencl().into(),
            (Const::Type(ty), Language::Llvm) => ty.llvm(),
            (Const::Space(space), Language::Llvm) => format!("addrspace({})", self.variant.space(space).number),
            _ => value.to_string(),
        }
    }
}
