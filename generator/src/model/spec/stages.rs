//! The bodies that approximate a correctly rounded builtin beyond a double.

use super::file::{EntryTable, Text};
use crate::base::{Result, Source, Span};
use crate::syntax::{self, Expr};
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Stages {
    /// Without it, each double takes the accurate stage.
    pub estimate: Option<Expr>,
    /// Without it, the reference is read as a body.
    pub accurate: Option<Expr>,
    /// Without it, each float is computed as a `fast` double.
    pub shortcut: Option<Expr>,
}

impl Stages {
    pub(super) fn new(table: &EntryTable, source: &Arc<Source>) -> Result<Self> {
        let code = |text: &Option<Text>| match text {
            Some(text) if !table.tiered || table.rounded.is_empty() => Err(Span::new(source, text.span()).error(
                "`estimate`, `accurate` and `shortcut` are for an entry that is `tiered` and has `rounded` types",
            )),
            _ => text.as_ref().map(|it| syntax::parse_body(&syntax::Text::string(source, it))).transpose(),
        };
        Ok(Self {
            estimate: code(&table.estimate)?,
            accurate: code(&table.accurate)?,
            shortcut: code(&table.shortcut)?,
        })
    }
}
