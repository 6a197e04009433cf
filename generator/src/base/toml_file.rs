//! Reads a TOML file into its type, and says what is wrong with it.

use crate::base::{Error, Errors, Result, Source, Span};
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::sync::Arc;
use toml::de::{DeTable, DeValue, Deserializer};

/// A value with its place in the file. It is toml's, with the schema of the value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Spanned<T>(#[schemars(with = "T")] toml::Spanned<T>);

impl<T> Spanned<T> {
    pub fn new(span: Range<usize>, value: T) -> Self {
        Self(toml::Spanned::new(span, value))
    }
}

impl<T> std::ops::Deref for Spanned<T> {
    type Target = toml::Spanned<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: std::fmt::Display> std::fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// The newest version of the spec, target and lock formats. A file that names none is version 1.
pub const FORMAT_VERSION: u32 = 1;
/// Each costs another reading of the file.
const MOST_MISTAKES: usize = 8;

pub fn parse_toml<T: DeserializeOwned>(source: &Arc<Source>) -> Result<T> {
    parse_toml_after(source, |_| Ok(()))
}

/// Reads the table as `prepare` leaves it.
/// serde stops at a mistake, so its key is taken out and the rest is read again, for more mistakes.
pub fn parse_toml_after<'t, T: DeserializeOwned>(
    source: &'t Arc<Source>,
    prepare: impl Fn(&mut DeTable<'t>) -> Result<()>,
) -> Result<T> {
    let (mut errors, mut bad_places) = (Errors::default(), Vec::new());
    while bad_places.len() < MOST_MISTAKES {
        let mut table = DeTable::parse(&source.text).map_err(|error| explained(&error, source))?;
        check_version(table.get_ref(), source)?;
        if !bad_places.iter().all(|place| remove(table.get_mut(), place)) {
            break;
        }
        prepare(table.get_mut())?;
        let error = match T::deserialize(Deserializer::from(table)) {
            Ok(file) => return errors.finish(file),
            Err(error) => error,
        };
        // A key may be missing only because it was taken out.
        if bad_places.is_empty() || !error.message().starts_with("missing field") {
            errors.push(explained(&error, source));
        }
        bad_places.push(error.span().unwrap_or(0..0));
    }
    Err(errors.finish(()).expect_err("the first mistake is always kept"))
}

fn check_version(table: &DeTable, source: &Arc<Source>) -> Result<()> {
    let Some(value) = table.get("version") else { return Ok(()) };
    match value.get_ref().as_integer().and_then(|it| u64::from_str_radix(it.as_str(), it.radix()).ok()) {
        Some(version) if version > FORMAT_VERSION.into() => {
            let message = format!("the file has format version {version}; this lanesmith reads up to {FORMAT_VERSION}");
            Err(Span::new(source, value.span()).error(message))
        }
        _ => Ok(()),
    }
}

/// serde's message quotes an unknown name, and then the known ones.
fn explained(error: &toml::de::Error, source: &Arc<Source>) -> Error {
    let (at, message) = (Span::new(source, error.span().unwrap_or(0..0)), error.message());
    let kinds = [("unknown field `", "key"), ("unknown variant `", "value")];
    let unknown =
        kinds.iter().find_map(|(start, kind)| Some((kind, message.strip_prefix(start)?.rsplit_once("`, expected ")?)));
    let Some((kind, (name, known))) = unknown else { return at.error(message) };
    let error = at.error(format!("unknown {kind} `{}`", name.escape_debug())).help(format!("expected {known}"));
    error.suggest(name, known.split('`').skip(1).step_by(2))
}

/// Takes out the innermost key that is at this place, or whose value is. False if there is none.
fn remove(table: &mut DeTable, place: &Range<usize>) -> bool {
    fn inside(value: &mut DeValue, place: &Range<usize>) -> bool {
        match value {
            DeValue::Table(table) => remove(table, place),
            DeValue::Array(array) => array.iter_mut().any(|it| inside(it.get_mut(), place)),
            _ => false,
        }
    }
    if table.iter_mut().any(|(_, value)| inside(value.get_mut(), place)) {
        return true;
    }
    let holds = |span: Range<usize>| span.start <= place.start && place.end <= span.end;
    let key = table.iter().find(|(key, value)| holds(key.span()) || holds(value.span())).map(|(key, _)| key.clone());
    key.is_some_and(|key| table.remove(&key).is_some())
}
