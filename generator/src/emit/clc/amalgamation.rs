//! Joins the files of the OpenCL C library into one that includes nothing.

use crate::base::{Error, Result};
use crate::emit::{File, clc};
use crate::ir::Library;
use std::collections::{HashMap, HashSet};

/// Begins the part of a file that is read once. Its `#else` is read for each width.
const ONCE: &str = "#ifndef CLC_WIDTH";
/// The library, a unit, gentype.inc and the unit again. Anything much deeper is a template that includes itself.
const DEPTH: usize = 16;

/// The text that the preprocessor would read for [`clc::MAIN_FILE`].
pub fn amalgamation(library: &Library) -> Result<String> {
    let files = clc::files(library)?;
    let files = files.iter().map(|File { path, text }| (path.as_str(), text.as_str())).collect();
    let mut joiner = Joiner { files, text: String::new(), body: "", stamps: 0, headers: HashSet::new() };
    joiner.include(clc::MAIN_FILE, false, 0)?;
    Ok(joiner.text)
}

struct Joiner<'a> {
    files: HashMap<&'a str, &'a str>,
    text: String,
    /// The value of `CLC_BODY`, and how many widths of it are written.
    body: &'a str,
    stamps: usize,
    /// Those that are written already.
    headers: HashSet<String>,
}

impl<'a> Joiner<'a> {
    fn include(&mut self, path: &str, stamping: bool, depth: usize) -> Result<()> {
        let unknown = || Error::new(format!("a template includes `{path}`, which cannot go into a single file"));
        let text = *self.files.get(path).filter(|_| depth < DEPTH).ok_or_else(unknown)?;
        if path.ends_with(".h") && !self.headers.insert(path.into()) {
            return Ok(());
        }
        let quoted = |line: &'a str, start: &str| line.strip_prefix(start)?.trim().strip_prefix('"')?.strip_suffix('"');
        // The conditionals that are open. `true` for the one that is decided here.
        let (mut open, mut skipping) = (Vec::new(), false);
        // The comments on a body stand once, at its first width.
        let is_repeat = stamping && self.stamps > 1;
        for line in text.lines().skip_while(|line| depth > 0 && line.starts_with("//")) {
            let directive = line.trim_start();
            if directive.starts_with("#if") {
                open.push(directive == ONCE);
            }
            let is_decided = open.last() == Some(&true);
            if directive.starts_with("#endif") {
                open.pop();
            }
            match directive {
                ONCE => skipping = stamping,
                _ if is_decided && directive.starts_with("#else") => skipping = !stamping,
                _ if is_decided && directive.starts_with("#endif") => skipping = false,
                _ if skipping || is_repeat && directive.starts_with("//") => {}
                "#include CLC_BODY" => {
                    self.stamps += 1;
                    self.include(self.body, true, depth + 1)?;
                }
                _ if let Some(body) = quoted(directive, "#define CLC_BODY") => (self.body, self.stamps) = (body, 0),
                _ if let Some(path) = quoted(directive, "#include") => {
                    self.include(path.trim_start_matches("../"), stamping, depth + 1)?
                }
                "" if self.text.ends_with("\n\n") => {}
                _ => self.text.extend([line, "\n"]),
            }
        }
        Ok(())
    }
}
