//! A choice among names, such as which operation an atomic does.

use crate::base::names::is_identifier;
use std::fmt;

const LONGEST: usize = 24;

/// An identifier that is short enough to copy. Code writes it as `word::add`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word([u8; LONGEST]);

impl Word {
    pub(crate) fn new(text: &str, at: &crate::Span) -> crate::Result<Self> {
        if !is_identifier(text) || text.len() > LONGEST {
            return Err(at.error(format!("a word is an identifier of {LONGEST} characters at most")));
        }
        let mut bytes = [0; LONGEST];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Ok(Self(bytes))
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
