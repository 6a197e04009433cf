//! An interned name, such as the choice of which operation an atomic does.

use internment::Intern;
use std::fmt;

/// Code writes one as `word::add`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word(Intern<String>);

impl Word {
    pub fn new(text: &str) -> Self {
        Self(Intern::from_ref(text))
    }

    pub fn as_str(self) -> &'static str {
        self.0.as_ref()
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
