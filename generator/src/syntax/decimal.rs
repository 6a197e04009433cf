//! Decimal literals that no double holds. A body takes the nearest double, and a formula the decimal itself.

use super::ExprKind;
use std::fmt;

/// Follows such a decimal in the key of a lock file, where `0.1` alone is the double.
const MARK: char = 'd';
/// A double has 767 significant decimal digits at most.
const DIGITS_OF_A_DOUBLE: usize = 767;
/// Past this, the exact number would cost more memory than any formula can have use for.
const GREATEST_EXPONENT: u32 = 9999;

/// `digits` · 10^`exponent`.
#[derive(Clone, Debug)]
pub struct Decimal {
    /// Neither the first nor the last is a zero.
    pub digits: String,
    pub exponent: i32,
    pub nearest: f64,
}

/// The significant digits of a literal without a sign, and the power of ten of the last.
fn significant(text: &str) -> Option<(String, i32)> {
    let (significand, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let all = format!("{whole}{fraction}");
    let kept = all.trim_end_matches('0');
    let shift = i32::try_from(all.len() - kept.len()).ok()? - i32::try_from(fraction.len()).ok()?;
    Some((kept.trim_start_matches('0').into(), exponent.parse::<i32>().ok()?.checked_add(shift)?))
}

impl Decimal {
    pub(super) fn literal(text: &str) -> Option<ExprKind> {
        let (nearest, (digits, exponent)) = (text.parse::<f64>().ok()?, significant(text)?);
        let of_double = significant(&format!("{nearest:.DIGITS_OF_A_DOUBLE$e}"));
        if digits.is_empty() || of_double.is_some_and(|it| (&it.0, it.1) == (&digits, exponent)) {
            return Some(ExprKind::Float(nearest));
        }
        (exponent.unsigned_abs() <= GREATEST_EXPONENT).then_some(ExprKind::Decimal(Self { digits, exponent, nearest }))
    }

    /// A printed formula with the nearest double in place of each decimal.
    pub(crate) fn rounded_in(formula: &str) -> String {
        let piece = |piece: &str| {
            let Some(before) = piece.strip_suffix(MARK) else { return piece.to_owned() };
            let in_number = |(at, c): &(usize, char)| {
                c.is_ascii_digit()
                    || *c == '.' && !before[..*at].ends_with('.') && !before[at + 1..].starts_with('.')
                    || *c == 'e'
                    || *c == '-' && before[..*at].ends_with('e')
            };
            let start = before.char_indices().rev().take_while(in_number).last().map_or(before.len(), |it| it.0);
            let is_in_a_name = before[..start].ends_with(|c: char| c.is_alphabetic() || c == '_');
            match before[start..].parse::<f64>() {
                Ok(nearest) if !is_in_a_name => format!("{}{nearest:?}", &before[..start]),
                _ => piece.into(),
            }
        };
        formula.split_inclusive(MARK).map(piece).collect()
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let short = format!("{:?}", self.nearest);
        if significant(&short).is_some_and(|it| (&it.0, it.1) == (&self.digits, self.exponent)) {
            write!(f, "{short}{MARK}")
        } else {
            write!(f, "{}e{}{MARK}", self.digits, self.exponent)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(literal: &str) -> String {
        match Decimal::literal(literal) {
            Some(ExprKind::Decimal(decimal)) => decimal.to_string(),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn only_a_decimal_that_no_double_holds_is_marked() {
        assert_eq!(["0.10", "1e-7", "1e23", "1e400"].map(printed), ["0.1d", "1e-7d", "1e23d", "1e400d"]);
        assert_eq!(printed("0.10000000000000000001"), "10000000000000000001e-20d");
        assert_eq!(["0.0", "2.50", "1e22"].map(printed), ["Some(Float(0.0))", "Some(Float(2.5))", "Some(Float(1e22))"]);
        assert_eq!(printed("1e-99999"), "None");
    }

    #[test]
    fn a_key_can_be_told_with_doubles() {
        let key = "round(x1d - 1e-7d), x1d in -0.1d..0.35d, degree = 2, weight = 10000000000000000001e-20d";
        assert_eq!(Decimal::rounded_in(key), "round(x1d - 1e-7), x1d in -0.1..0.35, degree = 2, weight = 0.1");
    }
}
