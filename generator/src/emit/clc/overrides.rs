//! Lets libraries share one tree: a base library has all its functions, and each other has those that differ.
//!
//! An override file defines a macro for each function that it does not take from the base, and includes the base's file.
//! So the preprocessor reads the very functions that the library would have if it stood alone.

use super::unit::{Item, Units, is_comment};
use crate::ir::Library;

/// Where a library finds its base.
pub struct Base {
    /// From the library's folder to the base's, and back.
    pub base: String,
    pub own: String,
    /// The base's files that it takes whole.
    pub inherited: Vec<String>,
}

/// Takes out of each library what the base has. That is the library for no processor in particular, or else the first,
/// which serves only the other variants of its target.
pub fn share(libraries: &[Library], paths: &[String], units: &mut [Units]) -> Vec<Option<Base>> {
    let is_generic = |library: &Library| library.variant.table.cpu.is_none() && super::target_header(library).is_none();
    let first = libraries.iter().position(is_generic).unwrap_or(0);
    let sibling = |at: usize| format!("../{}/", paths[at].rsplit('/').next().unwrap_or_default());
    let base_of = |(at, library): (usize, &Library)| {
        let serves =
            is_generic(&libraries[first]) || std::ptr::eq(libraries[first].variant.target, library.variant.target);
        let [base, own] = units.get_disjoint_mut([first, at]).ok().filter(|_| serves)?;
        let inherited = Vec::from_iter(subtract(base, own).iter().map(|path| sibling(first) + path));
        Some(Base { base: sibling(first), own: sibling(at), inherited })
    };
    libraries.iter().enumerate().map(base_of).collect()
}

/// Gives the paths of the files that are the same in both.
fn subtract(base: &mut Units, own: &mut Units) -> Vec<String> {
    let is_among = |item: &Item, others: &[Item]| {
        others.iter().any(|it| it.definition == item.definition && it.table == item.table)
    };
    let mut inherited = Vec::new();
    own.retain(|stem, file| {
        let base = base.get_mut(*stem).filter(|base| base.items.iter().any(|item| is_among(item, &file.items)));
        let Some(base) = base else { return true };
        let mut switches = Vec::new();
        for item in base.items.iter_mut().filter(|item| !is_among(item, &file.items)) {
            item.is_overridden = true;
            switches.push(item.switch.clone());
        }
        file.items.retain(|item| !is_among(item, &base.items));
        for item in &mut file.items {
            let comments =
                |it: &Item| Vec::from_iter(it.definition.lines.iter().filter(|line| is_comment(line)).cloned());
            item.is_explained = base.items.iter().any(|it| it.switch == item.switch && comments(it) == comments(item));
        }
        let is_same = switches.is_empty() && file.items.is_empty();
        inherited.extend(is_same.then(|| file.path()));
        file.overridden = Some(switches);
        !is_same
    });
    inherited
}
