//! How far a builtin's result may be from its reference.

use super::entry::{Instance, types_named};
use super::file::{EntryTable, Lean};
use crate::base::{Result, Scalar, Source, Span, Spanned, Tier};
use crate::model::Bindings;
use crate::syntax::{self, Expr, ExprKind};
use std::sync::Arc;
use toml::Value;

/// The formulas of a key that is one value, or a table of values by `T`.
#[derive(Debug, Default)]
struct ByType(Vec<(Option<Scalar>, Expr)>);

#[derive(Debug, Default)]
pub struct Bound {
    ulp: ByType,
    absolute: ByType,
    /// Also held to the bound of each tier.
    pub tiered: bool,
    /// The values of `T` that are correctly rounded in the `rounded` tier.
    rounded: Vec<Scalar>,
    /// For a function that has too many results next to a tie for a table, most of them on this side.
    pub near_ties: Option<Lean>,
    /// It has no accuracy of its own, and calls the functions of whichever tier it is in.
    passes_tiers: bool,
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
            rounded: rounded_types(table, source, instances)?,
            near_ties: table.near_ties,
            passes_tiers: false,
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
        Self { tiered: true, passes_tiers: true, ..Self::default() }
    }

    /// Whether these types have code of their own in the `rounded` tier.
    pub fn is_rounded(&self, bindings: &Bindings) -> bool {
        bindings.ty().is_some_and(|ty| self.rounded.contains(&ty))
    }

    /// Whether any of its types can have other code in one of these tiers than in the other.
    pub fn differs(&self, one: Tier, other: Tier) -> bool {
        one != other && (self.tiered || !self.rounded.is_empty() && [one, other].contains(&Tier::Rounded))
    }

    /// The tier whose code these types have in a library of `tier`.
    pub fn tier(&self, bindings: &Bindings, tier: Tier) -> Tier {
        let has_it = if tier == Tier::Rounded { self.passes_tiers || self.is_rounded(bindings) } else { self.tiered };
        if has_it { tier } else { Tier::Precise }
    }

    /// The bound in ULP. 0 asks for the correctly rounded result, and ∞ is an open bound.
    pub fn ulp(&self, bindings: &Bindings, tier: Tier) -> f64 {
        let own = self.ulp.get(bindings).and_then(|formula| evaluate(formula, bindings).ok());
        let tier = self.tier(bindings, tier);
        match (self.tiered, self.ignores_tiers) {
            (true, false) if tier == Tier::Rounded => 0.0,
            (true, false) => own.unwrap_or(f64::INFINITY).min(tier.ulp()),
            (true, true) => own.unwrap_or(f64::INFINITY),
            (false, _) => own.unwrap_or(0.0),
        }
    }

    /// A formula of the arguments: an error up to this size passes too.
    pub(super) fn absolute_formulas(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.absolute.0.iter_mut().map(|(_, formula)| formula)
    }

    pub fn absolute(&self, bindings: &Bindings) -> Option<&Expr> {
        self.absolute.get(bindings)
    }
}

/// Only 32 bits of arguments can all be tried, to find the hard cases and to prove the rest.
fn rounded_types(table: &EntryTable, source: &Arc<Source>, instances: &[Instance]) -> Result<Vec<Scalar>> {
    let mut types = Vec::new();
    for name in &table.rounded {
        let at = Span::new(source, name.span());
        for ty in types_named(name.get_ref(), &at)? {
            let own = Vec::from_iter(instances.iter().filter(|it| it.bindings.ty() == Some(ty)));
            let is_small = |it: &&Instance| {
                let is_own = it.is_lanewise() && it.params.iter().all(|param| param.scalar == ty);
                is_own && ty.is_float() && it.params.len() * ty.bits() as usize <= 32
            };
            let gives_own = |it: &&Instance| it.results.iter().all(|it| it.scalar == ty || it.scalar == Scalar::I32);
            let is_exact = table.ulp.is_none() && table.absolute.is_none() && !table.keeps_nans;
            let mistake: String = if table.reference.is_none() {
                "`rounded` needs a `reference`".into()
            } else if !table.tiered && !is_exact {
                "`rounded` needs `tiered = true`, or an exact entry: one without `ulp`, `absolute` or `keeps_nans`"
                    .into()
            } else if own.is_empty() {
                format!("`{ty}` is not among the `types`")
            } else if !own.iter().all(is_small) || !own.iter().all(gives_own) {
                "only a function of one float, or of one or two halves, with results of `T` or `i32`, can be `rounded`"
                    .into()
            } else if table.tiered && own.iter().any(|it| it.retyped(Scalar::F64, instances).is_none()) {
                "`rounded` computes in doubles, so it needs `f64` among the `types`".into()
            } else {
                types.push(ty);
                continue;
            };
            return Err(at.error(mistake));
        }
    }
    Ok(types)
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
        self.0.iter().find(|(ty, _)| ty.is_none() || *ty == bindings.ty()).map(|(_, formula)| formula)
    }
}
