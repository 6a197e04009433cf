//! Gives a table the keys of the one that it `extends`: a variant those of another, and an entry those of a preset.

use crate::base::{Result, Source, Span};
use std::sync::Arc;
use toml::de::{DeTable, DeValue};

/// Each variant needs a Rust module of its own.
const NOT_INHERITED: &str = "rust";
const ADDED_UP: &str = "capabilities";

/// The variants of the `earlier` files, which have been read before, count as above those of this one.
pub fn in_target<'t>(file: &mut DeTable<'t>, source: &Arc<Source>, earlier: &'t [Arc<Source>]) -> Result<()> {
    let mut bases = Vec::new();
    let mut fill =
        |file: &mut DeTable<'t>, source| fill_in(file, &["variant"], "variant above this one", source, &mut bases);
    for source in earlier {
        fill(DeTable::parse(&source.text).expect("it has been read").get_mut(), source)?;
    }
    fill(file, source)
}

pub fn in_spec(file: &mut DeTable, source: &Arc<Source>) -> Result<()> {
    fill_in(file, &["preset", "primitive", "builtin"], "preset of this file", source, &mut Vec::new())
}

/// The tables of the first group are those that can be extended.
fn fill_in<'t>(
    file: &mut DeTable<'t>,
    groups: &[&str],
    what: &str,
    source: &Arc<Source>,
    bases: &mut Vec<(String, DeTable<'t>)>,
) -> Result<()> {
    for &group in groups {
        let Some(DeValue::Table(tables)) = file.get_mut(group).map(|it| it.get_mut()) else { continue };
        for (name, table) in tables.iter_mut() {
            let DeValue::Table(own) = table.get_mut() else { continue };
            if let Some((base, at)) = own.get("extends").and_then(|it| Some((it.get_ref().as_str()?, it.span()))) {
                let unknown = || Span::new(source, at).error(format!("no {what} is named `{base}`"));
                let found = bases.iter().rfind(|it| it.0 == base);
                inherit(own, &found.ok_or_else(|| unknown().suggest(base, bases.iter().map(|it| &it.0)))?.1);
            }
            bases.extend((group == groups[0]).then(|| (name.get_ref().to_string(), own.clone())));
        }
    }
    Ok(())
}

fn inherit<'t>(own: &mut DeTable<'t>, base: &DeTable<'t>) {
    for (key, inherited) in base.iter().filter(|(key, _)| key.get_ref() != NOT_INHERITED) {
        match (own.get_mut(key).map(|it| it.get_mut()), inherited.get_ref()) {
            (Some(DeValue::Array(list)), DeValue::Array(more)) if key.get_ref() == ADDED_UP => {
                more.iter().for_each(|it| list.push(it.clone()))
            }
            (Some(_), _) => {}
            (None, _) => drop(own.insert(key.clone(), inherited.clone())),
        }
    }
}
