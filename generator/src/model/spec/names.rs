//! Public names: patterns such as `convert_{D}{N}{SATURATION}{ROUNDING}`, filled in.

use super::Kind;
use crate::base::{Result, Rounding, Span, is_identifier, is_reserved};
use crate::model::{Bindings, Const};
use crate::syntax::Name;

/// A name, with a gap for the width if the name of a lane-wise builtin has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicName {
    pub before_width: String,
    pub after_width: Option<String>,
}

fn fill_in(pattern: &Name, bindings: &Bindings) -> String {
    bindings.0.iter().fold(pattern.text.clone(), |text, (name, value)| {
        let word = match value {
            Const::Type(ty) if ty.stored() == *ty => ty.opencl().into(),
            Const::Bool(true) => "_sat".into(),
            Const::Bool(false) | Const::Rounding(Rounding::Default) | Const::Int(1) => String::new(),
            Const::Rounding(mode) => format!("_{mode}"),
            other => other.to_string(),
        };
        text.replace(&format!("{{{name}}}"), &word)
    })
}

/// The symbol of a builtin that is not mangled.
pub(super) fn link_name(pattern: &Name, bindings: &Bindings) -> Result<String> {
    let name = fill_in(pattern, bindings);
    check_link_name(&name, &pattern.span).map(|()| name)
}

pub(super) fn check_link_name(name: &str, at: &Span) -> Result<()> {
    if name.starts_with("llvm.") {
        let error = at.error("a name that starts with `llvm.` is an intrinsic's, and cannot be defined");
        Err(error.help("choose another name, and have the callers use that"))
    } else if name.starts_with("__clc_") {
        Err(at.error("names that start with `__clc_` belong to the library's internal layer"))
    } else if is_identifier(name.trim_start_matches('_').replace('.', "_").as_str()) {
        Ok(())
    } else {
        Err(at.error("a link name has ASCII letters, digits, `_` and `.`, and no digit or `.` before its first letter"))
    }
}

impl PublicName {
    pub(super) fn new(pattern: &Name, bindings: &Bindings, kind: Kind) -> Result<Self> {
        let text = fill_in(pattern, bindings);
        let name = match text.split_once("{N}") {
            Some((before, after)) => Self { before_width: before.into(), after_width: Some(after.into()) },
            None => Self { before_width: text, after_width: None },
        };
        let plain = name.at(1);
        if !is_identifier(&plain) || !is_identifier(&name.before_width) {
            let error = pattern.span.error(format!("`{}` is not an identifier", plain.escape_debug()));
            return Err(error.help("a name has ASCII letters, digits, `_`, and the entry's parameters in braces"));
        }
        if kind == Kind::Builtin && is_reserved(&plain) {
            return Err(pattern.span.error(format!("`{plain}` is a reserved word in OpenCL C or Rust")));
        }
        Ok(name)
    }

    /// The name at a width. Width 1 leaves the gap empty.
    pub fn at(&self, width: u32) -> String {
        match &self.after_width {
            Some(after) if width > 1 => format!("{}{width}{after}", self.before_width),
            after => format!("{}{}", self.before_width, after.as_deref().unwrap_or_default()),
        }
    }
}
