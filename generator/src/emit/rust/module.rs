//! A tree of Rust modules, and the two ways to lay it out.

use crate::emit::{File, GENERATED, comment};
use proc_macro2::TokenStream;

/// Tokens cannot hold a comment, so this statement, with the text as a doc comment, stands in until they are text.
const PLACEHOLDER: &str = "let _ = lanesmith_comment;";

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
    text: String,
    pub children: Vec<Module>,
}

/// Formats items, with a blank line between them.
pub fn format(items: impl IntoIterator<Item = TokenStream>) -> String {
    let format = |item: TokenStream| prettyplease::unparse(&syn::parse2(item).expect("the emitter writes valid Rust"));
    let restore_comments = |text: String| {
        let mut lines: Vec<String> = Vec::new();
        for line in text.lines() {
            match lines.last_mut() {
                Some(doc) if line.trim() == PLACEHOLDER => *doc = doc.replacen("///", "//", 1),
                _ => lines.push(line.into()),
            }
        }
        lines.join("\n") + "\n"
    };
    items.into_iter().map(format).map(restore_comments).collect::<Vec<_>>().join("\n")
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

    pub fn attribute(mut self, attribute: impl Into<String>) -> Self {
        self.attributes.push(attribute.into());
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

    pub fn files(&self, path: &str, folder: &str, preface: &str, files: &mut Vec<File>) {
        let mut text = format!(
            "// {}\n\n{preface}",
            comment(&format!("{GENERATED} from {}. Edit the spec, not this file.", self.origin))
        );
        for child in &self.children {
            text += &format!("{};\n", child.declaration());
            let inner = format!("{folder}/{}", child.name);
            child.files(
                &format!("{inner}{}.rs", if child.children.is_empty() { "" } else { "/mod" }),
                &inner,
                "",
                files,
            );
        }
        files.push(File {
            path: path.into(),
            text: format!("{text}{}{}", if self.children.is_empty() { "" } else { "\n" }, self.text),
        });
    }
}
