//! The tera templates that lay out OpenCL C, C and LLVM IR: the embedded ones, and a user's in their place.

use crate::base::{Error, Errors, Folder, Result};
use std::path::Path;
use std::sync::OnceLock;
use tera::Tera;

/// Each is named for its file, without `.tera`.
const EMBEDDED: [(&str, &str); 11] = [
    ("CMakeLists.txt", include_str!("../../templates/CMakeLists.txt.tera")),
    ("clc.h", include_str!("../../templates/clc.h.tera")),
    ("declarations.h", include_str!("../../templates/declarations.h.tera")),
    ("dispatch.c", include_str!("../../templates/dispatch.c.tera")),
    ("gentype.inc", include_str!("../../templates/gentype.inc.tera")),
    ("header.h", include_str!("../../templates/header.h.tera")),
    ("library.cl", include_str!("../../templates/library.cl.tera")),
    ("rounding.h", include_str!("../../templates/rounding.h.tera")),
    ("unit.cl", include_str!("../../templates/unit.cl.tera")),
    ("unit.ll", include_str!("../../templates/unit.ll.tera")),
    ("vector.h", include_str!("../../templates/vector.h.tera")),
];

#[derive(Debug, Default)]
pub(crate) struct Templates {
    tera: OnceLock<Tera>,
    /// The names and texts of the user's.
    pub own: String,
}

/// The standard templates are there twice, so that a user's can include `standard/NAME`.
fn embedded() -> Tera {
    let mut tera = Tera::new();
    let twice = EMBEDDED.iter().flat_map(|&(name, text)| [(name.to_owned(), text), (format!("standard/{name}"), text)]);
    tera.add_raw_templates(twice).expect("the embedded templates parse");
    tera
}

impl Templates {
    pub fn load(path: &Path) -> Result<Self> {
        let (folder, mut tera, mut errors) = (Folder::on_disk(path), embedded(), Errors::default());
        let known = EMBEDDED.map(|(name, _)| format!("{name}.tera"));
        let mut files = folder.list("")?;
        files.retain(|file| file.ends_with(".tera"));
        if files.is_empty() {
            let error = Error::new(format!("no .tera file in {}", path.display()));
            return Err(error.help(format!("the templates are {}", known.join(", "))));
        }
        let mut own = String::new();
        for file in files {
            let Some(source) = errors.keep(folder.read(&file, None)) else { continue };
            own += &format!("{file}\n{}", source.text);
            if !known.contains(&file) {
                let error = Error::new(format!("{} replaces no template", source.path));
                errors.push(error.help(format!("the templates are {}", known.join(", "))).suggest(&file, &known));
            } else if let Err(cause) = tera.add_raw_template(file.trim_end_matches(".tera"), &source.text) {
                errors.push(Error::new(format!("{} is not a valid template", source.path)).note(|| cause.to_string()));
            }
        }
        errors.finish(Self { tera: tera.into(), own })
    }

    pub fn render(&self, name: &str, context: &impl serde::Serialize) -> Result<String> {
        let tera = self.tera.get_or_init(embedded);
        let text = tera::Context::from_serialize(context).and_then(|context| tera.render(name, &context));
        text.map_err(|cause| Error::new(format!("the template {name}.tera failed")).note(|| cause.to_string()))
    }
}
