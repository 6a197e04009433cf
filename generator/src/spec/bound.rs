//! How far a builtin's result may be from its reference.

use super::entry::{Instance, types_named};
use super::file::EntryTable;
use crate::constant::Bindings;
use crate::diagnostic::{Result, Source, Span};
use crate::syntax::{self, Expr, ExprKind};
use crate::types::{Scalar, Tier};
use std::sync::Arc;
use toml::{Spanned, Value};

/// The formulas of a key that is one value, or a table of values by `T`.
#[derive(Debug, Default)]
struct ByType(Vec<(Option<Scalar>, Expr)>);

#[derive(Debug)]
pub struct Bound {
    ulp: ByType,
    absolute: ByType,
    /// Also held to the bound of each tier.
    pub tiered: bool,
    /// Set for code that promises no tier: `ulp` alone holds.
    pub ignores_tiers: bool,
    /// A NaN that the reference passes on must keep its bits.
    pub keeps_nans: bool,
}

impl Bound {
    pub(super) fn new(table: &EntryTable, source: &Arc<Source>, instances: &[Instance]) -> Result<Self> {
        let bound = Self {
            ulp: ByType::new(&table.ulp, source)?,
            absolute: ByType::new(&table.absolute, source)?,
            tiered: table.tiered,
            ignores_tiers: false,
            keeps_nans: table.keeps_nans,
        };
        for Instance { bindings, .. } in instances {
            if let Some(formula) = bound.ulp.get(bindings) {
                evaluate(formula, bindings)?;
            }
        }
        Ok(bound)
    }

    /// That of code which has no reference, and calls the functions of each tier.
    pub(super) fn of_tiers() -> Self {
        Self {
            ulp: ByType::default(),
            absolute: ByType::default(),
            tiered: true,
            ignores_tiers: false,
            keeps_nans: false,
        }
    }

    /// The bound in ULP. 0 asks for the correctly rounded result, and ∞ is an open bound.
    pub fn ulp(&self, bindings: &Bindings, tier: Tier) -> f64 {
        let own = self.ulp.get(bindings).and_then(|formula| evaluate(formula, bindings).ok());
        match (self.tiered, self.ignores_tiers) {
            (true, false) => own.unwrap_or(f64::INFINITY).min(tier.ulp()),
            (true, true) => own.unwrap_or(f64::INFINITY),
            (false, _) => own.unwrap_or(0.0),
        }
    }

    /// A formula of the arguments: an error up to this size passes too.
    pub fn absolute(&self, bindings: &Bindings) -> Option<&Expr> {
        self.absolute.get(bindings)
    }
}

fn evaluate(formula: &Expr, bindings: &Bindings) -> Result<f64> {
    if formula.as_name() == Some("open") {
        return Ok(f64::INFINITY);
    }
    let ulp = bindings.evaluate(formula)?.as_float().filter(|&ulp| ulp >= 0.0);
    ulp.ok_or_else(|| formula.span.error("a bound is a number that is not negative, or \"open\""))
}

impl ByType {
    fn new(value: &Option<Spanned<Value>>, source: &Arc<Source>) -> Result<Self> {
        let Some(value) = value else { return Ok(Self::default()) };
        let span = Span::new(source, value.span());
        let formula = |part: &Value| match part {
            Value::Integer(number) => Ok(Expr { kind: ExprKind::Int((*number).into()), span: span.clone() }),
            Value::Float(number) => Ok(Expr { kind: ExprKind::Float(*number), span: span.clone() }),
            Value::String(text) => {
                syntax::parse_body(&syntax::Text::string(source, &Spanned::new(value.span(), text.clone())))
            }
            _ => Err(span.error("a bound is a number or a formula, or a table of them by type")),
        };
        let Value::Table(table) = value.get_ref() else { return Ok(Self(vec![(None, formula(value.get_ref())?)])) };
        let mut formulas = Vec::new();
        for (name, part) in table {
            for ty in types_named(name, &span)? {
                formulas.push((Some(ty), formula(part)?));
            }
        }
        Ok(Self(formulas))
    }

    fn get(&self, bindings: &Bindings) -> Option<&Expr> {
        self.0.iter().find(|(ty, _)| ty.is_none() || *ty == bindings.scalar("T")).map(|(_, formula)| formula)
    }
}
