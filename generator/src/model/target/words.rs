//! Fills in the `{words}` of a spelling.

use super::Variant;
use crate::base::{Language, Result, Scalar, Span};
use crate::model::{Bindings, Const};
use crate::syntax::{Piece, Template};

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
    pub fn fill_in(&self, template: &Template, kept: &[&str]) -> Result<String> {
        let filled = template.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Word(name, None) if kept.contains(&name.as_str()) => Ok(format!("{{{name}}}")),
            Piece::Word(name, parameter) => self.word(name, parameter.as_deref(), &template.source.span),
        });
        filled.collect()
    }

    fn word(&self, name: &str, parameter: Option<&str>, at: &Span) -> Result<String> {
        let (words, keys) = (&self.variant.target.words, self.keys(parameter));
        let text = match (name, self.bindings.get(name).filter(|_| parameter.is_none())) {
            ("bits", _) => self.bits.map(|it| it.to_string()),
            ("lanes", _) => self.lanes.map(|it| it.to_string()),
            (_, Some(value)) => Some(self.spelt(value)),
            _ => words.get(name).and_then(|table| keys.iter().find_map(|key| table.get(key)).cloned()),
        };
        text.ok_or_else(|| {
            let word = parameter.map_or(name.into(), |parameter| format!("{name}:{parameter}"));
            let error = at.error(format!("`{{{word}}}` has no value for {}", keys.join(" or ")));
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
        let keys = match parameter.map_or(self.bindings.ty().map(Const::Type), |name| self.bindings.get(name)) {
            Some(Const::Type(ty)) => by_type(Some(ty)),
            None => by_type(None),
            Some(value) => vec![self.bindings.ty().map(|ty| format!("{value}_{ty}")), Some(value.to_string())],
        };
        keys.into_iter().flatten().chain(["default".into()]).collect()
    }

    /// A parameter's value as the language writes it.
    fn spelt(&self, value: Const) -> String {
        match (value, self.language) {
            (Const::Type(ty), Language::Clc) => ty.opencl().into(),
            (Const::Type(ty), Language::C) => ty.c().into(),
            (Const::Type(ty), Language::Llvm) => ty.llvm(),
            (Const::Space(space), Language::Llvm) => format!("addrspace({})", self.variant.space(space).number),
            _ => value.to_string(),
        }
    }
}
