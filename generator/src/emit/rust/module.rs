//! A tree of Rust modules, and the two ways to lay it out.

use super::cfg::Cfg;
use super::reflow::{MARGIN, Reflow};
use crate::emit::{File, comment};
use indexmap::IndexMap;
use proc_macro2::TokenStream;

/// Tokens cannot hold a comment, so this statement, with the text as a doc comment, stands in until they are text.
const PLACEHOLDER: &str = "let _ = lanesmith_comment;";
/// A closure gets its attribute last too, because with one it would be indented thrice.
const FRAME: (&str, &str) = ("= in_own_frame(|| {", "= in_own_frame(#[inline(always)] || {");
const INDENT: &str = "    ";

pub fn plain_comment(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote::quote!(#[doc = #text] let _ = lanesmith_comment;)
}

pub struct Module {
    name: String,
    /// What it was generated from.
    origin: String,
    attributes: Vec<String>,
    public: bool,
    pub text: String,
    pub children: Vec<Module>,
}

pub fn format(item: TokenStream) -> String {
    lines(item, MARGIN).join("\n") + "\n"
}

/// A function for `invocations`, which indents it. One that fits stands on one line.
pub fn format_row(function: TokenStream) -> String {
    let margin = MARGIN - INDENT.len();
    match &lines(function, margin)[..] {
        [head, body, end]
            if let row = format!("{head} {} {end}", body.trim_start())
                && row.len() <= margin =>
        {
            row
        }
        lines => lines.join("\n"),
    }
}

fn lines(item: TokenStream, margin: usize) -> Vec<String> {
    let text = prettyplease::unparse(&syn::parse2(item).expect("the emitter writes valid Rust"));
    let mut reflow = Reflow { lines: Vec::new(), margin };
    for line in text.lines() {
        match reflow.lines.last_mut() {
            Some(doc) if line.trim() == PLACEHOLDER => *doc = doc.replacen("///", "//", 1),
            _ => reflow.push(line.into()),
        }
    }
    reflow.lines.into_iter().map(|line| line.replace(FRAME.0, FRAME.1)).collect()
}

/// Uses of a macro that takes a heading and then lines: one for each cfg and heading.
pub fn invocations<'a>(name: &str, lines: impl Iterator<Item = (&'a Cfg, String, String)>) -> String {
    let mut groups: IndexMap<_, String> = IndexMap::new();
    for (cfg, heading, line) in lines {
        *groups.entry((cfg, heading)).or_default() +=
            &line.lines().map(|line| format!("{INDENT}{line}\n")).collect::<String>();
    }
    let invocation = |((cfg, heading), lines): ((&Cfg, String), String)| {
        let heading = if heading.is_empty() { heading } else { format!("{INDENT}{heading}\n") };
        format!("\n{}{name}! {{\n{heading}{lines}}}\n", cfg.attribute())
    };
    groups.into_iter().map(invocation).collect()
}

impl Module {
    pub fn new(name: &str, origin: &str, text: String) -> Self {
        Self {
            name: name.into(),
            origin: origin.into(),
            attributes: Vec::new(),
            public: false,
            text,
            children: Vec::new(),
        }
    }

    pub fn public(mut self, doc: &str) -> Self {
        self.attributes.insert(0, format!("/// {}", comment(doc)));
        Self { public: true, ..self }
    }

    pub fn attribute(mut self, attribute: impl AsRef<str>) -> Self {
        self.attributes.extend(attribute.as_ref().lines().map(String::from));
        self
    }

    fn declaration(&self) -> String {
        let attributes: String = self.attributes.iter().map(|attribute| format!("{attribute}\n")).collect();
        format!("{attributes}{}mod {}", if self.public { "pub " } else { "" }, self.name)
    }

    pub fn inline(&self) -> String {
        self.children.iter().fold(self.text.clone(), |text, child| {
            format!("{text}\n{} {{\n{}}}\n", child.declaration(), child.inline())
        })
    }

    /// `header` gives the first lines of a file, by its origin.
    pub fn files(
        &self,
        path: &str,
        folder: &str,
        preface: &str,
        header: &dyn Fn(&str) -> String,
        files: &mut Vec<File>,
    ) {
        let mut text = header(&self.origin) + preface;
        for child in &self.children {
            text += &format!("{};\n", child.declaration());
            let inner = format!("{folder}/{}", child.name);
            child.files(
                &format!("{inner}{}.rs", if child.children.is_empty() { "" } else { "/mod" }),
                &inner,
                "",
                header,
                files,
            );
        }
        files.push(File {
            path: path.into(),
            text: format!("{text}{}{}", if self.children.is_empty() { "" } else { "\n" }, self.text),
        });
    }
}

#[cfg(test)]
mod tests {
    use quote::{format_ident, quote};

    /// Without the attribute, the closure would not get its caller's target features.
    #[test]
    fn a_frame_is_inlined_wherever_its_line_breaks() {
        for length in 1..120 {
            let name = format_ident!("{}", "x".repeat(length));
            let text = super::format(quote!(fn f() { let (#name, y) = in_own_frame(|| { g(); h() }); }));
            assert!(text.contains(super::FRAME.1), "{text}");
        }
    }
}
