//! `1 / 3`, which is 0 beside an integer and a third beside a float.

use crate::base::{Result, Scalar, Span};

/// Arithmetic on untyped integers in which a division left a remainder, so that it has two values.
#[derive(Clone, Debug)]
pub struct Quotient {
    /// `None` if a divisor was truncated to zero.
    pub integer: Option<i128>,
    pub real: f64,
    pub division: Division,
}

#[derive(Clone, Debug)]
pub struct Division {
    pub dividend: Span,
    pub divisor: Span,
    pub whole: Span,
    /// It is in a spec, whose author may have meant either value.
    pub is_in_spec: bool,
}

impl Quotient {
    pub fn as_integer(&self) -> Result<i128> {
        self.integer.ok_or_else(|| self.division.whole.error("beside an integer this is truncated, and a divisor is 0"))
    }

    /// Its value beside a float, whose type may be known.
    pub fn as_real(&self, ty: Option<Scalar>) -> Result<f64> {
        let Division { dividend, divisor, whole, is_in_spec } = &self.division;
        if !is_in_spec {
            return Ok(self.real);
        }
        let (a, b) = (dividend.text(), divisor.text());
        let real = if a.parse::<i128>().is_ok() { format!("{a}.0 / {b}") } else { format!("1.0 * {a} / {b}") };
        let truncated = ty.map_or(format!("({a} - {a} % {b}) / {b}"), |ty| format!("({a} / {b}) as i64 as {ty}"));
        Err(whole
            .error("this division of integers leaves a remainder, and its result meets a float")
            .help(format!("write `{real}` for the real quotient, or `{truncated}` for the truncated one")))
    }
}
