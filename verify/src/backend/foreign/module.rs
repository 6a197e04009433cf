//! A module of LLVM IR as text, cut into its functions and variables.

use regex::Regex;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

pub struct Module {
    pub triple: String,
    /// What has no name of its own: the target, types, attributes and metadata.
    rest: String,
    items: HashMap<String, Item>,
}

pub struct Item {
    pub text: String,
    pub is_defined: bool,
    /// The functions and variables that it names.
    uses: BTreeSet<String>,
}

impl Item {
    pub fn is_public(&self) -> bool {
        let mut linkage = self.text.split(' ').take(3);
        self.is_defined && !linkage.any(|word| word == "internal" || word == "private")
    }
}

impl Module {
    /// `text` is as LLVM prints it.
    pub fn parse(text: &str) -> Self {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"@([-\w.$]+|"[^"]*")"#).expect("the pattern is valid"));
        let (mut module, mut lines) =
            (Self { triple: String::new(), rest: String::new(), items: HashMap::new() }, text.lines());
        while let Some(line) = lines.next() {
            let mut text = format!("{line}\n");
            if line.starts_with("define ") {
                lines.by_ref().take_while(|line| *line != "}").for_each(|line| text.extend([line, "\n"]));
                text += "}\n";
            } else if !line.starts_with("declare ") && !line.starts_with('@') {
                if let Some(triple) = line.strip_prefix("target triple = ") {
                    module.triple = triple.trim_matches('"').into();
                }
                module.rest.extend((!line.is_empty() && !line.starts_with(';')).then_some(text));
                continue;
            }
            let mut names = NAME.captures_iter(&text).map(|found| found[1].to_owned());
            let (name, uses) = (names.next().unwrap_or_default(), names.collect());
            let is_defined = !line.starts_with("declare ") && !line.contains(" = external ");
            module.items.insert(name, Item { text, is_defined, uses });
        }
        module
    }

    pub fn get(&self, name: &str) -> Option<&Item> {
        self.items.get(name)
    }

    /// These items and all that they need, by name.
    pub fn closure<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = (&'a str, &'a Item)> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(name) = pending.pop() {
            if let Some(item) = self.get(name).filter(|_| found.insert(name)) {
                pending.extend(item.uses.iter().map(String::as_str));
            }
        }
        found.into_iter().map(|name| (name, &self.items[name]))
    }

    /// A module of only that.
    pub fn extract<'a>(&'a self, roots: impl IntoIterator<Item = &'a str>) -> String {
        self.closure(roots).fold(self.rest.clone(), |text, (_, item)| text + &item.text)
    }
}
