//! Has LLVM keep subnormals in some functions of a library, even where clang links it into a program that flushes them.
//!
//! A function takes the program's mode unless it states its own, and LLVM inlines only where the two agree.

use super::{Format, Recipe, Step};
use anyhow::Result;
use lanesmith::types::Scalar;
use regex::Regex;

impl Recipe {
    /// For these symbols of the optimised bitcode, and for each function left in it that takes or gives one of the types.
    pub(super) fn keeping_subnormals(self, symbols: Vec<String>, types: Vec<Scalar>) -> Self {
        if symbols.is_empty() && types.is_empty() {
            return self;
        }
        self.then(Step::Convert(Format::Ir)).then(Step::KeepSubnormals { symbols, types })
    }
}

/// The table that LLVM's `forceattrs` pass reads.
pub(super) fn attributes(module: &str, symbols: &[String], types: &[Scalar]) -> Result<String> {
    let by_type = functions_of(module, &Vec::from_iter(types.iter().map(|ty| ty.llvm())))?;
    let functions = symbols.iter().map(String::as_str).chain(by_type);
    Ok(functions.map(|symbol| format!("{symbol},denormal-fp-math-f32=ieee\n")).collect())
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
