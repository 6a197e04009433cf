//! Has LLVM keep subnormals in some functions of a library, even where clang links it into a program that flushes them.
//!
//! A function takes the program's mode unless it states its own, and LLVM inlines only where the two agree.

use crate::compile::{Recipe, words};
use anyhow::Result;
use lanesmith::emit::File;
use lanesmith::types::Scalar;
use regex::Regex;
use std::{fs, path::Path};

/// The tool of the step that [`add_by_type`] runs. Its arguments are LLVM's names of types.
pub(crate) const BY_TYPE: &str = "keep-subnormals";
const ATTRIBUTES: &str = "attributes.csv";

fn row(symbol: &str) -> String {
    format!("{symbol},denormal-fp-math-f32=ieee\n")
}

impl Recipe {
    /// For these symbols of the optimised bitcode, and for each function left in it that takes or gives one of the types.
    pub(crate) fn keeping_subnormals(mut self, symbols: &[String], types: &[Scalar]) -> Self {
        if symbols.is_empty() && types.is_empty() {
            return self;
        }
        self.sources.push(File { path: ATTRIBUTES.into(), text: symbols.iter().map(|it| row(it)).collect() });
        if !types.is_empty() {
            let by_type = [BY_TYPE.into()].into_iter().chain(types.iter().map(|ty| ty.llvm())).collect();
            self.steps.extend([words("opt -S library.bc -o library.ll"), by_type]);
        }
        let force = format!("opt -passes=forceattrs -forceattrs-csv-path={ATTRIBUTES} library.bc -o library.bc");
        self.then([words(&force)], "library.bc")
    }
}

pub(crate) fn add_by_type(folder: &Path, types: &[String]) -> Result<()> {
    let (module, path) = (fs::read_to_string(folder.join("library.ll"))?, folder.join(ATTRIBUTES));
    let mut rows = fs::read_to_string(&path)?;
    rows.extend(functions_of(&module, types)?.into_iter().map(row));
    Ok(fs::write(path, rows)?)
}

fn functions_of<'m>(module: &'m str, types: &[String]) -> Result<Vec<&'m str>> {
    let definition = Regex::new(r#"^define (.*?)@"?([^"(]+)"?(\(.*)"#)?;
    // A parameter's name follows a `%`.
    let has_type = |text: &str| text.split([' ', ',', '(', ')', '>']).any(|word| types.iter().any(|ty| ty == word));
    let parts = module.lines().filter_map(|line| Some(definition.captures(line)?.extract().1));
    Ok(parts.filter(|[result, _, params]| has_type(result) || has_type(params)).map(|[_, name, _]| name).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_type_counts_as_a_result_or_a_parameter_and_not_as_a_name() {
        let module = "define internal fastcc <8 x half> @gives(float %x) #0 {
define i32 @takes(half noundef %x) #0 {
define float @half(ptr %half) #0 {
declare half @llvm.fabs.f16(half)
";
        assert_eq!(super::functions_of(module, &["half".into()]).unwrap(), ["gives", "takes"]);
    }
}
