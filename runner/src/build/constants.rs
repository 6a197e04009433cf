//! Stores the constants of optimised IR as whole vectors.
//!
//! LLVM keeps one lane of a constant and broadcasts it. Where no instruction can take a broadcast for its operand, that is an
//! instruction more for each constant and each call. A load of a whole vector folds into the arithmetic that uses it.

use regex::{Captures, Regex};
use std::collections::HashMap;
use std::sync::LazyLock;

/// Comparisons, selections and shifts keep their constants, from which LLVM chooses better instructions.
static ARITHMETIC: LazyLock<Regex> = LazyLock::new(|| {
    let vector = r"(<\d+ x (?:float|double|i32|i64)>)";
    let operator = "(?:fadd|fsub|fmul|add|sub|and|or)(?: nuw| nsw| disjoint)*";
    Regex::new(&format!(r"^  %\S+ = (?:{operator} {vector} |(?:tail )?call {vector} @llvm\.fma\.)")).unwrap()
});
/// LLVM 19 lists the lanes even of a splat.
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"splat \([^()]+\)|<[a-z][^<>]+>").unwrap());

/// No pass may run on the result but those of `llc`: it would fold the loads back.
pub fn as_whole_vectors(module: &str) -> String {
    let (mut text, mut globals, mut numbers, mut loads) = (String::new(), String::new(), HashMap::new(), 0);
    for line in module.lines() {
        let line = match ARITHMETIC.captures(line).and_then(|it| it.get(1).or(it.get(2))) {
            None => line.into(),
            Some(ty) => CONSTANT.replace_all(line, |constant: &Captures| {
                let (ty, next) = (ty.as_str(), numbers.len());
                let number = *numbers.entry(format!("{ty} {}", &constant[0])).or_insert_with_key(|typed| {
                    globals += &format!("@.whole.{next} = private constant {typed}\n");
                    next
                });
                let value = format!("%.whole.{loads}");
                loads += 1;
                text += &format!("  {value} = load {ty}, ptr @.whole.{number}\n");
                value
            }),
        };
        text.extend([&line, "\n"]);
    }
    text + &globals
}

#[cfg(test)]
mod tests {
    #[test]
    fn arithmetic_loads_its_constants_and_a_comparison_keeps_its_own() {
        let module = "  %a = fmul <4 x float> %x, splat (float 3.0)
  %b = tail call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> splat (float 5.0), <4 x float> splat (float 3.0))
  %c = fcmp olt <4 x float> %b, splat (float 3.0)
  %d = add nsw <2 x i64> %y, <i64 3, i64 3>
";
        let expected = "  %.whole.0 = load <4 x float>, ptr @.whole.0
  %a = fmul <4 x float> %x, %.whole.0
  %.whole.1 = load <4 x float>, ptr @.whole.1
  %.whole.2 = load <4 x float>, ptr @.whole.0
  %b = tail call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> %.whole.1, <4 x float> %.whole.2)
  %c = fcmp olt <4 x float> %b, splat (float 3.0)
  %.whole.3 = load <2 x i64>, ptr @.whole.2
  %d = add nsw <2 x i64> %y, %.whole.3
@.whole.0 = private constant <4 x float> splat (float 3.0)
@.whole.1 = private constant <4 x float> splat (float 5.0)
@.whole.2 = private constant <2 x i64> <i64 3, i64 3>
";
        assert_eq!(super::as_whole_vectors(module), expected);
    }
}
