//! From text to tokens that are safe to hand to syn, and from their positions back to the file.

use crate::base::{Error, Result, Source, Span, limits};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::sync::Arc;

/// Code to parse: a whole file, or a string inside a TOML file.
pub struct Text {
    code: String,
    span: Span,
    /// Where the code starts in the file. Unknown when TOML escapes have shifted it.
    offset: Option<usize>,
}

impl Text {
    pub fn file(source: &Arc<Source>) -> Self {
        Self { code: source.text.clone(), span: Span::new(source, 0..0), offset: Some(0) }
    }

    pub fn string(source: &Arc<Source>, string: &crate::base::Spanned<String>) -> Self {
        let span = Span::new(source, string.span());
        let offset = span.text().find(string.get_ref().as_str()).map(|at| span.range.start + at);
        Self { code: string.get_ref().clone(), span, offset }
    }

    pub(super) fn span(&self, tokens: proc_macro2::Span) -> Span {
        let range = tokens.byte_range();
        match self.offset {
            Some(offset) if !range.is_empty() => Span::new(&self.span.source, offset + range.start..offset + range.end),
            _ => self.span.clone(),
        }
    }

    pub(super) fn whole(&self) -> Span {
        self.span.clone()
    }

    pub(super) fn error(&self, error: syn::Error) -> Error {
        self.span(error.span()).error(error.to_string())
    }

    /// `items` says that each top-level `{…}` ends a body of its own.
    pub(super) fn tokens(&self, items: bool) -> Result<TokenStream> {
        // A thread keeps the text of all that it has parsed, until it is told that the tokens are of no more use.
        proc_macro2::extra::invalidate_current_thread_spans();
        let tokens: TokenStream = self.code.parse().map_err(|error: proc_macro2::LexError| {
            let at = error.span().byte_range().start;
            let width = self.code.get(at..).and_then(|rest| rest.chars().next()).map_or(0, char::len_utf8);
            let span = match self.offset {
                Some(offset) => Span::new(&self.span.source, offset + at..offset + at + width),
                None => self.whole(),
            };
            span.error("unbalanced bracket, unclosed quote or stray character")
        })?;
        let mut count = 0;
        let mut open = vec![tokens.clone().into_iter()];
        while let Some(level) = open.last_mut() {
            let Some(token) = level.next() else {
                open.pop();
                continue;
            };
            let span = || self.span(token.span());
            count += 1;
            if count > limits::TOKENS_PER_BODY {
                return Err(span().error(format!("a body may have {} tokens at most", limits::TOKENS_PER_BODY)));
            }
            match &token {
                TokenTree::Group(_) if open.len() > limits::NESTING => return Err(too_deep(&span())),
                TokenTree::Group(group) => {
                    if items && open.len() == 1 && group.delimiter() == Delimiter::Brace {
                        count = 0;
                    }
                    open.push(group.stream().into_iter());
                }
                TokenTree::Literal(literal) if self.starts_hex_float(literal) => {
                    return Err(span().error("Rust syntax has no hexadecimal floats").help("quote it: \"0x1.8p23\""));
                }
                _ => {}
            }
        }
        Ok(tokens)
    }

    /// `0x1p-23` would parse as a subtraction and `0x1.fp3` as a field.
    fn starts_hex_float(&self, literal: &proc_macro2::Literal) -> bool {
        let text = literal.to_string();
        let rest = self.code.get(literal.span().byte_range().end..).unwrap_or_default();
        text.starts_with("0x") && (text.contains(['p', 'P']) || rest.starts_with('.') && !rest.starts_with(".."))
    }
}

pub(super) fn too_deep(span: &Span) -> Error {
    span.error(format!("an expression may nest {} levels at most", limits::NESTING)).help("name its parts with `let`")
}
