//! Gives a variant the keys of the one that it `extends`.

use crate::base::diagnostic::{Result, Source, Span};
use std::sync::Arc;
use toml::de::{DeTable, DeValue};

/// Each variant needs a Rust module of its own.
const NOT_INHERITED: &str = "rust";

pub fn fill_in(target: &mut DeTable, source: &Arc<Source>) -> Result<()> {
    let Some(DeValue::Table(variants)) = target.get_mut("variant").map(|it| it.get_mut()) else { return Ok(()) };
    let mut above: Vec<(String, DeTable)> = Vec::new();
    for (name, variant) in variants.iter_mut() {
        let DeValue::Table(own) = variant.get_mut() else { continue };
        if let Some((base, at)) = own.get("extends").and_then(|it| Some((it.get_ref().as_str()?, it.span()))) {
            let error = Span::new(source, at).error(format!("no variant above this one is named `{base}`"));
            let found = above.iter().find(|it| it.0 == base);
            let (_, keys) = found.ok_or_else(|| error.suggest(base, above.iter().map(|it| &it.0)))?;
            for (key, inherited) in keys.iter().filter(|(key, _)| key.get_ref() != NOT_INHERITED) {
                match (own.get_mut(key).map(|it| it.get_mut()), inherited.get_ref()) {
                    (Some(DeValue::Array(list)), DeValue::Array(more)) if key.get_ref() == "capabilities" => {
                        more.iter().for_each(|it| list.push(it.clone()))
                    }
                    (Some(_), _) => {}
                    (None, _) => drop(own.insert(key.clone(), inherited.clone())),
                }
            }
        }
        above.push((name.get_ref().to_string(), own.clone()));
    }
    Ok(())
}
