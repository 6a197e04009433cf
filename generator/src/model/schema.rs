//! The JSON Schemas of the files that users write, which follow from the types that load them.

use super::config::Config;
use super::spec::SpecFile;
use super::target::{RowFile, TargetFile};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

#[derive(Clone, Copy, Debug, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum FileKind {
    Spec,
    Target,
    Rows,
    Config,
}

impl FileKind {
    /// It knows the formats of the projects that are loaded.
    pub fn schema(self) -> String {
        fn of<T: JsonSchema>() -> Schema {
            SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
        }
        let schema = match self {
            Self::Spec => of::<SpecFile>(),
            Self::Target => {
                // A file that only adds variants has none of the required keys, and any other has them all.
                let mut schema = of::<TargetFile>();
                let required = schema.remove("required").unwrap_or_default();
                let dependencies = ["doc", "default", "triple", "spaces"].map(|key| (key, required.clone()));
                schema.insert("dependencies".into(), dependencies.into_iter().collect());
                schema
            }
            Self::Rows => of::<RowFile>(),
            Self::Config => of::<Config>(),
        };
        format!("{:#}\n", schema.as_value())
    }
}
