//! The JSON Schemas of the files that users write.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Schema {
    /// A file of builtins
    Spec,
    /// A target's target.toml
    Target,
    /// Any other .toml file in a target's folder
    Rows,
    /// lanesmith.toml
    Config,
}

impl Schema {
    pub fn text(self) -> &'static str {
        match self {
            Self::Spec => include_str!("../schemas/spec.json"),
            Self::Target => include_str!("../schemas/target.json"),
            Self::Rows => include_str!("../schemas/rows.json"),
            Self::Config => include_str!("../schemas/config.json"),
        }
    }
}
