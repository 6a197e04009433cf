//! The file that an entry's `source` names, which `lanesmith derive` may be yet to write.

use super::load::agree;
use super::{Catalog, Entry, Helper, InstanceId};
use crate::base::{Error, Result, Scalar, Source, Span};
use crate::model::{Const, Param};
use crate::syntax::{self, Expr, ExprKind, Function};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// As the entry spells it.
    pub name: String,
    pub span: Span,
    /// `None` for an embedded one.
    pub path: Option<PathBuf>,
    /// It has the body, and not only helpers.
    pub has_body: bool,
    /// Why it was not read. Only what needs the body fails.
    pub(super) unread: Option<Error>,
}

impl SourceFile {
    pub fn is_read(&self) -> bool {
        self.unread.is_none()
    }

    /// Takes the function that has the entry's key for a name.
    pub(super) fn take_body(&self, entry: &Entry, functions: &mut Vec<Function>) -> Result<Expr> {
        let key = &entry.key.text;
        let Some(at) = functions.iter().position(|it| it.name.text == *key) else {
            let error = self.span.error(format!("{} has no function `{key}`", self.name));
            return Err(error.suggest(key, functions.iter().map(|it| &it.name.text)));
        };
        let function = functions.remove(at);
        entry.instances.iter().try_for_each(|instance| agree(entry, instance, &function))?;
        Ok(function.body)
    }
}

impl Catalog {
    /// Takes a text in place of the file that has an entry's body.
    pub fn replace_source(&mut self, entry: usize, text: &str) -> Result<()> {
        let own = &self.entries[entry];
        let (file, unit) = (own.source.clone().expect("the entry has a `source`"), own.unit.clone());
        let mut functions = syntax::parse_functions(&syntax::Text::file(&Source::new(&file.name, text)))?;
        self.entries[entry].body = Some(file.take_body(own, &mut functions)?);
        self.entries[entry].source = Some(SourceFile { unread: None, ..file });
        self.helper_names.values_mut().for_each(|ids| ids.retain(|id| self.helpers[id.0].unit != unit));
        functions.into_iter().for_each(|function| self.add_helper(Helper { function, unit: unit.clone() }));
        Ok(())
    }

    /// For an entry whose arguments and result have one type: its instance for this type. If it has none, it becomes
    /// an entry of that type alone.
    pub fn instance_for(&mut self, entry: usize, ty: Scalar) -> InstanceId {
        let Entry { instances, signature, .. } = &mut self.entries[entry];
        let known = instances.iter().position(|it| it.results == [ty.into()]);
        if known.is_none() {
            let types = signature.params.iter_mut().map(|it| &mut it.ty).chain([&mut signature.result]);
            types.for_each(|it| it.kind = ExprKind::Path(vec![ty.to_string()]));
            for it in instances {
                it.bindings = it.bindings.with(Param::T, Const::Type(ty));
                it.params.iter_mut().chain(&mut it.results).for_each(|it| *it = ty.into());
            }
        }
        InstanceId { entry, instance: known.unwrap_or(0) }
    }
}
